//! Reading ORC: a block is a stripe.

use std::sync::Arc;

use arrow::array::new_null_array;
use common::catalog::DataFile;
use common::settings::storage::{ORC_BY_POSITION, ORC_PROLEPTIC};
use common::{BATCH_ROWS, Batch, Error, Field, HiveType, Result, text};
use orc_rust::proto::{self, CalendarKind, CompressionKind};
use prost::Message;

use super::decode::{Decoder, Stripe};
use super::statistics::bounds;
use super::streams::Compression;
use super::types::hive_type;
use crate::arrays::conform::{Conversion, Matching, Rules, keeps_values};
use crate::binary::corrupt;
use crate::calendar::Clock;
use crate::files::OpenFile;
use crate::format::Container;
use crate::layout::{Block, Layout};
use crate::options::Options;
use crate::reader::{BlockReader, FileReader, Request};

/// Holds the footer of most files.
const TAIL_BYTES: u64 = 16 << 10;

pub(crate) struct OrcReader {
    by_position: bool,
    assumes_proleptic: bool,
}

struct Tail {
    compression: Compression,
    types: Vec<proto::Type>,
    stripes: Vec<proto::StripeInformation>,
    /// By table column: its id and type in the file.
    columns: Vec<Option<(u32, HiveType)>>,
    /// By id, of the values that are not NULL.
    value_counts: Vec<u64>,
    /// For the fields of structs.
    matching: Matching,
    is_hybrid: bool,
    is_java: bool,
}

fn message<T: Message + Default>(bytes: &[u8], compression: Compression) -> Result<T> {
    T::decode(&compression.decompress(bytes)?[..]).map_err(|error| corrupt().context(error))
}

/// The postscript, the footer, and the stripes' statistics.
fn read_tail(file: &OpenFile) -> Result<(proto::PostScript, Compression, proto::Footer, proto::Metadata)> {
    let mut bytes = file.tail(TAIL_BYTES)?;
    let (&script_length, rest) = bytes.split_last().ok_or_else(corrupt)?;
    let script =
        rest.len().checked_sub(script_length.into()).and_then(|start| proto::PostScript::decode(&rest[start..]).ok());
    let Some(script) = script.filter(|script| script.footer_length.is_some()) else {
        return Container::Orc.expect(file).and(Err(corrupt()));
    };
    if script.magic() != "ORC" && file.peek(0, 3)? != b"ORC" {
        Container::Orc.expect(file)?;
    }
    let kind = CompressionKind::try_from(script.compression.unwrap_or(0));
    let kind = kind.map_err(|unknown| Error::unsupported(format!("ORC's compression {}", unknown.0)))?;
    let compression = Compression::new(kind, script.compression_block_size);
    let length =
        script.metadata_length().saturating_add(script.footer_length()).saturating_add(u64::from(script_length) + 1);
    if length > bytes.len() as u64 {
        bytes = file.read(file.length.checked_sub(length).ok_or_else(corrupt)?..file.length)?;
    }
    let (metadata, footer) = bytes[bytes.len() - length as usize..].split_at(script.metadata_length() as usize);
    let footer = message(&footer[..script.footer_length() as usize], compression)?;
    Ok((script, compression, footer, message(metadata, compression).unwrap_or_default()))
}

impl OrcReader {
    pub fn new(options: &Options) -> Self {
        Self { by_position: options.setting(&ORC_BY_POSITION), assumes_proleptic: options.setting(&ORC_PROLEPTIC) }
    }

    fn tail(&self, footer: proto::Footer, compression: Compression, fields: &[Field]) -> Result<Tail> {
        if footer.encryption.is_some() {
            return Err(Error::unsupported("encrypted ORC files"));
        }
        let root = footer.types.first().cloned().unwrap_or_default();
        let names: Vec<_> = root.field_names.iter().map(String::as_str).collect();
        if names == ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"] {
            return Err(Error::unsupported("the files of Hive ACID tables"));
        }
        if root.kind() != proto::r#type::Kind::Struct && !footer.stripes.is_empty() {
            return Err(Error::execution("its rows are not structs, so it is not a table's file"));
        }
        // Hive 1 did not record the names of columns.
        let matching =
            if names.iter().all(|name| name.starts_with("_col")) { Matching::Position } else { Matching::Name };
        let column = |(position, field): (usize, &Field)| {
            let found =
                if self.by_position { Matching::Position } else { matching }.find(&names, position, &field.name);
            found
                .map(|index| Ok((root.subtypes[index], hive_type(&footer.types, root.subtypes[index] as usize)?)))
                .transpose()
        };
        let is_java = footer.writer() == 0;
        Ok(Tail {
            columns: fields.iter().enumerate().map(column).collect::<Result<_>>()?,
            is_hybrid: match footer.calendar() {
                CalendarKind::UnknownCalendar => is_java && !self.assumes_proleptic,
                calendar => calendar == CalendarKind::JulianGregorian,
            },
            compression,
            value_counts: footer.statistics.iter().map(proto::ColumnStatistics::number_of_values).collect(),
            types: footer.types,
            stripes: footer.stripes,
            matching,
            is_java,
        })
    }
}

impl FileReader for OrcReader {
    fn layout(&self, file: &DataFile, fields: &[Field]) -> Result<Layout> {
        let (script, compression, footer, metadata) = read_tail(&OpenFile::new(file)?)?;
        let bytes = 64 * footer.stripes.len() + 256 * footer.types.len();
        let tail = self.tail(footer, compression, fields)?;
        let java_version = tail.is_java.then(|| script.writer_version());
        let block = |(index, stripe): (usize, &proto::StripeInformation)| {
            let bounds = |(field, column): (&Field, &Option<(u32, HiveType)>)| {
                let (id, ty) = column.as_ref().filter(|(_, ty)| keeps_values(ty, &field.ty))?;
                bounds(metadata.stripe_stats.get(index)?.col_stats.get(*id as usize)?, ty, java_version, tail.is_hybrid)
            };
            Block {
                index: index as u32,
                offset: stripe.offset(),
                bytes: stripe.index_length() + stripe.data_length() + stripe.footer_length(),
                rows: Some(stripe.number_of_rows()),
                bounds: fields.iter().zip(&tail.columns).map(bounds).collect(),
            }
        };
        Ok(Layout::new(tail.stripes.iter().enumerate().map(block).collect(), tail, bytes))
    }

    fn null_count(&self, layout: &Layout, column: usize) -> Option<u64> {
        let tail = layout.metadata::<Tail>();
        let (id, _) = tail.columns[column].as_ref()?;
        tail.value_counts.first()?.checked_sub(*tail.value_counts.get(*id as usize)?)
    }

    fn open(self: Arc<Self>, request: Request) -> Result<Box<dyn BlockReader>> {
        let (tail, block) = (request.layout.metadata::<Tail>(), request.block());
        let information = &tail.stripes[block.index as usize];
        let end = block.offset + block.bytes;
        let footer: proto::StripeFooter =
            message(&request.file.read(end - information.footer_length()..end)?, tail.compression)?;
        let mut offset = block.offset;
        let place = |stream: &proto::Stream| {
            let start = offset;
            offset += stream.length();
            ((stream.column(), stream.kind.unwrap_or(0)), start..offset)
        };
        let stripe = Stripe {
            file: &request.file,
            compression: tail.compression,
            types: &tail.types,
            streams: footer.streams.iter().map(place).collect(),
            encodings: &footer.columns,
            env: request.env(),
        };
        let decoder =
            |&column: &usize| tail.columns[column].as_ref().map(|(id, ty)| Decoder::new(&stripe, *id, ty)).transpose();
        let zone = match footer.writer_timezone() {
            "" => request.env().zone.clone(),
            name => text::parse_zone(name).ok_or_else(|| Error::execution(format!("its zone {name} is unknown")))?,
        };
        Ok(Box::new(StripeReader {
            decoders: request.columns.iter().map(decoder).collect::<Result<_>>()?,
            clock: Clock {
                hybrid_dates: tail.is_hybrid,
                hybrid_timestamps: tail.is_hybrid,
                zone: Some(zone),
                legacy_offsets: tail.is_java,
            },
            matching: tail.matching,
            rows_left: information.number_of_rows() as usize,
            request,
        }))
    }
}

struct StripeReader {
    request: Request,
    decoders: Vec<Option<Decoder>>,
    clock: Clock,
    matching: Matching,
    rows_left: usize,
}

impl BlockReader for StripeReader {
    fn next(&mut self) -> Result<Option<Batch>> {
        let (rows, env) = (self.rows_left.min(BATCH_ROWS), self.request.env());
        if rows == 0 {
            return Ok(None);
        }
        self.rows_left -= rows;
        let conversion = Conversion { matching: self.matching, rules: Rules::Orc, env };
        let decode = |((_, field), decoder): ((usize, &Field), &mut Option<Decoder>)| {
            let Some(decoder) = decoder else { return Ok(new_null_array(&field.ty.arrow(), rows)) };
            (decoder.next(rows, &self.clock, env))
                .and_then(|array| conversion.apply(&array, &decoder.ty, &field.ty))
                .map_err(|error| error.context(format_args!("column {}", field.name)))
        };
        let columns = self.request.fields().zip(&mut self.decoders).map(decode).collect::<Result<_>>()?;
        Ok(Some(self.request.batch(columns, rows, |_| self.request.block().offset)))
    }
}
