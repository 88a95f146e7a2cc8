//! The whole catalog as JSON lines: a header, the databases, each table followed by its partitions, and a last line
//! that shows the file to be complete.

use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::Arc;

use common::catalog::{Database, Partition, Table, TableName};
use common::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::store::{FORMAT_VERSION, check_version};
use crate::{Change, Metastore};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    SkepBackup {
        version: u64,
    },
    Database(Database),
    Table(Box<Table>),
    /// Of the table before it.
    Partition(Partition),
    End {
        records: usize,
    },
}

impl Metastore {
    /// The catalog as it was at one moment. Writers wait while it is encoded, but not while `out` takes it.
    pub fn backup(&self, out: &mut dyn Write) -> Result<()> {
        let text = self.encode_backup()?;
        Ok(out.write_all(&text).and_then(|()| out.flush())?)
    }

    fn encode_backup(&self) -> Result<Vec<u8>> {
        let store = self.store.lock();
        let state = self.state.read();
        let (mut text, mut records) = (Vec::new(), 0);
        append(&mut text, &Line::SkepBackup { version: FORMAT_VERSION.into() })?;
        let mut record = |mut line: Line| {
            line.map_location(|location| self.codec.shorten(location));
            records += 1;
            append(&mut text, &line)
        };
        for database in state.databases.values() {
            record(Line::Database(Database::clone(database)))?;
        }
        for entry in state.tables.values() {
            record(Line::Table(Table::clone(&entry.table).into()))?;
            for partition in entry.loaded_partitions(store.as_ref())?.decode_where(|_| true, &self.codec) {
                record(Line::Partition(partition?))?;
            }
        }
        append(&mut text, &Line::End { records })?;
        Ok(text)
    }

    /// Fills the metastore of a data folder from a backup. One that has tables already is refused.
    pub fn restore(data_dir: &Path, backup: &mut dyn BufRead) -> Result<()> {
        let metastore = Self::open(data_dir)?;
        if let Some(table) = metastore.all_tables().first() {
            return Err(Error::command(format!(
                "The metastore in {} already has tables, such as {}; move its `metastore` folder away first",
                data_dir.display(),
                table.id()
            )));
        }
        metastore.apply(metastore.decode_backup(backup)?, None)
    }

    fn decode_backup(&self, backup: &mut dyn BufRead) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut table: Option<TableName> = None;
        for (index, text) in backup.lines().enumerate() {
            let bad =
                |cause: &dyn std::fmt::Display| Error::command(format!("Line {} of the backup: {cause}", index + 1));
            let text = text.map_err(|error| bad(&error))?;
            let mut line: Line = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|e| bad(&e))?;
            line.map_location(|location| self.codec.expand(location));
            match (line, index) {
                (Line::SkepBackup { version }, 0) => check_version(version, "The backup")?,
                (_, 0) | (Line::SkepBackup { .. }, _) => return Err(bad(&"the header must be the first line")),
                (Line::Database(database), _) => changes.push(Change::PutDatabase(database)),
                (Line::Table(next), _) => {
                    table = Some(next.id());
                    changes.push(Change::PutTable(*next));
                }
                (Line::Partition(partition), _) => {
                    let table = table.clone().ok_or_else(|| bad(&"a partition comes before any table"))?;
                    changes.push(Change::PutPartition(table, partition));
                }
                (Line::End { records }, _) if records == changes.len() => return Ok(changes),
                (Line::End { records }, _) => {
                    return Err(bad(&format!("found {} of {records} records", changes.len())));
                }
            }
        }
        Err(Error::command("The backup is cut short: its last line is missing"))
    }
}

impl Line {
    fn map_location(&mut self, map: impl Fn(&str) -> String) {
        let location = match self {
            Self::Database(database) => {
                database.managed_location = database.managed_location.as_deref().map(&map);
                &mut database.location
            }
            Self::Table(table) => &mut table.storage.location,
            Self::Partition(partition) => &mut Arc::make_mut(&mut partition.storage).location,
            Self::SkepBackup { .. } | Self::End { .. } => return,
        };
        *location = map(location);
    }
}

fn append(text: &mut Vec<u8>, line: &Line) -> Result<()> {
    serde_json::to_writer(&mut *text, line).map_err(crate::failure)?;
    text.push(b'\n');
    Ok(())
}
