//! A partitioned table as queries see it: its values as columns, and the files that each partition last had.
//!
//! Other tools may change the files at any time, so every query looks again. But while a folder's own times have not
//! moved it has the same entries, and looking takes one `stat` of the folder and one of each file.

use std::fs::{self, DirEntry};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant, SystemTime};

use arrow::array::{ArrayRef, StringViewArray};
use common::catalog::{Contents, DEFAULT_PARTITION, DataFile, FileIdentity, Partition, Storage, Table};
use common::{Batch, Environment, Error, Field, HiveType, Result, Value};
use metastore::PartitionList;
use optimizer::PartitionIndex;
use parking_lot::Mutex;
use plan::ScanFolder;

use crate::context::Context;
use crate::folder::Folders;
use crate::parallel::parallel_map;

const LISTINGS_PER_THREAD: usize = 128;
/// File times are coarse, so a folder that changed this recently could change again without a trace.
const SETTLING_TIME: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct PartitionCache(Mutex<Vec<Arc<Partitions>>>);

/// Good for as long as the metastore has that very list.
pub struct Partitions {
    list: Weak<Vec<Arc<[String]>>>,
    columns: Vec<Field>,
    pub index: Arc<PartitionIndex>,
    /// By row of the index.
    listings: Vec<Mutex<Option<Box<Listing>>>>,
}

struct Listing {
    /// Of the table's partitions in the metastore, when `partition` was read.
    revision: u64,
    partition: Arc<Partition>,
    path: PathBuf,
    /// The folder's identity before it was read, if that had settled.
    stamp: Option<FileIdentity>,
    /// Whether the folder holds only plain files.
    flat: OnceLock<bool>,
    files: Vec<DataFile>,
    /// The files were like this at some moment after this one.
    seen: Instant,
}

impl PartitionCache {
    pub fn of(&self, context: &Context, table: &Table) -> Result<(PartitionList, Arc<Partitions>)> {
        let list = context.metastore(table).partition_list(&table.id())?;
        let fits =
            |it: &&Arc<Partitions>| it.list.as_ptr() == Arc::as_ptr(&list) && it.columns == table.partition_columns;
        if let Some(cached) = self.0.lock().iter().find(fits) {
            return Ok((list, cached.clone()));
        }
        let values = typed_values(table, &list, &context.env, true)?;
        let partitions = Arc::new(Partitions {
            list: Arc::downgrade(&list),
            columns: table.partition_columns.clone(),
            index: Arc::new(PartitionIndex::from_columns(values)),
            listings: list.iter().map(|_| Mutex::default()).collect(),
        });
        let mut all = self.0.lock();
        all.retain(|other| other.list.strong_count() > 0 && !other.list.ptr_eq(&partitions.list));
        all.push(partitions.clone());
        Ok((list, partitions))
    }

    /// The files that these rows of the index have, as of `since` or later.
    pub fn folders(&self, context: &Context, table: &Table, rows: &[u32], since: Instant) -> Result<Vec<ScanFolder>> {
        let ((list, partitions), name) = (self.of(context, table)?, table.id());
        let (metastore, folders) = (context.metastore(table), Folders::new(context, &Arc::new(table.clone()))?);
        let (revision, now) = (metastore.revision(&name)?, Instant::now());
        parallel_map(rows, context.driver.threads, LISTINGS_PER_THREAD, |&row| {
            let read = || {
                metastore
                    .partition(&name, &list[row as usize])?
                    .ok_or_else(|| Error::execution(format!("A partition of {name} has gone")))
            };
            let mut slot = partitions.listings[row as usize].lock();
            let mut listing = match slot.take() {
                Some(it)
                    if (it.revision == revision || Arc::ptr_eq(&it.partition, &read()?))
                        && (it.seen >= since || it.is_unchanged()) =>
                {
                    it
                }
                _ => Box::new(Listing::new(context, &folders, read()?)?),
            };
            listing.revision = revision;
            if listing.seen < since {
                listing.seen = now;
            }
            let Listing { partition, files, .. } = &**slot.insert(listing);
            let values = row_values(partitions.index.values(), row as usize);
            Ok(scan_folder(values, partition.storage.clone(), files.clone(), &partition.contents))
        })
    }
}

impl Listing {
    fn new(context: &Context, folders: &Folders, partition: Arc<Partition>) -> Result<Self> {
        context.check_cancelled()?;
        let (path, seen) = (folders.path_of(&partition.storage)?, Instant::now());
        let settled_before =
            (SystemTime::now() - SETTLING_TIME).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let stamp = formats::data_file(&path).ok().map(|folder| folder.identity);
        let stamp = stamp.filter(|stamp| i128::from(stamp.changed_nanos) < settled_before.as_nanos() as i128);
        let files = formats::list_files(&path, &context.env)?;
        Ok(Self { revision: 0, partition, path, stamp, flat: OnceLock::new(), files, seen })
    }

    fn is_unchanged(&self) -> bool {
        let is_file =
            |entry: io::Result<DirEntry>| entry.and_then(|entry| entry.file_type()).is_ok_and(|it| it.is_file());
        let is_flat = || fs::read_dir(&self.path).is_ok_and(|mut entries| entries.all(is_file));
        let is_still =
            |path: &PathBuf, identity: FileIdentity| formats::data_file(path).is_ok_and(|now| now.identity == identity);
        self.stamp.is_some_and(|stamp| *self.flat.get_or_init(is_flat) && is_still(&self.path, stamp))
            && self.files.iter().all(|file| is_still(&file.path, file.identity))
    }
}

pub fn scan_folder(
    partition_values: Vec<Value>,
    storage: Arc<Storage>,
    files: Vec<DataFile>,
    known: &Contents,
) -> ScanFolder {
    let contents = (known.fingerprint != 0 && known.fingerprint == formats::fingerprint(&files)).then(|| known.clone());
    ScanFolder { partition_values, storage, files, contents }
}

fn row_values(batch: &Batch, row: usize) -> Vec<Value> {
    batch.columns.iter().map(|column| Value::from_array(column, row)).collect()
}

/// Partition values as columns of their types. The default partition is NULL, except that queries, as in Hive, read
/// its name from a text column: `named_default`.
pub fn typed_values(table: &Table, list: &[Arc<[String]>], env: &Environment, named_default: bool) -> Result<Batch> {
    let column = |(position, field): (usize, &Field)| {
        let keep = |value: &&str| *value != DEFAULT_PARTITION || (named_default && field.ty.is_text());
        let texts: StringViewArray = list.iter().map(|values| Some(values[position].as_str()).filter(keep)).collect();
        functions::cast_array(&(Arc::new(texts) as ArrayRef), &HiveType::String, &field.ty, env)
    };
    Ok(Batch::new(table.partition_columns.iter().enumerate().map(column).collect::<Result<_>>()?, list.len()))
}
