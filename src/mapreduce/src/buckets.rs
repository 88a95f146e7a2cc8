//! Divides rows into buckets: the shuffle, and the spill of a join or an aggregation.

use arrow::array::{Array, AsArray, UInt32Array};
use arrow::datatypes::Int32Type;
use common::{BATCH_ROWS, Batch, Result};
use functions::Projector;
use std::sync::Arc;

use crate::keys::hash_rows;
use crate::store::{Chunk, Pending, Store};

/// Rows are gathered until each bucket gets about this many, so that its chunks are worth their bookkeeping.
const ROWS_PER_SLICE: usize = 1024;
const MAX_PENDING_BYTES: usize = 4 << 20;

/// Each bucket's chunks.
pub type Buckets = Vec<Vec<Chunk>>;

#[derive(Clone)]
pub enum Router {
    Hash {
        keys: Arc<Projector>,
        seed: u64,
        /// Positions of keys in which a NULL matches nothing, so that its row may go anywhere.
        scatter_nulls: Vec<usize>,
    },
    /// By the first columns themselves.
    Leading {
        columns: usize,
        seed: u64,
    },
    Number(Arc<Projector>),
    RoundRobin,
}

impl Router {
    fn route(&self, batch: &Batch, buckets: u32) -> Result<Vec<u32>> {
        let by_hash = |columns: &[_], seed| -> Result<Vec<u32>> {
            let hashes = hash_rows(columns, batch.rows, seed)?;
            Ok(hashes.iter().map(|hash| (((hash >> 32) * u64::from(buckets)) >> 32) as u32).collect())
        };
        let turns = || (0..buckets).cycle().skip(rand::random_range(0..buckets) as usize);
        Ok(match self {
            Self::Hash { keys, seed, scatter_nulls } => {
                let keys = keys.evaluate(batch)?.columns;
                let mut routes = by_hash(&keys, *seed)?;
                for nulls in scatter_nulls.iter().filter_map(|&key| keys[key].logical_nulls()) {
                    (!nulls.inner()).set_indices().zip(turns()).for_each(|(row, bucket)| routes[row] = bucket);
                }
                routes
            }
            Self::Leading { columns, seed } => by_hash(&batch.columns[..*columns], *seed)?,
            Self::Number(number) => {
                let numbers = number.evaluate(batch)?.columns.remove(0);
                numbers.as_primitive::<Int32Type>().values().iter().map(|&number| number as u32 % buckets).collect()
            }
            Self::RoundRobin => turns().take(batch.rows).collect(),
        })
    }
}

pub struct BucketWriter {
    router: Router,
    store: Store,
    pending: Pending,
    buckets: Buckets,
}

impl BucketWriter {
    pub fn new(router: Router, buckets: usize, store: Store) -> Self {
        Self { router, store, pending: Pending::default(), buckets: vec![Vec::new(); buckets] }
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        if self.buckets.len() == 1 {
            self.buckets[0].push(self.store.keep(batch)?);
            return Ok(());
        }
        self.pending.push(batch);
        let enough = (self.buckets.len() * ROWS_PER_SLICE).max(BATCH_ROWS);
        if self.pending.rows >= enough || self.pending.bytes >= MAX_PENDING_BYTES {
            self.divide()?;
        }
        Ok(())
    }

    /// What has been written so far; the writer is empty afterwards.
    pub fn take(&mut self) -> Result<Buckets> {
        self.divide()?;
        Ok(self.buckets.iter_mut().map(std::mem::take).collect())
    }

    /// A counting sort by bucket, so that the rows are copied once and each bucket is a slice.
    fn divide(&mut self) -> Result<()> {
        let Some(batch) = self.pending.take()? else { return Ok(()) };
        let routes = self.router.route(&batch, self.buckets.len() as u32)?;
        let (order, sizes) = counting_sort(&routes, self.buckets.len());
        let used = || sizes.iter().enumerate().filter(|(_, size)| **size > 0);
        let lengths: Vec<_> = used().map(|(_, &size)| size as usize).collect();
        let mut sorted = batch.take(&UInt32Array::from(order))?;
        // Long strings move with their rows too, or whoever reads a bucket would miss the cache at each one.
        for (column, unsorted) in sorted.columns.iter_mut().zip(&batch.columns) {
            if let Some(strings) = column.as_string_view_opt()
                && strings.total_buffer_bytes_used() <= unsorted.get_buffer_memory_size()
            {
                *column = Arc::new(strings.gc());
            }
        }
        let chunks = self.store.keep_slices(&sorted, &lengths)?;
        used().zip(chunks).for_each(|((bucket, _), chunk)| self.buckets[bucket].push(chunk));
        Ok(())
    }
}

/// The rows in the order of their numbers, which are below `count`, and how many have each number.
pub fn counting_sort(numbers: &[u32], count: usize) -> (Vec<u32>, Vec<u32>) {
    let mut sizes = vec![0; count];
    numbers.iter().for_each(|&number| sizes[number as usize] += 1);
    let mut next: Vec<u32> = sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect();
    let mut order = vec![0; numbers.len()];
    for (row, &number) in numbers.iter().enumerate() {
        let place = &mut next[number as usize];
        order[*place as usize] = row as u32;
        *place += 1;
    }
    (order, sizes)
}
