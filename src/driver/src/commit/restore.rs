//! Brings an entry of the trash back, as one commit.

use std::collections::HashSet;
use std::path::PathBuf;

use common::catalog::{Partition, Table, TableName};
use common::{Error, Result};
use metastore::Change;

use super::Commit;
use super::trash::Removed;
use crate::context::Context;
use crate::folder::spec_text;

/// Returns a line for each thing that came back. What has taken an overwritten folder's place goes to the trash.
pub fn restore(context: &Context, id: &str) -> Result<Vec<String>> {
    context.driver.trash.take(id, |removed| {
        let mut commit = Commit::with_keys(context, lock_keys(context, &removed))?;
        let mut report = restore_definitions(context, &mut commit, &removed)?;
        for (folder, table) in &removed.emptied {
            let owner = table.as_ref().map(|name| existing_table(context, name)).transpose()?;
            commit.empty(&context.resolve(&folder.to_string_lossy())?, owner.as_ref(), &HashSet::new())?;
            report.push(format!("Restored the files of {}", folder.display()));
        }
        for (name, partition) in &removed.overwritten {
            let table = existing_table(context, name)?;
            check_fits(&table, partition)?;
            commit.note_overwritten(name, &partition.values);
            commit.change(&table, Change::PutPartition(name.clone(), partition.clone()));
        }
        let emptied: HashSet<_> = removed.emptied.iter().map(|(folder, _)| folder.as_path()).collect();
        for (path, place) in removed.paths.iter().rev() {
            let parent = path.parent().unwrap_or(path);
            if !emptied.contains(parent) {
                context.resolve(&path.to_string_lossy())?;
                // Such as the empty folder of a table that was made again and renamed.
                commit.remove_if_empty(path)?;
                if path.read_dir().map_or(path.exists(), |mut entries| entries.next().is_some()) {
                    return Err(Error::command(format!("{} exists again; move it away first", path.display())));
                }
            }
            commit.move_path(place, path)?;
        }
        let replaced = !commit.trash.removed.paths.is_empty();
        commit.apply()?;
        report.extend(replaced.then(|| "The files that had replaced them are now in the trash".to_owned()));
        Ok(report)
    })
}

fn lock_keys(context: &Context, removed: &Removed) -> Vec<PathBuf> {
    let tables = (removed.tables.iter().map(Table::id))
        .chain(removed.partitions.iter().map(|(table, _)| table.clone()))
        .chain(removed.emptied.iter().filter_map(|(_, table)| table.clone()));
    let directories = removed.emptied.iter().filter(|(_, table)| table.is_none()).map(|(folder, _)| folder.clone());
    let databases = removed.databases.iter().map(|database| PathBuf::from(&database.name));
    let keys: HashSet<_> =
        tables.flat_map(|name| context.lock_keys(&name)).chain(directories).chain(databases).collect();
    keys.into_iter().collect()
}

fn restore_definitions(context: &Context, commit: &mut Commit, removed: &Removed) -> Result<Vec<String>> {
    let metastore = &context.driver.metastore;
    let mut report = Vec::new();
    for database in removed.databases.iter().filter(|database| metastore.database(&database.name).is_none()) {
        commit.change_database(Change::PutDatabase(database.clone()));
        report.push(format!("Restored the database {}", database.name));
    }
    for table in &removed.tables {
        if metastore.table(&table.id()).is_some() {
            return Err(Error::command(format!("A table {} exists again; rename or drop it first", table.id())));
        }
        if removed.databases.is_empty() {
            context.database(&table.database)?;
        }
        commit.change(table, Change::PutTable(table.clone()));
        report.push(format!("Restored the {} {}", if table.is_view() { "view" } else { "table" }, table.id()));
    }
    for (name, partitions) in &removed.partitions {
        let dropped_too = removed.tables.iter().find(|table| table.id() == *name);
        let table = dropped_too.cloned().map_or_else(|| existing_table(context, name), Ok)?;
        for partition in partitions {
            check_fits(&table, partition)?;
            if dropped_too.is_none() && metastore.partition(name, &partition.values)?.is_some() {
                let spec = spec_text(&table, &partition.values);
                return Err(Error::command(format!("{name} has a partition {spec} again; rename or drop it first")));
            }
            commit.change(&table, Change::PutPartition(name.clone(), partition.clone()));
        }
        report.push(format!("Restored {} partitions of {name}", partitions.len()));
    }
    Ok(report)
}

fn check_fits(table: &Table, partition: &Partition) -> Result<()> {
    if partition.values.len() != table.partition_columns.len() {
        return Err(Error::command(format!("{} now has other partition columns", table.id())));
    }
    Ok(())
}

fn existing_table(context: &Context, name: &TableName) -> Result<Table> {
    let table = context.driver.metastore.table(name).map(|table| Table::clone(&table));
    table.ok_or_else(|| Error::command(format!("The table {name} is gone; restore it, or rename it back, first")))
}
