//! The loops that kernels are made of, compiled once for each width of vector register and chosen at run time.
//!
//! They work on plain slices, so INT, DATE and an interval share one copy of a loop. They also run over the values
//! under NULLs, which are arbitrary: an operation given to them must not panic on any input.

use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer, MutableBuffer, NullBuffer};
use arrow::datatypes::*;

use crate::registry::Datum;

/// Compiles a function for AVX-512, for AVX2 and for the baseline.
macro_rules! vectorized {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+bmi1+bmi2+popcnt",
            "x86_64+avx2+bmi1+bmi2+popcnt",
        ))]
        $function
    )*};
}
pub(crate) use vectorized;

/// Runs `$body` with `$native` as the Rust type of a fixed-width Arrow type, or else `$other`.
macro_rules! with_native {
    ($data_type:expr, $native:ident => $body:expr, _ => $other:expr) => {
        match $data_type {
            arrow::datatypes::DataType::Float32 => $crate::vector::with_native!(@as f32, $native, $body),
            arrow::datatypes::DataType::Float64 => $crate::vector::with_native!(@as f64, $native, $body),
            exact => $crate::vector::with_integer!(exact.primitive_width(), $native => $body, _ => $other),
        }
    };
    (@as $ty:ty, $native:ident, $body:expr) => {{
        type $native = $ty;
        $body
    }};
}
pub(crate) use with_native;

/// Runs `$body` with `$native` as the integer type of a width in bytes, or else `$other`.
macro_rules! with_integer {
    ($width:expr, $native:ident => $body:expr, _ => $other:expr) => {
        match $width {
            Some(1) => $crate::vector::with_native!(@as i8, $native, $body),
            Some(2) => $crate::vector::with_native!(@as i16, $native, $body),
            Some(4) => $crate::vector::with_native!(@as i32, $native, $body),
            Some(8) => $crate::vector::with_native!(@as i64, $native, $body),
            Some(16) => $crate::vector::with_native!(@as i128, $native, $body),
            _ => $other,
        }
    };
}
pub(crate) use with_integer;

/// Runs `$body` with `$arrow` as the Arrow type of a fixed-width Hive type.
macro_rules! with_arrow_type {
    ($data_type:expr, $arrow:ident => $body:expr) => {
        match $data_type {
            DataType::Int8 => with_native!(@as Int8Type, $arrow, $body),
            DataType::Int16 => with_native!(@as Int16Type, $arrow, $body),
            DataType::Int32 => with_native!(@as Int32Type, $arrow, $body),
            DataType::Int64 => with_native!(@as Int64Type, $arrow, $body),
            DataType::Float32 => with_native!(@as Float32Type, $arrow, $body),
            DataType::Float64 => with_native!(@as Float64Type, $arrow, $body),
            DataType::Date32 => with_native!(@as Date32Type, $arrow, $body),
            DataType::Decimal64(..) => with_native!(@as Decimal64Type, $arrow, $body),
            DataType::Decimal128(..) => with_native!(@as Decimal128Type, $arrow, $body),
            other => unreachable!("{other} is not a fixed-width Hive type"),
        }
    };
}

/// The values of a fixed-width array, as bytes.
pub fn buffer(array: &dyn Array) -> &Buffer {
    with_arrow_type!(array.data_type(), T => array.as_primitive::<T>().values().inner())
}

/// The values of a fixed-width array, as any type of their width.
pub fn values<T: ArrowNativeType>(array: &dyn Array) -> &[T] {
    debug_assert_eq!(array.data_type().primitive_width(), Some(size_of::<T>()));
    buffer(array).typed_data()
}

/// A fixed-width array.
pub fn array(ty: &DataType, values: impl Into<Buffer>, nulls: Option<NullBuffer>) -> ArrayRef {
    fn build(ty: &DataType, values: Buffer, nulls: Option<NullBuffer>) -> ArrayRef {
        with_arrow_type!(ty, T => Arc::new(PrimitiveArray::<T>::new(values.into(), nulls).with_data_type(ty.clone())))
    }
    build(ty, values.into(), nulls)
}

pub fn booleans(values: BooleanBuffer, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(BooleanArray::new(values, nulls))
}

pub fn filled(value: bool, rows: usize) -> BooleanBuffer {
    if value { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}

/// Also NULL where `valid` is not set.
pub fn restrict(nulls: Option<&NullBuffer>, valid: BooleanBuffer) -> Option<NullBuffer> {
    let valid = Some(NullBuffer::new(valid)).filter(|valid| valid.null_count() > 0);
    NullBuffer::union(nulls, valid.as_ref())
}

/// Values with their NULLs, which cost nothing until the first one.
#[inline]
pub fn collect_optional<T: Default>(
    rows: usize,
    mut value: impl FnMut(usize) -> Option<T>,
) -> (Vec<T>, Option<NullBuffer>) {
    let mut valid: Option<BooleanBufferBuilder> = None;
    let mut mark_null = |row| {
        let all_valid =
            || BooleanBufferBuilder::new_from_buffer(MutableBuffer::from(vec![u8::MAX; rows / 8 + 1]), rows);
        valid.get_or_insert_with(all_valid).set_bit(row, false);
        T::default()
    };
    let values = (0..rows).map(|row| value(row).unwrap_or_else(|| mark_null(row))).collect();
    (values, valid.map(|mut valid| NullBuffer::new(valid.finish())))
}

/// One side of an operator.
#[derive(Clone, Copy)]
pub enum Operand<'a, T> {
    Column(&'a [T]),
    Constant(T),
}

impl<'a, T: ArrowNativeType> Operand<'a, T> {
    pub fn new(values: &'a [T], constant: bool) -> Self {
        if constant { Self::Constant(values[0]) } else { Self::Column(values) }
    }

    pub fn of(datum: &'a Datum) -> Self {
        Self::new(values(&datum.array), datum.constant)
    }

    #[inline]
    pub fn get(&self, row: usize) -> T {
        match self {
            Self::Column(values) => values[row],
            Self::Constant(value) => *value,
        }
    }
}

/// Applies `operation` row by row; to two constants, once.
pub fn binary<T: Copy, O>(left: Operand<T>, right: Operand<T>, operation: impl Fn(T, T) -> O + Copy) -> Vec<O> {
    match (left, right) {
        (Operand::Column(left), Operand::Column(right)) => zip(left, right, operation),
        (Operand::Column(left), Operand::Constant(b)) => map(left, move |a| operation(a, b)),
        (Operand::Constant(a), Operand::Column(right)) => map(right, move |b| operation(a, b)),
        (Operand::Constant(a), Operand::Constant(b)) => vec![operation(a, b)],
    }
}

vectorized! {
    pub fn map<T: Copy, O, F: Fn(T) -> O>(values: &[T], operation: F) -> Vec<O> {
        let mut out = Vec::with_capacity(values.len());
        for (slot, &value) in out.spare_capacity_mut().iter_mut().zip(values) {
            slot.write(operation(value));
        }
        // SAFETY: the loop wrote one slot for each value.
        unsafe { out.set_len(values.len()) };
        out
    }

    pub fn zip<A: Copy, B: Copy, O, F: Fn(A, B) -> O>(left: &[A], right: &[B], operation: F) -> Vec<O> {
        assert_eq!(left.len(), right.len());
        let mut out = Vec::with_capacity(left.len());
        for ((slot, &a), &b) in out.spare_capacity_mut().iter_mut().zip(left).zip(right) {
            slot.write(operation(a, b));
        }
        // SAFETY: the loop wrote one slot for each pair.
        unsafe { out.set_len(left.len()) };
        out
    }

    /// The values in 64 bits, if all of them fit.
    pub fn narrow(values: &[i128]) -> Option<Vec<i64>> {
        let (mut out, mut excess) = (Vec::with_capacity(values.len()), 0);
        // As pairs of words, since loops over 128-bit integers do not vectorize.
        for (slot, &[low, high]) in out.spare_capacity_mut().iter_mut().zip(bytemuck::cast_slice::<_, [i64; 2]>(values)) {
            excess |= high ^ (low >> 63);
            slot.write(low);
        }
        // SAFETY: the loop wrote one slot for each value.
        unsafe { out.set_len(values.len()) };
        (excess == 0).then_some(out)
    }

    /// The least `n` for which all values lie within plus and minus 2^n.
    pub fn magnitude_bits(values: &[i64]) -> u32 {
        let mut bits = 0;
        for &value in values {
            bits |= value ^ (value >> 63);
        }
        i64::BITS - bits.leading_zeros()
    }

    /// One bit for each value.
    pub fn pack<T: Copy, F: Fn(T) -> bool>(values: &[T], test: F) -> BooleanBuffer {
        let (chunks, rest) = values.as_chunks::<64>();
        let mut words = vec![0u64; chunks.len() + 1];
        for (word, chunk) in words.iter_mut().zip(chunks) {
            *word = pack_word(|lane| test(chunk[lane]));
        }
        words[chunks.len()] = rest.iter().rev().fold(0, |word, &value| word << 1 | u64::from(test(value)));
        BooleanBuffer::new(words.into(), 0, values.len())
    }

    /// One bit for each pair.
    pub fn pack_pairs<T: Copy, F: Fn(T, T) -> bool>(left: &[T], right: &[T], test: F) -> BooleanBuffer {
        let ((chunks, rest), (other_chunks, other_rest)) = (left.as_chunks::<64>(), right.as_chunks::<64>());
        let mut words = vec![0u64; chunks.len() + 1];
        for ((word, a), b) in words.iter_mut().zip(chunks).zip(other_chunks) {
            *word = pack_word(|lane| test(a[lane], b[lane]));
        }
        let pairs = rest.iter().zip(other_rest);
        words[chunks.len()] = pairs.rev().fold(0, |word, (&a, &b)| word << 1 | u64::from(test(a, b)));
        BooleanBuffer::new(words.into(), 0, left.len())
    }
}

/// Tests go to bytes first and to bits afterwards, because compilers vectorize each step but not the two as one.
#[inline(always)]
fn pack_word(test: impl Fn(usize) -> bool) -> u64 {
    let mut bytes = [0u8; 64];
    for (lane, byte) in bytes.iter_mut().enumerate() {
        *byte = u8::from(test(lane)).wrapping_neg();
    }
    let [a, b, c, d] = bytemuck::cast::<_, [[u8; 16]; 4]>(bytes);
    top_bits(a) | top_bits(b) << 16 | top_bits(c) << 32 | top_bits(d) << 48
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn top_bits(bytes: [u8; 16]) -> u64 {
    // SAFETY: every x86-64 processor has SSE2.
    u64::from(unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(bytes)) } as u16)
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn top_bits(bytes: [u8; 16]) -> u64 {
    let gather = |half: u64| (half & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56;
    let whole = u128::from_le_bytes(bytes);
    gather(whole as u64) | gather((whole >> 64) as u64) << 8
}
