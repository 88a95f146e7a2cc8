//! The PTF Operator: puts rows in window order and hands whole partitions to the window functions.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use async_trait::async_trait;
use common::{BATCH_ROWS, Batch, Result};
use functions::WindowEvaluator;
use plan::stage::Node;
use plan::{ColumnId, Windowing};

use super::{Operator, Output, Setup, positions};
use crate::keys::GroupTable;
use crate::memory::{Purpose, Reservation};
use crate::sort::{Order, Sorter, run_starts, sorted_indices};
use crate::store::Pending;

pub struct Window {
    functions: WindowEvaluator,
    order: Arc<Order>,
    partition_keys: usize,
    sorter: Sorter,
    /// Among the input's columns followed by the functions'.
    kept: Vec<usize>,
    memory: Reservation,
}

impl Window {
    pub fn new(windowing: &Windowing, node: &Node, input: &[ColumnId], setup: &Setup<'_>) -> Result<Self> {
        let env = &setup.job().env;
        let order = Order::partitioned(&windowing.partition_by, &windowing.order_by, input, env)?;
        let results = windowing.functions.iter().map(|function| function.column.id);
        Ok(Self {
            functions: WindowEvaluator::new(windowing, input, env)?,
            sorter: Sorter::new(order.clone(), setup.store(node)),
            order,
            partition_keys: windowing.partition_by.len(),
            kept: positions(&node.columns, &input.iter().copied().chain(results).collect::<Vec<_>>())?,
            memory: setup.job().pool.reservation(Purpose::Working),
        })
    }

    fn evaluate(&self, mut partitions: Batch, starts: &[u32]) -> Result<Batch> {
        let results = self.functions.evaluate(&partitions, starts)?;
        partitions.columns.extend(results);
        Ok(partitions.project(&self.kept))
    }

    /// Gathers about a batch of whole partitions at a time, so that they are still in the cache when evaluated.
    async fn send_in_memory(&self, rows: Batch, out: &mut Output) -> Result<()> {
        let (order, mut starts) = self.arrange(&rows)?;
        starts.push(rows.rows as u32);
        let mut rest = &starts[..];
        while let [first, later @ ..] = rest
            && !later.is_empty()
        {
            let count = later.partition_point(|start| (start - first) as usize <= BATCH_ROWS).max(1);
            let partitions = rows.take(&order.slice(*first as usize, (rest[count] - first) as usize))?;
            let starts: Vec<_> = rest[..count].iter().map(|start| start - first).collect();
            out.send(self.evaluate(partitions, &starts)?).await?;
            rest = &rest[count..];
        }
        Ok(())
    }

    /// The order of the rows, and where in it each partition starts.
    fn arrange(&self, rows: &Batch) -> Result<(UInt32Array, Vec<u32>)> {
        let mut keys = self.order.keys(rows)?;
        let mut options = &self.order.options[..];
        let mut partition = Batch::new(keys.columns[..self.partition_keys].to_vec(), rows.rows);
        if self.partition_keys > 0 && rows.rows > 2 * BATCH_ROWS {
            // Partitions need no order among themselves, and their numbers are much shorter than their keys.
            let mut table = GroupTable::new(partition.columns.iter().map(|key| key.data_type().clone()).collect());
            let mut numbers = Vec::with_capacity(rows.rows);
            for part in partition.chunks(BATCH_ROWS) {
                numbers.extend(table.assign(&part)?.into_iter().map(|number| number as i32));
            }
            partition.columns = vec![Arc::new(arrow::array::Int32Array::from(numbers)) as ArrayRef];
            keys.columns.splice(..self.partition_keys, partition.columns.clone());
            options = &options[self.partition_keys - 1..];
        }
        let order = sorted_indices(&keys, options)?;
        let starts = run_starts(&partition.take(&order)?.columns)?;
        Ok((order, starts))
    }

    /// Reads the merged runs, holding back the last partition of each batch until it has ended.
    async fn send_merged(&mut self, out: &mut Output) -> Result<()> {
        let mut open = Pending::default();
        let mut last_row: Option<Batch> = None;
        for batch in self.sorter.take_sorted()? {
            let batch = batch?;
            let before = last_row.replace(batch.slice(batch.rows - 1, 1));
            let overlap = usize::from(before.is_some());
            let starts =
                self.starts(&Batch::concat(&before.into_iter().chain([batch.clone()]).collect::<Vec<_>>())?)?;
            let last_start = starts.last().and_then(|&start| (start as usize).checked_sub(overlap));
            if let Some(start) = last_start {
                open.push(&batch.slice(0, start));
                self.send_ended(&mut open, out).await?;
            }
            let start = last_start.unwrap_or(0);
            open.push(&batch.slice(start, batch.rows - start));
            if !self.memory.try_resize(2 * open.bytes + 32 * open.rows) {
                return Err(out.job().pool.exceeded("One partition of a window"));
            }
            out.send(Batch::default()).await?;
        }
        self.send_ended(&mut open, out).await?;
        self.memory.resize(0);
        Ok(())
    }

    async fn send_ended(&self, partitions: &mut Pending, out: &mut Output) -> Result<()> {
        let Some(rows) = partitions.take()? else { return Ok(()) };
        let starts = self.starts(&rows)?;
        out.send(self.evaluate(rows, &starts)?).await
    }

    fn starts(&self, sorted: &Batch) -> Result<Vec<u32>> {
        run_starts(&self.order.keys(sorted)?.columns[..self.partition_keys])
    }
}

#[async_trait]
impl Operator for Window {
    async fn push(&mut self, batch: Batch, _out: &mut Output) -> Result<()> {
        self.sorter.push(&batch)
    }

    async fn boundary(&mut self, out: &mut Output) -> Result<()> {
        if self.partition_keys == 0 {
            return Ok(());
        }
        self.finish(out).await?;
        out.boundary().await
    }

    async fn finish(&mut self, out: &mut Output) -> Result<()> {
        match self.sorter.take_unsorted()? {
            Some(rows) => self.send_in_memory(rows, out).await,
            None => self.send_merged(out).await,
        }
    }
}
