//! Reading ranges of a file.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use common::catalog::{DataFile, FileIdentity};
use common::{Error, Result};
use rustix::io::{pread, retry_on_intr};

use super::listing::identity;
use super::moves::later_places;

/// A file as it was listed: bytes that another tool has appended since are not part of it.
#[derive(Clone, Debug)]
pub(crate) struct OpenFile {
    file: Arc<File>,
    pub length: u64,
}

impl OpenFile {
    pub fn new(listed: &DataFile) -> Result<Self> {
        if let Some(file) = Self::at(&listed.path, &listed.identity)? {
            return Ok(file);
        }
        // The file may move again between learning its places and looking there.
        let mut searched = Vec::new();
        loop {
            let places = later_places(&listed.path);
            if places == searched {
                return Err(Error::execution("it was removed or replaced while the query ran"));
            }
            for place in &places {
                if let Some(file) = Self::at(place, &listed.identity)? {
                    return Ok(file);
                }
            }
            searched = places;
        }
    }

    fn at(path: &Path, listed: &FileIdentity) -> Result<Option<Self>> {
        let file = match File::open(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            file => file?,
        };
        let found = identity(&file.metadata()?);
        let intact =
            found.bytes > listed.bytes || (found.bytes, found.modified_nanos) == (listed.bytes, listed.modified_nanos);
        let same = (found.device, found.inode) == (listed.device, listed.inode) && intact;
        Ok(same.then(|| Self { file: Arc::new(file), length: listed.bytes }))
    }

    /// Appends a range of the file to `out`, without zeroing the space first.
    pub fn append(&self, range: Range<u64>, out: &mut Vec<u8>) -> Result<()> {
        let ends_early = || Error::execution("it ends too early, so it is cut short or corrupt");
        if range.start > range.end || range.end > self.length {
            return Err(ends_early());
        }
        let mut offset = range.start;
        out.reserve((range.end - offset) as usize);
        while offset < range.end {
            let space = &mut out.spare_capacity_mut()[..(range.end - offset) as usize];
            let read = retry_on_intr(|| pread(&self.file, &mut *space, offset).map(|(filled, _)| filled.len()))
                .map_err(io::Error::from)?;
            if read == 0 {
                return Err(ends_early());
            }
            // SAFETY: `pread` initialized that many bytes of the spare capacity.
            unsafe { out.set_len(out.len() + read) };
            offset += read as u64;
        }
        Ok(())
    }

    pub fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.append(range, &mut bytes)?;
        Ok(bytes)
    }

    /// At most `bytes` bytes from `offset` on.
    pub fn peek(&self, offset: u64, bytes: u64) -> Result<Vec<u8>> {
        self.read(offset..self.length.min(offset + bytes))
    }

    /// At most `bytes` bytes from the end.
    pub fn tail(&self, bytes: u64) -> Result<Vec<u8>> {
        self.read(self.length.saturating_sub(bytes)..self.length)
    }

    pub fn section(&self, range: Range<u64>) -> Section {
        Section { file: self.clone(), range }
    }
}

/// A range of a file as a stream; `range` is what is left of it.
pub(crate) struct Section {
    pub file: OpenFile,
    pub range: Range<u64>,
}

impl Section {
    /// Appends up to `bytes` of what is left.
    pub fn append(&mut self, bytes: u64, out: &mut Vec<u8>) -> Result<()> {
        let end = self.range.end.min(self.range.start.saturating_add(bytes));
        self.file.append(std::mem::replace(&mut self.range.start, end)..end, out)
    }
}

impl Read for Section {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end.saturating_sub(self.range.start)).min(buffer.len() as u64);
        self.file.file.read_exact_at(&mut buffer[..wanted as usize], self.range.start)?;
        self.range.start += wanted;
        Ok(wanted as usize)
    }
}
