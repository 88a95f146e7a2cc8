//! DESCRIBE of databases, functions, tables, partitions and columns.

use std::sync::Arc;

use common::catalog::{Contents, Partition, Table};
use common::settings::session::PARTITION_SECTION;
use common::text::primitive_text;
use common::{Code, Error, Field, HiveType, Result, Value};
use hiveql::ast::{Describe, PartitionSpec};
use itertools::Itertools;

use super::FROM_DESERIALIZER;
use super::details::{Details, braced};
use crate::context::Context;
use crate::folder::{Folders, partition_not_found, whole_values};
use crate::query::gauge::combined;
use crate::rows::Rows;

/// Rows of `col_name`, `data_type` and `comment`.
#[derive(Default)]
pub struct Sheet(pub Vec<[Option<String>; 3]>);

impl Sheet {
    pub fn row(&mut self, cells: &[&str]) {
        self.0.push(std::array::from_fn(|at| cells.get(at).map(|&cell| cell.to_owned())));
    }

    /// After a blank row.
    pub fn title(&mut self, title: &str) {
        self.row(&[""]);
        self.row(&[title]);
    }

    fn columns<'f>(&mut self, columns: impl IntoIterator<Item = &'f Field>) {
        for Field { name, ty, comment } in columns {
            self.row(&[name, &ty.to_string(), comment.as_deref().unwrap_or_default()]);
        }
    }

    fn finish(self) -> Rows {
        Rows::new(["col_name", "data_type", "comment"], &self.0)
    }
}

pub fn describe(context: &Context, describe: &Describe) -> Result<Rows> {
    match describe {
        Describe::Database { name, extended } => database(context, name, *extended),
        Describe::Function { name, extended } => Ok(Rows::column("tab_name", function(context, name, *extended))),
        Describe::Table { name, partition, column, extended, formatted } => {
            let table = context.table(name)?;
            let found = (!partition.is_empty()).then(|| find_partition(context, &table, partition)).transpose()?;
            match column.as_slice() {
                [] => whole(&Details { context, table: &table, partition: found.as_deref() }, *extended, *formatted),
                [_] if *formatted => statistics(context, &table, partition, &member(&table, column)?),
                _ => Ok(members(member(&table, column)?)),
            }
        }
    }
}

fn database(context: &Context, name: &str, extended: bool) -> Result<Rows> {
    let it = context.database(name)?;
    let (comment, managed) =
        (it.comment.as_deref().unwrap_or_default(), it.managed_location.as_deref().unwrap_or_default());
    let parameters = if it.properties.is_empty() { String::new() } else { braced(&it.properties) };
    let owner_type = if it.owner == "public" { "ROLE" } else { "USER" };
    let row = [&it.name, comment, &it.location, managed, &it.owner, owner_type, "", "", &parameters];
    let names = [
        "db_name",
        "comment",
        "location",
        "managedlocation",
        "owner_name",
        "owner_type",
        "connector_name",
        "remote_dbname",
        "parameters",
    ];
    let mut rows = Rows::new(names, &[row.map(|cell| Some(cell.to_owned()))]);
    if !extended {
        rows.fields.pop();
        rows.batch.columns.pop();
    }
    Ok(rows)
}

fn function(context: &Context, name: &str, extended: bool) -> Vec<String> {
    if let Some(definition) = context.state.macros.get(name) {
        let parameters = definition.parameters.iter().map(|it| format!("{} {}", it.name, it.ty));
        return vec![format!("{name}({}) - A macro of this session", parameters.format(", "))];
    }
    let Some(help) = functions::help(name) else { return vec![format!("Function '{name}' does not exist.")] };
    let mut lines = vec![format!("{} - {}", help.usage, help.text)];
    if extended {
        lines.extend((!help.synonyms.is_empty()).then(|| format!("Synonyms: {}", help.synonyms.join(", "))));
        let (query, answer) = help.example;
        let has_it =
            |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name) || help.synonyms.contains(it));
        let family = functions::families().into_iter().find(|(_, names)| has_it(names));
        lines.extend(["Example:".into(), format!("  > SELECT {query};"), format!("  {answer}")]);
        lines.extend(family.map(|(title, _)| format!("Family: {title}")));
        lines.push("Function type:BUILTIN".into());
    }
    lines
}

fn find_partition(context: &Context, table: &Table, spec: &PartitionSpec) -> Result<Arc<Partition>> {
    let values = whole_values(context, table, spec)?;
    context.metastore(table).partition(&table.id(), &values)?.ok_or_else(|| partition_not_found(table, &values))
}

fn whole(details: &Details, extended: bool, formatted: bool) -> Result<Rows> {
    let (table, mut sheet) = (details.table, Sheet::default());
    let section = table.is_partitioned() && details.context.env.settings.get(&PARTITION_SECTION);
    sheet.columns(&details.storage().columns);
    if !(formatted && section) {
        sheet.columns(&table.partition_columns);
    }
    if section {
        sheet.title("# Partition Information");
        sheet.row(&["# col_name", "data_type", "comment"]);
        sheet.columns(&table.partition_columns);
    }
    if formatted {
        details.formatted(&mut sheet)?;
    } else if extended {
        details.extended(&mut sheet)?;
    }
    Ok(sheet.finish())
}

/// Follows a path of struct members, `$elem$`, `$key$` and `$value$` into a column.
fn member(table: &Table, path: &[String]) -> Result<Field> {
    let mut ty = HiveType::Struct(table.all_columns().cloned().collect());
    for step in path {
        let inner = match (&ty, step.as_str()) {
            (HiveType::Struct(fields), _) => {
                fields.iter().find(|it| it.name.eq_ignore_ascii_case(step)).map(|it| &it.ty)
            }
            (HiveType::Array(inner), "$elem$")
            | (HiveType::Map(inner, _), "$key$")
            | (HiveType::Map(_, inner), "$value$") => Some(&**inner),
            _ => None,
        };
        ty = inner
            .cloned()
            .ok_or_else(|| Error::semantic(Code::INVALID_COLUMN, format!("cannot find field {step} in {ty}")))?;
    }
    Ok(Field::new(path.last().cloned().unwrap_or_default(), ty))
}

fn members(field: Field) -> Rows {
    let mut fields = if let HiveType::Struct(fields) = field.ty { fields } else { vec![field] };
    fields.iter_mut().for_each(|field| field.comment = Some(FROM_DESERIALIZER.into()));
    let mut sheet = Sheet::default();
    sheet.columns(&fields);
    sheet.finish()
}

/// A figure is shown only if every chosen folder has it, and still has the files that it was measured on.
fn statistics(context: &Context, table: &Arc<Table>, spec: &PartitionSpec, column: &Field) -> Result<Rows> {
    let folders = if table.is_view() { Vec::new() } else { Folders::new(context, table)?.matching(spec)? };
    let contents: Vec<Contents> =
        folders.iter().map(|it| Ok(it.measure(&it.files(context)?))).collect::<Result<_>>()?;
    let parts = contents
        .iter()
        .filter(|it| it.files > 0)
        .map(|it| (it.columns.get(&column.name).cloned().unwrap_or_default(), it.rows.unwrap_or(0)));
    let (known, rows) = parts
        .reduce(|(a, a_rows), (b, b_rows)| (combined((&a, a_rows), (&b, b_rows)), a_rows + b_rows))
        .unwrap_or_default();
    let falses = known.nulls.zip(known.trues).and_then(|(nulls, trues)| rows.checked_sub(nulls + trues));
    let bound = |value: &Option<Value>| primitive_text(value.as_ref()?, &column.ty, &context.env.zone);
    let number = |figure: Option<u64>| figure.map(|figure| figure.to_string());
    let figures = [
        ("col_name", Some(column.name.clone())),
        ("data_type", Some(column.ty.to_string())),
        ("min", bound(&known.min)),
        ("max", bound(&known.max)),
        ("num_nulls", number(known.nulls)),
        ("distinct_count", number(known.distinct)),
        ("avg_col_len", known.average_length.map(|length| format!("{length:?}"))),
        ("max_col_len", number(known.max_length)),
        ("num_trues", number(known.trues)),
        ("num_falses", number(falses)),
        ("bit_vector", None),
        ("comment", Some(FROM_DESERIALIZER.into())),
    ];
    Ok(Rows::new(
        ["column_property", "value"],
        &figures.map(|(name, value)| [Some(name.to_owned()), Some(value.unwrap_or_default())]),
    ))
}
