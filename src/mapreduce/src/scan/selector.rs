//! Decides which rows of a block pass a scan's filters, decoding as little as it can.
//!
//! A condition on one coded column is evaluated once for each code, and the rows are then tested by code. The other
//! conditions run cheapest and most selective first, each on the rows that are left.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use arrow::array::UInt32Array;
use arrow::buffer::BooleanBuffer;
use common::{Batch, Environment, Result, Value};
use formats::cache::{Codes, Column, Rows};
use functions::Evaluator;
use plan::{ColumnId, Expr};

use super::bounds::may_match;
use super::codes::{CodeSet, keep_in_table, keep_runs};
use crate::bits::set_positions;
use crate::join::KeyFilter;

/// Evaluating every code pays when the block has at least this many rows for each.
const MIN_ROWS_PER_CODE: usize = 4;
/// A run-time filter that passes more than this share sits out the next windows; the join drops those rows anyway.
const USEFUL_PASS_RATE: f64 = 0.8;
const RESTING_WINDOWS: u32 = 15;

pub struct Selector {
    columns: Vec<ColumnId>,
    conditions: Vec<Condition>,
    /// Off once a changed order has caused an error that the written order may avoid.
    reorders: bool,
}

struct Condition {
    expr: Expr,
    evaluator: Evaluator,
    /// The scan's columns that it reads.
    inputs: Vec<usize>,
    /// For a run-time filter, the keys that `expr` must be among.
    keys: Option<Arc<KeyFilter>>,
    deterministic: bool,
    resting: u32,
    rows_in: f64,
    rows_out: f64,
    nanos: f64,
}

/// How one block is filtered.
#[derive(Default)]
pub struct BlockFilter {
    by_code: Vec<(usize, CodeSet)>,
    by_value: Vec<usize>,
}

impl Selector {
    pub fn new(
        columns: Vec<ColumnId>,
        conditions: impl Iterator<Item = (Expr, Option<Arc<KeyFilter>>)>,
        env: &Environment,
    ) -> Result<Self> {
        let condition = |(expr, keys): (Expr, _)| {
            let used = expr.columns();
            let inputs: Vec<_> = (0..columns.len()).filter(|&i| used.contains(&columns[i])).collect();
            let evaluator = Evaluator::new(&expr, &inputs.iter().map(|&i| columns[i]).collect::<Vec<_>>(), env)?;
            let deterministic = functions::is_deterministic(&expr);
            Ok(Condition {
                expr,
                evaluator,
                inputs,
                keys,
                deterministic,
                resting: 0,
                rows_in: 0.0,
                rows_out: 0.0,
                nanos: 0.0,
            })
        };
        let conditions = conditions.map(condition).collect::<Result<Vec<_>>>()?;
        Ok(Self { columns, reorders: conditions.iter().all(|it| it.deterministic), conditions })
    }

    /// False if a block with these bounds, by position among the scan's columns, has no row to offer.
    pub fn may_match(&self, bounds: &dyn Fn(usize) -> Option<(Value, Value)>) -> bool {
        let by_id = |id| bounds(self.columns.iter().position(|&column| column == id)?);
        self.conditions.iter().all(|condition| match &condition.keys {
            None => may_match(&condition.expr, &by_id),
            Some(keys) => (keys.bounds.as_ref().zip(condition.expr.as_column().and_then(by_id)))
                .is_none_or(|((low, high), block)| *low <= block.1 && block.0 <= *high),
        })
    }

    /// `None` if no row passes.
    pub fn prepare(&self, columns: &[&Column], rows: usize) -> Option<BlockFilter> {
        if !self.may_match(&|position| columns[position].bounds()) {
            return None;
        }
        let mut filter = BlockFilter::default();
        let mut passing_codes: BTreeMap<usize, BooleanBuffer> = BTreeMap::new();
        for (i, condition) in self.conditions.iter().enumerate() {
            match condition.test_domain(columns, rows) {
                None => filter.by_value.push(i),
                Some(passing) if passing.count_set_bits() == passing.len() => {}
                Some(passing) if passing.count_set_bits() == 0 => return None,
                Some(passing) => {
                    let entry = passing_codes.entry(condition.inputs[0]).or_insert_with(|| passing.clone());
                    *entry = &*entry & &passing;
                }
            }
        }
        for (column, passing) in passing_codes {
            if passing.count_set_bits() == 0 {
                return None;
            }
            filter.by_code.push((column, CodeSet::new(&passing)));
        }
        Some(filter)
    }

    /// The rows of the window that pass.
    pub fn select(&mut self, filter: &mut BlockFilter, columns: &[&Column], window: Range<usize>) -> Result<Rows> {
        let rows = select_by_code(filter, columns, window);
        if self.reorders {
            filter.by_value.sort_by(|&a, &b| self.conditions[a].rank().total_cmp(&self.conditions[b].rank()));
            if let Ok(rows) = self.select_by_value(filter, columns, rows.clone()) {
                return Ok(rows);
            }
            self.reorders = false;
            filter.by_value.sort_unstable();
        }
        self.select_by_value(filter, columns, rows)
    }

    fn select_by_value(&mut self, filter: &BlockFilter, columns: &[&Column], mut rows: Rows) -> Result<Rows> {
        for &i in &filter.by_value {
            if rows.count() > 0 {
                rows = self.conditions[i].apply(columns, rows)?;
            }
        }
        Ok(rows)
    }
}

fn select_by_code(filter: &BlockFilter, columns: &[&Column], window: Range<usize>) -> Rows {
    if filter.by_code.is_empty() {
        return Rows::Range(window);
    }
    let codes = |column: usize| -> &Codes {
        if let Column::Coded(coded) = columns[column] { &coded.codes } else { unreachable!("only codes get a set") }
    };
    let mut bits = vec![u64::MAX; window.len().div_ceil(64)];
    for (column, set) in &filter.by_code {
        if let CodeSet::Runs(runs) = set {
            keep_runs(&mut bits, codes(*column), window.clone(), runs);
        }
    }
    let mut rows = set_positions(&BooleanBuffer::new(bits.into(), 0, window.len()), window.start as u32);
    for (column, set) in &filter.by_code {
        if let CodeSet::Table(table) = set {
            keep_in_table(&mut rows, codes(*column), table);
        }
    }
    if rows.len() == window.len() { Rows::Range(window) } else { Rows::Picked(rows.into()) }
}

impl Condition {
    fn test(&self, inputs: &Batch) -> Result<BooleanBuffer> {
        match &self.keys {
            Some(keys) => keys.test(&self.evaluator.evaluate(inputs)?),
            None => Ok(self.evaluator.mask(inputs)?.into_parts().0),
        }
    }

    /// The outcome for each code, or the one outcome for constant columns. `None` where rows must be tested instead,
    /// as when a code that no row has makes the condition fail.
    fn test_domain(&self, columns: &[&Column], rows: usize) -> Option<BooleanBuffer> {
        let constant = |&i: &usize| if let Column::Constant(value) = columns[i] { Some(value.clone()) } else { None };
        let domain = match (&self.inputs[..], self.inputs.first().map(|&i| columns[i])) {
            _ if !self.deterministic => return None,
            ([_], Some(Column::Coded(coded))) => {
                let size = coded.domain_size();
                let pays = !matches!(coded.codes, Codes::U32(_)) && size * MIN_ROWS_PER_CODE <= rows;
                Batch::new(vec![pays.then(|| coded.domain())?.ok()?], size)
            }
            _ => Batch::new(self.inputs.iter().map(constant).collect::<Option<_>>()?, 1),
        };
        self.test(&domain).ok()
    }

    /// The time that it takes to reject one row.
    fn rank(&self) -> f64 {
        self.nanos / (self.rows_in - self.rows_out + 1.0)
    }

    fn apply(&mut self, columns: &[&Column], rows: Rows) -> Result<Rows> {
        if self.resting > 0 {
            self.resting -= 1;
            return Ok(rows);
        }
        let started = Instant::now();
        let inputs = self.inputs.iter().map(|&i| columns[i].gather(&rows)).collect::<Result<_>>()?;
        let passing = self.test(&Batch::new(inputs, rows.count()))?;
        let (before, after) = (rows.count() as f64, passing.count_set_bits() as f64);
        // Old measurements fade, since the data may change along the scan.
        self.rows_in = 0.9 * self.rows_in + before;
        self.rows_out = 0.9 * self.rows_out + after;
        self.nanos = 0.9 * self.nanos + started.elapsed().as_nanos() as f64;
        if self.keys.is_some() && after > before * USEFUL_PASS_RATE && before >= 256.0 {
            self.resting = RESTING_WINDOWS;
            return Ok(rows);
        }
        Ok(match rows {
            _ if after == before => rows,
            Rows::Range(window) => Rows::Picked(set_positions(&passing, window.start as u32).into()),
            Rows::Picked(rows) => {
                let mut kept = set_positions(&passing, 0);
                kept.iter_mut().for_each(|row| *row = rows.values()[*row as usize]);
                Rows::Picked(UInt32Array::from(kept))
            }
        })
    }
}
