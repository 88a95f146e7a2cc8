//! Key columns to lanes of 64-bit integers, and back.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::compute::{concat, take};
use arrow::datatypes::*;
use arrow::row::{RowConverter, SortField};
use common::Result;

use super::interner::Interner;

/// Strings up to this long are their own number, which is not negative; longer ones are `-1 - interned number`.
const SHORT_STRING: u32 = 7;
/// Stands for a long string that the interner has never seen.
const UNKNOWN_STRING: i64 = i64::MIN;
/// From this many strings on, few repeat within a batch and the interner no longer fits the processor's cache.
const MANY_STRINGS: usize = 2048;

#[derive(Clone)]
pub struct Lane {
    /// Arbitrary under a NULL.
    pub values: ScalarBuffer<i64>,
    pub nulls: Option<NullBuffer>,
}

impl Lane {
    pub fn new(values: ScalarBuffer<i64>, source: &dyn Array) -> Self {
        Self { values, nulls: source.logical_nulls().filter(|nulls| nulls.null_count() > 0) }
    }

    /// The smallest and largest value that is not NULL.
    pub fn range(&self) -> Option<(i64, i64)> {
        let widen = |(low, high): (i64, i64), value: i64| (low.min(value), high.max(value));
        let (low, high) = match &self.nulls {
            None => extremes(&self.values),
            Some(nulls) => nulls.valid_indices().map(|row| self.values[row]).fold((i64::MAX, i64::MIN), widen),
        };
        (low <= high).then_some((low, high))
    }
}

#[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512vl+avx512dq", "x86_64+avx2"))]
fn extremes(values: &[i64]) -> (i64, i64) {
    values.iter().fold((i64::MAX, i64::MIN), |(low, high), &value| (low.min(value), high.max(value)))
}

/// The lanes of a fixed-width column, ordered as its values are: two for 128 bits, else one.
pub fn number_lanes(array: &ArrayRef) -> Option<Vec<Lane>> {
    fn widen<T: ArrowPrimitiveType>(array: &dyn Array, to: impl Fn(T::Native) -> i64) -> ScalarBuffer<i64> {
        array.as_primitive::<T>().values().iter().map(|&value| to(value)).collect()
    }
    let values = match array.data_type() {
        DataType::Null => vec![0; array.len()].into(),
        DataType::Boolean => array.as_boolean().values().iter().map(i64::from).collect(),
        DataType::Int8 => widen::<Int8Type>(array, i64::from),
        DataType::Int16 => widen::<Int16Type>(array, i64::from),
        DataType::Int32 => widen::<Int32Type>(array, i64::from),
        DataType::Date32 => widen::<Date32Type>(array, i64::from),
        DataType::Int64 => array.as_primitive::<Int64Type>().values().clone(),
        DataType::Decimal64(..) => array.as_primitive::<Decimal64Type>().values().clone(),
        DataType::Float32 => widen::<Float32Type>(array, |value| float_number(value.into())),
        DataType::Float64 => widen::<Float64Type>(array, float_number),
        DataType::Decimal128(..) => {
            // The low half is signed, so the high half is zero for every value that fits 64 bits.
            let high = widen::<Decimal128Type>(array, |value| (value.wrapping_sub((value as i64).into()) >> 64) as i64);
            let low = widen::<Decimal128Type>(array, |value| value as i64);
            return Some(vec![Lane::new(high, array), Lane::new(low, array)]);
        }
        _ => return None,
    };
    Some(vec![Lane::new(values, array)])
}

/// In Hive -0.0 equals 0.0, and NaN equals itself and is above every number.
fn float_number(value: f64) -> i64 {
    flip_negative(if value.is_nan() { f64::NAN.abs() } else { value + 0.0 }.to_bits() as i64)
}

/// Between a float's bits and an integer of the same order, in either direction.
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// Any column that is not fixed-width as bytes, equal exactly where the values are.
pub fn key_bytes(array: &ArrayRef) -> Result<BinaryViewArray> {
    Ok(match array.data_type() {
        DataType::Utf8View => array.as_string_view().clone().to_binary_view(),
        DataType::BinaryView => array.as_binary_view().clone(),
        _ => {
            let array = functions::comparable(array);
            let rows = RowConverter::new(vec![SortField::new(array.data_type().clone())])?.convert_columns(&[array])?;
            BinaryViewArray::from_iter_values(rows.iter().map(|row| row.data()))
        }
    })
}

/// Turns one key column into lanes, and remembers what it needs to turn them back.
pub struct KeyCoder {
    data_type: DataType,
    strings: Interner,
    /// For a nested type: the value of each interned number, since its bytes do not give it back.
    originals: Vec<ArrayRef>,
}

impl KeyCoder {
    pub fn new(data_type: DataType) -> Self {
        Self { data_type, strings: Interner::default(), originals: Vec::new() }
    }

    pub fn lane_count(&self) -> usize {
        if matches!(self.data_type, DataType::Decimal128(..)) { 2 } else { 1 }
    }

    pub fn memory(&self) -> usize {
        self.strings.memory() * if self.data_type.is_nested() { 2 } else { 1 }
    }

    pub fn encode(&mut self, array: &ArrayRef) -> Result<Vec<Lane>> {
        if let Some(lanes) = number_lanes(array) {
            return Ok(lanes);
        }
        let bytes = key_bytes(array)?;
        let values = if self.data_type.is_nested() {
            self.intern_nested(array, &bytes)?
        } else {
            string_numbers(&bytes, &mut self.strings, |strings, value, hash| Some(strings.intern(value, hash)))
        };
        Ok(vec![Lane::new(values, array)])
    }

    /// As [`Self::encode`], but a value that was never encoded gets a number that no encoded value has.
    pub fn look_up(&self, array: &ArrayRef) -> Result<Vec<Lane>> {
        if let Some(lanes) = number_lanes(array) {
            return Ok(lanes);
        }
        let bytes = key_bytes(array)?;
        let values = if self.data_type.is_nested() {
            let find = |value| self.strings.find(value, self.strings.hash(value));
            bytes.iter().map(|value| value.and_then(find).map_or(UNKNOWN_STRING, |number| number as i64)).collect()
        } else {
            string_numbers(&bytes, &self.strings, |strings, value, hash| strings.find(value, hash))
        };
        Ok(vec![Lane::new(values, array)])
    }

    fn intern_nested(&mut self, array: &ArrayRef, bytes: &BinaryViewArray) -> Result<ScalarBuffer<i64>> {
        let mut first_rows = Vec::new();
        let mut intern = |row: usize| {
            let known = self.strings.count();
            let number = self.strings.intern(bytes.value(row), self.strings.hash(bytes.value(row)));
            first_rows.extend((number == known).then_some(row as u32));
            number as i64
        };
        let values = (0..bytes.len()).map(&mut intern).collect();
        self.originals.push(formats::cache::compact(&take(array, &UInt32Array::from(first_rows), None)?));
        Ok(values)
    }

    /// The column of lanes that [`Self::encode`] made and that hold at least one row.
    pub fn decode(&self, lanes: &[Lane]) -> Result<ArrayRef> {
        let Lane { values, nulls } = lanes[0].clone();
        fn narrow<T: ArrowPrimitiveType>(lane: &Lane, to: impl Fn(i64) -> T::Native) -> ArrayRef {
            Arc::new(PrimitiveArray::<T>::new(lane.values.iter().map(|&it| to(it)).collect(), lane.nulls.clone()))
        }
        let float = |number| f64::from_bits(flip_negative(number) as u64);
        Ok(match &self.data_type {
            DataType::Null => Arc::new(NullArray::new(values.len())),
            DataType::Boolean => Arc::new(BooleanArray::new(values.iter().map(|&value| value != 0).collect(), nulls)),
            DataType::Int8 => narrow::<Int8Type>(&lanes[0], |value| value as i8),
            DataType::Int16 => narrow::<Int16Type>(&lanes[0], |value| value as i16),
            DataType::Int32 => narrow::<Int32Type>(&lanes[0], |value| value as i32),
            DataType::Date32 => narrow::<Date32Type>(&lanes[0], |value| value as i32),
            DataType::Int64 => Arc::new(Int64Array::new(values, nulls)),
            DataType::Float32 => narrow::<Float32Type>(&lanes[0], |value| float(value) as f32),
            DataType::Float64 => narrow::<Float64Type>(&lanes[0], float),
            ty @ DataType::Decimal64(..) => Arc::new(Decimal64Array::new(values, nulls).with_data_type(ty.clone())),
            ty @ DataType::Decimal128(..) => {
                let halves = values.iter().zip(&lanes[1].values);
                let values = halves.map(|(&high, &low)| (i128::from(high) << 64).wrapping_add(low.into())).collect();
                Arc::new(Decimal128Array::new(values, nulls).with_data_type(ty.clone()))
            }
            DataType::BinaryView => Arc::new(self.decode_strings(&lanes[0])),
            // SAFETY: these are whole strings that came from UTF-8 arrays.
            DataType::Utf8View => Arc::new(unsafe { self.decode_strings(&lanes[0]).to_string_view_unchecked() }),
            _ => {
                let originals = concat(&self.originals.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
                take(&originals, &Int64Array::new(values, nulls), None)?
            }
        })
    }

    fn decode_strings(&self, lane: &Lane) -> BinaryViewArray {
        let mut builder = BinaryViewBuilder::with_capacity(lane.values.len());
        for (row, &number) in lane.values.iter().enumerate() {
            if lane.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                builder.append_null();
            } else if number >= 0 {
                builder.append_value(&(number >> 3).to_le_bytes()[..(number & 7) as usize]);
            } else {
                builder.append_value(self.strings.value(!number as usize));
            }
        }
        builder.finish()
    }
}

fn string_numbers<I: std::borrow::Borrow<Interner>>(
    array: &BinaryViewArray,
    mut interner: I,
    number: impl Fn(&mut I, &[u8], u32) -> Option<usize>,
) -> ScalarBuffer<i64> {
    let views = &array.views()[..];
    let is_long = |view: u128| view as u32 > SHORT_STRING;
    let mut longest = 0;
    let short_number = |&view: &u128| {
        longest |= view as u32;
        (((view >> 32) as u64) << 3 | (view as u64 & 7)) as i64
    };
    let mut numbers: Vec<i64> = views.iter().map(short_number).collect();
    if longest <= SHORT_STRING {
        return numbers.into();
    }
    let long_number = |found: Option<usize>| found.map_or(UNKNOWN_STRING, |number| !(number as i64));
    if interner.borrow().count() < MANY_STRINGS {
        // Equal views of one array are equal strings, so a repeated view needs no look at its bytes.
        let mut recent = [(0, 0); 256];
        for (row, &view) in views.iter().enumerate().filter(|(_, view)| is_long(**view)) {
            let entry = &mut recent[(super::hash::mix(view as u64, (view >> 64) as u64) >> 56) as usize];
            if entry.0 != view {
                let value = array.value(row);
                let hash = interner.borrow().hash(value);
                *entry = (view, long_number(number(&mut interner, value, hash)));
            }
            numbers[row] = entry.1;
        }
    } else {
        let long_rows = (0..views.len()).filter(|&row| is_long(views[row]));
        let hashed: Vec<_> = long_rows.map(|row| (row as u32, interner.borrow().hash(array.value(row)))).collect();
        for (i, &(row, hash)) in hashed.iter().enumerate() {
            if let Some(&(_, ahead)) = hashed.get(i + 12) {
                interner.borrow().prefetch(ahead);
            }
            numbers[row as usize] = long_number(number(&mut interner, array.value(row as usize), hash));
        }
    }
    numbers.into()
}
