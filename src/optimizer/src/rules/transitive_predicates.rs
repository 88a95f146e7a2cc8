//! Copies a filter on a join key to the other side's key (Hive's PredicateTransitivePropagate).
//!
//! ```text
//! Join ON a.dt = b.dt                  Join ON a.dt = b.dt
//!   Filter a.dt > '2024'       =>        Filter a.dt > '2024'
//!   b                                    Filter b.dt > '2024'
//! ```

use common::settings::optimizer as settings;
use plan::{Expr, Join, Plan, Side};

use super::{Rewrite, Transform, push_down_filters};
use crate::context::{Context, Rule};
use crate::facts::{
    ColumnSet, conjuncts, is_exact_equality, is_volatile, join_keys, pads, replace, side_of_mut, sole_column,
};

const RULE: Rule = Rule::optional("PredicateTransitivePropagate", &settings::TRANSITIVE_PREDICATES);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Plans(apply) };

/// A copy that is pushed into other joins can be copied again in the next round.
const MOST_ROUNDS: usize = 4;

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        let mut copied = false;
        known_terms(plan, &mut copied);
        changed |= copied;
        if !copied || !push_down_filters::apply(plan, context) {
            break;
        }
    }
    changed
}

/// The terms on single columns that all of the plan's rows meet. Copies them across joins on the way.
fn known_terms(plan: &mut Plan, copied: &mut bool) -> Vec<Expr> {
    if let Plan::Join(join) = plan {
        return copy_across(join, copied);
    }
    let mut known: Vec<_> = plan.inputs_mut().into_iter().flat_map(|input| known_terms(input, copied)).collect();
    match plan {
        Plan::Filter { predicate, .. } => known.extend(conjuncts(predicate).iter().filter(|it| is_useful(it)).cloned()),
        Plan::Select { .. } | Plan::GroupBy(_) | Plan::Union { .. } | Plan::Script { .. } if !known.is_empty() => {
            let columns = ColumnSet::of(plan);
            known.retain(|term| columns.covers(term));
        }
        _ => {}
    }
    known
}

fn is_useful(term: &Expr) -> bool {
    sole_column(term).is_some() && !matches!(term.as_call(), Some(("isnotnull", _))) && !is_volatile(term)
}

fn copy_across(join: &mut Join, copied: &mut bool) -> Vec<Expr> {
    let mut known = [known_terms(&mut join.left, copied), known_terms(&mut join.right, copied)];
    if known.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    let (keys, _) = join_keys(join);
    for to in [Side::Left, Side::Right] {
        let mut copies = Vec::new();
        for key in keys.iter().filter(|_| !join.kind.preserves(to)) {
            let (source, target) = (key.of(to.other()), key.of(to));
            let Some(id) = source.as_column().filter(|_| is_exact_equality(source, target) && !is_volatile(target))
            else {
                continue;
            };
            for term in known[to.other() as usize].iter().filter(|term| sole_column(term) == Some(id)) {
                let mut copy = term.clone();
                copy.substitute(&|_| Some(target.clone()));
                if !known[to as usize].contains(&copy) {
                    copies.push(copy);
                }
            }
        }
        *copied |= !copies.is_empty();
        known[to as usize].extend(copies.iter().filter(|copy| is_useful(copy)).cloned());
        replace(side_of_mut(join, to), |side| side.filter(Expr::and(copies)));
    }
    let holds = |side| !pads(join.kind, side) && (side == Side::Left || join.kind.yields_right_columns());
    [Side::Left, Side::Right].into_iter().zip(known).filter(|(side, _)| holds(*side)).flat_map(|(_, it)| it).collect()
}
