//! Variance, covariance and regression, from running means and sums of squared deviations. Unlike sums of squares,
//! these lose no precision when the values are large and close together.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StructArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use common::{Batch, Field, HiveType, Result};

use super::fold::{each_row, grown, taken};
use super::{Accumulator, Bound};
use crate::registry::{Call, Param};
use crate::vector;

/// What is known of a set of (y, x) pairs; `xx`, `yy` and `xy` sum products of deviations from the means.
#[derive(Clone, Copy)]
pub(super) struct Pairs {
    pub count: f64,
    pub mean_x: f64,
    pub xx: f64,
    pub mean_y: f64,
    pub yy: f64,
    pub xy: f64,
}

impl Pairs {
    pub fn slope(self) -> Option<f64> {
        (self.xx != 0.0).then(|| self.xy / self.xx)
    }
}

/// The order in which states hold the fields of [`Pairs`]. One variable needs only the first three.
const FIELDS: [&str; 6] = ["count", "mean_x", "xx", "mean_y", "yy", "xy"];

/// `finish` gets the count, which is not zero, and the sum of squared deviations.
pub(super) fn variance(call: &mut Call, finish: fn(f64, f64) -> Option<f64>) -> Result<Bound> {
    bind(call, 1, move |[count, _, xx]| finish(count, xx))
}

/// `finish` gets at least one pair.
pub(super) fn bivariate(call: &mut Call, finish: fn(Pairs) -> Option<f64>) -> Result<Bound> {
    bind(call, 2, move |[count, mean_x, xx, mean_y, yy, xy]| finish(Pairs { count, mean_x, xx, mean_y, yy, xy }))
}

fn bind<const N: usize>(
    call: &mut Call,
    variables: usize,
    finish: impl Fn([f64; N]) -> Option<f64> + Send + 'static,
) -> Result<Bound> {
    call.arity(variables..=variables)?;
    for index in 0..variables {
        if *call.ty(index) == HiveType::Timestamp {
            call.cast(index, &HiveType::Double)
        } else {
            call.expect(index, Param::Double)
        }?;
    }
    let state = HiveType::Struct(state_fields(N));
    Ok(Bound::new(HiveType::Double, state, Moments { groups: Vec::new(), finish: Box::new(finish) }))
}

fn state_fields(count: usize) -> Vec<Field> {
    FIELDS[..count].iter().map(|name| Field::new(*name, HiveType::Double)).collect()
}

struct Moments<const N: usize> {
    groups: Vec<[f64; N]>,
    finish: Box<dyn Fn([f64; N]) -> Option<f64> + Send>,
}

/// Adds the set `new`, which is not empty, to `all`.
#[inline]
fn combine<const N: usize>(all: &mut [f64; N], new: [f64; N]) {
    let (all, new) = (&mut all[..], &new[..]);
    let share = new[0] / (all[0] + new[0]);
    let (weight, dx) = (all[0] * share, new[1] - all[1]);
    all[0] += new[0];
    all[1] += dx * share;
    all[2] += new[2] + dx * weight * dx;
    if N == FIELDS.len() {
        let dy = new[3] - all[3];
        all[3] += dy * share;
        all[4] += new[4] + dy * weight * dy;
        all[5] += new[5] + dx * weight * dy;
    }
}

impl<const N: usize> Accumulator for Moments<N> {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        let (y, x) = (&args.columns[0], &args.columns[args.columns.len() - 1]);
        let (nulls, y, x) =
            (NullBuffer::union(y.nulls(), x.nulls()), vector::values::<f64>(y), vector::values::<f64>(x));
        let all = grown(&mut self.groups, group_count, [0.0; N]);
        each_row(args.rows, nulls.as_ref(), groups, |row, group| {
            let one = [1.0, x[row], 0.0, y[row], 0.0, 0.0];
            combine(&mut all[group], std::array::from_fn(|field| one[field]));
        });
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        let fields: [&[f64]; N] = std::array::from_fn(|field| vector::values(states.as_struct().column(field)));
        let all = grown(&mut self.groups, group_count, [0.0; N]);
        each_row(states.len(), states.nulls(), groups, |row, group| {
            if fields[0][row] > 0.0 {
                combine(&mut all[group], fields.map(|field| field[row]));
            }
        });
        Ok(())
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        let all = taken(&mut self.groups, group_count, [0.0; N]);
        let column =
            |field| vector::array(&DataType::Float64, all.iter().map(|it| it[field]).collect::<Vec<f64>>(), None);
        Ok(Arc::new(StructArray::try_new(
            HiveType::struct_fields(&state_fields(N)),
            (0..N).map(column).collect(),
            None,
        )?))
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        let all = taken(&mut self.groups, group_count, [0.0; N]);
        let result = |group: usize| if all[group][0] > 0.0 { (self.finish)(all[group]) } else { None };
        let (values, nulls) = vector::collect_optional(group_count, result);
        Ok(vector::array(&DataType::Float64, values, nulls))
    }

    fn memory(&self) -> usize {
        self.groups.capacity() * size_of::<[f64; N]>()
    }
}
