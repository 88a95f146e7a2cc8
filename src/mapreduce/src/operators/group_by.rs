//! The Group By Operator, before and after the shuffle.

use arrow::compute::SortOptions;
use async_trait::async_trait;
use common::settings::execution::{MIN_REDUCTION, REDUCTION_CHECK_ROWS};
use common::{BATCH_ROWS, Batch, Result};
use plan::stage::{GroupBy, GroupByMode, Node};

use super::aggregator::{Aggregator, Yield};
use super::{Operator, Output, Setup};
use crate::buckets::{BucketWriter, Router};
use crate::memory::{Purpose, Reservation};
use crate::sort::sorted_indices;
use crate::store::{Chunk, Store, read_all};

/// When equal keys come in runs, old groups are rarely seen again: they are yielded before they outgrow the cache.
const GROUPS_OF_CLUSTERED_INPUT: usize = 1 << 15;
const SPILL_BUCKETS: usize = 32;
const MAX_SPILL_DEPTH: u64 = 8;

pub fn new(group_by: &GroupBy, node: &Node, parent: &Node, setup: &Setup<'_>) -> Result<Box<dyn Operator>> {
    let job = setup.job();
    let aggregator = Aggregator::new(group_by, &parent.columns, &job.env)?;
    let memory = job.pool.reservation(Purpose::Working);
    Ok(match group_by.mode {
        GroupByMode::Hash | GroupByMode::Partials => Box::new(Partial {
            aggregator,
            memory,
            expected_rows: parent.estimate.rows / setup.siblings as f64,
            min_reduction: job.env.settings.get(&MIN_REDUCTION),
            check_every: job.env.settings.get(&REDUCTION_CHECK_ROWS).max(1) as usize,
            rows: 0,
            repeats: 0,
            checked_at: 0,
            gave_up: false,
            clustered: false,
        }),
        GroupByMode::MergePartial | GroupByMode::Complete => {
            Box::new(Final { aggregator, memory, store: setup.store(node), spilled: None, depth: 0 })
        }
    })
}

/// Yields states, and so may yield its groups whenever that suits it.
struct Partial {
    aggregator: Aggregator,
    memory: Reservation,
    expected_rows: f64,
    min_reduction: f64,
    check_every: usize,
    /// Rows in the present groups.
    rows: usize,
    /// Those of them that had the key of the row before.
    repeats: usize,
    checked_at: usize,
    gave_up: bool,
    /// The last batch had its keys in runs, and ended the groups.
    clustered: bool,
}

impl Partial {
    /// The groups for each row that the whole input would give. Early on nearly every key is new even if each will
    /// come back often, so this goes by the repeats so far: `n` draws from `d` keys repeat about `n² / 2d` times.
    fn projected_ratio(&self) -> f64 {
        let (rows, groups) = (self.rows as f64, self.aggregator.count() as f64);
        let keys = rows * rows / (2.0 * (rows - groups).max(1.0));
        let all_rows = self.expected_rows.max(rows);
        (groups / rows).min(keys * (1.0 - (-all_rows / keys).exp()) / all_rows)
    }
}

#[async_trait]
impl Operator for Partial {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        if self.gave_up {
            return out.send(self.aggregator.ungrouped_states(&batch)?).await;
        }
        let groups = self.aggregator.add(&batch)?.unwrap_or_default();
        self.rows += batch.rows;
        let count = self.aggregator.count();
        let memory = self.aggregator.memory();
        let full = memory > out.job().pool.task_share() || !self.memory.try_resize(memory);
        if full || self.rows - self.checked_at >= self.check_every {
            self.checked_at = self.rows;
            let ratio = if full { count as f64 / self.rows as f64 } else { self.projected_ratio() };
            self.gave_up = !groups.is_empty() && ratio > self.min_reduction;
        }
        self.repeats += groups.iter().zip(groups.iter().skip(1)).filter(|(a, b)| a == b).count();
        let most = if self.clustered { GROUPS_OF_CLUSTERED_INPUT / 64 } else { GROUPS_OF_CLUSTERED_INPUT };
        self.clustered = count >= most && 2 * self.repeats > self.rows;
        if full || self.gave_up || self.clustered {
            self.finish(out).await?;
        }
        Ok(())
    }

    async fn boundary(&mut self, _out: &mut Output) -> Result<()> {
        Ok(())
    }

    async fn finish(&mut self, out: &mut Output) -> Result<()> {
        if self.aggregator.count() > 0 {
            out.send(self.aggregator.take(Yield::States)?).await?;
        }
        (self.rows, self.repeats, self.checked_at) = (0, 0, 0);
        self.memory.resize(0);
        Ok(())
    }
}

/// Yields results. When memory runs out its states go into buckets, which are merged one at a time at the end.
struct Final {
    aggregator: Aggregator,
    memory: Reservation,
    store: Store,
    spilled: Option<BucketWriter>,
    /// How many times the rows at hand have been divided.
    depth: u64,
}

impl Final {
    fn spill_if_full(&mut self, out: &Output) -> Result<()> {
        let memory = self.aggregator.memory();
        if memory <= 2 * out.job().pool.task_share() && self.memory.try_resize(memory) {
            return Ok(());
        }
        if self.aggregator.count() > 1 && self.depth < MAX_SPILL_DEPTH {
            return self.spill();
        }
        if self.memory.try_resize(memory) { Ok(()) } else { Err(self.store.pool().exceeded("One group's aggregate")) }
    }

    fn spill(&mut self) -> Result<()> {
        // Seeds 0 and 1 are the shuffle's and the map join's.
        let router = Router::Leading { columns: self.aggregator.key_count, seed: 2 + self.depth };
        let writer = self.spilled.get_or_insert_with(|| BucketWriter::new(router, SPILL_BUCKETS, self.store.sibling()));
        self.aggregator.take(Yield::States)?.chunks(BATCH_ROWS).try_for_each(|states| writer.write(&states))?;
        self.memory.resize(0);
        Ok(())
    }

    async fn send_groups(&mut self, out: &mut Output, in_key_order: bool) -> Result<()> {
        let mut waiting: Vec<(Vec<Chunk>, u64)> = Vec::new();
        loop {
            if self.spilled.is_some() {
                self.spill()?;
            }
            if let Some(mut writer) = self.spilled.take() {
                waiting.extend(writer.take()?.into_iter().map(|bucket| (bucket, self.depth + 1)));
            } else if self.aggregator.count() > 0 || self.aggregator.key_count == 0 {
                let groups = self.aggregator.take(Yield::Results)?;
                out.send(if in_key_order { self.sorted_if_few(groups)? } else { groups }).await?;
            }
            let Some((bucket, depth)) = waiting.pop() else { break };
            self.depth = depth;
            for states in read_all(bucket) {
                self.aggregator.add_states(&states?)?;
                self.spill_if_full(out)?;
                out.send(Batch::default()).await?;
            }
        }
        self.depth = 0;
        self.memory.resize(0);
        Ok(())
    }

    /// Hive's one reducer yields a small result in key order, and people are used to that.
    fn sorted_if_few(&self, groups: Batch) -> Result<Batch> {
        if !(2..=4 * BATCH_ROWS).contains(&groups.rows) {
            return Ok(groups);
        }
        let keys = groups.project(&(0..self.aggregator.key_count).collect::<Vec<_>>());
        groups.take(&sorted_indices(&keys, &vec![SortOptions::new(false, false); keys.columns.len()])?)
    }
}

#[async_trait]
impl Operator for Final {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        self.aggregator.add(&batch)?;
        self.spill_if_full(out)
    }

    async fn boundary(&mut self, out: &mut Output) -> Result<()> {
        if self.aggregator.key_count == 0 {
            return Ok(());
        }
        self.send_groups(out, false).await?;
        out.boundary().await
    }

    async fn finish(&mut self, out: &mut Output) -> Result<()> {
        self.send_groups(out, true).await
    }
}
