//! Parses the usual spellings of numbers and dates, many at once.
//!
//! Each value's last sixteen bytes are loaded as two words. From there on nothing depends on a branch, so the compiler
//! gives every value a lane of a vector register. Whatever is unusual yields [`MISS`] and goes to the general parser.

use multiversion::multiversion;

use crate::arrays::build::Span;

/// Also the bits of -0.0.
pub(super) const MISS: i64 = i64::MIN;

const LANES: usize = 64;
/// One in each byte.
const EACH: u64 = 0x0101_0101_0101_0101;

/// What to make of each value.
#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// A number's digits at this scale; at scale 0, an integer.
    Scaled(u8),
    /// The bits of a double.
    Double,
    /// Days since 1970, from `yyyy-MM-dd`.
    Days,
}

struct Words {
    heads: [u64; LANES],
    tails: [u64; LANES],
    lengths: [u64; LANES],
    firsts: [u64; LANES],
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512cd+avx512dq+avx512vl", "x86_64+avx2+lzcnt"))]
pub(super) fn parse(bytes: &[u8], spans: &[Span], goal: Goal) -> Vec<i64> {
    let mut values = Vec::with_capacity(spans.len() + LANES);
    let mut words = Words { heads: [0; LANES], tails: [0; LANES], lengths: [0; LANES], firsts: [0; LANES] };
    for group in spans.chunks(LANES) {
        for (lane, span) in group.iter().enumerate() {
            let window = bytes.get(..span.end()).and_then(<[u8]>::last_chunk::<16>);
            let both = window.map_or(0, |window| u128::from_le_bytes(*window));
            (words.heads[lane], words.tails[lane]) = (both as u64, (both >> 64) as u64);
            words.lengths[lane] = span.length.into();
            words.firsts[lane] = bytes.get(span.start()).copied().unwrap_or(0).into();
        }
        let mut parsed = [0; LANES];
        match goal {
            Goal::Scaled(scale) => (0..LANES).for_each(|lane| parsed[lane] = scaled(number(&words, lane), scale)),
            Goal::Double => (0..LANES).for_each(|lane| parsed[lane] = double(number(&words, lane))),
            Goal::Days => (0..LANES).for_each(|lane| parsed[lane] = days(&words, lane)),
        }
        values.extend_from_slice(&parsed);
    }
    values.truncate(spans.len());
    values
}

/// A sign, at most sixteen characters, and perhaps a point among the last eight.
struct Number {
    is_plain: bool,
    is_negative: bool,
    digits: u64,
    length: u64,
    scale: u64,
}

/// The top bit of each byte that is not from 0 to 9.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (((word & (EACH * 0x7f)) + EACH * 0x76) | word) & (EACH * 0x80)
}

/// Each pair of digits as a number, in the pair's first byte.
#[inline(always)]
fn pairs(digits: u64) -> u64 {
    digits.wrapping_mul(10).wrapping_add(digits >> 8)
}

#[inline(always)]
fn eight_digits(digits: u64) -> u64 {
    let pairs = pairs(digits) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16);
    (fours & 0xffff) * 10_000 + (fours >> 32 & 0xffff)
}

#[inline(always)]
fn number(words: &Words, lane: usize) -> Number {
    let is_negative = words.firsts[lane] == u64::from(b'-');
    let length = words.lengths[lane].wrapping_sub(is_negative.into());
    // Each byte becomes its digit's value, and those before the number become leading zeros.
    let last = |word: u64, count: u64| (word ^ (EACH * 0x30)) & !(u64::MAX >> (4 * count) >> (4 * count));
    let (head, tail) = (last(words.heads[lane], length.clamp(8, 16) - 8), last(words.tails[lane], length.min(8)));
    let other = non_digits(tail);
    let has_point = other != 0;
    let (point, before) = ((other >> 7).wrapping_mul(0xff), (other >> 7) - u64::from(has_point));
    let is_one_point =
        (other & other.wrapping_sub(1) == 0) & (tail & point == (EACH * 0x1e) & point) & (other >> 63 == 0);
    let tail = tail & !(before | point) | (tail & before) << 8;
    Number {
        is_plain: (length.wrapping_sub(1) < 16) & (non_digits(head) == 0) & is_one_point,
        is_negative,
        digits: eight_digits(head) * if has_point { 10_000_000 } else { 100_000_000 } + eight_digits(tail),
        length,
        scale: u64::from(other.leading_zeros() / 8 % 8),
    }
}

/// Ten to the power of the low four bits.
#[inline(always)]
fn power_of_ten(exponent: u64) -> u64 {
    let factor = |bit: u64, factor: u64| if exponent & bit == 0 { 1 } else { factor };
    (factor(1, 10) * factor(2, 100)) * (factor(4, 10_000) * factor(8, 100_000_000))
}

#[inline(always)]
fn scaled(number: Number, scale: u8) -> i64 {
    let zeros = u64::from(scale).wrapping_sub(number.scale);
    let value = number.digits.wrapping_mul(power_of_ten(zeros)) as i64;
    let is_exact = number.is_plain & (zeros < 16) & (number.length.wrapping_add(zeros) <= 18);
    if !is_exact {
        MISS
    } else if number.is_negative {
        value.wrapping_neg()
    } else {
        value
    }
}

/// Both operands are exact, so their quotient is rounded once, and rightly.
#[inline(always)]
fn double(number: Number) -> i64 {
    let value = number.digits as i64 as f64 / power_of_ten(number.scale) as i64 as f64;
    let bits = value.to_bits() | u64::from(number.is_negative) << 63;
    if number.is_plain & (number.digits < 1 << 53) { bits as i64 } else { MISS }
}

/// Leaves 29 February, and so the rule for leap years' length, to the general parser.
#[inline(always)]
fn days(words: &Words, lane: usize) -> i64 {
    let (century, rest) = (words.heads[lane] >> 48 ^ 0x3030, words.tails[lane] ^ u64::from_le_bytes(*b"00-00-00"));
    let is_date = (words.lengths[lane] == 10) & (non_digits(century) | non_digits(rest) | rest & 0xff00_00ff_0000 == 0);
    let field = |word: u64, byte: u32| (pairs(word) >> (8 * byte)) as u32 & 0xff;
    let (year, month, day) = (field(century, 0) * 100 + field(rest, 0), field(rest, 3), field(rest, 6));
    // Two bits for each month: its days beyond 28.
    let month_length = 28 + (0x3bb_eecc >> (2 * (month & 15)) & 3);
    let exists = (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < month_length);
    // Years run from March, and are counted from 400 years early so that none is negative.
    let (year, month) = if month <= 2 { (year + 399, month + 9) } else { (year + 400, month - 3) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    if is_date & exists { i64::from(days) - 865_566 } else { MISS }
}

/// The nanoseconds of ` HH:mm:ss` and any fraction, which follow a timestamp's date.
#[inline]
pub(super) fn time_of_day(text: &[u8]) -> Option<i64> {
    let [b' ' | b'T', clock @ ..] = text else { return None };
    let (clock, fraction) = clock.split_first_chunk()?;
    let digits = u64::from_le_bytes(*clock) ^ u64::from_le_bytes(*b"00:00:00");
    let [hour, _, _, minute, _, _, second, _] = pairs(digits).to_le_bytes().map(i64::from);
    let nanos = match fraction {
        [] => 0,
        [b'.', places @ ..] if (1..=9).contains(&places.len()) && places.iter().all(u8::is_ascii_digit) => {
            places.iter().fold(0, |nanos, digit| nanos * 10 + i64::from(digit - b'0'))
                * power_of_ten(9 - places.len() as u64) as i64
        }
        _ => return None,
    };
    let is_time = (non_digits(digits) | digits & 0xff00_00ff_0000 == 0) & (hour < 24) & (minute < 60) & (second < 60);
    is_time.then_some((hour * 3600 + minute * 60 + second) * 1_000_000_000 + nanos)
}

#[cfg(test)]
mod tests {
    use common::text;
    use rand::prelude::*;

    use super::*;

    /// Checks every value that is not a miss, and that there are many such.
    fn agree(values: &[Vec<u8>], goal: Goal, general: impl Fn(&[u8]) -> Option<i64>) {
        let (mut bytes, mut spans) = (Vec::new(), vec![Span::NULL]);
        for value in values {
            spans.push(Span::new(bytes.len(), bytes.len() + value.len()));
            bytes.extend(value);
        }
        let hits: Vec<_> = spans.iter().zip(parse(&bytes, &spans, goal)).filter(|&(_, value)| value != MISS).collect();
        for &(span, value) in &hits {
            assert_eq!(Some(value), general(span.of(&bytes)), "{}", span.of(&bytes).escape_ascii());
        }
        assert!(hits.len() > values.len() / 10);
    }

    #[test]
    fn numbers_agree_with_the_general_parsers() {
        let mut random = StdRng::seed_from_u64(3);
        let alphabet = b"012345678901234567890123456789...--:/ \xb0";
        let mut value = |_| (0..random.random_range(0..19)).map(|_| *alphabet.choose(&mut random).unwrap()).collect();
        let values: Vec<_> = (0..20_000).map(&mut value).collect();
        agree(&values, Goal::Scaled(0), text::parse_int);
        agree(&values, Goal::Scaled(9), |text| Some(text::parse_decimal(text, 18, 9)? as i64));
        agree(&values, Goal::Double, |text| Some(text::parse_double(text)?.to_bits() as i64));
    }

    #[test]
    fn dates_and_times_agree_with_the_general_parsers() {
        let mut random = StdRng::seed_from_u64(4);
        let mut value = |_| {
            let [year, month, day, hour, minute] = [10_000, 14, 33, 25, 62].map(|limit| random.random_range(0..limit));
            let mut text = format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{day:02}.{year}").into_bytes();
            if let Some(byte) = text.get_mut(random.random_range(0..60)) {
                *byte = *b"0:-/. x".choose(&mut random).unwrap();
            }
            text
        };
        let values: Vec<_> = (0..20_000).map(&mut value).collect();
        let dates: Vec<_> = values.iter().map(|value| value[..10].to_vec()).collect();
        agree(&dates, Goal::Days, |text| text::parse_date(text).map(i64::from));
        for (value, nanos) in values.iter().filter_map(|value| Some((value, time_of_day(&value[10..])?))) {
            assert_eq!(text::parse_timestamp(&[b"1970-01-01", &value[10..]].concat()), Some(nanos.into()));
        }
    }
}
