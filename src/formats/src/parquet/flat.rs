//! Decodes a column that is not nested, and whose pages are plain or dictionary-encoded.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{Buffer, NullBuffer};
use arrow::compute::concat;
use arrow::datatypes::*;
use bytes::Bytes;
use common::{Error, Result};
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;

use super::failure;
use super::hybrid::Hybrid;
use super::pages::Pages;
use crate::arrays::build::{Data, Views, gather, spread};
use crate::binary::{Input, corrupt};

pub(super) struct FlatColumn {
    pages: Pages,
    leaf: ColumnDescPtr,
    is_text: bool,
    /// In the table's type.
    dictionary: Option<ArrayRef>,
    page: Option<DataPage>,
}

struct DataPage {
    rows_left: usize,
    levels: Option<Hybrid>,
    values: Values,
}

enum Values {
    Keys(Hybrid),
    /// And the position of the next one.
    Plain(Data, usize),
}

/// From an array of the physical type to one of the table's.
type Convert<'a> = &'a dyn Fn(ArrayRef) -> Result<ArrayRef>;

impl FlatColumn {
    pub fn can_read(chunk: &ColumnChunkMetaData) -> bool {
        use Encoding::*;
        let mut others =
            [DELTA_BINARY_PACKED, DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY, BYTE_STREAM_SPLIT].into_iter();
        chunk.column_type() != Physical::BOOLEAN
            && chunk.column_descr().max_rep_level() == 0
            && !others.any(|other| chunk.encodings().any(|used| used == other))
    }

    /// With `is_text`, byte arrays are decoded as strings.
    pub fn new(pages: Pages, leaf: ColumnDescPtr, is_text: bool) -> Self {
        Self { pages, leaf, is_text, dictionary: None, page: None }
    }

    pub fn next(&mut self, mut rows: usize, convert: Convert) -> Result<ArrayRef> {
        let mut pieces = Vec::new();
        while rows > 0 {
            let mut page = match self.page.take().filter(|page| page.rows_left > 0) {
                Some(page) => page,
                None => self.next_page(convert)?,
            };
            let count = rows.min(page.rows_left);
            pieces.push(self.decode(&mut page, count, convert)?);
            rows -= count;
            page.rows_left -= count;
            self.page = Some(page);
        }
        match &pieces[..] {
            [whole] => Ok(whole.clone()),
            _ => Ok(concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<_>>())?),
        }
    }

    fn next_page(&mut self, convert: Convert) -> Result<DataPage> {
        let is_optional = self.leaf.max_def_level() > 0;
        let (bytes, rows, encoding, levels) = loop {
            match self.pages.get_next_page().map_err(failure)?.ok_or_else(corrupt)? {
                Page::DictionaryPage { buf, num_values, .. } => {
                    self.dictionary =
                        Some(convert(self.plain(&Data::new(buf.into()), &mut 0, num_values as usize)?)?);
                }
                Page::DataPage { buf, num_values, encoding, .. } if !is_optional => {
                    break (buf, num_values, encoding, 0..0);
                }
                Page::DataPage { buf, num_values, encoding, def_level_encoding: Encoding::RLE, .. } => {
                    let length = u32::from_le_bytes(Input::at(&buf, 0).array()?) as usize;
                    break (buf, num_values, encoding, 4..4 + length);
                }
                Page::DataPage { .. } => return Err(Error::unsupported("Parquet's BIT_PACKED definition levels")),
                Page::DataPageV2 { buf, num_values, encoding, def_levels_byte_len, rep_levels_byte_len, .. } => {
                    let start = rep_levels_byte_len as usize;
                    break (buf, num_values, encoding, start..start + def_levels_byte_len as usize);
                }
            }
        };
        let values: Bytes = bytes.slice(levels.end..);
        let values = match (encoding, values.first()) {
            (Encoding::PLAIN, _) | (_, None) => Values::Plain(Data::new(values.into()), 0),
            (Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY, Some(&width)) => {
                Values::Keys(Hybrid::new(values.slice(1..), width)?)
            }
            _ => return Err(corrupt()),
        };
        let levels = is_optional.then(|| Hybrid::new(bytes.slice(levels), 1)).transpose()?;
        Ok(DataPage { rows_left: rows as usize, levels, values })
    }

    fn decode(&self, page: &mut DataPage, rows: usize, convert: Convert) -> Result<ArrayRef> {
        let nulls = page.levels.as_mut().map(|levels| levels.nulls(rows)).transpose()?.flatten();
        let count = rows - nulls.as_ref().map_or(0, NullBuffer::null_count);
        match &mut page.values {
            Values::Keys(keys) => gather(self.dictionary.as_ref().ok_or_else(corrupt)?, keys.values(count)?, nulls),
            Values::Plain(data, position) => spread(convert(self.plain(data, position, count)?)?, nulls),
        }
    }

    fn plain(&self, data: &Data, position: &mut usize, count: usize) -> Result<ArrayRef> {
        fn numbers<T: ArrowPrimitiveType>(input: &mut Input, count: usize) -> Result<ArrayRef> {
            let values = Buffer::from(input.take(count * size_of::<T::Native>())?);
            Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), None)))
        }
        let mut input = Input::at(&data.buffer, *position);
        let mut fixed = |width: i32| {
            let span = input.span(count * width as usize)?;
            let values = data.buffer.slice_with_length(span.start(), span.length as usize);
            Ok::<ArrayRef, Error>(Arc::new(FixedSizeBinaryArray::try_new(width, values, None)?))
        };
        let array = match self.leaf.physical_type() {
            Physical::INT96 => fixed(12)?,
            Physical::FIXED_LEN_BYTE_ARRAY => fixed(self.leaf.type_length())?,
            Physical::INT32 => numbers::<Int32Type>(&mut input, count)?,
            Physical::INT64 => numbers::<Int64Type>(&mut input, count)?,
            Physical::FLOAT => numbers::<Float32Type>(&mut input, count)?,
            Physical::DOUBLE => numbers::<Float64Type>(&mut input, count)?,
            Physical::BOOLEAN => unreachable!("booleans are read as nested columns are"),
            Physical::BYTE_ARRAY => {
                let mut spans = Vec::with_capacity(count.min(data.buffer.len()));
                for _ in 0..count {
                    let length = u32::from_le_bytes(input.array()?);
                    spans.push(input.span(length as usize)?);
                }
                let views = Views::new(data, &spans);
                if self.is_text { Arc::new(views.strings()) as ArrayRef } else { Arc::new(views.binary()) }
            }
        };
        *position = input.position;
        Ok(array)
    }
}
