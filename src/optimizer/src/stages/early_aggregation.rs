//! Aggregates partly below a join, when that leaves far fewer rows to join (`hive.transpose.aggr.join`).
//!
//! ```text
//! GroupBy i.brand: sum(s.price)            GroupBy i.brand: merge the states
//!   s JOIN i ON s.item = i.item      =>      (GroupBy s.item: state of sum(s.price)) JOIN i ON s.item = i.item
//! ```
//!
//! The lower phase groups by every column that is read above it, so the rows of a group fare alike in the joins, and a
//! state that a join repeats stands for rows that it would have repeated. It needs no shuffle.
//!
//! A pivot such as `sum(CASE WHEN d.name = 'Sunday' THEN s.price END)` has a *guard* on another table. Then the lower
//! phase sums the prices once for all such calls, and each guard decides above the joins whether a state counts.

use common::settings::optimizer as settings;
use common::{Result, Value};
use itertools::Itertools;
use plan::stage::GroupByMode;
use plan::{Aggregate, AggregateCall, Column, Expr, ExprKind, GroupBy, Join, Plan, Projection, Side};

use super::Builder;
use super::flow::Flow;
use super::group_by::{MAP_AGGREGATION, Phases};
use crate::context::Rule;
use crate::estimate::Relation;
use crate::facts::{ColumnSet, describe, is_trivial, is_volatile, only_if, pads, side_of, strict_columns};

const RULE: Rule = Rule::optional("AggregateBelowJoin", &settings::AGGREGATE_BELOW_JOINS);

/// It pays when each task has this many rows for each group.
const LEAST_REDUCTION: f64 = 4.0;
/// Keys often go together in ways that no estimate sees, and a phase that does not reduce soon gives up. So it is worth
/// a try when the final keys are this many times as wide, unless there are this many possible keys for each row.
const WIDER_KEYS: f64 = 3.0;
const HOPELESS: f64 = 100.0;
/// Fewer rows are joined in no time anyway.
const LEAST_ROWS: f64 = 50_000.0;

pub struct EarlyAggregation<'a> {
    /// The part of the plan whose rows are aggregated.
    pub input: &'a Plan,
    keys: Vec<Column>,
    phases: Phases,
}

/// A call for the lower phase, and the condition under which its state counts.
type Guarded = (AggregateCall, Option<Expr>);

struct Place<'a> {
    input: &'a Plan,
    keys: Vec<Column>,
    possible_keys: f64,
}

impl<'a> Builder<'a, '_> {
    /// If the aggregation's input is to be aggregated early, returns how to make each of `states` from its columns.
    pub(super) fn plan_early_aggregation(&mut self, group: &'a GroupBy, states: &[Column]) -> Option<Vec<Projection>> {
        let is_simple = |it: &Aggregate| {
            matches!(it.call.name.as_str(), "count" | "sum" | "avg" | "min" | "max")
                && !it.call.args.iter().chain(&it.call.filter).any(is_volatile)
        };
        if !matches!(*group.input, Plan::Join(_) | Plan::Filter { .. })
            || !self.context.enabled(RULE)
            || !self.context.enabled(MAP_AGGREGATION)
            || !group.aggregates.iter().all(is_simple)
            || group.keys.iter().any(|key| is_volatile(&key.expr))
        {
            return None;
        }
        let whole = group.aggregates.iter().map(|it| (it.call.clone(), None)).collect_vec();
        let split = group.aggregates.iter().map(|it| split_guard(&it.call)).collect_vec();
        let options =
            [whole, split].into_iter().dedup().filter_map(|calls| Some((self.best_place(group, &calls)?, calls)));
        let (place, calls) = options.min_by(|a, b| a.0.possible_keys.total_cmp(&b.0.possible_keys))?;

        let (mut aggregates, mut results) = (Vec::<Aggregate>::new(), Vec::new());
        for ((call, guard), state) in calls.into_iter().zip(states) {
            if !aggregates.iter().any(|it| it.call == call) {
                let column = if guard.is_some() { self.context.column(&state.name, &state.ty) } else { state.clone() };
                aggregates.push(Aggregate { column, call: call.clone() });
            }
            let lower = aggregates.iter().find(|it| it.call == call)?.column.expr();
            results.push(Projection { column: state.clone(), expr: only_if(guard, lower) });
        }
        self.context.fired(RULE, format_args!("{} is aggregated before it is joined", describe(place.input)));
        let phases = Phases { states: aggregates.iter().map(|it| it.column.clone()).collect(), aggregates };
        self.early_aggregations.push(EarlyAggregation { input: place.input, keys: place.keys, phases });
        Some(results)
    }

    /// Goes down the joins on the side of the calls' arguments, and picks the place with the fewest groups.
    fn best_place(&self, group: &'a GroupBy, calls: &[Guarded]) -> Option<Place<'a>> {
        let is_forced = self.context.requested(RULE);
        let upper_keys = group.keys.iter().map(|key| &key.expr);
        let mut read_above = ColumnSet::read_by(upper_keys.chain(calls.iter().filter_map(|(_, guard)| guard.as_ref())));
        let upper_width = Relation::default().project(&group.keys).width();
        // Without keys the upper phase costs nothing, so one join's probes alone cannot pay for the lower one.
        let mut saved_steps = usize::from(!group.keys.is_empty());
        let (mut plan, mut best, mut joined_rows) = (&*group.input, None::<Place>, None);
        while !plan.exprs().into_iter().any(is_volatile) {
            read_above = read_above.with_read_by(plan.exprs());
            let join = match plan {
                Plan::Join(join) => join,
                Plan::Filter { input, .. } => {
                    plan = input;
                    continue;
                }
                _ => break,
            };
            let Some((input, relation)) = self.side_to_aggregate(join, calls) else { break };
            (plan, saved_steps) = (input, saved_steps + 1);

            let keys = input.columns().into_iter().filter(|it| read_above.contains(it.id)).collect_vec();
            let (rows, width) = (relation.rows, relation.size(&keys).bytes / relation.rows);
            let possible_keys = relation.combinations(&keys.iter().map(Column::expr).collect_vec());
            let reduces = possible_keys * self.context.threads as f64 * LEAST_REDUCTION <= rows;
            // The rows that a selective join drops never leave the scan, so only the others count for a try.
            let joined_rows = *joined_rows.get_or_insert_with(|| self.context.estimator.estimate(&group.input).rows);
            let may_reduce = possible_keys * 1.5 <= rows || (keys.len() > 1 && possible_keys <= rows * HOPELESS);
            let is_worth_a_try = width * WIDER_KEYS <= upper_width && may_reduce && rows <= 1.5 * joined_rows;
            let pays = rows >= LEAST_ROWS && saved_steps > 1 && (reduces || is_worth_a_try);
            // A lower place saves more joins, so it may have somewhat more groups.
            let is_better = best.as_ref().is_none_or(|best| possible_keys <= 2.0 * best.possible_keys);
            // A phase without keys could yield a state for no rows, and so a group that does not exist.
            if (pays || is_forced) && is_better && !keys.is_empty() {
                best = Some(Place { input, keys, possible_keys });
            }
        }
        best
    }

    /// The larger of the sides that have all that the calls read.
    fn side_to_aggregate(&self, join: &'a Join, calls: &[Guarded]) -> Option<(&'a Plan, Relation)> {
        let sides = [Side::Left, Side::Right].into_iter().filter(|&side| {
            let columns = ColumnSet::of(side_of(join, side));
            let has_operands = |call: &AggregateCall| call.args.iter().chain(&call.filter).all(|it| columns.covers(it));
            // A padded row has NULL states, which stand for no rows. That is right if the call would skip that row.
            let skips_padding =
                |call: &AggregateCall| call.args.iter().any(|it| strict_columns(it).intersects(&columns));
            (side == Side::Left || join.kind.yields_right_columns())
                && calls.iter().all(|(call, _)| has_operands(call) && (!pads(join.kind, side) || skips_padding(call)))
        });
        let sides = sides.map(|side| side_of(join, side)).map(|it| (it, self.context.estimator.estimate(it)));
        sides.max_by(|a, b| a.1.rows.total_cmp(&b.1.rows))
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

/// Takes the condition out of `f(CASE WHEN condition THEN x END)` or `f(x) FILTER (WHERE condition)`.
fn split_guard(call: &AggregateCall) -> Guarded {
    let mut call = call.clone();
    let mut guards = Vec::from_iter(call.filter.take());
    if let [Expr { kind: ExprKind::Case { branches, otherwise }, .. }] = &call.args[..]
        && let [(when, then)] = &branches[..]
        && otherwise.as_literal().is_some_and(Value::is_null)
        // Anything more could fail on the rows that the guard keeps from it.
        && is_trivial(then)
    {
        guards.push(when.clone());
        call.args = vec![then.clone()];
    }
    (call, (!guards.is_empty()).then(|| Expr::and(guards)))
}
