//! What the tasks of a job, and of one stage, share.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use common::{Environment, Error, Result};
use formats::{BadValues, TargetWriter, WrittenFile};
use parking_lot::Mutex;
use plan::stage::{FileSink, Stage};
use plan::{Column, StageGraph, StageMetrics};
use tokio_util::sync::CancellationToken;

use crate::counters::Counters;
use crate::datasets::Datasets;
use crate::join::Marks;
use crate::memory::MemoryPool;
use crate::results::Results;
use crate::shuffle::Shuffle;
use crate::store::Store;

pub struct JobContext {
    pub graph: StageGraph,
    pub env: Environment,
    pub threads: usize,
    pub pool: Arc<MemoryPool>,
    pub scratch: Arc<PathBuf>,
    pub cancel: CancellationToken,
    pub failure: OnceLock<Error>,
    pub counters: Counters,
    pub datasets: Datasets,
    pub results: Results,
    pub bad_values: Arc<BadValues>,
    /// By target.
    pub outputs: Vec<Staged>,
}

/// The files of one target.
#[derive(Default)]
pub struct Staged {
    pub folder: Option<PathBuf>,
    pub writers: AtomicU32,
    pub files: Mutex<Vec<WrittenFile>>,
}

impl JobContext {
    /// A store whose spills count towards this operator.
    pub fn store(&self, node: u32) -> Store {
        Store::new(self.pool.clone(), self.scratch.clone(), self.counters.spilled_by(node))
    }

    /// Stops the job; its first failure is the one reported.
    pub fn fail(&self, error: Error) {
        _ = self.failure.set(error);
        self.cancel.cancel();
    }

    pub fn outcome(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(self.failure.get_or_init(Error::cancelled).clone()) } else { Ok(()) }
    }

    pub fn open_writer(&self, sink: &FileSink, columns: &[Column]) -> Result<TargetWriter> {
        let output = &self.outputs[sink.output];
        let folder = output.folder.as_ref().ok_or_else(|| Error::execution("a target has no staging folder"))?;
        let number = output.writers.fetch_add(1, Ordering::Relaxed);
        TargetWriter::new(&self.graph.targets[sink.output], columns, folder, number, sink.clustered, &self.env)
    }

    /// Returns their size.
    pub fn add_files(&self, sink: &FileSink, files: Vec<WrittenFile>) -> u64 {
        let bytes = files.iter().map(|file| file.bytes).sum();
        self.outputs[sink.output].files.lock().extend(files);
        bytes
    }
}

pub struct StageContext {
    pub job: Arc<JobContext>,
    pub id: u32,
    /// Its place in the graph.
    pub index: usize,
    pub shuffle: Option<Shuffle>,
    /// By map join.
    pub marks: Mutex<HashMap<u32, Arc<Marks>>>,
}

impl StageContext {
    pub fn plan(&self) -> &Stage {
        &self.job.graph.stages[self.index]
    }

    pub fn shuffle(&self) -> Result<&Shuffle> {
        self.shuffle.as_ref().ok_or_else(|| Error::execution("the plan shuffles in a stage without reducers"))
    }

    pub fn update(&self, change: impl FnOnce(&mut StageMetrics)) {
        self.job.counters.update_stage(self.id, change);
    }

    /// Records and logs something that was decided at run time.
    pub fn decide(&self, decision: String) {
        tracing::info!("Stage-{}: {decision}", self.id);
        self.update(|metrics| metrics.decisions.push(decision));
    }
}
