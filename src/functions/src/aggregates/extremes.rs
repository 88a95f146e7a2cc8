//! min and max.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::{ArrowNativeTypeOp, DataType};
use common::{Batch, HiveType, Result, Value};

use super::fold::{Seen, each_row, fold, grown, taken, without_nulls};
use super::{Accumulator, Bound, Combination};
use crate::operators::{Comparison, Ordered};
use crate::registry::Call;
use crate::vector::{self, with_native};

/// Keeps the value that `beats` the others.
pub(super) fn bind(call: &mut Call, beats: Comparison) -> Result<Bound> {
    call.arity(1..=1)?;
    let ty = call.ty(0).clone();
    if !has_order(&ty) {
        return Err(call.wrong_type(0, "a type without maps or unions"));
    }
    let better = if beats == Comparison::Less { Ordering::Less } else { Ordering::Greater };
    let store: Box<dyn Store> = match ty.arrow() {
        DataType::Utf8View | DataType::BinaryView => Box::new(Bytes::default()),
        other => with_native!(&other, T => Box::new(Fixed::<T>::default()), _ => Box::new(Values::default())),
    };
    Ok(Bound {
        combination: Combination::Choice(beats),
        ..Bound::new(ty.clone(), ty.clone(), Extreme { store, better, ty })
    })
}

fn has_order(ty: &HiveType) -> bool {
    match ty {
        HiveType::Array(item) => has_order(item),
        HiveType::Struct(fields) => fields.iter().all(|field| has_order(&field.ty)),
        _ => ty.is_primitive(),
    }
}

/// The best value of each group so far. A value replaces another if it compares with it as `better`.
trait Store: Send {
    fn offer(&mut self, array: &ArrayRef, groups: Option<&[u32]>, group_count: usize, better: Ordering);
    fn take(&mut self, ty: &HiveType, group_count: usize) -> ArrayRef;
    fn memory(&self) -> usize;
}

struct Extreme {
    store: Box<dyn Store>,
    better: Ordering,
    ty: HiveType,
}

impl Accumulator for Extreme {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.merge(&args.columns[0], groups, group_count)
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.store.offer(states, groups, group_count, self.better);
        Ok(())
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        Ok(self.store.take(&self.ty, group_count))
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.take_states(group_count)
    }

    fn memory(&self) -> usize {
        self.store.memory()
    }
}

#[derive(Default)]
struct Fixed<T> {
    best: Vec<T>,
    seen: Seen,
}

impl<T: ArrowNativeTypeOp> Store for Fixed<T> {
    fn offer(&mut self, array: &ArrayRef, groups: Option<&[u32]>, group_count: usize, better: Ordering) {
        let worst = match better {
            Ordering::Less => T::MAX_TOTAL_ORDER,
            // In Hive's order no NaN comes before minus infinity.
            _ if T::MIN_TOTAL_ORDER.is_nan() => T::ONE.neg_wrapping().div_wrapping(T::ZERO),
            _ => T::MIN_TOTAL_ORDER,
        };
        let values = without_nulls(vector::values::<T>(array), array.nulls(), worst);
        let best = grown(&mut self.best, group_count, worst);
        let (least, greatest) =
            (|a: T, b: T| if b.less(a) { b } else { a }, |a: T, b: T| if a.less(b) { b } else { a });
        match better {
            Ordering::Less => fold(best, groups, &values, worst, least, least),
            _ => fold(best, groups, &values, worst, greatest, greatest),
        }
        self.seen.mark(array.len(), array.nulls(), groups, group_count);
    }

    fn take(&mut self, ty: &HiveType, group_count: usize) -> ArrayRef {
        vector::array(&ty.arrow(), taken(&mut self.best, group_count, T::ZERO), self.seen.take(group_count))
    }

    fn memory(&self) -> usize {
        self.best.capacity() * size_of::<T>() + self.seen.memory()
    }
}

/// Text or binary values, end to end in one vector that is compacted when half of it is dead.
#[derive(Default)]
struct Bytes {
    best: Vec<Option<Span>>,
    bytes: Vec<u8>,
    live: usize,
}

#[derive(Clone, Copy)]
struct Span {
    /// The first four bytes, big-endian, which settle most comparisons.
    prefix: u32,
    length: u32,
    start: usize,
}

impl Span {
    fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start..][..self.length as usize]
    }
}

impl Store for Bytes {
    fn offer(&mut self, array: &ArrayRef, groups: Option<&[u32]>, group_count: usize, better: Ordering) {
        let array =
            array.as_string_view_opt().map_or_else(|| array.as_binary_view().clone(), |it| it.clone().to_binary_view());
        let best = grown(&mut self.best, group_count, None);
        each_row(array.len(), array.nulls(), groups, |row, group| {
            let prefix = ((array.views()[row] >> 32) as u32).swap_bytes();
            let against = |old: Span| prefix.cmp(&old.prefix).then_with(|| array.value(row).cmp(old.of(&self.bytes)));
            if best[group].is_none_or(|old| against(old) == better) {
                let value = array.value(row);
                let old = best[group].replace(Span { prefix, length: value.len() as u32, start: self.bytes.len() });
                self.live = self.live + value.len() - old.map_or(0, |old| old.length as usize);
                self.bytes.extend_from_slice(value);
            }
        });
        if self.bytes.len() > 2 * self.live + best.len() {
            let old = std::mem::replace(&mut self.bytes, Vec::with_capacity(self.live));
            for span in best.iter_mut().flatten() {
                let value = span.of(&old);
                span.start = self.bytes.len();
                self.bytes.extend_from_slice(value);
            }
        }
    }

    fn take(&mut self, ty: &HiveType, group_count: usize) -> ArrayRef {
        let Self { mut best, bytes, .. } = std::mem::take(self);
        let values = taken(&mut best, group_count, None).into_iter().map(|span| Some(span?.of(&bytes)));
        let array: BinaryViewArray = values.collect();
        if ty.is_text() { Arc::new(array.to_string_view().expect("the bytes came from text")) } else { Arc::new(array) }
    }

    fn memory(&self) -> usize {
        self.best.capacity() * size_of::<Option<Span>>() + self.bytes.capacity()
    }
}

/// Booleans, arrays and structs.
#[derive(Default)]
struct Values {
    best: Vec<Value>,
    /// An estimate of what one value holds on the heap.
    value_bytes: usize,
}

impl Store for Values {
    fn offer(&mut self, array: &ArrayRef, groups: Option<&[u32]>, group_count: usize, better: Ordering) {
        let (array, best) = (crate::comparable(array), grown(&mut self.best, group_count, Value::Null));
        if array.data_type().is_nested() {
            let bytes = common::footprint(&array);
            self.value_bytes = 4 * bytes / array.len().max(1);
        }
        each_row(array.len(), array.logical_nulls().as_ref(), groups, |row, group| {
            let value = Value::from_array(&array, row);
            if best[group].is_null() || value.cmp(&best[group]) == better {
                best[group] = value;
            }
        });
    }

    fn take(&mut self, ty: &HiveType, group_count: usize) -> ArrayRef {
        Value::to_array(ty, &taken(&mut self.best, group_count, Value::Null).iter().collect::<Vec<_>>())
    }

    fn memory(&self) -> usize {
        self.best.capacity() * size_of::<Value>() + self.best.len() * self.value_bytes
    }
}
