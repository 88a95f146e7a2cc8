//! The rows that stages leave for later ones. Each dataset lives from its first writer to its last reader.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use common::{Error, Result};
use itertools::Itertools;
use parking_lot::Mutex;
use plan::StageGraph;
use plan::stage::{Dataset, HashedInput, MapInput, Node, Operator, Partitioning, RuntimeFilter, Source, Stage};

use crate::context::StageContext;
use crate::join::HashedSide;
use crate::store::{Chunk, total_bytes};

/// Chunks that one task writes and then reads.
#[derive(Clone, Default)]
pub struct Collected(Arc<Mutex<Vec<Chunk>>>);

impl Collected {
    pub fn push(&self, chunk: Chunk) {
        self.0.lock().push(chunk);
    }

    pub fn take(&self) -> Vec<Chunk> {
        std::mem::take(&mut self.0.lock())
    }
}

pub struct Datasets(Mutex<HashMap<Dataset, State>>);

#[derive(Default)]
struct State {
    /// By stage and task, so that the order does not depend on which task was quickest.
    parts: BTreeMap<(u32, usize), Vec<Chunk>>,
    /// The rows of each part are in an order that a reader must keep.
    ordered: bool,
    hashed: Option<Arc<HashedSide>>,
    /// Sinks of unfinished stages, and uses by unfinished stages.
    writers: usize,
    readers: usize,
    /// Uses as a source of rows by stages that have not started.
    scans: usize,
    filtered_keys: Vec<usize>,
}

impl Datasets {
    pub fn new(graph: &StageGraph) -> Self {
        let mut states: HashMap<Dataset, State> = HashMap::new();
        for stage in &graph.stages {
            let sorts = |node: &Node| {
                matches!(&node.operator, Operator::ReduceSink(sink)
                    if !sink.order.is_empty() || matches!(sink.partitioning, Partitioning::Total))
            };
            for dataset in stage.nodes().filter_map(written_by) {
                let state = states.entry(dataset).or_default();
                state.writers += 1;
                state.ordered |= stage.nodes().any(sorts);
            }
            read_by(stage).into_iter().for_each(|dataset| states.entry(dataset).or_default().readers += 1);
            scanned_by(stage).for_each(|dataset| states.entry(dataset).or_default().scans += 1);
            for filter in runtime_filters(stage) {
                states.entry(filter.table).or_default().filtered_keys.push(filter.key);
            }
        }
        Self(Mutex::new(states))
    }

    fn with<T>(&self, dataset: Dataset, action: impl FnOnce(&mut State) -> T) -> T {
        action(self.0.lock().entry(dataset).or_default())
    }

    /// Adds one task's rows, and returns their size.
    pub fn add(&self, dataset: Dataset, writer: (u32, usize), chunks: Vec<Chunk>) -> u64 {
        let bytes = total_bytes(&chunks) as u64;
        self.with(dataset, |state| state.parts.entry(writer).or_default().extend(chunks));
        bytes
    }

    /// Each writer's rows, and whether their order matters. The last reader gets the only copy, and frees it as it goes.
    pub fn scan(&self, dataset: Dataset) -> (Vec<Vec<Chunk>>, bool) {
        self.with(dataset, |state| {
            state.scans -= 1;
            let parts = if state.scans == 0 { std::mem::take(&mut state.parts) } else { state.parts.clone() };
            (parts.into_values().collect(), state.ordered)
        })
    }

    pub fn hashed(&self, dataset: Dataset) -> Result<Arc<HashedSide>> {
        let side = self.with(dataset, |state| state.hashed.clone());
        side.ok_or_else(|| Error::execution("the plan reads a hash table before it is built"))
    }

    /// Frees what the stage was the last to read, and hashes what it was the last to write.
    pub async fn complete(&self, stage: &StageContext) -> Result<()> {
        for dataset in read_by(stage.plan()) {
            let unused = self.with(dataset, |state| {
                state.readers -= 1;
                (state.readers == 0).then(|| std::mem::take(state))
            });
            drop(unused);
        }
        for node in stage.plan().nodes().collect_vec() {
            let Some(dataset) = written_by(node) else { continue };
            let (last, keys) = self.with(dataset, |state| {
                state.writers -= 1;
                (state.writers == 0, state.filtered_keys.iter().copied().unique().collect_vec())
            });
            let (Operator::HashTableSink(sink), true) = (&node.operator, last) else { continue };
            let started = std::time::Instant::now();
            self.with(dataset, |state| state.scans += 1);
            let (chunks, job) = (self.scan(dataset).0.concat(), &stage.job);
            let side =
                HashedSide::build(chunks, (&sink.keys, &node.columns), &keys, job.store(node.id), &job.env).await?;
            if let HashedSide::Buckets(buckets) = &side {
                let (alias, count) = (&sink.alias, buckets.len());
                stage.decide(format!(
                    "{alias} is too large for one hash table; the backup join runs in {count} buckets"
                ));
            }
            job.counters.add_operator(node.id, 0, started.elapsed());
            self.with(dataset, |state| state.hashed = Some(Arc::new(side)));
        }
        Ok(())
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

fn written_by(node: &Node) -> Option<Dataset> {
    match &node.operator {
        Operator::DatasetSink(dataset) => Some(*dataset),
        Operator::HashTableSink(sink) => Some(sink.dataset),
        _ => None,
    }
}

fn scanned_by(stage: &Stage) -> impl Iterator<Item = Dataset> {
    stage.map.iter().filter_map(|input| if let Source::Dataset(dataset) = input.source { Some(dataset) } else { None })
}

fn read_by(stage: &Stage) -> Vec<Dataset> {
    let bucket_nodes = bucket_inputs(stage).flat_map(|input| input.tree.walk());
    let probed = stage.nodes().chain(bucket_nodes).filter_map(|node| match &node.operator {
        Operator::MapJoin(join) => {
            if let HashedInput::Shared(dataset) = join.table {
                Some(dataset)
            } else {
                None
            }
        }
        _ => None,
    });
    scanned_by(stage).chain(probed).chain(runtime_filters(stage).map(|filter| filter.table)).collect()
}

fn runtime_filters(stage: &Stage) -> impl Iterator<Item = &RuntimeFilter> {
    stage.map.iter().chain(bucket_inputs(stage)).flat_map(|input| match &input.source {
        Source::Table(table) => &table.runtime_filters[..],
        _ => &[],
    })
}

fn bucket_inputs(stage: &Stage) -> impl Iterator<Item = &MapInput> {
    stage.nodes().filter_map(bucket_input)
}

/// The hashed input of a bucket map join.
pub fn bucket_input(node: &Node) -> Option<&MapInput> {
    let Operator::MapJoin(join) = &node.operator else { return None };
    if let HashedInput::Bucket { input, .. } = &join.table { Some(input) } else { None }
}
