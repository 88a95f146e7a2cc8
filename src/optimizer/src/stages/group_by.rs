//! The phases of an aggregation.
//!
//! ```text
//! rows already grouped by task     Complete
//! by default                       Hash -> shuffle by key -> MergePartial
//! hive.map.aggr=false              shuffle by key -> Complete
//! hive.groupby.skewindata=true     Hash -> shuffle at random -> Partials -> shuffle by key -> MergePartial
//! grouping sets                    Hash -> Expand -> Partials -> shuffle by key -> MergePartial
//! ```
//!
//! Grouping sets expand the groups of the finest set, not the rows. If those are many, each set is instead made from the
//! stored groups of a set just finer than it, so that the coarse sets cost almost nothing.

use std::ops::RangeInclusive;

use common::settings::optimizer as settings;
use common::{Batch, Result, Value};
use itertools::Itertools;
use plan::stage::{self, GroupByMode, Operator, Partitioning, Source};
use plan::{Aggregate, Column, Expr, GroupBy, GroupingSets, Projection, Values};

use super::flow::{Flow, Layout};
use super::{Builder, Stored};
use crate::context::Rule;
use crate::estimate::Relation;
use crate::facts::{ColumnSet, grouping_set_rows};

pub const MAP_AGGREGATION: Rule = Rule::optional("MapSideAggregation", &settings::MAP_AGGREGATION);
const TWO_JOBS: Rule = Rule::optional("SkewedGroupBy", &settings::SKEWED_GROUP_BY);

const MOST_EXPANDED_GROUPS: f64 = 100_000.0;
/// Each takes a stage.
const CASCADED_SETS: RangeInclusive<usize> = 3..=64;

/// An aggregation's calls, and the columns that carry their states from phase to phase.
pub struct Phases {
    pub aggregates: Vec<Aggregate>,
    pub states: Vec<Column>,
}

impl Phases {
    pub fn append(&self, flow: &mut Flow, mode: GroupByMode, keys: Vec<Projection>) {
        let yields_states = matches!(mode, GroupByMode::Hash | GroupByMode::Partials);
        let takes_states = matches!(mode, GroupByMode::Partials | GroupByMode::MergePartial);
        let aggregates = self.aggregates.iter().zip(&self.states).map(|(Aggregate { column, call }, state)| {
            Aggregate { column: if yields_states { state } else { column }.clone(), call: call.clone() }
        });
        let aggregates = aggregates.collect_vec();
        let columns =
            keys.iter().map(|key| &key.column).chain(aggregates.iter().map(|it| &it.column)).cloned().collect();
        let states = self.states.iter().filter(|_| takes_states).map(|state| state.id).collect();
        flow.push(Operator::GroupBy(stage::GroupBy { mode, keys, aggregates, states }), columns);
    }

    pub fn read_by_calls(&self) -> ColumnSet {
        ColumnSet::read_by(self.aggregates.iter().flat_map(|it| it.call.args.iter().chain(&it.call.filter)))
    }
}

fn keep(columns: &[Column]) -> Vec<Projection> {
    columns.iter().map(Projection::keep).collect()
}

impl<'a> Builder<'a, '_> {
    pub(super) fn group_by(&mut self, group: &'a GroupBy) -> Result<Flow> {
        let mut states = Vec::new();
        for Aggregate { column, call } in &group.aggregates {
            states.push(self.context.column(&column.name, &functions::state_type(call, self.context.env)?));
        }
        let phases = Phases { aggregates: group.aggregates.clone(), states };
        let early_states = self.plan_early_aggregation(group, &phases.states);
        let has_states = early_states.is_some();
        let operands = match &early_states {
            Some(states) => ColumnSet::read_by(states.iter().map(|state| &state.expr)),
            None => phases.read_by_calls(),
        };
        let key_exprs = || group.keys.iter().map(|key| &key.expr);
        let mut flow = self.lower(&group.input, &operands.with_read_by(key_exprs()))?;
        if let Some(states) = early_states.filter(|it| it.iter().any(|it| it.expr.as_column() != Some(it.column.id))) {
            let projections = [keep(&flow.columns_in(&ColumnSet::read_by(key_exprs()))), states].concat();
            flow.relation = flow.relation.project(&projections);
            flow.select(projections);
        }
        let result = flow.relation.grouped(group);

        let plain_keys = key_exprs().filter_map(Expr::as_column).collect();
        if group.grouping_sets.is_none() && self.rely_on_grouping(&mut flow, &plain_keys) {
            flow.relation = result;
            let mode = if has_states { GroupByMode::MergePartial } else { GroupByMode::Complete };
            phases.append(&mut flow, mode, group.keys.clone());
            return Ok(flow);
        }
        let two_jobs = !group.keys.is_empty() && self.context.enabled(TWO_JOBS);
        if self.context.enabled(MAP_AGGREGATION) || group.grouping_sets.is_some() {
            self.context.fired(MAP_AGGREGATION, "");
        } else if two_jobs {
            flow = self.shuffle(flow, Partitioning::Random, Vec::new(), &operands.with_read_by(key_exprs()));
        } else {
            let keys = self.compute(&mut flow, key_exprs());
            let mut flow = self.shuffle_by(flow, &keys, &operands);
            let keys =
                group.keys.iter().zip(keys).map(|(key, it)| Projection { column: key.column.clone(), expr: it.expr() });
            flow.relation = result;
            phases.append(&mut flow, GroupByMode::Complete, keys.collect());
            return Ok(flow);
        }

        let first = if has_states { GroupByMode::Partials } else { GroupByMode::Hash };
        let mut keys = group.keys.iter().map(|key| key.column.clone()).collect_vec();
        match &group.grouping_sets {
            None => self.aggregate_in_each_task(&mut flow, &phases, first, group.keys.clone()),
            Some(sets) => {
                keys.push(sets.id.clone());
                flow = self.aggregate_sets(flow, &phases, first, group, sets)?;
            }
        }
        let carried = keys.iter().chain(&phases.states).map(|column| column.id).collect();
        if two_jobs {
            self.context.fired(TWO_JOBS, "");
            if self.context.enabled(MAP_AGGREGATION) {
                flow = self.shuffle(flow, Partitioning::Random, Vec::new(), &carried);
                phases.append(&mut flow, GroupByMode::Partials, keep(&keys));
            }
        }
        let mut flow = self.shuffle_by(flow, &keys, &carried);
        flow.relation = result;
        phases.append(&mut flow, GroupByMode::MergePartial, keep(&keys));
        Ok(flow)
    }

    pub(super) fn aggregate_in_each_task(
        &self,
        flow: &mut Flow,
        phases: &Phases,
        mode: GroupByMode,
        keys: Vec<Projection>,
    ) {
        let groups = flow.relation.groups(keys.iter().map(|key| &key.expr));
        let rows = flow.relation.rows.min(groups * self.context.threads as f64);
        flow.relation = Relation { rows, ..flow.relation.project(&keys) }.with_opaque(&phases.states);
        phases.append(flow, mode, keys);
    }

    fn aggregate_sets(
        &mut self,
        mut flow: Flow,
        phases: &Phases,
        first: GroupByMode,
        group: &GroupBy,
        sets: &GroupingSets,
    ) -> Result<Flow> {
        let finest = group.keys.iter().map(|key| Projection {
            column: self.context.column(&key.column.name, &key.column.ty),
            expr: key.expr.clone(),
        });
        let finest = finest.collect_vec();
        let (mut rows, empty_sets) =
            grouping_set_rows(&finest.iter().map(|it| it.column.expr()).collect_vec(), &sets.sets);
        self.aggregate_in_each_task(&mut flow, phases, first, finest);

        rows.iter_mut().for_each(|row| row.extend(phases.states.iter().map(Column::expr)));
        let keys = group.keys.iter().map(|key| &key.column).chain([&sets.id]).cloned().collect_vec();
        let columns = [&keys[..], &phases.states].concat();
        if flow.relation.rows > MOST_EXPANDED_GROUPS && CASCADED_SETS.contains(&rows.len()) {
            flow = self.cascade(flow, phases, rows, &columns);
        } else {
            flow.relation = flow.relation.expanded(&columns, &rows);
            flow.push(Operator::Expand(rows), columns.clone());
            self.aggregate_in_each_task(&mut flow, phases, GroupByMode::Partials, keep(&keys));
        }

        // A set without keys yields a row even if there is no input, so it gets the states of no rows.
        if !empty_sets.is_empty() {
            let states: Vec<_> = group.aggregates.iter().map(|it| self.state_of_no_rows(it)).try_collect()?;
            let row =
                |set: u64| [vec![Value::Null; group.keys.len()], vec![Value::Int(set as i64)], states.clone()].concat();
            let values = Values { columns: columns.clone(), rows: empty_sets.into_iter().map(row).collect() };
            let relation = Relation::opaque(1.0, &columns);
            flow.branches.extend(Flow::read(Source::Values(values), columns, relation, Layout::Single).branches);
            flow.layout = Layout::Scattered;
        }
        Ok(flow)
    }

    /// The union of the sets' groups. Each of `rows` makes `columns` from the keys that its set keeps, and the states.
    fn cascade(&mut self, finest: Flow, phases: &Phases, rows: Vec<Vec<Expr>>, columns: &[Column]) -> Flow {
        let all = finest.columns.iter().map(|column| column.id).collect();
        let mut levels = vec![self.store(finest, &all)];
        let mut sets = Vec::new();
        for row in rows.into_iter().sorted_by_key(|row| row.iter().filter(|it| it.as_literal().is_some()).count()) {
            let read = ColumnSet::read_by(&row);
            let count = row.iter().filter_map(Expr::as_column).count();
            let has_all = |level: &&Stored| level.columns.iter().filter(|it| read.contains(it.id)).count() == count;
            let mut source = levels.iter().rfind(has_all).expect("the finest level has all keys").clone();
            if source.columns.len() > count {
                let mut flow = source.read();
                let keys = flow.columns_in(&read);
                let keys = keep(&keys[..count - phases.states.len()]);
                self.aggregate_in_each_task(&mut flow, phases, GroupByMode::Partials, keys);
                source = self.store(flow, &read);
                levels.push(source.clone());
            }
            let mut flow = source.read();
            let projections = columns.iter().cloned().zip(row).map(|(column, expr)| Projection { column, expr });
            let projections = projections.collect_vec();
            flow.relation = flow.relation.project(&projections);
            flow.select(projections);
            sets.push(flow);
        }
        Flow::union(sets, columns)
    }

    fn state_of_no_rows(&self, Aggregate { call, .. }: &Aggregate) -> Result<Value> {
        let mut accumulator = functions::accumulator(call, self.context.env)?;
        accumulator.update(&Batch::empty(call.args.iter().map(|arg| &arg.ty)), None, 1)?;
        Ok(Value::from_array(&accumulator.take_states(1)?, 0))
    }
}
