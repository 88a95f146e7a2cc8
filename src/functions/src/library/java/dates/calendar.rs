//! Weeks, names, and the calendar that turns from Julian to Gregorian in October 1582.

use common::text::{civil_from_days, days_from_civil};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The modified Julian day of 1970-01-01.
pub const MODIFIED_JULIAN_EPOCH: i64 = 40_587;
/// 1582-10-15.
const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// From March 1 of the Julian year 0 to 1970-01-01.
const JULIAN_EPOCH: i64 = 719_470;

/// Monday is 1 and Sunday 7.
#[inline]
pub fn weekday(days: i32) -> i32 {
    (days.wrapping_add(3)).rem_euclid(7) + 1
}

/// Sunday is 1 and Saturday 7.
#[inline]
pub fn weekday_from_sunday(days: i32) -> i32 {
    weekday(days) % 7 + 1
}

/// The year that a day falls in, and its week there if the year's first seven days are week 1.
fn week_of(day: i32) -> (i32, i32) {
    let year = civil_from_days(day).0;
    (year, day.wrapping_sub(days_from_civil(year, 1, 1)) / 7 + 1)
}

/// The year and number of a week that starts on Monday and belongs to the year of its Thursday.
pub fn iso_week(days: i32) -> (i32, i32) {
    week_of(days.wrapping_add(4 - weekday(days)))
}

/// The year and number of a week that starts on Sunday and belongs to the year of its Saturday.
pub fn american_week(days: i32) -> (i32, i32) {
    week_of(days.wrapping_add(7 - weekday_from_sunday(days)))
}

pub fn hybrid_civil_from_days(days: i32) -> (i32, u32, u32) {
    if days >= FIRST_GREGORIAN_DAY {
        return civil_from_days(days);
    }
    let quarter_days = 4 * (i64::from(days) + JULIAN_EPOCH) + 3;
    let (year, day_of_year) = (quarter_days.div_euclid(1461) as i32, quarter_days.rem_euclid(1461) as u32 / 4);
    let from_march = (5 * day_of_year + 2) / 153;
    (year + i32::from(from_march >= 10), (from_march + 2) % 12 + 1, day_of_year - (153 * from_march + 2) / 5 + 1)
}

pub fn hybrid_days_from_civil(year: i32, month: u32, day: u32) -> i32 {
    let gregorian = days_from_civil(year, month, day);
    if gregorian >= FIRST_GREGORIAN_DAY {
        return gregorian;
    }
    let (year, day_of_year) = (i64::from(year) - i64::from(month <= 2), (153 * ((month + 9) % 12) + 2) / 5 + day - 1);
    (year * 365 + year.div_euclid(4) + i64::from(day_of_year) - JULIAN_EPOCH) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn october_4_comes_right_before_october_15() {
        assert_eq!(hybrid_civil_from_days(FIRST_GREGORIAN_DAY), (1582, 10, 15));
        assert_eq!(hybrid_civil_from_days(FIRST_GREGORIAN_DAY - 1), (1582, 10, 4));
        for days in (-800_000..0).step_by(53) {
            let (year, month, day) = hybrid_civil_from_days(days);
            assert_eq!(hybrid_days_from_civil(year, month, day), days);
        }
    }
}
