//! How a query runs.

mod warehouse;

use common::{Environment, Error, Result};
use plan::{Query, StageGraph};
pub use warehouse::{PartitionIndex, Warehouse};

#[derive(Clone, Debug)]
pub struct Optimized {
    pub graph: StageGraph,
    /// The rows of EXPLAIN RULES: the rules that fired, and why join and bucket rules did not.
    pub rules: Vec<String>,
    /// For the operation log, such as that a join is a cross product.
    pub warnings: Vec<String>,
}

/// Rewrites the query and cuts it into stages, for an engine with `memory_limit` bytes and `threads` threads.
pub fn optimize(
    _query: Query,
    _warehouse: &dyn Warehouse,
    _env: &Environment,
    _memory_limit: u64,
    _threads: usize,
) -> Result<Optimized> {
    Err(Error::unsupported("queries"))
}
