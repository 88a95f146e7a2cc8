//! Decoding ORC's run-length encodings: of bytes, of bits, and two versions for integers.

use arrow::array::BooleanBufferBuilder;
use arrow::buffer::BooleanBuffer;
use common::Result;

use super::streams::Stream;
use crate::binary::{Input, corrupt, unzigzag};

/// No run is longer: 512 values of 64 bits, with a header and patches.
const RUN_BYTES: usize = 4608;

/// Decodes whole runs until there are `count` values, and keeps any more for the next call.
fn take_runs<T: Clone>(
    stream: &mut Stream,
    spare: &mut Vec<T>,
    count: usize,
    run: impl Fn(&mut Input, &mut Vec<T>) -> Result<()>,
) -> Result<Vec<T>> {
    let mut values = Vec::with_capacity(count.min(1 << 20) + 512);
    values.append(spare);
    while values.len() < count {
        let mut input = Input::at(stream.window(RUN_BYTES)?, 0);
        run(&mut input, &mut values)?;
        while values.len() < count && input.position + RUN_BYTES <= input.bytes.len() {
            run(&mut input, &mut values)?;
        }
        let used = input.position;
        stream.consume(used);
    }
    spare.extend(values.drain(count..));
    Ok(values)
}

pub(super) struct ByteRuns {
    stream: Stream,
    spare: Vec<u8>,
}

impl ByteRuns {
    pub fn new(stream: Stream) -> Self {
        Self { stream, spare: Vec::new() }
    }

    pub fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        take_runs(&mut self.stream, &mut self.spare, count, |input, out| {
            match input.byte()? as usize {
                repeats @ ..0x80 => out.resize(out.len() + repeats + 3, input.byte()?),
                header => out.extend_from_slice(input.take(0x100 - header)?),
            }
            Ok(())
        })
    }
}

pub(super) struct BitRuns {
    bytes: ByteRuns,
    /// The last byte, in Arrow's bit order, and how many of its bits are unused.
    last: u8,
    unused: usize,
}

impl BitRuns {
    pub fn new(stream: Stream) -> Self {
        Self { bytes: ByteRuns::new(stream), last: 0, unused: 0 }
    }

    pub fn take(&mut self, count: usize) -> Result<BooleanBuffer> {
        let fresh = self.bytes.take(count.saturating_sub(self.unused).div_ceil(8))?;
        let bytes: Vec<u8> = [self.last].into_iter().chain(fresh.iter().map(|byte| byte.reverse_bits())).collect();
        let mut bits = BooleanBufferBuilder::new(count);
        bits.append_packed_range(8 - self.unused..8 - self.unused + count, &bytes);
        (self.last, self.unused) = (bytes[fresh.len()], self.unused + 8 * fresh.len() - count);
        Ok(bits.finish())
    }
}

pub(super) struct IntegerRuns {
    stream: Stream,
    is_signed: bool,
    is_version_2: bool,
    spare: Vec<i64>,
}

impl IntegerRuns {
    pub fn new(stream: Stream, is_signed: bool, is_version_2: bool) -> Self {
        Self { stream, is_signed, is_version_2, spare: Vec::new() }
    }

    pub fn take(&mut self, count: usize) -> Result<Vec<i64>> {
        let (is_signed, is_version_2) = (self.is_signed, self.is_version_2);
        take_runs(&mut self.stream, &mut self.spare, count, |input, out| {
            if is_version_2 { run_v2(input, is_signed, out) } else { run_v1(input, is_signed, out) }
        })
    }
}

fn varint(input: &mut Input, is_signed: bool) -> Result<i64> {
    if is_signed { input.signed_varint() } else { Ok(input.varint()? as i64) }
}

fn arithmetic(first: i64, step: i64, count: usize, out: &mut Vec<i64>) {
    out.extend((0..count as i64).map(|index| first.wrapping_add(index.wrapping_mul(step))));
}

fn run_v1(input: &mut Input, is_signed: bool, out: &mut Vec<i64>) -> Result<()> {
    match input.byte()? as usize {
        length @ ..0x80 => {
            let step = input.byte()? as i8;
            arithmetic(varint(input, is_signed)?, step.into(), length + 3, out);
        }
        header => {
            for _ in header..0x100 {
                out.push(varint(input, is_signed)?);
            }
        }
    }
    Ok(())
}

/// The widths that a header's five bits can name.
pub(super) const WIDTHS: [u8; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];

#[inline]
fn run_v2(input: &mut Input, is_signed: bool, out: &mut Vec<i64>) -> Result<()> {
    let header = input.byte()? as usize;
    let start = out.len();
    if header >> 6 == 0 {
        let value = input.take((header >> 3) + 1)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
        out.extend([if is_signed { unzigzag(value) } else { value as i64 }; 10]);
        out.truncate(start + (header & 7) + 3);
        return Ok(());
    }
    let (code, count) = (header >> 1 & 31, ((header & 1) << 8 | input.byte()? as usize) + 1);
    let width = WIDTHS[code] as usize;
    match header >> 6 {
        1 => {
            unpack(input, width, count, out)?;
            if is_signed {
                out[start..].iter_mut().for_each(|value| *value = unzigzag(*value as u64));
            }
        }
        2 => patched(input, width, count, out)?,
        _ => {
            let (first, step) = (varint(input, is_signed)?, input.signed_varint()?);
            if code == 0 {
                arithmetic(first, step, count, out);
                return Ok(());
            }
            let mut value = first.wrapping_add(step);
            out.extend([first, value]);
            unpack(input, width, count.checked_sub(2).ok_or_else(corrupt)?, out)?;
            for delta in &mut out[start + 2..] {
                value = if step < 0 { value.wrapping_sub(*delta) } else { value.wrapping_add(*delta) };
                *delta = value;
            }
        }
    }
    Ok(())
}

/// Distances from a base, of which a few have more bits, which follow as patches.
fn patched(input: &mut Input, width: usize, count: usize, out: &mut Vec<i64>) -> Result<()> {
    let [third, fourth] = input.array()?.map(usize::from);
    let (base_bytes, patch_width) = ((third >> 5) + 1, WIDTHS[third & 31] as usize);
    let (gap_width, patches) = ((fourth >> 5) + 1, fourth & 31);
    let base = input.take(base_bytes)?.iter().fold(0, |value, &byte| value << 8 | u64::from(byte));
    let sign = 1 << (8 * base_bytes - 1);
    let base = if base & sign == 0 { base as i64 } else { -((base ^ sign) as i64) };
    let start = out.len();
    unpack(input, width, count, out)?;
    let entry_width = WIDTHS.iter().find(|&&it| it as usize >= gap_width + patch_width).ok_or_else(corrupt)?;
    unpack(input, *entry_width as usize, patches, out)?;
    let (values, entries) = out[start..].split_at_mut(count);
    let mut position = 0;
    for &entry in &*entries {
        position += (entry as u64 >> patch_width) as usize;
        *values.get_mut(position).ok_or_else(corrupt)? |=
            (entry & ((1 << patch_width) - 1)).unbounded_shl(width as u32);
    }
    values.iter_mut().for_each(|value| *value = value.wrapping_add(base));
    out.truncate(start + count);
    Ok(())
}

/// Values of `width` bits, most significant first.
#[inline]
fn unpack(input: &mut Input, width: usize, count: usize, out: &mut Vec<i64>) -> Result<()> {
    let rest = &input.bytes[input.position..];
    let packed = input.take((count * width).div_ceil(8))?;
    match width {
        8 => out.extend(packed.iter().map(|&byte| i64::from(byte))),
        16 => out.extend(packed.as_chunks().0.iter().map(|&bytes| i64::from(u16::from_be_bytes(bytes)))),
        32 => out.extend(packed.as_chunks().0.iter().map(|&bytes| i64::from(u32::from_be_bytes(bytes)))),
        64 => out.extend(packed.as_chunks().0.iter().map(|&bytes| i64::from_be_bytes(bytes))),
        _ => {
            // Each value is cut from a load of eight bytes, which at the stream's end needs padding.
            let padded;
            let bytes = if rest.len() >= packed.len() + 8 {
                rest
            } else {
                padded = [packed, &[0; 8]].concat();
                &padded
            };
            out.extend((0..count).map(|index| {
                let word = u64::from_be_bytes(*bytes[index * width / 8..].first_chunk().expect("it is padded"));
                (word << (index * width % 8) >> (64 - width)) as i64
            }));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::super::runs_write::put_integers;
    use super::*;

    fn decode(bytes: &[u8], is_signed: bool) -> Vec<i64> {
        let (mut input, mut values) = (Input::at(bytes, 0), Vec::new());
        while !input.is_empty() {
            run_v2(&mut input, is_signed, &mut values).unwrap();
        }
        values
    }

    #[test]
    fn a_patch_gives_one_value_its_high_bits() {
        // Three 8-bit distances from the base -5, and one patch: after a gap of 2, the high bits 0b101.
        let run = [0x8e, 0x02, 0x02, 0x21, 0x85, 0, 10, 1, 0b1010_1000];
        assert_eq!(decode(&run, true), [-5, 5, 0x501 - 5]);
    }

    #[test]
    fn integers_of_every_width_and_trend_come_back() {
        let mut random = StdRng::seed_from_u64(11);
        for bits in 0..64 {
            let count = random.random_range(1..1200);
            let mut values: Vec<i64> = (0..count).map(|_| random.random::<i64>() >> bits).collect();
            for arrange in [|_: &mut [i64]| {}, <[i64]>::sort, <[i64]>::reverse, |all: &mut [i64]| all.fill(all[0])] {
                arrange(&mut values);
                for is_signed in [true, false] {
                    let mut bytes = Vec::new();
                    put_integers(&values, is_signed, &mut bytes);
                    assert!(decode(&bytes, is_signed) == values, "{bits} {is_signed}");
                }
            }
        }
    }
}
