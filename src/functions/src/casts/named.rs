//! A type's name as a function, which is another way to write CAST.

use common::HiveType;

use crate::registry::{Kernel, Scalar};

macro_rules! casts {
    ($($name:literal => $ty:expr, $given:literal, $answer:literal;)*) => {
        &[$(Scalar::new(
            &[$name],
            concat!($name, "(x)"),
            concat!("The same as CAST(x AS ", $name, ")."),
            (concat!($name, "(", $given, ")"), $answer),
            |call| {
                call.arity(1..=1)?;
                Kernel::rewrite(crate::explicit_cast(call.args.remove(0), &$ty, call.env)?)
            },
        )),*]
    };
}

/// SHOW FUNCTIONS leaves these out, as in Hive.
pub(crate) static FUNCTIONS: &[Scalar] = casts! {
    "boolean" => HiveType::Boolean, "'no'", "false";
    "tinyint" => HiveType::TinyInt, "300", "44";
    "smallint" => HiveType::SmallInt, "'7'", "7";
    "int" => HiveType::Int, "1.9", "1";
    "bigint" => HiveType::BigInt, "'7'", "7";
    "float" => HiveType::Float, "2", "2.0";
    "double" => HiveType::Double, "'1e3'", "1000.0";
    "decimal" => HiveType::Decimal(10, 0), "1.5", "2";
    "string" => HiveType::String, "true", "TRUE";
    "binary" => HiveType::Binary, "'a'", "a";
    "date" => HiveType::Date, "'2024-2-9'", "2024-02-09";
    "timestamp" => HiveType::Timestamp, "'2024-2-9'", "2024-02-09 00:00:00";
    "interval_year_month" => HiveType::IntervalYearMonth, "'1-2'", "1-2";
    "interval_day_time" => HiveType::IntervalDayTime, "'1 2:3:4'", "1 02:03:04.000000000";
};
