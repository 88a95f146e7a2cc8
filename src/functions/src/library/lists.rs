//! Arrays and maps, read and built as ranges of one flat column.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::{DataType, Field};
use common::{Error, HiveType, Result};

use crate::comparable::used_items;
use crate::registry::{Args, Call};
use crate::vector::collect_optional;

/// The most items, or generated rows, that one batch may give.
pub const MAX_ITEMS: usize = 1 << 26;

/// An array or map argument. A map's items are its entries.
pub struct Lists {
    pub items: ArrayRef,
    offsets: OffsetBuffer<i32>,
    nulls: Option<NullBuffer>,
    constant: bool,
}

impl Lists {
    pub fn of(args: &Args, index: usize) -> Self {
        let datum = &args.values[index];
        let (offsets, items) = match datum.array.as_map_opt() {
            Some(map) => used_items(map.offsets(), map.entries()),
            None => used_items(datum.array.as_list::<i32>().offsets(), datum.array.as_list::<i32>().values()),
        };
        Self { items, offsets, nulls: datum.array.nulls().cloned(), constant: datum.constant }
    }

    /// Where a row's items are; `None` for NULL.
    #[inline]
    pub fn get(&self, row: usize) -> Option<Range<usize>> {
        let row = if self.constant { 0 } else { row };
        let present = self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        present.then(|| self.offsets[row] as usize..self.offsets[row + 1] as usize)
    }

    /// The items of `rows` rows in order: `items` itself unless some are repeated or hidden under a NULL.
    pub fn flatten(&self, rows: usize) -> Result<ArrayRef> {
        let count: usize = (0..rows).filter_map(|row| self.get(row)).map(|range| range.len()).sum();
        check_count(count)?;
        if count == self.items.len() {
            return Ok(self.items.clone());
        }
        let picks = (0..rows).filter_map(|row| self.get(row)).flatten().map(|item| item as u32);
        Ok(take(&self.items, &UInt32Array::from_iter_values(picks), None)?)
    }
}

pub fn check_count(items: usize) -> Result<()> {
    if items > MAX_ITEMS {
        return Err(Error::execution(format!("A function made over {MAX_ITEMS} items or rows from one batch")));
    }
    Ok(())
}

/// The type of an array argument's items. A bare NULL counts as an array of strings, like `array()`.
pub fn expect_array(call: &mut Call, index: usize) -> Result<HiveType> {
    match call.ty(index) {
        HiveType::Array(item) => Ok((**item).clone()),
        HiveType::Void => call.cast(index, &HiveType::array(HiveType::String)).map(|()| HiveType::String),
        _ => Err(call.wrong_type(index, "an array")),
    }
}

/// Where each row's items end, and which rows are NULL.
pub struct Bounds {
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
}

impl Bounds {
    /// `add` appends one row's items and returns how many there now are in all, or appends none and returns `None`.
    #[inline]
    pub fn collect(rows: usize, mut add: impl FnMut(usize) -> Option<usize>) -> Result<Self> {
        let (mut offsets, mut end) = (Vec::with_capacity(rows + 1), 0);
        offsets.push(0);
        let (_, nulls) = collect_optional(rows, |row| {
            let added = if end <= MAX_ITEMS { add(row).map(|total| end = total) } else { None };
            offsets.push(end as i32);
            added
        });
        check_count(end)?;
        Ok(Self { offsets: OffsetBuffer::new(offsets.into()), nulls })
    }

    /// No key may be NULL.
    pub fn map(self, (key, value): (&HiveType, &HiveType), keys: ArrayRef, values: ArrayRef) -> ArrayRef {
        let entries = StructArray::new(HiveType::entry_fields(key, value), vec![keys, values], None);
        Arc::new(MapArray::new(HiveType::entries_field(key, value), self.offsets, entries, self.nulls, false))
    }

    pub fn list(self, items: ArrayRef) -> ArrayRef {
        let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
        Arc::new(ListArray::new(field, self.offsets, items, self.nulls))
    }
}

/// Arrays made of items of `pool`. `choose` appends the places of one row's items.
pub fn pick(
    args: &Args,
    pool: &ArrayRef,
    mut choose: impl FnMut(usize, &mut Vec<u32>) -> Option<()>,
) -> Result<ArrayRef> {
    let mut picks = Vec::with_capacity(pool.len());
    let bounds = Bounds::collect(args.rows, |row| choose(row, &mut picks).map(|()| picks.len()))?;
    Ok(bounds.list(take(pool, &UInt32Array::from(picks), None)?))
}

/// Whether an item is NULL, in a column of any type.
#[inline]
pub fn is_null(items: &dyn Array, item: usize) -> bool {
    items.is_null(item) || *items.data_type() == DataType::Null
}
