//! Conversions between types. A value that cannot be converted becomes NULL.

pub(crate) mod decimal;
pub(crate) mod named;
mod numbers;
pub(crate) mod store;
mod text;

use std::sync::Arc;

use arrow::array::*;
use common::text::{split_nanos, to_instant, to_wall_clock};
use common::{Environment, Error, Field, HiveType, NANOS_PER_DAY, Result};
use jiff::tz::TimeZone;

use crate::comparable::{list_of, used_items};
use crate::registry::{COSTLY, Cost};
use crate::{coerce, vector};

/// Converts a column. Beyond what CAST allows, a struct may gain NULL fields or lose some at its end.
pub fn cast_array(array: &ArrayRef, from: &HiveType, to: &HiveType, env: &Environment) -> Result<ArrayRef> {
    convert(array, from, to, &env.zone)
}

pub(crate) fn is_possible(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::*;
    let counts = |ty: &HiveType| ty.is_numeric() || *ty == Boolean;
    match (from, to) {
        _ if from == to => true,
        (Void, _) => true,
        (_, Void) => false,
        (Array(a), Array(b)) => is_possible(a, b),
        (Map(k1, v1), Map(k2, v2)) => is_possible(k1, k2) && is_possible(v1, v2),
        (Struct(a), Struct(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_possible(&a.ty, &b.ty)),
        (Union(a), Union(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_possible(a, b)),
        _ if from.is_text() || to.is_text() => from.is_primitive() && to.is_primitive(),
        (Date | Timestamp, _) if counts(to) => true,
        (_, Timestamp) if counts(from) => true,
        _ => (counts(from) && counts(to)) || (from.is_temporal() && to.is_temporal()),
    }
}

pub(crate) fn cost(from: &HiveType, to: &HiveType) -> Cost {
    match (from, to) {
        (_, HiveType::String) if from.is_text() => 0,
        _ if coerce::exact_digits(from).is_some() && to.is_numeric() => 4,
        (HiveType::Date, HiveType::Timestamp) | (HiveType::Float, HiveType::Double) => 4,
        _ => COSTLY,
    }
}

pub(crate) fn convert(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: &TimeZone) -> Result<ArrayRef> {
    use HiveType::*;
    Ok(match (from, to) {
        _ if from == to => array.clone(),
        (Void, _) => new_null_array(&to.arrow(), array.len()),
        (Array(from), Array(to)) => {
            let list = array.as_list::<i32>();
            let (offsets, items) = used_items(list.offsets(), list.values());
            list_of(offsets, convert(&items, from, to, zone)?, array)
        }
        (Map(from_key, from_value), Map(key, value)) => {
            let map = array.as_map();
            let ((offsets, keys), (_, values)) =
                (used_items(map.offsets(), map.keys()), used_items(map.offsets(), map.values()));
            let (keys, values) = (convert(&keys, from_key, key, zone)?, convert(&values, from_value, value, zone)?);
            crate::constructors::map_of((key, value), &offsets, &keys, &values, array.nulls().cloned())?
        }
        (Struct(from), Struct(to)) => convert_struct(array.as_struct(), from, to, zone)?,
        (Union(from), Union(to)) => {
            let (from, to) = (HiveType::union_as_struct(from), HiveType::union_as_struct(to));
            convert_struct(array.as_struct(), &from, &to, zone)?
        }
        _ if to.is_text() => text::print(array, from, to, zone),
        _ if !is_possible(from, to) => return Err(Error::execution(format!("{from} cannot be converted to {to}"))),
        _ if from.is_text() => text::parse(array.as_string_view(), to, zone),
        _ if from.is_temporal() && to.is_temporal() => convert_moments(array, from, to, zone),
        _ => numbers::convert(array, from, to),
    })
}

fn convert_struct(array: &StructArray, from: &[Field], to: &[Field], zone: &TimeZone) -> Result<ArrayRef> {
    let member = |(index, field): (usize, &Field)| match from.get(index) {
        Some(source) => convert(array.column(index), &source.ty, &field.ty, zone),
        None => Ok(new_null_array(&field.ty.arrow(), array.len())),
    };
    let columns = to.iter().enumerate().map(member).collect::<Result<_>>()?;
    let nulls = array.nulls().cloned();
    Ok(Arc::new(StructArray::try_new_with_length(HiveType::struct_fields(to), columns, nulls, array.len())?))
}

/// Between dates and the two kinds of timestamp, by way of the wall clock.
fn convert_moments(array: &ArrayRef, from: &HiveType, to: &HiveType, zone: &TimeZone) -> ArrayRef {
    let converted: Vec<i128>;
    let wall_clock = match from {
        HiveType::Timestamp => vector::values(array),
        HiveType::Date => {
            converted = vector::map(vector::values(array), |days: i32| i128::from(days) * NANOS_PER_DAY);
            &converted[..]
        }
        _ => {
            converted = vector::values(array).iter().map(|&instant| to_wall_clock(instant, zone)).collect();
            &converted[..]
        }
    };
    let (ty, nulls) = (to.arrow(), array.nulls().cloned());
    match to {
        HiveType::Timestamp => vector::array(&ty, wall_clock.to_vec(), nulls),
        HiveType::Date => vector::array(&ty, vector::map(wall_clock, |nanos| split_nanos(nanos).0), nulls),
        _ => vector::array(&ty, wall_clock.iter().map(|&nanos| to_instant(nanos, zone)).collect::<Vec<_>>(), nulls),
    }
}
