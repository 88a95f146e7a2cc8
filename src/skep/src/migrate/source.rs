//! The catalog of the server that is imported. Spark answers the same statements in forms of its own, which are
//! turned into Hive's here.

use hs2::client::{Client, ServerError, TextRow};
use itertools::Itertools;

use super::definitions::{Layout, TABLE_PROPERTIES, cell, literal};
use crate::connect::identifier;

pub struct Source {
    pub client: Client,
    is_spark: bool,
}

/// A definition in the form of Hive's SHOW CREATE TABLE.
pub struct Shown {
    pub text: String,
    /// Where a view's text looks for tables, if not in the view's own database.
    pub database: Option<String>,
}

impl Source {
    pub async fn new(mut client: Client) -> anyhow::Result<Self> {
        Ok(Self { is_spark: client.product().await?.contains("Spark"), client })
    }

    pub async fn comment(&mut self, database: &str) -> anyhow::Result<Option<String>> {
        let rows = self.client.rows(&format!("DESCRIBE DATABASE {database}")).await?;
        let comment = if self.is_spark { labelled(&rows, "Comment") } else { rows.first().map(|row| cell(row, 1)) };
        Ok(comment.filter(|comment| !comment.is_empty()).map(str::to_owned))
    }

    /// Views too.
    pub async fn tables(&mut self, database: &str) -> anyhow::Result<Vec<String>> {
        let rows = self.client.rows(&format!("SHOW TABLES IN {database}")).await?;
        Ok(rows.iter().map(|row| cell(row, self.is_spark.into()).to_owned()).collect())
    }

    /// Of a table, or with a PARTITION clause after its name, of a partition.
    pub async fn layout(&mut self, object: &str) -> anyhow::Result<Layout> {
        let rows = self.client.rows(&format!("DESCRIBE FORMATTED {object}")).await?;
        Ok(if self.is_spark { spark_layout(&rows) } else { Layout::read(&rows) })
    }

    pub async fn definition(&mut self, table: &str) -> anyhow::Result<Shown> {
        if !self.is_spark {
            return Ok(Shown { text: self.text(&format!("SHOW CREATE TABLE {table}")).await?, database: None });
        }
        let described = self.client.rows(&format!("DESCRIBE FORMATTED {table}")).await?;
        let location = format!("\nLOCATION {}", literal(labelled(&described, "Location").unwrap_or_default()));
        let text = match labelled(&described, "Provider").map(str::to_lowercase).as_deref() {
            None => {
                let text = self.text(&format!("SHOW CREATE TABLE {table}")).await?;
                let namespace = labelled(&described, "View Catalog and Namespace").and_then(|it| it.rsplit('.').next());
                let text = text.lines().filter(|line| !line.starts_with("WITH SCHEMA ")).join("\n");
                return Ok(Shown { text, database: namespace.map(|name| name.trim_matches('`').to_owned()) });
            }
            Some("hive") => {
                let mut text = self.text(&format!("SHOW CREATE TABLE {table} AS SERDE")).await?;
                if !text.contains("\nLOCATION ") {
                    text.insert_str(text.rfind(TABLE_PROPERTIES).unwrap_or(text.len()), &location);
                }
                text
            }
            // Spark's own bucketing is left out, since its hash is not Hive's.
            Some(format @ ("parquet" | "orc" | "avro")) => {
                let properties = self.client.rows(&format!("SHOW TBLPROPERTIES {table}")).await?;
                let properties = properties.iter().map(|row| (cell(row, 0), cell(row, 1)));
                let properties = properties.chain(labelled(&described, "Comment").map(|text| ("comment", text)));
                let properties =
                    properties.map(|(key, value)| format!("{}={}", literal(key), literal(value))).join(", ");
                let properties =
                    if properties.is_empty() { properties } else { format!("{TABLE_PROPERTIES} ({properties})") };
                format!("CREATE TABLE t {} STORED AS {format}{location}{properties}", spark_columns(&described))
            }
            Some(other) => {
                return Err(
                    ServerError { message: format!("Not supported by Skep: Spark's {other} tables"), code: 1 }.into()
                );
            }
        };
        Ok(Shown { text, database: None })
    }

    async fn text(&mut self, statement: &str) -> anyhow::Result<String> {
        Ok(self.client.rows(statement).await?.into_iter().flatten().flatten().join("\n"))
    }
}

/// The value of the first row with this label.
fn labelled<'a>(rows: &'a [TextRow], label: &str) -> Option<&'a str> {
    let details = rows.iter().position(|row| cell(row, 0).starts_with("# Detailed")).unwrap_or(0);
    rows[details..].iter().find(|row| cell(row, 0) == label).map(|row| cell(row, 1))
}

/// The list of columns and PARTITIONED BY. Spark lists all columns, and then the partition columns again.
fn spark_columns(rows: &[TextRow]) -> String {
    let is_column = |row: &&TextRow| !cell(row, 0).is_empty() && !cell(row, 0).starts_with('#');
    let declare = |row: &TextRow| {
        let comment = row.get(2).and_then(Option::as_deref).map(|text| format!(" COMMENT {}", literal(text)));
        format!("{} {}{}", identifier(cell(row, 0)), cell(row, 1), comment.unwrap_or_default())
    };
    let after_title = rows.iter().skip_while(|row| cell(row, 0) != "# Partition Information").skip(2);
    let keys = after_title.take_while(is_column).collect_vec();
    let columns = rows.iter().take_while(is_column).filter(|row| !keys.contains(row)).map(declare).join(", ");
    match keys.into_iter().map(declare).join(", ") {
        keys if keys.is_empty() => format!("({columns})"),
        keys => format!("({columns}) PARTITIONED BY ({keys})"),
    }
}

fn spark_layout(rows: &[TextRow]) -> Layout {
    let value = |label| labelled(rows, label).unwrap_or_default();
    let list =
        value("Storage Properties").strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or_default();
    let properties = list.split(", ").filter_map(|pair| pair.split_once('='));
    let properties = properties.filter(|pair| !matches!(pair, ("path", _) | ("serialization.format", "1")));
    Layout {
        location: value("Location").into(),
        classes: ["InputFormat", "OutputFormat", "Serde Library"].map(|label| value(label).into()),
        serde_properties: properties.map(|(key, value)| (key.into(), value.replace('\\', r"\\"))).collect(),
    }
}
