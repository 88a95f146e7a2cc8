//! Brings the two sides of a comparison to one type.

use common::settings::functions::STRICT_TYPE_SAFETY;
use common::settings::language::STRICT_MODE;
use common::text::{Scaled, parse_double, parse_scaled, trim};
use common::{Environment, HiveType, MAX_NARROW_PRECISION, MAX_PRECISION, Result, Value};
use plan::Expr;

use super::Comparison;
use crate::binding::check_time_conversion;
use crate::casts::decimal::power;
use crate::coerce::{self, exact_digits};
use crate::registry::{Call, Kernel, Param};
use crate::{cast, vector};

/// The two sides of `left = right`.
pub(crate) fn align_for_equality(name: &str, left: Expr, right: Expr, env: &Environment) -> Result<[Expr; 2]> {
    let mut call = Call { name, args: vec![left, right], env };
    align(&mut call, Comparison::Equal)?;
    Ok(call.args.try_into().expect("two arguments"))
}

pub(super) fn align(call: &mut Call, comparison: Comparison) -> Result<()> {
    if call.ty(0) == call.ty(1) {
        return Ok(());
    }
    let ty = coerce::comparison(call.ty(0), call.ty(1))
        .ok_or_else(|| call.wrong(format_args!("{} cannot be compared with {}", call.ty(0), call.ty(1))))?;
    check_time_conversion(call.ty(0), call.ty(1), call.env)?;
    check_type_safety(call)?;
    for (this, other) in [(1, 0), (0, 1)] {
        // The column stays as it is, which saves a cast and lets scans skip by its minimum and maximum.
        if call.constant(other).is_none()
            && let Some(adapted) = adapt(&call.args[this], &call.args[other])
        {
            call.args[this] = adapted;
            return Ok(());
        }
    }
    for (text, number, comparison) in [(0, 1, comparison), (1, 0, comparison.flipped())] {
        if call.ty(text).is_text() && matches!(call.ty(number), HiveType::BigInt | HiveType::Decimal(..)) {
            let (precision, scale) = exact_digits(call.ty(number)).expect("an exact type");
            let digits = [precision, scale].map(|count| Expr::int(count.into()));
            let args = [call.args[text].clone(), Expr::string(comparison.symbol())].into_iter().chain(digits).collect();
            call.args[text] = crate::fold(crate::call("comparand", args, call.env)?, call.env);
            return call.cast(number, &HiveType::Decimal(precision, scale));
        }
    }
    call.cast(0, &ty)?;
    call.cast(1, &ty)
}

fn check_type_safety(call: &Call) -> Result<()> {
    let risky = |a: &HiveType, b: &HiveType| match a {
        HiveType::BigInt => b.is_text() || *b == HiveType::Double,
        HiveType::Decimal(..) => b.is_text(),
        _ => false,
    };
    let (a, b, settings) = (call.ty(0), call.ty(1), &call.env.settings);
    let strict = || match settings.get(&STRICT_MODE).as_str() {
        "" => settings.get(&STRICT_TYPE_SAFETY),
        mode => mode == "strict",
    };
    if (risky(a, b) || risky(b, a)) && strict() {
        let setting = STRICT_TYPE_SAFETY.definition.name;
        return Err(
            call.wrong(format_args!("Unsafe compares between different types are disabled: {a} and {b} ({setting})"))
        );
    }
    Ok(())
}

/// A literal in the type of the other side, if that type holds it.
fn adapt(literal: &Expr, other: &Expr) -> Option<Expr> {
    let (value, ty) = (literal.as_literal()?, &other.ty);
    let fits = match (value, ty) {
        (Value::Null, _) => true,
        (Value::Text(text), &HiveType::Char(length)) => text.trim_end_matches(' ').chars().count() <= length as usize,
        (Value::Text(text), &HiveType::Varchar(length)) => text.chars().count() <= length as usize,
        (Value::Text(_) | Value::Float(_), HiveType::Float) if other.as_column().is_some() => true,
        (Value::Text(text), _) => !parse_scaled(text.as_bytes(), exact_digits(ty)?.1)?.inexact,
        _ if (literal.ty.is_numeric() && exact_digits(ty).is_some())
            || (literal.ty == HiveType::Timestamp && *ty == HiveType::Date) =>
        {
            let saturates = value.as_float().is_some_and(|value| value.abs() >= 2f64.powi(53));
            !saturates && cast(cast(literal.clone(), ty).ok()?, &literal.ty).ok()? == *literal
        }
        _ => false,
    };
    let adapted = cast(fits.then(|| literal.clone())?, ty).ok()?;
    (adapted.as_literal()?.is_null() == value.is_null()).then_some(adapted)
}

/// Takes all that a cast to DOUBLE would: also a `d` or `f` at the end, infinities, and NaN as the greatest number.
fn read_number(text: &[u8], scale: u8) -> Option<Scaled> {
    parse_scaled(text, scale).or_else(|| {
        let unbounded =
            Scaled { negative: parse_double(text)? < 0.0, magnitude: power(MAX_PRECISION), ..Scaled::default() };
        Some(parse_scaled(trim(text).split_last()?.1, scale).unwrap_or(unbounded))
    })
}

/// Reads text for `text operator decimal`. A number with too many places is rounded in the direction that keeps the
/// answer, and one that is too large, or can equal nothing, becomes the first value beyond the type.
pub(super) fn comparand(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::OnlyText, Param::OnlyText, Param::OnlyInt, Param::OnlyInt], 4)?;
    let digits = |index, range: std::ops::RangeInclusive<i64>| {
        let count = call.required_constant(index)?.as_int().filter(|count| range.contains(count));
        count.map(|count| count as u8).ok_or_else(|| call.wrong("no decimal has that precision and scale"))
    };
    let precision = digits(2, 1..=38)?;
    let scale = digits(3, 0..=precision.into())?;
    let rounds_up = match call.required_constant(1)?.as_text() {
        Some("<" | ">=") => Some(false),
        Some("<=" | ">") => Some(true),
        _ => None,
    };
    let (ty, beyond) = (HiveType::Decimal(precision, scale), power(precision));
    let convert = move |Scaled { negative, magnitude, inexact, .. }| {
        let magnitude = match rounds_up {
            _ if !inexact => magnitude,
            Some(up) => magnitude + i128::from(up != negative),
            None => beyond,
        };
        if negative { -magnitude.min(beyond) } else { magnitude.min(beyond) }
    };
    Kernel::new(ty.clone(), move |args| {
        let texts = args.text(0);
        let (values, nulls) =
            vector::collect_optional(args.rows, |row| read_number(texts.get(row)?.as_bytes(), scale).map(convert));
        Ok(match precision {
            ..=MAX_NARROW_PRECISION => vector::array(&ty.arrow(), vector::map(&values, |value| value as i64), nulls),
            _ => vector::array(&ty.arrow(), values, nulls),
        })
    })
}
