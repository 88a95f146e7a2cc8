//! Aggregates partly below a join, when that leaves far fewer rows to join (`hive.transpose.aggr.join`).
//!
//! ```text
//! GroupBy i.brand: sum(s.price)            GroupBy i.brand: merge the states
//!   s JOIN i ON s.item = i.item      =>      (GroupBy s.item: state of sum(s.price)) JOIN i ON s.item = i.item
//! ```
//!
//! The lower phase groups by every column that is read above it, so the rows of a group fare alike in the joins, and a
//! state that a join repeats stands for rows that it would have repeated. It needs no shuffle.

use common::Result;
use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::stage::GroupByMode;
use plan::{Column, GroupBy, JoinKind, Plan, Projection, Side};

use super::Builder;
use super::flow::Flow;
use super::group_by::{MAP_AGGREGATION, Phases};
use crate::context::Rule;
use crate::estimate::Relation;
use crate::facts::{ColumnSet, describe, is_volatile, pads, side_of, strict_columns};

const RULE: Rule = Rule::optional("AggregateBelowJoin", &settings::AGGREGATE_BELOW_JOINS);

/// It pays when each task has this many rows for each group.
const LEAST_REDUCTION: f64 = 4.0;
/// Any real reduction pays when the final keys are this many times as wide as the early ones.
const WIDE_KEYS: f64 = 6.0;
/// Fewer rows are joined in no time anyway.
const LEAST_ROWS: f64 = 50_000.0;

pub struct EarlyAggregation<'a> {
    /// The part of the plan whose rows are aggregated.
    pub input: &'a Plan,
    keys: Vec<Column>,
    phases: Phases<'a>,
}

impl<'a> Builder<'a, '_> {
    /// Returns whether the aggregation's input will have states in place of the calls' arguments.
    pub(super) fn plan_early_aggregation(&mut self, group: &'a GroupBy, phases: &Phases<'a>) -> bool {
        let is_simple = |it: &plan::Aggregate| {
            matches!(it.call.name.as_str(), "count" | "sum" | "avg" | "min" | "max")
                && !it.call.args.iter().chain(&it.call.filter).any(is_volatile)
        };
        if !matches!(*group.input, Plan::Join(_) | Plan::Filter { .. })
            || !self.context.enabled(RULE)
            || !self.context.enabled(MAP_AGGREGATION)
            || !group.aggregates.iter().all(is_simple)
            || group.keys.iter().any(|key| is_volatile(&key.expr))
        {
            return false;
        }
        let Some((input, keys)) = self.lowest_paying_place(group, &phases.read_by_calls()) else { return false };
        self.context.fired(RULE, format_args!("{} is aggregated before it is joined", describe(input)));
        self.early_aggregations.push(EarlyAggregation { input, keys, phases: phases.clone() });
        true
    }

    fn lowest_paying_place(&self, group: &'a GroupBy, operands: &ColumnSet) -> Option<(&'a Plan, Vec<Column>)> {
        let least_rows = if self.context.requested(RULE) { 0.0 } else { LEAST_ROWS };
        let mut read_above = ColumnSet::read_by(group.keys.iter().map(|key| &key.expr));
        // Without keys the upper phase costs nothing, so one join's probes alone cannot pay for the lower one.
        let mut saved_steps = usize::from(!group.keys.is_empty());
        let upper_key_width = Relation::default().project(&group.keys).width();
        let (mut plan, mut found) = (&*group.input, None);
        while !plan.exprs().into_iter().any(is_volatile) {
            read_above = read_above.with_read_by(plan.exprs());
            plan = match plan {
                Plan::Filter { input, .. } => input,
                Plan::Join(join) => {
                    let sides = [Side::Left, Side::Right].into_iter().filter(|&side| {
                        let columns = ColumnSet::of(side_of(join, side));
                        let yields = side == Side::Left || join.kind.yields_right_columns();
                        let other = ColumnSet::of(side_of(join, side.other()));
                        yields
                            && !other.intersects(operands)
                            && is_unharmed_by_padding(group, join.kind, side, &columns)
                    });
                    let sides =
                        sides.map(|side| side_of(join, side)).map(|it| (it, self.context.estimator.estimate(it)));
                    let Some((side, relation)) = sides.max_by(|a, b| a.1.rows.total_cmp(&b.1.rows)) else { break };
                    if relation.rows < least_rows {
                        break;
                    }
                    saved_steps += 1;
                    let keys = side.columns().into_iter().filter(|it| read_above.contains(it.id)).collect_vec();
                    let groups = relation.groups(&keys.iter().map(Column::expr).collect_vec());
                    let is_much_narrower = relation.size(&keys).bytes * WIDE_KEYS <= upper_key_width * relation.rows;
                    let reduction = if is_much_narrower { 2.0 } else { self.context.threads as f64 * LEAST_REDUCTION };
                    let pays = groups * reduction <= relation.rows;
                    // A phase without keys could yield a state for no rows, and so a group that does not exist.
                    if pays && saved_steps > 1 && !keys.is_empty() {
                        found = Some((side, keys));
                    }
                    side
                }
                _ => break,
            };
        }
        found
    }

    pub(super) fn aggregate_early(&mut self, early: EarlyAggregation<'a>) -> Result<Flow> {
        let mut needed = early.phases.read_by_calls();
        needed.extend(early.keys.iter().map(|key| key.id));
        let mut flow = self.lower_operator(early.input, &needed)?;
        let keys = early.keys.iter().map(Projection::keep).collect();
        self.aggregate_in_each_task(&mut flow, &early.phases, GroupByMode::Hash, keys);
        Ok(flow)
    }
}

/// A padded row has NULL states, which stand for no rows. That is right if the calls would have skipped that row.
fn is_unharmed_by_padding(group: &GroupBy, kind: JoinKind, side: Side, columns: &ColumnSet) -> bool {
    !pads(kind, side)
        || group.aggregates.iter().all(|it| it.call.args.iter().any(|arg| strict_columns(arg).intersects(columns)))
}
