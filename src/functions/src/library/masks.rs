//! Masks, which hide a value but keep its shape.

use std::ops::Range;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use common::text::{civil_from_days, days_from_civil, write_int};
use common::{HiveType, Result, Value};
use plan::Expr;

use super::digests::write_digest;
use super::output::texts;
use super::strings::{char_count, computed_type, pad_char};
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["mask"],
        "mask(value[, capital, small, digit, other, number, day, month, year])",
        "The value, hidden. In text, capitals become X, small letters x and digits n; an integer's digits become 1; \
         a date becomes 0000-01-01. The arguments give other stand-ins, -1 keeps a part, and months count from 0. \
         Other types give NULL.",
        ("mask('Bee-42')", "Xxx-nn"),
        |call| mask(call, None),
    ),
    Scalar::new(
        &["mask_first_n"],
        "mask_first_n(value[, n, ...])",
        "The value with its first n characters or digits masked, by default 4. Further arguments are those of mask.",
        ("mask_first_n('1234-5678', 2)", "nn34-5678"),
        |call| mask(call, Some(|n, _| 0..n)),
    ),
    Scalar::new(
        &["mask_last_n"],
        "mask_last_n(value[, n, ...])",
        "The value with its last n characters or digits masked, by default 4.",
        ("mask_last_n('1234-5678')", "1234-nnnn"),
        |call| mask(call, Some(|n, length| length.saturating_sub(n)..length)),
    ),
    Scalar::new(
        &["mask_show_first_n"],
        "mask_show_first_n(value[, n, ...])",
        "The value, masked but for its first n characters or digits, by default 4.",
        ("mask_show_first_n('1234-5678', 2)", "12nn-nnnn"),
        |call| mask(call, Some(|n, length| n..length)),
    ),
    Scalar::new(
        &["mask_show_last_n"],
        "mask_show_last_n(value[, n, ...])",
        "The value, masked but for its last n characters or digits, by default 4.",
        ("mask_show_last_n('1234-5678')", "nnnn-5678"),
        |call| mask(call, Some(|n, length| 0..length.saturating_sub(n))),
    ),
    Scalar::new(
        &["mask_hash"],
        "mask_hash(value)",
        "The SHA-256 digest of a text, in hexadecimal. Other types give NULL.",
        ("substr(mask_hash(''), 1, 8)", "e3b0c442"),
        mask_hash,
    ),
];

/// From n and a value's length, the places to hide.
type Hidden = fn(usize, usize) -> Range<usize>;

/// What stands in for each part of a value; `None` keeps the part.
#[derive(Clone, Copy)]
struct StandIns {
    capital: Option<char>,
    small: Option<char>,
    digit: Option<char>,
    other: Option<char>,
    number: u8,
    day: Option<i64>,
    month: Option<i64>,
    year: Option<i64>,
}

fn integer(value: &Value) -> Option<i64> {
    value.as_int().or_else(|| value.as_text()?.parse().ok())
}

impl StandIns {
    fn read(call: &Call, first: usize) -> Self {
        let given = |place: usize| call.constant(first + place).unwrap_or(&Value::Null);
        let character = |place, default| match given(place) {
            &Value::Int(code) => u32::try_from(code).ok().and_then(char::from_u32),
            other => other.as_text().and_then(|text| text.chars().next()).or(default),
        };
        let part = |place, allowed: Range<i64>| match integer(given(place)) {
            Some(-1) => None,
            value => Some(value.filter(|value| allowed.contains(value)).unwrap_or(allowed.start)),
        };
        Self {
            capital: character(0, Some('X')),
            small: character(1, Some('x')),
            digit: character(2, Some('n')),
            other: character(3, None),
            number: integer(given(4)).filter(|digit| (0..10).contains(digit)).unwrap_or(1) as u8,
            day: part(5, 1..32),
            month: part(6, 0..12),
            year: part(7, 0..10_000),
        }
    }

    fn character(&self, c: char) -> char {
        match c {
            _ if c.is_uppercase() => self.capital,
            _ if c.is_lowercase() => self.small,
            _ if c.is_numeric() => self.digit,
            _ => self.other,
        }
        .unwrap_or(c)
    }

    fn date(&self, days: i32) -> i32 {
        let (year, month, day) = civil_from_days(days);
        let (year, month) = (self.year.map_or(year, |it| it as i32), self.month.map_or(month, |it| it as u32 + 1));
        days_from_civil(year, month, self.day.map_or(day, |it| it as u32))
    }
}

/// Hive's masks answer with the widest type of their argument's kind.
fn widest(ty: &HiveType) -> HiveType {
    match ty {
        HiveType::Char(_) => HiveType::Char(255),
        HiveType::Varchar(_) => HiveType::Varchar(65_535),
        HiveType::Decimal(..) => HiveType::Decimal(38, 18),
        other => other.clone(),
    }
}

/// A call on a CHAR, as the same call on its padded text.
fn on_padded_text(call: &mut Call) -> Result<Kernel> {
    let ty = computed_type(call, widest(call.ty(0)));
    pad_char(call, 0)?;
    Kernel::rewrite(crate::cast(crate::call(call.name, call.args.clone(), call.env)?, &ty)?)
}

fn mask(call: &mut Call, part: Option<Hidden>) -> Result<Kernel> {
    call.arity(1..=10)?;
    call.expect_rest(0, Param::Primitive)?;
    (1..call.args.len()).try_for_each(|index| call.required_constant(index).map(drop))?;
    let n = call.constant(1).and_then(integer).unwrap_or(4).max(0) as usize;
    let stand_ins = StandIns::read(call, 1 + usize::from(part.is_some()));
    let hidden = move |length| part.map_or(0..length, |part| part(n, length));
    let (ty, env) = (call.ty(0).clone(), call.env.clone());
    match ty {
        HiveType::Char(_) => on_padded_text(call),
        HiveType::String | HiveType::Varchar(_) => Kernel::new(widest(&ty), move |args| {
            let values = args.text(0);
            texts(args, |row, out| {
                let text = values.get(row)?;
                let hidden = hidden(char_count(text));
                let shown = |(place, c)| if hidden.contains(&place) { stand_ins.character(c) } else { c };
                text.chars().enumerate().map(shown).try_for_each(|c| out.push_char(c))
            })
        }),
        HiveType::Date => Kernel::new(ty, move |args| {
            let dates = args.date(0);
            Ok(args.dates(|row| Some(stand_ins.date(dates.get(row)?))))
        }),
        _ if ty.is_integer() => Kernel::new(ty.clone(), move |args| {
            let wide = crate::cast_array(&args.array(0), &ty, &HiveType::BigInt, &env)?;
            let (mut numbers, mut text) = (wide.as_primitive::<Int64Type>().iter(), Vec::new());
            let masked = args.bigints(|_| {
                let number = numbers.next()??;
                text.clear();
                write_int(&mut text, number);
                let digits = &text[usize::from(number < 0)..];
                let hidden = hidden(digits.len());
                let shown = |(place, digit): (usize, &u8)| {
                    if hidden.contains(&place) { stand_ins.number } else { digit - b'0' }
                };
                let size = digits
                    .iter()
                    .enumerate()
                    .map(shown)
                    .fold(0_i64, |sum, it| sum.wrapping_mul(10).wrapping_add(it.into()));
                Some(if number < 0 { size.wrapping_neg() } else { size })
            });
            crate::cast_array(&masked, &HiveType::BigInt, &ty, &env)
        }),
        _ => Kernel::rewrite(Expr::null(widest(&ty))),
    }
}

fn mask_hash(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Primitive], 1)?;
    match call.ty(0) {
        HiveType::Char(_) => on_padded_text(call),
        ty if ty.is_text() => Kernel::new(widest(ty), |args| {
            let values = args.text(0);
            texts(args, |row, out| write_digest::<sha2::Sha256>(out, values.get(row)?.as_bytes()))
        }),
        ty => Kernel::rewrite(Expr::null(widest(ty))),
    }
}
