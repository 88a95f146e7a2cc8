//! The side of a map join that all tasks share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use arrow::compute::concat;
use common::{Batch, Environment, Result};
use formats::cache::compact;
use functions::Projector;
use plan::{Column, Expr};

use super::KeyFilter;
use super::table::JoinTable;
use crate::buckets::{BucketWriter, Buckets, Router};
use crate::memory::{Purpose, Reservation};
use crate::operators::ids_of;
use crate::store::{Chunk, Store, read_all, total_bytes, total_rows};
use crate::task::take_turns;

/// Differs from the shuffle's seed, since a map join may follow a shuffle on the same keys.
pub const BUCKET_SEED: u64 = 1;
const MAX_BUCKETS: usize = 512;

pub enum HashedSide {
    Table {
        table: Box<JoinTable>,
        /// By key, for those that a scan asked for.
        filters: HashMap<usize, Arc<KeyFilter>>,
        _memory: Reservation,
    },
    /// Too large for one table. Each task divides its own rows the same way and joins bucket with bucket.
    Buckets(Buckets),
}

impl HashedSide {
    pub async fn build(
        chunks: Vec<Chunk>,
        (keys, columns): (&[Expr], &[Column]),
        filtered_keys: &[usize],
        store: Store,
        env: &Environment,
    ) -> Result<Self> {
        let keys = Projector::new(keys, &ids_of(columns), env)?;
        let (bytes, limit) = (total_bytes(&chunks), store.pool().limit());
        let needed = JoinTable::memory_needed(total_rows(&chunks), bytes);
        let mut memory = store.pool().reservation(Purpose::Working);
        if needed > limit / 2 || total_rows(&chunks) > i32::MAX as usize || !memory.try_resize(needed) {
            let count = (needed / (limit / 32).max(1)).clamp(2, MAX_BUCKETS);
            let router = Router::Hash { keys: keys.into(), seed: BUCKET_SEED, scatter_nulls: Vec::new() };
            let mut writer = BucketWriter::new(router, count, store);
            for batch in read_all(chunks) {
                writer.write(&batch?)?;
                take_turns(Instant::now()).await;
            }
            return Ok(Self::Buckets(writer.take()?));
        }
        let rows = concatenate(&chunks, columns).await?;
        drop(chunks);
        let keys = keys.evaluate(&rows)?;
        let filter = |&key: &usize| Ok((key, Arc::new(KeyFilter::new(&keys.columns[key])?)));
        let filters = filtered_keys.iter().map(filter).collect::<Result<_>>()?;
        let table = Box::new(JoinTable::build(rows, &keys).await?);
        memory.resize(bytes + table.index_memory());
        Ok(Self::Table { table, filters, _memory: memory })
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Table { table, .. } => table.rows.rows,
            Self::Buckets(buckets) => buckets.iter().map(|bucket| total_rows(bucket)).sum(),
        }
    }

    pub fn filter(&self, key: usize) -> Option<Arc<KeyFilter>> {
        if let Self::Table { filters, .. } = self { filters.get(&key).cloned() } else { None }
    }
}

pub async fn concatenate(chunks: &[Chunk], columns: &[Column]) -> Result<Batch> {
    if chunks.is_empty() {
        return Ok(Batch::empty(columns.iter().map(|column| &column.ty)));
    }
    let batches = chunks.iter().map(Chunk::read).collect::<Result<Vec<_>>>()?;
    let mut whole = Vec::new();
    for i in 0..columns.len() {
        whole.push(compact(&concat(&batches.iter().map(|batch| batch.columns[i].as_ref()).collect::<Vec<_>>())?));
        take_turns(Instant::now()).await;
    }
    Ok(Batch::new(whole, total_rows(chunks)))
}

/// Which hashed rows have found a match, in any of the tasks that probe them.
pub struct Marks {
    flags: Vec<AtomicBool>,
    probing: AtomicUsize,
}

impl Marks {
    pub fn new(rows: usize, tasks: usize) -> Self {
        Self { flags: (0..rows).map(|_| AtomicBool::new(false)).collect(), probing: AtomicUsize::new(tasks) }
    }

    pub fn all(&self) -> MarkSlice<'_> {
        MarkSlice(&self.flags)
    }

    /// Says that one task has probed all its rows. True for the last, which then sees every mark.
    pub fn leave(&self) -> bool {
        self.probing.fetch_sub(1, Ordering::AcqRel) == 1
    }
}

#[derive(Clone, Copy)]
pub struct MarkSlice<'a>(&'a [AtomicBool]);

impl MarkSlice<'_> {
    pub fn skip(self, rows: usize) -> Self {
        Self(&self.0[rows..])
    }

    pub fn is_set(self, row: usize) -> bool {
        self.0[row].load(Ordering::Relaxed)
    }

    pub fn set(self, row: usize) {
        // Reading first keeps the cache line shared between the cores.
        if !self.is_set(row) {
            self.0[row].store(true, Ordering::Relaxed);
        }
    }
}
