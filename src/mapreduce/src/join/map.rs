//! The Map Join Operator.

use std::sync::Arc;

use async_trait::async_trait;
use common::{BATCH_ROWS, Batch, Result};
use plan::stage::{self, HashedInput, Node};
use plan::{Column, ColumnId};

use super::hashed::BUCKET_SEED;
use super::probe::Joiner;
use super::stored::{join_stored, send_lone_hashed};
use super::{HashedSide, Marks};
use crate::buckets::{BucketWriter, Router};
use crate::operators::{Operator, Output, Setup, ids_of};
use crate::store::total_rows;

pub struct MapJoin {
    joiner: Joiner,
    side: Arc<HashedSide>,
    hashed_columns: Vec<Column>,
    marks: Option<Arc<Marks>>,
    /// This task's rows, when the hashed side is in buckets.
    waiting: Option<BucketWriter>,
}

impl MapJoin {
    pub fn new(join: &stage::MapJoin, node: &Node, input: &[ColumnId], setup: &Setup<'_>) -> Result<Self> {
        let (job, condition, hashed_columns) = (setup.job(), &join.condition, join.hashed_columns.clone());
        let joiner = Joiner::new(condition, join.hashed, input, &ids_of(&hashed_columns), &node.columns, &job.env)?;
        let side = match &join.table {
            HashedInput::Shared(dataset) => job.datasets.hashed(*dataset)?,
            HashedInput::Bucket { .. } => {
                setup.bucket_tables.lock().remove(&node.id).expect("the mapper hashed its bucket")
            }
        };
        let marks = joiner.marks_hashed().then(|| match join.table {
            HashedInput::Shared(_) => setup.shared_marks(node.id, side.rows()),
            HashedInput::Bucket { .. } => Arc::new(Marks::new(side.rows(), 1)),
        });
        let waiting = if let HashedSide::Buckets(buckets) = &*side {
            let router = Router::Hash { keys: joiner.streamed_keys.clone(), seed: BUCKET_SEED, scatter_nulls: vec![] };
            Some(BucketWriter::new(router, buckets.len(), setup.store(node)))
        } else {
            None
        };
        Ok(Self { joiner, side, hashed_columns, marks, waiting })
    }

    async fn send_lone_hashed(&self, marks: &Marks, out: &mut Output) -> Result<()> {
        match &*self.side {
            HashedSide::Buckets(buckets) => send_lone_hashed(&self.joiner, &buckets.concat(), marks.all(), out).await,
            HashedSide::Table { table, .. } => {
                let lone = |(i, rows)| self.joiner.lone_hashed_rows(&rows, marks.all().skip(i * BATCH_ROWS));
                out.send_all(&mut table.rows.chunks(BATCH_ROWS).enumerate().map(lone), true).await
            }
        }
    }
}

#[async_trait]
impl Operator for MapJoin {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        match (&*self.side, &mut self.waiting) {
            (HashedSide::Table { table, .. }, _) => {
                let marks = self.marks.as_deref().map(Marks::all);
                out.send_all(&mut self.joiner.probe(table, batch, marks)?, marks.is_none()).await
            }
            (_, waiting) => waiting.as_mut().expect("a side in buckets has a writer").write(&batch),
        }
    }

    async fn boundary(&mut self, out: &mut Output) -> Result<()> {
        if self.waiting.is_some() || self.marks.is_some() { Ok(()) } else { out.boundary().await }
    }

    async fn finish(&mut self, out: &mut Output) -> Result<()> {
        if let (HashedSide::Buckets(buckets), Some(waiting)) = (&*self.side, &mut self.waiting) {
            let mut marks = self.marks.as_deref().map(Marks::all);
            for (hashed, streamed) in buckets.iter().zip(waiting.take()?) {
                join_stored(&self.joiner, (hashed, &self.hashed_columns), streamed, marks, out).await?;
                marks = marks.map(|marks| marks.skip(total_rows(hashed)));
            }
        }
        match &self.marks {
            Some(marks) if marks.leave() => self.send_lone_hashed(marks, out).await,
            _ => Ok(()),
        }
    }

    fn is_satisfied(&self, out: &Output) -> bool {
        // Stopping early would leave rows unmarked that do have a match.
        (self.marks.is_none() && out.is_satisfied()) || (self.joiner.needs_hashed_rows() && self.side.rows() == 0)
    }
}
