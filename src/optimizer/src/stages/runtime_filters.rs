//! Lets a map join's hash table filter scans, so that rows which cannot match are never decoded and partitions which
//! cannot are never opened (Hive's dynamic partition pruning and semijoin reduction).
//!
//! A filter follows its key down the plan: through joins to the equal key of their other side, through the keys of
//! aggregations and windows, and into every branch of a union. So it also reaches scans in other stages, which then
//! wait for the table. It can go up too: once a key has been joined with a table, that table can filter whatever else
//! is joined on that key.
//!
//! On the way down only rows with an unwanted key are lost or changed, or become NULL-padded. The join that the filter
//! came from drops all of those.

use common::settings::optimizer as settings;
use plan::stage::{Dataset, JoinKey, RuntimeFilter, Source, Stage};
use plan::{ColumnId, ColumnSource, Expr, ExprKind, Join, JoinKind, Plan, Projection, Scan, Side};

use super::graph::Dependencies;
use super::join::Input;
use crate::context::{Context, Rule};
use crate::estimate::{ColumnEstimate, Estimator, matching_share};
use crate::facts::{
    ColumnSet, conjuncts, is_exact_equality, is_volatile, join_keys, side_of, sole_column, strict_columns, through,
};

const RULE: Rule = Rule::optional("RuntimeFilter", &settings::RUNTIME_FILTERS);

/// A table with nearly all keys is no filter, unless it turns out to be filtered itself.
const MOST_PASSING: f64 = 0.9;

/// One key of a hash table.
#[derive(Clone)]
struct KeySet {
    table: Dataset,
    key: usize,
    name: String,
    rows: f64,
    estimate: ColumnEstimate,
}

struct Candidate {
    keys: KeySet,
    /// Of one column, which identifies the scan.
    target: Expr,
    passing: f64,
    is_selective: bool,
    /// Whether it comes from a join below the one that it serves.
    is_inherited: bool,
}

#[derive(Default)]
pub struct RuntimeFilters {
    candidates: Vec<Candidate>,
    /// Columns whose values, from some join on, are all NULL or in a key set.
    bounds: Vec<(ColumnId, KeySet)>,
}

impl RuntimeFilters {
    /// Offers a map join's table to the scans of its streamed side.
    pub fn offer_table(
        &mut self,
        join: &Join,
        keys: &[JoinKey],
        hashed: Side,
        table: Dataset,
        input: &Input,
        estimator: &Estimator,
    ) {
        let (streamed, relation) = (hashed.other(), &input.flow.relation);
        for (position, key) in keys.iter().enumerate().filter(|(_, key)| !key.null_safe) {
            let estimate = relation.of(&input.keys[position].expr());
            let set = KeySet { table, key: position, name: input.name.clone(), rows: relation.rows, estimate };
            self.bounds.extend(key.of(hashed).as_column().map(|id| (id, set.clone())));
            if !join.kind.preserves(streamed) {
                self.offer(&set, side_of(join, streamed), key.of(streamed), false, estimator);
                self.bounds.extend(key.of(streamed).as_column().map(|id| (id, set)));
            }
        }
    }

    /// Offers what earlier joins have established about one side's keys to the scans of the other side.
    pub fn offer_known_bounds(&mut self, join: &Join, keys: &[JoinKey], estimator: &Estimator) {
        for side in [Side::Left, Side::Right].into_iter().filter(|&side| !join.kind.preserves(side)) {
            for key in keys.iter().filter(|key| !key.null_safe) {
                let known = self.bounds.iter().filter(|(id, _)| Some(*id) == key.of(side.other()).as_column());
                for set in known.map(|(_, set)| set.clone()).collect::<Vec<_>>() {
                    self.offer(&set, side_of(join, side), key.of(side), true, estimator);
                }
            }
        }
    }

    fn offer(&mut self, keys: &KeySet, plan: &Plan, key: &Expr, is_inherited: bool, estimator: &Estimator) {
        trace(plan, key, &mut |plan, scan, target| {
            let relation = estimator.estimate(plan);
            let passing = matching_share(&[(relation.of(target), keys.estimate)], keys.rows);
            let is_partition = |it: &plan::ScanColumn| {
                Some(it.column.id) == sole_column(target) && matches!(it.source, ColumnSource::Partition(_))
            };
            let prunes = !is_inherited && scan.columns.iter().any(is_partition);
            let is_selective = prunes || (passing <= MOST_PASSING && keys.estimate.distinct < relation.rows);
            if is_selective || (!is_inherited && keys.rows < relation.rows) {
                let (keys, target) = (keys.clone(), target.clone());
                self.candidates.push(Candidate { keys, target, passing, is_selective, is_inherited });
            }
        });
    }

    /// Puts the filters on their scans, the strongest first, unless two stages would wait for each other.
    pub fn place(mut self, stages: &mut [Stage], context: &mut Context) {
        if self.candidates.is_empty() || !context.enabled(RULE) {
            return;
        }
        self.candidates.sort_by(|a, b| a.passing.total_cmp(&b.passing).then(a.is_inherited.cmp(&b.is_inherited)));
        let mut dependencies = Dependencies::of(stages);
        for Candidate { keys, target, is_selective, is_inherited, .. } in self.candidates {
            if !is_selective && !dependencies.writers(keys.table).iter().any(|&writer| is_filtered(&stages[writer])) {
                continue;
            }
            let column = sole_column(&target);
            let found = stages.iter_mut().enumerate().find_map(|(index, stage)| {
                stage.map.iter_mut().find_map(|input| match &mut input.source {
                    Source::Table(table) if table.scan.columns.iter().any(|it| Some(it.column.id) == column) => {
                        Some((index, table))
                    }
                    _ => None,
                })
            });
            let Some((stage, table)) = found else { continue };
            let makes_it_needless =
                |old: &RuntimeFilter| old.target == target && (is_inherited || old.table == keys.table);
            if !table.runtime_filters.iter().any(makes_it_needless) && dependencies.add(stage, keys.table) {
                context.fired(RULE, format_args!("the keys of {} filter {}", keys.name, table.scan.alias));
                table.runtime_filters.push(RuntimeFilter { table: keys.table, key: keys.key, target });
            }
        }
    }
}

fn is_filtered(stage: &Stage) -> bool {
    stage.map.iter().any(|input| matches!(&input.source, Source::Table(table) if !table.runtime_filters.is_empty()))
}

/// Finds each scan whose rows are only wanted if some expression equals a wanted value of `key`.
fn trace(plan: &Plan, key: &Expr, found: &mut dyn FnMut(&Plan, &Scan, &Expr)) {
    let Some(column) = sole_column(key).filter(|&id| strict_columns(key).contains(id) && !is_volatile(key)) else {
        return;
    };
    let is_among = |projections: &[Projection]| projections.iter().any(|it| it.column.id == column);
    match plan {
        Plan::Scan(scan) if scan.sample.is_none() => found(plan, scan, key),
        Plan::Filter { input, .. } | Plan::Sort { input, .. } | Plan::Distribute { input, .. } => {
            trace(input, key, found)
        }
        Plan::Select { input, projections } => trace(input, &through(key, projections), found),
        Plan::GroupBy(group) if is_among(&group.keys) => trace(&group.input, &through(key, &group.keys), found),
        Plan::Window { input, windowing } if windowing.partition_by.iter().any(|it| it.as_column() == Some(column)) => {
            trace(input, key, found);
        }
        Plan::LateralView { input, .. } if ColumnSet::of(input).contains(column) => trace(input, key, found),
        Plan::Union { inputs, columns } => {
            let Some(position) = columns.iter().position(|it| it.id == column) else { return };
            for (input, ids) in inputs {
                let own = Expr { kind: ExprKind::Column(ids[position]), ty: columns[position].ty.clone() };
                trace(input, &with_operand(key, &own), found);
            }
        }
        Plan::Join(join) => {
            let side = if ColumnSet::of(&join.left).contains(column) { Side::Left } else { Side::Right };
            trace(side_of(join, side), key, found);
            let equals = equal_columns(side_of(join, side), column);
            let other_key = join_keys(join).0.into_iter().find_map(|equal| {
                let (own, other) = (equal.of(side), equal.of(side.other()));
                let is_same_value =
                    own.as_column().is_some_and(|id| equals.contains(&id)) && is_exact_equality(own, other);
                if own == key { Some(other.clone()) } else { is_same_value.then(|| with_operand(key, other)) }
            });
            if let Some(other_key) = other_key {
                trace(side_of(join, side.other()), &other_key, found);
            }
        }
        _ => {}
    }
}

/// The column, and those that the plan's inner joins make equal to it.
fn equal_columns(plan: &Plan, column: ColumnId) -> Vec<ColumnId> {
    fn collect(plan: &Plan, pairs: &mut Vec<(ColumnId, ColumnId)>) {
        if let Plan::Join(Join { kind: JoinKind::Inner, condition, .. }) = plan {
            pairs.extend(conjuncts(condition).iter().filter_map(|term| match term.as_call()? {
                ("=", [a, b]) if is_exact_equality(a, b) => a.as_column().zip(b.as_column()),
                _ => None,
            }));
        }
        if matches!(plan, Plan::Join(_) | Plan::Filter { .. }) {
            plan.inputs().into_iter().for_each(|input| collect(input, pairs));
        }
    }
    let (mut pairs, mut equals) = (Vec::new(), vec![column]);
    collect(plan, &mut pairs);
    while let Some(&(a, b)) = pairs.iter().find(|(a, b)| equals.contains(a) != equals.contains(b)) {
        equals.push(if equals.contains(&a) { b } else { a });
    }
    equals
}

/// An expression of one column, with `operand` in place of that column.
fn with_operand(expr: &Expr, operand: &Expr) -> Expr {
    let mut expr = expr.clone();
    expr.substitute(&|_| Some(operand.clone()));
    expr
}
