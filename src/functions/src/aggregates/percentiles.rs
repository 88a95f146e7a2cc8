//! Exact percentiles: all values are collected, and the wanted ones selected without a full sort.

use arrow::array::{ArrayRef, AsArray};
use common::{Batch, HiveType, Result, Value};

use super::collect::Collection;
use super::{Accumulator, Bound};
use crate::registry::{Args, Call, Param};
use crate::vector;

/// The percentiles that a call asks for: one, or an array.
#[derive(Clone)]
pub(super) struct Fractions {
    pub values: Vec<f64>,
    pub ty: HiveType,
}

impl Fractions {
    /// Reads the second argument. If it is NULL, so is the result.
    pub fn of(call: &mut Call) -> Result<Self> {
        match call.ty(1) {
            HiveType::Array(_) => call.cast(1, &HiveType::array(HiveType::Double))?,
            _ => call.expect(1, Param::Double)?,
        }
        let values = match call.required_constant(1)? {
            Value::Null => Some(Vec::new()),
            Value::List(items) => items.iter().map(Value::as_float).collect(),
            one => one.as_float().map(|one| vec![one]),
        };
        match values {
            Some(values) if values.iter().all(|it| (0.0..=1.0).contains(it)) => {
                Ok(Self { values, ty: call.ty(1).clone() })
            }
            _ => Err(call.wrong("Percentile value must be within the range of 0 to 1.")),
        }
    }

    pub fn answer(&self, mut percentile: impl FnMut(f64) -> f64) -> Value {
        match (&self.ty, &self.values[..]) {
            (_, []) => Value::Null,
            (HiveType::Double, &[fraction]) => Value::Float(percentile(fraction)),
            _ => Value::List(self.values.iter().map(|&fraction| Value::Float(percentile(fraction))).collect()),
        }
    }
}

/// The arguments are the value, the fractions, and optionally whether WITHIN GROUP said DESC.
pub(super) fn bind(call: &mut Call, interpolate: bool) -> Result<Bound> {
    call.signature(&[Param::Double, Param::Any, Param::Boolean], 2)?;
    let fractions = Fractions::of(call)?;
    let descending = call.args.len() == 3 && call.required_constant(2)?.as_bool() == Some(true);
    let (result, values) = (fractions.ty.clone(), Collection::new(HiveType::Double, false));
    Ok(Bound::new(
        result,
        HiveType::array(HiveType::Double),
        Percentiles { values, fractions, interpolate, descending },
    ))
}

struct Percentiles {
    values: Collection,
    fractions: Fractions,
    interpolate: bool,
    descending: bool,
}

impl Percentiles {
    fn select(&self, values: &mut [f64], fraction: f64) -> f64 {
        let order = |a: &f64, b: &f64| if self.descending { b.total_cmp(a) } else { a.total_cmp(b) };
        let position = (values.len() - 1) as f64 * fraction;
        let position = if self.interpolate { position } else { position.ceil() };
        let (_, &mut lower, later) = values.select_nth_unstable_by(position as usize, order);
        match later.iter().copied().min_by(order) {
            Some(higher) if position.fract() > 0.0 && higher != lower => {
                (position.ceil() - position) * lower + position.fract() * higher
            }
            _ => lower,
        }
    }
}

impl Accumulator for Percentiles {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.values.update(args, groups, group_count)
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.values.merge(states, groups, group_count)
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.values.take_states(group_count)
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        let lists = self.values.take_states(group_count)?;
        let (offsets, all) = (lists.as_list::<i32>().offsets(), crate::comparable(lists.as_list::<i32>().values()));
        let mut values = Vec::new();
        Args { values: &[], rows: group_count }.collect(&self.fractions.ty, |group| {
            vector::values::<f64>(&all)[offsets[group] as usize..offsets[group + 1] as usize].clone_into(&mut values);
            Ok(if values.is_empty() { Value::Null } else { self.fractions.answer(|it| self.select(&mut values, it)) })
        })
    }

    fn memory(&self) -> usize {
        self.values.memory()
    }
}
