//! The Arrow side of every format: building arrays from bytes, walking them to write, and changing their types.

pub(crate) mod build;
pub(crate) mod column;
pub(crate) mod conform;
pub(crate) mod nested;
