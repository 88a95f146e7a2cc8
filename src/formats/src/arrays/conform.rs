//! Schema changes: from the type that a file holds to the type that its table has now.

use arrow::array::*;
use arrow::compute::cast;
use common::{Environment, Error, Field, HiveType, Result};

use super::build::{list_array, map_array, struct_array};

/// How a table's columns, and the fields of its structs, find theirs in a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Matching {
    Position,
    Name,
}

impl Matching {
    pub fn find(self, stored: &[&str], position: usize, name: &str) -> Option<usize> {
        if self == Self::Position || stored.get(position) == Some(&name) {
            return (position < stored.len()).then_some(position);
        }
        let same = |other: &&str| other.eq_ignore_ascii_case(name) || !name.is_ascii() && other.to_lowercase() == name;
        stored.iter().position(|other| *other == name).or_else(|| stored.iter().position(same))
    }
}

/// Unlike CAST, this makes NULL of a number that does not fit.
pub(crate) fn conform(
    array: &ArrayRef,
    from: &HiveType,
    to: &HiveType,
    matching: Matching,
    env: &Environment,
) -> Result<ArrayRef> {
    use HiveType::*;
    let nulls = || array.nulls().cloned();
    let members = |from: &[Field], to: &[Field], matching: Matching| {
        let names: Vec<_> = from.iter().map(|field| &field.name[..]).collect();
        let member = |(position, field): (usize, &Field)| match matching.find(&names, position, &field.name) {
            Some(found) => conform(array.as_struct().column(found), &from[found].ty, &field.ty, matching, env),
            None => Ok(new_null_array(&field.ty.arrow(), array.len())),
        };
        struct_array(to, to.iter().enumerate().map(member).collect::<Result<_>>()?, nulls(), array.len())
    };
    match (from, to) {
        _ if from == to => Ok(array.clone()),
        (Void, _) | (_, Void) => Ok(new_null_array(&to.arrow(), array.len())),
        (Array(from), Array(to)) => {
            let list = array.as_list::<i32>();
            list_array(to, list.offsets().clone(), conform(list.values(), from, to, matching, env)?, nulls())
        }
        (Map(from_key, from_value), Map(key, value)) => {
            let map = array.as_map();
            let keys = conform(map.keys(), from_key, key, matching, env)?;
            let values = conform(map.values(), from_value, value, matching, env)?;
            map_array((key, value), map.offsets().clone(), [keys, values], nulls())
        }
        // Older Parquet writers stored a map as a list of pairs.
        (Array(pair), Map(key, value))
            if let Struct(fields) = &**pair
                && let [from_key, from_value, ..] = &fields[..] =>
        {
            let (list, pairs) = (array.as_list::<i32>(), array.as_list::<i32>().values().as_struct());
            let keys = conform(pairs.column(0), &from_key.ty, key, matching, env)?;
            let values = conform(pairs.column(1), &from_value.ty, value, matching, env)?;
            map_array((key, value), list.offsets().clone(), [keys, values], nulls())
        }
        (Struct(from), Struct(to)) => members(from, to, matching),
        (Union(from), Union(to)) => {
            members(&HiveType::union_as_struct(from), &HiveType::union_as_struct(to), Matching::Position)
        }
        // In Parquet, a list of one-field structs can look like a list of that field.
        (_, Struct(fields))
            if let [only] = &fields[..]
                && matching == Matching::Name =>
        {
            struct_array(fields, vec![conform(array, from, &only.ty, matching, env)?], nulls(), array.len())
        }
        _ if from.is_primitive() && to.is_primitive() => conform_primitive(array, from, to, env),
        _ => Err(mismatch(from, to)),
    }
}

fn mismatch(from: &HiveType, to: &HiveType) -> Error {
    Error::execution(format!("the file holds {from}, which cannot be read as {to}"))
}

fn conform_primitive(array: &ArrayRef, from: &HiveType, to: &HiveType, env: &Environment) -> Result<ArrayRef> {
    let convert = |array: &ArrayRef, from: &HiveType, to: &HiveType| {
        functions::cast_array(array, from, to, env).map_err(|_| mismatch(from, to))
    };
    match (from, to) {
        _ if (from.is_integer() || from.is_floating()) && to.is_integer() => Ok(cast(array, &to.arrow())?),
        (_, _) if to.is_integer() && *to != HiveType::BigInt && *from != HiveType::Boolean => {
            Ok(cast(&convert(array, from, &HiveType::BigInt)?, &to.arrow())?)
        }
        (HiveType::Binary, _) | (_, HiveType::Binary) if !from.is_text() && !to.is_text() => {
            convert(&convert(array, from, &HiveType::String)?, &HiveType::String, to)
        }
        _ => convert(array, from, to),
    }
}

/// Whether every value is the same in both types, so that a file's minimum and maximum hold for the table's column.
pub(crate) fn keeps_values(from: &HiveType, to: &HiveType) -> bool {
    match (from, to) {
        (&HiveType::Decimal(digits, scale), &HiveType::Decimal(more, same)) => digits <= more && scale == same,
        (HiveType::Varchar(_), HiveType::String) => true,
        _ if from.is_integer() && to.is_integer() => from.arrow().primitive_width() <= to.arrow().primitive_width(),
        _ => from == to,
    }
}
