//! The cut into stages.
//!
//! The plan is lowered from the scans up. Each operator extends a [`Flow`]: rows on their way through pipelines that are
//! still open. A flow knows how its rows are spread over tasks, so an operator that needs equal keys together adds a
//! shuffle only if they are not. A stage is closed when a sink ends its pipelines; stages refer to each other only
//! through datasets, and their order is worked out from those at the end.

mod bucket_join;
mod early_aggregation;
mod fetch;
mod flow;
mod graph;
mod group_by;
mod join;
mod order;
mod runtime_filters;
mod shared_scans;
mod shuffle;
mod write;

use std::sync::Arc;

use common::Result;
use itertools::Itertools;
use plan::stage::{Dataset, Operator, Source, Splits, Stage, TableSource};
use plan::{Column, ColumnId, Expr, ExprKind, Plan, Projection, Query, Scan, StageGraph};

use self::early_aggregation::EarlyAggregation;
use self::flow::{Flow, Layout};
use self::runtime_filters::RuntimeFilters;
use crate::context::Context;
use crate::estimate::Relation;
use crate::facts::{ColumnSet, any_operator, buckets};

pub fn cut(query: Query, context: &mut Context) -> Result<StageGraph> {
    let is_fetch = fetch::applies(&query, context);
    let mut builder = Builder {
        query: &query,
        context,
        stages: Vec::new(),
        datasets: 0,
        shared: vec![None; query.shared.len()],
        early_aggregations: Vec::new(),
        runtime_filters: RuntimeFilters::default(),
        is_fetch,
    };
    for (index, output) in query.outputs.iter().enumerate() {
        let flow = builder.lower(&output.plan, &output.columns.iter().map(|column| column.id).collect())?;
        builder.write(flow, index, output);
    }
    let Builder { mut stages, runtime_filters, mut datasets, .. } = builder;
    runtime_filters.place(&mut stages, context);
    shared_scans::merge(&mut stages, &mut datasets, context);
    Ok(StageGraph { stages: graph::ordered(stages), targets: query.outputs.into_iter().map(|it| it.target).collect() })
}

struct Builder<'a, 'c> {
    query: &'a Query,
    context: &'a mut Context<'c>,
    /// The closed ones, not yet numbered.
    stages: Vec<Stage>,
    datasets: u32,
    /// Each shared plan's rows, once it has been lowered.
    shared: Vec<Option<Stored>>,
    early_aggregations: Vec<EarlyAggregation<'a>>,
    runtime_filters: RuntimeFilters,
    is_fetch: bool,
}

#[derive(Clone)]
struct Stored {
    dataset: Dataset,
    columns: Vec<Column>,
    relation: Relation,
}

impl<'a> Builder<'a, '_> {
    /// The flow has those of the plan's columns that are in `needed`, and perhaps others.
    fn lower(&mut self, plan: &'a Plan, needed: &ColumnSet) -> Result<Flow> {
        let position = self.early_aggregations.iter().position(|early| std::ptr::eq(early.input, plan));
        match position.map(|position| self.early_aggregations.remove(position)) {
            Some(early) => self.aggregate_early(early),
            None => self.lower_operator(plan, needed),
        }
    }

    fn lower_operator(&mut self, plan: &'a Plan, needed: &ColumnSet) -> Result<Flow> {
        let (input, below) = match plan {
            Plan::Scan(scan) => return Ok(self.scan(plan, scan)),
            Plan::Values(values) => {
                let relation = self.context.estimator.estimate(plan);
                return Ok(Flow::read(
                    Source::Values(values.clone()),
                    values.columns.clone(),
                    relation,
                    Layout::Single,
                ));
            }
            Plan::Shared { index, columns } => return self.read_shared(*index, columns),
            Plan::Union { inputs, columns } => return self.union(inputs, columns),
            Plan::GroupBy(group) => return self.group_by(group),
            Plan::Join(join) => return self.join(join, needed),
            Plan::Window { input, windowing } => return self.window(input, windowing, None, needed),
            Plan::Sort { input, keys } => return self.sort(input, keys, None, needed),
            Plan::Distribute { input, by, sort } => return self.distribute(input, by, sort, needed),
            Plan::Limit { input, offset, count } => return self.limit(input, *offset, *count, needed),
            Plan::Filter { input, .. } | Plan::LateralView { input, .. } => (input, needed.with_read_by(plan.exprs())),
            Plan::Select { input, .. } | Plan::Expand { input, .. } | Plan::Script { input, .. } => {
                (input, ColumnSet::read_by(plan.exprs()))
            }
        };
        let flow = match (plan, &**input) {
            (Plan::Filter { predicate, .. }, Plan::Window { input, windowing }) => {
                self.window(input, windowing, Some(predicate), &below)?
            }
            _ => self.lower(input, &below)?,
        };
        Ok(self.row_by_row(plan, flow, needed))
    }

    /// Appends an operator that works on any share of the rows.
    fn row_by_row(&mut self, plan: &Plan, mut flow: Flow, needed: &ColumnSet) -> Flow {
        flow.relation = self.context.estimator.derive(plan, vec![std::mem::take(&mut flow.relation)]);
        match plan {
            Plan::Filter { predicate, .. } => flow.filter(predicate.clone(), needed),
            Plan::Select { projections, .. } => flow.select(projections.clone()),
            Plan::Expand { columns, rows, .. } => flow.push(Operator::Expand(rows.clone()), columns.clone()),
            Plan::Script { script, .. } => flow.push(Operator::Script(script.clone()), script.columns.clone()),
            Plan::LateralView { generator, .. } => {
                let columns = [flow.columns_in(needed), generator.columns.clone()].concat();
                flow.push(Operator::LateralView(generator.clone()), columns);
            }
            _ => unreachable!("other operators have their own lowering"),
        }
        flow
    }

    fn scan(&mut self, plan: &Plan, scan: &Scan) -> Flow {
        let is_own = |folders| scan.folders.as_ref().is_some_and(|own| Arc::ptr_eq(own, folders));
        let pruned_by = self.context.partition_filters.iter().find(|filter| is_own(&filter.folders));
        let source = TableSource {
            scan: scan.clone(),
            filter: pruned_by.map(|it| it.predicate.clone()).filter(|it| !crate::facts::is_true(it)),
            filter_columns: pruned_by.map(|it| it.columns.clone()).unwrap_or_default(),
            runtime_filters: Vec::new(),
            splits: Splits::Any,
        };
        let layout = match buckets(scan) {
            _ if self.is_fetch => Layout::Single,
            Some(buckets) => Layout::Bucketed(buckets),
            None => Layout::Scattered,
        };
        Flow::read(Source::Table(source), plan.columns(), self.context.estimator.estimate(plan), layout)
    }

    fn read_shared(&mut self, index: usize, columns: &[(Column, ColumnId)]) -> Result<Flow> {
        let stored = match &self.shared[index] {
            Some(stored) => stored.clone(),
            None => {
                let needed = self.read_from_shared(index);
                let flow = self.lower(&self.query.shared[index], &needed)?;
                let stored = self.store(flow, &needed);
                self.shared[index].insert(stored).clone()
            }
        };
        let mut flow = stored.read();
        flow.rename(columns.iter().map(|(column, id)| (column, *id)));
        // Each reader is a table of its own.
        let origin = columns.first().map(|(column, _)| (column.id, flow.relation.rows));
        flow.relation.columns.iter_mut().for_each(|(_, column)| column.origin = origin);
        Ok(flow)
    }

    fn read_from_shared(&self, shared: usize) -> ColumnSet {
        let mut read = ColumnSet::default();
        for plan in self.query.shared.iter().chain(self.query.outputs.iter().map(|output| &output.plan)) {
            any_operator(plan, &mut |operator| {
                if let Plan::Shared { index, columns } = operator
                    && *index == shared
                {
                    read.extend(columns.iter().map(|(_, id)| *id));
                }
                false
            });
        }
        read
    }

    fn union(&mut self, inputs: &'a [(Plan, Vec<ColumnId>)], columns: &[Column]) -> Result<Flow> {
        let mut flows = Vec::new();
        for (input, ids) in inputs {
            let mut flow = self.lower(input, &ids.iter().copied().collect())?;
            flow.rename(columns.iter().zip(ids.iter().copied()));
            flows.push(flow);
        }
        Ok(Flow::union(flows, columns))
    }

    /// Makes each expression a column of the flow, so that it is computed once, and returns those columns.
    fn compute<'e>(&mut self, flow: &mut Flow, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Column> {
        let mut computed = Vec::new();
        let column_for = |expr: &Expr| match flow.columns.iter().find(|it| expr.kind == ExprKind::Column(it.id)) {
            Some(column) => column.clone(),
            None => {
                let column = self.context.column("key", &expr.ty);
                computed.push(Projection { column: column.clone(), expr: expr.clone() });
                column
            }
        };
        let columns = exprs.into_iter().map(column_for).collect();
        if !computed.is_empty() {
            let projections = flow.columns.iter().map(Projection::keep).chain(computed).collect_vec();
            flow.relation = flow.relation.project(&projections);
            flow.select(projections);
        }
        columns
    }
}
