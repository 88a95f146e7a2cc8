//! The file steps of a commit. Each can be undone, whether it has been taken or not, any number of times.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use common::{Error, Result};
use metastore::Metastore;
use serde::{Deserialize, Serialize};

use super::fill::free_name;
use crate::driver::at;
use crate::parallel::parallel_map;

/// A journalling file system serves concurrent syncs with one flush of the disk.
const SYNC_THREADS: usize = 8;
const SYNCS_PER_THREAD: usize = 16;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    CreateFolder(PathBuf),
    /// The inode tells the moved file from another that has, or had, the same name.
    Move {
        from: PathBuf,
        to: PathBuf,
        inode: u64,
        staged: bool,
    },
}

impl Step {
    pub fn take(&self) -> Result<()> {
        match self {
            Self::CreateFolder(path) => fs::create_dir_all(path).map_err(at(path)),
            Self::Move { from, to, staged, .. } => rename(from, to, *staged),
        }
    }

    fn undo(&self) -> Result<()> {
        match self {
            // A folder that another statement has put files in stays.
            Self::CreateFolder(path) => _ = fs::remove_dir(path),
            Self::Move { from, to, inode, staged } => match to.symlink_metadata() {
                Ok(found) if found.ino() == *inode => {
                    from.parent().map_or(Ok(()), fs::create_dir_all).map_err(at(from))?;
                    // Another tool may have used the old name since, as one that feeds a landing folder does.
                    let mut taken = HashSet::new();
                    let mut names = std::iter::repeat_with(|| free_name(from, &mut taken));
                    let free = names.find(|name| name.symlink_metadata().is_err()).expect("the names do not end");
                    rename(to, &free, *staged)?;
                }
                Err(error) if !is_absent(&error) => return Err(at(to)(error)),
                _ => {}
            },
        }
        Ok(())
    }

    /// The folders whose entries the step changes.
    fn folders(&self) -> impl Iterator<Item = &Path> {
        let (made, emptied) = match self {
            Self::CreateFolder(path) => (path, None),
            Self::Move { from, to, staged, .. } => (to, Some(from).filter(|_| !staged)),
        };
        [made].into_iter().chain(emptied).filter_map(|path| path.parent())
    }
}

/// Never replaces anything.
fn rename(from: &Path, to: &Path, staged: bool) -> Result<()> {
    let failed =
        |error: io::Error| Error::ddl(format!("Unable to move {} to {}: {error}", from.display(), to.display()));
    if to.symlink_metadata().is_ok() {
        return Err(failed(ErrorKind::AlreadyExists.into()));
    }
    if !staged {
        formats::relocate(from, to);
    }
    fs::rename(from, to).map_err(failed)
}

pub fn sync_folders(steps: &[Step]) -> Result<()> {
    let folders: Vec<_> = steps.iter().flat_map(Step::folders).collect::<BTreeSet<_>>().into_iter().collect();
    let synced = parallel_map(&folders, SYNC_THREADS, SYNCS_PER_THREAD, |folder| match sync(folder) {
        Err(error) if !is_absent(&error) => Err(at(folder)(error)),
        _ => Ok(()),
    });
    synced.map(drop)
}

pub fn undo(steps: &[Step]) -> Result<()> {
    steps.iter().rev().try_for_each(Step::undo)?;
    sync_folders(steps)
}

/// Undoes the statements that a crash cut short.
pub fn recover(metastore: &Metastore) -> Result<()> {
    for (id, intent) in metastore.intents()? {
        let failed = |cause: String| Error::command(format!("Cannot undo the interrupted statement {id}: {cause}"));
        let steps: Vec<Step> = serde_json::from_slice(&intent).map_err(|error| failed(error.to_string()))?;
        undo(&steps).map_err(|error| failed(error.message))?;
        metastore.apply(Vec::new(), Some(&id))?;
        tracing::warn!("Undid the statement {id}, which was interrupted while it committed");
    }
    Ok(())
}

pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}
