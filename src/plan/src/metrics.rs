//! What running a stage graph measured. EXPLAIN ANALYZE, the web page and the tests of the optimizer read it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metrics {
    /// By stage id.
    pub stages: BTreeMap<u32, StageMetrics>,
    /// By node id.
    pub operators: BTreeMap<u32, OperatorMetrics>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StageMetrics {
    pub mappers: PhaseMetrics,
    pub reducers: PhaseMetrics,
    pub finished: bool,
    pub elapsed: Duration,
    pub cpu: Duration,
    pub files_read: u64,
    /// Of the blocks that were read, from their files or from the cache.
    pub bytes_read: u64,
    pub bytes_written: u64,
    pub rows_shuffled: u64,
    /// What was decided at run time, in words: a backup join chosen, hot keys spread.
    pub decisions: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PhaseMetrics {
    pub total: u32,
    pub running: u32,
    /// The share of the phase's input that has been processed, from 0 to 1.
    pub progress: f64,
    pub completed: Vec<TaskMetrics>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TaskMetrics {
    pub input_rows: u64,
    pub elapsed: Duration,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct OperatorMetrics {
    /// Yielded, or by a sink written.
    pub rows: u64,
    /// Summed over tasks, without the time of the operators below.
    pub time: Duration,
    pub spilled_bytes: u64,
}
