//! ADD and DROP PARTITION, and the choice of partitions by a condition.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use common::catalog::{DEFAULT_PARTITION, Partition, Table};
use common::settings::session::DEFAULT_PARTITION_NAME;
use common::{Code, Error, Field, Result};
use functions::Evaluator;
use hiveql::ast::{self, ExprKind, Literal, PartitionComparison, PartitionSpec};
use metastore::Change;
use plan::{Column, ColumnIds, Expr};

use super::drop::{discard_outermost, removable};
use super::{exception, owns_files, tolerate_missing};
use crate::commit::Commit;
use crate::context::Context;
use crate::folder::{Folders, spec_text, whole_values};
use crate::query::partitions::typed_values;

pub fn check_partitioned(table: &Table) -> Result<()> {
    if table.is_partitioned() {
        Ok(())
    } else {
        Err(Error::semantic(Code(10241), format!("Table {} is not a partitioned table", table.id())))
    }
}

/// The values of a partition that a statement is to make.
pub fn new_values(context: &Context, table: &Table, spec: &PartitionSpec) -> Result<Vec<String>> {
    let reserved = context.env.settings.get(&DEFAULT_PARTITION_NAME);
    for value in spec.iter().filter_map(|field| field.value.as_ref()) {
        match &value.kind {
            ExprKind::Literal(Literal::String(text)) if text.is_empty() => {
                return Err(Error::ddl("A partition value cannot be empty"));
            }
            ExprKind::Literal(Literal::String(text)) if text.contains(&reserved) => {
                return Err(Error::semantic(
                    Code(10111),
                    format!("Partition value contains a reserved substring: {text}"),
                ));
            }
            _ => {}
        }
    }
    whole_values(context, table, spec)
}

pub fn add(
    context: &Context,
    commit: &mut Commit,
    table: &Arc<Table>,
    partitions: &[(PartitionSpec, Option<String>)],
    if_not_exists: bool,
) -> Result<()> {
    check_partitioned(table)?;
    let (folders, mut added) = (Folders::new(context, table)?, HashSet::new());
    for (spec, location) in partitions {
        let values = new_values(context, table, spec)?;
        if !added.insert(values.clone()) || context.metastore(table).partition(&table.id(), &values)?.is_some() {
            if if_not_exists {
                continue;
            }
            return Err(exception("AlreadyExists", format!("Partition already exists: {}", spec_text(table, &values))));
        }
        if table.is_view() && location.is_some() {
            return Err(Error::invalid("LOCATION clause illegal for view partition"));
        }
        // As in Hive, a relative location lies below the table's.
        let resolve = |location: &String| match location.starts_with('/') || location.contains(":/") {
            true => context.resolve(location),
            false => context.env.paths.resolve_below(&folders.home, location),
        };
        let folder = folders.new_partition(values, location.as_ref().map(resolve).transpose()?.as_deref())?;
        if !table.is_view() && !folder.path.is_file() {
            commit.create_folder(&folder.path)?;
        }
        commit.change(table, folder.with_contents(Default::default()));
    }
    Ok(())
}

pub fn drop(
    context: &Context,
    commit: &mut Commit,
    table: &Arc<Table>,
    conditions: &[Vec<PartitionComparison>],
    if_exists: bool,
) -> Result<()> {
    check_partitioned(table)?;
    let (metastore, env) = (context.metastore(table), &context.env);
    let list = metastore.partition_list(&table.id())?;
    let values = typed_values(table, &list, env, false)?;
    let mut ids = ColumnIds::default();
    let columns: Vec<_> = table.partition_columns.iter().map(|it| ids.column(&it.name, it.ty.clone())).collect();
    let input: Vec<_> = columns.iter().map(|column| column.id).collect();
    let mut doomed = BTreeSet::new();
    for comparisons in conditions {
        let terms = comparisons.iter().map(|it| comparison(context, &columns, it)).collect::<Result<Vec<_>>>()?;
        let mask = Evaluator::new(&Expr::and(terms), &input, env)?.mask(&values)?;
        if mask.true_count() == 0 {
            let missing = Error::semantic(Code::PARTITION_NOT_FOUND, format!("Partition not found in {}", table.id()));
            tolerate_missing(context, if_exists, missing)?;
        }
        doomed.extend(mask.values().set_indices());
    }
    let found = doomed.into_iter().filter_map(|row| metastore.partition(&table.id(), &list[row]).transpose());
    let partitions: Vec<_> = found.map(|partition| Ok(Partition::clone(&*partition?))).collect::<Result<_>>()?;
    if owns_files(table) {
        discard_folders(context, commit, table, &partitions)?;
    }
    forget(commit, table, partitions);
    Ok(())
}

/// Takes partitions out of the catalog.
pub fn forget(commit: &mut Commit, table: &Table, partitions: Vec<Partition>) {
    for partition in &partitions {
        commit.change(table, Change::DropPartition(table.id(), partition.values.clone()));
    }
    if !table.temporary && !partitions.is_empty() {
        commit.trash.removed.partitions.push((table.id(), partitions));
    }
}

fn comparison(context: &Context, columns: &[Column], comparison: &PartitionComparison) -> Result<Expr> {
    let PartitionComparison { column, operator, value } = comparison;
    let unknown = || {
        Error::semantic(
            Code::INVALID_COLUMN,
            format!("Invalid column reference '{}': it is not a partition column", column.name),
        )
    };
    let column = columns.iter().find(|it| it.name == column.name).ok_or_else(unknown)?;
    let ty = if operator == "like" { common::HiveType::String } else { column.ty.clone() };
    let names_default = matches!(&value.kind, ExprKind::Literal(Literal::String(text)) if text == DEFAULT_PARTITION);
    let (name, args) = match operator.as_str() {
        "=" if names_default => ("isnull", vec![column.expr()]),
        "<>" if names_default => ("isnotnull", vec![column.expr()]),
        _ if names_default => {
            return Err(Error::invalid(format!("{DEFAULT_PARTITION} can be compared only with = and <>")));
        }
        operator => {
            // An empty or NULL value must not stand for the default partition here, as it does in an INSERT.
            let text = analyzer::partition_value(value, &Field::new(&column.name, ty.clone()), &context.env)?;
            let text = if text == DEFAULT_PARTITION { String::new() } else { text };
            (operator, vec![column.expr(), functions::cast(Expr::string(text), &ty)?])
        }
    };
    functions::call(name, args, &context.env)
}

fn discard_folders(context: &Context, commit: &mut Commit, table: &Table, partitions: &[Partition]) -> Result<()> {
    let home = Path::new(&table.storage.location);
    let own_folders = partitions.iter().map(|it| &it.storage.location).filter(|location| !home.starts_with(location));
    let folders: Vec<_> = own_folders.filter_map(|location| removable(context, commit, table, location)).collect();
    discard_outermost(commit, folders.iter().cloned())?;
    discard_emptied_parents(context, commit, table, &folders)
}

/// `day=1` goes with the last of its hours.
pub fn discard_emptied_parents(
    context: &Context,
    commit: &mut Commit,
    table: &Table,
    folders: &[PathBuf],
) -> Result<()> {
    let Ok(home) = context.resolve(&table.storage.location) else { return Ok(()) };
    let parents = folders
        .iter()
        .flat_map(|folder| folder.ancestors().skip(1).take_while(|it| it.starts_with(&home) && *it != home));
    parents.collect::<BTreeSet<_>>().into_iter().rev().try_for_each(|parent| commit.remove_if_empty(parent))
}

/// PARTITION COLUMN: every existing value must be one of the new type.
pub fn retype_column(context: &Context, table: &mut Table, column: &Field) -> Result<()> {
    let position = table.partition_columns.iter().position(|it| it.name == column.name);
    let position = position
        .ok_or_else(|| Error::semantic(Code::INVALID_COLUMN, format!("Invalid column reference {}", column.name)))?;
    for values in context.metastore(table).partition_list(&table.id())?.iter() {
        normalized(context, column, &values[position]).map_err(|error| Error::ddl(error.message))?;
    }
    let old = &mut table.partition_columns[position];
    *old = Field { comment: column.comment.clone().or(old.comment.take()), ..column.clone() };
    Ok(())
}

/// A value's text as the catalog keeps it, such as `1` for the INT `01`.
pub fn normalized(context: &Context, column: &Field, text: &str) -> Result<String> {
    if text == DEFAULT_PARTITION || column.ty == common::HiveType::String {
        return Ok(text.to_owned());
    }
    let literal = ast::Expr { kind: ExprKind::Literal(Literal::String(text.to_owned())), position: Default::default() };
    analyzer::partition_value(&literal, column, &context.env).map_err(|error| Error { position: None, ..error })
}
