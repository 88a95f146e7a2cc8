//! Bounds-checked reading, and the variable-length integers of the binary formats.

use common::{Error, Result};

use crate::arrays::build::Span;

#[cold]
pub(crate) fn corrupt() -> Error {
    Error::execution("it is corrupt or cut short")
}

#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl<'a> Input<'a> {
    pub fn at(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    /// Ends where the span does, and counts positions as the span does.
    pub fn of(bytes: &'a [u8], span: Span) -> Self {
        Self::at(&bytes[..span.end()], span.start())
    }

    pub fn is_empty(&self) -> bool {
        self.position >= self.bytes.len()
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        let taken = self.bytes.get(self.position..self.position.wrapping_add(length)).ok_or_else(corrupt)?;
        self.position += length;
        Ok(taken)
    }

    #[inline]
    pub fn span(&mut self, length: usize) -> Result<Span> {
        self.take(length)?;
        Ok(Span::new(self.position - length, self.position))
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(*self.take(N)?.first_chunk().expect("that many were taken"))
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        let byte = *self.bytes.get(self.position).ok_or_else(corrupt)?;
        self.position += 1;
        Ok(byte)
    }

    /// Seven bits to a byte, lowest first.
    #[inline(always)]
    pub fn varint(&mut self) -> Result<u64> {
        match self.bytes.get(self.position) {
            Some(&byte @ ..0x80) => {
                self.position += 1;
                Ok(byte.into())
            }
            _ => self.long_varint(),
        }
    }

    fn long_varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(corrupt())
    }

    /// The same, without a branch on its length, which is quicker where lengths vary.
    #[inline(always)]
    pub fn quick_varint(&mut self) -> Result<u64> {
        let word = self
            .bytes
            .get(self.position..)
            .and_then(<[u8]>::first_chunk)
            .map_or(u64::MAX, |it| u64::from_le_bytes(*it));
        let last_bytes = !word & 0x8080_8080_8080_8080;
        if last_bytes == 0 {
            return self.varint();
        }
        self.position += last_bytes.trailing_zeros() as usize / 8 + 1;
        let sevens = word & (last_bytes ^ (last_bytes - 1));
        let fourteens = sevens & 0x007f_007f_007f_007f | (sevens & 0x7f00_7f00_7f00_7f00) >> 1;
        let halves = fourteens & 0x0000_3fff_0000_3fff | (fourteens & 0x3fff_0000_3fff_0000) >> 2;
        Ok(halves & 0x0fff_ffff | (halves & 0x0fff_ffff_0000_0000) >> 4)
    }

    #[inline(always)]
    pub fn signed_varint(&mut self) -> Result<i64> {
        self.varint().map(unzigzag)
    }
}

#[inline]
pub(crate) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}

#[inline]
pub(crate) fn zigzag(value: i64) -> u64 {
    (value << 1 ^ value >> 63) as u64
}

#[inline]
pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// A two's complement number, most significant byte first, if it fits.
#[inline]
pub(crate) fn big_endian(bytes: &[u8]) -> Option<i128> {
    let sign = i128::from(*bytes.first()? as i8 >> 7);
    let (padding, digits) = bytes.split_at(bytes.len().saturating_sub(16));
    let value = digits.iter().fold(sign, |value, &byte| value << 8 | i128::from(byte));
    (padding.iter().all(|&byte| byte == sign as u8) && value >> 127 == sign).then_some(value)
}

/// The shortest form that [`big_endian`] reads.
pub(crate) fn put_big_endian(out: &mut Vec<u8>, value: i128, put_length: impl FnOnce(&mut Vec<u8>, usize)) {
    let length = (136 - (value ^ value >> 127).leading_zeros() as usize) / 8;
    put_length(out, length);
    out.extend_from_slice(&value.to_be_bytes()[16 - length..]);
}

/// A decimal of another scale, rounded half up; `None` if it needs more than `precision` digits.
#[inline]
pub(crate) fn rescale(value: i128, from: i64, precision: u8, scale: u8) -> Option<i128> {
    let power = |exponent: i64| 10_i128.checked_pow(exponent.try_into().ok()?);
    let scaled = match i64::from(scale).saturating_sub(from) {
        0 => value,
        up @ 1.. => {
            if value == 0 {
                0
            } else {
                value.checked_mul(power(up)?)?
            }
        }
        down => power(down.saturating_neg() - 1).map_or(0, |unit| (value / unit + 5 * value.signum()) / 10),
    };
    (scaled <= arrow::datatypes::MAX_DECIMAL128_FOR_EACH_PRECISION[precision as usize]
        && scaled >= arrow::datatypes::MIN_DECIMAL128_FOR_EACH_PRECISION[precision as usize])
        .then_some(scaled)
}
