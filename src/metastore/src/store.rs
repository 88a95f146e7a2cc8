//! sled, made durable, with a guard against opening what should not be opened.
//!
//! | In the folder | Holds |
//! |---|---|
//! | `version` | the format's number, read before sled touches anything |
//! | `sequence` | the number of the last acknowledged write |
//! | `sled/` | the records |
//!
//! sled treats a damaged log as one that ends early, and opens without complaint. Its own copy of the sequence number
//! then falls short of the one in the file, which is how that is noticed. Damage further back is caught by the
//! `checksums`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use common::{Error, Result};
use sled::IVec;

use crate::checksums::{self, Batch};
use crate::failure;
use crate::records::Key;

pub const FORMAT_VERSION: u32 = 1;
/// sled cannot go on after a failed write, so none is started without this much room beside its own size.
const SPARE_BYTES: u64 = 2 << 20;
const CACHE_BYTES: u64 = 16 << 20;

/// A key and its new value, or `None` to remove it.
pub type Writes = Vec<(Vec<u8>, Option<IVec>)>;

/// Holds the error of a write whose outcome is unknown, after which no other is tried.
pub type Health = Arc<OnceLock<Error>>;

pub struct Store {
    folder: PathBuf,
    db: sled::Db,
    log: File,
    synced_blobs: HashSet<OsString>,
    sequence: u64,
    sequence_file: File,
    pub health: Health,
    /// Goes along with the next write that succeeds.
    pub overdue: Writes,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        if !folder.exists() {
            create(folder).map_err(|error| Error::command(format!("Cannot create {}: {error}", folder.display())))?;
        }
        let number = |name: &str| -> Result<u64> {
            let text = fs::read_to_string(folder.join(name)).map_err(|e| damaged(folder, format!("{name}: {e}")))?;
            text.trim().parse().map_err(|_| damaged(folder, format!("{name} does not hold a number")))
        };
        check_version(number("version")?, &format!("The metastore in {}", folder.display()))?;
        let acknowledged = number("sequence")?;
        if acknowledged > 0 && !folder.join("sled/db").metadata().is_ok_and(|file| file.len() > 0) {
            return Err(damaged(folder, "sled/db is missing or empty"));
        }
        let config = sled::Config::new().path(folder.join("sled")).cache_capacity(CACHE_BYTES);
        let db = config.open().map_err(|error| match error {
            sled::Error::Io(error) if error.raw_os_error().is_some() => {
                Error::command(format!("Cannot open the metastore in {}: {error}", folder.display()))
            }
            error => damaged(folder, error),
        })?;
        let sequence = checksums::read_number(&db, Key::SEQUENCE).map_err(|error| damaged(folder, error))?;
        if sequence < acknowledged {
            return Err(damaged(folder, format!("it holds {sequence} of the {acknowledged} writes that were made")));
        }
        sync(&folder.join("sled/conf"))?;
        sync(&folder.join("sled"))?;
        sync(folder)?;
        Ok(Self {
            folder: folder.to_owned(),
            db,
            log: File::open(folder.join("sled/db"))?,
            synced_blobs: HashSet::new(),
            sequence,
            sequence_file: File::options().write(true).open(folder.join("sequence"))?,
            health: Health::default(),
            overdue: Vec::new(),
        })
    }

    /// Fails unless a table's partitions, or with `None` all other records, are as they were written.
    pub fn verify(&self, table: Option<u64>) -> Result<()> {
        match checksums::verify(&self.db, table) {
            Ok(true) => Ok(()),
            Ok(false) => Err(damaged(&self.folder, "records are missing or outdated")),
            Err(error) => Err(damaged(&self.folder, error)),
        }
    }

    /// The records under a prefix, each with the rest of its key.
    pub fn scan(&self, prefix: &[u8]) -> impl Iterator<Item = Result<(IVec, IVec)>> + use<> {
        let skip = prefix.len();
        let records = self.db.scan_prefix(prefix);
        records.map(move |record| record.map(|(key, value)| (key[skip..].into(), value)).map_err(failure))
    }

    /// Returns once all of the writes are on disk.
    pub fn write(&mut self, writes: Writes) -> Result<()> {
        self.health.get().cloned().map_or(Ok(()), Err)?;
        let bytes: usize = writes.iter().map(|(key, value)| key.len() + value.as_ref().map_or(0, |it| it.len())).sum();
        let space = rustix::fs::fstatvfs(&self.log).map_err(failure)?;
        if space.f_bavail.saturating_mul(space.f_frsize) < SPARE_BYTES + 8 * bytes as u64 {
            return Err(failure(format!("No space left on device for the metastore in {}", self.folder.display())));
        }
        // Opened first, so that running out of descriptors fails this write and no more.
        let blobs = File::open(self.folder.join("sled/blobs")).map_err(failure)?;
        let sequence = (Key::SEQUENCE.to_vec(), Some((self.sequence + 1).to_be_bytes().as_slice().into()));
        // Of several writes to one key, the last stays.
        let mut batch = Batch::new();
        batch.extend(self.overdue.iter().cloned().chain(writes).chain([sequence]));
        checksums::update(&self.db, &mut batch).map_err(failure)?;
        self.write_and_sync(batch, &blobs).map_err(|error| {
            let advice = "restart the server, which will keep that statement whole or undo it";
            self.health.get_or_init(|| failure(format!("A write to the metastore failed ({error}); {advice}"))).clone()
        })
    }

    fn write_and_sync(&mut self, writes: Batch, blobs: &File) -> io::Result<()> {
        self.sequence += 1;
        self.overdue.clear();
        let mut batch = sled::Batch::default();
        for (key, value) in writes {
            match value {
                Some(value) => batch.insert(key, value),
                None => batch.remove(key),
            }
        }
        self.db.apply_batch(batch)?;
        // On Linux sled's flush only starts the writing, and it never syncs the files that hold its large pages.
        self.db.flush()?;
        self.sync_blobs(blobs)?;
        self.log.sync_data()?;
        // This number may lag without harm, so it needs no sync of its own.
        self.sequence_file.write_all_at(sequence_text(self.sequence).as_bytes(), 0)
    }

    fn sync_blobs(&mut self, blobs: &File) -> io::Result<()> {
        let folder = self.folder.join("sled/blobs");
        let names = fs::read_dir(&folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<HashSet<_>>>()?;
        for name in names.difference(&self.synced_blobs) {
            match sync(&folder.join(name)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                outcome => outcome?,
            }
        }
        if !names.is_subset(&self.synced_blobs) {
            blobs.sync_all()?;
        }
        self.synced_blobs = names;
        Ok(())
    }
}

pub fn check_version(version: u64, what: &str) -> Result<()> {
    if version > FORMAT_VERSION.into() {
        return Err(Error::command(format!(
            "{what} has format {version}, from a newer release of Skep; this one reads up to format {FORMAT_VERSION}"
        )));
    }
    Ok(())
}

/// The folder appears whole, so one that lacks a file is damaged and not half made.
fn create(folder: &Path) -> io::Result<()> {
    let draft = folder.with_extension("new");
    fs::create_dir_all(&draft)?;
    for (name, text) in [("version", format!("{FORMAT_VERSION}\n")), ("sequence", sequence_text(0))] {
        let mut file = File::create(draft.join(name))?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
    }
    sync(&draft)?;
    fs::rename(&draft, folder)?;
    folder.parent().map_or(Ok(()), sync)
}

fn sequence_text(sequence: u64) -> String {
    format!("{sequence:020}\n")
}

fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

pub fn damaged(folder: &Path, cause: impl Display) -> Error {
    Error::command(format!(
        "The metastore in {} is damaged: {cause}. Move that folder away and run `skep restore` on a backup",
        folder.display()
    ))
}
