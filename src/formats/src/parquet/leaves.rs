//! What a leaf column's physical values mean.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::cast;
use arrow::datatypes::*;
use common::{Error, HiveType, MAX_NARROW_PRECISION, MAX_PRECISION, NANOS_PER_DAY, NANOS_TYPE, Result, Value};
use parquet::basic::{ConvertedType, LogicalType, SortOrder, TimeUnit as Unit, Type as Physical};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescriptor;

use crate::arrays::build::lossy_text;
use crate::binary::big_endian;
use crate::calendar::{Clock, EPOCH_JULIAN_DAY, FIRST_GREGORIAN_DAY};

/// The type that a leaf is read as, on its way to `wanted`.
pub(super) fn stored_type(leaf: &ColumnDescriptor, wanted: &HiveType) -> Result<HiveType> {
    use ConvertedType::*;
    Ok(match (leaf.physical_type(), leaf.converted_type()) {
        _ if leaf.logical_type_ref() == Some(&LogicalType::Unknown) => HiveType::Void,
        (_, DECIMAL) => match (u8::try_from(leaf.type_precision()), u8::try_from(leaf.type_scale())) {
            (Ok(precision @ ..=MAX_PRECISION), Ok(scale)) => HiveType::Decimal(precision, scale),
            _ => return Err(Error::unsupported("Parquet decimals of more than 38 digits")),
        },
        (Physical::BOOLEAN, _) => HiveType::Boolean,
        (Physical::INT32, DATE) => HiveType::Date,
        (Physical::INT32, _) if *wanted == HiveType::Date => HiveType::Date,
        (Physical::INT32, _) => HiveType::Int,
        (Physical::INT64, _) => match time_unit(leaf) {
            Some((_, is_instant)) if !wanted.is_numeric() => {
                if is_instant || *wanted == HiveType::TimestampLocalTz {
                    HiveType::TimestampLocalTz
                } else {
                    HiveType::Timestamp
                }
            }
            _ => HiveType::BigInt,
        },
        (Physical::INT96, _) if *wanted == HiveType::TimestampLocalTz => HiveType::TimestampLocalTz,
        (Physical::INT96, _) => HiveType::Timestamp,
        (Physical::FLOAT, _) => HiveType::Float,
        (Physical::DOUBLE, _) => HiveType::Double,
        (Physical::BYTE_ARRAY, _) if *wanted != HiveType::Binary => HiveType::String,
        (Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY, _) => HiveType::Binary,
    })
}

/// Of a 64-bit timestamp: the nanoseconds in its unit, and whether it is an instant.
fn time_unit(leaf: &ColumnDescriptor) -> Option<(i128, bool)> {
    match (leaf.logical_type_ref(), leaf.converted_type()) {
        (Some(LogicalType::Timestamp(time)), _) => {
            let nanos = match time.unit {
                Unit::MILLIS => 1_000_000,
                Unit::MICROS => 1000,
                Unit::NANOS => 1,
            };
            Some((nanos, time.is_adjusted_to_u_t_c))
        }
        (_, ConvertedType::TIMESTAMP_MILLIS) => Some((1_000_000, true)),
        (_, ConvertedType::TIMESTAMP_MICROS) => Some((1000, true)),
        _ => None,
    }
}

fn is_unsigned(leaf: &ColumnDescriptor) -> bool {
    use ConvertedType::*;
    matches!(leaf.converted_type(), UINT_8 | UINT_16 | UINT_32 | UINT_64)
}

/// Makes an array of [`stored_type`] from one of the physical type.
pub(super) fn interpret(array: ArrayRef, leaf: &ColumnDescriptor, ty: &HiveType, clock: &Clock) -> Result<ArrayRef> {
    Ok(match (ty, array.data_type()) {
        (HiveType::Void, _) => new_null_array(&DataType::Null, array.len()),
        (HiveType::Decimal(..), _) => decimals(&array, ty)?,
        (HiveType::Date, _) => {
            clock.dates(Arc::new(array.as_primitive::<Int32Type>().reinterpret_cast::<Date32Type>()))
        }
        (HiveType::Timestamp | HiveType::TimestampLocalTz, DataType::Int64) => {
            let (unit, _) = time_unit(leaf).expect("the type came from the unit");
            let nanos = array.as_primitive::<Int64Type>().unary::<_, Decimal128Type>(|count| i128::from(count) * unit);
            Arc::new(nanos.with_data_type(NANOS_TYPE))
        }
        (HiveType::Timestamp | HiveType::TimestampLocalTz, _) => {
            let nanos = Decimal128Array::from_unary(array.as_fixed_size_binary(), |bytes| {
                let time = i64::from_le_bytes(*bytes.first_chunk().expect("INT96 has twelve bytes"));
                let day = i32::from_le_bytes(*bytes.last_chunk().expect("INT96 has twelve bytes"));
                (i128::from(day) - i128::from(EPOCH_JULIAN_DAY)) * NANOS_PER_DAY + i128::from(time)
            });
            let nanos = Arc::new(nanos.with_data_type(NANOS_TYPE));
            if *ty == HiveType::Timestamp { clock.timestamps(nanos) } else { nanos }
        }
        // As in Hive, an unsigned number whose top bit is set is NULL.
        (HiveType::Int, _) if is_unsigned(leaf) => {
            Arc::new(array.as_primitive::<Int32Type>().unary_opt::<_, Int32Type>(|value| (value >= 0).then_some(value)))
        }
        (HiveType::BigInt, _) if is_unsigned(leaf) => {
            Arc::new(array.as_primitive::<Int64Type>().unary_opt::<_, Int64Type>(|value| (value >= 0).then_some(value)))
        }
        (HiveType::String, DataType::Binary) => Arc::new(lossy_text(BinaryViewArray::from(array.as_binary::<i32>()))),
        (HiveType::Binary, DataType::Binary | DataType::FixedSizeBinary(_)) => {
            cast(&cast(&array, &DataType::Binary)?, &DataType::BinaryView)?
        }
        _ => array,
    })
}

fn decimals(array: &ArrayRef, ty: &HiveType) -> Result<ArrayRef> {
    let is_narrow = matches!(ty, HiveType::Decimal(..=MAX_NARROW_PRECISION, _));
    let narrow = |values: Decimal64Array| Ok(Arc::new(values.with_data_type(ty.arrow())) as ArrayRef);
    let wide: Decimal128Array = match array.data_type() {
        DataType::Int32 => return narrow(array.as_primitive::<Int32Type>().unary(i64::from)),
        DataType::Int64 => return narrow(array.as_primitive::<Int64Type>().reinterpret_cast()),
        &DataType::FixedSizeBinary(width @ 1..=8) if is_narrow => {
            let (values, width) = (array.as_fixed_size_binary(), width as usize);
            let bytes = values.value_data();
            let value = |row: usize| match bytes[row * width..].first_chunk() {
                Some(word) => i64::from_be_bytes(*word) >> (64 - 8 * width),
                None => big_endian(values.value(row)).unwrap_or_default() as i64,
            };
            return narrow(Decimal64Array::new((0..values.len()).map(value).collect(), values.nulls().cloned()));
        }
        DataType::FixedSizeBinary(_) => array.as_fixed_size_binary().iter().map(|bytes| big_endian(bytes?)).collect(),
        _ => cast(array, &DataType::BinaryView)?.as_binary_view().iter().map(|bytes| big_endian(bytes?)).collect(),
    };
    if is_narrow { narrow(wide.unary(|value| value as i64)) } else { Ok(Arc::new(wide.with_data_type(ty.arrow()))) }
}

/// A chunk's minimum and maximum, where they can be trusted. Those of floating-point numbers leave out NaN.
pub(super) fn bounds(chunk: &ColumnChunkMetaData, ty: &HiveType, clock: &Clock) -> Option<(Value, Value)> {
    let (statistics, leaf) = (chunk.statistics()?, chunk.column_descr());
    let (min, max) = match statistics {
        Statistics::Int32(it) => (i64::from(*it.min_opt()?), i64::from(*it.max_opt()?)),
        Statistics::Int64(it) => (*it.min_opt()?, *it.max_opt()?),
        // The older fields compared bytes as signed numbers.
        Statistics::ByteArray(_) | Statistics::FixedLenByteArray(_) if !statistics.is_min_max_deprecated() => {
            let value = |bytes: &[u8]| match ty {
                HiveType::Decimal(..) => big_endian(bytes).map(Value::Wide),
                HiveType::String if leaf.sort_order() == SortOrder::UNSIGNED => {
                    Some(Value::Text(str::from_utf8(bytes).ok()?.to_owned()))
                }
                _ => None,
            };
            return Some((value(statistics.min_bytes_opt()?)?, value(statistics.max_bytes_opt()?)?));
        }
        _ => return None,
    };
    let wide = |unit: i128| (Value::Wide(i128::from(min) * unit), Value::Wide(i128::from(max) * unit));
    match ty {
        _ if min > max || is_unsigned(leaf) => None,
        HiveType::Date if clock.hybrid_dates && min < FIRST_GREGORIAN_DAY.into() => None,
        HiveType::Int | HiveType::BigInt | HiveType::Date => Some((Value::Int(min), Value::Int(max))),
        HiveType::Decimal(..) => Some(wide(1)),
        HiveType::Timestamp | HiveType::TimestampLocalTz => Some(wide(time_unit(leaf)?.0)),
        _ => None,
    }
}
