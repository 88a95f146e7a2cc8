//! OpenCSVSerde: CSV as spreadsheets write it. A quoted field may hold line ends, and a backslash is plain text unless
//! it is the declared `escapeChar`.

use arrow::array::ArrayRef;
use common::{Error, Field, HiveType, Result};
use jiff::tz::TimeZone;
use memchr::memchr2;

use super::{Context, Decode, Encode};
use crate::arrays::build::{Data, Span, Views};
use crate::arrays::column::Column;
use crate::arrays::conform::Conversion;
use crate::arrays::nested::fields;
use crate::options::Options;
use crate::text::index::Syntax;

pub(super) struct Csv {
    separator: u8,
    quote: u8,
    /// The quote itself, where quotes are doubled.
    escape: u8,
    /// With one column, a blank line is a value.
    skips_blank_lines: bool,
    zone: TimeZone,
}

impl Csv {
    pub fn new(options: &Options) -> Result<Self> {
        let character = |name: &str, default: u8| match options.property(name).and_then(|value| value.bytes().next()) {
            Some(0x80..) => Err(Error::unsupported(format!("a {name} that is not ASCII"))),
            byte => Ok(byte.unwrap_or(default)),
        };
        let (separator, quote) = (character("separatorChar", b',')?, character("quoteChar", b'"')?);
        let escape = character("escapeChar", quote)?;
        if separator == quote || separator == escape {
            return Err(Error::invalid("The separatorChar must differ from the quoteChar and the escapeChar"));
        }
        if let Some(field) = options.storage.columns.iter().find(|field| !field.ty.is_primitive()) {
            return Err(Error::unsupported(format!("OpenCSVSerde with a column of type {}", field.ty)));
        }
        Ok(Self {
            separator,
            quote,
            escape,
            skips_blank_lines: options.storage.columns.len() > 1,
            zone: options.env.zone.clone(),
        })
    }

    /// Appends what a field means, if that is not what it says.
    fn unquote(&self, field: &[u8], out: &mut Vec<u8>) -> bool {
        if memchr2(self.quote, self.escape, field).is_none() {
            return false;
        }
        let opened = field.trim_ascii_start().strip_prefix(&[self.quote]);
        let (mut rest, mut is_quoted) = (opened.unwrap_or(field), opened.is_some());
        while let [byte, after @ ..] = rest {
            rest = after;
            let protects = |&next: &u8| match *byte {
                byte if byte == self.quote => is_quoted && next == self.quote,
                byte => byte == self.escape && [self.quote, self.escape, self.separator].contains(&next),
            };
            if let Some((&next, after)) = rest.split_first().filter(|(next, _)| protects(next)) {
                out.push(next);
                rest = after;
            } else if is_quoted && *byte == self.quote {
                is_quoted = false;
                rest = if rest.trim_ascii().is_empty() { &[] } else { rest };
            } else {
                out.push(*byte);
            }
        }
        true
    }
}

impl Decode for Csv {
    fn syntax(&self) -> Syntax {
        let escape = Some(self.escape).filter(|&escape| escape != self.quote);
        Syntax {
            separator: Some(self.separator),
            escape,
            quote: Some(self.quote),
            null_start: None,
            skips_blank_lines: self.skips_blank_lines,
        }
    }

    fn split(&self, data: &Data, rows: &[Span], columns: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>> {
        let mut index = crate::text::index::Index::default();
        fields(rows, columns.len(), wanted, |span, row| {
            index.build(&Data::new(data.buffer.slice_with_length(span.start(), span.length as usize)), self.syntax());
            for &column in wanted {
                if let Some(field) = index.field(&index.lines, column, false).first().filter(|field| !field.is_null()) {
                    row[column] = Span { start: span.start + field.start, length: field.length };
                }
            }
            Ok(())
        })
    }

    fn column(&self, spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        let bytes = &context.data.buffer[..];
        let is_plain = |text: &[u8]| {
            context.is_plain
                || text.iter().fold(true, |plain, &byte| plain & (byte != self.quote) & (byte != self.escape))
        };
        // Most fields are right as they stand, or without their first and last bytes.
        let mut awkward = Vec::new();
        let mut inner = spans;
        for (row, span) in inner.iter_mut().enumerate().filter(|(_, span)| !span.is_null()) {
            match span.of(bytes) {
                [first, text @ .., last] if *first == self.quote && *last == self.quote && is_plain(text) => {
                    *span = Span::new(span.start() + 1, span.end() - 1);
                }
                text if is_plain(text) => {}
                _ => {
                    awkward.resize(row, Span::NULL);
                    awkward.push(*span);
                }
            }
        }
        let views = Views::new(context.data, &inner).rewrite(&awkward, |field, out| self.unquote(field, out));
        Conversion::positional(context.env).apply(&views.text(&HiveType::String, context.env)?, &HiveType::String, ty)
    }
}

impl Encode for Csv {
    /// Every value is quoted, and NULL is nothing at all.
    fn row(&self, columns: &[Column], row: usize, out: &mut Vec<u8>) {
        for (index, column) in columns.iter().enumerate() {
            out.extend((index > 0).then_some(self.separator));
            if column.is_null(row) {
                continue;
            }
            out.push(self.quote);
            let start = out.len();
            column.write_text(row, &self.zone, out);
            if out[start..].iter().fold(false, |any, &byte| any | (byte == self.quote) | (byte == self.escape)) {
                for byte in out.split_off(start) {
                    out.extend((byte == self.quote || byte == self.escape).then_some(self.escape));
                    out.push(byte);
                }
            }
            out.push(self.quote);
        }
    }
}
