//! SerDes: how a row's bytes hold its values.

mod csv;
mod json;
mod json_scan;
mod lanes;
mod lazy;
mod lazy_binary;
mod lazy_write;
mod regex;
mod scalars;

use std::sync::Arc;

use arrow::array::{ArrayRef, new_null_array};
use common::text::result_text;
use common::{Batch, Environment, Error, Field, HiveType, Result};
use jiff::tz::TimeZone;

use crate::arrays::build::{Data, Span};
use crate::arrays::column::Column;
use crate::arrays::conform::Conversion;
use crate::bad_values::{Faults, Problem};
use crate::format::Serde as Kind;
use crate::options::Options;
use crate::reader::Request;
use crate::text::index::{Index, Line, Syntax};

/// Rows as a container hands them over.
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    Lines(&'a Index, &'a [Line]),
    Records(&'a [Span]),
    /// This many rows, already divided: the spans of each wanted column.
    Cells(usize, &'a [Vec<Span>]),
}

/// What a SerDe needs to turn spans into an array.
pub(crate) struct Context<'a> {
    pub data: &'a Data,
    pub env: &'a Environment,
    pub faults: Faults,
    /// As [`Index::is_plain`].
    pub is_plain: bool,
}

trait Decode: Send + Sync {
    fn syntax(&self) -> Syntax {
        Syntax::default()
    }

    fn last_takes_rest(&self) -> bool {
        false
    }

    /// The spans of the wanted columns, for rows that the scan of a text file has not divided.
    fn split(&self, data: &Data, rows: &[Span], columns: &[Field], wanted: &[usize]) -> Result<Vec<Vec<Span>>>;

    fn column(&self, spans: Vec<Span>, ty: &HiveType, context: &mut Context) -> Result<ArrayRef>;
}

/// A SerDe that reads rows of the columns that a folder was written with.
pub(crate) struct Serde {
    decode: Box<dyn Decode>,
    pub columns: Vec<Field>,
}

pub(crate) struct Decoded {
    pub array: ArrayRef,
    faults: [(Problem, Faults); 3],
}

pub(crate) fn decoder(kind: Kind, options: &Options) -> Result<Serde> {
    let decode: Box<dyn Decode> = match kind {
        Kind::LazySimple | Kind::DelimitedJson | Kind::Columnar => Box::new(lazy::Lazy::new(options)?),
        Kind::MultiDelimit => Box::new(lazy::Lazy::multi_delimited(options)?),
        Kind::Csv => Box::new(csv::Csv::new(options)?),
        Kind::Json => Box::new(json::Json::new(options)?),
        Kind::LazyBinary | Kind::LazyBinaryColumnar => {
            Box::new(lazy_binary::LazyBinary { is_columnar: kind == Kind::LazyBinaryColumnar })
        }
        Kind::Regex => Box::new(regex::Pattern::new(options)?),
        _ => return Err(Error::unsupported(format!("reading rows of {}", options.storage.serde))),
    };
    Ok(Serde { decode, columns: options.storage.columns.clone() })
}

impl Serde {
    pub fn syntax(&self) -> Syntax {
        self.decode.syntax()
    }

    /// Those of a request's columns that the folder has. Its columns are the table's first ones.
    pub fn stored<'a>(&self, request: &'a Request) -> &'a [usize] {
        &request.columns[..request.columns.partition_point(|&column| column < self.columns.len())]
    }

    /// The wanted columns in the folder's own types.
    pub fn decode(&self, data: &Data, rows: Rows, wanted: &[usize], env: &Environment) -> Result<Vec<Decoded>> {
        let is_plain = matches!(rows, Rows::Lines(index, _) if index.is_plain);
        let column = |(&column, spans): (&usize, Vec<Span>)| {
            let mut context = Context { data, env, faults: Faults::default(), is_plain };
            let (ty, mut missing, mut not_utf8) = (&self.columns[column].ty, Faults::default(), Faults::default());
            if let Rows::Lines(index, lines) = rows {
                if self.syntax().separator.is_some() && spans.iter().fold(false, |any, span| any | span.is_null()) {
                    let short = lines.iter().zip(&spans).filter(|(_, span)| span.is_null());
                    short.for_each(|(&line, _)| missing.add(index.row_start(line) as u32));
                }
                if ty.is_text() && !data.is_utf8() {
                    let wrong =
                        spans.iter().filter(|span| !span.is_null() && str::from_utf8(span.of(&data.buffer)).is_err());
                    wrong.for_each(|span| not_utf8.add(span.start));
                }
            }
            let array = self.decode.column(spans, ty, &mut context)?;
            let faults =
                [(Problem::Unparsed, context.faults), (Problem::Missing, missing), (Problem::NotUtf8, not_utf8)];
            Ok(Decoded { array, faults })
        };
        let spans = match rows {
            Rows::Lines(index, lines) if self.syntax().separator.is_some() => {
                let rest = self.decode.last_takes_rest().then(|| self.columns.len() - 1);
                let spans = wanted.iter().map(|&field| index.field(lines, field, rest == Some(field)));
                return wanted.iter().zip(spans).map(column).collect();
            }
            Rows::Lines(index, lines) => self.decode.split(data, &index.rows(lines), &self.columns, wanted)?,
            Rows::Records(rows) => self.decode.split(data, rows, &self.columns, wanted)?,
            Rows::Cells(_, cells) => cells.to_vec(),
        };
        wanted.iter().zip(spans).map(column).collect()
    }

    /// The request's columns in the table's types. `offset` says where a position in `data` is in the file.
    pub fn read(
        &self,
        request: &Request,
        data: &Data,
        rows: Rows,
        offset: &dyn Fn(usize) -> u64,
    ) -> Result<Vec<ArrayRef>> {
        let count = match rows {
            Rows::Lines(_, lines) => lines.len(),
            Rows::Records(rows) => rows.len(),
            Rows::Cells(count, _) => count,
        };
        let mut decoded = self.decode(data, rows, self.stored(request), request.env())?.into_iter();
        let column = |(position, field): (usize, &Field)| match decoded.next() {
            Some(Decoded { array, faults }) => {
                faults.into_iter().for_each(|(problem, faults)| request.report(field, problem, faults, offset));
                Conversion::positional(request.env())
                    .apply(&array, &self.columns[position].ty, &field.ty)
                    .map_err(|error| error.context(format_args!("column {}", field.name)))
            }
            None => Ok(new_null_array(&field.ty.arrow(), count)),
        };
        request.fields().map(column).collect()
    }
}

trait Encode: Send + Sync {
    fn row(&self, columns: &[Column], row: usize, out: &mut Vec<u8>);

    /// Refuses values that would not be read back as they are.
    fn check(&self, _fields: &[Field], _columns: &[Column], _rows: usize) -> Result<()> {
        Ok(())
    }

    /// One value alone, as an RCFile holds it.
    fn cell(&self, column: &Column, row: usize, out: &mut Vec<u8>) -> Result<()> {
        self.row(std::slice::from_ref(column), row, out);
        Ok(())
    }
}

/// A SerDe that writes rows.
pub(crate) struct RowEncoder {
    encode: Box<dyn Encode>,
    pub columns: Vec<Field>,
    /// The zone in which complex values are first made into the text that clients see, if they are.
    flattening_zone: Option<TimeZone>,
}

/// With `has_lines`, a line break ends a row.
pub(crate) fn encoder(kind: Kind, has_lines: bool, options: &Options) -> Result<RowEncoder> {
    let delimited = |lazy: lazy::Lazy| {
        let mut nested = options.storage.columns.iter().filter(|_| kind != Kind::DelimitedJson);
        nested.try_for_each(|field| lazy.check_depth(&field.ty))?;
        Ok::<_, Error>(Box::new(lazy_write::LazyWriter::new(lazy, has_lines, kind != Kind::Columnar, options)))
    };
    let encode: Box<dyn Encode> = match kind {
        Kind::LazySimple | Kind::DelimitedJson | Kind::Columnar => delimited(lazy::Lazy::new(options)?)?,
        Kind::MultiDelimit => delimited(lazy::Lazy::multi_delimited(options)?)?,
        Kind::Csv => Box::new(csv::Csv::new(options)?),
        Kind::Json => Box::new(json::Json::new(options)?),
        Kind::LazyBinary | Kind::LazyBinaryColumnar => {
            Box::new(lazy_binary::LazyBinary { is_columnar: kind == Kind::LazyBinaryColumnar })
        }
        Kind::Regex | Kind::Native(_) => {
            return Err(Error::unsupported(format!("writing rows with {}", options.storage.serde)));
        }
    };
    let flattening_zone = (kind == Kind::DelimitedJson).then(|| options.env.zone.clone());
    Ok(RowEncoder { encode, columns: options.storage.columns.clone(), flattening_zone })
}

impl RowEncoder {
    /// Appends each row to `out`, and calls `end_row` after it.
    pub fn encode(
        &self,
        batch: &Batch,
        out: &mut Vec<u8>,
        mut end_row: impl FnMut(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let arrays =
            self.columns.iter().zip(&batch.columns).map(|(Field { ty, .. }, array)| match &self.flattening_zone {
                Some(zone) if !ty.is_primitive() => {
                    (&HiveType::String, Arc::new(result_text(array, ty, zone)) as ArrayRef)
                }
                _ => (ty, array.clone()),
            });
        let arrays: Vec<_> = arrays.collect();
        let columns: Vec<_> = arrays.iter().map(|(ty, array)| Column::new(ty, array)).collect();
        self.encode.check(&self.columns, &columns, batch.rows)?;
        (0..batch.rows).try_for_each(|row| {
            self.encode.row(&columns, row, out);
            end_row(out)
        })
    }

    /// Appends each column's values to its own buffer, and their lengths to its list.
    pub fn encode_cells(&self, batch: &Batch, out: &mut [Cells]) -> Result<()> {
        let columns = Column::of_batch(&self.columns, batch);
        self.encode.check(&self.columns, &columns, batch.rows)?;
        for (column, Cells { values, lengths }) in columns.iter().zip(out) {
            for row in 0..batch.rows {
                let start = values.len();
                self.encode.cell(column, row, values)?;
                lengths.push((values.len() - start) as u32);
            }
        }
        Ok(())
    }
}

/// One column's values, end to end.
#[derive(Clone, Default)]
pub(crate) struct Cells {
    pub values: Vec<u8>,
    pub lengths: Vec<u32>,
}
