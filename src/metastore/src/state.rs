//! The catalog in memory, and how a list of changes becomes writes to the store and edits of the memory.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use common::catalog::{Database, Partition, Storage, Table, TableName};
use common::{Code, Error, Result};
use sled::IVec;

use crate::records::{Codec, Key, PartitionRecord, TableRecord, decode, encode, encode_checked};
use crate::store::{Store, Writes};
use crate::{Change, PartitionList};

#[derive(Default)]
pub struct State {
    pub databases: BTreeMap<String, Arc<Database>>,
    pub tables: BTreeMap<TableName, Entry>,
    last_id: u64,
}

pub struct Entry {
    id: u64,
    pub table: Arc<Table>,
    outposts: BTreeMap<String, u64>,
    pub partitions: OnceLock<Partitions>,
}

#[derive(Default)]
pub struct Partitions {
    layouts: Vec<Storage>,
    slots: BTreeMap<Arc<[String]>, Slot>,
    list: OnceLock<PartitionList>,
    pub revision: u64,
}

/// A partition is decoded when it is first wanted: most of a large table's never are.
struct Slot {
    record: IVec,
    decoded: OnceLock<Arc<Partition>>,
}

/// What a list of changes does to one table.
pub struct Draft {
    id: u64,
    /// The name under which the table is in the [`State`], if it is.
    origin: Option<TableName>,
    table: Arc<Table>,
    outposts: BTreeMap<String, u64>,
    layouts: Option<Vec<Storage>>,
    partitions: BTreeMap<Vec<String>, Option<IVec>>,
}

#[derive(Default)]
pub struct Edits {
    databases: Vec<(String, Option<Database>)>,
    drafts: BTreeMap<TableName, Draft>,
    /// Names whose entries have been dropped or have become drafts.
    taken: BTreeSet<TableName>,
    last_id: u64,
}

impl State {
    pub fn load(store: &Store, codec: &Codec) -> Result<Self> {
        let mut state = Self::default();
        for record in store.scan(&Key::database("")) {
            let mut database: Database = decode(&record?.1)?;
            database.location = codec.expand(&database.location);
            database.managed_location = database.managed_location.map(|location| codec.expand(&location));
            state.databases.insert(database.name.clone(), Arc::new(database));
        }
        for record in store.scan(Key::TABLES) {
            let TableRecord { id, mut table, outposts } = decode(&record?.1)?;
            table.storage.location = codec.expand(&table.storage.location);
            let outposts = outposts.into_iter().map(|(location, count)| (codec.expand(&location), count)).collect();
            state.last_id = state.last_id.max(id);
            state
                .tables
                .insert(table.id(), Entry { id, table: Arc::new(table), outposts, partitions: OnceLock::new() });
        }
        Ok(state)
    }

    pub fn entry(&self, name: &TableName) -> Result<&Entry> {
        self.tables.get(name).ok_or_else(|| not_found(name))
    }

    /// Works out everything that can fail, and changes nothing.
    pub fn prepare(&self, changes: Vec<Change>, store: Option<&Store>, codec: &Codec) -> Result<(Writes, Edits)> {
        let edits = Edits { last_id: self.last_id, ..Edits::default() };
        let mut planner = Planner { state: self, store, codec, writes: Vec::new(), edits };
        for change in changes {
            planner.plan(change)?;
        }
        planner.finish()
    }

    pub fn edit(&mut self, edits: Edits) {
        self.last_id = edits.last_id;
        for (name, database) in edits.databases {
            match database {
                Some(database) => self.databases.insert(name, Arc::new(database)),
                None => self.databases.remove(&name),
            };
        }
        let mut old: BTreeMap<_, _> = edits.taken.iter().filter_map(|name| self.tables.remove_entry(name)).collect();
        for (name, draft) in edits.drafts {
            let origin = draft.origin.and_then(|origin| old.remove(&origin));
            let mut partitions = origin.map_or_else(|| Partitions::default().into(), |entry| entry.partitions);
            if let (Some(partitions), Some(layouts)) = (partitions.get_mut(), draft.layouts) {
                partitions.layouts = layouts;
                partitions.edit(draft.partitions);
            }
            self.tables.insert(name, Entry { id: draft.id, table: draft.table, outposts: draft.outposts, partitions });
        }
    }
}

impl Entry {
    pub fn locations(&self) -> impl Iterator<Item = &str> {
        let all = [&self.table.storage.location].into_iter().chain(self.outposts.keys());
        all.map(String::as_str).filter(|location| !location.is_empty())
    }

    pub fn loaded_partitions(&self, store: Option<&Store>) -> Result<&Partitions> {
        if let Some(partitions) = self.partitions.get() {
            return Ok(partitions);
        }
        store.map_or(Ok(()), |store| store.verify(Some(self.id)))?;
        let scan = |prefix: Vec<u8>| store.map(|store| store.scan(&prefix)).into_iter().flatten();
        let layouts = scan(Key::layouts(self.id)).map(|record| decode(&record?.1)).collect::<Result<_>>()?;
        let slot = |(key, record): (IVec, IVec)| (Key::partition_values(&key).collect(), Slot::new(record));
        let slots = scan(Key::partition(self.id, &[])).map(|record| record.map(slot)).collect::<Result<_>>()?;
        Ok(self.partitions.get_or_init(|| Partitions { layouts, slots, list: OnceLock::new(), revision: 0 }))
    }
}

impl Slot {
    fn new(record: IVec) -> Self {
        Self { record, decoded: OnceLock::new() }
    }
}

impl Partitions {
    pub fn list(&self) -> PartitionList {
        self.list.get_or_init(|| Arc::new(self.slots.keys().cloned().collect())).clone()
    }

    pub fn get(&self, values: &[String], codec: &Codec) -> Result<Option<Arc<Partition>>> {
        let Some(slot) = self.slots.get(values) else { return Ok(None) };
        if slot.decoded.get().is_none() {
            _ = slot.decoded.set(Arc::new(self.decode(values, &slot.record, codec)?));
        }
        Ok(slot.decoded.get().cloned())
    }

    /// Keeps none of them decoded, since they may be very many.
    pub fn decode_where(
        &self,
        wanted: impl Fn(&[String]) -> bool,
        codec: &Codec,
    ) -> impl Iterator<Item = Result<Partition>> {
        let chosen = self.slots.iter().filter(move |(values, _)| wanted(values));
        chosen.map(move |(values, slot)| self.decode(values, &slot.record, codec))
    }

    fn decode(&self, values: &[String], record: &[u8], codec: &Codec) -> Result<Partition> {
        let PartitionRecord { layout, location, created, properties, contents } = decode(record)?;
        let layout = self.layouts.get(layout).ok_or_else(|| crate::failure("A partition's layout is missing"))?;
        let storage = Arc::new(Storage { location: codec.expand(&location), ..layout.clone() });
        Ok(Partition { values: values.to_vec(), created, storage, properties, contents })
    }

    fn edit(&mut self, records: BTreeMap<Vec<String>, Option<IVec>>) {
        self.revision += 1;
        for (values, record) in records {
            let same_list = match record {
                Some(record) => self.slots.insert(values.into(), Slot::new(record)).is_some(),
                None => self.slots.remove(values.as_slice()).is_none(),
            };
            if !same_list {
                self.list.take();
            }
        }
    }
}

struct Planner<'a> {
    state: &'a State,
    store: Option<&'a Store>,
    codec: &'a Codec,
    writes: Writes,
    edits: Edits,
}

impl<'a> Planner<'a> {
    fn plan(&mut self, change: Change) -> Result<()> {
        match change {
            Change::PutDatabase(database) => {
                let managed_location = database.managed_location.as_ref().map(|it| self.codec.shorten(it));
                let stored =
                    Database { location: self.codec.shorten(&database.location), managed_location, ..database.clone() };
                self.writes.push((Key::database(&database.name), Some(encode(&stored)?)));
                self.edits.databases.push((database.name.clone(), Some(database)));
            }
            Change::DropDatabase(name) => {
                self.writes.push((Key::database(&name), None));
                self.edits.databases.push((name, None));
            }
            Change::PutTable(table) => {
                let draft = self.take(&table.id());
                self.define(draft, table)?;
            }
            Change::RenameTable { from, to } => {
                let draft = self.take(&from).ok_or_else(|| not_found(&from))?;
                self.define(Some(draft), to)?;
            }
            Change::DropTable(name) => {
                let draft = self.take(&name).ok_or_else(|| not_found(&name))?;
                self.drop_table(&draft)?;
            }
            Change::PutPartition(name, partition) => {
                self.set_partition(name, partition.values.clone(), Some(partition))?
            }
            Change::DropPartition(name, values) => self.set_partition(name, values, None)?,
        }
        Ok(())
    }

    /// Takes the draft of a table out of the edits, starting one if this is the table's first change.
    fn take(&mut self, name: &TableName) -> Option<Draft> {
        self.edits.drafts.remove(name).or_else(|| {
            let entry = self.state.tables.get(name).filter(|_| self.edits.taken.insert(name.clone()))?;
            Some(Draft {
                origin: Some(name.clone()),
                outposts: entry.outposts.clone(),
                ..Draft::new(entry.id, &entry.table)
            })
        })
    }

    fn stored_partitions(&self, draft: &Draft) -> Result<Option<&'a Partitions>> {
        let entry = draft.origin.as_ref().map(|origin| &self.state.tables[origin]);
        entry.map(|entry| entry.loaded_partitions(self.store)).transpose()
    }

    /// Every partition that the table has at this point of the list.
    fn current_partitions<'d>(&self, draft: &'d Draft) -> Result<Vec<(&'d [String], &'d IVec)>>
    where
        'a: 'd,
    {
        let stored = self.stored_partitions(draft)?.into_iter().flat_map(|partitions| &partitions.slots);
        let untouched = stored.filter(|(values, _)| !draft.partitions.contains_key(&values[..]));
        let drafted = draft.partitions.iter().filter_map(|(values, record)| Some((&values[..], record.as_ref()?)));
        Ok(untouched.map(|(values, slot)| (&values[..], &slot.record)).chain(drafted).collect())
    }

    fn define(&mut self, draft: Option<Draft>, table: Table) -> Result<()> {
        let table = Arc::new(table);
        let mut draft = draft.unwrap_or_else(|| {
            self.edits.last_id += 1;
            Draft::new(self.edits.last_id, &table)
        });
        let moved = draft.table.storage.location != table.storage.location;
        draft.table = table;
        if moved {
            let records: Vec<_> = self.current_partitions(&draft)?.into_iter().map(|(_, it)| it.clone()).collect();
            draft.outposts.clear();
            for record in records {
                draft.count_outpost(self.codec.expand(&decode::<PartitionRecord>(&record)?.location), 1);
            }
        }
        self.edits.drafts.insert(draft.table.id(), draft);
        Ok(())
    }

    fn drop_table(&mut self, draft: &Draft) -> Result<()> {
        let stored_layouts = self.stored_partitions(draft)?.map_or(0, |partitions| partitions.layouts.len());
        let layouts = (0..draft.layouts.as_ref().map_or(stored_layouts, Vec::len)).map(|n| Key::layout(draft.id, n));
        let partitions =
            self.current_partitions(draft)?.into_iter().map(|(values, _)| Key::partition(draft.id, values));
        self.writes.extend(partitions.chain(layouts).chain([Key::table(draft.id)]).map(|key| (key, None)));
        Ok(())
    }

    fn set_partition(&mut self, name: TableName, values: Vec<String>, partition: Option<Partition>) -> Result<()> {
        let mut draft = self.take(&name).ok_or_else(|| not_found(&name))?;
        let stored = self.stored_partitions(&draft)?;
        draft.layouts.get_or_insert_with(|| stored.map(|stored| stored.layouts.clone()).unwrap_or_default());
        let old = match draft.partitions.get(&values) {
            Some(record) => record.as_ref(),
            None => stored.and_then(|stored| stored.slots.get(values.as_slice())).map(|slot| &slot.record),
        };
        if let Some(old) = old.map(|record| decode::<PartitionRecord>(record)).transpose()? {
            draft.count_outpost(self.codec.expand(&old.location), -1);
        }
        let record = partition.map(|partition| self.partition_record(&mut draft, partition)).transpose()?;
        self.writes.push((Key::partition(draft.id, &values), record.clone()));
        draft.partitions.insert(values, record);
        self.edits.drafts.insert(name, draft);
        Ok(())
    }

    fn partition_record(&mut self, draft: &mut Draft, partition: Partition) -> Result<IVec> {
        let Partition { created, storage, properties, contents, values: _ } = partition;
        let mut layout = Arc::unwrap_or_clone(storage);
        let location = std::mem::take(&mut layout.location);
        let layouts = draft.layouts.get_or_insert_default();
        let number = layouts.iter().rposition(|known| *known == layout).unwrap_or(layouts.len());
        if number == layouts.len() {
            self.writes.push((Key::layout(draft.id, number), Some(encode_checked(&layout)?)));
            layouts.push(layout);
        }
        let record =
            PartitionRecord { layout: number, location: self.codec.shorten(&location), created, properties, contents };
        draft.count_outpost(location, 1);
        encode(&record)
    }

    fn finish(mut self) -> Result<(Writes, Edits)> {
        for draft in self.edits.drafts.values() {
            let before = draft.origin.as_ref().map(|origin| &self.state.tables[origin]);
            if before.is_some_and(|it| Arc::ptr_eq(&it.table, &draft.table) && it.outposts == draft.outposts) {
                continue;
            }
            let mut table = Table::clone(&draft.table);
            table.storage.location = self.codec.shorten(&table.storage.location);
            let outposts = draft.outposts.iter().map(|(location, count)| (self.codec.shorten(location), *count));
            let record = TableRecord { id: draft.id, table, outposts: outposts.collect() };
            self.writes.push((Key::table(draft.id), Some(encode_checked(&record)?)));
        }
        Ok((self.writes, self.edits))
    }
}

impl Draft {
    fn new(id: u64, table: &Arc<Table>) -> Self {
        Self {
            id,
            origin: None,
            table: table.clone(),
            outposts: BTreeMap::new(),
            layouts: None,
            partitions: BTreeMap::new(),
        }
    }

    fn count_outpost(&mut self, location: String, change: i64) {
        if Path::new(&location).starts_with(&self.table.storage.location) {
            return;
        }
        let count = self.outposts.remove(&location).unwrap_or(0).saturating_add_signed(change);
        if count > 0 {
            self.outposts.insert(location, count);
        }
    }
}

fn not_found(name: &TableName) -> Error {
    Error::semantic(Code::TABLE_NOT_FOUND, format!("Table not found {name}"))
}
