//! The private socket in the data folder, through which its owner's commands reach a running daemon.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use driver::Driver;
use hs2::Service;
use tokio::net::{UnixListener, UnixStream};

const SOCKET: &str = "control.sock";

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
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
            }
        }
    });
    Ok(Socket(path))
}

/// A socket's address holds only 107 bytes, and a data folder's path may be longer.
fn short_path(data_dir: &File) -> String {
    format!("/proc/self/fd/{}/{SOCKET}", data_dir.as_raw_fd())
}

async fn serve(stream: UnixStream, _driver: Arc<Driver>, service: Arc<Service>) -> io::Result<()> {
    if ![0, rustix::process::geteuid().as_raw()].contains(&stream.peer_cred()?.uid()) {
        return Ok(());
    }
    service.serve_owner(stream).await
}
