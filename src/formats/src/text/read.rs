//! Reading text files.
//!
//! A block holds the lines that start in its range of bytes. Where a line's start cannot be found from the middle of a
//! file, as in compressed text, the file is one block.

use std::ops::Range;
use std::sync::Arc;

use common::catalog::DataFile;
use common::{BATCH_ROWS, Batch, Error, Field, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr2, memchr2_iter};

use super::charset::Charset;
use super::chunks::{Chunks, Source};
use crate::compression::Codec;
use crate::files::OpenFile;
use crate::format::{Container, HEAD_BYTES};
use crate::layout::{BLOCK_BYTES, Layout, blocks_between, even_blocks};
use crate::options::Options;
use crate::reader::{BlockReader, FileReader, Request};
use crate::rows::{Rows, Serde};

const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();
/// A file is only split if its header and footer lie within this many bytes of its ends.
const MARGIN_BYTES: u64 = 64 << 10;

pub(crate) struct TextReader {
    serde: Serde,
    charset: Option<Charset>,
    header_lines: usize,
    footer_lines: usize,
}

impl TextReader {
    pub fn new(serde: Serde, options: &Options) -> Result<Self> {
        if options.property("textinputformat.record.delimiter").is_some_and(|ending| !matches!(ending, "\n" | "\r\n")) {
            return Err(Error::unsupported("textinputformat.record.delimiter"));
        }
        Ok(Self {
            serde,
            charset: Charset::of(options)?,
            header_lines: options.number("skip.header.line.count")?.unwrap_or(0),
            footer_lines: options.number("skip.footer.line.count")?.unwrap_or(0),
        })
    }

    fn is_splittable(&self, file: &OpenFile) -> Result<bool> {
        let head = file.peek(0, MARGIN_BYTES)?;
        // A CRLF counts twice, and a quoted line end is none, so this asks for many more than are needed.
        let holds = |bytes: &[u8], lines: usize| lines == 0 || memchr2_iter(b'\n', b'\r', bytes).count() > 4 * lines;
        Ok(!is_utf16(&head)
            && self.charset.is_none_or(Charset::is_splittable)
            && holds(&head, self.header_lines)
            && holds(&file.tail(MARGIN_BYTES)?, self.footer_lines))
    }

    /// Whether a line end is in quotes depends on all that precedes it, so this takes one quick pass over the file.
    fn cuts_outside_quotes(&self, file: &OpenFile) -> Result<Vec<u64>> {
        let start = if file.peek(0, 3)? == UTF8_MARK { UTF8_MARK.len() as u64 } else { 0 };
        let mut chunks = Chunks::new(Source::File(file.section(start..file.length)), self.serde.syntax(), start);
        let mut cuts = vec![0];
        while chunks.advance()? {
            if chunks.offset - cuts[cuts.len() - 1] >= BLOCK_BYTES && file.length - chunks.offset >= BLOCK_BYTES / 2 {
                cuts.push(chunks.offset);
            }
        }
        cuts.push(file.length);
        Ok(cuts)
    }

    /// The text of a block, and its offset.
    fn source(&self, request: &Request) -> Result<(Source, u64)> {
        let (file, block) = (&request.file, request.block());
        let codec = Codec::of_file(&request.listed.path)?;
        let mut range = line_start(file, block.offset)?..line_start(file, block.offset + block.bytes)?;
        let mut needs_decoding = codec.is_some() || self.charset.is_some();
        if block.offset == 0 && codec.is_none() {
            let head = file.peek(0, HEAD_BYTES)?;
            Container::Text.expect_head(file, &head)?;
            if let [0x1f, 0x8b, 0x08, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] =
                head[..]
            {
                return Err(Error::execution("it is compressed, but its name does not end in .gz, .zst or .bz2"));
            }
            needs_decoding |= is_utf16(&head);
            if head.starts_with(UTF8_MARK) && !needs_decoding {
                range.start += UTF8_MARK.len() as u64;
            }
        }
        let (offset, section) = (range.start, file.section(range));
        if !needs_decoding {
            return Ok((Source::File(section), offset));
        }
        let plain = match codec {
            Some(codec) => codec.reader(section)?,
            None => Box::new(section),
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(self.charset.map(|it| it.0)).utf8_passthru(true).strip_bom(true).bom_override(true);
        Ok((Source::Stream(Box::new(decoder.build(plain))), offset))
    }
}

fn is_utf16(head: &[u8]) -> bool {
    matches!(head, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// The start of the first line at or after `offset`.
fn line_start(file: &OpenFile, offset: u64) -> Result<u64> {
    if offset == 0 || offset == file.length {
        return Ok(offset);
    }
    let (mut position, mut window) = (offset - 1, 1024);
    while position < file.length {
        let bytes = file.peek(position, window + 1)?;
        if let Some(end) = memchr2(b'\n', b'\r', &bytes[..bytes.len().min(window as usize)]) {
            return Ok(position + end as u64 + 1 + u64::from(bytes[end..].starts_with(b"\r\n")));
        }
        position += window;
        window = BLOCK_BYTES.min(window * 4);
    }
    Ok(file.length)
}

impl FileReader for TextReader {
    fn layout(&self, listed: &DataFile, _: &[Field]) -> Result<Layout> {
        let length = listed.identity.bytes;
        let mut blocks = blocks_between(&[0, length]);
        if Codec::of_file(&listed.path)?.is_none() && length >= 2 * BLOCK_BYTES {
            let file = OpenFile::new(listed)?;
            match (self.is_splittable(&file)?, self.serde.syntax().quote) {
                (true, None) => blocks = even_blocks(length),
                // In GBK and Shift JIS, a character's second byte may look like an escape or a separator.
                (true, Some(_)) if self.charset.is_none() => blocks = blocks_between(&self.cuts_outside_quotes(&file)?),
                _ => {}
            }
        }
        Ok(Layout::new(blocks, (), 0))
    }

    fn open(self: Arc<Self>, request: Request) -> Result<Box<dyn BlockReader>> {
        let (source, offset) = self.source(&request)?;
        let block = request.block();
        Ok(Box::new(TextBlock {
            chunks: Chunks::new(source, self.serde.syntax(), offset),
            header_lines: if block.offset == 0 { self.header_lines } else { 0 },
            footer_lines: if block.offset + block.bytes == request.file.length { self.footer_lines } else { 0 },
            unread: 0..0,
            format: self,
            request,
        }))
    }
}

struct TextBlock {
    format: Arc<TextReader>,
    request: Request,
    chunks: Chunks,
    /// Still to be skipped.
    header_lines: usize,
    footer_lines: usize,
    unread: Range<usize>,
}

impl TextBlock {
    fn load_chunk(&mut self) -> Result<bool> {
        if !self.chunks.advance()? {
            return Ok(false);
        }
        let lines = &self.chunks.index.lines;
        let header = self.header_lines.min(lines.len());
        self.header_lines -= header;
        self.unread = header..lines.len().saturating_sub(self.footer_lines).max(header);
        // The last lines of a chunk are the footer only if nothing follows them.
        if let Some(&line) = lines.get(self.unread.end) {
            self.chunks.keep_from(self.chunks.index.row_start(line));
        }
        if self.format.serde.syntax().skips_blank_lines {
            self.unread = self.chunks.index.drop_blank_lines(&self.chunks.data.buffer, self.unread.clone());
        }
        Ok(true)
    }
}

impl BlockReader for TextBlock {
    fn next(&mut self) -> Result<Option<Batch>> {
        while self.unread.is_empty() {
            if !self.load_chunk()? {
                return Ok(None);
            }
        }
        let rows = self.unread.len().div_ceil(self.unread.len().div_ceil(BATCH_ROWS));
        let Chunks { data, index, .. } = &self.chunks;
        let lines = &index.lines[self.unread.start..][..rows];
        self.unread.start += rows;
        let offset = |position: usize| self.chunks.offset + position as u64;
        let columns = self.format.serde.read(&self.request, data, Rows::Lines(index, lines), &offset)?;
        Ok(Some(self.request.batch(columns, rows, |row| offset(index.row_start(lines[row])))))
    }
}
