//! The messages of the HiveServer2 protocol, generated from `TCLIService.thrift` by the script `generate`.

#[allow(clippy::all)]
mod messages;

pub use messages::*;
