//! IMPORT: makes a table from an export, or adds an export's files to a table of the same shape.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use common::catalog::{Partition, Storage, Table, TableKind, TableName, location_of};
use common::{Code, Error, Field, Result};
use hiveql::ast::Import;

use super::export::{data_folder, name_below};
use super::{create, hive_metadata};
use crate::commit::{Commit, Fill, Incoming, copy_tree};
use crate::context::Context;
use crate::folder::{Folder, Folders, partial_values, partition_name, spec_text};

/// Properties that described the exported table's files or its kind, not its shape.
const LEFT_BEHIND: [&str; 8] = [
    "EXTERNAL",
    "TRANSLATED_TO_EXTERNAL",
    "external.table.purge",
    "COLUMN_STATS_ACCURATE",
    "numFiles",
    "numRows",
    "rawDataSize",
    "totalSize",
];

pub fn import(context: &Context, import: &Import) -> Result<()> {
    let export = context.resolve(&import.path)?;
    let (exported, partitions) = read(context, import, &export)?;
    let name = import
        .name
        .as_ref()
        .map_or_else(|| TableName::new(&context.env.database, exported.name.to_lowercase()), |it| context.qualify(it));
    let mut commit = Commit::begin(context, &[&name])?;
    let location = import.location.as_ref().map(|location| context.resolve(location)).transpose()?;
    let existing = context.session.table(&name);
    let table = match &existing {
        Some(table) => check_compatible(table, &exported, import, location.as_deref()).map(|()| table.clone())?,
        None => Arc::new(new_table(context, name, &exported, import, &export)?),
    };
    if existing.is_none() {
        create::register(context, &mut commit, &table, false)?;
    }
    let folders = Folders::new(context, &table)?;
    // An external table without a LOCATION of its own stands on the export's files.
    let in_place =
        table.kind == TableKind::External && location.is_none() && (existing.is_none() || table.is_partitioned());
    if let Some(folder) = folders.existing(&[])?.filter(|_| !table.is_partitioned() && !in_place) {
        copy_in(context, &mut commit, &data_folder(&export, &exported, &[]), folder)?;
    }
    for Partition { values, storage, .. } in partitions {
        if folders.existing(&values)?.is_some() {
            return Err(Error::semantic(
                Code(10118),
                format!("Partition already exists {}", spec_text(&table, &values)),
            ));
        }
        let source = context.resolve(&data_folder(&export, &exported, &values).to_string_lossy())?;
        let path = if in_place {
            Some(source.clone())
        } else {
            location.as_ref().map(|it| it.join(partition_name(&table, &values)))
        };
        let mut folder = folders.new_partition(values, path.as_deref())?;
        if let Some(partition) = &mut folder.partition {
            partition.storage =
                Arc::new(Storage { location: partition.storage.location.clone(), ..Storage::clone(&storage) });
        }
        match in_place {
            true => commit.change(&table, folder.with_contents(Default::default())),
            false => copy_in(context, &mut commit, &source, folder)?,
        }
    }
    commit.apply()
}

/// The exported table, and those of its partitions that the statement asks for.
fn read(context: &Context, import: &Import, export: &Path) -> Result<(Table, Vec<Partition>)> {
    let path = context.env.paths.resolve_below(export, hive_metadata::FILE_NAME)?;
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::semantic(Code(10027), format!("Invalid path '{}': {}: {cause}", import.path, path.display()))
    };
    let text = fs::read_to_string(&path).map_err(|error| invalid(&error))?;
    let (table, mut partitions) =
        hive_metadata::decode(&text).ok_or_else(|| invalid(&"it is not the description of an export"))?;
    if !import.partition.is_empty() {
        let wanted = partial_values(context, &table, &import.partition)?;
        partitions.retain(|partition| partition.values.iter().map(Some).eq(wanted.iter().map(Option::as_ref)));
        if partitions.is_empty() {
            return Err(Error::semantic(
                Code::PARTITION_NOT_FOUND,
                "Partition not found - Specified partition not found in import directory",
            ));
        }
    }
    Ok((table, partitions))
}

fn new_table(context: &Context, name: TableName, exported: &Table, import: &Import, export: &Path) -> Result<Table> {
    let Table { storage, partition_columns, mut properties, .. } = exported.clone();
    properties.retain(|name, _| !LEFT_BEHIND.contains(&name.as_str()));
    properties.extend(import.external.then(|| ("EXTERNAL".into(), "TRUE".into())));
    let mut table = Table { storage, partition_columns, properties, ..create::new_table(context, name)? };
    let on_export =
        (import.external && !table.is_partitioned()).then(|| location_of(&data_folder(export, exported, &[])));
    create::place(context, &mut table, import.location.as_deref().or(on_export.as_deref()))?;
    create::complete(context, &mut table)?;
    Ok(table)
}

fn check_compatible(table: &Table, exported: &Table, import: &Import, location: Option<&Path>) -> Result<()> {
    let plain = |columns: &[Field]| columns.iter().map(|it| Field::new(&it.name, it.ty.clone())).collect::<Vec<_>>();
    let parameters = |storage: &Storage| {
        let mut parameters = storage.serde_properties.clone();
        parameters.retain(|name, value| (name.as_str(), value.as_str()) != ("serialization.format", "1"));
        parameters
    };
    let (ours, theirs, whole) = (&table.storage, &exported.storage, !table.is_partitioned());
    let differences = [
        (table.is_view(), "A view cannot be imported into"),
        (
            import.external && (whole || table.kind != TableKind::External),
            "External table cannot overwrite existing table",
        ),
        (whole && location.is_some_and(|it| location_of(it) != ours.location), "Location does not match"),
        (plain(&ours.columns) != plain(&theirs.columns), "Column Schema does not match"),
        (plain(&table.partition_columns) != plain(&exported.partition_columns), "Partition Schema does not match"),
        (ours.input_format != theirs.input_format, "Table inputformat/outputformats do not match"),
        (ours.serde != theirs.serde, "Table Serde class does not match"),
        (parameters(ours) != parameters(theirs), "Table Serde format does not match"),
        (ours.bucketing != theirs.bucketing, "Table bucketing or sorting spec does not match"),
    ];
    match differences.iter().find(|(differs, _)| *differs) {
        Some((_, what)) => Err(Error::semantic(
            Code(10120),
            format!("The existing table is not compatible with the Export/Import spec. {what}"),
        )),
        None => Ok(()),
    }
}

fn copy_in(context: &Context, commit: &mut Commit, source: &Path, folder: Folder) -> Result<()> {
    if !folder.files(context)?.is_empty() {
        return Err(Error::semantic(
            Code(10119),
            format!("Table exists and contains data files: {}", folder.path.display()),
        ));
    }
    let (source, staging) = (context.resolve(&source.to_string_lossy())?, context.staging.folder_for(&folder.path)?);
    let mut files = Vec::new();
    for file in formats::list_files(&source, &context.env)? {
        let copy = staging.join(files.len().to_string());
        copy_tree(context, &file.path, &copy)?;
        files.push(Incoming {
            source: copy,
            name: name_below(&source, &file.path),
            bytes: file.identity.bytes,
            rows: None,
        });
    }
    commit.fill(Fill { folder, overwrite: false, files, bucketed: false, skew_directories: false });
    Ok(())
}
