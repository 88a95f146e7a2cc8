//! Digits, bits and buckets.

use std::fmt::Write;

use arrow::datatypes::i256;
use common::{Error, HiveType, MAX_PRECISION, Result};

use crate::coerce::{self, exact_digits};
use crate::registry::{Args, Call, Kernel, Param};

pub(super) fn bin(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::BigInt], 1)?;
    Kernel::new(HiveType::String, |args| {
        let numbers = args.bigint(0);
        Ok(args.texts(|row, out| write!(out, "{:b}", numbers.get(row)?).ok()))
    })
}

pub(super) fn conv(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text, Param::Int, Param::Int], 3)?;
    Kernel::new(HiveType::String, |args| {
        let (numbers, from, to) = (args.text(0), args.int(1), args.int(2));
        Ok(args.texts(|row, out| convert_base(numbers.get(row)?, from.get(row)?, to.get(row)?, out)))
    })
}

/// Reading stops at the first character that is no digit, and a number beyond 64 bits has them all set.
fn convert_base(number: &str, from: i32, to: i32, out: &mut String) -> Option<()> {
    let (from, base) = (u32::try_from(from).ok()?, to.unsigned_abs());
    if !(2..=36).contains(&from) || !(2..=36).contains(&base) || number.is_empty() {
        return None;
    }
    let (mut negative, digits) = number.strip_prefix('-').map_or((false, number), |digits| (true, digits));
    let append = |value: u64, digit: u32| value.saturating_mul(from.into()).saturating_add(digit.into());
    let mut value = digits.chars().map_while(|digit| digit.to_digit(from)).fold(0, append);
    let top_bit = value.cast_signed() < 0;
    if to > 0 && negative {
        (value, negative) = (if top_bit { u64::MAX } else { value.wrapping_neg() }, false);
    } else if to < 0 && top_bit {
        (value, negative) = (value.wrapping_neg(), true);
    }
    out.extend(negative.then_some('-'));
    let base = u64::from(base);
    let places = std::iter::successors(Some(base.pow(value.checked_ilog(base).unwrap_or(0))), |&place| {
        (place > 1).then(|| place / base)
    });
    out.extend(
        places
            .filter_map(|place| char::from_digit((value / place % base) as u32, 36))
            .map(|it| it.to_ascii_uppercase()),
    );
    Some(())
}

/// As in Java, only the low bits of the distance count.
pub(super) fn shift(call: &mut Call, int: fn(i32, u32) -> i32, bigint: fn(i64, u32) -> i64) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::OnlyInt], 2)?;
    if *call.ty(0) == HiveType::BigInt {
        return Kernel::new(HiveType::BigInt, move |args| {
            let (numbers, distances) = (args.bigint(0), args.int(1));
            Ok(args.bigints(|row| Some(bigint(numbers.get(row)?, distances.get(row)? as u32))))
        });
    }
    call.expect(0, Param::OnlyInt)?;
    Kernel::new(HiveType::Int, move |args| {
        let (numbers, distances) = (args.int(0), args.int(1));
        Ok(args.ints(|row| Some(int(numbers.get(row)?, distances.get(row)? as u32))))
    })
}

pub(super) fn width_bucket(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::Any, Param::Any, Param::Int], 4)?;
    let mut ty = HiveType::TinyInt;
    for index in 0..3 {
        ty = coerce::union(&ty, call.ty(index)).ok_or_else(|| call.wrong_type(index, "a number"))?;
    }
    let exact = exact_digits(&ty).map(|(_, scale)| HiveType::Decimal(MAX_PRECISION, scale));
    (0..3).try_for_each(|index| call.cast(index, exact.as_ref().unwrap_or(&HiveType::Double)))?;
    Kernel::new(HiveType::Int, move |args| {
        if exact.is_none() {
            let readers = [0, 1, 2].map(|index| args.double(index));
            return buckets(
                args,
                |row, index| readers[index].get(row),
                |x, first, last, count| (f64::from(count) * (x - first) / (last - first)) as i32,
            );
        }
        let readers = [0, 1, 2].map(|index| args.nanos(index));
        buckets(
            args,
            |row, index| readers[index].get(row).map(i256::from_i128),
            |x, first, last, count| (i256::from(count) * (x - first) / (last - first)).as_i128() as i32,
        )
    })
}

/// `steps_before` counts the whole steps between the start of the range and a value within it.
fn buckets<T: PartialOrd>(
    args: &Args,
    read: impl Fn(usize, usize) -> Option<T>,
    steps_before: impl Fn(T, T, T, i32) -> i32,
) -> Result<arrow::array::ArrayRef> {
    let (counts, mut valid) = (args.int(3), true);
    let buckets = args.ints(|row| {
        let (x, first, last, count) = (read(row, 0)?, read(row, 1)?, read(row, 2)?, counts.get(row)?);
        valid &= count > 0 && first != last;
        let (before, after) = if first < last { (x < first, x >= last) } else { (x > first, x <= last) };
        Some(if before {
            0
        } else if after {
            count.saturating_add(1)
        } else {
            steps_before(x, first, last, count) + 1
        })
    });
    valid
        .then_some(buckets)
        .ok_or_else(|| Error::execution("width_bucket needs a positive count and two different ends"))
}
