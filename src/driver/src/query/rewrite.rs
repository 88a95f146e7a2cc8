//! Copies rows from some files into fewer: the merging of small output files, CONCATENATE and TRUNCATE COLUMNS.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow::array::new_null_array;
use common::catalog::{DataFile, Storage, Table};
use common::settings::session::{MERGE_BELOW, MERGE_MAP_FILES, MERGE_REDUCE_FILES, MERGE_TARGET};
use common::{Error, Result, Settings};
use formats::{BadValues, Reader, TargetWriter, WrittenFile};
use plan::stage::{Node, Operator};
use plan::{ColumnIds, StageGraph, TableTarget, Target};

use crate::commit::Incoming;
use crate::context::Context;
use crate::driver::at;
use crate::parallel::parallel_map;

/// A job has one mapper on each core, so it makes few files. Unless a script asks for merging, only those are merged
/// that cost next to nothing to write again.
const UNASKED_MERGE_BELOW_BYTES: u64 = 128 << 10;

/// Reads and writes files of one storage, without regard to partitions, buckets and skew.
pub struct Rewriter<'a> {
    context: &'a Context,
    table: Arc<Table>,
    /// Positions of the columns that become NULL.
    pub blanked: Vec<usize>,
}

impl<'a> Rewriter<'a> {
    pub fn new(context: &'a Context, table: &Table, storage: &Storage) -> Self {
        let storage = Storage { bucketing: None, skew: None, ..storage.clone() };
        let table = Arc::new(Table { storage, partition_columns: Vec::new(), ..table.clone() });
        Self { context, table, blanked: Vec::new() }
    }

    /// Writes the rows of `files` to one file in `staging`, named after `number`; none if there are no rows.
    pub fn combine(&self, files: &[DataFile], staging: &Path, number: u32) -> Result<Vec<WrittenFile>> {
        let (env, table) = (&self.context.env, &self.table);
        let mut ids = ColumnIds::default();
        let columns: Vec<_> = table.storage.columns.iter().map(|it| ids.column(&it.name, it.ty.clone())).collect();
        let positions: Vec<_> = (0..columns.len()).collect();
        let target = TableTarget { table: table.clone(), partition: Vec::new(), overwrite: true, if_not_exists: false };
        let mut writer = TargetWriter::new(&Target::Table(target), &columns, staging, number, true, env)?;
        let (reader, bad_values) = (Reader::new(table, &table.storage, env)?, Arc::new(BadValues::default()));
        for file in files {
            for block in reader.blocks(file)?.iter() {
                for batch in reader.read(file, block, &positions, false, &bad_values)? {
                    self.context.check_cancelled()?;
                    let mut batch = batch?;
                    for &position in &self.blanked {
                        batch.columns[position] = new_null_array(batch.columns[position].data_type(), batch.rows);
                    }
                    writer.write(&batch)?;
                }
            }
        }
        match bad_values.report().first() {
            Some(lost) => Err(Error::execution(format!("Writing the files again would lose values: {lost}"))),
            None => writer.finish(),
        }
    }

    /// Combines each group into a file of its own, in a new staging folder, and names it as its group's first file.
    pub fn replace(&self, folder: &Path, groups: &[&[DataFile]]) -> Result<Vec<Incoming>> {
        let staging = self.context.staging.folder_for(folder)?;
        let numbered: Vec<_> = (0..).zip(groups).collect();
        let combined = parallel_map(&numbered, self.context.driver.threads, 1, |&(number, files)| {
            let first = files[0].path.strip_prefix(folder).unwrap_or(Path::new("000000_0"));
            let incoming = |file: WrittenFile| {
                // The extension says how a file is compressed.
                let name = first.with_extension(file.path.extension().unwrap_or_default());
                Incoming { source: staging.join(&file.path), name, bytes: file.bytes, rows: file.readable_rows }
            };
            Ok(self.combine(files, &staging, number)?.into_iter().map(incoming).collect::<Vec<_>>())
        })?;
        Ok(combined.into_iter().flatten().collect())
    }
}

/// Cuts files, in their order, into groups that lie in one directory and come to about `hive.merge.size.per.task`.
pub fn pack<'f>(files: &'f [DataFile], settings: &Settings) -> Vec<&'f [DataFile]> {
    let (limit, mut bytes) = (settings.get(&MERGE_TARGET).as_u64(), 0);
    let mut groups = Vec::new();
    let mut start = 0;
    for (index, file) in files.iter().enumerate() {
        if index > start && (bytes + file.identity.bytes > limit || file.path.parent() != files[start].path.parent()) {
            groups.push(&files[start..index]);
            (start, bytes) = (index, 0);
        }
        bytes += file.identity.bytes;
    }
    groups.extend(Some(&files[start..]).filter(|rest| !rest.is_empty()));
    groups
}

/// For each target, whether the settings want its small files merged.
pub fn outputs_to_merge(graph: &StageGraph, settings: &Settings) -> Vec<bool> {
    let reduce_nodes = || graph.stages.iter().filter_map(|stage| stage.reduce.as_ref()).flat_map(|it| it.tree.walk());
    let wanted = |output: usize| {
        let writes = |node: &Node| matches!(&node.operator, Operator::FileSink(sink) if sink.output == output);
        settings.get(if reduce_nodes().any(writes) { &MERGE_REDUCE_FILES } else { &MERGE_MAP_FILES })
    };
    (0..graph.targets.len()).map(wanted).collect()
}

/// Merges, in each staged directory, files whose average size is small. Bucket files stay as they are.
pub fn merge_small_files(
    context: &Context,
    target: &Target,
    staging: &Path,
    files: Vec<WrittenFile>,
) -> Result<Vec<WrittenFile>> {
    let settings = &context.env.settings;
    let rewriter = match target {
        _ if files.len() < 2 => return Ok(files),
        Target::Table(target) if target.table.storage.bucketing.is_none() => {
            Rewriter::new(context, &target.table, &target.table.storage)
        }
        Target::Directory(storage) => Rewriter::new(context, &Table::default(), storage),
        _ => return Ok(files),
    };
    let asked = settings.explicit(&MERGE_MAP_FILES).or(settings.explicit(&MERGE_REDUCE_FILES)).is_some();
    let below = if asked || settings.explicit(&MERGE_BELOW).is_some() {
        settings.get(&MERGE_BELOW).as_u64()
    } else {
        UNASKED_MERGE_BELOW_BYTES
    };
    let mut by_directory: BTreeMap<PathBuf, Vec<WrittenFile>> = BTreeMap::new();
    for file in files {
        by_directory.entry(file.path.parent().unwrap_or(Path::new("")).to_owned()).or_default().push(file);
    }
    let directories: Vec<_> = by_directory.into_iter().collect();
    let merged = parallel_map(&directories, context.driver.threads, 1, |(directory, files)| {
        let small = files.iter().map(|file| file.bytes).sum::<u64>() / (files.len() as u64) < below;
        // Text whose values hold line breaks would not come through a second writing unchanged.
        let faithful = files.iter().all(|file| file.readable_rows == Some(file.rows));
        if files.len() > 1 && small && faithful {
            merge_directory(&rewriter, staging, directory, files)
        } else {
            Ok(files.clone())
        }
    })?;
    let (before, after): (usize, Vec<_>) = (directories.iter().map(|it| it.1.len()).sum(), merged.concat());
    if after.len() < before {
        tracing::info!("Merged {before} small files into {}", after.len());
    }
    Ok(after)
}

fn merge_directory(
    rewriter: &Rewriter,
    staging: &Path,
    directory: &Path,
    files: &[WrittenFile],
) -> Result<Vec<WrittenFile>> {
    let aside = staging.join(directory).join("_unmerged");
    fs::create_dir(&aside).map_err(at(&aside))?;
    let set_aside = |file: &WrittenFile| {
        let path = aside.join(file.path.file_name().unwrap_or_default());
        fs::rename(staging.join(&file.path), &path).map_err(at(&path))?;
        formats::data_file(&path)
    };
    let mut sources = files.iter().map(set_aside).collect::<Result<Vec<_>>>()?;
    sources.sort_by(|a, b| a.path.cmp(&b.path));
    let mut merged = Vec::new();
    for (number, group) in (0..).zip(pack(&sources, &rewriter.context.env.settings)) {
        let placed = |file: WrittenFile| WrittenFile {
            path: directory.join(&file.path),
            partition: files[0].partition.clone(),
            ..file
        };
        merged.extend(rewriter.combine(group, &staging.join(directory), number)?.into_iter().map(placed));
    }
    Ok(merged)
}
