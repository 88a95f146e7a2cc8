//! Merges sorted runs.

use std::sync::Arc;

use arrow::compute::interleave;
use arrow::row::Rows;
use common::{BATCH_ROWS, Batch, Result};

use super::indices::comparable_rows;
use super::{Order, Run};
use crate::store::{Chunk, Store};

/// Each run that is being merged holds a batch in memory.
const MAX_FAN_IN: usize = 256;

/// Yields the rows of all runs in order; among equal rows, an earlier run's come first.
pub struct Merge {
    order: Arc<Order>,
    /// Between batches, in the order of their next rows, which makes them a heap.
    cursors: Vec<Cursor>,
    /// A lone run, which needs no comparing.
    tail: std::vec::IntoIter<Chunk>,
}

struct Cursor {
    run: usize,
    batch: Batch,
    keys: Rows,
    row: usize,
    rest: std::vec::IntoIter<Chunk>,
    /// The place of `batch` among the sources of the batch that is being made.
    source: usize,
}

impl Cursor {
    fn open(run: usize, mut rest: std::vec::IntoIter<Chunk>, order: &Order) -> Result<Option<Self>> {
        let Some(chunk) = rest.next() else { return Ok(None) };
        let batch = chunk.read()?;
        let keys = comparable_rows(&order.keys(&batch)?.columns, &order.options)?;
        Ok(Some(Self { run, batch, keys, row: 0, rest, source: 0 }))
    }

    fn rank(&self) -> (&[u8], usize) {
        (self.keys.row(self.row).data(), self.run)
    }
}

impl Merge {
    pub fn new(mut runs: Vec<Run>, order: Arc<Order>, mut store: Store) -> Result<Self> {
        let largest = runs.iter().flatten().map(|chunk| chunk.bytes + 16 * chunk.rows).max().unwrap_or(1);
        let fan_in = (4 * store.pool().task_share() / largest).clamp(4, MAX_FAN_IN);
        // Merges neighbours, and no more of them than it takes, since each of these rows is written once more.
        let mut next = 0;
        while runs.len() > fan_in {
            let count = fan_in.min(runs.len() - fan_in + 1);
            next = if next + count > runs.len() { 0 } else { next };
            let merged = Self::new(runs.drain(next..next + count).collect(), order.clone(), store.sibling())?;
            runs.insert(next, merged.map(|batch| store.keep(&batch?)).collect::<Result<Run>>()?);
            next += 1;
        }
        let tail = if runs.len() == 1 { runs.remove(0) } else { Vec::new() }.into_iter();
        let open = |(i, run): (usize, Run)| Cursor::open(i, run.into_iter(), &order).transpose();
        let mut cursors = runs.into_iter().enumerate().filter_map(open).collect::<Result<Vec<_>>>()?;
        cursors.sort_by(|a, b| a.rank().cmp(&b.rank()));
        Ok(Self { order, cursors, tail })
    }

    fn merge_batch(&mut self) -> Result<Batch> {
        let mut sources = Vec::new();
        for cursor in &mut self.cursors {
            cursor.source = sources.len();
            sources.push(cursor.batch.clone());
        }
        let mut heap: Vec<usize> = (0..self.cursors.len()).collect();
        let mut picks = Vec::with_capacity(BATCH_ROWS);
        while picks.len() < BATCH_ROWS && !heap.is_empty() {
            let top = &mut self.cursors[heap[0]];
            picks.push((top.source, top.row));
            top.row += 1;
            if top.row == top.batch.rows {
                match Cursor::open(top.run, std::mem::take(&mut top.rest), &self.order)? {
                    Some(next) => {
                        *top = Cursor { source: sources.len(), ..next };
                        sources.push(top.batch.clone());
                    }
                    None => _ = heap.swap_remove(0),
                }
            }
            self.sift_down(&mut heap);
        }
        self.cursors.retain(|cursor| cursor.row < cursor.batch.rows);
        self.cursors.sort_by(|a, b| a.rank().cmp(&b.rank()));
        let column =
            |i: usize| interleave(&sources.iter().map(|it| it.columns[i].as_ref()).collect::<Vec<_>>(), &picks);
        Ok(Batch::new((0..sources[0].columns.len()).map(column).collect::<Result<_, _>>()?, picks.len()))
    }

    fn sift_down(&self, heap: &mut [usize]) {
        let mut parent = 0;
        loop {
            let rank = |place: usize| self.cursors[heap[place]].rank();
            let mut child = 2 * parent + 1;
            if child + 1 < heap.len() && rank(child + 1) < rank(child) {
                child += 1;
            }
            if child >= heap.len() || rank(parent) < rank(child) {
                return;
            }
            heap.swap(parent, child);
            parent = child;
        }
    }
}

impl Iterator for Merge {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.cursors.is_empty() { self.tail.next().map(|chunk| chunk.read()) } else { Some(self.merge_batch()) }
    }
}
