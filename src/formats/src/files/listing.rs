//! Which files a folder holds.

use std::fs::{self, Metadata};
use std::hash::{Hash, Hasher};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use common::catalog::{DataFile, FileIdentity};
use common::{Environment, Error, Result};

/// The data files in and below `dir`, by path. A missing folder is empty, and a location may be a single file.
pub fn list_files(dir: &Path, env: &Environment) -> Result<Vec<DataFile>> {
    let mut files = Vec::new();
    collect(dir, env, &mut Vec::new(), &mut files)?;
    files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// `links` holds the targets of the symbolic links that led here.
fn collect(dir: &Path, env: &Environment, links: &mut Vec<PathBuf>, files: &mut Vec<DataFile>) -> Result<()> {
    let failed = |error: io::Error| Error::execution(format!("Cannot list {}: {error}", dir.display()));
    let entries = match fs::read_dir(dir) {
        Ok(entries) => entries,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        Err(error) if error.kind() == ErrorKind::NotADirectory && dir.is_file() => {
            files.push(data_file(dir)?);
            return Ok(());
        }
        Err(error) => return Err(failed(error)),
    };
    for entry in entries {
        let entry = entry.map_err(failed)?;
        if matches!(entry.file_name().as_encoded_bytes(), [b'_' | b'.', ..]) {
            continue;
        }
        let path = entry.path();
        let mut metadata = entry.metadata();
        let depth = links.len();
        if metadata.as_ref().is_ok_and(Metadata::is_symlink) {
            let target = env.paths.resolve(&path.to_string_lossy())?;
            if links.contains(&target) {
                return Err(Error::execution(format!("The symbolic link {} leads in a circle", path.display())));
            }
            metadata = fs::metadata(&target);
            links.push(target);
        }
        match metadata {
            Ok(metadata) if metadata.is_file() => files.push(DataFile { path, identity: identity(&metadata) }),
            Ok(metadata) if metadata.is_dir() => {
                if is_acid_folder(&entry.file_name().to_string_lossy()) {
                    return Err(Error::unsupported(format!("Hive ACID folders, such as {}", path.display())));
                }
                collect(&path, env, links, files)?;
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
            _ => {}
        }
        links.truncate(depth);
    }
    Ok(())
}

fn is_acid_folder(name: &str) -> bool {
    let ids = ["base_", "delta_", "delete_delta_"].iter().find_map(|prefix| name.strip_prefix(prefix));
    ids.is_some_and(|ids| ids.split('_').all(|id| id.trim_start_matches(['v', '-']).parse::<u64>().is_ok()))
}

/// The file at `path` as it is now.
pub fn data_file(path: &Path) -> Result<DataFile> {
    let metadata = fs::metadata(path).map_err(|error| Error::from(error).context(path.display()))?;
    Ok(DataFile { path: path.to_owned(), identity: identity(&metadata) })
}

pub(super) fn identity(metadata: &Metadata) -> FileIdentity {
    let nanos = |seconds: i64, nanos: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos);
    FileIdentity {
        device: metadata.dev(),
        inode: metadata.ino(),
        bytes: metadata.len(),
        modified_nanos: nanos(metadata.mtime(), metadata.mtime_nsec()),
        changed_nanos: nanos(metadata.ctime(), metadata.ctime_nsec()),
    }
}

/// Changes when any of the files is added, removed, renamed or written, but not when their folder moves. The
/// metastore keeps it, so it leaves out the device number, which can change when a machine restarts.
pub fn fingerprint(files: &[DataFile]) -> u64 {
    let mut hasher = Fnv(0xcbf2_9ce4_8422_2325);
    for DataFile { path, identity } in files {
        hasher.write(path.file_name().unwrap_or_default().as_encoded_bytes());
        (identity.inode, identity.bytes, identity.modified_nanos, identity.changed_nanos).hash(&mut hasher);
    }
    hasher.finish()
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
struct Fnv(u64);

impl Hasher for Fnv {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = bytes.iter().fold(self.0, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
