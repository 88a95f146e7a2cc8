//! Values that were not read as they were meant. They do not fail a query, as in Hive, but the log counts them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

/// Counts one statement's bad values by column.
#[derive(Debug, Default)]
pub struct BadValues {
    tallies: Mutex<BTreeMap<Subject, Tally>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Problem {
    Unparsed,
    /// The line has too few fields.
    Missing,
    NotUtf8,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Subject {
    pub table: String,
    pub column: String,
    pub problem: Problem,
}

#[derive(Clone, Debug)]
struct Tally {
    count: u64,
    first: (PathBuf, u64),
}

impl BadValues {
    pub(crate) fn add(&self, subject: Subject, count: u64, file: &Path, offset: u64) {
        let first = (file.to_owned(), offset);
        let mut tallies = self.tallies.lock();
        let tally = tallies.entry(subject).or_insert_with(|| Tally { count: 0, first: first.clone() });
        tally.count += count;
        if first < tally.first {
            tally.first = first;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.tallies.lock().is_empty()
    }

    /// Adds the counts of `other`, such as those kept beside a cached block.
    pub fn merge(&self, other: &Self) {
        let tallies = other.tallies.lock().clone();
        for (subject, Tally { count, first }) in tallies {
            self.add(subject, count, &first.0, first.1);
        }
    }

    /// Only the counts of the table column of that name.
    pub fn of_column(&self, name: &str) -> Self {
        let tallies = self.tallies.lock();
        let own = tallies.iter().filter(|(subject, _)| subject.column == name);
        Self { tallies: Mutex::new(own.map(|(subject, tally)| (subject.clone(), tally.clone())).collect()) }
    }

    /// One line for each column and problem.
    pub fn report(&self) -> Vec<String> {
        let line =
            |(Subject { table, column, problem }, Tally { count, first: (file, offset) }): (&Subject, &Tally)| {
                let values = if *count == 1 { "1 value".to_owned() } else { format!("{count} values") };
                let what = match problem {
                    Problem::Unparsed => "did not parse and read as NULL",
                    Problem::Missing => "lay beyond the line's last separator and read as NULL",
                    Problem::NotUtf8 => "held bytes that are not UTF-8, for which a table needs serialization.encoding",
                };
                format!("{values} of {table}.{column} {what}; the first is in {} at offset {offset}", file.display())
            };
        self.tallies.lock().iter().map(line).collect()
    }
}

/// The values of one column of one batch that have one problem.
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
