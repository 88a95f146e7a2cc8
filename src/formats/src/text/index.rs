//! Where the rows and fields of a buffer of lines are.

use std::ops::Range;

use memchr::{memchr, memchr2};

use super::scan::{Marks, Needles, scan};
use crate::arrays::build::{Data, Span};

/// How lines divide into fields, as far as a scan for single bytes can tell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Syntax {
    /// `None` if the SerDe divides each line itself.
    pub separator: Option<u8>,
    /// Protects the byte after it, unless that ends a line outside quotes.
    pub escape: Option<u8>,
    /// A field that starts with it runs to the closing one, over separators and line ends.
    pub quote: Option<u8>,
    /// The first byte of the text that means NULL.
    pub null_start: Option<u8>,
    /// Otherwise a blank line is a row.
    pub skips_blank_lines: bool,
}

impl Syntax {
    /// The stretches in quotes, the quotes included. The last ends at `usize::MAX` if it is never closed.
    fn quoted(self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let mut position = 0;
        std::iter::from_fn(move || {
            let quote = self.quote?;
            let open = loop {
                let found = position + memchr(quote, bytes.get(position..)?)?;
                position = found + 1;
                let is_separator = |byte: u8| Some(byte) == self.separator;
                match bytes[..found].iter().rposition(|&byte| byte != b' ' || is_separator(byte)) {
                    None => break found,
                    Some(before) if matches!(bytes[before], b'\n' | b'\r') => break found,
                    Some(before) if is_separator(bytes[before]) && !self.is_escaped(bytes, before) => break found,
                    Some(_) => {}
                }
            };
            loop {
                let rest = bytes.get(position..).unwrap_or_default();
                let Some(distance) = memchr2(quote, self.escape.unwrap_or(quote), rest) else {
                    position = usize::MAX;
                    return Some(open..position);
                };
                position += distance + 1;
                if rest[distance] == quote && bytes.get(position) != Some(&quote) {
                    return Some(open..position);
                }
                position += 1;
            }
        })
    }

    #[inline]
    pub fn is_escaped(self, bytes: &[u8], position: usize) -> bool {
        let escapes = |escape: u8| bytes[..position].iter().rev().take_while(|&&byte| byte == escape).count();
        self.escape.is_some_and(|escape| escapes(escape) % 2 == 1)
    }
}

/// A row, as the entries of `positions` before its first field and after its last.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    before: u32,
    last: u32,
}

#[derive(Default)]
pub(crate) struct Index {
    marks: Marks,
    pub lines: Vec<Line>,
    /// The start of a last row, not among `lines`, in which a quote opens and does not close.
    pub unfinished_row: Option<usize>,
    /// No field means NULL, none holds an escape, and none has quotes but as its first and last bytes.
    pub is_plain: bool,
}

impl Index {
    fn mark(&mut self, bytes: &[u8], syntax: Syntax) {
        let marks = &mut self.marks;
        let special = syntax.quote.or(syntax.null_start);
        let mut find = |special_is_quote: bool| {
            marks.line_ends.clear();
            marks.positions.clear();
            // The first row follows an imagined line end at position -1.
            marks.positions.push(u32::MAX);
            let separator = syntax.separator.unwrap_or(b'\n');
            scan(bytes, Needles { separator, special: special.unwrap_or(0), special_is_quote }, marks);
            marks.has_stray_quotes
        };
        let has_escapes = syntax.escape.is_some_and(|escape| memchr(escape, bytes).is_some());
        let is_irregular = has_escapes || find(syntax.quote.is_some());
        if is_irregular {
            find(false);
            drop_protected(bytes, syntax, marks);
        }
        self.is_plain = special.is_some() && !is_irregular && !marks.has_specials;
        let last_end = marks.line_ends.last().map_or(0, |&entry| marks.positions[entry as usize] as usize + 1);
        self.unfinished_row = marks.ends_in_quotes.then_some(last_end);
        if !marks.ends_in_quotes && last_end < bytes.len() {
            marks.line_ends.push(marks.positions.len() as u32);
            marks.positions.push(bytes.len() as u32);
        }
    }

    pub fn build(&mut self, data: &Data, syntax: Syntax) {
        self.mark(&data.buffer, syntax);
        let (bytes, marks) = (&data.buffer[..], &self.marks);
        if !marks.has_high_bytes {
            // SAFETY: the scan saw every byte.
            unsafe { data.assume_ascii() };
        }
        let mut before = 0;
        self.lines.clear();
        self.lines
            .extend(marks.line_ends.iter().map(|&last| Line { before: std::mem::replace(&mut before, last), last }));
        if marks.has_returns {
            let ends_crlf = |line: &Line| bytes.get(..=marks.positions[line.last as usize] as usize);
            self.lines.retain(|line| !ends_crlf(line).is_some_and(|bytes| bytes.ends_with(b"\r\n")));
        }
    }

    /// Removes those of a range of lines that are one field of white space, and gives what is left of the range.
    pub fn drop_blank_lines(&mut self, bytes: &[u8], range: Range<usize>) -> Range<usize> {
        let position = |entry: u32| self.marks.positions[entry as usize];
        let text = |line: &Line| &bytes[position(line.before).wrapping_add(1) as usize..position(line.last) as usize];
        let is_blank = |line: &mut Line| line.last == line.before + 1 && text(line).trim_ascii_start().is_empty();
        range.start..range.end - self.lines.extract_if(range.clone(), is_blank).count()
    }

    pub fn rows(&self, lines: &[Line]) -> Vec<Span> {
        self.field(lines, 0, true)
    }

    pub fn row_start(&self, line: Line) -> usize {
        self.marks.positions[line.before as usize].wrapping_add(1) as usize
    }

    /// One field of each line, or with `takes_rest` everything from that field on.
    pub fn field(&self, lines: &[Line], field: usize, takes_rest: bool) -> Vec<Span> {
        let positions = &self.marks.positions[..];
        let span = |line: &Line| {
            let (before, last) = (line.before as usize + field, line.last as usize);
            if before >= last {
                return Span::NULL;
            }
            let start = positions[before].wrapping_add(1);
            Span { start, length: positions[if takes_rest { last } else { before + 1 }] - start }
        };
        lines.iter().map(span).collect()
    }
}

/// Forgets the separators and line ends that are escaped or in quotes.
fn drop_protected(bytes: &[u8], syntax: Syntax, marks: &mut Marks) {
    let quoted: Vec<_> = syntax.quoted(bytes).collect();
    marks.ends_in_quotes = quoted.last().is_some_and(|range| range.end == usize::MAX);
    let mut quoted = quoted.into_iter();
    let mut next_quoted = || quoted.next().unwrap_or(usize::MAX..usize::MAX);
    let mut range = next_quoted();
    let Marks { positions, line_ends, .. } = marks;
    line_ends.clear();
    let mut kept = 1;
    for entry in 1..positions.len() {
        let position = positions[entry] as usize;
        while range.end <= position {
            range = next_quoted();
        }
        let ends_line = matches!(bytes[position], b'\n' | b'\r');
        if position < range.start && (ends_line || !syntax.is_escaped(bytes, position)) {
            if ends_line {
                line_ends.push(kept as u32);
            }
            positions[kept] = position as u32;
            kept += 1;
        }
    }
    positions.truncate(kept);
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn following_quotes_by_parity_agrees_with_following_them_one_by_one() {
        let syntax = Syntax { separator: Some(b','), quote: Some(b'"'), ..Syntax::default() };
        let mut random = StdRng::seed_from_u64(9);
        for round in 0..2000 {
            let pieces = ["a,", "bcd\n", ",", "\"\",", "\"x,\ny\"\n", "\"q\"\"\",", "\"open", "5\" ,"];
            let text: String = (0..round % 60).map(|_| *pieces[..5 + round % 4].choose(&mut random).unwrap()).collect();
            let (mut index, mut marks) = (Index::default(), Marks { positions: vec![u32::MAX], ..Marks::default() });
            index.mark(text.as_bytes(), syntax);
            scan(text.as_bytes(), Needles { separator: b',', special: 0, special_is_quote: false }, &mut marks);
            drop_protected(text.as_bytes(), syntax, &mut marks);
            assert!(index.marks.positions.starts_with(&marks.positions), "{text}");
            assert!(index.marks.positions.len() <= marks.positions.len() + 1, "{text}");
            assert_eq!(index.unfinished_row.is_some(), marks.ends_in_quotes, "{text}");
            assert!(index.is_plain || round % 4 > 0, "{text}");
        }
    }
}
