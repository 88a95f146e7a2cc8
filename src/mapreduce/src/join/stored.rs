//! Joins two sides that are both stored, in any amount of memory.
//!
//! Normally the hashed side fits and the other is read once. If it does not fit, as when one key has more rows than
//! memory, it is hashed a part at a time and the other side is read once for each part.

use arrow::buffer::BooleanBuffer;
use common::Result;
use plan::Column;

use super::hashed::{MarkSlice, concatenate};
use super::probe::Joiner;
use super::table::JoinTable;
use crate::memory::Purpose;
use crate::operators::Output;
use crate::store::{Chunk, read_all, total_bytes, total_rows};

pub async fn join_stored(
    joiner: &Joiner,
    (mut hashed, hashed_columns): (&[Chunk], &[Column]),
    mut streamed: Vec<Chunk>,
    mut marks: Option<MarkSlice<'_>>,
    out: &mut Output,
) -> Result<()> {
    if streamed.is_empty() || (hashed.is_empty() && joiner.needs_hashed_rows()) {
        return Ok(());
    }
    let share = out.job().pool.task_share();
    let mut memory = out.job().pool.reservation(Purpose::Working);
    let mut matched_earlier: Vec<BooleanBuffer> = Vec::new();
    loop {
        let needed =
            |count: usize| JoinTable::memory_needed(total_rows(&hashed[..count]), total_bytes(&hashed[..count]));
        let mut count = hashed.len();
        while count > 1 && (needed(count) > 2 * share || !memory.try_resize(needed(count))) {
            count = count.div_ceil(2);
        }
        memory.resize(needed(count));
        let rows = concatenate(&hashed[..count], hashed_columns).await?;
        let table = joiner.table(rows).await?;
        hashed = &hashed[count..];
        let last = hashed.is_empty();

        let chunks = if last { std::mem::take(&mut streamed) } else { streamed.clone() };
        let mut earlier = std::mem::take(&mut matched_earlier).into_iter();
        for batch in read_all(chunks) {
            let mut probe = joiner.probe(&table, batch?, marks)?;
            earlier.next().iter().flat_map(BooleanBuffer::set_indices).for_each(|row| probe.matched[row] = true);
            probe.yields_lone = last;
            out.send_all(&mut probe, marks.is_none()).await?;
            if !last {
                matched_earlier.push(probe.matched.into());
            }
        }
        if last {
            return Ok(());
        }
        marks = marks.map(|marks| marks.skip(table.rows.rows));
    }
}

/// Yields the hashed rows that the join yields on their own.
pub async fn send_lone_hashed(
    joiner: &Joiner,
    hashed: &[Chunk],
    mut marks: MarkSlice<'_>,
    out: &mut Output,
) -> Result<()> {
    for rows in read_all(hashed.to_vec()) {
        let rows = rows?;
        out.send(joiner.lone_hashed_rows(&rows, marks)?).await?;
        marks = marks.skip(rows.rows);
    }
    Ok(())
}
