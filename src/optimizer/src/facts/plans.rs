//! Facts about plans, and ways to walk them.

use itertools::Itertools;
use plan::stage::JoinKey;
use plan::{AggregateCall, Column, Expr, Join, JoinKind, Plan, Query, Side, Values, WindowFunction};

use super::{ColumnSet, is_volatile, split_condition};

/// The shared plans in order, then those of the outputs.
pub fn roots(query: &mut Query) -> impl Iterator<Item = &mut Plan> {
    query.shared.iter_mut().chain(query.outputs.iter_mut().map(|output| &mut output.plan))
}

/// Whether this operator or any below it satisfies `test`.
pub fn any_operator(plan: &Plan, test: &mut dyn FnMut(&Plan) -> bool) -> bool {
    test(plan) || plan.inputs().into_iter().any(|input| any_operator(input, test))
}

/// Visits every operator, inputs first.
pub fn for_each_operator(plan: &mut Plan, visit: &mut dyn FnMut(&mut Plan)) {
    plan.inputs_mut().into_iter().for_each(|input| for_each_operator(input, visit));
    visit(plan);
}

pub fn operator_count(plan: &Plan) -> usize {
    1 + plan.inputs().into_iter().map(operator_count).sum::<usize>()
}

/// Replaces a plan by what `change` makes of it.
pub fn replace(plan: &mut Plan, change: impl FnOnce(Plan) -> Plan) {
    *plan = change(std::mem::take(plan));
}

pub fn no_rows(columns: Vec<Column>) -> Plan {
    Plan::Values(Values { columns, rows: Vec::new() })
}

pub fn is_empty(plan: &Plan) -> bool {
    matches!(plan, Plan::Values(values) if values.rows.is_empty())
}

pub fn side_of(join: &Join, side: Side) -> &Plan {
    if side == Side::Left { &join.left } else { &join.right }
}

pub fn side_of_mut(join: &mut Join, side: Side) -> &mut Plan {
    if side == Side::Left { &mut join.left } else { &mut join.right }
}

/// Whether the join can put NULLs in place of this side's columns.
pub fn pads(kind: JoinKind, side: Side) -> bool {
    kind.yields_right_columns() && kind.preserves(side.other())
}

/// The equalities between the join's sides, and the other terms of its condition.
pub fn join_keys(join: &Join) -> (Vec<JoinKey>, Vec<Expr>) {
    split_condition(&join.condition, &ColumnSet::of(&join.left), &ColumnSet::of(&join.right))
}

pub fn has_at_most_one_row(plan: &Plan) -> bool {
    match plan {
        Plan::Values(values) => values.rows.len() <= 1,
        Plan::GroupBy(group) => group.keys.is_empty() && group.grouping_sets.is_none(),
        Plan::Limit { input, count, .. } => *count <= 1 || has_at_most_one_row(input),
        Plan::Filter { input, .. } | Plan::Select { input, .. } | Plan::Sort { input, .. } => {
            has_at_most_one_row(input)
        }
        Plan::Join(join) => {
            join.kind != JoinKind::FullOuter && has_at_most_one_row(&join.left) && has_at_most_one_row(&join.right)
        }
        _ => false,
    }
}

/// Whether no two rows agree on all of `columns`.
pub fn is_unique_on(plan: &Plan, columns: &ColumnSet) -> bool {
    match plan {
        Plan::GroupBy(group) => {
            group.grouping_sets.is_none() && group.keys.iter().all(|key| columns.contains(key.column.id))
        }
        // A column that passes through keeps its id, so an id that the input has is that same column.
        Plan::Filter { input, .. }
        | Plan::Select { input, .. }
        | Plan::Window { input, .. }
        | Plan::Sort { input, .. }
        | Plan::Limit { input, .. } => has_at_most_one_row(plan) || is_unique_on(input, columns),
        Plan::Join(join) if !join.kind.yields_right_columns() => is_unique_on(&join.left, columns),
        _ => has_at_most_one_row(plan),
    }
}

/// Whether running the plan twice surely gives the same rows, in whatever order its tasks happen to run.
pub fn is_repeatable(plan: &Plan) -> bool {
    !any_operator(plan, &mut |operator| {
        let depends_on_order = match operator {
            Plan::Limit { .. } | Plan::Script { .. } => true,
            Plan::Scan(scan) => scan.sample.is_some(),
            Plan::GroupBy(group) => !group.aggregates.iter().all(|it| is_exact(&it.call)),
            Plan::Window { windowing, .. } => !windowing.functions.iter().all(ignores_order_of_ties),
            _ => false,
        };
        depends_on_order || operator.exprs().into_iter().any(is_volatile)
    })
}

fn is_exact(call: &AggregateCall) -> bool {
    match call.name.as_str() {
        "count" | "min" | "max" => true,
        "sum" | "avg" => !call.args[0].ty.is_floating(),
        _ => false,
    }
}

fn ignores_order_of_ties(function: &WindowFunction) -> bool {
    match function.name.as_str() {
        "rank" | "dense_rank" => true,
        "count" | "min" | "max" | "sum" | "avg" => function.frame.range && !function.column.ty.is_floating(),
        _ => false,
    }
}

/// The aliases of the tables that the plan reads, for people.
pub fn describe(plan: &Plan) -> String {
    let mut aliases = Vec::new();
    any_operator(plan, &mut |operator| {
        match operator {
            Plan::Scan(scan) => aliases.push(scan.alias.clone()),
            Plan::Shared { index, .. } => aliases.push(format!("$shared{index}")),
            Plan::Values(_) => aliases.push("$values".to_owned()),
            _ => {}
        }
        false
    });
    aliases.iter().unique().join("+")
}
