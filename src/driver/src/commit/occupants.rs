//! Whose folders lie where, so that no statement empties, removes or moves a folder that is not its own.

use std::path::Path;
use std::sync::Arc;

use common::catalog::{Table, TableName, location_of};
use common::{Error, Result};

use crate::context::Context;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Occupant {
    Database(String),
    Table(TableName),
}

pub struct Occupants<'a> {
    context: &'a Context,
    /// By location.
    sorted: Vec<(String, Occupant)>,
}

impl<'a> Occupants<'a> {
    pub fn new(context: &'a Context) -> Self {
        let (lasting, temporary) = (&context.driver.metastore, &context.session.temporary);
        let tables = lasting.locations().into_iter().chain(temporary.locations());
        let databases =
            lasting.databases().into_iter().map(|it| (it.location.clone(), Occupant::Database(it.name.clone())));
        let mut sorted: Vec<_> =
            tables.map(|(name, location)| (location, Occupant::Table(name))).chain(databases).collect();
        sorted.sort_unstable();
        Self { context, sorted }
    }

    /// Why the folder must be left alone on behalf of `owner`, if it must. Occupants that are `leaving` do not count.
    pub fn protection(
        &self,
        path: &Path,
        owner: Option<&Table>,
        leaving: impl Fn(&Occupant) -> bool,
    ) -> Option<String> {
        if self.context.env.paths.holds_a_root(path) {
            return Some("it is, or holds, the warehouse or a folder given to --allow-path".into());
        }
        let location = location_of(path);
        let first = self.sorted.partition_point(|(other, _)| *other < location);
        let nearby = self.sorted[first..].iter().take_while(|(other, _)| other.starts_with(&location));
        let mut inside = nearby.filter(|(other, _)| Path::new(other).starts_with(&location));
        let (_, occupant) =
            inside.find(|(other, it)| !self.shares(it, owner, other, *other == location) && !leaving(it))?;
        Some(match occupant {
            Occupant::Database(name) => format!("it holds the database {name}"),
            Occupant::Table(name) => format!("it holds the table {name}"),
        })
    }

    /// An external table may be a second look at the very folder that another table or a statement writes.
    fn shares(&self, occupant: &Occupant, owner: Option<&Table>, location: &str, same_folder: bool) -> bool {
        let Occupant::Table(name) = occupant else { return false };
        let only_looks = |table: Arc<Table>| {
            !crate::ddl::owns_files(&table)
                && (owner.is_some() || !table.is_partitioned() || table.storage.location != location)
        };
        owner.is_some_and(|owner| owner.id() == *name)
            || (same_folder && self.context.session.table(name).is_some_and(only_looks))
    }
}

pub fn refuse_replacing(path: &Path, protection: Option<String>) -> Result<()> {
    let refusal = |reason| Error::invalid(format!("Refusing to replace the contents of {}: {reason}", path.display()));
    protection.map(refusal).map_or(Ok(()), Err)
}
