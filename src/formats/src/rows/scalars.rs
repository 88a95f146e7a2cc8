//! Numbers, booleans and times from text, for every textual SerDe.

use arrow::array::{ArrayRef, new_null_array};
use arrow::datatypes::{Float32Type, Float64Type};
use common::{HiveType, Result, text};

use functions::java::dates::{Dialect, Pattern};
use jiff::tz::TimeZone;

use super::Context;
use crate::arrays::build::{Span, booleans, integers, primitives, wides};
use crate::options::Options;
use common::settings::storage::EXTENDED_BOOLEANS;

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
        let (bytes, faults, zone) = (&context.data.buffer[..], &mut context.faults, &context.env.zone);
        Ok(match *ty {
            HiveType::Void => new_null_array(&ty.arrow(), spans.len()),
            HiveType::Boolean => booleans(spans, faults, |span| self.boolean(span.of(bytes)))?,
            HiveType::Float => primitives::<Float32Type>(spans, ty, faults, |span| text::parse_float(span.of(bytes))),
            HiveType::Double => primitives::<Float64Type>(spans, ty, faults, |span| match plain_number(bytes, span) {
                // Both operands are exact, so the quotient is rounded once, and rightly.
                Some((digits, scale)) if digits != 0 && digits.unsigned_abs() < 1 << 53 => {
                    Some(digits as f64 / POWERS[scale] as f64)
                }
                _ => text::parse_double(span.of(bytes)),
            }),
            HiveType::Decimal(precision, scale) => {
                let limit = 10_u64.checked_pow(precision.into()).unwrap_or(u64::MAX);
                let quickly = |span: Span| {
                    let (digits, written) = plain_number(bytes, span)?;
                    let value = digits.checked_mul(*POWERS.get((scale as usize).wrapping_sub(written))?)?;
                    (value.unsigned_abs() < limit).then_some(i128::from(value))
                };
                wides(spans, ty, faults, |span| {
                    quickly(span).or_else(|| text::parse_decimal(span.of(bytes), precision, scale))
                })
            }
            HiveType::Date => integers(spans, ty, faults, |span| text::parse_date(span.of(bytes)).map(i64::from)),
            HiveType::Timestamp => wides(spans, ty, faults, |span| self.timestamp(span.of(bytes))),
            HiveType::TimestampLocalTz => {
                wides(spans, ty, faults, |span| text::parse_timestamp_tz(span.of(bytes), zone))
            }
            HiveType::IntervalDayTime => wides(spans, ty, faults, |span| text::parse_interval_day_time(span.of(bytes))),
            HiveType::IntervalYearMonth => {
                integers(spans, ty, faults, |span| text::parse_interval_year_month(span.of(bytes)).map(i64::from))
            }
            _ => integers(spans, ty, faults, |span| match plain_number(bytes, span) {
                Some((value, 0)) => Some(value),
                _ => text::parse_int(span.of(bytes)),
            }),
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

const POWERS: [i64; 19] = {
    let mut powers = [1; 19];
    let mut exponent = 1;
    while exponent < 19 {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// The digits and scale of the usual number: a sign, at most sixteen characters, and perhaps a point between digits.
/// It reads eight bytes at once, past the value's end, so that no branch depends on the value's length.
#[inline(always)]
fn plain_number(bytes: &[u8], span: Span) -> Option<(i64, usize)> {
    let is_negative = *bytes.get(span.start())? == b'-';
    let (start, length) =
        (span.start() + usize::from(is_negative), span.length.wrapping_sub(is_negative.into()) as usize);
    let (digits, scale) = match length {
        1..=8 => eight_characters(bytes, start, length)?,
        9..=16 => {
            let (head, 0) = eight_characters(bytes, start, length - 8)? else { return None };
            let (tail, scale) = eight_characters(bytes, start + length - 8, 8)?;
            (head * if scale == 0 { POWERS[8] } else { POWERS[7] } + tail, scale)
        }
        _ => return None,
    };
    Some((if is_negative { -digits } else { digits }, scale))
}

#[inline(always)]
fn eight_characters(bytes: &[u8], start: usize, length: usize) -> Option<(i64, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    let word = u64::from_le_bytes(*bytes.get(start..)?.first_chunk()?);
    // Each byte becomes its digit's value, and the shift pads the number with leading zeros.
    let mut digits = (word ^ (EACH * 0x30)) << (64 - 8 * length);
    let others = (((digits & (EACH * 0x7f)) + EACH * 0x76) | digits) & (EACH * 0x80);
    let mut scale = 0;
    if others != 0 {
        let point = others.trailing_zeros() as usize - 7;
        scale = 7 - point / 8;
        if !others.is_power_of_two() || (digits >> point) as u8 != b'.' ^ 0x30 || scale == 0 {
            return None;
        }
        digits = digits & (u64::MAX << point << 8) | (digits & ((1 << point) - 1)) << 8;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64, scale))
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_quick_parser_agrees_with_the_general_one() {
        let mut random = StdRng::seed_from_u64(3);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let bytes: Vec<u8> =
                (0..32).map(|_| *b"012345678901234567890123456789..-:/ \xb0".choose(&mut random).unwrap()).collect();
            let span = Span::new(0, random.random_range(0..19));
            if let Some((digits, scale)) = plain_number(&bytes, span) {
                accepted += 1;
                assert_eq!(text::parse_decimal(span.of(&bytes), 38, scale as u8), Some(digits.into()));
            }
        }
        assert!(accepted > 3000);
    }
}
