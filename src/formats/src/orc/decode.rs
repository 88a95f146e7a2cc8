//! From a stripe's streams to arrays. A column has values only for the rows where it and its parents are present.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::*;
use common::{Environment, HiveType, MAX_NARROW_PRECISION, NANOS_PER_SECOND, NANOS_TYPE, Result, text};
use hashbrown::HashMap;
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;
use orc_rust::proto::{ColumnEncoding, Type};

use super::BASE_SECOND;
use super::runs::{BitRuns, ByteRuns, IntegerRuns};
use super::streams::{Compression, Stream};
use super::types::children;
use crate::arrays::build::*;
use crate::arrays::nested::*;
use crate::binary::{Input, corrupt, rescale, unzigzag};
use crate::calendar::Clock;
use crate::files::OpenFile;

/// What the decoders of one stripe share.
pub(super) struct Stripe<'a> {
    pub file: &'a OpenFile,
    pub compression: Compression,
    pub types: &'a [Type],
    /// By column and kind.
    pub streams: HashMap<(u32, i32), Range<u64>>,
    pub encodings: &'a [ColumnEncoding],
    pub env: &'a Environment,
}

pub(super) struct Decoder {
    pub ty: HiveType,
    present: Option<BitRuns>,
    values: Values,
    children: Vec<Decoder>,
}

enum Values {
    Bits(BitRuns),
    /// Also a union's tags.
    Bytes(ByteRuns),
    /// Also the lengths of lists and maps.
    Integers(IntegerRuns),
    Floats(Stream),
    Decimals {
        digits: Stream,
        scales: IntegerRuns,
    },
    Timestamps {
        seconds: IntegerRuns,
        nanos: IntegerRuns,
    },
    Strings {
        bytes: Stream,
        lengths: IntegerRuns,
    },
    Keys {
        dictionary: ArrayRef,
        keys: IntegerRuns,
    },
    Struct,
}

impl Decoder {
    pub fn new(stripe: &Stripe, id: u32, ty: &HiveType) -> Result<Self> {
        let encoding = stripe.encodings.get(id as usize).ok_or_else(corrupt)?;
        let place = |kind: Kind| stripe.streams.get(&(id, kind as i32)).cloned();
        let stream = |kind: Kind| Stream::new(stripe.file.section(place(kind).unwrap_or(0..0)), stripe.compression);
        let is_version_2 = matches!(encoding.kind(), Encoding::DirectV2 | Encoding::DictionaryV2);
        let integers = |kind: Kind, is_signed: bool| IntegerRuns::new(stream(kind), is_signed, is_version_2);
        let values = match ty {
            HiveType::Boolean => Values::Bits(BitRuns::new(stream(Kind::Data))),
            HiveType::TinyInt | HiveType::Union(_) => Values::Bytes(ByteRuns::new(stream(Kind::Data))),
            HiveType::Float | HiveType::Double => Values::Floats(stream(Kind::Data)),
            HiveType::Decimal(..) => {
                Values::Decimals { digits: stream(Kind::Data), scales: integers(Kind::Secondary, true) }
            }
            HiveType::Timestamp | HiveType::TimestampLocalTz => {
                Values::Timestamps { seconds: integers(Kind::Data, true), nanos: integers(Kind::Secondary, false) }
            }
            HiveType::Array(_) | HiveType::Map(..) => Values::Integers(integers(Kind::Length, false)),
            HiveType::Struct(_) => Values::Struct,
            _ if !ty.is_text() && *ty != HiveType::Binary => Values::Integers(integers(Kind::Data, true)),
            _ if matches!(encoding.kind(), Encoding::Direct | Encoding::DirectV2) => {
                Values::Strings { bytes: stream(Kind::Data), lengths: integers(Kind::Length, false) }
            }
            _ => {
                let lengths = integers(Kind::Length, false).take(encoding.dictionary_size() as usize)?;
                let dictionary = strings(&mut stream(Kind::DictionaryData), &lengths, ty, stripe.env)?;
                Values::Keys { dictionary, keys: integers(Kind::Data, false) }
            }
        };
        let children = stripe.types[id as usize].subtypes.iter().zip(children(ty));
        Ok(Self {
            ty: ty.clone(),
            present: place(Kind::Present)
                .filter(|range| !range.is_empty())
                .map(|_| BitRuns::new(stream(Kind::Present))),
            values,
            children: children.map(|(&child, ty)| Self::new(stripe, child, ty)).collect::<Result<_>>()?,
        })
    }

    pub fn next(&mut self, rows: usize, clock: &Clock, env: &Environment) -> Result<ArrayRef> {
        let present = self.present.as_mut().map(|bits| bits.take(rows)).transpose()?;
        let nulls = present.map(NullBuffer::new).filter(|nulls| nulls.null_count() > 0);
        let count = rows - nulls.as_ref().map_or(0, NullBuffer::null_count);
        let ty = &self.ty;
        let values: ArrayRef = match &mut self.values {
            Values::Keys { dictionary, keys } => {
                return gather(dictionary, keys.take(count)?.iter().map(|&key| key as u32).collect(), nulls);
            }
            Values::Bits(bits) => Arc::new(BooleanArray::new(bits.take(count)?, None)),
            Values::Bytes(bytes) => {
                let values = Int8Array::new(Buffer::from_vec(bytes.take(count)?).into(), None);
                if let HiveType::Union(members) = ty {
                    union(values, members, &mut self.children, clock, env)?
                } else {
                    Arc::new(values)
                }
            }
            Values::Integers(runs) if ty.is_primitive() => narrow(runs.take(count)?, ty, clock),
            Values::Integers(runs) => collection(&runs.take(count)?, ty, &mut self.children, clock, env)?,
            Values::Floats(stream) if *ty == HiveType::Float => {
                Arc::new(Float32Array::new(Buffer::from(stream.take(4 * count)?).into(), None))
            }
            Values::Floats(stream) => Arc::new(Float64Array::new(Buffer::from(stream.take(8 * count)?).into(), None)),
            Values::Decimals { digits, scales } => decimals(digits, &scales.take(count)?, ty)?,
            Values::Timestamps { seconds, nanos } => timestamps(&seconds.take(count)?, &nanos.take(count)?, ty, clock),
            Values::Strings { bytes, lengths } => strings(bytes, &lengths.take(count)?, ty, env)?,
            Values::Struct => {
                let HiveType::Struct(fields) = ty else { unreachable!("{ty} has streams of its own") };
                let columns = self.children.iter_mut().map(|child| child.next(count, clock, env));
                struct_array(fields, columns.collect::<Result<_>>()?, None, count)?
            }
        };
        spread(values, nulls)
    }
}

fn narrow(values: Vec<i64>, ty: &HiveType, clock: &Clock) -> ArrayRef {
    let values = Int64Array::from(values);
    match ty {
        HiveType::SmallInt => Arc::new(values.unary::<_, Int16Type>(|value| value as i16)),
        HiveType::Int => Arc::new(values.unary::<_, Int32Type>(|value| value as i32)),
        HiveType::Date => clock.dates(Arc::new(values.unary::<_, Date32Type>(|value| value as i32))),
        _ => Arc::new(values),
    }
}

fn offsets(lengths: &[i64]) -> Result<OffsetBuffer<i32>> {
    let total = lengths.iter().fold(0_u64, |total, &length| total.saturating_add(length as u64));
    i32::try_from(total).map_err(|_| corrupt())?;
    Ok(OffsetBuffer::from_lengths(lengths.iter().map(|&length| length as usize)))
}

fn strings(stream: &mut Stream, lengths: &[i64], ty: &HiveType, env: &Environment) -> Result<ArrayRef> {
    let offsets = offsets(lengths)?;
    let data = Data::new(stream.take(offsets[lengths.len()] as usize)?.into());
    let spans: Vec<_> = offsets.windows(2).map(|ends| Span::new(ends[0] as usize, ends[1] as usize)).collect();
    let views = Views::new(&data, &spans);
    if *ty == HiveType::Binary { Ok(Arc::new(views.binary())) } else { views.text(ty, env) }
}

fn collection(
    lengths: &[i64],
    ty: &HiveType,
    children: &mut [Decoder],
    clock: &Clock,
    env: &Environment,
) -> Result<ArrayRef> {
    let offsets = offsets(lengths)?;
    let count = offsets[lengths.len()] as usize;
    let first = children[0].next(count, clock, env)?;
    match ty {
        HiveType::Map(key, value) => {
            map_array((key, value), offsets, [first, children[1].next(count, clock, env)?], None, Repeated::Last)
        }
        _ => list_array(&children[0].ty, offsets, first, None),
    }
}

fn union(
    tags: Int8Array,
    members: &[HiveType],
    children: &mut [Decoder],
    clock: &Clock,
    env: &Environment,
) -> Result<ArrayRef> {
    if tags.values().iter().any(|&tag| tag as usize >= members.len()) {
        return Err(corrupt());
    }
    let mut columns: Vec<ArrayRef> = vec![Arc::new(tags.clone())];
    for (member, child) in children.iter_mut().enumerate() {
        let chosen = BooleanBuffer::collect_bool(tags.len(), |row| tags.value(row) as usize == member);
        columns.push(spread(child.next(chosen.count_set_bits(), clock, env)?, Some(chosen.into()))?);
    }
    struct_array(&HiveType::union_as_struct(members), columns, None, tags.len())
}

/// Each value is a varint of any length, and has a scale of its own.
fn decimals(stream: &mut Stream, scales: &[i64], ty: &HiveType) -> Result<ArrayRef> {
    const LONGEST: usize = 19;
    let HiveType::Decimal(precision, scale) = *ty else { unreachable!("{ty} is not a decimal") };
    let mut input = Input::at(stream.window(scales.len() * LONGEST)?, 0);
    let array: ArrayRef = if precision <= MAX_NARROW_PRECISION {
        let mut values = Vec::with_capacity(scales.len());
        for _ in scales {
            values.push(unzigzag(input.quick_varint()?));
        }
        let mut array = Decimal64Array::from(values);
        if scales.iter().fold(false, |any, &written| any | (written != i64::from(scale))) {
            let rescaled = |(&value, &written): (&i64, &i64)| match (i64::from(scale).wrapping_sub(written), value) {
                (0, _) => Some(value),
                (up @ 1..=9, -999_999_999..=999_999_999) => Some(value * 10_i64.pow(up as u32)),
                _ => rescale(value.into(), written, precision, scale).map(|value| value as i64),
            };
            array = array.values().iter().zip(scales).map(rescaled).collect();
        }
        Arc::new(array.with_data_type(ty.arrow()))
    } else {
        let value = |&written: &i64| Ok(rescale(wide_varint(&mut input)?, written, precision, scale));
        Arc::new(scales.iter().map(value).collect::<Result<Decimal128Array>>()?.with_data_type(ty.arrow()))
    };
    let used = input.position;
    stream.consume(used);
    Ok(array)
}

fn wide_varint(input: &mut Input) -> Result<i128> {
    let mut value = 0_u128;
    for shift in (0..128).step_by(7) {
        let byte = input.byte()?;
        value |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok((value >> 1) as i128 ^ -((value & 1) as i128));
        }
    }
    Err(corrupt())
}

fn timestamps(seconds: &[i64], nanos: &[i64], ty: &HiveType, clock: &Clock) -> ArrayRef {
    let mut clock = clock.clone();
    if *ty == HiveType::TimestampLocalTz {
        clock.zone = None;
    }
    let midnight = i128::from(BASE_SECOND) * NANOS_PER_SECOND;
    let base =
        (clock.zone.as_ref().map_or(midnight, |zone| text::to_instant(midnight, zone)) / NANOS_PER_SECOND) as i64;
    let instant = |(&second, &coded): (&i64, &i64)| {
        // The low three bits count the zeros that were cut from the end.
        let nanos = (coded >> 3)
            .wrapping_mul([1, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000][coded as usize & 7]);
        // Writers round the milliseconds towards zero when they drop them.
        let second = second.wrapping_add(base);
        (i128::from(second) - i128::from(second < 0 && nanos > 999_999)) * NANOS_PER_SECOND + i128::from(nanos)
    };
    clock.timestamps(Arc::new(
        Decimal128Array::from_iter_values(seconds.iter().zip(nanos).map(instant)).with_data_type(NANOS_TYPE),
    ))
}
