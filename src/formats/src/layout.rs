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

pub(crate) struct Layout {
    pub blocks: Arc<[Block]>,
    /// The format's own header or footer.
    metadata: Arc<dyn Any + Send + Sync>,
    memory: usize,
}

impl Layout {
    pub fn new(blocks: Vec<Block>, metadata: impl Any + Send + Sync, metadata_bytes: usize) -> Self {
        let block_bytes = |block: &Block| size_of::<Block>() + size_of_val(&block.bounds[..]);
        let memory = 256 + metadata_bytes + blocks.iter().map(block_bytes).sum::<usize>();
        Self { blocks: blocks.into(), metadata: Arc::new(metadata), memory }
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

/// The file and the decoding key.
type Key = (FileIdentity, u64);

const GENERATION_BYTES: usize = 48 << 20;

/// When the newer generation is full, the older is forgotten. What is used again moves to the newer.
#[derive(Default)]
struct Generations {
    newer: HashMap<Key, Arc<Layout>>,
    newer_bytes: usize,
    older: HashMap<Key, Arc<Layout>>,
}

static LAYOUTS: LazyLock<Mutex<Generations>> = LazyLock::new(Mutex::default);

pub(crate) fn cached(key: Key, load: impl FnOnce() -> Result<Layout>) -> Result<Arc<Layout>> {
    let mut layouts = LAYOUTS.lock();
    if let Some(layout) = layouts.newer.get(&key) {
        return Ok(layout.clone());
    }
    let older = layouts.older.remove(&key);
    drop(layouts);
    let layout = older.map_or_else(|| load().map(Arc::new), Ok)?;
    let mut layouts = LAYOUTS.lock();
    if layouts.newer_bytes > GENERATION_BYTES {
        let newer = std::mem::take(&mut layouts.newer);
        *layouts = Generations { older: newer, ..Generations::default() };
    }
    if layouts.newer.insert(key, layout.clone()).is_none() {
        layouts.newer_bytes += layout.memory;
    }
    Ok(layout)
}
