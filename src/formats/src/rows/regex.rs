//! RegexSerDe: each group of `input.regex` is a column. A row that does not match is all NULL.

use arrow::array::ArrayRef;
use common::{Error, Field, HiveType, Result};
use regex::bytes::{Regex, RegexBuilder};

use super::scalars::Scalars;
use super::{Context, Decode};
use crate::arrays::build::{Data, Span, Views, fields};
use crate::options::Options;

pub(super) struct Pattern(Regex);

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
        let regex = RegexBuilder::new(&format!("^(?:{pattern})$"))
            .dot_matches_new_line(true)
            .case_insensitive(options.flag("input.regex.case.insensitive").unwrap_or(false))
            .build();
        Ok(Self(regex.map_err(|error| Error::invalid(format!("The property input.regex is not valid: {error}")))?))
    }
}

impl Decode for Pattern {
    fn split(&self, data: &Data, rows: &[Span], columns: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>> {
        let (groups, width) = (self.0.captures_len() - 1, columns.len());
        if groups != width {
            return Err(Error::execution(format!(
                "input.regex has {groups} groups, but the table has {width} columns"
            )));
        }
        let mut found = self.0.capture_locations();
        fields(rows, width, wanted, |span, row| {
            if !wanted.is_empty() && self.0.captures_read(&mut found, span.of(&data.buffer)).is_some() {
                for &column in wanted {
                    let place = |(start, end)| Span::new(span.start() + start, span.start() + end);
                    row[column] = found.get(column + 1).map_or(Span::NULL, place);
                }
            }
            Ok(())
        })
    }

    fn column(&self, spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef> {
        if ty.is_text() {
            Views::new(context.data, &spans).text(ty, context.env)
        } else {
            Scalars::default().column(&spans, ty, context)
        }
    }
}
