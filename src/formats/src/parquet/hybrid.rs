//! Parquet's mix of repeated and bit-packed runs, in which it keeps dictionary keys and the places of NULLs.

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::NullBuffer;
use bytes::Bytes;
use common::Result;

use crate::binary::{Input, corrupt};

pub(super) struct Hybrid {
    bytes: Bytes,
    position: usize,
    width: usize,
    run: Run,
    /// Values of the run that have not been taken.
    left: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// The bit at which the next value starts.
    Packed(usize),
}

impl Hybrid {
    pub fn new(bytes: Bytes, width: u8) -> Result<Self> {
        if width > 32 {
            return Err(corrupt());
        }
        Ok(Self { bytes, position: 0, width: width.into(), run: Run::Repeated(0), left: 0 })
    }

    /// The next stretch of at most `limit` values, and its length.
    #[inline]
    fn take(&mut self, limit: usize) -> Result<(Run, usize)> {
        while self.left == 0 {
            let mut input = Input::at(&self.bytes, self.position);
            let header = input.varint()? as u32 as usize;
            (self.run, self.left, self.position) = if header & 1 == 1 {
                (Run::Packed(input.position * 8), header / 2 * 8, input.position + header / 2 * self.width)
            } else {
                let value =
                    input.take(self.width.div_ceil(8))?.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
                (Run::Repeated(value), header / 2, input.position)
            };
        }
        let (run, count) = (self.run, self.left.min(limit));
        self.left -= count;
        if let Run::Packed(bit) = &mut self.run {
            *bit += count * self.width;
            if *bit > self.bytes.len() * 8 {
                return Err(corrupt());
            }
        }
        Ok((run, count))
    }

    /// Of one-bit definition levels.
    pub fn nulls(&mut self, rows: usize) -> Result<Option<NullBuffer>> {
        let mut bits = BooleanBufferBuilder::new(0);
        while bits.len() < rows {
            match self.take(rows - bits.len())? {
                (Run::Repeated(1), count) if count == rows => return Ok(None),
                (Run::Repeated(level), count) => bits.append_n(count, level == 1),
                (Run::Packed(bit), count) => bits.append_packed_range(bit..bit + count, &self.bytes),
            }
        }
        Ok(Some(NullBuffer::new(bits.finish())).filter(|nulls| nulls.null_count() > 0))
    }

    pub fn values(&mut self, count: usize) -> Result<Vec<u32>> {
        let mut values = Vec::with_capacity(count);
        while values.len() < count {
            match self.take(count - values.len())? {
                (Run::Repeated(value), length) => values.resize(values.len() + length, value),
                (Run::Packed(bit), length) => unpack(&self.bytes, bit, self.width, length, &mut values),
            }
        }
        Ok(values)
    }
}

fn unpack(bytes: &[u8], mut bit: usize, width: usize, count: usize, out: &mut Vec<u32>) {
    let end = out.len() + count;
    let one = |bit: &mut usize| {
        let word = bytes[*bit / 8..].iter().take(5).rfold(0, |word, &byte| word << 8 | u64::from(byte));
        let value = word >> (*bit % 8) & ((1 << width) - 1);
        *bit += width;
        value as u32
    };
    while out.len() < end && !bit.is_multiple_of(8) {
        out.push(one(&mut bit));
    }
    // Eight values take `width` whole bytes, but are read with loads that reach further.
    if let Some(within_reach) = (bytes.len() - bit / 8).saturating_sub(GROUP_REACH).checked_div(width) {
        let groups = within_reach.min((end - out.len()) / 8);
        unpack_groups(&bytes[bit / 8..], width, groups, out);
        bit += groups * width * 8;
    }
    while out.len() < end {
        out.push(one(&mut bit));
    }
}

const GROUP_REACH: usize = 40;

fn unpack_groups(bytes: &[u8], width: usize, groups: usize, out: &mut Vec<u32>) {
    /// With a constant width, every load and shift is fixed when it is compiled.
    fn of_width<const WIDTH: usize>(bytes: &[u8], groups: usize, out: &mut Vec<u32>) {
        out.extend((0..groups).flat_map(|group| {
            let group: &[u8; GROUP_REACH] = bytes[group * WIDTH..].first_chunk().expect("the caller left room");
            std::array::from_fn::<u32, 8, _>(|index| {
                let word = u64::from_le_bytes(*group[index * WIDTH / 8..].first_chunk().expect("within reach"));
                (word >> (index * WIDTH % 8) & ((1 << WIDTH) - 1)) as u32
            })
        }));
    }
    macro_rules! by_width {
        ($($width:literal)*) => { [$(of_width::<$width>),*][width - 1](bytes, groups, out) };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32)
}
