//! The crate's surface: an engine, and the jobs that it runs.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use common::{Batch, Environment, Result};
use formats::WrittenFile;
use plan::{Metrics, StageGraph};
use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::context::{JobContext, Staged};
use crate::datasets::Datasets;
use crate::log::JobLog;
use crate::memory::{MemoryPool, Purpose};
use crate::results::Results;
use crate::scheduler::run_job;

/// Operators call each other and expressions nest, both as deep as the parser allows. Unused stack costs no memory.
const STACK_BYTES: usize = 256 << 20;

pub struct EngineConfig {
    pub threads: usize,
    pub memory_limit: u64,
    /// Where rows spill to.
    pub scratch: PathBuf,
}

pub struct Engine {
    /// Absent only while the engine is dropped.
    workers: Option<Runtime>,
    threads: usize,
    pool: Arc<MemoryPool>,
    scratch: Arc<PathBuf>,
    job_id_prefix: String,
    job_numbers: Arc<AtomicU32>,
}

/// Memory in bytes, and how many cached columns were looked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub limit: u64,
    pub reserved: u64,
    pub cached: u64,
    pub cache_hits: u64,
    pub cache_misses: u64,
}

pub struct Job {
    pub query_id: String,
    pub graph: StageGraph,
    pub env: Environment,
    /// For each of the graph's targets but the client: the folder that its files are written to.
    pub staging: Vec<Option<PathBuf>>,
    pub tracking_url: Option<String>,
    pub cancel: CancellationToken,
}

impl Engine {
    pub fn new(config: EngineConfig) -> Result<Self> {
        std::fs::create_dir_all(&config.scratch)?;
        let threads = config.threads.max(1);
        let mut workers = tokio::runtime::Builder::new_multi_thread();
        workers.worker_threads(threads).thread_name("skep-task").thread_stack_size(STACK_BYTES);
        // Tasks run for a whole time slice, so new work and timers are looked for after each one.
        workers.global_queue_interval(2).event_interval(2).enable_all();
        Ok(Self {
            workers: Some(workers.build()?),
            threads,
            pool: MemoryPool::new(config.memory_limit as usize, threads),
            scratch: Arc::new(config.scratch),
            job_id_prefix: format!("job_{}", jiff::Timestamp::now().as_millisecond()),
            job_numbers: Arc::default(),
        })
    }

    pub fn usage(&self) -> Usage {
        let (cache_hits, cache_misses) = self.pool.cache.hits_and_misses();
        let [limit, reserved, cached] =
            [self.pool.limit(), self.pool.reserved(), self.pool.cache.bytes()].map(|n| n as u64);
        Usage { limit, reserved, cached, cache_hits, cache_misses }
    }

    /// Starts the job in the background. Its log lines are events of the span that is current now.
    pub fn start(&self, job: Job) -> Execution {
        let log = JobLog {
            query_id: job.query_id,
            tracking_url: job.tracking_url,
            total_jobs: job.graph.stages.iter().filter(|stage| !stage.fetch).count(),
            id_prefix: self.job_id_prefix.clone(),
            job_numbers: self.job_numbers.clone(),
            launched: AtomicU32::new(0),
        };
        let context = Arc::new(JobContext {
            datasets: Datasets::new(&job.graph),
            graph: job.graph,
            env: job.env,
            threads: self.threads,
            pool: self.pool.clone(),
            scratch: self.scratch.clone(),
            cancel: job.cancel.child_token(),
            failure: Default::default(),
            counters: Default::default(),
            results: Results::new(self.pool.reservation(Purpose::Working)),
            bad_values: Arc::default(),
            outputs: job.staging.into_iter().map(|folder| Staged { folder, ..Staged::default() }).collect(),
        });
        let ending = Ending(context.clone());
        let run = async move {
            run_job(ending.0.clone(), log.into()).await;
            drop(ending);
        };
        self.workers.as_ref().expect("the engine is alive").spawn(run.in_current_span());
        Execution(context)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // A runtime cannot be dropped plainly from within another.
        self.workers.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

/// Tells the job's readers that it is over, however that came about.
struct Ending(Arc<JobContext>);

impl Drop for Ending {
    fn drop(&mut self) {
        if self.0.graph.stages.iter().any(|stage| !self.0.counters.stage(stage.id).finished) {
            self.0.cancel.cancel();
        }
        self.0.results.end();
    }
}

/// A running job. Dropping it cancels the job.
pub struct Execution(Arc<JobContext>);

impl Execution {
    /// The next rows for the client, in order; `None` after the last.
    pub async fn next_batch(&self) -> Result<Option<Batch>> {
        let batch = self.0.results.receive().await;
        self.0.outcome().map(|()| batch)
    }

    /// Waits until the job has ended or only waits for the client to fetch.
    pub async fn ready(&self) -> Result<()> {
        self.0.results.ready().await;
        self.0.outcome()
    }

    /// Waits until no task is left, and returns the files written for each target.
    pub async fn finish(&self) -> Result<Vec<Vec<WrittenFile>>> {
        self.0.results.ended().await;
        self.0.outcome()?;
        Ok(self.0.outputs.iter().map(|output| std::mem::take(&mut *output.files.lock())).collect())
    }

    pub fn metrics(&self) -> Metrics {
        self.0.counters.snapshot()
    }

    pub fn graph(&self) -> StageGraph {
        self.0.graph.clone()
    }
}

impl Drop for Execution {
    fn drop(&mut self) {
        self.0.cancel.cancel();
    }
}
