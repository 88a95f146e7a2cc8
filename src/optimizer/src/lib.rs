//! How a query runs.
//!
//! The analyzer's [`Query`] says what the rows are. The optimizer works on it in two steps:
//!
//! 1. `rules` rewrites the tree of relational operators with one ordered list of Transforms. Most always help, such as
//!    moving a filter toward its scan. The order of joins is chosen by cost, from what `estimate` expects.
//! 2. `stages` cuts the tree into map and reduce pipelines. It picks each join's method and each aggregation's
//!    phases, and puts a shuffle wherever rows that belong together may be in different tasks.
//!
//! Take `SELECT city, sum(amount) FROM orders JOIN people USING (cust) WHERE dt = '2024-05-01' AND age > 60 GROUP BY
//! city`. The rules push `dt` to `orders`, where it leaves one partition, and `age` to `people`, and drop the columns
//! that nobody reads. `people` is the smaller side, so it becomes a stage that builds a hash table:
//!
//! ```text
//! Stage-1   scan people -> Filter -> HashTable Sink
//! Stage-2   scan orders (only the keys in that table) -> Map Join -> Group By (hash) -> shuffle -> Group By -> client
//! ```
//!
//! No rule changes an answer, and estimates only ever choose between plans that are all right. Everything known of the
//! catalog and the files comes through [`Warehouse`]. What depends on real sizes, such as the number of tasks and the
//! handling of hot keys, is left to the engine.

mod context;
mod estimate;
mod facts;
mod rules;
mod stages;
mod warehouse;

use common::{Environment, Result};
use plan::{Query, StageGraph};
pub use warehouse::{PartitionIndex, Warehouse};

use crate::context::Context;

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
    mut query: Query,
    warehouse: &dyn Warehouse,
    env: &Environment,
    memory_limit: u64,
    threads: usize,
) -> Result<Optimized> {
    let mut context = Context::new(warehouse, env, std::mem::take(&mut query.ids), memory_limit, threads);
    rules::apply_all(&mut query, &mut context)?;
    let graph = stages::cut(query, &mut context)?;
    Ok(Optimized { graph, rules: context.report(), warnings: context.warnings })
}
