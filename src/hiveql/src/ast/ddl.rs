//! CREATE and ALTER.

use common::catalog::{Bucketing, Properties, Skew};
use common::{Field, HiveType};

use super::{Expr, Ident, PartitionSpec, Query, TableName, Written};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateDatabase {
    pub name: String,
    pub if_not_exists: bool,
    pub comment: Option<String>,
    pub location: Option<String>,
    pub managed_location: Option<String>,
    pub properties: Properties,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterDatabase {
    SetProperties(Properties),
    SetOwner(String),
    SetLocation(String),
    SetManagedLocation(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateTable {
    pub name: TableName,
    pub temporary: bool,
    pub external: bool,
    pub if_not_exists: bool,
    pub like: Option<TableName>,
    pub columns: Vec<Field>,
    /// Those written beside a column and those of the table, in order.
    pub constraints: Vec<ConstraintDefinition>,
    pub comment: Option<String>,
    pub partition_columns: Vec<Field>,
    /// `PARTITIONED BY (a, b)` without types, which names columns of `query`.
    pub partition_names: Vec<String>,
    pub bucketing: Option<Bucketing>,
    pub skew: Option<Skew>,
    pub format: StorageFormat,
    pub location: Option<String>,
    pub properties: Properties,
    /// AS SELECT.
    pub query: Option<Query>,
}

/// ROW FORMAT and STORED AS.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StorageFormat {
    pub row: Option<RowFormat>,
    pub file: Option<FileFormat>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RowFormat {
    /// As the SerDe properties that its clauses stand for: `field.delim`, `serialization.null.format`...
    Delimited(Properties),
    Serde {
        class: String,
        properties: Properties,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum FileFormat {
    /// `textfile`, `orc`...
    Named(String),
    Classes {
        input: String,
        output: String,
        serde: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConstraintDefinition {
    pub name: Option<String>,
    /// Empty for a CHECK of the table.
    pub columns: Vec<String>,
    pub kind: ConstraintKind,
    /// ENABLE or ENFORCED, against DISABLE or NOT ENFORCED; `None` where nothing is said, as in the next two.
    pub enabled: Option<bool>,
    pub validate: Option<bool>,
    pub rely: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConstraintKind {
    PrimaryKey,
    Unique,
    NotNull,
    Default(Written<Expr>),
    Check(Written<Expr>),
    ForeignKey { table: TableName, columns: Vec<String> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: TableName,
    pub or_replace: bool,
    pub if_not_exists: bool,
    /// Names and comments that replace the query's own.
    pub columns: Vec<(String, Option<String>)>,
    pub comment: Option<String>,
    pub partitioned_on: Vec<String>,
    pub properties: Properties,
    pub query: Written<Query>,
}

/// CREATE TEMPORARY MACRO.
#[derive(Clone, Debug, PartialEq)]
pub struct Macro {
    pub name: String,
    pub parameters: Vec<Field>,
    pub body: Expr,
}

/// ALTER TABLE or ALTER VIEW.
#[derive(Clone, Debug, PartialEq)]
pub struct AlterTable {
    pub name: TableName,
    /// Written as ALTER VIEW.
    pub view: bool,
    /// The clause that follows the name; also that of TOUCH, ARCHIVE and UNARCHIVE.
    pub partition: PartitionSpec,
    pub action: AlterAction,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterAction {
    Rename(TableName),
    RenamePartition(PartitionSpec),
    SetProperties(Properties),
    UnsetProperties {
        names: Vec<String>,
        if_exists: bool,
    },
    SetSerde {
        class: String,
        properties: Properties,
    },
    SetSerdeProperties(Properties),
    UnsetSerdeProperties(Vec<String>),
    SetFileFormat(FileFormat),
    SetLocation(String),
    SetOwner(String),
    AddColumns {
        columns: Vec<Field>,
        cascade: bool,
    },
    ReplaceColumns {
        columns: Vec<Field>,
        cascade: bool,
    },
    ChangeColumn(ChangeColumn),
    DropColumn {
        name: String,
        if_exists: bool,
        cascade: bool,
    },
    /// `UPDATE COLUMNS`: take them anew from the SerDe's schema.
    UpdateColumns {
        cascade: bool,
    },
    /// `PARTITION COLUMN (name type)`
    ChangePartitionColumn(Field),
    /// Each with its LOCATION.
    AddPartitions {
        partitions: Vec<(PartitionSpec, Option<String>)>,
        if_not_exists: bool,
    },
    /// A partition goes if it meets all the comparisons of any one list.
    DropPartitions {
        partitions: Vec<Vec<PartitionComparison>>,
        if_exists: bool,
        purge: bool,
    },
    /// Moves partitions from `source` into this table.
    ExchangePartition {
        partition: PartitionSpec,
        source: TableName,
    },
    RecoverPartitions,
    /// `None` for NOT CLUSTERED.
    SetBucketing(Option<Bucketing>),
    /// `INTO n BUCKETS`
    SetBucketCount(u32),
    NotSorted,
    /// `None` for NOT SKEWED.
    SetSkew(Option<Skew>),
    NotStoredAsDirectories,
    /// Skewed values, each with its folder.
    SetSkewedLocations(Vec<(Vec<String>, String)>),
    AddConstraint(ConstraintDefinition),
    DropConstraint(String),
    UpdateStatistics {
        column: Option<String>,
        values: Properties,
    },
    Concatenate,
    Touch,
    Archive,
    Unarchive,
    /// `ALTER VIEW ... AS`
    SetQuery(Written<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangeColumn {
    pub old_name: String,
    pub name: String,
    pub ty: HiveType,
    pub comment: Option<String>,
    pub constraints: Vec<ConstraintDefinition>,
    pub place: Option<ColumnPlace>,
    pub cascade: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnPlace {
    First,
    After(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionComparison {
    pub column: Ident,
    /// `=`, `<>`, `<`, `<=`, `>`, `>=` or `like`.
    pub operator: String,
    pub value: Expr,
}
