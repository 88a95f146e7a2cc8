//! Hive's types in the terms of `java.sql.Types`.

use common::{HiveType, MAX_PRECISION};

const OTHER: i32 = 1111;

pub struct JdbcType {
    pub name: &'static str,
    pub code: i32,
    pub size: Option<i32>,
    pub digits: Option<i32>,
    pub radix: Option<i32>,
}

pub fn jdbc_type(ty: &HiveType) -> JdbcType {
    let (name, code, size, digits) = match *ty {
        HiveType::Void => ("VOID", 0, None, None),
        HiveType::Boolean => ("BOOLEAN", 16, None, Some(0)),
        HiveType::TinyInt => ("TINYINT", -6, Some(3), Some(0)),
        HiveType::SmallInt => ("SMALLINT", 5, Some(5), Some(0)),
        HiveType::Int => ("INT", 4, Some(10), Some(0)),
        HiveType::BigInt => ("BIGINT", -5, Some(19), Some(0)),
        HiveType::Float => ("FLOAT", 6, Some(7), Some(7)),
        HiveType::Double => ("DOUBLE", 8, Some(15), Some(15)),
        HiveType::Decimal(precision, scale) => ("DECIMAL", 3, Some(precision.into()), Some(scale.into())),
        HiveType::String => ("STRING", 12, Some(i32::MAX), None),
        HiveType::Varchar(length) => ("VARCHAR", 12, Some(length as i32), None),
        HiveType::Char(length) => ("CHAR", 1, Some(length as i32), None),
        HiveType::Binary => ("BINARY", -2, Some(i32::MAX), None),
        HiveType::Date => ("DATE", 91, Some(10), None),
        HiveType::Timestamp => ("TIMESTAMP", 93, Some(29), Some(9)),
        HiveType::TimestampLocalTz => ("TIMESTAMP WITH LOCAL TIME ZONE", OTHER, Some(31), None),
        HiveType::IntervalYearMonth => ("INTERVAL_YEAR_MONTH", OTHER, None, None),
        HiveType::IntervalDayTime => ("INTERVAL_DAY_TIME", OTHER, None, None),
        HiveType::Array(_) => ("ARRAY", 2003, None, None),
        HiveType::Map(..) => ("MAP", 2000, None, None),
        HiveType::Struct(_) => ("STRUCT", 2002, None, None),
        HiveType::Union(_) => ("UNIONTYPE", OTHER, None, None),
    };
    JdbcType { name, code, size, digits, radix: ty.is_numeric().then_some(10) }
}

/// One type of each kind, in Hive's order.
pub fn all_types() -> [HiveType; 22] {
    use HiveType::*;
    [
        Void,
        Boolean,
        TinyInt,
        SmallInt,
        Int,
        BigInt,
        Float,
        Double,
        String,
        Char(255),
        Varchar(65535),
        Date,
        Timestamp,
        TimestampLocalTz,
        IntervalYearMonth,
        IntervalDayTime,
        Binary,
        Decimal(MAX_PRECISION, 0),
        HiveType::array(Void),
        HiveType::map(Void, Void),
        Struct(vec![]),
        Union(vec![]),
    ]
}
