//! Partitions, peers and frames, as ranges of rows.

use std::cell::OnceCell;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, BooleanBufferBuilder};
use common::{Batch, HiveType, NANOS_PER_SECOND, Result};
use plan::{Frame, FrameBound, SortKey};

use crate::casts::decimal::{power, wide_values};
use crate::operators::{Comparison, Ordered, compare};
use crate::registry::Datum;
use crate::vector;

/// How a batch, which is not empty, falls into partitions, and those into groups of peers: rows that tie in the order.
pub(super) struct Layout<'a> {
    /// Where each partition starts, and where the last ends.
    partitions: Vec<u32>,
    /// The same for groups of peers. Most functions never ask.
    peers: OnceCell<Vec<u32>>,
    order_by: &'a [SortKey],
    keys: Batch,
}

/// The ranges between neighbouring bounds.
fn ranges(bounds: &[u32]) -> impl Iterator<Item = Range<u32>> {
    bounds.windows(2).map(|pair| pair[0]..pair[1])
}

/// How far a bound lies after the current row, unless it is unbounded.
pub(super) fn distance(bound: FrameBound) -> Option<i128> {
    match bound {
        FrameBound::Preceding(distance) => Some(-i128::from(distance)),
        FrameBound::CurrentRow => Some(0),
        FrameBound::Following(distance) => Some(distance.into()),
        FrameBound::UnboundedPreceding | FrameBound::UnboundedFollowing => None,
    }
}

/// The edges of `rows` for a bound that counts rows, or is unbounded.
pub(super) fn counted_edges(
    bound: FrameBound,
    is_end: bool,
    rows: Range<u32>,
    partition: Range<u32>,
) -> impl Iterator<Item = u32> {
    const FAR: i128 = 1 << 40;
    let distance = distance(bound).unwrap_or(if bound == FrameBound::UnboundedPreceding { -FAR } else { FAR });
    let shift = distance.clamp(-FAR, FAR) as i64 + i64::from(is_end);
    rows.map(move |row| (i64::from(row) + shift).max(partition.start.into()).min(partition.end.into()) as u32)
}

/// Frames from their edges. One that would end before it starts is empty.
pub(super) fn between(starts: Vec<u32>, ends: Vec<u32>) -> Vec<Range<u32>> {
    starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect()
}

impl<'a> Layout<'a> {
    pub fn new(partition_starts: &[u32], order_by: &'a [SortKey], keys: Batch) -> Self {
        let mut partitions = [&[0], partition_starts, &[keys.rows as u32]].concat();
        partitions.dedup();
        Self { partitions, peers: OnceCell::new(), order_by, keys }
    }

    pub fn partitions(&self) -> impl Iterator<Item = Range<u32>> {
        ranges(&self.partitions)
    }

    /// Each group of peers, after its partition.
    pub fn peers(&self) -> Result<impl Iterator<Item = (Range<u32>, Range<u32>)>> {
        if self.peers.get().is_none() {
            let found = self.find_peers()?;
            self.peers.get_or_init(|| found);
        }
        let mut partition = 0;
        Ok(ranges(self.peers.get_or_init(Vec::new)).map(move |peers| {
            partition += usize::from(peers.start == self.partitions[partition + 1]);
            (self.partitions[partition]..self.partitions[partition + 1], peers)
        }))
    }

    fn find_peers(&self) -> Result<Vec<u32>> {
        let gaps = self.keys.rows - 1;
        let mut breaks = BooleanBufferBuilder::new(gaps);
        breaks.append_n(gaps, false);
        self.partitions[1..self.partitions.len() - 1]
            .iter()
            .for_each(|&start| breaks.set_bit(start as usize - 1, true));
        let mut breaks = breaks.finish();
        for key in &self.keys.columns {
            let [earlier, later] = [0, 1].map(|offset| Datum::column(key.slice(offset, gaps)));
            let [a, b] =
                [&earlier, &later].map(|it| it.nulls(gaps).map_or(vector::filled(true, gaps), |it| it.into_inner()));
            let differs = &compare(Comparison::NotEqual, &earlier, &later, gaps)? & &a;
            breaks = &breaks | &(&differs | &(&a ^ &b));
        }
        Ok([0].into_iter().chain(breaks.set_indices_u32().map(|gap| gap + 1)).chain([gaps as u32 + 1]).collect())
    }

    /// The rows of each row's frame. Neither starts nor ends ever decrease, and no frame ends before it starts.
    pub fn frames(&self, frame: &Frame) -> Result<Vec<Range<u32>>> {
        Ok(between(self.edges(frame, frame.start, false)?, self.edges(frame, frame.end, true)?))
    }

    /// For each row, its frame's first row, or if `is_end` the row after its last.
    fn edges(&self, frame: &Frame, bound: FrameBound, is_end: bool) -> Result<Vec<u32>> {
        let mut edges = Vec::with_capacity(self.keys.rows);
        let Some(distance) = distance(bound).filter(|_| frame.range) else {
            for partition in self.partitions() {
                edges.extend(counted_edges(bound, is_end, partition.clone(), partition));
            }
            return Ok(edges);
        };
        let ruler = self.order_by.first().filter(|_| distance != 0);
        let ruler = ruler.and_then(|key| Ruler::new(&self.keys.columns[0], key, distance));
        let mut edge = 0;
        for (partition, peers) in self.peers()? {
            match &ruler {
                Some(ruler) if ruler.key.is_valid(peers.start as usize) => {
                    edge = edge.max(partition.start);
                    while edge < partition.end && ruler.precedes_edge(edge as usize, peers.start as usize) {
                        edge += 1;
                    }
                }
                _ => edge = if is_end || distance > 0 { peers.end } else { peers.start },
            }
            edges.resize(peers.end as usize, edge);
        }
        Ok(edges)
    }
}

/// Measures the distance between rows by their sort key: numbers, dates in days, timestamps in seconds.
///
/// A row at exactly a bound's distance counts as being on the current row's side of it. So, as in Hive and unlike in
/// standard SQL, it is left out of a frame that ends `n PRECEDING` or starts `n FOLLOWING`.
pub(super) struct Ruler<'a> {
    key: &'a ArrayRef,
    /// Whether the first row lies before the place at a distance from the second.
    pub precedes: Box<dyn Fn(usize, usize) -> bool + 'a>,
}

impl<'a> Ruler<'a> {
    /// `None` for types without distances. Hive then takes any frame to reach just over the peers.
    pub fn new(key: &'a ArrayRef, order: &SortKey, distance: i128) -> Option<Self> {
        fn test<'a, T: Ordered>(
            values: impl AsRef<[T]> + 'a,
            moved: impl Fn(T) -> T + 'a,
            descending: bool,
            inclusive: bool,
        ) -> Box<dyn Fn(usize, usize) -> bool + 'a> {
            Box::new(move |row, current| {
                let (value, place) = (values.as_ref()[row], moved(values.as_ref()[current]));
                (if descending { place.less(value) } else { value.less(place) }) || (inclusive && value.same(place))
            })
        }
        let inclusive = distance > 0;
        let (descending, distance) = (order.descending, if order.descending { -distance } else { distance });
        let exact = |unit: i128, slack: i128| {
            let reach = distance.saturating_mul(unit).saturating_add(distance.signum() * slack);
            test(wide_values(key), move |value| value.saturating_add(reach), descending, inclusive)
        };
        let moved = move |value: f64| value + distance as f64;
        let precedes = match &order.expr.ty {
            HiveType::Double => test(vector::values::<f64>(key), moved, descending, inclusive),
            HiveType::Float => test(vector::map(vector::values::<f32>(key), f64::from), moved, descending, inclusive),
            // Hive drops the fraction of the distance between two decimals.
            HiveType::Decimal(_, scale) => exact(power(*scale), power(*scale) - 1),
            HiveType::Timestamp | HiveType::TimestampLocalTz => exact(NANOS_PER_SECOND, 0),
            ty if ty.is_integer() || *ty == HiveType::Date => exact(1, 0),
            _ => return None,
        };
        Some(Self { key, precedes })
    }

    /// NULLs are infinitely far away, on the side on which they were sorted.
    fn precedes_edge(&self, row: usize, current: usize) -> bool {
        if self.key.is_null(row) { row < current } else { (self.precedes)(row, current) }
    }
}
