//! Moves LIMIT below Selects, and copies it into the preserved side of an outer join
//! (Hive's OrderlessLimitPushDownOptimizer and `hive.optimize.limittranspose`). An ORDER BY goes along if it can.
//!
//! ```text
//! Limit 10                      Limit 10
//!   Sort a.x             =>       Sort a.x
//!     a LEFT JOIN b                 (Limit 10 of a, by a.x) LEFT JOIN b
//! ```

use common::settings::optimizer as settings;
use plan::{JoinKind, Plan, Side, SortKey};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{ColumnSet, is_volatile, replace, side_of_mut};

const RULE: Rule = Rule::optional("LimitPushDown", &settings::PUSH_DOWN_LIMITS);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

/// A larger limit saves too little to pay for gathering its rows in one task.
const LARGEST_COPIED: u64 = 100_000;

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let Plan::Limit { input, offset, count } = plan else { return false };
    let (offset, count) = (*offset, *count);
    match &mut **input {
        Plan::Select { input: below, projections } if !projections.iter().any(|it| is_volatile(&it.expr)) => {
            let mut limit = Plan::Limit { input: std::mem::take(below), offset, count };
            apply(&mut limit, context);
            *plan = limit.select(std::mem::take(projections));
            true
        }
        Plan::Sort { input, keys } => copy_into_join(input, keys, offset.saturating_add(count), context),
        other => copy_into_join(other, &[], offset.saturating_add(count), context),
    }
}

fn copy_into_join(plan: &mut Plan, order: &[SortKey], count: u64, context: &mut Context) -> bool {
    let (join, side) = match plan {
        Plan::Join(join) if join.kind == JoinKind::LeftOuter => (join, Side::Left),
        Plan::Join(join) if join.kind == JoinKind::RightOuter => (join, Side::Right),
        _ => return false,
    };
    let preserved = side_of_mut(join, side);
    let columns = ColumnSet::of(preserved);
    if count > LARGEST_COPIED || !order.iter().all(|key| columns.covers(&key.expr) && !is_volatile(&key.expr)) {
        return false;
    }
    // The innermost join is enough: the ones above it then get few rows too.
    if !copy_into_join(preserved, order, count, context) {
        replace(preserved, |input| {
            let input =
                if order.is_empty() { input } else { Plan::Sort { input: Box::new(input), keys: order.to_vec() } };
            Plan::Limit { input: Box::new(input), offset: 0, count }
        });
        apply(preserved, context);
    }
    true
}
