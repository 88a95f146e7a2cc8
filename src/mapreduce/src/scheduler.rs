//! Runs a job's stages, each as soon as those that it depends on have ended.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use common::settings::execution::{PARALLEL, PARALLEL_STAGES};
use common::{Error, Result};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tracing::Instrument;

use crate::context::{JobContext, StageContext};
use crate::log::JobLog;
use crate::map::Mappers;
use crate::reduce::{self, Reducers};
use crate::shuffle::Shuffle;
use crate::task::{Phase, panic_error, run_phase, supervise};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

/// A failure is left in the job's context.
pub async fn run_job(job: Arc<JobContext>, log: Arc<JobLog>) {
    log.begin();
    let (settings, stages) = (&job.env.settings, &job.graph.stages);
    let most = if settings.get(&PARALLEL) { settings.get(&PARALLEL_STAGES).max(1) as usize } else { 1 };
    let mut waiting: Vec<usize> = (0..stages.len()).collect();
    let mut done = HashSet::new();
    let mut running = FuturesUnordered::new();
    loop {
        let is_ready = |index: &mut usize| stages[*index].depends_on.iter().all(|id| done.contains(id));
        let room = if job.cancel.is_cancelled() { 0 } else { most - running.len() };
        let ready: Vec<_> = waiting.extract_if(.., is_ready).take(room).collect();
        let parallel = ready.len() + running.len() > 1;
        for index in ready {
            let stage = std::panic::AssertUnwindSafe(run_stage(job.clone(), index, log.clone(), parallel));
            let stage = stage.catch_unwind().map(|ended| ended.unwrap_or_else(|panic| Err(panic_error(&*panic))));
            // A stage on its own stays on this thread, which saves a short query a hand-over.
            running.push(if parallel {
                tokio::spawn(stage.in_current_span())
                    .map(|ended| ended.unwrap_or_else(|_| Err(Error::cancelled())))
                    .boxed()
            } else {
                stage.boxed()
            });
        }
        match running.next().await {
            Some(Ok(id)) => _ = done.insert(id),
            Some(Err(error)) => job.fail(error),
            None => break,
        }
    }
    if !waiting.is_empty() && !job.cancel.is_cancelled() {
        job.fail(Error::execution("the plan's stages depend on each other"));
    }
    job.datasets.clear();
    if job.outcome().is_ok() {
        log.summarize(&job);
    }
}

/// Returns the stage's id.
async fn run_stage(job: Arc<JobContext>, index: usize, log: Arc<JobLog>, parallel: bool) -> Result<u32> {
    let started = Instant::now();
    let plan = &job.graph.stages[index];
    let mappers = Mappers::plan(plan, &job)?;
    let choose = |reduce| Reducers::choose(plan, reduce, mappers.input_bytes, mappers.local, &job);
    let reducers = plan.reduce.as_ref().map(choose).transpose()?;
    let shuffle = plan.reduce.as_ref().zip(reducers).map(|(reduce, reducers)| Shuffle::new(reduce, reducers.buckets));
    let stage = Arc::new(StageContext { job: job.clone(), id: plan.id, index, shuffle, marks: Default::default() });
    stage.update(|metrics| {
        metrics.mappers.total = mappers.count() as u32;
        metrics.reducers.total = reducers.map_or(0, |reducers| reducers.count as u32);
    });

    let mut log = (!plan.fetch).then(|| log.launch(plan.id, parallel, mappers.local, mappers.count(), reducers));
    let mut report = || log.iter_mut().for_each(|log| log.progress(&job.counters.stage(plan.id), &job));
    report();
    let mut phases = pin!(run_phases(&stage, mappers, reducers));
    let outcome = loop {
        match tokio::time::timeout(PROGRESS_INTERVAL, &mut phases).await {
            Ok(outcome) => break outcome,
            Err(_) => report(),
        }
    };
    stage.update(|metrics| (metrics.finished, metrics.elapsed) = (outcome.is_ok(), started.elapsed()));
    report();
    log.inspect(|log| log.end(&job.counters.stage(plan.id)));
    outcome.map(|()| plan.id)
}

async fn run_phases(stage: &Arc<StageContext>, mappers: Mappers, reducers: Option<Reducers>) -> Result<()> {
    let mapper_count = mappers.count();
    run_phase(stage, Phase::Map, mappers.into_tasks(stage)).await?;
    if let Some(reducers) = reducers {
        run_phase(stage, Phase::Reduce, reduce::tasks(stage, reducers, mapper_count)?).await?;
    }
    supervise(stage, stage.job.datasets.complete(stage)).await;
    stage.job.outcome()
}
