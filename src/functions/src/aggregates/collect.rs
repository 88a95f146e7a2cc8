//! collect_list and collect_set. Values are kept in the order they came, and sorted into groups once, at the end.

use std::hash::BuildHasher;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, OffsetBuffer};
use arrow::compute::{concat, filter, take};
use arrow::row::{RowConverter, Rows, SortField};
use common::{Batch, Error, HiveType, Result};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use itertools::Itertools;

use super::{Accumulator, Bound};
use crate::comparable::{comparable, used_items};
use crate::registry::Call;
use crate::vector;

pub(super) fn bind(call: &mut Call, distinct: bool) -> Result<Bound> {
    call.arity(1..=1)?;
    let ty = HiveType::array(call.ty(0).clone());
    Ok(Bound::new(ty.clone(), ty, Collection::new(call.ty(0).clone(), distinct)))
}

pub(super) struct Collection {
    item: HiveType,
    chunks: Vec<ArrayRef>,
    chunk_bytes: usize,
    /// The group of each value in `chunks`.
    groups: Vec<u32>,
    distinct: bool,
    known: Option<Known>,
}

/// The pairs of group and value that a set has kept.
struct Known {
    converter: RowConverter,
    values: Rows,
    /// Hash, group, and place in `values`.
    table: HashTable<(u64, u32, u32)>,
    hasher: RandomState,
}

impl Known {
    fn new(values: &ArrayRef) -> Result<Self> {
        let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())])?;
        Ok(Self {
            values: converter.empty_rows(0, 0),
            converter,
            table: HashTable::new(),
            hasher: RandomState::default(),
        })
    }

    /// Those of the `valid` rows that are new, which are known from now on.
    fn admit(&mut self, values: ArrayRef, groups: &[u32], valid: &BooleanBuffer) -> Result<BooleanBuffer> {
        let rows = self.converter.convert_columns(&[values])?;
        Ok(BooleanBuffer::collect_bool(groups.len(), |index| {
            let (group, row) = (groups[index], rows.row(index));
            let hash = self.hasher.hash_one((group, row.data()));
            let same = |&(_, other, place): &(u64, u32, u32)| other == group && self.values.row(place as usize) == row;
            match self.table.entry(hash, same, |&(hash, ..)| hash) {
                Entry::Vacant(entry) if valid.value(index) => {
                    entry.insert((hash, group, self.values.num_rows() as u32));
                    self.values.push(row);
                    true
                }
                _ => false,
            }
        }))
    }
}

impl Collection {
    pub fn new(item: HiveType, distinct: bool) -> Self {
        Self { item, chunks: Vec::new(), chunk_bytes: 0, groups: Vec::new(), distinct, known: None }
    }

    fn add(&mut self, values: &ArrayRef, groups: &[u32]) -> Result<()> {
        let mut keep = values.logical_nulls().map_or_else(|| vector::filled(true, values.len()), |it| it.into_inner());
        if self.distinct {
            let values = comparable(values);
            let known = match &mut self.known {
                Some(known) => known,
                none => none.insert(Known::new(&values)?),
            };
            keep = known.admit(values, groups, &keep)?;
        }
        self.groups.extend(keep.set_indices().map(|row| groups[row]));
        let mut kept = filter(values, &BooleanArray::new(keep, None))?;
        // A few texts would otherwise keep all the bytes of their batch alive.
        if let Some(texts) = kept.as_string_view_opt() {
            kept = Arc::new(texts.gc());
        }
        if !kept.is_empty() {
            self.chunk_bytes += common::footprint(&kept);
            self.chunks.push(kept);
        }
        Ok(())
    }
}

impl Accumulator for Collection {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, _: usize) -> Result<()> {
        match groups {
            Some(groups) => self.add(&args.columns[0], groups),
            None => self.add(&args.columns[0], &vec![0; args.rows]),
        }
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, _: usize) -> Result<()> {
        let (offsets, values) = used_items(states.as_list::<i32>().offsets(), states.as_list::<i32>().values());
        let repeated = |(row, length)| std::iter::repeat_n(groups.map_or(0, |groups| groups[row]), length);
        self.add(&values, &offsets.lengths().enumerate().flat_map(repeated).collect_vec())
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        let Self { item, chunks, groups, .. } = std::mem::replace(self, Self::new(self.item.clone(), self.distinct));
        if i32::try_from(groups.len()).is_err() {
            return Err(Error::execution("one task cannot collect more than 2^31 values"));
        }
        let mut lengths = vec![0; group_count];
        groups.iter().for_each(|&group| lengths[group as usize] += 1);
        let offsets = OffsetBuffer::<i32>::from_lengths(lengths);
        let mut values = match chunks.len() {
            0 => new_empty_array(&item.arrow()),
            _ => concat(&chunks.iter().map(|chunk| chunk.as_ref()).collect_vec())?,
        };
        drop(chunks);
        if !groups.is_sorted() {
            let (mut next, mut order) = (offsets.to_vec(), vec![0u32; groups.len()]);
            for (index, &group) in groups.iter().enumerate() {
                order[next[group as usize] as usize] = index as u32;
                next[group as usize] += 1;
            }
            values = take(&values, &UInt32Array::from(order), None)?;
        }
        Ok(Arc::new(ListArray::new(HiveType::item_field(&item), offsets, values, None)))
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.take_states(group_count)
    }

    fn memory(&self) -> usize {
        let known = self.known.as_ref().map_or(0, |known| known.values.size() + known.table.allocation_size());
        self.chunk_bytes + self.groups.capacity() * size_of::<u32>() + known
    }
}
