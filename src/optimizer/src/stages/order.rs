//! Operators that need rows in order: ORDER BY, SORT BY, LIMIT and windows, with top-N before their shuffles.

use common::Result;
use common::settings::optimizer as settings;
use itertools::Itertools;
use plan::stage::{Operator, Partitioning};
use plan::{Column, Expr, Plan, SortKey, Windowing};

use super::Builder;
use super::flow::{Flow, Layout};
use crate::context::Rule;
use crate::facts::{ColumnSet, conjuncts, has_at_most_one_row};

const TOP_N: Rule = Rule::optional("TopN", &settings::TOP_N);

/// Beyond this, keeping the best rows in each task costs as much as sorting them all.
const LARGEST_TOP_N: u64 = 1_000_000;

fn exprs(keys: &[SortKey]) -> impl Iterator<Item = &Expr> {
    keys.iter().map(|key| &key.expr)
}

impl<'a> Builder<'a, '_> {
    fn compute_order(&mut self, flow: &mut Flow, keys: &[SortKey]) -> Vec<SortKey> {
        let columns = self.compute(flow, exprs(keys));
        keys.iter().zip(columns).map(|(key, column)| SortKey { expr: column.expr(), ..*key }).collect()
    }

    /// Keeps the first `count` rows of each partition in each task, with the columns `needed`.
    fn top_n(&mut self, flow: &mut Flow, partition_by: &[Expr], order_by: &[SortKey], count: u64, needed: &ColumnSet) {
        if count > LARGEST_TOP_N || order_by.is_empty() || !self.context.enabled(TOP_N) {
            return;
        }
        let kept = flow.relation.groups(partition_by) * count as f64 * self.context.threads as f64;
        self.context.fired(TOP_N, "");
        flow.relation = std::mem::take(&mut flow.relation).limited(kept as u64);
        let columns = flow.columns_in(&needed.with_read_by(partition_by.iter().chain(exprs(order_by))));
        flow.push(Operator::TopN { partition_by: partition_by.to_vec(), order_by: order_by.to_vec(), count }, columns);
    }

    /// With `top`, only that many first rows are wanted.
    pub(super) fn sort(
        &mut self,
        input: &'a Plan,
        keys: &[SortKey],
        top: Option<u64>,
        needed: &ColumnSet,
    ) -> Result<Flow> {
        let mut flow = self.lower(input, &needed.with_read_by(exprs(keys)))?;
        if has_at_most_one_row(input) {
            return Ok(flow);
        }
        let order = self.compute_order(&mut flow, keys);
        if let Some(count) = top {
            self.top_n(&mut flow, &[], &order, count, needed);
        }
        Ok(Flow { is_arranged: true, ..self.shuffle(flow, Partitioning::Total, order, needed) })
    }

    pub(super) fn distribute(
        &mut self,
        input: &'a Plan,
        by: &[Expr],
        sort: &[SortKey],
        needed: &ColumnSet,
    ) -> Result<Flow> {
        let mut flow = self.lower(input, &needed.with_read_by(by.iter().chain(exprs(sort))))?;
        let keys = self.compute(&mut flow, by).iter().map(Column::expr).collect_vec();
        let order = self.compute_order(&mut flow, sort);
        let partitioning = if keys.is_empty() { Partitioning::Random } else { Partitioning::Hash(keys) };
        Ok(Flow { is_arranged: true, ..self.shuffle(flow, partitioning, order, needed) })
    }

    pub(super) fn limit(&mut self, input: &'a Plan, offset: u64, count: u64, needed: &ColumnSet) -> Result<Flow> {
        let first = offset.saturating_add(count);
        let mut flow = self.lower_first_rows(input, first, needed)?;
        if !matches!(flow.layout, Layout::Single) {
            flow.relation = flow.relation.limited(first.saturating_mul(self.context.threads as u64));
            flow.push(Operator::Limit { offset: 0, count: first }, flow.columns_in(needed));
            flow = self.shuffle_by(flow, &[], needed);
        }
        flow.relation = flow.relation.limited(count);
        flow.push(Operator::Limit { offset, count }, flow.columns_in(needed));
        Ok(flow)
    }

    /// As in Hive, SORT BY under a LIMIT yields the first rows of all, like ORDER BY.
    fn lower_first_rows(&mut self, plan: &'a Plan, count: u64, needed: &ColumnSet) -> Result<Flow> {
        match plan {
            Plan::Select { input, .. } => {
                let flow = self.lower_first_rows(input, count, &ColumnSet::read_by(plan.exprs()))?;
                Ok(self.row_by_row(plan, flow, needed))
            }
            Plan::Sort { input, keys } | Plan::Distribute { input, sort: keys, .. } if !keys.is_empty() => {
                self.sort(input, keys, Some(count), needed)
            }
            _ => self.lower(plan, needed),
        }
    }

    /// `filter` is the condition that the window's rows meet next.
    pub(super) fn window(
        &mut self,
        input: &'a Plan,
        windowing: &Windowing,
        filter: Option<&Expr>,
        needed: &ColumnSet,
    ) -> Result<Flow> {
        let after = needed.with_read_by(windowing.functions.iter().flat_map(|function| &function.args));
        let mut flow =
            self.lower(input, &after.with_read_by(windowing.partition_by.iter().chain(exprs(&windowing.order_by))))?;
        let keys = self.compute(&mut flow, windowing.partition_by.iter().filter(|key| key.as_literal().is_none()));
        let partition_by = keys.iter().map(Column::expr).collect_vec();
        let order_by = self.compute_order(&mut flow, &windowing.order_by);
        if let Some(count) = filter.and_then(|filter| highest_rank(windowing, filter)) {
            self.top_n(&mut flow, &partition_by, &order_by, count, &after);
        }
        let key_set = ColumnSet::read_by(&partition_by);
        if !self.rely_on_grouping(&mut flow, &key_set) && !self.coarsen_shuffle(&mut flow, &key_set) {
            flow = self.shuffle_by(flow, &keys, &after.with_read_by(exprs(&order_by)));
        }
        let results = windowing.functions.iter().map(|function| function.column.clone()).collect_vec();
        flow.relation = flow.relation.with_opaque(&results);
        let columns = [flow.columns_in(needed), results].concat();
        flow.push(Operator::Ptf(Windowing { partition_by, order_by, functions: windowing.functions.clone() }), columns);
        Ok(flow)
    }
}

/// The bound of `row_number() <= N` and the like, if every function of the window ignores the rows after a row.
fn highest_rank(windowing: &Windowing, filter: &Expr) -> Option<u64> {
    if !windowing.functions.iter().all(|it| matches!(it.name.as_str(), "row_number" | "rank" | "dense_rank")) {
        return None;
    }
    let bound = |term: &Expr| {
        let (comparison, [rank, bound]) = term.as_call()? else { return None };
        // A dense rank of N can be reached after any number of rows.
        windowing.functions.iter().find(|it| Some(it.column.id) == rank.as_column() && it.name != "dense_rank")?;
        let bound = u64::try_from(bound.as_literal()?.as_int()?).ok()?;
        match comparison {
            "<=" | "=" => Some(bound.max(1)),
            "<" => Some(bound.saturating_sub(1).max(1)),
            _ => None,
        }
    };
    conjuncts(filter).iter().filter_map(bound).min()
}
