//! Among numbers, booleans and timestamps.

use arrow::array::{Array, ArrayRef, AsArray, new_null_array};
use common::HiveType::{self, *};
use common::NANOS_PER_DAY;
use common::text::{days_from_civil, split_seconds};

use super::decimal;
use crate::vector::{self, with_native};

/// A timestamp is a decimal number of seconds, and is held as one.
const SECONDS: HiveType = Decimal(38, 9);

pub(super) fn convert(array: &ArrayRef, from: &HiveType, to: &HiveType) -> ArrayRef {
    let (rows, nulls) = (array.len(), array.nulls().cloned());
    let retype = |array: &ArrayRef, ty: &HiveType| {
        vector::array(&ty.arrow(), vector::buffer(array).clone(), array.nulls().cloned())
    };
    match (from, to) {
        _ if from == to => array.clone(),
        (Date, _) => new_null_array(&to.arrow(), rows),
        (Boolean, _) => {
            let ones: Vec<i32> = array.as_boolean().values().iter().map(i32::from).collect();
            convert(&vector::array(&Int.arrow(), ones, nulls), &Int, to)
        }
        (_, Boolean) => {
            let bits = with_native!(
                array.data_type(),
                T => vector::values::<T>(array).iter().map(|value| *value != T::default()).collect(),
                _ => unreachable!("{from} is not a number")
            );
            vector::booleans(bits, nulls)
        }
        (Timestamp, _) if to.is_integer() => {
            let seconds = vector::map(vector::values(array), |nanos| i128::from(split_seconds(nanos).0));
            convert(&vector::array(&Decimal(19, 0).arrow(), seconds, nulls), &Decimal(19, 0), to)
        }
        (Timestamp, _) => convert(array, &SECONDS, to),
        (_, Timestamp) if from.is_integer() => {
            let milliseconds = retype(&convert(array, from, &Decimal(19, 0)), &Decimal(19, 3));
            convert(&milliseconds, &Decimal(19, 3), to)
        }
        (Float, Timestamp) => convert(&convert(array, from, &Double), &Double, to),
        (Double, Timestamp) => convert(&convert(array, from, &Decimal(38, 24)), &Decimal(38, 24), to),
        // What is less than a nanosecond is dropped, not rounded.
        (&Decimal(_, scale @ 10..), Timestamp) => {
            let nanos = vector::map(&decimal::wide_values(array), |digits| digits / decimal::power(scale - 9));
            convert(&vector::array(&SECONDS.arrow(), nanos, nulls), &SECONDS, to)
        }
        (_, Timestamp) => {
            let seconds = convert(array, from, &SECONDS);
            let [first, end] = [0, 10_000].map(|year| i128::from(days_from_civil(year, 1, 1)) * NANOS_PER_DAY);
            let in_range = vector::pack(vector::values(&seconds), |nanos| (first..end).contains(&nanos));
            vector::array(&to.arrow(), vector::buffer(&seconds).clone(), vector::restrict(seconds.nulls(), in_range))
        }
        (Float | Double, &Decimal(precision, scale)) => decimal::from_floating(array, precision, scale),
        (_, &Decimal(precision, scale)) => decimal::rescale(array, from, precision, scale),
        (&Decimal(_, scale), Double) => decimal::to_doubles(array, scale),
        (&Decimal(_, scale), Float) => convert(&decimal::to_doubles(array, scale), &Double, to),
        (&Decimal(_, scale), _) => decimal::to_integers(array, scale, to),
        (Float | Double, TinyInt | SmallInt) => convert(&convert(array, from, &Int), &Int, to),
        _ => as_in_java(array, from, to),
    }
}

/// Java's casts between primitive numbers are Rust's: integers keep their low bits, and floats saturate.
fn as_in_java(array: &ArrayRef, from: &HiveType, to: &HiveType) -> ArrayRef {
    macro_rules! each_pair {
        ($($hive:ident $native:ty),*) => { each_pair!(@from [$($hive $native),*] $($hive $native),*) };
        (@from $all:tt $($hive:ident $native:ty),*) => {
            match from {
                $($hive => each_pair!(@to $native, $all),)*
                _ => unreachable!("{from} is not a number"),
            }
        };
        (@to $source:ty, [$($hive:ident $native:ty),*]) => {
            match to {
                $($hive => vector::values::<$source>(array).iter().map(|&x| x as $native).collect::<Vec<_>>().into(),)*
                _ => unreachable!("{to} is not a number"),
            }
        };
    }
    let values: arrow::buffer::Buffer =
        each_pair!(TinyInt i8, SmallInt i16, Int i32, BigInt i64, Float f32, Double f64);
    vector::array(&to.arrow(), values, array.nulls().cloned())
}
