//! All that the optimizer knows of the catalog and the files.

use std::sync::Arc;

use common::catalog::{DataFile, Table};
use common::{Batch, Result};
use plan::{FileSummary, ScanFolder};

pub trait Warehouse {
    fn partitions(&self, table: &Table) -> Result<Arc<PartitionIndex>>;

    /// Lists the files of these rows of the table's [`PartitionIndex`], or with `None` of an unpartitioned table.
    fn folders(&self, table: &Table, partitions: Option<&[u32]>) -> Result<Vec<ScanFolder>>;

    /// `None` if the file tells nothing about itself.
    fn summary(&self, table: &Table, folder: &ScanFolder, file: &DataFile) -> Result<Option<Arc<FileSummary>>>;

    /// The bucket that a file's name gives.
    fn bucket_of(&self, file: &DataFile) -> Option<u32>;

    /// The relative path `k=v/l=w` of the directory that holds one of a table's skewed values.
    fn skew_directory(&self, columns: &[String], values: &[String]) -> String;
}

/// The values of all of a table's partitions as Arrow columns, so that pruning is one vectorized filter.
#[derive(Clone, Debug)]
pub struct PartitionIndex {
    values: Batch,
}

impl PartitionIndex {
    /// A column for each partition column, typed as in [`ScanFolder::partition_values`].
    pub fn from_columns(values: Batch) -> Self {
        Self { values }
    }

    /// A column for each partition column, and a row for each partition.
    pub fn values(&self) -> &Batch {
        &self.values
    }
}
