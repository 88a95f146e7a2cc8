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
    /// Starts the name of a folder in which the server keeps staged and trashed files on another file system.
    pub const WORK_AREA_PREFIX: &str = ".skep-work-";

    /// Turns a path or `file:` URL into the real path that it names, if SQL may reach it. It need not exist.
    pub fn resolve(&self, location: &str) -> Result<PathBuf> {
        if location.is_empty() {
            return Err(Error::invalid("Can not create a Path from an empty string"));
        }
        self.check(real_path(PathBuf::new(), &std::path::absolute(local_path(location)?)?)?, location)
    }

    /// As [`Self::resolve`], for a path below one that it has already given, whose links need no second look.
    pub fn resolve_below(&self, resolved: &Path, relative: &str) -> Result<PathBuf> {
        self.check(real_path(resolved.to_owned(), Path::new(relative))?, relative)
    }

    /// Whether emptying or removing this resolved folder would empty a whole allowed one.
    pub fn holds_a_root(&self, folder: &Path) -> bool {
        self.allowed.iter().any(|root| root.starts_with(folder))
    }

    fn check(&self, path: PathBuf, written: &str) -> Result<PathBuf> {
        let depth = |roots: &[PathBuf]| {
            roots.iter().filter(|root| path.starts_with(root)).map(|root| root.as_os_str().len()).max()
        };
        let (allowed, denied) = (depth(&self.allowed), depth(&self.denied));
        let in_work_area =
            path.iter().any(|name| name.as_encoded_bytes().starts_with(Self::WORK_AREA_PREFIX.as_bytes()));
        let refusal = if allowed.is_none() && denied.is_none() {
            "is outside the warehouse; start the server with --allow-path DIR to reach it"
        } else if allowed <= denied || in_work_area {
            "belongs to the server; SQL cannot reach it, whatever --allow-path says"
        } else if self.denied.iter().any(|denied| denied.starts_with(&path)) {
            "holds the server's own files, which SQL cannot reach; name a file or folder inside it"
        } else {
            return Ok(path);
        };
        Err(Error::invalid(format!("Path {written} {refusal}")))
    }
}

fn local_path(location: &str) -> Result<&str> {
    match location.split_once(":/") {
        Some((scheme, _)) if scheme.eq_ignore_ascii_case("file") => {
            let path = &location["file:".len()..];
            match path.strip_prefix("//").map(|rest| rest.split_at(rest.find('/').unwrap_or(rest.len()))) {
                Some(("" | "localhost", path)) => Ok(path),
                Some((host, _)) => {
                    Err(Error::invalid(format!("{location} names the host {host}; a local path starts with file:///")))
                }
                None => Ok(path),
            }
        }
        Some((scheme, _)) if !scheme.contains('/') => Err(Error::unsupported(format!("{scheme}:// locations"))),
        _ => Ok(location),
    }
}

/// Follows symbolic links and `..` as far as the path exists.
fn real_path(mut real: PathBuf, path: &Path) -> Result<PathBuf> {
    for component in path.components() {
        match component {
            Component::CurDir => continue,
            Component::ParentDir => _ = real.pop(),
            _ => real.push(component),
        }
        if real.is_symlink() {
            real = real.canonicalize().map_err(|error| Error::invalid(format!("{}: {error}", real.display())))?;
        }
    }
    Ok(real)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_allowed_paths_that_hold_nothing_of_the_servers_resolve() {
        let paths = |paths: &[&str]| paths.iter().map(PathBuf::from).collect();
        let guard = PathGuard { allowed: paths(&["/a", "/a/b/data/warehouse"]), denied: paths(&["/a/b/data"]) };
        for location in ["/a/x", "file:/a/./x/", "FILE:///a/y/../x", "file://localhost/a/x", "/a/b/data/../../x"] {
            assert_eq!(guard.resolve(location).unwrap(), Path::new("/a/x"));
        }
        assert!(guard.resolve("/a/b/data/warehouse/t").is_ok());
        for (location, reason) in [
            ("/ab", "--allow-path DIR"),
            ("/a/..", "--allow-path DIR"),
            ("/a/b/data/warehouse/../metastore", "belongs to the server"),
            ("/a/.skep-work-1/trash", "belongs to the server"),
            ("/a/b", "holds the server's own files"),
            ("file://a/x", "names the host a"),
            ("hdfs://a/x", "hdfs:// locations"),
        ] {
            assert!(guard.resolve(location).unwrap_err().message.contains(reason), "{location}");
        }
    }
}
