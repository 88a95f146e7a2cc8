//! The SQL:2016 templates of `CAST(... FORMAT 'YYYY-MM-DD HH24:MI')`.

use common::text::{civil_from_days, days_from_civil, days_in_month, split_nanos};
use common::{Error, NANOS_PER_DAY, NANOS_PER_SECOND, Result};

use crate::library::java::dates::calendar::{MONTHS, WEEKDAYS, iso_week, weekday, weekday_from_sunday};
use crate::library::java::dates::write_padded;

const MAX_TEMPLATE_BYTES: usize = 100;
const SEPARATORS: &[u8] = b"-./,';: ";
/// The length of September and of Wednesday, to which whole names are padded.
const LONGEST_NAME: usize = 9;

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Year,
    /// A year whose century is the one that brings it nearest to now.
    RoundYear,
    IsoYear,
    Quarter,
    Month,
    MonthName,
    IsoWeek,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    Weekday,
    IsoWeekday,
    WeekdayName,
    Hour,
    HalfDayHour,
    Afternoon,
    Minute,
    Second,
    SecondOfDay,
    Fraction,
    ZoneHour,
    ZoneMinute,
}

/// Each token with its field and width, longer ones before those that they start with.
#[rustfmt::skip]
const TOKENS: &[(&str, Field, usize)] = {
    use Field::*;
    &[
        ("YYYY", Year, 4), ("YYY", Year, 3), ("YY", Year, 2), ("Y", Year, 1), ("RRRR", RoundYear, 4), ("RR", RoundYear, 2),
        ("IYYY", IsoYear, 4), ("IYY", IsoYear, 3), ("IY", IsoYear, 2), ("IW", IsoWeek, 2), ("ID", IsoWeekday, 1),
        ("I", IsoYear, 1), ("Q", Quarter, 1), ("MM", Month, 2), ("MONTH", MonthName, LONGEST_NAME), ("MON", MonthName, 3),
        ("WW", WeekOfYear, 2), ("W", WeekOfMonth, 1), ("DDD", DayOfYear, 3), ("DD", Day, 2),
        ("DAY", WeekdayName, LONGEST_NAME), ("DY", WeekdayName, 3), ("D", Weekday, 1),
        ("HH24", Hour, 2), ("HH12", HalfDayHour, 2), ("HH", HalfDayHour, 2), ("MI", Minute, 2),
        ("SSSSS", SecondOfDay, 5), ("SS", Second, 2),
        ("FF1", Fraction, 1), ("FF2", Fraction, 2), ("FF3", Fraction, 3), ("FF4", Fraction, 4), ("FF5", Fraction, 5),
        ("FF6", Fraction, 6), ("FF7", Fraction, 7), ("FF8", Fraction, 8), ("FF9", Fraction, 9), ("FF", Fraction, 9),
        ("A.M.", Afternoon, 4), ("P.M.", Afternoon, 4), ("AM", Afternoon, 2), ("PM", Afternoon, 2),
        ("TZH", ZoneHour, 2), ("TZM", ZoneMinute, 2),
    ]
};

struct Token {
    field: Field,
    width: usize,
    /// As the user spelt it: names follow its letter case.
    spelling: String,
    /// After FM: no zeros or spaces to fill the width.
    unfilled: bool,
}

enum Item {
    Token(Token),
    Separators(String),
    Text(String),
}

pub struct SqlFormat {
    items: Vec<Item>,
    /// After FX: text must have the template's very separators and widths.
    exact: bool,
    this_year: i32,
}

fn strip_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

fn split_separators(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|byte| SEPARATORS.contains(byte)).count())
}

impl SqlFormat {
    pub fn new(template: &str, for_reading: bool, this_year: i32) -> Result<Self> {
        let mut format = Self { items: Vec::new(), exact: false, this_year };
        let fault = format.read_template(template).err().or_else(|| format.fault(for_reading).map(str::to_owned));
        fault.map_or(Ok(format), |cause| Err(Error::execution(format!("Invalid date template '{template}': {cause}"))))
    }

    fn read_template(&mut self, mut rest: &str) -> Result<(), String> {
        if rest.is_empty() || rest.len() > MAX_TEMPLATE_BYTES {
            return Err(format!("it must have from 1 to {MAX_TEMPLATE_BYTES} characters"));
        }
        let mut unfilled = false;
        while !rest.is_empty() {
            let token = TOKENS.iter().find(|(name, ..)| strip_ignoring_case(rest, name).is_some());
            let (separators, after_separators) = split_separators(rest);
            if let Some(&(name, field, width)) = token {
                let (spelling, unfilled) = (rest[..name.len()].to_owned(), std::mem::take(&mut unfilled));
                self.items.push(Item::Token(Token { field, width, spelling, unfilled }));
                rest = &rest[name.len()..];
            } else if let Some(after) = strip_ignoring_case(rest, "FM") {
                (unfilled, rest) = (true, after);
            } else if let Some(after) = strip_ignoring_case(rest, "FX") {
                (self.exact, rest) = (true, after);
            } else if rest.starts_with(['T', 't', 'Z', 'z']) {
                self.items.push(Item::Text(rest[..1].to_ascii_uppercase()));
                rest = &rest[1..];
            } else if let Some(quoted) = rest.strip_prefix('"') {
                let is_end = |&(at, _): &(usize, &str)| !quoted[..at].ends_with('\\');
                let (end, _) = quoted.match_indices('"').find(is_end).ok_or("a double quote is not closed")?;
                self.items.push(Item::Text(quoted[..end].replace("\\\"", "\"")));
                rest = &quoted[end + 1..];
            } else if !separators.is_empty() {
                self.items.push(Item::Separators(separators.to_owned()));
                rest = after_separators;
            } else {
                return Err(format!("it has no token at '{rest}'"));
            }
        }
        Ok(())
    }

    /// Why the tokens cannot be read, or written, together.
    fn fault(&self, for_reading: bool) -> Option<&'static str> {
        use Field::*;
        let count = |fields: &[Field]| {
            self.items.iter().filter(|item| matches!(item, Item::Token(token) if fields.contains(&token.field))).count()
        };
        if !for_reading {
            return (count(&[ZoneHour, ZoneMinute]) > 0).then_some("a timestamp has no zone to write");
        }
        let calendar = [&[Year, RoundYear][..], &[Month, MonthName], &[Day], &[DayOfYear]].map(count);
        let iso = [&[IsoYear][..], &[IsoWeek], &[IsoWeekday, WeekdayName]].map(count);
        let clock = [&[Hour, HalfDayHour][..], &[Minute], &[Second], &[Afternoon]].map(count);
        if count(&[Quarter, WeekOfYear, WeekOfMonth, Weekday]) > 0 {
            Some("Q, WW, W and D can only be written")
        } else if !matches!((calendar, iso), ([1, 1, 1, 0] | [1, 0, 0, 1], [0, 0, 0]) | ([0, 0, 0, 0], [1, 1, 1])) {
            Some("it needs a year with a month and day, a year with a day of the year, or an ISO year, week and day")
        } else if clock.iter().any(|count| *count > 1 || (*count > 0 && self.has(SecondOfDay))) {
            Some("it gives a part of the time twice")
        } else {
            (self.has(Hour) && self.has(Afternoon)).then_some("HH24 does not go with AM or PM")
        }
    }

    fn has(&self, field: Field) -> bool {
        self.items.iter().any(|item| matches!(item, Item::Token(token) if token.field == field))
    }

    pub fn write(&self, out: &mut Vec<u8>, timestamp: i128) {
        for item in &self.items {
            match item {
                Item::Token(token) => token.write(out, timestamp),
                Item::Separators(text) | Item::Text(text) => out.extend_from_slice(text.as_bytes()),
            }
        }
    }

    pub fn read(&self, text: &str) -> Option<i128> {
        let (mut rest, mut values) = (text, [None; Field::ZoneMinute as usize + 1]);
        for item in &self.items {
            rest = match item {
                Item::Text(wanted) => strip_ignoring_case(rest, wanted)?,
                Item::Separators(wanted) if self.exact => rest.strip_prefix(wanted)?,
                Item::Separators(_) => Some(split_separators(rest)).filter(|(found, _)| !found.is_empty())?.1,
                Item::Token(token) => {
                    let (value, rest) = token.read(rest, self.exact && !token.unfilled, self.this_year)?;
                    values[token.field as usize] = Some(value);
                    rest
                }
            };
        }
        rest.is_empty().then(|| resolve(|field| values[field as usize]))?
    }
}

fn resolve(get: impl Fn(Field) -> Option<i32>) -> Option<i128> {
    let within = |field, range: std::ops::RangeInclusive<i32>| {
        get(field).map_or(Some(0), |it| range.contains(&it).then_some(it))
    };
    let days = if let Some(year) = get(Field::IsoYear) {
        let (week, january_4) = (get(Field::IsoWeek)?, days_from_civil(year, 1, 4));
        let day = get(Field::IsoWeekday).or(get(Field::WeekdayName))?;
        Some(january_4 - weekday(january_4) + (week - 1) * 7 + day).filter(|days| iso_week(*days) == (year, week))?
    } else {
        let year = get(Field::Year).or(get(Field::RoundYear))?;
        match get(Field::Month).or(get(Field::MonthName)) {
            Some(month @ 1..=12) => {
                let day = within(Field::Day, 1..=days_in_month(year, month as u32) as i32)?;
                days_from_civil(year, month as u32, day as u32)
            }
            _ => Some(days_from_civil(year, 1, 1) + get(Field::DayOfYear)? - 1)
                .filter(|it| civil_from_days(*it).0 == year)?,
        }
    };
    let hour = within(Field::Hour, 0..=23)?
        + within(Field::HalfDayHour, 1..=12)? % 12
        + 12 * get(Field::Afternoon).unwrap_or(0);
    let clock = (hour * 60 + within(Field::Minute, 0..=59)?) * 60 + within(Field::Second, 0..=59)?;
    let seconds = i128::from(clock + within(Field::SecondOfDay, 0..=86_399)?);
    Some(i128::from(days) * NANOS_PER_DAY + seconds * NANOS_PER_SECOND + i128::from(get(Field::Fraction).unwrap_or(0)))
}

impl Token {
    /// The value that the first name stands for, and the names; none for a number.
    fn names(&self) -> (i32, &'static [&'static str]) {
        match self.field {
            Field::MonthName => (1, &MONTHS),
            Field::WeekdayName => (1, &WEEKDAYS),
            Field::Afternoon if self.width == 2 => (0, &["am", "pm"]),
            Field::Afternoon => (0, &["a.m.", "p.m."]),
            _ => (0, &[]),
        }
    }

    fn value(&self, timestamp: i128) -> i32 {
        let (days, nanos) = split_nanos(timestamp);
        let ((year, month, day), seconds) = (civil_from_days(days), (nanos / 1_000_000_000) as i32);
        match self.field {
            Field::Year | Field::RoundYear => year.rem_euclid(10_i32.pow(self.width as u32)),
            Field::IsoYear => iso_week(days).0.rem_euclid(10_i32.pow(self.width as u32)),
            Field::Quarter => (month as i32 + 2) / 3,
            Field::Month | Field::MonthName => month as i32,
            Field::IsoWeek => iso_week(days).1,
            Field::WeekOfYear => days.wrapping_sub(days_from_civil(year, 1, 1)) / 7 + 1,
            Field::WeekOfMonth => (day as i32 + 6) / 7,
            Field::DayOfYear => days.wrapping_sub(days_from_civil(year, 1, 1)) + 1,
            Field::Day => day as i32,
            Field::Weekday => weekday_from_sunday(days),
            Field::IsoWeekday | Field::WeekdayName => weekday(days),
            Field::Hour => seconds / 3600,
            Field::HalfDayHour => (seconds / 3600 + 11) % 12 + 1,
            Field::Afternoon => seconds / 43_200,
            Field::Minute => seconds / 60 % 60,
            Field::Second => seconds % 60,
            Field::SecondOfDay => seconds,
            Field::Fraction => (nanos % 1_000_000_000) as i32 / 10_i32.pow(9 - self.width as u32),
            Field::ZoneHour | Field::ZoneMinute => 0,
        }
    }

    fn write(&self, out: &mut Vec<u8>, timestamp: i128) {
        let (value, start, (first, names)) = (self.value(timestamp), out.len(), self.names());
        let Some(name) = names.get((value - first) as usize) else {
            let filled = !self.unfilled || self.field == Field::Fraction;
            // Hive writes ID with two digits, but reads one.
            let width = if self.field == Field::IsoWeekday { 2 } else { self.width };
            write_padded(out, value as u64, if filled { width } else { 1 });
            while self.spelling.eq_ignore_ascii_case("FF")
                && out.len() > start + 1
                && out.pop_if(|it| *it == b'0').is_some()
            {}
            return;
        };
        out.extend_from_slice(&name.as_bytes()[..name.len().min(self.width)]);
        match self.spelling.as_bytes() {
            [b'a'..=b'z', ..] => out[start..].make_ascii_lowercase(),
            [_, b'a'..=b'z', ..] if self.field != Field::Afternoon => {}
            _ => out[start..].make_ascii_uppercase(),
        }
        out.resize(if self.unfilled { out.len() } else { start + self.width }, b' ');
    }

    fn read<'a>(&self, text: &'a str, exact: bool, this_year: i32) -> Option<(i32, &'a str)> {
        if self.field == Field::Afternoon {
            let named = |(name, value)| Some((value, strip_ignoring_case(text, name)?));
            return [("am", 0), ("a.m.", 0), ("pm", 1), ("p.m.", 1)].into_iter().find_map(named);
        } else if let (first, names @ [_, ..]) = self.names() {
            let named = |(name, value): (&&str, i32)| {
                Some((value, strip_ignoring_case(text, &name[..name.len().min(self.width)])?))
            };
            return names.iter().zip(first..).find_map(named);
        }
        let text = if self.field == Field::ZoneHour { text.strip_prefix(['+', '-']).unwrap_or(text) } else { text };
        let (digits, rest) = text.split_at(text.bytes().take(self.width).take_while(u8::is_ascii_digit).count());
        let value: i32 = digits.parse().ok().filter(|_| !exact || digits.len() == self.width)?;
        let unit = 10_i32.pow(digits.len() as u32);
        let value = match self.field {
            Field::RoundYear if digits.len() == 2 => {
                (this_year + 50) / 100 * 100 + value - if value < 50 { 0 } else { 100 }
            }
            Field::Year | Field::RoundYear | Field::IsoYear => this_year - this_year % unit + value,
            Field::Fraction => value * (1_000_000_000 / unit),
            _ => value,
        };
        Some((value, rest))
    }
}
