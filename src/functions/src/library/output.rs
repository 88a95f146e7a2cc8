//! Builders of text and binary results, which refuse runaway sizes.

use std::fmt::Display;
use std::io::Write;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{NullBuffer, OffsetBuffer};
use common::{Error, Result};

use crate::registry::{Args, Reader};
use crate::vector::collect_optional;

pub const MAX_VALUE_BYTES: usize = 64 << 20;
const MAX_BATCH_BYTES: usize = 1 << 30;

/// Carries the first error out of a loop whose steps return `Option`.
#[derive(Default)]
pub struct Failure(Option<Error>);

impl Failure {
    #[inline]
    pub fn check<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| _ = self.0.get_or_insert(error)).ok()
    }

    /// `None` once a step has failed, since later rows are then not worth their time.
    #[inline]
    pub fn proceed(&self) -> Option<()> {
        self.0.is_none().then_some(())
    }

    pub fn or<T>(self, value: T) -> Result<T> {
        self.0.map_or(Ok(value), Err)
    }
}

/// The values of a batch, end to end. Methods return `Option` so that a row can end with them.
#[derive(Default)]
pub struct Output {
    pub bytes: Vec<u8>,
    pub failure: Failure,
    row_start: usize,
}

impl Output {
    #[inline]
    pub fn push(&mut self, piece: impl AsRef<[u8]>) -> Option<()> {
        self.room(piece.as_ref().len())?;
        self.bytes.extend_from_slice(piece.as_ref());
        Some(())
    }

    #[inline]
    pub fn push_char(&mut self, c: char) -> Option<()> {
        if c.is_ascii() {
            self.bytes.push(c as u8);
            return Some(());
        }
        self.push(c.encode_utf8(&mut [0; 4]))
    }

    pub fn push_display(&mut self, value: impl Display) -> Option<()> {
        write!(self.bytes, "{value}").ok()
    }

    pub fn repeat(&mut self, piece: &str, times: usize) -> Option<()> {
        let (start, total) = (self.bytes.len(), piece.len().saturating_mul(times));
        self.room(total)?;
        self.bytes.extend_from_slice(&piece.as_bytes()[..piece.len().min(total)]);
        while self.bytes.len() - start < total {
            let done = self.bytes.len() - start;
            self.bytes.extend_from_within(start..start + done.min(total - done));
        }
        Some(())
    }

    /// What has been written for this row.
    #[inline]
    pub fn row(&mut self) -> &mut [u8] {
        &mut self.bytes[self.row_start..]
    }

    /// Fails the query unless this row may grow by `more` bytes.
    #[inline]
    pub fn room(&mut self, more: usize) -> Option<()> {
        let end = self.bytes.len().saturating_add(more);
        if end - self.row_start <= MAX_VALUE_BYTES && end <= MAX_BATCH_BYTES { Some(()) } else { self.overflow() }
    }

    #[cold]
    fn overflow(&mut self) -> Option<()> {
        let (value, batch) = (MAX_VALUE_BYTES >> 20, MAX_BATCH_BYTES >> 20);
        self.fail(format_args!("A function's result is over the limit of {value} MB a value or {batch} MB a batch"))
    }

    #[cold]
    pub fn fail<T>(&mut self, message: impl Display) -> Option<T> {
        self.failure.check(Err(Error::execution(message.to_string())))
    }
}

type Written = (OffsetBuffer<i32>, Vec<u8>, Option<NullBuffer>);

#[inline]
fn write_rows(rows: usize, mut write: impl FnMut(usize, &mut Output) -> Option<()>) -> Result<Written> {
    let mut out = Output { bytes: Vec::with_capacity(rows * 16), ..Output::default() };
    let mut offsets = Vec::with_capacity(rows + 1);
    offsets.push(0);
    let (_, nulls) = collect_optional(rows, |row| {
        let written = out.failure.proceed().and_then(|()| write(row, &mut out)).and_then(|()| out.room(0));
        if written.is_none() {
            out.bytes.truncate(out.row_start);
        }
        out.row_start = out.bytes.len();
        offsets.push(out.row_start as i32);
        written
    });
    out.failure.or((OffsetBuffer::new(offsets.into()), out.bytes, nulls))
}

/// Calls `write` for each row in order; `None` is NULL.
pub fn texts(args: &Args, write: impl FnMut(usize, &mut Output) -> Option<()>) -> Result<ArrayRef> {
    let (offsets, bytes, nulls) = write_rows(args.rows, write)?;
    Ok(Arc::new(StringViewArray::from(&StringArray::try_new(offsets, bytes.into(), nulls)?)))
}

pub fn binaries(args: &Args, write: impl FnMut(usize, &mut Output) -> Option<()>) -> Result<ArrayRef> {
    let (offsets, bytes, nulls) = write_rows(args.rows, write)?;
    Ok(Arc::new(BinaryViewArray::from(&BinaryArray::try_new(offsets, bytes.into(), nulls)?)))
}

/// Any number of texts for each row of a source, sharing its bytes where they are parts of it.
pub struct Pieces<'a> {
    source: Reader<&'a StringViewArray>,
    constant: bool,
    views: Vec<u128>,
    nulls: NullBufferBuilder,
    copied: Vec<u8>,
}

impl<'a> Pieces<'a> {
    pub fn of(args: &Args<'a>, index: usize) -> Self {
        let (views, nulls) = (Vec::with_capacity(args.rows), NullBufferBuilder::new(args.rows));
        Self { source: args.text(index), constant: args.values[index].constant, views, nulls, copied: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.views.len()
    }

    /// `row` is the source row that `piece` may lie in.
    #[inline]
    pub fn push(&mut self, row: usize, piece: Option<&str>) {
        self.nulls.append(piece.is_some());
        let view = piece.map_or(0, |piece| self.view(if self.constant { 0 } else { row }, piece.as_bytes()));
        self.views.push(view);
    }

    #[inline]
    fn view(&mut self, row: usize, piece: &[u8]) -> u128 {
        let (array, length) = (self.source.array, piece.len());
        let whole = ByteView::from(array.views()[row]);
        if whole.length > MAX_INLINE_VIEW_LEN {
            let buffer = array.data_buffers()[whole.buffer_index as usize].as_slice();
            let offset = piece.as_ptr().addr().wrapping_sub(buffer.as_ptr().addr());
            // Reading past the piece and masking is quicker than a copy of unpredictable length.
            if let Some(bytes) = buffer.get(offset..).filter(|rest| length <= rest.len()).and_then(<[u8]>::first_chunk)
            {
                let text = u128::from_le_bytes(*bytes);
                let shared = ByteView { length: length as u32, prefix: text as u32, offset: offset as u32, ..whole };
                let inline = (text & ((1 << (8 * length.min(12))) - 1)) << 32 | length as u128;
                return if length <= MAX_INLINE_VIEW_LEN as usize { inline } else { shared.as_u128() };
            }
        }
        let offset = self.copied.len() as u32;
        if length > MAX_INLINE_VIEW_LEN as usize {
            self.copied.extend_from_slice(piece);
        }
        make_view(piece, array.data_buffers().len() as u32, offset)
    }

    pub fn finish(mut self) -> Result<ArrayRef> {
        if self.copied.len() > MAX_BATCH_BYTES {
            return Err(Error::execution(format!("A function's result is over {} MB a batch", MAX_BATCH_BYTES >> 20)));
        }
        let mut buffers = self.source.array.data_buffers().to_vec();
        buffers.extend((!self.copied.is_empty()).then(|| self.copied.into()));
        // SAFETY: each view was made from a `str`, and is inline or points at where those very bytes are.
        Ok(Arc::new(unsafe { StringViewArray::new_unchecked(self.views.into(), buffers, self.nulls.finish()) }))
    }
}
