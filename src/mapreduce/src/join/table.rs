//! The hashed side's rows, and the way from a key to them.

use std::time::Instant;

use arrow::array::Array;
use common::{Batch, Result};
use itertools::Itertools;

use crate::buckets::counting_sort;
use crate::keys::{HashIndex, KeyCoder, Lane, Layout, MISSING, Packed};
use crate::task::take_turns;

/// A bitmap of the key range replaces hashing while the range is at most this many times the number of rows.
const MAX_SPARSENESS: u64 = 256;
const ALWAYS_RANKED_RANGE: u64 = 1 << 18;
/// A table is built this many rows at a time, with a turn for other tasks in between.
const STEP_ROWS: usize = 1 << 15;

pub struct JoinTable {
    pub rows: Batch,
    coders: Vec<KeyCoder>,
    layout: Layout,
    index: Index,
    pub matches: Matches,
}

/// Numbers the distinct keys.
enum Index {
    /// A perfect hash. Each entry covers 32 keys: which of them exist, below how many smaller keys do. One empty entry
    /// follows, for every key beyond the range.
    Ranked(Vec<u64>),
    Hashed(HashIndex),
}

/// From a key's number to its rows.
pub enum Matches {
    /// The number is the row.
    Same,
    One(Vec<u32>),
    /// Key `k` has `rows[starts[k]..starts[k + 1]]`.
    Many {
        starts: Vec<u32>,
        rows: Vec<u32>,
    },
}

impl JoinTable {
    /// What building a table of this size needs at its peak.
    pub fn memory_needed(rows: usize, bytes: usize) -> usize {
        2 * bytes + 72 * rows
    }

    pub async fn build(rows: Batch, keys: &Batch) -> Result<Self> {
        let mut coders: Vec<_> = keys.columns.iter().map(|key| KeyCoder::new(key.data_type().clone())).collect();
        let mut parts: Vec<Vec<Lane>> = Vec::new();
        for part in keys.chunks(STEP_ROWS).chain((keys.rows == 0).then(|| keys.clone())) {
            let lanes = coders.iter_mut().zip(&part.columns).map(|(coder, key)| coder.encode(key));
            parts.push(lanes.flatten_ok().try_collect()?);
            take_turns(Instant::now()).await;
        }
        let layout = Layout::covering(&parts.iter().map(Vec::as_slice).collect_vec(), None);
        let pack = |(lanes, part): (Vec<Lane>, Batch)| layout.pack(&lanes, part.rows).0;
        let packed = parts.into_iter().zip(keys.chunks(STEP_ROWS)).map(pack).collect();
        let (index, numbers, distinct) = Index::build(packed, layout.words(), rows.rows).await;
        take_turns(Instant::now()).await;
        let matches = if distinct < rows.rows {
            let (rows, sizes) = counting_sort(&numbers, distinct);
            let ends = sizes.iter().scan(0, |end, size| Some(*end + size).inspect(|next| *end = *next));
            Matches::Many { starts: std::iter::once(0).chain(ends).collect(), rows }
        } else if numbers.is_sorted() {
            Matches::Same
        } else {
            let mut rows = vec![0; distinct];
            numbers.iter().enumerate().for_each(|(row, &number)| rows[number as usize] = row as u32);
            Matches::One(rows)
        };
        Ok(Self { rows, coders, layout, index, matches })
    }

    /// The number of each row's key, or [`MISSING`].
    pub fn find(&self, keys: &Batch, null_safe: &[bool]) -> Result<Vec<u32>> {
        let mut lanes: Vec<Lane> = Vec::new();
        for (coder, key) in self.coders.iter().zip(&keys.columns) {
            lanes.extend(coder.look_up(key)?);
        }
        let mut numbers = match (&self.index, self.layout.single_base()) {
            (Index::Ranked(blocks), Some(base)) if lanes[0].nulls.is_none() || !null_safe[0] => {
                rank(blocks, bytemuck::cast_slice(&lanes[0].values), base as u64)
            }
            _ => {
                let (packed, fits) = self.layout.pack(&lanes, keys.rows);
                let mut numbers = match &self.index {
                    Index::Ranked(blocks) => rank(blocks, &packed[0], 0),
                    Index::Hashed(index) => index.find(&packed),
                };
                if !fits {
                    self.layout.reject_misfits(&lanes, &mut numbers);
                }
                numbers
            }
        };
        for (key, _) in keys.columns.iter().zip(null_safe).filter(|(_, null_safe)| !**null_safe) {
            if let Some(nulls) = key.logical_nulls() {
                (!nulls.inner()).set_indices().for_each(|row| numbers[row] = MISSING);
            }
        }
        Ok(numbers)
    }

    /// The bytes that a finished table holds besides its rows.
    pub fn index_memory(&self) -> usize {
        let index = match &self.index {
            Index::Ranked(blocks) => blocks.len() * 8,
            Index::Hashed(index) => index.memory(),
        };
        index + self.rows.rows * 8 + self.coders.iter().map(KeyCoder::memory).sum::<usize>()
    }
}

impl Index {
    /// The index, each row's number, and the count of distinct keys.
    async fn build(parts: Vec<Packed>, words: usize, rows: usize) -> (Self, Vec<u32>, usize) {
        let largest = parts.iter().filter_map(|part| part[0].iter().copied().max()).max().unwrap_or(0);
        let mut numbers = Vec::with_capacity(rows);
        if words > 1 || largest > (rows as u64 * MAX_SPARSENESS).max(ALWAYS_RANKED_RANGE) {
            let mut index = HashIndex::with_room(words, rows);
            for part in parts {
                numbers.extend(index.insert(&part, &mut Vec::new()));
                take_turns(Instant::now()).await;
            }
            let distinct = index.count();
            return (Self::Hashed(index), numbers, distinct);
        }
        let mut blocks = vec![0; (largest / 32) as usize + 2];
        for part in &parts {
            part[0].iter().for_each(|key| blocks[(key / 32) as usize] |= 1 << (key % 32));
            take_turns(Instant::now()).await;
        }
        let distinct = add_ranks(&mut blocks);
        for part in parts {
            numbers.extend(rank(&blocks, &part[0], 0));
            take_turns(Instant::now()).await;
        }
        (Self::Ranked(blocks), numbers, distinct)
    }
}

#[multiversion::multiversion(targets("x86_64+popcnt"))]
fn add_ranks(blocks: &mut [u64]) -> usize {
    let mut before = 0;
    for block in blocks {
        let here = u64::from(block.count_ones());
        *block |= before << 32;
        before += here;
    }
    before as usize
}

#[multiversion::multiversion(targets("x86_64+popcnt+bmi1+bmi2"))]
fn rank(blocks: &[u64], keys: &[u64], base: u64) -> Vec<u32> {
    let last = blocks.len().checked_sub(1).expect("the empty entry is always there");
    let mut numbers = vec![0; keys.len()];
    for (number, key) in numbers.iter_mut().zip(keys) {
        let key = key.wrapping_sub(base);
        let block = blocks[((key / 32) as usize).min(last)];
        // The key's own bit ends up on top, with those of the smaller keys below it.
        let up_to_key = (block as u32) << (31 - key % 32);
        let absent = (up_to_key >> 31).wrapping_sub(1);
        *number = ((block >> 32) as u32 + up_to_key.count_ones()).wrapping_sub(1) | absent;
    }
    numbers
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples;

    #[tokio::test]
    async fn a_key_finds_exactly_the_equal_rows() {
        for seed in 0..200 {
            let (types, batches) = samples::batches(seed);
            let null_safe: Vec<_> = (0..types.len()).map(|i| seed >> i & 1 == 1).collect();
            let table = JoinTable::build(batches[0].clone(), &batches[0]).await.unwrap();
            let hashed = samples::rows(&batches[0]);
            for probe in &batches {
                for (key, number) in samples::rows(probe).iter().zip(table.find(probe, &null_safe).unwrap()) {
                    let comparable = key.iter().zip(&null_safe).all(|(value, &safe)| safe || !value.is_null());
                    let expected = (0..hashed.len() as u32).filter(|&row| comparable && hashed[row as usize] == *key);
                    let at = number as usize;
                    let found = match &table.matches {
                        _ if number == MISSING => Vec::new(),
                        Matches::Same => vec![number],
                        Matches::One(rows) => vec![rows[at]],
                        Matches::Many { starts, rows } => rows[starts[at] as usize..starts[at + 1] as usize].to_vec(),
                    };
                    assert_eq!(found, expected.collect::<Vec<_>>(), "seed {seed}");
                }
            }
        }
    }
}
