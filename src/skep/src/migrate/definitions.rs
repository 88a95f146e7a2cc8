//! Turns what another server shows of its tables and partitions into statements for Skep.

use std::collections::BTreeMap;

use hiveql::ast::Statement;
use hs2::client::TextRow;
use itertools::Itertools;
use percent_encoding::percent_decode_str;

use crate::connect::identifier;

pub const TABLE_PROPERTIES: &str = "\nTBLPROPERTIES";
const PURGE: &str = "external.table.purge";
/// What the source's metastore keeps for itself. Statistics stay behind too, since they may be stale.
const BOOKKEEPING: [&str; 11] = [
    PURGE,
    "EXTERNAL",
    "TRANSLATED_TO_EXTERNAL",
    "COLUMN_STATS_ACCURATE",
    "numFiles",
    "numRows",
    "rawDataSize",
    "totalSize",
    "transient_lastDdlTime",
    "last_modified_by",
    "last_modified_time",
];

pub enum Definition {
    Table { create: String, location: String, partitioned: bool },
    View(String),
}

/// From the text of SHOW CREATE TABLE. The error says why the table cannot be imported.
pub fn definition(name: &str, shown: &str) -> Result<Definition, String> {
    let text = hiveql::split_statements(shown).first().ok_or("the server shows no definition")?.text;
    let table = match hiveql::parse(text).map_err(|error| error.message)? {
        Statement::CreateTable(table) => table,
        Statement::CreateView(_) => return Ok(Definition::View(text.replacen("VIEW", "VIEW IF NOT EXISTS", 1))),
        _ => return Err("it is neither a table nor a view".into()),
    };
    if table.properties.get("transactional").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Err("Not supported by Skep: ACID tables".into());
    }
    let mut properties = table.properties.clone();
    properties.retain(|key, _| !BOOKKEEPING.contains(&key.as_str()));
    // A table from before Hive 3 does not name its hash, and a new table would get the newer one.
    properties.entry("bucketing_version".into()).or_insert("1".into());

    let start = text.find('(').ok_or("the server shows no columns")?;
    let end = text.rfind(TABLE_PROPERTIES).filter(|&end| end > start).unwrap_or(text.len());
    let create = format!(
        "CREATE EXTERNAL TABLE IF NOT EXISTS {name}{}\nTBLPROPERTIES ({})",
        &text[start..end],
        pairs(&properties)
    );
    // That no DROP deletes the source's files rests on this text, so the parser confirms it.
    match (hiveql::parse(&create), &table.location) {
        (Ok(Statement::CreateTable(ours)), Some(location)) if ours.external && ours.properties == properties => {
            Ok(Definition::Table {
                create,
                location: location.clone(),
                partitioned: !table.partition_columns.is_empty(),
            })
        }
        _ => Err("its definition has a form that Skep cannot rewrite".into()),
    }
}

/// The storage that DESCRIBE FORMATTED shows for a table or a partition.
#[derive(Default)]
pub struct Layout {
    pub location: String,
    /// The input format, the output format and the SerDe.
    pub classes: [String; 3],
    /// With their backslash escapes.
    pub serde_properties: BTreeMap<String, String>,
}

impl Layout {
    pub fn read(rows: &[TextRow]) -> Self {
        let (mut layout, mut section) = (Self::default(), "");
        for row in rows {
            let cell = |position: usize| cell(row, position).trim();
            section = if cell(0).is_empty() { section } else { cell(0) };
            match (section, cell(0).is_empty()) {
                ("Location:", false) => layout.location = cell(1).into(),
                ("InputFormat:", false) => layout.classes[0] = cell(1).into(),
                ("OutputFormat:", false) => layout.classes[1] = cell(1).into(),
                ("SerDe Library:", false) => layout.classes[2] = cell(1).into(),
                ("Storage Desc Params:", true) if !cell(1).is_empty() => {
                    _ = layout.serde_properties.insert(cell(1).into(), cell(2).into())
                }
                _ => {}
            }
        }
        layout
    }

    /// The clauses of ALTER TABLE that give a partition this layout in place of its table's.
    pub fn changes_from(&self, table: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if self.classes != table.classes {
            let [input, output, serde] = self.classes.each_ref().map(|class| literal(class));
            changes.push(format!("SET FILEFORMAT INPUTFORMAT {input} OUTPUTFORMAT {output} SERDE {serde}"));
        }
        let dropped = table
            .serde_properties
            .keys()
            .filter(|key| !self.serde_properties.contains_key(*key))
            .map(|key| literal(key))
            .join(", ");
        if !dropped.is_empty() {
            changes.push(format!("UNSET SERDEPROPERTIES ({dropped})"));
        }
        let changed =
            self.serde_properties.iter().filter(|(key, value)| table.serde_properties.get(*key) != Some(value));
        let changed =
            changed.map(|(key, value)| format!("{}='{}'", literal(key), value.replace('\'', r"\'"))).join(", ");
        if !changed.is_empty() {
            changes.push(format!("SET SERDEPROPERTIES ({changed})"));
        }
        changes
    }
}

/// From a name such as `day=2024-01-31/region=a%2Fb`.
pub fn partition_clause(name: &str) -> String {
    let decode = |text| percent_decode_str(text).decode_utf8_lossy();
    let values = name.split('/').filter_map(|part| part.split_once('='));
    format!(
        "PARTITION ({})",
        values.map(|(column, value)| format!("{}={}", identifier(&decode(column)), literal(&decode(value)))).join(", ")
    )
}

fn pairs(properties: &BTreeMap<String, String>) -> String {
    properties.iter().map(|(key, value)| format!("{}={}", literal(key), literal(value))).join(", ")
}

pub fn cell(row: &TextRow, position: usize) -> &str {
    row.get(position).and_then(Option::as_deref).unwrap_or_default()
}

pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}
