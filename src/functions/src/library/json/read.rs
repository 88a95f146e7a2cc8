//! `json_read`: a column of JSON values becomes a column of a Hive type, one level of nesting at a time.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder, StructArray};
use arrow::buffer::NullBuffer;
use common::{Environment, Error, Field, HiveType, Result};
use itertools::Itertools;

use super::tape::{Json, Kind, with_documents};
use crate::library::lists::Bounds;
use crate::registry::{Call, Kernel, Param};

/// The second argument is a NULL of the wanted type: the analyzer has read the type's name.
pub fn json_read(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::OnlyText, Param::Any], 2)?;
    if !call.required_constant(1)?.is_null() {
        return Err(call.wrong_type(1, "the name of a type"));
    }
    let (ty, env) = (call.ty(1).clone(), call.env.clone());
    Kernel::new(ty.clone(), move |args| {
        let texts = args.text(0);
        with_documents(&args.values[0], |documents| {
            let root = |row| match (documents.get(row), texts.get(row).map(str::trim)) {
                (None, Some(text)) if !text.is_empty() => Err(bad_json(common::text::truncate_chars(text, 100))),
                (root, _) => Ok(root),
            };
            convert(&(0..args.rows).map(root).collect::<Result<Vec<_>>>()?, &ty, &env)
        })
    })
}

fn bad_json(cause: impl std::fmt::Display) -> Error {
    Error::execution(format!("Error parsing json: {cause}"))
}

fn convert(values: &[Option<Json>], ty: &HiveType, env: &Environment) -> Result<ArrayRef> {
    let values = values.iter().map(|value| value.filter(|value| value.kind() != Kind::Null)).collect_vec();
    let fits = |value: &Json| match ty {
        HiveType::Array(_) => value.kind() == Kind::Array,
        HiveType::Map(..) | HiveType::Struct(_) => value.kind() == Kind::Object,
        _ => !value.is_container(),
    };
    if let Some(misfit) = values.iter().flatten().find(|value| !fits(value)) {
        let text = misfit.text(&mut Vec::new()).map(|it| common::text::truncate_chars(it, 100).to_owned());
        return Err(bad_json(format_args!("{} does not fit the type {ty}", text.unwrap_or_default())));
    }
    match ty {
        HiveType::Array(item) => {
            let mut items = Vec::new();
            let bounds = Bounds::collect(values.len(), |row| {
                items.extend(values[row]?.items().map(Some));
                Some(items.len())
            })?;
            Ok(bounds.list(convert(&items, item, env)?))
        }
        HiveType::Map(key, value) => convert_maps(&values, key, value, env),
        HiveType::Struct(fields) => convert_structs(&values, fields, env),
        HiveType::Union(_) => Err(Error::unsupported("unions in json_read")),
        _ => {
            let (mut texts, mut scratch) = (StringViewBuilder::with_capacity(values.len()), Vec::new());
            for value in values {
                match value {
                    Some(number) if number.kind() == Kind::Float && !ty.is_text() => texts.append_value(number.raw()),
                    value => texts.append_option(value.and_then(|value| value.text(&mut scratch))),
                }
            }
            crate::cast_array(&(Arc::new(texts.finish()) as ArrayRef), &HiveType::String, ty, env)
        }
    }
}

fn convert_maps(objects: &[Option<Json>], key: &HiveType, value: &HiveType, env: &Environment) -> Result<ArrayRef> {
    let mut entries: (Vec<_>, Vec<_>) = Default::default();
    let bounds = Bounds::collect(objects.len(), |row| {
        entries.extend(objects[row]?.members().map(|(key, value)| (Some(key), Some(value))));
        Some(entries.0.len())
    })?;
    let keys = convert(&entries.0, key, env)?;
    if keys.null_count() > 0 {
        return Err(bad_json(format_args!("a key does not fit the type {key}")));
    }
    Ok(bounds.map((key, value), keys, convert(&entries.1, value, env)?))
}

fn convert_structs(objects: &[Option<Json>], fields: &[Field], env: &Environment) -> Result<ArrayRef> {
    let (mut columns, mut scratch) = (vec![vec![None; objects.len()]; fields.len()], Vec::new());
    for (row, object) in objects.iter().enumerate() {
        for (key, value) in object.iter().flat_map(|object| object.members()) {
            let key = key.text(&mut scratch).unwrap_or_default();
            let place = fields.iter().position(|field| field.name.eq_ignore_ascii_case(key));
            columns[place.ok_or_else(|| bad_json(format_args!("the type has no field {key}")))?][row] = Some(value);
        }
    }
    let columns = columns.iter().zip(fields).map(|(values, field)| convert(values, &field.ty, env)).try_collect()?;
    let nulls = objects.iter().map(Option::is_some).collect::<NullBuffer>();
    Ok(Arc::new(StructArray::try_new(HiveType::struct_fields(fields), columns, Some(nulls))?))
}
