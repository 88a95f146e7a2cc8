//! Functions of numbers.

mod integers;
mod random;
mod rounding;

use std::f64::consts;

use arrow::array::Array;
use arrow::datatypes::{ArrowNativeTypeOp, DataType};
use common::{HiveType, Result, Value};
use plan::Expr;
pub(crate) use random::JavaRandom;
use rounding::Rounding;

use crate::casts::decimal::wide_values;
use crate::operators::Operator;
use crate::registry::{Call, Kernel, Param, Scalar};
use crate::vector::{self, with_native};

pub(crate) static FUNCTIONS: &[Scalar] = &[
    Scalar::new(&["abs"], "abs(x)", "The magnitude of x.", ("abs(-2.5)", "2.5"), abs),
    Scalar::new(
        &["sign"],
        "sign(x)",
        "The sign, as -1, 0 or 1: an int for a decimal, else a double.",
        ("sign(-7)", "-1.0"),
        sign,
    ),
    Scalar::new(
        &["round"],
        "round(x[, places])",
        "Rounds x to that many decimal places, with halves away from zero. Negative places round to tens, hundreds and so on.",
        ("round(2.345, 2)", "2.35"),
        |call| rounding::round(call, Rounding::HalfUp),
    ),
    Scalar::new(
        &["bround"],
        "bround(x[, places])",
        "Rounds x to that many decimal places, with halves to the even neighbour.",
        ("bround(2.345, 2)", "2.34"),
        |call| rounding::round(call, Rounding::HalfEven),
    ),
    Scalar::new(&["floor"], "floor(x)", "The largest whole number not above x.", ("floor(-1.5)", "-2"), |call| {
        rounding::to_whole(call, Rounding::Floor)
    }),
    Scalar::new(
        &["ceil", "ceiling"],
        "ceil(x)",
        "The smallest whole number not below x.",
        ("ceil(1.2)", "2"),
        |call| rounding::to_whole(call, Rounding::Ceiling),
    ),
    Scalar::new(
        &["pmod"],
        "pmod(a, b)",
        "The remainder of a / b, with b's sign; NULL if b is zero.",
        ("pmod(-7, 3)", "2"),
        |call| Operator::Modulo.bind(call),
    ),
    Scalar::new(&["sqrt"], "sqrt(x)", "The square root; NULL if x is negative.", ("sqrt(9)", "3.0"), |call| {
        partial(call, |x| (x >= 0.0 || x.is_nan()).then(|| x.sqrt()))
    }),
    Scalar::new(&["cbrt"], "cbrt(x)", "The cube root.", ("cbrt(27)", "3.0"), |call| total(call, f64::cbrt)),
    Scalar::new(&["power", "pow"], "power(x, y)", "Raises x to the power of y.", ("power(2, 10)", "1024.0"), |call| {
        binary(call, |x, y| Some(if x.abs() == 1.0 && !y.is_finite() { f64::NAN } else { x.powf(y) }))
    }),
    Scalar::new(&["exp"], "exp(x)", "Raises e to the power of x.", ("exp(0)", "1.0"), |call| total(call, f64::exp)),
    Scalar::new(&["ln"], "ln(x)", "The natural logarithm; NULL unless x is positive.", ("ln(1)", "0.0"), |call| {
        partial(call, ln)
    }),
    Scalar::new(
        &["log"],
        "log([base, ]x)",
        "The logarithm to a base above 1, or the natural one; NULL unless x is positive.",
        ("log(2, 8)", "3.0"),
        |call| match call.args.len() {
            1 => partial(call, ln),
            _ => binary(call, |base, x| if base <= 1.0 { None } else { Some(ln(x)? / base.ln()) }),
        },
    ),
    Scalar::new(&["log10"], "log10(x)", "The logarithm to base 10.", ("log10(100)", "2.0"), |call| {
        partial(call, |x| (x > 0.0 || x.is_nan()).then(|| x.log10()))
    }),
    Scalar::new(&["log2"], "log2(x)", "The logarithm to base 2.", ("log2(8)", "3.0"), |call| {
        partial(call, |x| Some(ln(x)? / consts::LN_2))
    }),
    Scalar::new(&["sin"], "sin(x)", "The sine of x radians.", ("sin(0)", "0.0"), |call| total(call, f64::sin)),
    Scalar::new(&["cos"], "cos(x)", "The cosine of x radians.", ("cos(0)", "1.0"), |call| total(call, f64::cos)),
    Scalar::new(&["tan"], "tan(x)", "The tangent of x radians.", ("tan(0)", "0.0"), |call| total(call, f64::tan)),
    Scalar::new(&["asin"], "asin(x)", "The arc sine in radians; NULL outside -1 to 1.", ("asin(0)", "0.0"), |call| {
        partial(call, |x| (x.abs() <= 1.0 || x.is_nan()).then(|| x.asin()))
    }),
    Scalar::new(&["acos"], "acos(x)", "The arc cosine in radians; NULL outside -1 to 1.", ("acos(1)", "0.0"), |call| {
        partial(call, |x| (x.abs() <= 1.0 || x.is_nan()).then(|| x.acos()))
    }),
    Scalar::new(&["atan"], "atan(x)", "The arc tangent in radians.", ("atan(0)", "0.0"), |call| total(call, f64::atan)),
    Scalar::new(&["sinh"], "sinh(x)", "The hyperbolic sine.", ("sinh(0)", "0.0"), |call| total(call, f64::sinh)),
    Scalar::new(&["cosh"], "cosh(x)", "The hyperbolic cosine.", ("cosh(0)", "1.0"), |call| total(call, f64::cosh)),
    Scalar::new(&["tanh"], "tanh(x)", "The hyperbolic tangent.", ("tanh(0)", "0.0"), |call| total(call, f64::tanh)),
    Scalar::new(&["degrees"], "degrees(x)", "Turns radians into degrees.", ("degrees(pi())", "180.0"), |call| {
        total(call, f64::to_degrees)
    }),
    Scalar::new(
        &["radians"],
        "radians(x)",
        "Turns degrees into radians.",
        ("radians(180)", "3.141592653589793"),
        |call| total(call, f64::to_radians),
    ),
    Scalar::new(&["pi"], "pi()", "The number pi.", ("pi()", "3.141592653589793"), |call| constant(call, consts::PI)),
    Scalar::new(&["e"], "e()", "Euler's number.", ("e()", "2.718281828459045"), |call| constant(call, consts::E)),
    Scalar::new(
        &["rand"],
        "rand([seed])",
        "A random double from 0 up to 1, new in each row. A seed gives the sequence of Java's generator.",
        ("rand(1)", "0.7308781907032909"),
        random::bind,
    )
    .volatile(),
    Scalar::new(
        &["factorial"],
        "factorial(n)",
        "The product of 1 to n; NULL unless n is from 0 to 20.",
        ("factorial(5)", "120"),
        |call| {
            call.signature(&[Param::Int], 1)?;
            Kernel::new(HiveType::BigInt, |args| {
                let n = args.int(0);
                Ok(args
                    .bigints(|row| n.get(row).filter(|n| (0..=20).contains(n)).map(|n| (1..=i64::from(n)).product())))
            })
        },
    ),
    Scalar::new(&["bin"], "bin(n)", "The binary digits of a bigint.", ("bin(13)", "1101"), integers::bin),
    Scalar::new(
        &["conv"],
        "conv(number, from_base, to_base)",
        "A number's digits in another base, from 2 to 36. It is taken as 64 unsigned bits unless to_base is negative.",
        ("conv('ff', 16, 10)", "255"),
        integers::conv,
    ),
    Scalar::new(&["shiftleft"], "shiftleft(n, bits)", "The bits moved left.", ("shiftleft(3, 2)", "12"), |call| {
        integers::shift(call, i32::wrapping_shl, i64::wrapping_shl)
    }),
    Scalar::new(
        &["shiftright"],
        "shiftright(n, bits)",
        "The bits moved right, keeping the sign.",
        ("shiftright(-8, 1)", "-4"),
        |call| integers::shift(call, i32::wrapping_shr, i64::wrapping_shr),
    ),
    Scalar::new(
        &["shiftrightunsigned"],
        "shiftrightunsigned(n, bits)",
        "The bits moved right, with zeros coming in.",
        ("shiftrightunsigned(-8, 28)", "15"),
        |call| {
            integers::shift(
                call,
                |n, by| (n as u32).wrapping_shr(by) as i32,
                |n, by| (n as u64).wrapping_shr(by) as i64,
            )
        },
    ),
    Scalar::new(
        &["width_bucket"],
        "width_bucket(x, first, last, count)",
        "Which of count equal steps from first to last holds x, from 1. It is 0 before them, and count + 1 after.",
        ("width_bucket(12, 0, 50, 5)", "2"),
        integers::width_bucket,
    ),
];

fn ln(x: f64) -> Option<f64> {
    (x > 0.0 || x.is_nan()).then(|| x.ln())
}

fn constant(call: &Call, value: f64) -> Result<Kernel> {
    call.arity(0..=0)?;
    Kernel::rewrite(Expr::literal(Value::Float(value), HiveType::Double))
}

fn total(call: &mut Call, function: fn(f64) -> f64) -> Result<Kernel> {
    partial(call, move |x| Some(function(x)))
}

fn partial(call: &mut Call, function: impl Fn(f64) -> Option<f64> + Send + Sync + 'static) -> Result<Kernel> {
    call.signature(&[Param::Double], 1)?;
    Kernel::new(HiveType::Double, move |args| {
        let x = args.double(0);
        Ok(args.doubles(|row| function(x.get(row)?)))
    })
}

fn binary(call: &mut Call, function: fn(f64, f64) -> Option<f64>) -> Result<Kernel> {
    call.signature(&[Param::Double, Param::Double], 2)?;
    Kernel::new(HiveType::Double, move |args| {
        let (x, y) = (args.double(0), args.double(1));
        Ok(args.doubles(|row| function(x.get(row)?, y.get(row)?)))
    })
}

fn abs(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    match call.ty(0) {
        HiveType::Int | HiveType::BigInt | HiveType::Decimal(..) => {}
        HiveType::TinyInt | HiveType::SmallInt => call.cast(0, &HiveType::Int)?,
        _ => call.expect(0, Param::Double)?,
    }
    Kernel::cheap(call.ty(0).clone(), 2, |args| {
        let array = &args.values[0].array;
        // `is_lt` is a total order, in which -0.0 is negative.
        Ok(with_native!(
            array.data_type(),
            T => {
                let magnitudes = vector::values::<T>(array).iter().map(|&x| if x.is_lt(T::ZERO) { x.neg_wrapping() } else { x });
                vector::array(array.data_type(), magnitudes.collect::<Vec<_>>(), array.nulls().cloned())
            },
            _ => unreachable!("not a number")
        ))
    })
}

fn sign(call: &mut Call) -> Result<Kernel> {
    if !matches!(call.args[..], [Expr { ty: HiveType::Decimal(..), .. }]) {
        return total(call, |x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)));
    }
    Kernel::cheap(HiveType::Int, 6, |args| {
        let signs = vector::map(&wide_values(&args.values[0].array), |value| value.signum() as i32);
        Ok(vector::array(&DataType::Int32, signs, args.nulls()))
    })
}
