//! Functions that make an array from the items of others. Each lists the places of the items that it keeps.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::concat;
use arrow::row::{RowConverter, Rows, SortField};
use common::{Error, HiveType, Result};
use hashbrown::HashSet;
use itertools::Itertools;

use super::collections::{expect_array_and_item, shared_item_type};
use super::lists::{Lists, expect_array, is_null, pick};
use super::output::Failure;
use crate::comparable::{comparable, comparator};
use crate::registry::{Args, Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["sort_array"],
        "sort_array(array)",
        "The items in ascending order, NULLs first.",
        ("sort_array(array(3, 1, 2))", "[1,2,3]"),
        sort_array,
    ),
    Scalar::new(
        &["sort_array_by"],
        "sort_array_by(array, field, ...[, 'ASC' or 'DESC'])",
        "An array of structs, in the order of the named fields.",
        ("sort_array_by(array(named_struct('n', 1), named_struct('n', 2)), 'n', 'DESC')", r#"[{"n":2},{"n":1}]"#),
        sort_array_by,
    ),
    Scalar::new(
        &["array_append"],
        "array_append(array, value)",
        "The array with the value as its new last item.",
        ("array_append(array(1, 2), 3)", "[1,2,3]"),
        array_append,
    ),
    Scalar::new(
        &["array_remove"],
        "array_remove(array, value)",
        "The array without the items that equal the value.",
        ("array_remove(array(1, 2, 1), 1)", "[2]"),
        array_remove,
    ),
    Scalar::new(
        &["array_compact"],
        "array_compact(array)",
        "The array without its NULL items.",
        ("array_compact(array(1, NULL, 2))", "[1,2]"),
        array_compact,
    ),
    Scalar::new(
        &["array_slice"],
        "array_slice(array, start, length)",
        "So many items from a place on, counted from 0. Empty if the array does not have that many.",
        ("array_slice(array(1, 2, 3, 4), 1, 2)", "[2,3]"),
        array_slice,
    ),
    Scalar::new(
        &["array_distinct"],
        "array_distinct(array)",
        "The array with only the first of any equal items.",
        ("array_distinct(array(2, 1, 2))", "[2,1]"),
        array_distinct,
    ),
    Scalar::new(
        &["array_union"],
        "array_union(a, b)",
        "The distinct items that are in either array.",
        ("array_union(array(1, 2), array(2, 3))", "[1,2,3]"),
        |call| combine(call, Keep::Either),
    ),
    Scalar::new(
        &["array_intersect"],
        "array_intersect(a, b)",
        "The distinct items that are in both arrays.",
        ("array_intersect(array(1, 2), array(2, 3))", "[2]"),
        |call| combine(call, Keep::Both),
    ),
    Scalar::new(
        &["array_except"],
        "array_except(a, b)",
        "The distinct items of the first array that are not in the second.",
        ("array_except(array(1, 2), array(2, 3))", "[1]"),
        |call| combine(call, Keep::OnlyFirst),
    ),
];

fn add(picks: &mut Vec<u32>, items: impl Iterator<Item = usize>) -> Option<()> {
    picks.extend(items.map(|item| item as u32));
    Some(())
}

fn sorted(args: &Args, lists: &Lists, compare: impl Fn(usize, usize) -> Ordering) -> Result<ArrayRef> {
    pick(args, &lists.items, |row, picks| {
        let start = picks.len();
        add(picks, lists.get(row)?).map(|()| picks[start..].sort_by(|&a, &b| compare(a as usize, b as usize)))
    })
}

fn sort_array(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    if let HiveType::Union(_) = expect_array(call, 0)? {
        return Err(call.wrong_type(0, "an array of values that have an order"));
    }
    Kernel::new(call.ty(0).clone(), |args| {
        let lists = Lists::of(args, 0);
        sorted(args, &lists, comparator(&lists.items, &lists.items))
    })
}

fn sort_array_by(call: &mut Call) -> Result<Kernel> {
    call.arity(2..)?;
    let HiveType::Struct(fields) = expect_array(call, 0)? else {
        return Err(call.wrong_type(0, "an array of structs"));
    };
    call.expect_rest(1, Param::OnlyText)?;
    let name =
        |index| Ok::<_, Error>(call.required_constant(index)?.as_text().unwrap_or("NULL").trim().to_ascii_lowercase());
    let mut names: Vec<_> = (1..call.args.len()).map(name).try_collect()?;
    let several = names.len() > 1;
    let descending = names.pop_if(|last| several && (last == "asc" || last == "desc")).is_some_and(|it| it == "desc");
    let place = |name: &String| {
        let missing = || call.wrong(format_args!("cannot find field {name} in {}", call.ty(0)));
        fields.iter().position(|field| field.name.eq_ignore_ascii_case(name)).ok_or_else(missing)
    };
    let keys: Vec<_> = names.iter().map(place).try_collect()?;
    Kernel::new(call.ty(0).clone(), move |args| {
        let lists = Lists::of(args, 0);
        let columns = keys.iter().map(|key| lists.items.as_struct().column(*key));
        let orders = columns.map(|column| comparator(column, column)).collect_vec();
        sorted(args, &lists, |a, b| {
            let order =
                orders.iter().map(|compare| compare(a, b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal);
            if descending { order.reverse() } else { order }
        })
    })
}

fn array_append(call: &mut Call) -> Result<Kernel> {
    expect_array_and_item(call)?;
    Kernel::new(call.ty(0).clone(), |args| {
        let (lists, extra) = (Lists::of(args, 0), &args.values[1]);
        let pool = concat(&[&lists.items, &extra.array])?;
        pick(args, &pool, |row, picks| add(picks, lists.get(row)?.chain([lists.items.len() + extra.index(row)])))
    })
}

fn array_remove(call: &mut Call) -> Result<Kernel> {
    expect_array_and_item(call)?;
    Kernel::new(call.ty(0).clone(), |args| {
        let (lists, unwanted) = (Lists::of(args, 0), &args.values[1]);
        let compare = comparator(&lists.items, &unwanted.array);
        pick(args, &lists.items, |row, picks| {
            let at = Some(unwanted.index(row)).filter(|at| !is_null(&unwanted.array, *at))?;
            add(picks, lists.get(row)?.filter(|item| compare(*item, at).is_ne()))
        })
    })
}

fn array_compact(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    Kernel::new(HiveType::array(expect_array(call, 0)?), |args| {
        let lists = Lists::of(args, 0);
        pick(args, &lists.items, |row, picks| add(picks, lists.get(row)?.filter(|item| !is_null(&lists.items, *item))))
    })
}

fn array_slice(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::OnlyInt, Param::OnlyInt], 3)?;
    Kernel::new(HiveType::array(expect_array(call, 0)?), |args| {
        let (lists, starts, lengths, mut failure) = (Lists::of(args, 0), args.int(1), args.int(2), Failure::default());
        let slices = pick(args, &lists.items, |row, picks| {
            let mut count = |count: i32| {
                let negative =
                    |_| Error::execution(format!("array_slice takes no negative start or length, got {count}"));
                failure.check(usize::try_from(count).map_err(negative))
            };
            let (items, start, length) = (lists.get(row)?, count(starts.get(row)?)?, count(lengths.get(row)?)?);
            let length = if start + length > items.len() { 0 } else { length };
            add(picks, items.skip(start).take(length))
        })?;
        failure.or(slices)
    })
}

/// Bytes for each item that are equal if the items are.
fn identities(items: &ArrayRef) -> Result<Rows> {
    let items = comparable(items);
    Ok(RowConverter::new(vec![SortField::new(items.data_type().clone())])?.convert_columns(&[items])?)
}

/// An empty set that is cheap to empty again, however large an earlier row made it.
fn reset(set: &mut HashSet<&[u8]>, items: &Range<usize>) {
    set.clear();
    set.shrink_to(4 * items.len().max(16));
}

fn array_distinct(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    Kernel::new(HiveType::array(expect_array(call, 0)?), |args| {
        let lists = Lists::of(args, 0);
        let identities = identities(&lists.items)?;
        let mut seen = HashSet::new();
        pick(args, &lists.items, |row, picks| {
            let items = lists.get(row)?;
            reset(&mut seen, &items);
            add(picks, items.filter(|item| seen.insert(identities.row(*item).data())))
        })
    })
}

#[derive(Clone, Copy)]
enum Keep {
    Either,
    Both,
    OnlyFirst,
}

fn combine(call: &mut Call, keep: Keep) -> Result<Kernel> {
    call.arity(2..=2)?;
    let mut item =
        |index| if *call.ty(index) == HiveType::Void { Ok(HiveType::Void) } else { expect_array(call, index) };
    let shared = shared_item_type(&item(0)?, &item(1)?).ok_or_else(|| call.wrong_type(1, call.ty(0)))?;
    let ty = HiveType::array(shared);
    (0..2).try_for_each(|index| call.cast(index, &ty))?;
    Kernel::new(ty, move |args| {
        let (first, second) = (Lists::of(args, 0), Lists::of(args, 1));
        let pool = concat(&[&first.items, &second.items])?;
        let identities = identities(&pool)?;
        let (identity, mut set) = (|item: usize| identities.row(item).data(), HashSet::new());
        pick(args, &pool, |row, picks| {
            let (a, b) = (first.get(row)?, second.get(row)?);
            reset(&mut set, &(0..a.len() + b.len()));
            let b = b.map(|item| item + first.items.len());
            if let Keep::Either = keep {
                return add(picks, a.chain(b).filter(|item| set.insert(identity(*item))));
            }
            set.extend(b.map(identity));
            match keep {
                Keep::Both => add(picks, a.filter(|item| set.remove(identity(*item)))),
                _ => add(picks, a.filter(|item| set.insert(identity(*item)))),
            }
        })
    })
}
