//! ORC, on the message definitions of orc-rust.
//!
//! A stripe holds a few streams for each node of the type tree: which rows are present, the values of those rows,
//! and perhaps their lengths or a dictionary. Each stream is compressed in chunks (`streams`), and most are run-length
//! encoded (`runs`).
//!
//! The decoders and encoders are ours. Those of orc-rust read a stream a byte at a time and go through 128-bit
//! decimals and offset strings, and its writer has no decimals, nested types, statistics or indexes.

mod decode;
mod encode;
mod read;
mod runs;
mod runs_write;
mod statistics;
mod streams;
mod strings;
mod types;
mod write;

pub(crate) use read::OrcReader;
pub(crate) use write::OrcWriter;

/// Timestamps count seconds from 2015-01-01 00:00:00.
const BASE_SECOND: i64 = 1_420_070_400;
