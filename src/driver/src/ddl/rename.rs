//! RENAME of tables and partitions, and EXCHANGE PARTITION.

use std::path::Path;
use std::sync::Arc;

use common::catalog::{Partition, Storage, Table, TableName, location_of};
use common::{Code, Error, Field, Result};
use hiveql::ast::PartitionSpec;
use metastore::Change;

use super::alter::decisive;
use super::{check_name, create, exception, owns_files, partitions, stamp};
use crate::commit::Commit;
use crate::context::Context;
use crate::folder::{Folder, Folders, matches, partial_values, spec_text};

/// The folder moves too if the table owns it and it lies at its default place.
pub fn table(context: &Context, commit: &mut Commit, old: &Table, name: TableName) -> Result<()> {
    check_name(&name.name)?;
    if name == old.id() {
        return Ok(());
    }
    if create::is_taken(context, &name, old.temporary, true)? {
        return Err(exception("InvalidOperation", format!("new table {name} already exists")));
    }
    let mut table = Table { database: name.database, name: name.name, ..old.clone() };
    stamp(context, &mut table.properties);
    let at_default =
        owns_files(old) && !old.temporary && old.storage.location == create::default_location(context, old)?;
    let from = at_default.then(|| context.resolve(&old.storage.location)).transpose()?;
    let Some(from) = from.filter(|from| commit.protection(from, Some(old)).is_none()) else {
        commit.change(old, Change::RenameTable { from: old.id(), to: table });
        return Ok(());
    };
    let to = context.resolve(&create::free_default_location(context, &table)?)?;
    move_folder(commit, &from, &to)?;
    table.storage.location = location_of(&to);
    commit.change(old, Change::RenameTable { from: old.id(), to: table.clone() });
    for partition in context.metastore(old).partitions(&old.id(), |_| true)? {
        if let Some(rest) = partition
            .storage
            .location
            .strip_prefix(&old.storage.location)
            .filter(|it| it.is_empty() || it.starts_with('/'))
        {
            commit.change(
                old,
                Change::PutPartition(table.id(), at_location(&partition, format!("{}{rest}", table.storage.location))),
            );
        }
    }
    Ok(())
}

fn at_location(partition: &Partition, location: String) -> Partition {
    Partition { storage: Arc::new(Storage { location, ..Storage::clone(&partition.storage) }), ..partition.clone() }
}

fn move_folder(commit: &mut Commit, from: &Path, to: &Path) -> Result<()> {
    if from == to {
        return Ok(());
    }
    if to.exists() {
        return Err(exception("InvalidOperation", format!("The new location {} already exists", to.display())));
    }
    if from.exists() { commit.move_path(from, to) } else { commit.create_folder(to) }
}

/// Gives a partition the table and values of `place`, and with `with_files` also its folder.
fn move_partition(commit: &mut Commit, old: &Folder, place: &Folder, with_files: bool) -> Result<()> {
    let Some(partition) = &old.partition else { return Ok(()) };
    let location = if with_files { place.storage() } else { old.storage() }.location.clone();
    if with_files {
        let holds_table = Path::new(&old.table.storage.location).starts_with(&old.storage().location);
        if let Some(reason) =
            commit.protection(&old.path, Some(&old.table)).or(holds_table.then(|| "it holds its table".into()))
        {
            return Err(Error::ddl(format!("Refusing to move {}: {reason}", old.path.display())));
        }
        move_folder(commit, &old.path, &place.path)?;
    }
    let mut moved = Partition { values: place.values().to_vec(), ..at_location(partition, location) };
    if !decisive(&old.table.properties).eq(decisive(&place.table.properties)) {
        moved.contents = Default::default();
    }
    commit.change(&old.table, Change::DropPartition(old.table.id(), partition.values.clone()));
    commit.change(&place.table, Change::PutPartition(place.table.id(), moved));
    Ok(())
}

pub fn partition(
    context: &Context,
    commit: &mut Commit,
    table: &Arc<Table>,
    from: &PartitionSpec,
    to: &PartitionSpec,
) -> Result<()> {
    partitions::check_partitioned(table)?;
    let folders = Folders::new(context, table)?;
    let (old, values) = (folders.named(from)?, partitions::new_values(context, table, to)?);
    if folders.existing(&values)?.is_some() {
        return Err(exception("AlreadyExists", format!("Partition already exists: {}", spec_text(table, &values))));
    }
    move_partition(commit, &old, &folders.new_partition(values, None)?, owns_files(table))?;
    partitions::discard_emptied_parents(context, commit, table, &[old.path])
}

/// Moves the partitions that `spec` selects, with their folders, from `source` to `destination`.
pub fn exchange(
    context: &Context,
    commit: &mut Commit,
    source: &Arc<Table>,
    destination: &Arc<Table>,
    spec: &PartitionSpec,
) -> Result<()> {
    if source.temporary != destination.temporary || source.is_view() {
        return Err(Error::ddl("Partitions can be exchanged only between two lasting tables or two temporary ones"));
    }
    let shape = |table: &Table| {
        let plain = |column: &Field| Field::new(&column.name, column.ty.clone());
        (table.all_columns().map(plain).collect::<Vec<_>>(), table.partition_columns.len())
    };
    if shape(source) != shape(destination) {
        return Err(Error::semantic(Code(10235), "Tables have different schemas"));
    }
    partitions::check_partitioned(source)?;
    let wanted = partial_values(context, source, spec)?;
    if !wanted.is_sorted_by_key(Option::is_none) {
        return Err(Error::semantic(
            Code(10234),
            "Partition values specified are not continuous. A subpartition value is specified without specifying the parent partition's value",
        ));
    }
    let (moving, places) = (Folders::new(context, source)?.matching(spec)?, Folders::new(context, destination)?);
    if moving.is_empty() {
        return Err(Error::semantic(Code::PARTITION_NOT_FOUND, format!("Partition not found in {}", source.id())));
    }
    if let Some(taken) =
        context.metastore(destination).partition_list(&destination.id())?.iter().find(|it| matches(&wanted, it))
    {
        return Err(Error::semantic(
            Code(10118),
            format!("Partition already exists {}", spec_text(destination, taken)),
        ));
    }
    for old in &moving {
        move_partition(commit, old, &places.new_partition(old.values().to_vec(), None)?, true)?;
    }
    partitions::discard_emptied_parents(
        context,
        commit,
        source,
        &moving.into_iter().map(|it| it.path).collect::<Vec<_>>(),
    )
}
