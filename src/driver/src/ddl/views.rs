//! CREATE VIEW and ALTER VIEW ... AS. A view is kept as its text, and analyzed anew by each query that reads it.

use common::catalog::{Table, TableKind};
use common::{Code, Error, Field, Result};
use hiveql::ast::{CreateView, Query, Written};
use metastore::Change;

use super::{create, stamp};
use crate::commit::Commit;
use crate::context::Context;

pub fn create(context: &Context, create: &CreateView) -> Result<()> {
    if create.or_replace && create.if_not_exists {
        return Err(Error::invalid("Can't combine IF NOT EXISTS and OR REPLACE."));
    }
    let name = context.qualify(&create.name);
    let mut commit = Commit::begin(context, &[&name])?;
    if create::is_taken(context, &name, false, create.or_replace || create.if_not_exists)? && create.if_not_exists {
        return Ok(());
    }
    let mut view = match context.driver.metastore.table(&name) {
        Some(old) if old.is_view() => Table::clone(&old),
        Some(_) => return Err(Error::semantic(Code(10218), format!("Existing table is not a view: {name}"))),
        None => create::new_table(context, name)?,
    };
    view.properties.extend(create.properties.clone());
    view.properties.extend(create.comment.clone().map(|comment| ("comment".into(), comment)));
    let view = define(context, view, &create.query, &create.columns, &create.partitioned_on)?;
    commit.change(&view, Change::PutTable(view.clone()));
    commit.apply()
}

pub fn requery(context: &Context, view: &Table, query: &Written<Query>) -> Result<Table> {
    let partitioned_on: Vec<_> = view.partition_columns.iter().map(|column| column.name.clone()).collect();
    define(context, view.clone(), query, &[], &partitioned_on)
}

fn define(
    context: &Context,
    mut view: Table,
    query: &Written<Query>,
    names: &[(String, Option<String>)],
    partitioned_on: &[String],
) -> Result<Table> {
    let analyze = if names.is_empty() { analyzer::analyze_body } else { analyzer::analyze_unnamed };
    let analysis = analyze(&query.node, context, &context.env)?;
    if let Some(table) = analysis.tables.iter().find(|table| table.temporary) {
        return Err(Error::invalid(format!("View definition references temporary table {}", table.id())));
    }
    if analysis.tables.iter().any(|table| table.id() == view.id()) {
        return Err(Error::invalid(format!("Recursive view {} detected", view.id())));
    }
    let mut columns = named(analysis.result_fields, names)?;
    let data_columns = columns.len().saturating_sub(partitioned_on.len());
    if !columns[data_columns..].iter().map(|column| &column.name).eq(partitioned_on) {
        return Err(Error::semantic(
            Code(10093),
            "Rightmost columns in view output do not match PARTITIONED ON clause",
        ));
    }
    if data_columns == 0 {
        return Err(Error::semantic(Code(10092), "At least one non-partitioning column must be present in view"));
    }
    let partition_columns = columns.split_off(data_columns);
    let repartitioned = view.is_partitioned() && !view.partition_columns.iter().map(|it| &it.name).eq(partitioned_on);
    if repartitioned && !context.metastore(&view).partition_list(&view.id())?.is_empty() {
        return Err(Error::semantic(
            Code(10217),
            "Cannot add or drop partition columns with OR REPLACE if partitions currently exist",
        ));
    }
    (view.storage.columns, view.partition_columns) = (columns, partition_columns);
    view.kind =
        TableKind::View { text: query.text.clone(), database: context.env.database.clone(), origins: analysis.origins };
    stamp(context, &mut view.properties);
    create::complete(context, &mut view)?;
    Ok(view)
}

fn named(fields: Vec<Field>, names: &[(String, Option<String>)]) -> Result<Vec<Field>> {
    if names.is_empty() {
        return Ok(fields);
    }
    if names.len() != fields.len() {
        let message = "The number of columns produced by the SELECT clause does not match the number of column names specified by CREATE VIEW";
        return Err(Error::semantic(Code(10089), message));
    }
    let rename = |(field, (name, comment)): (Field, &(String, Option<String>))| Field {
        name: name.clone(),
        comment: comment.clone(),
        ..field
    };
    Ok(fields.into_iter().zip(names).map(rename).collect())
}
