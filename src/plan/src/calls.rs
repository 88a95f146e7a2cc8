//! Calls that are not scalar: aggregates, window functions, table functions and scripts.

use std::path::PathBuf;

use common::Value;
use common::catalog::Storage;
use serde::{Deserialize, Serialize};

use crate::{Column, Expr, SortKey};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AggregateCall {
    pub name: String,
    /// Empty for `count(*)`.
    pub args: Vec<Expr>,
    pub distinct: bool,
    /// Only rows for which this is true are aggregated.
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Aggregate {
    pub column: Column,
    pub call: AggregateCall,
}

/// Window functions that share their partitioning and order. Their columns follow the input's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Windowing {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    pub functions: Vec<WindowFunction>,
}

/// A ranking or offset function, or any aggregate, over a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowFunction {
    pub column: Column,
    pub name: String,
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub ignore_nulls: bool,
    pub frame: Frame,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// RANGE rather than ROWS.
    pub range: bool,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(u64),
    CurrentRow,
    Following(u64),
    UnboundedFollowing,
}

/// A table function applied to each row. Its columns follow the input's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Generator {
    pub name: String,
    pub args: Vec<Expr>,
    pub columns: Vec<Column>,
    /// A row that generates nothing is kept, with NULLs.
    pub outer: bool,
}

/// TRANSFORM: rows go through a program's standard input and output, and only what it prints goes on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub command: String,
    pub args: Vec<Expr>,
    /// The row formats of the two pipes; their `columns` describe `args` and `columns`.
    pub input: Storage,
    pub output: Storage,
    pub columns: Vec<Column>,
    /// From ADD FILE; the program finds them in its working folder.
    pub resources: Vec<PathBuf>,
}

/// Constant rows. A query without FROM reads one row of no columns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Values {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
}
