//! Numbers, booleans and times from text, for every textual SerDe.

use std::sync::Arc;

use arrow::array::{ArrayRef, PrimitiveArray, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::*;
use common::settings::storage::EXTENDED_BOOLEANS;
use common::{HiveType, MAX_NARROW_PRECISION, NANOS_PER_DAY, Result, text};
use functions::java::dates::{Dialect, Pattern};
use jiff::tz::TimeZone;

use super::Context;
use super::lanes::{self, Goal, MISS};
use crate::arrays::build::{Span, booleans, integers, primitives, wides};
use crate::options::Options;

/// Where SerDes and tables differ in what they accept.
pub(super) struct Scalars {
    extended_booleans: bool,
    /// Tried in order, before the usual form.
    timestamp_formats: Vec<TimestampFormat>,
}

enum TimestampFormat {
    Millis,
    Pattern(Pattern),
}

impl Scalars {
    pub fn new(options: &Options) -> Result<Self> {
        // Commas separate the formats, unless a backslash precedes them.
        let formats = options.property("timestamp.formats").unwrap_or_default().replace("\\,", "\0");
        let format = |text: &str| match &*text.trim().to_ascii_lowercase() {
            "millis" => Some(Ok(TimestampFormat::Millis)),
            "" | "iso8601" => None,
            "rfc1123" => Some(Pattern::new("EEE, d MMM yyyy HH:mm:ss z", Dialect::Smart).map(TimestampFormat::Pattern)),
            _ => Some(Pattern::new(&text.trim().replace('\0', ","), Dialect::Smart).map(TimestampFormat::Pattern)),
        };
        let timestamp_formats = formats.split(',').filter_map(format).collect::<Result<_>>()?;
        Ok(Self { extended_booleans: options.setting(&EXTENDED_BOOLEANS), timestamp_formats })
    }

    #[inline]
    fn timestamp(&self, text: &[u8]) -> Option<i128> {
        let by_format = |format: &TimestampFormat| match format {
            TimestampFormat::Millis => Some(i128::from(text::parse_int(text)?) * 1_000_000),
            TimestampFormat::Pattern(pattern) => pattern.read(str::from_utf8(text).ok()?, &TimeZone::UTC),
        };
        self.timestamp_formats.iter().find_map(by_format).or_else(|| text::parse_timestamp(text))
    }

    /// For any primitive type but text and BINARY.
    pub fn column(&self, spans: &[Span], ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        let (bytes, zone) = (&context.data.buffer[..], &context.env.zone);
        let (quick, faults) = (|goal: Goal| (spans, lanes::parse(bytes, spans, goal)), &mut context.faults);
        Ok(match *ty {
            HiveType::TinyInt => whole_numbers::<Int8Type>(spans, ty, context),
            HiveType::SmallInt => whole_numbers::<Int16Type>(spans, ty, context),
            HiveType::Int => whole_numbers::<Int32Type>(spans, ty, context),
            HiveType::BigInt => whole_numbers::<Int64Type>(spans, ty, context),
            HiveType::Double => {
                let from_bits = |bits: i64, _| Some(f64::from_bits(bits as u64));
                quickly::<Float64Type>(quick(Goal::Double), ty, context, from_bits, &text::parse_double)
            }
            HiveType::Decimal(precision, scale) => {
                let (quick, limit) = (quick(Goal::Scaled(scale)), 10_u64.saturating_pow(precision.into()));
                let fits = |digits: i64, _| (digits.unsigned_abs() < limit).then_some(digits);
                let general = |text: &[u8]| text::parse_decimal(text, precision, scale);
                if precision <= MAX_NARROW_PRECISION {
                    quickly::<Decimal64Type>(quick, ty, context, fits, &|text| Some(general(text)? as i64))
                } else {
                    quickly::<Decimal128Type>(quick, ty, context, |digits, _| Some(digits.into()), &general)
                }
            }
            HiveType::Date => {
                quickly::<Date32Type>(quick(Goal::Days), ty, context, |days, _| Some(days as i32), &text::parse_date)
            }
            HiveType::Timestamp if self.timestamp_formats.is_empty() => {
                let date =
                    |span: &Span| if span.is_null() { *span } else { Span { length: span.length.min(10), ..*span } };
                let days = lanes::parse(bytes, &spans.iter().map(date).collect::<Vec<_>>(), Goal::Days);
                let with_time = |days: i64, span: Span| {
                    let time = lanes::time_of_day(bytes.get(span.start() + 10..span.end())?)?;
                    Some(i128::from(days) * NANOS_PER_DAY + i128::from(time))
                };
                quickly::<Decimal128Type>((spans, days), ty, context, with_time, &text::parse_timestamp)
            }
            HiveType::Timestamp => wides(spans, ty, faults, |span| self.timestamp(span.of(bytes))),
            HiveType::Boolean => booleans(spans, faults, |span| self.boolean(span.of(bytes)))?,
            HiveType::Float => primitives::<Float32Type>(spans, ty, faults, |span| text::parse_float(span.of(bytes))),
            HiveType::TimestampLocalTz => {
                wides(spans, ty, faults, |span| text::parse_timestamp_tz(span.of(bytes), zone))
            }
            HiveType::IntervalDayTime => wides(spans, ty, faults, |span| text::parse_interval_day_time(span.of(bytes))),
            HiveType::IntervalYearMonth => {
                integers(spans, ty, faults, |span| text::parse_interval_year_month(span.of(bytes)).map(i64::from))
            }
            _ => new_null_array(&ty.arrow(), spans.len()),
        })
    }

    fn boolean(&self, text: &[u8]) -> Option<bool> {
        match text {
            [b't' | b'T' | b'1'] if self.extended_booleans => Some(true),
            [b'f' | b'F' | b'0'] if self.extended_booleans => Some(false),
            _ if text.eq_ignore_ascii_case(b"true") => Some(true),
            _ => text.eq_ignore_ascii_case(b"false").then_some(false),
        }
    }
}

/// Takes the values that [`lanes`] could parse and that `accept` lets pass, and gives the others to `general`.
#[inline(always)]
fn quickly<T: ArrowPrimitiveType>(
    (spans, quick): (&[Span], Vec<i64>),
    ty: &HiveType,
    context: &mut Context,
    accept: impl Fn(i64, Span) -> Option<T::Native>,
    general: &dyn Fn(&[u8]) -> Option<T::Native>,
) -> ArrayRef {
    let (bytes, mut misses) = (&context.data.buffer[..], false);
    let value = |(&quick, &span): (&i64, &Span)| accept(quick, span).filter(|_| quick != MISS);
    let values = quick.iter().zip(spans).map(value).map(|value| {
        misses |= value.is_none();
        value.unwrap_or_default()
    });
    let mut values: Vec<_> = values.collect();
    let mut is_valid = |row: usize| {
        let span = spans[row];
        if value((&quick[row], &span)).is_some() || span.is_null() {
            return !span.is_null();
        }
        let parsed = general(span.of(bytes)).map(|parsed| values[row] = parsed);
        if parsed.is_none() && span.length > 0 {
            context.faults.add(span.start);
        }
        parsed.is_some()
    };
    let nulls = misses.then(|| NullBuffer::new(BooleanBuffer::collect_bool(spans.len(), &mut is_valid)));
    let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(ty.arrow()))
}

fn whole_numbers<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(
    spans: &[Span],
    ty: &HiveType,
    context: &mut Context,
) -> ArrayRef {
    let quick = lanes::parse(&context.data.buffer, spans, Goal::Scaled(0));
    quickly::<T>((spans, quick), ty, context, |value, _| value.try_into().ok(), &|text| {
        text::parse_int(text)?.try_into().ok()
    })
}
