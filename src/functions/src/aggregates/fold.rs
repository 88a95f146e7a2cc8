//! The inner loop of count, sum, avg, min and max.

use std::borrow::Cow;

use arrow::buffer::NullBuffer;

use crate::vector::{self, vectorized};

/// With up to this many groups, neighbouring rows often share one, and each would wait for the store before it.
const FEW_GROUPS: usize = 32;
/// How many partial totals a group then gets, which rows take in turn.
const LANES: usize = 4;
/// Below this many rows, partial totals are not worth setting up.
const MANY_ROWS: usize = 256;

/// Adds each value to its group's total. `combine` joins two totals, and `empty` is that of no values.
#[inline]
pub fn fold<T: Copy, V: Copy>(
    totals: &mut [T],
    groups: Option<&[u32]>,
    values: &[V],
    empty: T,
    add: impl Fn(T, V) -> T,
    combine: impl Fn(T, T) -> T,
) {
    let (chunks, rest) = if values.len() >= MANY_ROWS { values.as_chunks::<LANES>() } else { (&[][..], values) };
    let Some(groups) = groups else {
        let mut lanes = [empty; LANES];
        for chunk in chunks {
            lanes = std::array::from_fn(|lane| add(lanes[lane], chunk[lane]));
        }
        if let Some(total) = totals.first_mut() {
            *total = rest.iter().copied().fold(lanes.into_iter().fold(*total, combine), add);
        }
        return;
    };
    let mut done = 0;
    if totals.len() <= FEW_GROUPS && !chunks.is_empty() {
        let mut lanes = [[empty; FEW_GROUPS]; LANES];
        for (groups, chunk) in groups.as_chunks::<LANES>().0.iter().zip(chunks) {
            for lane in 0..LANES {
                let total = &mut lanes[lane][groups[lane] as usize % FEW_GROUPS];
                *total = add(*total, chunk[lane]);
            }
        }
        for (group, total) in totals.iter_mut().enumerate() {
            *total = lanes.iter().fold(*total, |total, lane| combine(total, lane[group]));
        }
        done = chunks.len() * LANES;
    }
    for (&group, &value) in groups[done..].iter().zip(&values[done..]) {
        let total = &mut totals[group as usize];
        *total = add(*total, value);
    }
}

/// Up to this many groups, adding every row to every group under a mask beats finding each row's total.
pub const MASKED_GROUPS: usize = 8;

vectorized! {
    /// Wrapping sums for the four groups from `first` on.
    fn sum_four(values: &[i64], groups: &[u32], first: u32) -> [i64; 4] {
        let mut sums = [0i64; 4];
        for (&value, &group) in values.iter().zip(groups) {
            for (offset, sum) in sums.iter_mut().enumerate() {
                *sum = sum.wrapping_add(value & -i64::from(group == first + offset as u32));
            }
        }
        sums
    }

    fn count_four(groups: &[u32], first: u32) -> [u32; 4] {
        let mut counts = [0u32; 4];
        for &group in groups {
            for (offset, count) in counts.iter_mut().enumerate() {
                *count = count.wrapping_add(u32::from(group == first + offset as u32));
            }
        }
        counts
    }
}

/// The wrapping sum of each group in turn, for at most [`MASKED_GROUPS`].
pub fn masked_sums<'a>(values: &'a [i64], groups: &'a [u32]) -> impl Iterator<Item = i64> + 'a {
    (0..).step_by(4).flat_map(|first| sum_four(values, groups, first))
}

/// The rows of each group in turn, for at most [`MASKED_GROUPS`].
pub fn masked_counts(groups: &[u32]) -> impl Iterator<Item = i64> + '_ {
    (0..).step_by(4).flat_map(|first| count_four(groups, first)).map(i64::from)
}

/// The values with `neutral` in place of each NULL, so that the loop over them need not look.
pub fn without_nulls<'a, V: Copy>(
    values: impl Into<Cow<'a, [V]>>,
    nulls: Option<&NullBuffer>,
    neutral: V,
) -> Cow<'a, [V]> {
    let mut values = values.into();
    if let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) {
        let values = values.to_mut();
        (!nulls.inner()).set_indices().for_each(|row| values[row] = neutral);
    }
    values
}

/// Visits each row that is not NULL, with its group.
#[inline]
pub fn each_row(rows: usize, nulls: Option<&NullBuffer>, groups: Option<&[u32]>, mut visit: impl FnMut(usize, usize)) {
    for row in (0..rows).filter(|&row| nulls.is_none_or(|nulls| nulls.is_valid(row))) {
        visit(row, groups.map_or(0, |groups| groups[row] as usize));
    }
}

/// Which groups have had a value. The others' result is NULL.
#[derive(Default)]
pub struct Seen {
    seen: Vec<bool>,
    /// All groups before this one have. Usually that is every group but a batch's new ones.
    first_unseen: usize,
}

impl Seen {
    pub fn mark(&mut self, rows: usize, nulls: Option<&NullBuffer>, groups: Option<&[u32]>, group_count: usize) {
        if self.first_unseen >= group_count {
            return;
        }
        self.seen.resize(group_count, false);
        // Groups known to be seen all mark the last of them, which keeps the writes in the cache.
        let (seen, floor) = (&mut self.seen[..], self.first_unseen.saturating_sub(1));
        match (groups, nulls) {
            (None, _) => seen[0] |= rows > nulls.map_or(0, NullBuffer::null_count),
            (Some(groups), None) => groups.iter().for_each(|&group| seen[floor.max(group as usize)] = true),
            (Some(groups), Some(nulls)) => {
                nulls.valid_indices().for_each(|row| seen[floor.max(groups[row] as usize)] = true)
            }
        }
        self.first_unseen += seen[self.first_unseen..].iter().take_while(|&&seen| seen).count();
    }

    pub fn take(&mut self, group_count: usize) -> Option<NullBuffer> {
        let Self { mut seen, first_unseen } = std::mem::take(self);
        seen.resize(group_count, false);
        (first_unseen < group_count).then(|| vector::pack(&seen, |seen| seen).into())
    }

    pub fn memory(&self) -> usize {
        self.seen.capacity()
    }
}

/// The vector, grown to `group_count`.
pub fn grown<T: Clone>(totals: &mut Vec<T>, group_count: usize, empty: T) -> &mut [T] {
    if totals.len() < group_count {
        totals.resize(group_count, empty);
    }
    totals
}

/// The vector, of exactly `group_count` items, leaving it empty.
pub fn taken<T: Clone>(totals: &mut Vec<T>, group_count: usize, empty: T) -> Vec<T> {
    totals.resize(group_count, empty);
    std::mem::take(totals)
}
