//! What is known of a file before its rows are read, and a bounded memory of that.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use common::catalog::FileIdentity;
use common::{Result, Value};
use hashbrown::HashMap;
use parking_lot::Mutex;

/// A part of a file that can be read alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub index: u32,
    pub offset: u64,
    pub bytes: u64,
    pub rows: Option<u64>,
    /// By table column, limits that no value but NULL lies outside; or empty.
    pub bounds: Vec<Option<(Value, Value)>>,
}

/// A format that may be cut anywhere is cut into blocks of about this size.
pub(crate) const BLOCK_BYTES: u64 = 4 << 20;

#[derive(Clone)]
pub(crate) struct Layout {
    pub blocks: Arc<[Block]>,
    /// The format's own header or footer.
    metadata: Arc<dyn Any + Send + Sync>,
    metadata_bytes: usize,
}

impl Layout {
    pub fn new(blocks: Vec<Block>, metadata: impl Any + Send + Sync, metadata_bytes: usize) -> Self {
        Self { blocks: blocks.into(), metadata: Arc::new(metadata), metadata_bytes }
    }

    fn block_bytes(&self) -> usize {
        128 + self.blocks.iter().map(|block| size_of::<Block>() + size_of_val(&block.bounds[..])).sum::<usize>()
    }

    pub fn metadata<T: Any + Send + Sync>(&self) -> Arc<T> {
        self.metadata.clone().downcast().expect("a layout returns to the format that made it")
    }
}

/// The blocks between consecutive cuts.
pub(crate) fn blocks_between(cuts: &[u64]) -> Vec<Block> {
    let block = |(index, ends): (usize, &[u64])| Block {
        index: index as u32,
        offset: ends[0],
        bytes: ends[1] - ends[0],
        ..Block::default()
    };
    cuts.windows(2).enumerate().map(block).collect()
}

/// Blocks of equal size, none smaller than [`BLOCK_BYTES`] unless it is the only one.
pub(crate) fn even_blocks(length: u64) -> Vec<Block> {
    let count = (length / BLOCK_BYTES).max(1);
    blocks_between(&(0..count).map(|index| index * (length / count)).chain([length]).collect::<Vec<_>>())
}

/// The file, the decoding key, and the start of the statement if no other may use the entry.
pub(crate) type Key = (FileIdentity, u64, Option<jiff::Timestamp>);

const GENERATION_BYTES: usize = 32 << 20;

/// When the newer generation is full, the older is forgotten. What is used again moves to the newer.
struct Generations<T> {
    /// Each with its size.
    newer: HashMap<Key, (T, usize)>,
    newer_bytes: usize,
    older: HashMap<Key, (T, usize)>,
}

impl<T: Clone> Generations<T> {
    fn new() -> Mutex<Self> {
        Mutex::new(Self { newer: HashMap::new(), newer_bytes: 0, older: HashMap::new() })
    }

    fn get(&mut self, key: Key) -> Option<T> {
        if let Some((value, _)) = self.newer.get(&key) {
            return Some(value.clone());
        }
        let (value, bytes) = self.older.remove(&key)?;
        self.insert(key, value.clone(), bytes);
        Some(value)
    }

    fn insert(&mut self, key: Key, value: T, bytes: usize) {
        if self.newer_bytes > GENERATION_BYTES {
            (self.older, self.newer_bytes) = (std::mem::take(&mut self.newer), 0);
        }
        if self.newer.insert(key, (value, bytes)).is_none() {
            self.newer_bytes += bytes;
        }
    }
}

/// Blocks are kept apart from footers, which are many times larger, and which a scan of cached columns never needs.
static BLOCKS: LazyLock<Mutex<Generations<Arc<[Block]>>>> = LazyLock::new(Generations::new);
static LAYOUTS: LazyLock<Mutex<Generations<Layout>>> = LazyLock::new(Generations::new);

pub(crate) fn cached_blocks(key: Key, load: impl FnOnce() -> Result<Layout>) -> Result<Arc<[Block]>> {
    if let Some(blocks) = BLOCKS.lock().get(key) {
        return Ok(blocks);
    }
    let layout = cached(key, load)?;
    BLOCKS.lock().insert(key, layout.blocks.clone(), layout.block_bytes());
    Ok(layout.blocks)
}

pub(crate) fn cached(key: Key, load: impl FnOnce() -> Result<Layout>) -> Result<Layout> {
    if let Some(layout) = LAYOUTS.lock().get(key) {
        return Ok(layout);
    }
    let layout = load()?;
    LAYOUTS.lock().insert(key, layout.clone(), layout.block_bytes() + layout.metadata_bytes);
    Ok(layout)
}
