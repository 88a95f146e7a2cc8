//! A long partition as numbered slices, of which the last few are kept.

use std::collections::VecDeque;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, UInt32Array, make_comparator, new_null_array};
use arrow::compute::{SortOptions, concat};
use common::{Batch, Result};
use itertools::Itertools;
use plan::Frame;

use crate::comparable;
use crate::windows::frames::{Ruler, counted_edges, distance};
use crate::windows::{Output, WindowEvaluator};

/// The current slice and its two neighbours, which is all that narrow frames reach.
const SLICES_KEPT: usize = 3;

pub(super) type Read<'a> = &'a (dyn Fn(Range<usize>) -> Result<Batch> + Sync);

pub(super) struct Partition<'a> {
    evaluator: &'a WindowEvaluator,
    read: Read<'a>,
    pub rows: u32,
    pub slice_rows: u32,
    /// The latest used comes last.
    kept: VecDeque<(u32, Batch)>,
}

impl<'a> Partition<'a> {
    pub fn new(evaluator: &'a WindowEvaluator, rows: u32, read: Read<'a>, slice_rows: u32) -> Self {
        Self { evaluator, read, rows, slice_rows, kept: VecDeque::new() }
    }

    pub fn slice_count(&self) -> u32 {
        self.rows.div_ceil(self.slice_rows)
    }

    pub fn rows_of(&self, slice: u32) -> Range<u32> {
        slice * self.slice_rows..self.rows.min((slice + 1) * self.slice_rows)
    }

    pub fn slice(&mut self, slice: u32) -> Result<Batch> {
        let known = self.kept.iter().position(|(number, _)| *number == slice).and_then(|place| self.kept.remove(place));
        let batch = match known {
            Some((_, batch)) => batch,
            None => {
                self.kept.drain(..(self.kept.len() + 1).saturating_sub(SLICES_KEPT));
                let rows = self.rows_of(slice);
                (self.read)(rows.start as usize..rows.end as usize)?
            }
        };
        self.kept.push_back((slice, batch.clone()));
        Ok(batch)
    }

    /// A function's first argument in the `sources` rows, which ascend.
    pub fn fetch(&mut self, output: &Output, sources: &UInt32Array) -> Result<ArrayRef> {
        let (mut parts, slice_rows) = (Vec::new(), self.slice_rows);
        for (slice, run) in &sources.iter().chunk_by(|source| source.map(|row| row / slice_rows)) {
            let rows = UInt32Array::from_iter_values(run.map(|row| row.unwrap_or(0) % slice_rows));
            parts.push(match slice {
                Some(slice) => output.args.evaluate(&self.slice(slice)?.take(&rows)?)?.columns.swap_remove(0),
                None => new_null_array(&output.function.column.ty.arrow(), rows.len()),
            });
        }
        Ok(concat(&parts.iter().map(|part| part.as_ref()).collect_vec())?)
    }

    /// One edge of the frame of each row of a slice. A RANGE is searched from `edge`, that of the row before.
    pub fn edges(&mut self, slice: u32, frame: &Frame, is_end: bool, edge: &mut u32) -> Result<Vec<u32>> {
        let (rows, bound) = (self.rows_of(slice), if is_end { frame.end } else { frame.start });
        let Some(distance) = distance(bound).filter(|_| frame.range) else {
            return Ok(counted_edges(bound, is_end, rows, 0..self.rows).collect());
        };
        let (evaluator, mut edges) = (self.evaluator, Vec::with_capacity(rows.len()));
        let current = evaluator.keys.evaluate(&self.slice(slice)?)?;
        while edges.len() < rows.len() && *edge < self.rows {
            // The rows to search come first in `keys`, and the current slice after them.
            let searched = self.rows_of(*edge / self.slice_rows);
            let keys =
                Batch::concat(&[evaluator.keys.evaluate(&self.slice(*edge / self.slice_rows)?)?, current.clone()])?;
            let precedes = precedes_edge(&keys, evaluator, distance, is_end)?;
            while edges.len() < rows.len() && *edge < searched.end {
                if precedes((*edge - searched.start) as usize, searched.len() + edges.len()) {
                    *edge += 1;
                } else {
                    edges.push(*edge);
                }
            }
        }
        edges.resize(rows.len(), self.rows);
        Ok(edges)
    }
}

/// Whether the first row of `keys` lies before the edge of the second's frame.
fn precedes_edge<'a>(
    keys: &'a Batch,
    evaluator: &WindowEvaluator,
    distance: i128,
    is_end: bool,
) -> Result<impl Fn(usize, usize) -> bool + 'a> {
    let sorted =
        keys.columns.iter().zip(&evaluator.order_by).filter(|(_, order)| order.expr.ty != common::HiveType::Void);
    let comparators: Vec<_> = sorted
        .map(|(key, order)| {
            let key = comparable(key);
            make_comparator(&key, &key, SortOptions { descending: order.descending, nulls_first: order.nulls_first })
        })
        .try_collect()?;
    let ruler = evaluator.order_by.first().filter(|_| distance != 0);
    let ruler = ruler.and_then(|order| Ruler::new(&keys.columns[0], order, distance));
    let peers_precede = is_end || distance > 0;
    Ok(move |row, current| match &ruler {
        Some(ruler) if keys.columns[0].is_valid(row) && keys.columns[0].is_valid(current) => {
            (ruler.precedes)(row, current)
        }
        _ => comparators
            .iter()
            .map(|compare| compare(row, current))
            .find(|it| it.is_ne())
            .map_or(peers_precede, |it| it.is_lt()),
    })
}
