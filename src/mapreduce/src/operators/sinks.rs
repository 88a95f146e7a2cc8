//! The leaves of a tree: where a task's rows go.

use std::sync::Arc;

use async_trait::async_trait;
use common::{Batch, Error, Result};
use formats::TargetWriter;
use plan::stage::{self, Dataset, FileSink, Node};
use plan::{Column, Target};

use super::{Operator, Output, Setup, ids_of};
use crate::context::StageContext;
use crate::datasets::Collected;
use crate::memory::{Purpose, Reservation};
use crate::shuffle::ShuffleWriter;
use crate::store::{Chunk, Store};

pub fn new(node: &Node, kept: Vec<usize>, setup: &Setup<'_>) -> Result<Box<dyn Operator>> {
    let to_dataset = |dataset| Destination::Dataset { dataset, store: setup.store(node), chunks: Vec::new() };
    let destination = match &node.operator {
        stage::Operator::ReduceSink(sink) => {
            let shuffle = setup.stage.shuffle()?;
            Destination::Shuffle(shuffle.writer(sink, &ids_of(&node.columns), setup.store(node), &setup.job().env)?)
        }
        stage::Operator::DatasetSink(dataset) => to_dataset(*dataset),
        stage::Operator::HashTableSink(sink) => to_dataset(sink.dataset),
        stage::Operator::FileSink(sink) if setup.job().graph.targets[sink.output] == Target::Client => {
            Destination::Client
        }
        stage::Operator::FileSink(sink) => Destination::Files(Files {
            sink: sink.clone(),
            columns: node.columns.clone(),
            writer: None,
            memory: setup.job().pool.reservation(Purpose::Working),
        }),
        _ => return Err(Error::execution("the plan ends in an operator that is not a sink")),
    };
    Ok(Box::new(Sink { stage: setup.stage.clone(), task: setup.task, kept, destination }))
}

struct Sink {
    stage: Arc<StageContext>,
    task: usize,
    kept: Vec<usize>,
    destination: Destination,
}

enum Destination {
    Shuffle(ShuffleWriter),
    Dataset { dataset: Dataset, store: Store, chunks: Vec<Chunk> },
    Client,
    Files(Files),
}

struct Files {
    sink: FileSink,
    columns: Vec<Column>,
    /// Opened at the first row, so that files are numbered without gaps.
    writer: Option<Box<TargetWriter>>,
    memory: Reservation,
}

impl Files {
    fn write(&mut self, batch: &Batch, stage: &StageContext) -> Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(Box::new(stage.job.open_writer(&self.sink, &self.columns)?)),
        };
        writer.write(batch)?;
        if writer.memory() > stage.job.pool.task_share() || !self.memory.try_resize(writer.memory()) {
            writer.release_memory()?;
            self.memory.resize(writer.memory());
        }
        Ok(())
    }
}

#[async_trait]
impl Operator for Sink {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        let batch = batch.project(&self.kept);
        out.count(batch.rows);
        match &mut self.destination {
            Destination::Shuffle(writer) => writer.write(&batch),
            Destination::Dataset { store, chunks, .. } => store.keep(&batch).map(|chunk| chunks.push(chunk)),
            Destination::Files(files) => files.write(&batch, &self.stage),
            Destination::Client => {
                let bytes = self.stage.job.results.send(&batch).await;
                self.stage.update(|metrics| metrics.bytes_written += bytes as u64);
                Ok(())
            }
        }
    }

    async fn finish(&mut self, _out: &mut Output) -> Result<()> {
        let (stage, job) = (&self.stage, &self.stage.job);
        let bytes = match std::mem::replace(&mut self.destination, Destination::Client) {
            Destination::Shuffle(writer) => {
                let rows = stage.shuffle()?.accept(self.task, writer)?;
                stage.update(|metrics| metrics.rows_shuffled += rows);
                0
            }
            Destination::Dataset { dataset, chunks, .. } => job.datasets.add(dataset, (stage.id, self.task), chunks),
            Destination::Files(Files { writer: Some(writer), sink, .. }) => job.add_files(&sink, writer.finish()?),
            Destination::Files(_) | Destination::Client => 0,
        };
        stage.update(|metrics| metrics.bytes_written += bytes);
        Ok(())
    }

    fn is_satisfied(&self, _out: &Output) -> bool {
        false
    }
}

/// Keeps rows for the same task to read again.
pub struct Collector {
    pub store: Store,
    pub rows: Collected,
}

#[async_trait]
impl Operator for Collector {
    async fn push(&mut self, batch: Batch, _out: &mut Output) -> Result<()> {
        self.store.keep(&batch).map(|chunk| self.rows.push(chunk))
    }

    fn is_satisfied(&self, _out: &Output) -> bool {
        false
    }
}
