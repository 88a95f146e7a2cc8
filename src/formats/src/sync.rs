//! Splitting files that repeat a random marker between their records: Avro, SequenceFile and RCFile.

use common::{Error, Result};
use memchr::memmem::Finder;

use crate::binary::Input;
use crate::compression::MAX_PIECE;
use crate::files::OpenFile;
use crate::layout::Block;

pub(crate) type Marker = [u8; 16];

/// Rows are decoded once this many of their bytes have been gathered.
pub(crate) const BATCH_BYTES: usize = 384 << 10;
const SEARCH_BYTES: u64 = 128 << 10;

/// Parses a header of unknown length, which ends with the marker, and gives that length too.
pub(crate) fn read_header<T>(file: &OpenFile, parse: impl Fn(&mut Input) -> Result<T>) -> Result<(T, Marker, u64)> {
    let mut length = 4 << 10;
    loop {
        let bytes = file.peek(0, length)?;
        let mut input = Input::at(&bytes, 0);
        match parse(&mut input).and_then(|header| Ok((header, input.array()?, input.position as u64))) {
            Err(_) if length < file.length.min(16 << 20) => length *= 16,
            outcome => return outcome,
        }
    }
}

/// The records of a block, which are those after each marker that starts in it, and their offset.
pub(crate) fn read_records(
    file: &OpenFile,
    block: &Block,
    marker: &Marker,
    header_bytes: u64,
) -> Result<(Vec<u8>, u64)> {
    let after_marker = |from: u64| {
        if from + marker.len() as u64 <= header_bytes {
            return Ok(header_bytes);
        }
        for start in (from..file.length).step_by(SEARCH_BYTES as usize) {
            if let Some(found) = Finder::new(marker).find(&file.peek(start, SEARCH_BYTES + marker.len() as u64)?) {
                return Ok(start + (found + marker.len()) as u64);
            }
        }
        Ok::<_, Error>(file.length)
    };
    let (start, end) = (after_marker(block.offset)?, after_marker(block.offset + block.bytes)?);
    if end - start > MAX_PIECE as u64 {
        return Err(Error::execution(format!("it has no sync marker for more than 1 GiB after offset {start}")));
    }
    Ok((file.read(start..end)?, start))
}
