//! Compressed streams: chunks, each after three bytes that give its length and say whether it is compressed.

use std::io::Read;

use common::settings::storage::ORC_COMPRESSION;
use common::{Error, Result};
use flate2::{Decompress, FlushDecompress, Status};
use orc_rust::proto::CompressionKind;

use crate::binary::{Input, corrupt};
use crate::compression::{DEFLATE_LEVEL, ZSTD_LEVEL};
use crate::files::Section;
use crate::options::Options;

/// The most that a chunk's header can count.
const MAX_CHUNK: usize = 1 << 23;
const READ_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy, Debug)]
pub(super) struct Compression {
    pub kind: CompressionKind,
    /// The most plain bytes in a chunk.
    pub chunk_bytes: usize,
}

impl Compression {
    pub fn new(kind: CompressionKind, chunk_bytes: Option<u64>) -> Self {
        Self { kind, chunk_bytes: chunk_bytes.map_or(256 << 10, |bytes| (bytes as usize).clamp(1, MAX_CHUNK)) }
    }

    pub fn for_output(options: &Options) -> Result<Self> {
        let name = options.setting(&ORC_COMPRESSION).to_ascii_uppercase();
        let kind = CompressionKind::from_str_name(&name).filter(|&kind| kind != CompressionKind::Lzo);
        let kind = kind.ok_or_else(|| Error::unsupported(format!("writing ORC with the compression {name}")))?;
        Ok(Self::new(
            kind,
            options.number::<u64>("orc.compress.size")?.map(|bytes| bytes.clamp(1024, MAX_CHUNK as u64 / 2)),
        ))
    }

    pub fn is_none(self) -> bool {
        self.kind == CompressionKind::None
    }

    /// Appends a whole stream, and gives the start of each of its chunks within it.
    pub fn compress(self, plain: &[u8], out: &mut Vec<u8>) -> Result<Vec<u64>> {
        if self.is_none() {
            out.extend_from_slice(plain);
            return Ok(Vec::new());
        }
        let (start, mut starts) = (out.len(), Vec::new());
        for chunk in plain.chunks(self.chunk_bytes) {
            starts.push((out.len() - start) as u64);
            let compressed = self.compress_chunk(chunk)?.filter(|compressed| compressed.len() < chunk.len());
            let body = compressed.as_deref().unwrap_or(chunk);
            out.extend(&(body.len() << 1 | usize::from(compressed.is_none())).to_le_bytes()[..3]);
            out.extend_from_slice(body);
        }
        starts.push((out.len() - start) as u64);
        Ok(starts)
    }

    fn compress_chunk(self, chunk: &[u8]) -> std::io::Result<Option<Vec<u8>>> {
        Ok(Some(match self.kind {
            // Setting a compressor up takes longer than so few bytes are worth.
            _ if chunk.len() < 256 => return Ok(None),
            CompressionKind::Zlib => {
                let mut compressed = Vec::with_capacity(chunk.len());
                flate2::bufread::DeflateEncoder::new(chunk, DEFLATE_LEVEL).read_to_end(&mut compressed)?;
                compressed
            }
            CompressionKind::Snappy => snap::raw::Encoder::new().compress_vec(chunk)?,
            CompressionKind::Lz4 => lz4_flex::block::compress(chunk),
            CompressionKind::Zstd => zstd::bulk::compress(chunk, ZSTD_LEVEL)?,
            CompressionKind::None | CompressionKind::Lzo => return Ok(None),
        }))
    }

    /// All of a stream that is already in memory.
    pub fn decompress(self, stream: &[u8]) -> Result<Vec<u8>> {
        if self.is_none() {
            return Ok(stream.to_vec());
        }
        let (mut input, mut plain) = (Input::at(stream, 0), Vec::new());
        while !input.is_empty() {
            let (length, is_plain) = chunk_header(input.array()?);
            self.decompress_chunk(input.take(length)?, is_plain, &mut plain)?;
        }
        Ok(plain)
    }

    fn decompress_chunk(self, chunk: &[u8], is_plain: bool, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        let mut fill = |length: usize, decompress: &dyn Fn(&mut [u8]) -> Option<usize>| {
            out.resize(start + length.min(MAX_CHUNK), 0);
            let length = decompress(&mut out[start..])?;
            out.truncate(start + length);
            Some(())
        };
        let outcome = match self.kind {
            _ if is_plain => {
                out.extend_from_slice(chunk);
                Some(())
            }
            CompressionKind::Zlib => inflate(chunk, out),
            CompressionKind::Snappy => snap::raw::decompress_len(chunk)
                .ok()
                .and_then(|length| fill(length, &|out| snap::raw::Decoder::new().decompress(chunk, out).ok())),
            CompressionKind::Lz4 => fill(self.chunk_bytes, &|out| lz4_flex::block::decompress_into(chunk, out).ok()),
            CompressionKind::Zstd => {
                let length = zstd::zstd_safe::get_frame_content_size(chunk).ok().flatten();
                fill(length.map_or(self.chunk_bytes, |length| length as usize), &|out| {
                    zstd::bulk::decompress_to_buffer(chunk, out).ok()
                })
            }
            CompressionKind::Lzo => lzokay_native::decompress_all(chunk, None).ok().map(|plain| out.extend(plain)),
            CompressionKind::None => None,
        };
        outcome.ok_or_else(corrupt)
    }
}

fn inflate(chunk: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut inflater = Decompress::new(false);
    while inflater.total_out() as usize <= MAX_CHUNK {
        out.reserve(4 * chunk.len() + inflater.total_out() as usize + 1024);
        let rest = &chunk[inflater.total_in() as usize..];
        match inflater.decompress_vec(rest, out, FlushDecompress::None).ok()? {
            Status::StreamEnd => return Some(()),
            _ if out.len() < out.capacity() => break,
            _ => {}
        }
    }
    None
}

fn chunk_header([low, middle, high]: [u8; 3]) -> (usize, bool) {
    (u32::from_le_bytes([low, middle, high, 0]) as usize >> 1, low & 1 == 1)
}

/// A stream that is read and decompressed as it is needed, so that a stripe of any size takes little memory.
pub(super) struct Stream {
    section: Section,
    compression: Compression,
    /// Read from the file but not yet decompressed, from `raw_used` on.
    raw: Vec<u8>,
    raw_used: usize,
    plain: Vec<u8>,
    used: usize,
}

impl Stream {
    pub fn new(section: Section, compression: Compression) -> Self {
        Self { section, compression, raw: Vec::new(), raw_used: 0, plain: Vec::new(), used: 0 }
    }

    /// The unread bytes: at least `wanted` of them, unless the stream ends first.
    #[inline]
    pub fn window(&mut self, wanted: usize) -> Result<&[u8]> {
        if self.plain.len() - self.used < wanted && !self.is_drained() {
            self.refill(wanted)?;
        }
        Ok(&self.plain[self.used..])
    }

    #[inline]
    pub fn consume(&mut self, bytes: usize) {
        self.used += bytes;
    }

    pub fn take(&mut self, bytes: usize) -> Result<&[u8]> {
        if self.window(bytes)?.len() < bytes {
            return Err(corrupt());
        }
        self.used += bytes;
        Ok(&self.plain[self.used - bytes..self.used])
    }

    fn is_drained(&self) -> bool {
        self.section.range.is_empty() && self.raw_used == self.raw.len()
    }

    fn refill(&mut self, wanted: usize) -> Result<()> {
        self.plain.drain(..std::mem::take(&mut self.used));
        while self.plain.len() < wanted && !self.is_drained() {
            if self.compression.is_none() {
                let missing = (wanted - self.plain.len()) as u64;
                self.section.append(missing.max(READ_BYTES), &mut self.plain)?;
                continue;
            }
            let header = self.raw(3)?;
            let (length, is_plain) = chunk_header(*self.raw[header].first_chunk().expect("three were asked for"));
            let chunk = self.raw(length)?;
            self.compression.decompress_chunk(&self.raw[chunk], is_plain, &mut self.plain)?;
        }
        Ok(())
    }

    /// Where the next bytes of the file are in `raw`.
    fn raw(&mut self, bytes: usize) -> Result<std::ops::Range<usize>> {
        if self.raw.len() - self.raw_used < bytes {
            self.raw.drain(..std::mem::take(&mut self.raw_used));
            self.section.append(((bytes - self.raw.len()) as u64 + 3).max(READ_BYTES), &mut self.raw)?;
            if self.raw.len() < bytes {
                return Err(corrupt());
            }
        }
        self.raw_used += bytes;
        Ok(self.raw_used - bytes..self.raw_used)
    }
}
