//! Decodes any column with the parquet crate's Arrow reader.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use common::{BATCH_ROWS, Field, HiveType, Result};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Type as Physical;
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use super::failure;
use super::leaves::{interpret, stored_type};
use super::pages::pages;
use crate::arrays::nested::{Repeated, list_array, map_array, struct_array};
use crate::binary::corrupt;
use crate::calendar::Clock;
use crate::files::OpenFile;

pub(super) struct NestedColumn {
    batches: ParquetRecordBatchReader,
    leaves: Vec<ColumnDescPtr>,
}

/// One top-level column of one row group, presented as if it were the whole file.
pub(super) struct Source<'a> {
    pub file: &'a OpenFile,
    pub metadata: &'a ParquetMetaData,
    pub group: &'a RowGroupMetaData,
    pub leaves: Range<usize>,
}

impl RowGroups for Source<'_> {
    fn num_rows(&self) -> usize {
        self.group.num_rows() as usize
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        Ok(Box::new(OneChunk(Some(Box::new(pages(self.file, self.group, self.leaves.start + leaf)?)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}

/// The same shape with other leaves.
pub(super) fn map_leaves(ty: &TypePtr, change: &dyn Fn(&TypePtr) -> ParquetResult<TypePtr>) -> ParquetResult<TypePtr> {
    let Type::GroupType { basic_info, fields } = &**ty else { return change(ty) };
    let fields = fields.iter().map(|field| map_leaves(field, change)).collect::<ParquetResult<_>>()?;
    Ok(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
}

/// A leaf without its annotations. INT96 becomes twelve bytes, which are encoded the same way, because Arrow's
/// timestamps cannot hold all of its values.
pub(super) fn bare(leaf: &TypePtr) -> ParquetResult<TypePtr> {
    let (physical, length) = match **leaf {
        Type::PrimitiveType { physical_type: Physical::INT96, .. } => (Physical::FIXED_LEN_BYTE_ARRAY, 12),
        Type::PrimitiveType { physical_type, type_length, .. } => (physical_type, type_length),
        Type::GroupType { .. } => return Ok(leaf.clone()),
    };
    let builder = Type::primitive_type_builder(leaf.name(), physical).with_length(length);
    Ok(Arc::new(builder.with_repetition(leaf.get_basic_info().repetition()).build()?))
}

impl NestedColumn {
    pub fn new(column: &TypePtr, source: &Source) -> Result<Self> {
        let open = || {
            let root = Type::group_type_builder("root").with_fields(vec![map_leaves(column, &bare)?]).build()?;
            let levels =
                parquet_to_arrow_field_levels(&SchemaDescriptor::new(Arc::new(root)), ProjectionMask::all(), None)?;
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, source, BATCH_ROWS, None)
        };
        let leaves = source.group.schema_descr().columns()[source.leaves.clone()].to_vec();
        Ok(Self { batches: open().map_err(failure)?, leaves })
    }

    /// The next `rows` rows in the file's own type, which `wanted` only settles where the file leaves it open.
    pub fn next(&mut self, rows: usize, wanted: &HiveType, clock: &Clock) -> Result<(ArrayRef, HiveType)> {
        let batch = self.batches.next().transpose()?.filter(|batch| batch.num_rows() == rows).ok_or_else(corrupt)?;
        assemble(batch.column(0), wanted, &mut self.leaves.iter(), clock)
    }
}

fn assemble(
    array: &ArrayRef,
    wanted: &HiveType,
    leaves: &mut std::slice::Iter<ColumnDescPtr>,
    clock: &Clock,
) -> Result<(ArrayRef, HiveType)> {
    let nulls = array.nulls().cloned();
    let unknown = &HiveType::Void;
    match array.data_type() {
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            let wanted = if let HiveType::Array(item) = wanted { item } else { unknown };
            let (items, item) = assemble(list.values(), wanted, leaves, clock)?;
            Ok((list_array(&item, list.offsets().clone(), items, nulls)?, HiveType::array(item)))
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let wanted = if let HiveType::Map(key, value) = wanted { [&**key, value] } else { [unknown; 2] };
            let (keys, key) = assemble(map.keys(), wanted[0], leaves, clock)?;
            let (values, value) = assemble(map.values(), wanted[1], leaves, clock)?;
            Ok((
                map_array((&key, &value), map.offsets().clone(), [keys, values], nulls, Repeated::Last)?,
                HiveType::map(key, value),
            ))
        }
        DataType::Struct(members) => {
            let wanted = if let HiveType::Struct(fields) = wanted { &fields[..] } else { &[] };
            let (mut columns, mut fields) = (Vec::new(), Vec::new());
            for (member, column) in members.iter().zip(array.as_struct().columns()) {
                let same = wanted.iter().find(|field| field.name.eq_ignore_ascii_case(member.name()));
                let (column, ty) = assemble(column, same.map_or(unknown, |field| &field.ty), leaves, clock)?;
                columns.push(column);
                fields.push(Field::new(member.name(), ty));
            }
            Ok((struct_array(&fields, columns, nulls, array.len())?, HiveType::Struct(fields)))
        }
        _ => {
            let leaf = leaves.next().ok_or_else(corrupt)?;
            let ty = match stored_type(leaf, wanted)? {
                HiveType::String if wanted == unknown && leaf.logical_type_ref().is_none() => HiveType::Binary,
                ty => ty,
            };
            Ok((interpret(array.clone(), leaf, &ty, clock)?, ty))
        }
    }
}
