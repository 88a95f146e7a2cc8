//! Sorts a batch by sorting plain integers.
//!
//! As much of each row's key as fits is packed above the row's number in one 64- or 128-bit integer. That usually is
//! the whole key; where it is not, only rows that tie on the packed part are compared in full.

use std::ops::{BitOr, Shl, Shr};

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, UInt32Array};
use arrow::compute::{SortOptions, partition};
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, Rows, SortField};
use common::{Batch, Result};

use crate::keys::{Lane, bits_for, number_lanes};

/// One lane's share of the packed integer.
struct Part {
    lane: Lane,
    options: SortOptions,
    low: i64,
    high: i64,
    bits: u32,
    /// Low bits for which there was no room.
    dropped: u32,
}

/// The order of the rows; equal rows keep theirs.
pub fn sorted_indices(keys: &Batch, options: &[SortOptions]) -> Result<UInt32Array> {
    let row_bits = bits_for(0, keys.rows as i64);
    let mut free = 128 - row_bits;
    let mut parts = Vec::new();
    let mut packed_columns = 0;
    for (column, &options) in keys.columns.iter().zip(options) {
        let (lanes, mut exact) = ordered_lanes(column);
        for lane in lanes {
            let null_bits = u32::from(lane.nulls.is_some());
            let (low, high) = lane.range().unwrap_or((0, 0));
            let bits = bits_for(low, high);
            let Some(room) = free.checked_sub(null_bits) else {
                exact = false;
                break;
            };
            let kept = bits.min(room);
            exact &= kept == bits;
            free = room - kept;
            parts.push(Part { lane, options, low, high, bits: kept, dropped: bits - kept });
        }
        if !exact {
            break;
        }
        packed_columns += 1;
    }
    let rest = (&keys.columns[packed_columns..], &options[packed_columns..]);
    let indices = if free >= 64 {
        sort_packed::<u64>(&parts, keys.rows, row_bits, rest, |key| key)?
    } else {
        sort_packed::<u128>(&parts, keys.rows, row_bits, rest, |key| key as u64)?
    };
    Ok(indices.into())
}

fn sort_packed<K>(
    parts: &[Part],
    rows: usize,
    row_bits: u32,
    (rest, rest_options): (&[ArrayRef], &[SortOptions]),
    low_word: fn(K) -> u64,
) -> Result<Vec<u32>>
where
    K: Copy + Ord + From<u64> + Shl<u32, Output = K> + Shr<u32, Output = K> + BitOr<Output = K>,
{
    let mut keys = vec![K::from(0); rows];
    for &Part { ref lane, options, low, high, bits, dropped } in parts {
        let code = |value: i64| {
            let distance = if options.descending { high.wrapping_sub(value) } else { value.wrapping_sub(low) };
            K::from((distance as u64).checked_shr(dropped).unwrap_or(0))
        };
        let rows = keys.iter_mut().zip(&lane.values[..]);
        match &lane.nulls {
            None => rows.for_each(|(key, &value)| *key = *key << bits | code(value)),
            Some(nulls) => rows.zip(nulls).for_each(|((key, &value), valid)| {
                let flagged = *key << 1 | K::from((valid == options.nulls_first).into());
                *key = flagged << bits | if valid { code(value) } else { K::from(0) };
            }),
        }
    }
    keys.iter_mut().enumerate().for_each(|(row, key)| *key = *key << row_bits | K::from(row as u64));
    keys.sort_unstable();

    let row_of = |key: K| (low_word(key) & ((1 << row_bits) - 1)) as u32;
    let mut indices: Vec<u32> = keys.iter().map(|&key| row_of(key)).collect();
    let tied = |a: &K, b: &K| *a >> row_bits == *b >> row_bits;
    if !rest.is_empty() && keys.windows(2).any(|pair| tied(&pair[0], &pair[1])) {
        let full = comparable_rows(rest, rest_options)?;
        let mut start = 0;
        for tie in keys.chunk_by(tied) {
            sort_by_bytes(&mut indices[start..start + tie.len()], &full);
            start += tie.len();
        }
    }
    Ok(indices)
}

/// Sorts ascending row numbers by their rows, twelve bytes at a time, so that each pass reads each row only once.
fn sort_by_bytes(indices: &mut [u32], rows: &Rows) {
    let bytes = |row: u32| rows.row(row as usize).data();
    if indices.len() <= 3 {
        return indices.sort_by_key(|&row| bytes(row));
    }
    let mut unsorted = vec![(0..indices.len(), 0)];
    while let Some((range, depth)) = unsorted.pop() {
        let key = |&row: &u32| {
            let word = |start: usize| u128::from(leading_bytes(bytes(row).get(start..).unwrap_or_default()));
            word(depth) << 64 | word(depth + 8) >> 32 << 32 | u128::from(row)
        };
        let mut keys: Vec<_> = indices[range.clone()].iter().map(key).collect();
        keys.sort_unstable();
        indices[range.clone()].iter_mut().zip(&keys).for_each(|(index, &key)| *index = key as u32);
        let mut start = range.start;
        for tie in keys.chunk_by(|a, b| a >> 32 == b >> 32) {
            // No row is the start of another, so rows that tie to the end of one are equal.
            if tie.len() > 1 && bytes(tie[0] as u32).len() > depth + 12 {
                unsorted.push((start..start + tie.len(), depth + 12));
            }
            start += tie.len();
        }
    }
}

/// Each row as bytes that compare as the row does. Any two calls with the same types and options agree.
pub fn comparable_rows(columns: &[ArrayRef], options: &[SortOptions]) -> Result<Rows> {
    let columns: Vec<_> = columns.iter().map(functions::comparable).collect();
    let field = |(column, &options): (&ArrayRef, _)| SortField::new_with_options(column.data_type().clone(), options);
    Ok(RowConverter::new(columns.iter().zip(options).map(field).collect())?.convert_columns(&columns)?)
}

/// Lanes that never contradict the column's order, and whether they tell all of its values apart.
fn ordered_lanes(column: &ArrayRef) -> (Vec<Lane>, bool) {
    if let Some(lanes) = number_lanes(column) {
        return (lanes, true);
    }
    let Some(bytes) = as_bytes(column) else { return (Vec::new(), false) };
    let mut values = bytes.iter().flatten();
    let first = values.next().unwrap_or_default();
    let (shared, longest) = values.fold((first.len(), first.len()), |(shared, longest), value| {
        (first[..shared].iter().zip(value).take_while(|(a, b)| a == b).count(), longest.max(value.len()))
    });
    // Seven bytes, then how many remain, at most eight: a string sorts before those that it is the start of.
    let lane = |start: usize| {
        let word = |row: usize| {
            let tail = bytes.value(row).get(start..).unwrap_or_default();
            ((leading_bytes(tail) & !0xFF | tail.len().min(8) as u64) ^ 1 << 63) as i64
        };
        Lane::new((0..bytes.len()).map(word).collect(), column)
    };
    let lanes = (shared..longest.max(shared + 1)).step_by(7).take(2).map(lane).collect();
    (lanes, longest - shared <= 14)
}

/// A lane that never contradicts the column's order, and that means the same in every batch.
pub fn leading_lane(column: &ArrayRef) -> Lane {
    let values = match (number_lanes(column).as_deref(), as_bytes(column)) {
        (Some([lane]), _) => lane.values.clone(),
        (Some([high, low]), _) => {
            let clamped =
                |(&high, &low): (&i64, &i64)| if high == 0 { low } else { high.signum().saturating_mul(i64::MAX) };
            high.values.iter().zip(&low.values).map(clamped).map(|value| value.max(-i64::MAX)).collect()
        }
        (_, Some(bytes)) => (0..bytes.len()).map(|row| (leading_bytes(bytes.value(row)) ^ 1 << 63) as i64).collect(),
        _ => vec![0; column.len()].into(),
    };
    Lane::new(values, column)
}

fn as_bytes(column: &ArrayRef) -> Option<BinaryViewArray> {
    match column.data_type() {
        DataType::Utf8View => Some(column.as_string_view().clone().to_binary_view()),
        _ => column.as_binary_view_opt().cloned(),
    }
}

/// The first eight bytes as a big-endian number, padded with zeros.
fn leading_bytes(value: &[u8]) -> u64 {
    match value.first_chunk() {
        Some(&eight) => u64::from_be_bytes(eight),
        None => value.iter().enumerate().fold(0, |word, (i, &byte)| word | u64::from(byte) << (56 - 8 * i)),
    }
}

/// The rows at which a new value of these sorted columns starts. Without columns, all rows are one run.
pub fn run_starts(columns: &[ArrayRef]) -> Result<Vec<u32>> {
    if columns.is_empty() {
        return Ok(vec![0]);
    }
    let columns: Vec<_> = columns.iter().map(functions::comparable).collect();
    Ok(partition(&columns)?.ranges().iter().map(|run| run.start as u32).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples;

    #[test]
    fn the_order_is_that_of_a_stable_sort_by_full_keys() {
        for seed in 0..200 {
            let (types, batches) = samples::batches(seed);
            let options: Vec<_> =
                (0..types.len()).map(|i| SortOptions::new(seed >> i & 1 == 1, seed >> (i + 3) & 1 == 1)).collect();
            for keys in [batches[0].clone(), Batch::concat(&batches).unwrap()] {
                let full = comparable_rows(&keys.columns, &options).unwrap();
                let mut expected: Vec<u32> = (0..keys.rows as u32).collect();
                expected.sort_by_key(|&row| full.row(row as usize));
                assert_eq!(sorted_indices(&keys, &options).unwrap().values(), &expected[..], "seed {seed}");
            }
        }
    }
}
