//! From Avro's binary encoding to arrays.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewArray, new_null_array};
use arrow::compute::nullif;
use arrow::datatypes::{Float32Type, Float64Type};
use common::{Environment, Error, Field, HiveType, Result, Value};
use serde_json::Value as Json;

use super::schema::{Member, Schema, Shape};
use crate::arrays::build::*;
use crate::arrays::nested::*;
use crate::bad_values::Faults;
use crate::binary::{Input, big_endian, corrupt, unzigzag};
use crate::calendar::Clock;

/// Moves past one value.
#[inline(always)]
pub(super) fn skip(schema: &Schema, input: &mut Input) -> Result<()> {
    let mut shape = &schema.shape;
    while let Shape::Union(branches) = shape {
        shape = &branches.get(input.signed_varint()? as usize).ok_or_else(corrupt)?.shape;
    }
    match shape {
        Shape::Null | Shape::Union(_) => {}
        Shape::Integer | Shape::Timestamp { .. } | Shape::Enum(_) => _ = input.quick_varint()?,
        Shape::Bytes => _ = sized(input)?,
        Shape::Boolean => _ = input.take(1)?,
        Shape::Float => _ = input.take(4)?,
        Shape::Double => _ = input.take(8)?,
        Shape::Fixed(size) => _ = input.take(*size)?,
        Shape::Array(_) | Shape::Map(_) | Shape::Record(_) => skip_nested(shape, input)?,
    }
    Ok(())
}

#[inline(never)]
fn skip_nested(shape: &Shape, input: &mut Input) -> Result<()> {
    match shape {
        Shape::Array(item) => each_item(input, |input| skip(item, input)),
        Shape::Map(value) => each_item(input, |input| sized(input).and_then(|_| skip(value, input))),
        Shape::Record(members) => members.iter().try_for_each(|member| skip(&member.schema, input)),
        _ => Ok(()),
    }
}

#[inline]
pub(super) fn span(schema: &Schema, input: &mut Input) -> Result<Span> {
    let start = input.position;
    skip(schema, input)?;
    Ok(Span::new(start, input.position))
}

/// The bytes that follow a length.
#[inline(always)]
pub(super) fn sized(input: &mut Input) -> Result<Span> {
    let length = input.signed_varint()?;
    input.span(length as usize)
}

/// Arrays and maps come in counted groups, until an empty one.
pub(super) fn each_item(input: &mut Input, mut item: impl FnMut(&mut Input) -> Result<()>) -> Result<()> {
    loop {
        let count = input.signed_varint()?;
        if count < 0 {
            input.varint()?;
        }
        match count.unsigned_abs() {
            0 => return Ok(()),
            // Items of no bytes could otherwise be counted in billions.
            count if count > (input.bytes.len() as u64).max(1 << 16) => return Err(corrupt()),
            count => (0..count).try_for_each(|_| item(input))?,
        }
    }
}

/// The field of a file's record that a field of the table's stands for.
pub(super) fn find(stored: &[Member], name: &str, declared: Option<&Member>) -> Option<usize> {
    let mut names = [name].into_iter().chain(declared.into_iter().flat_map(|it| &it.aliases).map(String::as_str));
    names.find_map(|name| {
        (stored.iter().position(|it| it.name == name))
            .or_else(|| stored.iter().position(|it| it.name.eq_ignore_ascii_case(name)))
    })
}

/// The column of a field that the file lacks.
pub(super) fn default_column(declared: &Member, rows: usize) -> Result<ArrayRef> {
    let is_nullable = matches!(&declared.schema.shape, Shape::Union(branches) if branches.iter().any(Schema::is_null));
    let value = match &declared.default {
        Some(json) => default_value(json, &declared.schema),
        None if is_nullable => Value::Null,
        None => return Err(Error::execution(format!("it lacks the field {}, which has no default", declared.name))),
    };
    Ok(value.repeat(&declared.schema.ty, rows))
}

fn default_value(json: &Json, schema: &Schema) -> Value {
    let schema = schema.required();
    let bytes = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    let value = match (&schema.shape, json, &schema.ty) {
        (_, Json::Null, _) => None,
        (Shape::Union(branches), _, _) => {
            let members = branches.iter().filter(|branch| !branch.is_null()).enumerate();
            let members = members.map(|(tag, branch)| if tag == 0 { default_value(json, branch) } else { Value::Null });
            Some(Value::List([Value::Int(0)].into_iter().chain(members).collect()))
        }
        (Shape::Record(members), _, _) => {
            let member = |member: &Member| {
                default_value(json.get(&member.name).or(member.default.as_ref()).unwrap_or(&Json::Null), &member.schema)
            };
            Some(Value::List(members.iter().map(member).collect()))
        }
        (Shape::Array(item), Json::Array(items), _) => {
            Some(Value::List(items.iter().map(|it| default_value(it, item)).collect()))
        }
        (Shape::Map(value), Json::Object(entries), _) => Some(Value::Map(
            entries.iter().map(|(key, it)| (Value::Text(key.clone()), default_value(it, value))).collect(),
        )),
        (Shape::Timestamp { unit, .. }, ..) => json.as_i64().map(|count| Value::Wide(i128::from(count) * unit)),
        (Shape::Boolean, ..) => json.as_bool().map(Value::Boolean),
        (Shape::Integer, ..) => json.as_i64().map(Value::Int),
        (Shape::Float | Shape::Double, ..) => json.as_f64().map(Value::Float),
        (_, Json::String(text), HiveType::Decimal(..)) => big_endian(&bytes(text)).map(Value::Wide),
        (_, Json::String(text), HiveType::Binary) => Some(Value::Binary(bytes(text))),
        (_, Json::String(text), ty) if ty.is_text() => Some(Value::Text(text.clone())),
        _ => None,
    };
    value.unwrap_or(Value::Null)
}

/// Spans given to it have been through [`skip`], so their contents are known to be whole.
pub(super) struct Decoder<'a> {
    pub data: &'a Data,
    pub clock: &'a Clock,
    pub env: &'a Environment,
}

impl Decoder<'_> {
    /// The array, and its type. That is the file's, but that records have the fields of the `declared` schema.
    pub fn column(
        &self,
        mut spans: Vec<Span>,
        schema: &Schema,
        declared: Option<&Schema>,
    ) -> Result<(ArrayRef, HiveType)> {
        let (bytes, ty, faults) = (&self.data.buffer[..], &schema.ty, &mut Faults::default());
        let declared = declared.map(Schema::required);
        let integer = |span: Span| Input::at(bytes, span.start()).quick_varint().ok().map(unzigzag);
        let array = match &schema.shape {
            Shape::Union(branches) => return self.union(spans, branches, ty, declared),
            Shape::Record(members) => return self.record(&spans, members, declared),
            Shape::Array(item) => {
                let (offsets, items) = members(&spans, |whole, items| {
                    each_item(&mut Input::of(bytes, whole), |input| span(item, input).map(|item| items.push(item)))
                })?;
                let declared =
                    if let Some(Shape::Array(item)) = declared.map(|it| &it.shape) { Some(&**item) } else { None };
                let (items, item) = self.column(items, item, declared)?;
                return Ok((list_array(&item, offsets, items, present(&spans))?, HiveType::array(item)));
            }
            Shape::Map(value) => {
                let (offsets, keys, values) = entries(&spans, |whole, entries| {
                    each_item(&mut Input::of(bytes, whole), |input| {
                        entries.extend([sized(input)?, span(value, input)?]);
                        Ok(())
                    })
                })?;
                let declared =
                    if let Some(Shape::Map(value)) = declared.map(|it| &it.shape) { Some(&**value) } else { None };
                let (values, value) = self.column(values, value, declared)?;
                let columns = [Arc::new(Views::new(self.data, &keys).strings()), values];
                let array = map_array((&HiveType::String, &value), offsets, columns, present(&spans), Repeated::Last)?;
                return Ok((array, HiveType::map(HiveType::String, value)));
            }
            Shape::Null => new_null_array(&ty.arrow(), spans.len()),
            Shape::Boolean => booleans(&spans, faults, |span| Some(bytes[span.start()] != 0))?,
            Shape::Integer if *ty == HiveType::Date => self.clock.dates(integers(&spans, ty, faults, integer)),
            Shape::Integer => integers(&spans, ty, faults, integer),
            &Shape::Timestamp { unit, is_local } => {
                let nanos = wides(&spans, ty, faults, |span| Some(i128::from(integer(span)?) * unit));
                if is_local { nanos } else { self.clock.timestamps(nanos) }
            }
            Shape::Float => primitives::<Float32Type>(&spans, ty, faults, |span| {
                Some(f32::from_le_bytes(*span.of(bytes).first_chunk()?))
            }),
            Shape::Double => primitives::<Float64Type>(&spans, ty, faults, |span| {
                Some(f64::from_le_bytes(*span.of(bytes).first_chunk()?))
            }),
            Shape::Enum(symbols) => {
                let symbol = |span: &Span| symbols.get(integer(Some(*span).filter(|span| !span.is_null())?)? as usize);
                Arc::new(spans.iter().map(symbol).collect::<StringViewArray>())
            }
            Shape::Bytes | Shape::Fixed(_) => {
                if let Shape::Bytes = schema.shape {
                    for span in spans.iter_mut().filter(|span| !span.is_null()) {
                        *span = sized(&mut Input::of(bytes, *span))?;
                    }
                }
                match ty {
                    HiveType::Decimal(..) => wides(&spans, ty, faults, |span| big_endian(span.of(bytes))),
                    HiveType::Binary => Arc::new(Views::new(self.data, &spans).binary()),
                    _ => Views::new(self.data, &spans).text(ty, self.env)?,
                }
            }
        };
        Ok((array, ty.clone()))
    }

    fn union(
        &self,
        spans: Vec<Span>,
        branches: &[Schema],
        ty: &HiveType,
        declared: Option<&Schema>,
    ) -> Result<(ArrayRef, HiveType)> {
        let members: Vec<_> = branches.iter().filter(|branch| !branch.is_null()).collect();
        let mut next_tag = 0..;
        let tags: Vec<_> =
            branches.iter().map(|branch| if branch.is_null() { None } else { next_tag.next() }).collect();
        let tagged = |whole: Span| {
            let mut input = Input::at(&self.data.buffer, Some(whole).filter(|span| !span.is_null())?.start());
            Some((tags[input.signed_varint().ok()? as usize]?, Span::new(input.position, whole.end())))
        };
        match (ty, &members[..]) {
            (_, []) => Ok((new_null_array(&ty.arrow(), spans.len()), ty.clone())),
            (HiveType::Union(types), [_, _, ..]) => {
                let tagged: Vec<_> = spans.into_iter().map(tagged).collect();
                Ok((
                    union_array(types, &tagged, |tag, spans| Ok(self.column(spans, members[tag], None)?.0))?,
                    ty.clone(),
                ))
            }
            _ => self.column(
                spans.into_iter().map(|span| tagged(span).map_or(Span::NULL, |it| it.1)).collect(),
                members[0],
                declared,
            ),
        }
    }

    fn record(&self, spans: &[Span], stored: &[Member], declared: Option<&Schema>) -> Result<(ArrayRef, HiveType)> {
        let parts = fields(spans, stored.len(), &all(stored.len()), |whole, row| {
            let mut input = Input::of(&self.data.buffer, whole);
            row.iter_mut()
                .zip(stored)
                .try_for_each(|(part, member)| span(&member.schema, &mut input).map(|span| *part = span))
        })?;
        let nulls = present(spans);
        let (mut columns, mut fields) = (Vec::new(), Vec::new());
        for member in declared.and_then(|schema| schema.members().ok()).unwrap_or(stored) {
            let (column, ty) = match (find(stored, &member.name, Some(member)), &nulls) {
                (Some(found), _) => self.column(parts[found].clone(), &stored[found].schema, Some(&member.schema))?,
                (None, None) => (default_column(member, spans.len())?, member.schema.ty.clone()),
                (None, Some(nulls)) => {
                    (nullif(&default_column(member, spans.len())?, &(!nulls.inner()).into())?, member.schema.ty.clone())
                }
            };
            columns.push(column);
            fields.push(Field::new(member.name.to_lowercase(), ty));
        }
        Ok((struct_array(&fields, columns, nulls, spans.len())?, HiveType::Struct(fields)))
    }
}
