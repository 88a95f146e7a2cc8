//! Statements. Those of features that Skep lacks, such as UPDATE and GRANT, have no node: the parser refuses them.

use super::{
    AlterDatabase, AlterTable, CreateDatabase, CreateTable, CreateView, Expr, FileFormat, Insert, Limit, Macro,
    OrderKey, PartitionSpec, Query, TableName,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Box<Query>),
    Insert(Box<Insert>),
    Explain { options: ExplainOptions, statement: Box<Statement> },
    Use(String),
    CreateDatabase(CreateDatabase),
    AlterDatabase { name: String, action: AlterDatabase },
    DropDatabase { name: String, if_exists: bool, cascade: bool },
    CreateTable(Box<CreateTable>),
    AlterTable(Box<AlterTable>),
    DropTable { name: TableName, if_exists: bool, purge: bool },
    Truncate { name: TableName, partition: PartitionSpec, columns: Vec<String>, force: bool },
    CreateView(Box<CreateView>),
    DropView { name: TableName, if_exists: bool },
    CreateMacro(Macro),
    DropMacro { name: String, if_exists: bool },
    DropFunction { name: String, if_exists: bool, temporary: bool },
    Load(Load),
    Export { name: TableName, partition: PartitionSpec, path: String },
    Import(Import),
    Analyze(Analyze),
    Msck(Msck),
    Show(Show),
    Describe(Describe),
    KillQuery(Vec<String>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ExplainOptions {
    pub extended: bool,
    pub formatted: bool,
    pub dependency: bool,
    pub analyze: bool,
    pub rules: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Load {
    pub local: bool,
    pub path: String,
    pub overwrite: bool,
    pub name: TableName,
    pub partition: PartitionSpec,
    /// `INPUTFORMAT 'class' SERDE 'class'`, as [`FileFormat::Classes`] with an empty output format.
    pub format: Option<FileFormat>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Import {
    pub external: bool,
    pub name: Option<TableName>,
    pub partition: PartitionSpec,
    pub path: String,
    pub location: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Analyze {
    pub name: TableName,
    pub partition: PartitionSpec,
    /// FOR COLUMNS; an empty list means all of them.
    pub columns: Option<Vec<String>>,
    pub noscan: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Msck {
    pub name: TableName,
    pub partition: PartitionSpec,
    /// Change the catalog, rather than only report.
    pub repair: bool,
    pub add: bool,
    pub drop: bool,
}

/// Patterns are as written.
#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    Databases {
        pattern: Option<String>,
    },
    /// `table_type` is from `WHERE table_type = '...'`.
    Tables {
        database: Option<String>,
        pattern: Option<String>,
        table_type: Option<String>,
        extended: bool,
    },
    Views {
        database: Option<String>,
        pattern: Option<String>,
    },
    /// SHOW TABLE EXTENDED.
    TableStatus {
        database: Option<String>,
        pattern: String,
        partition: PartitionSpec,
    },
    Columns {
        name: TableName,
        pattern: Option<String>,
        sorted: bool,
    },
    Partitions(Box<ShowPartitions>),
    Properties {
        name: TableName,
        property: Option<String>,
    },
    CreateTable(TableName),
    CreateDatabase(String),
    Functions {
        pattern: Option<String>,
    },
    Conf(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct ShowPartitions {
    pub name: TableName,
    pub partition: PartitionSpec,
    pub filter: Option<Expr>,
    pub order_by: Vec<OrderKey>,
    pub limit: Option<Limit>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Describe {
    Database {
        name: String,
        extended: bool,
    },
    Function {
        name: String,
        extended: bool,
    },
    /// `column` is empty, or a column and a path into it: struct members, `$elem$`, `$key$` and `$value$`.
    Table {
        name: TableName,
        partition: PartitionSpec,
        column: Vec<String>,
        extended: bool,
        formatted: bool,
    },
}
