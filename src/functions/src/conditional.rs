//! Choosing between values, testing for NULL, and checks that fail a query.

use arrow::array::{Array, AsArray, BooleanArray, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::nullif;
use common::{Code, Error, HiveType, Result};
use itertools::Itertools;
use plan::Expr;

use crate::evaluate::{Piece, merge};
use crate::operators::{Comparison, align_for_equality, compare};
use crate::registry::{Args, Body, Call, Kernel, Param, Scalar};
use crate::{coerce, vector};

pub(crate) static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["if"],
        "if(condition, a, b)",
        "Gives a if the condition is true, and b if it is false or NULL.",
        ("if(1 < 2, 'yes', 'no')", "yes"),
        |call| {
            call.signature(&[Param::Boolean, Param::Any, Param::Any], 3)?;
            common_type(call, 1, coerce::common)?;
            searched_case(call)
        },
    ),
    Scalar::new(
        &["when"],
        "CASE WHEN condition THEN a [WHEN ...] [ELSE b] END",
        "The result of the first condition that is true, or else b, or else NULL.",
        ("case when 1 > 2 then 'a' else 'b' end", "b"),
        searched_case,
    ),
    Scalar::new(
        &["case"],
        "CASE x WHEN value THEN a [WHEN ...] [ELSE b] END",
        "The result of the first value that equals x, or else b, or else NULL.",
        ("case 2 when 1 then 'one' when 2 then 'two' end", "two"),
        |call| {
            call.arity(3..)?;
            let operand = call.args.remove(0);
            for branch in call.args.chunks_exact_mut(2) {
                branch[0] = crate::call("=", vec![operand.clone(), branch[0].clone()], call.env)?;
            }
            searched_case(call)
        },
    ),
    Scalar::new(
        &["coalesce", "nvl"],
        "coalesce(a, b, ...)",
        "The first argument that is not NULL.",
        ("coalesce(null, 2, 3)", "2"),
        |call| {
            call.arity(1..)?;
            Ok(Kernel { ty: unify(call, coerce::common)?, body: Body::Coalesce, cost: 8 })
        },
    ),
    Scalar::new(&["nullif"], "nullif(a, b)", "NULL if a equals b, and otherwise a.", ("nullif(2, 2)", "NULL"), null_if),
    Scalar::new(&["isnull"], "a IS NULL", "Whether a is NULL.", ("isnull(null)", "true"), |call| null_test(call, true)),
    Scalar::new(&["isnotnull"], "a IS NOT NULL", "Whether a has a value.", ("isnotnull(0)", "true"), |call| {
        null_test(call, false)
    }),
    Scalar::new(&["istrue"], "a IS TRUE", "Whether a is true; never NULL.", ("null is true", "false"), |call| {
        truth_test(call, |args| rows_that_are(args, true))
    }),
    Scalar::new(&["isnottrue"], "a IS NOT TRUE", "Whether a is false or NULL.", ("null is not true", "true"), |call| {
        truth_test(call, |args| !&rows_that_are(args, true))
    }),
    Scalar::new(&["isfalse"], "a IS FALSE", "Whether a is false; never NULL.", ("null is false", "false"), |call| {
        truth_test(call, |args| rows_that_are(args, false))
    }),
    Scalar::new(
        &["isnotfalse"],
        "a IS NOT FALSE",
        "Whether a is true or NULL.",
        ("true is not false", "true"),
        |call| truth_test(call, |args| !&rows_that_are(args, false)),
    ),
    Scalar::new(
        &["greatest"],
        "greatest(a, b, ...)",
        "The largest argument, or NULL if any is NULL.",
        ("greatest(2, 7, 4)", "7"),
        |call| extreme(call, Comparison::Greater),
    ),
    Scalar::new(
        &["least"],
        "least(a, b, ...)",
        "The smallest argument, or NULL if any is NULL.",
        ("least(2, 7, 4)", "2"),
        |call| extreme(call, Comparison::Less),
    ),
    Scalar::new(
        &["grouping"],
        "grouping(key, ...)",
        "Under ROLLUP, CUBE or GROUPING SETS, one bit for each key named: 1 if the row sums over that key.",
        ("grouping(x) from (select 1 x) t group by rollup(x) having x is null", "1"),
        grouping,
    ),
    Scalar::new(
        &["assert_true"],
        "assert_true(condition)",
        "NULL if the condition is true. Otherwise the query fails.",
        ("assert_true(1 < 2)", "NULL"),
        |call| {
            call.signature(&[Param::Boolean], 1)?;
            Kernel::new(HiveType::Void, |args| match rows_that_are(args, true).count_set_bits() == args.rows {
                true => Ok(new_null_array(&HiveType::Void.arrow(), args.rows)),
                false => Err(Error::execution("ASSERT_TRUE(): assertion failed.")),
            })
        },
    )
    .volatile(),
];

/// Checks that the analyzer adds. They count as volatile so that they see exactly the rows that they were put on.
pub(crate) static INTERNAL: &[Scalar] = &[
    Scalar::new(
        &["enforce_constraint"],
        "enforce_constraint(condition[, message])",
        "True, unless the condition is false, which fails the query.",
        ("enforce_constraint(1 < 2)", "true"),
        |call| {
            call.signature(&[Param::Boolean, Param::OnlyText], 1)?;
            let detail = call.constant(1).and_then(|value| value.as_text()).map(|text| format!(" {text}"));
            let message = format!("Either CHECK or NOT NULL constraint violated!{}", detail.unwrap_or_default());
            Kernel::new(HiveType::Boolean, move |args| match rows_that_are(args, false).count_set_bits() {
                0 => Ok(vector::booleans(vector::filled(true, args.rows), None)),
                _ => Err(Error::execution(&message)),
            })
        },
    )
    .volatile(),
    Scalar::new(
        &["sq_count_check"],
        "sq_count_check(count)",
        "The count of a scalar subquery's rows, unless it is more than one, which fails the query.",
        ("sq_count_check(1)", "1"),
        |call| {
            call.signature(&[Param::BigInt], 1)?;
            Kernel::new(HiveType::BigInt, |args| match args.bigint(0).array.iter().flatten().any(|count| count > 1) {
                false => Ok(args.array(0)),
                true => Err(Error::execution("Scalar subquery expression returns more than one row.")),
            })
        },
    )
    .volatile(),
];

type Rule = fn(&HiveType, &HiveType) -> Option<HiveType>;

/// The type in which the arguments from `first` on meet.
fn common_type(call: &Call, first: usize, rule: Rule) -> Result<HiveType> {
    call.args[first..].iter().try_fold(HiveType::Void, |ty, arg| {
        rule(&ty, &arg.ty).ok_or_else(|| {
            let cause = format!("the arguments of {} must have one type, got {ty} and {}", call.name, arg.ty);
            Error::semantic(Code::ARGUMENT_TYPE, format!("Argument type mismatch '{}': {cause}", call.name))
        })
    })
}

/// Casts all arguments to the type in which they meet.
pub(crate) fn unify(call: &mut Call, rule: Rule) -> Result<HiveType> {
    let ty = common_type(call, 0, rule)?;
    (0..call.args.len()).try_for_each(|index| call.cast(index, &ty))?;
    Ok(ty)
}

fn searched_case(call: &mut Call) -> Result<Kernel> {
    call.arity(2..)?;
    let otherwise = if call.args.len() % 2 == 1 { call.args.pop() } else { None };
    Kernel::rewrite(crate::case(call.args.drain(..).tuples().collect(), otherwise, call.env)?)
}

fn null_if(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Primitive, Param::Primitive], 2)?;
    let sides = align_for_equality(call.name, call.args[0].clone(), call.args[1].clone(), call.env)?;
    if sides[0].ty != *call.ty(0) || sides[0].ty == HiveType::Void {
        let branch = (Expr::predicate("=", sides.into()), Expr::null(HiveType::Void));
        return Kernel::rewrite(crate::case(vec![branch], Some(call.args.remove(0)), call.env)?);
    }
    call.args = sides.into();
    Kernel::new(call.ty(0).clone(), |args| {
        let equal = compare(Comparison::Equal, &args.values[0], &args.values[1], args.rows)?;
        Ok(nullif(&args.array(0), &BooleanArray::new(equal, args.nulls()))?)
    })
}

fn null_test(call: &mut Call, wanted: bool) -> Result<Kernel> {
    call.arity(1..=1)?;
    Kernel::cheap(HiveType::Boolean, 0, move |args| {
        let valid = args.nulls().map_or_else(|| vector::filled(true, args.rows), |nulls| nulls.into_inner());
        Ok(vector::booleans(if wanted { !&valid } else { valid }, None))
    })
}

fn truth_test(call: &mut Call, test: fn(&Args) -> BooleanBuffer) -> Result<Kernel> {
    call.signature(&[Param::Primitive], 1)?;
    call.cast(0, &HiveType::Boolean)?;
    Kernel::cheap(HiveType::Boolean, 0, move |args| Ok(vector::booleans(test(args), None)))
}

/// The rows in which the first argument is `wanted`, and not NULL.
fn rows_that_are(args: &Args, wanted: bool) -> BooleanBuffer {
    let array = args.array(0);
    let matching = if wanted { array.as_boolean().values().clone() } else { !array.as_boolean().values() };
    array.nulls().map_or(matching.clone(), |nulls| &matching & nulls.inner())
}

/// The argument that `beats` all others.
fn extreme(call: &mut Call, beats: Comparison) -> Result<Kernel> {
    call.arity(2..)?;
    call.expect_rest(0, Param::Primitive)?;
    // Numbers in text are doubles here: the result is shown, not only compared.
    let rule: Rule =
        |a, b| coerce::union(a, b).or_else(|| coerce::arithmetic(a, b)).or_else(|| coerce::comparison(a, b));
    Kernel::new(unify(call, rule)?, move |args| {
        let mut best = args.values[0].clone();
        for candidate in &args.values[1..] {
            let mut wins = compare(beats, candidate, &best, args.rows)?;
            wins = best.nulls(args.rows).map_or(wins.clone(), |nulls| &wins & nulls.inner());
            wins = candidate.nulls(args.rows).map_or(wins.clone(), |nulls| &wins | &!nulls.inner());
            let piece = |rows, value| Piece { rows, value, compact: false };
            best = merge(vec![piece(vector::filled(true, args.rows), best), piece(wins, candidate.clone())])?;
        }
        Ok(best.expand(args.rows))
    })
}

/// The analyzer passes the grouping id, then each key's bit in it, counted from the right.
fn grouping(call: &mut Call) -> Result<Kernel> {
    call.arity(2..)?;
    call.expect_rest(0, Param::BigInt)?;
    let bit = |index| {
        let bit = call.required_constant(index)?.as_int().filter(|bit| (0..64).contains(bit));
        bit.ok_or_else(|| call.wrong("a grouping id has 64 bits"))
    };
    let bits: Vec<i64> = (1..call.args.len()).map(bit).try_collect()?;
    Kernel::cheap(HiveType::BigInt, 8, move |args| {
        let ids = args.bigint(0);
        Ok(args.bigints(|row| ids.get(row).map(|id| bits.iter().fold(0, |picked, bit| picked << 1 | (id >> bit & 1)))))
    })
}
