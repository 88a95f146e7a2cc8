//! TRANSFORM, MAP and REDUCE.

use common::catalog::Storage;
use common::settings::session::TRANSFORM;
use common::{Error, Field, HiveType, Result};
use hiveql::ast::{FileFormat, RowFormat, StorageFormat, Transform};
use plan::{Expr, Script};

use super::lateral::check_unique;
use crate::analyzer::Analyzer;

/// Tabs between fields, and JSON for complex values.
const DEFAULT_INPUT_SERDE: &str = "org.apache.hadoop.hive.serde2.DelimitedJSONSerDe";

impl Analyzer<'_> {
    pub(super) fn script(&mut self, transform: &Transform, args: Vec<Expr>) -> Result<Script> {
        if !self.env.settings.get(&TRANSFORM) {
            return Err(Error::invalid(format!(
                "TRANSFORM, MAP and REDUCE run programs on the server, and are off unless its configuration sets {}=true",
                TRANSFORM.definition.name
            )));
        }
        let mut records = transform.record_reader.iter().chain(&transform.record_writer);
        if let Some(class) = records.find(|class| !class.contains(".TextRecord")) {
            return Err(Error::unsupported(format_args!("the record format {class}")));
        }
        check_unique(transform.columns.iter().map(|(name, _)| name))?;
        let sent = args.iter().enumerate().map(|(i, arg)| Field::new(format!("_col{i}"), arg.ty.clone())).collect();
        let mut input = self.pipe(transform.input.as_ref(), sent)?;
        if transform.input.is_none() {
            input.serde = DEFAULT_INPUT_SERDE.into();
        }
        let mut output = self.pipe(transform.output.as_ref(), received(transform))?;
        if transform.columns.is_empty() {
            output.serde_properties.insert("serialization.last.column.takes.rest".into(), "true".into());
        }
        let columns = output.columns.iter().map(|field| self.column(&field.name, &field.ty)).collect();
        Ok(Script {
            command: transform.command.clone(),
            args,
            input,
            output,
            columns,
            resources: self.catalog.resources(),
        })
    }

    fn pipe(&self, row: Option<&RowFormat>, columns: Vec<Field>) -> Result<Storage> {
        let format = StorageFormat { row: row.cloned(), file: Some(FileFormat::Named("textfile".into())) };
        let mut storage = Storage { columns, ..crate::storage(&format, Vec::new(), self.env)? };
        let has_separator = match row {
            Some(RowFormat::Delimited(_)) => true,
            Some(RowFormat::Serde { properties, .. }) => properties.contains_key("serialization.format"),
            None => false,
        };
        if !has_separator {
            storage.serde_properties.insert("serialization.format".into(), "9".into());
        }
        Ok(storage)
    }
}

fn received(transform: &Transform) -> Vec<Field> {
    if transform.columns.is_empty() {
        return ["key", "value"].map(|name| Field::new(name, HiveType::String)).into();
    }
    transform.columns.iter().map(|(name, ty)| Field::new(&name.name, ty.clone().unwrap_or(HiveType::String))).collect()
}
