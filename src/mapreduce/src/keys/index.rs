//! A hash table from packed keys to dense numbers.

use super::hash::mix;
use super::{Packed, prefetch};

/// The number of a key that is not there.
pub const MISSING: u32 = u32::MAX;
/// How many rows ahead a probe asks for its slot.
const LOOKAHEAD: usize = 24;

/// Open addressing, at most half full. A slot is a key's words and then its number plus one, or zero if it is free, so
/// a probe touches one cache line.
pub struct HashIndex {
    slots: Vec<u64>,
    capacity: usize,
    count: usize,
    seed: u64,
}

impl HashIndex {
    pub fn with_room(words: usize, keys: usize) -> Self {
        // Every collision is a mispredicted branch, so a table that fits the processor's cache is kept emptier.
        let capacity = (keys * 2).max((keys * 4).min(1 << 15)).next_power_of_two().max(16);
        Self { slots: vec![0; capacity * (words + 1)], capacity, count: 0, seed: rand::random() }
    }

    pub fn memory(&self) -> usize {
        self.slots.len() * 8
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn has_room(&self, more: usize) -> bool {
        (self.count + more) * 2 <= self.capacity
    }

    /// Gives each row its key's number, the next free one for a new key, and lists the rows that brought new keys.
    /// There must be room for all of them.
    pub fn insert(&mut self, keys: &Packed, new_rows: &mut Vec<u32>) -> Vec<u32> {
        let mut ids = self.positions(keys);
        let slots = &mut self.slots[..];
        match &keys[..] {
            [a] => insert(slots, &[a], &mut ids, self.count, new_rows),
            [a, b] => insert(slots, &[a, b], &mut ids, self.count, new_rows),
            _ => insert(slots, &keys.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut ids, self.count, new_rows),
        }
        self.count += new_rows.len();
        ids
    }

    /// Each row's number, or [`MISSING`].
    pub fn find(&self, keys: &Packed) -> Vec<u32> {
        let mut ids = self.positions(keys);
        match &keys[..] {
            [a] => find(&self.slots, &[a], &mut ids),
            [a, b] => find(&self.slots, &[a, b], &mut ids),
            _ => find(&self.slots, &keys.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut ids),
        }
        ids
    }

    fn positions(&self, keys: &Packed) -> Vec<u32> {
        let shift = 64 - self.capacity.trailing_zeros();
        let (last, others) = keys.split_last().expect("a key has a word");
        let start = |row: usize| others.iter().fold(self.seed, |hash, word| mix(hash, word[row]));
        last.iter().enumerate().map(|(row, &word)| (mix(start(row), word) >> shift) as u32).collect()
    }
}

// These are inlined into each arm above, so that the common widths are constants and the comparisons unroll. `ids`
// holds each row's first position, and gets its number.

#[inline(always)]
fn insert(slots: &mut [u64], keys: &[&[u64]], ids: &mut [u32], known: usize, new_rows: &mut Vec<u32>) {
    for row in 0..ids.len() {
        ids[row] = search(slots, keys, ids, row).unwrap_or_else(|start| {
            new_rows.push(row as u32);
            keys.iter().enumerate().for_each(|(i, word)| slots[start + i] = word[row]);
            slots[start + keys.len()] = (known + new_rows.len()) as u64;
            (known + new_rows.len() - 1) as u32
        });
    }
}

#[inline(always)]
fn find(slots: &[u64], keys: &[&[u64]], ids: &mut [u32]) {
    for row in 0..ids.len() {
        ids[row] = search(slots, keys, ids, row).unwrap_or(MISSING);
    }
}

/// The key's number, or the start of the free slot where it belongs.
#[inline(always)]
fn search(slots: &[u64], keys: &[&[u64]], positions: &[u32], row: usize) -> Result<u32, usize> {
    let stride = keys.len() + 1;
    if let Some(&ahead) = positions.get(row + LOOKAHEAD) {
        prefetch(&slots[ahead as usize * stride]);
    }
    let mut start = positions[row] as usize * stride;
    loop {
        let slot = &slots[start..start + stride];
        let Some(number) = (slot[keys.len()] as u32).checked_sub(1) else { return Err(start) };
        if keys.iter().zip(slot).all(|(word, &known)| word[row] == known) {
            return Ok(number);
        }
        start = if start + stride == slots.len() { 0 } else { start + stride };
    }
}
