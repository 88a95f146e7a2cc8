//! Values in a form whose bits can be hashed and compared, for join keys, groups and sorting.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::OffsetBuffer;
use arrow::compute::{SortOptions, take};
use arrow::datatypes::{DataType, Field};

use crate::vector;

/// A form that `arrow-row` accepts, and in which values that Hive finds equal have equal bits: there is one zero and
/// one NaN, and a map is the list of its entries, sorted. Most arrays are returned as they are.
pub fn comparable(array: &ArrayRef) -> ArrayRef {
    let (ty, nulls) = (array.data_type(), || array.nulls().cloned());
    match ty {
        _ if is_comparable(ty) => array.clone(),
        // Adding zero turns -0.0 into 0.0.
        DataType::Float32 => {
            let values = vector::map(vector::values(array), |x: f32| if x.is_nan() { f32::NAN } else { x + 0.0 });
            vector::array(ty, values, nulls())
        }
        DataType::Float64 => {
            let values = vector::map(vector::values(array), |x: f64| if x.is_nan() { f64::NAN } else { x + 0.0 });
            vector::array(ty, values, nulls())
        }
        DataType::List(_) => {
            let list = array.as_list::<i32>();
            let (offsets, items) = used_items(list.offsets(), list.values());
            list_of(offsets, comparable(&items), array)
        }
        DataType::Map(..) => {
            let map = array.as_map();
            let (offsets, entries) = used_items(map.offsets(), map.entries());
            let entries = comparable(&entries);
            let compare = comparator(entries.as_struct().column(0), entries.as_struct().column(0));
            let mut order: Vec<u32> = (0..entries.len() as u32).collect();
            for bounds in offsets.windows(2) {
                order[bounds[0] as usize..bounds[1] as usize].sort_by(|&a, &b| compare(a as usize, b as usize));
            }
            list_of(offsets, take(&entries, &UInt32Array::from(order), None).expect("a permutation"), array)
        }
        _ => {
            let members = array.as_struct();
            let columns: Vec<_> = members.columns().iter().map(comparable).collect();
            let fields = members.fields().iter().zip(&columns);
            let fields = fields.map(|(field, it)| Field::new(field.name(), it.data_type().clone(), true)).collect();
            Arc::new(StructArray::new(fields, columns, nulls()))
        }
    }
}

fn is_comparable(ty: &DataType) -> bool {
    match ty {
        DataType::Float32 | DataType::Float64 | DataType::Map(..) => false,
        DataType::List(item) => is_comparable(item.data_type()),
        DataType::Struct(fields) => fields.iter().all(|field| is_comparable(field.data_type())),
        _ => true,
    }
}

/// The items that a slice of a list or map refers to, and its offsets into only those.
pub(crate) fn used_items(offsets: &OffsetBuffer<i32>, items: &dyn Array) -> (OffsetBuffer<i32>, ArrayRef) {
    let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
    let items = items.slice(first as usize, (last - first) as usize);
    (if first == 0 { offsets.clone() } else { OffsetBuffer::from_lengths(offsets.lengths()) }, items)
}

/// A list of `items` with the NULLs of `like`.
pub(crate) fn list_of(offsets: OffsetBuffer<i32>, items: ArrayRef, like: &dyn Array) -> ArrayRef {
    let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Arc::new(ListArray::new(field, offsets, items, like.nulls().cloned()))
}

/// Orders a row of `left` against a row of `right`, which have one type. A NULL is less than any value.
pub(crate) fn comparator(left: &ArrayRef, right: &ArrayRef) -> Box<dyn Fn(usize, usize) -> Ordering + Send + Sync> {
    if left.data_type() == &DataType::Null {
        return Box::new(|_, _| Ordering::Equal);
    }
    make_comparator(&comparable(left), &comparable(right), SortOptions::default()).expect("Hive's types have an order")
}
