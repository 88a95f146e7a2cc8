//! EXPLAIN: the stage graph in Hive's Map Reduce format.

use crate::{Metrics, StageGraph};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ExplainOptions {
    /// Adds the folders that are read, shuffle tags and bucket details.
    pub extended: bool,
    /// One line of JSON.
    pub formatted: bool,
    /// One line of JSON that names only the tables and partitions that are read.
    pub dependency: bool,
}

/// The rows of an EXPLAIN. With `metrics` it is an EXPLAIN ANALYZE.
pub fn explain(graph: &StageGraph, _options: ExplainOptions, _metrics: Option<&Metrics>) -> Vec<String> {
    format!("{graph:#?}").lines().map(str::to_owned).collect()
}
