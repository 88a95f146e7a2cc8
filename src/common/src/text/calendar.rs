//! The proleptic Gregorian calendar as arithmetic on day numbers, and time zones.

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::split_sign;
use crate::{NANOS_PER_DAY, NANOS_PER_SECOND};

const DAYS_PER_ERA: i64 = 146_097;
/// From 0000-03-01 to 1970-01-01. Counting years from March puts the leap day last.
const EPOCH_FROM_MARCH: i64 = 719_468;

/// Days since 1970-01-01.
#[inline]
pub fn days_from_civil(year: i32, month: u32, day: u32) -> i32 {
    let year = i64::from(year) - i64::from(month <= 2);
    let (era, year_of_era) = (year.div_euclid(400), year.rem_euclid(400));
    let day_of_year = i64::from((153 * ((month + 9) % 12) + 2) / 5 + day) - 1;
    let day_of_era = year_of_era * 365 + year_of_era / 4 - year_of_era / 100 + day_of_year;
    (era * DAYS_PER_ERA + day_of_era - EPOCH_FROM_MARCH) as i32
}

/// Year, month and day.
#[inline]
pub fn civil_from_days(days: i32) -> (i32, u32, u32) {
    let days = i64::from(days) + EPOCH_FROM_MARCH;
    let (era, day_of_era) = (days.div_euclid(DAYS_PER_ERA) as i32, days.rem_euclid(DAYS_PER_ERA) as u32);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let from_march = (5 * day_of_year + 2) / 153;
    let month = if from_march < 10 { from_march + 3 } else { from_march - 9 };
    (era * 400 + year_of_era as i32 + i32::from(month <= 2), month, day_of_year - (153 * from_march + 2) / 5 + 1)
}

#[inline]
pub fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// The same day of a later or earlier month, or that month's last day if it is shorter.
#[inline]
pub fn add_months(days: i32, months: i32) -> i32 {
    let (year, month, day) = civil_from_days(days);
    let months = i64::from(year) * 12 + i64::from(month) - 1 + i64::from(months);
    let (year, month) = (months.div_euclid(12) as i32, months.rem_euclid(12) as u32 + 1);
    days_from_civil(year, month, day.min(days_in_month(year, month)))
}

/// A timestamp's day, and the nanoseconds since its midnight.
#[inline]
pub fn split_nanos(nanos: i128) -> (i32, i64) {
    // A day's nanoseconds are a multiple of 2^16, so a shift brings the division down to 64 bits.
    let days = ((nanos >> 16) as i64).div_euclid((NANOS_PER_DAY >> 16) as i64);
    (days as i32, (nanos as i64).wrapping_sub(days.wrapping_mul(NANOS_PER_DAY as i64)))
}

/// A timestamp's seconds since the epoch, rounded down, and the nanoseconds left.
#[inline]
pub fn split_seconds(nanos: i128) -> (i64, u32) {
    let (days, of_day) = split_nanos(nanos);
    (i64::from(days) * 86_400 + of_day / 1_000_000_000, (of_day % 1_000_000_000) as u32)
}

fn nearest_timestamp(nanos: i128) -> Timestamp {
    let seconds = split_seconds(nanos).0.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
    Timestamp::from_second(seconds).expect("clamped to the range")
}

/// What clocks in `zone` show at an instant.
pub fn to_wall_clock(instant: i128, zone: &TimeZone) -> i128 {
    instant.saturating_add(i128::from(zone.to_offset(nearest_timestamp(instant)).seconds()) * NANOS_PER_SECOND)
}

/// When clocks in `zone` show a time. As in Java, a time that is skipped or repeated takes the earlier offset.
pub fn to_instant(wall_clock: i128, zone: &TimeZone) -> i128 {
    let civil = Offset::UTC.to_datetime(nearest_timestamp(wall_clock));
    let (AmbiguousOffset::Unambiguous { offset }
    | AmbiguousOffset::Gap { before: offset, .. }
    | AmbiguousOffset::Fold { before: offset, .. }) = zone.to_ambiguous_timestamp(civil).offset();
    wall_clock.saturating_sub(i128::from(offset.seconds()) * NANOS_PER_SECOND)
}

/// The three-letter names that Java knows and the zone database does not.
const SHORT_ZONE_NAMES: &[(&str, &str)] = &[
    ("ACT", "Australia/Darwin"),
    ("AET", "Australia/Sydney"),
    ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"),
    ("AST", "America/Anchorage"),
    ("BET", "America/Sao_Paulo"),
    ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"),
    ("CNT", "America/St_Johns"),
    ("CST", "America/Chicago"),
    ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"),
    ("ECT", "Europe/Paris"),
    ("IET", "America/Indiana/Indianapolis"),
    ("IST", "Asia/Kolkata"),
    ("JST", "Asia/Tokyo"),
    ("MIT", "Pacific/Apia"),
    ("NET", "Asia/Yerevan"),
    ("NST", "Pacific/Auckland"),
    ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"),
    ("PRT", "America/Puerto_Rico"),
    ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"),
    ("VST", "Asia/Ho_Chi_Minh"),
    ("Z", "UTC"),
];

/// A region such as `Asia/Tokyo`, a short name such as `PST`, or an offset such as `+08:00` or `GMT-8`.
pub fn parse_zone(name: &str) -> Option<TimeZone> {
    let offset = ["GMT", "UTC", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
    if !offset.starts_with(['+', '-']) {
        let region = SHORT_ZONE_NAMES.iter().find(|(short, _)| *short == name).map_or(name, |(_, region)| region);
        return TimeZone::get(region).ok().filter(|zone| !zone.is_unknown());
    }
    let (negative, digits) = split_sign(offset.as_bytes());
    let digits = str::from_utf8(digits).ok()?;
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() > 2 => digits.split_at_checked(digits.len() - 2)?,
        None => (digits, "0"),
    };
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok().filter(|minutes| *minutes < 60)?);
    let seconds = i32::from(hours) * 3600 + i32::from(minutes) * 60;
    Offset::from_seconds(if negative { -seconds } else { seconds }).ok().map(TimeZone::fixed)
}

/// The zone's region, or its offset like `GMT+08:00`.
pub fn zone_name(zone: &TimeZone) -> String {
    zone.iana_name().map(str::to_owned).unwrap_or_else(|| {
        let seconds = zone.to_offset(Timestamp::now()).seconds();
        let minutes = seconds.abs() / 60;
        format!("GMT{}{:02}:{:02}", if seconds < 0 { '-' } else { '+' }, minutes / 60, minutes % 60)
    })
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;
    use jiff::civil::date;

    use super::*;

    #[test]
    fn day_numbers_agree_with_a_calendar_library() {
        for days in (-719_528..2_932_896).step_by(97) {
            let expected = date(1970, 1, 1) + days.days();
            let civil = (i32::from(expected.year()), expected.month() as u32, expected.day() as u32);
            assert_eq!(civil_from_days(days), civil);
            assert_eq!(days_from_civil(civil.0, civil.1, civil.2), days);
            let last_nano = NANOS_PER_DAY - 1;
            assert_eq!(split_nanos(i128::from(days) * NANOS_PER_DAY + last_nano), (days, last_nano as i64));
        }
    }
}
