//! The fixed limits of the wire. All lie far above real use; docs/security.md states them.

use std::io;
use std::time::Duration;

pub const MESSAGE_BYTES: usize = 64 << 20;
/// Of a SASL negotiation message or an HTTP request's headers, which arrive before any login.
pub const LOGIN_BYTES: usize = 64 << 10;
pub const NESTING: usize = 32;
/// Of a list or map in a request.
pub const REQUEST_ITEMS: usize = 100_000;
pub const USER_NAME_BYTES: usize = 256;
/// A batch of rows ends once it is this large.
pub const REPLY_BYTES: usize = 4 << 20;
/// A result can be rewound until this much of it has been sent.
pub const REPLAY_BYTES: usize = 8 << 20;
/// Results of catalog calls that one session keeps open; past this, the oldest is closed.
pub const OPEN_LISTINGS: usize = 100;
/// How long the rest of a refused message is read and thrown away.
pub const LINGER: Duration = Duration::from_secs(2);

/// How long an HTTP connection may wait between two requests.
pub const HTTP_IDLE: Duration = Duration::from_secs(900);

pub fn too_large(limit: usize) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("The message is larger than the limit of {limit} bytes"))
}
