//! ANALYZE TABLE, which runs as a query, and ALTER TABLE ... UPDATE STATISTICS.

use std::collections::HashMap;
use std::sync::Arc;

use common::catalog::{ColumnStatistics, Contents, Properties, Table};
use common::settings::{language, optimizer};
use common::{Code, Environment, Error, Field, HiveType, Result, Value};
use hiveql::ast;
use itertools::Itertools;

use super::partitions::{row_values, typed_values};
use super::{Planner, admit};
use crate::commit::Commit;
use crate::context::Context;
use crate::folder::{Folder, Folders, partial_values};
use crate::show::text::{identifier, literal};

/// What is measured of each column, in this order; NULL where it does not apply to the type.
const MEASURES: usize = 7;

pub fn analyze(context: &Context, statement: &ast::Analyze) -> Result<()> {
    let table = context.table(&statement.name)?;
    if table.is_view() {
        return Err(Error::semantic(Code(10091), "ANALYZE is not supported for views"));
    }
    let columns = chosen_columns(&table, statement.columns.as_deref())?;
    let folders = Folders::new(context, &table)?.matching(&statement.partition)?;
    let mut measured: Vec<_> = folders.iter().map(|it| Ok(it.measure(&it.files(context)?))).collect::<Result<_>>()?;
    if !statement.noscan && !folders.is_empty() {
        let rows = scan(context, &table, &statement.partition, &columns)?;
        let values: Vec<_> = folders.iter().map(|folder| folder.values().into()).collect();
        let keys = typed_values(&table, &values, &context.env, true)?;
        let keys: Vec<Vec<_>> = (0..keys.rows).map(|row| row_values(&keys, row)).collect();
        // `h=1` and `h=01` are two partitions with one value, whose rows the query cannot tell apart.
        let counts = keys.iter().counts();
        for (contents, key) in measured.iter_mut().zip(&keys).filter(|(_, key)| counts[key] == 1) {
            record(contents, &columns, rows.get(key).map(Vec::as_slice));
        }
    }
    store(context, &table, &folders, measured)
}

fn chosen_columns<'t>(table: &'t Table, names: Option<&[String]>) -> Result<Vec<&'t Field>> {
    let all = &table.storage.columns;
    let named = |name: &String| match all.iter().find(|column| column.name == *name) {
        Some(column) if column.ty.is_primitive() => Ok(column),
        Some(column) => Err(Error::semantic(
            Code(30009),
            format!("Column statistics need a primitive type; {name} is {}", column.ty),
        )),
        None => {
            Err(Error::semantic(Code::INVALID_COLUMN, format!("Invalid column reference '{name}' of {}", table.id())))
        }
    };
    match names {
        None => Ok(Vec::new()),
        Some([]) => Ok(all.iter().filter(|column| column.ty.is_primitive()).collect()),
        Some(names) => names.iter().map(named).collect(),
    }
}

fn measures(column: &Field) -> [Option<String>; MEASURES] {
    let (name, ty) = (identifier(&column.name), &column.ty);
    let sized = ty.is_text() || *ty == HiveType::Binary;
    // An instant's bounds would hold only in the zone of this session.
    let ordered = ty.is_numeric() || matches!(ty, HiveType::Date | HiveType::Timestamp);
    [
        Some(format!("count({name})")),
        Some(format!("approx_distinct({name})")),
        ordered.then(|| format!("min({name})")),
        ordered.then(|| format!("max({name})")),
        sized.then(|| format!("avg(length({name}))")),
        sized.then(|| format!("max(length({name}))")),
        (*ty == HiveType::Boolean).then(|| format!("count(if({name}, 1, null))")),
    ]
}

/// By partition values: the number of rows, then the measures of each column.
fn scan(
    context: &Context,
    table: &Table,
    spec: &ast::PartitionSpec,
    columns: &[&Field],
) -> Result<HashMap<Vec<Value>, Vec<Value>>> {
    let keys: Vec<_> = table.partition_columns.iter().map(|column| identifier(&column.name)).collect();
    let aggregates = columns.iter().flat_map(|column| measures(column)).map(|it| it.unwrap_or_else(|| "0".into()));
    let selected = keys.iter().cloned().chain(["count(*)".to_owned()]).chain(aggregates).join(", ");
    let fixed = table.partition_columns.iter().zip(partial_values(context, table, spec)?);
    let conditions = fixed.filter_map(|(column, value)| {
        Some(format!(" and {} <=> cast({} as {})", identifier(&column.name), literal(&value?), column.ty))
    });
    let grouping = if keys.is_empty() { String::new() } else { format!(" group by {}", keys.join(", ")) };
    let (database, name, conditions) = (identifier(&table.database), identifier(&table.name), conditions.format(""));
    let query =
        hiveql::parse_query(&format!("select {selected} from {database}.{name} where true{conditions}{grouping}"))?;
    let env = scan_environment(&context.env)?;
    let analyze = || analyzer::analyze_query(&query, context, &env);
    let planned = Planner { env: &env, ..Planner::new(context, &analyze) }.plan()?;
    let _ticket = admit(context)?;
    let mut rows = HashMap::new();
    super::run(context, &env, planned, vec![None], &mut |batch| {
        for row in 0..batch.rows {
            let mut key = row_values(&batch, row);
            let measures = key.split_off(keys.len());
            rows.insert(key, measures);
        }
    })?;
    Ok(rows)
}

fn scan_environment(env: &Environment) -> Result<Environment> {
    let mut env = env.clone();
    let settings = Arc::make_mut(&mut env.settings);
    settings.set(language::STRICT_MODE.definition.name, "nonstrict")?;
    settings.set(optimizer::ANSWER_FROM_STATISTICS.definition.name, "false")?;
    settings.unset("hive.support.quoted.identifiers");
    Ok(env)
}

/// A folder without a row of measures has no rows.
fn record(contents: &mut Contents, columns: &[&Field], row: Option<&[Value]>) {
    let count = |value: &Value| value.as_int().map(i64::unsigned_abs);
    let rows = row.and_then(|row| count(&row[0])).unwrap_or(0);
    (contents.rows, contents.declared_rows) = (Some(rows), None);
    for (index, column) in columns.iter().enumerate() {
        let applies = measures(column).map(|measure| measure.is_some());
        let measure =
            |at: usize| row.map(|row| &row[1 + index * MEASURES + at]).filter(|it| applies[at] && !it.is_null());
        let present = measure(0).and_then(count).unwrap_or(0);
        let statistics = ColumnStatistics {
            nulls: Some(rows - present),
            distinct: Some(measure(1).and_then(count).unwrap_or(0).min(present)),
            min: measure(2).filter(|value| survives_storage(value)).cloned(),
            max: measure(3).filter(|value| survives_storage(value)).cloned(),
            average_length: measure(4).and_then(Value::as_float),
            max_length: measure(5).and_then(count),
            trues: measure(6).and_then(count),
        };
        contents.columns.insert(column.name.clone(), statistics);
    }
}

/// Queries are answered from these bounds, and JSON has no NaN and may miss a double by its last bit.
fn survives_storage(value: &Value) -> bool {
    serde_json::to_vec(value).and_then(|json| serde_json::from_slice::<Value>(&json)).is_ok_and(|read| read == *value)
}

/// Keeps the measurements of those folders that no statement has changed in the meantime.
fn store(context: &Context, table: &Table, folders: &[Folder], measured: Vec<Contents>) -> Result<()> {
    let mut commit = Commit::begin(context, &[&table.id()])?;
    let same_table = |now: &Arc<Table>| (&now.storage, &now.properties) == (&table.storage, &table.properties);
    let Some(table) = context.session.table(&table.id()).filter(same_table) else {
        return Err(Error::ddl(format!("The table {} was dropped or altered while it was analyzed", table.id())));
    };
    let current = Folders::new(context, &table)?;
    for (before, contents) in folders.iter().zip(measured) {
        let now = current.existing(before.values())?.filter(|now| now.storage() == before.storage());
        match now.map(|now| now.files(context).map(|files| (formats::fingerprint(&files), now))).transpose()? {
            Some((fingerprint, now)) if fingerprint == contents.fingerprint => {
                commit.change(&table, now.with_contents(contents))
            }
            _ => tracing::warn!("{} changed while it was analyzed, so its statistics are not kept", before.label()),
        }
    }
    commit.apply()
}

/// Declared figures guide estimates, but no query is ever answered from them.
pub fn declare(context: &Context, folder: &Folder, column: Option<&str>, values: &Properties) -> Result<Contents> {
    let mut contents = folder.measure(&folder.files(context)?);
    if let Some(column) = column {
        chosen_columns(&folder.table, Some(&[column.to_owned()]))?;
    }
    for (name, value) in values {
        let number =
            || value.parse::<u64>().map_err(|_| Error::invalid(format!("{name} must be a whole number, not {value}")));
        match (column, name.as_str()) {
            (None, "numRows") => contents.declared_rows = Some(number()?),
            (Some(column), "numDVs") => {
                contents.columns.entry(column.to_owned()).or_default().distinct = Some(number()?)
            }
            (None, "rawDataSize")
            | (Some(_), "numNulls" | "lowValue" | "highValue" | "avgColLen" | "maxColLen" | "numTrues" | "numFalses") =>
            {
                tracing::warn!(
                    "{name} is not kept: only numRows and numDVs can be declared, and ANALYZE measures the rest"
                );
            }
            _ => return Err(Error::invalid(format!("{name} is not a statistic that can be set"))),
        }
    }
    Ok(contents)
}
