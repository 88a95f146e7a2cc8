//! Between times, text, counts of seconds and time zones.

use common::settings::functions::FIXED_CURRENT_TIMESTAMP;
use common::text::*;
use common::{Error, HiveType, NANOS_PER_DAY, NANOS_PER_SECOND, Result, Value};
use jiff::tz::TimeZone;
use plan::Expr;

use super::sql_format::SqlFormat;
use super::{Moments, expect_moment};
use crate::library::compiled::Compiled;
use crate::library::java::dates::calendar::hybrid_civil_from_days;
use crate::library::java::dates::{Clock, Dialect, Pattern};
use crate::library::output::texts;
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["current_timestamp"],
        "current_timestamp()",
        "The time at which the statement started, in the session's zone.",
        ("current_timestamp() > timestamp '2020-01-01 00:00:00'", "true"),
        |call| now(call, &HiveType::Timestamp),
    ),
    Scalar::new(
        &["current_date"],
        "current_date()",
        "The date on which the statement started, in the session's zone.",
        ("current_date() = to_date(current_timestamp())", "true"),
        |call| now(call, &HiveType::Date),
    ),
    Scalar::new(
        &["date_format"],
        "date_format(time, pattern)",
        "The time as text, laid out by a Java date pattern. NULL if the pattern is bad.",
        ("date_format('2024-03-09 17:45:30', 'EEE d MMM yyyy, h:mm a')", "Sat 9 Mar 2024, 5:45 PM"),
        date_format,
    ),
    Scalar::new(
        &["from_unixtime"],
        "from_unixtime(seconds[, pattern])",
        "The time so many seconds after 1970 began in UTC, as text in the session's zone.",
        ("from_unixtime(1710000000, 'yyyy-MM')", "2024-03"),
        from_unixtime,
    ),
    Scalar::new(
        &["unix_timestamp"],
        "unix_timestamp([time[, pattern]])",
        "The seconds from the start of 1970 in UTC to a time in the session's zone, or to now. Text is read by the \
         pattern, by default yyyy-MM-dd HH:mm:ss, and gives NULL if it does not fit.",
        ("unix_timestamp('1970-01-02 00:00 +0000', 'yyyy-MM-dd HH:mm Z')", "86400"),
        unix_timestamp,
    ),
    Scalar::new(
        &["to_unix_timestamp"],
        "to_unix_timestamp(time[, pattern])",
        "The same as unix_timestamp with arguments.",
        ("to_unix_timestamp('1970-01-01 01:00 Z', 'yyyy-MM-dd HH:mm X')", "3600"),
        to_unix_timestamp,
    ),
    Scalar::new(
        &["to_epoch_milli"],
        "to_epoch_milli(timestamp)",
        "The milliseconds since 1970 began. A timestamp without a zone is taken to be in UTC.",
        ("to_epoch_milli(timestamp '1970-01-01 00:00:01.5')", "1500"),
        to_epoch_milli,
    ),
    Scalar::new(
        &["from_utc_timestamp"],
        "from_utc_timestamp(timestamp, zone)",
        "What clocks in the zone show when clocks in UTC show the timestamp.",
        ("from_utc_timestamp('2024-03-09 12:00:00', 'Asia/Tokyo')", "2024-03-09 21:00:00"),
        |call| change_zone(call, Clock::wall_clock),
    ),
    Scalar::new(
        &["to_utc_timestamp"],
        "to_utc_timestamp(timestamp, zone)",
        "What clocks in UTC show when clocks in the zone show the timestamp.",
        ("to_utc_timestamp('2024-03-09 12:00:00', 'Asia/Tokyo')", "2024-03-09 03:00:00"),
        |call| change_zone(call, Clock::instant),
    ),
    Scalar::new(
        &["cast_format"],
        "CAST(value AS type FORMAT template)",
        "Converts a date or timestamp to text, or text to one, by an SQL:2016 template. NULL if the text does not fit.",
        ("CAST('9/3/2024' AS date FORMAT 'DD/MM/YYYY')", "2024-03-09"),
        cast_format,
    ),
    Scalar::new(
        &["datetime_legacy_hybrid_calendar"],
        "datetime_legacy_hybrid_calendar(date or timestamp)",
        "How the same day is written in the calendar of Hive 2, which is Julian before October 1582.",
        ("datetime_legacy_hybrid_calendar(date '1000-01-10')", "1000-01-05"),
        legacy_calendar,
    ),
];

const DEFAULT_PATTERN: &str = "yyyy-MM-dd HH:mm:ss";
/// About five million years, which keeps days within 32 bits.
const MAX_SECONDS: u64 = 150_000_000_000_000;

fn started(call: &Call) -> Result<i128> {
    let fixed = call.env.settings.get(&FIXED_CURRENT_TIMESTAMP);
    if fixed.is_empty() {
        return Ok(i128::from(call.env.started.as_millisecond()) * 1_000_000);
    }
    let setting = FIXED_CURRENT_TIMESTAMP.definition.name;
    parse_timestamp_tz(fixed.as_bytes(), &call.env.zone)
        .ok_or_else(|| call.wrong(format_args!("{setting} is '{fixed}', which is not a timestamp")))
}

fn now(call: &mut Call, ty: &HiveType) -> Result<Kernel> {
    call.arity(0..=0)?;
    let wall_clock = Value::Wide(to_wall_clock(started(call)?, &call.env.zone));
    Kernel::rewrite(crate::cast(Expr::literal(wall_clock, HiveType::Timestamp), ty)?)
}

fn date_format(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::OnlyText], 2)?;
    expect_moment(call, 0)?;
    let (dialect, clock) = (Dialect::of(call.env), Clock::new(call.env.zone.clone()));
    let patterns = Compiled::new(call, 1, move |pattern| Pattern::unless_invalid(pattern, dialect))?;
    Kernel::new(HiveType::String, move |args| {
        let (moments, patterns) = (Moments::of(args, 0), patterns.rows(args)?);
        texts(args, |row, out| {
            // By way of the instant, so a time that daylight saving skips moves forward, as in Hive.
            let instant = clock.instant(moments.get(row)?);
            patterns.get(row).map(|it| it.write(&mut out.bytes, instant, &clock))
        })
    })
}

fn from_unixtime(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::BigInt, Param::OnlyText], 1)?;
    let (dialect, clock) = (Dialect::of(call.env), Clock::new(call.env.zone.clone()));
    let patterns = if call.args.len() > 1 {
        Compiled::new(call, 1, move |pattern| Pattern::new(pattern, dialect).map(Some))?
    } else {
        let pattern = if dialect == Dialect::Simple { DEFAULT_PATTERN } else { "uuuu-MM-dd HH:mm:ss" };
        Compiled::Constant(Some(Pattern::new(pattern, dialect)?))
    };
    Kernel::new(HiveType::String, move |args| {
        let (seconds, patterns) = (args.bigint(0), patterns.rows(args)?);
        texts(args, |row, out| {
            let instant =
                i128::from(seconds.get(row).filter(|it| it.unsigned_abs() <= MAX_SECONDS)?) * NANOS_PER_SECOND;
            patterns.get(row).map(|it| it.write(&mut out.bytes, instant, &clock))
        })
    })
}

fn unix_timestamp(call: &mut Call) -> Result<Kernel> {
    if call.args.is_empty() {
        Kernel::rewrite(Expr::bigint(split_seconds(started(call)?).0))
    } else {
        to_unix_timestamp(call)
    }
}

fn to_unix_timestamp(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Any, Param::OnlyText], 1)?;
    let (dialect, clock) = (Dialect::of(call.env), Clock::new(call.env.zone.clone()));
    if !call.ty(0).is_text() {
        let clock = if *call.ty(0) == HiveType::TimestampLocalTz {
            Clock::new(TimeZone::UTC)
        } else {
            call.expect(0, Param::Timestamp).map(|()| clock)?
        };
        return Kernel::new(HiveType::BigInt, move |args| {
            let times = args.nanos(0);
            Ok(args.bigints(|row| Some(split_seconds(clock.instant(times.get(row)?)).0)))
        });
    }
    let patterns = match (call.args.len(), dialect) {
        (2, _) => Compiled::new(call, 1, move |pattern| Pattern::unless_invalid(pattern, dialect))?,
        (_, Dialect::Simple) => Compiled::Constant(Some(Pattern::new(DEFAULT_PATTERN, dialect)?)),
        // Any timestamp with seconds and no zone will do.
        _ => {
            let usual = Pattern::new(DEFAULT_PATTERN, Dialect::Smart)?;
            return Kernel::new(HiveType::BigInt, move |args| {
                let values = args.text(0);
                Ok(args.bigints(|row| {
                    let text = values.get(row)?.as_bytes();
                    let unusual =
                        || parse_timestamp(text).filter(|_| ends_with_seconds(text)).map(|time| clock.instant(time));
                    Some(split_seconds(usual.read_plain(text, &clock).or_else(unusual)?).0)
                }))
            });
        }
    };
    Kernel::new(HiveType::BigInt, move |args| {
        let (values, patterns) = (args.text(0), patterns.rows(args)?);
        Ok(args.bigints(|row| Some(split_seconds(patterns.get(row)?.read_on(values.get(row)?, &clock)?).0)))
    })
}

fn ends_with_seconds(timestamp: &[u8]) -> bool {
    let seconds = trim(timestamp).splitn(3, |byte| *byte == b':').nth(2);
    seconds.is_some_and(|seconds| seconds.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.'))
}

fn to_epoch_milli(call: &mut Call) -> Result<Kernel> {
    call.arity(1..=1)?;
    if *call.ty(0) != HiveType::TimestampLocalTz {
        call.expect(0, Param::Timestamp)?;
    }
    Kernel::new(HiveType::BigInt, |args| {
        let times = args.nanos(0);
        Ok(args.bigints(|row| {
            let (seconds, nanos) = split_seconds(times.get(row)?);
            Some(seconds * 1000 + i64::from(nanos / 1_000_000))
        }))
    })
}

fn change_zone(call: &mut Call, convert: fn(&Clock, i128) -> i128) -> Result<Kernel> {
    call.signature(&[Param::Primitive, Param::Text], 2)?;
    if !call.ty(0).is_text() {
        call.cast(0, &HiveType::Timestamp)?;
    }
    let zones = Compiled::new(call, 1, |name| {
        parse_zone(name)
            .map(|zone| Some(Clock::new(zone)))
            .ok_or_else(|| Error::execution(format!("Unknown time-zone ID: {name}")))
    })?;
    Kernel::new(HiveType::Timestamp, move |args| {
        let (moments, zones) = (Moments::of(args, 0), zones.rows(args)?);
        Ok(args.timestamps(|row| Some(convert(zones.get(row)?, moments.get(row)?))))
    })
}

/// The first argument is a NULL of the type to convert to.
fn cast_format(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Primitive, Param::Primitive, Param::OnlyText], 3)?;
    let (from, to, env) = (call.ty(1).clone(), call.ty(0).clone(), call.env.clone());
    let is_time = |ty: &HiveType| matches!(ty, HiveType::Date | HiveType::Timestamp);
    let (reads, writes) = (is_time(&to) && from.is_text(), to.is_text() && is_time(&from));
    if from == HiveType::Void {
        return Kernel::rewrite(Expr::null(to));
    } else if !reads && !writes {
        let cause = "CAST ... FORMAT converts only between text and dates or timestamps";
        return Err(call.wrong(format_args!("{cause}, not from {from} to {to}")));
    }
    if writes {
        call.cast(1, &HiveType::Timestamp)?;
    }
    let this_year = civil_from_days(split_nanos(started(call)?).0).0;
    let formats = Compiled::new(call, 2, move |template| SqlFormat::new(template, reads, this_year).map(Some))?;
    Kernel::new(to.clone(), move |args| {
        let formats = formats.rows(args)?;
        if reads {
            let values = args.text(1);
            let times = args.timestamps(|row| formats.get(row)?.read(values.get(row)?));
            return crate::cast_array(&times, &HiveType::Timestamp, &to, &env);
        }
        let times = args.nanos(1);
        let written = texts(args, |row, out| {
            times.get(row).zip(formats.get(row)).map(|(time, it)| it.write(&mut out.bytes, time))
        })?;
        crate::cast_array(&written, &HiveType::String, &to, &env)
    })
}

fn legacy_calendar(call: &mut Call) -> Result<Kernel> {
    fn relabel(days: i32) -> i32 {
        let (year, month, day) = hybrid_civil_from_days(days);
        days_from_civil(year, month, day)
    }
    call.arity(1..=1)?;
    if *call.ty(0) == HiveType::Date {
        return Kernel::new(HiveType::Date, |args| {
            let dates = args.date(0);
            Ok(args.dates(|row| dates.get(row).map(relabel)))
        });
    }
    call.expect(0, Param::Timestamp)?;
    Kernel::new(HiveType::Timestamp, |args| {
        let times = args.nanos(0);
        Ok(args.timestamps(|row| {
            let (days, time) = split_nanos(times.get(row)?);
            Some(i128::from(relabel(days)) * NANOS_PER_DAY + i128::from(time))
        }))
    })
}
