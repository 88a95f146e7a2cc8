//! Where a query's rows go.

use std::sync::Arc;

use common::catalog::{Storage, Table};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Target {
    Client,
    Table(TableTarget),
    /// INSERT OVERWRITE DIRECTORY, to the storage's location.
    Directory(Arc<Storage>),
}

/// Its rows have the table's data columns, then the dynamic partition columns, all of the table's types.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableTarget {
    pub table: Arc<Table>,
    /// One for each partition column: its value, or `None` where the rows supply it.
    pub partition: Vec<Option<String>>,
    pub overwrite: bool,
    /// Write nothing if the partition exists.
    pub if_not_exists: bool,
}
