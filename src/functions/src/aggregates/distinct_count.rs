//! approx_distinct: a set of hashes while that is small, and then HyperLogLog.

use std::hash::BuildHasher;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::DataType;
use arrow::row::{RowConverter, SortField};
use common::{HiveType, Result, Value};
use foldhash::quality::FixedState;
use hashbrown::HashSet;

use super::Bound;
use super::sketch::Sketch;
use crate::registry::Call;
use crate::vector::{self, with_integer};

const INDEX_BITS: u32 = 14;
const REGISTERS: usize = 1 << INDEX_BITS;
/// So few hashes take less room than the registers, which also tells the two apart when exported.
const EXACT_LIMIT: usize = 2000;

pub(super) fn bind(call: &mut Call) -> Result<Bound> {
    call.arity(1..=1)?;
    DistinctCount.bound(HiveType::BigInt, HiveType::Binary)
}

struct DistinctCount;

/// One of the two is empty.
#[derive(Clone, Default)]
struct Hashes {
    exact: HashSet<u64>,
    /// For each start of a hash, the longest run of zeros that has followed it, plus one.
    registers: Vec<u8>,
}

impl Hashes {
    #[inline]
    fn insert(&mut self, hash: u64) {
        if let Some(register) = self.registers.get_mut((hash >> (64 - INDEX_BITS)) as usize) {
            *register = (*register).max((hash << INDEX_BITS | 1).leading_zeros() as u8 + 1);
        } else if self.exact.insert(hash) && self.exact.len() > EXACT_LIMIT {
            self.use_registers();
        }
    }

    fn use_registers(&mut self) {
        self.registers.resize(REGISTERS, 0);
        std::mem::take(&mut self.exact).into_iter().for_each(|hash| self.insert(hash));
    }

    /// Ertl's estimator, which needs no table of corrections for small counts.
    fn estimate(&self) -> f64 {
        let size = REGISTERS as f64;
        let empty = self.registers.iter().filter(|&&register| register == 0).count() as f64 / size;
        let terms =
            std::iter::successors(Some((empty * empty, 1.0)), |&(power, weight)| Some((power * power, weight * 2.0)));
        let for_empty = empty + terms.take(32).map(|(power, weight)| power * weight).sum::<f64>();
        let for_used: f64 = self.registers.iter().filter(|&&it| it > 0).map(|&it| 0.5f64.powi(it.into())).sum();
        size * size / (2.0 * std::f64::consts::LN_2) / (size * for_empty + for_used)
    }
}

impl Sketch for DistinctCount {
    type State = Hashes;
    type Input = Vec<u64>;

    fn prepare(&self, array: &ArrayRef) -> Result<Vec<u64>> {
        let (array, hasher) = (crate::comparable(array), FixedState::default());
        Ok(match array.data_type() {
            DataType::Utf8View => array.as_string_view().bytes_iter().map(|text| hasher.hash_one(text)).collect(),
            ty => with_integer!(
                ty.primitive_width(),
                T => vector::values::<T>(&array).iter().map(|value| hasher.hash_one(value)).collect(),
                _ => {
                    let rows = RowConverter::new(vec![SortField::new(ty.clone())])?.convert_columns(std::slice::from_ref(&array))?;
                    rows.iter().map(|row| hasher.hash_one(row.data())).collect()
                }
            ),
        })
    }

    #[inline]
    fn add(&self, state: &mut Hashes, hashes: &Vec<u64>, row: usize) {
        state.insert(hashes[row]);
    }

    fn export(&self, mut state: Hashes) -> Value {
        state.registers.extend(state.exact.iter().flat_map(|hash| hash.to_le_bytes()));
        Value::Binary(state.registers)
    }

    fn merge(&self, state: &mut Hashes, exported: &Value) {
        let bytes = exported.as_binary().unwrap_or_default();
        if bytes.len() == REGISTERS {
            state.use_registers();
            state.registers.iter_mut().zip(bytes).for_each(|(register, other)| *register = (*register).max(*other));
        } else {
            bytes.as_chunks().0.iter().for_each(|&hash| state.insert(u64::from_le_bytes(hash)));
        }
    }

    fn finish(&self, state: Hashes) -> Value {
        Value::Int(if state.registers.is_empty() { state.exact.len() as i64 } else { state.estimate().round() as i64 })
    }

    #[inline]
    fn heap_bytes(state: &Hashes) -> usize {
        state.exact.capacity() * (size_of::<u64>() + 1) + state.registers.len()
    }
}
