//! The Sorted Merge Bucket Map Join Operator.
//!
//! It merges a batch at a time instead of a row at a time. Both sides are in key order, so a streamed batch overlaps
//! only a few batches of the other side; just those are indexed, and they are dropped as the keys move on. No table of
//! the whole side is ever built, and nothing but speed depends on the order being right.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use arrow::compute::SortOptions;
use async_trait::async_trait;
use common::{Batch, Result};
use plan::ColumnId;
use plan::stage::{self, Node};

use super::Marks;
use super::probe::Joiner;
use super::stored::send_lone_hashed;
use super::table::JoinTable;
use crate::keys::number_lanes;
use crate::operators::{Operator, Output, Setup, ids_of};
use crate::sort::comparable_rows;
use crate::store::{Chunk, total_rows};

/// Tables that are kept from one streamed batch to the next.
const MAX_OPEN: usize = 16;

pub struct MergeJoin {
    joiner: Joiner,
    chunks: Vec<Chunk>,
    /// For each chunk: its keys' range, and how many rows come before it.
    places: Vec<(RangeInclusive<Vec<u8>>, usize)>,
    open: HashMap<usize, JoinTable>,
    marks: Option<Marks>,
}

impl MergeJoin {
    pub fn new(join: &stage::MapJoin, node: &Node, input: &[ColumnId], setup: &Setup<'_>) -> Result<Self> {
        let hashed_columns = ids_of(&join.hashed_columns);
        let joiner =
            Joiner::new(&join.condition, join.hashed, input, &hashed_columns, &node.columns, &setup.job().env)?;
        let chunks = setup.sorted_buckets.lock().remove(&node.id).unwrap_or_default();
        let mut rows = 0;
        let place = |chunk: &Chunk| {
            rows += chunk.rows;
            Ok((key_range(&joiner.hashed_keys.evaluate(&chunk.read()?)?)?, rows - chunk.rows))
        };
        let places = chunks.iter().map(place).collect::<Result<_>>()?;
        let marks = joiner.marks_hashed().then(|| Marks::new(total_rows(&chunks), 1));
        Ok(Self { joiner, chunks, places, open: HashMap::new(), marks })
    }
}

/// Bytes that order as the smallest and the largest key do.
fn key_range(keys: &Batch) -> Result<RangeInclusive<Vec<u8>>> {
    if let [column] = &keys.columns[..]
        && let Some([lane]) = number_lanes(column).as_deref()
    {
        let bytes = |value: i64| (value ^ i64::MIN).to_be_bytes().to_vec();
        let (low, high) = lane.range().map(|(low, high)| (bytes(low), bytes(high))).unwrap_or_default();
        return Ok(if lane.nulls.is_some() { Vec::new() } else { low }..=high);
    }
    let rows = comparable_rows(&keys.columns, &vec![SortOptions::default(); keys.columns.len()])?;
    let bytes = |row: Option<arrow::row::Row<'_>>| row.map(|row| row.data().to_vec()).unwrap_or_default();
    Ok(bytes(rows.iter().min())..=bytes(rows.iter().max()))
}

#[async_trait]
impl Operator for MergeJoin {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        let range = key_range(&self.joiner.streamed_keys.evaluate(&batch)?)?;
        let overlaps = |&i: &usize| self.places[i].0.start() <= range.end() && range.start() <= self.places[i].0.end();
        let overlapping: Vec<_> = (0..self.chunks.len()).filter(overlaps).collect();
        self.open.retain(|i, _| overlapping.contains(i));
        let mut matched = vec![false; batch.rows];
        for i in overlapping {
            let table = match self.open.remove(&i) {
                Some(table) => table,
                None => self.joiner.table(self.chunks[i].read()?).await?,
            };
            let marks = self.marks.as_ref().map(|marks| marks.all().skip(self.places[i].1));
            let mut probe = self.joiner.probe(&table, batch.clone(), marks)?;
            probe.yields_lone = false;
            out.send_all(&mut probe, false).await?;
            matched.iter_mut().zip(probe.matched).for_each(|(any, here)| *any |= here);
            if self.open.len() < MAX_OPEN {
                self.open.insert(i, table);
            }
        }
        out.send(self.joiner.lone_streamed_rows(&batch, &matched)?).await
    }

    async fn finish(&mut self, out: &mut Output) -> Result<()> {
        match &self.marks {
            Some(marks) => send_lone_hashed(&self.joiner, &self.chunks, marks.all(), out).await,
            None => Ok(()),
        }
    }
}
