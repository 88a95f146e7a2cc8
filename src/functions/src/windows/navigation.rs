//! Functions that fetch a value from another row.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use common::{HiveType, Result};

use super::Method;
use super::frames::Layout;
use crate::evaluate::{Piece, merge};
use crate::registry::{Args, Call, Datum, Param};
use crate::vector;

/// The rows that a function may fetch: all, or those whose value is not NULL.
struct Candidates {
    /// Each candidate, and for each row and the end how many come before it. `None` if all rows are candidates.
    sparse: Option<(Vec<u32>, Vec<u32>)>,
}

impl Candidates {
    fn new(values: &ArrayRef, skip_nulls: bool) -> Self {
        let sparse = values.logical_nulls().filter(|_| skip_nulls).map(|nulls| {
            let running = nulls.iter().scan(0, |count, valid| {
                *count += u32::from(valid);
                Some(*count)
            });
            (nulls.inner().set_indices_u32().collect(), [0].into_iter().chain(running).collect())
        });
        Self { sparse }
    }

    fn before(&self, row: u32) -> i64 {
        self.sparse.as_ref().map_or(row, |(_, before)| before[row as usize]).into()
    }

    /// The row of candidate `number`, if it is one of `rows`.
    fn within(&self, number: i64, rows: &Range<u32>) -> Option<u32> {
        let found = (self.before(rows.start)..self.before(rows.end)).contains(&number);
        found.then(|| self.sparse.as_ref().map_or(number as u32, |(rows, _)| rows[number as usize]))
    }
}

/// lag with a `direction` of -1, and lead with 1.
pub(super) fn bind_shift(call: &mut Call, direction: i64) -> Result<(HiveType, Method)> {
    call.signature(&[Param::Any, Param::Int, Param::Any], 1)?;
    let distance = match if call.args.len() > 1 { call.required_constant(1)?.as_int() } else { Some(1) } {
        Some(distance @ 0..) => distance * direction,
        _ => return Err(call.wrong("the number of rows cannot be negative or NULL")),
    };
    let ty = call
        .args
        .iter()
        .step_by(2)
        .map(|arg| arg.ty.clone())
        .find(|ty| *ty != HiveType::Void)
        .unwrap_or(HiveType::Void);
    (0..call.args.len()).step_by(2).try_for_each(|index| call.cast(index, &ty))?;
    Ok((ty, Method::Shift(distance)))
}

pub(super) fn shift(args: &Args, layout: &Layout, distance: i64, skip_nulls: bool) -> Result<ArrayRef> {
    let values = args.array(0);
    let candidates = Candidates::new(&values, skip_nulls && distance != 0);
    let (mut partitions, mut partition) = (layout.partitions(), 0..0);
    let (sources, found) = vector::collect_optional(args.rows, |row| {
        let row = row as u32;
        if row == partition.end {
            partition = partitions.next()?;
        }
        let here = if distance > 0 { candidates.before(row + 1) - 1 } else { candidates.before(row) };
        candidates.within(here + distance, &partition)
    });
    with_default(take(&values, &UInt32Array::new(sources.into(), found.clone()), None)?, found.as_ref(), args.values)
}

/// Puts the third argument, if there is one, in the rows for which no other row was `found`.
pub(super) fn with_default(shifted: ArrayRef, found: Option<&NullBuffer>, args: &[Datum]) -> Result<ArrayRef> {
    let (Some(default), Some(found)) = (args.get(2), found) else { return Ok(shifted) };
    let piece = |rows, value| Piece { rows, value, compact: false };
    let all = piece(vector::filled(true, found.len()), Datum::column(shifted));
    Ok(merge(vec![all, piece(!found.inner(), default.clone())])?.array)
}

/// first_value and last_value.
pub(super) fn bind_frame_end(call: &mut Call, first: bool) -> Result<(HiveType, Method)> {
    call.signature(&[Param::Any, Param::Boolean], 1)?;
    let skip_nulls = call.args.len() == 2 && call.required_constant(1)?.as_bool() == Some(true);
    Ok((call.ty(0).clone(), Method::FrameEnd { first, skip_nulls }))
}

pub(super) fn frame_end(values: &ArrayRef, frames: &[Range<u32>], first: bool, skip_nulls: bool) -> Result<ArrayRef> {
    let candidates = Candidates::new(values, skip_nulls);
    let (sources, found) = vector::collect_optional(frames.len(), |row| {
        let frame = &frames[row];
        candidates.within(if first { candidates.before(frame.start) } else { candidates.before(frame.end) - 1 }, frame)
    });
    Ok(take(values, &UInt32Array::new(sources.into(), found), None)?)
}
