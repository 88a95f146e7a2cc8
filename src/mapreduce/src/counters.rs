//! A job's measurements, readable while it runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use plan::{Metrics, StageMetrics};

#[derive(Default)]
pub struct Counters {
    metrics: Mutex<Metrics>,
    spilled: Mutex<HashMap<u32, Arc<AtomicU64>>>,
}

impl Counters {
    pub fn update_stage(&self, stage: u32, change: impl FnOnce(&mut StageMetrics)) {
        change(self.metrics.lock().stages.entry(stage).or_default());
    }

    pub fn stage(&self, stage: u32) -> StageMetrics {
        self.metrics.lock().stages.get(&stage).cloned().unwrap_or_default()
    }

    pub fn add_operator(&self, node: u32, rows: u64, time: Duration) {
        let mut metrics = self.metrics.lock();
        let operator = metrics.operators.entry(node).or_default();
        operator.rows += rows;
        operator.time += time;
    }

    pub fn spilled_by(&self, node: u32) -> Arc<AtomicU64> {
        self.spilled.lock().entry(node).or_default().clone()
    }

    pub fn snapshot(&self) -> Metrics {
        let mut metrics = self.metrics.lock().clone();
        for (node, bytes) in self.spilled.lock().iter() {
            metrics.operators.entry(*node).or_default().spilled_bytes = bytes.load(Ordering::Relaxed);
        }
        metrics
    }
}
