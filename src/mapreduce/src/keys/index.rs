//! A hash table from packed keys to dense numbers.

use super::hash::mix;
use super::{Packed, prefetch};

/// The number of a key that is not there.
pub const MISSING: u32 = u32::MAX;
/// How many rows ahead a probe asks for its slot.
const LOOKAHEAD: usize = 16;

/// Open addressing, at most half full. A slot is a key's words and then its number plus one, or zero if it is free, so
/// a probe touches one cache line.
pub struct HashIndex {
    slots: Vec<u64>,
    words: usize,
    capacity: usize,
    count: usize,
    seed: u64,
}

/// Runs `$body` with `$words` as a constant for the common widths, so that the comparisons unroll.
macro_rules! by_width {
    ($width:expr, |$words:ident| $body:expr) => {
        match $width {
            1 => {
                let $words = 1;
                $body
            }
            2 => {
                let $words = 2;
                $body
            }
            $words => $body,
        }
    };
}

impl HashIndex {
    pub fn with_room(words: usize, keys: usize) -> Self {
        let capacity = (keys * 2).next_power_of_two().max(16);
        Self { slots: vec![0; capacity * (words + 1)], words, capacity, count: 0, seed: rand::random() }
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
        by_width!(self.words, |words| {
            let keys = &keys[..words];
            for row in 0..ids.len() {
                self.prefetch(&ids, row, words);
                ids[row] = self.search(keys, row, ids[row], words).unwrap_or_else(|start| {
                    self.count += 1;
                    keys.iter().enumerate().for_each(|(i, word)| self.slots[start + i] = word[row]);
                    self.slots[start + words] = self.count as u64;
                    new_rows.push(row as u32);
                    self.count as u32 - 1
                });
            }
        });
        ids
    }

    /// Each row's number, or [`MISSING`].
    pub fn find(&self, keys: &Packed) -> Vec<u32> {
        let mut ids = self.positions(keys);
        by_width!(self.words, |words| {
            for row in 0..ids.len() {
                self.prefetch(&ids, row, words);
                ids[row] = self.search(&keys[..words], row, ids[row], words).unwrap_or(MISSING);
            }
        });
        ids
    }

    fn positions(&self, keys: &Packed) -> Vec<u32> {
        let shift = 64 - self.capacity.trailing_zeros();
        let (last, others) = keys.split_last().expect("a key has a word");
        let start = |row: usize| others.iter().fold(self.seed, |hash, word| mix(hash, word[row]));
        last.iter().enumerate().map(|(row, &word)| (mix(start(row), word) >> shift) as u32).collect()
    }

    #[inline(always)]
    fn prefetch(&self, positions: &[u32], row: usize, words: usize) {
        if let Some(&position) = positions.get(row + LOOKAHEAD) {
            prefetch(&self.slots[position as usize * (words + 1)]);
        }
    }

    /// The key's number, or the start of the free slot where it belongs.
    #[inline(always)]
    fn search(&self, keys: &[Vec<u64>], row: usize, position: u32, words: usize) -> Result<u32, usize> {
        let mut position = position as usize;
        loop {
            let start = position * (words + 1);
            let slot = &self.slots[start..=start + words];
            if slot[words] == 0 {
                return Err(start);
            }
            if (0..words).all(|i| slot[i] == keys[i][row]) {
                return Ok(slot[words] as u32 - 1);
            }
            position = (position + 1) & (self.capacity - 1);
        }
    }
}
