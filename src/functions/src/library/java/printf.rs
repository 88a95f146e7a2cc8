//! The formats of `java.util.Formatter`: `%[position$][flags][width][.precision]conversion`.

use arrow::array::AsArray;
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use common::text::{RowWriter, row_writer, truncate_chars};
use common::{Error, HiveType, Result, Value};
use itertools::Itertools;
use jiff::tz::TimeZone;

use super::digits::{Digits, Rounding};
use crate::library::output::{MAX_VALUE_BYTES, Output};
use crate::library::strings::char_count;
use crate::registry::Datum;

/// A column of values to be formatted.
pub struct Argument<'a> {
    datum: &'a Datum,
    nulls: Option<NullBuffer>,
    text: RowWriter<'a>,
}

impl<'a> Argument<'a> {
    pub fn new(datum: &'a Datum, ty: &'a HiveType, zone: &'a TimeZone) -> Self {
        Self { datum, nulls: datum.array.logical_nulls(), text: row_writer(&datum.array, ty, zone) }
    }
}

#[derive(Default)]
struct Specifier {
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<usize>,
    conversion: u8,
}

enum Part {
    Text(String),
    Value(Specifier),
}

pub struct Template(Vec<Part>);

fn take_while<'a>(rest: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.len() - rest.trim_start_matches(wanted).len());
    taken
}

fn take_number(rest: &mut &str) -> Option<usize> {
    let digits = take_while(rest, |c| c.is_ascii_digit());
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

impl Template {
    /// Also checks that there is an argument of a fitting type for each specifier.
    pub fn new(format: &str, types: &[HiveType]) -> Result<Self> {
        let fault = |cause: &str| Error::execution(format!("The format '{format}' {cause}"));
        let (mut parts, mut rest, mut next, mut last) = (Vec::new(), format, 0.., None);
        loop {
            parts.push(Part::Text(take_while(&mut rest, |c| c != '%').to_owned()));
            let Some(after) = rest.strip_prefix('%') else { return Ok(Self(parts)) };
            rest = after;
            let position = take_number(&mut rest).filter(|_| rest.starts_with('$'));
            rest = if position.is_some() { &rest[1..] } else { after };
            let mut specifier = Specifier::read(&mut rest).ok_or_else(|| fault("has an unfinished or oversized %"))?;
            let conversion = char::from(specifier.conversion);
            if let '%' | 'n' = conversion {
                parts.push(Part::Text(if conversion == 'n' { "\n" } else { "%" }.to_owned()));
                continue;
            }
            last = match position {
                _ if specifier.has('<') => last,
                Some(position) => position.checked_sub(1),
                None => next.next(),
            };
            specifier.argument = last.filter(|it| *it < types.len()).ok_or_else(|| fault("needs more arguments"))?;
            let ty = &types[specifier.argument];
            let fits = match conversion {
                's' | 'S' | 'b' | 'B' => true,
                'h' | 'H' => ty.is_numeric() || ty.is_text() || *ty == HiveType::Boolean,
                'd' | 'o' | 'x' | 'X' | 'c' | 'C' => ty.is_integer(),
                'f' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A' => ty.is_floating(),
                _ => return Err(fault(&format!("has the unknown or unsupported conversion %{conversion}"))),
            };
            if !fits && *ty != HiveType::Void {
                return Err(fault(&format!("cannot write a value of type {ty} with %{conversion}")));
            }
            parts.push(Part::Value(specifier));
        }
    }

    pub fn write(&self, out: &mut Output, arguments: &[Argument], row: usize, digits: &mut Digits) -> Option<()> {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => out.push(text),
            Part::Value(specifier) => specifier.write(out, &arguments[specifier.argument], row, digits),
        })
    }
}

impl Specifier {
    fn read(rest: &mut &str) -> Option<Self> {
        let flags = take_while(rest, |c| "-#+ 0,(<".contains(c)).to_owned();
        let width = take_number(rest).unwrap_or(0);
        let precision = if take_while(rest, |c| c == '.').is_empty() { None } else { Some(take_number(rest)?) };
        let conversion = rest.bytes().next().filter(u8::is_ascii)?;
        *rest = &rest[1..];
        let modest = width.max(precision.unwrap_or(0)) <= MAX_VALUE_BYTES;
        modest.then_some(Self { argument: 0, flags, width, precision, conversion })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.bytes().any(|it| it == flag as u8)
    }

    fn write(&self, out: &mut Output, argument: &Argument, row: usize, digits: &mut Digits) -> Option<()> {
        let (start, row, array) = (out.bytes.len(), argument.datum.index(row), &argument.datum.array);
        let is_null = argument.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
        out.room(self.width.max(self.precision.unwrap_or(0)))?;
        match self.conversion.to_ascii_lowercase() {
            b'b' => out.push_display(!is_null && Value::from_array(array, row) != Value::Boolean(false))?,
            _ if is_null => out.push("null")?,
            b's' if *array.data_type() == DataType::BinaryView => {
                let bytes = array.as_binary_view().value(row).iter();
                out.push_display(bytes.format_with(" ", |byte, write| write(&format_args!("{byte:02x}"))))?;
            }
            b's' => (argument.text)(row, &mut out.bytes),
            b'h' => {
                out.push_display(format_args!("{:x}", hash_code(&Value::from_array(array, row), array.data_type())))?
            }
            b'c' => out.push_char(char::from_u32(Value::from_array(array, row).as_int()? as u32).unwrap_or('?'))?,
            conversion => {
                let bits = 8 * array.data_type().primitive_width()? as u32;
                self.write_number(out, conversion, &Value::from_array(array, row), bits, digits)?;
                return self.justify(out, start);
            }
        }
        if self.precision.is_some() || !out.bytes[start..].is_ascii() {
            let text = String::from_utf8_lossy(&out.bytes.split_off(start)).into_owned();
            let text = truncate_chars(&text, self.precision.unwrap_or(usize::MAX));
            if self.conversion.is_ascii_uppercase() { out.push(text.to_uppercase()) } else { out.push(text) }?;
        }
        self.justify(out, start)
    }

    /// Gives what was written from `start` on its case and its width.
    fn justify(&self, out: &mut Output, start: usize) -> Option<()> {
        if self.conversion.is_ascii_uppercase() {
            out.bytes[start..].make_ascii_uppercase();
        }
        if self.width > 0 {
            let missing = self.width.saturating_sub(char_count(str::from_utf8(&out.bytes[start..]).ok()?));
            let at = if self.has('-') { out.bytes.len() } else { start };
            out.bytes.splice(at..at, std::iter::repeat_n(b' ', missing));
        }
        Some(())
    }

    fn write_number(
        &self,
        out: &mut Output,
        conversion: u8,
        value: &Value,
        bits: u32,
        digits: &mut Digits,
    ) -> Option<()> {
        let (start, unsigned) = (out.bytes.len(), value.as_int().unwrap_or(0) as u64 & (u64::MAX >> (64 - bits)));
        match *value {
            Value::Float(value) if value.is_nan() => return out.push("NaN"),
            Value::Float(value) => digits.set_double(value),
            _ => digits.set_decimal(value.as_int()?.into(), 0),
        }
        let (before, after) = match conversion {
            b'x' => (if self.has('#') { "0x" } else { "" }, ""),
            b'o' => (if self.has('#') { "0" } else { "" }, ""),
            _ if digits.negative => {
                if self.has('(') {
                    ("(", ")")
                } else {
                    ("-", "")
                }
            }
            _ => (
                if self.has('+') {
                    "+"
                } else if self.has(' ') {
                    " "
                } else {
                    ""
                },
                "",
            ),
        };
        out.push(before)?;
        match conversion {
            _ if digits.special().is_some() => return out.push("Infinity").and(out.push(after)),
            b'x' => out.push_display(format_args!("{unsigned:x}")),
            b'o' => out.push_display(format_args!("{unsigned:o}")),
            b'a' => write_hexadecimal(out, value.as_float()?.abs()),
            _ => self.write_decimal(out, conversion, digits),
        }?;
        out.push(after)?;
        if self.has('0') {
            let (at, missing) = (start + before.len(), self.width.saturating_sub(out.bytes.len() - start));
            out.bytes.splice(at..at, std::iter::repeat_n(b'0', missing));
        }
        Some(())
    }

    fn write_decimal(&self, out: &mut Output, conversion: u8, digits: &mut Digits) -> Option<()> {
        let precision = self.precision.unwrap_or(6) as i32;
        let (places, scientific) = match conversion {
            b'd' => (0, false),
            b'g' => {
                let significant = precision.max(1);
                digits.round(significant - digits.point, Rounding::HalfUp);
                let whole = if digits.is_zero() { 1 } else { digits.point };
                if (-3..=significant).contains(&whole) { (significant - whole, false) } else { (significant - 1, true) }
            }
            _ => (precision, conversion == b'e'),
        };
        let exponent = scientific.then(|| digits.normalize(1, places, Rounding::HalfUp));
        digits.round(places, Rounding::HalfUp);
        digits.write_whole(out, 1, if self.has(',') { 3 } else { 0 });
        digits.write_fraction(out, places as usize);
        exponent.map_or(Some(()), |exponent| out.push_display(format_args!("e{exponent:+03}")))
    }
}

/// What `hashCode` gives for the Java object that holds a value.
fn hash_code(value: &Value, ty: &DataType) -> i32 {
    let fold = |bits: u64| (bits ^ bits >> 32) as i32;
    match (value, ty) {
        (&Value::Int(number), DataType::Int64) => fold(number as u64),
        (&Value::Int(number), _) => number as i32,
        (&Value::Float(number), DataType::Float32) => (number as f32).to_bits() as i32,
        (&Value::Float(number), _) => fold(number.to_bits()),
        (Value::Text(text), _) => {
            text.encode_utf16().fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()))
        }
        (Value::Boolean(true), _) => 1231,
        _ => 1237,
    }
}

/// Like `0x1.8p1`.
fn write_hexadecimal(out: &mut Output, value: f64) -> Option<()> {
    let (biased, fraction) = ((value.to_bits() >> 52) as i32, format!("{:013x}", value.to_bits() & ((1 << 52) - 1)));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) - 1023 };
    let fraction = &fraction[..fraction.trim_end_matches('0').len().max(1)];
    out.push_display(format_args!("0x{}.{fraction}p{exponent}", biased.min(1)))
}
