//! `trunc` of a number. It shares its name, and so its declaration, with the function of dates.

use arrow::array::{Array, AsArray};
use arrow::datatypes::{Decimal128Type, Float64Type};
use common::{HiveType, MAX_PRECISION, Result, Value};
use plan::Expr;

use crate::registry::{Call, Kernel};

pub fn trunc_number(call: &mut Call) -> Result<Kernel> {
    call.args.extend((call.args.len() == 1).then(|| Expr::int(0)));
    if !call.ty(1).is_integer() && *call.ty(1) != HiveType::Void {
        return Err(call.wrong_type(1, "an integer"));
    }
    call.cast(1, &HiveType::Int)?;
    let (from, env) = (call.ty(0).clone(), call.env.clone());
    let (working, to) = match (&from, call.constant(1).and_then(Value::as_int)) {
        (&HiveType::Decimal(precision, scale), places) => {
            let kept = places.map_or(scale, |it| it.clamp(0, (MAX_PRECISION - (precision - scale)).into()) as u8);
            (HiveType::Decimal(MAX_PRECISION, scale), HiveType::Decimal((precision - scale + kept).max(1), kept))
        }
        _ if from.is_integer() => (HiveType::Decimal(MAX_PRECISION, 0), from.clone()),
        _ => (HiveType::Double, from.clone()),
    };
    Kernel::new(to.clone(), move |args| {
        let (numbers, places) = (crate::cast_array(&args.array(0), &from, &working, &env)?, args.int(1));
        let cut = if let HiveType::Decimal(_, scale) = working {
            let values = numbers.as_primitive::<Decimal128Type>();
            args.primitives::<Decimal128Type>(working.arrow(), |row| {
                let (value, dropped) = (
                    values.is_valid(row).then(|| values.value(row))?,
                    i32::from(scale).saturating_sub(places.get(row)?).max(0),
                );
                Some(10_i128.checked_pow(dropped as u32).map_or(0, |unit| value - value % unit))
            })
        } else {
            let values = numbers.as_primitive::<Float64Type>();
            args.doubles(|row| values.is_valid(row).then_some(trunc_double(values.value(row), places.get(row)?)))
        };
        crate::cast_array(&cut, &working, &to, &env)
    })
}

/// Cuts the exact binary value, so 1.15, which is a little less than that, gives 1.14.
fn trunc_double(value: f64, places: i32) -> f64 {
    let unit = 10_f64.powi(places.saturating_abs());
    if places < 0 {
        return if unit > value.abs() { 0.0 } else { (value / unit).trunc() * unit };
    }
    let scaled = value * unit;
    if !scaled.is_finite() || scaled.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64 {
        return value;
    }
    let was_rounded_up = scaled.fract() == 0.0 && value.mul_add(unit, -scaled) * value < 0.0;
    (scaled.trunc() - if was_rounded_up { value.signum() } else { 0.0 }) / unit + 0.0
}
