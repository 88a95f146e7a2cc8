//! PARQUET, on the parquet crate.
//!
//! A leaf column is first decoded as its physical type and then given its meaning (`leaves`), which is where Hive's
//! rules for timestamps, calendars and unsigned numbers apply. The usual column, not nested and plain or
//! dictionary-encoded, is decoded from its pages by `flat`, which converts a dictionary once instead of every value.
//! All others go through the crate's own Arrow reader (`nested`).

mod flat;
mod hybrid;
mod leaves;
mod nested;
mod pages;
mod read;
mod write;

use common::Error;
use parquet::errors::ParquetError;

pub(crate) use read::ParquetReader;
pub(crate) use write::ParquetWriter;

/// Footer keys, as Hive names them.
const WRITER_ZONE: &str = "writer.time.zone";
const PROLEPTIC_DATES: &str = "writer.date.proleptic";
const LEGACY_OFFSETS: &str = "writer.zone.conversion.legacy";

fn failure(error: ParquetError) -> Error {
    Error::execution(error.to_string())
}
