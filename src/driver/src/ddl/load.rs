//! LOAD DATA. Files that can enter the table as they are get copied (LOCAL) or moved. Where their rows first have to
//! be divided among partitions or buckets, or come in another format, the statement runs as an INSERT.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::catalog::{DataFile, Storage, Table};
use common::{Code, Error, Result};
use hiveql::ast::{Load, Statement};
use itertools::Itertools;

use crate::commit::{Commit, Fill, Incoming, copy_tree};
use crate::context::Context;
use crate::folder::{Folders, partial_values, whole_values};
use crate::query::Planner;
use crate::query::write::{Write, adopt_layout};
use crate::show::text::{identifier, literal};

/// No table in a catalog can have this name.
const SOURCE_TABLE: &str = "loaded\u{2026}files";

pub fn load(context: &Context, load: &Load) -> Result<()> {
    let table = context.table(&load.name)?;
    if table.is_view() {
        return Err(Error::semantic(Code(10090), "A view cannot be used as target table for LOAD or INSERT"));
    }
    if table.storage.skew.as_ref().is_some_and(|skew| skew.stored_as_directories) {
        return Err(Error::semantic(Code(10195), "A stored-as-directories table cannot be used as target for LOAD"));
    }
    let (values, files) = (partial_values(context, &table, &load.partition)?, sources(context, &load.path)?);
    let fits_buckets = |file: &DataFile| match &table.storage.bucketing {
        Some(bucketing) => formats::bucket_of(file).is_some_and(|bucket| bucket < bucketing.buckets),
        None => true,
    };
    if values.contains(&None) || load.format.is_some() || !files.iter().all(fits_buckets) {
        return insert(context, load, &table, &values, &files);
    }
    let planned = Folders::new(context, &table)?.existing_or_new(&whole_values(context, &table, &load.partition)?)?;
    let storage = if load.overwrite { &table.storage } else { planned.storage() };
    files.iter().try_for_each(|file| formats::check_file(&table, storage, &file.path, &context.env))?;
    let files = gather(context, &files, &planned.path, load.local)?;

    let mut commit = Commit::begin(context, &[&table.id()])?;
    let changed =
        || Error::ddl(format!("The table {} was altered while its files were copied; nothing was loaded", table.id()));
    let current = Some(context.table(&load.name)?).filter(|now| now.storage == table.storage).ok_or_else(changed)?;
    let mut folder =
        Folders::new(context, &current)?.existing_or_new(&whole_values(context, &current, &load.partition)?)?;
    let inside = |file: &&Incoming| file.source.starts_with(&folder.path);
    if let Some(file) =
        files.iter().filter(inside).find(|it| !load.overwrite || it.source.parent() != Some(&folder.path))
    {
        return Err(Error::invalid(format!(
            "{} is already in the folder that it would be loaded into",
            file.source.display()
        )));
    }
    adopt_layout(context, &mut folder, storage, load.overwrite)?;
    tracing::info!("Loading data to table {} from {}", table.id(), load.path);
    // A file's name may claim a bucket, but nothing shows that its rows belong there.
    commit.fill(Fill { folder, overwrite: load.overwrite, files, bucketed: false, skew_directories: false });
    commit.apply()
}

/// The files that a path names. It may be a folder, and may hold `*`, `?`, `[...]` and one `{a,b}`.
fn sources(context: &Context, written: &str) -> Result<Vec<DataFile>> {
    let path = context.resolve(written)?;
    let is_visible = |path: &PathBuf| !path.file_name().unwrap_or_default().to_string_lossy().starts_with(['_', '.']);
    let mut places = BTreeSet::from_iter((path.is_dir() || (path.exists() && is_visible(&path))).then(|| path.clone()));
    for pattern in alternatives(&path.to_string_lossy().replace("**", "*")).iter().filter(|_| !path.exists()) {
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
        context.resolve(pattern)?;
        for found in glob::glob_with(pattern, options).into_iter().flatten().flatten().filter(is_visible) {
            // The refusal must not give away the name of what lies outside.
            let outside =
                |_| Error::invalid(format!("{written} matches a path that SQL cannot reach; see --allow-path"));
            places.insert(context.resolve(&found.to_string_lossy()).map_err(outside)?);
        }
    }
    if places.is_empty() {
        let message = format!("Invalid path '{written}': No files matching path {}", path.display());
        return Err(Error::semantic(Code(10027), message));
    }
    places.iter().map(|place| formats::list_files(place, &context.env)).flatten_ok().collect()
}

/// Spells out the first `{a,b}` of a pattern.
fn alternatives(pattern: &str) -> Vec<String> {
    match pattern.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?))) {
        Some((before, (choices, after))) => {
            choices.split(',').map(|choice| format!("{before}{choice}{after}")).collect()
        }
        None => vec![pattern.to_owned()],
    }
}

/// Copies what is not to be moved into a staging folder. A link is always copied: moving it could break it.
fn gather(context: &Context, files: &[DataFile], destination: &Path, local: bool) -> Result<Vec<Incoming>> {
    let staging = context.staging.folder_for(destination)?;
    let incoming = |(number, file): (usize, &DataFile)| {
        let mut source = file.path.clone();
        if local || source.is_symlink() {
            source = staging.join(number.to_string());
            copy_tree(context, &file.path, &source)?;
        }
        let name = file.path.file_name().unwrap_or_default().into();
        Ok(Incoming { source, name, bytes: file.identity.bytes, rows: None })
    };
    files.iter().enumerate().map(incoming).collect()
}

/// The files hold the table's columns, and after them the partition columns that the statement leaves open.
fn insert(context: &Context, load: &Load, table: &Table, values: &[Option<String>], files: &[DataFile]) -> Result<()> {
    let partition = || table.partition_columns.iter().zip(values);
    let open = partition().filter(|(_, value)| value.is_none()).map(|(column, _)| column);
    let columns = table.storage.columns.iter().chain(open).cloned().collect();
    let mut storage = Storage { columns, bucketing: None, skew: None, ..table.storage.clone() };
    if let Some(format) = &load.format {
        analyzer::set_file_format(&mut storage, format, &context.env)?;
    }
    let source = Arc::new(Table {
        name: SOURCE_TABLE.into(),
        database: table.database.clone(),
        properties: table.properties.clone(),
        storage,
        ..Table::default()
    });
    files.iter().try_for_each(|file| formats::check_file(&source, &source.storage, &file.path, &context.env))?;
    let spec = partition().map(|(column, value)| match value {
        Some(value) => format!("{} = {}", identifier(&column.name), literal(value)),
        None => identifier(&column.name),
    });
    let spec = if table.is_partitioned() { format!("partition ({})", spec.format(", ")) } else { String::new() };
    let (mode, database) = (if load.overwrite { "overwrite" } else { "into" }, identifier(&table.database));
    let (target, from) = (identifier(&table.name), identifier(SOURCE_TABLE));
    let Statement::Insert(insert) =
        hiveql::parse(&format!("insert {mode} table {database}.{target} {spec} select * from {database}.{from}"))?
    else {
        unreachable!("the text is an INSERT")
    };
    let catalog = WithSource { context, source: source.clone() };
    let analyze = || analyzer::analyze_insert(&insert, &catalog, &context.env);
    let planner = Planner { stand_in: Some((&source, files)), ..Planner::new(context, &analyze) };
    Write::compile(&planner)?.run(&planner)
}

struct WithSource<'a> {
    context: &'a Context,
    source: Arc<Table>,
}

impl analyzer::Catalog for WithSource<'_> {
    fn table(&self, database: &str, name: &str) -> Result<Option<Arc<Table>>> {
        if name == SOURCE_TABLE {
            Ok(Some(self.source.clone()))
        } else {
            analyzer::Catalog::table(self.context, database, name)
        }
    }

    fn table_names(&self, database: &str) -> Vec<String> {
        self.context.table_names(database)
    }

    fn macro_definition(&self, name: &str) -> Option<Arc<hiveql::ast::Macro>> {
        self.context.macro_definition(name)
    }

    fn resources(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}
