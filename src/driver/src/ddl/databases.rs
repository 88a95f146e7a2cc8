//! CREATE, ALTER and DROP DATABASE.

use common::catalog::{Database, location_of};
use common::{Code, Error, Result};
use hiveql::ast::{AlterDatabase, CreateDatabase};
use metastore::Change;

use super::{check_name, exception};
use crate::commit::Commit;
use crate::context::Context;

fn begin<'a>(context: &'a Context, name: &str) -> Result<Commit<'a>> {
    Commit::with_keys(context, vec![name.into()])
}

pub fn create(context: &Context, create: &CreateDatabase) -> Result<()> {
    let name = &create.name;
    check_name(name)?;
    let mut commit = begin(context, name)?;
    if context.driver.metastore.database(name).is_some() {
        return if create.if_not_exists { Ok(()) } else { Err(Error::ddl(format!("Database {name} already exists"))) };
    }
    let default = format!("{}/{}.db", context.database("default")?.location, formats::escape_path_name(name));
    let folder = context.resolve(create.location.as_ref().unwrap_or(&default))?;
    let managed_location = create.managed_location.as_ref().map(|location| context.resolve(location)).transpose()?;
    commit.create_folder(&folder)?;
    commit.change_database(Change::PutDatabase(Database {
        name: name.clone(),
        comment: create.comment.clone(),
        location: location_of(&folder),
        managed_location: managed_location.as_deref().map(location_of),
        owner: context.session.user.clone(),
        properties: create.properties.clone(),
    }));
    commit.apply()
}

/// A new location holds for new tables; no files move.
pub fn alter(context: &Context, name: &str, action: &AlterDatabase) -> Result<()> {
    let mut commit = begin(context, name)?;
    let mut database = Database::clone(&*context.database(name)?);
    match action {
        AlterDatabase::SetProperties(properties) => database.properties.extend(properties.clone()),
        AlterDatabase::SetOwner(owner) => database.owner = owner.clone(),
        AlterDatabase::SetLocation(_) if name == "default" => {
            return Err(Error::ddl("The default database lies in the warehouse, which is set when the server starts"));
        }
        AlterDatabase::SetLocation(location) => database.location = location_of(&context.resolve(location)?),
        AlterDatabase::SetManagedLocation(location) => {
            database.managed_location = Some(location_of(&context.resolve(location)?))
        }
    }
    commit.change_database(Change::PutDatabase(database));
    commit.apply()
}

pub fn drop(context: &Context, name: &str, if_exists: bool, cascade: bool) -> Result<()> {
    let mut commit = begin(context, name)?;
    let Some(database) = context.driver.metastore.database(name) else {
        let missing = Error::semantic(Code::DATABASE_NOT_FOUND, format!("Database does not exist: {name}"));
        return if if_exists { Ok(()) } else { Err(missing) };
    };
    if name == "default" {
        return Err(exception("Meta", "Can not drop default database"));
    }
    let mut tables = context.driver.tables(name);
    if !cascade && !tables.is_empty() {
        return Err(exception("InvalidOperation", format!("Database {name} is not empty. One or more tables exist.")));
    }
    tables.extend(context.session.temporary.tables(name).into_iter().filter(|_| cascade));
    commit.change_database(Change::DropDatabase(name.to_owned()));
    commit.trash.removed.databases.push(Database::clone(&database));
    super::drop::remove_tables(context, &mut commit, &tables)?;
    // Whatever else the folder holds, such as an external table's files, is not the database's to remove.
    if let Ok(folder) = context.resolve(&database.location)
        && commit.protection(&folder, None).is_none()
    {
        commit.remove_if_empty(&folder)?;
    }
    commit.apply()
}
