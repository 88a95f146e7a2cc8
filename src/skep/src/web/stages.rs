//! A stage graph and what was measured of it, in the shape that the page draws.

use itertools::Itertools;
use plan::stage::{MapInput, Node, Operator, Source, Stage};
use plan::{Metrics, PhaseMetrics, StageGraph, StageMetrics};
use serde_json::{Value, json};

/// The mean share done over all phases.
pub fn progress(graph: &StageGraph, metrics: &Metrics) -> f64 {
    let share = |stage: &Stage| match metrics.stages.get(&stage.id) {
        Some(measured) if measured.finished => 1.0,
        Some(measured) if stage.reduce.is_some() => measured.mappers.progress.midpoint(measured.reducers.progress),
        Some(measured) => measured.mappers.progress,
        None => 0.0,
    };
    graph.stages.iter().map(share).sum::<f64>() / graph.stages.len().max(1) as f64
}

pub fn describe(graph: &StageGraph, metrics: &Metrics) -> Value {
    let waiting = StageMetrics::default();
    let describe = |stage: &Stage| {
        let measured = metrics.stages.get(&stage.id).unwrap_or(&waiting);
        let map = stage.map.iter().flat_map(|input| operators(&input.tree, &source_name(input), metrics));
        let mut phases = vec![phase(if stage.fetch { "Fetch" } else { "Map" }, &measured.mappers, map.collect())];
        phases.extend(
            stage.reduce.iter().map(|it| phase("Reduce", &measured.reducers, operators(&it.tree, "Shuffle", metrics))),
        );
        json!({
            "id": stage.id,
            "dependsOn": stage.depends_on,
            "finished": measured.finished,
            "seconds": measured.elapsed.as_secs_f64(),
            "cpuSeconds": measured.cpu.as_secs_f64(),
            "filesRead": measured.files_read,
            "bytesRead": measured.bytes_read,
            "bytesWritten": measured.bytes_written,
            "rowsShuffled": measured.rows_shuffled,
            "decisions": measured.decisions,
            "phases": phases,
        })
    };
    graph.stages.iter().map(describe).collect()
}

fn phase(name: &str, measured: &PhaseMetrics, operators: Vec<Value>) -> Value {
    let tasks =
        measured.completed.iter().map(|task| json!({"rows": task.input_rows, "seconds": task.elapsed.as_secs_f64()}));
    json!({
        "name": name,
        "total": measured.total,
        "running": measured.running,
        "progress": measured.progress,
        "tasks": tasks.collect_vec(),
        "operators": operators,
    })
}

/// In the order that rows flow, each branch whole before the next and one level deeper than its fork.
fn operators(root: &Node, source: &str, metrics: &Metrics) -> Vec<Value> {
    let (mut listed, mut waiting) = (Vec::new(), vec![(root, 0)]);
    while let Some((node, depth)) = waiting.pop() {
        let measured = metrics.operators.get(&node.id).copied().unwrap_or_default();
        listed.push(json!({
            "name": operator_name(&node.operator).unwrap_or(source),
            "isRoot": listed.is_empty(),
            "depth": depth,
            "rows": measured.rows,
            "seconds": measured.time.as_secs_f64(),
            "spilledBytes": measured.spilled_bytes,
        }));
        waiting.extend(node.children.iter().rev().map(|child| (child, depth + usize::from(node.children.len() > 1))));
    }
    listed
}

fn source_name(input: &MapInput) -> String {
    match &input.source {
        Source::Table(source) => format!("Scan {}", source.scan.table.name),
        Source::Dataset(_) => "Earlier stage".into(),
        Source::Values(_) => "Values".into(),
    }
}

fn operator_name(operator: &Operator) -> Option<&'static str> {
    Some(match operator {
        Operator::Source => return None,
        Operator::Filter(_) => "Filter",
        Operator::Select(_) => "Select",
        Operator::Expand(_) => "Expand",
        Operator::GroupBy(_) => "Group By",
        Operator::Limit { .. } => "Limit",
        Operator::TopN { .. } => "Top N Key",
        Operator::MapJoin(_) => "Map Join",
        Operator::Join(_) => "Join",
        Operator::Ptf(_) => "Window",
        Operator::LateralView(_) => "Lateral View",
        Operator::Script(_) => "Transform",
        Operator::ReduceSink(_) => "Reduce Output",
        Operator::DatasetSink(_) => "Stage Output",
        Operator::HashTableSink(_) => "Hash Table",
        Operator::FileSink(_) => "File Output",
    })
}
