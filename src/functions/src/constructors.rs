//! Making arrays, maps and structs, and reading their parts.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::{interleave, nullif, take};
use arrow::datatypes::DataType;
use common::{Field, HiveType, Result};
use itertools::Itertools;

use crate::comparable::{comparator, list_of, used_items};
use crate::conditional::unify;
use crate::operators::{Comparison, compare};
use crate::registry::{Args, Call, Datum, Kernel, Param, Scalar};
use crate::{coerce, vector};

pub(crate) static FUNCTIONS: &[Scalar] = &[
    Scalar::new(&["array"], "array(a, b, ...)", "An array of the arguments.", ("array(1, 2)", "[1,2]"), array),
    Scalar::new(
        &["map"],
        "map(key, value, ...)",
        "A map of the pairs. A repeated key takes its last value, and a pair with a NULL key is left out.",
        ("map('a', 1, 'b', 2)", r#"{"a":1,"b":2}"#),
        map,
    ),
    Scalar::new(
        &["struct"],
        "struct(a, b, ...)",
        "A struct whose fields are named col1, col2 and so on.",
        ("struct(1, 'x')", r#"{"col1":1,"col2":"x"}"#),
        |call| {
            call.arity(1..)?;
            let fields =
                call.args.iter().enumerate().map(|(i, arg)| Field::new(format!("col{}", i + 1), arg.ty.clone()));
            make_struct(fields.collect(), 1)
        },
    ),
    Scalar::new(
        &["named_struct"],
        "named_struct(name, value, ...)",
        "A struct with the given field names, which are constants.",
        ("named_struct('id', 1)", r#"{"id":1}"#),
        named_struct,
    ),
    Scalar::new(
        &["index"],
        "array[n], map[key]",
        "An array's item, counted from 0, or a map's value. NULL if there is none.",
        ("array('a', 'b')[1]", "b"),
        index,
    ),
];

/// Hive takes a collection of nothing but NULLs for one of strings.
fn member_type(call: &mut Call) -> Result<HiveType> {
    if unify(call, coerce::common)? == HiveType::Void {
        call.expect_rest(0, Param::Text)?;
    }
    Ok(call.args.first().map_or(HiveType::String, |arg| arg.ty.clone()))
}

/// Row by row, the values of `data` one after the other.
fn interleaved(data: &[&Datum], rows: usize, ty: &HiveType) -> Result<ArrayRef> {
    if data.is_empty() {
        return Ok(new_empty_array(&ty.arrow()));
    }
    let sources = (0..rows).flat_map(|row| data.iter().enumerate().map(move |(i, datum)| (i, datum.index(row))));
    Ok(interleave(&data.iter().map(|datum| datum.array.as_ref()).collect_vec(), &sources.collect_vec())?)
}

fn array(call: &mut Call) -> Result<Kernel> {
    let item = member_type(call)?;
    Kernel::new(HiveType::array(item.clone()), move |args| {
        let items = interleaved(&args.values.iter().collect_vec(), args.rows, &item)?;
        let offsets = OffsetBuffer::from_repeated_length(args.values.len(), args.rows);
        Ok(Arc::new(ListArray::new(HiveType::item_field(&item), offsets, items, None)))
    })
}

fn check_pairs(call: &Call) -> Result<()> {
    if call.args.len() % 2 == 1 { Err(call.wrong_count("the arguments must come in pairs")) } else { Ok(()) }
}

fn map(call: &mut Call) -> Result<Kernel> {
    check_pairs(call)?;
    (0..call.args.len()).step_by(2).try_for_each(|index| call.expect(index, Param::Primitive))?;
    let (keys, values): (Vec<_>, Vec<_>) = call.args.drain(..).tuples().unzip();
    let [mut keys, mut values] = [keys, values].map(|args| Call { args, ..*call });
    let (key, value) = (member_type(&mut keys)?, member_type(&mut values)?);
    let distinct = keys.args.iter().all(|key| key.as_literal().is_some()) && keys.args.iter().all_unique();
    call.args = keys.args.into_iter().interleave(values.args).collect();
    Kernel::new(HiveType::map(key.clone(), value.clone()), move |args| {
        let (keys, values): (Vec<_>, Vec<_>) = args.values.iter().tuples().unzip();
        let offsets = OffsetBuffer::from_repeated_length(keys.len(), args.rows);
        let (keys, values) = (interleaved(&keys, args.rows, &key)?, interleaved(&values, args.rows, &value)?);
        if distinct && keys.null_count() == 0 {
            return Ok(assemble_map((&key, &value), offsets, keys, values, None));
        }
        map_of((&key, &value), &offsets, &keys, &values, None)
    })
}

fn assemble_map(
    (key, value): (&HiveType, &HiveType),
    offsets: OffsetBuffer<i32>,
    keys: ArrayRef,
    values: ArrayRef,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    let entries = StructArray::new(HiveType::entry_fields(key, value), vec![keys, values], None);
    Arc::new(MapArray::new(HiveType::entries_field(key, value), offsets, entries, nulls, false))
}

/// A map from entries whose keys may be NULL or repeated. A key keeps its first place and takes its last value.
pub(crate) fn map_of(
    types: (&HiveType, &HiveType),
    offsets: &OffsetBuffer<i32>,
    keys: &ArrayRef,
    values: &ArrayRef,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef> {
    let (compare, null_keys) = (comparator(keys, keys), keys.logical_nulls());
    let (mut kept, mut lengths, mut order) = (Vec::<(u32, u32)>::new(), Vec::new(), Vec::new());
    for bounds in offsets.windows(2) {
        let entries = bounds[0] as usize..bounds[1] as usize;
        order.clear();
        order.extend(entries.filter(|&entry| null_keys.as_ref().is_none_or(|nulls| nulls.is_valid(entry))));
        order.sort_by(|&a, &b| compare(a, b));
        let start = kept.len();
        kept.extend(
            order.chunk_by(|&a, &b| compare(a, b).is_eq()).map(|run| (run[0] as u32, run[run.len() - 1] as u32)),
        );
        kept[start..].sort_unstable();
        lengths.push(kept.len() - start);
    }
    let (key_rows, value_rows): (Vec<_>, Vec<_>) = kept.into_iter().unzip();
    let pick = |array, rows| take(array, &UInt32Array::from(rows), None);
    Ok(assemble_map(
        types,
        OffsetBuffer::from_lengths(lengths),
        pick(keys, key_rows)?,
        pick(values, value_rows)?,
        nulls,
    ))
}

fn named_struct(call: &mut Call) -> Result<Kernel> {
    call.arity(2..)?;
    check_pairs(call)?;
    let field = |index| match call.required_constant(index)?.as_text() {
        Some(name) => Ok(Field::new(name.to_lowercase(), call.ty(index + 1).clone())),
        None => Err(call.wrong_type(index, "a constant string")),
    };
    make_struct((0..call.args.len()).step_by(2).map(field).try_collect()?, 2)
}

/// The members are every `stride`th argument.
fn make_struct(fields: Vec<Field>, stride: usize) -> Result<Kernel> {
    let arrow_fields = HiveType::struct_fields(&fields);
    Kernel::new(HiveType::Struct(fields), move |args| {
        let columns = (stride - 1..args.values.len()).step_by(stride).map(|index| args.array(index)).collect();
        Ok(Arc::new(StructArray::try_new(arrow_fields.clone(), columns, None)?))
    })
}

/// A field of each struct, or of each struct in each list.
pub(crate) fn member(array: &ArrayRef, index: usize) -> Result<ArrayRef> {
    if let Some(list) = array.as_list_opt::<i32>() {
        let (offsets, items) = used_items(list.offsets(), list.values());
        return Ok(list_of(offsets, member(&items, index)?, array));
    }
    let column = array.as_struct().column(index);
    Ok(match array.nulls() {
        Some(nulls) if column.data_type() != &DataType::Null => {
            nullif(column, &BooleanArray::new(!nulls.inner(), None))?
        }
        _ => column.clone(),
    })
}

fn index(call: &mut Call) -> Result<Kernel> {
    call.arity(2..=2)?;
    match call.ty(0).clone() {
        HiveType::Array(item) => {
            if !call.ty(1).is_integer() && *call.ty(1) != HiveType::Void {
                return Err(call.wrong_type(1, "an integer"));
            }
            call.cast(1, &HiveType::BigInt)?;
            Kernel::new(*item, array_item)
        }
        HiveType::Map(key, value) => {
            let Some(ty) = coerce::comparison(&key, call.ty(1)) else { return Err(call.wrong_type(1, key)) };
            let ty =
                if key.is_text() { if let HiveType::Char(_) = *key { *key } else { HiveType::String } } else { ty };
            call.cast(1, &ty)?;
            if !ty.is_text() {
                call.cast(0, &HiveType::map(ty, (*value).clone()))?;
            }
            Kernel::new(*value, map_value)
        }
        _ => Err(call.wrong_type(0, "an array or a map")),
    }
}

/// For each row, the item that `find` picks from its range of `items`.
fn pick_items(
    args: &Args,
    offsets: &[i32],
    items: &ArrayRef,
    mut find: impl FnMut(usize, std::ops::Range<usize>) -> Option<usize>,
) -> Result<ArrayRef> {
    let missing = args.nulls();
    let (picks, nulls) = vector::collect_optional(args.rows, |row| {
        let index = missing.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| args.values[0].index(row))?;
        Some(find(row, offsets[index] as usize..offsets[index + 1] as usize)? as u32)
    });
    if items.is_empty() {
        return Ok(new_null_array(items.data_type(), args.rows));
    }
    Ok(take(items, &UInt32Array::new(picks.into(), nulls), None)?)
}

fn array_item(args: &Args) -> Result<ArrayRef> {
    let (lists, positions) = (args.values[0].array.as_list::<i32>(), args.bigint(1));
    pick_items(args, lists.offsets(), lists.values(), |row, mut items| items.nth(positions.get(row)?.try_into().ok()?))
}

fn map_value(args: &Args) -> Result<ArrayRef> {
    let (maps, wanted) = (args.values[0].array.as_map(), &args.values[1]);
    let ((offsets, keys), (_, values)) =
        (used_items(maps.offsets(), maps.keys()), used_items(maps.offsets(), maps.values()));
    if wanted.constant {
        let matches = compare(Comparison::Equal, &Datum::column(keys.clone()), wanted, keys.len())?;
        return pick_items(args, &offsets, &values, |_, mut entries| entries.find(|&entry| matches.value(entry)));
    }
    let compare = comparator(&keys, &wanted.array);
    pick_items(args, &offsets, &values, |row, mut entries| entries.find(|&entry| compare(entry, row).is_eq()))
}
