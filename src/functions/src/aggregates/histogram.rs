//! histogram_numeric and percentile_approx, on Ben-Haim and Tom-Tov's streaming histogram: each value starts as a bin
//! of its own, and whenever there are too many bins the closest neighbours become one.

use arrow::array::{ArrayRef, AsArray, Float64Array};
use common::{Field, HiveType, Result, Value};

use super::Bound;
use super::percentiles::Fractions;
use super::sketch::Sketch;
use crate::math::JavaRandom;
use crate::registry::{Call, Param};

const DEFAULT_BINS: i64 = 10_000;
/// Up to this many bins, values are merged in one by one as in Hive. With more, that would cost too much for each
/// value, so they wait until they are as many as the bins.
const EAGER_BINS: usize = 100;

pub(super) fn bins(call: &mut Call) -> Result<Bound> {
    call.arity(2..=2)?;
    let bin = HiveType::Struct(["x", "y"].map(|name| Field::new(name, HiveType::Double)).to_vec());
    Histogram { limit: limit(call, 1)?, fractions: None }.bound(HiveType::array(bin), HiveType::Binary)
}

pub(super) fn percentile(call: &mut Call) -> Result<Bound> {
    call.arity(2..=3)?;
    let fractions = Fractions::of(call)?;
    let ty = fractions.ty.clone();
    Histogram { limit: limit(call, 2)?, fractions: Some(fractions) }.bound(ty, HiveType::Binary)
}

/// Converts the value, and reads the number of bins.
fn limit(call: &mut Call, index: usize) -> Result<usize> {
    if *call.ty(0) == HiveType::Timestamp { call.cast(0, &HiveType::Double) } else { call.expect(0, Param::Double) }?;
    call.expect_rest(index, Param::Int)?;
    match if index < call.args.len() { call.required_constant(index)?.as_int() } else { Some(DEFAULT_BINS) } {
        Some(bins @ 2..) => Ok(bins as usize),
        _ => Err(call.wrong("there must be at least 2 bins")),
    }
}

struct Histogram {
    limit: usize,
    fractions: Option<Fractions>,
}

#[derive(Clone)]
struct Bins {
    /// Centres and heights.
    bins: Vec<[f64; 2]>,
    /// Chooses among gaps of equal width, with Hive's seed.
    random: JavaRandom,
}

impl Default for Bins {
    fn default() -> Self {
        Self { bins: Vec::new(), random: JavaRandom::new(31183) }
    }
}

impl Bins {
    /// Sorts the bins, and merges them down to `limit`.
    fn settle(&mut self, limit: usize) {
        self.bins.sort_by(|a, b| a[0].total_cmp(&b[0]));
        self.bins.dedup_by(|next, kept| (next[0] == kept[0]).then(|| kept[1] += next[1]).is_some());
        while self.bins.len() > limit {
            if limit <= EAGER_BINS { self.merge_closest() } else { self.merge_many(self.bins.len() - limit) }
        }
    }

    fn gaps(&self) -> Vec<f64> {
        self.bins.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect()
    }

    fn merge_closest(&mut self) {
        let (gaps, mut closest, mut ties) = (self.gaps(), 0, 1.0);
        for (place, &gap) in gaps.iter().enumerate().skip(1) {
            if gap < gaps[closest] {
                (closest, ties) = (place, 1.0);
            } else if gap == gaps[closest] {
                ties += 1.0;
                closest = if self.random.next_double() <= 1.0 / ties { place } else { closest };
            }
        }
        self.bins[closest] = merged(self.bins[closest], self.bins[closest + 1]);
        self.bins.remove(closest + 1);
    }

    /// Closes up to `count` of the narrowest gaps, no two of them next to each other.
    fn merge_many(&mut self, mut count: usize) {
        let gaps = self.gaps();
        let widest = *gaps.clone().select_nth_unstable_by(count - 1, f64::total_cmp).1;
        let (mut read, mut written) = (0, 0);
        while read < self.bins.len() {
            let closes = count > 0 && gaps.get(read).is_some_and(|gap| gap.total_cmp(&widest).is_le());
            self.bins[written] = if closes { merged(self.bins[read], self.bins[read + 1]) } else { self.bins[read] };
            (read, written, count) = (read + 1 + usize::from(closes), written + 1, count - usize::from(closes));
        }
        self.bins.truncate(written);
    }

    /// Interpolates within the bin in which the running height passes `fraction` of the whole.
    fn quantile(&self, fraction: f64) -> f64 {
        let (total, mut below) = (self.bins.iter().map(|bin| bin[1]).sum::<f64>(), 0.0);
        let mut previous = self.bins[0][0];
        for &[centre, height] in &self.bins {
            if (below + height) / total >= fraction {
                return previous + (fraction * total - below) * (centre - previous) / height;
            }
            (below, previous) = (below + height, centre);
        }
        previous
    }
}

fn merged([x1, y1]: [f64; 2], [x2, y2]: [f64; 2]) -> [f64; 2] {
    let height = y1 + y2;
    [x1 * (y1 / height) + x2 / height * y2, height]
}

impl Histogram {
    fn bound_size(&self, state: &mut Bins) {
        if state.bins.len() > if self.limit <= EAGER_BINS { self.limit } else { 2 * self.limit } {
            state.settle(self.limit);
        }
    }
}

impl Sketch for Histogram {
    type State = Bins;
    type Input = Float64Array;

    fn prepare(&self, array: &ArrayRef) -> Result<Float64Array> {
        Ok(array.as_primitive().clone())
    }

    fn add(&self, state: &mut Bins, values: &Float64Array, row: usize) {
        state.bins.push([values.value(row), 1.0]);
        self.bound_size(state);
    }

    fn export(&self, mut state: Bins) -> Value {
        state.settle(self.limit);
        Value::Binary(bytemuck::cast_slice(&state.bins).to_vec())
    }

    fn merge(&self, state: &mut Bins, exported: &Value) {
        let bins = exported.as_binary().unwrap_or_default().chunks_exact(size_of::<[f64; 2]>());
        state.bins.extend(bins.map(bytemuck::pod_read_unaligned::<[f64; 2]>));
        self.bound_size(state);
    }

    fn finish(&self, mut state: Bins) -> Value {
        state.settle(self.limit);
        match &self.fractions {
            _ if state.bins.is_empty() => Value::Null,
            Some(fractions) => fractions.answer(|fraction| state.quantile(fraction)),
            None => Value::List(state.bins.iter().map(|bin| Value::List(bin.map(Value::Float).to_vec())).collect()),
        }
    }

    fn heap_bytes(state: &Bins) -> usize {
        state.bins.capacity() * size_of::<[f64; 2]>()
    }
}
