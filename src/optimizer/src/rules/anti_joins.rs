//! Recognizes the old way to ask for rows without a match (`hive.auto.convert.anti.join`).
//!
//! ```text
//! Filter b.k IS NULL                        Select a.*, NULL for b.*
//!   a LEFT JOIN b ON a.k = b.k       =>       a ANTI JOIN b ON a.k = b.k
//! ```

use common::settings::optimizer as settings;
use plan::{Expr, JoinKind, Plan, Projection};

use super::{Rewrite, Transform, push_down_filters};
use crate::context::{Context, Rule};
use crate::facts::{ColumnSet, conjuncts, for_each_operator, fresh_copy, rejected_nulls, replace};

const RULE: Rule = Rule::optional("AntiJoin", &settings::ANTI_JOIN);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Plans(apply) };

fn apply(plan: &mut Plan, context: &mut Context) -> bool {
    let mut changed = false;
    for_each_operator(plan, &mut |operator| changed |= convert(operator, context));
    if changed {
        push_down_filters::apply(plan, context);
    }
    changed
}

fn convert(plan: &mut Plan, context: &mut Context) -> bool {
    let Plan::Filter { input, predicate } = plan else { return false };
    let Plan::Join(join) = &mut **input else { return false };
    let set_by_a_match = rejected_nulls(&join.condition).intersection(&ColumnSet::of(&join.right));
    let asks_for_no_match = |term: &Expr| match term.as_call() {
        Some(("isnull", [operand])) => operand.as_column().is_some_and(|id| set_by_a_match.contains(id)),
        _ => false,
    };
    if join.kind != JoinKind::LeftOuter || !conjuncts(predicate).iter().any(asks_for_no_match) {
        return false;
    }
    let nulls =
        join.right.columns().into_iter().map(|column| Projection { expr: Expr::null(column.ty.clone()), column });
    let projections = join.left.columns().iter().map(Projection::keep).chain(nulls).collect();
    // The right side's old ids now belong to the NULLs.
    let (right, renaming) = fresh_copy(&join.right, context);
    renaming.apply(&mut join.condition);
    (*join.right, join.kind) = (right, JoinKind::LeftAnti);
    replace(input, |join| join.select(projections));
    true
}
