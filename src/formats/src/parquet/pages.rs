//! The pages of a column chunk, read through a window so that a huge row group takes little memory.

use std::io::{self, Read};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::files::OpenFile;

const WINDOW_BYTES: u64 = 256 << 10;
/// Read along with a large page, to hold the next one's header.
const HEADER_BYTES: u64 = 512;

pub(super) type Pages = SerializedPageReader<Chunk>;

pub(super) fn pages(file: &OpenFile, group: &RowGroupMetaData, leaf: usize) -> Result<Pages> {
    let column = group.column(leaf);
    let (start, length) = column.byte_range();
    let window = Window { file: file.clone(), end: file.length.min(start + length), held: Mutex::default() };
    SerializedPageReader::new(Arc::new(Chunk(Arc::new(window))), column, group.num_rows() as usize, None)
}

struct Window {
    file: OpenFile,
    end: u64,
    held: Mutex<(u64, Bytes)>,
}

impl Window {
    /// At least `length` bytes from `start` on.
    fn at(&self, start: u64, length: u64) -> io::Result<Bytes> {
        let mut held = self.held.lock();
        if start < held.0 || start + length > held.0 + held.1.len() as u64 {
            let end = (start + WINDOW_BYTES.max(length + HEADER_BYTES)).min(self.end).max(start + length);
            *held = (start, self.file.read(start..end).map_err(|error| io::Error::other(error.message))?.into());
        }
        Ok(held.1.slice((start - held.0) as usize..))
    }
}

pub(super) struct Chunk(Arc<Window>);

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.0.file.length
    }
}

impl ChunkReader for Chunk {
    type T = Cursor;

    fn get_read(&self, start: u64) -> Result<Cursor> {
        Ok(Cursor { window: self.0.clone(), bytes: Bytes::new(), used: 0, start })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.0.at(start, length as u64).map_err(ParquetError::from)?.slice(..length))
    }
}

pub(super) struct Cursor {
    window: Arc<Window>,
    /// From `start` on.
    bytes: Bytes,
    start: u64,
    used: usize,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.used == self.bytes.len() {
            self.start += std::mem::take(&mut self.used) as u64;
            self.bytes = self.window.at(self.start, 1)?;
        }
        let read = (&self.bytes[self.used..]).read(buffer)?;
        self.used += read;
        Ok(read)
    }
}
