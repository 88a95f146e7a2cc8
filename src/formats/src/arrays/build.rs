//! Arrays from stretches of a buffer.
//!
//! Every row format is decoded in the same two steps: find where each wanted value lies, as a [`Span`], then turn one
//! column's spans into an array in a tight loop. A nested value's span is cut into its members' spans, and so on down.

use std::cell::OnceCell;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::compute::{kernels::cast, take};
use arrow::datatypes::*;
use common::{Environment, HiveType, Result};

use crate::bad_values::Faults;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub length: u32,
}

impl Span {
    pub const NULL: Self = Self { start: 0, length: u32::MAX };

    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, length: (end - start) as u32 }
    }

    pub fn is_null(self) -> bool {
        self.length == u32::MAX
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.start as usize + self.length as usize
    }

    pub fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start()..self.end()]
    }
}

/// Bytes that spans point into, and that string arrays go on to share.
pub(crate) struct Data {
    pub buffer: Buffer,
    encoding: OnceCell<Encoding>,
}

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Ascii,
    Utf8,
    Mixed,
}

impl Data {
    pub fn new(buffer: Buffer) -> Self {
        Self { buffer, encoding: OnceCell::new() }
    }

    /// # Safety
    /// Every byte must be below 0x80.
    pub unsafe fn assume_ascii(&self) {
        self.encoding.get_or_init(|| Encoding::Ascii);
    }

    pub fn is_utf8(&self) -> bool {
        self.encoding() != Encoding::Mixed
    }

    fn encoding(&self) -> Encoding {
        *self.encoding.get_or_init(|| match &self.buffer[..] {
            bytes if bytes.is_ascii() => Encoding::Ascii,
            bytes if simdutf8::compat::from_utf8(bytes).is_ok() => Encoding::Utf8,
            _ => Encoding::Mixed,
        })
    }
}

/// The longest value that Arrow keeps inside its view.
const INLINE: usize = 12;

/// Arrow's view of `bytes[start..start + length]`, where `bytes` is buffer number `buffer`.
#[inline(always)]
pub(crate) fn view(bytes: &[u8], start: usize, length: usize, buffer: u32) -> u128 {
    /// For each length, the bytes of a view that come from the value.
    static KEPT: [u128; INLINE + 2] = {
        let mut masks = [0xffff_ffff << 32; INLINE + 2];
        let mut length = 0;
        while length <= INLINE {
            masks[length] = ((1 << (8 * length)) - 1) << 32;
            length += 1;
        }
        masks
    };
    match bytes[start..].first_chunk::<16>() {
        Some(head) => {
            assert!(start + length <= bytes.len());
            let place = if length > INLINE { (start as u64) << 32 | u64::from(buffer) } else { 0 };
            u128::from_le_bytes(*head) << 32 & KEPT[length.min(INLINE + 1)] | u128::from(place) << 64 | length as u128
        }
        None => make_view(&bytes[start..start + length], buffer, start as u32),
    }
}

/// A column of strings or binary values that point into the data, but for those that had to be rewritten.
pub(crate) struct Views<'a> {
    data: &'a Data,
    views: Vec<u128>,
    nulls: Option<NullBuffer>,
    rewritten: Vec<u8>,
    shares_data: bool,
}

impl<'a> Views<'a> {
    pub fn new(data: &'a Data, spans: &[Span]) -> Self {
        let bytes = &data.buffer[..];
        let (mut lengths, mut shares_data) = (0, false);
        let views = spans.iter().map(|span| {
            let length = if span.is_null() { 0 } else { span.length as usize };
            lengths |= span.length;
            shares_data |= length > INLINE;
            view(bytes, span.start(), length, 0)
        });
        let views = views.collect();
        let nulls = if lengths == Span::NULL.length { present(spans) } else { None };
        Self { data, views, nulls, rewritten: Vec::new(), shares_data }
    }

    /// Replaces each value for which `rewrite` appends another and returns true.
    pub fn rewrite(mut self, spans: &[Span], mut rewrite: impl FnMut(&[u8], &mut Vec<u8>) -> bool) -> Self {
        for (slot, span) in self.views.iter_mut().zip(spans).filter(|(_, span)| !span.is_null()) {
            let start = self.rewritten.len();
            if rewrite(span.of(&self.data.buffer), &mut self.rewritten) {
                *slot = make_view(&self.rewritten[start..], 1, start as u32);
            } else {
                self.rewritten.truncate(start);
            }
        }
        self
    }

    pub fn binary(self) -> BinaryViewArray {
        let mut buffers = vec![if self.shares_data { self.data.buffer.clone() } else { Buffer::default() }];
        if !self.rewritten.is_empty() {
            buffers.push(Buffer::from_vec(self.rewritten));
        } else if !self.shares_data {
            buffers.clear();
        }
        // SAFETY: each view was made from bytes of the buffer that it names, which is kept if any view needs it.
        unsafe { BinaryViewArray::new_unchecked(self.views.into(), buffers, self.nulls) }
    }

    /// As STRING, VARCHAR or CHAR.
    pub fn text(self, ty: &HiveType, env: &Environment) -> Result<ArrayRef> {
        limit_text(Arc::new(self.strings()), ty, env)
    }

    pub fn strings(self) -> StringViewArray {
        let encoding = self.data.encoding();
        let is_ascii = encoding == Encoding::Ascii && self.rewritten.is_ascii();
        let is_cut_from_text = encoding == Encoding::Utf8 && self.rewritten.is_empty();
        let values = self.binary();
        if is_ascii || is_cut_from_text && values.iter().flatten().all(has_whole_characters) {
            // SAFETY: any stretch of ASCII is UTF-8, and so is a stretch of UTF-8 that cuts no character.
            unsafe { values.to_string_view_unchecked() }
        } else {
            lossy_text(values)
        }
    }
}

fn has_whole_characters(value: &[u8]) -> bool {
    let continues = |byte: u8| byte & 0xc0 == 0x80;
    let ends_whole = match value.iter().rposition(|&byte| !continues(byte)) {
        Some(last) => value[last].leading_ones().max(1) as usize == value.len() - last,
        None => true,
    };
    ends_whole && !value.first().is_some_and(|&byte| continues(byte))
}

/// Bytes that are not UTF-8 become U+FFFD, as Hive shows them.
pub(crate) fn lossy_text(values: BinaryViewArray) -> StringViewArray {
    if is_ascii(&values) {
        // SAFETY: ASCII is UTF-8.
        return unsafe { values.to_string_view_unchecked() };
    }
    let valid = values.clone().to_string_view();
    valid.unwrap_or_else(|_| values.iter().map(|value| value.map(String::from_utf8_lossy)).collect())
}

fn is_ascii(values: &BinaryViewArray) -> bool {
    const HIGH_BITS: u128 = 0x8080_8080_8080_8080_8080_8080 << 32;
    values.views().iter().enumerate().all(|(row, &view)| match view as u32 as usize {
        ..=INLINE => view & HIGH_BITS == 0,
        _ => values.value(row).is_ascii(),
    })
}

/// Cuts strings to the length of a VARCHAR or CHAR.
pub(crate) fn limit_text(strings: ArrayRef, ty: &HiveType, env: &Environment) -> Result<ArrayRef> {
    if *ty == HiveType::String { Ok(strings) } else { functions::cast_array(&strings, &HiveType::String, ty, env) }
}

pub(crate) fn present(spans: &[Span]) -> Option<NullBuffer> {
    let nulls = NullBuffer::new(BooleanBuffer::collect_bool(spans.len(), |row| !spans[row].is_null()));
    (nulls.null_count() > 0).then_some(nulls)
}

/// Parses every span. One that does not parse is NULL, and a fault unless it is empty.
#[inline(always)]
pub(crate) fn primitives<T: ArrowPrimitiveType>(
    spans: &[Span],
    ty: &HiveType,
    faults: &mut Faults,
    mut parse: impl FnMut(Span) -> Option<T::Native>,
) -> ArrayRef {
    let mut validity: Option<BooleanBufferBuilder> = None;
    let values = spans.iter().enumerate().map(|(row, &span)| {
        let value = if span.is_null() { None } else { parse(span) };
        value.unwrap_or_else(|| {
            validity.get_or_insert_with(|| all_valid(spans.len())).set_bit(row, false);
            if !span.is_null() && span.length > 0 {
                faults.add(span.start);
            }
            T::Native::default()
        })
    });
    let values: Vec<_> = values.collect();
    let nulls = validity.map(|mut bits| NullBuffer::new(bits.finish()));
    Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(ty.arrow()))
}

#[cold]
fn all_valid(rows: usize) -> BooleanBufferBuilder {
    let mut bits = BooleanBufferBuilder::new(rows);
    bits.append_n(rows, true);
    bits
}

pub(crate) fn booleans(spans: &[Span], faults: &mut Faults, parse: impl Fn(Span) -> Option<bool>) -> Result<ArrayRef> {
    let bytes = primitives::<Int8Type>(spans, &HiveType::TinyInt, faults, |span| parse(span).map(i8::from));
    Ok(cast::cast(&bytes, &DataType::Boolean)?)
}

/// For any type whose Arrow form is an integer of at most 64 bits. A value out of range is NULL.
#[inline(always)]
pub(crate) fn integers(
    spans: &[Span],
    ty: &HiveType,
    faults: &mut Faults,
    parse: impl Fn(Span) -> Option<i64>,
) -> ArrayRef {
    match ty.arrow() {
        DataType::Int8 => primitives::<Int8Type>(spans, ty, faults, |span| parse(span)?.try_into().ok()),
        DataType::Int16 => primitives::<Int16Type>(spans, ty, faults, |span| parse(span)?.try_into().ok()),
        DataType::Int32 => primitives::<Int32Type>(spans, ty, faults, |span| parse(span)?.try_into().ok()),
        DataType::Date32 => primitives::<Date32Type>(spans, ty, faults, |span| parse(span)?.try_into().ok()),
        _ => primitives::<Int64Type>(spans, ty, faults, parse),
    }
}

/// For decimals of either width, and for the types that count nanoseconds.
#[inline(always)]
pub(crate) fn wides(
    spans: &[Span],
    ty: &HiveType,
    faults: &mut Faults,
    parse: impl Fn(Span) -> Option<i128>,
) -> ArrayRef {
    match ty.arrow() {
        DataType::Decimal64(..) => primitives::<Decimal64Type>(spans, ty, faults, |span| Some(parse(span)? as i64)),
        _ => primitives::<Decimal128Type>(spans, ty, faults, parse),
    }
}

/// Looks up `keys`, of which there is one for each row that is not NULL.
pub(crate) fn gather(dictionary: &ArrayRef, keys: Vec<u32>, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    let keys = match &nulls {
        Some(nulls) => {
            let mut by_row = vec![0; nulls.len()];
            nulls.valid_indices().zip(keys).for_each(|(row, key)| by_row[row] = key);
            by_row
        }
        None => keys,
    };
    if dictionary.is_empty() {
        return Ok(new_null_array(dictionary.data_type(), keys.len()));
    }
    let values = take(dictionary, &UInt32Array::new(keys.into(), None), None)?;
    match nulls {
        Some(nulls) => Ok(arrow::compute::nullif(&values, &BooleanArray::new(!nulls.inner(), None))?),
        None => Ok(values),
    }
}

/// Puts values, of which there is one for each row that is not NULL, in their rows.
pub(crate) fn spread(values: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
    if nulls.is_none() { Ok(values) } else { gather(&values, (0..values.len() as u32).collect(), nulls) }
}
