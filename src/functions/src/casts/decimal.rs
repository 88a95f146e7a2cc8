//! Decimals to and from other numbers, in 64 bits wherever the values allow.

use std::borrow::Cow;

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use common::text::{self, POWERS_OF_TEN, Scaled};
use common::{HiveType, MAX_NARROW_PRECISION};

use crate::coerce::exact_digits;
use crate::vector;

#[inline]
pub fn power(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

/// The unscaled values of an integer or decimal array in 64 bits, if they all fit.
pub fn narrow_values(array: &dyn Array) -> Option<Cow<'_, [i64]>> {
    Some(match array.data_type().primitive_width() {
        Some(1) => vector::map(vector::values::<i8>(array), i64::from).into(),
        Some(2) => vector::map(vector::values::<i16>(array), i64::from).into(),
        Some(4) => vector::map(vector::values::<i32>(array), i64::from).into(),
        Some(8) => vector::values::<i64>(array).into(),
        _ => vector::narrow(vector::values(array))?.into(),
    })
}

/// The unscaled values of an integer or decimal array in 128 bits.
pub fn wide_values(array: &dyn Array) -> Cow<'_, [i128]> {
    match array.data_type() {
        DataType::Decimal128(..) => vector::values(array).into(),
        _ => vector::map(&narrow_values(array).expect("at most 64 bits wide"), i128::from).into(),
    }
}

/// A decimal array, with NULL for each value of more than `precision` digits.
pub fn checked_array(values: Vec<i128>, nulls: Option<&NullBuffer>, precision: u8, scale: u8) -> ArrayRef {
    let limit = power(precision).unsigned_abs();
    let nulls = vector::restrict(nulls, vector::pack(&values, |value| value.unsigned_abs() < limit));
    let ty = HiveType::Decimal(precision, scale).arrow();
    if precision <= MAX_NARROW_PRECISION {
        vector::array(&ty, vector::map(&values, |value| value as i64), nulls)
    } else {
        vector::array(&ty, values, nulls)
    }
}

/// The quotient, with halves rounded away from zero. The divisor is not zero.
#[inline]
pub fn divide_rounding(dividend: i128, divisor: i128) -> i128 {
    let (a, b) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    // Half the divisor is added first, so one division is enough. The sum fits, as each term is at most 2^127.
    let raised = a + b / 2;
    let quotient = if (raised | b) >> 64 == 0 { u128::from(raised as u64 / b as u64) } else { raised / b } as i128;
    if (dividend < 0) == (divisor < 0) { quotient } else { quotient.wrapping_neg() }
}

/// From an integer or decimal type, rounding half up.
pub fn rescale(array: &ArrayRef, from: &HiveType, precision: u8, scale: u8) -> ArrayRef {
    let (from_precision, from_scale) = exact_digits(from).expect("an integer or decimal type");
    let Some(gained) = scale.checked_sub(from_scale) else {
        let divisor = power(from_scale - scale);
        let values = wide_values(array).iter().map(|&value| divide_rounding(value, divisor)).collect();
        return checked_array(values, array.nulls(), precision, scale);
    };
    let (ty, factor, nulls) = (HiveType::Decimal(precision, scale).arrow(), power(gained), array.nulls().cloned());
    if from_precision + gained > precision {
        if precision <= MAX_NARROW_PRECISION
            && let Some(values) = narrow_values(array)
        {
            let limit = power(precision - gained) as u64;
            let nulls = vector::restrict(array.nulls(), vector::pack(&values, |value| value.unsigned_abs() < limit));
            return vector::array(&ty, vector::map(&values, |value| value.wrapping_mul(factor as i64)), nulls);
        }
        let values = wide_values(array).iter().map(|value| value.saturating_mul(factor)).collect();
        checked_array(values, array.nulls(), precision, scale)
    } else if gained == 0 && ty.primitive_width() == array.data_type().primitive_width() {
        vector::array(&ty, vector::buffer(array).clone(), nulls)
    } else if array.data_type().primitive_width() == Some(16) {
        vector::array(&ty, vector::map(vector::values(array), |value: i128| value.wrapping_mul(factor)), nulls)
    } else {
        let values = narrow_values(array).expect("at most 64 bits wide");
        if precision <= MAX_NARROW_PRECISION {
            vector::array(&ty, vector::map(&values, |value| value.wrapping_mul(factor as i64)), nulls)
        } else {
            vector::array(&ty, vector::map(&values, |value| i128::from(value).wrapping_mul(factor)), nulls)
        }
    }
}

/// The nearest double.
#[inline]
pub fn to_double(unscaled: i128, scale: u8) -> f64 {
    let magnitude = unscaled.unsigned_abs();
    // Dividing two exact doubles rounds correctly.
    if magnitude < 1 << 53 && scale <= MAX_NARROW_PRECISION {
        return unscaled as i64 as f64 / power(scale) as i64 as f64;
    } else if magnitude == 0 || scale > 27 {
        return format!("{unscaled}e-{scale}").parse().expect("a number");
    }
    // 10^scale is 5^scale * 2^scale. The quotient by the first has bits to spare, and its last stands for the remainder.
    let (shift, fives) = (magnitude.leading_zeros(), power(scale) as u128 >> scale);
    let quotient = (magnitude << shift) / fives;
    let rounded = (quotient | u128::from(quotient * fives != magnitude << shift)) as f64;
    let two_to_the_minus = |exponent: u32| f64::from_bits(u64::from(1023 - exponent) << 52);
    rounded * two_to_the_minus(shift + u32::from(scale)) * if unscaled < 0 { -1.0 } else { 1.0 }
}

pub fn to_doubles(array: &ArrayRef, scale: u8) -> ArrayRef {
    let values = match narrow_values(array) {
        Some(values) if scale <= MAX_NARROW_PRECISION && vector::magnitude_bits(&values) <= 53 => {
            let divisor = power(scale) as f64;
            vector::map(&values, |value| value as f64 / divisor)
        }
        _ => wide_values(array).iter().map(|&value| to_double(value, scale)).collect(),
    };
    vector::array(&DataType::Float64, values, array.nulls().cloned())
}

/// Drops the fraction; NULL if the rest does not fit.
pub fn to_integers(array: &ArrayRef, scale: u8, to: &HiveType) -> ArrayRef {
    let ty = to.arrow();
    let whole: Vec<i128> = match narrow_values(array) {
        Some(values) if scale <= MAX_NARROW_PRECISION => {
            values.iter().map(|value| i128::from(value / power(scale) as i64)).collect()
        }
        _ => wide_values(array).iter().map(|value| value / power(scale)).collect(),
    };
    let limit = 1i128 << (8 * ty.primitive_width().expect("an integer type") - 1);
    let nulls = vector::restrict(array.nulls(), vector::pack(&whole, |value| -limit <= value && value < limit));
    let bigints = vector::array(&DataType::Int64, vector::map(&whole, |value| value as i64), nulls);
    super::numbers::convert(&bigints, &HiveType::BigInt, to)
}

/// The digits that a FLOAT or DOUBLE prints as, cut off after `scale` places. Hive rounds these, not the binary value,
/// so 1.005 is a tie. `next_digit` is 5 only for a tie. `None` for infinities and NaN.
#[inline]
pub fn printed_digits(value: f64, is_float: bool, scale: u8) -> Option<Scaled> {
    let factor = power(scale.min(MAX_NARROW_PRECISION)) as i64 as f64;
    let scaled = value.abs() * factor;
    if scale <= MAX_NARROW_PRECISION && scaled < if is_float { 1e5 } else { 1e14 } {
        // The tie has so few digits that a value prints as it exactly when it is the nearest value to it.
        let whole = scaled as i64;
        let tie = (whole as f64 + 0.5) / factor;
        let tie = if is_float { f64::from(tie as f32) } else { tie };
        let next_digit = 4 + u8::from(value.abs() >= tie) + u8::from(value.abs() > tie);
        return Some(Scaled { negative: value < 0.0, magnitude: whole.into(), next_digit, inexact: true });
    }
    printed_digits_from_text(value, is_float, scale)
}

fn printed_digits_from_text(value: f64, is_float: bool, scale: u8) -> Option<Scaled> {
    let text = if is_float { format!("{:e}", value as f32) } else { format!("{value:e}") };
    let number = text::parse_scaled(text.as_bytes(), scale)?;
    let beyond_next_digit = text::parse_scaled(text.as_bytes(), scale + 1)?.inexact;
    // A 5 with more after it is no tie.
    Some(Scaled { next_digit: number.next_digit + u8::from(number.next_digit == 5 && beyond_next_digit), ..number })
}

pub fn from_floating(array: &ArrayRef, precision: u8, scale: u8) -> ArrayRef {
    let convert = |value: f64, is_float| {
        printed_digits(value, is_float, scale).map_or(i128::MAX, |number| {
            let magnitude = number.magnitude + i128::from(number.next_digit >= 5);
            if number.negative { -magnitude } else { magnitude }
        })
    };
    let values = match array.data_type() {
        DataType::Float32 => vector::values::<f32>(array).iter().map(|&value| convert(value.into(), true)).collect(),
        _ => vector::values::<f64>(array).iter().map(|&value| convert(value, false)).collect(),
    };
    checked_array(values, array.nulls(), precision, scale)
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn shortcuts_between_decimals_and_doubles_agree_with_going_through_text() {
        let mut random = StdRng::seed_from_u64(5);
        for _ in 0..30_000 {
            let limit = power(random.random_range(1..=38));
            let (unscaled, scale) = (random.random_range(-limit..limit), random.random_range(0..=30));
            let double = to_double(unscaled, scale);
            assert_eq!(double, format!("{unscaled}e-{scale}").parse::<f64>().unwrap());
            let rounded = |it: Scaled| (it.magnitude + i128::from(it.next_digit >= 5), it.next_digit == 5);
            for (value, is_float) in [(double, false), (f64::from(double as f32), true)] {
                let [quick, slow] = [printed_digits, printed_digits_from_text]
                    .map(|digits| digits(value, is_float, scale.saturating_sub(1)));
                assert_eq!(quick.map(rounded), slow.map(rounded), "{value} to {scale} - 1 places");
            }
        }
    }
}
