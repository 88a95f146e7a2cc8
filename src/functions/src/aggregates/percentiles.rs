//! Exact percentiles: all values are collected, and the wanted ones selected without a full sort.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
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
    let (result, percentile) = (fractions.ty.clone(), Percentile { fractions, interpolate, descending });
    let accumulator = Percentiles { values: Collection::new(HiveType::Double, false), percentile: percentile.clone() };
    let bound = Bound::new(result, HiveType::array(HiveType::Double), accumulator);
    Ok(Bound { sliding: Some(Box::new(move |args, frames| percentile.slide(&args.columns[0], frames))), ..bound })
}

#[derive(Clone)]
struct Percentile {
    fractions: Fractions,
    interpolate: bool,
    descending: bool,
}

impl Percentile {
    /// The result for `count` values, of which `nth` gives any in ascending order.
    fn answer(&self, count: usize, mut nth: impl FnMut(usize) -> f64) -> Value {
        if count == 0 {
            return Value::Null;
        }
        let mut at = |place: f64| nth(if self.descending { count - 1 - place as usize } else { place as usize });
        self.fractions.answer(|fraction| {
            let position = (count - 1) as f64 * fraction;
            let higher = at(position.ceil());
            let lower = if self.interpolate && position.fract() > 0.0 { at(position) } else { higher };
            if lower == higher { lower } else { (position.ceil() - position) * lower + position.fract() * higher }
        })
    }

    /// Ranks all values once, and keeps the ranks that are in the moving frame.
    fn slide(&self, array: &ArrayRef, frames: &[Range<u32>]) -> Result<ArrayRef> {
        let array = crate::comparable(array);
        let values = vector::values::<f64>(&array);
        let mut sorted: Vec<_> = (0..values.len()).filter(|&row| array.is_valid(row)).collect();
        sorted.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
        let mut ranks = vec![None; values.len()];
        sorted.iter().zip(0u32..).for_each(|(&row, rank)| ranks[row] = Some(rank));
        let (mut present, mut held) = (RankSet { nodes: vec![0; sorted.len() + 1], count: 0 }, 0..0);
        Args { values: &[], rows: frames.len() }.collect(&self.fractions.ty, |frame| {
            let (start, end) = (frames[frame].start as usize, frames[frame].end as usize);
            ranks[held.end..end].iter().flatten().for_each(|&rank| present.change(rank, 1));
            ranks[held.start..start].iter().flatten().for_each(|&rank| present.change(rank, -1));
            held = start..end;
            Ok(self.answer(present.count as usize, |place| values[sorted[present.nth(place)]]))
        })
    }
}

/// A set of small numbers that finds its nth member in logarithmic time: a Fenwick tree of counts.
struct RankSet {
    nodes: Vec<i32>,
    count: i32,
}

impl RankSet {
    fn change(&mut self, rank: u32, by: i32) {
        self.count += by;
        let mut node = rank as usize + 1;
        while let Some(count) = self.nodes.get_mut(node) {
            *count += by;
            node += node & node.wrapping_neg();
        }
    }

    fn nth(&self, place: usize) -> usize {
        let (mut rank, mut left) = (0, place as i32);
        for step in (0..=self.nodes.len().ilog2()).rev().map(|level| 1 << level) {
            if let Some(count) = self.nodes.get(rank + step).filter(|&&count| count <= left) {
                (rank, left) = (rank + step, left - count);
            }
        }
        rank
    }
}

struct Percentiles {
    values: Collection,
    percentile: Percentile,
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
        Args { values: &[], rows: group_count }.collect(&self.percentile.fractions.ty, |group| {
            vector::values::<f64>(&all)[offsets[group] as usize..offsets[group + 1] as usize].clone_into(&mut values);
            Ok(self.percentile.answer(values.len(), |place| *values.select_nth_unstable_by(place, f64::total_cmp).1))
        })
    }

    fn memory(&self) -> usize {
        self.values.memory()
    }
}
