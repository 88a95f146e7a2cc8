//! The optimizer's view of the catalog and the files, and the caches that make it quick.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use arrow::array::{ArrayRef, StringViewArray};
use common::catalog::{Contents, DEFAULT_PARTITION, DataFile, FileIdentity, Partition, Storage, Table};
use common::{Batch, Environment, Error, Field, HiveType, Result, Value};
use metastore::PartitionList;
use optimizer::PartitionIndex;
use parking_lot::Mutex;
use plan::{FileSummary, ScanFolder};

use crate::context::Context;
use crate::folder::Folders;
use crate::parallel::parallel_map;

const MAX_SUMMARIES: usize = 4096;
const LISTINGS_PER_THREAD: usize = 64;

#[derive(Default)]
pub struct Caches {
    indexes: Mutex<Vec<CachedIndex>>,
    summaries: Mutex<HashMap<(FileIdentity, u64), Arc<FileSummary>>>,
}

/// Good for as long as the metastore still has that very list.
struct CachedIndex {
    list: Weak<Vec<Arc<[String]>>>,
    columns: Vec<Field>,
    index: Arc<PartitionIndex>,
}

pub struct Warehouse<'a> {
    pub context: &'a Context,
    /// A table that is in no catalog, with its files: the source of a LOAD DATA that runs as a query.
    pub stand_in: Option<(&'a Table, &'a [DataFile])>,
}

impl Warehouse<'_> {
    fn index(&self, table: &Table) -> Result<(PartitionList, Arc<PartitionIndex>)> {
        let list = self.context.metastore(table).partition_list(&table.id())?;
        let indexes = &self.context.driver.caches.indexes;
        let fits = |it: &&CachedIndex| it.list.as_ptr() == Arc::as_ptr(&list) && it.columns == table.partition_columns;
        if let Some(cached) = indexes.lock().iter().find(fits) {
            return Ok((list, cached.index.clone()));
        }
        let values = typed_values(table, &list, &self.context.env, true)?;
        let rows: Vec<_> = (0..values.rows).map(|row| row_values(&values, row)).collect();
        let index = Arc::new(PartitionIndex::new(table, &rows));
        let mut indexes = indexes.lock();
        indexes.retain(|cached| cached.list.strong_count() > 0);
        indexes.push(CachedIndex {
            list: Arc::downgrade(&list),
            columns: table.partition_columns.clone(),
            index: index.clone(),
        });
        Ok((list, index))
    }
}

impl optimizer::Warehouse for Warehouse<'_> {
    fn partitions(&self, table: &Table) -> Result<Arc<PartitionIndex>> {
        Ok(self.index(table)?.1)
    }

    fn folders(&self, table: &Table, partitions: Option<&[u32]>) -> Result<Vec<ScanFolder>> {
        let context = self.context;
        let Some(rows) = partitions else {
            let files = match self.stand_in {
                Some((stand_in, files)) if stand_in.id() == table.id() => files.to_vec(),
                _ => formats::list_files(&context.resolve(&table.storage.location)?, &context.env)?,
            };
            return Ok(vec![scan_folder(Vec::new(), Arc::new(table.storage.clone()), files, &table.contents)]);
        };
        let (list, index) = self.index(table)?;
        let (name, folders) = (table.id(), Folders::new(context, &Arc::new(table.clone()))?);
        parallel_map(rows, context.driver.threads, LISTINGS_PER_THREAD, |&row| {
            context.check_cancelled()?;
            let partition = context.metastore(table).partition(&name, &list[row as usize])?;
            let partition = partition.ok_or_else(|| Error::execution(format!("A partition of {name} has gone")))?;
            let Partition { storage, contents, .. } = &*partition;
            let files = formats::list_files(&folders.path_of(storage)?, &context.env)?;
            Ok(scan_folder(row_values(index.values(), row as usize), storage.clone(), files, contents))
        })
    }

    fn summary(&self, table: &Table, folder: &ScanFolder, file: &DataFile) -> Result<Option<Arc<FileSummary>>> {
        let (env, summaries) = (&self.context.env, &self.context.driver.caches.summaries);
        let key = (file.identity, formats::Reader::new(table, &folder.storage, env)?.decoding_key());
        if let Some(summary) = summaries.lock().get(&key) {
            return Ok(Some(summary.clone()));
        }
        // A summary only guides estimates. If the file is bad and the query needs it, the scan says so.
        let Ok(summary) = formats::summary(table, &folder.storage, file, env).map(Arc::new) else { return Ok(None) };
        let mut summaries = summaries.lock();
        if summaries.len() >= MAX_SUMMARIES {
            summaries.clear();
        }
        summaries.insert(key, summary.clone());
        Ok(Some(summary))
    }

    fn bucket_of(&self, file: &DataFile) -> Option<u32> {
        formats::bucket_of(file)
    }

    fn skew_directory(&self, columns: &[String], values: &[String]) -> String {
        let columns: Vec<_> = columns.iter().map(|name| Field::new(name, HiveType::String)).collect();
        formats::partition_path(&columns, values)
    }
}

fn scan_folder(
    partition_values: Vec<Value>,
    storage: Arc<Storage>,
    files: Vec<DataFile>,
    known: &Contents,
) -> ScanFolder {
    let contents = (known.fingerprint == formats::fingerprint(&files)).then(|| known.clone());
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
