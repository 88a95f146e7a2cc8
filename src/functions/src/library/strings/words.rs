//! Functions that read text as words.

use common::{HiveType, Result};

use crate::library::lists::Bounds;
use crate::library::output::{Pieces, texts};
use crate::registry::{Call, Kernel, Param, Scalar};

pub static FUNCTIONS: &[Scalar] = &[
    Scalar::new(
        &["initcap"],
        "initcap(text)",
        "The text in small letters, with a capital at its start and after white space.",
        ("initcap('the QUEEN bee')", "The Queen Bee"),
        initcap,
    ),
    Scalar::new(
        &["levenshtein"],
        "levenshtein(a, b)",
        "How many characters must be inserted, deleted or replaced to turn one text into the other.",
        ("levenshtein('honey', 'money')", "1"),
        levenshtein,
    ),
    Scalar::new(
        &["soundex"],
        "soundex(text)",
        "The Soundex code of an English name. NULL if it has letters beyond A to Z.",
        ("soundex('Rupert')", "R163"),
        soundex,
    ),
    Scalar::new(
        &["sentences"],
        "sentences(text[, language[, country]])",
        "The text as an array of sentences, each an array of words. The rules are the same in every language.",
        ("sentences('Bees hum. Do wasps?')", r#"[["Bees","hum"],["Do","wasps"]]"#),
        sentences,
    ),
];

/// The most pairs of characters that `levenshtein` compares for one row.
const MAX_EDIT_STEPS: usize = 1 << 30;

fn initcap(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::String, |args| {
        let values = args.text(0);
        texts(args, |row, out| {
            let mut starts_word = true;
            values.get(row)?.chars().try_for_each(|c| {
                let is_space = c.is_whitespace() && !matches!(c, '\u{a0}' | '\u{85}' | '\u{2007}' | '\u{202f}');
                match (std::mem::replace(&mut starts_word, is_space), c.is_ascii()) {
                    (true, true) => out.push_char(c.to_ascii_uppercase()),
                    (false, true) => out.push_char(c.to_ascii_lowercase()),
                    (true, false) if c.to_uppercase().len() == 1 => out.push_display(c.to_uppercase()),
                    _ => out.push_display(c.to_lowercase()),
                }
            })
        })
    })
}

fn levenshtein(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 2], 2)?;
    Kernel::new(HiveType::Int, |args| {
        let (left, right, mut too_long) = (args.text(0), args.text(1), false);
        let mut places = [0; 128];
        let distances = args.ints(|row| {
            let (a, b) = (left.get(row)?, right.get(row)?);
            let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
            if (1..=64).contains(&short.len()) && short.is_ascii() {
                return Some(short_edit_distance(short.as_bytes(), long, &mut places));
            }
            too_long |= a.len().saturating_mul(b.len()) > MAX_EDIT_STEPS;
            (!too_long).then(|| strsim::levenshtein(a, b) as i32)
        });
        if too_long {
            let message = format!("levenshtein takes texts whose lengths multiply to at most {MAX_EDIT_STEPS}");
            return Err(common::Error::execution(message));
        }
        Ok(distances)
    })
}

/// Myers' method: one machine word holds a column of the table, as the steps up and down between its cells.
/// `places` is all zeros before and after.
fn short_edit_distance(short: &[u8], long: &str, places: &mut [u64; 128]) -> i32 {
    short.iter().enumerate().for_each(|(place, &byte)| places[usize::from(byte)] |= 1 << place);
    let (last, mut distance) = (1 << (short.len() - 1), short.len() as i32);
    let (mut up, mut down) = (u64::MAX, 0);
    for c in long.chars() {
        let equal = places.get(c as usize).copied().unwrap_or(0);
        let diagonal = ((equal & up).wrapping_add(up) ^ up) | equal | down;
        let (grows, shrinks) = (down | !(diagonal | up), up & diagonal);
        distance += i32::from(grows & last != 0) - i32::from(shrinks & last != 0);
        let grows = grows << 1 | 1;
        (up, down) = (shrinks << 1 | !(diagonal | grows), grows & diagonal);
    }
    short.iter().for_each(|&byte| places[usize::from(byte)] = 0);
    distance
}

fn soundex(call: &mut Call) -> Result<Kernel> {
    fn sound(letter: u8) -> u8 {
        match letter {
            b'B' | b'F' | b'P' | b'V' => b'1',
            b'C' | b'G' | b'J' | b'K' | b'Q' | b'S' | b'X' | b'Z' => b'2',
            b'D' | b'T' => b'3',
            b'L' => b'4',
            b'M' | b'N' => b'5',
            b'R' => b'6',
            _ => b'0',
        }
    }
    call.signature(&[Param::Text], 1)?;
    Kernel::new(HiveType::String, |args| {
        let values = args.text(0);
        texts(args, |row, out| {
            let (mut code, mut filled, mut previous) = (*b"0000", 0, b'0');
            for c in values.get(row)?.chars().filter(|c| c.is_alphabetic()) {
                let letter = c.is_ascii().then_some(c as u8)?.to_ascii_uppercase();
                if filled > 0 && matches!(letter, b'H' | b'W') {
                    continue;
                }
                if filled == 0 || ![b'0', previous].contains(&sound(letter)) {
                    code[filled] = if filled == 0 { letter } else { sound(letter) };
                    filled += 1;
                }
                previous = sound(letter);
                if filled == code.len() {
                    break;
                }
            }
            if filled == 0 { Some(()) } else { out.push(code) }
        })
    })
}

fn sentences(call: &mut Call) -> Result<Kernel> {
    call.signature(&[Param::Text; 3], 1)?;
    Kernel::new(HiveType::array(HiveType::array(HiveType::String)), |args| {
        let (values, mut words, mut ends) = (args.text(0), Pieces::of(args, 0), Vec::new());
        let rows = Bounds::collect(args.rows, |row| {
            let mut rest = values.get(row)?;
            while !rest.is_empty() {
                let mut sentence;
                (sentence, rest) = rest.split_at(sentence_length(rest));
                while let Some(start) = sentence.find(char::is_alphanumeric) {
                    let (word, after) = sentence[start..].split_at(word_length(&sentence[start..]));
                    words.push(row, Some(word));
                    sentence = after;
                }
                ends.push(words.count());
            }
            Some(ends.len())
        })?;
        Ok(rows.list(Bounds::collect(ends.len(), |sentence| Some(ends[sentence]))?.list(words.finish()?)))
    })
}

/// A sentence ends at `!` or `?`, or at a full stop before white space and anything but a small letter or a digit.
fn sentence_length(text: &str) -> usize {
    let mut from = 0;
    while let Some(mark) = text[from..].find(['.', '!', '?', '。', '！', '？']) {
        let after_marks =
            text[from + mark..].trim_start_matches(['.', '!', '?', '。', '！', '？', '"', '\'', ')', ']']);
        let next = after_marks.trim_start();
        let spaced = next.len() < after_marks.len() && !next.starts_with(|c: char| c.is_lowercase() || c.is_numeric());
        if spaced || next.is_empty() || !text[from + mark..].starts_with('.') {
            return text.len() - next.len();
        }
        from = text.len() - next.len();
    }
    text.len()
}

/// A word may hold single marks: `it's`, `e-mail`, `1,000.5`.
fn word_length(text: &str) -> usize {
    let (mut chars, mut previous) = (text.char_indices().peekable(), ' ');
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map_or(' ', |(_, next)| *next);
        let joins_letters =
            matches!(c, '\'' | '"' | '.' | '-' | '_') && previous.is_alphabetic() && next.is_alphabetic();
        let joins_digits = matches!(c, '\'' | '"' | '.' | ',') && previous.is_numeric() && next.is_numeric();
        if !(c.is_alphanumeric() || joins_letters || joins_digits) {
            return at;
        }
        previous = c;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn the_bit_parallel_edit_distance_equals_the_plain_one() {
        let (mut random, mut places) = (StdRng::seed_from_u64(1), [0; 128]);
        let mut word = |letters: &[char]| -> String {
            (0..random.random_range(1..=64)).map(|_| *letters.choose(&mut random).unwrap()).collect()
        };
        for _ in 0..300 {
            let (a, b) = (word(&['a', 'b', 'c']), word(&['a', 'b', 'é']));
            assert_eq!(short_edit_distance(a.as_bytes(), &b, &mut places) as usize, strsim::levenshtein(&a, &b));
        }
    }
}
