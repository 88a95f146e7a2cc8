//! Functions that look into an array, a map or a union.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::NullBuffer;
use arrow::compute::{nullif, take};
use arrow::datatypes::{DataType, Int8Type};
use common::text::row_writer;
use common::{Error, Field, HiveType, Result};
use itertools::Itertools;

use super::lists::{Bounds, Lists, expect_array, is_null};
use super::output::texts;
use crate::comparable::comparator;
use crate::registry::{Args, Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["size"],
        "size(array or map)",
        "How many items or entries there are; -1 for NULL.",
        ("size(array('a', 'b'))", "2"),
        size,
    ),
    Scalar::new(
        &["map_keys"],
        "map_keys(map)",
        "The array of a map's keys.",
        ("map_keys(map('a', 1, 'b', 2))", r#"["a","b"]"#),
        |call| map_side(call, 0),
    ),
    Scalar::new(
        &["map_values"],
        "map_values(map)",
        "The array of a map's values.",
        ("map_values(map('a', 1, 'b', 2))", "[1,2]"),
        |call| map_side(call, 1),
    ),
    Scalar::new(
        &["array_contains"],
        "array_contains(array, value)",
        "Whether an item equals the value. Never NULL.",
        ("array_contains(array(1, 2), 2)", "true"),
        array_contains,
    ),
    Scalar::new(
        &["array_position"],
        "array_position(array, value)",
        "The place of the first item that equals the value, counted from 1, or 0.",
        ("array_position(array('a', 'b'), 'b')", "2"),
        array_position,
    ),
    Scalar::new(
        &["array_min"],
        "array_min(array)",
        "The least item that is not NULL.",
        ("array_min(array(2, NULL, 1))", "1"),
        |call| extreme(call, Ordering::Less),
    ),
    Scalar::new(
        &["array_max"],
        "array_max(array)",
        "The greatest item that is not NULL.",
        ("array_max(array(2, NULL, 1))", "2"),
        |call| extreme(call, Ordering::Greater),
    ),
    Scalar::new(
        &["array_join"],
        "array_join(array, separator[, text for NULL])",
        "The items as text, with the separator between them. NULL items are left out unless a text is given for them.",
        ("array_join(array(1, NULL, 3), '-', '?')", "1-?-3"),
        array_join,
    ),
    Scalar::new(
        &["create_union"],
        "create_union(tag, value, ...)",
        "A union that holds the value at the place of the tag, counted from 0.",
        ("create_union(1, 7, 'a')", r#"{1:"a"}"#),
        create_union,
    ),
    Scalar::new(
        &["extract_union"],
        "extract_union(union[, tag])",
        "The union's value if it has this tag, or else NULL. Without a tag, the argument with each union in it turned \
         into a struct of tag_0, tag_1 and so on.",
        ("extract_union(create_union(1, 7, 'a'))", r#"{"tag_0":null,"tag_1":"a"}"#),
        extract_union,
    ),
];

fn size(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    if !matches!(call.ty(0), HiveType::Map(..)) {
        expect_array(call, 0).map_err(|_| call.wrong_type(0, "an array or a map"))?;
    }
    Kernel::new(HiveType::Int, |args| {
        let lists = Lists::of(args, 0);
        Ok(args.ints(|row| Some(lists.get(row).map_or(-1, |items| items.len() as i32))))
    })
}

fn map_side(call: &mut Call, side: usize) -> Result<Kernel> {
    call.arity(1..=1)?;
    let HiveType::Map(key, value) = call.ty(0) else { return Err(call.wrong_type(0, "a map")) };
    Kernel::new(HiveType::Array([key, value][side].clone()), move |args| {
        let (maps, mut total) = (Lists::of(args, 0), 0);
        // Hive gives the empty array for NULL.
        let bounds = Bounds::collect(args.rows, |row| {
            total += maps.get(row).map_or(0, |entries| entries.len());
            Some(total)
        })?;
        Ok(bounds.list(maps.flatten(args.rows)?.as_struct().column(side).clone()))
    })
}

/// The type that two types of item both fit, if they are of one kind.
pub fn shared_item_type(a: &HiveType, b: &HiveType) -> Option<HiveType> {
    let mixes_text = a.is_text() != b.is_text() && ![a, b].contains(&&HiveType::Void);
    crate::coerce::common(a, b).filter(|_| !mixes_text)
}

/// Gives an array and a value one type of item.
pub fn expect_array_and_item(call: &mut Call) -> Result<()> {
    call.arity(2..=2)?;
    let item = if *call.ty(0) == HiveType::Void { HiveType::Void } else { expect_array(call, 0)? };
    let shared = shared_item_type(&item, call.ty(1)).ok_or_else(|| call.wrong_type(1, &item))?;
    call.cast(1, &shared)?;
    call.cast(0, &HiveType::array(shared))
}

/// For each row, the place of the value among the items; the outer `None` is for a NULL array or value.
fn finder<'a>(args: &'a Args) -> impl Fn(usize) -> Option<Option<usize>> + 'a {
    let (lists, wanted) = (Lists::of(args, 0), &args.values[1]);
    let compare = comparator(&lists.items, &wanted.array);
    move |row| {
        let at = Some(wanted.index(row)).filter(|at| !is_null(&wanted.array, *at))?;
        Some(lists.get(row)?.position(|item| compare(item, at).is_eq()))
    }
}

fn array_contains(call: &mut Call) -> Result<Kernel> {
    expect_array_and_item(call)?;
    Kernel::new(HiveType::Boolean, |args| {
        let find = finder(args);
        Ok(args.booleans(|row| Some(find(row).flatten().is_some())))
    })
}

fn array_position(call: &mut Call) -> Result<Kernel> {
    expect_array_and_item(call)?;
    Kernel::new(HiveType::Int, |args| {
        let find = finder(args);
        Ok(args.ints(|row| Some(find(row)?.map_or(0, |place| place as i32 + 1))))
    })
}

fn extreme(call: &mut Call, wanted: Ordering) -> Result<Kernel> {
    call.arity(1..=1)?;
    Kernel::new(expect_array(call, 0)?, move |args| {
        let lists = Lists::of(args, 0);
        let compare = comparator(&lists.items, &lists.items);
        let best = |row| {
            let items = lists.get(row)?.filter(|item| !is_null(&lists.items, *item));
            Some(items.reduce(|best, item| if compare(item, best) == wanted { item } else { best })? as u32)
        };
        Ok(take(&lists.items, &(0..args.rows).map(best).collect::<UInt32Array>(), None)?)
    })
}

fn array_join(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::Text, Param::Text], 2)?;
    let (ty, zone) = (expect_array(call, 0)?, call.env.zone.clone());
    Kernel::new(HiveType::String, move |args| {
        let (lists, separators, stand_ins) =
            (Lists::of(args, 0), args.text(1), (args.values.len() > 2).then(|| args.text(2)));
        let write = row_writer(&lists.items, &ty, &zone);
        texts(args, |row, out| {
            let (separator, stand_in) = (separators.get(row)?, stand_ins.and_then(|it| it.get(row)));
            let items = lists.get(row).filter(|items| !items.is_empty())?;
            let items = items.map(|item| (item, is_null(&lists.items, item)));
            for (place, (item, missing)) in items.filter(|(_, missing)| !missing || stand_in.is_some()).enumerate() {
                out.push(if place > 0 { separator } else { "" })?;
                if missing { out.push(stand_in?)? } else { write(item, &mut out.bytes) }
            }
            Some(())
        })
    })
}

fn create_union(call: &mut Call) -> Result<Kernel> {
    call.arity(2..=i8::MAX as usize)?;
    call.expect(0, Param::OnlyInt)?;
    let members = call.args[1..].iter().map(|arg| arg.ty.clone()).collect_vec();
    let fields = HiveType::struct_fields(&HiveType::union_as_struct(&members));
    Kernel::new(HiveType::Union(members), move |args| {
        let (tags, count) = (args.int(0), args.values.len() as i32 - 1);
        if let Some(tag) = (0..args.rows).filter_map(|row| tags.get(row)).find(|tag| !(0..count).contains(tag)) {
            return Err(Error::execution(format!("create_union got the tag {tag} for a union of {count} members")));
        }
        let mut columns =
            vec![args.primitives::<Int8Type>(fields[0].data_type().clone(), |row| Some(tags.get(row)? as i8))];
        for member in 0..count {
            let others = args.booleans(|row| Some(tags.get(row) != Some(member)));
            columns.push(nullif(&args.array(member as usize + 1), others.as_boolean())?);
        }
        Ok(Arc::new(StructArray::try_new(fields.clone(), columns, args.values[0].nulls(args.rows))?))
    })
}

fn extract_union(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::OnlyInt], 1)?;
    let from = call.ty(0).clone();
    if call.args.len() == 1 {
        let to = without_unions(&from);
        if to == from {
            return Err(call.wrong_type(0, "a union, or a value with a union in it"));
        }
        return Kernel::new(to, move |args| Ok(drop_tags(&args.array(0), &from)));
    }
    let HiveType::Union(members) = &from else { return Err(call.wrong_type(0, "a union")) };
    let tag = call.required_constant(1)?.as_int().map(|tag| tag as usize).filter(|tag| *tag < members.len());
    let tag = tag.ok_or_else(|| call.wrong(format_args!("the tag must be from 0 to {}", members.len() - 1)))?;
    Kernel::new(members[tag].clone(), move |args| {
        let unions = args.array(0);
        let valid = unions.nulls().cloned().unwrap_or_else(|| NullBuffer::new_valid(args.rows));
        Ok(nullif(unions.as_struct().column(tag + 1), &BooleanArray::new(!valid.inner(), None))?)
    })
}

fn without_unions(ty: &HiveType) -> HiveType {
    match ty {
        HiveType::Array(item) => HiveType::array(without_unions(item)),
        HiveType::Map(key, value) => HiveType::map((**key).clone(), without_unions(value)),
        HiveType::Struct(fields) => HiveType::Struct(
            fields.iter().map(|field| Field { ty: without_unions(&field.ty), ..field.clone() }).collect(),
        ),
        HiveType::Union(members) => {
            let field = |(tag, member)| Field::new(format!("tag_{tag}"), without_unions(member));
            HiveType::Struct(members.iter().enumerate().map(field).collect())
        }
        primitive => primitive.clone(),
    }
}

fn drop_tags(array: &ArrayRef, ty: &HiveType) -> ArrayRef {
    let nulls = array.nulls().cloned();
    let members = |columns: &[ArrayRef], types: Vec<&HiveType>| {
        let DataType::Struct(fields) = without_unions(ty).arrow() else { unreachable!("a struct or a union") };
        let columns = columns.iter().zip(types).map(|(column, ty)| drop_tags(column, ty)).collect();
        Arc::new(StructArray::new(fields, columns, nulls.clone()))
    };
    match ty {
        HiveType::Array(item) => {
            let list = array.as_list::<i32>();
            Bounds { offsets: list.offsets().clone(), nulls }.list(drop_tags(list.values(), item))
        }
        HiveType::Map(key, value) => {
            let (map, plain) = (array.as_map(), without_unions(value));
            Bounds { offsets: map.offsets().clone(), nulls }.map(
                (key, &plain),
                map.keys().clone(),
                drop_tags(map.values(), value),
            )
        }
        HiveType::Struct(fields) => {
            members(array.as_struct().columns(), fields.iter().map(|field| &field.ty).collect())
        }
        HiveType::Union(types) => members(&array.as_struct().columns()[1..], types.iter().collect()),
        _ => array.clone(),
    }
}
