//! Statements that change the catalog or move files without a query.
//!
//! Each follows one pattern: begin a commit, which waits for other writers of the same tables; read the catalog; check
//! Hive's rules; describe the effect; apply it. So a check can never be outdated by the time its effect happens.

pub mod alter;
mod columns;
mod constraints;
pub mod create;
mod databases;
mod drop;
mod export;
mod hive_metadata;
mod import;
mod load;
mod partitions;
mod rename;
mod repair;
mod truncate;
mod views;

use std::sync::Arc;

use common::catalog::{Table, TableKind};
use common::settings::session::DROP_IGNORES_MISSING;
use common::{Code, Error, Result};
use hiveql::ast::Statement;

use crate::context::Context;
use crate::query::statistics;

pub fn execute(context: &Context, statement: &Statement) -> Result<()> {
    match statement {
        Statement::CreateDatabase(create) => databases::create(context, create),
        Statement::AlterDatabase { name, action } => databases::alter(context, name, action),
        Statement::DropDatabase { name, if_exists, cascade } => databases::drop(context, name, *if_exists, *cascade),
        Statement::CreateTable(create) => create::create_table(context, create),
        Statement::AlterTable(alter) => alter::alter_table(context, alter),
        Statement::DropTable { name, if_exists, purge } => drop::drop_table(context, name, false, *if_exists, *purge),
        Statement::DropView { name, if_exists } => drop::drop_table(context, name, true, *if_exists, false),
        Statement::Truncate { name, partition, columns, force } => {
            truncate::truncate(context, name, partition, columns, *force)
        }
        Statement::CreateView(create) => views::create(context, create),
        Statement::CreateMacro(definition) => {
            analyzer::check_macro(definition, context, &context.env)?;
            context.session.state.lock().macros.insert(definition.name.clone(), Arc::new(definition.clone()));
            Ok(())
        }
        Statement::DropMacro { name, if_exists } => {
            let dropped = context.session.state.lock().macros.remove(name).is_some();
            if dropped { Ok(()) } else { tolerate_missing(context, *if_exists, no_function(name)) }
        }
        Statement::DropFunction { name, .. } if functions::kind(name).is_some() => {
            Err(Error::semantic(Code(10301), format!("Cannot drop native function {name}")))
        }
        Statement::DropFunction { name, if_exists, .. } => tolerate_missing(context, *if_exists, no_function(name)),
        Statement::Load(load) => load::load(context, load),
        Statement::Export { name, partition, path } => export::export(context, name, partition, path),
        Statement::Import(import) => import::import(context, import),
        Statement::Analyze(analyze) => statistics::analyze(context, analyze),
        Statement::Msck(msck) => repair::msck(context, msck),
        Statement::KillQuery(ids) => ids.iter().try_for_each(|id| kill(context, id)),
        _ => unreachable!("{} is not DDL", title(statement)),
    }
}

/// What EXPLAIN and a refusal call a statement.
pub fn title(statement: &Statement) -> &'static str {
    match statement {
        Statement::Query(_) => "Select",
        Statement::Insert(_) => "Insert",
        Statement::Explain { .. } => "Explain",
        Statement::Use(_) => "Switch Database",
        Statement::CreateDatabase(_) => "Create Database",
        Statement::AlterDatabase { .. } => "Alter Database",
        Statement::DropDatabase { .. } => "Drop Database",
        Statement::CreateTable(_) => "Create Table",
        Statement::AlterTable(_) => "Alter Table",
        Statement::DropTable { .. } => "Drop Table",
        Statement::Truncate { .. } => "Truncate Table or Partition",
        Statement::CreateView(_) => "Create View",
        Statement::DropView { .. } => "Drop View",
        Statement::CreateMacro(_) => "Create Macro",
        Statement::DropMacro { .. } => "Drop Macro",
        Statement::DropFunction { .. } => "Drop Function",
        Statement::Load(_) => "Load Data",
        Statement::Export { .. } => "Export",
        Statement::Import(_) => "Import",
        Statement::Analyze(_) => "Analyze Table",
        Statement::Msck(_) => "Metastore Check",
        Statement::Show(_) => "Show",
        Statement::Describe(_) => "Describe",
        Statement::KillQuery(_) => "Kill Query",
    }
}

/// Somebody else's query looks like none at all.
fn kill(context: &Context, id: &str) -> Result<()> {
    let victim = context.driver.operation(id).filter(|victim| context.session.may_manage(&victim.user));
    let refusal = || format!("There is no query {id} that {} may kill", context.session.user);
    victim.ok_or_else(|| Error::ddl(refusal()))?.cancel();
    Ok(())
}

fn no_function(name: &str) -> Error {
    Error::semantic(Code::INVALID_FUNCTION, format!("Invalid function {name}"))
}

/// The outcome of dropping something that does not exist.
fn tolerate_missing(context: &Context, if_exists: bool, error: Error) -> Result<()> {
    if if_exists || context.env.settings.get(&DROP_IGNORES_MISSING) { Ok(()) } else { Err(error) }
}

pub fn is_true(table: &Table, property: &str) -> bool {
    table.properties.get(property).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// Whether the table's files go when it is dropped.
pub fn owns_files(table: &Table) -> bool {
    table.kind == TableKind::Managed || (table.kind == TableKind::External && is_true(table, "external.table.purge"))
}

/// Notes the time of a change to the table's definition, under Hive's name for it.
fn stamp(context: &Context, properties: &mut common::catalog::Properties) {
    properties.insert(LAST_DDL_TIME.into(), context.env.started.as_second().to_string());
}

const LAST_DDL_TIME: &str = "transient_lastDdlTime";

/// Hive's metastore reports a refusal as one of its Java exceptions, and some clients look for the class's name.
fn exception(class: &str, message: impl std::fmt::Display) -> Error {
    Error::ddl(format!("{class}Exception(message:{message})"))
}

/// Names become folders, in which Hive's escaping makes every one of these characters harmless.
fn check_name(name: &str) -> Result<()> {
    const MAX_BYTES: usize = 255;
    let allowed =
        |character: char| character.is_alphanumeric() || "_ \"%&'()*+,-/:;<=>?[]|{}$^!~#@`".contains(character);
    if name.is_empty() || name.len() > MAX_BYTES || !name.chars().all(allowed) {
        return Err(exception("InvalidObject", format!("{name} is not a valid object name")));
    }
    Ok(())
}
