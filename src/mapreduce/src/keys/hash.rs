//! Hashes of whole rows, the same in every task: for shuffles and run-time filters.

use std::hash::BuildHasher;

use arrow::array::ArrayRef;
use common::Result;
use foldhash::fast::FixedState;

use super::lanes::{Lane, key_bytes, number_lanes};

/// Adds a word to a hash. The high bits of the result are the good ones.
#[inline(always)]
pub fn mix(hash: u64, word: u64) -> u64 {
    let spread = (hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (spread ^ spread >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93)
}

/// Different seeds give independent hashes, so that one bucket of a shuffle can be divided again.
pub fn hash_rows(columns: &[ArrayRef], rows: usize, seed: u64) -> Result<Vec<u64>> {
    let mut hashes = vec![mix(1, seed); rows];
    for column in columns {
        for lane in number_lanes(column).map_or_else(|| byte_hashes(column), Ok)? {
            match &lane.nulls {
                None => mix_all(&mut hashes, &lane.values),
                Some(nulls) => {
                    // NULL hashes as zero does, since what lies under it is arbitrary.
                    let values = lane.values.iter().zip(nulls).map(|(&value, valid)| if valid { value } else { 0 });
                    mix_all(&mut hashes, &values.collect::<Vec<_>>());
                }
            }
        }
    }
    Ok(hashes)
}

fn byte_hashes(column: &ArrayRef) -> Result<Vec<Lane>> {
    let bytes = key_bytes(column)?;
    let hash = |(row, &view): (usize, &u128)| match view as u32 {
        ..=12 => mix(mix(0, view as u64), (view >> 64) as u64) as i64,
        _ => FixedState::default().hash_one(bytes.value(row)) as i64,
    };
    Ok(vec![Lane::new(bytes.views().iter().enumerate().map(hash).collect(), column)])
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq"))]
fn mix_all(hashes: &mut [u64], values: &[i64]) {
    hashes.iter_mut().zip(values).for_each(|(hash, &value)| *hash = mix(*hash, value as u64));
}
