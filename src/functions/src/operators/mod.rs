//! Arithmetic, comparison and logic.

mod alignment;
mod arithmetic;
mod comparison;
mod decimal;
mod membership;
mod temporal;

pub(crate) use alignment::align_for_equality;
pub(crate) use arithmetic::Operator;
use arithmetic::{Bitwise, bitwise, divide_integers, negate, positive};
use arrow::array::{Array, AsArray};
use common::{HiveType, Result};
pub(crate) use comparison::{Comparison, Ordered, compare};
pub(crate) use decimal::{divide_wide, wide_power};
pub(crate) use membership::membership;
use plan::Expr;

use crate::registry::{Call, Kernel, Param, Scalar};
use crate::vector;

pub(crate) static OPERATORS: &[Scalar] = &[
    Scalar::new(
        &["+"],
        "a + b",
        "The sum of two numbers or intervals, or a date or timestamp moved forward. Integers wrap around.",
        ("date '2024-02-28' + 2", "2024-03-01"),
        |call| if call.args.len() == 1 { positive(call) } else { Operator::Add.bind(call) },
    ),
    Scalar::new(
        &["-"],
        "a - b",
        "The difference of two numbers, intervals, dates or timestamps, or a date or timestamp moved back.",
        ("date '2024-03-01' - date '2024-02-28'", "2 00:00:00.000000000"),
        |call| match call.args.len() {
            1 => Kernel::rewrite(crate::call("negative", call.args.clone(), call.env)?),
            _ => Operator::Subtract.bind(call),
        },
    ),
    Scalar::new(&["*"], "a * b", "The product. A decimal that overflows is NULL.", ("1.5 * 3", "4.5"), |call| {
        Operator::Multiply.bind(call)
    }),
    Scalar::new(
        &["/"],
        "a / b",
        "The quotient, or NULL if b is zero. It is a double, unless one side is a decimal and the other is exact too.",
        ("7 / 2", "3.5"),
        |call| Operator::Divide.bind(call),
    ),
    Scalar::new(&["%", "mod"], "a % b", "The remainder, with a's sign; NULL if b is zero.", ("-7 % 3", "-1"), |call| {
        Operator::Remainder.bind(call)
    }),
    Scalar::new(
        &["div"],
        "a DIV b",
        "The quotient of two integers without its fraction. Dividing by zero is an error.",
        ("7 div 2", "3"),
        divide_integers,
    ),
    Scalar::new(&["negative"], "negative(a)", "The same as -a.", ("negative(2)", "-2"), negate),
    Scalar::new(&["positive"], "positive(a)", "The same as +a: a itself.", ("positive(-2)", "-2"), positive),
    Scalar::new(&["&"], "a & b", "The bits set in both integers.", ("6 & 3", "2"), |call| bitwise(call, Bitwise::And)),
    Scalar::new(&["|"], "a | b", "The bits set in either integer.", ("6 | 3", "7"), |call| bitwise(call, Bitwise::Or)),
    Scalar::new(&["^"], "a ^ b", "The bits set in just one of two integers.", ("6 ^ 3", "5"), |call| {
        bitwise(call, Bitwise::Xor)
    }),
    Scalar::new(&["~"], "~a", "The integer with every bit flipped.", ("~6", "-7"), |call| {
        call.arity(1..=1)?;
        let all_bits = crate::cast(Expr::int(-1), &HiveType::TinyInt)?;
        Kernel::rewrite(crate::call("^", vec![call.args[0].clone(), all_bits], call.env)?)
    }),
    Scalar::new(&["=", "=="], "a = b", "Whether a equals b; NULL if either is NULL.", ("'1.0' = 1", "true"), |call| {
        Comparison::Equal.bind(call)
    }),
    Scalar::new(&["<>", "!="], "a <> b", "Whether a and b differ; NULL if either is.", ("1 <> 2", "true"), |call| {
        Comparison::NotEqual.bind(call)
    }),
    Scalar::new(
        &["<=>", "is_not_distinct_from"],
        "a <=> b",
        "Whether a equals b, or both are NULL. It is never NULL.",
        ("null <=> null", "true"),
        |call| Comparison::NullSafeEqual.bind(call),
    ),
    Scalar::new(&["<"], "a < b", "Whether a is less than b.", ("'10' < '9'", "true"), |call| {
        Comparison::Less.bind(call)
    }),
    Scalar::new(&["<="], "a <= b", "Whether a is at most b.", ("2 <= 2", "true"), |call| {
        Comparison::LessOrEqual.bind(call)
    }),
    Scalar::new(&[">"], "a > b", "Whether a is greater than b.", ("'10' > 9", "true"), |call| {
        Comparison::Greater.bind(call)
    }),
    Scalar::new(&[">="], "a >= b", "Whether a is at least b.", ("1 >= 2", "false"), |call| {
        Comparison::GreaterOrEqual.bind(call)
    }),
    Scalar::new(
        &["between"],
        "a BETWEEN low AND high",
        "Whether a is at least low and at most high.",
        ("3 between 1 and 3", "true"),
        comparison::between,
    ),
    Scalar::new(
        &["in"],
        "a IN (b, c, ...)",
        "Whether a equals any item. If it equals none and an item is NULL, the answer is NULL.",
        ("2 in (1, 2)", "true"),
        |call| {
            call.arity(2..)?;
            Kernel::rewrite(crate::in_list(call.args[0].clone(), call.args[1..].to_vec(), call.env)?)
        },
    ),
    Scalar::new(
        &["and"],
        "a AND b",
        "False if either side is false, else NULL if either is NULL, else true.",
        ("null and false", "false"),
        |call| Kernel::rewrite(Expr::and(conditions(call)?)),
    ),
    Scalar::new(
        &["or"],
        "a OR b",
        "True if either side is true, else NULL if either is NULL, else false.",
        ("null or true", "true"),
        |call| Kernel::rewrite(Expr::or(conditions(call)?)),
    ),
    Scalar::new(&["not", "!"], "NOT a", "The opposite of a; NULL stays NULL.", ("not true", "false"), |call| {
        call.arity(1..=1)?;
        call.args = conditions(call)?;
        Kernel::cheap(HiveType::Boolean, 0, |args| {
            let operand = args.values[0].array.as_boolean();
            Ok(vector::booleans(!operand.values(), operand.nulls().cloned()))
        })
    }),
];

/// What the analyzer and the operators above put into plans.
pub(crate) static INTERNAL: &[Scalar] = &[
    Scalar::new(
        &["internal_interval"],
        "internal_interval(unit, value)",
        "What INTERVAL (value) unit stands for.",
        ("internal_interval('month', 14)", "1-2"),
        temporal::interval,
    ),
    Scalar::new(
        &["comparand"],
        "comparand(text, operator, precision, scale)",
        "A decimal that compares with any other of its type as the number in the text would, digit for digit.",
        ("comparand('1.25', '<', 3, 1)", "1.2"),
        alignment::comparand,
    ),
];

/// The arguments as booleans, to which any primitive is cast.
fn conditions(call: &mut Call) -> Result<Vec<Expr>> {
    call.arity(1..)?;
    call.expect_rest(0, Param::Primitive)?;
    std::mem::take(&mut call.args).into_iter().map(|arg| crate::cast(arg, &HiveType::Boolean)).collect()
}
