//! Runs expressions over batches.

mod frame;
mod merge;
mod program;

use arrow::array::{ArrayRef, BooleanArray, new_empty_array};
use arrow::datatypes::DataType;
use common::{Batch, Environment, Result};
use frame::Frame;
pub(crate) use merge::{Piece, merge};
use plan::{ColumnId, Expr};
use program::{NodeId, Program};

use crate::registry::Datum;

/// Computes several expressions, and what they have in common only once.
pub struct Projector {
    program: Program,
    outputs: Vec<NodeId>,
    types: Vec<DataType>,
}

impl Projector {
    /// `input` names the columns of the batches to come.
    pub fn new(exprs: &[Expr], input: &[ColumnId], env: &Environment) -> Result<Self> {
        let (program, outputs) = Program::compile(exprs, input, env)?;
        Ok(Self { program, outputs, types: exprs.iter().map(|expr| expr.ty.arrow()).collect() })
    }

    pub fn evaluate(&self, batch: &Batch) -> Result<Batch> {
        Ok(Batch::new(self.data(batch)?.iter().map(|datum| datum.expand(batch.rows)).collect(), batch.rows))
    }

    /// The results, with constants left as single values.
    pub(crate) fn data(&self, batch: &Batch) -> Result<Vec<Datum>> {
        if batch.rows == 0 {
            return Ok(self.types.iter().map(|ty| Datum::column(new_empty_array(ty))).collect());
        }
        let frame = Frame::new(&self.program, batch);
        self.outputs.iter().map(|&node| frame.value(node)).collect()
    }
}

/// Computes one expression.
pub struct Evaluator(Projector);

impl Evaluator {
    /// `input` names the columns of the batches to come.
    pub fn new(expr: &Expr, input: &[ColumnId], env: &Environment) -> Result<Self> {
        Projector::new(std::slice::from_ref(expr), input, env).map(Self)
    }

    pub fn evaluate(&self, batch: &Batch) -> Result<ArrayRef> {
        Ok(self.0.data(batch)?[0].expand(batch.rows))
    }

    /// The rows for which a condition is true. The mask has no NULLs.
    pub fn mask(&self, batch: &Batch) -> Result<BooleanArray> {
        if batch.rows == 0 {
            return Ok(BooleanArray::from(Vec::<bool>::new()));
        }
        Ok(BooleanArray::new(Frame::new(&self.0.program, batch).holds(self.0.outputs[0])?, None))
    }
}
