//! The syntax tree. Names are already in lower case, and strings already unescaped.

mod ddl;
mod expr;
mod query;
mod statement;

use std::fmt;

use common::Position;
pub use ddl::*;
pub use expr::*;
pub use query::*;
pub use statement::*;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ident {
    pub name: String,
    pub position: Position,
}

/// A table or view.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableName {
    pub database: Option<String>,
    pub name: String,
    pub position: Position,
}

impl TableName {
    pub fn database_or<'a>(&'a self, current: &'a str) -> &'a str {
        self.database.as_deref().unwrap_or(current)
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.database {
            Some(database) => write!(f, "{database}.{}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

/// `PARTITION (day = '2024-01-01', hour)`; empty where the clause is absent.
pub type PartitionSpec = Vec<PartitionField>;

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionField {
    pub column: Ident,
    pub value: Option<Expr>,
}

/// A node beside its text, for what the catalog stores as HiveQL.
#[derive(Clone, Debug, PartialEq)]
pub struct Written<T> {
    pub node: T,
    pub text: String,
}
