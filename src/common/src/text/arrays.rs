//! Whole columns as text.

use std::io::Write;

use arrow::array::*;
use arrow::datatypes::*;
use jiff::tz::TimeZone;

use super::*;
use crate::{HiveType, Value};

/// Appends the text of a row that is not NULL.
pub type RowWriter<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// A value as a result row shows it; `None` for NULL.
pub fn primitive_text(value: &Value, ty: &HiveType, zone: &TimeZone) -> Option<String> {
    result_text(&value.repeat(ty, 1), ty, zone).iter().next().flatten().map(str::to_owned)
}

/// A column as a client sees it: CHAR padded, and complex values in Hive's near-JSON.
pub fn result_text(array: &ArrayRef, ty: &HiveType, zone: &TimeZone) -> StringViewArray {
    if let HiveType::String | HiveType::Varchar(_) = ty {
        return array.as_string_view().clone();
    }
    let (write, nulls) = (row_writer(array, ty, zone), array.logical_nulls());
    let (mut builder, mut bytes) = (StringViewBuilder::with_capacity(array.len()), Vec::new());
    for row in 0..array.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            builder.append_null();
            continue;
        }
        bytes.clear();
        write(row, &mut bytes);
        match str::from_utf8(&bytes) {
            Ok(text) => builder.append_value(text),
            Err(_) => builder.append_value(String::from_utf8_lossy(&bytes)),
        }
    }
    builder.finish()
}

/// Writes rows as [`result_text`] shows them, but with BINARY as its raw bytes.
pub fn row_writer<'a>(array: &'a dyn Array, ty: &'a HiveType, zone: &'a TimeZone) -> RowWriter<'a> {
    fn each<'a, T: ArrowPrimitiveType>(
        array: &'a dyn Array,
        write: impl Fn(&mut Vec<u8>, T::Native) + 'a,
    ) -> RowWriter<'a> {
        let values = array.as_primitive::<T>().values();
        Box::new(move |row, out| write(out, values[row]))
    }
    match ty {
        HiveType::Void => Box::new(|_, _| {}),
        HiveType::Boolean => {
            let array = array.as_boolean();
            Box::new(|row, out| out.extend_from_slice(if array.value(row) { b"true" } else { b"false" }))
        }
        HiveType::TinyInt => each::<Int8Type>(array, |out, value| write_int(out, value.into())),
        HiveType::SmallInt => each::<Int16Type>(array, |out, value| write_int(out, value.into())),
        HiveType::Int => each::<Int32Type>(array, |out, value| write_int(out, value.into())),
        HiveType::BigInt => each::<Int64Type>(array, write_int),
        HiveType::Float => each::<Float32Type>(array, write_float),
        HiveType::Double => each::<Float64Type>(array, write_double),
        &HiveType::Decimal(..=crate::MAX_NARROW_PRECISION, scale) => {
            each::<Decimal64Type>(array, move |out, value| write_decimal(out, value.into(), scale))
        }
        &HiveType::Decimal(_, scale) => each::<Decimal128Type>(array, move |out, x| write_decimal(out, x, scale)),
        HiveType::String | HiveType::Varchar(_) => {
            let array = array.as_string_view();
            Box::new(|row, out| out.extend_from_slice(array.value(row).as_bytes()))
        }
        &HiveType::Char(length) => {
            let array = array.as_string_view();
            Box::new(move |row, out| {
                let text = array.value(row);
                out.extend_from_slice(text.as_bytes());
                out.resize(out.len() + (length as usize).saturating_sub(text.chars().count()), b' ');
            })
        }
        HiveType::Binary => {
            let array = array.as_binary_view();
            Box::new(|row, out| out.extend_from_slice(array.value(row)))
        }
        HiveType::Date => each::<Date32Type>(array, write_date),
        HiveType::Timestamp => each::<Decimal128Type>(array, write_timestamp),
        HiveType::TimestampLocalTz => each::<Decimal128Type>(array, |out, x| write_timestamp_tz(out, x, zone)),
        HiveType::IntervalYearMonth => each::<Int32Type>(array, write_interval_year_month),
        HiveType::IntervalDayTime => each::<Decimal128Type>(array, write_interval_day_time),
        HiveType::Array(_) | HiveType::Map(..) | HiveType::Struct(_) | HiveType::Union(_) => {
            complex_writer(array, ty, zone)
        }
    }
}

/// Not quite JSON: keys keep their types, and a union is `{tag:value}`.
fn complex_writer<'a>(array: &'a dyn Array, ty: &'a HiveType, zone: &'a TimeZone) -> RowWriter<'a> {
    let range = |offsets: &[i32], row: usize| offsets[row] as usize..offsets[row + 1] as usize;
    match ty {
        HiveType::Array(item) => {
            let list = array.as_list::<i32>();
            let item = member_writer(list.values(), item, zone);
            Box::new(move |row, out| write_separated(out, b"[]", range(list.value_offsets(), row), &item))
        }
        HiveType::Map(key, value) => {
            let map = array.as_map();
            let (key, value) = (member_writer(map.keys(), key, zone), member_writer(map.values(), value, zone));
            Box::new(move |row, out| {
                write_separated(out, b"{}", range(map.value_offsets(), row), |entry, out| {
                    key(entry, out);
                    out.push(b':');
                    value(entry, out);
                });
            })
        }
        HiveType::Struct(fields) => {
            let columns = array.as_struct().columns().iter().zip(fields);
            let members: Vec<_> = columns.map(|(column, field)| member_writer(column, &field.ty, zone)).collect();
            Box::new(move |row, out| {
                write_separated(out, b"{}", 0..fields.len(), |index, out| {
                    write_quoted(out, fields[index].name.as_bytes());
                    out.push(b':');
                    members[index](row, out);
                });
            })
        }
        HiveType::Union(types) => {
            let (tags, columns) = array.as_struct().columns().split_first().expect("a union has a tag");
            let tags = tags.as_primitive::<Int8Type>();
            let members: Vec<_> = columns.iter().zip(types).map(|(it, ty)| member_writer(it, ty, zone)).collect();
            Box::new(move |row, out| {
                write!(out, "{{{}:", tags.value(row)).expect("a vector takes any write");
                match members.get(tags.value(row) as usize) {
                    Some(member) => member(row, out),
                    None => out.extend_from_slice(b"null"),
                }
                out.push(b'}');
            })
        }
        _ => row_writer(array, ty, zone),
    }
}

/// Writes a value inside a complex one: NULL as `null`, text and times quoted, and decimals without padding.
pub fn member_writer<'a>(array: &'a dyn Array, ty: &'a HiveType, zone: &'a TimeZone) -> RowWriter<'a> {
    let (write, nulls) = (row_writer(array, ty, zone), array.logical_nulls());
    Box::new(move |row, out| {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return out.extend_from_slice(b"null");
        }
        let start = out.len();
        write(row, out);
        if ty.is_text() || ty.is_temporal() {
            let text = out.split_off(start);
            write_quoted(out, &text);
        } else if let HiveType::Decimal(_, 1..) = ty {
            while out.pop_if(|byte| *byte == b'0').is_some() {}
            out.pop_if(|byte| *byte == b'.');
        }
    })
}

fn write_separated(
    out: &mut Vec<u8>,
    [open, close]: &[u8; 2],
    items: std::ops::Range<usize>,
    write: impl Fn(usize, &mut Vec<u8>),
) {
    out.push(*open);
    for item in items.clone() {
        if item > items.start {
            out.push(b',');
        }
        write(item, out);
    }
    out.push(*close);
}

/// A JSON string.
pub fn write_quoted(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            0x08 => out.extend_from_slice(b"\\b"),
            0x0c => out.extend_from_slice(b"\\f"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            ..b' ' => write!(out, "\\u{byte:04x}").expect("a vector takes any write"),
            _ => out.push(byte),
        }
    }
    out.push(b'"');
}
