//! A number as decimal digits, for the formats that round and lay them out.

use common::text::{write_decimal, write_double};

use crate::library::output::Output;

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    /// Of the shortest digits that identify a double, as Formatter does.
    HalfUp,
    /// Of its exact value, as DecimalFormat does.
    HalfEven,
}

/// `0.digits` times ten to the power of `point`. One value serves a whole batch, to save allocations.
#[derive(Default)]
pub struct Digits {
    pub negative: bool,
    /// Without zeros at either end, so zero has none.
    digits: Vec<u8>,
    pub point: i32,
    double: Option<f64>,
}

impl Digits {
    pub fn set_double(&mut self, value: f64) {
        self.digits.clear();
        write_double(&mut self.digits, if value.is_finite() { value.abs() } else { 0.0 });
        (self.negative, self.double) = (value.is_sign_negative(), Some(value));
        self.read_text();
    }

    pub fn set_decimal(&mut self, unscaled: i128, scale: u8) {
        self.digits.clear();
        write_decimal(&mut self.digits, unscaled.abs(), scale);
        (self.negative, self.double) = (unscaled < 0, None);
        self.read_text();
    }

    /// Turns text such as `012.50E3` into bare digits and a point.
    fn read_text(&mut self) {
        let mark = self.digits.iter().position(|byte| byte.eq_ignore_ascii_case(&b'e')).unwrap_or(self.digits.len());
        let exponent = self.digits.get(mark + 1..).and_then(common::text::parse_int).unwrap_or(0) as i32;
        self.digits.truncate(mark);
        let whole = self.digits.iter().position(|byte| *byte == b'.').unwrap_or(mark);
        self.digits.retain(u8::is_ascii_digit);
        let zeros = self.digits.iter().take_while(|digit| **digit == b'0').count();
        self.digits.drain(..zeros);
        self.point = exponent + whole as i32 - zeros as i32;
        self.trim();
    }

    fn trim(&mut self) {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        if self.is_zero() {
            self.point = 0;
        }
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// NaN or an infinity.
    pub fn special(&self) -> Option<f64> {
        self.double.filter(|value| !value.is_finite())
    }

    pub fn fraction_length(&self) -> usize {
        (self.digits.len() as i32 - self.point).max(0) as usize
    }

    /// Rounds to so many places after the point.
    pub fn round(&mut self, places: i32, rounding: Rounding) {
        let Ok(kept) = usize::try_from(self.point.saturating_add(places)) else {
            self.digits.clear();
            return self.trim();
        };
        let up = match self.digits.get(kept..) {
            None | Some([]) => return,
            Some([b'5']) if rounding == Rounding::HalfEven => self.breaks_tie_upward(kept),
            Some([next, ..]) => *next >= b'5',
        };
        self.digits.truncate(kept);
        if up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(last) => *last += 1,
                None => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            }
        }
        self.trim();
    }

    /// The shortest digits of a double may end in 5 when its exact value lies to one side of the half.
    fn breaks_tie_upward(&self, kept: usize) -> bool {
        let exact = self.double.map(|value| format!("{:.*e}", kept + 40, value.abs()).replace('.', ""));
        match exact.as_ref().map(|exact| &exact.as_bytes()[kept..kept + 40]) {
            Some([..b'5', ..]) => false,
            Some([_, rest @ ..]) if rest.iter().any(|digit| *digit != b'0') => true,
            _ => kept > 0 && self.digits[kept - 1] % 2 == 1,
        }
    }

    /// The digit so many places after the point; place 0 holds the units.
    fn digit(&self, place: i32) -> u8 {
        self.digits.get((self.point + place - 1) as usize).copied().unwrap_or(b'0')
    }

    /// At least `least` digits, with a comma between groups of `group` unless that is 0.
    pub fn write_whole(&self, out: &mut Output, least: usize, group: usize) {
        for power in (0..least.max(self.point.max(0) as usize)).rev() {
            out.bytes.push(self.digit(-(power as i32)));
            if power > 0 && power.checked_rem(group) == Some(0) {
                out.bytes.push(b',');
            }
        }
    }

    /// The point and so many digits; nothing for none.
    pub fn write_fraction(&self, out: &mut Output, places: usize) {
        out.bytes.extend((places > 0).then_some(b'.'));
        out.bytes.extend((1..=places as i32).map(|place| self.digit(place)));
    }

    /// Rounds and moves the point so that `whole` digits stand before it, and returns the exponent that makes up for it.
    pub fn normalize(&mut self, whole: i32, places: i32, rounding: Rounding) -> i32 {
        self.round(whole + places - self.point, rounding);
        if self.is_zero() { 0 } else { std::mem::replace(&mut self.point, whole) - whole }
    }
}
