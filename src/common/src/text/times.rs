//! Dates, timestamps and intervals.

use std::io::Write;

use jiff::tz::TimeZone;

use super::*;
use crate::{NANOS_PER_DAY, NANOS_PER_SECOND};

#[inline]
fn two_digits(value: u32) -> [u8; 2] {
    [b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]
}

/// `yyyy-MM-dd`.
pub fn write_date(out: &mut Vec<u8>, days: i32) {
    let (year, month, day) = civil_from_days(days);
    if let year @ 0..=9999 = year as u32 {
        out.extend_from_slice([two_digits(year / 100), two_digits(year % 100)].as_flattened());
    } else {
        write!(out, "{year:+05}").expect("a vector takes any write");
    }
    let ([m1, m2], [d1, d2]) = (two_digits(month), two_digits(day));
    out.extend_from_slice(&[b'-', m1, m2, b'-', d1, d2]);
}

/// Writes ` HH:mm:ss`, and returns the nanoseconds that are left.
fn write_clock(out: &mut Vec<u8>, nanos_of_day: i64) -> u32 {
    let seconds = (nanos_of_day / 1_000_000_000) as u32;
    let [[h1, h2], [m1, m2], [s1, s2]] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(two_digits);
    out.extend_from_slice(&[b' ', h1, h2, b':', m1, m2, b':', s1, s2]);
    (nanos_of_day % 1_000_000_000) as u32
}

fn write_fraction(out: &mut Vec<u8>, nanos: u32) {
    let point = out.len();
    write_int(out, 1_000_000_000 + i64::from(nanos));
    out[point] = b'.';
}

/// `yyyy-MM-dd HH:mm:ss`, and a fraction unless it is zero.
pub fn write_timestamp(out: &mut Vec<u8>, nanos: i128) {
    let (days, nanos_of_day) = split_nanos(nanos);
    write_date(out, days);
    let fraction = write_clock(out, nanos_of_day);
    if fraction != 0 {
        write_fraction(out, fraction);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

/// Like `2020-01-02 03:04:05.0 Asia/Tokyo`.
pub fn write_timestamp_tz(out: &mut Vec<u8>, instant: i128, zone: &TimeZone) {
    write_timestamp(out, to_wall_clock(instant, zone));
    out.extend_from_slice(if split_seconds(instant).1 == 0 { b".0 " } else { b" " });
    out.extend_from_slice(zone_name(zone).as_bytes());
}

/// `years-months`.
pub fn write_interval_year_month(out: &mut Vec<u8>, months: i32) {
    let (sign, months) = (if months < 0 { "-" } else { "" }, months.unsigned_abs());
    write!(out, "{sign}{}-{}", months / 12, months % 12).expect("a vector takes any write");
}

/// `days HH:mm:ss.nnnnnnnnn`.
pub fn write_interval_day_time(out: &mut Vec<u8>, nanos: i128) {
    if nanos < 0 {
        out.push(b'-');
    }
    let (days, nanos_of_day) = split_nanos(nanos.abs());
    write_int(out, days.into());
    let fraction = write_clock(out, nanos_of_day);
    write_fraction(out, fraction);
}

/// The text that is still to be read.
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline]
    fn skip(&mut self, byte: u8) -> Option<()> {
        self.0 = self.0.strip_prefix(&[byte])?;
        Some(())
    }

    /// All the digits that follow, if there are from one to `most`.
    #[inline]
    fn number(&mut self, most: usize) -> Option<u32> {
        let (mut value, mut count) = (0u32, 0);
        while let [digit @ b'0'..=b'9', rest @ ..] = self.0 {
            (value, count, self.0) = (value.wrapping_mul(10).wrapping_add(u32::from(digit - b'0')), count + 1, rest);
        }
        (1..=most).contains(&count).then_some(value)
    }

    #[inline]
    fn date(&mut self) -> Option<i32> {
        let year = self.number(4)? as i32;
        self.skip(b'-')?;
        let month = self.number(2)?;
        self.skip(b'-')?;
        let day = self.number(2)?;
        let exists = (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day);
        exists.then(|| days_from_civil(year, month, day))
    }

    /// `H:m[:s[.fraction]]` as nanoseconds. Digits past the ninth are dropped.
    #[inline]
    fn clock(&mut self) -> Option<i64> {
        let hour = self.number(2)?;
        self.skip(b':')?;
        let minute = self.number(2)?;
        let second = if self.skip(b':').is_some() { self.number(2)? } else { 0 };
        let mut nanos = i64::from(hour * 3600 + minute * 60 + second) * 1_000_000_000;
        if self.skip(b'.').is_some() {
            let mut weight = 100_000_000;
            while let [digit @ b'0'..=b'9', rest @ ..] = self.0 {
                (nanos, weight, self.0) = (nanos + i64::from(digit - b'0') * weight, weight / 10, rest);
            }
        }
        (hour < 24 && minute < 60 && second < 60).then_some(nanos)
    }
}

/// A day that exists, as `y-M-d`. Whatever follows it, such as a time, is ignored.
#[inline]
pub fn parse_date(bytes: &[u8]) -> Option<i32> {
    Cursor(trim(bytes)).date()
}

/// A date, an optional time, and the zone that follows them, if any.
#[inline]
fn parse_zoned(bytes: &[u8]) -> Option<(i128, Option<TimeZone>)> {
    let mut cursor = Cursor(trim(bytes));
    let mut nanos = i128::from(cursor.date()?) * NANOS_PER_DAY;
    if let [b' ' | b'T', b'0'..=b'9', ..] = cursor.0 {
        cursor.0 = &cursor.0[1..];
        nanos += i128::from(cursor.clock()?);
    }
    if cursor.0.is_empty() {
        return Some((nanos, None));
    }
    Some((nanos, Some(parse_zone(str::from_utf8(trim(cursor.0)).ok()?)?)))
}

/// A date and an optional time after a space or `T`. A zone after them is dropped.
#[inline]
pub fn parse_timestamp(bytes: &[u8]) -> Option<i128> {
    Some(parse_zoned(bytes)?.0)
}

/// An instant; text that names no zone is in `zone`.
pub fn parse_timestamp_tz(bytes: &[u8], zone: &TimeZone) -> Option<i128> {
    let (wall_clock, named) = parse_zoned(bytes)?;
    Some(to_instant(wall_clock, named.as_ref().unwrap_or(zone)))
}

/// `[-]years-months`, as months.
pub fn parse_interval_year_month(bytes: &[u8]) -> Option<i32> {
    let (negative, text) = split_sign(trim(bytes));
    let mut cursor = Cursor(text);
    let years = cursor.number(9)?;
    cursor.skip(b'-')?;
    let months = cursor.number(2).filter(|months| *months < 12 && cursor.0.is_empty())?;
    let total = i64::from(years) * 12 + i64::from(months);
    (if negative { -total } else { total }).try_into().ok()
}

/// `[-]days H:m:s[.fraction]`, as nanoseconds.
pub fn parse_interval_day_time(bytes: &[u8]) -> Option<i128> {
    let (negative, text) = split_sign(trim(bytes));
    let mut cursor = Cursor(text);
    let days = cursor.number(9)?;
    cursor.skip(b' ')?;
    let total = i128::from(days) * 86_400 * NANOS_PER_SECOND + i128::from(cursor.clock()?);
    cursor.0.is_empty().then_some(if negative { -total } else { total })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timestamps_read_loosely_and_print_one_way() {
        let reprint = |text: &str| parse_timestamp(text.as_bytes()).map(|t| written(|out| write_timestamp(out, t)));
        for (text, expected) in [
            (" 2020-1-2 ", "2020-01-02 00:00:00"),
            ("0001-01-01T03:04", "0001-01-01 03:04:00"),
            ("1969-12-31 23:59:59.1200000009", "1969-12-31 23:59:59.12"),
            ("9999-12-31 23:59:59Z", "9999-12-31 23:59:59"),
        ] {
            assert_eq!(reprint(text).as_deref(), Some(expected));
        }
        assert_eq!(["2021-02-29", "2020-01-01 24:00:00", "2020-01-01 x", "20200101"].map(reprint), [const { None }; 4]);
    }

    #[test]
    fn an_instant_prints_in_the_given_zone() {
        let zone = parse_zone("Asia/Tokyo").unwrap();
        let instant = parse_timestamp_tz(b"2020-01-01 00:00:00 GMT-1", &zone).unwrap();
        assert_eq!(written(|out| write_timestamp_tz(out, instant, &zone)), "2020-01-01 10:00:00.0 Asia/Tokyo");
    }
}
