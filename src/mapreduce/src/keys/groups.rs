//! Numbers the distinct keys of a stream of batches.

use arrow::array::{ArrayRef, new_empty_array};
use arrow::datatypes::DataType;
use common::{Batch, Result};

use super::{HashIndex, KeyCoder, Lane, Layout, MISSING, Packed};

/// An array indexed by the packed key replaces hashing while it has at most this many entries for each key.
const MAX_SPARSENESS: usize = 16;
const ALWAYS_DIRECT_BITS: u32 = 12;
const MAX_EXPECTED: usize = 1 << 16;

pub struct GroupTable {
    types: Vec<DataType>,
    coders: Vec<KeyCoder>,
    layout: Layout,
    /// Each group's key.
    keys: Packed,
    index: Index,
    /// How many groups there were before the table was last emptied; the next lot is usually alike.
    expected: usize,
}

enum Index {
    /// A group's number plus one at its key, or zero.
    Direct(Vec<u32>),
    Hashed(HashIndex),
}

impl GroupTable {
    pub fn new(types: Vec<DataType>) -> Self {
        let coders = types.iter().cloned().map(KeyCoder::new).collect();
        Self {
            types,
            coders,
            layout: Layout::default(),
            keys: vec![Vec::new()],
            index: Index::Direct(Vec::new()),
            expected: 0,
        }
    }

    pub fn count(&self) -> usize {
        self.keys[0].len()
    }

    pub fn memory(&self) -> usize {
        let index = match &self.index {
            Index::Direct(ids) => ids.len() * 4,
            Index::Hashed(index) => index.memory(),
        };
        index + self.keys.len() * self.keys[0].capacity() * 8 + self.coders.iter().map(KeyCoder::memory).sum::<usize>()
    }

    /// Each row's group. Groups are numbered from zero as they appear.
    pub fn assign(&mut self, keys: &Batch) -> Result<Vec<u32>> {
        let mut lanes = Vec::new();
        for (coder, column) in self.coders.iter_mut().zip(&keys.columns) {
            lanes.extend(coder.encode(column)?);
        }
        let attempt = (self.count() > 0).then(|| self.layout.pack(&lanes, keys.rows)).filter(|(_, fits)| *fits);
        let (packed, _) = attempt.unwrap_or_else(|| {
            self.widen(&lanes);
            self.reindex(keys.rows);
            self.layout.pack(&lanes, keys.rows)
        });
        if matches!(&self.index, Index::Hashed(index) if !index.has_room(keys.rows)) {
            self.reindex(keys.rows);
        }
        let mut new_rows = Vec::new();
        let known = self.count();
        let groups = self.index.insert(&packed, known, &mut new_rows);
        for (stored, word) in self.keys.iter_mut().zip(&packed) {
            stored.extend(new_rows.iter().map(|&row| word[row as usize]));
        }
        Ok(groups)
    }

    pub fn clear(&mut self) {
        *self = Self::new(std::mem::take(&mut self.types));
    }

    /// The key of each group; the table is empty afterwards.
    pub fn take_keys(&mut self) -> Result<Vec<ArrayRef>> {
        let mut full = std::mem::replace(self, Self::new(self.types.clone()));
        if full.count() == 0 {
            return Ok(self.types.iter().map(new_empty_array).collect());
        }
        full.index = Index::Direct(Vec::new());
        let mut lanes = full.layout.unpack(&full.keys).into_iter();
        self.expected = full.keys[0].len().min(MAX_EXPECTED);
        let decode = |coder: KeyCoder| {
            let lanes: Vec<_> = lanes.by_ref().take(coder.lane_count()).collect();
            coder.decode(&lanes)
        };
        full.coders.into_iter().map(decode).collect()
    }

    /// Changes to a layout that holds these lanes too.
    fn widen(&mut self, lanes: &[Lane]) {
        let count = self.count();
        if count == 0 {
            self.layout = Layout::covering(&[lanes], None);
            self.keys = vec![Vec::new(); self.layout.words()];
        } else {
            let stored = self.layout.unpack(&self.keys);
            self.layout = Layout::covering(&[lanes, &stored], Some(&self.layout));
            self.keys = self.layout.pack(&stored, count).0;
        }
    }

    fn reindex(&mut self, more: usize) {
        let room = self.count().max(self.expected) + more;
        let bits = self.layout.bits();
        self.index = if bits <= ALWAYS_DIRECT_BITS || (bits < 32 && 1 << bits <= room * MAX_SPARSENESS) {
            Index::Direct(vec![0; 1 << bits])
        } else {
            Index::Hashed(HashIndex::with_room(self.layout.words(), room))
        };
        self.index.insert(&self.keys, 0, &mut Vec::new());
    }
}

impl Index {
    fn insert(&mut self, keys: &Packed, known: usize, new_rows: &mut Vec<u32>) -> Vec<u32> {
        match self {
            Self::Hashed(index) => index.insert(keys, new_rows),
            Self::Direct(ids) => {
                // Most batches bring no new key, and this loop has no branch to mispredict while it waits for memory.
                let mut groups: Vec<u32> = keys[0].iter().map(|&key| ids[key as usize].wrapping_sub(1)).collect();
                if groups.contains(&MISSING) {
                    add_new_keys(ids, &keys[0], &mut groups, known, new_rows);
                }
                groups
            }
        }
    }
}

/// Without branches, since whether a key is new is as good as random.
fn add_new_keys(ids: &mut [u32], keys: &[u64], groups: &mut [u32], known: usize, new_rows: &mut Vec<u32>) {
    new_rows.resize(keys.len() + 1, 0);
    let (rows, mut added) = (&mut new_rows[..], 0);
    for (row, (&key, group)) in keys.iter().zip(groups).enumerate() {
        let id = &mut ids[key as usize];
        let is_new = *id == 0;
        rows[added] = row as u32;
        added += usize::from(is_new);
        *id = std::hint::select_unpredictable(is_new, (known + added) as u32, *id);
        *group = *id - 1;
    }
    new_rows.truncate(added);
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use common::Value;

    use super::*;
    use crate::samples;

    #[test]
    fn groups_are_the_distinct_keys_in_order_of_appearance() {
        for seed in 0..150 {
            let (types, batches) = samples::batches(seed);
            let mut table = GroupTable::new(types.iter().map(|ty| ty.arrow()).collect());
            for _ in 0..2 {
                let mut expected: HashMap<Vec<Value>, u32> = HashMap::new();
                for batch in &batches {
                    for (row, group) in samples::rows(batch).into_iter().zip(table.assign(batch).unwrap()) {
                        let next = expected.len() as u32;
                        assert_eq!(group, *expected.entry(row).or_insert(next), "seed {seed}");
                    }
                }
                let keys = samples::rows(&Batch::new(table.take_keys().unwrap(), expected.len()));
                assert!(keys.iter().enumerate().all(|(group, key)| expected[key] == group as u32), "seed {seed}");
            }
        }
    }
}
