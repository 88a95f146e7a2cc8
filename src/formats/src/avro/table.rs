//! A table's own Avro schema.

use common::{Error, Field, HiveType, Result};
use serde_json::{Value as Json, json};

use super::schema::Schema;
use crate::options::Options;

/// The text of `avro.schema.literal`, or of the file that `avro.schema.url` names.
pub(super) fn declared_schema(options: &Options) -> Result<Option<String>> {
    // Every partition is read by the table's schema, however old its own is.
    let property = |name: &str| {
        let of_table = options.table.properties.get(name).or(options.table.storage.serde_properties.get(name));
        of_table.or(options.storage.serde_properties.get(name)).filter(|&value| value != "none")
    };
    let text = match (property("avro.schema.literal"), property("avro.schema.url")) {
        (Some(literal), _) => Some(literal.to_owned()),
        (None, Some(url)) => Some(
            std::fs::read_to_string(options.env.paths.resolve(url)?)
                .map_err(|error| Error::invalid(format!("Cannot read the Avro schema {url}: {error}")))?,
        ),
        (None, None) => None,
    };
    options.depend_on(&text);
    Ok(text.map(|text| text.trim_start_matches('\u{feff}').to_owned()))
}

pub(crate) fn declared_columns(options: &Options) -> Result<Option<Vec<Field>>> {
    let Some(text) = declared_schema(options)? else { return Ok(None) };
    let schema = Schema::parse(&text)?;
    schema.members()?;
    Ok(if let HiveType::Struct(fields) = schema.ty { Some(fields) } else { None })
}

/// The schema that Hive derives from a table's columns, in which everything may be null.
pub(super) fn derived_schema(options: &Options) -> Result<String> {
    let name = |name: &str, default: &str| if is_name(name) { name.to_owned() } else { default.to_owned() };
    let mut schema = record(&name(&options.table.name, "row"), &options.storage.columns, &mut 0)?;
    schema["namespace"] = name(&options.table.database, "default").into();
    Ok(schema.to_string())
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(|it| it.is_alphanumeric() || it == '_')
}

fn record(name: &str, fields: &[Field], records: &mut usize) -> Result<Json> {
    let field = |field: &Field| {
        if !is_name(&field.name) {
            return Err(Error::invalid(format!("Avro does not allow the field name `{}`", field.name)));
        }
        let mut json = json!({"name": field.name, "type": nullable(&field.ty, records)?, "default": null});
        if let Some(comment) = &field.comment {
            json["doc"] = comment.clone().into();
        }
        Ok(json)
    };
    Ok(json!({"type": "record", "name": name, "fields": fields.iter().map(field).collect::<Result<Vec<_>>>()?}))
}

fn nullable(ty: &HiveType, records: &mut usize) -> Result<Json> {
    let branches = match ty {
        HiveType::Void => return Ok("null".into()),
        HiveType::Union(members) => members,
        _ => std::slice::from_ref(ty),
    };
    [Ok("null".into())].into_iter().chain(branches.iter().map(|ty| required(ty, records))).collect()
}

fn required(ty: &HiveType, records: &mut usize) -> Result<Json> {
    Ok(match ty {
        HiveType::Boolean | HiveType::Float | HiveType::Double | HiveType::String => ty.to_string().into(),
        HiveType::TinyInt | HiveType::SmallInt | HiveType::Int => "int".into(),
        HiveType::BigInt => "long".into(),
        HiveType::Binary => "bytes".into(),
        HiveType::Char(length) => json!({"type": "string", "logicalType": "char", "maxLength": length}),
        HiveType::Varchar(length) => json!({"type": "string", "logicalType": "varchar", "maxLength": length}),
        HiveType::Decimal(precision, scale) => {
            json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
        }
        HiveType::Date => json!({"type": "int", "logicalType": "date"}),
        HiveType::Timestamp => json!({"type": "long", "logicalType": "timestamp-millis"}),
        HiveType::Array(item) => json!({"type": "array", "items": nullable(item, records)?}),
        HiveType::Map(key, value) if key.is_text() => json!({"type": "map", "values": nullable(value, records)?}),
        HiveType::Struct(fields) => {
            *records += 1;
            record(&format!("record_{}", *records - 1), fields, records)?
        }
        _ => return Err(Error::unsupported(format!("the type {ty} in Avro files"))),
    })
}
