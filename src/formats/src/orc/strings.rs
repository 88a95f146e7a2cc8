//! The dictionary of a string column that is being written.

use arrow::array::{Array, BinaryViewArray};
use hashbrown::HashMap;

#[derive(Default)]
pub(super) struct Dictionary {
    /// A short string is all in its view.
    short: HashMap<u128, u32>,
    long: HashMap<Box<[u8]>, u32>,
    /// The entries, end to end, in the order of their keys.
    pub bytes: Vec<u8>,
    pub lengths: Vec<i64>,
}

impl Dictionary {
    /// Appends the key of each value.
    pub fn add(&mut self, values: &BinaryViewArray, keys: &mut Vec<i64>) {
        let Self { short, long, bytes, lengths } = self;
        keys.extend((0..values.len()).map(|row| {
            let new_entry = || {
                bytes.extend_from_slice(values.value(row));
                lengths.push(values.value(row).len() as i64);
                lengths.len() as u32 - 1
            };
            i64::from(*match values.views()[row] {
                view if view as u32 <= 12 => short.entry(view).or_insert_with(new_entry),
                _ => long.entry_ref(values.value(row)).or_insert_with(new_entry),
            })
        }));
    }

    /// Appends the values that `keys` stand for, and turns the keys into their lengths.
    pub fn expand(&self, keys: &mut [i64], out: &mut Vec<u8>) {
        let starts: Vec<_> =
            self.lengths.iter().scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect();
        for key in keys {
            let (start, length) = (starts[*key as usize], self.lengths[*key as usize]);
            out.extend_from_slice(&self.bytes[start as usize..][..length as usize]);
            *key = length;
        }
    }

    pub fn memory(&self) -> usize {
        2 * self.bytes.capacity() + 8 * self.lengths.capacity() + 32 * (self.short.capacity() + self.long.capacity())
    }
}
