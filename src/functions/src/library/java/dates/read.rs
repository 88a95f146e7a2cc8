//! Reads a time by a pattern: first its fields, then the instant that they agree on.

use common::text::{civil_from_days, days_from_civil, days_in_month, split_nanos, to_instant, to_wall_clock};
use common::{NANOS_PER_DAY, NANOS_PER_SECOND};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::calendar::*;
use super::zones::read_zone;
use super::{Clock, Dialect, FIELD_COUNT, Field, Item, MOST_DIGITS, OffsetStyle, Pattern, Width};

/// Keeps the arithmetic on days within 32 bits.
const MAX_YEAR: i64 = 999_999;

#[derive(Clone)]
struct Reading<'a> {
    rest: &'a [u8],
    values: [i64; FIELD_COUNT],
    /// One bit for each field that was read.
    present: u32,
    zone: Option<TimeZone>,
    dialect: Dialect,
}

impl Pattern {
    /// The instant that `text` names; on this clock, unless it names a zone.
    #[inline]
    pub fn read_on(&self, text: &str, clock: &Clock) -> Option<i128> {
        self.read_plain(text.as_bytes(), clock).or_else(|| self.read(text, &clock.zone))
    }

    /// The same, only if the text has every digit in its place and names a time that exists.
    #[inline]
    pub fn read_plain(&self, text: &[u8], clock: &Clock) -> Option<i128> {
        let wall_clock = self.layout.as_ref()?.read(text)?;
        let varies = self.dialect == Dialect::Simple && !clock.is_fixed();
        Some(if varies { later_instant(wall_clock, &clock.zone) } else { clock.instant(wall_clock) })
    }

    /// The same, by the general way alone.
    pub fn read(&self, text: &str, zone: &TimeZone) -> Option<i128> {
        let mut reading =
            Reading { rest: text.as_bytes(), values: [0; FIELD_COUNT], present: 0, zone: None, dialect: self.dialect };
        reading.items(&self.items)?;
        if self.dialect == Dialect::Simple {
            return Some(later_instant(reading.simple_wall_clock()?, reading.zone.as_ref().unwrap_or(zone)));
        }
        let midnight = i128::from(reading.date().filter(|_| reading.rest.is_empty())?) * NANOS_PER_DAY;
        // Without a time, Hive takes the start of the day in the session's zone, whatever zone the text names.
        Some(match reading.hour()? {
            Some(hour) => to_instant(midnight + reading.time(hour)?, reading.zone.as_ref().unwrap_or(zone)),
            None => to_instant(midnight, zone),
        })
    }
}

/// `SimpleDateFormat` reads a time that comes twice, at the end of daylight saving, as the second of the two.
fn later_instant(wall_clock: i128, zone: &TimeZone) -> i128 {
    let first = to_instant(wall_clock, zone);
    let soon = first + NANOS_PER_DAY / 8;
    let second = wall_clock - (to_wall_clock(soon, zone) - soon);
    if to_wall_clock(second, zone) == wall_clock { second } else { first }
}

impl Item {
    fn is_numeric(&self) -> bool {
        matches!(self, Self::Number { .. } | Self::ShortYear(_) | Self::Fraction(_))
    }

    fn fixed_digits(&self) -> Option<usize> {
        match *self {
            Self::Number { least, most, .. } if least == most => Some(least),
            Self::ShortYear(_) => Some(2),
            Self::Fraction(digits) => Some(digits),
            _ => None,
        }
    }
}

impl Reading<'_> {
    fn get(&self, field: Field) -> Option<i64> {
        (self.present >> field as u32 & 1 == 1).then_some(self.values[field as usize])
    }

    fn set(&mut self, field: Field, value: i64) -> Option<()> {
        let agrees = self.dialect == Dialect::Simple || self.get(field).is_none_or(|earlier| earlier == value);
        (self.values[field as usize], self.present) = (value, self.present | 1 << field as u32);
        agrees.then_some(())
    }

    #[inline]
    fn eat(&mut self, text: &str) -> Option<()> {
        let (start, rest) = self.rest.split_at_checked(text.len())?;
        start.eq_ignore_ascii_case(text.as_bytes()).then(|| self.rest = rest)
    }

    /// From `least` to `most` digits, leaving `spare` of a run for the fields that follow it.
    #[inline]
    fn digits(&mut self, least: usize, most: usize, spare: usize) -> Option<i64> {
        let run = self.rest.iter().take(most + spare).take_while(|byte| byte.is_ascii_digit()).count();
        let digits;
        (digits, self.rest) = self.rest.split_at(Some(run.saturating_sub(spare).max(least)).filter(|it| *it <= run)?);
        Some(digits.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0')))
    }

    fn skip_blanks(&mut self) {
        while let [b' ' | b'\t', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    fn items(&mut self, items: &[Item]) -> Option<()> {
        items.iter().enumerate().try_for_each(|(index, item)| self.item(item, &items[index + 1..]))
    }

    fn item(&mut self, item: &Item, following: &[Item]) -> Option<()> {
        let simple = self.dialect == Dialect::Simple;
        if simple && !matches!(item, Item::Text(_)) {
            self.skip_blanks();
        }
        match *item {
            Item::Text(ref text) => self.eat(text),
            Item::Number { field, least, .. } if simple => self.simple_number(field, least, following),
            Item::ShortYear(field) if simple => self.simple_number(field, 2, following),
            Item::Number { field, least, most } => {
                let spare = if least == most { 0 } else { following.iter().map_while(Item::fixed_digits).sum() };
                let negative = field == Field::Year && self.eat("-").is_some();
                // More digits than the pattern has letters need a sign.
                let most = if least >= 4 && self.eat("+").is_none() && !negative { least } else { most };
                let value = self.digits(least, most, spare)?;
                self.set(field, if negative { -value } else { value })
            }
            Item::ShortYear(field) => self.digits(2, 2, 0).and_then(|year| self.set(field, 2000 + year)),
            Item::Fraction(digits) => {
                let fraction = self.digits(digits, digits, 0)?;
                self.set(Field::Nano, fraction * 10_i64.pow(9 - digits as u32))
            }
            Item::Name(field, _) if simple => self.name(field, Width::Full).or_else(|| self.name(field, Width::Short)),
            Item::Name(field, width) => self.name(field, width),
            Item::Offset(style) if !simple || style.zero.is_some() => self.offset(style),
            Item::Offset(_) | Item::ZoneName(_) | Item::ZoneId => {
                read_zone(&mut self.rest, simple).map(|zone| self.zone = Some(zone))
            }
            Item::Optional(ref items) => {
                let before = self.clone();
                if self.items(items).is_none() {
                    *self = before;
                }
                Some(())
            }
            Item::Padded(_, ref item) => {
                self.skip_blanks();
                self.item(item, following)
            }
        }
    }

    /// The number of letters counts only when another number follows at once.
    fn simple_number(&mut self, field: Field, letters: usize, following: &[Item]) -> Option<()> {
        let most = if following.first().is_some_and(Item::is_numeric) { letters.min(MOST_DIGITS) } else { 9 };
        let (sign, before) = (if self.eat("-").is_some() { -1 } else { 1 }, self.rest.len());
        let mut value = sign * self.digits(1, most, 0)?;
        if matches!(field, Field::YearOfEra | Field::WeekYear) && letters <= 2 && before - self.rest.len() == 2 {
            let earliest = i64::from(civil_from_days(split_nanos(Timestamp::now().as_nanosecond()).0).0) - 80;
            value = earliest + (value - earliest).rem_euclid(100);
        }
        self.set(field, value)
    }

    fn name(&mut self, field: Field, width: Width) -> Option<()> {
        let (first, names) = field.names(width);
        let place = names.iter().position(|name| self.eat(width.cut(name)).is_some())?;
        self.set(field, first + place as i64)
    }

    fn offset(&mut self, style: OffsetStyle) -> Option<()> {
        self.eat(style.prefix)?;
        let seconds = if let [sign @ (b'+' | b'-'), rest @ ..] = self.rest {
            self.rest = rest;
            let hours = self.digits(style.hour_digits, 2, 0)?;
            let minutes = self.eat(style.separator).and_then(|()| self.digits(2, 2, 0));
            let minutes = minutes.or((!style.always_minutes).then_some(0)).filter(|it| *it < 60 && hours <= 18)?;
            (hours * 3600 + minutes * 60) * if *sign == b'-' { -1 } else { 1 }
        } else {
            self.eat(&style.zero?[style.prefix.len()..]).map(|()| 0)?
        };
        self.zone = Some(TimeZone::fixed(Offset::from_seconds(seconds as i32).ok()?));
        Some(())
    }

    fn year(&self) -> Option<i64> {
        let of_era = |year| match (self.get(Field::Era), self.dialect) {
            (Some(0), _) => Some(1 - year),
            (None, Dialect::Strict) => None,
            (_, dialect) => (year > 0 || dialect != Dialect::Smart).then_some(year),
        };
        self.get(Field::Year).or_else(|| of_era(self.get(Field::YearOfEra)?))
    }

    fn weekday_from_sunday(&self) -> Option<i64> {
        self.get(Field::WeekdayFromSunday).or(self.get(Field::Weekday).map(|day| day % 7 + 1))
    }

    /// The day, if the fields name one and agree about it.
    fn date(&self) -> Option<i32> {
        let lenient = self.dialect == Dialect::Lenient;
        let days = match (self.year(), self.get(Field::Month).zip(self.get(Field::Day))) {
            (Some(year), Some((month, day))) if lenient => rolled_over(year, month, day, days_from_civil)?,
            (Some(year @ ..=MAX_YEAR), Some((month @ 1..=12, day @ 1..=31))) => {
                let last = days_in_month(year as i32, month as u32).into();
                (day <= last || self.dialect == Dialect::Smart).then_some(())?;
                rolled_over(year, month, day.min(last), days_from_civil)?
            }
            (Some(year), None) if self.get(Field::DayOfYear).is_some() => {
                let days = rolled_over(year, 1, self.get(Field::DayOfYear)?, days_from_civil)?;
                (lenient || i64::from(civil_from_days(days).0) == year).then_some(days)?
            }
            _ if self.get(Field::ModifiedJulianDay).is_some() => {
                rolled_over(1970, 1, self.get(Field::ModifiedJulianDay)? + 1 - MODIFIED_JULIAN_EPOCH, days_from_civil)?
            }
            _ => day_of_week(self.get(Field::WeekYear)?, self.get(Field::WeekOfYear)?, self.weekday_from_sunday()?)?,
        };
        self.weekday_from_sunday().is_none_or(|named| named == i64::from(weekday_from_sunday(days))).then_some(days)
    }

    /// The hour of the day, if the fields tell it; the outer `None` is for one that is out of range.
    fn hour(&self) -> Option<Option<i64>> {
        let within = |value: i64, most| (value <= most || self.dialect == Dialect::Lenient).then_some(value);
        let half_day = match (self.get(Field::HalfDayHour), self.get(Field::HalfDayHourFromOne)) {
            (Some(hour), _) => Some(within(hour, 11)?),
            (_, Some(hour)) => Some(within(hour, 12)? % 12),
            _ => None,
        };
        let afternoon = self.get(Field::Afternoon);
        Some(
            match self.get(Field::Hour).or(self.get(Field::HourFromOne).map(|hour| if hour == 24 { 0 } else { hour })) {
                Some(hour) => Some(afternoon.is_none_or(|half| half == hour / 12).then_some(hour)?),
                None => half_day.zip(afternoon).map(|(hour, half)| hour + 12 * half),
            },
        )
    }

    /// Nanoseconds since midnight.
    fn time(&self, hour: i64) -> Option<i128> {
        let [minute, second, milli, nano] = [Field::Minute, Field::Second, Field::Milli, Field::Nano]
            .map(|field| i128::from(self.get(field).unwrap_or(0)));
        let nanos = ((i128::from(hour) * 60 + minute) * 60 + second) * NANOS_PER_SECOND + milli * 1_000_000 + nano;
        let in_range = match self.dialect {
            Dialect::Simple | Dialect::Lenient => true,
            Dialect::Smart if nanos == NANOS_PER_DAY && hour == 24 => true,
            _ => hour < 24 && minute < 60 && second < 60 && nano < NANOS_PER_SECOND,
        };
        in_range.then_some(nanos)
    }

    /// Missing fields are those of 1970-01-01, and whatever is out of range carries over.
    fn simple_wall_clock(&self) -> Option<i128> {
        let (year, day_of_year) = (self.year().unwrap_or(1970), self.get(Field::DayOfYear));
        let days = match (self.get(Field::WeekYear), self.get(Field::WeekOfYear)) {
            (None, week) if week.is_none() || self.get(Field::Day).is_some() => {
                let month = self.get(Field::Month).filter(|_| day_of_year.is_none()).unwrap_or(1);
                rolled_over(year, month, day_of_year.or(self.get(Field::Day)).unwrap_or(1), hybrid_days_from_civil)?
            }
            (week_year, week) => {
                day_of_week(week_year.unwrap_or(year), week.unwrap_or(1), self.weekday_from_sunday().unwrap_or(1))?
            }
        };
        let wrapped = |field, full| self.get(field).map(|hour| if hour == full { 0 } else { hour });
        let half_day = self.get(Field::HalfDayHour).or(wrapped(Field::HalfDayHourFromOne, 12)).unwrap_or(0);
        let hour = self.get(Field::Hour).or(wrapped(Field::HourFromOne, 24));
        let hour = hour.unwrap_or(half_day + 12 * self.get(Field::Afternoon).unwrap_or(0));
        Some(i128::from(days) * NANOS_PER_DAY + self.time(hour)?)
    }
}

/// The day, with months and days that are out of range carried over.
fn rolled_over(year: i64, month: i64, day: i64, days_of: fn(i32, u32, u32) -> i32) -> Option<i32> {
    let year = Some(year + (month - 1).div_euclid(12)).filter(|year| year.abs() <= MAX_YEAR)?;
    (i64::from(days_of(year as i32, (month - 1).rem_euclid(12) as u32 + 1, 1)) + day - 1).try_into().ok()
}

fn day_of_week(year: i64, week: i64, from_sunday: i64) -> Option<i32> {
    let before_new_year = i64::from(weekday_from_sunday(rolled_over(year, 1, 1, days_from_civil)?)) - 1;
    rolled_over(year, 1, (week - 1) * 7 + from_sunday - before_new_year, days_from_civil)
}
