//! The header of a SequenceFile or RCFile, and the sync markers between records.

use common::catalog::DataFile;
use common::{Error, Result};

use super::vint::{put_int, put_vint_sized};
use crate::binary::{Input, corrupt};
use crate::compression::Codec;
use crate::files::OpenFile;
use crate::format::Container;
use crate::layout::{Layout, even_blocks};
use crate::reader::Request;
use crate::sync::{Marker, read_header, read_records};

/// Stands in the place of a record's length before a marker.
const SYNC_ESCAPE: i32 = -1;

#[derive(Default)]
pub(super) struct Header {
    /// The class of a SequenceFile's values.
    pub value_class: String,
    pub codec: Option<Codec>,
    /// Many records are compressed together.
    pub has_blocks: bool,
    pub metadata: Vec<(String, String)>,
    pub marker: Marker,
    bytes: u64,
}

impl Header {
    pub fn layout(listed: &DataFile, container: Container) -> Result<Layout> {
        let file = OpenFile::new(listed)?;
        container.expect(&file)?;
        let (header, marker, bytes) = read_header(&file, Self::parse)?;
        Ok(Layout::new(even_blocks(file.length), Self { marker, bytes, ..header }, bytes as usize))
    }

    fn parse(input: &mut Input) -> Result<Self> {
        let text = |input: &mut Input| {
            Ok::<_, Error>(String::from_utf8_lossy(input.vint_sized()?.of(input.bytes)).into_owned())
        };
        let mut header = Self::default();
        let is_compressed = match &input.array()? {
            b"RCF\x01" => input.byte()? != 0,
            b"SEQ\x06" => {
                text(input)?;
                header.value_class = text(input)?;
                let [is_compressed, has_blocks] = input.array()?;
                header.has_blocks = has_blocks != 0;
                is_compressed != 0
            }
            [.., version] => return Err(Error::unsupported(format!("version {version} of SequenceFiles"))),
        };
        if is_compressed {
            header.codec = Some(Codec::named(&text(input)?)?);
        }
        for _ in 0..input.int()? {
            header.metadata.push((text(input)?, text(input)?));
        }
        Ok(header)
    }

    /// A header with a new marker. Without a `value_class`, it is an RCFile's.
    pub fn new(value_class: &str, codec: Option<Codec>, metadata: Vec<(String, String)>) -> Self {
        Self {
            value_class: value_class.into(),
            codec,
            has_blocks: codec.is_some(),
            metadata,
            marker: rand::random(),
            bytes: 0,
        }
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        if self.value_class.is_empty() {
            out.extend(b"RCF\x01");
            out.push(self.codec.is_some().into());
        } else {
            out.extend(b"SEQ\x06");
            put_vint_sized(out, b"org.apache.hadoop.io.BytesWritable");
            put_vint_sized(out, self.value_class.as_bytes());
            out.extend([u8::from(self.codec.is_some()), self.has_blocks.into()]);
        }
        if let Some(codec) = self.codec {
            put_vint_sized(out, codec.class().as_bytes());
        }
        put_int(out, self.metadata.len());
        self.metadata
            .iter()
            .flat_map(|(key, value)| [key, value])
            .for_each(|text| put_vint_sized(out, text.as_bytes()));
        out.extend(self.marker);
    }

    pub fn write_sync(&self, out: &mut Vec<u8>) {
        out.extend(SYNC_ESCAPE.to_be_bytes());
        out.extend(self.marker);
    }

    /// Appends stored bytes in their plain form.
    pub fn expand(&self, stored: &[u8], out: &mut Vec<u8>) -> Result<()> {
        match self.codec {
            Some(codec) => codec.decompress(stored, out)?,
            None => out.extend_from_slice(stored),
        }
        Ok(())
    }

    pub fn compress(&self, plain: Vec<u8>) -> Result<Vec<u8>> {
        let Some(codec) = self.codec else { return Ok(plain) };
        let mut stored = Vec::new();
        codec.compress(&plain, &mut stored)?;
        Ok(stored)
    }
}

/// The records of one block of a file.
pub(super) struct Records {
    bytes: Vec<u8>,
    start: u64,
    position: usize,
    marker: Marker,
}

impl Records {
    pub fn new(request: &Request, header: &Header) -> Result<Self> {
        let (bytes, start) = read_records(&request.file, request.block(), &header.marker, header.bytes)?;
        Ok(Self { bytes, start, position: 0, marker: header.marker })
    }

    /// Passes any markers, and has `read` read the next record, which is at the given offset in the file.
    pub fn next<T>(&mut self, read: impl FnOnce(&mut Input, u64) -> Result<T>) -> Result<Option<T>> {
        let mut input = Input::at(&self.bytes, self.position);
        while self.bytes[input.position..].starts_with(&SYNC_ESCAPE.to_be_bytes()) {
            if input.take(20)?[4..] != self.marker {
                return Err(corrupt());
            }
        }
        let offset = self.start + input.position as u64;
        let record = if input.is_empty() { None } else { Some(read(&mut input, offset)?) };
        self.position = input.position;
        Ok(record)
    }
}
