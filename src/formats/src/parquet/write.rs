//! Writing Parquet, with Hive's names for the parts of lists and maps.
//!
//! Timestamps are INT96, as Hive writes them, but hold the wall-clock time, and the footer says that their zone is UTC.

use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::{DataType, Decimal128Type, Field as ArrowField, FieldRef, Int64Type, Schema};
use common::settings::storage::{PARQUET_COMPRESSION, PARQUET_INT64_TIMESTAMPS, PARQUET_TIME_UNIT};
use common::{Batch, Error, Field, HiveType, Result, text};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnDescPtr, Type, TypePtr};

use super::nested::{bare, map_leaves};
use super::{LEGACY_OFFSETS, PROLEPTIC_DATES, WRITER_ZONE, failure};
use crate::calendar::EPOCH_JULIAN_DAY;
use crate::options::Options;
use crate::writer::{Encoder, FileWriter};

/// A row group is one task's work for a reader, so it is far smaller than Hive's.
const GROUP_ROWS: usize = 256 << 10;

pub(crate) struct ParquetWriter {
    columns: Vec<Field>,
    /// Of timestamps that are written as 64-bit numbers.
    time_unit: Option<TimeUnit>,
    group_bytes: usize,
    schema: TypePtr,
    properties: Arc<WriterProperties>,
    fields: Vec<FieldRef>,
    factory: ArrowRowGroupWriterFactory,
}

impl ParquetWriter {
    pub fn new(options: &Options) -> Result<Self> {
        let time_unit =
            options.setting(&PARQUET_INT64_TIMESTAMPS).then(|| match &*options.setting(&PARQUET_TIME_UNIT) {
                "nanos" => TimeUnit::NANOS,
                "millis" => TimeUnit::MILLIS,
                _ => TimeUnit::MICROS,
            });
        let columns = options.storage.columns.clone();
        let types = columns.iter().map(|field| parquet_type(&field.name, &field.ty, Repetition::OPTIONAL, time_unit));
        let schema = Type::group_type_builder("hive_schema").with_fields(types.collect::<Result<_>>()?).build();
        let schema = Arc::new(schema.map_err(failure)?);
        let properties = Arc::new(properties(options)?);
        let field = |field: &Field| {
            let empty = storable(&new_empty_array(&field.ty.arrow()), &field.ty, time_unit)?;
            Ok(Arc::new(ArrowField::new(&field.name, empty.data_type().clone(), true)))
        };
        let fields = columns.iter().map(field).collect::<Result<Vec<_>>>()?;
        // The crate cannot write INT96 from Arrow, so its encoders are told that those columns are twelve bytes.
        let disguise =
            |leaf: &TypePtr| if leaf.get_physical_type() == Physical::INT96 { bare(leaf) } else { Ok(leaf.clone()) };
        let pattern = map_leaves(&schema, &disguise)
            .and_then(|schema| SerializedFileWriter::new(std::io::sink(), schema, properties.clone()))
            .map_err(failure)?;
        let factory = ArrowRowGroupWriterFactory::new(&pattern, Arc::new(Schema::new(fields.clone())));
        let group_bytes = options.number("parquet.block.size")?.unwrap_or(64 << 20);
        Ok(Self { columns, time_unit, group_bytes, schema, properties, fields, factory })
    }
}

fn compression(options: &Options) -> Result<Compression> {
    Ok(match &*options.setting(&PARQUET_COMPRESSION).to_ascii_uppercase() {
        "UNCOMPRESSED" | "NONE" => Compression::UNCOMPRESSED,
        "SNAPPY" => Compression::SNAPPY,
        "GZIP" => Compression::GZIP(Default::default()),
        "ZSTD" => Compression::ZSTD(Default::default()),
        "LZ4" => Compression::LZ4,
        "LZ4_RAW" => Compression::LZ4_RAW,
        other => return Err(Error::unsupported(format!("the Parquet compression {other}"))),
    })
}

fn properties(options: &Options) -> Result<WriterProperties> {
    let footer = [(WRITER_ZONE, "UTC"), (PROLEPTIC_DATES, "true"), (LEGACY_OFFSETS, "false")];
    Ok(WriterProperties::builder()
        .set_created_by(format!("skep version {} (build 0)", env!("CARGO_PKG_VERSION")))
        .set_key_value_metadata(Some(footer.map(|(key, value)| KeyValue::new(key.into(), value.to_owned())).into()))
        .set_compression(compression(options)?)
        .set_dictionary_enabled(options.flag("parquet.enable.dictionary").unwrap_or(true))
        .set_dictionary_page_size_limit(128 << 10)
        .set_write_batch_size(4096)
        .set_data_page_row_count_limit(32 << 10)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .build())
}

fn parquet_type(name: &str, ty: &HiveType, repetition: Repetition, time_unit: Option<TimeUnit>) -> Result<TypePtr> {
    let finish = |ty: ParquetResult<Type>| ty.map(Arc::new).map_err(failure);
    let leaf = |physical, logical| {
        Type::primitive_type_builder(name, physical).with_repetition(repetition).with_logical_type(logical)
    };
    let group = |name: &str, repetition, logical, fields| {
        finish(
            Type::group_type_builder(name)
                .with_repetition(repetition)
                .with_logical_type(logical)
                .with_fields(fields)
                .build(),
        )
    };
    let optional = |name: &str, ty: &HiveType| parquet_type(name, ty, Repetition::OPTIONAL, time_unit);
    let builder = match *ty {
        HiveType::Array(ref item) => {
            let items = group("bag", Repetition::REPEATED, None, vec![optional("array_element", item)?])?;
            return group(name, repetition, Some(LogicalType::List), vec![items]);
        }
        HiveType::Map(ref key, ref value) => {
            let entry = vec![parquet_type("key", key, Repetition::REQUIRED, time_unit)?, optional("value", value)?];
            return group(
                name,
                repetition,
                Some(LogicalType::Map),
                vec![group("key_value", Repetition::REPEATED, None, entry)?],
            );
        }
        HiveType::Struct(ref fields) => {
            let members = fields.iter().map(|field| optional(&field.name, &field.ty));
            return group(name, repetition, None, members.collect::<Result<_>>()?);
        }
        HiveType::Boolean => leaf(Physical::BOOLEAN, None),
        HiveType::TinyInt => leaf(Physical::INT32, Some(LogicalType::integer(8, true))),
        HiveType::SmallInt => leaf(Physical::INT32, Some(LogicalType::integer(16, true))),
        HiveType::Int => leaf(Physical::INT32, None),
        HiveType::BigInt => leaf(Physical::INT64, None),
        HiveType::Float => leaf(Physical::FLOAT, None),
        HiveType::Double => leaf(Physical::DOUBLE, None),
        HiveType::Decimal(precision, scale) => {
            let (logical, digits) = (Some(LogicalType::decimal(scale.into(), precision.into())), f64::from(precision));
            let builder = match precision {
                ..=9 => leaf(Physical::INT32, logical),
                10..=18 => leaf(Physical::INT64, logical),
                _ => leaf(Physical::FIXED_LEN_BYTE_ARRAY, logical)
                    .with_length(((digits * std::f64::consts::LOG2_10 + 1.0) / 8.0).ceil() as i32),
            };
            builder.with_precision(precision.into()).with_scale(scale.into())
        }
        HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) => {
            leaf(Physical::BYTE_ARRAY, Some(LogicalType::String))
        }
        HiveType::Binary => leaf(Physical::BYTE_ARRAY, None),
        HiveType::Date => leaf(Physical::INT32, Some(LogicalType::Date)),
        HiveType::Timestamp | HiveType::TimestampLocalTz => match time_unit {
            Some(unit) => leaf(Physical::INT64, Some(LogicalType::timestamp(*ty != HiveType::Timestamp, unit))),
            None => leaf(Physical::INT96, None),
        },
        _ => return Err(Error::unsupported(format!("the type {ty} in Parquet files"))),
    };
    finish(builder.build())
}

/// The array with its timestamps, at any depth, in their stored form.
fn storable(array: &ArrayRef, ty: &HiveType, time_unit: Option<TimeUnit>) -> Result<ArrayRef> {
    let retyped = |field: &FieldRef, array: &ArrayRef| {
        Arc::new(ArrowField::clone(field).with_data_type(array.data_type().clone()))
    };
    let members = |array: &StructArray, types: &mut dyn Iterator<Item = &HiveType>| {
        let columns = array.columns().iter().zip(types).map(|(column, ty)| storable(column, ty, time_unit));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let fields = array.fields().iter().zip(&columns).map(|(field, column)| retyped(field, column)).collect();
        Ok::<_, Error>(StructArray::try_new(fields, columns, array.nulls().cloned())?)
    };
    Ok(match (ty, array.data_type()) {
        (HiveType::Array(item), DataType::List(field)) => {
            let list = array.as_list::<i32>();
            let items = storable(list.values(), item, time_unit)?;
            Arc::new(ListArray::try_new(retyped(field, &items), list.offsets().clone(), items, list.nulls().cloned())?)
        }
        (HiveType::Map(key, value), DataType::Map(field, _)) => {
            let map = array.as_map();
            let entries = members(map.entries(), &mut [&**key, value].into_iter())?;
            let field = Arc::new(ArrowField::clone(field).with_data_type(entries.data_type().clone()));
            Arc::new(MapArray::try_new(field, map.offsets().clone(), entries, map.nulls().cloned(), false)?)
        }
        (HiveType::Struct(fields), _) => {
            Arc::new(members(array.as_struct(), &mut fields.iter().map(|field| &field.ty))?)
        }
        (HiveType::Timestamp | HiveType::TimestampLocalTz, _) => timestamps(array.as_primitive(), time_unit)?,
        _ => array.clone(),
    })
}

fn timestamps(nanos: &PrimitiveArray<Decimal128Type>, time_unit: Option<TimeUnit>) -> Result<ArrayRef> {
    let unit = match time_unit {
        Some(TimeUnit::MILLIS) => 1_000_000,
        Some(TimeUnit::MICROS) => 1000,
        Some(TimeUnit::NANOS) => 1,
        None => {
            let mut bytes = Vec::with_capacity(nanos.len() * 12);
            for (day, time) in nanos.values().iter().map(|&nanos| text::split_nanos(nanos)) {
                bytes.extend(time.to_le_bytes());
                bytes.extend(day.wrapping_add(EPOCH_JULIAN_DAY).to_le_bytes());
            }
            return Ok(Arc::new(FixedSizeBinaryArray::try_new(12, bytes.into(), nanos.nulls().cloned())?));
        }
    };
    // As in Hive, a time that 64 bits of nanoseconds cannot hold is NULL.
    Ok(Arc::new(nanos.unary_opt::<_, Int64Type>(|nanos| nanos.div_euclid(unit).try_into().ok())))
}

impl FileWriter for ParquetWriter {
    fn start(self: Arc<Self>, _: &mut Vec<u8>) -> Result<Box<dyn Encoder>> {
        let file =
            SerializedFileWriter::new(Vec::new(), self.schema.clone(), self.properties.clone()).map_err(failure)?;
        Ok(Box::new(ParquetFile { format: self, file, leaves: Vec::new(), rows: 0 }))
    }
}

struct ParquetFile {
    format: Arc<ParquetWriter>,
    file: SerializedFileWriter<Vec<u8>>,
    /// Of the row group that is being made, if any.
    leaves: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl ParquetFile {
    fn end_group(&mut self) -> ParquetResult<()> {
        let descriptors = self.file.schema_descr().columns().to_vec();
        let mut group = self.file.next_row_group()?;
        for (leaf, descriptor) in self.leaves.drain(..).zip(descriptors) {
            let mut chunk = leaf.close()?;
            if descriptor.physical_type() == Physical::INT96 {
                chunk.close_mut().metadata = as_int96(&chunk.close().metadata, descriptor)?;
            }
            chunk.append_to_row_group(&mut group)?;
        }
        self.rows = 0;
        group.close().map(drop)
    }

    fn hand_over(&mut self, out: &mut Vec<u8>) {
        let bytes = std::mem::take(self.file.inner_mut());
        if out.is_empty() { *out = bytes } else { out.extend(bytes) }
    }
}

/// The same chunk under its true type, and without statistics, since INT96 has no order.
fn as_int96(chunk: &ColumnChunkMetaData, descriptor: ColumnDescPtr) -> ParquetResult<ColumnChunkMetaData> {
    ColumnChunkMetaData::builder(descriptor)
        .set_encodings(chunk.encodings().collect())
        .set_compression(chunk.compression())
        .set_num_values(chunk.num_values())
        .set_total_compressed_size(chunk.compressed_size())
        .set_total_uncompressed_size(chunk.uncompressed_size())
        .set_data_page_offset(chunk.data_page_offset())
        .set_dictionary_page_offset(chunk.dictionary_page_offset())
        .build()
}

impl Encoder for ParquetFile {
    fn write(&mut self, batch: &Batch, out: &mut Vec<u8>) -> Result<()> {
        let format = &self.format;
        if self.rows == 0 {
            self.leaves =
                format.factory.create_column_writers(self.file.flushed_row_groups().len()).map_err(failure)?;
        }
        let mut leaves = self.leaves.iter_mut();
        for ((array, column), field) in batch.columns.iter().zip(&format.columns).zip(&format.fields) {
            let parts = compute_leaves(field, &storable(array, &column.ty, format.time_unit)?).map_err(failure)?;
            parts.iter().zip(&mut leaves).try_for_each(|(part, leaf)| leaf.write(part)).map_err(failure)?;
        }
        self.rows += batch.rows;
        if self.rows >= GROUP_ROWS || self.memory() >= self.format.group_bytes { self.flush(out) } else { Ok(()) }
    }

    fn memory(&self) -> usize {
        self.leaves.iter().map(ArrowColumnWriter::memory_size).sum()
    }

    fn flush(&mut self, out: &mut Vec<u8>) -> Result<()> {
        if self.rows > 0 {
            self.end_group().map_err(failure)?;
            self.file.flush()?;
            self.hand_over(out);
        }
        Ok(())
    }

    fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.flush(out)?;
        self.file.finish().map_err(failure)?;
        self.hand_over(out);
        Ok(())
    }
}
