//! Runs the tasks of one phase.
//!
//! A task is a future on the engine's fixed pool of threads. It gives up its thread every millisecond or so, which is
//! how a short query passes a long one, and it is dropped at the first such point after a cancel.

use std::cell::Cell;
use std::future::poll_fn;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use common::{Error, Result};
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, stream};
use plan::{PhaseMetrics, StageMetrics, TaskMetrics};
use rustix::time::{ClockId, clock_gettime};
use tracing::Instrument;

use crate::context::StageContext;

const TIME_SLICE: Duration = Duration::from_millis(1);

thread_local! {
    static TURN_STARTED: Cell<Instant> = Cell::new(Instant::now());
}

/// Resolves to the number of rows that it read.
pub type Task = BoxFuture<'static, Result<u64>>;

#[derive(Clone, Copy)]
pub enum Phase {
    Map,
    Reduce,
}

impl Phase {
    pub fn of(self, stage: &mut StageMetrics) -> &mut PhaseMetrics {
        match self {
            Self::Map => &mut stage.mappers,
            Self::Reduce => &mut stage.reducers,
        }
    }
}

pub async fn take_turns(now: Instant) {
    if now.saturating_duration_since(TURN_STARTED.get()) >= TIME_SLICE {
        tokio::task::yield_now().await;
    }
}

/// Runs one task on each thread at a time. A failure cancels the job; either way no task outlives this call.
pub async fn run_phase(stage: &Arc<StageContext>, phase: Phase, mut tasks: Vec<Task>) -> Result<()> {
    if tasks.len() == 1 {
        run_task(stage.clone(), phase, tasks.remove(0)).await;
    } else {
        let spawn = |task| tokio::spawn(run_task(stage.clone(), phase, task).in_current_span());
        let mut running = stream::iter(tasks).map(spawn).buffer_unordered(stage.job.threads).boxed();
        while running.next().await.is_some() {}
    }
    stage.job.outcome()?;
    stage.update(|metrics| phase.of(metrics).progress = 1.0);
    Ok(())
}

async fn run_task(stage: Arc<StageContext>, phase: Phase, task: Task) {
    let started = Instant::now();
    stage.update(|metrics| phase.of(metrics).running += 1);
    let input_rows = supervise(&stage, task).await;
    stage.update(|metrics| {
        let phase = phase.of(metrics);
        phase.running -= 1;
        phase.completed.extend(input_rows.map(|input_rows| TaskMetrics { input_rows, elapsed: started.elapsed() }));
    });
}

/// Charges the work's processor time to the stage, stops it on cancel, and fails the job if it fails or panics.
pub async fn supervise<T>(stage: &StageContext, work: impl Future<Output = Result<T>>) -> Option<T> {
    let mut work = pin!(AssertUnwindSafe(work).catch_unwind());
    let timed = poll_fn(|context| {
        TURN_STARTED.set(Instant::now());
        let before = thread_cpu_time();
        let state = work.as_mut().poll(context);
        stage.update(|metrics| metrics.cpu += thread_cpu_time() - before);
        state
    });
    let outcome = tokio::select! {
        biased;
        () = stage.job.cancel.cancelled() => return None,
        outcome = timed => outcome.unwrap_or_else(|panic| Err(panic_error(&*panic))),
    };
    outcome.map_err(|error| stage.job.fail(error)).ok()
}

pub fn panic_error(panic: &(dyn std::any::Any + Send)) -> Error {
    let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::execution(format!("Internal error: {}", text.unwrap_or("a task panicked")))
}

fn thread_cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
