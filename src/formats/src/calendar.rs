//! Times as older Java programs wrote them.
//!
//! Hive before version 3 counted days in the hybrid calendar, which is Julian before 15 October 1582, and converted
//! between zones with a library that knows no offsets from before 1900. To give back the date that was written, a
//! reader must make the same mistakes.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use arrow::datatypes::{Date32Type, Decimal128Type};
use common::{NANOS_PER_DAY, NANOS_PER_SECOND, NANOS_TYPE, text};
use jiff::Timestamp;
use jiff::tz::TimeZone;

/// 1582-10-15, from which day on both calendars agree.
pub(crate) const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// The Julian day number of 1970-01-01.
pub(crate) const EPOCH_JULIAN_DAY: i32 = 2_440_588;
const YEAR_1900: i128 = -25_567 * NANOS_PER_DAY;

/// The proleptic day with the same year, month and day as a day of the hybrid calendar.
fn proleptic_day(hybrid: i32) -> i32 {
    if hybrid >= FIRST_GREGORIAN_DAY {
        return hybrid;
    }
    // Julian years from 1 March repeat every four years, and their months every five.
    let days = i64::from(hybrid) + 719_470;
    let year = (4 * days + 3).div_euclid(1461);
    let day_of_year = days - (1461 * year).div_euclid(4);
    text::days_from_civil(year as i32, 3, 1) + day_of_year as i32
}

/// How a file's dates and timestamps were made from those that its writer was given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock {
    pub hybrid_dates: bool,
    pub hybrid_timestamps: bool,
    /// Timestamps were moved from this zone to UTC.
    pub zone: Option<TimeZone>,
    /// Before 1900, that was done by the zone's modern standard offset.
    pub legacy_offsets: bool,
}

impl Clock {
    pub fn dates(&self, days: ArrayRef) -> ArrayRef {
        let values = days.as_primitive::<Date32Type>();
        if self.hybrid_dates && values.values().iter().fold(false, |any, &day| any | (day < FIRST_GREGORIAN_DAY)) {
            return Arc::new(values.unary::<_, Date32Type>(proleptic_day));
        }
        days
    }

    pub fn timestamps(&self, nanos: ArrayRef) -> ArrayRef {
        const FIRST_GREGORIAN: i128 = FIRST_GREGORIAN_DAY as i128 * NANOS_PER_DAY;
        let values = nanos.as_primitive::<Decimal128Type>();
        let zone = self.zone.as_ref().filter(|zone| !is_utc(zone));
        if zone.is_none() && !(self.hybrid_timestamps && values.values().iter().any(|&it| it < FIRST_GREGORIAN)) {
            return nanos;
        }
        let standard = zone.filter(|_| self.legacy_offsets).map(standard_offset);
        let written = |stored: i128| {
            let local = match (zone, standard) {
                (_, Some(offset)) if stored < YEAR_1900 => stored + offset,
                (Some(zone), _) => text::to_wall_clock(stored, zone),
                (None, _) => stored,
            };
            if !self.hybrid_timestamps || local >= FIRST_GREGORIAN {
                return local;
            }
            let (day, time) = text::split_nanos(local);
            i128::from(proleptic_day(day)) * NANOS_PER_DAY + i128::from(time)
        };
        Arc::new(values.unary::<_, Decimal128Type>(written).with_data_type(NANOS_TYPE))
    }
}

pub(crate) fn is_utc(zone: &TimeZone) -> bool {
    matches!(zone.iana_name(), Some("UTC" | "Etc/UTC" | "GMT" | "Etc/GMT"))
        || zone.to_fixed_offset().is_ok_and(|offset| offset.is_zero())
}

/// In nanoseconds: the smaller of a recent winter's and summer's.
fn standard_offset(zone: &TimeZone) -> i128 {
    let offset = |second: i64| zone.to_offset(Timestamp::constant(second, 0)).seconds();
    i128::from(offset(1_704_067_200).min(offset(1_719_792_000))) * NANOS_PER_SECOND
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_writer_used_the_modern_offset_before_1900() {
        let nanos = |text: &str| text::parse_timestamp(text.as_bytes()).unwrap();
        let stored = arrow::array::Decimal128Array::from(vec![nanos("1880-06-01 08:00:00")]).with_data_type(NANOS_TYPE);
        for (legacy_offsets, written) in [(true, "1880-06-01 00:00:00"), (false, "1880-06-01 00:07:02")] {
            let clock = Clock { zone: text::parse_zone("America/Los_Angeles"), legacy_offsets, ..Clock::default() };
            assert_eq!(
                clock.timestamps(Arc::new(stored.clone())).as_primitive::<Decimal128Type>().value(0),
                nanos(written)
            );
        }
    }

    #[test]
    fn hybrid_days_keep_their_names() {
        assert_eq!(proleptic_day(FIRST_GREGORIAN_DAY), text::days_from_civil(1582, 10, 15));
        assert_eq!(proleptic_day(FIRST_GREGORIAN_DAY - 1), text::days_from_civil(1582, 10, 4));
        assert_eq!(proleptic_day(-719_164), text::days_from_civil(1, 1, 1));
    }
}
