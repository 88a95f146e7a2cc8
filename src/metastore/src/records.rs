//! Keys and values as they are stored. Values are JSON.
//!
//! | Key | Value |
//! |---|---|
//! | `d`, name | a database |
//! | `t`, table id | a [`TableRecord`] |
//! | `l`, table id, number | a layout: a `Storage` without its location, shared by the partitions that have it |
//! | `p`, table id, values | a [`PartitionRecord`] |
//! | `i`, id | an intent |
//! | `c`, table id | the checksum of its layouts and partitions |
//! | `r` | the checksum of all other records |
//! | `s` | the number of writes so far |
//!
//! Partitions are filed under their table's id, so renaming a table leaves their keys alone.

use std::collections::BTreeMap;
use std::path::Path;

use common::Result;
use common::catalog::{Contents, Properties, Table, location_of};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sled::IVec;

use crate::failure;

/// Ends each partition value in a key. UTF-8 never contains it.
const VALUE_END: u8 = 0xff;

pub struct Key;

impl Key {
    pub const SEQUENCE: &[u8] = b"s";
    pub const TABLES: &[u8] = b"t";
    pub const ROOT_CHECKSUM: &[u8] = b"r";
    pub const ROOT_PREFIXES: [&[u8]; 5] = [b"c", b"d", b"i", Self::SEQUENCE, Self::TABLES];

    pub fn checksum(table: u64) -> Vec<u8> {
        [&b"c"[..], &table.to_be_bytes()].concat()
    }

    /// The table of a layout's or partition's key.
    pub fn owner(key: &[u8]) -> Option<u64> {
        let [b'l' | b'p', rest @ ..] = key else { return None };
        rest.first_chunk().copied().map(u64::from_be_bytes)
    }

    pub fn database(name: &str) -> Vec<u8> {
        [b"d", name.as_bytes()].concat()
    }

    pub fn table(id: u64) -> Vec<u8> {
        [Self::TABLES, &id.to_be_bytes()].concat()
    }

    pub fn layouts(table: u64) -> Vec<u8> {
        [&b"l"[..], &table.to_be_bytes()].concat()
    }

    pub fn layout(table: u64, number: usize) -> Vec<u8> {
        [&Self::layouts(table), &(number as u64).to_be_bytes()[..]].concat()
    }

    /// With no values, the prefix of all of the table's partitions.
    pub fn partition(table: u64, values: &[String]) -> Vec<u8> {
        let values = values.iter().flat_map(|value| value.bytes().chain([VALUE_END]));
        [b'p'].into_iter().chain(table.to_be_bytes()).chain(values).collect()
    }

    pub fn partition_values(rest: &[u8]) -> impl Iterator<Item = String> {
        let values = rest.strip_suffix(&[VALUE_END]).unwrap_or(rest).split(|&byte| byte == VALUE_END);
        values.map(|value| String::from_utf8_lossy(value).into_owned())
    }

    pub fn intent(id: &str) -> Vec<u8> {
        [b"i", id.as_bytes()].concat()
    }
}

#[derive(Serialize, Deserialize)]
pub struct TableRecord {
    pub id: u64,
    pub table: Table,
    /// The locations of partitions that lie outside the table's folder, each with the number of partitions there.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub outposts: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
pub struct PartitionRecord {
    pub layout: usize,
    pub location: String,
    pub created: i64,
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    pub properties: Properties,
    pub contents: Contents,
}

/// Stores locations inside the data folder relative to it, so that the folder can be moved or copied.
#[derive(Default)]
pub struct Codec {
    home: String,
}

impl Codec {
    pub fn new(data_dir: &Path) -> Self {
        Self { home: format!("{}/", location_of(data_dir)) }
    }

    pub fn shorten(&self, location: &str) -> String {
        location.strip_prefix(&self.home).unwrap_or(location).to_owned()
    }

    pub fn expand(&self, location: &str) -> String {
        let whole = location.is_empty() || location.starts_with("file:");
        if whole { location.to_owned() } else { format!("{}{location}", self.home) }
    }
}

pub fn encode(record: &impl Serialize) -> Result<IVec> {
    serde_json::to_vec(record).map(IVec::from).map_err(failure)
}

/// Refuses a record that could not be read back, such as one whose types nest deeper than the JSON reader allows.
pub fn encode_checked<T: Serialize + DeserializeOwned>(record: &T) -> Result<IVec> {
    let bytes = encode(record)?;
    serde_json::from_slice::<T>(&bytes)
        .map_err(|error| failure(format!("The definition cannot be stored: {error}")))?;
    Ok(bytes)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|error| failure(format!("A record cannot be read: {error}")))
}
