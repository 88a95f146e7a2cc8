//! Numbers for byte strings, in order of first appearance.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

#[derive(Default)]
pub struct Interner {
    /// Open addressing: the high half of a string's hash above its number plus one, or zero.
    slots: Vec<u64>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    hasher: RandomState,
}

impl Interner {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn memory(&self) -> usize {
        (self.slots.len() + self.ends.capacity()) * 8 + self.bytes.capacity()
    }

    pub fn value(&self, number: usize) -> &[u8] {
        &self.bytes[number.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[number]]
    }

    #[inline]
    pub fn hash(&self, value: &[u8]) -> u32 {
        (self.hasher.hash_one(value) >> 32) as u32
    }

    #[inline]
    pub fn prefetch(&self, hash: u32) {
        if let Some(slot) = self.slots.get(hash as usize & self.slots.len().wrapping_sub(1)) {
            super::prefetch(slot);
        }
    }

    #[inline]
    pub fn find(&self, value: &[u8], hash: u32) -> Option<usize> {
        if self.slots.is_empty() { None } else { self.search(value, hash).ok() }
    }

    #[inline]
    pub fn intern(&mut self, value: &[u8], hash: u32) -> usize {
        if self.count() * 2 >= self.slots.len() {
            self.grow();
        }
        self.search(value, hash).unwrap_or_else(|free| {
            self.bytes.extend_from_slice(value);
            self.ends.push(self.bytes.len());
            self.slots[free] = u64::from(hash) << 32 | self.count() as u64;
            self.count() - 1
        })
    }

    /// The string's number, or the free slot where it belongs.
    #[inline]
    fn search(&self, value: &[u8], hash: u32) -> Result<usize, usize> {
        let mask = self.slots.len() - 1;
        let mut position = hash as usize & mask;
        loop {
            let slot = self.slots[position];
            let Some(number) = (slot as u32 as usize).checked_sub(1) else { return Err(position) };
            if (slot >> 32) as u32 == hash && self.value(number) == value {
                return Ok(number);
            }
            position = (position + 1) & mask;
        }
    }

    #[cold]
    fn grow(&mut self) {
        let size = (self.slots.len() * 2).max(256);
        for slot in std::mem::replace(&mut self.slots, vec![0; size]).into_iter().filter(|&slot| slot != 0) {
            let mut position = (slot >> 32) as usize & (size - 1);
            while self.slots[position] != 0 {
                position = (position + 1) & (size - 1);
            }
            self.slots[position] = slot;
        }
    }
}
