//! The catalog: databases, tables and partitions, with their statistics.
//!
//! Reads are answered from memory. Databases and tables are loaded when the metastore opens, and a table's partitions
//! when it is first used. A write is a list of [`Change`]s that become durable together, and only then visible.
//!
//! Changes to files cannot be part of that list, so the metastore also keeps *intents*. The driver records which files
//! it is about to move, moves them, and applies its changes, which removes the intent in the same step. An intent that
//! is found at start-up therefore belongs to a statement that never happened, and its moves are undone.
//!
//! The metastore checks no rule of Hive's and takes no lock for its callers: the driver does both. A session keeps its
//! temporary tables in a metastore of its own that has no folder.

mod backup;
mod checksums;
mod records;
mod state;
mod store;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use common::catalog::{Database, Partition, Table, TableName};
use common::{Error, Result};
use parking_lot::{Mutex, RwLock};

use crate::records::{Codec, Key};
use crate::state::{Entry, Partitions, State};
use crate::store::{Health, Store, damaged};

/// The values of each partition of one table, in ascending order. It is the same `Arc` until a partition comes or goes.
pub type PartitionList = Arc<Vec<Arc<[String]>>>;

#[derive(Clone, Debug)]
pub enum Change {
    PutDatabase(Database),
    DropDatabase(String),
    /// Creates the table, or replaces its definition and keeps its partitions.
    PutTable(Table),
    /// Drops its partitions too.
    DropTable(TableName),
    /// Gives a table and its partitions the name, and the definition, of `to`.
    RenameTable {
        from: TableName,
        to: Table,
    },
    PutPartition(TableName, Partition),
    DropPartition(TableName, Vec<String>),
}

pub struct Metastore {
    state: RwLock<State>,
    /// Its lock is held by the one writer, and by whoever loads partitions, so that memory and disk agree.
    store: Mutex<Option<Store>>,
    codec: Codec,
    health: Health,
}

impl Metastore {
    pub fn in_memory() -> Self {
        Self { state: RwLock::default(), store: Mutex::default(), codec: Codec::default(), health: Health::default() }
    }

    /// Opens the metastore of a data folder, or creates one if there has never been one.
    pub fn open(data_dir: &Path) -> Result<Self> {
        let (folder, codec) = (data_dir.join("metastore"), Codec::new(data_dir));
        let open = || -> Result<_> {
            let store = Store::open(&folder)?;
            store.verify(None)?;
            Ok((State::load(&store, &codec).map_err(|error| damaged(&folder, error.message))?, store))
        };
        // sled meets some damage with an assertion.
        let (state, store) = std::panic::catch_unwind(open).map_err(|_| damaged(&folder, "sled cannot read it"))??;
        Ok(Self { health: store.health.clone(), state: RwLock::new(state), store: Mutex::new(Some(store)), codec })
    }

    pub fn databases(&self) -> Vec<Arc<Database>> {
        self.state.read().databases.values().cloned().collect()
    }

    pub fn database(&self, name: &str) -> Option<Arc<Database>> {
        self.state.read().databases.get(name).cloned()
    }

    /// The tables and views of one database, by name.
    pub fn tables(&self, database: &str) -> Vec<Arc<Table>> {
        let state = self.state.read();
        let after = state.tables.range(TableName::new(database, "")..);
        after.take_while(|(name, _)| name.database == database).map(|(_, entry)| entry.table.clone()).collect()
    }

    pub fn all_tables(&self) -> Vec<Arc<Table>> {
        self.state.read().tables.values().map(|entry| entry.table.clone()).collect()
    }

    pub fn table(&self, name: &TableName) -> Option<Arc<Table>> {
        self.state.read().tables.get(name).map(|entry| entry.table.clone())
    }

    /// Every folder that a table or partition occupies, apart from partitions that lie below their table's folder.
    pub fn locations(&self) -> Vec<(TableName, String)> {
        let state = self.state.read();
        let of_table = |(name, entry): (&TableName, &Entry)| {
            entry.locations().map(|location| (name.clone(), location.to_owned())).collect::<Vec<_>>()
        };
        state.tables.iter().flat_map(of_table).collect()
    }

    pub fn partition_list(&self, table: &TableName) -> Result<PartitionList> {
        self.with_partitions(table, |partitions| Ok(partitions.list()))
    }

    /// A number that grows with every change to any of the table's partitions.
    pub fn revision(&self, table: &TableName) -> Result<u64> {
        self.with_partitions(table, |partitions| Ok(partitions.revision))
    }

    /// The same `Arc` until the partition changes.
    pub fn partition(&self, table: &TableName, values: &[String]) -> Result<Option<Arc<Partition>>> {
        self.with_partitions(table, |partitions| partitions.get(values, &self.codec))
    }

    /// The partitions whose values pass `wanted`, in ascending order.
    pub fn partitions(&self, table: &TableName, wanted: impl Fn(&[String]) -> bool) -> Result<Vec<Partition>> {
        self.with_partitions(table, |partitions| partitions.decode_where(wanted, &self.codec).collect())
    }

    fn with_partitions<T>(&self, table: &TableName, read: impl FnOnce(&Partitions) -> Result<T>) -> Result<T> {
        if let Some(partitions) = self.state.read().entry(table)?.partitions.get() {
            return read(partitions);
        }
        let store = self.store.lock();
        read(self.state.read().entry(table)?.loaded_partitions(store.as_ref())?)
    }

    /// Makes all of the changes durable and visible, and removes the intent that they complete.
    ///
    /// After an error none of them has happened, unless [`Self::check_health`] fails too: then only a restart can tell.
    pub fn apply(&self, changes: Vec<Change>, intent: Option<&str>) -> Result<()> {
        let mut store = self.store.lock();
        let (mut writes, edits) = self.state.read().prepare(changes, store.as_ref(), &self.codec)?;
        writes.extend(intent.map(|id| (Key::intent(id), None)));
        if let Some(store) = store.as_mut() {
            store.write(writes)?;
        }
        self.state.write().edit(edits);
        Ok(())
    }

    pub fn record_intent(&self, id: &str, intent: Vec<u8>) -> Result<()> {
        self.store.lock().as_mut().map_or(Ok(()), |store| store.write(vec![(Key::intent(id), Some(intent.into()))]))
    }

    /// Removes the intent of a statement that has been undone: now, or failing that with the next write.
    pub fn withdraw_intent(&self, id: &str) {
        if let Some(store) = self.store.lock().as_mut() {
            store.overdue.push((Key::intent(id), None));
            _ = store.write(Vec::new());
        }
    }

    /// Refuses all writes until the server restarts, and so leaves the intents for that start to settle.
    pub fn halt(&self, reason: String) {
        _ = self.health.set(failure(format!("{reason}; restart the server, which will undo it")));
    }

    /// The intents that nothing has completed, each with its id.
    pub fn intents(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let store = self.store.lock();
        let records = store.iter().flat_map(|store| store.scan(&Key::intent("")));
        records
            .map(|record| record.map(|(id, intent)| (String::from_utf8_lossy(&id).into(), intent.to_vec())))
            .collect()
    }

    /// Fails once a write has ended in a way that leaves its outcome unknown.
    pub fn check_health(&self) -> Result<()> {
        self.health.get().cloned().map_or(Ok(()), Err)
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::ddl(format!("MetaException(message:{cause})"))
}
