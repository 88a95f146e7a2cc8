//! Finds a cheap tree of joins: the very cheapest for a few inputs, and a good one for many.

use itertools::Itertools;

use super::costs::{Costs, Joined};

/// Trying every tree takes about 3^n steps.
const MOST_TRIED_IN_FULL: usize = 10;

pub enum Tree {
    Input(usize),
    Join(Box<Tree>, Box<Tree>),
}

pub fn cheapest(costs: &Costs) -> Tree {
    let mut parts = costs.leaves.iter().enumerate().map(|(index, leaf)| (*leaf, Tree::Input(index))).collect_vec();
    while parts.len() > MOST_TRIED_IN_FULL {
        join_best_pair(&mut parts, costs);
    }
    loop {
        let joined = parts.iter().map(|(joined, _)| *joined).collect_vec();
        if let Some(splits) = best_splits(&joined, costs) {
            let mut trees = parts.into_iter().map(|(_, tree)| Some(tree)).collect_vec();
            return tree_of(splits.len() - 1, &splits, &mut trees);
        }
        // Conditions over three inputs can leave no tree without a cross product.
        join_best_pair(&mut parts, costs);
    }
}

/// Joins the cheapest pair, a linked one if there is any.
fn join_best_pair(parts: &mut Vec<(Joined, Tree)>, costs: &Costs) {
    let pairs = (0..parts.len()).cartesian_product(0..parts.len());
    let candidates = pairs.filter(|&(l, r)| l != r && costs.can_join(&parts[l].0, &parts[r].0)).map(|(l, r)| {
        let (left, right) = (&parts[l].0, &parts[r].0);
        (!Costs::are_linked(left, right), Costs::join(left, right, costs.rows(left, right)), l, r)
    });
    let best = candidates.min_by(|a, b| a.0.cmp(&b.0).then(a.1.cost.total_cmp(&b.1.cost)));
    let (_, joined, left, right) = best.expect("the order as written is always possible");
    let mut take = |index: usize| Box::new(std::mem::replace(&mut parts[index].1, Tree::Input(0)));
    parts[left] = (joined, Tree::Join(take(left), take(right)));
    parts.remove(right);
}

/// For each subset of `parts`, as a bit mask, the left side of its cheapest join. `None` if all cannot be joined.
fn best_splits(parts: &[Joined], costs: &Costs) -> Option<Vec<usize>> {
    let mut best: Vec<Option<Joined>> = vec![None; 1 << parts.len()];
    let mut splits = vec![0; best.len()];
    for set in 1..best.len() {
        if set.is_power_of_two() {
            best[set] = Some(parts[set.trailing_zeros() as usize]);
            continue;
        }
        let mut subset = 0;
        loop {
            // The next larger subset.
            subset = (subset | !set).wrapping_add(1) & set;
            if subset == set {
                break;
            }
            let (Some(left), Some(right)) = (&best[subset], &best[set ^ subset]) else { continue };
            if Costs::are_linked(left, right) && costs.can_join(left, right) {
                let rows = best[set].map_or_else(|| costs.rows(left, right), |known| known.rows);
                let joined = Costs::join(left, right, rows);
                if best[set].is_none_or(|known| joined.cost < known.cost) {
                    (best[set], splits[set]) = (Some(joined), subset);
                }
            }
        }
    }
    best.last()?.map(|_| splits)
}

fn tree_of(set: usize, splits: &[usize], parts: &mut [Option<Tree>]) -> Tree {
    match splits[set] {
        0 => parts[set.trailing_zeros() as usize].take().expect("a tree has each part once"),
        left => Tree::Join(Box::new(tree_of(left, splits, parts)), Box::new(tree_of(set ^ left, splits, parts))),
    }
}
