//! The optimizer's view of the catalog and the files.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use common::catalog::{DataFile, FileIdentity, Table};
use common::{Field, HiveType, Result};
use optimizer::PartitionIndex;
use parking_lot::Mutex;
use plan::{FileSummary, ScanFolder};

use super::partitions::{PartitionCache, scan_folder};
use crate::context::Context;

const MAX_SUMMARIES: usize = 4096;

#[derive(Default)]
pub struct Caches {
    partitions: PartitionCache,
    summaries: Mutex<HashMap<(FileIdentity, u64), Arc<FileSummary>>>,
}

pub struct Warehouse<'a> {
    pub context: &'a Context,
    /// When the statement's tables were locked for listing. Any listing made since then will do.
    pub locked: Instant,
    /// A table that is in no catalog, with its files: the source of a LOAD DATA that runs as a query.
    pub stand_in: Option<(&'a Table, &'a [DataFile])>,
}

impl optimizer::Warehouse for Warehouse<'_> {
    fn partitions(&self, table: &Table) -> Result<Arc<PartitionIndex>> {
        Ok(self.context.driver.caches.partitions.of(self.context, table)?.1.index.clone())
    }

    fn folders(&self, table: &Table, partitions: Option<&[u32]>) -> Result<Vec<ScanFolder>> {
        let context = self.context;
        let files = match (partitions, self.stand_in) {
            (Some(rows), _) => return context.driver.caches.partitions.folders(context, table, rows, self.locked),
            (None, Some((stand_in, files))) if stand_in.id() == table.id() => files.to_vec(),
            (None, _) => formats::list_files(&context.resolve(&table.storage.location)?, &context.env)?,
        };
        Ok(vec![scan_folder(Vec::new(), Arc::new(table.storage.clone()), files, &table.contents)])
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
