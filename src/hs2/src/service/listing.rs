//! What the catalog calls are made of: the patterns that they take, and the small tables that they return.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Int32Array, StringViewArray};
use common::{Batch, Error, Field, HiveType};
use itertools::Itertools;
use jiff::tz::TimeZone;
use regex::{Regex, RegexBuilder};

use super::Failure;
use crate::rows::WireBatch;

/// LIKE's `%`, `_` and `\`, and also the metastore's `*`, `.` and `|`: impyla says `.*` for everything.
pub struct Pattern(Option<Regex>);

impl Pattern {
    pub fn new(pattern: Option<&str>) -> Result<Self, Failure> {
        let Some(pattern) = pattern.filter(|pattern| !matches!(*pattern, "" | "%" | "*" | ".*")) else {
            return Ok(Self(None));
        };
        let (mut expression, mut characters) = (String::new(), pattern.chars().peekable());
        while let Some(character) = characters.next() {
            match character {
                '.' if characters.peek() == Some(&'*') => {}
                '%' | '*' => expression.push_str(".*"),
                '_' | '.' => expression.push('.'),
                '|' => expression.push('|'),
                '\\' => expression.push_str(&regex::escape(&characters.next().unwrap_or('\\').to_string())),
                other => expression.push_str(&regex::escape(&other.to_string())),
            }
        }
        let regex =
            RegexBuilder::new(&format!("^(?s:{expression})$")).case_insensitive(true).size_limit(1 << 20).build();
        Ok(Self(Some(regex.map_err(|_| Failure::new("The pattern is too long"))?)))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.as_ref().is_none_or(|regex| regex.is_match(name))
    }
}

pub enum Entry {
    Text(Option<String>),
    Number(Option<i32>),
    Flag(bool),
}

impl From<&str> for Entry {
    fn from(text: &str) -> Self {
        Self::Text(Some(text.to_owned()))
    }
}

impl From<&String> for Entry {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<i32> for Entry {
    fn from(number: i32) -> Self {
        Self::Number(Some(number))
    }
}

/// A table whose columns are NULL wherever a row does not name them.
pub struct Listing {
    fields: Vec<Field>,
    columns: Vec<Vec<Option<Entry>>>,
}

impl Listing {
    /// `columns` is like `NAME SIZE:int`; without a type, a column is a string.
    pub fn new(columns: &str) -> Self {
        let field = |column: &str| match column.split_once(':') {
            Some((name, ty)) => Field::new(name, hiveql::parse_type(ty).expect("a type")),
            None => Field::new(column, HiveType::String),
        };
        let fields = columns.split_whitespace().map(field).collect_vec();
        Self { columns: fields.iter().map(|_| Vec::new()).collect(), fields }
    }

    pub fn push<const N: usize>(&mut self, row: [(&str, Entry); N]) {
        let number = self.columns[0].len();
        self.columns.iter_mut().for_each(|column| column.push(None));
        for (name, entry) in row {
            let position = self.fields.iter().position(|field| field.name == name).expect("a column of the listing");
            self.columns[position][number] = Some(entry);
        }
    }

    pub fn finish(self) -> Result<(Vec<Field>, WireBatch), Error> {
        let arrays =
            self.fields.iter().zip(&self.columns).map(|(field, column)| array(&field.ty, column)).try_collect()?;
        let batch = WireBatch::new(&Batch::new(arrays, self.columns[0].len()), &self.fields, &TimeZone::UTC);
        Ok((self.fields, batch))
    }
}

fn array(ty: &HiveType, column: &[Option<Entry>]) -> Result<ArrayRef, Error> {
    let entries = column.iter();
    Ok(match ty {
        HiveType::String => Arc::new(StringViewArray::from_iter(entries.map(|entry| match entry {
            Some(Entry::Text(text)) => text.as_deref(),
            _ => None,
        }))),
        HiveType::Boolean => {
            Arc::new(BooleanArray::from_iter(entries.map(|it| Some(matches!(it, Some(Entry::Flag(true)))))))
        }
        _ => {
            let numbers = Int32Array::from_iter(entries.map(|entry| match entry {
                Some(Entry::Number(number)) => *number,
                _ => None,
            }));
            arrow::compute::cast(&numbers, &ty.arrow())?
        }
    })
}
