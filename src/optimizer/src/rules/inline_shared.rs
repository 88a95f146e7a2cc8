//! Gives each reader of a shared plan its own copy, so that its filters can reach the scans.
//!
//! A plan stays shared if two runs of it could differ, or if the copies would make the query huge.

use common::Result;
use plan::{Expr, ExprKind, Plan, Projection, Query};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{for_each_operator, fresh_copy, is_repeatable, operator_count, roots};

pub const TRANSFORM: Transform = Transform { rule: Rule::always("InlineSharedPlans"), rewrite: Rewrite::Query(apply) };

/// The most operators that the copies of one plan may add.
const MOST_COPIED_OPERATORS: usize = 300;

enum Fate {
    Inlined(Plan),
    /// Under this index.
    Kept(usize),
}

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    let readers = count_readers(query);
    let mut fates = Vec::new();
    for (mut plan, readers) in std::mem::take(&mut query.shared).into_iter().zip(readers) {
        inline(&mut plan, &fates, context);
        if readers <= 1 || (is_repeatable(&plan) && operator_count(&plan) * (readers - 1) <= MOST_COPIED_OPERATORS) {
            fates.push(Fate::Inlined(plan));
        } else {
            fates.push(Fate::Kept(query.shared.len()));
            query.shared.push(plan);
        }
    }
    query.outputs.iter_mut().for_each(|output| inline(&mut output.plan, &fates, context));
    Ok(query.shared.len() < fates.len())
}

fn count_readers(query: &mut Query) -> Vec<usize> {
    let mut readers = vec![0; query.shared.len()];
    for plan in roots(query) {
        for_each_operator(plan, &mut |operator| {
            if let Plan::Shared { index, .. } = operator {
                readers[*index] += 1;
            }
        });
    }
    readers
}

fn inline(plan: &mut Plan, fates: &[Fate], context: &mut Context) {
    for_each_operator(plan, &mut |operator| {
        let Plan::Shared { index, columns } = operator else { return };
        match &fates[*index] {
            Fate::Kept(new_index) => *index = *new_index,
            Fate::Inlined(source) => {
                let (copy, renaming) = fresh_copy(source, context);
                let projections = columns.drain(..).map(|(column, id)| {
                    let expr = Expr { kind: ExprKind::Column(renaming.get(id)), ty: column.ty.clone() };
                    Projection { column, expr }
                });
                *operator = copy.select(projections.collect());
            }
        }
    });
}
