//! The fast path for the commonest patterns, such as `yyyy-MM-dd HH:mm:ss`: every digit has a fixed place.

use common::NANOS_PER_DAY;
use common::text::{civil_from_days, days_from_civil, days_in_month, split_nanos};

use super::{Dialect, Field, Item};

/// In these years the dialects and calendars agree, and the year has four digits.
const PLAIN_YEARS: std::ops::Range<u32> = 1600..10_000;

pub struct Layout {
    /// The pattern's text, with zeros where digits go.
    blank: Vec<u8>,
    /// Where the century, its year, the month, the day, the hour, the minute and the second have their two digits.
    places: [Option<usize>; 7],
    /// The places of the other bytes.
    literals: Vec<usize>,
    readable: bool,
}

impl Layout {
    pub(super) fn new(items: &[Item], dialect: Dialect) -> Option<Self> {
        let (mut blank, mut places, mut literals) = (Vec::new(), [None; 7], Vec::new());
        for item in items {
            let slots = match *item {
                Item::Text(ref text) if !text.contains(|c: char| c.is_ascii_digit()) => {
                    literals.extend(blank.len()..blank.len() + text.len());
                    blank.extend(text.bytes());
                    continue;
                }
                Item::Number { field: Field::Year | Field::YearOfEra, least: 4, .. } => 0..2,
                Item::Number { field, least: 2, .. } => {
                    let fields = [Field::Month, Field::Day, Field::Hour, Field::Minute, Field::Second];
                    fields.iter().position(|it| *it == field).map(|slot| slot + 2..slot + 3)?
                }
                _ => return None,
            };
            for place in &mut places[slots] {
                place.replace(blank.len()).is_none().then_some(())?;
                blank.extend(b"00");
            }
        }
        let given = places.iter().take_while(|place| place.is_some()).count();
        let readable = dialect != Dialect::Strict && given >= 4 && places[given..].iter().all(Option::is_none);
        Some(Self { blank, places, literals, readable })
    }

    /// `None`, having written nothing, for a time that needs the general way.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>, wall_clock: i128) -> Option<()> {
        let (days, nanos) = split_nanos(wall_clock);
        let ((year, month, day), seconds) = (civil_from_days(days), (nanos / 1_000_000_000) as u32);
        let (year, start) = (Some(year as u32).filter(|year| PLAIN_YEARS.contains(year))?, out.len());
        out.extend_from_slice(&self.blank);
        let values = [year / 100, year % 100, month, day, seconds / 3600, seconds / 60 % 60, seconds % 60];
        for (place, value) in self.places.iter().zip(values) {
            if let Some(place) = place {
                out[start + place..][..2].copy_from_slice(&[b'0' + (value / 10) as u8, b'0' + (value % 10) as u8]);
            }
        }
        Some(())
    }

    /// The wall-clock time; `None` for text that needs the general way.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<i128> {
        let fits = self.readable && text.len() == self.blank.len();
        (fits && self.literals.iter().all(|&place| text[place] == self.blank[place])).then_some(())?;
        let mut values = [0; 7];
        for (value, place) in values.iter_mut().zip(self.places.iter().map_while(|place| *place)) {
            let &[tens @ b'0'..=b'9', units @ b'0'..=b'9', ..] = &text[place..] else { return None };
            *value = u32::from(tens - b'0') * 10 + u32::from(units - b'0');
        }
        let [century, year, month, day, hour, minute, second] = values;
        let year = Some(century * 100 + year).filter(|year| PLAIN_YEARS.contains(year))? as i32;
        let is_day = (1..=12).contains(&month) && (1..=days_in_month(year, month)).contains(&day);
        let nanos = i64::from((hour * 60 + minute) * 60 + second) * 1_000_000_000;
        (is_day && hour < 24 && minute < 60 && second < 60)
            .then(|| i128::from(days_from_civil(year, month, day)) * NANOS_PER_DAY + i128::from(nanos))
    }
}
