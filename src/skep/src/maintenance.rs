//! `skep backup`, `skep restore` and `skep trash`.

use std::fs::File;
use std::io::{BufReader, Write, stdout};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use driver::Driver;
use serde::{Deserialize, Serialize};

use crate::cli::{Folder, TrashAction};
use crate::config::Config;
use crate::control;
use crate::sql::table;

/// Work that must be done by whichever process holds the data folder.
#[derive(Serialize, Deserialize)]
pub enum Task {
    Backup,
    ListTrash,
    RestoreFromTrash(String),
}

impl Task {
    /// Returns what the command prints.
    pub fn run(self, driver: &Arc<Driver>) -> anyhow::Result<String> {
        match self {
            Self::Backup => {
                let mut backup = Vec::new();
                driver.backup(&mut backup).map_err(plain)?;
                Ok(String::from_utf8(backup)?)
            }
            Self::ListTrash => {
                let rows = driver.trash().map_err(plain)?.into_iter().map(|entry| {
                    let (time, size) = (
                        jiff::Timestamp::from_millisecond(entry.time)
                            .unwrap_or_default()
                            .strftime("%F %T UTC")
                            .to_string(),
                        ByteSize(entry.bytes).display().si(),
                    );
                    [entry.id, time, entry.user, size.to_string(), entry.statement]
                });
                Ok(format!("{}\n", table(["id", "time", "user", "size", "statement"], rows)))
            }
            Self::RestoreFromTrash(id) => {
                Ok(driver.restore_trash(&id).map_err(plain)?.into_iter().map(|line| line + "\n").collect())
            }
        }
    }
}

/// Without the opening words that Hive's clients look for.
fn plain(error: common::Error) -> anyhow::Error {
    anyhow::Error::msg(error.message)
}

async fn perform(folder: &Folder, task: Task) -> anyhow::Result<String> {
    let config = Config::load(folder)?;
    // Opening would create one, and a mistyped name would give a backup of nothing.
    ensure!(config.data_dir.join("metastore").exists(), "{} is not a Skep data folder", config.data_dir.display());
    control::reach(&config).await?.perform(task).await
}

pub async fn backup(folder: &Folder, file: &Path) -> anyhow::Result<()> {
    let backup = perform(folder, Task::Backup).await?;
    if file == "-" {
        return Ok(stdout().write_all(backup.as_bytes())?);
    }
    // An older backup of the same name survives until this one is whole.
    let write = || {
        let mut temporary = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
        temporary.write_all(backup.as_bytes())?;
        temporary.as_file().sync_all()?;
        anyhow::Ok(temporary.persist(file)?)
    };
    write().map(drop).with_context(|| format!("cannot write {}", file.display()))
}

pub fn restore(folder: &Folder, file: &Path) -> anyhow::Result<()> {
    let backup = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
    Driver::restore(&Config::load(folder)?.data_dir, &mut BufReader::new(backup))
        .map_err(|error| anyhow::anyhow!("{error}"))
}

pub async fn trash(folder: &Folder, action: TrashAction) -> anyhow::Result<()> {
    let task = match action {
        TrashAction::List => Task::ListTrash,
        TrashAction::Restore { id } => Task::RestoreFromTrash(id),
    };
    Ok(stdout().write_all(perform(folder, task).await?.as_bytes())?)
}
