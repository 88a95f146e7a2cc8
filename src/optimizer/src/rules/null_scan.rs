//! Reads nothing for a part of the query that can have no rows (Hive's NullScanOptimizer).

use common::settings::optimizer as settings;
use plan::{Expr, ExprKind, Join, JoinKind, Plan, Projection, Side};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{is_empty, is_never_true, no_rows, side_of, side_of_mut, take};

const RULE: Rule = Rule::optional("NullScanOptimizer", &settings::NULL_SCAN);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Operators(apply) };

fn apply(plan: &mut Plan, _: &mut Context) -> bool {
    let has_no_rows = match plan {
        Plan::Filter { predicate, .. } if is_never_true(predicate) => true,
        Plan::Limit { count: 0, .. } => true,
        // These two can make rows out of none.
        Plan::GroupBy(group) if group.keys.is_empty() || group.grouping_sets.is_some() => false,
        Plan::Script { .. } => false,
        Plan::Join(join) if join.kind == JoinKind::Inner && is_one_blank_row(&join.left) => {
            *plan = std::mem::take(&mut *join.right).filter(take(&mut join.condition));
            false
        }
        Plan::Join(join) if cannot_match(join) => {
            let yields = |side| join.kind.preserves(side) && !is_empty(side_of(join, side));
            match (yields(Side::Left), yields(Side::Right)) {
                (false, false) => true,
                (true, true) => false,
                (left, _) => {
                    *plan = unmatched_rows(join, if left { Side::Left } else { Side::Right });
                    return true;
                }
            }
        }
        Plan::Union { inputs, .. } if !inputs.iter().all(|(input, _)| is_empty(input)) => {
            return drop_empty_branches(plan);
        }
        _ => plan.inputs().first().is_some_and(|input| is_empty(input)),
    };
    if has_no_rows {
        *plan = no_rows(plan.columns());
    }
    has_no_rows
}

/// What a query without FROM reads.
fn is_one_blank_row(plan: &Plan) -> bool {
    matches!(plan, Plan::Values(values) if values.columns.is_empty() && values.rows.len() == 1)
}

fn cannot_match(join: &Join) -> bool {
    is_empty(&join.left) || is_empty(&join.right) || is_never_true(&join.condition)
}

fn unmatched_rows(join: &mut Join, side: Side) -> Plan {
    let rows = std::mem::take(side_of_mut(join, side));
    if join.kind == JoinKind::LeftAnti {
        return rows;
    }
    let padded = side_of(join, side.other()).columns().into_iter();
    let nulls = padded.map(|column| Projection { expr: Expr::null(column.ty.clone()), column });
    let projections = rows.columns().iter().map(Projection::keep).chain(nulls).collect();
    rows.select(projections)
}

fn drop_empty_branches(union: &mut Plan) -> bool {
    let Plan::Union { inputs, columns } = union else { return false };
    let dropped = inputs.extract_if(.., |(input, _)| is_empty(input)).count() > 0;
    if let [(input, ids)] = inputs.as_mut_slice() {
        let projections = columns.drain(..).zip(ids).map(|(column, id)| {
            let expr = Expr { kind: ExprKind::Column(*id), ty: column.ty.clone() };
            Projection { column, expr }
        });
        let projections = projections.collect();
        *union = std::mem::take(input).select(projections);
    }
    dropped
}
