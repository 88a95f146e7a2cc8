//! Plans as plain data.
//!
//! A statement has two plans, one after the other. The analyzer makes a [`Query`]: a tree of relational operators
//! that says what the rows are. The optimizer rewrites that tree and cuts it into a [`StageGraph`]: map and reduce
//! pipelines of Hive's operators, which say how the rows are made. EXPLAIN prints the stage graph, and `mapreduce`
//! runs that same value.
//!
//! In both, a column is known by a [`ColumnId`] that is unique in the statement, and every cast is explicit.

mod calls;
mod explain;
mod expr;
mod metrics;
mod query;
mod renaming;
mod scan;
pub mod stage;
mod target;

pub use calls::*;
pub use explain::{ExplainOptions, explain};
pub use expr::*;
pub use metrics::*;
pub use query::*;
pub use renaming::Renaming;
pub use scan::*;
pub use stage::StageGraph;
pub use target::*;
