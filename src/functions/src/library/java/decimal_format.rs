//! The patterns of `java.text.DecimalFormat`, in the American locale.

use common::{Error, Result};

use super::digits::{Digits, Rounding};
use crate::library::output::Output;

/// Java writes no more places than this.
const MAX_PLACES: usize = 340;

#[derive(Default)]
pub struct DecimalFormat {
    /// What stands before and after the number.
    positive: [String; 2],
    negative: Option<[String; 2]>,
    least_whole: usize,
    most_whole: usize,
    least_places: usize,
    most_places: usize,
    group: usize,
    always_point: bool,
    /// The least digits of the exponent, if there is one.
    exponent: Option<usize>,
    /// Powers of ten to multiply by, for per cent and per mille.
    shift: i32,
}

impl DecimalFormat {
    /// `#,##0.00` with any number of places.
    pub fn grouped(places: usize) -> Self {
        let places = places.min(MAX_PLACES);
        Self { least_whole: 1, least_places: places, most_places: places, group: 3, ..Self::default() }
    }

    pub fn new(pattern: &str) -> Result<Self> {
        if pattern.is_empty() {
            return Ok(Self { most_places: MAX_PLACES, group: 3, ..Self::default() });
        }
        let malformed = || Error::execution(format!("Malformed number pattern '{pattern}'"));
        let (mut format, mut rest) = (Self::default(), pattern);
        let (affixes, number) = format.read_section(&mut rest);
        format.positive = affixes;
        if let Some(mut negative) = rest.strip_prefix(';').filter(|negative| !negative.is_empty()) {
            format.negative = Some(Self::default().read_section(&mut negative).0);
        }
        let (number, exponent) = number.split_once('E').map_or((number, None), |(number, it)| (number, Some(it.len())));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let out_of_order = whole.replace(',', "").contains("0#") || fraction.contains("#0");
        if out_of_order || fraction.contains(['.', ',']) || whole.ends_with(',') || exponent == Some(0) {
            return Err(malformed());
        }
        let zeros = |digits: &str| digits.matches('0').count();
        (format.least_whole, format.least_places) = (zeros(whole), zeros(fraction));
        (format.most_whole, format.most_places) = (whole.matches(['0', '#']).count(), fraction.len().min(MAX_PLACES));
        // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
        if zeros(number) == 0 && number.contains('.') {
            *(if whole.is_empty() { &mut format.least_places } else { &mut format.least_whole }) = 1;
        }
        format.group = whole.rsplit_once(',').map_or(0, |(_, last)| last.len());
        (format.exponent, format.always_point) = (exponent, number.ends_with('.'));
        Ok(format)
    }

    /// Reads the text before a number, the number's own letters, and the text after it.
    fn read_section<'a>(&mut self, rest: &mut &'a str) -> ([String; 2], &'a str) {
        let prefix = self.read_affix(rest);
        let after_digits = rest.trim_start_matches(['#', '0', ',', '.']);
        let after_number = after_digits.strip_prefix('E').map_or(after_digits, |it| it.trim_start_matches('0'));
        let number = &rest[..rest.len() - after_number.len()];
        *rest = after_number;
        ([prefix, self.read_affix(rest)], number)
    }

    fn read_affix(&mut self, rest: &mut &str) -> String {
        let (mut affix, mut quoted) = (String::new(), false);
        while let Some(c) = rest.chars().next().filter(|c| quoted || !matches!(c, '#' | '0' | ',' | '.' | ';')) {
            *rest = &rest[c.len_utf8()..];
            match c {
                '\'' if rest.starts_with('\'') => *rest = &rest[1..],
                '\'' => {
                    quoted = !quoted;
                    continue;
                }
                '%' if !quoted => self.shift = 2,
                '‰' if !quoted => self.shift = 3,
                _ => {}
            }
            affix.push(if c == '¤' && !quoted { '$' } else { c });
        }
        affix
    }

    pub fn write(&self, out: &mut Output, number: &mut Digits) -> Option<()> {
        if number.special().is_some_and(f64::is_nan) {
            return out.push("NaN");
        }
        let [prefix, suffix] = self.negative.as_ref().filter(|_| number.negative).unwrap_or(&self.positive);
        if number.negative && self.negative.is_none() {
            out.push("-")?;
        }
        out.push(prefix)?;
        if number.special().is_some() { out.push("∞") } else { self.write_digits(out, number) }?;
        out.push(suffix)
    }

    fn write_digits(&self, out: &mut Output, number: &mut Digits) -> Option<()> {
        number.point += if number.is_zero() { 0 } else { self.shift };
        let (most_whole, places) = (self.most_whole as i32, self.most_places as i32);
        let exponent = match self.exponent {
            // Engineering notation: the exponent is a multiple of the number of whole digits.
            Some(_) if self.most_whole > self.least_whole.max(1) => {
                number.round(most_whole + places - number.point, Rounding::HalfEven);
                let whole = (number.point - 1).rem_euclid(most_whole) + 1;
                number.normalize(whole, most_whole + places - whole, Rounding::HalfEven)
            }
            Some(_) => number.normalize(self.least_whole as i32, places, Rounding::HalfEven),
            None => {
                number.round(places, Rounding::HalfEven);
                0
            }
        };
        // With an exponent, the zeros of the pattern count digits on both sides of the point.
        let spare =
            if self.exponent.is_some() { (number.point.max(0) as usize).saturating_sub(self.least_whole) } else { 0 };
        let places = number.fraction_length().max(self.least_places.saturating_sub(spare));
        number.write_whole(out, self.least_whole.max(usize::from(places == 0)), self.group);
        number.write_fraction(out, places);
        out.push(if places == 0 && self.always_point { "." } else { "" })?;
        self.exponent.map_or(Some(()), |width| {
            out.push_display(format_args!(
                "E{}{:02$}",
                if exponent < 0 { "-" } else { "" },
                exponent.abs(),
                width.min(MAX_PLACES)
            ))
        })
    }
}
