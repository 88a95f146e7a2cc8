//! ANALYZE TABLE, and ALTER TABLE ... UPDATE STATISTICS.

use std::sync::Arc;

use common::catalog::{Contents, Properties, Table};
use common::{Code, Error, Result};
use hiveql::ast;
use itertools::Itertools;

use super::{admit, gauge};
use crate::commit::Commit;
use crate::context::Context;
use crate::folder::{Folder, Folders};
use crate::locks::Mode;
use crate::parallel::parallel_map;

/// Holds up no writer while it reads.
pub fn analyze(context: &Context, statement: &ast::Analyze) -> Result<()> {
    let ticket = admit(context)?;
    let listing = context.lock(Mode::Read, context.lock_keys(&context.qualify(&statement.name)))?;
    let (table, _pin) = (context.table(&statement.name)?, formats::pin());
    if table.is_view() {
        return Err(Error::semantic(Code(10091), "ANALYZE is not supported for views"));
    }
    let positions = chosen_columns(&table, statement.columns.as_deref())?;
    let folders = Folders::new(context, &table)?.matching(&statement.partition)?;
    let listed: Vec<_> =
        folders.iter().map(|folder| folder.files(context).map(|files| (folder, files))).try_collect()?;
    drop(listing);
    let threads = context.driver.threads;
    let measured = parallel_map(&listed, threads, 1, |(folder, files)| {
        let mut contents = folder.measure(files);
        if !statement.noscan {
            let measured = gauge::measure(context, folder, files, &positions, threads.div_ceil(listed.len()))?;
            (contents.rows, contents.declared_rows) = (Some(measured.rows), None);
            contents.columns.extend(measured.columns);
        }
        Ok(contents)
    })?;
    drop(ticket);
    store(context, &table, &folders, measured)
}

/// Their positions, in ascending order.
fn chosen_columns(table: &Table, names: Option<&[String]>) -> Result<Vec<usize>> {
    let (all, measurable) = (&table.storage.columns, gauge::measurable(table));
    let named = |name: &String| match all.iter().position(|column| column.name == *name) {
        Some(at) if measurable.contains(&at) => Ok(at),
        Some(at) => Err(Error::semantic(
            Code(30009),
            format!("Column statistics need a primitive type; {name} is {}", all[at].ty),
        )),
        None => {
            Err(Error::semantic(Code::INVALID_COLUMN, format!("Invalid column reference '{name}' of {}", table.id())))
        }
    };
    match names {
        None => Ok(Vec::new()),
        Some([]) => Ok(measurable),
        Some(names) => names.iter().map(named).process_results(|positions| positions.sorted().dedup().collect()),
    }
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
