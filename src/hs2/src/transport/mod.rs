//! The ways in which Thrift messages travel. The client always speaks first, so its first byte tells them apart.

mod channel;
mod gate;
mod http;
mod stream;
pub mod tls;

use std::io;
use std::sync::Arc;

pub use channel::Channel;
pub use gate::{Connection, Gate, GateConfig, HttpRefusal};
pub use http::{THRIFT_TYPES, serve_http};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite};

use crate::service::{Caller, Service};

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

const BARE_MESSAGE: u8 = 0x80;
const TLS_HANDSHAKE: u8 = 0x16;

impl Service {
    /// Serves a connection to the SQL port until it ends.
    pub async fn serve(self: Arc<Self>, gate: Arc<Gate>, mut connection: Connection) -> io::Result<()> {
        let first = tokio::time::timeout_at(connection.login_deadline, connection.stream.fill_buf()).await??;
        match first.first().copied() {
            Some(BARE_MESSAGE) => stream::serve_bare(&self, &gate, connection).await,
            Some(crate::wire::sasl::START) => stream::serve_sasl(&self, &gate, connection).await,
            Some(b'A'..=b'Z') => http::serve_thrift(self, gate, connection).await,
            Some(_) => Err(io::Error::other("the client speaks neither Thrift's binary protocol, SASL nor HTTP")),
            None => Ok(()),
        }
    }

    /// Serves bare messages from the data folder's owner, whom the file system has already let in.
    pub async fn serve_owner(self: Arc<Self>, stream: impl Stream + 'static) -> io::Result<()> {
        Channel::bare(Box::new(stream)).serve(&self, Caller::owner(), None).await
    }
}
