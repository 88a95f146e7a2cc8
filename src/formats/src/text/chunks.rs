//! A stream of text as buffers of whole rows.

use std::io::Read;

use arrow::buffer::Buffer;
use common::{Error, Result};
use memchr::memrchr2;

use super::index::{Index, Syntax};
use crate::arrays::build::Data;
use crate::files::Section;

/// Small enough to stay in the processor's cache from the read to the last column's parse.
const CHUNK_BYTES: usize = 384 << 10;
const MAX_ROW_BYTES: usize = 256 << 20;

pub(super) enum Source {
    File(Section),
    Stream(Box<dyn Read + Send>),
}

impl Source {
    /// Appends up to `bytes` bytes, and tells whether those were the last.
    fn append(&mut self, bytes: usize, out: &mut Vec<u8>) -> Result<bool> {
        match self {
            Self::File(section) => {
                section.append(bytes as u64, out)?;
                Ok(section.range.is_empty())
            }
            Self::Stream(stream) => {
                out.reserve(bytes);
                Ok(stream.take(bytes as u64).read_to_end(out)? < bytes)
            }
        }
    }
}

pub(super) struct Chunks {
    source: Source,
    syntax: Syntax,
    /// The last buffer read, and how much of it has been dealt with.
    buffer: Buffer,
    consumed: usize,
    ended: bool,
    /// Of the current chunk: its offset in the file, its bytes and its rows.
    pub offset: u64,
    pub data: Data,
    pub index: Index,
}

impl Chunks {
    pub fn new(source: Source, syntax: Syntax, offset: u64) -> Self {
        let (buffer, data) = (Buffer::default(), Data::new(Buffer::default()));
        Self { source, syntax, buffer, consumed: 0, ended: false, offset, data, index: Index::default() }
    }

    /// Makes the current chunk's bytes from `position` on the start of the next.
    pub fn keep_from(&mut self, position: usize) {
        self.consumed = position;
    }

    /// Moves to the next chunk, which may hold no rows, unless there is none.
    pub fn advance(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        }
        self.offset += self.consumed as u64;
        self.data = Data::new(Buffer::default());
        // The buffer is used again unless strings still point into it.
        let mut bytes = match std::mem::take(&mut self.buffer).into_vec::<u8>() {
            Ok(mut bytes) => {
                bytes.drain(..self.consumed);
                bytes
            }
            Err(shared) => shared[self.consumed..].to_vec(),
        };
        let wanted = if bytes.len() < CHUNK_BYTES / 2 { CHUNK_BYTES - bytes.len() } else { bytes.len() };
        self.ended = self.source.append(wanted, &mut bytes)?;
        // A last CR may be half of a CRLF.
        let last_end = || memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(&bytes));
        let whole = if self.ended { bytes.len() } else { last_end().map_or(0, |end| end + 1) };
        self.buffer = Buffer::from_vec(bytes);
        self.data = Data::new(self.buffer.slice_with_length(0, whole));
        self.index.build(&self.data, self.syntax);
        self.consumed = self.index.unfinished_row.unwrap_or(whole);

        let (offset, left) = (self.offset + self.consumed as u64, self.buffer.len() - self.consumed);
        match self.index.unfinished_row {
            Some(_) if self.ended || left > MAX_ROW_BYTES => Err(Error::execution(format!(
                "a quote in the row at offset {offset} is never closed; if the file escapes quotes, declare its escapeChar"
            ))),
            _ if left > MAX_ROW_BYTES => {
                Err(Error::execution(format!("the row at offset {offset} is longer than 256 MiB")))
            }
            _ => Ok(true),
        }
    }
}
