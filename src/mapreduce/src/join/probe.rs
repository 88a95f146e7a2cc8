//! Joins one batch with a table.

use arrow::array::{ArrayRef, BooleanArray, UInt32Array, new_null_array};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType;
use common::{BATCH_ROWS, Batch, Environment, Error, Result};
use functions::{Evaluator, Projector};
use plan::stage::JoinCondition;
use plan::{Column, ColumnId, JoinKind, Side};

use super::hashed::MarkSlice;
use super::table::{JoinTable, Matches};
use crate::bits::set_positions;
use crate::keys::MISSING;
use crate::operators::ids_of;

/// Where an output column comes from.
#[derive(Clone, Copy)]
enum Pick {
    Streamed(usize),
    Hashed(usize),
}

/// A join, with the choice of which side is hashed.
pub struct Joiner {
    pub streamed_keys: std::sync::Arc<Projector>,
    pub hashed_keys: Projector,
    null_safe: Vec<bool>,
    residual: Option<(Evaluator, Vec<Pick>)>,
    output: Vec<(Pick, DataType)>,
    yields_pairs: bool,
    /// Rows of a side are yielded on their own when they have a match (true) or when they have none (false).
    lone_streamed: Option<bool>,
    lone_hashed: Option<bool>,
}

impl Joiner {
    pub fn new(
        condition: &JoinCondition,
        hashed: Side,
        streamed_columns: &[ColumnId],
        hashed_columns: &[ColumnId],
        output: &[Column],
        env: &Environment,
    ) -> Result<Self> {
        let pick = |id: ColumnId| {
            let among = |columns: &[ColumnId]| columns.iter().position(|&column| column == id);
            let found = among(streamed_columns).map(Pick::Streamed).or(among(hashed_columns).map(Pick::Hashed));
            found.ok_or_else(|| Error::execution(format!("the plan's join lacks column {}", id.0)))
        };
        let keys = |side: Side, columns| {
            Projector::new(&condition.keys.iter().map(|key| key.of(side).clone()).collect::<Vec<_>>(), columns, env)
        };
        let residual = condition.residual.as_ref().map(|residual| -> Result<_> {
            let columns: Vec<_> = residual.columns().into_iter().collect();
            Ok((Evaluator::new(residual, &columns, env)?, columns.iter().map(|&id| pick(id)).collect::<Result<_>>()?))
        });
        let lone = |side: Side| match condition.kind {
            JoinKind::LeftSemi if side == Side::Left => Some(true),
            kind => kind.preserves(side).then_some(false),
        };
        let picks = ids_of(output).into_iter().map(pick).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            streamed_keys: keys(hashed.other(), streamed_columns)?.into(),
            hashed_keys: keys(hashed, hashed_columns)?,
            null_safe: condition.keys.iter().map(|key| key.null_safe).collect(),
            residual: residual.transpose()?,
            output: picks.into_iter().zip(output.iter().map(|column| column.ty.arrow())).collect(),
            yields_pairs: condition.kind.yields_right_columns(),
            lone_streamed: lone(hashed.other()),
            lone_hashed: lone(hashed),
        })
    }

    /// Whether the join must remember which hashed rows found a match.
    pub fn marks_hashed(&self) -> bool {
        self.lone_hashed.is_some()
    }

    /// Whether an empty hashed side means an empty result.
    pub fn needs_hashed_rows(&self) -> bool {
        self.lone_streamed != Some(false)
    }

    pub fn probe<'a>(&'a self, table: &'a JoinTable, batch: Batch, marks: Option<MarkSlice<'a>>) -> Result<Probe<'a>> {
        let keys = table.find(&self.streamed_keys.evaluate(&batch)?, &self.null_safe)?;
        let matched = match (self.lone_streamed, &self.residual) {
            (None, _) => Vec::new(),
            (_, None) => keys.iter().map(|&key| key != MISSING).collect(),
            _ => vec![false; batch.rows],
        };
        let needs_pairs = self.yields_pairs || self.residual.is_some() || marks.is_some();
        let row = if needs_pairs { 0 } else { batch.rows };
        Ok(Probe { joiner: self, table, batch, marks, keys, row, skip: 0, matched, yields_lone: true })
    }

    pub async fn table(&self, rows: Batch) -> Result<JoinTable> {
        let keys = self.hashed_keys.evaluate(&rows)?;
        JoinTable::build(rows, &keys).await
    }

    /// The streamed rows that are yielded on their own, once they have met every hashed row.
    pub fn lone_streamed_rows(&self, rows: &Batch, matched: &[bool]) -> Result<Batch> {
        let keep = BooleanBuffer::collect_bool(rows.rows, |row| Some(matched[row]) == self.lone_streamed);
        self.lone_rows(rows, keep, |pick| if let Pick::Streamed(i) = pick { Some(i) } else { None })
    }

    /// The hashed rows that are yielded on their own, once every streamed row has been probed.
    pub fn lone_hashed_rows(&self, rows: &Batch, marks: MarkSlice<'_>) -> Result<Batch> {
        let keep = BooleanBuffer::collect_bool(rows.rows, |row| Some(marks.is_set(row)) == self.lone_hashed);
        self.lone_rows(rows, keep, |pick| if let Pick::Hashed(i) = pick { Some(i) } else { None })
    }

    fn lone_rows(&self, rows: &Batch, keep: BooleanBuffer, own: fn(Pick) -> Option<usize>) -> Result<Batch> {
        let positions: Vec<_> = self.output.iter().filter_map(|(pick, _)| own(*pick)).collect();
        let kept = rows.project(&positions).filter(&BooleanArray::new(keep, None))?;
        let mut columns = kept.columns.into_iter();
        let column = |(pick, data_type): &(Pick, DataType)| {
            own(*pick).and_then(|_| columns.next()).unwrap_or_else(|| new_null_array(data_type, kept.rows))
        };
        Ok(Batch::new(self.output.iter().map(column).collect(), kept.rows))
    }
}

/// Yields the joined rows a batch at a time, however many there are. Some batches are empty, so that the caller gets
/// its turn during a long search.
pub struct Probe<'a> {
    joiner: &'a Joiner,
    table: &'a JoinTable,
    batch: Batch,
    marks: Option<MarkSlice<'a>>,
    keys: Vec<u32>,
    /// The next streamed row, and how many of its matches have been tried.
    row: usize,
    skip: usize,
    /// For each streamed row, if the kind of join asks.
    pub matched: Vec<bool>,
    /// False while other parts of the hashed side are still to be probed.
    pub yields_lone: bool,
}

/// Candidate pairs. Without streamed rows, every row takes part once, in order.
struct Pairs {
    streamed: Option<UInt32Array>,
    hashed: UInt32Array,
}

impl Iterator for Probe<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.row < self.batch.rows {
            return Some(self.join_some());
        }
        let due = self.joiner.lone_streamed.is_some() && std::mem::take(&mut self.yields_lone);
        due.then(|| self.joiner.lone_streamed_rows(&self.batch, &self.matched))
    }
}

impl Probe<'_> {
    fn join_some(&mut self) -> Result<Batch> {
        let mut pairs = match &self.table.matches {
            Matches::Same => self.single_matches(None),
            Matches::One(rows) => self.single_matches(Some(rows)),
            Matches::Many { starts, rows } => self.many_matches(starts, rows),
        };
        if let Some((residual, picks)) = &self.joiner.residual {
            let passing = residual.mask(&self.gather(&pairs, picks.iter().copied())?)?;
            let passing = set_positions(passing.values(), 0);
            let keep = |rows: Option<&UInt32Array>| -> Vec<u32> {
                let Some(rows) = rows.map(|rows| &rows.values()[..]) else { return passing.clone() };
                passing.iter().map(|&i| rows[i as usize]).collect()
            };
            let streamed = keep(pairs.streamed.as_ref());
            if !self.matched.is_empty() {
                streamed.iter().for_each(|&row| self.matched[row as usize] = true);
            }
            pairs = Pairs { hashed: keep(Some(&pairs.hashed)).into(), streamed: Some(streamed.into()) };
        }
        if let Some(marks) = self.marks {
            pairs.hashed.iter().flatten().for_each(|row| marks.set(row as usize));
        }
        if !self.joiner.yields_pairs {
            return Ok(Batch::default());
        }
        self.gather(&pairs, self.joiner.output.iter().map(|(pick, _)| *pick))
    }

    /// Where keys are unique, the whole batch is joined at once, and often its own columns need no copying.
    fn single_matches(&mut self, rows: Option<&[u32]>) -> Pairs {
        self.row = self.batch.rows;
        let mut keys = std::mem::take(&mut self.keys);
        let found = BooleanBuffer::collect_bool(keys.len(), |row| keys[row] != MISSING);
        let joiner = self.joiner;
        let pads = joiner.yields_pairs && joiner.lone_streamed.is_some() && joiner.residual.is_none();
        let (mut streamed, mut nulls) = (None, None);
        if found.count_set_bits() < keys.len() {
            if pads && self.yields_lone && self.table.rows.rows > 0 && self.matched.iter().copied().eq(&found) {
                self.yields_lone = false;
                keys.iter_mut().for_each(|key| *key = if *key == MISSING { 0 } else { *key });
                nulls = Some(NullBuffer::new(found));
            } else {
                let positions: Vec<u32> = set_positions(&found, 0);
                keys = positions.iter().map(|&row| keys[row as usize]).collect();
                streamed = Some(positions.into());
            }
        }
        if let Some(rows) = rows {
            keys.iter_mut().for_each(|key| *key = rows[*key as usize]);
        }
        Pairs { streamed, hashed: UInt32Array::new(keys.into(), nulls) }
    }

    fn many_matches(&mut self, starts: &[u32], rows: &[u32]) -> Pairs {
        let (mut streamed, mut hashed) = (Vec::with_capacity(BATCH_ROWS), Vec::with_capacity(BATCH_ROWS));
        // A semi or anti join asks only whether there is a match, so a row that has one needs no more.
        let existence = !self.joiner.yields_pairs;
        let whole_keys = existence && self.joiner.residual.is_none();
        while self.row < self.keys.len() && hashed.len() < BATCH_ROWS {
            let key = self.keys[self.row];
            if key != MISSING && !(existence && self.marks.is_none() && self.matched[self.row]) {
                let candidates = &rows[starts[key as usize] as usize + self.skip..starts[key as usize + 1] as usize];
                if !(whole_keys
                    && self.marks.is_some_and(|marks| marks.is_set(candidates[candidates.len() - 1] as usize)))
                {
                    let taken = candidates.len().min(BATCH_ROWS - hashed.len());
                    if let [only] = candidates {
                        hashed.push(*only);
                    } else {
                        hashed.extend_from_slice(&candidates[..taken]);
                    }
                    streamed.resize(hashed.len(), self.row as u32);
                    if taken < candidates.len() {
                        self.skip += taken;
                        break;
                    }
                }
            }
            (self.row, self.skip) = (self.row + 1, 0);
        }
        Pairs { streamed: Some(streamed.into()), hashed: hashed.into() }
    }

    fn gather(&self, pairs: &Pairs, picks: impl Iterator<Item = Pick>) -> Result<Batch> {
        let column = |pick| -> Result<ArrayRef> {
            Ok(match (pick, &pairs.streamed) {
                (Pick::Streamed(i), None) => self.batch.columns[i].clone(),
                (Pick::Streamed(i), Some(rows)) => take(&self.batch.columns[i], rows, None)?,
                (Pick::Hashed(i), _) => take(&self.table.rows.columns[i], &pairs.hashed, None)?,
            })
        };
        Ok(Batch::new(picks.map(column).collect::<Result<_>>()?, pairs.hashed.len()))
    }
}
