//! Java's regular expressions, run by a finite automaton where they allow it and by backtracking where they do not.

use std::ops::Range;
use std::sync::OnceLock;

use common::{Error, Result};
use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, meta};

use super::regex_syntax::{Dollar, LINE_ENDS, Translation, translate};
use crate::library::output::Output;
use crate::library::strings::find;

const MAX_PATTERN_BYTES: usize = 1 << 20;

enum Engine {
    Byte(u8),
    Literal(Box<Finder<'static>>),
    Automaton(meta::Regex),
    Backtracking(fancy_regex::Regex),
}

pub struct Regex {
    pattern: String,
    engine: Engine,
    /// The name, if any, of each group from 1 on.
    groups: Vec<Option<String>>,
    /// `$` also matches before a final line break, which only backtracking can express. So an automaton takes the
    /// texts that have none, and this is compiled for the first that does.
    before_line_break: Option<OnceLock<Result<Engine>>>,
}

/// Where the groups of a match lie. Finding them costs time, so only those that are wanted are found.
pub struct Groups(Vec<Option<NonMaxUsize>>);

impl Default for Groups {
    fn default() -> Self {
        Self(vec![None; 2])
    }
}

impl Groups {
    #[inline]
    pub fn want(&mut self, last: usize) {
        self.0.resize(2 * last + 2, None);
    }

    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        Some(self.0[2 * group]?.get()..self.0[2 * group + 1]?.get())
    }

    #[inline]
    fn set(&mut self, group: usize, range: Option<Range<usize>>) {
        self.0[2 * group] = range.as_ref().and_then(|range| NonMaxUsize::new(range.start));
        self.0[2 * group + 1] = range.and_then(|range| NonMaxUsize::new(range.end));
    }
}

fn invalid(pattern: &str, cause: impl std::fmt::Display) -> Error {
    Error::execution(format!("Invalid regular expression '{}': {cause}", common::text::truncate_chars(pattern, 200)))
}

fn build(pattern: &str, translation: &Translation) -> Result<Engine> {
    Ok(match translation.literal.as_deref().map(str::as_bytes) {
        Some(&[byte]) => Engine::Byte(byte),
        Some(literal @ [_, ..]) => Engine::Literal(Box::new(Finder::new(literal).into_owned())),
        _ if translation.backtracks => {
            Engine::Backtracking(fancy_regex::Regex::new(&translation.text).map_err(|error| invalid(pattern, error))?)
        }
        _ => Engine::Automaton(meta::Regex::new(&translation.text).map_err(|error| {
            // The last line of a syntax error says what is wrong; the others quote our translation.
            let cause = error.syntax_error().map_or("it is too large".to_owned(), ToString::to_string);
            invalid(pattern, cause.lines().last().unwrap_or_default().trim_start_matches("error: "))
        })?),
    })
}

impl Regex {
    pub fn new(pattern: &str) -> Result<Self> {
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(invalid(pattern, format_args!("it is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        let translation = translate(pattern, Dollar::AtEnd).map_err(|cause| invalid(pattern, cause))?;
        Ok(Self {
            pattern: pattern.to_owned(),
            engine: build(pattern, &translation)?,
            before_line_break: translation.has_dollar.then(OnceLock::new),
            groups: translation.groups,
        })
    }

    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    pub fn is_empty(&self) -> bool {
        self.pattern.is_empty()
    }

    pub fn group_count(&self) -> usize {
        self.groups.len()
    }

    #[inline]
    fn engine(&self, text: &str) -> Result<&Engine> {
        let Some(exact) = self.before_line_break.as_ref().filter(|_| text.ends_with(LINE_ENDS)) else {
            return Ok(&self.engine);
        };
        let compile = || {
            let translation = translate(&self.pattern, Dollar::BeforeLineBreak);
            build(&self.pattern, &translation.map_err(|cause| invalid(&self.pattern, cause))?)
        };
        exact.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    #[cold]
    fn gave_up(&self, error: fancy_regex::Error) -> Error {
        Error::execution(format!("The regular expression '{}' takes too many steps: {error}", self.pattern))
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> Result<bool> {
        Ok(match self.engine(text)? {
            Engine::Byte(byte) => memchr::memchr(*byte, text.as_bytes()).is_some(),
            Engine::Literal(finder) => find(finder, text.as_bytes()).is_some(),
            Engine::Automaton(regex) => regex.is_match(text),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(|error| self.gave_up(error))?,
        })
    }

    /// The first match at or after the byte `from`.
    #[inline]
    pub fn find(&self, text: &str, from: usize, groups: &mut Groups) -> Result<Option<Range<usize>>> {
        let rest = &text.as_bytes()[from..];
        let (found, length) = match self.engine(text)? {
            Engine::Byte(byte) => (memchr::memchr(*byte, rest), 1),
            Engine::Literal(finder) => (find(finder, rest), finder.needle().len()),
            Engine::Automaton(regex) => {
                let found = regex.search_slots(&Input::new(text).range(from..), &mut groups.0);
                return Ok(found.and_then(|_| groups.get(0)));
            }
            Engine::Backtracking(regex) => {
                let captures = regex.captures_from_pos(text, from).map_err(|error| self.gave_up(error))?;
                let Some(captures) = captures else { return Ok(None) };
                (0..groups.0.len() / 2).for_each(|group| groups.set(group, captures.get(group).map(|it| it.range())));
                return Ok(groups.get(0));
            }
        };
        let found = found.map(|at| from + at..from + at + length);
        groups.set(0, found.clone());
        Ok(found)
    }

    /// The next of all matches. As in Java, an empty match may follow right after a longer one.
    #[inline]
    pub fn find_next(&self, text: &str, from: &mut usize, groups: &mut Groups) -> Result<Option<Range<usize>>> {
        if *from > text.len() {
            return Ok(None);
        }
        Ok(self.find(text, *from, groups)?.inspect(|found| {
            let skipped = if found.is_empty() { text[found.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            *from = found.end + skipped;
        }))
    }

    /// Gives out at most `limit` pieces. An empty match at the very start makes none.
    #[inline]
    pub fn split<'a>(
        &self,
        text: &'a str,
        mut limit: usize,
        groups: &mut Groups,
        mut piece: impl FnMut(&'a str),
    ) -> Result<()> {
        let (mut start, mut from) = (0, 0);
        if let (Engine::Byte(byte), usize::MAX) = (&self.engine, limit) {
            for_each_place(text.as_bytes(), *byte, |at| piece(&text[std::mem::replace(&mut start, at + 1)..at]));
            limit = 1;
        }
        while limit > 1
            && let Some(found) = self.find_next(text, &mut from, groups)?
        {
            if found.end > 0 {
                piece(&text[start..found.start]);
                (start, limit) = (found.end, limit - 1);
            }
        }
        piece(&text[start..]);
        Ok(())
    }
}

/// Separators come too thick for a search to be started for each, so this takes them from a mask of 64 bytes.
#[inline]
fn for_each_place(bytes: &[u8], wanted: u8, mut visit: impl FnMut(usize)) {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let word_mask = |word: &[u8; 8]| {
        let differences = u64::from_le_bytes(*word) ^ u64::from_le_bytes([wanted; 8]);
        let top_bits = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
        (top_bits >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
    };
    for (block, chunk) in bytes.chunks(64).enumerate() {
        let mut padded = [!wanted; 64];
        padded[..chunk.len()].copy_from_slice(chunk);
        let mut mask = padded.as_chunks().0.iter().rev().fold(0, |mask, word| mask << 8 | word_mask(word));
        while mask != 0 {
            visit(block * 64 + mask.trailing_zeros() as usize);
            mask &= mask - 1;
        }
    }
}

enum Part {
    Text(String),
    /// How many of the digits name the group depends on how many groups there are.
    Numbered(String),
    Named(String),
    /// Java complains only when something matches.
    Malformed(&'static str),
}

/// The replacement of `Matcher.replaceAll`.
pub(crate) struct Replacement(Vec<Part>);

impl Replacement {
    pub fn new(mut rest: &str) -> Self {
        let mut parts = Vec::new();
        while let Some(first) = rest.chars().next() {
            let after = &rest[first.len_utf8()..];
            let digits = after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit()).len();
            let named = after.strip_prefix('{').and_then(|name| name.split_once('}'));
            let (part, length) = match (first, named, after.chars().next()) {
                ('$', Some((name, _)), _) => (Part::Named(name.to_owned()), name.len() + 3),
                ('$', ..) if digits > 0 => (Part::Numbered(after[..digits].to_owned()), digits + 1),
                ('$', ..) => (Part::Malformed("a $ without a group after it; write \\\\$ for a dollar sign"), 1),
                ('\\', _, Some(c)) => (Part::Text(c.into()), c.len_utf8() + 1),
                ('\\', ..) => (Part::Malformed("a backslash at its end"), 1),
                _ => {
                    let length = rest.find(['$', '\\']).unwrap_or(rest.len());
                    (Part::Text(rest[..length].to_owned()), length)
                }
            };
            parts.push(part);
            rest = &rest[length..];
        }
        Self(parts)
    }

    pub fn is_plain(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Text(_)))
    }

    #[inline]
    pub fn write(&self, out: &mut Output, regex: &Regex, text: &str, groups: &Groups) -> Option<()> {
        let held = |group| &text[groups.get(group).unwrap_or_default()];
        self.0.iter().try_for_each(|part| match part {
            Part::Text(plain) => out.push(plain),
            Part::Numbered(digits) => {
                let number = |length| digits[..length].parse().ok().filter(|group| *group <= regex.group_count());
                match (1..=digits.len()).map_while(|length| Some((number(length)?, length))).last() {
                    Some((group, length)) => out.push(held(group)).and(out.push(&digits[length..])),
                    None => out.fail(format_args!("No group {} in {}", &digits[..1], regex.pattern)),
                }
            }
            Part::Named(name) => match regex.groups.iter().position(|it| it.as_ref() == Some(name)) {
                Some(place) => out.push(held(place + 1)),
                None => out.fail(format_args!("No group with name {{{name}}} in {}", regex.pattern)),
            },
            Part::Malformed(fault) => out.fail(format_args!("The replacement of regexp_replace has {fault}")),
        })
    }
}
