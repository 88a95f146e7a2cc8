//! The rules for a table's columns, and the forms of ALTER TABLE that change them.

use common::catalog::{Storage, Table};
use common::error::Kind;
use common::settings::session::CHECK_TYPE_CHANGES;
use common::{Code, Error, Field, HiveType, Result};
use hiveql::ast::{ChangeColumn, ColumnPlace};
use itertools::Itertools;

use super::exception;
use crate::context::Context;

const MAX_BUCKETS: u32 = 1 << 20;

/// The storage with the columns that its SerDe reports, which are not always the declared ones.
pub fn completed(context: &Context, table: &Table, mut storage: Storage) -> Result<Storage> {
    if let Some(columns) = formats::serde_columns(table, &storage, &context.env)? {
        storage.columns = columns;
        if is_avro(&storage) {
            storage.columns.iter_mut().for_each(|column| _ = column.comment.get_or_insert_default());
        }
    }
    formats::check_storage(table, &storage, &context.env)?;
    if ["JsonSerDe", "MultiDelimitSerDe"].iter().any(|class| storage.serde.ends_with(class)) {
        for column in &mut storage.columns {
            column.comment.get_or_insert_with(|| crate::show::FROM_DESERIALIZER.into());
        }
    }
    Ok(storage)
}

/// `storage` is the table's own or one of its partitions'.
pub fn check(table: &Table, storage: &Storage) -> Result<()> {
    let columns = &storage.columns;
    if columns.is_empty() {
        return Err(Error::semantic(Code(10043), "Either list of columns or a custom serializer should be specified"));
    }
    for list in [columns, &table.partition_columns] {
        if let Some(name) = list.iter().map(|column| &column.name).duplicates().next() {
            return Err(Error::semantic(Code::DUPLICATE_COLUMN, format!("Duplicate column name: {name}")));
        }
    }
    if let Some(name) = columns.iter().find_map(|column| repeated_member(&column.ty)) {
        return Err(Error::semantic(Code(10423), format!("Struct attribute name {name} specified more than once")));
    }
    let has = |name: &String| columns.iter().any(|column| column.name == *name);
    for Field { name, ty, .. } in &table.partition_columns {
        if has(name) {
            return Err(Error::semantic(Code(10035), format!("Column repeated in partitioning columns: {name}")));
        }
        if !ty.is_primitive() {
            return Err(Error::semantic(
                Code(10126),
                format!("Partition column must be of primitive type. Found {name} of type: {ty}"),
            ));
        }
    }
    if let Some(bucketing) = &storage.bucketing {
        let mut named = bucketing.columns.iter().chain(bucketing.sorted_by.iter().map(|sort| &sort.name));
        if let Some(name) = named.find(|name| !has(name)) {
            return Err(Error::semantic(
                Code::INVALID_COLUMN,
                format!("Invalid column reference '{name}' in CLUSTERED BY or SORTED BY"),
            ));
        }
        if !(1..=MAX_BUCKETS).contains(&bucketing.buckets) {
            return Err(Error::invalid(format!("The number of buckets must be from 1 to {MAX_BUCKETS}")));
        }
    }
    let Some(skew) = &storage.skew else { return Ok(()) };
    if let Some(name) = skew.columns.iter().duplicates().next() {
        return Err(Error::semantic(Code(10202), format!("Duplicate skewed column name: {name}")));
    }
    if let Some(name) = skew.columns.iter().find(|name| !has(name)) {
        return Err(Error::semantic(Code(10203), format!("Invalid skewed column name: {name}")));
    }
    if skew.values.iter().any(|values| values.len() != skew.columns.len()) {
        return Err(Error::semantic(
            Code(10205),
            "The number of skewed column names and the number of skewed column values are different",
        ));
    }
    Ok(())
}

fn repeated_member(ty: &HiveType) -> Option<String> {
    match ty {
        HiveType::Array(item) => repeated_member(item),
        HiveType::Map(key, value) => repeated_member(key).or_else(|| repeated_member(value)),
        HiveType::Union(members) => members.iter().find_map(repeated_member),
        HiveType::Struct(fields) => {
            let own = fields.iter().map(|field| field.name.to_lowercase()).duplicates().next();
            own.or_else(|| fields.iter().find_map(|field| repeated_member(&field.ty)))
        }
        _ => None,
    }
}

pub fn is_avro(storage: &Storage) -> bool {
    storage.serde.ends_with("AvroSerDe")
}

/// ORC matches columns by position, so its old files would be misread after one is dropped or moved.
fn is_positional(storage: &Storage) -> bool {
    storage.serde.ends_with("OrcSerde")
}

pub fn replace(table: &Table, storage: &mut Storage, columns: &[Field]) -> Result<()> {
    let parquet_partitions = storage.serde.ends_with("ParquetHiveSerDe") && table.is_partitioned();
    if columns.len() < storage.columns.len() && (is_positional(storage) || parquet_partitions) {
        return Err(Error::new(
            Kind::Ddl,
            Code(10313),
            format!("Replacing columns cannot drop columns for table {}. SerDe may be incompatible", table.id()),
        ));
    }
    storage.columns = columns.to_vec();
    Ok(())
}

pub fn drop(table: &Table, storage: &mut Storage, name: &str, if_exists: bool) -> Result<()> {
    let Some(position) = storage.columns.iter().position(|column| column.name == name) else {
        return if if_exists { Ok(()) } else { Err(Error::ddl(format!("Invalid column reference {name}"))) };
    };
    let by_name = ["ParquetHiveSerDe", "AvroSerDe", "JsonSerDe"].iter().any(|class| storage.serde.ends_with(class));
    if !by_name && position + 1 < storage.columns.len() {
        return Err(Error::ddl(format!(
            "Only the last column of {} can be dropped: its files match columns by position, so the others would shift",
            table.id()
        )));
    }
    storage.columns.remove(position);
    Ok(())
}

pub fn change(table: &Table, storage: &mut Storage, change: &ChangeColumn) -> Result<()> {
    let position = |columns: &[Field], name: &str| {
        let found = columns.iter().position(|column| column.name == name);
        found.ok_or_else(|| Error::ddl(format!("Invalid column reference {name}")))
    };
    let old_position = position(&storage.columns, &change.old_name)?;
    if storage.skew.iter().any(|skew| skew.columns.contains(&change.old_name)) {
        return Err(Error::semantic(
            Code(10207),
            format!(
                "{} is a skewed column. It's not allowed to rename skewed column or change skewed column type.",
                change.old_name
            ),
        ));
    }
    let old = storage.columns.remove(old_position);
    let new_position = match &change.place {
        Some(ColumnPlace::First) => 0,
        Some(ColumnPlace::After(name)) if *name != change.old_name => position(&storage.columns, name)? + 1,
        _ => old_position,
    };
    if new_position != old_position && is_positional(storage) {
        return Err(Error::new(
            Kind::Ddl,
            Code(10311),
            format!("Reordering columns is not supported for table {}: ORC files match them by position", table.id()),
        ));
    }
    let comment = change.comment.clone().or(old.comment);
    storage.columns.insert(new_position, Field { name: change.name.clone(), ty: change.ty.clone(), comment });
    if let Some(bucketing) = &mut storage.bucketing {
        let names = bucketing.columns.iter_mut().chain(bucketing.sorted_by.iter_mut().map(|sort| &mut sort.name));
        names.filter(|name| **name == change.old_name).for_each(|name| name.clone_from(&change.name));
    }
    Ok(())
}

/// Refuses types that cannot hold the values which are already at their positions.
pub fn check_types(context: &Context, old: &[Field], new: &[Field]) -> Result<()> {
    let incompatible =
        old.iter().zip(new).filter(|(old, new)| !widens(&old.ty, &new.ty)).map(|(_, new)| &new.name).join(",");
    if incompatible.is_empty() || !context.env.settings.get(&CHECK_TYPE_CHANGES) {
        return Ok(());
    }
    let setting = CHECK_TYPE_CHANGES.definition.name;
    Err(exception(
        "InvalidOperation",
        format!(
            "The following columns have types incompatible with the existing columns in their respective positions: {incompatible}; set {setting}=false to allow it"
        ),
    ))
}

fn widens(from: &HiveType, to: &HiveType) -> bool {
    use HiveType::*;
    let rank = |ty: &HiveType| match ty {
        Decimal(..) => Some(4),
        _ => [TinyInt, SmallInt, Int, BigInt, Void, Float, Double].iter().position(|it| it == ty),
    };
    match (from, to) {
        (Void, _) => true,
        (Array(from), Array(to)) => widens(from, to),
        (Map(from_key, from), Map(to_key, to)) => widens(from_key, to_key) && widens(from, to),
        (Struct(from), Struct(to)) => from.len() <= to.len() && from.iter().zip(to).all(|(a, b)| widens(&a.ty, &b.ty)),
        _ if from.is_numeric() && to.is_numeric() => rank(from) <= rank(to),
        (_, Double | Decimal(..)) => from.is_text(),
        _ if to.is_text() => from.is_text() || from.is_numeric() || from.is_temporal(),
        _ => from == to,
    }
}
