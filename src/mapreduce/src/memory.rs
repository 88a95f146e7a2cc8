//! One budget for everything that queries hold, shared with the column cache, which gives way.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytesize::ByteSize;
use common::Error;
use formats::cache::ColumnCache;

/// Every holder may have this much, so that a query among greedy ones still makes progress.
const GUARANTEED: usize = 1 << 20;
/// The cache fills the pool only this far, which leaves room for read buffers and the allocator's slack.
const CACHE_PERCENT: usize = 70;
const WAITING_PERCENT: usize = 30;

pub struct MemoryPool {
    limit: usize,
    threads: usize,
    reserved: AtomicUsize,
    pub cache: ColumnCache,
}

/// What memory is for, which decides how full the pool may be when it is granted.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// Rows that only wait for a later task. They are the cheapest to spill, so they leave room for the rest.
    Waiting,
    /// The state of a running operator.
    Working,
}

impl MemoryPool {
    pub fn new(limit: usize, threads: usize) -> Arc<Self> {
        Arc::new(Self { limit, threads, reserved: AtomicUsize::new(0), cache: ColumnCache::default() })
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The memory that one operator of one task should aim to stay within.
    pub fn task_share(&self) -> usize {
        self.limit / (6 * self.threads)
    }

    pub fn reserved(&self) -> usize {
        self.reserved.load(Ordering::Relaxed)
    }

    pub fn cache_capacity(&self) -> usize {
        (self.limit / 100 * CACHE_PERCENT).saturating_sub(self.reserved())
    }

    pub fn reservation(self: &Arc<Self>, purpose: Purpose) -> Reservation {
        Reservation { pool: self.clone(), purpose, bytes: 0 }
    }

    /// The error for something that can neither fit nor spill.
    pub fn exceeded(&self, what: &str) -> Error {
        let limit = ByteSize(self.limit as u64).display().si();
        Error::execution(format!("{what} does not fit in the memory limit of {limit}; raise --memory-limit"))
    }
}

/// Bytes of the pool, returned on drop.
pub struct Reservation {
    pool: Arc<MemoryPool>,
    purpose: Purpose,
    bytes: usize,
}

impl Reservation {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Holds `bytes` in all, unless that is more than the pool can spare.
    pub fn try_resize(&mut self, bytes: usize) -> bool {
        let ceiling = match self.purpose {
            Purpose::Waiting => self.pool.limit / 100 * WAITING_PERCENT,
            Purpose::Working if bytes <= GUARANTEED => usize::MAX,
            Purpose::Working => self.pool.limit,
        };
        let granted = bytes <= self.bytes || self.pool.reserved() + (bytes - self.bytes) <= ceiling;
        if granted {
            self.resize(bytes);
        }
        granted
    }

    /// Holds `bytes` whatever the pool has: for memory that is already in use and about to be freed.
    pub fn resize(&mut self, bytes: usize) {
        let previous = std::mem::replace(&mut self.bytes, bytes);
        if bytes > previous {
            self.pool.reserved.fetch_add(bytes - previous, Ordering::Relaxed);
            self.pool.cache.shrink_to(self.pool.cache_capacity());
        } else {
            self.pool.reserved.fetch_sub(previous - bytes, Ordering::Relaxed);
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}
