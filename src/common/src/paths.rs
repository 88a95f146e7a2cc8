//! The one check on every path that SQL names.

use std::path::{Component, Path, PathBuf};

use crate::{Error, Result};

/// Which files SQL may reach. Both lists hold resolved paths; `denied` wins unless a deeper folder is allowed.
#[derive(Clone, Debug, Default)]
pub struct PathGuard {
    pub allowed: Vec<PathBuf>,
    pub denied: Vec<PathBuf>,
}

impl PathGuard {
    /// Turns a path or `file:` URL into the real path that it names, if SQL may reach it. It need not exist.
    pub fn resolve(&self, location: &str) -> Result<PathBuf> {
        let path = real_path(Path::new(local_path(location)?))?;
        let depth = |roots: &[PathBuf]| {
            roots.iter().filter(|root| path.starts_with(root)).map(|root| root.components().count()).max()
        };
        match (depth(&self.allowed), depth(&self.denied)) {
            (allowed, denied) if allowed > denied => Ok(path),
            (_, Some(_)) => Err(Error::invalid(format!("Path {location} belongs to the server; SQL cannot reach it"))),
            _ => Err(Error::invalid(format!(
                "Path {location} is outside the warehouse; start the server with --allow-path DIR to reach it"
            ))),
        }
    }
}

fn local_path(location: &str) -> Result<&str> {
    match location.split_once(":/") {
        Some(("file", _)) => Ok(location.strip_prefix("file://").unwrap_or(&location["file:".len()..])),
        Some((scheme, _)) if !scheme.contains('/') => Err(Error::unsupported(format!("{scheme}:// locations"))),
        _ => Ok(location),
    }
}

/// Follows symbolic links and `..` as far as the path exists.
fn real_path(path: &Path) -> Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => _ = real.pop(),
            _ => real.push(component),
        }
        if real.is_symlink() {
            real = real.canonicalize().map_err(|error| Error::invalid(format!("{}: {error}", real.display())))?;
        }
    }
    Ok(real)
}
