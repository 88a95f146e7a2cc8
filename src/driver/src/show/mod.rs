//! SHOW and DESCRIBE. Clients parse these results, so their columns, titles and blank rows are exactly Hive's.

mod create;
mod describe;
mod details;
mod partitions;
pub mod text;

use std::sync::Arc;

use common::catalog::{Table, TableKind};
use common::{Error, Result, settings};
pub use describe::describe;
pub use details::schemas;
use hiveql::ast::{PartitionSpec, Show};
use itertools::Itertools;

use self::text::matching;
use crate::context::Context;
use crate::folder::Folders;
use crate::rows::Rows;
use crate::secrets::shown;

/// The comment that Hive gives a column whose type comes from the SerDe and not from the catalog.
pub const FROM_DESERIALIZER: &str = "from deserializer";

pub fn show(context: &Context, show: &Show) -> Result<Rows> {
    let names = |tables: Vec<Arc<Table>>| Rows::column("tab_name", tables.iter().map(|table| &table.name));
    Ok(match show {
        Show::Databases { pattern } => {
            let databases = matching(context.driver.databases(), pattern.as_deref(), |it| &it.name)?;
            Rows::column("database_name", databases.iter().map(|database| &database.name))
        }
        Show::Tables { database, pattern, table_type, extended } => {
            let mut tables = tables(context, database.as_deref(), pattern.as_deref())?;
            tables
                .retain(|table| table_type.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(type_name(table))));
            let row = |table: &Arc<Table>| [Some(table.name.clone()), Some(type_name(table).to_owned())];
            if *extended {
                Rows::new(["tab_name", "table_type"], &tables.iter().map(row).collect::<Vec<_>>())
            } else {
                names(tables)
            }
        }
        Show::Views { database, pattern } => names(
            tables(context, database.as_deref(), pattern.as_deref())?.into_iter().filter(|it| it.is_view()).collect(),
        ),
        Show::TableStatus { database, pattern, partition } => {
            table_status(context, database.as_deref(), pattern, partition)?
        }
        Show::Columns { name, pattern, sorted } => {
            let table = context.table(name)?;
            let mut columns =
                matching(table.all_columns().map(|it| it.name.clone()).collect(), pattern.as_deref(), |it| it)?;
            if *sorted {
                columns.sort();
            }
            Rows::column("field", columns)
        }
        Show::Partitions(show) => partitions::show(context, show)?,
        Show::Properties { name, property } => properties(&*context.table(name)?, property.as_deref()),
        Show::CreateTable(name) => {
            Rows::column("createtab_stmt", create::table(&*context.table(name)?, name.database.is_some()).lines())
        }
        Show::CreateDatabase(name) => {
            Rows::column("createdb_stmt", create::database(&*context.database(name)?).lines())
        }
        Show::Functions { pattern } => {
            let macros = context.state.macros.keys().map(String::as_str);
            let all = functions::names().into_iter().map(|name| name as &str).chain(macros).sorted().dedup().collect();
            Rows::column("tab_name", matching(all, pattern.as_deref(), |name| name)?)
        }
        Show::Conf(name) => {
            let setting =
                settings::lookup(name).ok_or_else(|| Error::ddl(format!("invalid configuration name {name}")))?;
            Rows::new(
                ["default", "type", "desc"],
                &[[setting.default, setting.expected, setting.help.trim()].map(|it| Some(it.to_owned()))],
            )
        }
    })
}

fn tables(context: &Context, database: Option<&str>, pattern: Option<&str>) -> Result<Vec<Arc<Table>>> {
    let database = database.unwrap_or(&context.env.database);
    context.database(database)?;
    matching(context.session.tables(database), pattern, |table| &table.name)
}

fn type_name(table: &Table) -> &'static str {
    match table.kind {
        TableKind::Managed => "MANAGED_TABLE",
        TableKind::External => "EXTERNAL_TABLE",
        TableKind::View { .. } => "VIRTUAL_VIEW",
    }
}

fn properties(table: &Table, only: Option<&str>) -> Rows {
    let wanted = table.properties.iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
    let mut rows: Vec<_> =
        wanted.map(|(name, value)| [Some(name.clone()), Some(shown(name, value).to_owned())]).collect();
    if let (Some(name), []) = (only, rows.as_slice()) {
        rows.push([Some(format!("Table {} does not have property: {name}", table.id())), None]);
    }
    Rows::new(["prpt_name", "prpt_value"], &rows)
}

fn table_status(context: &Context, database: Option<&str>, pattern: &str, spec: &PartitionSpec) -> Result<Rows> {
    let tables = tables(context, database, Some(pattern))?;
    if !spec.is_empty() && !matches!(tables.as_slice(), [table] if table.name.eq_ignore_ascii_case(pattern)) {
        return Err(Error::semantic(common::Code::TABLE_NOT_FOUND, format!("Table not found {pattern}")));
    }
    let mut lines = Vec::new();
    for table in tables {
        let folders = if table.is_view() { Vec::new() } else { Folders::new(context, &table)?.matching(spec)? };
        let storage = folders.first().filter(|_| !spec.is_empty()).map_or(&table.storage, |folder| folder.storage());
        let members = |fields: &[common::Field]| fields.iter().map(|it| format!("{} {}", it.ty, it.name)).join(", ");
        let partition_columns = format!("struct partition_columns {{ {}}}", members(&table.partition_columns));
        let files = folders.iter().map(|folder| folder.files(context)).collect::<Result<Vec<_>>>()?.concat();
        let sizes = || files.iter().map(|file| file.identity.bytes);
        lines.extend([
            format!("tableName:{}", table.name),
            format!("owner:{}", table.owner),
            format!("location:{}", storage.location),
            format!("inputformat:{}", storage.input_format),
            format!("outputformat:{}", storage.output_format),
            format!("columns:struct columns {{ {}}}", members(&table.storage.columns)),
            format!("partitioned:{}", table.is_partitioned()),
            format!("partitionColumns:{}", if table.is_partitioned() { &partition_columns } else { "" }),
            format!("totalNumberFiles:{}", files.len()),
            format!("totalFileSize:{}", sizes().sum::<u64>()),
            format!("maxFileSize:{}", sizes().max().unwrap_or(0)),
            format!("minFileSize:{}", sizes().min().unwrap_or(0)),
            format!(
                "lastUpdateTime:{}",
                files.iter().map(|file| file.identity.modified_nanos / 1_000_000).max().unwrap_or(0)
            ),
            String::new(),
        ]);
    }
    Ok(Rows::column("tab_name", lines))
}
