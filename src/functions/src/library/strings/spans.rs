//! Work on all the bytes of a text column at once.
//!
//! Long values mostly lie end to end in a few buffers. One vectorized pass over the stretch that they take up costs far
//! less than a short loop, with its unpredictable end, for each of them.

use std::ops::Range;

use arrow::array::{Array, ByteView, MAX_INLINE_VIEW_LEN, StringViewArray};
use arrow::buffer::Buffer;

/// A stretch is worth a pass if it is at most this many times as long as the values in it.
const MAX_SPARSENESS: usize = 6;
/// The top bit of each byte that follows the length in a view.
const INLINE_TOP_BITS: u128 = u128::from_le_bytes([0x80; 16]) << 32;

#[inline]
pub fn is_inline(view: u128) -> bool {
    view as u32 <= MAX_INLINE_VIEW_LEN
}

/// The stretch of each buffer that the column uses; `None` where it uses too little of that.
pub fn dense_spans(column: &StringViewArray) -> Vec<Option<Range<usize>>> {
    let mut uses = vec![(usize::MAX, 0, 0); column.data_buffers().len()];
    // Kept in registers while one buffer lasts.
    let (mut buffer, mut current) = (0, (usize::MAX, 0, 0));
    for view in column.views().iter().filter(|view| !is_inline(**view)).map(|view| ByteView::from(*view)) {
        if view.buffer_index as usize != buffer {
            uses[buffer] = current;
            (buffer, current) = (view.buffer_index as usize, uses[view.buffer_index as usize]);
        }
        let ((start, end, used), offset, length) = (current, view.offset as usize, view.length as usize);
        current = (offset.min(start), (offset + length).max(end), used + length);
    }
    uses.get_mut(buffer).into_iter().for_each(|last| *last = current);
    let span = |(start, end, used): (usize, usize, usize)| {
        Some(start.min(end)..end).filter(|it| it.len() <= used * MAX_SPARSENESS)
    };
    uses.into_iter().map(span).collect()
}

/// The stretches of a column that one pass shows to be all ASCII.
pub fn ascii_spans(column: &StringViewArray) -> Option<Vec<Range<usize>>> {
    let inline = column.views().iter().fold(0, |bits, &view| bits | if is_inline(view) { view } else { 0 });
    (inline & INLINE_TOP_BITS == 0).then_some(())?;
    let spans = dense_spans(column).into_iter().zip(column.data_buffers());
    spans.map(|(span, buffer)| span.filter(|span| buffer[span.clone()].is_ascii())).collect()
}

/// The column with each byte changed to another ASCII one, if it is all ASCII. Zero must stay zero.
#[inline]
pub fn map_ascii(column: &StringViewArray, change: impl Fn(u8) -> u8 + Copy) -> Option<StringViewArray> {
    let (spans, change) = (ascii_spans(column)?, move |byte| change(byte) & 0x7f);
    let changed =
        |(span, buffer): (&Range<usize>, &Buffer)| Buffer::from_vec(crate::vector::map(&buffer[span.clone()], change));
    let buffers: Vec<_> = spans.iter().zip(column.data_buffers()).map(changed).collect();
    let view = |&view: &u128| {
        let (old, text) = (ByteView::from(view), u128::from_le_bytes(view.to_le_bytes().map(change)));
        if is_inline(view) {
            return text >> 32 << 32 | u128::from(old.length);
        }
        let offset = old.offset - spans[old.buffer_index as usize].start as u32;
        ByteView { prefix: (text >> 32) as u32, offset, ..old }.as_u128()
    };
    // SAFETY: each view points at the changed copy of its bytes, has their prefix, and they are ASCII.
    Some(unsafe {
        StringViewArray::new_unchecked(column.views().iter().map(view).collect(), buffers, column.nulls().cloned())
    })
}
