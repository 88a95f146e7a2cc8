//! Operators that hold no rows.

use async_trait::async_trait;
use common::{BATCH_ROWS, Batch, Environment, Result};
use functions::{Evaluator, Projector, RowGenerator};
use itertools::Itertools;
use plan::stage::Node;
use plan::{ColumnId, Expr, Generator};

use super::{Operator, Output, ids_of, positions};

/// About how many rows a table function makes at a time.
const GENERATED_ROWS: usize = 4 * BATCH_ROWS;

pub struct Filter {
    predicate: Evaluator,
    kept: Vec<usize>,
}

impl Filter {
    pub fn new(predicate: &Expr, input: &[ColumnId], kept: Vec<usize>, env: &Environment) -> Result<Self> {
        Ok(Self { predicate: Evaluator::new(predicate, input, env)?, kept })
    }
}

#[async_trait]
impl Operator for Filter {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        out.send(batch.project(&self.kept).filter(&self.predicate.mask(&batch)?)?).await
    }
}

/// Select, and with several lists of expressions Expand.
pub struct Select(Vec<Projector>);

impl Select {
    pub fn new(lists: &[Vec<Expr>], input: &[ColumnId], env: &Environment) -> Result<Self> {
        lists.iter().map(|exprs| Projector::new(exprs, input, env)).try_collect().map(Self)
    }
}

#[async_trait]
impl Operator for Select {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        for projector in &self.0 {
            out.send(projector.evaluate(&batch)?).await?;
        }
        Ok(())
    }
}

pub struct Limit {
    pub offset: u64,
    pub count: u64,
    pub kept: Vec<usize>,
}

#[async_trait]
impl Operator for Limit {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        let skipped = self.offset.min(batch.rows as u64);
        let taken = self.count.min(batch.rows as u64 - skipped);
        self.offset -= skipped;
        self.count -= taken;
        out.send(batch.project(&self.kept).slice(skipped as usize, taken as usize)).await
    }

    fn is_satisfied(&self, out: &Output) -> bool {
        self.count == 0 || out.is_satisfied()
    }
}

pub struct LateralView {
    generator: RowGenerator,
    /// The input columns that are kept, and each output's place among those followed by the generated ones.
    copied: Vec<usize>,
    kept: Vec<usize>,
    /// Input rows to expand at a time. One row can make thousands, so this follows what the last ones made.
    step: usize,
}

impl LateralView {
    pub fn new(generator: &Generator, node: &Node, input: &[ColumnId], env: &Environment) -> Result<Self> {
        let output = ids_of(&node.columns);
        let copied: Vec<_> = input.iter().positions(|id| output.contains(id)).collect();
        let available: Vec<_> = copied.iter().map(|&i| input[i]).chain(ids_of(&generator.columns)).collect();
        let kept = positions(&node.columns, &available)?;
        Ok(Self { generator: RowGenerator::new(generator, input, env)?, copied, kept, step: 8 })
    }

    /// Returns how many rows it made.
    async fn expand(&self, batch: &Batch, out: &mut Output) -> Result<usize> {
        let (origins, generated) = self.generator.evaluate(batch)?;
        let copied = batch.project(&self.copied);
        for start in (0..origins.len()).step_by(BATCH_ROWS) {
            let rows = BATCH_ROWS.min(origins.len() - start);
            let mut joined = copied.take(&origins.slice(start, rows))?;
            joined.columns.extend(generated.iter().map(|column| column.slice(start, rows)));
            out.send(joined.project(&self.kept)).await?;
        }
        Ok(origins.len())
    }
}

#[async_trait]
impl Operator for LateralView {
    async fn push(&mut self, batch: Batch, out: &mut Output) -> Result<()> {
        let mut done = 0;
        while done < batch.rows && !out.is_satisfied() {
            let part = batch.slice(done, self.step.min(batch.rows - done));
            done += part.rows;
            let made = self.expand(&part, out).await?;
            self.step = (part.rows * GENERATED_ROWS / made.max(1)).clamp(1, 8 * self.step).min(2 * BATCH_ROWS);
        }
        Ok(())
    }
}
