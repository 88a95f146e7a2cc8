//! TEXTFILE: rows are lines, whichever SerDe makes values of them.

mod charset;
mod chunks;
pub(crate) mod index;
mod pipe;
mod read;
mod scan;
mod write;

pub(crate) use charset::Charset;
pub use pipe::RowCodec;
pub(crate) use read::TextReader;
pub(crate) use write::TextWriter;
