//! A result's columns as clients are told of them.

use common::{Field, HiveType};
use tcli::*;

pub fn schema(fields: &[Field], version: ProtocolVersion) -> Schema {
    let column = |(field, position): (&Field, i32)| {
        let entry = TypeEntry::Primitive(PrimitiveType::new(type_id(&field.ty, version), qualifiers(&field.ty)));
        ColumnDescription::new(field.name.clone(), TypeDescription::new(vec![entry]), position, field.comment.clone())
    };
    Schema::new(fields.iter().zip(1..).map(column).collect())
}

/// Clients crash on an id that they do not know, so a type that is newer than the session's version is declared as
/// the text in which it travels anyway.
fn type_id(ty: &HiveType, version: ProtocolVersion) -> TypeId {
    match ty {
        HiveType::Void => TypeId::VOID,
        HiveType::Boolean => TypeId::BOOLEAN,
        HiveType::TinyInt => TypeId::TINYINT,
        HiveType::SmallInt => TypeId::SMALLINT,
        HiveType::Int => TypeId::INT,
        HiveType::BigInt => TypeId::BIGINT,
        HiveType::Float => TypeId::FLOAT,
        HiveType::Double => TypeId::DOUBLE,
        HiveType::Decimal(..) => TypeId::DECIMAL,
        HiveType::Binary => TypeId::BINARY,
        HiveType::Date => TypeId::DATE,
        HiveType::Timestamp => TypeId::TIMESTAMP,
        HiveType::Array(_) => TypeId::ARRAY,
        HiveType::Map(..) => TypeId::MAP,
        HiveType::Struct(_) => TypeId::STRUCT,
        HiveType::Varchar(_) if version >= ProtocolVersion::V3 => TypeId::VARCHAR,
        HiveType::Char(_) if version >= ProtocolVersion::V4 => TypeId::CHAR,
        HiveType::Union(_) if version >= ProtocolVersion::V8 => TypeId::UNION,
        HiveType::IntervalYearMonth if version >= ProtocolVersion::V8 => TypeId::INTERVAL_YEAR_MONTH,
        HiveType::IntervalDayTime if version >= ProtocolVersion::V8 => TypeId::INTERVAL_DAY_TIME,
        HiveType::TimestampLocalTz if version >= ProtocolVersion::V11 => TypeId::TIMESTAMP_LOCAL_TZ,
        _ => TypeId::STRING,
    }
}

fn qualifiers(ty: &HiveType) -> Option<Qualifiers> {
    let numbers: &[(&str, i32)] = match *ty {
        HiveType::Decimal(precision, scale) => &[("precision", precision.into()), ("scale", scale.into())],
        HiveType::Varchar(length) | HiveType::Char(length) => &[("characterMaximumLength", length as i32)],
        _ => return None,
    };
    Some(Qualifiers::new(numbers.iter().map(|&(name, number)| (name.into(), Qualifier::Number(number))).collect()))
}
