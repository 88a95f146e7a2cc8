//! The vocabulary that every other crate speaks: Hive's types and values, how they sit in Arrow, errors with Hive's
//! codes, the table of settings, and the objects of the catalog.

mod batch;
pub mod catalog;
mod environment;
pub mod error;
mod paths;
pub mod settings;
pub mod text;
mod types;
mod value;

pub use batch::{BATCH_ROWS, Batch, footprint};
pub use environment::Environment;
pub use error::{Code, Error, Position, Result};
pub use paths::PathGuard;
pub use settings::Settings;
pub use types::{Field, HiveType, MAX_NARROW_PRECISION, MAX_PRECISION, NANOS_PER_DAY, NANOS_PER_SECOND, NANOS_TYPE};
pub use value::Value;
