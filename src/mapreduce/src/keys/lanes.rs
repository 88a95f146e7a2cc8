//! Key columns to lanes of 64-bit integers, and back.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, ScalarBuffer};
use arrow::compute::{concat, take};
use arrow::datatypes::*;
use arrow::row::{RowConverter, SortField};
use common::Result;

use super::interner::Interner;
use super::memo::Memo;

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
    memo: Memo,
    /// For a nested type: the value of each interned number, since its bytes do not give it back.
    originals: Vec<ArrayRef>,
}

impl KeyCoder {
    pub fn new(data_type: DataType) -> Self {
        Self { data_type, strings: Interner::default(), memo: Memo::default(), originals: Vec::new() }
    }

    pub fn lane_count(&self) -> usize {
        if matches!(self.data_type, DataType::Decimal128(..)) { 2 } else { 1 }
    }

    pub fn memory(&self) -> usize {
        self.memo.memory() + self.strings.memory() * if self.data_type.is_nested() { 2 } else { 1 }
    }

    pub fn encode(&mut self, array: &ArrayRef) -> Result<Vec<Lane>> {
        if let Some(lanes) = number_lanes(array) {
            return Ok(lanes);
        }
        let mut first_rows = Vec::new();
        let numbers = self.memo.numbers(&key_bytes(array)?, &mut self.strings, |strings, wanted| {
            let known = strings.count();
            let number = strings.intern(wanted);
            first_rows.extend((number as usize == known).then_some(wanted.row as u32));
            number
        });
        if self.data_type.is_nested() {
            self.originals.push(formats::cache::compact(&take(array, &UInt32Array::from(first_rows), None)?));
        }
        Ok(vec![Lane::new(numbers.into(), array)])
    }

    /// As [`Self::encode`], but a value that was never encoded gets a number that no encoded value has.
    pub fn look_up(&self, array: &ArrayRef) -> Result<Vec<Lane>> {
        if let Some(lanes) = number_lanes(array) {
            return Ok(lanes);
        }
        let numbers =
            Memo::default().numbers(&key_bytes(array)?, &self.strings, |strings, wanted| strings.find(wanted));
        Ok(vec![Lane::new(numbers.into(), array)])
    }

    /// The column of lanes that [`Self::encode`] made and that hold at least one row.
    pub fn decode(self, lanes: &[Lane]) -> Result<ArrayRef> {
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
            DataType::BinaryView => take(&self.strings.into_array(), &Int64Array::new(values, nulls), None)?,
            DataType::Utf8View => {
                // SAFETY: these are whole strings that came from UTF-8 arrays.
                let strings = unsafe { self.strings.into_array().to_string_view_unchecked() };
                take(&strings, &Int64Array::new(values, nulls), None)?
            }
            _ => {
                let originals = concat(&self.originals.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
                take(&originals, &Int64Array::new(values, nulls), None)?
            }
        })
    }
}
