//! Schema changes: from the type that a file holds to the type that its table has now.

use std::sync::Arc;

use arrow::array::*;
use arrow::compute::kernels::cmp::neq;
use arrow::compute::{cast, nullif};
use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type};
use common::{Environment, Error, Field, HiveType, NANOS_PER_DAY, NANOS_TYPE, Result, text};
use itertools::Itertools;

use super::nested::{Repeated, list_array, map_array, struct_array};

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

/// In Hive each format converts values with code of its own, and they disagree.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rules {
    /// As CAST does.
    Cast,
    /// A number that does not fit, or a decimal with a fraction, is no integer but NULL. Decimals as text have
    /// no trailing zeros.
    Parquet,
    /// Much as Parquet's, but fractions are cut, times count seconds, and text shows every digit of a float.
    Orc,
}

#[derive(Clone, Copy)]
pub(crate) struct Conversion<'a> {
    pub matching: Matching,
    pub rules: Rules,
    pub env: &'a Environment,
}

impl<'a> Conversion<'a> {
    /// For formats whose files hold neither names nor types.
    pub fn positional(env: &'a Environment) -> Self {
        Self { matching: Matching::Position, rules: Rules::Cast, env }
    }

    pub fn apply(self, array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
        use HiveType::*;
        let nulls = || array.nulls().cloned();
        let map = |offsets: &arrow::buffer::OffsetBuffer<i32>,
                   entries: &[ArrayRef],
                   from: [&HiveType; 2],
                   to: (&HiveType, &HiveType)| {
            let columns = [self.apply(&entries[0], from[0], to.0)?, self.apply(&entries[1], from[1], to.1)?];
            map_array(to, offsets.clone(), columns, nulls(), Repeated::Last)
        };
        match (from, to) {
            _ if from == to => Ok(array.clone()),
            (Void, _) | (_, Void) => Ok(new_null_array(&to.arrow(), array.len())),
            (Array(from), Array(to)) => {
                let list = array.as_list::<i32>();
                list_array(to, list.offsets().clone(), self.apply(list.values(), from, to)?, nulls())
            }
            (Map(from_key, from_value), Map(key, value)) => {
                map(array.as_map().offsets(), array.as_map().entries().columns(), [from_key, from_value], (key, value))
            }
            // Older Parquet writers stored a map as a list of pairs.
            (Array(pair), Map(key, value))
                if let Struct(fields) = &**pair
                    && let [from_key, from_value, ..] = &fields[..] =>
            {
                let list = array.as_list::<i32>();
                map(list.offsets(), list.values().as_struct().columns(), [&from_key.ty, &from_value.ty], (key, value))
            }
            (Struct(from), Struct(to)) => self.members(array.as_struct(), from, to),
            (Union(from), Union(to)) if from.len() <= to.len() => {
                let (from, to) = (HiveType::union_as_struct(from), HiveType::union_as_struct(to));
                self.members(array.as_struct(), &from, &to)
            }
            // In Parquet, a list of one-field structs can look like a list of that field.
            (_, Struct(fields))
                if let [only] = &fields[..]
                    && self.rules == Rules::Parquet =>
            {
                struct_array(fields, vec![self.apply(array, from, &only.ty)?], nulls(), array.len())
            }
            _ if from.is_primitive() && to.is_primitive() => {
                self.primitive(array, from, to).map_err(|_| mismatch(from, to))
            }
            _ => Err(mismatch(from, to)),
        }
    }

    fn members(self, array: &StructArray, from: &[Field], to: &[Field]) -> Result<ArrayRef> {
        let names = from.iter().map(|field| &field.name[..]).collect_vec();
        let member = |(position, field): (usize, &Field)| match self.matching.find(&names, position, &field.name) {
            Some(found) => self.apply(array.column(found), &from[found].ty, &field.ty),
            None => Ok(new_null_array(&field.ty.arrow(), array.len())),
        };
        struct_array(to, to.iter().enumerate().map(member).try_collect()?, array.nulls().cloned(), array.len())
    }

    fn cast(self, array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
        functions::cast_array(array, from, to, self.env)
    }

    fn strings(self, strings: StringViewArray, to: &HiveType) -> Result<ArrayRef> {
        self.apply(&(Arc::new(strings) as ArrayRef), &HiveType::String, to)
    }

    fn by_way_of(self, array: &ArrayRef, from: &HiveType, step: &HiveType, to: &HiveType) -> Result<ArrayRef> {
        self.apply(&self.apply(array, from, step)?, step, to)
    }

    fn primitive(self, array: &ArrayRef, from: &HiveType, to: &HiveType) -> Result<ArrayRef> {
        use HiveType::*;
        if self.rules == Rules::Orc
            && let Some(converted) = self.as_orc_does(array, from, to)
        {
            return converted;
        }
        match (from, to) {
            (Binary, _) | (_, Binary) if !from.is_text() && !to.is_text() => self.by_way_of(array, from, &String, to),
            (Decimal(_, 1..), _) if to.is_text() && self.rules != Rules::Cast => {
                let padded = text::result_text(array, from, &self.env.zone);
                self.strings(
                    padded.iter().map(|text| Some(text?.trim_end_matches('0').trim_end_matches('.'))).collect(),
                    to,
                )
            }
            (Boolean, _) if to.is_text() && self.rules == Rules::Parquet => {
                self.strings(text::result_text(array, from, &self.env.zone), to)
            }
            (Timestamp, TinyInt | SmallInt | Int) => self.by_way_of(array, from, &BigInt, to),
            _ if self.rules == Rules::Cast || !to.is_integer() || *from == Boolean => self.cast(array, from, to),
            _ if from.is_integer() || from.is_floating() => Ok(cast(array, &to.arrow())?),
            (Decimal(..), BigInt) if self.rules == Rules::Parquet => {
                let whole = self.cast(array, from, to)?;
                Ok(nullif(&whole, &neq(array, &self.cast(&whole, to, from)?)?)?)
            }
            (_, BigInt) => self.cast(array, from, to),
            _ => self.by_way_of(array, from, &BigInt, to),
        }
    }

    fn as_orc_does(self, array: &ArrayRef, from: &HiveType, to: &HiveType) -> Option<Result<ArrayRef>> {
        use HiveType::*;
        Some(match (from, to) {
            (Float, _) if to.is_text() || matches!(to, Decimal(..) | Timestamp) => {
                self.by_way_of(array, from, &Double, to)
            }
            (Binary, _) if to.is_text() => {
                let hexadecimal = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).join(" ");
                self.strings(array.as_binary_view().iter().map(|bytes| bytes.map(hexadecimal)).collect(), to)
            }
            (_, Boolean) if from.is_floating() || from.is_text() => self.by_way_of(array, from, &BigInt, to),
            (Double, Timestamp) => Ok(from_millis(
                array
                    .as_primitive::<Float64Type>()
                    .iter()
                    .map(|seconds| Some(seconds.filter(|it| !it.is_nan())? * 1e3).map(|it| it.round() as i64)),
            )),
            (_, Timestamp) if from.is_integer() || *from == Boolean => self.cast(array, from, &BigInt).map(|seconds| {
                from_millis(seconds.as_primitive::<Int64Type>().iter().map(|seconds| Some(seconds?.wrapping_mul(1000))))
            }),
            _ => return None,
        })
    }
}

fn from_millis(millis: impl Iterator<Item = Option<i64>>) -> ArrayRef {
    let years = i128::from(text::days_from_civil(0, 1, 1)) * NANOS_PER_DAY
        ..i128::from(text::days_from_civil(10_000, 1, 1)) * NANOS_PER_DAY;
    let nanos = millis.map(|millis| Some(i128::from(millis?) * 1_000_000).filter(|nanos| years.contains(nanos)));
    Arc::new(nanos.collect::<PrimitiveArray<Decimal128Type>>().with_data_type(NANOS_TYPE))
}

fn mismatch(from: &HiveType, to: &HiveType) -> Error {
    Error::execution(format!("the file holds {from}, which cannot be read as {to}"))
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
