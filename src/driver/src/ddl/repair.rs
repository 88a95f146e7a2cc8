//! MSCK: compares a table's partitions with the folders that are there.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::catalog::Table;
use common::settings::session::MSCK_PATH_VALIDATION;
use common::{Error, Result};
use hiveql::ast::Msck;
use itertools::Itertools;

use super::partitions;
use crate::commit::Commit;
use crate::context::Context;
use crate::driver::at;
use crate::folder::{Folders, matches, partial_values, partition_name};

/// The log names at most this many partitions of each sort.
const NAMED: usize = 100;

pub fn msck(context: &Context, msck: &Msck) -> Result<()> {
    let mut commit = Commit::begin(context, &[&context.qualify(&msck.name)])?;
    let table = context.table(&msck.name)?;
    let wanted = partial_values(context, &table, &msck.partition)?;
    compare(context, &mut commit, &table, &wanted, msck.repair && msck.add, msck.repair && msck.drop)?;
    commit.apply()
}

pub fn recover(context: &Context, commit: &mut Commit, table: &Arc<Table>) -> Result<()> {
    compare(context, commit, table, &[], true, false)
}

fn compare(
    context: &Context,
    commit: &mut Commit,
    table: &Arc<Table>,
    wanted: &[Option<String>],
    add: bool,
    drop: bool,
) -> Result<()> {
    if !table.is_partitioned() || table.is_view() {
        return Ok(());
    }
    let folders = Folders::new(context, table)?;
    let known = folders.matching(&Vec::new())?;
    let mut found = BTreeMap::new();
    let known_paths: HashSet<_> = known.iter().map(|folder| folder.path.as_path()).collect();
    Walk { context, table, known_paths }.descend(&folders.home, &mut Vec::new(), &mut found)?;
    known.iter().for_each(|folder| _ = found.remove(folder.values()));
    found.retain(|values, _| matches(wanted, values));
    let missing = known.iter().filter(|folder| matches(wanted, folder.values()) && !folder.path.exists());
    let missing: Vec<_> = missing.filter_map(|folder| folder.partition.clone()).collect();
    report(table, "Partitions not in metastore", found.keys(), add.then_some("Repair: Added"));
    report(
        table,
        "Partitions missing from filesystem",
        missing.iter().map(|it| &it.values),
        drop.then_some("Repair: Dropped"),
    );
    for (values, path) in found.into_iter().filter(|_| add) {
        commit.change(table, folders.new_partition(values, Some(&path))?.with_contents(Default::default()));
    }
    if drop {
        partitions::forget(commit, table, missing);
    }
    Ok(())
}

fn report<'v>(
    table: &Table,
    title: &str,
    partitions: impl ExactSizeIterator<Item = &'v Vec<String>>,
    repair: Option<&str>,
) {
    let count = partitions.len();
    if count > 0 {
        let names = partitions.take(NAMED).map(|values| format!("{}:{}", table.name, partition_name(table, values)));
        tracing::info!("{title}: {}{}", names.format(" "), if count > NAMED { " ..." } else { "" });
        repair.inspect(|done| tracing::info!("{done} {count} partitions"));
    }
}

struct Walk<'a> {
    context: &'a Context,
    table: &'a Table,
    known_paths: HashSet<&'a Path>,
}

impl Walk<'_> {
    /// Collects the partitions' folders in `folder`, which `values` lead to.
    fn descend(
        &self,
        folder: &Path,
        values: &mut Vec<String>,
        found: &mut BTreeMap<Vec<String>, PathBuf>,
    ) -> Result<()> {
        self.context.check_cancelled()?;
        let Some(column) = self.table.partition_columns.get(values.len()) else {
            return match found.insert(values.clone(), folder.to_owned()) {
                Some(twin) => self.stray(&twin, format!("{} has the same values", folder.display())),
                None => Ok(()),
            };
        };
        if !folder.exists() {
            return Ok(());
        }
        for entry in fs::read_dir(folder).map_err(at(folder))? {
            let path = entry.map_err(at(folder))?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let segment = formats::parse_partition_segment(&name).filter(|(name, _)| *name == column.name);
            if self.known_paths.contains(path.as_path()) || (segment.is_none() && name.starts_with(['_', '.'])) {
                continue;
            }
            match segment.map(|(_, text)| partitions::normalized(self.context, column, &text)) {
                _ if !path.is_dir() => tracing::warn!("{} is in no partition, so no query reads it", path.display()),
                _ if name.contains(char::is_control) => self.stray(&path, "its name has a control character".into())?,
                Some(Ok(value)) => {
                    values.push(value);
                    self.descend(&path, values, found)?;
                    values.pop();
                }
                Some(Err(error)) => self.stray(&path, error.message)?,
                None => self.stray(&path, format!("its name should be {}=value", column.name))?,
            }
        }
        Ok(())
    }

    fn stray(&self, path: &Path, reason: String) -> Result<()> {
        let problem = format!("{} is not a partition's folder: {reason}", path.display());
        match self.context.env.settings.get(&MSCK_PATH_VALIDATION).as_str() {
            "throw" => {
                return Err(Error::ddl(format!("{problem}. Set hive.msck.path.validation=skip to pass over it")));
            }
            "skip" => tracing::warn!("{problem}"),
            _ => {}
        }
        Ok(())
    }
}
