//! Hive's types. Each has exactly one Arrow form, given by [`HiveType::arrow`], which every crate takes and returns.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{DataType, Field as ArrowField, FieldRef, Fields};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub const MAX_PRECISION: u8 = 38;
/// Decimals of at most this many digits are held in 64 bits.
pub const MAX_NARROW_PRECISION: u8 = 18;
pub const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;
/// 128-bit nanoseconds. Arrow's own nanosecond timestamp ends in 2262, and Hive's in 9999.
pub const NANOS_TYPE: DataType = DataType::Decimal128(38, 9);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HiveType {
    /// The type of a bare NULL.
    Void,
    Boolean,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Float,
    Double,
    /// Precision and scale.
    Decimal(u8, u8),
    String,
    Varchar(u32),
    /// Held without trailing spaces, and padded on the way out.
    Char(u32),
    Binary,
    /// Days since 1970-01-01.
    Date,
    /// Wall-clock nanoseconds since 1970-01-01 00:00:00.
    Timestamp,
    /// An instant, in nanoseconds since the epoch, shown in the session's zone.
    TimestampLocalTz,
    /// Months.
    IntervalYearMonth,
    /// Nanoseconds.
    IntervalDayTime,
    Array(Box<HiveType>),
    Map(Box<HiveType>, Box<HiveType>),
    Struct(Vec<Field>),
    /// Held as a struct of an 8-bit tag and one field for each member.
    Union(Vec<HiveType>),
}

/// A column of a table or a result, or a member of a struct.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: HiveType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

impl Field {
    pub fn new(name: impl Into<String>, ty: HiveType) -> Self {
        Self { name: name.into(), ty, comment: None }
    }
}

impl HiveType {
    pub fn array(item: Self) -> Self {
        Self::Array(Box::new(item))
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(Box::new(key), Box::new(value))
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::TinyInt | Self::SmallInt | Self::Int | Self::BigInt)
    }

    pub fn is_floating(&self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    pub fn is_numeric(&self) -> bool {
        self.is_integer() || self.is_floating() || matches!(self, Self::Decimal(..))
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Varchar(_) | Self::Char(_))
    }

    pub fn is_temporal(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::TimestampLocalTz)
    }

    pub fn is_primitive(&self) -> bool {
        !matches!(self, Self::Array(_) | Self::Map(..) | Self::Struct(_) | Self::Union(_))
    }

    pub fn arrow(&self) -> DataType {
        match self {
            Self::Void => DataType::Null,
            Self::Boolean => DataType::Boolean,
            Self::TinyInt => DataType::Int8,
            Self::SmallInt => DataType::Int16,
            Self::Int | Self::IntervalYearMonth => DataType::Int32,
            Self::BigInt => DataType::Int64,
            Self::Float => DataType::Float32,
            Self::Double => DataType::Float64,
            &Self::Decimal(precision, scale) if precision <= MAX_NARROW_PRECISION => {
                DataType::Decimal64(precision, scale as i8)
            }
            &Self::Decimal(precision, scale) => DataType::Decimal128(precision, scale as i8),
            Self::String | Self::Varchar(_) | Self::Char(_) => DataType::Utf8View,
            Self::Binary => DataType::BinaryView,
            Self::Date => DataType::Date32,
            Self::Timestamp | Self::TimestampLocalTz | Self::IntervalDayTime => NANOS_TYPE,
            Self::Array(item) => DataType::List(Self::item_field(item)),
            Self::Map(key, value) => DataType::Map(Self::entries_field(key, value), false),
            Self::Struct(fields) => DataType::Struct(Self::struct_fields(fields)),
            Self::Union(members) => DataType::Struct(Self::struct_fields(&Self::union_as_struct(members))),
        }
    }

    /// The child field of an array's `ListArray`.
    pub fn item_field(item: &Self) -> FieldRef {
        Arc::new(ArrowField::new("item", item.arrow(), true))
    }

    /// The fields of one entry of a map. Keys are never NULL.
    pub fn entry_fields(key: &Self, value: &Self) -> Fields {
        vec![ArrowField::new("key", key.arrow(), *key == Self::Void), ArrowField::new("value", value.arrow(), true)]
            .into()
    }

    /// The child field of a map's `MapArray`.
    pub fn entries_field(key: &Self, value: &Self) -> FieldRef {
        Arc::new(ArrowField::new("entries", DataType::Struct(Self::entry_fields(key, value)), false))
    }

    pub fn struct_fields(fields: &[Field]) -> Fields {
        fields.iter().map(|field| ArrowField::new(&field.name, field.ty.arrow(), true)).collect()
    }

    /// The struct that holds a union: `tag`, then `field0`, `field1` and so on.
    pub fn union_as_struct(members: &[Self]) -> Vec<Field> {
        let members = members.iter().enumerate().map(|(i, ty)| Field::new(format!("field{i}"), ty.clone()));
        std::iter::once(Field::new("tag", Self::TinyInt)).chain(members).collect()
    }
}

impl fmt::Display for HiveType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Boolean => f.write_str("boolean"),
            Self::TinyInt => f.write_str("tinyint"),
            Self::SmallInt => f.write_str("smallint"),
            Self::Int => f.write_str("int"),
            Self::BigInt => f.write_str("bigint"),
            Self::Float => f.write_str("float"),
            Self::Double => f.write_str("double"),
            Self::Decimal(precision, scale) => write!(f, "decimal({precision},{scale})"),
            Self::String => f.write_str("string"),
            Self::Varchar(length) => write!(f, "varchar({length})"),
            Self::Char(length) => write!(f, "char({length})"),
            Self::Binary => f.write_str("binary"),
            Self::Date => f.write_str("date"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::TimestampLocalTz => f.write_str("timestamp with local time zone"),
            Self::IntervalYearMonth => f.write_str("interval_year_month"),
            Self::IntervalDayTime => f.write_str("interval_day_time"),
            Self::Array(item) => write!(f, "array<{item}>"),
            Self::Map(key, value) => write!(f, "map<{key},{value}>"),
            Self::Struct(fields) => {
                write!(f, "struct<{}>", fields.iter().map(|field| format!("{}:{}", field.name, field.ty)).format(","))
            }
            Self::Union(members) => write!(f, "uniontype<{}>", members.iter().format(",")),
        }
    }
}
