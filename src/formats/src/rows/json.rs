//! JsonSerDe: an object on each line, whose keys name columns in any letter case. Other keys are passed over.

use std::sync::Arc;

use arrow::array::ArrayRef;
use base64::Engine;
use common::{Error, Field, HiveType, Result, text};
use jiff::tz::TimeZone;
use memchr::memchr;

use super::json_scan::Scanner;
use super::lazy::BASE64;
use super::scalars::Scalars;
use super::{Context, Decode, Encode};
use crate::arrays::build::*;
use crate::arrays::column::{Column, Values};
use crate::arrays::nested::*;
use crate::options::Options;
use crate::text::index::Syntax;

pub(super) struct Json {
    scalars: Scalars,
    is_base64: bool,
    /// For each column, what comes before its value.
    keys: Vec<Vec<u8>>,
    zone: TimeZone,
}

fn is_supported(ty: &HiveType) -> bool {
    match ty {
        HiveType::Array(item) => is_supported(item),
        HiveType::Map(key, value) => key.is_primitive() && is_supported(value),
        HiveType::Struct(fields) => fields.iter().all(|field| is_supported(&field.ty)),
        _ => ty.is_primitive(),
    }
}

/// Appends the text that a JSON string's content stands for, if it has escapes.
fn unescape(content: &[u8], out: &mut Vec<u8>) -> bool {
    let parse = || serde_json::from_slice::<String>(&[b"\"", content, b"\""].concat()).ok();
    memchr(b'\\', content).and_then(|_| parse()).map(|text| out.extend(text.bytes())).is_some()
}

/// Keys mostly come in the same order in every row, so the field after the last one found is tried first.
fn find_field(fields: &[Field], key: &[u8], expected: usize) -> Option<usize> {
    if fields.get(expected).is_some_and(|field| field.name.as_bytes() == key) {
        return Some(expected);
    }
    fields.iter().position(|field| field.name.as_bytes().eq_ignore_ascii_case(key)).or_else(|| {
        if let Some(digits) = key.strip_prefix(b"_col") {
            return usize::try_from(text::parse_int(digits)?).ok();
        }
        if key.is_ascii() && !key.contains(&b'\\') {
            return None;
        }
        let mut plain = Vec::new();
        let name = String::from_utf8_lossy(if unescape(key, &mut plain) { &plain } else { key }).to_lowercase();
        fields.iter().position(|field| field.name.to_lowercase() == name)
    })
}

impl Json {
    pub fn new(options: &Options) -> Result<Self> {
        if let Some(field) = options.storage.columns.iter().find(|field| !is_supported(&field.ty)) {
            return Err(Error::unsupported(format!("JsonSerDe with a column of type {}", field.ty)));
        }
        let is_base64 =
            options.property("json.binary.format").is_none_or(|format| !format.eq_ignore_ascii_case("rawstring"));
        let key = |(index, field): (usize, &Field)| {
            let mut key = Vec::new();
            put_key(index, field, &mut key);
            key
        };
        let keys = options.storage.columns.iter().enumerate().map(key).collect();
        Ok(Self { scalars: Scalars::new(options)?, keys, is_base64, zone: options.env.zone.clone() })
    }

    fn decode(&self, mut spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        let bytes = &context.data.buffer[..];
        let opening = match ty {
            HiveType::Array(_) => Some(b'['),
            _ => (!ty.is_primitive()).then_some(b'{'),
        };
        let mut strings = vec![Span::NULL; if opening.is_none() { spans.len() } else { 0 }];
        for (row, span) in spans.iter_mut().enumerate().filter(|(_, span)| !span.is_null()) {
            match (span.of(bytes), opening) {
                (b"null", _) => *span = Span::NULL,
                ([b'"', ..], None) => {
                    *span = Span::new(span.start() + 1, span.end() - 1);
                    strings[row] = *span;
                }
                ([first, ..], Some(opening)) if *first != opening => {
                    context.faults.add(span.start);
                    *span = Span::NULL;
                }
                _ => {}
            }
        }
        match ty {
            HiveType::Array(item) => {
                let (offsets, items) =
                    members(&spans, |span, out| Scanner::new(bytes, span).array(|item| out.push(item)))?;
                list_array(item, offsets, self.decode(items, item, context)?, present(&spans))
            }
            HiveType::Map(key, value) => {
                let (offsets, keys, values) = entries(&spans, |span, out| {
                    Scanner::new(bytes, span).object(|key, value| out.extend([key, value]))
                })?;
                map_array(
                    (key, value),
                    offsets,
                    [self.decode(keys, key, context)?, self.decode(values, value, context)?],
                    present(&spans),
                    Repeated::Last,
                )
            }
            HiveType::Struct(fields) => {
                let parts = self.split(context.data, &spans, fields, &all(fields.len()))?;
                let columns = fields.iter().zip(parts).map(|(field, spans)| self.decode(spans, &field.ty, context));
                struct_array(fields, columns.collect::<Result<_>>()?, present(&spans), spans.len())
            }
            HiveType::Binary => Ok(Arc::new(
                Views::new(context.data, &spans).rewrite(&strings, |text, out| self.binary(text, out)).binary(),
            )),
            _ if ty.is_text() => Views::new(context.data, &spans).rewrite(&strings, unescape).text(ty, context.env),
            _ => self.scalars.column(&spans, ty, context),
        }
    }

    fn binary(&self, content: &[u8], out: &mut Vec<u8>) -> bool {
        let mut plain = Vec::new();
        let text = if unescape(content, &mut plain) { &plain } else { content };
        let decoded = self.is_base64.then(|| BASE64.decode(text).ok()).flatten();
        out.extend_from_slice(decoded.as_deref().unwrap_or(text));
        true
    }

    fn put(&self, column: &Column, row: usize, out: &mut Vec<u8>) {
        let separate = |index: usize, out: &mut Vec<u8>| out.extend((index > 0).then_some(b','));
        match &column.values {
            _ if column.is_null(row) => out.extend(b"null"),
            Values::Struct(fields, members) => {
                out.push(b'{');
                for (index, (field, member)) in fields.iter().zip(members).enumerate() {
                    put_key(index, field, out);
                    self.put(member, row, out);
                }
                out.push(b'}');
            }
            Values::List(offsets, items) => {
                out.push(b'[');
                for (index, item) in offsets.of(row).enumerate() {
                    separate(index, out);
                    self.put(items, item, out);
                }
                out.push(b']');
            }
            Values::Map(offsets, entries) => {
                out.push(b'{');
                for (index, entry) in offsets.of(row).enumerate() {
                    separate(index, out);
                    self.put_string(&entries[0], entry, out);
                    out.push(b':');
                    self.put(&entries[1], entry, out);
                }
                out.push(b'}');
            }
            // JSON has no numbers for NaN and the infinities.
            Values::Float(values) if !values[row].is_finite() => self.put_string(column, row, out),
            Values::Double(values) if !values[row].is_finite() => self.put_string(column, row, out),
            _ if column.ty.is_numeric() || *column.ty == HiveType::Boolean => column.write_text(row, &self.zone, out),
            _ => self.put_string(column, row, out),
        }
    }

    fn put_string(&self, column: &Column, row: usize, out: &mut Vec<u8>) {
        out.push(b'"');
        let start = out.len();
        match &column.values {
            Values::Binary(values) if self.is_base64 => out.extend(BASE64.encode(values.value(row)).bytes()),
            _ => column.write_text(row, &self.zone, out),
        }
        let is_free_text = matches!(column.values, Values::Text(_) | Values::Binary(_));
        if is_free_text
            && out[start..].iter().fold(false, |any, &byte| any | (byte < b' ') | (byte == b'"') | (byte == b'\\'))
        {
            let plain = out.split_off(start);
            out.pop();
            text::write_quoted(out, &plain);
        } else {
            out.push(b'"');
        }
    }
}

impl Decode for Json {
    fn syntax(&self) -> Syntax {
        Syntax { skips_blank_lines: true, ..Syntax::default() }
    }

    fn split(&self, data: &Data, rows: &[Span], columns: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>> {
        let bytes = &data.buffer[..];
        fields(if wanted.is_empty() { &[] } else { rows }, columns.len(), wanted, |span, row| {
            let mut expected = 0;
            Scanner::new(bytes, span).object(|key, value| {
                let found = find_field(columns, &bytes[key.start() + 1..key.end() - 1], expected);
                if let Some(field) = found.filter(|&field| field < row.len()) {
                    (row[field], expected) = (value, field + 1);
                }
            })
        })
    }

    fn column(&self, spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        self.decode(spans, ty, context)
    }
}

fn put_key(index: usize, field: &Field, out: &mut Vec<u8>) {
    out.extend((index > 0).then_some(b','));
    text::write_quoted(out, field.name.as_bytes());
    out.push(b':');
}

impl Encode for Json {
    fn row(&self, columns: &[Column], row: usize, out: &mut Vec<u8>) {
        out.push(b'{');
        for (key, column) in self.keys.iter().zip(columns) {
            out.extend_from_slice(key);
            self.put(column, row, out);
        }
        out.push(b'}');
    }
}
