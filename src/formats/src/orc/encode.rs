//! From arrays to the streams of one stripe.
//!
//! The row index says where each stride of rows starts in each stream. Every run ends where a stride does, so that
//! place is always the start of a run.

use arrow::array::*;
use arrow::compute::{cast, filter};
use arrow::datatypes::*;
use common::{HiveType, NANOS_PER_SECOND, Result, text};
use jiff::tz::TimeZone;
use orc_rust::proto::ColumnEncoding;
use orc_rust::proto::column_encoding::Kind as Encoding;
use orc_rust::proto::stream::Kind;

use super::BASE_SECOND;
use super::runs_write::{put_bytes, put_integers};
use super::statistics::Tally;
use super::strings::Dictionary;
use super::types::children;
use crate::arrays::column::append_view;
use crate::binary::{put_varint, zigzag};

/// A stream before compression.
pub(super) struct PlainStream {
    pub kind: Kind,
    pub bytes: Vec<u8>,
    /// For each stride, the offset of its first byte and its place within the run there; none for a dictionary.
    pub positions: Vec<(usize, Vec<u64>)>,
}

impl PlainStream {
    /// `put` encodes the values of one stride; `cuts` are where the strides start among them.
    fn of_runs<T>(kind: Kind, values: &[T], cuts: &[usize], put: impl Fn(&[T], &mut Vec<u8>)) -> Self {
        let (mut bytes, mut positions) = (Vec::new(), Vec::new());
        for (stride, &start) in cuts.iter().enumerate() {
            positions.push((bytes.len(), vec![0]));
            put(&values[start..cuts.get(stride + 1).copied().unwrap_or(values.len())], &mut bytes);
        }
        Self { kind, bytes, positions }
    }

    fn of_integers(kind: Kind, values: &[i64], is_signed: bool, cuts: &[usize]) -> Self {
        Self::of_runs(kind, values, cuts, |values, out| put_integers(values, is_signed, out))
    }

    fn of_bits(kind: Kind, bits: &BooleanBufferBuilder, cuts: &[usize]) -> Self {
        let bytes: Vec<_> = bits.as_slice().iter().map(|byte| byte.reverse_bits()).collect();
        let mut stream = Self::of_runs(kind, &bytes, &cuts.iter().map(|bit| bit / 8).collect::<Vec<_>>(), put_bytes);
        stream.positions.iter_mut().zip(cuts).for_each(|((_, place), bit)| place.push(*bit as u64 % 8));
        stream
    }
}

/// Gathers one column of one stripe.
pub(super) struct ColumnEncoder {
    pub ty: HiveType,
    pub children: Vec<ColumnEncoder>,
    present: BooleanBufferBuilder,
    bits: BooleanBufferBuilder,
    /// Values, lengths or dictionary keys.
    integers: Vec<i64>,
    times: Vec<i128>,
    bytes: Vec<u8>,
    dictionary: Option<Dictionary>,
    pub strides: Vec<Stride>,
}

#[derive(Default)]
pub(super) struct Stride {
    pub tally: Tally,
    /// How many rows, values and bytes come before it.
    rows: usize,
    values: usize,
    bytes: usize,
}

impl ColumnEncoder {
    pub fn new(ty: &HiveType) -> Self {
        Self {
            ty: ty.clone(),
            children: children(ty).into_iter().map(Self::new).collect(),
            present: BooleanBufferBuilder::new(0),
            bits: BooleanBufferBuilder::new(0),
            integers: Vec::new(),
            times: Vec::new(),
            bytes: Vec::new(),
            dictionary: ty.is_text().then(Dictionary::default),
            strides: Vec::new(),
        }
    }

    pub fn memory(&self) -> usize {
        let own =
            8 * self.integers.capacity() + 16 * self.times.capacity() + self.bytes.capacity() + self.present.len() / 4;
        own + self.dictionary.as_ref().map_or(0, Dictionary::memory)
            + self.children.iter().map(Self::memory).sum::<usize>()
    }

    pub fn start_stride(&mut self) {
        self.review_dictionary();
        let values = self.strides.last().map_or(0, |last| last.values + last.tally.values as usize);
        self.strides.push(Stride {
            tally: Tally::default(),
            rows: self.present.len(),
            values,
            bytes: self.bytes.len(),
        });
        self.children.iter_mut().for_each(Self::start_stride);
    }

    /// After the first stride, gives up a dictionary that saves little.
    fn review_dictionary(&mut self) {
        let is_poor = |dictionary: &mut Dictionary| {
            self.strides.len() == 1 && 2 * dictionary.lengths.len() >= self.integers.len()
        };
        if let Some(dictionary) = self.dictionary.take_if(is_poor) {
            dictionary.expand(&mut self.integers, &mut self.bytes);
        }
    }

    fn tally(&mut self) -> &mut Tally {
        &mut self.strides.last_mut().expect("a stride has been started").tally
    }

    pub fn write(&mut self, array: &ArrayRef) -> Result<()> {
        let array = match array.nulls().filter(|nulls| nulls.null_count() > 0) {
            Some(nulls) => {
                self.present.append_buffer(nulls.inner());
                self.tally().has_null = true;
                filter(array, &BooleanArray::new(nulls.inner().clone(), None))?
            }
            None => {
                self.present.append_n(array.len(), true);
                array.clone()
            }
        };
        self.tally().values += array.len() as u64;
        if self.ty.is_primitive() { self.write_values(&array) } else { self.write_children(&array) }
    }

    fn write_values(&mut self, array: &ArrayRef) -> Result<()> {
        match array.data_type() {
            DataType::Boolean => {
                self.bits.append_buffer(array.as_boolean().values());
                self.tally().sum += array.as_boolean().true_count() as i128;
            }
            DataType::Float32 | DataType::Float64 => {
                self.tally().add_floats(&cast(array, &DataType::Float64)?);
                self.bytes.extend_from_slice(&array.to_data().buffers()[0]);
            }
            DataType::Decimal64(..) => {
                let values = array.as_primitive::<Decimal64Type>().values();
                self.tally().add_integers(values);
                values.iter().for_each(|&value| put_varint(&mut self.bytes, zigzag(value)));
            }
            DataType::Decimal128(..) => {
                let values = array.as_primitive::<Decimal128Type>().values();
                self.tally().add_integers(values);
                match self.ty {
                    HiveType::Decimal(..) => values.iter().for_each(|&value| put_wide_varint(&mut self.bytes, value)),
                    _ => self.times.extend_from_slice(values),
                }
            }
            DataType::Utf8View => {
                let is_padded = matches!(self.ty, HiveType::Char(_));
                let strings = if is_padded {
                    text::result_text(array, &self.ty, &TimeZone::UTC)
                } else {
                    array.as_string_view().clone()
                };
                self.tally().add_strings(&strings);
                self.write_strings(&strings.to_binary_view());
            }
            DataType::BinaryView => self.write_strings(array.as_binary_view()),
            _ => {
                let values = cast(array, &DataType::Int64)?;
                let values = values.as_primitive::<Int64Type>().values();
                self.tally().add_integers(values);
                self.integers.extend_from_slice(values);
            }
        }
        Ok(())
    }

    fn write_strings(&mut self, values: &BinaryViewArray) {
        self.tally().sum += values.lengths().map(i128::from).sum::<i128>();
        match &mut self.dictionary {
            Some(dictionary) => dictionary.add(values, &mut self.integers),
            None => {
                self.integers.extend(values.lengths().map(i64::from));
                (0..values.len()).for_each(|row| append_view(values, row, &mut self.bytes));
            }
        }
    }

    fn write_children(&mut self, array: &ArrayRef) -> Result<()> {
        let (offsets, members) = match self.ty {
            HiveType::Array(_) => {
                (array.as_list::<i32>().value_offsets(), std::slice::from_ref(array.as_list::<i32>().values()))
            }
            HiveType::Map(..) => (array.as_map().value_offsets(), array.as_map().entries().columns()),
            HiveType::Struct(_) => {
                return self
                    .children
                    .iter_mut()
                    .zip(array.as_struct().columns())
                    .try_for_each(|(child, member)| child.write(member));
            }
            _ => {
                let (tags, members) = array.as_struct().columns().split_first().expect("a union has a tag");
                let tags = tags.as_primitive::<Int8Type>();
                self.integers.extend(tags.values().iter().map(|&tag| i64::from(tag)));
                return self.children.iter_mut().zip(members).enumerate().try_for_each(|(index, (child, member))| {
                    child.write(&filter(member, &BooleanArray::from_unary(tags, |tag| tag as usize == index))?)
                });
            }
        };
        self.integers.extend(offsets.windows(2).map(|ends| i64::from(ends[1] - ends[0])));
        let (start, end) = (offsets[0] as usize, offsets[array.len()] as usize);
        self.children
            .iter_mut()
            .zip(members)
            .try_for_each(|(child, member)| child.write(&member.slice(start, end - start)))
    }

    /// Whether any wall-clock time would be read wrongly if the stripe's zone were this many seconds ahead of UTC.
    pub fn is_ambiguous(&self, offset: i64) -> bool {
        let is_ambiguous = |&nanos: &i128| {
            (-NANOS_PER_SECOND + 1_000_000..0).contains(&(nanos - i128::from(offset) * NANOS_PER_SECOND))
        };
        self.ty == HiveType::Timestamp && self.times.iter().any(is_ambiguous)
            || self.children.iter().any(|child| child.is_ambiguous(offset))
    }

    /// The column's own streams, in the order in which the index lists their positions.
    pub fn finish(&mut self, zone_offset: i64) -> (ColumnEncoding, Vec<PlainStream>) {
        self.review_dictionary();
        let cuts = |cut: fn(&Stride) -> usize| self.strides.iter().map(cut).collect::<Vec<_>>();
        let values = cuts(|stride| stride.values);
        let mut streams = Vec::new();
        if self.strides.iter().any(|stride| stride.tally.has_null) {
            streams.push(PlainStream::of_bits(Kind::Present, &self.present, &cuts(|stride| stride.rows)));
        }
        let positions = self.strides.iter().map(|stride| (stride.bytes, Vec::new())).collect();
        let data = PlainStream { kind: Kind::Data, bytes: std::mem::take(&mut self.bytes), positions };
        let integers = |kind: Kind, is_signed: bool| PlainStream::of_integers(kind, &self.integers, is_signed, &values);
        let mut encoding = ColumnEncoding { kind: Some(Encoding::DirectV2.into()), ..Default::default() };
        match (&self.ty, self.dictionary.take()) {
            (_, Some(Dictionary { bytes, lengths, .. })) => {
                encoding.set_kind(Encoding::DictionaryV2);
                encoding.dictionary_size = Some(lengths.len() as u32);
                let lengths = PlainStream {
                    positions: Vec::new(),
                    ..PlainStream::of_integers(Kind::Length, &lengths, false, &[0])
                };
                streams.extend([
                    integers(Kind::Data, false),
                    lengths,
                    PlainStream { kind: Kind::DictionaryData, bytes, positions: Vec::new() },
                ]);
            }
            (HiveType::Boolean, _) => streams.push(PlainStream::of_bits(Kind::Data, &self.bits, &values)),
            (HiveType::TinyInt | HiveType::Union(_), _) => {
                let bytes: Vec<_> = self.integers.iter().map(|&value| value as u8).collect();
                streams.push(PlainStream::of_runs(Kind::Data, &bytes, &values, put_bytes));
            }
            (HiveType::Float | HiveType::Double, _) => streams.push(data),
            (&HiveType::Decimal(_, scale), _) => {
                let count = self.strides.iter().map(|stride| stride.tally.values as usize).sum();
                streams.extend([
                    data,
                    PlainStream::of_integers(Kind::Secondary, &vec![scale.into(); count], true, &values),
                ]);
            }
            (HiveType::Timestamp | HiveType::TimestampLocalTz, _) => {
                let offset = if self.ty == HiveType::Timestamp { zone_offset } else { 0 };
                let (seconds, nanos): (Vec<_>, Vec<_>) =
                    self.times.iter().map(|&nanos| split_time(nanos, offset)).unzip();
                streams.push(PlainStream::of_integers(Kind::Data, &seconds, true, &values));
                streams.push(PlainStream::of_integers(Kind::Secondary, &nanos, false, &values));
            }
            (HiveType::Array(_) | HiveType::Map(..), _) => streams.push(integers(Kind::Length, false)),
            (HiveType::Struct(_), _) => {}
            (ty, _) if ty.is_text() || *ty == HiveType::Binary => streams.extend([data, integers(Kind::Length, false)]),
            _ => streams.push(integers(Kind::Data, true)),
        }
        if matches!(
            self.ty,
            HiveType::Boolean
                | HiveType::TinyInt
                | HiveType::Float
                | HiveType::Double
                | HiveType::Struct(_)
                | HiveType::Union(_)
        ) {
            encoding.set_kind(Encoding::Direct);
        }
        (encoding, streams)
    }
}

fn put_wide_varint(out: &mut Vec<u8>, value: i128) {
    let mut value = (value << 1 ^ value >> 127) as u128;
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// A time's two numbers. Readers subtract a second from an instant before 1970 that has milliseconds, so the last
/// second of 1969 can only be written as a negative fraction of the next, which Java cannot read.
fn split_time(nanos: i128, zone_offset: i64) -> (i64, i64) {
    let (mut second, fraction) = text::split_seconds(nanos);
    let mut fraction = i64::from(fraction);
    if second < zone_offset && fraction > 999_999 {
        second += 1;
        fraction -= if second == zone_offset { 1_000_000_000 } else { 0 };
    }
    let zeros = [(7, 100_000_000), (5, 1_000_000), (2, 1000)]
        .into_iter()
        .find(|(_, unit)| fraction != 0 && fraction % unit == 0);
    (second - BASE_SECOND, zeros.map_or(fraction << 3, |(code, unit)| (fraction / unit) << 3 | code))
}
