use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt32Array, new_empty_array};
use arrow::buffer::Buffer;
use arrow::compute::{FilterBuilder, concat, take};
use arrow::datatypes::DataType;

use crate::{HiveType, Result};

/// Rows in a full batch: few enough that an expression's intermediate columns stay in the processor's cache.
pub const BATCH_ROWS: usize = 8192;

/// Equally long columns. The plan knows their names and Hive types, so no schema travels with them.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub columns: Vec<ArrayRef>,
    /// Stands apart because `count(*)` reads rows without columns.
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<ArrayRef>, rows: usize) -> Self {
        debug_assert!(columns.iter().all(|column| column.len() == rows));
        Self { columns, rows }
    }

    pub fn empty<'a>(types: impl IntoIterator<Item = &'a HiveType>) -> Self {
        Self::new(types.into_iter().map(|ty| new_empty_array(&ty.arrow())).collect(), 0)
    }

    pub fn slice(&self, offset: usize, rows: usize) -> Self {
        Self::new(self.columns.iter().map(|column| column.slice(offset, rows)).collect(), rows)
    }

    /// Consecutive slices of at most `rows` rows.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Self> + '_ {
        (0..self.rows).step_by(rows).map(move |start| self.slice(start, rows.min(self.rows - start)))
    }

    pub fn project(&self, positions: &[usize]) -> Self {
        Self::new(positions.iter().map(|&position| self.columns[position].clone()).collect(), self.rows)
    }

    /// The rows where `mask` is true; NULL counts as false.
    pub fn filter(&self, mask: &BooleanArray) -> Result<Self> {
        let builder = FilterBuilder::new(mask);
        let predicate = if self.columns.len() > 1 { builder.optimize() } else { builder }.build();
        let columns = self.columns.iter().map(|column| predicate.filter(column)).collect::<Result<_, _>>()?;
        Ok(Self::new(columns, predicate.count()))
    }

    /// The rows at `indices`; a NULL index gives a row of NULLs.
    pub fn take(&self, indices: &UInt32Array) -> Result<Self> {
        let columns = self.columns.iter().map(|column| take(column, indices, None)).collect::<Result<_, _>>()?;
        Ok(Self::new(columns, indices.len()))
    }

    /// Joins at least one batch end to end.
    pub fn concat(batches: &[Self]) -> Result<Self> {
        let columns = (0..batches[0].columns.len())
            .map(|i| concat(&batches.iter().map(|batch| batch.columns[i].as_ref()).collect::<Vec<_>>()))
            .collect::<Result<_, _>>()?;
        Ok(Self::new(columns, batches.iter().map(|batch| batch.rows).sum()))
    }

    /// Bytes of every buffer that the batch keeps alive, shared ones included.
    pub fn memory(&self) -> usize {
        self.columns.iter().map(|column| column.get_array_memory_size()).sum()
    }
}

/// The bytes of an array's own rows, strings included, even if it is a slice. A nested array counts in full.
pub fn footprint(array: &dyn Array) -> usize {
    let with_strings = |buffers: &[Buffer], used: &dyn Fn() -> usize| {
        let held: usize = buffers.iter().map(Buffer::capacity).sum();
        16 * array.len() + if held == 0 { 0 } else { held.min(used()) }
    };
    match array.data_type() {
        DataType::Utf8View => {
            with_strings(array.as_string_view().data_buffers(), &|| array.as_string_view().total_buffer_bytes_used())
        }
        DataType::BinaryView => {
            with_strings(array.as_binary_view().data_buffers(), &|| array.as_binary_view().total_buffer_bytes_used())
        }
        nested if nested.is_nested() => array.get_buffer_memory_size(),
        fixed => fixed.primitive_width().map_or(array.len() / 8, |width| width * array.len()),
    }
}
