//! Writes a time by a pattern.

use common::text::{civil_from_days, days_from_civil, split_nanos, zone_name};
use jiff::tz::TimeZone;

use super::calendar::*;
use super::zones::zone_name_at;
use super::{Clock, Dialect, Field, Item, OffsetStyle, Pattern, Width};

/// A wall-clock time, taken apart.
struct Moment<'a> {
    days: i32,
    year: i32,
    month: u32,
    day: u32,
    nanos: i64,
    instant: i128,
    wall_clock: i128,
    zone: &'a TimeZone,
    simple: bool,
}

/// A number that is not negative, with zeros before it up to `least` digits.
#[inline]
pub fn write_padded(out: &mut Vec<u8>, value: u64, least: usize) {
    if least == 2 && value < 100 {
        return out.extend_from_slice(&[b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]);
    }
    let digits = value.checked_ilog10().unwrap_or(0) as usize + 1;
    out.extend(std::iter::repeat_n(b'0', least.saturating_sub(digits)));
    common::text::write_int(out, value as i64);
}

impl Pattern {
    /// Writes what the clock shows at an instant.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, instant: i128, clock: &Clock) {
        let (wall_clock, zone) = (clock.wall_clock(instant), &clock.zone);
        if self.layout.as_ref().and_then(|layout| layout.write(out, wall_clock)).is_some() {
            return;
        }
        let ((days, nanos), simple) = (split_nanos(wall_clock), self.dialect == Dialect::Simple);
        let (year, month, day) = if simple { hybrid_civil_from_days(days) } else { civil_from_days(days) };
        let moment = Moment { days, year, month, day, nanos, instant, wall_clock, zone, simple };
        self.items.iter().for_each(|item| moment.write(out, item));
    }
}

impl Moment<'_> {
    #[inline]
    fn get(&self, field: Field) -> i64 {
        let (seconds, day) = (self.nanos / 1_000_000_000, i64::from(self.day));
        match field {
            Field::Era => i64::from(self.year > 0),
            Field::Year => self.year.into(),
            Field::YearOfEra => if self.year > 0 { self.year } else { 1 - self.year }.into(),
            Field::WeekYear => american_week(self.days).0.into(),
            Field::Quarter => i64::from(self.month + 2) / 3,
            Field::Month => self.month.into(),
            Field::WeekOfYear => american_week(self.days).1.into(),
            Field::WeekOfMonth => (day + 13 - i64::from(weekday_from_sunday(self.days))) / 7,
            Field::DayOfYear => {
                let days_of = if self.simple { hybrid_days_from_civil } else { days_from_civil };
                i64::from(self.days.wrapping_sub(days_of(self.year, 1, 1))) + 1
            }
            Field::Day => day,
            Field::ModifiedJulianDay => i64::from(self.days) + MODIFIED_JULIAN_EPOCH,
            Field::WeekdayOfMonth => (day + 6) / 7,
            Field::DayOfAlignedWeek => (day - 1) % 7 + 1,
            Field::Weekday => weekday(self.days).into(),
            Field::WeekdayFromSunday => weekday_from_sunday(self.days).into(),
            Field::Afternoon => seconds / 43_200,
            Field::Hour => seconds / 3600,
            Field::HourFromOne => (seconds / 3600 + 23) % 24 + 1,
            Field::HalfDayHour => seconds / 3600 % 12,
            Field::HalfDayHourFromOne => (seconds / 3600 + 11) % 12 + 1,
            Field::Minute => seconds / 60 % 60,
            Field::Second => seconds % 60,
            Field::Milli => self.nanos / 1_000_000 % 1000,
            Field::Nano => self.nanos % 1_000_000_000,
            Field::MilliOfDay => self.nanos / 1_000_000,
            Field::NanoOfDay => self.nanos,
        }
    }

    fn write(&self, out: &mut Vec<u8>, item: &Item) {
        match *item {
            Item::Text(ref text) => out.extend(text.bytes()),
            Item::Number { field, least, .. } => {
                let value = self.get(field);
                let is_year = matches!(field, Field::Year | Field::YearOfEra | Field::WeekYear);
                if value < 0 || (is_year && least >= 4 && !self.simple && value >= 10_i64.pow(least as u32)) {
                    out.push(if value < 0 { b'-' } else { b'+' });
                }
                write_padded(out, value.unsigned_abs(), least);
            }
            Item::ShortYear(field) => write_padded(out, self.get(field).unsigned_abs() % 100, 2),
            Item::Name(field, width) => {
                let (first, names) = field.names(width);
                out.extend_from_slice(width.cut(names[(self.get(field) - first) as usize]).as_bytes());
            }
            Item::Fraction(digits) => {
                write_padded(out, self.get(Field::Nano) as u64 / 10_u64.pow(9 - digits as u32), digits)
            }
            Item::Offset(style) => self.write_offset(out, style),
            Item::ZoneName(width) => match zone_name_at(self.zone, self.instant, width == Width::Full) {
                Some(name) => out.extend_from_slice(name.as_bytes()),
                None => {
                    let style =
                        OffsetStyle { prefix: "GMT", hour_digits: 2, separator: ":", always_minutes: true, zero: None };
                    self.write_offset(out, style);
                }
            },
            Item::ZoneId => out.extend_from_slice(zone_name(self.zone).as_bytes()),
            Item::Optional(ref items) => items.iter().for_each(|item| self.write(out, item)),
            Item::Padded(width, ref item) => {
                let start = out.len();
                self.write(out, item);
                out.splice(start..start, std::iter::repeat_n(b' ', width.saturating_sub(out.len() - start)));
            }
        }
    }

    fn write_offset(&self, out: &mut Vec<u8>, style: OffsetStyle) {
        let minutes = (self.wall_clock - self.instant) as i64 / 60_000_000_000;
        if let (0, Some(zero)) = (minutes, style.zero) {
            return out.extend_from_slice(zero.as_bytes());
        }
        out.extend_from_slice(style.prefix.as_bytes());
        out.push(if minutes < 0 { b'-' } else { b'+' });
        write_padded(out, minutes.unsigned_abs() / 60, style.hour_digits);
        if style.always_minutes || (minutes % 60 != 0 && !self.simple) {
            out.extend_from_slice(style.separator.as_bytes());
            write_padded(out, minutes.unsigned_abs() % 60, 2);
        }
    }
}
