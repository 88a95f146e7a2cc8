//! Chooses a [`Column`]'s form.

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::compute::concat;
use arrow::datatypes::{ArrowNativeType, DataType};
use common::Result;
use hashbrown::HashMap;

use super::column::{Coded, Codes, Column, Domain, compact};

/// Strings are coded when each value occurs this often on average.
const MIN_REPEATS: usize = 4;
const MAX_DICTIONARY: usize = 1 << 14;

impl Column {
    /// Encodes the consecutive parts of a column; there is at least one.
    pub fn encode(parts: &[ArrayRef]) -> Result<Self> {
        let coded = match parts[0].data_type() {
            DataType::Int16 => offsets::<i16>(parts),
            DataType::Int32 | DataType::Date32 => offsets::<i32>(parts),
            DataType::Int64 | DataType::Decimal64(..) => offsets::<i64>(parts),
            DataType::Decimal128(..) => offsets::<i128>(parts),
            DataType::Utf8View => dictionary(parts),
            _ => None,
        };
        if let Some(coded) = coded {
            return Ok(Self::Coded(coded));
        }
        let parts: Vec<_> = parts.iter().map(compact).collect();
        Ok(Self::Plain(concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?))
    }
}

fn offsets<T: ArrowNativeType + Ord + Into<i128>>(parts: &[ArrayRef]) -> Option<Coded> {
    let data: Vec<_> = parts.iter().map(|part| part.to_data()).collect();
    let values = || data.iter().map(|data| (&data.buffer::<T>(0)[..data.len()], data.nulls()));
    let (smallest, largest) = values()
        .filter_map(|(values, nulls)| match nulls {
            None => extremes(values.iter().copied()),
            Some(nulls) => extremes(nulls.valid_indices().map(|row| values[row])),
        })
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let smallest: i128 = smallest.into();
    let null_code = u32::try_from(largest.into().checked_sub(smallest)?.checked_add(1)?).ok()?;
    let mut codes = Vec::with_capacity(data.iter().map(|data| data.len()).sum());
    for (values, _) in values() {
        codes.extend(values.iter().map(|&value| (value.into() as u32).wrapping_sub(smallest as u32)));
    }
    Some(finish(parts, codes, null_code, Domain::Offsets { smallest, data_type: parts[0].data_type().clone() }))
}

fn extremes<T: Ord + Copy>(mut values: impl Iterator<Item = T>) -> Option<(T, T)> {
    let first = values.next()?;
    Some(values.fold((first, first), |(low, high), value| (low.min(value), high.max(value))))
}

fn dictionary(parts: &[ArrayRef]) -> Option<Coded> {
    let rows: usize = parts.iter().map(|part| part.len()).sum();
    let most = (rows / MIN_REPEATS).min(MAX_DICTIONARY);
    let mut codes = Vec::with_capacity(rows);
    let mut values = Vec::new();
    let mut known = HashMap::new();
    for part in parts {
        let strings = part.as_string_view();
        // Equal views of one array are equal strings, so a repeated view needs no look at its bytes.
        let mut recent = [(u128::MAX, 0); 256];
        for (row, &view) in strings.views().iter().enumerate() {
            let mixed = (view as u64 ^ ((view >> 64) as u64).rotate_left(23)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let entry = &mut recent[(mixed >> 56) as usize];
            if entry.0 != view {
                let value = strings.value(row);
                let code = *known.entry(value).or_insert_with(|| {
                    values.push(value);
                    values.len() as u32 - 1
                });
                if values.len() > most {
                    return None;
                }
                *entry = (view, code);
            }
            codes.push(entry.1);
        }
    }
    let null_code = values.len() as u32;
    let values = StringViewArray::from_iter_values(values.into_iter().chain([""])).gc();
    Some(finish(parts, codes, null_code, Domain::Dictionary(values)))
}

/// Marks the NULLs and narrows the codes.
fn finish(parts: &[ArrayRef], mut codes: Vec<u32>, null_code: u32, domain: Domain) -> Coded {
    let mut start = 0;
    for part in parts {
        if let Some(nulls) = part.nulls() {
            (!nulls.inner()).set_indices().for_each(|row| codes[start + row] = null_code);
        }
        start += part.len();
    }
    let codes = match null_code {
        ..=0xFF => Codes::U8(codes.iter().map(|&code| code as u8).collect()),
        0x100..=0xFFFF => Codes::U16(codes.iter().map(|&code| code as u16).collect()),
        _ => Codes::U32(codes),
    };
    Coded { codes, domain, null_code, has_nulls: parts.iter().any(|part| part.null_count() > 0) }
}

#[cfg(test)]
mod tests {
    use arrow::array::UInt32Array;
    use arrow::compute::take;
    use common::{HiveType, Value};
    use rand::prelude::*;

    use super::super::Rows;
    use super::*;

    #[test]
    fn every_encoding_gives_back_its_values() {
        let mut random = StdRng::seed_from_u64(7);
        let types = [HiveType::SmallInt, HiveType::Date, HiveType::BigInt, HiveType::Timestamp, HiveType::String];
        for (ty, span) in itertools::iproduct!(&types, [1, 255, 256, 65_535, 65_536, 1 << 32, i64::MAX]) {
            let mut value = |row: usize| {
                let number = if row < 2 { row as i64 * (span - 1) } else { random.random_range(0..span) } - span / 2;
                match ty {
                    _ if row % 7 == 6 => Value::Null,
                    HiveType::Timestamp => Value::Wide(i128::from(number) - (1 << 66)),
                    HiveType::String => Value::Text(number.to_string().repeat(row % 2 * 5)),
                    _ => Value::Int(number),
                }
            };
            let values: Vec<_> = (0..3000).map(&mut value).collect();
            let array = Value::to_array(ty, &values.iter().collect::<Vec<_>>());
            let column = Column::encode(&[array.slice(0, 1001), array.slice(1001, 1999)]).unwrap();
            assert_eq!(&column.gather(&Rows::Range(5..3000)).unwrap(), &array.slice(5, 2995), "{ty} {span}");
            let rows = UInt32Array::from_iter_values((0..3000).step_by(3));
            let expected = take(&array, &rows, None).unwrap();
            assert_eq!(&column.gather(&Rows::Picked(rows)).unwrap(), &expected, "{ty} {span}");
        }
    }
}
