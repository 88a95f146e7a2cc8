//! The fields of a date or time, and rounding down to one of them.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::{Date32Type, Int32Type};
use common::text::{civil_from_days, days_from_civil, parse_timestamp, split_nanos, write_date};
use common::{HiveType, NANOS_PER_DAY, NANOS_PER_SECOND, Result};

use super::{Moments, expect_moment};
use crate::library::java::dates::calendar::{iso_week, weekday, weekday_from_sunday};
use crate::library::output::texts;
use crate::library::truncate::trunc_number;
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["year"],
        "year(date)",
        "The year of a date, or the years of an interval.",
        ("year('2024-03-09')", "2024"),
        |call| month_part(call, |months| months / 12, |days| civil_from_days(days).0),
    ),
    Scalar::new(
        &["quarter"],
        "quarter(date)",
        "The quarter of the year, from 1 to 4.",
        ("quarter('2024-05-09')", "2"),
        |call| date_part(call, |days| (civil_from_days(days).1 as i32 + 2) / 3),
    ),
    Scalar::new(
        &["month"],
        "month(date)",
        "The month from 1 to 12, or the months of an interval beyond its years.",
        ("month('2024-03-09')", "3"),
        |call| month_part(call, |months| months % 12, |days| civil_from_days(days).1 as i32),
    ),
    Scalar::new(
        &["weekofyear"],
        "weekofyear(date)",
        "The ISO week: weeks start on Monday, and week 1 has the year's first Thursday.",
        ("weekofyear('2021-01-01')", "53"),
        |call| date_part(call, |days| iso_week(days).1),
    ),
    Scalar::new(
        &["day", "dayofmonth"],
        "day(date)",
        "The day of the month, or the days of an interval.",
        ("day('2024-03-09')", "9"),
        day,
    ),
    Scalar::new(
        &["dayofweek"],
        "dayofweek(date)",
        "The day of the week: 1 for Sunday, up to 7 for Saturday.",
        ("dayofweek('2024-03-09')", "7"),
        |call| date_part(call, weekday_from_sunday),
    ),
    Scalar::new(
        &["hour"],
        "hour(time)",
        "The hour of a timestamp, a time of day or an interval.",
        ("hour('2024-03-09 17:45:30')", "17"),
        time_part::<3600, 24>,
    ),
    Scalar::new(
        &["minute"],
        "minute(time)",
        "The minute of a timestamp, a time of day or an interval.",
        ("minute('17:45:30')", "45"),
        time_part::<60, 60>,
    ),
    Scalar::new(
        &["second"],
        "second(time)",
        "The whole second of a timestamp, a time of day or an interval.",
        ("second('2024-03-09 17:45:30.9')", "30"),
        time_part::<1, 60>,
    ),
    Scalar::new(
        &["to_date"],
        "to_date(timestamp)",
        "The date of a timestamp or text.",
        ("to_date('2024-03-09 17:45:30')", "2024-03-09"),
        |call| call.signature(&[Param::Date], 1).and_then(|()| Kernel::rewrite(call.args[0].clone())),
    ),
    Scalar::new(
        &["trunc"],
        "trunc(date, unit), trunc(number[, places])",
        "The first day of the date's MONTH (MON, MM), QUARTER (Q) or YEAR (YYYY, YY), as text. \
         Or the number without the digits after that many places.",
        ("trunc('2024-05-09', 'Q')", "2024-04-01"),
        trunc,
    ),
    Scalar::new(
        &["floor_year"],
        "floor_year(timestamp)",
        "The start of the year; also FLOOR(timestamp TO YEAR).",
        ("floor_year(timestamp '2024-05-09 17:45:30')", "2024-01-01 00:00:00"),
        |call| floor_days(call, |days| first_day(days, 12)),
    ),
    Scalar::new(
        &["floor_quarter"],
        "floor_quarter(timestamp)",
        "The start of the quarter.",
        ("floor_quarter(timestamp '2024-05-09 17:45:30')", "2024-04-01 00:00:00"),
        |call| floor_days(call, |days| first_day(days, 3)),
    ),
    Scalar::new(
        &["floor_month"],
        "floor_month(timestamp)",
        "The start of the month.",
        ("floor_month(timestamp '2024-05-09 17:45:30')", "2024-05-01 00:00:00"),
        |call| floor_days(call, |days| first_day(days, 1)),
    ),
    Scalar::new(
        &["floor_week"],
        "floor_week(timestamp)",
        "The start of the week's Monday.",
        ("floor_week(timestamp '2024-05-09 17:45:30')", "2024-05-06 00:00:00"),
        |call| floor_days(call, |days| days.wrapping_sub(weekday(days) - 1)),
    ),
    Scalar::new(
        &["floor_day"],
        "floor_day(timestamp)",
        "The start of the day.",
        ("floor_day(timestamp '2024-05-09 17:45:30')", "2024-05-09 00:00:00"),
        |call| floor_days(call, |days| days),
    ),
    Scalar::new(
        &["floor_hour"],
        "floor_hour(timestamp)",
        "The start of the hour.",
        ("floor_hour(timestamp '2024-05-09 17:45:30')", "2024-05-09 17:00:00"),
        floor_seconds::<3600>,
    ),
    Scalar::new(
        &["floor_minute"],
        "floor_minute(timestamp)",
        "The start of the minute.",
        ("floor_minute(timestamp '2024-05-09 17:45:30')", "2024-05-09 17:45:00"),
        floor_seconds::<60>,
    ),
    Scalar::new(
        &["floor_second"],
        "floor_second(timestamp)",
        "The timestamp without its fraction.",
        ("floor_second(timestamp '2024-05-09 17:45:30.5')", "2024-05-09 17:45:30"),
        floor_seconds::<1>,
    ),
    Scalar::new(
        &["tumbling_window"],
        "tumbling_window(timestamp, interval[, origin])",
        "The start of the window that holds the timestamp, when windows of this length follow each other from the \
         origin, or from 1970.",
        ("tumbling_window(timestamp '2024-05-09 17:49:30', interval '15' minute)", "2024-05-09 17:45:00"),
        tumbling_window,
    ),
];

fn takes(call: &Call, ty: &HiveType) -> bool {
    matches!(&call.args[..], [only] if only.ty == *ty)
}

fn date_part(call: &mut Call, part: impl Fn(i32) -> i32 + Copy + Send + Sync + 'static) -> Result<Kernel> {
    call.signature(&[Param::Date], 1)?;
    Kernel::new(HiveType::Int, move |args| {
        Ok(Arc::new(args.array(0).as_primitive::<Date32Type>().unary::<_, Int32Type>(part)))
    })
}

fn month_part(
    call: &mut Call,
    of_interval: fn(i32) -> i32,
    of_date: impl Fn(i32) -> i32 + Copy + Send + Sync + 'static,
) -> Result<Kernel> {
    if !takes(call, &HiveType::IntervalYearMonth) {
        return date_part(call, of_date);
    }
    Kernel::new(HiveType::Int, move |args| {
        let months = args.int(0);
        Ok(args.ints(|row| months.get(row).map(of_interval)))
    })
}

fn interval_part(seconds_each: i128, limit: i128) -> Result<Kernel> {
    Kernel::new(HiveType::Int, move |args| {
        let intervals = args.nanos(0);
        Ok(args.ints(|row| Some((intervals.get(row)? / (seconds_each * NANOS_PER_SECOND) % limit) as i32)))
    })
}

fn day(call: &mut Call) -> Result<Kernel> {
    if takes(call, &HiveType::IntervalDayTime) {
        return interval_part(86_400, i128::MAX);
    }
    date_part(call, |days| civil_from_days(days).2 as i32)
}

fn time_part<const SECONDS_EACH: i64, const LIMIT: i64>(call: &mut Call) -> Result<Kernel> {
    if takes(call, &HiveType::IntervalDayTime) {
        return interval_part(SECONDS_EACH.into(), LIMIT.into());
    }
    call.arity(1..=1)?;
    expect_moment(call, 0)?;
    Kernel::new(HiveType::Int, |args| {
        let moments = Moments::of(args, 0);
        let time_alone = |row| match &moments {
            Moments::Text(values) => parse_timestamp(format!("1970-01-01 {}", values.get(row)?.trim()).as_bytes())
                .filter(|_| values.get(row).is_some_and(|text| text.contains(':'))),
            Moments::Timestamps(_) => None,
        };
        Ok(args.ints(|row| {
            let nanos = split_nanos(moments.get(row).or_else(|| time_alone(row))?).1;
            Some((nanos / (SECONDS_EACH * 1_000_000_000) % LIMIT) as i32)
        }))
    })
}

/// The first day of the period that holds a day, when the year is cut into periods of so many months.
fn first_day(days: i32, months: u32) -> i32 {
    let (year, month, _) = civil_from_days(days);
    days_from_civil(year, month - (month - 1) % months, 1)
}

/// As in Hive, a TIMESTAMP WITH LOCAL TIME ZONE is rounded in UTC.
fn floor(call: &mut Call, round: impl Fn(i128) -> i128 + Copy + Send + Sync + 'static) -> Result<Kernel> {
    if !takes(call, &HiveType::TimestampLocalTz) {
        call.signature(&[Param::Timestamp], 1)?;
    }
    Kernel::new(call.ty(0).clone(), move |args| {
        let values = args.nanos(0);
        Ok(args.timestamps(|row| values.get(row).map(round)))
    })
}

fn floor_days(call: &mut Call, round: fn(i32) -> i32) -> Result<Kernel> {
    floor(call, move |nanos| i128::from(round(split_nanos(nanos).0)) * NANOS_PER_DAY)
}

fn floor_seconds<const SECONDS: i64>(call: &mut Call) -> Result<Kernel> {
    floor(call, |nanos| nanos - i128::from(split_nanos(nanos).1 % (SECONDS * 1_000_000_000)))
}

fn tumbling_window(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Timestamp, Param::Any, Param::Timestamp], 2)?;
    if *call.ty(1) != HiveType::IntervalDayTime {
        return Err(call.wrong_type(1, "an interval of days, hours, minutes or seconds"));
    }
    Kernel::new(HiveType::Timestamp, |args| {
        let (times, lengths, origins) = (args.nanos(0), args.nanos(1), (args.values.len() > 2).then(|| args.nanos(2)));
        Ok(args.timestamps(|row| {
            let (time, origin) = (times.get(row)?, origins.map_or(Some(0), |it| it.get(row))?);
            Some(time - (time - origin).checked_rem_euclid(lengths.get(row)?)?)
        }))
    })
}

fn trunc(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=2)?;
    if call.ty(0).is_numeric() {
        return trunc_number(call);
    }
    call.signature(&[Param::Date, Param::OnlyText], 2)?;
    Kernel::new(HiveType::String, |args| {
        let (dates, units) = (args.date(0), args.text(1));
        texts(args, |row, out| {
            let months = match units.get(row)? {
                "MONTH" | "MON" | "MM" => 1,
                "QUARTER" | "Q" => 3,
                "YEAR" | "YYYY" | "YY" => 12,
                _ => return None,
            };
            dates.get(row).map(|days| write_date(&mut out.bytes, first_day(days, months)))
        })
    })
}
