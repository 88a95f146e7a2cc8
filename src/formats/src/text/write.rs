//! Writing text files.

use std::sync::Arc;

use common::{Batch, Error, Result};
use memchr::{memchr, memchr_iter};

use super::charset::Charset;
use crate::compression::Codec;
use crate::options::Options;
use crate::rows::RowEncoder;
use crate::writer::{Encoder, FileWriter};

/// Text is compressed in pieces of at least this size.
const PIECE_BYTES: usize = 1 << 20;

pub(crate) struct TextWriter {
    rows: RowEncoder,
    charset: Option<Charset>,
    codec: Option<Codec>,
    skips_lines: bool,
    /// Any byte of a binary row may happen to be a line break.
    is_binary: bool,
}

impl TextWriter {
    pub fn new(rows: RowEncoder, is_binary: bool, options: &Options) -> Result<Self> {
        let skips_lines =
            ["skip.header.line.count", "skip.footer.line.count"].iter().any(|name| options.property(name).is_some());
        Ok(Self { rows, charset: Charset::of(options)?, codec: Codec::for_output(options)?, skips_lines, is_binary })
    }
}

impl FileWriter for TextWriter {
    fn suffix(&self) -> Option<&'static str> {
        self.codec.map(Codec::suffix)
    }

    fn start(self: Arc<Self>, out: &mut Vec<u8>) -> Result<Box<dyn Encoder>> {
        let mut file = TextFile { plain: Vec::new(), keeps_row_count: !self.skips_lines, format: self };
        let plain = if file.format.codec.is_some() { &mut file.plain } else { out };
        plain.extend(file.format.charset.map(Charset::mark).unwrap_or_default().iter());
        Ok(Box::new(file))
    }
}

struct TextFile {
    format: Arc<TextWriter>,
    /// Waits to be compressed.
    plain: Vec<u8>,
    keeps_row_count: bool,
}

impl Encoder for TextFile {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        let plain = if self.format.codec.is_some() { &mut self.plain } else { &mut *out };
        let start = plain.len();
        self.format.rows.encode(batch, plain, end_line)?;
        let text = &plain[start..];
        if memchr_iter(b'\n', text).count() != batch.rows || memchr(b'\r', text).is_some() {
            if self.format.is_binary {
                return Err(Error::execution("a LazyBinary row holds a line break; store the table as SEQUENCEFILE"));
            }
            self.keeps_row_count = false;
        }
        if let Some(charset) = self.format.charset {
            let encoded = charset.encode(&plain[start..]);
            plain.splice(start.., encoded);
        }
        if self.plain.len() >= PIECE_BYTES { self.flush(out) } else { Ok(()) }
    }

    fn memory(&self) -> usize {
        self.plain.capacity()
    }

    fn keeps_row_count(&self) -> bool {
        self.keeps_row_count
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        match self.format.codec {
            Some(codec) if !self.plain.is_empty() => Ok(codec.compress(&std::mem::take(&mut self.plain), out)?),
            _ => Ok(()),
        }
    }
}

pub(super) fn end_line(out: &mut Vec<u8>) -> Result<()> {
    out.push(b'\n');
    Ok(())
}
