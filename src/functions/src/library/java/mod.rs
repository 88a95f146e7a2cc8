//! The little languages that Hive's functions inherit from Java's library.

pub mod dates;
pub(crate) mod decimal_format;
pub(crate) mod digits;
pub(crate) mod printf;
pub mod regex;
mod regex_syntax;
