//! The way from one operator to those below it. Counting, timing, cancelling and taking turns all happen here, so no
//! operator has to think of them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use common::{BATCH_ROWS, Batch, Result};
use futures::FutureExt;
use futures::future::BoxFuture;
use plan::stage::Node;

use super::sinks::Collector;
use super::{Operator, Setup};
use crate::context::JobContext;
use crate::datasets::Collected;
use crate::task;

pub struct Output {
    job: Arc<JobContext>,
    node: u32,
    pipes: Vec<Pipe>,
    rows: u64,
    /// Time in this node's operator and everything below, and the part of that spent below or waiting for a turn.
    total: Duration,
    below: Duration,
}

struct Pipe {
    operator: Box<dyn Operator>,
    out: Output,
}

impl Output {
    /// The output of `node`, with all operators below it.
    pub fn new(node: &Node, setup: &Setup<'_>) -> Result<Self> {
        let pipe = |child| Ok(Pipe { operator: setup.operator(child, node)?, out: Self::new(child, setup)? });
        Ok(Self::to(setup.job(), node.id, node.children.iter().map(pipe).collect::<Result<_>>()?))
    }

    fn to(job: &Arc<JobContext>, node: u32, pipes: Vec<Pipe>) -> Self {
        Self { job: job.clone(), node, pipes, rows: 0, total: Duration::ZERO, below: Duration::ZERO }
    }

    /// An output that only keeps its rows.
    pub fn collector(&self) -> (Self, Collected) {
        let mut out = Self::to(&self.job, self.node, Vec::new());
        let rows = out.collect_at_end();
        (out, rows)
    }

    /// Keeps the rows that reach the end of a chain without a sink.
    pub fn collect_at_end(&mut self) -> Collected {
        if let Some(pipe) = self.pipes.first_mut() {
            return pipe.out.collect_at_end();
        }
        let rows = Collected::default();
        let operator = Box::new(Collector { store: self.job.store(self.node), rows: rows.clone() });
        self.pipes.push(Pipe { operator, out: Self::to(&self.job, self.node, Vec::new()) });
        rows
    }

    pub fn job(&self) -> &Arc<JobContext> {
        &self.job
    }

    pub fn is_satisfied(&self) -> bool {
        self.pipes.iter().all(|pipe| pipe.operator.is_satisfied(&pipe.out))
    }

    /// Counts rows that a sink wrote.
    pub fn count(&mut self, rows: usize) {
        self.rows += rows as u64;
    }

    /// Takes any number of rows, or none.
    pub async fn send(&mut self, batch: Batch) -> Result<()> {
        let started = Instant::now();
        if batch.rows > 2 * BATCH_ROWS {
            for part in batch.chunks(BATCH_ROWS) {
                self.pass_on(part, Instant::now()).await?;
            }
        } else {
            self.pass_on(batch, started).await?;
        }
        self.below += started.elapsed();
        Ok(())
    }

    /// Sends every batch or, if it `may_stop`, those that make a difference.
    pub async fn send_all(
        &mut self,
        batches: &mut (dyn Iterator<Item = Result<Batch>> + Send),
        may_stop: bool,
    ) -> Result<()> {
        while !(may_stop && self.is_satisfied())
            && let Some(batch) = batches.next()
        {
            self.send(batch?).await?;
        }
        Ok(())
    }

    async fn pass_on(&mut self, batch: Batch, now: Instant) -> Result<()> {
        task::take_turns(now).await;
        self.rows += batch.rows as u64;
        for Pipe { operator, out } in self.pipes.iter_mut().filter(|_| batch.rows > 0) {
            if !operator.is_satisfied(out) {
                let started = Instant::now();
                operator.push(batch.clone(), out).await?;
                out.total += started.elapsed();
            }
        }
        Ok(())
    }

    pub async fn boundary(&mut self) -> Result<()> {
        for Pipe { operator, out } in &mut self.pipes {
            let started = Instant::now();
            operator.boundary(out).await?;
            out.total += started.elapsed();
            self.below += started.elapsed();
        }
        Ok(())
    }

    /// Ends the tree of a root node whose own work began at `started`.
    pub async fn finish(mut self, started: Instant) -> Result<()> {
        self.total = started.elapsed();
        self.finish_below().await
    }

    fn finish_below(self) -> BoxFuture<'static, Result<()>> {
        self.job.counters.add_operator(self.node, self.rows, self.total.saturating_sub(self.below));
        let finish_each = async {
            for Pipe { mut operator, mut out } in self.pipes {
                let started = Instant::now();
                operator.finish(&mut out).await?;
                drop(operator);
                out.total += started.elapsed();
                out.finish_below().await?;
            }
            Ok(())
        };
        finish_each.boxed()
    }
}
