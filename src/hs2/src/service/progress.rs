//! The table and bar that beeline draws while a job runs.

use driver::{Operation, State};
use plan::PhaseMetrics;
use tcli::{JobStatus, Progress};

/// beeline fails the statement unless every row has exactly nine cells.
const HEADERS: [&str; 9] =
    ["VERTICES", "MODE", "STATUS", "TOTAL", "COMPLETED", "RUNNING", "PENDING", "FAILED", "KILLED"];

/// `None` for a statement that launches no job.
pub fn progress(operation: &Operation, state: &State) -> Option<Progress> {
    let (graph, metrics) = (operation.graph()?, operation.metrics()?);
    let waiting = PhaseMetrics::default();
    let mut phases = Vec::new();
    for stage in graph.stages.iter().filter(|stage| !stage.fetch) {
        let measured = metrics.stages.get(&stage.id);
        let finished = measured.is_some_and(|it| it.finished);
        phases.push((format!("Map {}", stage.id), measured.map_or(&waiting, |it| &it.mappers), finished));
        if stage.reduce.is_some() {
            phases.push((format!("Reducer {}", stage.id), measured.map_or(&waiting, |it| &it.reducers), finished));
        }
    }
    if phases.is_empty() {
        return None;
    }
    let share = |phase: &PhaseMetrics, finished: bool| if finished { 1.0 } else { phase.progress };
    let done = phases.iter().filter(|it| share(it.1, it.2) >= 1.0).count();
    Some(Progress {
        headers: HEADERS.map(Into::into).into(),
        rows: phases.iter().map(|(name, phase, finished)| row(name, phase, *finished, state)).collect(),
        share_done: (phases.iter().map(|it| share(it.1, it.2)).sum::<f64>() / phases.len() as f64).into(),
        status: if state.has_ended() { JobStatus::COMPLETE } else { JobStatus::IN_PROGRESS },
        footer: format!("VERTICES: {done:02}/{:02}", phases.len()),
        started_millis: operation.started.as_millisecond(),
    })
}

fn row(name: &str, phase: &PhaseMetrics, finished: bool, state: &State) -> Vec<String> {
    let (total, completed, running) = (phase.total, phase.completed.len() as u32, phase.running);
    let left = total.saturating_sub(completed);
    // A job knows that it failed but not in which task, so its unfinished tasks all count as killed.
    let (status, [running, pending, killed]) = match state.error() {
        _ if finished || total > 0 && left == 0 => ("SUCCEEDED", [0, 0, 0]),
        Some(_) => ("KILLED", [0, 0, left]),
        None => (if total > 0 { "RUNNING" } else { "INITED" }, [running, left.saturating_sub(running), 0]),
    };
    let counts = [total, completed, running, pending, 0, killed].map(|count| count.to_string());
    [name, "thread", status].map(Into::into).into_iter().chain(counts).collect()
}
