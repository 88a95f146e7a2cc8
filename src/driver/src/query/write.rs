//! INSERT and CREATE TABLE AS: a job writes to staging folders, and one commit moves all of its files in.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::catalog::{DEFAULT_PARTITION, Partition, Storage, Table};
use common::error::Kind;
use common::settings::session::DEFAULT_PARTITION_NAME;
use common::settings::storage::MAX_DYNAMIC_PARTITIONS;
use common::{Code, Error, Result};
use formats::WrittenFile;
use itertools::{Itertools, izip};
use plan::{TableTarget, Target};

use super::{Planned, Planner, admit, rewrite};
use crate::commit::{Commit, Fill, Incoming, Occupants, refuse_replacing};
use crate::context::Context;
use crate::ddl;
use crate::folder::{Folder, Folders};
use crate::locks::overlap;

pub struct Write {
    /// `None` if the statement replaces something that it reads. It is then planned once it holds its targets, so
    /// that no other writer's rows can arrive between its reading and its replacing, and be lost.
    planned: Option<Planned>,
    target_keys: Vec<PathBuf>,
    /// The target does not exist yet; `true` for IF NOT EXISTS.
    pub creates: Option<bool>,
}

impl Write {
    pub fn compile(planner: &Planner) -> Result<Self> {
        let context = planner.context;
        let analysis = (planner.analyze)()?;
        let (mut target_keys, mut replaced_keys) = (Vec::new(), Vec::new());
        for output in &analysis.query.outputs {
            let (keys, overwrite) = match &output.target {
                Target::Table(target) => (context.lock_keys(&target.table.id()), target.overwrite),
                Target::Directory(storage) => {
                    let directory = context.resolve(&storage.location)?;
                    // The commit checks this too, but only after the job has run.
                    refuse_replacing(&directory, Occupants::new(context).protection(&directory, None, |_| false))?;
                    (vec![directory], true)
                }
                Target::Client => continue,
            };
            replaced_keys.extend(keys.iter().filter(|_| overwrite).cloned());
            target_keys.extend(keys);
        }
        let reads_own_target = overlap(&replaced_keys, &planner.read_keys(&analysis));
        let planned = if reads_own_target { None } else { Some(planner.plan_from(analysis)?) };
        Ok(Self { planned, target_keys, creates: None })
    }

    pub fn run(self, planner: &Planner) -> Result<()> {
        let context = planner.context;
        let ticket = admit(context)?;
        let (commit, mut planned) = match self.planned {
            Some(planned) => (None, planned),
            None => (Some(Commit::with_keys(context, self.target_keys.clone())?), planner.plan()?),
        };
        let graph = &mut planned.optimized.graph;
        graph.targets.iter_mut().try_for_each(|target| adopt_partition_format(context, target))?;
        let (targets, merged) = (graph.targets.clone(), rewrite::outputs_to_merge(graph, &context.env.settings));
        let staging = stage(context, &targets)?;
        let mut written = super::run(context, planned, staging.clone())?.written;
        let rows = written.iter().flatten().map(|file| file.rows).sum();
        for (target, folder, files, _) in izip!(&targets, &staging, &mut written, merged).filter(|it| it.3) {
            if let Some(folder) = folder {
                *files = rewrite::merge_small_files(context, target, folder, std::mem::take(files))?;
            }
        }
        drop(ticket);
        let mut commit = commit.map_or_else(|| Commit::with_keys(context, self.target_keys), Ok)?;
        tracing::info!("Starting task [Stage-0:MOVE] in serial mode");
        for (target, folder, files) in izip!(targets, staging, written) {
            match (target, folder, self.creates) {
                (Target::Table(target), Some(folder), Some(if_not_exists))
                    if ddl::create::register(context, &mut commit, &target.table, if_not_exists)? =>
                {
                    load_table(context, &mut commit, &target, &target.table, &folder, files)?;
                }
                (Target::Table(target), Some(folder), None) => {
                    load_table(context, &mut commit, &target, &unchanged(context, &target)?, &folder, files)?;
                }
                (Target::Directory(storage), Some(folder), _) => {
                    load_directory(context, &mut commit, &storage, &folder, files)?
                }
                _ => {}
            }
        }
        commit.apply()?;
        context.operation.set_modified_rows(rows);
        Ok(())
    }
}

/// A staging folder for each target that takes files.
pub fn stage(context: &Context, targets: &[Target]) -> Result<Vec<Option<PathBuf>>> {
    let folder = |target: &Target| {
        let location = match target {
            Target::Table(target) => &target.table.storage.location,
            Target::Directory(storage) => &storage.location,
            Target::Client => return Ok(None),
        };
        context.staging.folder_for(&context.resolve(location)?).map(Some)
    };
    targets.iter().map(folder).collect()
}

fn static_values(target: &TableTarget) -> Option<Vec<String>> {
    target.partition.iter().cloned().collect()
}

fn same_format(a: &Storage, b: &Storage) -> bool {
    (&a.input_format, &a.serde, &a.serde_properties) == (&b.input_format, &b.serde, &b.serde_properties)
}

/// Rows that join a partition's files are written as those were, whatever the table's format has become.
fn adopt_partition_format(context: &Context, target: &mut Target) -> Result<()> {
    let Target::Table(target) = target else { return Ok(()) };
    let Some(values) = static_values(target).filter(|values| !values.is_empty() && !target.overwrite) else {
        return Ok(());
    };
    let existing = Folders::new(context, &target.table)?.existing(&values)?;
    if let Some(own) = existing.as_ref().map(Folder::storage).filter(|own| !same_format(own, &target.table.storage)) {
        let storage = &mut Arc::make_mut(&mut target.table).storage;
        let Storage { input_format, output_format, serde, serde_properties, .. } = own.clone();
        *storage = Storage { input_format, output_format, serde, serde_properties, ..storage.clone() };
    }
    Ok(())
}

/// The target as the catalog has it now, if the files that were written still fit it.
fn unchanged(context: &Context, target: &TableTarget) -> Result<Arc<Table>> {
    let planned = &target.table;
    let fits = |now: &Arc<Table>| {
        let shape = |it: &Table| (it.created, it.temporary, it.bucket_version(), it.partition_columns.clone());
        let layout = |it: &Storage| (it.location.clone(), it.bucketing.clone(), it.skew.clone());
        // A partition records the format that its files were written in; a table cannot.
        let format_fits = now.is_partitioned() || same_format(&now.storage, &planned.storage);
        shape(now) == shape(planned)
            && layout(&now.storage) == layout(&planned.storage)
            && format_fits
            && ddl::alter::extends(&planned.storage, &now.storage)
    };
    context.session.table(&planned.id()).filter(fits).ok_or_else(|| {
        Error::ddl(format!(
            "The table {} was dropped or altered while the statement ran; nothing was written",
            planned.id()
        ))
    })
}

fn load_table(
    context: &Context,
    commit: &mut Commit,
    target: &TableTarget,
    table: &Arc<Table>,
    staging: &Path,
    files: Vec<WrittenFile>,
) -> Result<()> {
    let mut by_partition: BTreeMap<Vec<String>, Vec<Incoming>> = BTreeMap::new();
    by_partition.extend(static_values(target).map(|values| (values, Vec::new())));
    let read_alike = ddl::alter::decisive(&table.properties).eq(ddl::alter::decisive(&target.table.properties));
    let default_name = context.env.settings.get(&DEFAULT_PARTITION_NAME);
    for mut file in files {
        for value in
            file.partition.iter_mut().zip(&target.partition).filter(|(_, fixed)| fixed.is_none()).map(|it| it.0)
        {
            if value == DEFAULT_PARTITION {
                value.clone_from(&default_name);
            }
        }
        let name = file.path.components().skip(target.partition.len()).collect();
        let rows = file.readable_rows.filter(|_| read_alike);
        let incoming = Incoming { source: staging.join(&file.path), name, bytes: file.bytes, rows };
        by_partition.entry(file.partition).or_default().push(incoming);
    }
    let (count, limit) = (by_partition.len(), context.env.settings.get(&MAX_DYNAMIC_PARTITIONS));
    if static_values(target).is_none() && count as i64 > limit {
        let message = format!(
            "Number of dynamic partitions created is {count}, which is more than {limit}. \
             To solve this try to set hive.exec.max.dynamic.partitions to at least {count}."
        );
        return Err(Error::new(Kind::Execution, Code::TOO_MANY_PARTITIONS, message));
    }
    tracing::info!("Loading data to table {}{}", table.id(), partition_clause(target));
    let folders = Folders::new(context, table)?;
    for (values, files) in by_partition {
        let mut folder = match folders.existing(&values)? {
            Some(existing) if target.if_not_exists => {
                tracing::info!("{} exists, so it is left as it is", existing.label());
                continue;
            }
            Some(existing) => existing,
            None => folders.new_partition(values, None)?,
        };
        let laid_out = adopt_layout(context, &mut folder, &target.table.storage, target.overwrite)?;
        commit.fill(Fill {
            folder,
            overwrite: target.overwrite,
            files,
            bucketed: laid_out,
            skew_directories: laid_out,
        });
    }
    Ok(())
}

/// Readies a partition for files that were written under `written`. Returns whether they are bucketed and skewed as it
/// declares. One that keeps older files keeps its own description too, as in Hive.
pub fn adopt_layout(context: &Context, folder: &mut Folder, written: &Storage, overwrite: bool) -> Result<bool> {
    let own = folder.storage();
    let wanted = Storage { location: own.location.clone(), ..written.clone() };
    if folder.partition.is_none() || *own == wanted {
        return Ok(true);
    }
    if overwrite || folder.files(context)?.is_empty() {
        folder.partition =
            folder.partition.take().map(|partition| Partition { storage: Arc::new(wanted), ..partition });
        return Ok(true);
    }
    // These rows carry no types, so old and new files could not be told apart.
    let retyped =
        own.serde.contains("LazyBinary") && own.columns.iter().zip(&written.columns).any(|(a, b)| a.ty != b.ty);
    if retyped || !same_format(own, written) {
        return Err(Error::ddl(format!(
            "{} is stored in another format than its table; name it in the PARTITION clause, or overwrite it",
            folder.label()
        )));
    }
    let same_columns = ddl::alter::extends(written, own);
    if !same_columns {
        tracing::warn!(
            "{} has older columns than its table, and its new rows are read by those until ALTER TABLE ... CASCADE",
            folder.label()
        );
    }
    Ok(same_columns && (&own.bucketing, &own.skew) == (&written.bucketing, &written.skew))
}

fn partition_clause(target: &TableTarget) -> String {
    let pairs = target.table.partition_columns.iter().zip(&target.partition);
    let pairs =
        pairs.map(|(column, value)| format!("{}={}", column.name, value.as_deref().unwrap_or("null"))).join(", ");
    if pairs.is_empty() { pairs } else { format!(" partition ({pairs})") }
}

fn load_directory(
    context: &Context,
    commit: &mut Commit,
    storage: &Storage,
    staging: &Path,
    files: Vec<WrittenFile>,
) -> Result<()> {
    let directory = context.resolve(&storage.location)?;
    tracing::info!("Moving data to directory {}", directory.display());
    commit.empty(&directory, None, &HashSet::new())?;
    files.iter().try_for_each(|file| commit.move_path(&staging.join(&file.path), &directory.join(&file.path)))
}
