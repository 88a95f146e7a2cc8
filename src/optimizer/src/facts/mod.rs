//! What is certainly true of expressions and plans. Rules may base answers on these, unlike on estimates.

mod buckets;
mod columns;
mod exprs;
mod join_graph;
mod likeness;
mod plans;

pub use buckets::*;
pub use columns::*;
pub use exprs::*;
pub use join_graph::*;
pub use likeness::*;
pub use plan::Renaming;
pub use plans::*;
