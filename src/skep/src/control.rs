//! The private socket in the data folder, through which its owner's commands reach a running daemon.
//!
//! A connection carries either Thrift, as on the SQL port but without a login, or one [`Task`] as a line of JSON.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use driver::{Driver, OpenError};
use hs2::Service;
use rustix::process::geteuid;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};

use crate::config::Config;
use crate::logging;
use crate::maintenance::Task;

const SOCKET: &str = "control.sock";
const RETRY_TIME: Duration = Duration::from_millis(50);
/// The first byte of a Thrift message.
const THRIFT: u8 = 0x80;

/// Removes the socket when it is dropped.
pub struct Socket(PathBuf);

impl Drop for Socket {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

pub fn listen(data_dir: &Path, driver: Arc<Driver>, service: Arc<Service>) -> anyhow::Result<Socket> {
    let path = data_dir.join(SOCKET);
    // The driver holds the folder's lock, so a socket that is still there is a crash's.
    _ = fs::remove_file(&path);
    let listener = UnixListener::bind(short_path(&File::open(data_dir)?));
    let listener = listener.with_context(|| format!("cannot listen on {}", path.display()))?;
    tokio::spawn(async move {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => _ = tokio::spawn(serve(stream, driver.clone(), service.clone())),
                Err(_) => tokio::time::sleep(RETRY_TIME).await,
            }
        }
    });
    Ok(Socket(path))
}

/// A socket's address holds only 107 bytes, and a data folder's path may be longer.
fn short_path(data_dir: &File) -> String {
    format!("/proc/self/fd/{}/{SOCKET}", data_dir.as_raw_fd())
}

async fn serve(stream: UnixStream, driver: Arc<Driver>, service: Arc<Service>) -> io::Result<()> {
    if ![0, geteuid().as_raw()].contains(&stream.peer_cred()?.uid()) {
        return Ok(());
    }
    let mut stream = BufReader::new(stream);
    if stream.fill_buf().await?.starts_with(&[THRIFT]) {
        return service.serve_owner(stream).await;
    }
    let mut line = String::new();
    stream.read_line(&mut line).await?;
    let task: Task = serde_json::from_str(&line)?;
    let outcome = tokio::task::spawn_blocking(move || task.run(&driver).map_err(|error| format!("{error:#}"))).await?;
    stream.write_all(&serde_json::to_vec(&outcome)?).await
}

/// Who has a data folder now.
pub enum Holder {
    Daemon(UnixStream),
    ThisProcess(Arc<Driver>),
}

/// Connects to the folder's daemon, or else opens the folder, waiting for any other command that has it open.
pub async fn reach(config: &Config) -> anyhow::Result<Holder> {
    let mut waiting = false;
    loop {
        if let Ok(folder) = File::open(&config.data_dir)
            && let Ok(stream) = UnixStream::connect(short_path(&folder)).await
        {
            return Ok(Holder::Daemon(stream));
        }
        // Files that root made there would lock the server out.
        let is_ours = config.data_dir.metadata().map_or(true, |folder| folder.uid() == geteuid().as_raw());
        ensure!(is_ours, "{} belongs to another user; run the command as that user", config.data_dir.display());
        match Driver::open(config.embedded_driver()?) {
            Err(OpenError::InUse(path)) if !waiting => {
                eprintln!("Waiting for another command to finish with {}", path.display())
            }
            Err(OpenError::InUse(_)) => {}
            opened => {
                let driver = opened?;
                logging::start(None, &config.data_dir);
                return Ok(Holder::ThisProcess(driver));
            }
        }
        waiting = true;
        tokio::time::sleep(RETRY_TIME).await;
    }
}

impl Holder {
    /// Returns what the task prints.
    pub async fn perform(self, task: Task) -> anyhow::Result<String> {
        match self {
            Self::ThisProcess(driver) => tokio::task::spawn_blocking(move || task.run(&driver)).await?,
            Self::Daemon(mut stream) => {
                stream.write_all(format!("{}\n", serde_json::to_string(&task)?).as_bytes()).await?;
                let mut reply = Vec::new();
                stream.read_to_end(&mut reply).await?;
                let outcome: Result<String, String> =
                    serde_json::from_slice(&reply).context("the server did not answer")?;
                outcome.map_err(anyhow::Error::msg)
            }
        }
    }
}
