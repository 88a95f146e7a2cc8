//! A task's operators. Rows are pushed from the root of the tree to its sinks, a batch at a time.

mod aggregator;
mod group_by;
mod output;
mod rows;
mod script;
mod sinks;
mod top_n;
mod window;

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use common::{Batch, Error, Result};
pub use output::Output;
use parking_lot::Mutex;
use plan::stage::{self, HashedInput, Node};
use plan::{Column, ColumnId};

use crate::context::{JobContext, StageContext};
use crate::join::{HashedSide, MapJoin, Marks, MergeJoin};
use crate::store::{Chunk, Store};

#[async_trait]
pub trait Operator: Send {
    /// Takes a batch of at least one row.
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()>;

    /// Between two buckets of a shuffle: no key seen so far will come again. An operator that still holds rows
    /// afterwards must not pass this on.
    async fn boundary(&mut self, out: &mut Output) -> Result<()> {
        out.boundary().await
    }

    async fn finish(&mut self, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Whether more rows would make no difference.
    fn is_satisfied(&self, out: &Output) -> bool {
        out.is_satisfied()
    }
}

/// What the operators of one task are made from.
pub struct Setup<'a> {
    pub stage: &'a Arc<StageContext>,
    /// The task's place among its stage's, which orders their outputs.
    pub task: usize,
    /// How many tasks run this same tree.
    pub siblings: usize,
    /// By bucket map join: this task's share of the other side, hashed or, for a merge, as it was read.
    pub bucket_tables: Mutex<HashMap<u32, Arc<HashedSide>>>,
    pub sorted_buckets: Mutex<HashMap<u32, Vec<Chunk>>>,
}

impl<'a> Setup<'a> {
    pub fn new(stage: &'a Arc<StageContext>, task: usize, siblings: usize) -> Self {
        Self { stage, task, siblings, bucket_tables: Mutex::default(), sorted_buckets: Mutex::default() }
    }

    pub fn job(&self) -> &'a Arc<JobContext> {
        &self.stage.job
    }

    pub fn store(&self, node: &Node) -> Store {
        self.job().store(node.id)
    }

    pub fn shared_marks(&self, node: u32, rows: usize) -> Arc<Marks> {
        self.stage.marks.lock().entry(node).or_insert_with(|| Arc::new(Marks::new(rows, self.siblings))).clone()
    }

    /// Readies the other side of a bucket map join, before the operators are made.
    pub async fn add_bucket(&self, node: &Node, rows: Vec<Chunk>) -> Result<()> {
        match &node.operator {
            stage::Operator::MapJoin(join) if matches!(join.table, HashedInput::Bucket { sorted: false, .. }) => {
                let keys: Vec<_> = join.condition.keys.iter().map(|key| key.of(join.hashed).clone()).collect();
                let (columns, env) = (&join.hashed_columns[..], &self.job().env);
                let side = HashedSide::build(rows, (&keys, columns), &[], self.store(node), env).await?;
                self.bucket_tables.lock().insert(node.id, side.into());
            }
            _ => _ = self.sorted_buckets.lock().insert(node.id, rows),
        }
        Ok(())
    }

    fn operator(&self, node: &Node, parent: &Node) -> Result<Box<dyn Operator>> {
        let (input, env) = (&ids_of(&parent.columns), &self.job().env);
        let kept = || positions(&node.columns, input);
        Ok(match &node.operator {
            stage::Operator::Filter(predicate) => Box::new(rows::Filter::new(predicate, input, kept()?, env)?),
            stage::Operator::Select(exprs) => Box::new(rows::Select::new(std::slice::from_ref(exprs), input, env)?),
            stage::Operator::Expand(lists) => Box::new(rows::Select::new(lists, input, env)?),
            &stage::Operator::Limit { offset, count } => Box::new(rows::Limit { offset, count, kept: kept()? }),
            stage::Operator::LateralView(generator) => Box::new(rows::LateralView::new(generator, node, input, env)?),
            stage::Operator::GroupBy(group_by) => group_by::new(group_by, node, parent, self)?,
            stage::Operator::TopN { partition_by, order_by, count } => {
                Box::new(top_n::TopN::new(partition_by, order_by, *count, input, kept()?, self.job())?)
            }
            stage::Operator::MapJoin(join) if matches!(join.table, HashedInput::Bucket { sorted: true, .. }) => {
                Box::new(MergeJoin::new(join, node, input, self)?)
            }
            stage::Operator::MapJoin(join) => Box::new(MapJoin::new(join, node, input, self)?),
            stage::Operator::Ptf(windowing) => Box::new(window::Window::new(windowing, node, input, self)?),
            stage::Operator::Script(script) => Box::new(script::Script::new(script, input, self.job())?),
            stage::Operator::Source | stage::Operator::Join(_) => {
                return Err(Error::execution("the plan has a source below the root of a tree"));
            }
            _ => sinks::new(node, kept()?, self)?,
        })
    }
}

pub fn ids_of(columns: &[Column]) -> Vec<ColumnId> {
    columns.iter().map(|column| column.id).collect()
}

/// Where each wanted column is among the available ones.
pub fn positions(wanted: &[Column], available: &[ColumnId]) -> Result<Vec<usize>> {
    let position = |column: &Column| {
        let found = available.iter().position(|&id| id == column.id);
        found.ok_or_else(|| Error::execution(format!("the plan lacks column {} ({})", column.name, column.id.0)))
    };
    wanted.iter().map(position).collect()
}
