//! Encoding ORC's runs. Integers take whole bytes or halves or quarters of one, which compresses better than the
//! tightest packing would.

use super::runs::WIDTHS;
use crate::binary::{put_varint, zigzag};

pub(super) fn put_bytes(mut bytes: &[u8], out: &mut Vec<u8>) {
    while let Some(&first) = bytes.first() {
        let mut length = bytes.iter().take(130).take_while(|&&byte| byte == first).count();
        if length >= 3 {
            out.extend([length as u8 - 3, first]);
        } else {
            let next_run = bytes.windows(3).take(128).position(|three| three[0] == three[1] && three[1] == three[2]);
            length = next_run.unwrap_or(bytes.len().min(128));
            out.push((0x100 - length) as u8);
            out.extend_from_slice(&bytes[..length]);
        }
        bytes = &bytes[length..];
    }
}

const DIRECT: u8 = 1;
const DELTA: u8 = 3;

/// In the second version of the encoding.
pub(super) fn put_integers(values: &[i64], is_signed: bool, out: &mut Vec<u8>) {
    let unsigned = |value: i64| if is_signed { zigzag(value) } else { value as u64 };
    for run in values.chunks(512) {
        let mut header = |kind: u8, width: Option<usize>| {
            let code = WIDTHS.iter().position(|&it| Some(it as usize) == width).unwrap_or(0) as u8;
            out.extend([kind << 6 | code << 1 | ((run.len() - 1) >> 8) as u8, (run.len() - 1) as u8]);
        };
        let width = width_of(run.iter().fold(0, |all, &value| all | unsigned(value)));
        // Below 64 bits, no difference overflows.
        let deltas = || run.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        let step = deltas().next().filter(|_| run.len() > 2 && width < 64);
        let is_monotonic = |step: i64| step != 0 && deltas().all(|delta| delta == 0 || (delta < 0) == (step < 0));
        let delta_width = || width_of(deltas().fold(2, |all, delta| all | delta.unsigned_abs()));
        match step {
            Some(step) if deltas().all(|delta| delta == step) => {
                header(DELTA, None);
                put_varint(out, unsigned(run[0]));
                put_varint(out, zigzag(step));
            }
            Some(step) if is_monotonic(step) && delta_width() < width => {
                header(DELTA, Some(delta_width()));
                put_varint(out, unsigned(run[0]));
                put_varint(out, zigzag(step));
                pack(deltas().skip(1).map(i64::unsigned_abs), delta_width(), out);
            }
            _ => {
                header(DIRECT, Some(width));
                pack(run.iter().map(|&value| unsigned(value)), width, out);
            }
        }
    }
}

fn width_of(bits: u64) -> usize {
    match 64 - bits.leading_zeros() as usize {
        needed @ ..=4 => needed.next_power_of_two(),
        needed => needed.next_multiple_of(8),
    }
}

fn pack(values: impl ExactSizeIterator<Item = u64>, width: usize, out: &mut Vec<u8>) {
    let (start, length) = (out.len(), (values.len() * width).div_ceil(8));
    out.resize(start + length + 8, 0);
    let packed = &mut out[start..];
    if width < 8 {
        for (index, value) in values.enumerate() {
            packed[index * width / 8] |= (value << (8 - width - index * width % 8)) as u8;
        }
    } else {
        for (index, value) in values.enumerate() {
            packed[index * width / 8..][..8].copy_from_slice(&(value << (64 - width)).to_be_bytes());
        }
    }
    out.truncate(start + length);
}
