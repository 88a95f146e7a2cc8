//! Aggregates whose state is one object of bounded size for each group.

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use common::{Batch, HiveType, Result, Value};

use super::fold::{each_row, grown, taken};
use super::{Accumulator, Bound};

/// The constant arguments of a call, and how they turn a column into one `State` for each group.
pub(super) trait Sketch: Send + 'static {
    type State: Clone + Default + Send;
    /// A batch of the first argument, made ready to be read by row.
    type Input;

    fn prepare(&self, array: &ArrayRef) -> Result<Self::Input>;
    fn add(&self, state: &mut Self::State, input: &Self::Input, row: usize);
    fn export(&self, state: Self::State) -> Value;
    fn merge(&self, state: &mut Self::State, exported: &Value);
    fn finish(&self, state: Self::State) -> Value;
    fn heap_bytes(state: &Self::State) -> usize;

    fn bound(self, result: HiveType, state: HiveType) -> Result<Bound>
    where
        Self: Sized,
    {
        let groups = Groups { sketch: self, states: Vec::new(), heap_bytes: 0, types: [state.clone(), result.clone()] };
        Ok(Bound::new(result, state, groups))
    }
}

struct Groups<S: Sketch> {
    sketch: S,
    states: Vec<S::State>,
    heap_bytes: usize,
    /// Of the states and of the results.
    types: [HiveType; 2],
}

impl<S: Sketch> Groups<S> {
    fn change(
        &mut self,
        array: &ArrayRef,
        groups: Option<&[u32]>,
        count: usize,
        change: impl Fn(&S, &mut S::State, usize),
    ) {
        let (states, nulls): (_, Option<NullBuffer>) =
            (grown(&mut self.states, count, Default::default()), array.logical_nulls());
        each_row(array.len(), nulls.as_ref(), groups, |row, group| {
            self.heap_bytes -= S::heap_bytes(&states[group]);
            change(&self.sketch, &mut states[group], row);
            self.heap_bytes += S::heap_bytes(&states[group]);
        });
    }

    fn take(&mut self, group_count: usize, ty: usize, value: fn(&S, S::State) -> Value) -> ArrayRef {
        self.heap_bytes = 0;
        let states = taken(&mut self.states, group_count, Default::default());
        let values: Vec<_> = states.into_iter().map(|state| value(&self.sketch, state)).collect();
        Value::to_array(&self.types[ty], &values.iter().collect::<Vec<_>>())
    }
}

impl<S: Sketch> Accumulator for Groups<S> {
    fn update(&mut self, args: &Batch, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        let input = self.sketch.prepare(&args.columns[0])?;
        self.change(&args.columns[0], groups, group_count, |sketch, state, row| sketch.add(state, &input, row));
        Ok(())
    }

    fn merge(&mut self, states: &ArrayRef, groups: Option<&[u32]>, group_count: usize) -> Result<()> {
        self.change(states, groups, group_count, |sketch, state, row| {
            sketch.merge(state, &Value::from_array(states, row))
        });
        Ok(())
    }

    fn take_states(&mut self, group_count: usize) -> Result<ArrayRef> {
        Ok(self.take(group_count, 0, S::export))
    }

    fn take_results(&mut self, group_count: usize) -> Result<ArrayRef> {
        Ok(self.take(group_count, 1, S::finish))
    }

    fn memory(&self) -> usize {
        self.states.capacity() * size_of::<S::State>() + self.heap_bytes
    }
}
