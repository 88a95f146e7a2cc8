//! LazyBinarySerDe, and LazyBinaryColumnarSerDe, which holds each value alone.
//!
//! A struct is its fields that are not NULL, with a byte of flags before each eight; a row is a struct. Strings and
//! nested values come after their length, which a value that stands alone does without.

use std::sync::Arc;

use arrow::array::{ArrayRef, new_null_array};
use arrow::datatypes::{Float32Type, Float64Type};
use common::{Error, Field, HiveType, NANOS_PER_SECOND, Result, text};

use super::{Context, Decode, Encode};
use crate::arrays::build::*;
use crate::arrays::column::{Column, Values};
use crate::arrays::nested::*;
use crate::binary::{Input, big_endian, corrupt, put_big_endian, rescale};
use crate::hadoop::vint::{put_vint, put_vint_sized};

/// Alone, no bytes mean NULL, so this byte, which no UTF-8 starts with, means the empty string.
const EMPTY_STRING: &[u8] = &[0xbf];

pub(super) struct LazyBinary {
    pub is_columnar: bool,
}

/// The next value, without its length.
fn value_span(ty: &HiveType, input: &mut Input) -> Result<Span> {
    let start = input.position;
    match ty {
        HiveType::Void => {}
        HiveType::Boolean | HiveType::TinyInt => _ = input.take(1)?,
        HiveType::SmallInt => _ = input.take(2)?,
        HiveType::Float => _ = input.take(4)?,
        HiveType::Double => _ = input.take(8)?,
        HiveType::Int | HiveType::BigInt | HiveType::Date | HiveType::IntervalYearMonth => _ = input.vint()?,
        HiveType::IntervalDayTime => _ = (input.vint()?, input.vint()?),
        HiveType::Decimal(..) => _ = (input.vint()?, input.vint_sized()?),
        HiveType::Timestamp | HiveType::TimestampLocalTz => _ = timestamp(input)?,
        _ if ty.is_primitive() => return input.vint_sized(),
        _ => return input.int_sized(),
    }
    Ok(Span::new(start, input.position))
}

/// Nanoseconds are stored with their nine digits reversed, which makes round ones short.
fn reversed(nanos: i64) -> i64 {
    (0..9).fold((0, nanos), |(reversed, rest), _| (reversed * 10 + rest % 10, rest / 10)).0
}

/// 31 bits of seconds and a flag; if that is set, the nanoseconds; if those are inverted, the seconds' other bits.
fn timestamp(input: &mut Input) -> Result<i128> {
    let first = input.int()?;
    let (mut seconds, mut nanos) = (i64::from(first & i32::MAX), 0);
    if first < 0 {
        nanos = input.vint()?;
        if nanos < 0 {
            (nanos, seconds) = (!nanos, seconds | input.vint()? << 31);
        }
        nanos = reversed(nanos);
    }
    Ok(i128::from(seconds) * NANOS_PER_SECOND + i128::from(nanos))
}

fn put_timestamp(out: &mut Vec<u8>, time: i128) {
    let (seconds, nanos) = text::split_seconds(time);
    let (is_long, low) = (seconds >> 31 != 0, seconds as i32 & i32::MAX);
    out.extend((if is_long || nanos > 0 { low | i32::MIN } else { low }).to_be_bytes());
    if is_long {
        put_vint(out, !reversed(nanos.into()));
        put_vint(out, seconds >> 31);
    } else if nanos > 0 {
        put_vint(out, reversed(nanos.into()));
    }
}

fn split_struct(bytes: &[u8], spans: &[Span], members: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>> {
    fields(spans, wanted.last().map_or(0, |last| last + 1), wanted, |span, row| {
        let (mut input, mut flags) = (Input::of(bytes, span), 0);
        for (index, (part, member)) in row.iter_mut().zip(members).enumerate() {
            // A row that was written before columns were added ends early.
            if input.is_empty() {
                break;
            }
            if index % 8 == 0 {
                flags = input.byte()?;
            }
            if flags >> (index % 8) & 1 == 1 {
                *part = value_span(&member.ty, &mut input)?;
            }
        }
        Ok(())
    })
}

/// A count, then a flag for each item, or each key and value, then those that are not NULL.
fn split_collection(bytes: &[u8], span: Span, types: &[&HiveType], out: &mut Vec<Span>) -> Result<()> {
    let mut input = Input::of(bytes, span);
    let count = input.vint_length()?.checked_mul(types.len()).ok_or_else(corrupt)?;
    let flags = input.take(count.div_ceil(8))?;
    for (index, ty) in types.iter().cycle().take(count).enumerate() {
        out.push(if flags[index / 8] >> (index % 8) & 1 == 1 { value_span(ty, &mut input)? } else { Span::NULL });
    }
    Ok(())
}

fn decode(spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
    let (bytes, faults) = (&context.data.buffer[..], &mut context.faults);
    let input = |span: Span| Input::of(bytes, span);
    Ok(match ty {
        HiveType::Array(item) => {
            let (offsets, items) = members(&spans, |span, out| split_collection(bytes, span, &[item], out))?;
            list_array(item, offsets, decode(items, item, context)?, present(&spans))?
        }
        HiveType::Map(key, value) => {
            let (offsets, keys, values) =
                entries(&spans, |span, out| split_collection(bytes, span, &[key, value], out))?;
            map_array(
                (key, value),
                offsets,
                [decode(keys, key, context)?, decode(values, value, context)?],
                present(&spans),
                Repeated::First,
            )?
        }
        HiveType::Struct(fields) => {
            let parts = split_struct(bytes, &spans, fields, &all(fields.len()))?;
            let columns = fields.iter().zip(parts).map(|(field, spans)| decode(spans, &field.ty, context));
            struct_array(fields, columns.collect::<Result<_>>()?, present(&spans), spans.len())?
        }
        HiveType::Union(members) => {
            let tagged = |&span: &Span| {
                let mut input = input(Some(span).filter(|span| !span.is_null())?);
                let tag = input.byte().ok()? as usize;
                Some((tag, value_span(members.get(tag)?, &mut input).unwrap_or(Span::NULL)))
            };
            union_array(members, &spans.iter().map(tagged).collect::<Vec<_>>(), |tag, spans| {
                decode(spans, &members[tag], context)
            })?
        }
        HiveType::Void => new_null_array(&ty.arrow(), spans.len()),
        HiveType::Boolean => booleans(&spans, faults, |span| Some(*span.of(bytes).first()? != 0))?,
        HiveType::TinyInt | HiveType::SmallInt => {
            integers(&spans, ty, faults, |span| Some(big_endian(span.of(bytes))? as i64))
        }
        HiveType::Float => primitives::<Float32Type>(&spans, ty, faults, |span| {
            Some(f32::from_be_bytes(span.of(bytes).try_into().ok()?))
        }),
        HiveType::Double => primitives::<Float64Type>(&spans, ty, faults, |span| {
            Some(f64::from_be_bytes(span.of(bytes).try_into().ok()?))
        }),
        &HiveType::Decimal(precision, scale) => wides(&spans, ty, faults, |span| {
            let mut input = input(span);
            let written = input.vint().ok()?;
            rescale(big_endian(input.vint_sized().ok()?.of(bytes))?, written, precision, scale)
        }),
        HiveType::Timestamp | HiveType::TimestampLocalTz => {
            wides(&spans, ty, faults, |span| timestamp(&mut input(span)).ok())
        }
        HiveType::IntervalDayTime => wides(&spans, ty, faults, |span| {
            let mut input = input(span);
            Some(i128::from(input.vint().ok()?) * NANOS_PER_SECOND + i128::from(input.vint().ok()?))
        }),
        HiveType::Binary => Arc::new(Views::new(context.data, &spans).binary()),
        _ if ty.is_text() => Views::new(context.data, &spans).text(ty, context.env)?,
        _ => integers(&spans, ty, faults, |span| input(span).vint().ok()),
    })
}

impl Decode for LazyBinary {
    fn split(&self, data: &Data, rows: &[Span], columns: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>> {
        split_struct(&data.buffer, rows, columns, wanted)
    }

    fn column(&self, mut spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        let is_text = ty.is_text();
        for span in spans.iter_mut().filter(|_| self.is_columnar) {
            match span.length {
                0 => *span = Span::NULL,
                1 if is_text && span.of(&context.data.buffer) == EMPTY_STRING => span.length = 0,
                _ => {}
            }
        }
        decode(spans, ty, context)
    }
}

fn put_struct(columns: &[Column], row: usize, out: &mut Vec<u8>) {
    for group in columns.chunks(8) {
        out.push(group.iter().rfold(0, |flags, column| flags << 1 | u8::from(!column.is_null(row))));
        group.iter().for_each(|column| put_sized(column, row, out));
    }
}

fn put_collection(columns: &[Column], rows: std::ops::Range<usize>, out: &mut Vec<u8>) {
    put_vint(out, rows.len() as i64);
    let flags = out.len();
    out.resize(flags + (rows.len() * columns.len()).div_ceil(8), 0);
    for (index, (row, column)) in rows.flat_map(|row| columns.iter().map(move |column| (row, column))).enumerate() {
        out[flags + index / 8] |= u8::from(!column.is_null(row)) << (index % 8);
        put_sized(column, row, out);
    }
}

/// A value with its length, if it needs one; nothing for NULL.
fn put_sized(column: &Column, row: usize, out: &mut Vec<u8>) {
    match &column.values {
        _ if column.is_null(row) => {}
        Values::Text(values) => put_vint_sized(out, values.value(row).as_bytes()),
        Values::Binary(values) => put_vint_sized(out, values.value(row)),
        _ if column.ty.is_primitive() => put_bare(column, row, out),
        _ => {
            out.extend([0; 4]);
            let start = out.len();
            put_bare(column, row, out);
            let length = (out.len() - start) as u32;
            out[start - 4..start].copy_from_slice(&length.to_be_bytes());
        }
    }
}

fn put_bare(column: &Column, row: usize, out: &mut Vec<u8>) {
    match (&column.values, column.ty) {
        (Values::Void, _) => {}
        (Values::List(offsets, items), _) => put_collection(std::slice::from_ref(items), offsets.of(row), out),
        (Values::Map(offsets, entries), _) => put_collection(&entries[..], offsets.of(row), out),
        (Values::Struct(_, members), _) => put_struct(members, row, out),
        (Values::Union(tags, members), _) => {
            out.push(tags[row] as u8);
            put_sized(&members[tags[row] as usize], row, out);
        }
        (Values::Text(values), _) if values.value(row).is_empty() => out.extend(EMPTY_STRING),
        (Values::Text(values), _) => out.extend_from_slice(values.value(row).as_bytes()),
        (Values::Binary(values), _) => out.extend_from_slice(values.value(row)),
        (Values::Boolean(_) | Values::Int8(_), _) => out.push(column.integer(row) as u8),
        (Values::Int16(values), _) => out.extend(values[row].to_be_bytes()),
        (Values::Float(values), _) => out.extend(values[row].to_be_bytes()),
        (Values::Double(values), _) => out.extend(values[row].to_be_bytes()),
        (_, &HiveType::Decimal(_, scale)) => {
            put_vint(out, scale.into());
            put_big_endian(out, column.integer(row), |out, length| put_vint(out, length as i64));
        }
        (Values::Int128(nanos), HiveType::IntervalDayTime) => {
            put_vint(out, (nanos[row] / NANOS_PER_SECOND) as i64);
            put_vint(out, (nanos[row] % NANOS_PER_SECOND) as i64);
        }
        (Values::Int128(nanos), _) => put_timestamp(out, nanos[row]),
        (Values::Int32(_) | Values::Int64(_), _) => put_vint(out, column.integer(row) as i64),
    }
}

impl Encode for LazyBinary {
    fn row(&self, columns: &[Column], row: usize, out: &mut Vec<u8>) {
        put_struct(columns, row, out);
    }

    fn cell(&self, column: &Column, row: usize, out: &mut Vec<u8>) -> Result<()> {
        match &column.values {
            _ if column.is_null(row) => {}
            Values::Binary(values) if values.value(row).is_empty() => {
                return Err(Error::execution("LazyBinaryColumnarSerDe cannot tell an empty BINARY value from NULL"));
            }
            _ => put_bare(column, row, out),
        }
        Ok(())
    }
}
