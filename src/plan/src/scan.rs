//! Reading a table.

use std::sync::Arc;

use common::Value;
use common::catalog::{ColumnStatistics, Contents, DataFile, Storage, Table};
use serde::{Deserialize, Serialize};

use crate::Column;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scan {
    pub table: Arc<Table>,
    pub alias: String,
    pub columns: Vec<ScanColumn>,
    pub sample: Option<Sample>,
    /// The files to read. The analyzer leaves this out; the optimizer lists what pruning leaves.
    pub folders: Option<Arc<Vec<ScanFolder>>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScanColumn {
    pub column: Column,
    pub source: ColumnSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ColumnSource {
    /// A position in the table's `storage.columns`.
    Data(usize),
    /// A position in the table's `partition_columns`.
    Partition(usize),
    /// INPUT__FILE__NAME
    FileName,
    /// BLOCK__OFFSET__INSIDE__FILE
    BlockOffset,
}

/// TABLESAMPLE. A bucket sample is a Filter on the function `bucket_number`, so it is not among these.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sample {
    /// The first rows of each split.
    Rows(u64),
    /// Whole blocks, at least this share of the bytes.
    Percent(f64),
    /// Whole blocks, at least this many bytes.
    Bytes(u64),
}

/// One partition, or the whole of an unpartitioned table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScanFolder {
    /// Typed as the table's partition columns.
    pub partition_values: Vec<Value>,
    pub storage: Arc<Storage>,
    pub files: Vec<DataFile>,
    /// What the catalog knows of exactly these files; `None` once they have changed.
    pub contents: Option<Contents>,
}

/// What a file's footer, or a sample of its text, says about its rows. Good for estimates, never for answers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileSummary {
    pub rows: u64,
    /// By position in the table's `storage.columns`; empty if nothing is known of them.
    pub columns: Vec<ColumnStatistics>,
}
