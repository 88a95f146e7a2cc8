//! Constraints. NOT NULL, DEFAULT and CHECK act on INSERT; keys are only recorded, as in Hive.

use std::collections::BTreeSet;

use common::catalog::{Constraint, ConstraintKind, Table, TableKind};
use common::{Code, Error, Field, Result};
use hiveql::ast::{self, ConstraintDefinition};

use super::exception;
use crate::context::Context;

const INVALID_CONSTRAINT: Code = Code(10326);
const INVALID_FOREIGN_KEY: Code = Code(10325);

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::semantic(INVALID_CONSTRAINT, format!("Invalid Constraint syntax {message}"))
}

pub fn add(context: &Context, table: &mut Table, definition: &ConstraintDefinition) -> Result<()> {
    use ast::ConstraintKind as Written;
    let is_key = matches!(definition.kind, Written::PrimaryKey | Written::Unique | Written::ForeignKey { .. });
    let enabled = definition.enabled.unwrap_or(!is_key);
    if is_key && enabled {
        let code = if matches!(definition.kind, Written::ForeignKey { .. }) {
            INVALID_FOREIGN_KEY
        } else {
            INVALID_CONSTRAINT
        };
        return Err(Error {
            code,
            ..invalid("ENABLE/ENFORCED feature not supported yet. Please use DISABLE/NOT ENFORCED instead.")
        });
    }
    if definition.validate == Some(true) {
        return Err(invalid("VALIDATE feature not supported yet. Please use NOVALIDATE instead."));
    }
    let (prefix, kind) = match &definition.kind {
        Written::PrimaryKey if table.constraints.iter().any(|it| it.kind == ConstraintKind::PrimaryKey) => {
            return Err(exception("Meta", format!("Primary key already exists for: {}", table.id())));
        }
        Written::PrimaryKey => ("pk", ConstraintKind::PrimaryKey),
        Written::Unique => ("uk", ConstraintKind::Unique),
        Written::NotNull => ("nn", ConstraintKind::NotNull),
        Written::Default(value) => ("dc", ConstraintKind::Default(value.text.clone())),
        Written::Check(condition) => ("ck", ConstraintKind::Check(condition.text.clone())),
        Written::ForeignKey { table: parent, columns } => {
            ("fk", foreign_key(context, table, &definition.columns, parent, columns)?)
        }
    };
    // A column has one default and is NOT NULL once, so a new one takes the old one's place.
    let same_sort = |it: &Constraint| std::mem::discriminant(&it.kind) == std::mem::discriminant(&kind);
    if matches!(kind, ConstraintKind::Default(_) | ConstraintKind::NotNull) {
        table.constraints.retain(|it| !(same_sort(it) && it.columns == definition.columns));
    }
    let is_free = |name: &String| table.constraints.iter().all(|it| it.name != *name);
    let name = match &definition.name {
        Some(name) if is_free(name) => name.clone(),
        Some(name) => return Err(exception("InvalidObject", format!("Constraint name already exists: {name}"))),
        None => (1..)
            .map(|number| format!("{prefix}_{}_{number}", table.name))
            .find(is_free)
            .expect("the numbers do not end"),
    };
    let rely = definition.rely.unwrap_or(enabled);
    table.constraints.push(Constraint { name, columns: definition.columns.clone(), kind, enabled, rely });
    check(context, table)
}

pub fn drop(table: &mut Table, name: &str) -> Result<()> {
    let position = table.constraints.iter().position(|constraint| constraint.name == name);
    let missing = || {
        exception(
            "InvalidObject",
            format!("The constraint: {name} does not exist for the associated table: {}", table.id()),
        )
    };
    table.constraints.remove(position.ok_or_else(missing)?);
    Ok(())
}

/// Whether every constraint fits the table as it now is.
pub fn check(context: &Context, table: &Table) -> Result<()> {
    let all_columns: Vec<Field> = table.all_columns().cloned().collect();
    let as_invalid = |error: Error| invalid(error.message);
    for constraint in &table.constraints {
        let columns = fields(table, &constraint.columns)?;
        match &constraint.kind {
            ConstraintKind::Default(text) => {
                let value = hiveql::parse_expression(text)?;
                columns
                    .iter()
                    .try_for_each(|column| analyzer::check_default(&value, column, &context.env))
                    .map_err(as_invalid)?;
            }
            ConstraintKind::Check(text) => {
                analyzer::check_condition(&hiveql::parse_expression(text)?, &all_columns, &context.env)
                    .map_err(as_invalid)?;
            }
            _ => {}
        }
        // Other tools write an external table's files, so nothing could be guaranteed about its rows.
        let promises = constraint.enabled || matches!(constraint.kind, ConstraintKind::Check(_));
        if promises && table.kind == TableKind::External && !super::owns_files(table) {
            return Err(invalid("Constraints are disallowed with External tables. Only RELY is allowed."));
        }
    }
    Ok(())
}

fn fields<'t>(table: &'t Table, names: &[String]) -> Result<Vec<&'t Field>> {
    let field = |name: &String| {
        let missing = || exception("InvalidObject", format!("Column {name} of a constraint is not in {}", table.id()));
        table.all_columns().find(|column| column.name == *name).ok_or_else(missing)
    };
    names.iter().map(field).collect()
}

fn foreign_key(
    context: &Context,
    child: &Table,
    columns: &[String],
    parent: &ast::TableName,
    keys: &[String],
) -> Result<ConstraintKind> {
    let name = context.qualify(parent);
    let other = (name != child.id()).then(|| context.table(parent)).transpose()?;
    let parent = other.as_deref().unwrap_or(child);
    let refuse = |message: &str| Err(exception("InvalidObject", format!("Foreign key to {name}: {message}")));
    let types =
        |table, names| fields(table, names).map(|fields| fields.iter().map(|it| it.ty.clone()).collect::<Vec<_>>());
    if types(child, columns)? != types(parent, keys)? {
        return refuse("its columns and the parent's differ in number or type");
    }
    if other.is_none() && columns == keys {
        return refuse("a column cannot refer to itself");
    }
    let is_key = |it: &Constraint| matches!(it.kind, ConstraintKind::PrimaryKey | ConstraintKind::Unique);
    let same_set = |it: &Constraint| BTreeSet::from_iter(&it.columns) == BTreeSet::from_iter(keys);
    if !parent.constraints.iter().any(|it| is_key(it) && same_set(it)) {
        return refuse("the columns are not the parent's primary key or a unique one");
    }
    Ok(ConstraintKind::ForeignKey { database: name.database, table: name.name, columns: keys.to_vec() })
}
