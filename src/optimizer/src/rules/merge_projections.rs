//! Leaves as few Selects and as few columns as say the same (Hive's NonBlockingOpDeDupProc and IdentityProjectRemover).
//!
//! ```text
//! GroupBy keys [b, c] aggregates [sum(d), sum(x * 2)]           GroupBy keys [a] aggregates [sum(x * 2)]
//!   Select [b = a, c = a, d = x * 2, x]                    =>     Scan
//!     Scan
//! ```
//!
//! A column that is only another name for an existing one is replaced by it everywhere above, so that the other rules
//! can follow a column by its id.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use common::Result;
use itertools::Itertools;
use plan::{Aggregate, Plan, Projection, Query};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{Renaming, for_each_operator, is_trivial, is_volatile, roots, size, through};

pub const TRANSFORM: Transform = Transform { rule: Rule::always("MergeProjections"), rewrite: Rewrite::Query(apply) };

/// Keeps expressions shallow, however many Selects are stacked.
const LARGEST_INLINED: usize = 100;

fn apply(query: &mut Query, _: &mut Context) -> Result<bool> {
    let (mut renaming, mut changed) = (Renaming::default(), false);
    for plan in roots(query) {
        for_each_operator(plan, &mut |operator| changed |= simplify(operator, &mut renaming));
    }
    for column in query.outputs.iter_mut().flat_map(|output| &mut output.columns) {
        column.id = renaming.get(column.id);
    }
    Ok(changed)
}

fn simplify(plan: &mut Plan, renaming: &mut Renaming) -> bool {
    renaming.apply_to_reads(plan);
    let merged = matches!(plan, Plan::Select { .. } | Plan::GroupBy(_)) && absorb_select(plan);
    match plan {
        Plan::Shared { columns, .. } => columns.iter_mut().for_each(|(_, id)| *id = renaming.get(*id)),
        Plan::Select { input, projections } => {
            deduplicate(projections, renaming);
            if projections.iter().all(passes_through) {
                *plan = std::mem::take(input);
                return true;
            }
        }
        Plan::GroupBy(group) => {
            if group.grouping_sets.is_none() {
                deduplicate(&mut group.keys, renaming);
            }
            deduplicate_aggregates(&mut group.aggregates, renaming);
        }
        Plan::Expand { columns, .. } => columns.iter_mut().for_each(|column| column.id = renaming.get(column.id)),
        _ => {}
    }
    merged
}

fn passes_through(projection: &Projection) -> bool {
    projection.expr.as_column() == Some(projection.column.id)
}

/// Computes the expressions of the Select below in this operator, unless that would compute one twice.
fn absorb_select(plan: &mut Plan) -> bool {
    let [Plan::Select { projections, .. }] = plan.inputs()[..] else { return false };
    let mut uses = HashMap::new();
    for expr in plan.exprs() {
        expr.any(&mut |part| {
            part.as_column().into_iter().for_each(|id| *uses.entry(id).or_insert(0) += 1);
            false
        });
    }
    let can_move = |it: &Projection| match uses.get(&it.column.id) {
        _ if is_trivial(&it.expr) => true,
        None => true,
        Some(1) => !is_volatile(&it.expr) && size(&it.expr) <= LARGEST_INLINED,
        Some(_) => false,
    };
    if !projections.iter().all(can_move) {
        return false;
    }
    let Plan::Select { input, projections } = std::mem::take(plan.inputs_mut().remove(0)) else { return false };
    plan.exprs_mut().into_iter().for_each(|expr| *expr = through(expr, &projections));
    *plan.inputs_mut().remove(0) = *input;
    true
}

fn deduplicate(projections: &mut Vec<Projection>, renaming: &mut Renaming) {
    let mut computed = HashMap::new();
    for Projection { column, expr } in projections.iter_mut() {
        column.id = renaming.get(column.id);
        let same = match expr.as_column() {
            Some(id) => id,
            None if is_volatile(expr) => column.id,
            None => *computed.entry(&*expr).or_insert(column.id),
        };
        if same != column.id {
            renaming.redirect(column.id, same);
            column.id = same;
        }
    }
    *projections = projections.drain(..).unique_by(|it| it.column.id).collect();
}

fn deduplicate_aggregates(aggregates: &mut Vec<Aggregate>, renaming: &mut Renaming) {
    let mut computed = HashMap::new();
    aggregates.retain(|Aggregate { column, call }| match computed.entry(call.clone()) {
        Entry::Occupied(first) if !call.args.iter().any(is_volatile) => {
            renaming.insert(column.id, *first.get());
            false
        }
        entry => {
            entry.or_insert(column.id);
            true
        }
    });
}
