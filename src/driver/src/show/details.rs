//! What DESCRIBE FORMATTED and DESCRIBE EXTENDED add to the columns.

use common::catalog::{Constraint, ConstraintKind, Contents, Partition, Properties, Storage, Table, TableKind};
use common::{Field, Result};
use itertools::Itertools;
use jiff::Timestamp;

use super::describe::Sheet;
use super::text::escaped;
use super::type_name;
use crate::context::Context;
use crate::secrets::shown;

pub struct Details<'a> {
    pub context: &'a Context,
    pub table: &'a Table,
    pub partition: Option<&'a Partition>,
}

impl Details<'_> {
    pub fn storage(&self) -> &Storage {
        self.partition.map_or(&self.table.storage, |partition| &partition.storage)
    }

    /// The properties, and the statistics under Hive's names.
    fn parameters(&self) -> Result<Properties> {
        let (table, context) = (self.table, self.context);
        let mut parameters = self.partition.map_or(&table.properties, |partition| &partition.properties).clone();
        let mut add =
            |name: &str, figure: Option<u64>| parameters.extend(figure.map(|it| (name.to_owned(), it.to_string())));
        if self.partition.is_none() && table.is_partitioned() {
            // Listing every partition would make DESCRIBE slow, so these are the figures as last recorded.
            let partitions = context.metastore(table).partitions(&table.id(), |_| true)?;
            let total = |figure: fn(&Contents) -> Option<u64>| {
                partitions.iter().map(|it| figure(&it.contents).filter(|_| it.contents.fingerprint != 0)).sum()
            };
            add("numPartitions", Some(partitions.len() as u64));
            add("numFiles", total(|it| Some(it.files)));
            add("totalSize", total(|it| Some(it.bytes)));
            add("numRows", total(|it| it.declared_rows.or(it.rows)));
        } else if let Ok(files) =
            context.resolve(&self.storage().location).and_then(|it| formats::list_files(&it, &context.env))
        {
            let contents = crate::folder::measure(self.partition.map_or(&table.contents, |it| &it.contents), &files);
            add("numFiles", Some(contents.files));
            add("totalSize", Some(contents.bytes));
            add("numRows", contents.declared_rows.or(contents.rows));
        }
        Ok(parameters)
    }

    fn created(&self) -> i64 {
        self.partition.map_or(self.table.created, |partition| partition.created)
    }

    pub fn formatted(&self, sheet: &mut Sheet) -> Result<()> {
        let (table, location) = (self.table, &self.storage().location);
        let created =
            Timestamp::from_second(self.created()).unwrap_or_default().to_zoned(self.context.env.zone.clone());
        let created = created.strftime("%a %b %d %T %Z %Y").to_string();
        if let Some(partition) = self.partition {
            sheet.title("# Detailed Partition Information");
            padded(sheet, &["Partition Value:", &bracketed(&partition.values)]);
            padded(sheet, &["Database:", &table.database]);
            padded(sheet, &["Table:", &table.name]);
        } else {
            sheet.title("# Detailed Table Information");
            padded(sheet, &["Database:", &table.database]);
            padded(sheet, &["OwnerType:", "USER"]);
            padded(sheet, &["Owner:", &table.owner]);
        }
        padded(sheet, &["CreateTime:", &created]);
        padded(sheet, &["LastAccessTime:", "UNKNOWN"]);
        if self.partition.is_none() {
            padded(sheet, &["Retention:", "0"]);
        }
        if !table.is_view() {
            padded(sheet, &["Location:", location]);
        }
        if self.partition.is_none() {
            padded(sheet, &["Table Type:", type_name(table)]);
        }
        parameters(
            sheet,
            if self.partition.is_some() { "Partition Parameters:" } else { "Table Parameters:" },
            &self.parameters()?,
        );
        storage(sheet, self.storage());
        if let TableKind::View { text, .. } = &table.kind {
            sheet.title("# View Information");
            for label in ["Original Query:", "Expanded Query:"] {
                text.lines()
                    .enumerate()
                    .for_each(|(at, line)| padded(sheet, &[if at == 0 { label } else { "" }, line]));
            }
        }
        constraints(sheet, table);
        Ok(())
    }

    /// The table or partition as Hive's Thrift classes print themselves.
    pub fn extended(&self, sheet: &mut Sheet) -> Result<()> {
        let Table { name, database, owner, .. } = self.table;
        let (created, storage, parameters) = (self.created(), descriptor(self.storage()), braced(&self.parameters()?));
        let times = format!("createTime:{created}, lastAccessTime:0");
        sheet.row(&[""]);
        if let Some(Partition { values, .. }) = self.partition {
            let values = bracketed(values);
            let dump = format!(
                "Partition(values:{values}, dbName:{database}, tableName:{name}, {times}, sd:{storage}, parameters:{parameters})"
            );
            sheet.row(&["Detailed Partition Information", &dump, ""]);
            return Ok(());
        }
        let text = if let TableKind::View { text, .. } = &self.table.kind { escaped(text) } else { "null".into() };
        let (keys, kind) = (schemas(&self.table.partition_columns), type_name(self.table));
        let dump = format!(
            "Table(tableName:{name}, dbName:{database}, owner:{owner}, {times}, retention:0, sd:{storage}, partitionKeys:{keys}, \
             parameters:{parameters}, viewOriginalText:{text}, viewExpandedText:{text}, tableType:{kind})"
        );
        sheet.row(&["Detailed Table Information", &dump, ""]);
        Ok(())
    }
}

fn padded(sheet: &mut Sheet, cells: &[&str]) {
    let cells: Vec<_> =
        cells.iter().map(|cell| if cell.is_empty() { String::new() } else { format!("{cell:20}") }).collect();
    sheet.row(&cells.iter().map(String::as_str).collect::<Vec<_>>());
}

fn parameters(sheet: &mut Sheet, title: &str, parameters: &Properties) {
    if !parameters.is_empty() {
        sheet.row(&[title]);
        parameters.iter().for_each(|(name, value)| padded(sheet, &["", name, &escaped(shown(name, value))]));
    }
}

fn bracketed(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    format!("[{}]", items.into_iter().format(", "))
}

pub fn braced(properties: &Properties) -> String {
    format!(
        "{{{}}}",
        properties.iter().map(|(name, value)| format!("{name}={}", escaped(shown(name, value)))).format(", ")
    )
}

pub fn schemas(fields: &[Field]) -> String {
    let schema = |it: &Field| {
        format!(
            "FieldSchema(name:{}, type:{}, comment:{})",
            it.name,
            it.ty,
            or_null(it.comment.as_deref().unwrap_or_default())
        )
    };
    bracketed(fields.iter().map(schema))
}

fn or_null(text: &str) -> &str {
    if text.is_empty() { "null" } else { text }
}

/// The number of buckets, their columns and their order.
fn buckets(storage: &Storage) -> [String; 3] {
    let Some(it) = &storage.bucketing else { return ["-1", "[]", "[]"].map(String::from) };
    let order =
        it.sorted_by.iter().map(|sort| format!("Order(col:{}, order:{})", sort.name, u8::from(!sort.descending)));
    [it.buckets.to_string(), bracketed(&it.columns), bracketed(order)]
}

fn storage(sheet: &mut Sheet, storage: &Storage) {
    sheet.title("# Storage Information");
    padded(sheet, &["SerDe Library:", or_null(&storage.serde)]);
    padded(sheet, &["InputFormat:", or_null(&storage.input_format)]);
    padded(sheet, &["OutputFormat:", or_null(&storage.output_format)]);
    padded(sheet, &["Compressed:", "No"]);
    for (label, value) in ["Num Buckets:", "Bucket Columns:", "Sort Columns:"].into_iter().zip(buckets(storage)) {
        padded(sheet, &[label, &value]);
    }
    if let Some(skew) = &storage.skew {
        if skew.stored_as_directories {
            padded(sheet, &["Stored As SubDirectories:", "Yes"]);
        }
        padded(sheet, &["Skewed Columns:", &bracketed(&skew.columns)]);
        padded(sheet, &["Skewed Values:", &bracketed(skew.values.iter().map(bracketed))]);
    }
    parameters(sheet, "Storage Desc Params:", &storage.serde_properties);
}

fn descriptor(it: &Storage) -> String {
    let [count, columns, order] = buckets(it);
    format!(
        "StorageDescriptor(cols:{}, location:{}, inputFormat:{}, outputFormat:{}, compressed:false, numBuckets:{count}, \
         serdeInfo:SerDeInfo(name:null, serializationLib:{}, parameters:{}), bucketCols:{columns}, sortCols:{order}, parameters:{{}})",
        schemas(&it.columns),
        or_null(&it.location),
        or_null(&it.input_format),
        or_null(&it.output_format),
        or_null(&it.serde),
        braced(&it.serde_properties),
    )
}

fn constraints(sheet: &mut Sheet, table: &Table) {
    let section = |constraint: &&Constraint| match constraint.kind {
        ConstraintKind::PrimaryKey => (0, "# Primary Key"),
        ConstraintKind::ForeignKey { .. } => (1, "# Foreign Keys"),
        ConstraintKind::Unique => (2, "# Unique Constraints"),
        ConstraintKind::NotNull => (3, "# Not Null Constraints"),
        ConstraintKind::Default(_) => (4, "# Default Constraints"),
        ConstraintKind::Check(_) => (5, "# Check Constraints"),
    };
    if !table.constraints.is_empty() {
        sheet.title("# Constraints");
    }
    for ((_, title), members) in &table.constraints.iter().sorted_by_key(section).chunk_by(section) {
        sheet.title(title);
        padded(sheet, &["Table:", &table.qualified_name()]);
        members.for_each(|member| constraint(sheet, member));
    }
}

fn constraint(sheet: &mut Sheet, it: &Constraint) {
    padded(sheet, &["Constraint Name:", &it.name]);
    for (at, name) in it.columns.iter().map(String::as_str).pad_using(1, |_| "null").enumerate() {
        let (column, sequence) = (format!("Column Name:{name}"), format!("Key Sequence:{}", at + 1));
        match &it.kind {
            ConstraintKind::PrimaryKey | ConstraintKind::NotNull => padded(sheet, &["Column Name:", name]),
            ConstraintKind::Unique => padded(sheet, &[&column, &sequence]),
            ConstraintKind::Default(value) => padded(sheet, &[&column, &format!("Default Value:{value}")]),
            ConstraintKind::Check(condition) => padded(sheet, &[&column, &format!("Check Value:{condition}")]),
            ConstraintKind::ForeignKey { database, table, columns } => {
                padded(sheet, &[&format!("Parent Column Name:{database}.{table}.{}", columns[at]), &column, &sequence]);
            }
        }
    }
}
