//! Drops rows that cannot be among the first few of their partition.
//!
//! Each partition remembers the best values of the first sort key, as integers, which rejects most rows without any
//! sorting. The survivors wait, and are sorted and cut exactly only when too many pile up.

use std::sync::Arc;

use arrow::array::{BooleanArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use async_trait::async_trait;
use common::{BATCH_ROWS, Batch, Result};
use plan::{ColumnId, Expr, SortKey};

use super::{Operator, Output};
use crate::context::JobContext;
use crate::keys::GroupTable;
use crate::memory::{Purpose, Reservation};
use crate::sort::{Order, leading_lane, run_starts, sorted_indices};
use crate::store::Pending;

pub struct TopN {
    /// By the partition keys, then the sort keys.
    order: Arc<Order>,
    partition_keys: usize,
    count: usize,
    kept: Vec<usize>,
    partitions: GroupTable,
    /// For each partition `count` scores, as a heap with the worst on top. A lower score sorts earlier.
    best: Vec<i64>,
    survivors: Pending,
    /// The number of survivors at which they are thinned out.
    thin_at: usize,
    memory: Reservation,
}

impl TopN {
    pub fn new(
        partition_by: &[Expr],
        order_by: &[SortKey],
        count: u64,
        input: &[ColumnId],
        kept: Vec<usize>,
        job: &JobContext,
    ) -> Result<Self> {
        Ok(Self {
            order: Order::partitioned(partition_by, order_by, input, &job.env)?,
            partition_keys: partition_by.len(),
            count: count.clamp(1, u32::MAX.into()) as usize,
            kept,
            partitions: GroupTable::new(partition_by.iter().map(|key| key.ty.arrow()).collect()),
            best: Vec::new(),
            survivors: Pending::default(),
            thin_at: 2 * BATCH_ROWS,
            memory: job.pool.reservation(Purpose::Working),
        })
    }

    /// The rows that may still be among the best. With `learn` they are new, and count towards the best themselves.
    /// `None` if there is no memory for that.
    fn contenders(&mut self, batch: &Batch, learn: bool, room: usize) -> Result<Option<Batch>> {
        let mut keys = self.order.keys(batch)?;
        let Some(first) = keys.columns.get(self.partition_keys) else { return Ok(None) };
        let (lane, options) = (leading_lane(first), self.order.options[self.partition_keys]);
        let mut scores: Vec<_> =
            lane.values.iter().map(|&value| if options.descending { !value } else { value }).collect();
        if let Some(nulls) = &lane.nulls {
            let score = if options.nulls_first { i64::MIN } else { i64::MAX };
            (!nulls.inner()).set_indices().for_each(|row| scores[row] = score);
        }
        keys.columns.truncate(self.partition_keys);
        let partitions = if self.partition_keys > 0 { self.partitions.assign(&keys)? } else { vec![0; batch.rows] };
        let slots = self.partitions.count().max(1) * self.count;
        let needed = slots * 8 + self.partitions.memory() + 3 * self.survivors.bytes;
        if needed > room || !self.memory.try_resize(needed) {
            return Ok(None);
        }
        self.best.resize(slots, i64::MAX);
        let start = |row: usize| partitions[row] as usize * self.count;
        for (row, &score) in scores.iter().enumerate().filter(|_| learn) {
            if score < self.best[start(row)] {
                replace_worst(&mut self.best[start(row)..][..self.count], score);
            }
        }
        let passing = BooleanBuffer::collect_bool(batch.rows, |row| scores[row] <= self.best[start(row)]);
        batch.filter(&BooleanArray::new(passing, None)).map(Some)
    }

    /// The survivors that really are among the best so far.
    fn thinned(&mut self, room: usize) -> Result<Batch> {
        let Some(all) = self.survivors.take()? else { return Ok(Batch::default()) };
        let rows = self.contenders(&all, false, room)?.unwrap_or(all);
        if rows.rows <= 2 * self.count * self.partitions.count().max(1) {
            return Ok(rows);
        }
        let keys = self.order.keys(&rows)?;
        let order = sorted_indices(&keys, &self.order.options)?;
        let keys = keys.take(&order)?;
        let mut partitions = run_starts(&keys.columns[..self.partition_keys])?.into_iter().peekable();
        let mut peers = run_starts(&keys.columns)?;
        peers.push(rows.rows as u32);
        let (mut kept, mut partition_start) = (Vec::new(), 0);
        for run in peers.windows(2) {
            partition_start = partitions.next_if_eq(&run[0]).unwrap_or(partition_start);
            if ((run[0] - partition_start) as usize) < self.count {
                kept.extend_from_slice(&order.values()[run[0] as usize..run[1] as usize]);
            }
        }
        rows.take(&UInt32Array::from(kept))
    }
}

fn replace_worst(heap: &mut [i64], score: i64) {
    let mut parent = 0;
    loop {
        let mut child = 2 * parent + 1;
        if child + 1 < heap.len() && heap[child + 1] > heap[child] {
            child += 1;
        }
        if child >= heap.len() || heap[child] <= score {
            heap[parent] = score;
            return;
        }
        heap[parent] = heap[child];
        parent = child;
    }
}

#[async_trait]
impl Operator for TopN {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        let room = out.job().pool.task_share();
        let Some(contenders) = self.contenders(&batch, true, room)? else {
            self.finish(out).await?;
            return out.send(batch.project(&self.kept)).await;
        };
        if contenders.rows > 0 {
            self.survivors.push(&contenders);
        }
        if self.survivors.rows >= self.thin_at {
            let thinned = self.thinned(room)?;
            self.thin_at = self.thin_at.max(4 * thinned.rows);
            self.survivors.push(&thinned);
        }
        Ok(())
    }

    async fn boundary(&mut self, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    async fn finish(&mut self, out: &mut Output) -> Result<()> {
        let rows = self.thinned(out.job().pool.task_share())?;
        self.partitions.clear();
        self.best = Vec::new();
        self.memory.resize(0);
        if rows.rows > 0 { out.send(rows.project(&self.kept)).await } else { Ok(()) }
    }
}
