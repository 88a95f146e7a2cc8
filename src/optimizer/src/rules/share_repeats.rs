//! Computes a part of the query that occurs several times only once (Hive's SharedWorkOptimizer).
//!
//! Sharing has a price: the rows are stored, and no reader's join keys can filter its scans. So only aggregates,
//! windows and joins that leave few rows are shared.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use common::Result;
use common::settings::optimizer as settings;
use plan::{ColumnId, Expr, ExprKind, Plan, Query};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::facts::{Renaming, any_operator, describe, for_each_operator, is_volatile, listed_columns, roots};

const RULE: Rule = Rule::optional("SharedWorkOptimizer", &settings::SHARED_WORK);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(apply) };

/// A join is shared if it yields at most this share of the rows that it scans.
const SELECTIVE_JOIN: f64 = 0.1;

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    let mut counts = HashMap::new();
    for plan in roots(query) {
        fingerprint(plan, &mut |print| *counts.entry(print).or_insert(0) += 1);
    }
    if counts.values().all(|&count| count == 1) {
        return Ok(false);
    }
    context.estimator.learn_shared(&query.shared);
    let mut sharing = Sharing { counts, context, shared: Vec::new(), found: Vec::new(), moved: Vec::new() };
    for mut plan in std::mem::take(&mut query.shared) {
        sharing.visit(&mut plan, 1);
        sharing.moved.push(sharing.shared.len());
        sharing.shared.push(plan);
    }
    query.outputs.iter_mut().for_each(|output| sharing.visit(&mut output.plan, 1));
    query.shared = sharing.shared;
    Ok(!sharing.found.is_empty())
}

struct Sharing<'a, 'c> {
    counts: HashMap<u64, usize>,
    context: &'a mut Context<'c>,
    shared: Vec<Plan>,
    /// The canonical form of each repeat, and its index in `shared`.
    found: Vec<(Plan, usize)>,
    /// The new index of each plan that was shared before.
    moved: Vec<usize>,
}

impl Sharing<'_, '_> {
    /// `enclosing` is how often the nearest shared plan around this one occurred, and with it all of its parts.
    fn visit(&mut self, plan: &mut Plan, enclosing: usize) {
        if let Plan::Shared { index, .. } = plan {
            *index = self.moved[*index];
            return;
        }
        let count = if is_candidate(plan) { self.counts.get(&fingerprint(plan, &mut |_| {})).copied() } else { None };
        let Some(count) = count.filter(|&count| count > enclosing && self.is_worth_sharing(plan)) else {
            return plan.inputs_mut().into_iter().for_each(|input| self.visit(input, enclosing));
        };
        let (canonical, columns) = (canonical(plan), plan.columns());
        let index = match self.found.iter().find(|(other, _)| *other == canonical) {
            Some((_, index)) => {
                self.context.fired(RULE, format_args!("the repeated work on {} is done once", describe(plan)));
                *index
            }
            None => {
                // The reader keeps the ids that the operators above know.
                let (mut copy, _) = crate::facts::fresh_copy(plan, self.context);
                copy.inputs_mut().into_iter().for_each(|input| self.visit(input, count));
                self.found.push((canonical, self.shared.len()));
                self.shared.push(copy);
                self.shared.len() - 1
            }
        };
        let sources = self.shared[index].columns().into_iter().map(|column| column.id);
        *plan = Plan::Shared { index, columns: columns.into_iter().zip(sources).collect() };
    }

    fn is_worth_sharing(&self, plan: &Plan) -> bool {
        let is_random = &mut |it: &Plan| matches!(it, Plan::Script { .. }) || it.exprs().into_iter().any(is_volatile);
        if any_operator(plan, is_random) {
            return false;
        }
        let mut scanned = 0.0;
        let aggregates = any_operator(plan, &mut |operator| {
            if matches!(operator, Plan::Scan(_)) {
                scanned += self.context.estimator.estimate(operator).rows;
            }
            matches!(operator, Plan::GroupBy(_) | Plan::Window { .. })
        });
        aggregates || self.context.estimator.estimate(plan).rows <= scanned * SELECTIVE_JOIN
    }
}

fn is_candidate(plan: &Plan) -> bool {
    matches!(plan, Plan::GroupBy(_) | Plan::Window { .. } | Plan::Join(_))
}

/// Equal for plans that differ only in their columns' ids, and seldom otherwise. Reports each candidate's.
fn fingerprint(plan: &Plan, report: &mut dyn FnMut(u64)) -> u64 {
    let mut hasher = DefaultHasher::new();
    std::mem::discriminant(plan).hash(&mut hasher);
    plan.inputs().into_iter().for_each(|input| fingerprint(input, report).hash(&mut hasher));
    plan.exprs().into_iter().for_each(|expr| hash_shape(expr, &mut hasher));
    match plan {
        Plan::Scan(scan) => {
            scan.table.name.hash(&mut hasher);
            crate::facts::folders(scan).iter().for_each(|folder| folder.partition_values.hash(&mut hasher));
        }
        Plan::GroupBy(group) => group.aggregates.iter().for_each(|it| it.call.name.hash(&mut hasher)),
        Plan::Shared { index, .. } => index.hash(&mut hasher),
        _ => {}
    }
    if is_candidate(plan) {
        report(hasher.finish());
    }
    hasher.finish()
}

fn hash_shape(expr: &Expr, hasher: &mut DefaultHasher) {
    expr.any(&mut |part| {
        match &part.kind {
            ExprKind::Literal(value) => value.hash(hasher),
            ExprKind::InList { values, .. } => values.hash(hasher),
            ExprKind::Call { name, .. } => name.hash(hasher),
            _ => part.ty.hash(hasher),
        }
        false
    });
}

/// The plan without names, and with its columns numbered in the order in which they appear.
fn canonical(plan: &Plan) -> Plan {
    let (mut plan, mut numbers, mut renaming) = (plan.clone(), HashMap::new(), Renaming::default());
    for_each_operator(&mut plan, &mut |operator| {
        for column in listed_columns(operator) {
            let next = ColumnId(numbers.len() as u32);
            let number = *numbers.entry(column.id).or_insert(next);
            renaming.insert(column.id, number);
            (column.id, column.name) = (number, String::new());
        }
        renaming.apply_to_reads(operator);
        if let Plan::Scan(scan) = operator {
            scan.alias.clear();
        }
    });
    plan
}
