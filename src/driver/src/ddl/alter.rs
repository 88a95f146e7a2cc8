//! ALTER TABLE and ALTER VIEW: the forms that edit a definition, and the way to all the others.

use std::sync::Arc;

use common::catalog::{Contents, Partition, Properties, Storage, Table, location_of};
use common::settings::language::DYNAMIC_PARTITIONS;
use common::{Code, Error, Result};
use hiveql::ast::{AlterAction, AlterTable, ChangeColumn};
use metastore::Change;

use super::{LAST_DDL_TIME, columns, constraints, create, partitions, rename, repair, stamp, truncate, views};
use crate::commit::Commit;
use crate::context::Context;
use crate::folder::{Folders, partial_values};
use crate::query::statistics;

/// Table properties that have no bearing on what the files say.
const DESCRIPTIVE_PROPERTIES: [&str; 6] =
    ["comment", "immutable", "EXTERNAL", "external.table.purge", "auto.purge", LAST_DDL_TIME];

pub fn alter_table(context: &Context, alter: &AlterTable) -> Result<()> {
    let mut names = vec![context.qualify(&alter.name)];
    if let AlterAction::Rename(other) | AlterAction::ExchangePartition { source: other, .. } = &alter.action {
        names.push(context.qualify(other));
    }
    let mut commit = Commit::begin(context, &names.iter().collect::<Vec<_>>())?;
    let table = match (context.table(&alter.name), &alter.action) {
        (Err(_), AlterAction::SetQuery(_)) => {
            return Err(Error::semantic(
                Code(10216),
                format!("Cannot ALTER VIEW AS SELECT if view currently does not exist: {}", alter.name),
            ));
        }
        (Err(_), AlterAction::DropPartitions { if_exists: true, .. }) => return Ok(()),
        (table, _) => table?,
    };
    check_form(&table, alter)?;
    let (spec, changes) = (&alter.partition, &mut commit);
    match &alter.action {
        AlterAction::Rename(to) => rename::table(context, changes, &table, context.qualify(to))?,
        AlterAction::RenamePartition(to) => rename::partition(context, changes, &table, spec, to)?,
        AlterAction::ExchangePartition { partition, source } => {
            rename::exchange(context, changes, &context.table(source)?, &table, partition)?;
        }
        AlterAction::AddPartitions { partitions, if_not_exists } => {
            partitions::add(context, changes, &table, partitions, *if_not_exists)?
        }
        AlterAction::DropPartitions { partitions, if_exists, purge } => {
            changes.trash.purge = *purge || super::is_true(&table, "auto.purge");
            partitions::drop(context, changes, &table, partitions, *if_exists)?;
        }
        AlterAction::RecoverPartitions => repair::recover(context, changes, &table)?,
        AlterAction::Concatenate => {
            truncate::concatenate(context, changes, Folders::new(context, &table)?.named(spec)?)?
        }
        AlterAction::SetQuery(query) => {
            changes.change(&table, Change::PutTable(views::requery(context, &table, query)?))
        }
        AlterAction::UpdateStatistics { column, values } => {
            let folder = Folders::new(context, &table)?.named(spec)?;
            changes.change(
                &table,
                folder.with_contents(statistics::declare(context, &folder, column.as_deref(), values)?),
            );
        }
        AlterAction::Archive | AlterAction::Unarchive => return Err(Error::unsupported("Hadoop archives (ARCHIVE)")),
        AlterAction::SetSkewedLocations(_) => return Err(Error::unsupported("SET SKEWED LOCATION")),
        action if spec.is_empty() => edit_table(context, changes, &table, action)?,
        _ => edit_partitions(context, changes, &table, alter)?,
    }
    commit.apply()
}

fn check_form(table: &Table, alter: &AlterTable) -> Result<()> {
    use AlterAction::*;
    let suits_view = matches!(
        alter.action,
        Rename(_)
            | SetProperties(_)
            | UnsetProperties { .. }
            | AddPartitions { .. }
            | DropPartitions { .. }
            | SetQuery(_)
            | SetOwner(_)
    );
    match (table.is_view(), alter.view) {
        (true, false) => Err(Error::semantic(Code(10131), "To alter a view you need to use the ALTER VIEW command.")),
        (false, true) => {
            Err(Error::semantic(Code(10132), "To alter a base table you need to use the ALTER TABLE command."))
        }
        (true, true) if !suits_view => Err(Error::semantic(Code(10133), "Cannot use this form of ALTER on a view")),
        _ => Ok(()),
    }
}

fn edit_table(context: &Context, commit: &mut Commit, old: &Table, action: &AlterAction) -> Result<()> {
    let mut table = old.clone();
    match action {
        AlterAction::SetOwner(owner) => table.owner.clone_from(owner),
        AlterAction::AddConstraint(definition) => constraints::add(context, &mut table, definition)?,
        AlterAction::DropConstraint(name) => constraints::drop(&mut table, name)?,
        AlterAction::ChangePartitionColumn(column) => partitions::retype_column(context, &mut table, column)?,
        _ => edit(context, old, &mut table.storage, &mut table.properties, action)?,
    }
    stamp(context, &mut table.properties);
    create::complete(context, &mut table)?;
    if matches!(action, AlterAction::ReplaceColumns { .. } | AlterAction::ChangeColumn(_)) {
        columns::check_types(context, &old.storage.columns, &table.storage.columns)?;
    }
    follow_columns(context, &mut table, action)?;
    let same_properties = decisive(&old.properties).eq(decisive(&table.properties));
    table.contents =
        if same_properties { retained(&old.storage, &table.storage, &old.contents) } else { Contents::default() };
    commit.change(&table, Change::PutTable(table.clone()));
    follow_table(context, commit, old, &table, cascades(action))
}

/// Brings the partitions in line with their table's new definition.
fn follow_table(context: &Context, commit: &mut Commit, old: &Table, new: &Table, cascade: bool) -> Result<()> {
    let same_properties = decisive(&old.properties).eq(decisive(&new.properties));
    // A partition's values are read as the table's types, so what is known of it depends on the table's columns too.
    let retyped = Storage { columns: new.storage.columns.clone(), ..old.storage.clone() };
    // An Avro file carries its own schema, and is read by the table's.
    let new_schema = columns::is_avro(&new.storage) && old.storage != new.storage;
    if !cascade && !new_schema && same_properties && extends(&old.storage, &retyped) {
        return Ok(());
    }
    for partition in context.metastore(old).partitions(&old.id(), |_| true)? {
        let mut storage = Storage::clone(&partition.storage);
        let takes_schema = new_schema && columns::is_avro(&storage);
        if cascade || takes_schema {
            storage.columns.clone_from(&new.storage.columns);
            storage.bucketing = new.storage.bucketing.clone().filter(|_| storage.bucketing == old.storage.bucketing);
        }
        if takes_schema {
            storage.serde_properties.clone_from(&new.storage.serde_properties);
        }
        let known =
            if same_properties { retained(&old.storage, &retyped, &partition.contents) } else { Contents::default() };
        let contents = retained(&partition.storage, &storage, &known);
        if (&storage, &contents) != (&partition.storage, &partition.contents) {
            commit.change(
                old,
                Change::PutPartition(old.id(), Partition { storage: Arc::new(storage), contents, ..partition }),
            );
        }
    }
    Ok(())
}

fn cascades(action: &AlterAction) -> bool {
    use AlterAction::{AddColumns, ReplaceColumns, UpdateColumns};
    matches!(
        action,
        AddColumns { cascade: true, .. }
            | AlterAction::DropColumn { cascade: true, .. }
            | ReplaceColumns { cascade: true, .. }
            | UpdateColumns { cascade: true }
            | AlterAction::ChangeColumn(ChangeColumn { cascade: true, .. })
    )
}

/// Constraints follow a renamed column, and go with a dropped one.
fn follow_columns(context: &Context, table: &mut Table, action: &AlterAction) -> Result<()> {
    if let AlterAction::ChangeColumn(change) = action {
        let names = table.constraints.iter_mut().flat_map(|constraint| &mut constraint.columns);
        names.filter(|name| **name == change.old_name).for_each(|name| name.clone_from(&change.name));
        change.constraints.iter().try_for_each(|definition| constraints::add(context, table, definition))?;
    }
    let names: Vec<_> = table.all_columns().map(|column| column.name.clone()).collect();
    table.constraints.retain(|constraint| constraint.columns.iter().all(|name| names.contains(name)));
    constraints::check(context, table)
}

fn edit_partitions(context: &Context, commit: &mut Commit, table: &Arc<Table>, alter: &AlterTable) -> Result<()> {
    let partial = partial_values(context, table, &alter.partition)?.contains(&None);
    if partial && !context.env.settings.get(&DYNAMIC_PARTITIONS) {
        return Err(Error::semantic(
            Code(10095),
            "Dynamic partition is disabled. Either enable it by setting hive.exec.dynamic.partition=true or specify partition column values",
        ));
    }
    if partial && matches!(alter.action, AlterAction::SetLocation(_)) {
        return Err(Error::invalid("SET LOCATION needs a value for every partition column"));
    }
    let wanted = partial_values(context, table, &alter.partition)?;
    let found = context.metastore(table).partitions(&table.id(), |values| crate::folder::matches(&wanted, values))?;
    if found.is_empty() && !partial {
        return Err(crate::folder::partition_not_found(table, &wanted.into_iter().flatten().collect::<Vec<_>>()));
    }
    for old in found {
        let (mut partition, mut storage) = (old.clone(), Storage::clone(&old.storage));
        edit(context, table, &mut storage, &mut partition.properties, &alter.action)?;
        let storage = columns::completed(context, table, storage)?;
        columns::check(table, &storage)?;
        stamp(context, &mut partition.properties);
        partition.contents = retained(&old.storage, &storage, &old.contents);
        commit.change(table, Change::PutPartition(table.id(), Partition { storage: Arc::new(storage), ..partition }));
    }
    Ok(())
}

/// The edits that a table and a partition have in common.
fn edit(
    context: &Context,
    table: &Table,
    storage: &mut Storage,
    properties: &mut Properties,
    action: &AlterAction,
) -> Result<()> {
    let not_bucketed = || Error::invalid(format!("{} is not bucketed", table.id()));
    match action {
        AlterAction::Touch => {}
        AlterAction::SetProperties(new) => properties.extend(new.clone()),
        AlterAction::UnsetProperties { names, if_exists } => {
            for name in names {
                if properties.remove(name).is_none() && !if_exists {
                    return Err(Error::semantic(
                        Code(10215),
                        format!(
                            "Please use the following syntax if not sure whether the property existed or not: ALTER TABLE tableName UNSET TBLPROPERTIES IF EXISTS (key1, key2, ...). The following property {name} does not exist in {}",
                            table.name
                        ),
                    ));
                }
            }
        }
        AlterAction::SetSerde { class, properties } => {
            storage.serde.clone_from(class);
            storage.serde_properties.extend(properties.clone());
        }
        AlterAction::SetSerdeProperties(new) => storage.serde_properties.extend(new.clone()),
        AlterAction::UnsetSerdeProperties(names) => storage.serde_properties.retain(|name, _| !names.contains(name)),
        AlterAction::SetFileFormat(format) => analyzer::set_file_format(storage, format, &context.env)?,
        AlterAction::SetLocation(location) => storage.location = location_of(&context.resolve(location)?),
        AlterAction::AddColumns { columns, .. } => storage.columns.extend(columns.iter().cloned()),
        AlterAction::ReplaceColumns { columns, .. } => columns::replace(table, storage, columns)?,
        AlterAction::DropColumn { name, if_exists, .. } => columns::drop(table, storage, name, *if_exists)?,
        AlterAction::ChangeColumn(change) => columns::change(table, storage, change)?,
        AlterAction::UpdateColumns { .. } if formats::serde_columns(table, storage, &context.env)?.is_some() => {}
        AlterAction::UpdateColumns { .. } => {
            return Err(Error::ddl(format!(
                "{} has serde {} for which schema is already handled by HMS.",
                table.id(),
                storage.serde
            )));
        }
        AlterAction::SetBucketing(bucketing) => storage.bucketing.clone_from(bucketing),
        AlterAction::SetBucketCount(count) => storage.bucketing.as_mut().ok_or_else(not_bucketed)?.buckets = *count,
        AlterAction::NotSorted => storage.bucketing.iter_mut().for_each(|bucketing| bucketing.sorted_by.clear()),
        AlterAction::SetSkew(skew) => storage.skew.clone_from(skew),
        AlterAction::NotStoredAsDirectories => {
            let not_skewed = || Error::semantic(Code(10196), format!("{} is not a skewed table", table.id()));
            storage.skew.as_mut().ok_or_else(not_skewed)?.stored_as_directories = false;
        }
        _ => return Err(Error::invalid("This form of ALTER TABLE applies to a whole table, not to a partition")),
    }
    Ok(())
}

/// The properties that may decide how files are read.
pub fn decisive(properties: &Properties) -> impl Iterator<Item = (&String, &String)> {
    properties.iter().filter(|(name, _)| !DESCRIPTIVE_PROPERTIES.contains(&name.as_str()))
}

/// Whether every old column is still there, at its place and of its type.
pub fn extends(old: &Storage, new: &Storage) -> bool {
    old.columns.len() <= new.columns.len()
        && old.columns.iter().zip(&new.columns).all(|(a, b)| (&a.name, &a.ty) == (&b.name, &b.ty))
}

/// What is still known of a folder's files once they are read in a new way.
fn retained(old: &Storage, new: &Storage, known: &Contents) -> Contents {
    if (&old.input_format, &old.serde, &old.serde_properties) != (&new.input_format, &new.serde, &new.serde_properties)
    {
        return Contents::default();
    }
    let same_values = extends(old, new);
    // A column that the files were not read with was measured as NULL, but they may hold values for it.
    let had = |name: &String| old.columns.iter().any(|column| column.name == *name);
    Contents {
        columns: known.columns.clone().into_iter().filter(|(name, _)| same_values && had(name)).collect(),
        bucketed: known.bucketed && same_values && old.bucketing == new.bucketing,
        skew_directories: known.skew_directories && same_values && old.skew == new.skew,
        ..known.clone()
    }
}
