//! RegexSerDe: each group of `input.regex` is a column. A row that does not match is all NULL.

use arrow::array::ArrayRef;
use common::{Error, Field, HiveType, Result};
use functions::java::regex::{Groups, Regex};

use super::scalars::Scalars;
use super::{Context, Decode};
use crate::arrays::build::{Data, Span, Views};
use crate::arrays::nested::fields;
use crate::options::Options;

pub(super) struct Pattern {
    regex: Regex,
    scalars: Scalars,
}

impl Pattern {
    pub fn new(options: &Options) -> Result<Self> {
        let columns = &options.storage.columns;
        if let Some(Field { name, ty, .. }) =
            columns.iter().find(|it| !it.ty.is_primitive() || it.ty == HiveType::Binary)
        {
            return Err(Error::invalid(format!("RegexSerDe doesn't allow column {name} with type {ty}")));
        }
        let pattern = options.property("input.regex");
        let pattern =
            pattern.ok_or_else(|| Error::invalid("This table does not have serde property \"input.regex\""))?;
        let flags = if options.flag("input.regex.case.insensitive") == Some(true) { "si" } else { "s" };
        let regex =
            Regex::new(&format!(r"(?{flags})^(?:{pattern})\z")).map_err(|error| error.context("input.regex"))?;
        Ok(Self { regex, scalars: Scalars::new(options)? })
    }
}

/// Stands for a byte that is not UTF-8, and is as long.
const UNREADABLE: char = '\u{1a}';

impl Decode for Pattern {
    fn split(&self, data: &Data, rows: &[Span], columns: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>> {
        let (count, width) = (self.regex.group_count(), columns.len());
        if count != width {
            return Err(Error::execution(format!("input.regex has {count} groups, but the table has {width} columns")));
        }
        let Some(last) = wanted.last() else { return Ok(Vec::new()) };
        let (mut groups, mut text) = (Groups::default(), String::new());
        groups.want(last + 1);
        fields(rows, width, wanted, |span, row| {
            text.clear();
            for chunk in span.of(&data.buffer).utf8_chunks() {
                text.push_str(chunk.valid());
                text.extend(chunk.invalid().iter().map(|_| UNREADABLE));
            }
            if self.regex.find(&text, 0, &mut groups)?.is_some() {
                for &column in wanted {
                    let found = groups.get(column + 1);
                    row[column] = found
                        .map_or(Span::NULL, |range| Span::new(span.start() + range.start, span.start() + range.end));
                }
            }
            Ok(())
        })
    }

    fn column(&self, spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        if ty.is_text() {
            Views::new(context.data, &spans).text(ty, context.env)
        } else {
            self.scalars.column(&spans, ty, context)
        }
    }
}
