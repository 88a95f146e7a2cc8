//! A stream of text as buffers of whole rows.

use std::io::Read;

use arrow::buffer::Buffer;
use common::{Error, Result};

use super::index::Syntax;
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
    /// The last buffer read, and how much of it was handed out.
    previous: Buffer,
    consumed: usize,
    /// Of the last chunk's start.
    pub offset: u64,
    pub ended: bool,
}

impl Chunks {
    pub fn new(source: Source, syntax: Syntax, offset: u64) -> Self {
        Self { source, syntax, previous: Buffer::default(), consumed: 0, offset, ended: false }
    }

    /// Makes the last chunk's bytes from `position` on the start of the next.
    pub fn keep_from(&mut self, position: usize) {
        self.consumed = position;
    }

    pub fn next(&mut self) -> Result<Option<Buffer>> {
        if self.ended {
            return Ok(None);
        }
        self.offset += self.consumed as u64;
        // The buffer is used again unless strings still point into it.
        let mut bytes = match std::mem::take(&mut self.previous).into_vec::<u8>() {
            Ok(mut bytes) => {
                bytes.drain(..self.consumed);
                bytes
            }
            Err(shared) => shared[self.consumed..].to_vec(),
        };
        self.consumed = loop {
            let wanted = if bytes.len() < CHUNK_BYTES / 2 { CHUNK_BYTES - bytes.len() } else { bytes.len() };
            self.ended = self.source.append(wanted, &mut bytes)?;
            let whole = if self.ended { Some(bytes.len()) } else { self.syntax.whole_rows(&bytes) };
            let is_last_try = self.ended || whole.is_none() && bytes.len() > MAX_ROW_BYTES;
            if is_last_try && let Some(position) = self.syntax.unclosed_quote(&bytes) {
                let offset = self.offset + position as u64;
                return Err(Error::execution(format!(
                    "the quote at offset {offset} is never closed; if the file escapes quotes, declare its escapeChar"
                )));
            }
            match whole {
                Some(end) => break end,
                None if is_last_try => {
                    return Err(Error::execution(format!("the row at offset {} is longer than 256 MiB", self.offset)));
                }
                None => {}
            }
        };
        self.previous = Buffer::from_vec(bytes);
        Ok(Some(self.previous.slice_with_length(0, self.consumed)))
    }
}
