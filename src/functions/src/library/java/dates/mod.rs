//! Java's date patterns, in the American locale.
//!
//! Hive has two dialects. `DateTimeFormatter` is exact about what it reads. `SimpleDateFormat`, the older one, gives
//! some letters other meanings, forgives nearly anything, and counts days before 1582 in the Julian calendar.

pub(crate) mod calendar;
mod clock;
mod layout;
mod read;
mod write;
mod zones;

pub use clock::Clock;
use common::error::Kind;
use common::settings::functions::{DATETIME_FORMATTER, DATETIME_RESOLVER};
use common::{Environment, Error, Result};
use layout::Layout;
pub(crate) use write::write_padded;

const MAX_NESTING: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Simple,
    /// `DateTimeFormatter`, with each of its resolver styles.
    Strict,
    Smart,
    Lenient,
}

impl Dialect {
    pub fn of(env: &Environment) -> Self {
        match (env.settings.get(&DATETIME_FORMATTER).as_str(), env.settings.get(&DATETIME_RESOLVER).as_str()) {
            ("SIMPLE", _) => Self::Simple,
            (_, "STRICT") => Self::Strict,
            (_, "LENIENT") => Self::Lenient,
            _ => Self::Smart,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Era,
    Year,
    YearOfEra,
    WeekYear,
    Quarter,
    Month,
    WeekOfYear,
    WeekOfMonth,
    DayOfYear,
    Day,
    /// Days since 1858-11-17.
    ModifiedJulianDay,
    /// 1 for the month's first Tuesday, say.
    WeekdayOfMonth,
    /// The place of the day among the seven since the 1st, the 8th and so on.
    DayOfAlignedWeek,
    /// From Monday, which is 1.
    Weekday,
    WeekdayFromSunday,
    Afternoon,
    Hour,
    HourFromOne,
    HalfDayHour,
    HalfDayHourFromOne,
    Minute,
    Second,
    Milli,
    Nano,
    MilliOfDay,
    NanoOfDay,
}

const FIELD_COUNT: usize = Field::NanoOfDay as usize + 1;

#[derive(Clone, Copy, PartialEq)]
enum Width {
    Short,
    Full,
    Narrow,
}

impl Field {
    /// The value that the first name stands for, and the names.
    fn names(self, width: Width) -> (i64, &'static [&'static str]) {
        match (self, width) {
            (Self::Era, Width::Full) => (0, &["Before Christ", "Anno Domini"]),
            (Self::Era, _) => (0, &["BC", "AD"]),
            (Self::Afternoon, _) => (0, &["AM", "PM"]),
            (Self::Quarter, Width::Short) => (1, &["Q1", "Q2", "Q3", "Q4"]),
            (Self::Quarter, _) => (1, &["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]),
            (Self::Month, _) => (1, &calendar::MONTHS),
            _ => (1, &calendar::WEEKDAYS),
        }
    }
}

impl Width {
    fn cut(self, name: &str) -> &str {
        match self {
            Self::Full => name,
            Self::Short => &name[..name.len().min(3)],
            Self::Narrow => &name[..1],
        }
    }
}

enum Item {
    Text(String),
    Number {
        field: Field,
        least: usize,
        most: usize,
    },
    /// The last two digits of a year.
    ShortYear(Field),
    Name(Field, Width),
    /// So many digits of a second's fraction.
    Fraction(usize),
    Offset(OffsetStyle),
    ZoneName(Width),
    ZoneId,
    Optional(Vec<Item>),
    Padded(usize, Box<Item>),
}

#[derive(Clone, Copy)]
struct OffsetStyle {
    prefix: &'static str,
    hour_digits: usize,
    separator: &'static str,
    always_minutes: bool,
    /// What stands for no offset, if that is not written as any other.
    zero: Option<&'static str>,
}

pub struct Pattern {
    items: Vec<Item>,
    layout: Option<Layout>,
    dialect: Dialect,
}

impl Pattern {
    pub fn new(pattern: &str, dialect: Dialect) -> Result<Self> {
        let is_generic_zone = |unquoted: &str| unquoted.contains('v');
        if dialect != Dialect::Simple && pattern.split('\'').step_by(2).any(is_generic_zone) {
            return Err(Error::unsupported("the letter v in date patterns"));
        }
        let items = read_items(&mut { pattern }, dialect == Dialect::Simple, 0);
        let items = items.map_err(|cause| Error::execution(format!("Invalid date pattern '{pattern}': {cause}")))?;
        Ok(Self { layout: Layout::new(&items, dialect), items, dialect })
    }

    /// `None` for a pattern that Java refuses too, which makes some functions answer NULL.
    pub fn unless_invalid(pattern: &str, dialect: Dialect) -> Result<Option<Self>> {
        Self::new(pattern, dialect)
            .map(Some)
            .or_else(|error| if error.kind == Kind::Unsupported { Err(error) } else { Ok(None) })
    }
}

fn read_items(rest: &mut &str, simple: bool, depth: usize) -> Result<Vec<Item>, String> {
    let (mut items, mut padding) = (Vec::new(), None);
    while let Some(c) = rest.chars().next() {
        let count = if c.is_ascii_alphabetic() { rest.len() - rest.trim_start_matches(c).len() } else { c.len_utf8() };
        *rest = &rest[count..];
        let item = match c {
            '\'' => Item::Text(read_quoted(rest)?),
            'p' if !simple => {
                padding = Some(count);
                continue;
            }
            'a'..='z' | 'A'..='Z' => (if simple { simple_item(c, count) } else { formatter_item(c, count) })
                .ok_or_else(|| {
                    format!("{} means nothing; put plain text in single quotes", c.to_string().repeat(count))
                })?,
            '[' if !simple && depth < MAX_NESTING => Item::Optional(read_items(rest, simple, depth + 1)?),
            ']' if depth > 0 => break,
            '[' | ']' | '{' | '}' | '#' if !simple => return Err(format!("{c} is out of place")),
            _ => Item::Text(c.into()),
        };
        items.push(if let Some(width) = padding.take() { Item::Padded(width, Box::new(item)) } else { item });
    }
    Ok(items)
}

/// What follows an opening quote. Two quotes stand for one.
fn read_quoted(rest: &mut &str) -> Result<String, String> {
    let mut text = String::new();
    loop {
        let piece;
        (piece, *rest) = rest.split_once('\'').ok_or("a quote is not closed")?;
        text.push_str(piece);
        match rest.strip_prefix('\'') {
            Some(after) => (text, *rest) = (text + "'", after),
            None => return Ok(if text.is_empty() { "'".into() } else { text }),
        }
    }
}

/// The letters that mean the same in both dialects.
fn shared_field(letter: char) -> Option<Field> {
    Some(match letter {
        'y' => Field::YearOfEra,
        'Y' => Field::WeekYear,
        'M' | 'L' => Field::Month,
        'w' => Field::WeekOfYear,
        'W' => Field::WeekOfMonth,
        'D' => Field::DayOfYear,
        'd' => Field::Day,
        'H' => Field::Hour,
        'k' => Field::HourFromOne,
        'K' => Field::HalfDayHour,
        'h' => Field::HalfDayHourFromOne,
        'm' => Field::Minute,
        's' => Field::Second,
        _ => return None,
    })
}

const MOST_DIGITS: usize = 18;

fn offset(count: usize, zero: Option<&'static str>) -> Item {
    let separator = if count == 3 || count == 5 { ":" } else { "" };
    Item::Offset(OffsetStyle { prefix: "", hour_digits: 2, separator, always_minutes: count > 1, zero })
}

fn simple_item(letter: char, count: usize) -> Option<Item> {
    let width = if count < 4 { Width::Short } else { Width::Full };
    let number = |field| Item::Number { field, least: count, most: MOST_DIGITS };
    Some(match (letter, count) {
        ('G', _) => Item::Name(Field::Era, Width::Short),
        ('y' | 'Y', 2) => Item::ShortYear(shared_field(letter)?),
        ('M' | 'L', 3..) => Item::Name(Field::Month, width),
        ('E', _) => Item::Name(Field::Weekday, width),
        ('a', _) => Item::Name(Field::Afternoon, width),
        ('u', _) => number(Field::Weekday),
        ('F', _) => number(Field::WeekdayOfMonth),
        ('S', _) => number(Field::Milli),
        ('z', _) => Item::ZoneName(width),
        ('Z', _) => offset(2, None),
        ('X', ..=3) => offset(count, Some("Z")),
        _ => number(shared_field(letter)?),
    })
}

fn formatter_item(letter: char, count: usize) -> Option<Item> {
    let width = [Width::Short, Width::Full, Width::Narrow][count.clamp(3, 5) - 3];
    let up_to = |field, most| Item::Number { field, least: count, most };
    let number = |field| up_to(field, if count == 1 { MOST_DIGITS } else { count });
    let year = || if letter == 'u' { Some(Field::Year) } else { shared_field(letter) };
    let localized = |hour_digits| {
        let always_minutes = hour_digits == 2;
        Item::Offset(OffsetStyle { prefix: "GMT", hour_digits, separator: ":", always_minutes, zero: Some("GMT") })
    };
    Some(match (letter, count) {
        ('G', ..=5) => Item::Name(Field::Era, width),
        ('u' | 'y' | 'Y', 2) => Item::ShortYear(year()?),
        ('u' | 'y' | 'Y', ..=MOST_DIGITS) => up_to(year()?, MOST_DIGITS),
        ('Q' | 'q', ..=2) => number(Field::Quarter),
        ('Q' | 'q', ..=5) => Item::Name(Field::Quarter, width),
        ('M' | 'L', 3..=5) => Item::Name(Field::Month, width),
        ('e', ..=2) | ('c', 1) => number(Field::WeekdayFromSunday),
        ('E', ..=5) | ('e' | 'c', 3..=5) => Item::Name(Field::Weekday, width),
        ('a', 1) => Item::Name(Field::Afternoon, width),
        ('F', 1) => number(Field::DayOfAlignedWeek),
        ('D', 2 | 3) => up_to(Field::DayOfYear, 3),
        ('S', ..=9) => Item::Fraction(count),
        ('n', ..=MOST_DIGITS) => up_to(Field::Nano, MOST_DIGITS),
        ('A', ..=MOST_DIGITS) => up_to(Field::MilliOfDay, MOST_DIGITS),
        ('N', ..=MOST_DIGITS) => up_to(Field::NanoOfDay, MOST_DIGITS),
        ('g', ..=MOST_DIGITS) => up_to(Field::ModifiedJulianDay, MOST_DIGITS),
        ('V', 2) => Item::ZoneId,
        ('z', ..=4) => Item::ZoneName(width),
        ('Z', ..=3) => offset(2, None),
        ('Z' | 'O', 4) => localized(2),
        ('O', 1) => localized(1),
        ('X', ..=5) | ('Z', 5) => offset(count, Some("Z")),
        ('x', ..=5) => offset(count, None),
        (_, ..=2) => number(shared_field(letter)?),
        _ => return None,
    })
}
