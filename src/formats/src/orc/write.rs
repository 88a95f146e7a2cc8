//! Writing ORC, with statistics and a row index, in the proleptic calendar.

use std::sync::Arc;

use common::{Batch, Field, HiveType, Result};
use orc_rust::proto::stream::Kind;
use orc_rust::proto::{self, CalendarKind};
use prost::Message;

use super::encode::{ColumnEncoder, PlainStream};
use super::statistics::Tally;
use super::streams::Compression;
use super::types::list_types;
use crate::arrays::nested::struct_array;
use crate::options::Options;
use crate::writer::{Encoder, FileWriter};

const MAGIC: &str = "ORC";
/// A stripe is one task's work for a reader, so it is far smaller than Hive's.
const STRIPE_ROWS: usize = 250_000;
/// Not one of the registered implementations, so readers assume none of their faults.
const WRITER_ID: u32 = u32::MAX;

pub(crate) struct OrcWriter {
    columns: Vec<Field>,
    types: Vec<proto::Type>,
    compression: Compression,
    stripe_bytes: usize,
    stride_rows: usize,
}

impl OrcWriter {
    pub fn new(options: &Options) -> Result<Self> {
        let (columns, mut types) = (options.storage.columns.clone(), Vec::new());
        list_types(&HiveType::Struct(columns.clone()), &mut types)?;
        Ok(Self {
            columns,
            types,
            compression: Compression::for_output(options)?,
            stripe_bytes: options.number("orc.stripe.size")?.unwrap_or(64 << 20),
            stride_rows: options.number("orc.row.index.stride")?.unwrap_or(10_000).clamp(1000, STRIPE_ROWS),
        })
    }
}

impl FileWriter for OrcWriter {
    fn start(self: Arc<Self>, out: &mut Vec<u8>) -> Result<Box<dyn Encoder>> {
        out.extend(MAGIC.bytes());
        Ok(Box::new(OrcFile {
            root: None,
            rows: 0,
            length: MAGIC.len() as u64,
            stripes: Vec::new(),
            metadata: proto::Metadata::default(),
            totals: Vec::new(),
            format: self,
        }))
    }
}

struct OrcFile {
    format: Arc<OrcWriter>,
    /// Of the stripe that is being made, if any.
    root: Option<ColumnEncoder>,
    rows: usize,
    length: u64,
    stripes: Vec<proto::StripeInformation>,
    metadata: proto::Metadata,
    /// By column id.
    totals: Vec<(HiveType, Tally)>,
}

/// The parts of a stripe, as its columns add to them.
struct Stripe {
    compression: Compression,
    zone_offset: i64,
    index: Vec<u8>,
    index_streams: Vec<proto::Stream>,
    data: Vec<u8>,
    footer: proto::StripeFooter,
    tallies: Vec<(HiveType, Tally)>,
}

impl Stripe {
    fn add(&mut self, mut column: ColumnEncoder) -> Result<()> {
        let id = Some(self.tallies.len() as u32);
        let described = |kind: Kind, length: usize| proto::Stream {
            kind: Some(kind.into()),
            column: id,
            length: Some(length as u64),
        };
        let (encoding, streams) = column.finish(self.zone_offset);
        let (mut index, mut total) = (proto::RowIndex::default(), Tally::default());
        for stride in &column.strides {
            index.entry.push(proto::RowIndexEntry {
                positions: Vec::new(),
                statistics: Some(stride.tally.message(&column.ty)),
            });
            total.merge(&stride.tally);
        }
        for PlainStream { kind, bytes, positions } in streams {
            let start = self.data.len();
            let chunk_starts = self.compression.compress(&bytes, &mut self.data)?;
            self.footer.streams.push(described(kind, self.data.len() - start));
            for (entry, (offset, within_run)) in index.entry.iter_mut().zip(positions) {
                let chunk_bytes = self.compression.chunk_bytes;
                match self.compression.is_none() {
                    true => entry.positions.push(offset as u64),
                    false => {
                        entry.positions.extend([chunk_starts[offset / chunk_bytes], (offset % chunk_bytes) as u64])
                    }
                }
                entry.positions.extend(within_run);
            }
        }
        let start = self.index.len();
        self.compression.compress(&index.encode_to_vec(), &mut self.index)?;
        self.index_streams.push(described(Kind::RowIndex, self.index.len() - start));
        self.footer.columns.push(encoding);
        self.tallies.push((column.ty, total));
        column.children.into_iter().try_for_each(|child| self.add(child))
    }
}

impl OrcFile {
    /// Appends a compressed message, and gives its length.
    fn put(&self, message: &impl Message, out: &mut Vec<u8>) -> Result<Option<u64>> {
        let start = out.len();
        self.format.compression.compress(&message.encode_to_vec(), out)?;
        Ok(Some((out.len() - start) as u64))
    }
}

impl Encoder for OrcFile {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        let format = &self.format;
        let rows = struct_array(&format.columns, batch.columns.clone(), None, batch.rows)?;
        let root = self.root.get_or_insert_with(|| ColumnEncoder::new(&HiveType::Struct(format.columns.clone())));
        let mut start = 0;
        while start < batch.rows {
            if self.rows.is_multiple_of(format.stride_rows) {
                root.start_stride();
            }
            let count = (format.stride_rows - self.rows % format.stride_rows).min(batch.rows - start);
            root.write(&rows.slice(start, count))?;
            start += count;
            self.rows += count;
        }
        if self.rows >= STRIPE_ROWS || root.memory() >= format.stripe_bytes { self.flush(out) } else { Ok(()) }
    }

    fn memory(&self) -> usize {
        self.root.as_ref().map_or(0, ColumnEncoder::memory)
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let Some(root) = self.root.take() else { return Ok(()) };
        // Times are stored as if they were in the stripe's zone, and each zone has one second that it cannot store.
        let hours = (0..=12).find(|hours| !root.is_ambiguous(hours * 3600)).unwrap_or(0);
        let zone = if hours == 0 { "UTC".to_owned() } else { format!("Etc/GMT-{hours}") };
        let mut stripe = Stripe {
            compression: self.format.compression,
            zone_offset: hours * 3600,
            index: Vec::new(),
            index_streams: Vec::new(),
            data: Vec::new(),
            footer: proto::StripeFooter { writer_timezone: Some(zone), ..Default::default() },
            tallies: Vec::new(),
        };
        stripe.add(root)?;
        stripe.footer.streams.splice(..0, stripe.index_streams);
        let start = out.len();
        out.extend_from_slice(&stripe.index);
        out.extend_from_slice(&stripe.data);
        self.stripes.push(proto::StripeInformation {
            offset: Some(self.length),
            index_length: Some(stripe.index.len() as u64),
            data_length: Some(stripe.data.len() as u64),
            footer_length: self.put(&stripe.footer, out)?,
            number_of_rows: Some(std::mem::take(&mut self.rows) as u64),
            ..Default::default()
        });
        self.length += (out.len() - start) as u64;
        let col_stats = stripe.tallies.iter().map(|(ty, tally)| tally.message(ty)).collect();
        self.metadata.stripe_stats.push(proto::StripeStatistics { col_stats });
        for ((_, total), (_, tally)) in self.totals.iter_mut().zip(&stripe.tallies) {
            total.merge(tally);
        }
        if self.totals.is_empty() {
            self.totals = stripe.tallies;
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.flush(out)?;
        let footer = proto::Footer {
            header_length: Some(MAGIC.len() as u64),
            content_length: Some(self.length),
            number_of_rows: Some(self.stripes.iter().map(proto::StripeInformation::number_of_rows).sum()),
            stripes: std::mem::take(&mut self.stripes),
            types: self.format.types.clone(),
            statistics: self.totals.iter().map(|(ty, tally)| tally.message(ty)).collect(),
            row_index_stride: Some(self.format.stride_rows as u32),
            writer: Some(WRITER_ID),
            calendar: Some(CalendarKind::ProlepticGregorian.into()),
            software_version: Some(format!("skep {}", env!("CARGO_PKG_VERSION"))),
            ..Default::default()
        };
        let script = proto::PostScript {
            metadata_length: self.put(&self.metadata, out)?,
            footer_length: self.put(&footer, out)?,
            compression: Some(self.format.compression.kind.into()),
            compression_block_size: Some(self.format.compression.chunk_bytes as u64),
            version: vec![0, 12],
            writer_version: Some(6),
            magic: Some(MAGIC.into()),
            ..Default::default()
        };
        out.extend(script.encode_to_vec());
        out.push(script.encoded_len() as u8);
        Ok(())
    }
}
