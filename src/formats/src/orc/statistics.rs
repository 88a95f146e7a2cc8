//! The minimum, maximum and counts that ORC keeps for each stride of rows, each stripe and the file.

use std::cmp::Ordering;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray};
use arrow::datatypes::Float64Type;
use common::{HiveType, Value, text};
use orc_rust::proto::*;

use crate::calendar::FIRST_GREGORIAN_DAY;

/// A stripe's minimum and maximum, where they can be trusted. `java_version` is that of a Java writer, which lists the
/// faults that have been fixed.
pub(super) fn bounds(
    statistics: &ColumnStatistics,
    ty: &HiveType,
    java_version: Option<u32>,
    is_hybrid: bool,
) -> Option<(Value, Value)> {
    match *ty {
        _ if statistics.number_of_values() == 0 => None,
        _ if ty.is_integer() => {
            let integers = statistics.int_statistics.as_ref()?;
            Some((Value::Int(integers.minimum?), Value::Int(integers.maximum?)))
        }
        HiveType::Date => {
            let dates = statistics.date_statistics.as_ref()?;
            let min = dates.minimum.filter(|&day| !is_hybrid || day >= FIRST_GREGORIAN_DAY)?;
            Some((Value::Int(min.into()), Value::Int(dates.maximum?.into())))
        }
        HiveType::String | HiveType::Varchar(_) if java_version != Some(0) => {
            let strings = statistics.string_statistics.as_ref()?;
            Some((Value::Text(strings.minimum.clone()?), Value::Text(strings.maximum.clone()?)))
        }
        HiveType::Decimal(precision, scale) if java_version != Some(6) => {
            let decimals = statistics.decimal_statistics.as_ref()?;
            let value = |text: &Option<String>| {
                text::parse_decimal(text.as_ref()?.as_bytes(), precision, scale).map(Value::Wide)
            };
            Some((value(&decimals.minimum)?, value(&decimals.maximum)?))
        }
        _ => None,
    }
}

/// Statistics that are being gathered.
#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub values: u64,
    pub has_null: bool,
    range: Option<(Value, Value)>,
    /// Of integers, of true values, or of lengths.
    pub sum: i128,
    /// Readers tell from it whether there is a NaN.
    float_sum: f64,
}

impl Tally {
    fn widen(&mut self, min: Value, max: Value) {
        self.range = Some(match self.range.take() {
            Some((low, high)) => (low.min(min), high.max(max)),
            None => (min, max),
        });
    }

    pub fn add_integers<T: Copy + Ord + Into<i128>>(&mut self, values: &[T]) {
        if let Some(&first) = values.first() {
            let (min, max) = values.iter().fold((first, first), |(min, max), &value| (min.min(value), max.max(value)));
            self.widen(Value::Wide(min.into()), Value::Wide(max.into()));
            self.sum = values.iter().fold(self.sum, |sum, &value| sum.wrapping_add(value.into()));
        }
    }

    pub fn add_floats(&mut self, doubles: &ArrayRef) {
        let values = doubles.as_primitive::<Float64Type>().values();
        let start = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        let (min, max, sum) = values.iter().fold(start, |(min, max, sum), &it| (it.min(min), it.max(max), sum + it));
        if !doubles.is_empty() {
            self.widen(Value::Float(min), Value::Float(max));
            self.float_sum += sum;
        }
    }

    pub fn add_strings(&mut self, strings: &StringViewArray) {
        let views = strings.views();
        // The first four bytes settle most comparisons, and equal views most of the rest.
        let prefix = |row: usize| ((views[row] >> 32) as u32).swap_bytes();
        let (least, most) =
            (0..views.len()).fold((u32::MAX, 0), |(least, most), row| (prefix(row).min(least), prefix(row).max(most)));
        let extreme = |wanted: u32, order: Ordering| {
            let beats = |row: usize, best: usize| {
                views[row] != views[best] && strings.value(row).cmp(strings.value(best)) == order
            };
            let best = (0..views.len())
                .filter(|&row| prefix(row) == wanted)
                .reduce(|best, row| if beats(row, best) { row } else { best });
            best.map(|row| Value::Text(strings.value(row).into()))
        };
        if let (Some(min), Some(max)) = (extreme(least, Ordering::Less), extreme(most, Ordering::Greater)) {
            self.widen(min, max);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.values += other.values;
        self.has_null |= other.has_null;
        self.sum = self.sum.wrapping_add(other.sum);
        self.float_sum += other.float_sum;
        if let Some((min, max)) = other.range.clone() {
            self.widen(min, max);
        }
    }

    pub fn message(&self, ty: &HiveType) -> ColumnStatistics {
        let mut message = ColumnStatistics {
            number_of_values: Some(self.values),
            has_null: Some(self.has_null),
            ..Default::default()
        };
        let sum = self.sum.try_into().ok();
        match *ty {
            HiveType::Boolean => message.bucket_statistics = Some(BucketStatistics { count: vec![self.sum as u64] }),
            HiveType::Binary => message.binary_statistics = Some(BinaryStatistics { sum }),
            HiveType::Float | HiveType::Double => {
                let (minimum, maximum) = self.ends(Value::as_float);
                message.double_statistics = Some(DoubleStatistics { minimum, maximum, sum: Some(self.float_sum) });
            }
            HiveType::Date => {
                let (minimum, maximum) = self.ends(|day| Some(day.as_wide()? as i32));
                message.date_statistics = Some(DateStatistics { minimum, maximum });
            }
            HiveType::Timestamp | HiveType::TimestampLocalTz => {
                let (minimum_utc, maximum_utc) = self.ends(|nanos| Some(nanos.as_wide()?.div_euclid(1_000_000) as i64));
                message.timestamp_statistics =
                    Some(TimestampStatistics { minimum_utc, maximum_utc, ..Default::default() });
            }
            HiveType::Decimal(..) => {
                let (minimum, maximum) = self.ends(|value| text::primitive_text(value, ty, &jiff::tz::TimeZone::UTC));
                message.decimal_statistics = Some(DecimalStatistics { minimum, maximum, sum: None });
            }
            _ if ty.is_integer() => {
                let (minimum, maximum) = self.ends(|value| Some(value.as_wide()? as i64));
                message.int_statistics = Some(IntegerStatistics { minimum, maximum, sum });
            }
            _ if ty.is_text() => {
                let (minimum, maximum) = self.ends(|value| Some(value.as_text()?.to_owned()));
                message.string_statistics = Some(StringStatistics { minimum, maximum, sum, ..Default::default() });
            }
            _ => {}
        }
        message
    }

    fn ends<T>(&self, convert: impl Fn(&Value) -> Option<T>) -> (Option<T>, Option<T>) {
        self.range.as_ref().map_or((None, None), |(min, max)| (convert(min), convert(max)))
    }
}
