//! Groups in memory, and their aggregates.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use common::{Batch, Environment, Result};
use functions::{Accumulator, Projector};
use plan::stage::{GroupBy, GroupByMode};
use plan::{Column, Expr};

use super::ids_of;
use crate::keys::GroupTable;

pub struct Aggregator {
    /// Makes the keys, then every aggregate's arguments and filter, or its state.
    inputs: Projector,
    pub key_count: usize,
    merges: bool,
    /// Absent without keys.
    groups: Option<GroupTable>,
    aggregates: Vec<Running>,
    seen_rows: bool,
}

struct Running {
    accumulator: Box<dyn Accumulator>,
    args: Range<usize>,
    filter: Option<usize>,
}

/// What each aggregate yields.
#[derive(Clone, Copy)]
pub enum Yield {
    States,
    Results,
}

impl Aggregator {
    pub fn new(group_by: &GroupBy, input: &[Column], env: &Environment) -> Result<Self> {
        let merges = matches!(group_by.mode, GroupByMode::Partials | GroupByMode::MergePartial);
        let mut exprs: Vec<Expr> = group_by.keys.iter().map(|key| key.expr.clone()).collect();
        let groups = (!exprs.is_empty()).then(|| GroupTable::new(exprs.iter().map(|key| key.ty.arrow()).collect()));
        let mut aggregates = Vec::new();
        for (i, call) in group_by.aggregates.iter().map(|aggregate| &aggregate.call).enumerate() {
            let start = exprs.len();
            if merges {
                exprs.extend(input.iter().find(|column| column.id == group_by.states[i]).map(Column::expr));
            } else {
                exprs.extend(call.args.iter().cloned());
            }
            let args = start..exprs.len();
            exprs.extend(call.filter.clone().filter(|_| !merges));
            let filter = (exprs.len() > args.end).then_some(args.end);
            aggregates.push(Running { accumulator: functions::accumulator(call, env)?, args, filter });
        }
        let inputs = Projector::new(&exprs, &ids_of(input), env)?;
        Ok(Self { inputs, key_count: group_by.keys.len(), merges, groups, aggregates, seen_rows: false })
    }

    pub fn count(&self) -> usize {
        self.groups.as_ref().map_or(self.seen_rows.into(), GroupTable::count)
    }

    /// With the copy that yielding the groups makes.
    pub fn memory(&self) -> usize {
        let states: usize = self.aggregates.iter().map(|aggregate| aggregate.accumulator.memory()).sum();
        2 * states + self.groups.as_ref().map_or(0, GroupTable::memory) + 16 * self.key_count * self.count()
    }

    /// Adds the operator's input, and returns each row's group if there are keys.
    pub fn add(&mut self, batch: &Batch) -> Result<Option<Vec<u32>>> {
        let inputs = self.inputs.evaluate(batch)?;
        let groups = self.assign(&inputs)?;
        self.accumulate(&inputs, groups.as_deref(), self.count())?;
        Ok(groups)
    }

    /// Adds what [`Self::take`] yielded as states.
    pub fn add_states(&mut self, states: &Batch) -> Result<()> {
        let groups = self.assign(states)?;
        let count = self.count();
        let mut columns = self.aggregates.iter_mut().zip(&states.columns[self.key_count..]);
        columns.try_for_each(|(aggregate, column)| aggregate.accumulator.merge(column, groups.as_deref(), count))
    }

    /// The states of each row as a group of its own. The aggregator must be empty.
    pub fn ungrouped_states(&mut self, batch: &Batch) -> Result<Batch> {
        let mut inputs = self.inputs.evaluate(batch)?;
        self.accumulate(&inputs, Some(&(0..batch.rows as u32).collect::<Vec<_>>()), batch.rows)?;
        inputs.columns.truncate(self.key_count);
        self.beside(inputs.columns, batch.rows, Yield::States)
    }

    /// The keys and aggregates of all groups; the aggregator is empty afterwards.
    pub fn take(&mut self, what: Yield) -> Result<Batch> {
        self.seen_rows = false;
        match &mut self.groups {
            Some(groups) => {
                let count = groups.count();
                let keys = groups.take_keys()?;
                self.beside(keys, count, what)
            }
            None => self.beside(Vec::new(), 1, what),
        }
    }

    fn beside(&mut self, mut columns: Vec<ArrayRef>, count: usize, what: Yield) -> Result<Batch> {
        for Running { accumulator, .. } in &mut self.aggregates {
            columns.push(match what {
                Yield::States => accumulator.take_states(count)?,
                Yield::Results => accumulator.take_results(count)?,
            });
        }
        Ok(Batch::new(columns, count))
    }

    fn assign(&mut self, inputs: &Batch) -> Result<Option<Vec<u32>>> {
        self.seen_rows = true;
        let keys = || Batch::new(inputs.columns[..self.key_count].to_vec(), inputs.rows);
        self.groups.as_mut().map(|groups| groups.assign(&keys())).transpose()
    }

    fn accumulate(&mut self, inputs: &Batch, groups: Option<&[u32]>, count: usize) -> Result<()> {
        for Running { accumulator, args, filter } in &mut self.aggregates {
            let args = Batch::new(inputs.columns[args.clone()].to_vec(), inputs.rows);
            if self.merges {
                accumulator.merge(&args.columns[0], groups, count)?;
            } else if let Some(filter) = filter {
                let mask = inputs.columns[*filter].as_boolean();
                let passing = mask.nulls().map_or_else(|| mask.values().clone(), |nulls| nulls.inner() & mask.values());
                let groups = groups.map(|groups| passing.set_indices().map(|row| groups[row]).collect::<Vec<_>>());
                accumulator.update(&args.filter(&BooleanArray::new(passing, None))?, groups.as_deref(), count)?;
            } else {
                accumulator.update(&args, groups, count)?;
            }
        }
        Ok(())
    }
}
