//! IN with a list of constants.

use arrow::array::*;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::DataType;
use common::{HiveType, Value};
use hashbrown::HashSet;

use super::comparison::{self, Comparison, compare};
use crate::casts::decimal::{narrow_values, wide_values};
use crate::registry::{COSTLY, Cost, Datum, Run};
use crate::{comparable, vector};

/// Up to this many items, a vector comparison with each beats a lookup.
const FEW_ITEMS: usize = 8;
/// The widest range of integers that gets a table with a place for each.
const DENSE_RANGE: u64 = 1 << 16;

type Test = Box<dyn Fn(&ArrayRef) -> common::Result<BooleanBuffer> + Send + Sync>;

/// The kernel of `operand IN (values)`.
pub(crate) fn membership(ty: &HiveType, values: &[Value]) -> (Run<ArrayRef>, Cost) {
    let present: Vec<_> = values.iter().filter(|value| !value.is_null()).collect();
    let (items, has_null) = (Value::to_array(ty, &present), present.len() < values.len());
    let (test, cost) = match items.data_type() {
        DataType::Utf8View if items.len() > FEW_ITEMS => (among_texts(items.as_string_view()), 24),
        _ if items.len() <= FEW_ITEMS => (among_few(&items), comparison::cost(ty) * items.len() as Cost),
        DataType::Float32 | DataType::Float64 => (among_values(&items), COSTLY),
        ty if ty.is_primitive() => (among_integers(&items), 12),
        _ => (among_values(&items), COSTLY),
    };
    let run: Run<ArrayRef> = Box::new(move |args| {
        let operand = &args.values[0].array;
        let (found, nulls) = (test(operand)?, operand.logical_nulls());
        let nulls = if has_null { vector::restrict(nulls.as_ref(), found.clone()) } else { nulls };
        Ok(vector::booleans(found, nulls))
    });
    (run, cost)
}

fn among_few(items: &ArrayRef) -> Test {
    let items: Vec<_> = (0..items.len()).map(|index| Datum::constant(items.slice(index, 1))).collect();
    Box::new(move |array| {
        let (operand, rows) = (Datum::column(array.clone()), array.len());
        let none = vector::filled(false, rows);
        items.iter().try_fold(none, |found, item| Ok(&found | &compare(Comparison::Equal, &operand, item, rows)?))
    })
}

fn among_texts(items: &StringViewArray) -> Test {
    let is_short = |view: u128| view as u32 <= MAX_INLINE_VIEW_LEN;
    // A long text is looked up by its length and first bytes before its whole is hashed.
    let key = move |view: u128| if is_short(view) { view } else { u128::from(view as u64) };
    let keys: HashSet<u128> = items.views().iter().map(|&view| key(view)).collect();
    let texts: HashSet<Box<str>> = items.iter().flatten().map(Box::from).collect();
    Box::new(move |array| {
        let (array, views) = (array.as_string_view(), array.as_string_view().views());
        Ok(BooleanBuffer::collect_bool(array.len(), |row| {
            keys.contains(&key(views[row])) && (is_short(views[row]) || texts.contains(array.value(row)))
        }))
    })
}

/// For integers, dates, decimals and timestamps.
fn among_integers(items: &ArrayRef) -> Test {
    let set: HashSet<i128> = wide_values(items).iter().copied().collect();
    let dense = narrow_values(items).and_then(|items| {
        let (least, most) = (*items.iter().min()?, *items.iter().max()?);
        // The last place stands for every value outside the range.
        let mut table = vec![false; Some(most.abs_diff(least)).filter(|&range| range < DENSE_RANGE)? as usize + 2];
        items.iter().for_each(|item| table[item.abs_diff(least) as usize] = true);
        Some((least, table))
    });
    Box::new(move |array| {
        if let Some((least, table)) = &dense
            && let Some(values) = narrow_values(array)
        {
            let place = |value: i64| (value.wrapping_sub(*least) as usize).min(table.len() - 1);
            return Ok(vector::pack(&values, |value| table[place(value)]));
        }
        let values = wide_values(array);
        Ok(BooleanBuffer::collect_bool(values.len(), |row| set.contains(&values[row])))
    })
}

fn among_values(items: &ArrayRef) -> Test {
    let items = comparable(items);
    let set: HashSet<Value> = (0..items.len()).map(|index| Value::from_array(&items, index)).collect();
    Box::new(move |array| {
        let array = comparable(array);
        Ok(BooleanBuffer::collect_bool(array.len(), |row| set.contains(&Value::from_array(&array, row))))
    })
}
