//! Run-time filters: the keys of a hash table in a form that a scan can test cheaply.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use common::{Result, Value};

use crate::keys::{hash_rows, number_lanes};

/// An exact bitmap is used while the keys' range is at most this many times their number.
const MAX_SPARSENESS: u64 = 512;
const ALWAYS_EXACT_RANGE: u64 = 1 << 21;

pub struct KeyFilter {
    set: KeySet,
    /// The smallest and largest key, for integers and dates.
    pub bounds: Option<(Value, Value)>,
    pub is_empty: bool,
}

enum KeySet {
    /// One bit for each value from `low` on, then an empty word for all other values.
    Bitmap { low: i64, words: Vec<u32> },
    /// Each key sets four bits of one word.
    Bloom(Vec<u64>),
}

impl KeyFilter {
    pub fn new(keys: &ArrayRef) -> Result<Self> {
        let lane = number_lanes(keys).filter(|lanes| lanes.len() == 1).map(|mut lanes| lanes.remove(0));
        let range = lane.as_ref().and_then(|lane| lane.range());
        let is_integer = keys.data_type().is_integer() || *keys.data_type() == DataType::Date32;
        let bounds = range.filter(|_| is_integer).map(|(low, high)| (Value::Int(low), Value::Int(high)));
        let set = match lane.zip(range) {
            Some((lane, (low, high)))
                if high.abs_diff(low) <= (keys.len() as u64 * MAX_SPARSENESS).max(ALWAYS_EXACT_RANGE) =>
            {
                let mut words = vec![0; (high.abs_diff(low) / 32) as usize + 2];
                let mut add = |value: i64| words[(value - low) as usize / 32] |= 1 << ((value - low) % 32);
                match &lane.nulls {
                    None => lane.values.iter().copied().for_each(add),
                    Some(nulls) => nulls.valid_indices().for_each(|row| add(lane.values[row])),
                }
                KeySet::Bitmap { low, words }
            }
            _ => {
                let mut words = vec![0; keys.len() / 4 + 1];
                for hash in hash_rows(std::slice::from_ref(keys), keys.len(), 0)? {
                    let (word, bits) = bloom_place(hash, words.len());
                    words[word] |= bits;
                }
                KeySet::Bloom(words)
            }
        };
        Ok(Self { set, bounds, is_empty: keys.logical_null_count() == keys.len() })
    }

    /// False for the rows that are NULL or certainly not among the keys.
    pub fn test(&self, values: &ArrayRef) -> Result<BooleanBuffer> {
        let found = match &self.set {
            KeySet::Bitmap { low, words } => {
                let lanes = number_lanes(values).expect("the values have the keys' type");
                in_bitmap(words, *low, &lanes[0].values)
            }
            KeySet::Bloom(words) => {
                let hashes = hash_rows(std::slice::from_ref(values), values.len(), 0)?;
                BooleanBuffer::collect_bool(hashes.len(), |row| {
                    let (word, bits) = bloom_place(hashes[row], words.len());
                    words[word] & bits == bits
                })
            }
        };
        Ok(values.logical_nulls().map_or_else(|| found.clone(), |nulls| &found & nulls.inner()))
    }
}

fn bloom_place(hash: u64, words: usize) -> (usize, u64) {
    let bits = [8, 14, 20, 26].iter().fold(0, |bits, shift| bits | 1 << (hash >> shift & 63));
    ((((hash >> 32) * words as u64) >> 32) as usize, bits)
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq+bmi2", "x86_64+avx2+bmi2"))]
fn in_bitmap(words: &[u32], low: i64, values: &[i64]) -> BooleanBuffer {
    let last = words.len().checked_sub(1).expect("the empty word is always there");
    let mut bits = Vec::with_capacity(values.len().div_ceil(64));
    for group in values.chunks(64) {
        let mut found = 0;
        for (i, value) in group.iter().enumerate() {
            let distance = value.wrapping_sub(low) as u64;
            found |= u64::from(words[((distance / 32) as usize).min(last)] >> (distance % 32) & 1) << i;
        }
        bits.push(found);
    }
    BooleanBuffer::new(bits.into(), 0, values.len())
}
