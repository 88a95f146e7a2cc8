//! Ordering rows, in memory and beyond it.

mod indices;
mod merge;

use std::sync::Arc;

use arrow::compute::SortOptions;
use common::{BATCH_ROWS, Batch, Environment, Result};
use functions::Projector;
pub use indices::{comparable_rows, leading_lane, run_starts, sorted_indices};
pub use merge::Merge;
use plan::{ColumnId, Expr, SortKey};

use crate::memory::{Purpose, Reservation};
use crate::store::{Chunk, Pending, Store};

/// A longer run takes too long to sort between two looks at the cancel flag, and misses the processor's cache.
const MAX_RUN_ROWS: usize = 1 << 20;

/// Sort keys, ready to evaluate.
pub struct Order {
    keys: Projector,
    pub options: Vec<SortOptions>,
}

impl Order {
    pub fn new(keys: &[SortKey], input: &[ColumnId], env: &Environment) -> Result<Arc<Self>> {
        let exprs: Vec<_> = keys.iter().map(|key| key.expr.clone()).collect();
        let options = keys.iter().map(|key| SortOptions::new(key.descending, key.nulls_first)).collect();
        Ok(Arc::new(Self { keys: Projector::new(&exprs, input, env)?, options }))
    }

    /// Brings each partition together, with its rows in order.
    pub fn partitioned(by: &[Expr], keys: &[SortKey], input: &[ColumnId], env: &Environment) -> Result<Arc<Self>> {
        let leading = by.iter().map(|expr| SortKey { expr: expr.clone(), descending: false, nulls_first: true });
        Self::new(&leading.chain(keys.iter().cloned()).collect::<Vec<_>>(), input, env)
    }

    pub fn keys(&self, batch: &Batch) -> Result<Batch> {
        self.keys.evaluate(batch)
    }
}

/// Rows in order.
pub type Run = Vec<Chunk>;

/// Collects rows into sorted runs, each as long as memory allows.
pub struct Sorter {
    order: Arc<Order>,
    store: Store,
    memory: Reservation,
    pending: Pending,
    runs: Vec<Run>,
}

impl Sorter {
    pub fn new(order: Arc<Order>, store: Store) -> Self {
        let memory = store.pool().reservation(Purpose::Working);
        Self { order, store, memory, pending: Pending::default(), runs: Vec::new() }
    }

    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.pending.push(batch);
        // Sorting needs a second copy of the rows, and their keys.
        let needed = 2 * self.pending.bytes + 24 * self.pending.rows;
        let is_long = self.pending.rows >= MAX_RUN_ROWS || needed > 2 * self.store.pool().task_share();
        if is_long || !self.memory.try_resize(needed) {
            self.end_run()?;
        }
        Ok(())
    }

    /// All rows, unsorted, if they never left memory.
    pub fn take_unsorted(&mut self) -> Result<Option<Batch>> {
        if self.runs.is_empty() { self.pending.take() } else { Ok(None) }
    }

    pub fn take_runs(&mut self) -> Result<Vec<Run>> {
        self.end_run()?;
        Ok(std::mem::take(&mut self.runs))
    }

    pub fn take_sorted(&mut self) -> Result<Merge> {
        Merge::new(self.take_runs()?, self.order.clone(), self.store.sibling())
    }

    fn end_run(&mut self) -> Result<()> {
        if let Some(batch) = self.pending.take()? {
            let indices = sorted_indices(&self.order.keys(&batch)?, &self.order.options)?;
            let chunk =
                |start: usize| self.store.keep(&batch.take(&indices.slice(start, BATCH_ROWS.min(batch.rows - start)))?);
            let run = (0..batch.rows).step_by(BATCH_ROWS).map(chunk).collect::<Result<_>>()?;
            self.runs.push(run);
        }
        self.memory.resize(0);
        Ok(())
    }
}
