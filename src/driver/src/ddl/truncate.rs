//! TRUNCATE and CONCATENATE, which replace a folder's files by none or by fewer.

use common::catalog::{DataFile, Table};
use common::{Code, Error, Result};
use hiveql::ast::{PartitionSpec, TableName};

use super::{is_true, owns_files};
use crate::commit::{Commit, Fill};
use crate::context::Context;
use crate::folder::{Folder, Folders};
use crate::query::rewrite::{Rewriter, pack};

pub fn truncate(
    context: &Context,
    name: &TableName,
    spec: &PartitionSpec,
    columns: &[String],
    force: bool,
) -> Result<()> {
    let mut commit = Commit::begin(context, &[&context.qualify(name)])?;
    let table = context.table(name)?;
    if table.is_view() || !(owns_files(&table) || force) {
        return Err(Error::semantic(Code(10146), format!("Cannot truncate non-managed table {name}.")));
    }
    if !table.is_partitioned() && !spec.is_empty() {
        return Err(Error::semantic(Code(10148), format!("Partition spec for non partitioned table {name}.")));
    }
    commit.trash.purge = is_true(&table, "auto.purge");
    for folder in Folders::new(context, &table)?.matching(spec)? {
        if columns.is_empty() {
            commit.fill(Fill { folder, overwrite: true, files: Vec::new(), bucketed: true, skew_directories: true });
            continue;
        }
        let files = folder.files(context)?;
        let blanked = blanked_positions(&table, &folder, columns)?;
        rewrite(context, &mut commit, folder, &files, &files.chunks(1).collect::<Vec<_>>(), blanked)?;
    }
    commit.apply()
}

fn blanked_positions(table: &Table, folder: &Folder, columns: &[String]) -> Result<Vec<usize>> {
    let storage = folder.storage();
    let position = |name: &String| {
        let sorts = |it: &common::catalog::Bucketing| {
            it.columns.contains(name) || it.sorted_by.iter().any(|it| it.name == *name)
        };
        if storage.bucketing.iter().any(sorts)
            || storage.skew.iter().any(|it| it.stored_as_directories && it.columns.contains(name))
        {
            return Err(Error::invalid(format!(
                "{name} cannot be truncated: the files of {} are laid out by it",
                table.id()
            )));
        }
        let found = storage.columns.iter().position(|column| column.name == *name);
        found.ok_or_else(|| Error::semantic(Code::INVALID_COLUMN, format!("Invalid column reference {name}")))
    };
    columns.iter().map(position).collect()
}

pub fn concatenate(context: &Context, commit: &mut Commit, folder: Folder) -> Result<()> {
    if !owns_files(&folder.table) {
        return Err(Error::semantic(Code(30034), "Concatenate/Merge can only be performed on managed tables"));
    }
    if folder.storage().bucketing.is_some() {
        return Err(Error::semantic(Code(30031), "Concatenate/Merge can not be performed on bucketed tables"));
    }
    let files = folder.files(context)?;
    let groups = pack(&files, &context.env.settings);
    if groups.len() == files.len() {
        return check_columnar(&folder);
    }
    rewrite(context, commit, folder, &files, &groups, Vec::new())
}

/// A line of text may hold more than the table's columns show, and writing it again would lose that.
fn check_columnar(folder: &Folder) -> Result<()> {
    let format = &folder.storage().input_format;
    if ["Orc", "RCFile", "Parquet"].iter().any(|name| format.contains(name)) {
        return Ok(());
    }
    Err(Error::unsupported(format!("CONCATENATE and TRUNCATE COLUMNS on {format}; they take ORC, RCFILE and PARQUET")))
}

fn rewrite(
    context: &Context,
    commit: &mut Commit,
    folder: Folder,
    files: &[DataFile],
    groups: &[&[DataFile]],
    blanked: Vec<usize>,
) -> Result<()> {
    check_columnar(&folder)?;
    let known = folder.measure(files);
    let mut rewriter = Rewriter::new(context, &folder.table, folder.storage());
    rewriter.blanked = blanked;
    let files = rewriter.replace(&folder.path, groups)?;
    commit.fill(Fill {
        folder,
        overwrite: true,
        files,
        bucketed: known.bucketed,
        skew_directories: known.skew_directories,
    });
    Ok(())
}
