//! Hadoop's variable-length integers. A small number is one byte; otherwise that byte gives the sign and the length.

use common::Result;

use crate::arrays::build::Span;
use crate::binary::{Input, corrupt};

impl Input<'_> {
    #[inline]
    pub fn vint(&mut self) -> Result<i64> {
        let first = self.byte()? as i8;
        if first >= -112 {
            return Ok(first.into());
        }
        let is_negative = first < -120;
        let length = if is_negative { -120 - first } else { -112 - first };
        let value = self.take(length as usize)?.iter().fold(0, |value, &byte| value << 8 | i64::from(byte));
        Ok(if is_negative { !value } else { value })
    }

    #[inline]
    pub fn vint_length(&mut self) -> Result<usize> {
        self.vint()?.try_into().map_err(|_| corrupt())
    }

    /// The bytes that follow a variable-length count of them.
    #[inline]
    pub fn vint_sized(&mut self) -> Result<Span> {
        let length = self.vint_length()?;
        self.span(length)
    }

    #[inline]
    pub fn int(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// The bytes that follow a four-byte count of them.
    pub fn int_sized(&mut self) -> Result<Span> {
        let length = self.int()?;
        self.span(length as usize)
    }
}

#[inline]
pub(crate) fn put_vint(out: &mut Vec<u8>, value: i64) {
    if (-112..=127).contains(&value) {
        return out.push(value as u8);
    }
    let (magnitude, base) = if value < 0 { (!value, -120) } else { (value, -112) };
    let length = 8 - magnitude.leading_zeros() as usize / 8;
    out.push((base - length as i8) as u8);
    let end = out.len() + length;
    out.extend((magnitude << (64 - 8 * length)).to_be_bytes());
    out.truncate(end);
}

pub(crate) fn put_vint_sized(out: &mut Vec<u8>, bytes: &[u8]) {
    put_vint(out, bytes.len() as i64);
    out.extend_from_slice(bytes);
}

pub(crate) fn put_int(out: &mut Vec<u8>, value: usize) {
    out.extend((value as u32).to_be_bytes());
}
