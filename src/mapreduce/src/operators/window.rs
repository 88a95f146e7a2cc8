//! The PTF Operator: puts rows in window order and hands whole partitions to the window functions.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use async_trait::async_trait;
use common::{BATCH_ROWS, Batch, Result};
use functions::WindowEvaluator;
use itertools::Itertools;
use plan::stage::Node;
use plan::{ColumnId, Windowing};

use super::{Operator, Output, Setup, positions};
use crate::keys::GroupTable;
use crate::memory::{Purpose, Reservation};
use crate::sort::{Order, Sorter, run_starts, sorted_indices};
use crate::store::{Chunk, Store, total_bytes, total_rows};

pub struct Window {
    functions: WindowEvaluator,
    order: Arc<Order>,
    partition_keys: usize,
    sorter: Sorter,
    store: Store,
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
            store: setup.store(node),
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
        let mut open: Vec<Chunk> = Vec::new();
        let mut last_keys: Option<Batch> = None;
        for batch in self.sorter.take_sorted()? {
            let batch = batch?;
            let mut keys = self.order.keys(&batch)?;
            keys.columns.truncate(self.partition_keys);
            let mut starts = run_starts(&keys.columns)?;
            if let Some(before) = last_keys.replace(keys.slice(batch.rows - 1, 1))
                && run_starts(&Batch::concat(&[before, keys.slice(0, 1)])?.columns)?.len() == 1
            {
                starts.remove(0);
            }
            let mut rest = 0;
            if let (Some(&first), Some(&last)) = (starts.first(), starts.last()) {
                open.push(self.store.keep(&batch.slice(0, first as usize))?);
                self.send_partition(std::mem::take(&mut open), out).await?;
                let starts: Vec<_> = starts[..starts.len() - 1].iter().map(|start| start - first).collect();
                if last > first {
                    out.send(self.evaluate(batch.slice(first as usize, (last - first) as usize), &starts)?).await?;
                }
                rest = last as usize;
            }
            open.push(self.store.keep(&batch.slice(rest, batch.rows - rest))?);
            out.send(Batch::default()).await?;
        }
        self.send_partition(open, out).await
    }

    /// Evaluates one partition at once if it fits in memory, else a slice at a time.
    async fn send_partition(&mut self, chunks: Vec<Chunk>, out: &mut Output) -> Result<()> {
        let rows = total_rows(&chunks);
        if rows == 0 {
            return Ok(());
        }
        let starts: Vec<_> =
            chunks.iter().scan(0, |end, chunk| Some(std::mem::replace(end, *end + chunk.rows))).collect();
        let read = |wanted: Range<usize>| {
            let first = starts.partition_point(|&start| start <= wanted.start) - 1;
            let end = starts.partition_point(|&start| start < wanted.end).max(first + 1);
            let parts = chunks[first..end].iter().map(Chunk::read).collect::<Result<Vec<_>>>()?;
            Ok(Batch::concat(&parts)?.slice(wanted.start - starts[first], wanted.len()))
        };
        let needed = 2 * total_bytes(&chunks) + 64 * rows;
        let sliced =
            (needed > out.job().pool.task_share()).then(|| self.functions.evaluate_long(rows, &read, BATCH_ROWS));
        if let Some(Ok(slices)) = sliced {
            return out.send_all(&mut slices.map_ok(|slice| slice.project(&self.kept)), true).await;
        }
        if !self.memory.try_resize(needed) {
            return Err(out.job().pool.exceeded("One partition of a window with DISTINCT or IGNORE NULLS"));
        }
        out.send(self.evaluate(read(0..rows)?, &[0])?).await?;
        self.memory.resize(0);
        Ok(())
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
