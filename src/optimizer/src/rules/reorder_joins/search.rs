//! Finds a cheap tree of joins: the very cheapest for a few inputs, and a good one for many.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::costs::{Costs, Joined};
use crate::facts::{Inputs, members};

/// Trying every tree of n inputs takes up to 3^n steps, so large n are for queries with this many rows for each step.
const ROWS_PER_STEP: f64 = 10.0;
const TRIED_IN_FULL: RangeInclusive<usize> = 7..=12;

pub enum Tree {
    Input(usize),
    Join(Box<Tree>, Box<Tree>),
}

pub fn cheapest(costs: &Costs) -> Tree {
    let mut parts = costs.leaves.iter().enumerate().map(|(index, leaf)| (*leaf, Tree::Input(index))).collect_vec();
    let rows: f64 = costs.leaves.iter().map(|leaf| leaf.rows).sum();
    let affordable = ((rows / ROWS_PER_STEP).log(3.0) as usize).clamp(*TRIED_IN_FULL.start(), *TRIED_IN_FULL.end());
    while parts.len() > affordable {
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

/// Joins the pair that shrinks its larger side most, a linked one if there is any.
fn join_best_pair(parts: &mut Vec<(Joined, Tree)>, costs: &Costs) {
    let pairs = (0..parts.len()).cartesian_product(0..parts.len());
    let candidates = pairs.filter(|&(l, r)| l != r && costs.can_join(&parts[l].0, &parts[r].0)).map(|(l, r)| {
        let (left, right) = (&parts[l].0, &parts[r].0);
        let joined = Costs::join(left, right, costs.rows(left, right));
        ((!Costs::are_linked(left, right), joined.rows / left.rows.max(right.rows)), joined, l, r)
    });
    let best = candidates.min_by(|a, b| a.0.0.cmp(&b.0.0).then(a.0.1.total_cmp(&b.0.1)));
    let (_, joined, left, right) = best.expect("the order as written is always possible");
    let mut take = |index: usize| Box::new(std::mem::replace(&mut parts[index].1, Tree::Input(0)));
    parts[left] = (joined, Tree::Join(take(left), take(right)));
    parts.remove(right);
}

/// For each subset of `parts`, as a bit mask, the left side of its cheapest join. `None` if all cannot be joined.
fn best_splits(parts: &[Joined], costs: &Costs) -> Option<Vec<usize>> {
    let mut best: Vec<Option<Joined>> = vec![None; 1 << parts.len()];
    let mut splits = vec![0; best.len()];
    let linked_to = |part: usize| {
        let others = (0..parts.len()).filter(|&other| other != part && Costs::are_linked(&parts[part], &parts[other]));
        others.fold(0, |all, other| all | 1 << other)
    };
    let links: Vec<usize> = (0..parts.len()).map(linked_to).collect();
    let mut connected = vec![false; best.len()];
    for set in 1..best.len() {
        if set.is_power_of_two() {
            (best[set], connected[set]) = (Some(parts[set.trailing_zeros() as usize]), true);
            continue;
        }
        // A connected set stays connected without some one of its parts, whether or not that is a valid join.
        connected[set] = members(set as Inputs).any(|part| connected[set ^ (1 << part)] && links[part] & set != 0);
        if !connected[set] {
            continue;
        }
        // Estimates differ with the input that is joined last. The largest is the least likely to be regretted.
        let rows_if_last = |part: usize| {
            let others = best[set ^ (1 << part)].as_ref().filter(|others| costs.can_join(others, &parts[part]))?;
            Some(costs.rows(others, &parts[part]))
        };
        let mut rows = members(set as Inputs).filter_map(rows_if_last).reduce(f64::max);
        let mut subset = 0;
        loop {
            // The next larger subset.
            subset = (subset | !set).wrapping_add(1) & set;
            if subset == set {
                break;
            }
            let (Some(left), Some(right)) = (&best[subset], &best[set ^ subset]) else { continue };
            if Costs::are_linked(left, right) && costs.can_join(left, right) {
                let joined = Costs::join(left, right, *rows.get_or_insert_with(|| costs.rows(left, right)));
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
