//! The Join Operator: joins the inputs of a shuffle, one bucket at a time.

use std::collections::BTreeSet;

use common::{Environment, Result};
use plan::stage::{self, JoinCondition};
use plan::{Column, ColumnId, Side};

use super::Marks;
use super::probe::Joiner;
use super::stored::{join_stored, send_lone_hashed};
use crate::operators::{Output, ids_of};
use crate::shuffle::Portion;
use crate::store::{Chunk, total_bytes, total_rows};

pub struct CommonJoin {
    steps: Vec<Step>,
}

/// The join of everything so far with the next input.
struct Step {
    /// By [`Side`]: its columns, and the joiner that hashes it.
    sides: [(Vec<Column>, Joiner); 2],
    hinted: Option<Side>,
}

impl CommonJoin {
    pub fn new(join: &stage::CommonJoin, output: &[Column], env: &Environment) -> Result<Self> {
        let mut left = join.inputs[0].clone();
        let mut steps = Vec::new();
        for (i, (condition, right)) in join.steps.iter().zip(&join.inputs[1..]).enumerate() {
            let later = &join.steps[i + 1..];
            let yielded = if later.is_empty() {
                output.to_vec()
            } else {
                let needed: BTreeSet<_> = later.iter().flat_map(columns_of).chain(ids_of(output)).collect();
                left.iter().chain(right).filter(|column| needed.contains(&column.id)).cloned().collect()
            };
            let side = |side, hashed: &[Column], streamed: &[Column]| -> Result<_> {
                Ok((hashed.to_vec(), Joiner::new(condition, side, &ids_of(streamed), &ids_of(hashed), &yielded, env)?))
            };
            let hinted = join.streamed.filter(|&tag| tag <= i + 1);
            steps.push(Step {
                sides: [side(Side::Left, &left, right)?, side(Side::Right, right, &left)?],
                hinted: hinted.map(|streamed| if streamed == i + 1 { Side::Left } else { Side::Right }),
            });
            left = yielded;
        }
        Ok(Self { steps })
    }

    pub async fn join(&self, portion: Portion, out: &mut Output) -> Result<()> {
        let mut inputs = portion.inputs.into_iter();
        let mut left = inputs.next().unwrap_or_default();
        for (i, (step, right)) in self.steps.iter().zip(inputs).enumerate() {
            if i + 1 == self.steps.len() {
                let shared = portion.shared.as_ref().map(|(side, marks)| (*side, &**marks));
                return step.join([left, right], shared, out).await;
            }
            let (mut middle, rows) = out.collector();
            step.join([left, right], None, &mut middle).await?;
            left = rows.take();
        }
        Ok(())
    }
}

impl Step {
    async fn join(&self, mut rows: [Vec<Chunk>; 2], shared: Option<(Side, &Marks)>, out: &mut Output) -> Result<()> {
        let weight = |chunks: &[Chunk]| total_bytes(chunks) + 16 * total_rows(chunks);
        let smaller = if weight(&rows[0]) < weight(&rows[1]) { Side::Left } else { Side::Right };
        let side = shared.map(|(side, _)| side).or(self.hinted).unwrap_or(smaller);
        let (columns, joiner) = &self.sides[side as usize];
        let streamed = std::mem::take(&mut rows[side.other() as usize]);
        let hashed = &rows[side as usize];

        let own = (joiner.marks_hashed() && shared.is_none()).then(|| Marks::new(total_rows(hashed), 1));
        let marks = own.as_ref().or(shared.map(|(_, marks)| marks)).filter(|_| joiner.marks_hashed());
        join_stored(joiner, (hashed, columns), streamed, marks.map(Marks::all), out).await?;
        match marks {
            Some(marks) if marks.leave() => send_lone_hashed(joiner, hashed, marks.all(), out).await,
            _ => Ok(()),
        }
    }
}

fn columns_of(condition: &JoinCondition) -> Vec<ColumnId> {
    let keys = condition.keys.iter().flat_map(|key| [&key.left, &key.right]);
    keys.chain(&condition.residual).flat_map(|expr| expr.columns()).collect()
}
