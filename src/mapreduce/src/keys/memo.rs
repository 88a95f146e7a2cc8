//! Spares the interner the strings that it has just seen.
//!
//! Equal views over the same buffers are equal strings, and strings that come from a dictionary or from a join's
//! hashed side repeat as equal views. Their numbers are found here with one comparison, and no look at their bytes.

use std::borrow::Borrow;

use arrow::array::BinaryViewArray;
use arrow::buffer::Buffer;

use super::interner::{Interner, Wanted};

const MIN_ENTRIES: usize = 1 << 10;
const MAX_ENTRIES: usize = 1 << 16;
/// Numbers from here on stand for the batch's own list of strings that were not in the memo.
const PENDING: u32 = 1 << 31;
const LOOKAHEAD: usize = 12;

#[derive(Default)]
pub struct Memo {
    entries: Vec<Entry>,
    /// Those of the last batch. Holding them means that no other buffer can come to lie at their address.
    buffers: Vec<Buffer>,
}

#[derive(Clone, Copy)]
struct Entry {
    view: [u64; 2],
    number: u32,
}

impl Memo {
    pub fn memory(&self) -> usize {
        size_of_val(&self.entries[..])
    }

    /// Each row's number; `resolve` is asked for those that are not remembered.
    pub fn numbers<I: Borrow<Interner>>(
        &mut self,
        array: &BinaryViewArray,
        mut interner: I,
        mut resolve: impl FnMut(&mut I, Wanted<'_>) -> u32,
    ) -> Vec<i64> {
        self.prepare(array, interner.borrow().count());
        let entries = &mut self.entries[..];
        let shift = 64 - entries.len().trailing_zeros();
        let mut missed: Vec<(u32, u32)> = Vec::new();
        let mut numbers = vec![0; array.views().len()];
        for (row, (number, &view)) in numbers.iter_mut().zip(array.views()).enumerate() {
            let view = [view as u64, (view >> 64) as u64];
            let place = (view[0] ^ view[1].rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> shift;
            let entry = &mut entries[place as usize];
            if (entry.view[0] ^ view[0]) | (entry.view[1] ^ view[1]) != 0 {
                *entry = Entry { view, number: PENDING + missed.len() as u32 };
                missed.push((row as u32, place as u32));
            }
            *number = entry.number.into();
        }
        if missed.is_empty() {
            return numbers;
        }

        let wanted: Vec<_> = missed.iter().map(|&(row, _)| interner.borrow().wanted(array, row as usize)).collect();
        let mut resolved = Vec::with_capacity(wanted.len());
        for (i, &(_, place)) in missed.iter().enumerate() {
            if let Some(&ahead) = wanted.get(i + LOOKAHEAD) {
                interner.borrow().prefetch(ahead);
            }
            // The last miss of a place is the one whose view it holds. No string has the number just below PENDING.
            entries[place as usize].number = resolve(&mut interner, wanted[i]).min(PENDING - 1);
            resolved.push(entries[place as usize].number);
        }
        for number in &mut numbers {
            let pending = resolved[(*number as u32).saturating_sub(PENDING) as usize];
            *number = if *number >= PENDING.into() { pending.into() } else { *number };
        }
        numbers
    }

    /// Forgets everything when the buffers change, and grows with the strings while they do not.
    fn prepare(&mut self, array: &BinaryViewArray, strings: usize) {
        let buffers = array.data_buffers();
        let same = buffers.len() == self.buffers.len() && buffers.iter().zip(&self.buffers).all(|(a, b)| a.ptr_eq(b));
        let size = match (same, strings * 4) {
            (true, wanted @ ..=MAX_ENTRIES) => wanted.next_power_of_two().max(MIN_ENTRIES),
            (true, _) if !buffers.is_empty() => MAX_ENTRIES,
            _ => MIN_ENTRIES,
        };
        if !same || size != self.entries.len() {
            self.entries = vec![Entry { view: [u64::MAX; 2], number: 0 }; size];
            self.buffers = buffers.to_vec();
        }
    }
}
