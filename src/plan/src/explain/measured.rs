//! The estimates of EXPLAIN, and the measurements that EXPLAIN ANALYZE puts beside them.

use std::time::Duration;

use itertools::Itertools;

use super::Printer;
use super::document::{Entry, attribute, section};
use crate::PhaseMetrics;
use crate::stage::{Node, Stage};

impl Printer<'_> {
    /// With measurements, `Num rows` is the estimate, a slash and the real number, as in Hive.
    pub(super) fn statistics(&self, node: &Node) -> Vec<Entry> {
        let measured = self.metrics.map(|metrics| metrics.operators.get(&node.id).copied().unwrap_or_default());
        let real_rows = measured.map(|it| format!("/{}", it.rows)).unwrap_or_default();
        let (rows, bytes) = (node.estimate.rows, node.estimate.bytes);
        let mut entries =
            vec![attribute("Statistics", format_args!("Num rows: {rows:.0}{real_rows} Data size: {bytes:.0}"))];
        entries.extend(measured.map(|it| {
            attribute("Measured", format_args!("Time: {} Spilled bytes: {}", millis(it.time), it.spilled_bytes))
        }));
        entries
    }

    pub(super) fn stage_measurements(&self, stage: &Stage) -> Option<Entry> {
        let metrics = self.metrics?.stages.get(&stage.id)?;
        let entries = vec![
            attribute("elapsed", millis(metrics.elapsed)),
            attribute("cpu", millis(metrics.cpu)),
            attribute("files read", metrics.files_read),
            attribute("bytes read", metrics.bytes_read),
            attribute("rows shuffled", metrics.rows_shuffled),
            attribute("mappers", tasks(&metrics.mappers)),
            attribute("reducers", tasks(&metrics.reducers)),
            Entry::Lines { title: "decided at run time:", indent: 2, lines: metrics.decisions.clone() },
        ];
        Some(section("Measured:", 2, entries))
    }
}

/// The slowest and the largest task against the median.
fn tasks(phase: &PhaseMetrics) -> String {
    let times = phase.completed.iter().map(|task| task.elapsed).sorted().collect_vec();
    let rows = phase.completed.iter().map(|task| task.input_rows).sorted().collect_vec();
    let (Some(&slowest), Some(largest)) = (times.last(), rows.last()) else { return String::new() };
    let (count, middle) = (times.len(), (times.len() - 1) / 2);
    let (slowest, median) = (millis(slowest), millis(times[middle]));
    format!("{count}, slowest {slowest} (median {median}), largest {largest} rows (median {})", rows[middle])
}

fn millis(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}
