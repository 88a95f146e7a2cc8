//! Values that did not parse. They read as NULL, as in Hive, but not in silence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

/// Counts one statement's unreadable values by column.
#[derive(Debug, Default)]
pub struct BadValues {
    /// By table and column.
    columns: Mutex<BTreeMap<(String, String), Tally>>,
}

#[derive(Clone, Debug)]
struct Tally {
    count: u64,
    first: (PathBuf, u64),
}

impl BadValues {
    pub(crate) fn add(&self, column: (String, String), count: u64, file: &Path, offset: u64) {
        let first = (file.to_owned(), offset);
        let mut columns = self.columns.lock();
        let tally = columns.entry(column).or_insert_with(|| Tally { count: 0, first: first.clone() });
        tally.count += count;
        if first < tally.first {
            tally.first = first;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.columns.lock().is_empty()
    }

    /// Adds the counts of `other`, such as those kept beside a cached block.
    pub fn merge(&self, other: &Self) {
        let columns = other.columns.lock().clone();
        for (column, Tally { count, first }) in columns {
            self.add(column, count, &first.0, first.1);
        }
    }

    /// Only the count of the table column of that name.
    pub fn of_column(&self, name: &str) -> Self {
        let columns = self.columns.lock();
        let own = columns.iter().filter(|((_, column), _)| column == name);
        Self { columns: Mutex::new(own.map(|(key, tally)| (key.clone(), tally.clone())).collect()) }
    }

    /// One line for each column that had any.
    pub fn report(&self) -> Vec<String> {
        let line = |((table, column), Tally { count, first: (file, offset) }): (&(String, String), &Tally)| {
            let values = if *count == 1 { "1 value".to_owned() } else { format!("{count} values") };
            let first = format!("the first is in {} at offset {offset}", file.display());
            format!("{values} of {table}.{column} did not parse and read as NULL; {first}")
        };
        self.columns.lock().iter().map(line).collect()
    }
}

/// The bad values of one column of one batch.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Faults {
    pub count: u64,
    /// Where the first one starts in the batch's bytes.
    pub first: u32,
}

impl Faults {
    #[cold]
    pub fn add(&mut self, position: u32) {
        self.first = if self.count == 0 { position } else { self.first.min(position) };
        self.count += 1;
    }
}
