//! Computes a part of the query that occurs several times only once (Hive's SharedWorkOptimizer).
//!
//! Sharing has a price: the rows are stored, their joins cannot be ordered with the readers', and no reader's join keys
//! can filter the scans. So aggregates and windows are shared unless every reader wants only a few of their keys, and
//! joins only if they are a whole run that leaves few rows.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use common::Result;
use common::settings::optimizer as settings;
use plan::{Expr, ExprKind, JoinKind, Plan, Query};

use super::{Rewrite, Transform};
use crate::context::{Context, Rule};
use crate::estimate::Relation;
use crate::facts::{Canonical, ColumnSet, any_operator, describe, folders, fresh_copy, is_volatile, join_keys, roots};

const RULE: Rule = Rule::optional("SharedWorkOptimizer", &settings::SHARED_WORK);
pub const TRANSFORM: Transform = Transform { rule: RULE, rewrite: Rewrite::Query(apply) };

/// A join is shared if it yields at most this share of the rows that it scans.
const SELECTIVE_JOIN: f64 = 0.1;
/// A reader that wants at most this share of an aggregation's keys is better served by a copy that they filter.
const FEW_KEYS: f64 = 0.02;

fn apply(query: &mut Query, context: &mut Context) -> Result<bool> {
    let mut counts = HashMap::new();
    for plan in roots(query) {
        fingerprint(plan, &mut |print| *counts.entry(print).or_insert(0) += 1);
    }
    if counts.values().all(|&count| count == 1) {
        return Ok(false);
    }
    context.estimator.learn_shared(&query.shared);
    let mut wanted_whole = HashSet::new();
    roots(query).for_each(|plan| find_wanted_whole(plan, &ColumnSet::default(), &counts, &mut wanted_whole, context));
    counts.retain(|print, _| wanted_whole.contains(print));
    let mut sharing = Sharing { counts, context, shared: Vec::new(), found: Vec::new(), moved: Vec::new() };
    for mut plan in std::mem::take(&mut query.shared) {
        sharing.visit(&mut plan, 1, false);
        sharing.moved.push(sharing.shared.len());
        sharing.shared.push(plan);
    }
    query.outputs.iter_mut().for_each(|output| sharing.visit(&mut output.plan, 1, false));
    query.shared = sharing.shared;
    Ok(!sharing.found.is_empty())
}

struct Sharing<'a, 'c> {
    counts: HashMap<u64, usize>,
    context: &'a mut Context<'c>,
    shared: Vec<Plan>,
    /// The canonical form of each repeat, and its index in `shared`.
    found: Vec<(Canonical, usize)>,
    /// The new index of each plan that was shared before.
    moved: Vec<usize>,
}

impl Sharing<'_, '_> {
    /// `enclosing` is how often the nearest shared plan around this one occurred, and with it all of its parts.
    fn visit(&mut self, plan: &mut Plan, enclosing: usize, is_in_run: bool) {
        if let Plan::Shared { index, .. } = plan {
            *index = self.moved[*index];
            return;
        }
        let is_join = matches!(plan, Plan::Join(_));
        let in_run = is_join || (is_in_run && matches!(plan, Plan::Filter { .. }));
        let is_whole = is_candidate(plan) && !(is_join && is_in_run);
        let count = is_whole.then(|| self.counts.get(&fingerprint(plan, &mut |_| {})).copied()).flatten();
        let Some(count) = count.filter(|&count| count > enclosing && self.is_worth_sharing(plan)) else {
            return plan.inputs_mut().into_iter().for_each(|input| self.visit(input, enclosing, in_run));
        };
        let (canonical, columns) = (Canonical::of(plan), plan.columns());
        let index = match self.found.iter().find(|(other, _)| *other == canonical) {
            Some((_, index)) => {
                self.context.fired(RULE, format_args!("the repeated work on {} is done once", describe(plan)));
                *index
            }
            None => {
                // The reader keeps the ids that the operators above know.
                let (mut copy, _) = fresh_copy(plan, self.context);
                copy.inputs_mut().into_iter().for_each(|input| self.visit(input, count, in_run));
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

/// Finds the repeats of which some reader wants most rows. Joins above want few values of the columns `narrowed`.
fn find_wanted_whole(
    plan: &Plan,
    narrowed: &ColumnSet,
    counts: &HashMap<u64, usize>,
    wanted: &mut HashSet<u64>,
    context: &Context,
) {
    let mut narrowed = narrowed.clone();
    let is_narrowed =
        matches!(plan, Plan::GroupBy(group) if group.keys.iter().any(|key| narrowed.contains(key.column.id)));
    if is_candidate(plan) && !is_narrowed {
        wanted.insert(fingerprint(plan, &mut |_| {}));
    }
    let is_repeated = &mut |it: &Plan| matches!(it, Plan::GroupBy(_)) && counts[&fingerprint(it, &mut |_| {})] > 1;
    if let Plan::Join(join) = plan
        && join.kind == JoinKind::Inner
        && any_operator(plan, is_repeated)
    {
        let sides = [&join.left, &join.right].map(|side| context.estimator.estimate(side));
        for key in join_keys(join).0 {
            let is_narrow = |(relation, key): (&Relation, &Expr)| {
                let estimate = relation.of(key);
                narrowed.touches(key) || estimate.distinct <= estimate.domain * FEW_KEYS
            };
            if sides.iter().zip([&key.left, &key.right]).any(is_narrow) {
                narrowed.extend([&key.left, &key.right].into_iter().filter_map(Expr::as_column));
            }
        }
    }
    plan.inputs().into_iter().for_each(|input| find_wanted_whole(input, &narrowed, counts, wanted, context));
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
            let folders = folders(scan);
            (folders.len(), folders.first().map(|folder| &folder.partition_values)).hash(&mut hasher);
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
