//! Any aggregate over any frame, without visiting each frame's rows.
//!
//! Rows with the same frame share one result. Frames that do not overlap are just groups. For the others, each row
//! first becomes a state of the aggregate. Sums and extremes then slide over those in constant time for each row.
//! Other states go into a segment tree, of which a frame merges at most two nodes from each level.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, StructArray, UInt32Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{concat, take};
use arrow::datatypes::{ArrowNativeType, DataType};
use arrow::row::{RowConverter, SortField};
use common::{Batch, HiveType, Result};
use hashbrown::HashMap;
use itertools::Itertools;
use plan::{FrameBound, WindowFunction};

use super::frames::Layout;
use crate::aggregates::{Accumulator, Bound, Combination, add_decimals};
use crate::comparable::{comparable, comparator};
use crate::operators::Comparison;
use crate::registry::Args;
use crate::vector;

/// About how many rows' worth of states are held at once, where a state grows with its frame.
const ROWS_AT_ONCE: usize = 1 << 20;

type Frames<'a> = &'a [Range<u32>];

pub(super) fn evaluate(args: &Args, layout: &Layout, function: &WindowFunction, mut bound: Bound) -> Result<ArrayRef> {
    let mut args = Batch::new((0..args.values.len()).map(|index| args.array(index)).collect(), args.rows);
    once_for_each(layout.frames(&function.frame)?, |frames| {
        if function.distinct && !args.columns.is_empty() {
            let ids = value_ids(&args)?;
            if function.name == "count" {
                return Ok(count_distinct(&args, &ids, frames));
            } else if function.frame.start != FrameBound::UnboundedPreceding {
                return over_distinct_rows(&args, &ids, frames, &mut *bound.accumulator);
            }
            args.columns[0] = without_repeats(&args.columns[0], &ids, layout)?;
        }
        over_frames(&args, frames, &mut bound)
    })
}

/// One result for each row, from one for each different frame.
pub(super) fn once_for_each(
    mut frames: Vec<Range<u32>>,
    results: impl FnOnce(Frames) -> Result<ArrayRef>,
) -> Result<ArrayRef> {
    let (mut numbers, mut number) = (vec![0u32; frames.len()], 0);
    for (slot, pair) in numbers[1..].iter_mut().zip(frames.windows(2)) {
        number += u32::from(pair[0] != pair[1]);
        *slot = number;
    }
    frames.dedup();
    let results = results(&frames)?;
    Ok(if frames.len() == numbers.len() { results } else { take(&results, &UInt32Array::from(numbers), None)? })
}

fn over_frames(args: &Batch, frames: Frames, bound: &mut Bound) -> Result<ArrayRef> {
    let accumulator = &mut *bound.accumulator;
    let tiles = frames[0].start == 0 && frames.windows(2).all(|pair| pair[0].end == pair[1].start);
    if tiles {
        let mut groups = Vec::with_capacity(args.rows);
        frames.iter().zip(0..).for_each(|(frame, number)| groups.resize(frame.end as usize, number));
        accumulator.update(&args.slice(0, groups.len()), Some(&groups), frames.len())?;
        return accumulator.take_results(frames.len());
    } else if let Some(sliding) = &bound.sliding {
        return sliding(args, frames);
    }
    accumulator.update(args, Some(&(0..args.rows as u32).collect_vec()), args.rows)?;
    over_states(accumulator.take_states(args.rows)?, frames, bound)
}

/// The result of each frame, which is a range of `states`.
pub(super) fn over_states(states: ArrayRef, frames: Frames, bound: &mut Bound) -> Result<ArrayRef> {
    let states = match bound.combination {
        Combination::Sum => slide_sums(&states, frames)?,
        Combination::Choice(beats) => slide_choice(&states, frames, beats)?,
        Combination::Other => return merge_tree(states, frames, &mut *bound.accumulator, &bound.state),
    };
    bound.accumulator.merge(&states, Some(&(0..frames.len() as u32).collect_vec()), frames.len())?;
    bound.accumulator.take_results(frames.len())
}

/// Combines the items of each frame. A frame is cut in two: the totals of all suffixes of its earlier part are known,
/// and its later part has one running total. Nothing is ever subtracted, so floating-point sums do not drift.
fn slide<T: Copy>(frames: Frames, item: impl Fn(usize) -> Option<T>, combine: impl Fn(T, T) -> T) -> Vec<Option<T>> {
    let combine = |a: Option<T>, b: Option<T>| a.zip(b).map(|(a, b)| combine(a, b)).or(a).or(b);
    let (mut suffixes, mut cut, mut end, mut running) = (vec![None], 0, 0, None);
    let total = |frame: &Range<u32>| {
        let (start, new_end) = (frame.start as usize, frame.end as usize);
        if start > cut {
            let restarts = start >= end;
            (cut, running) = (if restarts { start } else { end }, None);
            end = cut;
            suffixes.truncate(1);
            for row in (start..cut).rev() {
                suffixes.push(combine(item(row), suffixes[suffixes.len() - 1]));
            }
        }
        running = (end..new_end).fold(running, |total, row| combine(total, item(row)));
        end = new_end;
        combine(suffixes[cut - start], running)
    };
    frames.iter().map(total).collect()
}

fn slide_sums(states: &ArrayRef, frames: Frames) -> Result<ArrayRef> {
    fn sums<T: ArrowNativeType>(states: &ArrayRef, frames: Frames, add: impl Fn(T, T) -> T) -> ArrayRef {
        let (values, nulls) = (vector::values::<T>(states), states.nulls());
        let totals = slide(frames, |row| nulls.is_none_or(|nulls| nulls.is_valid(row)).then(|| values[row]), add);
        let (totals, nulls) = vector::collect_optional(totals.len(), |frame| totals[frame]);
        vector::array(states.data_type(), totals, nulls)
    }
    Ok(match states.data_type() {
        DataType::Int64 => sums(states, frames, i64::wrapping_add),
        DataType::Float64 => sums(states, frames, |a: f64, b| a + b),
        DataType::Struct(fields) => {
            let columns = states.as_struct().columns().iter().map(|column| slide_sums(column, frames)).try_collect()?;
            Arc::new(StructArray::try_new(fields.clone(), columns, None)?)
        }
        _ => sums(states, frames, add_decimals),
    })
}

fn slide_choice(states: &ArrayRef, frames: Frames, beats: Comparison) -> Result<ArrayRef> {
    let (compare, nulls) = (comparator(states, states), states.logical_nulls());
    let item = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(row as u32);
    let choose =
        |a: u32, b: u32| if compare(a as usize, b as usize).is_lt() == (beats == Comparison::Less) { a } else { b };
    Ok(take(states, &UInt32Array::from(slide(frames, item, choose)), None)?)
}

fn merge_tree(
    leaves: ArrayRef,
    frames: Frames,
    accumulator: &mut dyn Accumulator,
    state: &HiveType,
) -> Result<ArrayRef> {
    let widest = frames.iter().map(|frame| frame.len()).max().unwrap_or(0).max(1);
    let mut levels = vec![leaves];
    for level in 0..widest.ilog2() as usize {
        let nodes = levels[level].len();
        accumulator.merge(
            &levels[level],
            Some(&(0..nodes as u32).map(|node| node / 2).collect_vec()),
            nodes.div_ceil(2),
        )?;
        levels.push(accumulator.take_states(nodes.div_ceil(2))?);
    }
    let at_once = if matches!(state, HiveType::Struct(_)) { frames.len() } else { (ROWS_AT_ONCE / widest).max(1) };
    let mut results = Vec::new();
    for frames in frames.chunks(at_once) {
        // Nodes at the left edge going up, then those at the right edge coming down, are a frame's rows in order.
        let (left, right) =
            (levels.iter().enumerate().map(|it| (it, true)), levels.iter().enumerate().rev().map(|it| (it, false)));
        for ((level, states), at_left) in left.chain(right) {
            let node = |frame: &Range<u32>| {
                let (first, end) = (frame.start.div_ceil(1 << level), frame.end >> level);
                (first < end).then(|| if at_left { first } else { end - 1 }).filter(|node| (node % 2 == 1) == at_left)
            };
            let (nodes, groups): (Vec<u32>, Vec<u32>) =
                frames.iter().zip(0..).filter_map(|(frame, number)| Some((node(frame)?, number))).unzip();
            accumulator.merge(&take(states, &UInt32Array::from(nodes), None)?, Some(&groups), frames.len())?;
        }
        results.push(accumulator.take_results(frames.len())?);
    }
    Ok(concat(&results.iter().map(|part| part.as_ref()).collect_vec())?)
}

/// For each row, the first row with the same arguments.
fn value_ids(args: &Batch) -> Result<Vec<u32>> {
    let columns = args.columns.iter().map(comparable).collect_vec();
    let converter =
        RowConverter::new(columns.iter().map(|column| SortField::new(column.data_type().clone())).collect())?;
    let (rows, mut first) = (converter.convert_columns(&columns)?, HashMap::new());
    Ok(rows.iter().zip(0..).map(|(row, index)| *first.entry(row).or_insert(index)).collect())
}

/// NULL in place of each value that came earlier in its partition.
fn without_repeats(values: &ArrayRef, ids: &[u32], layout: &Layout) -> Result<ArrayRef> {
    let (mut seen_until, mut repeats) = (vec![0; ids.len()], Vec::with_capacity(ids.len()));
    for partition in layout.partitions() {
        let ids = &ids[partition.start as usize..partition.end as usize];
        repeats.extend(
            ids.iter().map(|&id| std::mem::replace(&mut seen_until[id as usize], partition.end) == partition.end),
        );
    }
    Ok(match values.data_type() {
        DataType::Null => values.clone(),
        _ => arrow::compute::nullif(values, &BooleanArray::new(BooleanBuffer::from(repeats), None))?,
    })
}

/// Counts each value's rows as they enter and leave the frame.
fn count_distinct(args: &Batch, ids: &[u32], frames: Frames) -> ArrayRef {
    let nulls: Vec<_> = args.columns.iter().filter_map(|column| column.logical_nulls()).collect();
    let counted = |rows: Range<u32>| {
        rows.map(|row| row as usize).filter(|&row| nulls.iter().all(|it| it.is_valid(row))).map(|row| ids[row] as usize)
    };
    let (mut copies, mut different, mut held) = (vec![0u32; ids.len()], 0i64, 0..0);
    let count = |frame: &Range<u32>| {
        for id in counted(held.end..frame.end) {
            different += i64::from(copies[id] == 0);
            copies[id] += 1;
        }
        for id in counted(held.start..frame.start) {
            copies[id] -= 1;
            different -= i64::from(copies[id] == 0);
        }
        held = frame.clone();
        different
    };
    vector::array(&DataType::Int64, frames.iter().map(count).collect_vec(), None)
}

/// Other DISTINCT aggregates over frames that lose rows as they move. The time grows with the different values in each frame.
fn over_distinct_rows(
    args: &Batch,
    ids: &[u32],
    frames: Frames,
    accumulator: &mut dyn Accumulator,
) -> Result<ArrayRef> {
    let (mut live, mut held) = (std::collections::BTreeMap::<u32, u32>::new(), 0..0);
    let (mut rows, mut groups) = (Vec::new(), Vec::new());
    for (frame, number) in frames.iter().zip(0..) {
        (held.end..frame.end).for_each(|row| *live.entry(ids[row as usize]).or_default() += 1);
        for id in &ids[held.start as usize..frame.start as usize] {
            if let Some(count @ 2..) = live.remove(id) {
                live.insert(*id, count - 1);
            }
        }
        held = frame.clone();
        rows.extend(live.keys());
        groups.resize(rows.len(), number);
        if rows.len() >= ROWS_AT_ONCE || number as usize + 1 == frames.len() {
            accumulator.update(
                &args.take(&std::mem::take::<Vec<u32>>(&mut rows).into())?,
                Some(&groups),
                frames.len(),
            )?;
            groups.clear();
        }
    }
    accumulator.take_results(frames.len())
}
