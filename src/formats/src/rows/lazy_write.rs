//! Writing LazySimpleSerDe's text.
//!
//! Without an escape character, a value that holds a separator or a line break would come back as other values and
//! other rows. Hive writes it all the same; here a table refuses it.

use base64::Engine;
use common::settings::storage::ALLOW_SEPARATORS;
use common::{Error, Field, Result, text};
use jiff::tz::TimeZone;

use super::Encode;
use super::lazy::{BASE64, Lazy};
use crate::arrays::column::{Column, Values};
use crate::options::Options;

pub(super) struct LazyWriter {
    lazy: Lazy,
    /// For each byte that needs the escape before it, what follows the escape.
    escaped: [Option<u8>; 256],
    /// Whether values that would not come back are refused.
    is_strict: bool,
    /// Otherwise the container knows where each row, or each column's value, ends.
    has_lines: bool,
    has_column_separators: bool,
    zone: TimeZone,
}

impl LazyWriter {
    pub fn new(lazy: Lazy, has_lines: bool, has_column_separators: bool, options: &Options) -> Self {
        let mut escaped = [None; 256];
        let long = lazy.long_separator.iter().flat_map(|separator| separator.first());
        for &byte in lazy.separators.iter().chain(&lazy.escape).chain(long) {
            escaped[byte as usize] = Some(byte);
        }
        // Hive does this only with `serialization.escape.crlf`, and otherwise breaks the row in two.
        (escaped[b'\n' as usize], escaped[b'\r' as usize]) = (Some(b'n'), Some(b'r'));
        // Directories and pipes are for other programs, whose users may be making up the lines themselves.
        let is_strict = !options.table.name.is_empty() && !options.setting(&ALLOW_SEPARATORS);
        Self { lazy, escaped, is_strict, has_lines, has_column_separators, zone: options.env.zone.clone() }
    }

    #[inline]
    fn value(&self, column: &Column, row: usize, level: usize, out: &mut Vec<u8>) {
        if column.is_null(row) {
            return out.extend_from_slice(&self.lazy.null);
        }
        match (&column.values, self.lazy.escape) {
            (Values::List(..) | Values::Map(..) | Values::Struct(..) | Values::Union(..), _) => {
                self.nested(column, row, level, out);
            }
            (Values::Binary(values), _) if self.lazy.is_base64 => out.extend(BASE64.encode(values.value(row)).bytes()),
            (Values::Text(_) | Values::Binary(_), Some(escape)) => {
                let start = out.len();
                column.write_text(row, &self.zone, out);
                if let Some(first) = out[start..].iter().position(|&byte| self.escaped[byte as usize].is_some()) {
                    for byte in out.split_off(start + first) {
                        match self.escaped[byte as usize] {
                            Some(stand_in) => out.extend([escape, stand_in]),
                            None => out.push(byte),
                        }
                    }
                }
            }
            _ => column.write_text(row, &self.zone, out),
        }
    }

    fn nested(&self, column: &Column, row: usize, level: usize, out: &mut Vec<u8>) {
        let separate = |index: usize, out: &mut Vec<u8>| out.extend((index > 0).then_some(self.lazy.separators[level]));
        match &column.values {
            Values::List(offsets, items) => {
                for (index, item) in offsets.of(row).enumerate() {
                    separate(index, out);
                    self.value(items, item, level + 1, out);
                }
            }
            Values::Map(offsets, entries) => {
                for (index, entry) in offsets.of(row).enumerate() {
                    separate(index, out);
                    self.value(&entries[0], entry, level + 2, out);
                    out.push(self.lazy.separators[level + 1]);
                    self.value(&entries[1], entry, level + 2, out);
                }
            }
            Values::Struct(_, members) => {
                for (index, member) in members.iter().enumerate() {
                    separate(index, out);
                    self.value(member, row, level + 1, out);
                }
            }
            Values::Union(tags, members) => {
                text::write_int(out, tags[row].into());
                separate(1, out);
                self.value(&members[tags[row] as usize], row, level + 1, out);
            }
            _ => unreachable!("{} is primitive", column.ty),
        }
    }

    /// The first of `endings` in the text at or below a value. Each level adds the separator that ends its members.
    fn ending_within(&self, column: &Column, rows: std::ops::Range<usize>, level: usize, endings: &[u8]) -> Option<u8> {
        let below = |member: &Column, rows, levels: usize, separators: usize| {
            self.ending_within(
                member,
                rows,
                level + levels,
                &[endings, &self.lazy.separators[level..level + separators]].concat(),
            )
        };
        let mut present = rows.filter(|&row| !column.is_null(row));
        let find = |value: &[u8]| value.iter().copied().find(|byte| endings.contains(byte));
        match &column.values {
            Values::Text(_) | Values::Binary(_) if self.lazy.escape.is_some() => None,
            Values::Text(values) => present.find_map(|row| find(values.value(row).as_bytes())),
            Values::Binary(values) if !self.lazy.is_base64 => present.find_map(|row| find(values.value(row))),
            Values::List(offsets, items) => present.find_map(|row| below(items, offsets.of(row), 1, 1)),
            Values::Map(offsets, entries) => present.find_map(|row| {
                below(&entries[0], offsets.of(row), 2, 2).or_else(|| below(&entries[1], offsets.of(row), 2, 1))
            }),
            Values::Struct(_, members) => {
                present.find_map(|row| members.iter().find_map(|member| below(member, row..row + 1, 1, 1)))
            }
            Values::Union(tags, members) => {
                present.find_map(|row| below(&members[tags[row] as usize], row..row + 1, 1, 0))
            }
            Values::Binary(_) => None,
            _ if endings.iter().any(|byte| byte.is_ascii_alphanumeric() || b"-.: ".contains(byte)) => {
                let mut text = Vec::new();
                present.find_map(|row| {
                    text.clear();
                    column.write_text(row, &self.zone, &mut text);
                    find(&text)
                })
            }
            _ => None,
        }
    }
}

impl Encode for LazyWriter {
    fn row(&self, columns: &[Column], row: usize, out: &mut Vec<u8>) {
        for (index, column) in columns.iter().enumerate() {
            match &self.lazy.long_separator {
                _ if index == 0 => {}
                None => out.push(self.lazy.separators[0]),
                Some(separator) => out.extend_from_slice(separator),
            }
            self.value(column, row, 1, out);
        }
    }

    fn check(&self, fields: &[Field], columns: &[Column], rows: usize) -> Result<()> {
        let is_separated = self.has_column_separators && self.lazy.long_separator.is_none();
        for (index, (field, column)) in fields.iter().zip(columns).enumerate().filter(|_| self.is_strict) {
            let takes_rest = self.lazy.last_takes_rest && index + 1 == fields.len();
            let mut endings = if self.has_lines { b"\n\r".to_vec() } else { Vec::new() };
            endings.extend((is_separated && !takes_rest).then_some(self.lazy.separators[0]));
            let found = match (&column.values, &self.lazy.long_separator) {
                (Values::Text(_), _) if self.lazy.escape.is_some() => None,
                (Values::Text(values), Some(long))
                    if !takes_rest && values.iter().flatten().any(|it| runs_into(it.as_bytes(), long)) =>
                {
                    Some(long.clone())
                }
                (Values::Text(values), _) if !may_hold(values, &endings) => None,
                _ => self.ending_within(column, 0..rows, 1, &endings).map(|byte| vec![byte]),
            };
            if let Some(separator) = found {
                return Err(Error::execution(format!(
                    "a value of the column {} holds '{}', which would split it when the table is read. Choose another \
                     separator, declare ESCAPED BY for strings, store the table as PARQUET or ORC, or set {}=true to \
                     write it as Hive does",
                    field.name,
                    separator.escape_ascii(),
                    ALLOW_SEPARATORS.definition.name,
                )));
            }
        }
        Ok(())
    }
}

/// Whether a separator would be found before the one that follows the value, as `||` is in `a|||`.
fn runs_into(value: &[u8], separator: &[u8]) -> bool {
    let overlaps = |length: usize| value.ends_with(&separator[..length]) && separator.starts_with(&separator[length..]);
    memchr::memmem::find(value, separator).is_some() || (1..separator.len()).any(overlaps)
}

/// A quick test for at most three bytes, with no branch for each of a value's.
fn may_hold(values: &arrow::array::StringViewArray, endings: &[u8]) -> bool {
    let Some(&first) = endings.first() else { return false };
    let [second, third] = [1, 2].map(|index| endings.get(index).copied().unwrap_or(first));
    let is_ending = |byte: u8| (byte == first) | (byte == second) | (byte == third);
    values.views().iter().enumerate().any(|(row, view)| match *view as u32 {
        // The padding of a short value may raise a false alarm.
        ..=12 => (view >> 32 | u128::MAX << 96).to_le_bytes().iter().fold(false, |any, &byte| any | is_ending(byte)),
        _ => memchr::memchr3(first, second, third, values.value(row).as_bytes()).is_some(),
    })
}
