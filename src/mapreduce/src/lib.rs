//! Runs a stage graph as multi-threaded MapReduce.
//!
//! Take `SELECT k, count(*) FROM t WHERE x > 0 GROUP BY k`, a graph of one stage:
//!
//! ```text
//!  files or cache        mappers                      shuffle             reducers             client
//!  [block][block] -> scan, Filter, GroupBy(hash) -> [bucket]... -> GroupBy(mergepartial) -> results
//! ```
//!
//! The `scheduler` starts a stage when its parents have ended. `map` divides the input among tasks, and each `task`
//! pushes Arrow batches from its `scan` through a tree of `operators`. The `shuffle` divides the rows into buckets,
//! which `reduce` deals to the reducers. What a stage leaves for later ones is one of the `datasets`, and what goes to
//! the client waits in `results`.
//!
//! Everything that holds rows asks `memory` first, and moves them to the `store`'s scratch files when it says no.
//! Grouping, joining and sorting all work on `keys` packed into integers.

mod bits;
mod buckets;
mod context;
mod counters;
mod datasets;
mod engine;
mod join;
mod keys;
mod log;
mod map;
mod memory;
mod operators;
mod queue;
mod reduce;
mod results;
#[cfg(test)]
mod samples;
mod scan;
mod scheduler;
mod shuffle;
mod sort;
mod store;
mod task;

pub use engine::{Engine, EngineConfig, Execution, Job, Usage};
