//! One partition that is too long for memory, a slice at a time.
//!
//! Frames only move forward, so the edges of one slice's frames fall into a few other slices, and only those are read.
//! What lies between them counts through one state of the aggregate for each slice, which is made once.

mod partition;
#[cfg(test)]
mod tests;

use std::ops::Range;

use arrow::array::{Array, ArrayRef, Int32Array, UInt32Array};
use arrow::datatypes::DataType;
use common::{Batch, Error, Result};
use itertools::Itertools;
use partition::{Partition, Read};
use plan::{Expr, Frame, FrameBound};

use super::aggregated::{once_for_each, over_states};
use super::frames::between;
use super::navigation::with_default;
use super::ranking::Peers;
use super::{Method, Output, WindowEvaluator};
use crate::aggregates::{self, Bound};
use crate::vector;

const PEERS: Frame = Frame { range: true, start: FrameBound::CurrentRow, end: FrameBound::CurrentRow };

pub(super) fn slices<'a>(
    evaluator: &'a WindowEvaluator,
    rows: usize,
    read: Read<'a>,
    slice_rows: usize,
) -> Result<impl Iterator<Item = Result<Batch>> + Send + 'a> {
    let rows = i32::try_from(rows).map_err(|_| Error::execution("a window's partition has more than 2^31 rows"))?;
    let mut partition = Partition::new(evaluator, rows as u32, read, slice_rows.clamp(1, i32::MAX as usize) as u32);
    let mut columns: Vec<_> = evaluator.outputs.iter().map(|output| Column::new(output, evaluator)).try_collect()?;
    Ok((0..partition.slice_count()).map(move |slice| {
        let mut batch = partition.slice(slice)?;
        for column in &mut columns {
            batch.columns.push(column.next(&mut partition, slice)?);
        }
        Ok(batch)
    }))
}

/// What one function carries from slice to slice.
struct Column<'a> {
    output: &'a Output,
    /// Where the last row's frame started and ended.
    edges: [u32; 2],
    /// The groups of peers so far.
    peer_groups: u32,
    totals: Option<Totals>,
}

impl<'a> Column<'a> {
    fn new(output: &'a Output, evaluator: &WindowEvaluator) -> Result<Self> {
        let function = &output.function;
        if function.distinct || (function.ignore_nulls && matches!(output.method, Method::Shift(_))) {
            let option = if function.distinct { "DISTINCT" } else { "IGNORE NULLS" };
            return Err(Error::execution(format!(
                "{} with {option} needs its whole partition in memory",
                function.name
            )));
        }
        let totals = match output.method {
            Method::Aggregate(ref call) => Some(Totals::new(|| evaluator.aggregate(call))?),
            // The first value that is not NULL is in the least of the rows that have one.
            Method::FrameEnd { first, skip_nulls } if skip_nulls || function.ignore_nulls => {
                let name = if first { "min" } else { "max" };
                Some(Totals::new(|| Ok(aggregates::bind(name, vec![Expr::int(0)], &evaluator.env)?.1))?)
            }
            _ => None,
        };
        Ok(Self { output, edges: [0, 0], peer_groups: 0, totals })
    }

    fn frames(&mut self, partition: &mut Partition, slice: u32, frame: &Frame) -> Result<Vec<Range<u32>>> {
        let starts = partition.edges(slice, frame, false, &mut self.edges[0])?;
        Ok(between(starts, partition.edges(slice, frame, true, &mut self.edges[1])?))
    }

    fn next(&mut self, partition: &mut Partition, slice: u32) -> Result<ArrayRef> {
        let (Output { function, args, method }, rows, size) = (self.output, partition.rows_of(slice), partition.rows);
        match method {
            Method::Number(numbering) => Ok(numbering.column([(rows, size)].into_iter())),
            Method::Rank(rank) => {
                let groups = self.frames(partition, slice, &PEERS)?.into_iter().zip(rows).map(|(peers, row)| {
                    self.peer_groups += u32::from(peers.start == row);
                    let (number, rows) = (self.peer_groups, peers.len() as u32);
                    (Peers { number, before: peers.start, rows, partition_rows: size }, 1)
                });
                Ok(rank.column(groups))
            }
            Method::Shift(distance) => {
                let source = |row| u32::try_from(i64::from(row) + distance).ok().filter(|&source| source < size);
                let sources: UInt32Array = rows.map(source).collect();
                with_default(
                    partition.fetch(self.output, &sources)?,
                    sources.nulls(),
                    &args.data(&partition.slice(slice)?)?,
                )
            }
            &Method::FrameEnd { first, .. } => {
                let frames = self.frames(partition, slice, &function.frame)?;
                let sources: UInt32Array = match &mut self.totals {
                    None => frames.into_iter().map(|mut it| if first { it.next() } else { it.next_back() }).collect(),
                    Some(totals) => {
                        let rows = totals.over(partition, frames, |batch, rows| {
                            let nulls = args.evaluate(batch)?.columns[0].logical_nulls();
                            Ok(Batch::new(vec![vector::array(&DataType::Int32, rows.collect_vec(), nulls)], batch.rows))
                        })?;
                        Int32Array::from(rows.to_data()).unary(i32::cast_unsigned)
                    }
                };
                partition.fetch(self.output, &sources)
            }
            Method::Aggregate(_) => {
                let frames = self.frames(partition, slice, &function.frame)?;
                self.totals
                    .as_mut()
                    .expect("made for aggregates")
                    .over(partition, frames, |batch, _| args.evaluate(batch))
            }
        }
    }
}

/// An aggregate over frames that may span many slices.
struct Totals {
    bound: Bound,
    /// Makes `slice_states`.
    spare: Bound,
    slice_states: hashbrown::HashMap<u32, ArrayRef>,
    /// The last slice's frames and results, if it had just one frame. The next may have the same.
    last: Option<(Range<u32>, ArrayRef)>,
}

impl Totals {
    fn new(bind: impl Fn() -> Result<Bound>) -> Result<Self> {
        Ok(Self { bound: bind()?, spare: bind()?, slice_states: hashbrown::HashMap::new(), last: None })
    }

    /// `arguments` makes the aggregate's arguments from a slice and its row numbers.
    fn over(
        &mut self,
        partition: &mut Partition,
        frames: Vec<Range<u32>>,
        arguments: impl Fn(&Batch, Range<u32>) -> Result<Batch>,
    ) -> Result<ArrayRef> {
        once_for_each(frames, |frames| {
            if let (Some((last, result)), [frame]) = (&self.last, frames)
                && last == frame
            {
                return Ok(result.clone());
            }
            let cuts = frames.iter().map(|it| it.start).merge(frames.iter().map(|it| it.end)).dedup().collect_vec();
            let states = self.states_between(partition, &cuts, arguments)?;
            let place = |edge| cuts.partition_point(|&cut| cut < edge) as u32;
            let results = over_states(
                states,
                &frames.iter().map(|it| place(it.start)..place(it.end)).collect_vec(),
                &mut self.bound,
            )?;
            self.last = (frames.len() == 1).then(|| (frames[0].clone(), results.clone()));
            Ok(results)
        })
    }

    /// One state for the rows between each two neighbouring cuts.
    fn states_between(
        &mut self,
        partition: &mut Partition,
        cuts: &[u32],
        arguments: impl Fn(&Batch, Range<u32>) -> Result<Batch>,
    ) -> Result<ArrayRef> {
        let (count, mut row, mut piece) = (cuts.len() - 1, cuts[0], 0);
        while row < cuts[count] {
            let slice = row / partition.slice_rows;
            let rows = partition.rows_of(slice);
            let mut piece_of = |row| {
                piece += usize::from(row == cuts[piece + 1]);
                piece
            };
            let (first, end) = (piece_of(row), rows.end.min(cuts[count]));
            if row == rows.start && cuts[first + 1] >= rows.end {
                if !self.slice_states.contains_key(&slice) {
                    self.spare.accumulator.update(&arguments(&partition.slice(slice)?, rows)?, None, 1)?;
                    self.slice_states.insert(slice, self.spare.accumulator.take_states(1)?);
                }
                self.bound.accumulator.merge(&self.slice_states[&slice], Some(&[first as u32]), count)?;
            } else {
                let groups = (row..end).map(|row| piece_of(row) as u32).collect_vec();
                let batch = partition.slice(slice)?.slice((row - rows.start) as usize, groups.len());
                self.bound.accumulator.update(&arguments(&batch, row..end)?, Some(&groups), count)?;
            }
            row = end;
        }
        self.bound.accumulator.take_states(count)
    }
}
