//! The little languages that Hive's functions inherit from Java's library.

pub mod dates;
pub mod decimal_format;
pub mod digits;
pub mod printf;
pub mod regex;
mod regex_syntax;
