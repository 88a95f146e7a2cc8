//! Notices records that sled has lost or turned back, which it does in silence when the middle of its log is damaged.
//!
//! Records fall into groups that are read together. Each table's partitions and layouts are one. All other records,
//! the checksums of those groups among them, are the root group. A checksum is the sum of its records' CRCs, so a write
//! updates it from the changed records alone.

use std::collections::BTreeMap;

use sled::{Db, IVec};

use crate::records::Key;

pub type Batch = BTreeMap<Vec<u8>, Option<IVec>>;

fn crc(key: &[u8], value: Option<&IVec>) -> u64 {
    value.map_or(0, |value| {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(key);
        hasher.update(value);
        hasher.finalize().into()
    })
}

pub fn read_number(db: &Db, key: &[u8]) -> sled::Result<u64> {
    Ok(db.get(key)?.and_then(|bytes| bytes.as_ref().try_into().ok()).map_or(0, u64::from_be_bytes))
}

/// Adds to a batch the checksums that its groups will have after it.
pub fn update(db: &Db, batch: &mut Batch) -> sled::Result<()> {
    add_sums(db, batch, |key| Key::owner(key).map(Key::checksum))?;
    add_sums(db, batch, |key| Key::owner(key).is_none().then(|| Key::ROOT_CHECKSUM.to_vec()))
}

fn add_sums(db: &Db, batch: &mut Batch, checksum_of: impl Fn(&[u8]) -> Option<Vec<u8>>) -> sled::Result<()> {
    let mut changes: BTreeMap<Vec<u8>, u64> = BTreeMap::new();
    for (key, value) in batch.iter() {
        if let Some(checksum) = checksum_of(key) {
            let change = changes.entry(checksum).or_default();
            *change = change.wrapping_add(crc(key, value.as_ref())).wrapping_sub(crc(key, db.get(key)?.as_ref()));
        }
    }
    for (checksum, change) in changes {
        let sum = read_number(db, &checksum)?.wrapping_add(change);
        batch.insert(checksum, (sum != 0).then(|| sum.to_be_bytes().as_slice().into()));
    }
    Ok(())
}

/// Whether a table's group, or with `None` the root group, holds what was written.
pub fn verify(db: &Db, table: Option<u64>) -> sled::Result<bool> {
    let (prefixes, checksum) = match table {
        Some(id) => (vec![Key::layouts(id), Key::partition(id, &[])], Key::checksum(id)),
        None => (Key::ROOT_PREFIXES.map(<[u8]>::to_vec).into(), Key::ROOT_CHECKSUM.to_vec()),
    };
    let mut sum = 0u64;
    for record in prefixes.iter().flat_map(|prefix| db.scan_prefix(prefix)) {
        let (key, value) = record?;
        sum = sum.wrapping_add(crc(&key, Some(&value)));
    }
    Ok(sum == read_number(db, &checksum)?)
}
