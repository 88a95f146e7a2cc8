//! Hadoop's stream codecs, as text, SequenceFiles and RCFiles use them.
//!
//! Every one of them may be concatenated, so writers compress piece by piece and keep no state for an open file.

use std::io::{self, BufRead, BufReader, Cursor, Read, Write};
use std::path::Path;

use common::settings::storage::{COMPRESS_OUTPUT, OUTPUT_CODEC};
use common::{Error, Result};

use crate::options::Options;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Deflate,
    Gzip,
    Bzip2,
    Snappy,
    Lz4,
    Zstd,
}

const CODECS: [(Codec, &str, &str); 7] = [
    (Codec::Deflate, "DefaultCodec", "deflate"),
    (Codec::Deflate, "DeflateCodec", "deflate"),
    (Codec::Gzip, "GzipCodec", "gz"),
    (Codec::Bzip2, "BZip2Codec", "bz2"),
    (Codec::Snappy, "SnappyCodec", "snappy"),
    (Codec::Lz4, "Lz4Codec", "lz4"),
    (Codec::Zstd, "ZStandardCodec", "zst"),
];

/// Hadoop decompresses Snappy and LZ4 in buffers of 256 KiB, which a piece must fit even when it grows.
const FRAMED_PIECE: usize = 192 << 10;
/// Twice as fast as zlib's default level, for files a few percent larger.
pub(crate) const DEFLATE_LEVEL: flate2::Compression = flate2::Compression::new(2);
pub(crate) const ZSTD_LEVEL: i32 = 1;
/// The most that one compressed piece may expand to.
pub(crate) const MAX_PIECE: usize = 1 << 30;

impl Codec {
    /// By the file's suffix, as in Hadoop.
    pub fn of_file(path: &Path) -> Result<Option<Self>> {
        let suffix = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        match suffix.as_str() {
            "lzo" | "lzo_deflate" | "xz" | "zip" => Err(Error::unsupported(format!(".{suffix} compression"))),
            _ => Ok(CODECS.iter().find(|it| it.2 == suffix).map(|it| it.0)),
        }
    }

    pub fn named(class: &str) -> Result<Self> {
        let name = class.trim().rsplit('.').next().unwrap_or_default();
        let is_named = |known: &str| known.eq_ignore_ascii_case(name);
        let known = CODECS.iter().find(|it| is_named(it.1) || is_named(it.1.trim_end_matches("Codec")));
        known.map(|it| it.0).ok_or_else(|| Error::unsupported(format!("the compression codec {class}")))
    }

    /// The codec of `hive.exec.compress.output`.
    pub fn for_output(options: &Options) -> Result<Option<Self>> {
        options.setting(&COMPRESS_OUTPUT).then(|| Self::named(&options.setting(&OUTPUT_CODEC))).transpose()
    }

    fn entry(self) -> (Self, &'static str, &'static str) {
        *CODECS.iter().find(|it| it.0 == self).expect("every codec is listed")
    }

    pub fn class(self) -> String {
        format!("org.apache.hadoop.io.compress.{}", self.entry().1)
    }

    pub fn suffix(self) -> &'static str {
        self.entry().2
    }

    pub fn reader<'a>(self, input: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        let mut input = BufReader::with_capacity(64 << 10, Box::new(input) as Box<dyn Read + Send + 'a>);
        // The command-line tools of LZ4 and Snappy write their own framing, under Hadoop's suffixes.
        Ok(match (self, input.fill_buf()?) {
            (_, []) => Box::new(io::empty()),
            (Self::Lz4, [0x04, 0x22, 0x4d, 0x18, ..]) => Box::new(lz4_flex::frame::FrameDecoder::new(input)),
            (Self::Snappy, [0xff, 0x06, 0, 0, b's', ..]) => Box::new(snap::read::FrameDecoder::new(input)),
            (Self::Snappy | Self::Lz4, _) => Box::new(Framed { codec: self, input, owed: 0, piece: Cursor::default() }),
            (Self::Deflate, _) => Box::new(ZlibStreams(Some(flate2::bufread::ZlibDecoder::new(input)))),
            (Self::Gzip, _) => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
            (Self::Bzip2, _) => Box::new(bzip2::bufread::MultiBzDecoder::new(input)),
            (Self::Zstd, _) => Box::new(zstd::Decoder::with_buffer(input)?),
        })
    }

    pub fn decompress(self, input: &[u8], out: &mut Vec<u8>) -> Result<()> {
        read_piece(self.reader(input)?, out)
    }

    pub fn compress(self, input: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Deflate => _ = flate2::bufread::ZlibEncoder::new(input, DEFLATE_LEVEL).read_to_end(out)?,
            Self::Gzip => _ = flate2::bufread::GzEncoder::new(input, DEFLATE_LEVEL).read_to_end(out)?,
            Self::Bzip2 => _ = bzip2::bufread::BzEncoder::new(input, bzip2::Compression::best()).read_to_end(out)?,
            Self::Zstd => out.write_all(&zstd::bulk::compress(input, ZSTD_LEVEL)?)?,
            Self::Snappy | Self::Lz4 if input.is_empty() => out.extend([0; 4]),
            Self::Snappy | Self::Lz4 => {
                for piece in input.chunks(FRAMED_PIECE) {
                    let compressed = match self {
                        Self::Snappy => snap::raw::Encoder::new().compress_vec(piece)?,
                        _ => lz4_flex::block::compress(piece),
                    };
                    out.extend((piece.len() as u32).to_be_bytes());
                    out.extend((compressed.len() as u32).to_be_bytes());
                    out.extend(compressed);
                }
            }
        }
        Ok(())
    }
}

/// Appends all of a decompressing stream to `out`.
pub(crate) fn read_piece(stream: impl Read, out: &mut Vec<u8>) -> Result<()> {
    stream.take(MAX_PIECE as u64 + 1).read_to_end(out)?;
    if out.len() > MAX_PIECE {
        return Err(Error::execution("a compressed block expands to more than 1 GiB"));
    }
    Ok(())
}

struct ZlibStreams<R>(Option<flate2::bufread::ZlibDecoder<R>>);

impl<R: BufRead> Read for ZlibStreams<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.0 {
            let read = stream.read(buffer)?;
            if read > 0 || buffer.is_empty() || stream.get_mut().fill_buf()?.is_empty() {
                return Ok(read);
            }
            self.0 = self.0.take().map(|ended| flate2::bufread::ZlibDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// Hadoop's framing: a block's plain length, then compressed pieces, each after its own length.
struct Framed<R> {
    codec: Codec,
    input: R,
    /// Plain bytes of the current block that are still to come.
    owed: usize,
    piece: Cursor<Vec<u8>>,
}

impl<R: BufRead> Framed<R> {
    fn length(&mut self) -> io::Result<usize> {
        let mut bytes = [0; 4];
        self.input.read_exact(&mut bytes)?;
        let length = Some(u32::from_be_bytes(bytes) as usize).filter(|&length| length <= MAX_PIECE);
        length.ok_or_else(|| io::Error::other(format!("it is not in Hadoop's {:?} framing", self.codec)))
    }

    fn next_piece(&mut self) -> io::Result<Vec<u8>> {
        let mut compressed = Vec::new();
        let length = self.length()?;
        (&mut self.input).take(length as u64).read_to_end(&mut compressed)?;
        let piece = match self.codec {
            Codec::Snappy => snap::raw::Decoder::new().decompress_vec(&compressed)?,
            _ => lz4_flex::block::decompress(&compressed, self.owed).map_err(io::Error::other)?,
        };
        self.owed = self.owed.checked_sub(piece.len()).ok_or_else(|| io::Error::other("a block is corrupt"))?;
        Ok(piece)
    }
}

impl<R: BufRead> Read for Framed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.fill_buf()?.is_empty() {
            if self.owed > 0 {
                self.piece = Cursor::new(self.next_piece()?);
            } else if self.input.fill_buf()?.is_empty() {
                break;
            } else {
                self.owed = self.length()?;
            }
        }
        self.piece.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concatenated_pieces_read_as_one_and_a_cut_is_noticed() {
        let text: Vec<u8> = (0..50_000).flat_map(|i: u32| format!("{}\n", i * 7).into_bytes()).collect();
        for (codec, ..) in CODECS {
            let (mut file, mut plain) = (Vec::new(), Vec::new());
            codec.compress(&text, &mut file).unwrap();
            codec.compress(b"end", &mut file).unwrap();
            codec.decompress(&file, &mut plain).unwrap();
            assert!(plain == [&text[..], b"end"].concat(), "{codec:?}");
            assert!(codec.decompress(&file[..file.len() / 2], &mut plain).is_err(), "{codec:?}");
        }
    }
}
