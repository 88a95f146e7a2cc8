//! count, sum and avg.

use std::ops::Add;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, i256};
use common::{Batch, Field, HiveType, MAX_PRECISION, Result};
use plan::Expr;

use super::fold::{MASKED_GROUPS, Seen, fold, grown, masked_counts, masked_sums, taken, without_nulls};
use super::{Accumulator, Bound, Combination};
use crate::casts::decimal::{checked_array, divide_rounding, narrow_values, power, wide_values};
use crate::operators::{divide_wide, wide_power};
use crate::registry::{Call, Param};
use crate::vector;

fn additive(result: HiveType, state: HiveType, accumulator: impl Accumulator + 'static) -> Result<Bound> {
    Ok(Bound { combination: Combination::Sum, ..Bound::new(result, state, accumulator) })
}

pub(super) fn count(_: &mut Call) -> Result<Bound> {
    additive(HiveType::BigInt, HiveType::BigInt, Count::default())
}

/// Leaves decimals, and integers if asked, and makes any other number a double.
fn summand(call: &mut Call, keep_integers: bool) -> Result<Totals> {
    call.arity(1..=1)?;
    Ok(match *call.ty(0) {
        HiveType::Decimal(_, scale) => Totals::Decimals { totals: Vec::new(), scale, any_wide: false },
        ref ty if ty.is_integer() && keep_integers => Totals::Integers(Vec::new()),
        ref ty => {
            if *ty == HiveType::Timestamp { call.cast(0, &HiveType::Double) } else { call.expect(0, Param::Double) }?;
            Totals::Doubles(Vec::new())
        }
    })
}

pub(super) fn sum(call: &mut Call) -> Result<Bound> {
    let totals = summand(call, true)?;
    let result = match *call.ty(0) {
        HiveType::Decimal(precision, scale) => HiveType::Decimal((precision + 10).min(MAX_PRECISION), scale),
        _ => totals.ty(),
    };
    additive(result.clone(), totals.ty(), Sum { totals, seen: Seen::default(), result })
}

pub(super) fn average(call: &mut Call) -> Result<Bound> {
    let totals = summand(call, false)?;
    let result = match *call.ty(0) {
        HiveType::Decimal(precision, scale) => {
            let more = 4.min(MAX_PRECISION - precision);
            HiveType::Decimal(precision + more, scale + more)
        }
        _ => HiveType::Double,
    };
    let state = vec![Field::new("sum", totals.ty()), Field::new("count", HiveType::BigInt)];
    additive(
        result.clone(),
        HiveType::Struct(state.clone()),
        Average { totals, count: Count::default(), result, state },
    )
}

/// The average of one of two arguments, over the rows in which the other is not NULL.
pub(super) fn average_of_pairs(call: &mut Call, wanted: usize) -> Result<Bound> {
    call.arity(2..=2)?;
    let paired = Expr::predicate("isnotnull", vec![call.args.remove(1 - wanted)]);
    call.args = vec![crate::case(vec![(paired, call.args.remove(0))], None, call.env)?];
    call.name = "avg";
    average(call)
}

#[derive(Default)]
struct Count(Vec<i64>);

impl Count {
    /// Counts every row and takes the NULLs off again, since they are few.
    fn add_rows(&mut self, rows: usize, nulls: Option<&NullBuffer>, groups: Option<&[u32]>, group_count: usize) {
        let counts = grown(&mut self.0, group_count, 0);
        match (groups, nulls) {
            (None, _) => {
                counts.iter_mut().take(1).for_each(|it| *it += (rows - nulls.map_or(0, |it| it.null_count())) as i64)
            }
            (Some(groups), nulls) => {
                if counts.len() <= MASKED_GROUPS {
                    counts.iter_mut().zip(masked_counts(groups)).for_each(|(count, more)| *count += more);
                } else {
                    fold(counts, Some(groups), groups, 0, |count, _| count + 1, i64::add);
                }
                if let Some(nulls) = nulls {
                    (!nulls.inner()).set_indices().for_each(|row| counts[groups[row] as usize] -= 1);
                }
            }
        }
    }
}

impl Accumulator for Count {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        let nulls =
            args.columns.iter().fold(None, |all, it| NullBuffer::union(all.as_ref(), it.logical_nulls().as_ref()));
        self.add_rows(args.rows, nulls.as_ref(), groups, group_count);
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        add_integers(grown(&mut self.0, group_count, 0), groups, states);
        Ok(())
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        Ok(vector::array(&DataType::Int64, taken(&mut self.0, group_count, 0), None))
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.take_states(group_count)
    }

    fn memory(&self) -> usize {
        self.0.capacity() * size_of::<i64>()
    }
}

fn add_integers(totals: &mut [i64], groups: Option<&[u32]>, array: &ArrayRef) {
    let values = without_nulls(narrow_values(array).expect("at most 64 bits wide"), array.nulls(), 0);
    add_wrapping(totals, groups, &values);
}

fn add_wrapping(totals: &mut [i64], groups: Option<&[u32]>, values: &[i64]) {
    match groups {
        Some(groups) if totals.len() <= MASKED_GROUPS => {
            totals
                .iter_mut()
                .zip(masked_sums(values, groups))
                .for_each(|(total, sum)| *total = total.wrapping_add(sum));
        }
        _ => fold(totals, groups, values, 0, i64::wrapping_add, i64::wrapping_add),
    }
}

/// With few groups, a batch whose sums cannot leave 64 bits is added up in those first.
fn add_widening(totals: &mut [i128], groups: Option<&[u32]>, values: &[i64]) {
    if totals.len() <= MASKED_GROUPS && vector::magnitude_bits(values) + (values.len() + 1).ilog2() + 1 < i64::BITS {
        let sums = &mut [0; MASKED_GROUPS][..totals.len()];
        add_wrapping(sums, groups, values);
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += i128::from(*sum));
    } else {
        fold(totals, groups, values, 0, |total, value| total + i128::from(value), i128::add);
    }
}

/// A sum that has overflowed stays at `i128::MAX`, which is beyond every decimal type and so ends as NULL.
#[inline]
pub(crate) fn add_decimals(a: i128, b: i128) -> i128 {
    if a == i128::MAX || b == i128::MAX { i128::MAX } else { a.checked_add(b).unwrap_or(i128::MAX) }
}

enum Totals {
    Integers(Vec<i64>),
    Doubles(Vec<f64>),
    /// Until `any_wide`, every value has fitted 64 bits, so that no total can overflow.
    Decimals {
        totals: Vec<i128>,
        scale: u8,
        any_wide: bool,
    },
}

impl Totals {
    fn ty(&self) -> HiveType {
        match *self {
            Self::Integers(_) => HiveType::BigInt,
            Self::Doubles(_) => HiveType::Double,
            Self::Decimals { scale, .. } => HiveType::Decimal(MAX_PRECISION, scale),
        }
    }

    fn add(&mut self, array: &ArrayRef, groups: Option<&[u32]>, group_count: usize) {
        match self {
            Self::Integers(totals) => add_integers(grown(totals, group_count, 0), groups, array),
            Self::Doubles(totals) => {
                let values = without_nulls(vector::values::<f64>(array), array.nulls(), 0.0);
                fold(grown(totals, group_count, 0.0), groups, &values, 0.0, f64::add, f64::add);
            }
            Self::Decimals { totals, any_wide, .. } => {
                let totals = grown(totals, group_count, 0);
                if !*any_wide && let Some(values) = narrow_values(array) {
                    add_widening(totals, groups, &without_nulls(values, array.nulls(), 0));
                } else {
                    *any_wide = true;
                    let values = without_nulls(wide_values(array), array.nulls(), 0);
                    fold(totals, groups, &values, 0, add_decimals, add_decimals);
                }
            }
        }
    }

    fn take(&mut self, group_count: usize, nulls: Option<NullBuffer>) -> ArrayRef {
        let ty = self.ty().arrow();
        match self {
            Self::Integers(totals) => vector::array(&ty, taken(totals, group_count, 0), nulls),
            Self::Doubles(totals) => vector::array(&ty, taken(totals, group_count, 0.0), nulls),
            Self::Decimals { totals, .. } => vector::array(&ty, taken(totals, group_count, 0), nulls),
        }
    }

    fn memory(&self) -> usize {
        match self {
            Self::Integers(totals) => totals.capacity() * size_of::<i64>(),
            Self::Doubles(totals) => totals.capacity() * size_of::<f64>(),
            Self::Decimals { totals, .. } => totals.capacity() * size_of::<i128>(),
        }
    }
}

struct Sum {
    totals: Totals,
    seen: Seen,
    result: HiveType,
}

impl Accumulator for Sum {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.merge(&args.columns[0], groups, group_count)
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.totals.add(states, groups, group_count);
        self.seen.mark(states.len(), states.nulls(), groups, group_count);
        Ok(())
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        Ok(self.totals.take(group_count, self.seen.take(group_count)))
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        match (&mut self.totals, &self.result) {
            (Totals::Decimals { totals, .. }, &HiveType::Decimal(precision, scale)) => {
                Ok(checked_array(taken(totals, group_count, 0), self.seen.take(group_count).as_ref(), precision, scale))
            }
            _ => self.take_states(group_count),
        }
    }

    fn memory(&self) -> usize {
        self.totals.memory() + self.seen.memory()
    }
}

struct Average {
    totals: Totals,
    count: Count,
    result: HiveType,
    state: Vec<Field>,
}

impl Accumulator for Average {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.totals.add(&args.columns[0], groups, group_count);
        self.count.update(args, groups, group_count)
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.totals.add(states.as_struct().column(0), groups, group_count);
        self.count.merge(states.as_struct().column(1), groups, group_count)
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        let columns = vec![self.totals.take(group_count, None), self.count.take_states(group_count)?];
        Ok(Arc::new(StructArray::try_new(HiveType::struct_fields(&self.state), columns, None)?))
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        let (totals, counts) = (self.totals.take(group_count, None), taken(&mut self.count.0, group_count, 0));
        let nulls = vector::restrict(None, vector::pack(&counts, |count| count > 0));
        let (&HiveType::Decimal(precision, scale), &Totals::Decimals { scale: from, .. }) =
            (&self.result, &self.totals)
        else {
            let means = vector::zip(vector::values(&totals), &counts, |total: f64, count| total / count as f64);
            return Ok(vector::array(&DataType::Float64, means, nulls));
        };
        let mean = |(&total, &count): (&i128, &i64)| match total {
            _ if count == 0 || total == i128::MAX => None,
            _ if total.unsigned_abs() >> 96 == 0 => Some(divide_rounding(total * power(scale - from), count.into())),
            _ => divide_wide(i256::from_i128(total) * wide_power(scale - from), count.into())?.to_i128(),
        };
        let means = vector::values(&totals).iter().zip(&counts).map(|pair| mean(pair).unwrap_or(i128::MAX));
        Ok(checked_array(means.collect(), nulls.as_ref(), precision, scale))
    }

    fn memory(&self) -> usize {
        self.totals.memory() + self.count.memory()
    }
}
