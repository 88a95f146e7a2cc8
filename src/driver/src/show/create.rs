//! SHOW CREATE TABLE and SHOW CREATE DATABASE: statements that make the same thing again.

use common::Field;
use common::catalog::{Bucketing, Constraint, ConstraintKind, Database, Properties, Skew, Table, TableKind};
use itertools::Itertools;

use super::text::{identifier, literal, quoted_type};
use crate::secrets::shown;

pub fn database(database: &Database) -> String {
    let clause = |title: &str, text: Option<&String>| text.map(|text| format!("{title}\n  {}", literal(text)));
    let clauses = [
        Some(format!("CREATE DATABASE {}", identifier(&database.name))),
        clause("COMMENT", database.comment.as_ref()),
        clause("LOCATION", Some(&database.location)),
        clause("MANAGEDLOCATION", database.managed_location.as_ref()),
        properties("WITH DBPROPERTIES (", &database.properties, &[]),
    ];
    clauses.into_iter().flatten().join("\n")
}

pub fn table(table: &Table, qualified: bool) -> String {
    let database = if qualified { format!("{}.", identifier(&table.database)) } else { String::new() };
    let (name, storage) = (format!("{database}{}", identifier(&table.name)), &table.storage);
    let comment = table.properties.get("comment").map(|comment| format!("COMMENT {}", literal(comment)));
    if let TableKind::View { text, .. } = &table.kind {
        return view(table, &name, comment, text);
    }
    let temporary = if table.temporary { "TEMPORARY " } else { "" };
    let external = if table.kind == TableKind::External { "EXTERNAL " } else { "" };
    let elements =
        storage.columns.iter().map(|it| column(table, it)).chain(table.constraints.iter().filter_map(table_constraint));
    let partition_columns = table.partition_columns.iter().map(|it| column(table, it));
    // The usual separator goes without saying.
    let mut serde_properties = storage.serde_properties.clone();
    serde_properties.retain(|name, value| (name.as_str(), value.as_str()) != ("serialization.format", "1"));
    let clauses = [
        Some(list(&format!("CREATE {temporary}{external}TABLE {name}("), elements)),
        comment,
        table.is_partitioned().then(|| list("PARTITIONED BY ( ", partition_columns)),
        storage.bucketing.as_ref().map(bucketing),
        storage.skew.as_ref().map(skew),
        Some(format!("ROW FORMAT SERDE \n  {} ", literal(&storage.serde))),
        properties("WITH SERDEPROPERTIES ( ", &serde_properties, &[]),
        Some(format!("STORED AS INPUTFORMAT \n  {} ", literal(&storage.input_format))),
        Some(format!("OUTPUTFORMAT \n  {}", literal(&storage.output_format))),
        Some(format!("LOCATION\n  {}", literal(&storage.location))),
        properties("TBLPROPERTIES (", &table.properties, &["comment", "EXTERNAL"]),
    ];
    clauses.into_iter().flatten().join("\n")
}

fn view(view: &Table, name: &str, comment: Option<String>, text: &str) -> String {
    let column = |it: &Field| [Some(identifier(&it.name)), column_comment(it)].into_iter().flatten().join(" ");
    let partitioned =
        format!("PARTITIONED ON ({})", view.partition_columns.iter().map(|it| identifier(&it.name)).format(", "));
    let head = format!("CREATE VIEW {name} ({})", view.all_columns().map(column).format(", "));
    [Some(head), comment, view.is_partitioned().then_some(partitioned), Some(format!("AS {text}"))]
        .into_iter()
        .flatten()
        .join(" ")
}

fn list(opening: &str, items: impl Iterator<Item = String>) -> String {
    format!("{opening}\n  {})", items.format(", \n  "))
}

fn properties(opening: &str, properties: &Properties, left_out: &[&str]) -> Option<String> {
    let kept = properties.iter().filter(|(name, _)| !left_out.contains(&name.as_str()));
    let mut pairs = kept.map(|(name, value)| format!("{}={}", literal(name), literal(shown(name, value)))).peekable();
    pairs.peek().is_some().then(|| list(opening, pairs))
}

fn column_comment(column: &Field) -> Option<String> {
    column.comment.as_ref().map(|comment| format!("COMMENT {}", literal(comment)))
}

fn column(table: &Table, column: &Field) -> String {
    let own =
        table.constraints.iter().filter(|it| it.columns == [column.name.as_str()]).filter_map(|it| match &it.kind {
            ConstraintKind::NotNull => Some(constraint(it, "NOT NULL".into())),
            ConstraintKind::Default(value) => Some(constraint(it, format!("DEFAULT {value}"))),
            _ => None,
        });
    [identifier(&column.name), quoted_type(&column.ty)].into_iter().chain(own).chain(column_comment(column)).join(" ")
}

fn table_constraint(it: &Constraint) -> Option<String> {
    let body = match &it.kind {
        ConstraintKind::PrimaryKey => format!("PRIMARY KEY ({})", names(&it.columns)),
        ConstraintKind::Unique => format!("UNIQUE ({})", names(&it.columns)),
        ConstraintKind::Check(condition) => format!("CHECK ({condition})"),
        ConstraintKind::ForeignKey { database, table, columns } => {
            format!(
                "FOREIGN KEY ({}) REFERENCES {}.{}({})",
                names(&it.columns),
                identifier(database),
                identifier(table),
                names(columns)
            )
        }
        ConstraintKind::NotNull | ConstraintKind::Default(_) => return None,
    };
    Some(constraint(it, body))
}

fn constraint(it: &Constraint, body: String) -> String {
    let (enabled, rely) = (if it.enabled { "ENABLE" } else { "DISABLE" }, if it.rely { "RELY" } else { "NORELY" });
    format!("CONSTRAINT {} {body} {enabled} NOVALIDATE {rely}", identifier(&it.name))
}

fn names(names: &[String]) -> String {
    names.iter().map(|name| identifier(name)).join(", ")
}

fn bucketing(it: &Bucketing) -> String {
    let order = it
        .sorted_by
        .iter()
        .map(|sort| format!("{} {}", identifier(&sort.name), if sort.descending { "DESC" } else { "ASC" }));
    let sorted = if it.sorted_by.is_empty() { String::new() } else { list("\nSORTED BY ( ", order) };
    format!(
        "{}{sorted}\nINTO {} BUCKETS",
        list("CLUSTERED BY (", it.columns.iter().map(|name| identifier(name))),
        it.buckets
    )
}

fn skew(it: &Skew) -> String {
    let values =
        it.values.iter().map(|values| format!("({})", values.iter().map(|value| literal(value)).format(","))).join(",");
    let directories = if it.stored_as_directories { "\n  STORED AS DIRECTORIES" } else { "" };
    let plain = |name: &String| {
        if name.bytes().all(|it| it.is_ascii_lowercase()) && hiveql::parse_expression(name).is_ok() {
            name.clone()
        } else {
            identifier(name)
        }
    };
    format!("SKEWED BY ({})\n  ON ({values}){directories}", it.columns.iter().map(plain).format(","))
}
