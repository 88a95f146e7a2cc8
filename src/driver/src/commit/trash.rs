//! Keeps what statements drop, truncate and overwrite.
//!
//! Each such statement has one entry: a folder `trash/<id>` in every work area that it took files from. The one in the
//! data folder also holds `manifest.json`, whose first line is the [`TrashEntry`] and whose second is the [`Removed`].

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use common::catalog::{Database, Partition, Table, TableName};
use common::settings::session::{TRASH_RETENTION, TRASH_SIZE};
use common::{Error, Result, Settings};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};
use uuid::Uuid;
use walkdir::WalkDir;

use super::{Areas, remove_tree};
use crate::context::Context;
use crate::driver::at;

const MANIFEST_VERSION: u32 = 1;
/// What an entry's own folder and manifest count for, so that the size limit bounds the number of entries too.
const ENTRY_OVERHEAD_BYTES: u64 = 16 << 10;
const KEPT_STATEMENT_BYTES: usize = 1000;

/// What one statement removed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrashEntry {
    version: u32,
    pub id: String,
    /// Milliseconds since the epoch.
    pub time: i64,
    pub user: String,
    pub statement: String,
    pub bytes: u64,
    /// Dropped with PURGE, or temporary: it stays only while running queries need it.
    purged: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Removed {
    /// Each file or folder's old path, and its place in the trash.
    pub paths: Vec<(PathBuf, PathBuf)>,
    /// Folders whose contents were replaced, each with its table.
    pub emptied: Vec<(PathBuf, Option<TableName>)>,
    /// The partitions among those, as they were described then.
    pub overwritten: Vec<(TableName, Partition)>,
    pub databases: Vec<Database>,
    pub tables: Vec<Table>,
    pub partitions: Vec<(TableName, Vec<Partition>)>,
}

/// The entry of a statement that has not committed yet.
#[derive(Default)]
pub struct Draft {
    id: OnceLock<String>,
    bytes: u64,
    pub purge: bool,
    pub removed: Removed,
}

impl Draft {
    fn id(&self) -> &str {
        let random = || Uuid::new_v4().as_fields().0;
        self.id.get_or_init(|| format!("{}-{:08x}", Timestamp::now().strftime("%Y%m%d-%H%M%S"), random()))
    }

    /// Gives a path its place in the trash of `area`.
    pub(super) fn add(&mut self, path: &Path, area: &Path) -> PathBuf {
        let files =
            WalkDir::new(path).follow_root_links(false).into_iter().flatten().filter(|it| it.file_type().is_file());
        self.bytes += files.filter_map(|file| Some(file.metadata().ok()?.len())).sum::<u64>();
        let place = area.join("trash").join(self.id()).join(self.removed.paths.len().to_string());
        self.removed.paths.push((path.to_owned(), place.clone()));
        place
    }

    pub(super) fn note_emptied(&mut self, folder: &Path, owner: Option<&Table>) {
        if self.removed.paths.last().is_some_and(|(path, _)| path.parent() == Some(folder)) {
            self.removed.emptied.push((folder.to_owned(), owner.map(Table::id)));
        }
    }

    /// The entry and its staged manifest, unless nothing was removed.
    pub(super) fn finish(self, context: &Context) -> Result<Option<(TrashEntry, PathBuf)>> {
        let Removed { paths, databases, tables, partitions, .. } = &self.removed;
        let definitions = databases.len() + tables.len() + partitions.len();
        if paths.is_empty() && (self.purge || definitions == 0) {
            return Ok(None);
        }
        let temporary = definitions == 0 && paths.iter().all(|(path, _)| path.starts_with(&context.session.folder));
        let removed = serde_json::to_vec(&self.removed).map_err(io::Error::from)?;
        let sql = context.statement_text();
        let entry = TrashEntry {
            version: MANIFEST_VERSION,
            id: self.id().to_owned(),
            time: Timestamp::now().as_millisecond(),
            user: context.session.user.clone(),
            statement: crate::one_line(&sql[..sql.floor_char_boundary(KEPT_STATEMENT_BYTES)]),
            bytes: self.bytes + removed.len() as u64,
            purged: self.purge || temporary,
        };
        let path = context.staging.folder_for(&context.driver.areas.home)?.join("manifest.json");
        let write = || -> io::Result<()> {
            let lines = [serde_json::to_vec(&entry)?, removed];
            let mut file = File::create(&path)?;
            file.write_all(&lines.join(&b'\n'))?;
            file.sync_all()
        };
        write().map_err(at(&path))?;
        if !entry.purged {
            tracing::info!("Moving to trash: `skep trash restore {}` brings it back", entry.id);
        }
        Ok(Some((entry, path)))
    }
}

/// Oldest first.
type Index = BTreeMap<(i64, String), TrashEntry>;

pub struct Trash {
    areas: Arc<Areas>,
    /// Entries that commits have added since the index was last brought up to date.
    added: Mutex<Vec<TrashEntry>>,
    /// Read from disk at its first use. Its lock also keeps expiry away from an entry that is being restored.
    index: Mutex<Option<Index>>,
}

impl Trash {
    pub fn new(areas: &Arc<Areas>) -> Self {
        Self { areas: areas.clone(), added: Mutex::default(), index: Mutex::default() }
    }

    pub(super) fn manifest_path(&self, id: &str) -> PathBuf {
        self.areas.home.join("trash").join(id).join("manifest.json")
    }

    pub(super) fn extend(&self, entry: Option<TrashEntry>) {
        self.added.lock().extend(entry);
    }

    /// What can be restored, oldest first.
    pub fn entries(&self) -> Vec<TrashEntry> {
        self.index().values().filter(|entry| !entry.purged).cloned().collect()
    }

    /// Runs `restore` on an entry's contents, and removes the entry if that succeeds.
    pub(super) fn take<T>(&self, id: &str, restore: impl FnOnce(Removed) -> Result<T>) -> Result<T> {
        let mut index = self.index();
        let key = index.iter().find(|(_, entry)| entry.id == id && !entry.purged).map(|(key, _)| key.clone());
        let key = key.ok_or_else(|| Error::command(format!("The trash has no entry {id}; see `skep trash list`")))?;
        let path = self.manifest_path(id);
        let outcome = restore(read_line(&path, 1).map_err(at(&path))?)?;
        index.remove(&key);
        self.delete(id);
        Ok(outcome)
    }

    /// Deletes what is past the retention or the size limit, unless a running query may still read it.
    pub fn expire(&self, settings: &Settings) {
        let Some(mut index) = self.index.try_lock().map(|index| self.up_to_date(index)) else { return };
        let (retention, limit) = (settings.get(&TRASH_RETENTION), settings.get(&TRASH_SIZE).as_u64());
        let size = |entry: &TrashEntry| if entry.purged { 0 } else { entry.bytes + ENTRY_OVERHEAD_BYTES };
        let (now, areas) = (Timestamp::now().as_millisecond(), self.areas.all());
        // An entry that alone is too large would push out all others and then be pushed out by the next, however
        // small. So the latest of that sort is kept beside the limit.
        let giant = index.values().rev().find(|entry| size(entry) > limit).map(|entry| entry.id.clone());
        let mut remaining: u64 = index.values().map(size).filter(|&size| size <= limit).sum();
        index.retain(|_, entry| {
            let too_old = u128::try_from(now - entry.time).is_ok_and(|age| age > retention.as_millis());
            let fits = size(entry) <= limit;
            let no_room = if fits { remaining > limit } else { giant.as_ref() != Some(&entry.id) };
            remaining -= if fits { size(entry) } else { 0 };
            let needed = || areas.iter().any(|area| formats::is_pinned(&area.join("trash").join(&entry.id)));
            let expired = (entry.purged || too_old || no_room) && !needed();
            if expired {
                self.delete(&entry.id);
            }
            !expired
        });
    }

    /// By way of the staging folder, so that a crash leaves no half entry.
    fn delete(&self, id: &str) {
        for area in self.areas.all().into_iter().rev() {
            let (entry, doomed) = (area.join("trash").join(id), area.join("staging").join(id));
            remove_tree(if fs::rename(&entry, &doomed).is_ok() { &doomed } else { &entry });
        }
    }

    fn index(&self) -> parking_lot::MappedMutexGuard<'_, Index> {
        self.up_to_date(self.index.lock())
    }

    fn up_to_date<'a>(&self, index: MutexGuard<'a, Option<Index>>) -> parking_lot::MappedMutexGuard<'a, Index> {
        let keyed = |entry: TrashEntry| ((entry.time, entry.id.clone()), entry);
        let mut index = MutexGuard::map(index, |index| index.get_or_insert_with(|| self.stored().map(keyed).collect()));
        index.extend(self.added.lock().drain(..).map(keyed));
        index
    }

    /// An entry that this release cannot read is left alone.
    fn stored(&self) -> impl Iterator<Item = TrashEntry> {
        let folders = fs::read_dir(self.areas.home.join("trash")).into_iter().flatten().flatten();
        folders.filter_map(|folder| {
            let entry: TrashEntry = read_line(&folder.path().join("manifest.json"), 0).ok()?;
            (entry.version <= MANIFEST_VERSION && folder.file_name() == entry.id.as_str()).then_some(entry)
        })
    }
}

fn read_line<T: serde::de::DeserializeOwned>(path: &Path, number: usize) -> io::Result<T> {
    let line = BufReader::new(File::open(path)?).lines().nth(number).transpose()?;
    Ok(serde_json::from_str(&line.unwrap_or_default())?)
}
