//! Moving dates, and the distances between them.

use common::text::{self, civil_from_days, days_from_civil, days_in_month, split_nanos, write_date};
use common::{HiveType, NANOS_PER_DAY, Result};
use jiff::tz::TimeZone;

use super::{Moments, expect_moment};
use crate::library::compiled::Compiled;
use crate::library::java::dates::calendar::{WEEKDAYS, weekday};
use crate::library::java::dates::{Clock, Dialect, Pattern};
use crate::library::output::texts;
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["date_add"],
        "date_add(date, days)",
        "The date so many days later.",
        ("date_add('2024-02-28', 2)", "2024-03-01"),
        |call| shift_days(call, 1),
    ),
    Scalar::new(
        &["date_sub"],
        "date_sub(date, days)",
        "The date so many days earlier.",
        ("date_sub('2024-03-01', 1)", "2024-02-29"),
        |call| shift_days(call, -1),
    ),
    Scalar::new(
        &["datediff"],
        "datediff(end, start)",
        "How many days the first date is after the second. Times are ignored.",
        ("datediff('2024-03-01', '2024-02-01')", "29"),
        datediff,
    ),
    Scalar::new(
        &["add_months"],
        "add_months(date, months[, pattern])",
        "The date so many months later, as text, by default yyyy-MM-dd. The last day of a month stays the last day.",
        ("add_months('2024-02-29', 1)", "2024-03-31"),
        add_months,
    ),
    Scalar::new(
        &["months_between"],
        "months_between(end, start[, rounded])",
        "How many months the first time is after the second. The rest counts in months of 31 days, and has 8 places \
         unless rounded is false.",
        ("months_between('2024-03-31', '2024-01-31')", "2.0"),
        months_between,
    ),
    Scalar::new(
        &["last_day"],
        "last_day(date)",
        "The last day of the date's month, as text.",
        ("last_day('2024-02-10')", "2024-02-29"),
        last_day,
    ),
    Scalar::new(
        &["next_day"],
        "next_day(date, weekday)",
        "The first later date that falls on the weekday, as text. The weekday's first two or three letters will do.",
        ("next_day('2024-03-09', 'TU')", "2024-03-12"),
        next_day,
    ),
];

/// Takes any integer. Hive takes no BIGINT here, but `count(*)` and `datediff` sums often are.
fn expect_count(call: &mut Call, index: usize) -> Result<()> {
    call.expect(index, if *call.ty(index) == HiveType::BigInt { Param::Int } else { Param::OnlyInt })
}

fn shift_days(call: &mut Call, direction: i32) -> Result<Kernel> {
    call.signature(&[Param::Date, Param::Any], 2)?;
    expect_count(call, 1)?;
    Kernel::new(HiveType::Date, move |args| {
        let (dates, days) = (args.date(0), args.int(1));
        Ok(args.dates(|row| dates.get(row)?.checked_add(days.get(row)?.checked_mul(direction)?)))
    })
}

fn datediff(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Date; 2], 2)?;
    Kernel::new(HiveType::Int, |args| {
        let (ends, starts) = (args.date(0), args.date(1));
        Ok(args.ints(|row| Some(ends.get(row)?.wrapping_sub(starts.get(row)?))))
    })
}

fn end_of_month(days: i32) -> i32 {
    let (year, month, _) = civil_from_days(days);
    days_from_civil(year, month, days_in_month(year, month))
}

fn add_months(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::Any, Param::OnlyText], 2)?;
    expect_moment(call, 0)?;
    expect_count(call, 1)?;
    let utc = Clock::new(TimeZone::UTC);
    let compile = |pattern: &str| Pattern::new(pattern, Dialect::Simple).map(Some);
    let patterns = (call.args.len() > 2).then(|| Compiled::new(call, 2, compile)).transpose()?;
    Kernel::new(HiveType::String, move |args| {
        let (moments, months) = (Moments::of(args, 0), args.int(1));
        let patterns = patterns.as_ref().map(|it| it.rows(args)).transpose()?;
        texts(args, |row, out| {
            let (days, time) = split_nanos(moments.get(row)?);
            let moved = text::add_months(days, months.get(row)?);
            let moved = if days == end_of_month(days) { end_of_month(moved) } else { moved };
            let nanos = i128::from(moved) * NANOS_PER_DAY + i128::from(time);
            match patterns.as_ref().and_then(|patterns| patterns.get(row)) {
                Some(pattern) => pattern.write(&mut out.bytes, nanos, &utc),
                None => write_date(&mut out.bytes, moved),
            }
            Some(())
        })
    })
}

fn months_between(call: &mut Call) -> Result<Kernel> {
    /// The month's number, the day of the month, whether that is its last, and the seconds since the month began.
    fn place(nanos: i128) -> (i64, u32, bool, i64) {
        let (days, time) = split_nanos(nanos);
        let (year, month, day) = civil_from_days(days);
        let seconds = i64::from(day) * 86_400 + time / 1_000_000_000;
        (i64::from(year) * 12 + i64::from(month), day, day == days_in_month(year, month), seconds)
    }
    call.signature(&[Param::Any, Param::Any, Param::Boolean], 2)?;
    (0..2).try_for_each(|index| expect_moment(call, index))?;
    Kernel::new(HiveType::Double, |args| {
        let (ends, starts) = (Moments::of(args, 0), Moments::of(args, 1));
        let rounded = (args.values.len() > 2).then(|| args.boolean(2));
        Ok(args.doubles(|row| {
            let (end, start) = (place(ends.get(row)?), place(starts.get(row)?));
            let is_whole = end.1 == start.1 || (end.2 && start.2);
            let rest = if is_whole { 0.0 } else { (end.3 - start.3) as f64 / (31.0 * 86_400.0) };
            let months = (end.0 - start.0) as f64 + rest;
            Some(if rounded.and_then(|it| it.get(row)).unwrap_or(true) { (months * 1e8).round() / 1e8 } else { months })
        }))
    })
}

fn last_day(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Date], 1)?;
    Kernel::new(HiveType::String, |args| {
        let dates = args.date(0);
        texts(args, |row, out| dates.get(row).map(|days| write_date(&mut out.bytes, end_of_month(days))))
    })
}

fn next_day(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Date, Param::OnlyText], 2)?;
    let weekdays = Compiled::new(call, 1, |name| {
        let is_named = |full: &&str| [&full[..2], &full[..3], full].iter().any(|it| it.eq_ignore_ascii_case(name));
        Ok(WEEKDAYS.iter().position(is_named).map(|place| place as i32 + 1))
    })?;
    Kernel::new(HiveType::String, move |args| {
        let (dates, weekdays) = (args.date(0), weekdays.rows(args)?);
        texts(args, |row, out| {
            let days = dates.get(row)?;
            let next = days.checked_add((weekdays.get(row)? - weekday(days) + 6) % 7 + 1);
            next.map(|next| write_date(&mut out.bytes, next))
        })
    })
}
