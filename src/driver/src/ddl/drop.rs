//! DROP TABLE and DROP VIEW.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::catalog::Table;
use common::{Error, Result};
use hiveql::ast;
use metastore::Change;

use super::{is_true, owns_files, tolerate_missing};
use crate::commit::Commit;
use crate::context::Context;

pub fn drop_table(context: &Context, name: &ast::TableName, view: bool, if_exists: bool, purge: bool) -> Result<()> {
    let mut commit = Commit::begin(context, &[&context.qualify(name)])?;
    let table = match context.table(name) {
        Ok(table) => table,
        Err(missing) => return tolerate_missing(context, if_exists, missing),
    };
    match (table.is_view(), view) {
        (true, false) | (false, true) if if_exists => return Ok(()),
        (true, false) => return Err(Error::ddl("Cannot drop a view with DROP TABLE")),
        (false, true) => return Err(Error::ddl("Cannot drop a base table with DROP VIEW")),
        _ => {}
    }
    commit.trash.purge = purge || is_true(&table, "auto.purge");
    remove_tables(context, &mut commit, &[table])?;
    commit.apply()
}

/// Takes the tables out of the catalog, and the files that they own into the trash.
pub fn remove_tables(context: &Context, commit: &mut Commit, tables: &[Arc<Table>]) -> Result<()> {
    for table in tables {
        commit.change(table, Change::DropTable(table.id()));
    }
    let mut folders = Vec::new();
    for table in tables {
        let partitions = context.metastore(table).partitions(&table.id(), |_| true)?;
        if owns_files(table) {
            let outside = partitions
                .iter()
                .map(|it| &it.storage.location)
                .filter(|it| !Path::new(it).starts_with(&table.storage.location));
            for location in [&table.storage.location].into_iter().chain(outside) {
                folders.extend(removable(context, commit, table, location));
            }
        }
        if !table.temporary {
            commit.trash.removed.tables.push(Table::clone(table));
            commit.trash.removed.partitions.extend((!partitions.is_empty()).then(|| (table.id(), partitions)));
        }
    }
    discard_outermost(commit, folders)
}

/// The folder at `location`, unless it has to stay; the log then says why.
pub fn removable(context: &Context, commit: &Commit, table: &Table, location: &str) -> Option<PathBuf> {
    let reason = match context.resolve(location) {
        Ok(folder) => match commit.protection(&folder, Some(table)) {
            None => return Some(folder),
            Some(reason) => reason,
        },
        Err(refusal) => refusal.message,
    };
    tracing::warn!("The files in {location} stay where they are: {reason}");
    None
}

/// Discards each folder that does not lie in another of them.
pub fn discard_outermost(commit: &mut Commit, folders: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    let folders: BTreeSet<_> = folders.into_iter().collect();
    let mut outermost =
        folders.iter().filter(|folder| !folder.ancestors().skip(1).any(|above| folders.contains(above)));
    outermost.try_for_each(|folder| commit.discard(folder))
}
