//! Integers, floating-point numbers and decimals.

use std::fmt::UpperExp;
use std::io::Write;

use super::{split_sign, trim};

/// Ten to the power of the index.
pub const POWERS_OF_TEN: [i128; 39] = {
    let mut powers = [1; 39];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

#[inline]
pub fn write_int(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// Java's form: plain from 0.001 up to 10^7, else like `1.0E7`.
pub fn write_double(out: &mut Vec<u8>, value: f64) {
    write_floating(out, value, value);
}

/// As [`write_double`], with the shortest digits that identify the float.
pub fn write_float(out: &mut Vec<u8>, value: f32) {
    write_floating(out, value, value.into());
}

fn write_floating(out: &mut Vec<u8>, value: impl ryu::Float + UpperExp, wide: f64) {
    if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        out.extend_from_slice(ryu::Buffer::new().format_finite(value).as_bytes());
    } else if wide.is_nan() {
        out.extend_from_slice(b"NaN");
    } else if wide.is_infinite() {
        out.extend_from_slice(if wide < 0.0 { b"-Infinity" } else { b"Infinity" });
    } else {
        let start = out.len();
        write!(out, "{value:E}").expect("a vector takes any write");
        if !out[start..].contains(&b'.') {
            out.truncate(start);
            write!(out, "{value:.1E}").expect("a vector takes any write");
        }
    }
}

/// With exactly `scale` digits after the point.
pub fn write_decimal(out: &mut Vec<u8>, unscaled: i128, scale: u8) {
    let mut buffer = itoa::Buffer::new();
    let digits = match u64::try_from(unscaled.unsigned_abs()) {
        Ok(narrow) => buffer.format(narrow),
        Err(_) => buffer.format(unscaled.unsigned_abs()),
    };
    if unscaled < 0 {
        out.push(b'-');
    }
    let (whole, fraction) = digits.as_bytes().split_at(digits.len().saturating_sub(scale.into()));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(scale) - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

/// The same number without zeros at the end of its fraction, and the scale that is left.
pub fn strip_trailing_zeros(mut unscaled: i128, mut scale: u8) -> (i128, u8) {
    while scale > 0 && unscaled % 10 == 0 {
        (unscaled, scale) = (unscaled / 10, scale - 1);
    }
    (unscaled, scale)
}

/// An optional sign and digits; a fraction is checked and dropped. Spaces are not allowed.
#[inline]
pub fn parse_int(bytes: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(bytes);
    if matches!(digits, [] | [b'.']) {
        return None;
    }
    let mut magnitude = 0u64;
    for (position, &byte) in digits.iter().enumerate() {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            if byte == b'.' && digits[position + 1..].iter().all(u8::is_ascii_digit) {
                break;
            }
            return None;
        }
        if magnitude > u64::MAX / 10 - 1 {
            return None;
        }
        magnitude = magnitude * 10 + u64::from(digit);
    }
    if negative { 0i64.checked_sub_unsigned(magnitude) } else { magnitude.try_into().ok() }
}

/// Java's syntax: spaces around, `NaN`, `Infinity`, and a trailing `d` or `f`.
#[inline]
pub fn parse_double(bytes: &[u8]) -> Option<f64> {
    fast_float2::parse(floating_syntax(bytes)?).ok()
}

#[inline]
pub fn parse_float(bytes: &[u8]) -> Option<f32> {
    fast_float2::parse(floating_syntax(bytes)?).ok()
}

/// The part to parse, unless it is a word such as `inf` that only Rust would take.
#[inline]
fn floating_syntax(bytes: &[u8]) -> Option<&[u8]> {
    match trim(bytes) {
        number @ [.., b'0'..=b'9' | b'.'] => Some(number),
        suffixed @ [.., b'0'..=b'9' | b'.', b'd' | b'D' | b'f' | b'F'] => Some(&suffixed[..suffixed.len() - 1]),
        word => matches!(split_sign(word).1, b"NaN" | b"Infinity").then_some(word),
    }
}

/// The unscaled digits at `scale`, rounded half up; `None` if they need more than `precision`. Spaces are trimmed.
#[inline]
pub fn parse_decimal(bytes: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let number = parse_scaled(bytes, scale)?;
    let magnitude = number.magnitude + i128::from(number.next_digit >= 5);
    (magnitude < POWERS_OF_TEN[usize::from(precision)]).then_some(if number.negative { -magnitude } else { magnitude })
}

/// A number cut off after some decimal place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scaled {
    pub negative: bool,
    /// The digits kept; 10^38 if there are more than 38.
    pub magnitude: i128,
    /// The first digit cut off.
    pub next_digit: u8,
    /// Whether any digit cut off is not zero.
    pub inexact: bool,
}

/// Reads digits with an optional point and exponent.
#[inline]
pub fn parse_scaled(bytes: &[u8], scale: u8) -> Option<Scaled> {
    let (negative, text) = split_sign(trim(bytes));
    match parse_short_decimal(text, scale) {
        Some(magnitude) => Some(Scaled { negative, magnitude, ..Scaled::default() }),
        None => Some(Scaled { negative, ..parse_any_decimal(text, scale)? }),
    }
}

/// The usual case: it fits 64 bits, has no exponent and loses no digit.
#[inline]
fn parse_short_decimal(text: &[u8], scale: u8) -> Option<i128> {
    if text.is_empty() || text.len() > 18 || scale > 18 {
        return None;
    }
    let (mut digits, mut point) = (0u64, None);
    for (position, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' => digits = digits * 10 + u64::from(byte - b'0'),
            b'.' if point.is_none() && text.len() > 1 => point = Some(position),
            _ => return None,
        }
    }
    let missing = usize::from(scale).checked_sub(point.map_or(0, |point| text.len() - point - 1))?;
    Some(i128::from(digits) * i128::from(POWERS_OF_TEN[missing] as u64))
}

fn parse_any_decimal(text: &[u8], scale: u8) -> Option<Scaled> {
    let split = |text: &'_ [u8], at: fn(&u8) -> bool| text.iter().position(at).unwrap_or(text.len());
    let (mantissa, exponent) = text.split_at(split(text, |byte| matches!(byte, b'e' | b'E')));
    let exponent: i32 = if exponent.is_empty() { 0 } else { str::from_utf8(&exponent[1..]).ok()?.parse().ok()? };
    let (whole, fraction) = mantissa.split_at(split(mantissa, |&byte| byte == b'.'));
    let fraction = fraction.get(1..).unwrap_or_default();
    if whole.len() + fraction.len() == 0 || !whole.iter().chain(fraction).all(u8::is_ascii_digit) {
        return None;
    }
    let append = |kept: i128, digit: u8| kept.min(POWERS_OF_TEN[37]) * 10 + i128::from(digit);
    let mut wanted = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let mut number = Scaled::default();
    for digit in whole.iter().chain(fraction).map(|byte| byte - b'0') {
        match wanted {
            1.. => number.magnitude = append(number.magnitude, digit),
            0 => number.next_digit = digit,
            _ => {}
        }
        number.inexact |= wanted <= 0 && digit != 0;
        wanted -= 1;
    }
    number.magnitude = (0..wanted.min(39)).fold(number.magnitude, |kept, _| append(kept, 0)).min(POWERS_OF_TEN[38]);
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::written;

    #[test]
    fn doubles_take_javas_form() {
        let cases = [(1.0, "1.0"), (-0.0, "-0.0"), (0.001, "0.001"), (1e7, "1.0E7"), (1.25e-4, "1.25E-4")];
        for (value, text) in cases.into_iter().chain([(5e-324, "4.9E-324"), (f64::NEG_INFINITY, "-Infinity")]) {
            assert_eq!(written(|out| write_double(out, value)), text);
            assert_eq!(parse_double(text.as_bytes()), Some(value));
        }
        assert_eq!(written(|out| write_float(out, 0.1)), "0.1");
        assert_eq!([" 1d ", "inf", "", "1e"].map(|text| parse_double(text.as_bytes())), [Some(1.0), None, None, None]);
    }

    #[test]
    fn integers_drop_a_fraction_and_refuse_the_rest() {
        let parse = |text: &str| parse_int(text.as_bytes());
        assert_eq!(["1.9", "+7", "-9223372036854775808"].map(parse), [Some(1), Some(7), Some(i64::MIN)]);
        assert_eq!(["", "-", " 1", "1e3", "1.x", "9223372036854775808", "99999999999999999999"].map(parse), [None; 7]);
    }

    #[test]
    fn decimals_round_half_up_and_overflow_to_none() {
        let parse = |text: &str| parse_decimal(text.as_bytes(), 5, 2);
        let good = ["1.005", "-1.005", " .5 ", "1e2", "12345E-2", "0e99999", "1e-99999", "5e-3"];
        assert_eq!(good.map(parse), [101, -101, 50, 10000, 12345, 0, 0, 1].map(Some));
        assert_eq!(["999.995", "1e99999", ".", "", "1.2.3", "e1", "1e"].map(parse), [None; 7]);
        assert_eq!(parse_decimal(&[b'9'; 38], 38, 0), Some(POWERS_OF_TEN[38] - 1));
        assert_eq!(parse_decimal(&[b'9'; 39], 38, 0), None);
        assert_eq!(written(|out| write_decimal(out, -5, 3)), "-0.005");
    }
}
