//! Adding and subtracting dates, timestamps and intervals.

use common::HiveType::{self, *};
use common::text::{self, add_months, parse_decimal, split_nanos, to_instant, to_wall_clock};
use common::{Error, NANOS_PER_DAY, NANOS_PER_SECOND, Result};
use jiff::tz::TimeZone;

use super::Operator;
use super::arithmetic::no_operator;
use crate::registry::{Call, Kernel, Param};

/// `+` or `-` where the arguments are not both numbers.
pub(super) fn bind(call: &mut Call, operator: Operator) -> Result<Kernel> {
    let is_interval = |ty: &HiveType| matches!(ty, IntervalYearMonth | IntervalDayTime);
    let adds = operator == Operator::Add;
    if adds && is_interval(call.ty(0)) && call.ty(1).is_temporal() {
        call.args.swap(0, 1);
    }
    let (left, right) = (call.ty(0).clone(), call.ty(1).clone());
    let sign = if adds { 1 } else { -1 };
    match (&left, &right) {
        _ if is_interval(&left) && left == right => operator.kernel(left),
        (Void, other) | (other, Void) if is_interval(other) || other.is_temporal() => {
            Kernel::rewrite(plan::Expr::null(other.clone()))
        }
        (Date, TinyInt | SmallInt | Int) => {
            call.cast(1, &Int)?;
            operator.kernel(Date)
        }
        (Date, IntervalYearMonth) => Kernel::new(Date, move |args| {
            let (dates, months) = (args.date(0), args.int(1));
            Ok(args.dates(|row| Some(add_months(dates.get(row)?, months.get(row)?.checked_mul(sign)?))))
        }),
        (Timestamp, IntervalYearMonth) => move_by_months(left, sign, None),
        (TimestampLocalTz, IntervalYearMonth) => move_by_months(left, sign, Some(call.env.zone.clone())),
        (Date | Timestamp | TimestampLocalTz, IntervalDayTime) => {
            let ty = if left == Date { Timestamp } else { left };
            call.cast(0, &ty)?;
            operator.kernel(ty)
        }
        _ if !adds && left.is_temporal() && right.is_temporal() => {
            let ty = if [&left, &right].contains(&&TimestampLocalTz) { TimestampLocalTz } else { Timestamp };
            call.cast(0, &ty)?;
            call.cast(1, &ty)?;
            operator.kernel(IntervalDayTime)
        }
        _ => Err(no_operator(call)),
    }
}

/// Months are counted on the wall clock, which for an instant is that of `zone`.
fn move_by_months(ty: HiveType, sign: i32, zone: Option<TimeZone>) -> Result<Kernel> {
    Kernel::new(ty, move |args| {
        let (moments, months) = (args.nanos(0), args.int(1));
        Ok(args.timestamps(|row| {
            let moment = moments.get(row)?;
            let (day, time) = split_nanos(zone.as_ref().map_or(moment, |zone| to_wall_clock(moment, zone)));
            let day = add_months(day, months.get(row)?.checked_mul(sign)?);
            let moved = i128::from(day) * NANOS_PER_DAY + i128::from(time);
            Some(zone.as_ref().map_or(moved, |zone| to_instant(moved, zone)))
        }))
    })
}

/// `INTERVAL (value) unit`.
pub(super) fn interval(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::OnlyText, Param::Text], 2)?;
    let unit = call.required_constant(0)?.as_text().unwrap_or_default().to_ascii_lowercase();
    fn whole(text: &[u8], size: i128) -> Option<i128> {
        Some(i128::from(str::from_utf8(text::trim(text)).ok()?.parse::<i32>().ok()?) * size)
    }
    type Parser = fn(&[u8]) -> Option<i128>;
    let (ty, parse): (_, Parser) = match unit.as_str() {
        "year to month" => (IntervalYearMonth, |text| text::parse_interval_year_month(text).map(i128::from)),
        "year" => (IntervalYearMonth, |text| whole(text, 12).filter(|&months| i32::try_from(months).is_ok())),
        "month" => (IntervalYearMonth, |text| whole(text, 1)),
        "day to second" => (IntervalDayTime, text::parse_interval_day_time),
        "day" => (IntervalDayTime, |text| whole(text, NANOS_PER_DAY)),
        "hour" => (IntervalDayTime, |text| whole(text, 3600 * NANOS_PER_SECOND)),
        "minute" => (IntervalDayTime, |text| whole(text, 60 * NANOS_PER_SECOND)),
        "second" => (IntervalDayTime, |text| parse_decimal(text, 23, 9)),
        _ => return Err(call.wrong(format_args!("{unit} is not a unit of intervals"))),
    };
    let invalid = move |text: &str| format!("'{text}' is not a valid interval of unit {unit}");
    if let Some(text) = call.constant(1).and_then(|value| value.as_text()).filter(|it| parse(it.as_bytes()).is_none()) {
        return Err(call.wrong(invalid(text)));
    }
    let in_months = ty == IntervalYearMonth;
    Kernel::new(ty, move |args| {
        let (texts, mut failure) = (args.text(1), None);
        let mut amount = |row| {
            let text = texts.get(row)?;
            parse(text.as_bytes()).or_else(|| failure.replace(text).and(None))
        };
        let intervals = if in_months { args.ints(|row| Some(amount(row)? as i32)) } else { args.timestamps(amount) };
        failure.map_or(Ok(intervals), |text| Err(Error::execution(invalid(text))))
    })
}
