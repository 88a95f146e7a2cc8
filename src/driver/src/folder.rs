//! The folder of an unpartitioned table or of one partition: the unit that statements fill, empty and measure.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::catalog::{Contents, DataFile, Partition, Storage, Table, location_of};
use common::settings::session::PARTITION_NAME_PATTERN;
use common::{Code, Error, Result};
use hiveql::ast;
use itertools::Itertools;
use metastore::Change;
use regex::Regex;

use crate::context::Context;

#[derive(Clone)]
pub struct Folder {
    pub table: Arc<Table>,
    pub partition: Option<Partition>,
    /// Resolved and allowed.
    pub path: PathBuf,
}

impl Folder {
    pub fn storage(&self) -> &Storage {
        self.partition.as_ref().map_or(&self.table.storage, |partition| &partition.storage)
    }

    pub fn contents(&self) -> &Contents {
        self.partition.as_ref().map_or(&self.table.contents, |partition| &partition.contents)
    }

    pub fn values(&self) -> &[String] {
        self.partition.as_ref().map_or(&[], |partition| &partition.values)
    }

    pub fn files(&self, context: &Context) -> Result<Vec<DataFile>> {
        formats::list_files(&self.path, &context.env)
    }

    pub fn measure(&self, files: &[DataFile]) -> Contents {
        measure(self.contents(), files)
    }

    /// The change that records the folder with these contents.
    pub fn with_contents(&self, contents: Contents) -> Change {
        match self.partition.clone() {
            Some(partition) => Change::PutPartition(self.table.id(), Partition { contents, ..partition }),
            None => Change::PutTable(Table { contents, ..Table::clone(&self.table) }),
        }
    }

    /// As Hive's log names it: `Table db.t` or `Partition {day=1, hour=2}`.
    pub fn label(&self) -> String {
        match &self.partition {
            Some(partition) => format!("Partition {}", spec_text(&self.table, &partition.values)),
            None => format!("Table {}", self.table.id()),
        }
    }
}

/// Finds and makes the folders of one table.
pub struct Folders<'a> {
    context: &'a Context,
    pub table: Arc<Table>,
    /// The table's own folder; empty for a view.
    pub home: PathBuf,
    name_pattern: Option<Regex>,
}

impl<'a> Folders<'a> {
    pub fn new(context: &'a Context, table: &Arc<Table>) -> Result<Self> {
        let home = if table.is_view() { PathBuf::new() } else { context.resolve(&table.storage.location)? };
        let pattern = context.env.settings.explicit(&PARTITION_NAME_PATTERN).filter(|pattern| !pattern.is_empty());
        let name_pattern = pattern.map(|pattern| Regex::new(&format!("^(?:{pattern})$"))).transpose();
        let invalid = |error| Error::invalid(format!("{}: {error}", PARTITION_NAME_PATTERN.definition.name));
        Ok(Self { context, table: table.clone(), home, name_pattern: name_pattern.map_err(invalid)? })
    }

    pub fn path_of(&self, storage: &Storage) -> Result<PathBuf> {
        match storage.location.strip_prefix(&self.table.storage.location).and_then(|rest| rest.strip_prefix('/')) {
            _ if self.table.is_view() => Ok(PathBuf::new()),
            Some(relative) => self.context.env.paths.resolve_below(&self.home, relative),
            None => self.context.resolve(&storage.location),
        }
    }

    pub fn of(&self, partition: Partition) -> Result<Folder> {
        Ok(Folder { path: self.path_of(&partition.storage)?, table: self.table.clone(), partition: Some(partition) })
    }

    /// With no values, the folder of an unpartitioned table.
    pub fn existing(&self, values: &[String]) -> Result<Option<Folder>> {
        if values.is_empty() {
            return Ok(Some(Folder { table: self.table.clone(), partition: None, path: self.home.clone() }));
        }
        let table = self.table.id();
        let metastore = self.context.metastore(&self.table);
        // A table that is being created has no partitions yet.
        let partition = metastore.table(&table).map(|_| metastore.partition(&table, values)).transpose()?.flatten();
        partition.map(|partition| self.of(Partition::clone(&partition))).transpose()
    }

    pub fn existing_or_new(&self, values: &[String]) -> Result<Folder> {
        self.existing(values)?.map_or_else(|| self.new_partition(values.to_vec(), None), Ok)
    }

    /// A partition that is stored as the table is, by default in the folder that its values name.
    pub fn new_partition(&self, values: Vec<String>, path: Option<&Path>) -> Result<Folder> {
        if let Some(pattern) = &self.name_pattern
            && let Some(value) = values.iter().find(|value| !pattern.is_match(value))
        {
            let setting = PARTITION_NAME_PATTERN.definition.name;
            return Err(Error::ddl(format!("Partition value '{value}' contains a character not matched by {setting}")));
        }
        let location = match path {
            _ if self.table.is_view() => String::new(),
            Some(path) => location_of(path),
            None => format!("{}/{}", self.table.storage.location, partition_name(&self.table, &values)),
        };
        let storage = Arc::new(Storage { location, ..self.table.storage.clone() });
        self.of(Partition { values, created: self.context.env.started.as_second(), storage, ..Partition::default() })
    }

    /// The folders that a PARTITION clause selects, which may leave columns open; all of them if there is none.
    pub fn matching(&self, spec: &ast::PartitionSpec) -> Result<Vec<Folder>> {
        let wanted = partial_values(self.context, &self.table, spec)?;
        if !self.table.is_partitioned() {
            return Ok(self.existing(&[])?.into_iter().collect());
        }
        let partitions = self.context.metastore(&self.table).partitions(&self.table.id(), |it| matches(&wanted, it))?;
        if partitions.is_empty() && wanted.iter().all(Option::is_some) {
            return Err(partition_not_found(&self.table, &wanted.into_iter().flatten().collect::<Vec<_>>()));
        }
        partitions.into_iter().map(|partition| self.of(partition)).collect()
    }

    /// The one folder that a whole PARTITION clause names.
    pub fn named(&self, spec: &ast::PartitionSpec) -> Result<Folder> {
        let values = whole_values(self.context, &self.table, spec)?;
        self.existing(&values)?.ok_or_else(|| partition_not_found(&self.table, &values))
    }
}

/// What is known of exactly these files, given what was recorded of their folder. All is known of no files.
pub fn measure(recorded: &Contents, files: &[DataFile]) -> Contents {
    let (fingerprint, empty) = (formats::fingerprint(files), files.is_empty());
    if recorded.fingerprint == fingerprint && !empty {
        return recorded.clone();
    }
    Contents {
        fingerprint,
        files: files.len() as u64,
        bytes: files.iter().map(|file| file.identity.bytes).sum(),
        rows: empty.then_some(0),
        declared_rows: recorded.declared_rows.filter(|_| recorded.fingerprint == fingerprint),
        bucketed: empty,
        skew_directories: empty,
        ..Contents::default()
    }
}

/// For each partition column, the value that a PARTITION clause gives it.
pub fn partial_values(context: &Context, table: &Table, spec: &ast::PartitionSpec) -> Result<Vec<Option<String>>> {
    if spec.is_empty() {
        return Ok(vec![None; table.partition_columns.len()]);
    }
    analyzer::partition_values(table, spec, &context.env)
}

pub fn whole_values(context: &Context, table: &Table, spec: &ast::PartitionSpec) -> Result<Vec<String>> {
    let values = partial_values(context, table, spec)?.into_iter().zip(&table.partition_columns);
    let missing = |column: &str| {
        Error::invalid(format!(
            "The partition spec doesn't contain all partition columns of {}: {column} has no value",
            table.id()
        ))
    };
    values.map(|(value, column)| value.ok_or_else(|| missing(&column.name))).collect()
}

pub fn matches(wanted: &[Option<String>], values: &[String]) -> bool {
    wanted.iter().zip(values).all(|(wanted, value)| wanted.as_ref().is_none_or(|wanted| wanted == value))
}

/// Such as `day=1/hour=2`.
pub fn partition_name(table: &Table, values: &[String]) -> String {
    formats::partition_path(&table.partition_columns, values)
}

/// Such as `{day=1, hour=2}`.
pub fn spec_text(table: &Table, values: &[String]) -> String {
    let pairs = table.partition_columns.iter().zip(values).map(|(column, value)| format!("{}={value}", column.name));
    format!("{{{}}}", pairs.format(", "))
}

pub fn partition_not_found(table: &Table, values: &[String]) -> Error {
    Error::semantic(Code::PARTITION_NOT_FOUND, format!("Partition not found {}", spec_text(table, values)))
}
