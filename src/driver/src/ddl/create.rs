//! CREATE TABLE, also LIKE and AS SELECT, and the rules that every table's definition must meet.

use std::path::Path;
use std::sync::Arc;

use analyzer::Analysis;
use common::catalog::{Properties, Storage, Table, TableKind, TableName, location_of};
use common::settings::session::{DEFAULT_TABLE_PROPERTIES, MANAGED_FILE_FORMAT, PURGE_EXTERNAL};
use common::{Code, Error, Field, HiveType, Result};
use hiveql::ast::{CreateTable, FileFormat, StorageFormat};
use itertools::Itertools;
use metastore::Change;
use plan::TableTarget;
use uuid::Uuid;

use super::{check_name, columns, constraints, exception, is_true, stamp};
use crate::commit::Commit;
use crate::context::Context;

pub fn create_table(context: &Context, create: &CreateTable) -> Result<()> {
    let mut commit = Commit::begin(context, &[&context.qualify(&create.name)])?;
    if is_skipped(context, create)? {
        return Ok(());
    }
    if !create.partition_names.is_empty() {
        return Err(Error::invalid("Partition columns need types, except in CREATE TABLE ... AS SELECT"));
    }
    let table = define(context, create, create.columns.clone(), create.partition_columns.clone())?;
    register(context, &mut commit, &table, false)?;
    commit.apply()
}

/// Whether IF NOT EXISTS makes the statement do nothing. Without it, a table of that name is an error.
pub fn is_skipped(context: &Context, create: &CreateTable) -> Result<bool> {
    is_taken(context, &context.qualify(&create.name), create.temporary, create.if_not_exists)
}

pub fn is_taken(context: &Context, name: &TableName, temporary: bool, tolerated: bool) -> Result<bool> {
    context.database(&name.database)?;
    let metastore = if temporary { &context.session.temporary } else { &context.driver.metastore };
    match metastore.table(name) {
        Some(_) if !tolerated => Err(exception("AlreadyExists", format!("Table hive.{name} already exists"))),
        found => Ok(found.is_some()),
    }
}

/// Adds a new table and its folder to a commit, unless IF NOT EXISTS says to leave one that is there.
pub fn register(context: &Context, commit: &mut Commit, table: &Table, if_not_exists: bool) -> Result<bool> {
    if is_taken(context, &table.id(), table.temporary, if_not_exists)? {
        return Ok(false);
    }
    let folder = context.resolve(&table.storage.location)?;
    if !(folder.is_file() && table.kind == TableKind::External) {
        commit.create_folder(&folder)?;
    }
    commit.change(table, Change::PutTable(table.clone()));
    Ok(true)
}

/// The query of a CREATE TABLE AS, writing into the table that its columns define.
pub fn analyze_as_select(context: &Context, create: &CreateTable) -> Result<Analysis> {
    let query = create.query.as_ref().ok_or_else(|| Error::invalid("CREATE TABLE has no query"))?;
    if !create.columns.is_empty() {
        return Err(Error::semantic(
            Code(10065),
            "CREATE TABLE AS SELECT command cannot specify the list of columns for the target table",
        ));
    }
    if !create.partition_columns.is_empty() {
        return Err(Error::semantic(
            Code(10068),
            "In CREATE TABLE AS SELECT, PARTITIONED BY names columns of the query, without types",
        ));
    }
    let analysis = analyzer::analyze_body(query, context, &context.env)?;
    let mut columns = analysis.result_fields.clone();
    if let Some(column) = columns.iter().find(|column| column.ty == HiveType::Void) {
        let message = format!(
            "CREATE-TABLE-AS-SELECT creates a VOID type, please use CAST to specify the type, near field: {}",
            column.name
        );
        return Err(Error::semantic(Code(10305), message));
    }
    columns.iter_mut().for_each(|column| column.comment = None);
    let take = |name: &String| {
        let position = columns.iter().position(|column| column.name == *name);
        position
            .map(|at| columns.remove(at))
            .ok_or_else(|| Error::invalid(format!("The query has no column {name} to partition by")))
    };
    let partition_columns: Vec<_> = create.partition_names.iter().map(take).try_collect()?;
    let table = define(context, create, columns, partition_columns)?;
    if create.location.is_some()
        && !formats::list_files(&context.resolve(&table.storage.location)?, &context.env)?.is_empty()
    {
        let message = "CREATE-TABLE-AS-SELECT cannot create table with location to a non-empty directory.";
        return Err(Error::semantic(Code(10304), message));
    }
    let partition = vec![None; table.partition_columns.len()];
    analysis.into_table(
        TableTarget { table: Arc::new(table), partition, overwrite: true, if_not_exists: false },
        &context.env,
    )
}

fn define(
    context: &Context,
    create: &CreateTable,
    columns: Vec<Field>,
    partition_columns: Vec<Field>,
) -> Result<Table> {
    let mut table = new_table(context, context.qualify(&create.name))?;
    table.temporary = create.temporary;
    table.properties.extend(default_properties(context)?);
    if let Some(like) = &create.like {
        copy_shape(context, create, &*context.table(like)?, &mut table)?;
    } else {
        let managed = Some(context.env.settings.get(&MANAGED_FILE_FORMAT).to_lowercase());
        let managed = managed.filter(|format| format != "none" && !create.external).map(FileFormat::Named);
        let format = StorageFormat { row: create.format.row.clone(), file: create.format.file.clone().or(managed) };
        let storage = analyzer::storage(&format, columns, &context.env)?;
        table.storage = Storage { bucketing: create.bucketing.clone(), skew: create.skew.clone(), ..storage };
        table.partition_columns = partition_columns;
    }
    table.properties.extend(create.properties.clone());
    table.properties.extend(create.comment.clone().map(|comment| ("comment".into(), comment)));
    if create.external {
        table.properties.insert("EXTERNAL".into(), "TRUE".into());
        if context.env.settings.get(&PURGE_EXTERNAL) {
            table.properties.entry("external.table.purge".into()).or_insert_with(|| "true".into());
        }
    }
    place(context, &mut table, create.location.as_deref())?;
    complete(context, &mut table)?;
    for definition in &create.constraints {
        constraints::add(context, &mut table, definition)?;
    }
    Ok(table)
}

fn default_properties(context: &Context) -> Result<Properties> {
    let invalid =
        || Error::invalid(format!("{} expects name=value,name=value", DEFAULT_TABLE_PROPERTIES.definition.name));
    let pair = |text: &str| {
        text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into())).ok_or_else(invalid)
    };
    context.env.settings.get(&DEFAULT_TABLE_PROPERTIES).split_terminator(',').map(pair).collect()
}

pub fn new_table(context: &Context, name: TableName) -> Result<Table> {
    check_name(&name.name)?;
    let mut properties = Properties::from([("bucketing_version".into(), "2".into())]);
    stamp(context, &mut properties);
    let (owner, created) = (context.session.user.clone(), context.env.started.as_second());
    Ok(Table { database: name.database, name: name.name, owner, created, properties, ..Table::default() })
}

fn copy_shape(context: &Context, create: &CreateTable, like: &Table, table: &mut Table) -> Result<()> {
    table.partition_columns = like.partition_columns.clone();
    if like.is_view() {
        table.storage = analyzer::storage(&create.format, like.storage.columns.clone(), &context.env)?;
        return Ok(());
    }
    table.storage = like.storage.clone();
    if create.format != Default::default() {
        let Storage { columns, bucketing, skew, .. } = like.storage.clone();
        table.storage = Storage { bucketing, skew, ..analyzer::storage(&create.format, columns, &context.env)? };
    }
    // The properties that say how the files are encoded come along; those about the old table itself do not.
    let encodes = |name: &str| ["avro.", "orc.", "parquet.", "serialization."].iter().any(|it| name.starts_with(it));
    table.properties.extend(like.properties.clone().into_iter().filter(|(name, _)| encodes(name)));
    if like.storage.bucketing.is_some() {
        let version = like.properties.get("bucketing_version").map_or("1", String::as_str);
        table.properties.insert("bucketing_version".into(), version.into());
    }
    Ok(())
}

/// Gives a new table its folder.
pub fn place(context: &Context, table: &mut Table, location: Option<&str>) -> Result<()> {
    let location = match location {
        Some(location) => location.to_owned(),
        None if table.temporary => location_of(&context.session.folder.join(Uuid::new_v4().to_string())),
        None => free_default_location(context, table)?,
    };
    table.storage.location = location_of(&context.resolve(&location)?);
    Ok(())
}

pub fn default_location(context: &Context, table: &Table) -> Result<String> {
    let database = context.database(&table.database)?;
    let managed = database.managed_location.as_ref().filter(|_| !is_true(table, "EXTERNAL"));
    Ok(format!("{}/{}", managed.unwrap_or(&database.location), formats::escape_path_name(&table.name)))
}

/// A renamed external table keeps its folder, which a new table of the old name must not share.
pub fn free_default_location(context: &Context, table: &Table) -> Result<String> {
    let default = default_location(context, table)?;
    let others: Vec<_> =
        context.driver.metastore.locations().into_iter().filter(|(_, it)| it.starts_with(&default)).collect();
    let mut candidates = [default.clone()].into_iter().chain((1..).map(|number| format!("{default}-{number}")));
    let free = candidates.find(|candidate| !others.iter().any(|(_, other)| Path::new(other) == Path::new(candidate)));
    Ok(free.expect("the numbers do not end"))
}

/// Derives what follows from a table's properties and SerDe, and checks the whole.
pub fn complete(context: &Context, table: &mut Table) -> Result<()> {
    if table
        .properties
        .iter()
        .any(|(name, value)| name.eq_ignore_ascii_case("transactional") && value.eq_ignore_ascii_case("true"))
    {
        return Err(Error::unsupported(
            "transactional (ACID) tables; every write is all or nothing without that property",
        ));
    }
    if !table.is_view() {
        table.kind = if is_true(table, "EXTERNAL") { TableKind::External } else { TableKind::Managed };
        table.storage = columns::completed(context, table, table.storage.clone())?;
    }
    columns::check(table, &table.storage)
}
