//! Where the rows and fields of a buffer of lines are.

use std::ops::Range;

use memchr::{memchr, memchr2, memrchr2};

use super::scan::{Marks, scan};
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

    /// Where a quote opens that is never closed.
    pub fn unclosed_quote(self, bytes: &[u8]) -> Option<usize> {
        self.quoted(bytes).last().filter(|range| range.end == usize::MAX).map(|range| range.start)
    }

    /// The end of the last row that is whole, whatever bytes follow.
    pub fn whole_rows(self, bytes: &[u8]) -> Option<usize> {
        let mut limit = bytes.strip_suffix(b"\r").unwrap_or(bytes).len();
        let quoted: Vec<_> = self.quoted(bytes).collect();
        loop {
            let end = memrchr2(b'\n', b'\r', &bytes[..limit])?;
            match quoted[..quoted.partition_point(|range| range.start < end)].last() {
                Some(range) if range.contains(&end) => limit = range.start,
                _ => return Some(end + 1),
            }
        }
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
}

impl Index {
    pub fn build(&mut self, data: &Data, syntax: Syntax) {
        let (bytes, marks) = (&data.buffer[..], &mut self.marks);
        marks.positions.clear();
        marks.line_ends.clear();
        (marks.has_returns, marks.has_high_bytes) = (false, false);
        // The first row follows an imagined line end at position -1.
        marks.positions.push(u32::MAX);
        scan(bytes, syntax.separator.unwrap_or(b'\n'), marks);
        if !marks.has_high_bytes {
            // SAFETY: the scan saw every byte.
            unsafe { data.assume_ascii() };
        }
        if [syntax.escape, syntax.quote].into_iter().flatten().any(|byte| memchr(byte, bytes).is_some()) {
            drop_protected(bytes, syntax, marks);
        }
        if !matches!(bytes.last(), None | Some(b'\n' | b'\r')) {
            marks.line_ends.push(marks.positions.len() as u32);
            marks.positions.push(bytes.len() as u32);
        }
        let mut before = 0;
        self.lines.clear();
        self.lines
            .extend(marks.line_ends.iter().map(|&last| Line { before: std::mem::replace(&mut before, last), last }));
        if marks.has_returns {
            let ends_crlf = |line: &Line| bytes.get(..=marks.positions[line.last as usize] as usize);
            self.lines.retain(|line| !ends_crlf(line).is_some_and(|bytes| bytes.ends_with(b"\r\n")));
        }
        if syntax.skips_blank_lines {
            let position = |entry: u32| marks.positions[entry as usize];
            let text =
                |line: &Line| &bytes[position(line.before).wrapping_add(1) as usize..position(line.last) as usize];
            self.lines.retain(|line| !text(line).trim_ascii_start().is_empty());
        }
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
    let mut quoted = syntax.quoted(bytes);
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
