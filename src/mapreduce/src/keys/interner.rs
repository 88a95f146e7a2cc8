//! Numbers for byte strings, in order of first appearance.

use std::hash::BuildHasher;

use arrow::array::builder::make_view;
use arrow::array::{BinaryViewArray, ByteView};
use arrow::buffer::Buffer;
use foldhash::fast::RandomState;

use super::MISSING;
use super::hash::mix;

/// A view holds a string of up to this length itself.
const INLINE: u32 = 12;
const MAX_BLOCK_BYTES: usize = 1 << 20;

pub struct Interner {
    /// Open addressing: a string's hash above its number plus one, or zero.
    slots: Vec<u64>,
    /// By number, as Arrow views into `blocks`.
    views: Vec<u128>,
    blocks: Vec<Vec<u8>>,
    block_bytes: usize,
    hasher: RandomState,
    seed: u64,
}

/// A string of an array.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    array: &'a BinaryViewArray,
    pub row: usize,
    hash: u32,
}

impl Default for Interner {
    fn default() -> Self {
        let (hasher, seed) = (RandomState::default(), rand::random());
        Self { slots: vec![0; 16], views: Vec::new(), blocks: Vec::new(), block_bytes: 0, hasher, seed }
    }
}

impl Interner {
    pub fn count(&self) -> usize {
        self.views.len()
    }

    pub fn memory(&self) -> usize {
        self.slots.len() * 8 + self.views.capacity() * 16 + self.block_bytes
    }

    /// The strings, by number.
    pub fn into_array(self) -> BinaryViewArray {
        let buffers: Vec<_> = self.blocks.into_iter().map(Buffer::from_vec).collect();
        // SAFETY: each view is inline, or was made for bytes that were just appended to its block.
        unsafe { BinaryViewArray::new_unchecked(self.views.into(), buffers, None) }
    }

    #[inline]
    pub fn wanted<'a>(&self, array: &'a BinaryViewArray, row: usize) -> Wanted<'a> {
        let view = array.views()[row];
        let hash = match view as u32 {
            ..=INLINE => mix(mix(self.seed, view as u64), (view >> 64) as u64),
            _ => self.hasher.hash_one(array.value(row)),
        };
        Wanted { array, row, hash: (hash >> 32) as u32 }
    }

    #[inline]
    pub fn prefetch(&self, wanted: Wanted<'_>) {
        super::prefetch(&self.slots[wanted.hash as usize & (self.slots.len() - 1)]);
    }

    /// The string's number, or [`MISSING`].
    #[inline]
    pub fn find(&self, wanted: Wanted<'_>) -> u32 {
        self.search(wanted).unwrap_or(MISSING)
    }

    #[inline]
    pub fn intern(&mut self, wanted: Wanted<'_>) -> u32 {
        self.search(wanted).unwrap_or_else(|free| {
            let view = wanted.array.views()[wanted.row];
            let view = if view as u32 <= INLINE { view } else { self.copy(wanted.array.value(wanted.row)) };
            self.views.push(view);
            self.slots[free] = u64::from(wanted.hash) << 32 | self.count() as u64;
            if self.count() * 2 > self.slots.len() {
                self.grow();
            }
            self.count() as u32 - 1
        })
    }

    fn copy(&mut self, value: &[u8]) -> u128 {
        if self.blocks.last().is_none_or(|block| block.len() + value.len() > block.capacity()) {
            let capacity = self.block_bytes.clamp(256, MAX_BLOCK_BYTES).max(value.len());
            self.block_bytes += capacity;
            self.blocks.push(Vec::with_capacity(capacity));
        }
        let last = self.blocks.len() - 1;
        let view = make_view(value, last as u32, self.blocks[last].len() as u32);
        self.blocks[last].extend_from_slice(value);
        view
    }

    /// The string's number, or the free slot where it belongs.
    #[inline]
    fn search(&self, Wanted { array, row, hash }: Wanted<'_>) -> Result<u32, usize> {
        let view = array.views()[row];
        let equals = |known: u128| {
            if view as u32 <= INLINE || known as u64 != view as u64 {
                return known == view;
            }
            let ByteView { length, buffer_index, offset, .. } = known.into();
            self.blocks[buffer_index as usize][offset as usize..][..length as usize] == *array.value(row)
        };
        let mask = self.slots.len() - 1;
        let mut position = hash as usize & mask;
        loop {
            let slot = self.slots[position];
            let Some(number) = (slot as u32).checked_sub(1) else { return Err(position) };
            if (slot >> 32) as u32 == hash && equals(self.views[number as usize]) {
                return Ok(number);
            }
            position = (position + 1) & mask;
        }
    }

    #[cold]
    fn grow(&mut self) {
        let size = self.slots.len() * if self.slots.len() < 1 << 16 { 4 } else { 2 };
        for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&slot| slot != 0) {
            let mut position = (slot >> 32) as usize & (size - 1);
            while self.slots[position] != 0 {
                position = (position + 1) & (size - 1);
            }
            self.slots[position] = slot;
        }
    }
}
