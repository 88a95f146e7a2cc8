//! SEQUENCEFILE: pairs of a key, which Hive ignores, and a row.

use std::sync::Arc;

use arrow::buffer::Buffer;
use common::catalog::DataFile;
use common::{Batch, Error, Field, Result};

use super::header::{Header, Records};
use super::vint::{put_int, put_vint, put_vint_sized};
use crate::arrays::build::{Data, Span};
use crate::binary::{Input, corrupt};
use crate::compression::Codec;
use crate::format::Container;
use crate::layout::Layout;
use crate::reader::{BlockReader, FileReader, Request};
use crate::rows::{RowEncoder, Rows, Serde};
use crate::sync::BATCH_BYTES;
use crate::writer::{Encoder, FileWriter};

const TEXT: &str = "org.apache.hadoop.io.Text";
const BYTES: &str = "org.apache.hadoop.io.BytesWritable";
/// An empty BytesWritable.
const KEY: [u8; 4] = [0; 4];
/// Between sync markers.
const BLOCK_BYTES: usize = 256 << 10;

pub(crate) struct SequenceReader(pub Serde);

impl FileReader for SequenceReader {
    fn layout(&self, file: &DataFile, _: &[Field]) -> Result<Layout> {
        Header::layout(file, Container::Sequence)
    }

    fn open(self: Arc<Self>, request: Request) -> Result<Box<dyn BlockReader>> {
        let header = request.layout.metadata::<Header>();
        if ![TEXT, BYTES].contains(&&header.value_class[..]) {
            return Err(Error::unsupported(format!("SequenceFiles of {}", header.value_class)));
        }
        Ok(Box::new(SequenceBlock { records: Records::new(&request, &header)?, format: self, header, request }))
    }
}

struct SequenceBlock {
    format: Arc<SequenceReader>,
    header: Arc<Header>,
    request: Request,
    records: Records,
}

/// Appends the values of one record or compressed block, and gives their number.
fn read_values(header: &Header, input: &mut Input, values: &mut Vec<u8>) -> Result<usize> {
    if header.has_blocks {
        let count = input.vint_length()?;
        // Before the values come the keys' lengths, the keys, and the values' lengths.
        let [.., stored] = [input.vint_sized()?, input.vint_sized()?, input.vint_sized()?, input.vint_sized()?];
        return header.expand(stored.of(input.bytes), values).map(|()| count);
    }
    let (length, key_length) = (input.int()? as usize, input.int()? as usize);
    header.expand(input.take(length)?.get(key_length..).ok_or_else(corrupt)?, values).map(|()| 1)
}

impl BlockReader for SequenceBlock {
    fn next(&mut self) -> Result<Option<Batch>> {
        let (mut values, mut rows, mut offsets) = (Vec::new(), Vec::new(), Vec::new());
        let is_text = self.header.value_class == TEXT;
        while values.len() < BATCH_BYTES {
            let start = values.len();
            let record =
                self.records.next(|input, offset| Ok((read_values(&self.header, input, &mut values)?, offset)))?;
            let Some((count, offset)) = record else { break };
            let mut input = Input::at(&values, start);
            for _ in 0..count {
                rows.push(if is_text { input.vint_sized()? } else { input.int_sized()? });
                offsets.push(offset);
            }
        }
        if rows.is_empty() {
            return Ok(None);
        }
        let offset =
            |position: usize| offsets[rows.partition_point(|row: &Span| row.start() <= position).saturating_sub(1)];
        let columns =
            self.format.0.read(&self.request, &Data::new(Buffer::from_vec(values)), Rows::Records(&rows), &offset)?;
        Ok(Some(self.request.batch(columns, rows.len(), |row| offsets[row])))
    }
}

pub(crate) struct SequenceWriter {
    pub rows: RowEncoder,
    pub is_binary: bool,
    pub codec: Option<Codec>,
}

impl FileWriter for SequenceWriter {
    fn start(self: Arc<Self>, out: &mut Vec<u8>) -> Result<Box<dyn Encoder>> {
        let header = Header::new(if self.is_binary { BYTES } else { TEXT }, self.codec, Vec::new());
        header.write(out);
        Ok(Box::new(SequenceFile { format: self, header, values: Vec::new(), lengths: Vec::new() }))
    }
}

struct SequenceFile {
    format: Arc<SequenceWriter>,
    header: Header,
    /// Since the last marker.
    values: Vec<u8>,
    lengths: Vec<usize>,
}

impl Encoder for SequenceFile {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        let format = self.format.clone();
        format.rows.encode(batch, &mut Vec::new(), |row| {
            let start = self.values.len();
            if format.is_binary {
                put_int(&mut self.values, row.len())
            } else {
                put_vint(&mut self.values, row.len() as i64)
            }
            self.values.append(row);
            self.lengths.push(self.values.len() - start);
            if self.values.len() >= BLOCK_BYTES { self.flush(out) } else { Ok(()) }
        })
    }

    fn memory(&self) -> usize {
        self.values.capacity() + size_of_val(&self.lengths[..])
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let (values, lengths) = (std::mem::take(&mut self.values), std::mem::take(&mut self.lengths));
        if lengths.is_empty() {
            return Ok(());
        }
        self.header.write_sync(out);
        if self.header.has_blocks {
            let mut value_lengths = Vec::new();
            lengths.iter().for_each(|&length| put_vint(&mut value_lengths, length as i64));
            put_vint(out, lengths.len() as i64);
            for part in [vec![KEY.len() as u8; lengths.len()], KEY.repeat(lengths.len()), value_lengths, values] {
                put_vint_sized(out, &self.header.compress(part)?);
            }
            return Ok(());
        }
        let mut input = Input::at(&values, 0);
        for length in lengths {
            put_int(out, KEY.len() + length);
            put_int(out, KEY.len());
            out.extend(KEY);
            out.extend_from_slice(input.take(length)?);
        }
        Ok(())
    }
}
