//! What the targets share. An error is a fine answer to any input; a panic, a hang or a huge allocation is a finding.

use std::io::Write;
use std::sync::Arc;

use common::catalog::{Storage, Table};
use common::{Environment, Field, Result};

// The endpoint's parsers are private to their crate, which would also bring the whole server into each target.
#[path = "../../../src/hs2/src/limits.rs"]
pub mod limits;
#[path = "../../../src/hs2/src/wire/mod.rs"]
pub mod wire;

/// The columns of the table whose files are the seeds.
const COLUMNS: &str = include_str!("../columns.txt");

/// Reads all but the first byte as a file of this input format. That byte picks one of the SerDes, each given as its
/// class and properties.
pub fn read_file(data: &[u8], input_format: &str, serdes: &[(&str, &[(&str, &str)])]) -> Result<()> {
    let Some((&choice, contents)) = data.split_first() else { return Ok(()) };
    let (serde, properties) = serdes[usize::from(choice) % serdes.len()];
    let column = |(name, ty)| Field::new(name, hiveql::parse_type(ty).expect("the columns' types are valid"));
    let columns = COLUMNS.lines().filter_map(|line| line.split_once(' ')).map(column).collect();
    let storage = Storage {
        columns,
        input_format: input_format.into(),
        serde: serde.into(),
        serde_properties: properties.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
        ..Storage::default()
    };
    let (mut table, env) = (Table { storage, ..Table::default() }, Environment::default());
    if let Some(columns) = formats::serde_columns(&table, &table.storage, &env)? {
        table.storage.columns = columns;
    }
    let reader = formats::Reader::new(&table, &table.storage, &env).expect("the targets' tables are valid");

    let mut temporary = tempfile::NamedTempFile::new()?;
    temporary.write_all(contents)?;
    let file = formats::data_file(temporary.path())?;
    let all: Vec<_> = (0..table.storage.columns.len()).collect();
    for block in reader.blocks(&file)?.iter() {
        for batch in reader.read(&file, block, &all, true, &Arc::default())? {
            for column in batch?.columns {
                column.to_data().validate_full().expect("readers make valid arrays");
            }
        }
    }
    Ok(())
}
