//! A file of `user:hash` lines, with Argon2id hashes. It is read at each login, so a change needs no restart.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use tokio::sync::Semaphore;

pub struct PasswordFile {
    path: PathBuf,
}

impl PasswordFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    /// Each user's hash.
    pub fn read(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let path = self.path.display();
        let text =
            std::fs::read_to_string(&self.path).with_context(|| format!("cannot read the password file {path}"))?;
        let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        lines
            .map(|(line, number)| match line.rsplit_once(':') {
                Some((user, hash)) if PasswordHash::new(hash).is_ok() => Ok((user.to_owned(), hash.to_owned())),
                _ => Err(anyhow!("{path}:{number}: expected a user name, a colon and an Argon2 hash")),
            })
            .collect()
    }

    /// Adds a user, or changes one's password.
    pub fn set(&self, user: &str, password: &str) -> anyhow::Result<()> {
        super::check_name(user).map_err(|refusal| anyhow!(refusal.0))?;
        ensure!(
            !user.is_empty() && !user.starts_with('#') && !user.contains(|c: char| c == ':' || c.is_whitespace()),
            "a user name cannot be empty, start with '#', or hold a colon or a space"
        );
        ensure!(!password.is_empty(), "the password is empty");
        let mut users = if self.path.exists() { self.read()? } else { BTreeMap::new() };
        users.insert(user.to_owned(), hash(password)?);
        self.write(&users)
    }

    pub fn remove(&self, user: &str) -> anyhow::Result<()> {
        let mut users = self.read()?;
        ensure!(users.remove(user).is_some(), "there is no user {user} in {}", self.path.display());
        self.write(&users)
    }

    /// Replaces the file in one step. It keeps its owner and mode, so that the server can read what root has changed. A
    /// new file is private to its folder's owner.
    fn write(&self, users: &BTreeMap<String, String>) -> anyhow::Result<()> {
        let path = std::path::absolute(&self.path)?;
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        let model = path.metadata().or_else(|_| folder.metadata())?;
        if model.is_file() {
            file.as_file().set_permissions(model.permissions())?;
        }
        // Only root may give a file away.
        _ = fchown(file.as_file(), Some(model.uid()), Some(model.gid()));
        users.iter().try_for_each(|(user, hash)| writeln!(file, "{user}:{hash}"))?;
        file.as_file().sync_all()?;
        file.persist(&self.path)?;
        Ok(())
    }
}

fn hash(password: &str) -> anyhow::Result<String> {
    let salt = SaltString::encode_b64(&rand::random::<[u8; 16]>()).map_err(anyhow::Error::msg)?;
    Ok(Argon2::default().hash_password(password.as_bytes(), &salt).map_err(anyhow::Error::msg)?.to_string())
}

/// Takes as long for an unknown user as for a known one.
pub async fn verify(stored: Option<String>, password: String) -> anyhow::Result<bool> {
    // Each check takes 19 MB and a core.
    static CHECKS: Semaphore = Semaphore::const_new(2);
    let permit = CHECKS.acquire().await?;
    tokio::task::spawn_blocking(move || {
        let _permit = permit;
        let Some(stored) = stored else { return hash(&password).map(|_| false) };
        let stored = PasswordHash::new(&stored).map_err(anyhow::Error::msg)?;
        Ok(Argon2::default().verify_password(password.as_bytes(), &stored).is_ok())
    })
    .await?
}
