//! To and from text.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::ArrowNativeType;
use common::text::{self, parse_decimal, parse_int, trim, truncate_chars};
use common::{HiveType, MAX_NARROW_PRECISION, NANOS_PER_DAY};
use jiff::tz::TimeZone;

use crate::registry::{Args, Datum};
use crate::vector;

/// From any type to STRING, VARCHAR or CHAR.
pub(super) fn print(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: &TimeZone) -> ArrayRef {
    let whole: ArrayRef = match from {
        _ if from.is_text() => array.clone(),
        HiveType::Boolean => {
            let words = array.as_boolean().iter().map(|value| Some(if value? { "TRUE" } else { "FALSE" }));
            Arc::new(words.collect::<StringViewArray>())
        }
        _ => Arc::new(text::result_text(array, from, zone)),
    };
    let fits = |limit: u32| whole.as_string_view().lengths().all(|bytes| bytes <= limit);
    let args = Args { values: &[Datum::column(whole.clone())], rows: whole.len() };
    match (from, to) {
        (HiveType::Char(shorter), HiveType::Char(limit)) if shorter <= limit => whole,
        (_, &HiveType::Char(n)) => args.slices(0, |_, it| Some(truncate_chars(it, n as usize).trim_end_matches(' '))),
        (_, &HiveType::Varchar(n)) if !fits(n) => args.slices(0, |_, it| Some(truncate_chars(it, n as usize))),
        _ => whole,
    }
}

/// From text to any other primitive type.
pub(super) fn parse(array: &StringViewArray, to: &HiveType, zone: &TimeZone) -> ArrayRef {
    fn each<T: ArrowNativeType>(
        array: &StringViewArray,
        to: &HiveType,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> ArrayRef {
        let value = |row| if array.is_valid(row) { parse(array.value(row).as_bytes()) } else { None };
        let (values, nulls) = vector::collect_optional(array.len(), value);
        vector::array(&to.arrow(), values, nulls)
    }
    fn integer<T: TryFrom<i64>>(bytes: &[u8]) -> Option<T> {
        parse_int(trim(bytes))?.try_into().ok()
    }
    match *to {
        HiveType::Boolean => {
            let is_false = |it: &str| ["", "false", "no", "off", "0"].iter().any(|no| no.eq_ignore_ascii_case(it));
            Arc::new(BooleanArray::from_unary(array, |it| !is_false(it)))
        }
        HiveType::TinyInt => each(array, to, integer::<i8>),
        HiveType::SmallInt => each(array, to, integer::<i16>),
        HiveType::Int => each(array, to, integer::<i32>),
        HiveType::BigInt => each(array, to, integer::<i64>),
        HiveType::Float => each(array, to, text::parse_float),
        HiveType::Double => each(array, to, text::parse_double),
        HiveType::Decimal(precision @ ..=MAX_NARROW_PRECISION, scale) => {
            each(array, to, |bytes| Some(parse_decimal(bytes, precision, scale)? as i64))
        }
        HiveType::Decimal(precision, scale) => each(array, to, |bytes| parse_decimal(bytes, precision, scale)),
        HiveType::Binary => Arc::new(array.clone().to_binary_view()),
        HiveType::Date => each(array, to, text::parse_date),
        HiveType::Timestamp => {
            let midnight = |bytes: &[u8]| Some(i128::from(text::parse_date(bytes)?) * NANOS_PER_DAY);
            each(array, to, |bytes| text::parse_timestamp(bytes).or_else(|| midnight(bytes)))
        }
        HiveType::TimestampLocalTz => each(array, to, |bytes| text::parse_timestamp_tz(bytes, zone)),
        HiveType::IntervalYearMonth => each(array, to, text::parse_interval_year_month),
        HiveType::IntervalDayTime => each(array, to, text::parse_interval_day_time),
        _ => unreachable!("text is not parsed as {to}"),
    }
}
