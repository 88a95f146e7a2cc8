//! How a table's files are laid out: formats, buckets and skew.

use common::catalog::{Bucketing, Properties, Skew, SortColumn};
use common::{Error, Result};

use super::Parser;
use crate::ast::{FileFormat, RowFormat, StorageFormat};
use crate::lexer::Kind;

const DELIMITERS: &[(&str, &str)] = &[
    ("fields terminated by", "field.delim"),
    ("escaped by", "escape.delim"),
    ("collection items terminated by", "collection.delim"),
    ("map keys terminated by", "mapkey.delim"),
    ("lines terminated by", "line.delim"),
    ("null defined as", "serialization.null.format"),
];

impl Parser<'_> {
    pub(super) fn storage_format(&mut self) -> Result<StorageFormat> {
        let row = self.row_format()?;
        if self.sees("stored by") {
            return Err(Error::unsupported("storage handlers (STORED BY)"));
        }
        Ok(StorageFormat { row, file: self.after("stored as", Self::file_format)? })
    }

    pub(super) fn row_format(&mut self) -> Result<Option<RowFormat>> {
        self.after("row format", |p| {
            if p.eat("serde") {
                return Ok(RowFormat::Serde {
                    class: p.string()?,
                    properties: p.properties_after("with serdeproperties")?,
                });
            }
            p.expect("delimited")?;
            let mut properties = Properties::new();
            while let Some(name) = p.choose(DELIMITERS) {
                properties.insert(name.to_owned(), p.string()?);
            }
            Ok(RowFormat::Delimited(properties))
        })
    }

    pub(super) fn file_format(&mut self) -> Result<FileFormat> {
        let Some(input) = self.after("inputformat", Self::string)? else {
            return self.name().map(FileFormat::Named);
        };
        self.expect("outputformat")?;
        Ok(FileFormat::Classes { input, output: self.string()?, serde: self.after("serde", Self::string)? })
    }

    /// What follows CLUSTERED BY.
    pub(super) fn bucketing(&mut self) -> Result<Bucketing> {
        let columns = self.names()?;
        let sorted_by = self.after("sorted by", |p| p.list_in_parentheses(Self::sort_column))?.unwrap_or_default();
        self.expect("into")?;
        Ok(Bucketing { columns, sorted_by, buckets: self.bucket_count()? })
    }

    pub(super) fn bucket_count(&mut self) -> Result<u32> {
        let buckets = self.number()?;
        self.expect("buckets")?;
        Ok(buckets)
    }

    fn sort_column(&mut self) -> Result<SortColumn> {
        let name = self.name()?;
        let descending = self.choose(&[("asc", false), ("desc", true)]).unwrap_or(false);
        if self.choose(&[("nulls first", true), ("nulls last", false)]) == Some(descending) {
            return Err(Error::invalid("A table's buckets can be sorted only ASC NULLS FIRST or DESC NULLS LAST"));
        }
        Ok(SortColumn { name, descending })
    }

    /// What follows SKEWED BY.
    pub(super) fn skew(&mut self) -> Result<Skew> {
        let columns = self.names()?;
        self.expect("on")?;
        let values = self.list_in_parentheses(Self::skewed_values)?;
        Ok(Skew { columns, values, stored_as_directories: self.eat("stored as directories") })
    }

    pub(super) fn skewed_values(&mut self) -> Result<Vec<String>> {
        if self.sees("(") { self.list_in_parentheses(Self::skewed_value) } else { Ok(vec![self.skewed_value()?]) }
    }

    fn skewed_value(&mut self) -> Result<String> {
        let sign = if self.eat("-") { "-" } else { "" };
        self.eat_any(&["date", "timestamp"]);
        if matches!(self.peek().kind, Kind::Number | Kind::String) || self.sees_any(&["true", "false"]) {
            return Ok(format!("{sign}{}", self.advance()));
        }
        Err(self.expected("a constant"))
    }
}
