//! Reading Parquet: a block is a row group.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, new_null_array};
use common::catalog::DataFile;
use common::settings::storage::*;
use common::{BATCH_ROWS, Batch, Error, Field, HiveType, Result, text};
use jiff::tz::TimeZone;
use parquet::basic::Compression;
use parquet::file::metadata::{
    FileMetaData, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
    RowGroupMetaData,
};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::flat::FlatColumn;
use super::leaves::{bounds, interpret, stored_type};
use super::nested::{NestedColumn, Source};
use super::pages::pages;
use super::{LEGACY_OFFSETS, PROLEPTIC_DATES, WRITER_ZONE, failure};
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

pub(crate) struct ParquetReader {
    matching: Matching,
    zone: TimeZone,
    shifts_only_java_files: bool,
    assumes_legacy_offsets: bool,
    assumes_proleptic_dates: bool,
}

struct Footer {
    metadata: ParquetMetaData,
    clock: Clock,
    /// By table column: its place among the file's top-level columns, and that one's leaves.
    columns: Vec<Option<(usize, Range<usize>)>>,
    /// The row group of each block.
    groups: Vec<usize>,
}

impl ParquetReader {
    pub fn new(options: &Options) -> Self {
        Self {
            matching: if options.setting(&PARQUET_BY_POSITION) { Matching::Position } else { Matching::Name },
            zone: options.env.zone.clone(),
            shifts_only_java_files: options.setting(&PARQUET_SKIP_CONVERSION),
            assumes_legacy_offsets: options.setting(&PARQUET_LEGACY_OFFSETS),
            assumes_proleptic_dates: options.setting(&PARQUET_PROLEPTIC_DATES),
        }
    }

    fn clock(&self, file: &FileMetaData) -> Result<Clock> {
        let entry = |key: &str| file.key_value_metadata()?.iter().find(|entry| entry.key == key);
        let value = |key: &str| entry(key)?.value.as_deref();
        let flag = |key: &str| value(key).map(|value| value == "true");
        let is_java = file.created_by().is_some_and(|creator| creator.starts_with("parquet-mr"));
        // Spark 3 and later use the proleptic calendar, unless they say otherwise.
        let is_new_spark = value("org.apache.spark.version").is_some_and(|version| !version.starts_with("2."));
        let is_legacy = |key: &str| is_java && (!is_new_spark || entry(key).is_some());
        let zone = match value(WRITER_ZONE) {
            Some(name) => {
                Some(text::parse_zone(name).ok_or_else(|| Error::execution(format!("its zone {name} is unknown")))?)
            }
            None => (is_java || !self.shifts_only_java_files).then(|| self.zone.clone()),
        };
        let hybrid_timestamps = is_legacy("org.apache.spark.legacyINT96");
        let assumes_hybrid_dates = is_legacy("org.apache.spark.legacyDateTime") && !self.assumes_proleptic_dates;
        let assumes_legacy_offsets = hybrid_timestamps && self.assumes_legacy_offsets && value(WRITER_ZONE).is_none();
        Ok(Clock {
            hybrid_dates: flag(PROLEPTIC_DATES).map_or(assumes_hybrid_dates, |is_proleptic| !is_proleptic),
            hybrid_timestamps,
            zone,
            legacy_offsets: flag(LEGACY_OFFSETS).unwrap_or(assumes_legacy_offsets),
        })
    }

    fn match_columns(&self, schema: &SchemaDescriptor, fields: &[Field]) -> Vec<Option<(usize, Range<usize>)>> {
        let roots = schema.root_schema().get_fields();
        let mut leaves = vec![0..0; roots.len()];
        for leaf in 0..schema.num_columns() {
            let range = &mut leaves[schema.get_column_root_idx(leaf)];
            *range = leaf - range.len()..leaf + 1;
        }
        let names: Vec<_> = roots.iter().map(|root| root.name()).collect();
        let find = |(position, field): (usize, &Field)| {
            let root = self.matching.find(&names, position, &field.name)?;
            Some((root, leaves[root].clone())).filter(|(_, leaves)| !leaves.is_empty())
        };
        fields.iter().enumerate().map(find).collect()
    }
}

fn read_metadata(file: &OpenFile) -> Result<ParquetMetaData> {
    let mut tail = file.tail(TAIL_BYTES)?;
    let length = match tail.last_chunk() {
        Some(&[a, b, c, d, b'P', b'A', b'R', b'1']) => u32::from_le_bytes([a, b, c, d]) as usize + 8,
        Some([.., b'P', b'A', b'R', b'E']) => return Err(Error::unsupported("encrypted Parquet files")),
        _ => return Container::Parquet.expect(file).and(Err(corrupt())),
    };
    if length > tail.len() {
        tail = file.tail(length as u64)?;
    }
    let footer = &tail[tail.len().checked_sub(length).ok_or_else(corrupt)?..tail.len() - 8];
    let options = ParquetMetaDataOptions::new()
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    ParquetMetaDataReader::decode_metadata_with_options(footer, Some(&options)).map_err(failure)
}

impl Footer {
    fn block(&self, index: usize, group: &RowGroupMetaData, fields: &[Field]) -> Block {
        let roots = group.schema_descr().root_schema().get_fields();
        let bounds = |(field, place): (&Field, &Option<(usize, Range<usize>)>)| {
            let (_, leaves) = place.as_ref().filter(|(root, _)| roots[*root].is_primitive())?;
            let chunk = group.column(leaves.start);
            let ty = stored_type(chunk.column_descr(), &field.ty).ok()?;
            // Narrowing an integer only turns some values into NULL.
            let holds = keeps_values(&ty, &field.ty) || ty.is_integer() && field.ty.is_integer();
            bounds(chunk, &ty, &self.clock).filter(|(min, max)| holds && fits(min, &field.ty) && fits(max, &field.ty))
        };
        Block {
            index: index as u32,
            offset: group.columns().first().map_or(0, |chunk| chunk.byte_range().0),
            bytes: group.compressed_size() as u64,
            rows: Some(group.num_rows() as u64),
            bounds: fields.iter().zip(&self.columns).map(bounds).collect(),
        }
    }
}

fn fits(value: &common::Value, ty: &HiveType) -> bool {
    match (value.as_int(), ty) {
        (Some(value), HiveType::TinyInt) => i8::try_from(value).is_ok(),
        (Some(value), HiveType::SmallInt) => i16::try_from(value).is_ok(),
        (Some(value), HiveType::Int) => i32::try_from(value).is_ok(),
        _ => true,
    }
}

impl FileReader for ParquetReader {
    fn layout(&self, file: &DataFile, fields: &[Field]) -> Result<Layout> {
        let metadata = read_metadata(&OpenFile::new(file)?)?;
        let groups = (0..metadata.num_row_groups()).filter(|&group| metadata.row_group(group).num_rows() > 0);
        let footer = Footer {
            clock: self.clock(metadata.file_metadata())?,
            columns: self.match_columns(metadata.file_metadata().schema_descr(), fields),
            groups: groups.collect(),
            metadata,
        };
        let block = |(index, &group): (usize, &usize)| footer.block(index, footer.metadata.row_group(group), fields);
        let (blocks, bytes) = (footer.groups.iter().enumerate().map(block).collect(), footer.metadata.memory_size());
        Ok(Layout::new(blocks, footer, bytes))
    }

    fn null_count(&self, layout: &Layout, column: usize) -> Option<u64> {
        let footer = layout.metadata::<Footer>();
        let (_, leaves) = footer.columns[column].as_ref()?;
        footer.metadata.row_groups().iter().map(|group| group.column(leaves.start).statistics()?.null_count_opt()).sum()
    }

    fn open(self: Arc<Self>, request: Request) -> Result<Box<dyn BlockReader>> {
        let footer = request.layout.metadata::<Footer>();
        let group = footer.metadata.row_group(footer.groups[request.block().index as usize]);
        let open = |(position, field): (usize, &Field)| {
            let Some((root, leaves)) = footer.columns[position].clone() else { return Ok(Decoder::Missing) };
            let (column, chunk) = (&group.schema_descr().root_schema().get_fields()[root], group.column(leaves.start));
            if matches!(chunk.compression(), Compression::LZO | Compression::BROTLI(_)) {
                return Err(Error::unsupported("Parquet files compressed with LZO or Brotli"));
            }
            if !column.is_primitive() || !FlatColumn::can_read(chunk) {
                let source = Source { file: &request.file, metadata: &footer.metadata, group, leaves };
                return Ok(Decoder::Nested(NestedColumn::new(column, &source)?));
            }
            let (leaf, pages) = (chunk.column_descr_ptr(), pages(&request.file, group, leaves.start).map_err(failure)?);
            let ty = stored_type(&leaf, &field.ty)?;
            Ok(Decoder::Flat(Box::new(FlatColumn::new(pages, leaf.clone(), ty == HiveType::String)), leaf, ty))
        };
        let (decoders, rows_left) = (request.fields().map(open).collect::<Result<_>>()?, group.num_rows() as usize);
        Ok(Box::new(RowGroup { matching: self.matching, decoders, rows_left, footer, request }))
    }
}

enum Decoder {
    Missing,
    /// With its leaf, and the type that the leaf is read as.
    Flat(Box<FlatColumn>, ColumnDescPtr, HiveType),
    Nested(NestedColumn),
}

struct RowGroup {
    request: Request,
    footer: Arc<Footer>,
    matching: Matching,
    decoders: Vec<Decoder>,
    rows_left: usize,
}

impl BlockReader for RowGroup {
    fn next(&mut self) -> Result<Option<Batch>> {
        let rows = self.rows_left.min(BATCH_ROWS);
        if rows == 0 {
            return Ok(None);
        }
        self.rows_left -= rows;
        let clock = &self.footer.clock;
        let conversion = Conversion { matching: self.matching, rules: Rules::Parquet, env: self.request.env() };
        let decode = |((_, field), decoder): ((usize, &Field), &mut Decoder)| {
            let to_table = |array: ArrayRef, ty: &HiveType| conversion.apply(&array, ty, &field.ty);
            let column = match decoder {
                Decoder::Missing => Ok(new_null_array(&field.ty.arrow(), rows)),
                Decoder::Flat(column, leaf, ty) => {
                    column.next(rows, &|array| to_table(interpret(array, leaf, ty, clock)?, ty))
                }
                Decoder::Nested(column) => {
                    column.next(rows, &field.ty, clock).and_then(|(array, ty)| to_table(array, &ty))
                }
            };
            column.map_err(|error| error.context(format_args!("column {}", field.name)))
        };
        let columns = self.request.fields().zip(&mut self.decoders).map(decode).collect::<Result<_>>()?;
        Ok(Some(self.request.batch(columns, rows, |_| self.request.block().offset)))
    }
}
