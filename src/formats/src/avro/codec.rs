//! The compression of Avro's blocks.

use std::io::Read;

use common::{Error, Result};

use crate::binary::corrupt;
use crate::compression::{Codec, DEFLATE_LEVEL, MAX_PIECE, read_piece};

#[derive(Clone, Copy)]
pub(super) enum BlockCodec {
    Null,
    Deflate,
    Snappy,
    Stream(Codec),
}

fn checksum(plain: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(plain);
    crc.sum().to_be_bytes()
}

impl BlockCodec {
    pub fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "null" => Self::Null,
            "deflate" => Self::Deflate,
            "snappy" => Self::Snappy,
            "bzip2" => Self::Stream(Codec::Bzip2),
            "zstandard" => Self::Stream(Codec::Zstd),
            _ => return Err(Error::unsupported(format!("the Avro codec {name}"))),
        })
    }

    pub fn decompress(self, block: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Null => out.extend_from_slice(block),
            Self::Deflate => read_piece(flate2::bufread::DeflateDecoder::new(block), out)?,
            Self::Stream(codec) => codec.decompress(block, out)?,
            Self::Snappy => {
                let (body, expected) = block.split_last_chunk().ok_or_else(corrupt)?;
                let length = snap::raw::decompress_len(body).ok().filter(|&length| length <= MAX_PIECE);
                let start = out.len();
                out.resize(start + length.ok_or_else(corrupt)?, 0);
                if snap::raw::Decoder::new().decompress(body, &mut out[start..]).is_err()
                    || checksum(&out[start..]) != *expected
                {
                    return Err(corrupt());
                }
            }
        }
        Ok(())
    }

    pub fn compress(self, plain: Vec<u8>) -> std::io::Result<Vec<u8>> {
        let mut block = Vec::new();
        match self {
            Self::Null => return Ok(plain),
            Self::Deflate => {
                _ = flate2::bufread::DeflateEncoder::new(&plain[..], DEFLATE_LEVEL).read_to_end(&mut block)?
            }
            Self::Stream(codec) => codec.compress(&plain, &mut block)?,
            Self::Snappy => {
                block = snap::raw::Encoder::new().compress_vec(&plain)?;
                block.extend(checksum(&plain));
            }
        }
        Ok(block)
    }
}
