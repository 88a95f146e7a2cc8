//! The HiveServer2 wire. No other crate knows Thrift.
//!
//! A client's `ExecuteStatement` passes through four layers:
//!
//! 1. The [`Gate`] accepts its connection, within a limit, and completes TLS if the first byte asks for it.
//! 2. `transport` tells bare Thrift, SASL and HTTP apart by the next byte, has [`Logins`] check the credentials, and
//!    cuts the stream into whole messages. From here on nothing is read from a socket, so the synchronous `thrift`
//!    crate only ever sees memory.
//! 3. The [`Service`] decodes the call, finds the session behind its handle, and asks the driver.
//! 4. When the client fetches, `rows` writes the reply straight from Arrow's buffers.
//!
//! [`client`] is the other end of the same layers.

pub mod client;
mod limits;
mod logins;
mod rows;
mod service;
mod transport;
mod wire;

pub use logins::{LoginConfig, Logins, PasswordFile};
pub use service::Service;
pub use transport::tls::TlsConfig;
pub use transport::{Connection, Gate, GateConfig, HttpRefusal, serve_http};
