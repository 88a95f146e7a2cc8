//! One run of a program over some rows.
//!
//! AND, OR, CASE and COALESCE need a later operand only for the rows that are still open. A cheap operand is computed
//! for all rows anyway, which beats picking rows out. A costly one is computed in a child frame of the open rows, which
//! gathers the columns that it reads from its parent.

use std::cell::RefCell;

use arrow::array::{AsArray, BooleanArray, BooleanBufferBuilder, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::take;
use common::{Batch, Result};
use hashbrown::HashMap;

use super::merge::{Piece, merge};
use super::program::{NodeId, Program, Step};
use crate::registry::{Args, COSTLY, Cost, Datum};
use crate::vector;

/// What it costs to pick one row out and to put its result back.
const SELECTION_COST: Cost = 24;

enum Source<'a> {
    Batch(&'a Batch),
    Parent(&'a Frame<'a>, UInt32Array),
}

pub(super) struct Frame<'a> {
    program: &'a Program,
    source: Source<'a>,
    /// Never zero.
    rows: usize,
    kept: RefCell<HashMap<NodeId, Datum>>,
}

impl<'a> Frame<'a> {
    pub fn new(program: &'a Program, batch: &'a Batch) -> Self {
        Self { program, source: Source::Batch(batch), rows: batch.rows, kept: RefCell::default() }
    }

    pub fn value(&self, id: NodeId) -> Result<Datum> {
        let node = &self.program.nodes[id];
        if let Step::Constant(datum) = &node.step {
            return Ok(datum.clone());
        } else if let Some(datum) = self.kept.borrow().get(&id) {
            return Ok(datum.clone());
        }
        let datum = match (&node.step, &self.source) {
            (Step::Constant(datum), _) => datum.clone(),
            (&Step::Input(position), Source::Batch(batch)) => {
                return Ok(Datum::column(batch.columns[position].clone()));
            }
            (Step::Input(_), Source::Parent(parent, rows)) => gather(parent.value(id)?, rows)?,
            (_, Source::Parent(parent, rows)) if parent.has(id) => gather(parent.value(id)?, rows)?,
            (Step::Kernel { run, volatile }, _) => {
                let values = node.operands.iter().map(|&operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
                let constant = !volatile && values.iter().all(|value| value.constant);
                Datum { array: run(&Args { values: &values, rows: if constant { 1 } else { self.rows } })?, constant }
            }
            (Step::And | Step::Or, _) => {
                let (values, nulls) = self.connect(id, true)?.into_parts();
                Datum::column(vector::booleans(values, nulls))
            }
            (Step::Case, _) => self.case(&node.operands)?,
            (Step::Coalesce, _) => self.coalesce(&node.operands)?,
        };
        if node.shared {
            self.kept.borrow_mut().insert(id, datum.clone());
        }
        Ok(datum)
    }

    /// The rows for which a condition is true.
    pub fn holds(&self, id: NodeId) -> Result<BooleanBuffer> {
        Ok(self.truth(id, false)?.into_parts().0)
    }

    fn has(&self, id: NodeId) -> bool {
        self.kept.borrow().contains_key(&id) || matches!(self.source, Source::Parent(parent, _) if parent.has(id))
    }

    /// A frame of the `open` rows, of which there is at least one, if it pays to compute `id` there.
    fn narrowed(&self, id: NodeId, open: &BooleanBuffer) -> Option<Frame<'_>> {
        let (cost, rows) = (self.program.nodes[id].cost, open.count_set_bits());
        let pays = cost >= COSTLY || rows * ((cost + SELECTION_COST) as usize) < self.rows * cost as usize;
        (rows < self.rows && pays && !self.kept.borrow().contains_key(&id)).then(|| {
            let mut indices = Vec::with_capacity(rows);
            indices.extend(open.set_indices_u32());
            let source = Source::Parent(self, indices.into());
            Frame { program: self.program, source, rows, kept: RefCell::default() }
        })
    }

    /// A condition's value. Unless `three_valued`, NULL comes back as false.
    fn truth(&self, id: NodeId, three_valued: bool) -> Result<BooleanArray> {
        let node = &self.program.nodes[id];
        if matches!(node.step, Step::And | Step::Or) && !node.shared {
            return self.connect(id, three_valued);
        }
        let datum = self.value(id)?;
        let nulls = datum.nulls(self.rows);
        let values = match datum.array.as_boolean_opt() {
            Some(booleans) if datum.constant => vector::filled(booleans.value(0), self.rows),
            Some(booleans) => booleans.values().clone(),
            None => vector::filled(false, self.rows),
        };
        Ok(match nulls {
            Some(nulls) if !three_valued => BooleanArray::new(&values & nulls.inner(), None),
            nulls => BooleanArray::new(values, nulls),
        })
    }

    /// As `truth`, but right only for the `open` rows.
    fn truth_where(&self, id: NodeId, open: &BooleanBuffer, three_valued: bool) -> Result<BooleanArray> {
        let Some(child) = self.narrowed(id, open) else { return self.truth(id, three_valued) };
        let (values, nulls) = child.truth(id, three_valued)?.into_parts();
        Ok(BooleanArray::new(child.spread(&values), nulls.map(|nulls| child.spread(nulls.inner()).into())))
    }

    /// Bits of this frame's rows, at their places among its parent's.
    fn spread(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        let Source::Parent(parent, rows) = &self.source else { return bits.clone() };
        let mut spread = BooleanBufferBuilder::new(parent.rows);
        spread.append_n(parent.rows, false);
        bits.set_indices().for_each(|row| spread.set_bit(rows.value(row) as usize, true));
        spread.finish()
    }

    /// AND or OR. A row is open until a term decides it, by being false for AND or true for OR.
    fn connect(&self, id: NodeId, three_valued: bool) -> Result<BooleanArray> {
        let node = &self.program.nodes[id];
        let is_and = matches!(node.step, Step::And);
        let (mut open, mut known) = (vector::filled(true, self.rows), None);
        for &term in &node.operands {
            let (values, nulls) = self.truth_where(term, &open, three_valued)?.into_parts();
            let undecided = if is_and { values } else { !&values };
            open = match &nulls {
                Some(nulls) => &open & &(&undecided | &!nulls.inner()),
                None => &open & &undecided,
            };
            known = NullBuffer::union(known.as_ref(), nulls.as_ref());
            if open.count_set_bits() == 0 {
                break;
            }
        }
        let nulls = known.map(|known| NullBuffer::new(known.inner() | &!&open));
        Ok(BooleanArray::new(if is_and { open } else { !&open }, nulls))
    }

    /// The value of `id` for `rows`, of which there is at least one.
    fn piece(&self, id: NodeId, rows: BooleanBuffer) -> Result<Piece> {
        Ok(match self.narrowed(id, &rows) {
            Some(child) => Piece { value: child.value(id)?, rows, compact: true },
            None => Piece { value: self.value(id)?, rows, compact: false },
        })
    }

    fn case(&self, operands: &[NodeId]) -> Result<Datum> {
        let (branches, otherwise) = operands.as_chunks::<2>();
        let (mut open, mut pieces) = (vector::filled(true, self.rows), Vec::new());
        for &[when, then] in branches {
            let taken = self.truth_where(when, &open, false)?.values() & &open;
            if taken.count_set_bits() > 0 {
                open = &open ^ &taken;
                pieces.push(self.piece(then, taken)?);
                if open.count_set_bits() == 0 {
                    return merge(pieces);
                }
            }
        }
        pieces.insert(0, self.piece(otherwise[0], open)?);
        merge(pieces)
    }

    fn coalesce(&self, operands: &[NodeId]) -> Result<Datum> {
        let (mut open, mut pieces) = (vector::filled(true, self.rows), Vec::new());
        for &operand in operands {
            let piece = self.piece(operand, open)?;
            open = piece.null_rows();
            pieces.push(piece);
            if open.count_set_bits() == 0 {
                break;
            }
        }
        merge(pieces)
    }
}

fn gather(datum: Datum, rows: &UInt32Array) -> Result<Datum> {
    Ok(if datum.constant { datum } else { Datum::column(take(&datum.array, rows, None)?) })
}
