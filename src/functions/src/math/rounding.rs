//! round, bround, floor and ceil.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef};
use arrow::datatypes::Float32Type;
use common::text::POWERS_OF_TEN;
use common::{HiveType, MAX_PRECISION, Result};
use plan::Expr;

use crate::casts::decimal::{checked_array, power, printed_digits, to_double, wide_values};
use crate::registry::{Args, Call, Kernel, Param};
use crate::{casts, vector};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    HalfUp,
    HalfEven,
    Floor,
    Ceiling,
}

impl Rounding {
    /// Whether a magnitude goes up, given how the part cut off, which is not zero, compares with a half.
    #[inline]
    fn goes_up(self, negative: bool, kept: i128, against_half: Ordering) -> bool {
        match self {
            Self::HalfUp => against_half.is_ge(),
            Self::HalfEven => against_half.is_gt() || (against_half.is_eq() && kept & 1 == 1),
            Self::Floor => negative,
            Self::Ceiling => !negative,
        }
    }

    /// Drops the last `digits` digits.
    #[inline]
    fn shorten(self, value: i128, digits: usize) -> i128 {
        let Some(&unit) = POWERS_OF_TEN.get(digits) else { return 0 };
        let magnitude = value.wrapping_abs();
        let kept =
            if (magnitude | unit) >> 64 == 0 { (magnitude as u64 / unit as u64).into() } else { magnitude / unit };
        let rest = magnitude - kept * unit;
        (kept + i128::from(rest > 0 && self.goes_up(value < 0, kept, rest.cmp(&(unit - rest)))))
            .wrapping_mul(value.signum())
    }

    /// Rounds digits of scale `from` to `places`, and gives them at scale `to`.
    #[inline]
    fn exact(self, value: i128, from: u8, places: i32, to: u8) -> i128 {
        let places = i64::from(places).min(from.into());
        let shortened =
            if places == i64::from(from) { value } else { self.shorten(value, (i64::from(from) - places) as usize) };
        shortened.saturating_mul(POWERS_OF_TEN[(i64::from(to) - places).min(38) as usize])
    }

    #[inline]
    fn double(self, value: f64, places: i32) -> f64 {
        let Some(number) = printed_digits(value, false, places.clamp(0, 200) as u8) else { return value };
        if number.magnitude == power(MAX_PRECISION) {
            return value;
        }
        let magnitude = if places < 0 {
            // One more digit stands for the fraction, so that it can break a tie.
            let has_fraction = i128::from(value.fract() != 0.0);
            let whole = (value.abs() as i128).saturating_mul(10).saturating_add(has_fraction);
            self.exact(whole, 1, places, 0) as f64
        } else {
            let up = self.goes_up(number.negative, number.magnitude, number.next_digit.cmp(&5));
            to_double(number.magnitude + i128::from(up), places.min(200) as u8)
        };
        // As a BigDecimal, a negative number that rounds to zero has no sign.
        if number.negative && magnitude != 0.0 { -magnitude } else { magnitude }
    }
}

pub(super) fn round(call: &mut Call, rounding: Rounding) -> Result<Kernel> {
    call.arity(1..=2)?;
    if call.args.len() == 1 {
        call.args.push(Expr::int(0));
    } else if !call.ty(1).is_integer() && *call.ty(1) != HiveType::Void {
        return Err(call.wrong_type(1, "an integer"));
    }
    call.cast(1, &HiveType::Int)?;
    if !call.ty(0).is_numeric() {
        call.expect(0, Param::Double)?;
    }
    match call.ty(0).clone() {
        HiveType::Double => Kernel::new(HiveType::Double, move |args| {
            let (values, places) = (args.double(0), args.int(1));
            Ok(args.doubles(|row| Some(rounding.double(values.get(row)?, places.get(row)?))))
        }),
        HiveType::Float => Kernel::new(HiveType::Float, move |args| {
            let (values, places) = (args.primitive::<Float32Type>(0), args.int(1));
            let round = |row| Some(rounding.double(values.get(row)?.into(), places.get(row)?) as f32);
            Ok(args.primitives::<Float32Type>(HiveType::Float.arrow(), round))
        }),
        HiveType::Decimal(precision, from) => {
            let places = call.constant(1).and_then(|places| places.as_int());
            let scale = places.map_or(from, |places| places.clamp(0, MAX_PRECISION.into()) as u8);
            let whole = precision - from + u8::from(places.is_none_or(|places| places < from.into()));
            let precision = (whole + scale).clamp(1, MAX_PRECISION);
            Kernel::new(HiveType::Decimal(precision, scale), move |args| {
                Ok(round_exact(args, rounding, from, precision, scale))
            })
        }
        integer => Kernel::new(integer.clone(), move |args| {
            Ok(casts::decimal::to_integers(&round_exact(args, rounding, 0, MAX_PRECISION, 0), 0, &integer))
        }),
    }
}

fn round_exact(args: &Args, rounding: Rounding, from: u8, precision: u8, scale: u8) -> ArrayRef {
    let (array, places) = (args.array(0), args.int(1));
    let round = |(row, &value)| rounding.exact(value, from, places.get(row).unwrap_or(0).min(scale.into()), scale);
    checked_array(wide_values(&array).iter().enumerate().map(round).collect(), args.nulls().as_ref(), precision, scale)
}

pub(super) fn to_whole(call: &mut Call, rounding: Rounding) -> Result<Kernel> {
    call.arity(1..=1)?;
    if let HiveType::Decimal(precision, scale) = *call.ty(0) {
        let precision = (precision - scale + 1).min(MAX_PRECISION);
        return Kernel::new(HiveType::Decimal(precision, 0), move |args| {
            let array = &args.values[0].array;
            let values = wide_values(array).iter().map(|&value| rounding.shorten(value, scale.into())).collect();
            Ok(checked_array(values, array.nulls(), precision, 0))
        });
    } else if call.ty(0).is_integer() {
        return Kernel::rewrite(crate::cast(call.args.remove(0), &HiveType::BigInt)?);
    }
    call.expect(0, Param::Double)?;
    Kernel::cheap(HiveType::BigInt, 6, move |args| {
        let round = |value: f64| if rounding == Rounding::Floor { value.floor() as i64 } else { value.ceil() as i64 };
        let values = vector::map(vector::values(&args.values[0].array), round);
        Ok(vector::array(&HiveType::BigInt.arrow(), values, args.nulls()))
    })
}
