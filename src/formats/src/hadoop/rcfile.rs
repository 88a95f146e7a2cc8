//! RCFILE. A record is a group of rows: a key with the length of every value, then each column's values end to end.

use std::sync::Arc;

use arrow::buffer::Buffer;
use common::catalog::DataFile;
use common::{Batch, Field, Result};
use itertools::Itertools;

use super::header::{Header, Records};
use super::vint::{put_int, put_vint, put_vint_sized};
use crate::arrays::build::{Data, Span};
use crate::binary::{Input, corrupt};
use crate::compression::Codec;
use crate::format::Container;
use crate::layout::Layout;
use crate::reader::{BlockReader, FileReader, Request};
use crate::rows::{Cells, RowEncoder, Rows, Serde};
use crate::writer::{Encoder, FileWriter};

const COLUMN_COUNT: &str = "hive.io.rcfile.column.number";
const GROUP_BYTES: usize = 1 << 20;
const MAX_GROUP_ROWS: usize = 1 << 24;

pub(crate) struct RcReader(pub Serde);

impl FileReader for RcReader {
    fn layout(&self, file: &DataFile, _: &[Field]) -> Result<Layout> {
        Header::layout(file, Container::RcFile)
    }

    fn open(self: Arc<Self>, request: Request) -> Result<Box<dyn BlockReader>> {
        let header = request.layout.metadata::<Header>();
        let width =
            header.metadata.iter().find(|(key, _)| key == COLUMN_COUNT).and_then(|(_, count)| count.parse().ok());
        let records = Records::new(&request, &header)?;
        Ok(Box::new(RcBlock { width: width.ok_or_else(corrupt)?, records, format: self, header, request }))
    }
}

struct RcBlock {
    format: Arc<RcReader>,
    header: Arc<Header>,
    request: Request,
    records: Records,
    width: usize,
}

/// Appends the spans of a column whose values start at `start`. A negative length repeats the one before.
fn cell_spans(mut lengths: Input, mut start: usize, rows: usize, spans: &mut Vec<Span>) -> Result<usize> {
    let mut length = 0;
    while !lengths.is_empty() {
        let repeats = match lengths.vint()? {
            repeats @ ..0 => !repeats as usize,
            next => {
                length = next as u32 as usize;
                1
            }
        };
        if repeats > rows - spans.len() {
            return Err(corrupt());
        }
        spans.extend((0..repeats).map(|cell| Span { start: (start + cell * length) as u32, length: length as u32 }));
        start += repeats * length;
    }
    Ok(start)
}

impl BlockReader for RcBlock {
    fn next(&mut self) -> Result<Option<Batch>> {
        let Self { format, header, request, records, width } = self;
        records.next(|input, offset| {
            let (mut key, mut values) = (Vec::new(), Vec::new());
            // The lengths of the record and of its plain key.
            input.take(8)?;
            header.expand(input.int_sized()?.of(input.bytes), &mut key)?;
            let mut key = Input::at(&key, 0);
            let rows = Some(key.vint_length()?).filter(|&rows| rows <= MAX_GROUP_ROWS).ok_or_else(corrupt)?;
            let wanted = format.0.stored(request);
            let mut cells = vec![Vec::new(); wanted.len()];
            for column in 0..*width {
                let (stored, _plain_length) = (input.take(key.vint_length()?)?, key.vint()?);
                let lengths = Input::of(key.bytes, key.vint_sized()?);
                if let Ok(place) = wanted.binary_search(&column) {
                    let start = values.len();
                    header.expand(stored, &mut values)?;
                    if cell_spans(lengths, start, rows, &mut cells[place])? != values.len() {
                        return Err(corrupt());
                    }
                }
            }
            cells.iter_mut().for_each(|spans| spans.resize(rows, Span::NULL));
            let columns =
                format.0.read(request, &Data::new(Buffer::from_vec(values)), Rows::Cells(rows, &cells), &|_| offset)?;
            Ok(request.batch(columns, rows, |_| offset))
        })
    }
}

pub(crate) struct RcWriter {
    pub rows: RowEncoder,
    pub codec: Option<Codec>,
}

impl FileWriter for RcWriter {
    fn start(self: Arc<Self>, out: &mut Vec<u8>) -> Result<Box<dyn Encoder>> {
        let width = self.rows.columns.len();
        let header = Header::new("", self.codec, vec![(COLUMN_COUNT.into(), width.to_string())]);
        header.write(out);
        Ok(Box::new(RcFile { format: self, header, columns: vec![Cells::default(); width], rows: 0 }))
    }
}

struct RcFile {
    format: Arc<RcWriter>,
    header: Header,
    columns: Vec<Cells>,
    rows: usize,
}

impl Encoder for RcFile {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        self.format.rows.encode_cells(batch, &mut self.columns)?;
        self.rows += batch.rows;
        let bytes = self.columns.iter().map(|cells| cells.values.len() + cells.lengths.len()).sum::<usize>();
        if bytes >= GROUP_BYTES { self.flush(out) } else { Ok(()) }
    }

    fn memory(&self) -> usize {
        self.columns.iter().map(|cells| cells.values.capacity() + 4 * cells.lengths.capacity()).sum()
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if self.rows == 0 {
            return Ok(());
        }
        let (mut key, mut columns) = (Vec::new(), Vec::new());
        put_vint(&mut key, std::mem::take(&mut self.rows) as i64);
        for Cells { values, lengths } in self.columns.iter_mut().map(std::mem::take) {
            let mut runs = Vec::new();
            for (count, length) in lengths.into_iter().dedup_with_count() {
                put_vint(&mut runs, length.into());
                if count > 1 {
                    put_vint(&mut runs, !(count as i64 - 1));
                }
            }
            let (plain_length, stored) = (values.len(), self.header.compress(values)?);
            put_vint(&mut key, stored.len() as i64);
            put_vint(&mut key, plain_length as i64);
            put_vint_sized(&mut key, &runs);
            columns.push(stored);
        }
        let (key_length, key) = (key.len(), self.header.compress(key)?);
        self.header.write_sync(out);
        for length in [key_length + columns.iter().map(Vec::len).sum::<usize>(), key_length, key.len()] {
            put_int(out, length);
        }
        [key].iter().chain(&columns).for_each(|bytes| out.extend_from_slice(bytes));
        Ok(())
    }
}
