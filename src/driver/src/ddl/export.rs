//! EXPORT TABLE: a folder with the table's definition and copies of its files.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use common::catalog::Table;
use common::{Code, Error, Result};
use hiveql::ast::{PartitionSpec, TableName};

use super::hive_metadata;
use crate::commit::{Commit, copy_tree};
use crate::context::Context;
use crate::driver::at;
use crate::folder::{Folders, partition_name};

pub fn export(context: &Context, name: &TableName, spec: &PartitionSpec, written: &str) -> Result<()> {
    let target = context.resolve(written)?;
    let mut commit =
        Commit::with_keys(context, [context.lock_keys(&context.qualify(name)), vec![target.clone()]].concat())?;
    let table = context.table(name)?;
    if table.is_view() {
        return Err(Error::invalid("Views and Materialized Views can not be exported."));
    }
    if target.exists() && !commit.leaves_empty(&target) {
        return Err(Error::semantic(
            Code(10027),
            format!("Invalid path '{written}': Target is not an empty directory"),
        ));
    }
    let (folders, staging) = (Folders::new(context, &table)?.matching(spec)?, context.staging.folder_for(&target)?);
    let mut copies = (0..).map(|number: u64| staging.join(number.to_string()));
    for folder in &folders {
        let data = data_folder(&target, &table, folder.values());
        commit.create_folder(&data)?;
        for (file, copy) in folder.files(context)?.iter().zip(&mut copies) {
            copy_tree(context, &file.path, &copy)?;
            commit.move_path(&copy, &data.join(name_below(&folder.path, &file.path)))?;
        }
    }
    let partitions: Vec<_> = folders.into_iter().filter_map(|folder| folder.partition).collect();
    let (metadata, text) = (staging.join(hive_metadata::FILE_NAME), hive_metadata::encode(&table, &partitions));
    File::create(&metadata)
        .and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()))
        .map_err(at(&metadata))?;
    commit.move_path(&metadata, &target.join(hive_metadata::FILE_NAME))?;
    commit.apply()
}

/// Where an export keeps the files of a partition, or with no values those of the table.
pub fn data_folder(export: &Path, table: &Table, values: &[String]) -> PathBuf {
    export.join(if values.is_empty() { "data".to_owned() } else { partition_name(table, values) })
}

/// A location may be a single file, which then has only its own name.
pub fn name_below(folder: &Path, file: &Path) -> PathBuf {
    let below = file.strip_prefix(folder).ok().filter(|below| !below.as_os_str().is_empty());
    below.map_or_else(|| file.file_name().unwrap_or_default().into(), Path::to_owned)
}
