//! Table files to and from Arrow.
//!
//! **Reading.** [`list_files`] gives a folder's files, each with an identity that changes whenever its bytes do. A
//! [`Reader`] cuts a file into [`Block`]s, the units that a task can read alone: a Parquet row group, an ORC stripe, a
//! few megabytes of text. Reading a block yields batches of the wanted columns, already in the table's types, which
//! need not be the file's. Blocks never depend on the query, so [`cache`] can keep their decoded columns.
//!
//! Hive describes a format by two Java classes. The input format says how a file divides into rows (`text`,
//! `sequence`, `rcfile`), and the SerDe how a row divides into values (`rows`). Parquet, ORC and Avro do both.
//!
//! Take `SELECT qty FROM sales` on the line `pen^A12^A1.50`. One vector pass over a buffer of many lines notes where
//! every separator is. The second field of each line is then a *span*, a start and a length, and one loop parses the
//! column of spans into an array. The other fields are never looked at, and strings are views of the buffer. JSON,
//! Avro and the binary row formats work the same way, and differ in how they find the spans.
//!
//! **Writing.** A [`TargetWriter`] routes a task's rows to their partition, skew folder and bucket, and an encoder for
//! each file turns them into bytes. Files go to a staging folder; moving them into the table is the driver's work.

mod arrays;
mod avro;
mod bad_values;
mod binary;
pub mod cache;
mod calendar;
mod compression;
mod files;
mod format;
mod hadoop;
mod layout;
mod options;
mod orc;
mod parquet;
mod reader;
mod rows;
mod summary;
mod sync;
mod text;
mod writer;

pub use bad_values::BadValues;
pub use files::{
    Pin, bucket_of, data_file, escape_path_name, fingerprint, is_pinned, list_files, parse_partition_segment,
    partition_path, partition_text, pin, relocate, unescape_path_name,
};
pub use format::{check_file, check_storage, serde_columns};
pub use layout::Block;
pub use reader::{Batches, Reader};
pub use summary::summary;
pub use text::RowCodec;
pub use writer::{TargetWriter, WrittenFile};
