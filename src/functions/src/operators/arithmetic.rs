//! The signatures of the arithmetic operators, and their kernels for integers and floating-point numbers.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::Buffer;
use arrow::datatypes::{ArrowNativeTypeOp, DataType};
use common::settings::functions::COMPATIBILITY;
use common::{Error, HiveType, Result};

use super::{decimal, temporal};
use crate::coerce;
use crate::registry::{Args, Call, Kernel};
use crate::vector::{self, Operand, with_integer, with_native};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    /// `pmod`: the remainder with the divisor's sign.
    Modulo,
}

impl Operator {
    pub fn bind(self, call: &mut Call) -> Result<Kernel> {
        call.arity(2..=2)?;
        let Some(mut ty) = coerce::arithmetic(call.ty(0), call.ty(1)) else {
            return match self {
                Self::Add | Self::Subtract => temporal::bind(call, self),
                _ => Err(no_operator(call)),
            };
        };
        let has_null = call.args.iter().any(|arg| arg.ty == HiveType::Void);
        match ty {
            HiveType::Decimal(..) if has_null => ty = HiveType::Double,
            HiveType::Decimal(..) => return decimal::bind(call, self),
            _ if self == Self::Divide
                && ty.is_integer()
                && !has_null
                && call.env.settings.get(&COMPATIBILITY) == "latest" =>
            {
                return decimal::bind(call, self);
            }
            _ if self == Self::Divide => ty = HiveType::Double,
            _ => {}
        }
        call.cast(0, &ty)?;
        call.cast(1, &ty)?;
        self.kernel(ty)
    }

    /// For two arguments of the result's width, on which the operator needs no scaling.
    pub(super) fn kernel(self, ty: HiveType) -> Result<Kernel> {
        let data_type = ty.arrow();
        Kernel::cheap(ty, if self.divides() { 16 } else { 2 }, move |args| {
            Ok(with_native!(&data_type, T => self.run::<T>(args, &data_type), _ => unreachable!("not a number")))
        })
    }

    pub(super) fn divides(self) -> bool {
        matches!(self, Self::Divide | Self::Remainder | Self::Modulo)
    }

    fn run<T: ArrowNativeTypeOp>(self, args: &Args, ty: &DataType) -> ArrayRef {
        let (left, right) = (Operand::<T>::of(&args.values[0]), Operand::<T>::of(&args.values[1]));
        // Not `is_zero`, which tells -0.0 from 0.0.
        let nonzero = |value: T| value != T::ZERO;
        let each_row = |operation: fn(T, T) -> T| {
            let guarded = |a, b| if nonzero(b) { operation(a, b) } else { b };
            (0..args.rows).map(|row| guarded(left.get(row), right.get(row))).collect()
        };
        let values: Vec<T> = match self {
            Self::Add => vector::binary(left, right, T::add_wrapping),
            Self::Subtract => vector::binary(left, right, T::sub_wrapping),
            Self::Multiply => vector::binary(left, right, T::mul_wrapping),
            Self::Divide => {
                let (left, right) = (Operand::<f64>::of(&args.values[0]), Operand::of(&args.values[1]));
                return finish_division::<T>(args, ty, vector::binary(left, right, |a, b| a / b).into());
            }
            Self::Remainder => each_row(T::mod_wrapping),
            // As in Java, the sum wraps around for INT and BIGINT but not for narrower integers. It can overflow only
            // if the remainder already has the divisor's sign.
            Self::Modulo if size_of::<T>() >= size_of::<i32>() => {
                each_row(|a, b| a.mod_wrapping(b).add_wrapping(b).mod_wrapping(b))
            }
            Self::Modulo => each_row(|a, b| {
                let remainder = a.mod_wrapping(b);
                remainder.add_checked(b).map_or(remainder, |sum| sum.mod_wrapping(b))
            }),
        };
        if self.divides() {
            finish_division::<T>(args, ty, values.into())
        } else {
            vector::array(ty, values, args.nulls())
        }
    }
}

/// The results, with NULL wherever the divisor is zero.
fn finish_division<T: ArrowNativeTypeOp>(args: &Args, ty: &DataType, values: Buffer) -> ArrayRef {
    let nonzero = match Operand::<T>::of(&args.values[1]) {
        Operand::Column(divisors) => vector::pack(divisors, |divisor| divisor != T::ZERO),
        Operand::Constant(divisor) => vector::filled(divisor != T::ZERO, args.rows),
    };
    vector::array(ty, values, vector::restrict(args.nulls().as_ref(), nonzero))
}

pub(super) fn no_operator(call: &Call) -> Error {
    let types = itertools::join(call.args.iter().map(|arg| &arg.ty), ", ");
    call.wrong(format_args!("No matching method for {} with ({types})", call.name))
}

/// The wider of two integer types.
fn integer_type(call: &Call) -> Result<HiveType> {
    call.arity(2..=2)?;
    match coerce::union(call.ty(0), call.ty(1)) {
        Some(HiveType::Void) => Ok(HiveType::Int),
        ty => ty.filter(HiveType::is_integer).ok_or_else(|| no_operator(call)),
    }
}

pub(super) fn divide_integers(call: &mut Call) -> Result<Kernel> {
    integer_type(call)?;
    call.cast(0, &HiveType::BigInt)?;
    call.cast(1, &HiveType::BigInt)?;
    Kernel::new(HiveType::BigInt, |args| {
        let (dividends, divisors, mut by_zero) = (args.bigint(0), args.bigint(1), false);
        let quotients = args.bigints(|row| {
            let (dividend, divisor) = (dividends.get(row)?, divisors.get(row)?);
            by_zero |= divisor == 0;
            (divisor != 0).then(|| dividend.wrapping_div(divisor))
        });
        if by_zero { Err(Error::execution("DIV: division by zero")) } else { Ok(quotients) }
    })
}

#[derive(Clone, Copy)]
pub(super) enum Bitwise {
    And,
    Or,
    Xor,
}

pub(super) fn bitwise(call: &mut Call, operator: Bitwise) -> Result<Kernel> {
    let ty = integer_type(call)?;
    call.cast(0, &ty)?;
    call.cast(1, &ty)?;
    // One loop serves all three: a | b is (a & b) ^ (a ^ b).
    let (both, one) = match operator {
        Bitwise::And => (-1i8, 0i8),
        Bitwise::Or => (-1, -1),
        Bitwise::Xor => (0, -1),
    };
    Kernel::cheap(ty, 2, move |args| {
        let ty = args.values[0].array.data_type();
        let values: Buffer = with_integer!(
            ty.primitive_width(),
            T => {
                let (left, right) = (Operand::<T>::of(&args.values[0]), Operand::<T>::of(&args.values[1]));
                let combine = |a: T, b: T| (a & b & T::from(both)) ^ ((a ^ b) & T::from(one));
                (0..args.rows).map(|row| combine(left.get(row), right.get(row))).collect::<Vec<_>>().into()
            },
            _ => unreachable!("not an integer")
        );
        Ok(vector::array(ty, values, args.nulls()))
    })
}

/// Checks the argument of a unary plus or minus.
fn signed_operand(call: &mut Call) -> Result<()> {
    call.arity(1..=1)?;
    match call.ty(0) {
        HiveType::IntervalYearMonth | HiveType::IntervalDayTime => Ok(()),
        ty => call.cast(0, &coerce::arithmetic(ty, ty).ok_or_else(|| call.wrong_type(0, "a number or an interval"))?),
    }
}

pub(super) fn positive(call: &mut Call) -> Result<Kernel> {
    signed_operand(call)?;
    Kernel::rewrite(call.args.remove(0))
}

pub(super) fn negate(call: &mut Call) -> Result<Kernel> {
    signed_operand(call)?;
    Kernel::cheap(call.ty(0).clone(), 2, |args| {
        let array = &args.values[0].array;
        let values: Buffer = with_native!(
            array.data_type(),
            T => vector::values::<T>(array).iter().map(|value| value.neg_wrapping()).collect::<Vec<_>>().into(),
            _ => unreachable!("not a number")
        );
        Ok(vector::array(array.data_type(), values, array.nulls().cloned()))
    })
}
