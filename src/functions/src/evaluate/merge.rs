//! Puts the results of a conditional's branches together.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::compute::interleave;
use arrow::datatypes::{ArrowNativeType, DataType};
use common::Result;

use crate::registry::Datum;
use crate::vector::{self, with_integer};

/// The values of some of the rows.
pub struct Piece {
    pub rows: BooleanBuffer,
    pub value: Datum,
    /// Whether `value` holds only those rows, and not every row.
    pub compact: bool,
}

impl Piece {
    /// Those of its rows that are NULL.
    pub fn null_rows(&self) -> BooleanBuffer {
        match self.value.array.logical_nulls() {
            Some(nulls) => self.select(&!nulls.inner()),
            None => vector::filled(false, self.rows.len()),
        }
    }

    /// Those of its rows whose bit is set; `bits` has one for each value.
    fn select(&self, bits: &BooleanBuffer) -> BooleanBuffer {
        if self.value.constant {
            return if bits.value(0) { self.rows.clone() } else { vector::filled(false, self.rows.len()) };
        } else if !self.compact {
            return bits & &self.rows;
        }
        let mut selected = BooleanBufferBuilder::new(self.rows.len());
        selected.append_n(self.rows.len(), false);
        self.each_row(|row, index| selected.set_bit(row, bits.value(index)));
        selected.finish()
    }

    /// Visits its rows, each with the index of its value.
    #[inline]
    fn each_row(&self, mut visit: impl FnMut(usize, usize)) {
        let rows = self.rows.set_indices();
        match (self.value.constant, self.compact) {
            (true, _) => rows.for_each(|row| visit(row, 0)),
            (false, true) => rows.enumerate().for_each(|(index, row)| visit(row, index)),
            (false, false) => rows.for_each(|row| visit(row, row)),
        }
    }
}

/// One value for each row. Every row is in some piece, and a later piece overrides an earlier one.
pub fn merge(mut pieces: Vec<Piece>) -> Result<Datum> {
    if pieces.len() == 1 {
        return Ok(pieces.remove(0).value);
    }
    let (ty, rows) = (pieces[0].value.array.data_type(), pieces[0].rows.len());
    let nulls = || {
        let any = pieces.iter().any(|piece| piece.value.array.null_count() > 0);
        any.then(|| NullBuffer::new(!&merge_bits(&pieces, Piece::null_rows)))
    };
    Ok(Datum::column(match ty {
        DataType::Null => new_null_array(ty, rows),
        DataType::Boolean => {
            vector::booleans(merge_bits(&pieces, |it| it.select(it.value.array.as_boolean().values())), nulls())
        }
        DataType::Utf8View => merge_texts(&pieces, nulls()),
        _ => with_integer!(
            ty.primitive_width(),
            T => vector::array(ty, merge_values(&pieces, |index| vector::values::<T>(&pieces[index].value.array)), nulls()),
            _ => {
                let mut sources = vec![(0, 0); rows];
                for (number, piece) in pieces.iter().enumerate() {
                    piece.each_row(|row, index| sources[row] = (number, index));
                }
                interleave(&pieces.iter().map(|piece| piece.value.array.as_ref()).collect::<Vec<_>>(), &sources)?
            }
        ),
    }))
}

fn merge_bits(pieces: &[Piece], set_rows: impl Fn(&Piece) -> BooleanBuffer) -> BooleanBuffer {
    pieces[1..].iter().fold(set_rows(&pieces[0]), |bits, piece| &(&bits & &!&piece.rows) | &set_rows(piece))
}

fn merge_values<'a, T: ArrowNativeType>(pieces: &[Piece], values_of: impl Fn(usize) -> &'a [T]) -> Vec<T> {
    let (first, values) = (&pieces[0], values_of(0));
    let scattered = first.compact && !first.value.constant;
    let mut merged =
        if first.value.constant || scattered { vec![values[0]; first.rows.len()] } else { values.to_vec() };
    for (number, piece) in pieces.iter().enumerate().skip(usize::from(!scattered)) {
        let values = values_of(number);
        piece.each_row(|row, index| merged[row] = values[index]);
    }
    merged
}

/// Merges the views and shares the bytes.
fn merge_texts(pieces: &[Piece], nulls: Option<NullBuffer>) -> ArrayRef {
    let mut buffers = Vec::new();
    let renumber = |piece: &Piece| {
        let array = piece.value.array.as_string_view();
        let shift = (buffers.len() as u128) << 64;
        buffers.extend(array.data_buffers().iter().cloned());
        if shift == 0 || array.data_buffers().is_empty() {
            return array.views().clone();
        }
        vector::map(array.views(), |view| if view as u32 > MAX_INLINE_VIEW_LEN { view + shift } else { view }).into()
    };
    let views: Vec<_> = pieces.iter().map(renumber).collect();
    let merged = merge_values(pieces, |number| &views[number][..]);
    // SAFETY: each view is from a valid array, and its buffer index has moved with that array's buffers.
    Arc::new(unsafe { StringViewArray::new_unchecked(merged.into(), buffers, nulls) })
}
