//! Writing LazySimpleSerDe's text.

use base64::Engine;
use common::{Field, text};
use jiff::tz::TimeZone;

use super::Encode;
use super::lazy::{BASE64, Lazy};
use crate::arrays::column::{Column, Values};

pub(super) struct LazyWriter {
    lazy: Lazy,
    /// For each byte that needs the escape before it, what follows the escape.
    escaped: [Option<u8>; 256],
    zone: TimeZone,
}

impl LazyWriter {
    pub fn new(lazy: Lazy, zone: TimeZone) -> Self {
        let mut escaped = [None; 256];
        let long = lazy.long_separator.iter().flat_map(|separator| separator.first());
        for &byte in lazy.separators.iter().chain(&lazy.escape).chain(long) {
            escaped[byte as usize] = Some(byte);
        }
        // Hive does this only with `serialization.escape.crlf`, and otherwise breaks the row in two.
        (escaped[b'\n' as usize], escaped[b'\r' as usize]) = (Some(b'n'), Some(b'r'));
        Self { lazy, escaped, zone }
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
            (Values::Binary(values), _) => out.extend(BASE64.encode(values.value(row)).bytes()),
            (Values::Text(_), Some(escape)) => {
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
}

impl Encode for LazyWriter {
    fn row(&self, _: &[Field], columns: &[Column], row: usize, out: &mut Vec<u8>) {
        for (index, column) in columns.iter().enumerate() {
            match &self.lazy.long_separator {
                _ if index == 0 => {}
                None => out.push(self.lazy.separators[0]),
                Some(separator) => out.extend_from_slice(separator),
            }
            self.value(column, row, 1, out);
        }
    }
}
