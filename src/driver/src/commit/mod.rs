//! Makes a statement's effect happen whole or not at all.
//!
//! A statement first describes its effect in a [`Commit`], which touches nothing. Then:
//!
//! 1. The planned steps, which are only new folders and renames, are stored in the metastore as an intent.
//! 2. The steps are taken, while no query can list the tables, and the folders are synced.
//! 3. The catalog changes, and the intent goes, in one synced write. From here on the statement has happened.
//!
//! An error before that point undoes the steps at once, and a crash undoes them at the next start. Nothing is ever
//! deleted by a commit: what it removes is renamed into the [`trash`], where running queries still find it.

mod areas;
mod fill;
mod occupants;
mod restore;
mod steps;
pub mod trash;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use areas::{Areas, Staging, remove_tree};
use common::catalog::{Partition, Table, TableName};
use common::{Error, Result};
pub use fill::{Fill, Incoming};
use metastore::Change;
pub use occupants::{Occupants, refuse_replacing};
pub use restore::restore;
pub use steps::recover;
use walkdir::WalkDir;

use self::areas::Volume;
use self::occupants::Occupant;
use self::steps::{Step, is_absent, sync};
use self::trash::Draft;
use crate::context::Context;
use crate::driver::at;
use crate::folder::Folder;
use crate::locks::{Lock, Mode};

/// A copy looks for a cancellation after each piece of this size.
const COPY_PIECE_BYTES: u64 = 32 << 20;

pub struct Commit<'a> {
    context: &'a Context,
    lock: Lock,
    steps: Vec<Step>,
    /// Folders that exist, or will when their step comes.
    folders: HashSet<PathBuf>,
    /// Paths that steps move away.
    vacated: HashSet<PathBuf>,
    /// Folders that steps put something in.
    entered: HashSet<PathBuf>,
    lasting: Vec<Change>,
    temporary: Vec<Change>,
    fills: BTreeMap<(TableName, Vec<String>), Fill>,
    pub trash: Draft,
    occupants: OnceCell<Occupants<'a>>,
}

impl<'a> Commit<'a> {
    /// Waits until no other statement is changing these tables. Read them from the catalog only after this.
    pub fn begin(context: &'a Context, tables: &[&TableName]) -> Result<Self> {
        Self::with_keys(context, tables.iter().flat_map(|name| context.lock_keys(name)).collect())
    }

    pub fn with_keys(context: &'a Context, keys: Vec<PathBuf>) -> Result<Self> {
        Ok(Self {
            context,
            lock: context.lock(Mode::Write, keys)?,
            steps: Vec::new(),
            folders: HashSet::new(),
            vacated: HashSet::new(),
            entered: HashSet::new(),
            lasting: Vec::new(),
            temporary: Vec::new(),
            fills: BTreeMap::new(),
            trash: Draft::default(),
            occupants: OnceCell::new(),
        })
    }

    /// A change to a table or its partitions.
    pub fn change(&mut self, table: &Table, change: Change) {
        if table.temporary { &mut self.temporary } else { &mut self.lasting }.push(change);
    }

    pub fn change_database(&mut self, change: Change) {
        self.lasting.push(change);
    }

    /// Makes a folder and those above it, unless they exist.
    pub fn create_folder(&mut self, path: &Path) -> Result<()> {
        if self.folders.contains(path) {
            return Ok(());
        }
        let vacated = path.ancestors().any(|it| self.vacated.contains(it));
        match if vacated { Err(io::ErrorKind::NotFound.into()) } else { path.metadata() } {
            Ok(found) if found.is_dir() => {}
            Ok(_) => return Err(Error::ddl(format!("{} is not a directory", path.display()))),
            Err(error) if is_absent(&error) => {
                path.parent().map_or(Ok(()), |parent| self.create_folder(parent))?;
                self.entered.extend(path.parent().map(Path::to_owned));
                self.steps.push(Step::CreateFolder(path.to_owned()));
            }
            Err(error) => return Err(at(path)(error)),
        }
        self.folders.insert(path.to_owned());
        Ok(())
    }

    /// Moves a file or folder to a place that is free by then. To another file system, it is copied and trashed.
    pub fn move_path(&mut self, from: &Path, to: &Path) -> Result<()> {
        if Volume::of(from)? == Volume::of(to)? {
            return self.rename(from, to);
        }
        self.copy_path(from, to)?;
        if self.context.staging.holds(from) { Ok(()) } else { self.discard(from) }
    }

    pub fn copy_path(&mut self, from: &Path, to: &Path) -> Result<()> {
        let copy = self.context.staging.folder_for(to)?.join("copy");
        copy_tree(self.context, from, &copy)?;
        self.rename(&copy, to)
    }

    fn rename(&mut self, from: &Path, to: &Path) -> Result<()> {
        to.parent().map_or(Ok(()), |parent| self.create_folder(parent))?;
        let inode = from.symlink_metadata().map_err(at(from))?.ino();
        let staged = self.context.staging.holds(from);
        self.vacated.insert(from.to_owned());
        self.folders.remove(from);
        self.entered.extend(to.parent().map(Path::to_owned));
        self.steps.push(Step::Move { from: from.to_owned(), to: to.to_owned(), inode, staged });
        Ok(())
    }

    /// Moves a file or folder, if it exists, to the trash.
    pub fn discard(&mut self, path: &Path) -> Result<()> {
        if path.symlink_metadata().is_err_and(|error| is_absent(&error)) {
            return Ok(());
        }
        let area = self.context.driver.areas.near(path, &self.context.env.paths)?;
        let place = self.trash.add(path, &area);
        self.rename(path, &place)
    }

    /// Whether a folder exists and is empty after the steps so far.
    pub fn leaves_empty(&self, folder: &Path) -> bool {
        let all_go =
            |mut entries: fs::ReadDir| entries.all(|entry| entry.is_ok_and(|it| self.vacated.contains(&it.path())));
        !self.entered.contains(folder) && !self.vacated.contains(folder) && fs::read_dir(folder).is_ok_and(all_go)
    }

    /// Removes a folder if the steps so far leave nothing in it.
    pub fn remove_if_empty(&mut self, folder: &Path) -> Result<()> {
        if !self.leaves_empty(folder) {
            return Ok(());
        }
        let (to, inode) =
            (self.context.staging.folder_for(folder)?.join("empty"), folder.metadata().map_err(at(folder))?.ino());
        self.vacated.insert(folder.to_owned());
        self.steps.push(Step::Move { from: folder.to_owned(), to, inode, staged: false });
        Ok(())
    }

    /// Moves all that a folder holds, but for `kept`, to the trash. `owner` is the table that it belongs to.
    pub fn empty(&mut self, path: &Path, owner: Option<&Table>, kept: &HashSet<&Path>) -> Result<()> {
        refuse_replacing(path, self.protection(path, owner))?;
        self.create_folder(path)?;
        let entries = match fs::read_dir(path) {
            Err(error) if is_absent(&error) => return Ok(()),
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(at(path))?,
        };
        for entry in entries.iter().map(fs::DirEntry::path).filter(|entry| !kept.contains(entry.as_path())) {
            self.discard(&entry)?;
        }
        self.trash.note_emptied(path, owner);
        Ok(())
    }

    /// As [`Self::empty`], for a table's or partition's folder.
    pub fn empty_folder(&mut self, folder: &Folder, kept: &HashSet<&Path>) -> Result<()> {
        if folder.partition.is_some()
            && Path::new(&folder.table.storage.location).starts_with(&folder.storage().location)
        {
            let siblings = self.context.metastore(&folder.table).partition_list(&folder.table.id())?.len() > 1;
            if siblings {
                return Err(Error::invalid(format!(
                    "Refusing to empty {}: it holds other partitions",
                    folder.path.display()
                )));
            }
        }
        let emptied = self.trash.removed.emptied.len();
        self.empty(&folder.path, Some(&folder.table), kept)?;
        if self.trash.removed.emptied.len() > emptied && folder.partition.is_some() {
            self.note_overwritten(&folder.table.id(), folder.values());
        }
        Ok(())
    }

    fn note_overwritten(&mut self, table: &TableName, values: &[String]) {
        if let Ok(Some(partition)) = self.context.driver.metastore.partition(table, values) {
            self.trash.removed.overwritten.push((table.clone(), Partition::clone(&partition)));
        }
    }

    /// Why a folder must not be emptied, removed or moved on behalf of `owner`, if it must not.
    pub fn protection(&self, path: &Path, owner: Option<&Table>) -> Option<String> {
        let leaving = |occupant: &Occupant| {
            self.lasting.iter().chain(&self.temporary).any(|change| match (change, occupant) {
                (Change::DropTable(dropped), Occupant::Table(name)) => dropped == name,
                (Change::DropDatabase(dropped), Occupant::Database(name)) => dropped == name,
                _ => false,
            })
        };
        self.occupants.get_or_init(|| Occupants::new(self.context)).protection(path, owner, leaving)
    }

    /// Carries out everything, or nothing.
    pub fn apply(mut self) -> Result<()> {
        let context = self.context;
        let filled = self.plan_fills()?;
        let entry = self.plan_trash()?;
        if self.steps.is_empty() && self.lasting.is_empty() && self.temporary.is_empty() && filled.is_empty() {
            return Ok(());
        }
        let _publishing = context.lock(Mode::Publish, self.lock.keys())?;
        context.operation.begin_commit()?;
        let (metastore, id) = (&context.driver.metastore, context.operation.query_id.as_str());
        let intent = (!self.steps.is_empty()).then_some(id);
        if intent.is_some() {
            metastore.record_intent(id, serde_json::to_vec(&self.steps).map_err(io::Error::from)?)?;
        }
        let published = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.publish(&filled, intent)));
        if let Err(error) = published.unwrap_or_else(|panic| Err(crate::statement::panic_error(&*panic))) {
            self.roll_back(id);
            return Err(error);
        }
        context.driver.trash.extend(entry);
        context.session.temporary.apply(self.temporary, None)
    }

    fn publish(&mut self, filled: &[fill::Filled], intent: Option<&str>) -> Result<()> {
        self.steps.iter().try_for_each(Step::take)?;
        steps::sync_folders(&self.steps)?;
        self.record_fills(filled)?;
        if self.lasting.is_empty() && intent.is_none() {
            return Ok(());
        }
        self.context.driver.metastore.apply(std::mem::take(&mut self.lasting), intent)
    }

    fn roll_back(&self, id: &str) {
        let metastore = &self.context.driver.metastore;
        // If the catalog's write is in doubt, the next start undoes the steps exactly when that write was lost.
        if metastore.check_health().is_ok() {
            match steps::undo(&self.steps) {
                Ok(()) => metastore.withdraw_intent(id),
                Err(error) => metastore.halt(format!("A failed statement could not be undone ({})", error.message)),
            }
        }
    }

    /// Adds the steps that file this statement's entry in the trash, if it removes anything.
    fn plan_trash(&mut self) -> Result<Option<trash::TrashEntry>> {
        let Some((entry, manifest)) = std::mem::take(&mut self.trash).finish(self.context)? else { return Ok(None) };
        self.rename(&manifest, &self.context.driver.trash.manifest_path(&entry.id))?;
        Ok(Some(entry))
    }
}

/// Copies a file or folder, and syncs the copy. Symbolic links stay links.
pub fn copy_tree(context: &Context, from: &Path, to: &Path) -> Result<()> {
    let mut folders = Vec::new();
    for entry in WalkDir::new(from) {
        let entry = entry.map_err(|error| at(from)(error.into()))?;
        let (source, below) = (entry.path(), entry.path().strip_prefix(from).expect("the walk starts there"));
        let target: PathBuf = to.components().chain(below.components()).collect();
        if source.is_dir() && (entry.depth() == 0 || !entry.path_is_symlink()) {
            fs::create_dir(&target).map_err(at(&target))?;
            folders.push(target);
        } else if entry.path_is_symlink() && entry.depth() > 0 {
            fs::read_link(source).and_then(|link| std::os::unix::fs::symlink(link, &target)).map_err(at(source))?;
        } else if source.is_file() {
            copy_file(context, source, &target)?;
        }
    }
    folders.iter().try_for_each(|folder| sync(folder).map_err(at(folder)))
}

fn copy_file(context: &Context, from: &Path, to: &Path) -> Result<()> {
    let failed = |error: io::Error| Error::ddl(format!("Unable to copy {}: {error}", from.display()));
    let (source, mut target) = (File::open(from).map_err(failed)?, File::create_new(to).map_err(failed)?);
    while io::copy(&mut (&source).take(COPY_PIECE_BYTES), &mut target).map_err(failed)? == COPY_PIECE_BYTES {
        context.check_cancelled()?;
    }
    target.sync_all().map_err(failed)
}
