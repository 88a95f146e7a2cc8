//! Where staged and trashed files are kept.
//!
//! A file can be renamed only within its file system, so each file system that SQL writes to gets a work area with the
//! folders `staging` and `trash`. The data folder is the area of its own file system. Any other is a hidden folder near
//! the top of the allowed path, and is listed in the data folder's file `areas`, so that start-up can find it.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::{Error, PathGuard, Result};
use parking_lot::Mutex;
use uuid::Uuid;

use super::steps::sync;
use crate::driver::at;

/// Within one volume a rename works.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Volume {
    device: u64,
    mount: u64,
}

impl Volume {
    /// Of a path, or of the folder in which it would be made.
    pub fn of(path: &Path) -> Result<Self> {
        let existing = path.ancestors().find_map(|path| Some((path, path.symlink_metadata().ok()?)));
        let (path, metadata) = existing.ok_or_else(|| at(path)(io::ErrorKind::NotFound.into()))?;
        Ok(Self { device: metadata.dev(), mount: mount_of(path) })
    }
}

/// Two bind mounts of one device refuse renames between them, which is the usual case in a container.
#[cfg(target_os = "linux")]
fn mount_of(path: &Path) -> u64 {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    statx(CWD, path, AtFlags::SYMLINK_NOFOLLOW, StatxFlags::MNT_ID).map_or(0, |status| status.stx_mnt_id)
}

#[cfg(not(target_os = "linux"))]
fn mount_of(_: &Path) -> u64 {
    0
}

pub struct Areas {
    pub home: PathBuf,
    home_volume: Volume,
    others: Mutex<Vec<PathBuf>>,
}

impl Areas {
    pub fn open(data_dir: &Path) -> Result<Self> {
        prepare(data_dir).map_err(at(data_dir))?;
        let list = data_dir.join("areas");
        let others = match fs::read(&list) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => serde_json::from_slice(&bytes.map_err(at(&list))?).map_err(|error| at(&list)(error.into()))?,
        };
        Ok(Self { home: data_dir.to_owned(), home_volume: Volume::of(data_dir)?, others: Mutex::new(others) })
    }

    /// The data folder comes last.
    pub fn all(&self) -> Vec<PathBuf> {
        self.others.lock().iter().chain([&self.home]).cloned().collect()
    }

    /// The area to and from which `path` can be renamed.
    pub fn near(&self, path: &Path, guard: &PathGuard) -> Result<PathBuf> {
        let volume = Volume::of(path)?;
        if volume == self.home_volume {
            return Ok(self.home.clone());
        }
        let on_volume = |folder: &Path| folder.is_dir() && Volume::of(folder).is_ok_and(|found| found == volume);
        let mut others = self.others.lock();
        if let Some(area) = others.iter().find(|area| on_volume(&area.join("staging"))) {
            return Ok(area.clone());
        }
        let allowed = |folder: &&Path| guard.allowed.iter().any(|root| folder.starts_with(root));
        let hosts: Vec<_> = path.ancestors().filter(allowed).filter(|folder| on_volume(folder)).collect();
        let name = format!("{}{}", PathGuard::WORK_AREA_PREFIX, Uuid::new_v4().simple());
        let mut outcome =
            Err(Error::ddl(format!("There is no allowed folder on the file system of {}", path.display())));
        for host in hosts.into_iter().rev() {
            let area = host.join(&name);
            outcome = prepare(&area).and_then(|()| sync(host)).map(|()| area).map_err(at(host));
            if outcome.is_ok() {
                break;
            }
        }
        let area = outcome?;
        let listed = [others.as_slice(), std::slice::from_ref(&area)].concat();
        self.save(&listed).map_err(at(&self.home))?;
        *others = listed;
        Ok(area)
    }

    fn save(&self, others: &[PathBuf]) -> io::Result<()> {
        let draft = self.home.join("areas.new");
        let mut file = fs::File::create(&draft)?;
        file.write_all(&serde_json::to_vec(others)?)?;
        file.sync_all()?;
        fs::rename(draft, self.home.join("areas"))?;
        sync(&self.home)
    }

    /// What statements and sessions of an earlier run have left behind.
    pub fn leftovers(&self) -> Vec<PathBuf> {
        let folders = self.all().into_iter().map(|area| area.join("staging")).chain([self.home.join("temporary")]);
        folders.filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten().map(|entry| entry.path()).collect()
    }
}

fn prepare(area: &Path) -> io::Result<()> {
    if area.join("trash").is_dir() && area.join("staging").is_dir() {
        return Ok(());
    }
    for folder in ["staging", "trash"] {
        DirBuilder::new().recursive(true).mode(0o700).create(area.join(folder))?;
    }
    sync(area)
}

/// The private folders of one statement.
pub struct Staging {
    areas: Arc<Areas>,
    guard: Arc<PathGuard>,
    folders: Mutex<Vec<PathBuf>>,
}

impl Staging {
    pub fn new(areas: &Arc<Areas>, guard: &Arc<PathGuard>) -> Self {
        Self { areas: areas.clone(), guard: guard.clone(), folders: Mutex::default() }
    }

    /// A new, empty folder from which files can be renamed to `destination`.
    pub fn folder_for(&self, destination: &Path) -> Result<PathBuf> {
        let folder = self.areas.near(destination, &self.guard)?.join("staging").join(Uuid::new_v4().to_string());
        fs::create_dir(&folder).map_err(at(&folder))?;
        self.folders.lock().push(folder.clone());
        Ok(folder)
    }

    pub fn holds(&self, path: &Path) -> bool {
        self.folders.lock().iter().any(|folder| path.starts_with(folder))
    }

    pub fn clear(&self) {
        self.folders.lock().drain(..).for_each(|folder| remove_tree(&folder));
    }
}

/// Only for the server's own folders. What cannot be removed now is tried again at the next start.
pub fn remove_tree(path: &Path) {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => tracing::warn!("Cannot remove {path:?}: {error}"),
        _ => {}
    }
}
