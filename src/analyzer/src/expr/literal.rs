//! The types and values of literals.

use common::{Code, Environment, Error, HiveType, MAX_PRECISION, Result, Value};
use hiveql::ast::Literal;
use plan::Expr;

pub fn bind(literal: &Literal, env: &Environment) -> Result<Expr> {
    match literal {
        Literal::Null => Ok(Expr::null(HiveType::Void)),
        Literal::Boolean(value) => Ok(Expr::boolean(*value)),
        Literal::String(text) => Ok(Expr::string(text)),
        Literal::Number(text) => number(text).ok_or_else(|| {
            Error::semantic(Code(10029), format!("Invalid numerical constant '{text}': it fits no such type"))
        }),
        Literal::Typed(ty, text) => {
            let value = functions::constant(&functions::cast(Expr::string(text), ty)?, env)?;
            if value.is_null() {
                return Err(Error::invalid(format!("Unable to convert {ty} literal string to {ty} value: '{text}'")));
            }
            Ok(Expr::literal(value, ty.clone()))
        }
    }
}

fn number(text: &str) -> Option<Expr> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let integer = |value: i64, ty| Expr::literal(Value::Int(value), ty);
    let double = || Some(Expr::literal(Value::Float(digits.parse().ok()?), HiveType::Double));
    match &text[digits.len()..] {
        "y" => Some(integer(digits.parse::<i8>().ok()?.into(), HiveType::TinyInt)),
        "s" => Some(integer(digits.parse::<i16>().ok()?.into(), HiveType::SmallInt)),
        "l" => digits.parse().ok().map(Expr::bigint),
        "f" => Some(Expr::literal(Value::Float(digits.parse::<f32>().ok()?.into()), HiveType::Float)),
        "d" => double(),
        "bd" => decimal(digits),
        _ if digits.contains('e') => double(),
        _ => (digits.parse().ok().map(Expr::int))
            .or_else(|| digits.parse().ok().map(Expr::bigint))
            .or_else(|| decimal(digits))
            .or_else(double),
    }
}

/// The narrowest decimal that holds the number, with its fraction rounded if there are over 38 digits.
fn decimal(text: &str) -> Option<Expr> {
    let parse = |scale| Some((common::text::parse_decimal(text.as_bytes(), MAX_PRECISION, scale)?, scale));
    let (unscaled, scale) = (0..=MAX_PRECISION).rev().find_map(parse)?;
    let (unscaled, scale) = common::text::strip_trailing_zeros(unscaled, scale);
    let digits = unscaled.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1;
    Some(Expr::literal(Value::Wide(unscaled), HiveType::Decimal(digits.max(scale), scale)))
}
