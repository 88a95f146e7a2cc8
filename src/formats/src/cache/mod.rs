//! Decoded columns, kept for later queries.
//!
//! An entry's key holds its file's identity, so a replaced file simply never finds the old entries. When the cache is
//! full, a block gets in only on its second miss, and only in place of entries that nobody has used since its first:
//! one large scan therefore evicts nothing.

mod column;
mod encode;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use column::{Coded, Codes, Column, Rows, compact};
use common::catalog::FileIdentity;
use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::BadValues;

/// The size of an entry's bookkeeping, which matters for very small files.
const ENTRY_OVERHEAD: usize = 384;
const MAX_REMEMBERED_MISSES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockKey {
    pub file: FileIdentity,
    pub block: u32,
    /// From `Reader::decoding_key`.
    pub decoding: u64,
}

#[derive(Debug)]
pub struct CachedColumn {
    pub column: Column,
    pub rows: usize,
    /// Found while it was decoded, so that every query that reads it can report them.
    pub bad_values: BadValues,
}

#[derive(Default)]
pub struct ColumnCache {
    state: Mutex<State>,
    bytes: AtomicUsize,
}

#[derive(Default)]
struct State {
    entries: HashMap<(BlockKey, usize), Entry>,
    /// Each entry under a time at or before its last use; a hit only stamps the entry, and eviction catches up.
    by_age: BTreeMap<u64, (BlockKey, usize)>,
    missed_at: HashMap<BlockKey, u64>,
    clock: u64,
    hits: u64,
    misses: u64,
}

struct Entry {
    column: Arc<CachedColumn>,
    bytes: usize,
    used_at: u64,
}

impl ColumnCache {
    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    /// Columns found, and columns not found.
    pub fn hits_and_misses(&self) -> (u64, u64) {
        let state = self.state.lock();
        (state.hits, state.misses)
    }

    pub fn get(&self, block: BlockKey, columns: &[usize]) -> Vec<Option<Arc<CachedColumn>>> {
        let state = &mut *self.state.lock();
        let find = |&column: &usize| {
            let entry = state.entries.get_mut(&(block, column));
            *if entry.is_some() { &mut state.hits } else { &mut state.misses } += 1;
            state.clock += 1;
            entry.map(|entry| {
                entry.used_at = state.clock;
                entry.column.clone()
            })
        };
        columns.iter().map(find).collect()
    }

    /// Whether a block of about `bytes` is worth encoding; makes room for it within `capacity` if so.
    pub fn admits(&self, block: BlockKey, bytes: usize, capacity: usize) -> bool {
        let Some(target) = capacity.checked_sub(bytes) else { return false };
        if self.bytes() <= target {
            return true;
        }
        let state = &mut *self.state.lock();
        if state.missed_at.len() >= MAX_REMEMBERED_MISSES {
            state.missed_at.clear();
        }
        state.clock += 1;
        let previous_miss = state.missed_at.insert(block, state.clock);
        previous_miss.is_some_and(|time| self.evict(state, target, time))
    }

    pub fn insert(&self, block: BlockKey, index: usize, column: Arc<CachedColumn>) {
        let bytes = column.column.memory() + ENTRY_OVERHEAD;
        let state = &mut *self.state.lock();
        state.clock += 1;
        if state.entries.try_insert((block, index), Entry { column, bytes, used_at: state.clock }).is_ok() {
            state.by_age.insert(state.clock, (block, index));
            self.bytes.fetch_add(bytes, Ordering::Relaxed);
        }
    }

    /// Gives way to a query that needs the memory.
    pub fn shrink_to(&self, bytes: usize) {
        if self.bytes() > bytes {
            self.evict(&mut self.state.lock(), bytes, u64::MAX);
        }
    }

    /// Drops the least recently used entries of those unused since `time`; false if that was not enough.
    fn evict(&self, state: &mut State, target: usize, time: u64) -> bool {
        while self.bytes() > target {
            let Some(oldest) = state.by_age.first_entry().filter(|oldest| *oldest.key() < time) else { return false };
            let (listed_at, key) = oldest.remove_entry();
            let Entry { used_at, bytes, .. } = state.entries[&key];
            if used_at == listed_at {
                state.entries.remove(&key);
                self.bytes.fetch_sub(bytes, Ordering::Relaxed);
            } else {
                state.by_age.insert(used_at, key);
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Float64Array;

    use super::*;

    const BLOCK_BYTES: usize = 8000 + 1000;
    const CAPACITY: usize = 10 * BLOCK_BYTES;

    /// Scans the blocks as a query does, and returns how many were cached.
    fn scan(cache: &ColumnCache, inode: u64, blocks: u32) -> usize {
        let file = FileIdentity { device: 0, inode, bytes: 0, modified_nanos: 0, changed_nanos: 0 };
        let hit = |&block: &u32| {
            let key = BlockKey { file, block, decoding: 0 };
            let found = cache.get(key, &[0])[0].is_some();
            if !found && cache.admits(key, BLOCK_BYTES, CAPACITY) {
                let column = Column::Plain(Arc::new(Float64Array::from(vec![0.0; 1000])));
                cache.insert(key, 0, Arc::new(CachedColumn { column, rows: 1000, bad_values: BadValues::default() }));
            }
            found
        };
        (0..blocks).filter(hit).count()
    }

    #[test]
    fn a_scan_larger_than_the_cache_does_not_flush_it() {
        let cache = ColumnCache::default();
        scan(&cache, 1, 5);
        scan(&cache, 2, 100);
        assert_eq!(scan(&cache, 1, 5), 5);
        assert!(cache.bytes() <= CAPACITY);
    }

    #[test]
    fn a_table_in_use_replaces_one_that_is_not() {
        let cache = ColumnCache::default();
        scan(&cache, 1, 10);
        assert_eq!([scan(&cache, 2, 8), scan(&cache, 2, 8), scan(&cache, 2, 8)], [0, 0, 8]);
        cache.shrink_to(0);
        assert_eq!(cache.bytes(), 0);
    }
}
