//! Hive's two hash codes, which decide the bucket of a row. Files written by Hive depend on every bit of them.

use arrow::array::*;
use arrow::datatypes::DataType;
use common::catalog::BucketVersion;
use common::text::{split_seconds, strip_trailing_zeros, to_instant};
use common::{Environment, HiveType, Result};
use jiff::tz::TimeZone;
use plan::{Expr, ExprKind};

use crate::casts::decimal::wide_values;
use crate::comparable::used_items;
use crate::registry::{Call, Kernel, Param, Scalar};
use crate::vector;

pub(crate) static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["hash"],
        "hash(a, ...)",
        "The hash code of the arguments that bucketing version 1 uses.",
        ("hash('abc')", "96354"),
        |call| bind(call, BucketVersion::V1, 0, None),
    ),
    Scalar::new(
        &["murmur_hash"],
        "murmur_hash(a, ...)",
        "The hash code of the arguments that bucketing version 2 uses.",
        ("murmur_hash('abc')", "-885266671"),
        |call| bind(call, BucketVersion::V2, 0, None),
    ),
];

pub(crate) static INTERNAL: &[Scalar] = &[Scalar::new(
    &["bucket_number"],
    "bucket_number(version, buckets, a, ...)",
    "The bucket of a row, counted from 0.",
    ("bucket_number(1, 4, 7)", "3"),
    |call| {
        call.arity(2..)?;
        (0..2).try_for_each(|index| call.expect(index, Param::OnlyInt))?;
        match (call.required_constant(0)?.as_int(), call.required_constant(1)?.as_int()) {
            (Some(1), Some(buckets @ 1..)) => bind(call, BucketVersion::V1, 2, Some(buckets as u32)),
            (Some(2), Some(buckets @ 1..)) => bind(call, BucketVersion::V2, 2, Some(buckets as u32)),
            _ => Err(call.wrong("the version must be 1 or 2, and there must be a bucket")),
        }
    },
)];

/// Hashes the arguments from `first` on.
fn bind(call: &Call, version: BucketVersion, first: usize, buckets: Option<u32>) -> Result<Kernel> {
    let types: Vec<_> = call.args[first..].iter().map(|arg| arg.ty.clone()).collect();
    let zone = call.env.zone.clone();
    Kernel::new(HiveType::Int, move |args| {
        let columns: Vec<_> = (first..args.values.len()).map(|index| args.array(index)).collect();
        let mut codes = Hasher { version, zone: &zone }.rows(&columns, &types, args.rows);
        if let Some(buckets) = buckets {
            into_buckets(&mut codes, buckets);
        }
        Ok(vector::array(&DataType::Int32, codes, None))
    })
}

/// The expression for the bucket of a row.
pub fn bucket_number(columns: Vec<Expr>, version: BucketVersion, buckets: u32) -> Expr {
    let version = Expr::int(if version == BucketVersion::V1 { 1 } else { 2 });
    let args = [version, Expr::int(buckets as i32)].into_iter().chain(columns).collect();
    Expr { kind: ExprKind::Call { name: "bucket_number".to_owned(), args }, ty: HiveType::Int }
}

/// The bucket of each row of at least one column.
pub fn bucket_numbers(
    columns: &[ArrayRef],
    types: &[HiveType],
    version: BucketVersion,
    buckets: u32,
    env: &Environment,
) -> Result<Int32Array> {
    let mut codes = Hasher { version, zone: &env.zone }.rows(columns, types, columns.first().map_or(0, |it| it.len()));
    into_buckets(&mut codes, buckets);
    Ok(codes.into())
}

fn into_buckets(codes: &mut [i32], buckets: u32) {
    codes.iter_mut().for_each(|code| *code = ((*code & i32::MAX) as u32 % buckets) as i32);
}

/// Java's way of adding one hash code to another.
#[inline]
fn combine(code: i32, next: i32) -> i32 {
    code.wrapping_mul(31).wrapping_add(next)
}

#[inline]
fn fold_halves(bits: i64) -> i32 {
    (bits ^ (bits >> 32)) as i32
}

struct Hasher<'a> {
    version: BucketVersion,
    zone: &'a TimeZone,
}

impl Hasher<'_> {
    fn rows<'t>(&self, columns: &[ArrayRef], types: impl IntoIterator<Item = &'t HiveType>, rows: usize) -> Vec<i32> {
        let codes = columns.iter().zip(types).map(|(column, ty)| self.column(column, ty));
        codes.reduce(|codes, next| vector::zip(&codes, &next, combine)).unwrap_or_else(|| vec![0; rows])
    }

    fn column(&self, array: &ArrayRef, ty: &HiveType) -> Vec<i32> {
        let per_row = |offsets: &[i32], codes: Vec<i32>, add: fn(i32, i32) -> i32| {
            offsets.windows(2).map(|it| codes[it[0] as usize..it[1] as usize].iter().copied().fold(0, add)).collect()
        };
        let mut codes: Vec<i32> = match ty {
            HiveType::Void => vec![0; array.len()],
            HiveType::Boolean => array.as_boolean().values().iter().map(i32::from).collect(),
            HiveType::TinyInt => vector::map(vector::values::<i8>(array), i32::from),
            HiveType::Array(item) => {
                let (offsets, items) = used_items(array.as_list::<i32>().offsets(), array.as_list::<i32>().values());
                per_row(&offsets, self.column(&items, item), combine)
            }
            HiveType::Map(key, value) => {
                let (offsets, entries) = used_items(array.as_map().offsets(), array.as_map().entries());
                let [keys, values] =
                    [(0, key), (1, value)].map(|(i, ty)| self.column(entries.as_struct().column(i), ty));
                per_row(&offsets, vector::zip(&keys, &values, |key, value| key ^ value), i32::wrapping_add)
            }
            HiveType::Struct(fields) => {
                self.rows(array.as_struct().columns(), fields.iter().map(|it| &it.ty), array.len())
            }
            // All members but the chosen one are NULL, and add nothing.
            HiveType::Union(members) => {
                let codes = array.as_struct().columns()[1..].iter().zip(members).map(|(it, ty)| self.column(it, ty));
                codes.fold(vec![0; array.len()], |sum, next| vector::zip(&sum, &next, i32::wrapping_add))
            }
            _ if self.version == BucketVersion::V1 => self.java_codes(array, ty),
            _ => self.murmur_codes(array, ty),
        };
        if let Some(nulls) = array.nulls() {
            (!nulls.inner()).set_indices().for_each(|row| codes[row] = 0);
        }
        codes
    }

    fn java_codes(&self, array: &ArrayRef, ty: &HiveType) -> Vec<i32> {
        let of_bytes =
            |start| move |bytes: &[u8]| bytes.iter().fold(start, |code, &byte| combine(code, (byte as i8).into()));
        let each_wide = |code: &dyn Fn(i128) -> i32| wide_values(array).iter().map(|&value| code(value)).collect();
        match *ty {
            HiveType::SmallInt => vector::map(vector::values::<i16>(array), i32::from),
            HiveType::BigInt | HiveType::Double => vector::map(vector::values(array), fold_halves),
            HiveType::String => array.as_string_view().bytes_iter().map(of_bytes(0)).collect(),
            HiveType::Varchar(_) | HiveType::Char(_) => array.as_string_view().bytes_iter().map(of_bytes(1)).collect(),
            HiveType::Binary => array.as_binary_view().bytes_iter().map(of_bytes(1)).collect(),
            HiveType::Decimal(_, scale) => each_wide(&|unscaled| big_decimal_code(unscaled, scale)),
            HiveType::Timestamp => each_wide(&|nanos| instant_code(to_instant(nanos, self.zone))),
            HiveType::TimestampLocalTz => each_wide(&instant_code),
            HiveType::IntervalDayTime => each_wide(&|nanos| {
                let (seconds, nanos) = (nanos / common::NANOS_PER_SECOND, nanos % common::NANOS_PER_SECOND);
                let parts = [fold_halves(seconds as i64), nanos as i32];
                parts.into_iter().fold(17i32, |code, part| code.wrapping_mul(37).wrapping_add(part))
            }),
            _ => vector::values(array).to_vec(),
        }
    }

    fn murmur_codes(&self, array: &ArrayRef, ty: &HiveType) -> Vec<i32> {
        match ty {
            HiveType::SmallInt => vector::map(vector::values(array), |value: i16| murmur3(&value.to_be_bytes())),
            HiveType::BigInt => vector::map(vector::values(array), |value: i64| murmur3(&value.to_be_bytes())),
            // Hive takes the bits for an integer, and hashes that integer as a floating-point number again.
            HiveType::Float => vector::map(vector::values(array), |bits: i32| murmur3(&(bits as f32).to_be_bytes())),
            HiveType::Double => vector::map(vector::values(array), |bits: i64| murmur3(&(bits as f64).to_be_bytes())),
            HiveType::Binary => array.as_binary_view().bytes_iter().map(murmur3).collect(),
            &HiveType::Decimal(_, scale) => wide_values(array).iter().map(|&it| murmur_decimal(it, scale)).collect(),
            HiveType::Timestamp => wide_values(array).iter().map(|&nanos| murmur_timestamp(nanos)).collect(),
            _ if ty.is_text() => array.as_string_view().bytes_iter().map(murmur3).collect(),
            _ => vector::map(&self.java_codes(array, ty), |code| murmur3(&code.to_be_bytes())),
        }
    }
}

fn big_decimal_code(unscaled: i128, scale: u8) -> i32 {
    let (unscaled, scale) = strip_trailing_zeros(unscaled, scale);
    let words = [96, 64, 32, 0].map(|shift| (unscaled.unsigned_abs() >> shift) as i32);
    combine(words.into_iter().fold(0, combine).wrapping_mul(unscaled.signum() as i32), scale.into())
}

fn instant_code(nanos: i128) -> i32 {
    let (seconds, nanos) = split_seconds(nanos);
    fold_halves(seconds << 30 | i64::from(nanos))
}

/// Hashes the digits without trailing zeros, as the fewest bytes of two's complement.
fn murmur_decimal(unscaled: i128, scale: u8) -> i32 {
    let digits = strip_trailing_zeros(unscaled, scale).0;
    let spare_bits = (digits ^ digits >> 127).leading_zeros() - 1;
    murmur3(&digits.to_be_bytes()[spare_bits as usize / 8..])
}

/// Hashes Hive's serialized form: 31 bits of seconds and a flag for more, then the fraction with its digits reversed,
/// complemented if the other bits of the seconds follow.
fn murmur_timestamp(nanos: i128) -> i32 {
    let (seconds, nanos) = split_seconds(nanos);
    let reversed = (0..9).fold(0, |reversed, place| reversed * 10 + i64::from(nanos / 10u32.pow(place) % 10));
    let rest = match (seconds >> 31, reversed) {
        (0, 0) => &[][..],
        (0, _) => &[reversed],
        (high, _) => &[!reversed, high],
    };
    let mut bytes = (seconds as u32 & i32::MAX as u32 | u32::from(!rest.is_empty()) << 31).to_be_bytes().to_vec();
    for &number in rest {
        // Hadoop's variable-length integer.
        if (-112..=127).contains(&number) {
            bytes.push(number as u8);
        } else {
            let magnitude = number ^ number >> 63;
            let significant = &magnitude.to_be_bytes()[magnitude.leading_zeros() as usize / 8..];
            bytes.push((if number < 0 { -120 } else { -112 } - significant.len() as i32) as u8);
            bytes.extend(significant);
        }
    }
    murmur3(&bytes)
}

/// Murmur3 for 32 bits, with Hive's seed, and with its habit of sign-extending the last bytes.
#[inline(always)]
fn murmur3(bytes: &[u8]) -> i32 {
    let scramble = |block: u32| block.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
    let (blocks, tail) = bytes.as_chunks::<4>();
    let mut hash = 104_729u32;
    for &block in blocks {
        hash = (hash ^ scramble(u32::from_le_bytes(block))).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64);
    }
    let last = tail.iter().enumerate().fold(0, |block, (place, &byte)| block ^ (byte as i8 as u32) << (8 * place));
    hash ^= scramble(last) ^ bytes.len() as u32;
    hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    (hash ^ hash >> 16) as i32
}
