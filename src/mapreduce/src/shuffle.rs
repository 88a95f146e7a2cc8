//! From a stage's mappers to its reducers.
//!
//! Rows are divided into many more buckets than there are reducers. A reducer takes one bucket at a time, so its hash
//! tables stay small enough for the processor's cache, and the reducers finish together however uneven the keys are.

use std::collections::BTreeMap;
use std::sync::Arc;

use common::{Batch, Environment, Result};
use functions::Projector;
use itertools::Itertools;
use parking_lot::Mutex;
use plan::stage::{Operator, Partitioning, Reduce, ReduceSink};
use plan::{ColumnId, Side};

use crate::buckets::{BucketWriter, Buckets, Router};
use crate::join::Marks;
use crate::sort::{Order, Run, Sorter};
use crate::store::{Chunk, Store, total_rows};

pub struct Shuffle {
    pub buckets: usize,
    tags: usize,
    /// The join keys in which a NULL matches nothing.
    scatter_nulls: Vec<usize>,
    /// By tag and mapper. For a total order, each of a mapper's "buckets" is a sorted run.
    written: Mutex<BTreeMap<(usize, usize), Vec<Buckets>>>,
}

/// What a reducer takes at a time: one bucket, or one piece of a hot one.
pub struct Portion {
    pub bucket: usize,
    /// By tag.
    pub inputs: Vec<Vec<Chunk>>,
    /// For a piece: the side that every piece has in full, and its marks.
    pub shared: Option<(Side, Arc<Marks>)>,
}

impl Portion {
    pub fn rows(&self) -> usize {
        self.inputs.iter().map(|chunks| total_rows(chunks)).sum()
    }
}

pub struct ShuffleWriter {
    tag: usize,
    rows: u64,
    way: Way,
}

enum Way {
    Buckets(BucketWriter),
    /// The mappers do the sorting, side by side, and the one reducer only merges.
    Runs(Sorter),
}

impl ShuffleWriter {
    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        self.rows += batch.rows as u64;
        match &mut self.way {
            Way::Buckets(writer) => writer.write(batch),
            Way::Runs(sorter) => sorter.push(batch),
        }
    }
}

impl Shuffle {
    pub fn new(reduce: &Reduce, buckets: usize) -> Self {
        let (mut tags, mut scatter_nulls) = (1, Vec::new());
        if let Operator::Join(join) = &reduce.tree.operator {
            tags = join.inputs.len();
            if join.may_spread && join.steps.iter().flat_map(|step| &step.keys).all(|key| !key.null_safe) {
                scatter_nulls = (0..join.steps.iter().map(|step| step.keys.len()).min().unwrap_or(0)).collect();
            }
        }
        Self { buckets, tags, scatter_nulls, written: Mutex::default() }
    }

    pub fn writer(
        &self,
        sink: &ReduceSink,
        columns: &[ColumnId],
        store: Store,
        env: &Environment,
    ) -> Result<ShuffleWriter> {
        let router = match &sink.partitioning {
            Partitioning::Total => {
                let way = Way::Runs(Sorter::new(Order::new(&sink.order, columns, env)?, store));
                return Ok(ShuffleWriter { tag: sink.tag, rows: 0, way });
            }
            Partitioning::Hash(keys) => Router::Hash {
                keys: Projector::new(keys, columns, env)?.into(),
                seed: 0,
                scatter_nulls: self.scatter_nulls.iter().copied().filter(|&key| key < keys.len()).collect(),
            },
            Partitioning::Number(number) => {
                Router::Number(Projector::new(std::slice::from_ref(number), columns, env)?.into())
            }
            Partitioning::Random => Router::RoundRobin,
        };
        Ok(ShuffleWriter { tag: sink.tag, rows: 0, way: Way::Buckets(BucketWriter::new(router, self.buckets, store)) })
    }

    /// Takes over a mapper's rows, and returns their number.
    pub fn accept(&self, mapper: usize, writer: ShuffleWriter) -> Result<u64> {
        let buckets = match writer.way {
            Way::Buckets(mut writer) => writer.take()?,
            Way::Runs(mut sorter) => sorter.take_runs()?,
        };
        self.written.lock().entry((writer.tag, mapper)).or_default().push(buckets);
        Ok(writer.rows)
    }

    pub fn take_runs(&self) -> Vec<Run> {
        std::mem::take(&mut *self.written.lock()).into_values().flatten().flatten().collect()
    }

    /// The buckets that have rows.
    pub fn take_portions(&self) -> Vec<Portion> {
        let empty = |bucket| Portion { bucket, inputs: vec![Vec::new(); self.tags], shared: None };
        let mut portions = (0..self.buckets).map(empty).collect_vec();
        for ((tag, _), writers) in std::mem::take(&mut *self.written.lock()) {
            for buckets in writers {
                portions.iter_mut().zip(buckets).for_each(|(portion, chunks)| portion.inputs[tag].extend(chunks));
            }
        }
        portions.retain(|portion| portion.rows() > 0);
        portions
    }
}
