//! Spreads a common join's hot keys over the reducers.
//!
//! The shuffle has many more buckets than reducers, so a hot key shows as one large bucket. Its larger side is cut into
//! pieces, and each piece is joined with the whole of the smaller side. The pieces share the marks of which rows of
//! that side have matched, so outer joins stay right.

use std::sync::Arc;

use common::settings::execution::{SKEW_JOIN_KEY_ROWS, SPREAD_HOT_KEYS};
use common::{Environment, Result, Value, text};
use functions::Projector;
use itertools::Itertools;
use plan::Side;
use plan::stage::CommonJoin;

use super::Marks;
use crate::keys::GroupTable;
use crate::operators::ids_of;
use crate::shuffle::Portion;
use crate::store::{Chunk, total_rows};

/// Fewer rows than this cannot hold up a job.
const MIN_HOT_ROWS: usize = 20_000;
const SAMPLED_CHUNKS: usize = 16;
const SAMPLED_ROWS_PER_CHUNK: usize = 256;
const PIECES_PER_REDUCER: usize = 4;

/// Returns the portions to join, and a sentence about each hot key.
pub fn spread_hot_keys(
    portions: Vec<Portion>,
    join: &CommonJoin,
    reducers: usize,
    env: &Environment,
) -> Result<(Vec<Portion>, Vec<String>)> {
    let total: usize = portions.iter().map(Portion::rows).sum();
    let by_share = env.settings.get(&SPREAD_HOT_KEYS).then_some((total / (4 * reducers)).max(MIN_HOT_ROWS));
    let by_setting = join.handle_skew.then(|| env.settings.get(&SKEW_JOIN_KEY_ROWS).max(1) as usize);
    let applies = join.may_spread && join.inputs.len() == 2 && reducers > 1;
    let Some(hot_rows) = by_share.into_iter().chain(by_setting).min().filter(|_| applies) else {
        return Ok((portions, Vec::new()));
    };
    let (mut spread, mut notes) = (Vec::new(), Vec::new());
    for portion in portions {
        let large =
            if total_rows(&portion.inputs[0]) >= total_rows(&portion.inputs[1]) { Side::Left } else { Side::Right };
        let chunks = &portion.inputs[large as usize];
        let hot =
            if total_rows(chunks) < hot_rows { Vec::new() } else { hot_keys(chunks, join, large, hot_rows, env)? };
        if hot.is_empty() {
            spread.push(portion);
            continue;
        }
        let pieces = cut(chunks, reducers * PIECES_PER_REDUCER);
        let small = &portion.inputs[large.other() as usize];
        let marks = Arc::new(Marks::new(total_rows(small), pieces.len()));
        let note =
            |(key, rows)| format!("Hot join key {key} (about {rows} rows) is spread over {} pieces", pieces.len());
        notes.extend(hot.into_iter().map(note));
        spread.extend(pieces.into_iter().map(|piece| {
            let mut inputs = vec![small.clone()];
            inputs.insert(large as usize, piece);
            Portion { bucket: portion.bucket, inputs, shared: Some((large.other(), marks.clone())) }
        }));
    }
    Ok((spread, notes))
}

fn cut(chunks: &[Chunk], pieces: usize) -> Vec<Vec<Chunk>> {
    let rows = total_rows(chunks).div_ceil(pieces);
    let mut cut: Vec<Vec<Chunk>> = Vec::new();
    let mut filled = rows;
    for chunk in chunks.iter().flat_map(|chunk| chunk.divided(rows)) {
        if filled >= rows {
            cut.push(Vec::new());
            filled = 0;
        }
        filled += chunk.rows;
        cut.last_mut().expect("one was just added").push(chunk);
    }
    cut
}

/// The keys with at least `hot_rows` rows, and about how many each has, judged by a sample.
fn hot_keys(
    chunks: &[Chunk],
    join: &CommonJoin,
    side: Side,
    hot_rows: usize,
    env: &Environment,
) -> Result<Vec<(String, usize)>> {
    let exprs: Vec<_> = join.steps[0].keys.iter().map(|key| key.of(side).clone()).collect();
    let keys = Projector::new(&exprs, &ids_of(&join.inputs[side as usize]), env)?;
    let mut groups = GroupTable::new(exprs.iter().map(|expr| expr.ty.arrow()).collect());
    let mut sample = Vec::new();
    for chunk in chunks.iter().step_by(chunks.len().div_ceil(SAMPLED_CHUNKS)) {
        let rows = chunk.read()?.slice(0, chunk.rows.min(SAMPLED_ROWS_PER_CHUNK));
        sample.extend(groups.assign(&keys.evaluate(&rows)?)?);
    }
    let values = groups.take_keys()?;
    let name = |group: u32| {
        let parts = values.iter().zip(&exprs).map(|(column, expr)| {
            text::primitive_text(&Value::from_array(column, group as usize), &expr.ty, &env.zone)
                .unwrap_or("NULL".into())
        });
        format!("({})", parts.format(", "))
    };
    let estimate = |(&group, count): (&u32, usize)| (group, count * total_rows(chunks) / sample.len());
    let hot = sample.iter().counts().into_iter().map(estimate).filter(|&(_, rows)| rows >= hot_rows);
    Ok(hot.sorted().take(8).map(|(group, rows)| (name(group), rows)).collect())
}
