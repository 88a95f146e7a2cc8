//! Putting new files into a table's or partition's folder, and recording what it then holds.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use common::catalog::{ColumnStatistics, Contents};
use common::settings::session::{GATHER_COLUMN_STATISTICS, GATHER_STATISTICS};
use common::{Code, Error, Result};

use super::Commit;
use crate::folder::Folder;
use crate::query::gauge::{self, Measured};

/// More folders than this are not each given a line of the log.
const LOGGED_FOLDERS: usize = 100;
/// Measuring columns reads the new files again. Unless a script asks for it, only a write this small pays for that.
const UNASKED_MEASURE_BYTES: u64 = 1 << 20;
/// Counted once for each folder.
const UNASKED_MEASURE_COLUMNS: usize = 500;

pub struct Incoming {
    pub source: PathBuf,
    /// Its path below the folder. `_copy_1` is added if that is taken.
    pub name: PathBuf,
    pub bytes: u64,
    pub rows: Option<u64>,
}

pub struct Fill {
    /// As it will be recorded.
    pub folder: Folder,
    pub overwrite: bool,
    pub files: Vec<Incoming>,
    /// The files are known to be bucketed and sorted as the folder's storage declares.
    pub bucketed: bool,
    /// They are known to be in the right skew directories.
    pub skew_directories: bool,
}

/// A folder, and what it should hold once the files have moved.
pub struct Filled {
    folder: Folder,
    expected: Contents,
}

impl Commit<'_> {
    /// Several targets of one statement may fill the same folder; none replaces another's files.
    pub fn fill(&mut self, fill: Fill) {
        match self.fills.entry((fill.folder.table.id(), fill.folder.values().to_vec())) {
            Entry::Vacant(entry) => _ = entry.insert(fill),
            Entry::Occupied(entry) => {
                let earlier = entry.into_mut();
                earlier.overwrite |= fill.overwrite;
                earlier.bucketed &= fill.bucketed;
                earlier.skew_directories &= fill.skew_directories;
                earlier.files.extend(fill.files);
            }
        }
    }

    pub(super) fn plan_fills(&mut self) -> Result<Vec<Filled>> {
        let (settings, fills) = (&self.context.env.settings, std::mem::take(&mut self.fills));
        let bytes: u64 = fills.values().flat_map(|fill| &fill.files).map(|file| file.bytes).sum();
        let columns: usize = fills.values().map(|fill| fill.folder.table.storage.columns.len()).sum();
        let is_small = bytes <= UNASKED_MEASURE_BYTES && columns <= UNASKED_MEASURE_COLUMNS;
        let measure =
            settings.get(&GATHER_STATISTICS) && settings.explicit(&GATHER_COLUMN_STATISTICS).unwrap_or(is_small);
        fills.into_values().map(|fill| self.plan_fill(fill, measure)).collect()
    }

    fn plan_fill(&mut self, fill: Fill, measure_columns: bool) -> Result<Filled> {
        self.context.check_cancelled()?;
        let Fill { folder, overwrite, files, bucketed, skew_directories } = fill;
        // LOAD DATA may name files that are already where they belong.
        let in_place = |file: &&Incoming| file.source == folder.path.join(&file.name);
        let kept: HashSet<&Path> = files.iter().filter(in_place).map(|file| file.source.as_path()).collect();
        let old_files = if overwrite { Vec::new() } else { folder.files(self.context)? };
        if !old_files.is_empty() && !files.is_empty() && crate::ddl::is_true(&folder.table, "immutable") {
            let message = format!("Inserting into a non-empty immutable table is not allowed: {}", folder.label());
            return Err(Error::semantic(Code(10256), message));
        }
        if overwrite {
            self.empty_folder(&folder, &kept)?;
        }
        self.create_folder(&folder.path)?;
        let mut taken: HashSet<_> = old_files.iter().map(|file| file.path.clone()).collect();
        taken.extend(kept.iter().map(|&path| path.to_owned()));
        for file in files.iter().filter(|file| !in_place(file)) {
            let destination = free_name(&folder.path.join(&file.name), &mut taken);
            self.move_path(&file.source, &destination)?;
        }
        let old = folder.measure(&old_files);
        let new_rows = files.iter().map(|file| file.rows).sum::<Option<u64>>();
        let gather = self.context.env.settings.get(&GATHER_STATISTICS);
        let columns = self.column_statistics(&folder, &old, &files, measure_columns)?;
        let expected = Contents {
            files: old.files + files.len() as u64,
            bytes: old.bytes + files.iter().map(|file| file.bytes).sum::<u64>(),
            rows: old.rows.zip(new_rows).map(|(old, new)| old + new).filter(|_| gather),
            columns,
            bucketed: old.bucketed && bucketed,
            skew_directories: old.skew_directories && skew_directories,
            ..Contents::default()
        };
        Ok(Filled { folder, expected })
    }

    /// Those of the old rows and the new together. Loaded files, whose rows nobody has counted, are not read.
    fn column_statistics(
        &self,
        folder: &Folder,
        old: &Contents,
        files: &[Incoming],
        measure: bool,
    ) -> Result<BTreeMap<String, ColumnStatistics>> {
        let mut new = Measured::default();
        if measure && files.iter().all(|file| file.rows.is_some()) && (old.files == 0 || !old.columns.is_empty()) {
            let staged: Vec<_> = files.iter().map(|file| formats::data_file(&file.source)).collect::<Result<_>>()?;
            new = gauge::measure(
                self.context,
                folder,
                &staged,
                &gauge::measurable(&folder.table),
                self.context.driver.threads,
            )?;
        }
        if old.files == 0 {
            return Ok(new.columns);
        }
        let unknown = ColumnStatistics::default();
        let join = |(name, statistics): (&String, &ColumnStatistics)| {
            let added = (new.columns.get(name).filter(|_| old.rows.is_some()).unwrap_or(&unknown), new.rows);
            (name.clone(), gauge::combined((statistics, old.rows.unwrap_or(0)), added))
        };
        Ok(old.columns.iter().map(join).collect())
    }

    /// A rename changes a file's identity, so the fingerprints can be taken only now.
    pub(super) fn record_fills(&mut self, filled: &[Filled]) -> Result<()> {
        for Filled { folder, expected } in filled {
            let files = folder.files(self.context)?;
            let found = folder.measure(&files);
            let undisturbed = (found.files, found.bytes) == (expected.files, expected.bytes);
            let contents =
                if undisturbed { Contents { fingerprint: found.fingerprint, ..expected.clone() } } else { found };
            if filled.len() <= LOGGED_FOLDERS {
                let rows = contents.rows.map(|rows| format!(", numRows={rows}")).unwrap_or_default();
                tracing::info!(
                    "{} stats: [numFiles={}{rows}, totalSize={}]",
                    folder.label(),
                    contents.files,
                    contents.bytes
                );
            }
            self.change(&folder.table, folder.with_contents(contents));
        }
        Ok(())
    }
}

/// `000000_0.gz` becomes `000000_0_copy_1.gz`, and so on, until it is not taken.
pub fn free_name(wanted: &Path, taken: &mut HashSet<PathBuf>) -> PathBuf {
    let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
    let extension = wanted.extension().map(|it| format!(".{}", it.to_string_lossy())).unwrap_or_default();
    let copies = (1..).map(|number| wanted.with_file_name(format!("{stem}_copy_{number}{extension}")));
    let free = [wanted.to_owned()].into_iter().chain(copies).find(|path| !taken.contains(path));
    let free = free.expect("the numbers do not end");
    taken.insert(free.clone());
    free
}
