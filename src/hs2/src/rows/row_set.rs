//! Row sets, for the versions before V6.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::*;
use tcli::*;

use super::{Page, WireBatch};

pub fn row_set(page: &Page) -> RowSet {
    let rows = page.batches.iter().flat_map(|WireBatch(batch)| {
        (0..batch.rows).map(|row| Row::new(batch.columns.iter().map(|column| cell(column, row)).collect()))
    });
    RowSet::new(page.first_row as i64, rows.collect(), None)
}

fn cell(column: &ArrayRef, row: usize) -> Cell {
    fn number<T: ArrowPrimitiveType>(column: &ArrayRef, row: usize) -> Option<T::Native> {
        column.is_valid(row).then(|| column.as_primitive::<T>().value(row))
    }
    let valid = column.is_valid(row);
    match column.data_type() {
        DataType::Boolean => Cell::Boolean(BoolCell::new(valid.then(|| column.as_boolean().value(row)))),
        DataType::Int8 => Cell::Tiny(ByteCell::new(number::<Int8Type>(column, row))),
        DataType::Int16 => Cell::Small(ShortCell::new(number::<Int16Type>(column, row))),
        DataType::Int32 => Cell::Integer(IntCell::new(number::<Int32Type>(column, row))),
        DataType::Int64 => Cell::Big(LongCell::new(number::<Int64Type>(column, row))),
        DataType::Float64 => Cell::Real(DoubleCell { value: number::<Float64Type>(column, row).map(Into::into) }),
        DataType::BinaryView => Cell::Text(StringCell {
            value: valid.then(|| String::from_utf8_lossy(column.as_binary_view().value(row)).into_owned()),
        }),
        _ => Cell::Text(StringCell::new(valid.then(|| column.as_string_view().value(row).to_owned()))),
    }
}
