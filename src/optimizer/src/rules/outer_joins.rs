//! Makes an outer join inner when something above it drops the rows that it pads with NULLs.
//!
//! ```text
//! Filter b.x > 0                 Filter b.x > 0
//!   a LEFT JOIN b         =>       a JOIN b
//! ```

use common::settings::optimizer as settings;
use plan::{JoinKind, Plan, Projection, Side};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{ColumnSet, rejected_nulls, side_of, side_of_mut, strict_columns};

const RULE: Rule = Rule::optional("SimplifyOuterJoins", &settings::SIMPLIFY_OUTER_JOINS);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Plans(apply) };

fn apply(plan: &mut Plan, _: &mut Context) -> bool {
    simplify(plan, ColumnSet::default())
}

/// Rows with a NULL in any of the columns `rejected` make no difference above.
fn simplify(plan: &mut Plan, rejected: ColumnSet) -> bool {
    let below = |projections: &[Projection]| {
        let rejected = projections.iter().filter(|it| rejected.contains(it.column.id));
        rejected.fold(ColumnSet::default(), |all, it| all.union(&strict_columns(&it.expr)))
    };
    match plan {
        Plan::Filter { input, predicate } => simplify(input, rejected.union(&rejected_nulls(predicate))),
        Plan::Select { input, projections } => simplify(input, below(projections)),
        Plan::GroupBy(group) if group.grouping_sets.is_none() => simplify(&mut group.input, below(&group.keys)),
        Plan::Sort { input, .. } | Plan::Distribute { input, .. } | Plan::LateralView { input, .. } => {
            simplify(input, rejected)
        }
        Plan::Join(join) => {
            let needs = |side| ColumnSet::of(side_of(join, side)).intersects(&rejected);
            let kind = match join.kind {
                JoinKind::LeftOuter if needs(Side::Right) => JoinKind::Inner,
                JoinKind::RightOuter if needs(Side::Left) => JoinKind::Inner,
                JoinKind::FullOuter => match (needs(Side::Left), needs(Side::Right)) {
                    (true, true) => JoinKind::Inner,
                    (true, false) => JoinKind::LeftOuter,
                    (false, true) => JoinKind::RightOuter,
                    (false, false) => JoinKind::FullOuter,
                },
                kind => kind,
            };
            let mut changed = std::mem::replace(&mut join.kind, kind) != kind;
            let unmatched = rejected.clone().union(&rejected_nulls(&join.condition));
            for side in [Side::Left, Side::Right] {
                let rejected = if kind.preserves(side) { &rejected } else { &unmatched };
                changed |= simplify(side_of_mut(join, side), rejected.clone());
            }
            changed
        }
        _ => {
            plan.inputs_mut().into_iter().fold(false, |changed, input| changed | simplify(input, ColumnSet::default()))
        }
    }
}
