//! Decimal arithmetic: exact, rounded half up to the result's scale, and NULL on overflow.
//!
//! There are three speeds. A result of at most 18 digits is plain 64-bit arithmetic. A wider result whose operands
//! happen to fit 64 bits, as money does, needs one widening operation and cannot overflow. Anything else goes row by
//! row in 128 bits, and in 256 where those overflow.

use std::borrow::Cow;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, i256};
use common::{HiveType, MAX_NARROW_PRECISION, MAX_PRECISION, Result};

use super::Operator;
use crate::casts::decimal::{checked_array, divide_rounding, narrow_values, power, wide_values};
use crate::coerce::exact_digits;
use crate::registry::{Args, Call, Kernel};
use crate::vector::{self, Operand};

/// The scale that a result keeps when its precision has to be cut to 38.
const LEAST_ADJUSTED_SCALE: u8 = 6;

pub(super) fn bind(call: &mut Call, operator: Operator) -> Result<Kernel> {
    let ((p1, s1), (p2, s2)) = (make_decimal(call, 0)?, make_decimal(call, 1)?);
    let (whole, exact_scale) = match operator {
        Operator::Add | Operator::Subtract => ((p1 - s1).max(p2 - s2) + 1, s1.max(s2)),
        Operator::Multiply => (p1 - s1 + p2 - s2 + 1, s1 + s2),
        Operator::Divide => (p1 - s1 + s2, LEAST_ADJUSTED_SCALE.max(s1 + p2 + 1)),
        Operator::Remainder => ((p1 - s1).min(p2 - s2), s1.max(s2)),
        Operator::Modulo => ((p1 - s1).max(p2 - s2), s1.max(s2)),
    };
    let scale = exact_scale.min(MAX_PRECISION.saturating_sub(whole).max(LEAST_ADJUSTED_SCALE));
    let precision = (whole + scale).min(MAX_PRECISION);
    let (raise, lower) = match operator {
        Operator::Multiply => ([0, 0], exact_scale - scale),
        Operator::Divide => ([scale + s2 - s1, 0], 0),
        _ => ([exact_scale - s1, exact_scale - s2], exact_scale - scale),
    };
    let operation = Operation { operator, raise, lower, precision, scale };
    let cost = if operator.divides() || lower > 0 { 40 } else { 4 };
    Kernel::cheap(HiveType::Decimal(precision, scale), cost, move |args| {
        Ok(operation.run_narrow(args).unwrap_or_else(|| operation.run_wide(args)))
    })
}

/// Casts an integer argument to a decimal. A literal counts only the digits that it has.
fn make_decimal(call: &mut Call, index: usize) -> Result<(u8, u8)> {
    let (precision, scale) = match call.constant(index).and_then(|value| value.as_int()) {
        Some(value) => (value.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1, 0),
        None => exact_digits(call.ty(index)).expect("an integer or a decimal"),
    };
    call.cast(index, &HiveType::Decimal(precision, scale))?;
    Ok((precision, scale))
}

struct Operation {
    operator: Operator,
    /// The powers of ten by which the operands are multiplied first.
    raise: [u8; 2],
    /// The power of ten by which the exact result is divided.
    lower: u8,
    precision: u8,
    scale: u8,
}

impl Operation {
    fn data_type(&self) -> DataType {
        HiveType::Decimal(self.precision, self.scale).arrow()
    }

    /// Loops without checks, if the operator and the values allow them.
    fn run_narrow(&self, args: &Args) -> Option<ArrayRef> {
        let takes_remainder = matches!(self.operator, Operator::Remainder | Operator::Modulo);
        if takes_remainder || self.raise.iter().any(|&digits| digits > MAX_NARROW_PRECISION) {
            return None;
        }
        let (left, right) = (&args.values[0], &args.values[1]);
        let (a, b) = (narrow_values(&left.array)?, narrow_values(&right.array)?);
        let [factor_a, factor_b] = self.raise.map(|digits| power(digits) as i64);
        let product = |a: i64, b: i64| i128::from(a) * i128::from(b);
        if self.operator == Operator::Divide {
            let (a, b) = (Operand::new(&a, left.constant), Operand::new(&b, right.constant));
            let quotient =
                move |a, b| if b == 0 { i128::MAX } else { divide_rounding(product(a, factor_a), i128::from(b)) };
            return Some(checked_array(
                vector::binary(a, b, quotient),
                args.nulls().as_ref(),
                self.precision,
                self.scale,
            ));
        } else if self.precision <= MAX_NARROW_PRECISION {
            let (a, b) = (multiplied(a, factor_a), multiplied(b, factor_b));
            let (a, b) = (Operand::new(&a, left.constant), Operand::new(&b, right.constant));
            let values = match self.operator {
                Operator::Add => vector::binary(a, b, i64::wrapping_add),
                Operator::Subtract => vector::binary(a, b, i64::wrapping_sub),
                _ => vector::binary(a, b, i64::wrapping_mul),
            };
            return Some(vector::array(&self.data_type(), values, args.nulls()));
        }
        let (a, b) = (Operand::new(&a, left.constant), Operand::new(&b, right.constant));
        let factor_b = if self.operator == Operator::Subtract { -factor_b } else { factor_b };
        let mut values = match self.operator {
            Operator::Multiply => vector::binary(a, b, product),
            _ => vector::binary(a, b, move |a, b| product(a, factor_a) + product(b, factor_b)),
        };
        if self.lower > 0 {
            let divisor = *common::text::POWERS_OF_TEN.get(usize::from(self.lower))?;
            values.iter_mut().for_each(|value| *value = divide_rounding(*value, divisor));
        }
        Some(vector::array(&self.data_type(), values, args.nulls()))
    }

    fn run_wide(&self, args: &Args) -> ArrayRef {
        let (left, right) = (&args.values[0], &args.values[1]);
        let (a, b) = (wide_values(&left.array), wide_values(&right.array));
        let (a, b) = (Operand::new(&a, left.constant), Operand::new(&b, right.constant));
        let result = |a, b| match b {
            0 if self.operator.divides() => None,
            _ => self.in_128_bits(a, b).or_else(|| self.in_256_bits(a, b)),
        };
        let values = (0..args.rows).map(|row| result(a.get(row), b.get(row)).unwrap_or(i128::MAX)).collect();
        checked_array(values, args.nulls().as_ref(), self.precision, self.scale)
    }

    #[inline]
    fn in_128_bits(&self, a: i128, b: i128) -> Option<i128> {
        let power = |digits: u8| common::text::POWERS_OF_TEN.get(usize::from(digits)).copied();
        let multiply = |a: i128, b: i128| match (i64::try_from(a), i64::try_from(b)) {
            (Ok(a), Ok(b)) => Some(i128::from(a) * i128::from(b)),
            _ => a.checked_mul(b),
        };
        let (a, b) = (multiply(a, power(self.raise[0])?)?, multiply(b, power(self.raise[1])?)?);
        let exact = match self.operator {
            Operator::Add => a.checked_add(b)?,
            Operator::Subtract => a.checked_sub(b)?,
            Operator::Multiply => multiply(a, b)?,
            Operator::Divide => divide_rounding(a, b),
            Operator::Remainder => a.checked_rem(b)?,
            Operator::Modulo => a.checked_rem(b)?.checked_add(b)?.checked_rem(b)?,
        };
        Some(if self.lower == 0 { exact } else { divide_rounding(exact, power(self.lower)?) })
    }

    #[cold]
    fn in_256_bits(&self, a: i128, b: i128) -> Option<i128> {
        let raised = |value, digits| i256::from_i128(value).checked_mul(wide_power(digits));
        let (a, b) = (raised(a, self.raise[0])?, raised(b, self.raise[1])?);
        let exact = match self.operator {
            Operator::Add => a.checked_add(b)?,
            Operator::Subtract => a.checked_sub(b)?,
            Operator::Multiply => a.checked_mul(b)?,
            Operator::Divide => divide_wide(a, b)?,
            Operator::Remainder => a.checked_rem(b)?,
            Operator::Modulo => a.checked_rem(b)?.checked_add(b)?.checked_rem(b)?,
        };
        divide_wide(exact, wide_power(self.lower))?.to_i128()
    }
}

fn multiplied(values: Cow<'_, [i64]>, factor: i64) -> Cow<'_, [i64]> {
    if factor == 1 { values } else { vector::map(&values, |value| value.wrapping_mul(factor)).into() }
}

/// For at most 76 digits.
pub(crate) fn wide_power(digits: u8) -> i256 {
    i256::from_i128(power(digits / 2)) * i256::from_i128(power(digits - digits / 2))
}

/// The quotient, with halves rounded away from zero.
pub(crate) fn divide_wide(dividend: i256, divisor: i256) -> Option<i256> {
    let half = divisor.wrapping_abs() >> 1u8;
    dividend.checked_add(if dividend.is_negative() { -half } else { half })?.checked_div(divisor)
}

#[cfg(test)]
mod tests {
    use common::Value;
    use rand::prelude::*;

    use super::*;
    use crate::registry::{Body, Datum};

    /// The fast paths against 256-bit arithmetic on the same digits, for types and values of every size.
    #[test]
    fn every_path_gives_the_exact_answer() {
        let (mut random, env) = (StdRng::seed_from_u64(7), common::Environment::default());
        for _ in 0..4000 {
            let [(left, a, s1), (right, b, s2)] = [(); 2].map(|()| {
                let precision = random.random_range(1..=MAX_PRECISION);
                let (scale, limit) = (random.random_range(0..=precision), power(random.random_range(0..=precision)));
                (HiveType::Decimal(precision, scale), random.random_range(1 - limit..limit), scale)
            });
            let data = [(a, &left), (b, &right)].map(|(digits, ty)| Datum::column(Value::Wide(digits).repeat(ty, 1)));
            let (a, b) = (i256::from_i128(a), i256::from_i128(b));
            let common = s1.max(s2);
            let sum = a * wide_power(common - s1) + b * wide_power(common - s2);
            for (operator, exact, exact_scale) in [(Operator::Add, sum, common), (Operator::Multiply, a * b, s1 + s2)] {
                let args = [&left, &right].map(|ty| plan::Expr::null(ty.clone())).to_vec();
                let kernel = bind(&mut Call { name: "test", args, env: &env }, operator).unwrap();
                let (HiveType::Decimal(precision, scale), Body::Run(run)) = (kernel.ty, kernel.body) else { panic!() };
                let rounded = divide_wide(exact, wide_power(exact_scale - scale)).and_then(i256::to_i128);
                let actual = Value::from_array(&run(&Args { values: &data, rows: 1 }).unwrap(), 0).as_wide();
                assert_eq!(
                    actual,
                    rounded.filter(|it| it.abs() < power(precision)),
                    "{a} {left} {operator:?} {b} {right}"
                );
            }
        }
    }
}
