//! Databases, tables and partitions. The metastore stores these through serde, so a new field needs a default.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Field, Value};

/// The folder of rows whose partition value is NULL or empty.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";
/// The folder of rows that hold none of a table's skewed values.
pub const DEFAULT_SKEW_DIRECTORY: &str = "HIVE_DEFAULT_LIST_BUCKETING_DIR_NAME";

pub type Properties = BTreeMap<String, String>;

/// An absolute path as the catalog keeps and shows it.
pub fn location_of(path: &Path) -> String {
    format!("file:{}", path.display())
}

/// In lower case, as every name in the catalog is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TableName {
    pub database: String,
    pub name: String,
}

impl TableName {
    pub fn new(database: impl Into<String>, name: impl Into<String>) -> Self {
        Self { database: database.into(), name: name.into() }
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.database, self.name)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Database {
    pub name: String,
    pub comment: Option<String>,
    pub location: String,
    /// Where its managed tables go, if not to `location`.
    pub managed_location: Option<String>,
    pub owner: String,
    pub properties: Properties,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Table {
    pub database: String,
    pub name: String,
    pub kind: TableKind,
    pub temporary: bool,
    pub owner: String,
    /// Seconds since the epoch.
    pub created: i64,
    pub partition_columns: Vec<Field>,
    pub storage: Storage,
    /// TBLPROPERTIES; the table's comment is the property `comment`.
    pub properties: Properties,
    pub constraints: Vec<Constraint>,
    /// Of an unpartitioned table's files.
    pub contents: Contents,
}

impl Table {
    pub fn id(&self) -> TableName {
        TableName::new(&self.database, &self.name)
    }

    pub fn is_view(&self) -> bool {
        matches!(self.kind, TableKind::View { .. })
    }

    pub fn is_partitioned(&self) -> bool {
        !self.partition_columns.is_empty()
    }

    pub fn qualified_name(&self) -> String {
        format!("{}.{}", self.database, self.name)
    }

    /// The columns of `SELECT *`: those in the files, then the partition columns.
    pub fn all_columns(&self) -> impl Iterator<Item = &Field> {
        self.storage.columns.iter().chain(&self.partition_columns)
    }

    pub fn bucket_version(&self) -> BucketVersion {
        match self.properties.get("bucketing_version").map(String::as_str) {
            Some("2") => BucketVersion::V2,
            _ => BucketVersion::V1,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum TableKind {
    #[default]
    Managed,
    External,
    /// Its columns are those of its [`Storage`].
    View {
        text: String,
        /// The database in which `text` names its tables.
        database: String,
        /// What each column was when the view was made, so that `*` keeps its meaning when a table changes.
        #[serde(default)]
        origins: Vec<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Partition {
    /// One for each partition column, as text and not escaped; [`DEFAULT_PARTITION`] stands for NULL.
    pub values: Vec<String>,
    pub created: i64,
    pub storage: Arc<Storage>,
    pub properties: Properties,
    pub contents: Contents,
}

/// Where and how the rows of a table or partition are kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Storage {
    pub location: String,
    /// The columns in the files, so without partition columns.
    pub columns: Vec<Field>,
    /// Hive's Java class names, which clients show and parse.
    pub input_format: String,
    pub output_format: String,
    pub serde: String,
    pub serde_properties: Properties,
    pub bucketing: Option<Bucketing>,
    pub skew: Option<Skew>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bucketing {
    pub columns: Vec<String>,
    pub buckets: u32,
    pub sorted_by: Vec<SortColumn>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SortColumn {
    pub name: String,
    pub descending: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BucketVersion {
    /// Java's `hashCode`.
    V1,
    /// Hive's variant of Murmur3.
    V2,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Skew {
    pub columns: Vec<String>,
    /// Each entry has one value for each column.
    pub values: Vec<Vec<String>>,
    pub stored_as_directories: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    pub name: String,
    pub columns: Vec<String>,
    pub kind: ConstraintKind,
    pub enabled: bool,
    pub rely: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ConstraintKind {
    PrimaryKey,
    Unique,
    NotNull,
    /// The HiveQL text of the expression.
    Default(String),
    /// The HiveQL text of the condition.
    Check(String),
    ForeignKey {
        database: String,
        table: String,
        columns: Vec<String>,
    },
}

/// What Skep has established about the files of one folder. Other tools can change the files at any time, so it is
/// true only while they still have this fingerprint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Contents {
    pub fingerprint: u64,
    pub files: u64,
    pub bytes: u64,
    pub rows: Option<u64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, ColumnStatistics>,
    /// Every file holds only the rows of the bucket that its name gives, in the declared order if there is one.
    pub bucketed: bool,
    /// Every row is in the skew directory that its values give.
    pub skew_directories: bool,
    /// From ALTER TABLE ... UPDATE STATISTICS: good for an estimate, never for an answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared_rows: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnStatistics {
    pub distinct: Option<u64>,
    pub nulls: Option<u64>,
    pub min: Option<Value>,
    pub max: Option<Value>,
    pub average_length: Option<f64>,
    pub max_length: Option<u64>,
    pub trues: Option<u64>,
}

/// One file of a table, as it was when its folder was listed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DataFile {
    pub path: PathBuf,
    pub identity: FileIdentity,
}

/// Differs between any two versions of a file, even of equal size and with a preserved modification time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileIdentity {
    pub device: u64,
    pub inode: u64,
    pub bytes: u64,
    pub modified_nanos: i64,
    /// The inode's change time, which no tool can set back. A rename moves it too.
    pub changed_nanos: i64,
}
