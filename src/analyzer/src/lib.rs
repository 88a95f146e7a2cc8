//! Says what a query means: resolves its names, types its expressions and removes its subqueries. It does no I/O, and
//! chooses nothing about how the query will run.
//!
//! Take `SELECT k, sum(v) FROM t WHERE v > (SELECT avg(v) FROM t u WHERE u.k = t.k) GROUP BY k`:
//!
//! 1. FROM (`query::from`) yields a *relation*: a plan, and a *scope* that gives names to its columns. From here on a
//!    column is only an id.
//! 2. The other clauses are bound (`expr`) against a *frame*, which holds that scope. An aggregate, a window function
//!    or a subquery is set aside in the frame, and a new column stands for it in the expression. A name that the frame
//!    lacks is sought in the frames of the enclosing queries, so the plan of this subquery mentions `t.k`, a column
//!    that it does not make.
//! 3. `query::select` stacks the operators in SQL's order, and with them what was set aside. Each subquery becomes a
//!    join (`subquery`): here, with `u` grouped by `k`.
//!
//! Types and conversions are the `functions` crate's, which makes every cast explicit.

mod analyzer;
mod definitions;
mod expr;
mod frame;
mod insert;
mod partition;
mod plans;
mod query;
mod result;
mod scope;
mod storage;
mod subquery;
mod suggestion;

use std::path::PathBuf;
use std::sync::Arc;

use analyzer::Analyzer;
use common::catalog::Table;
use common::{Code, Environment, Error, Field, Result};
pub use definitions::{check_condition, check_default, check_macro, expression};
use hiveql::ast;
use itertools::Itertools;
pub use partition::{partition_value, partition_values};
pub use storage::{set_file_format, storage};
pub use suggestion::suggestion;

/// What the session can name.
pub trait Catalog {
    fn table(&self, database: &str, name: &str) -> Result<Option<Arc<Table>>>;
    /// For suggestions.
    fn table_names(&self, database: &str) -> Vec<String>;
    fn macro_definition(&self, name: &str) -> Option<Arc<ast::Macro>>;
    /// From ADD FILE.
    fn resources(&self) -> Vec<PathBuf>;
}

#[derive(Clone, Debug)]
pub struct Analysis {
    pub query: plan::Query,
    /// Empty unless rows go to the client.
    pub result_fields: Vec<Field>,
    /// For a view: where each column comes from, in words that still hold when its tables gain or move columns.
    pub origins: Vec<String>,
    pub warnings: Vec<String>,
    /// The tables and views that are read.
    pub tables: Vec<Arc<Table>>,
}

pub fn analyze_query(query: &ast::Query, catalog: &dyn Catalog, env: &Environment) -> Result<Analysis> {
    let mut analyzer = Analyzer::new(catalog, env);
    let rows = analyzer.query(query)?;
    let output = analyzer.client_output(rows)?;
    Ok(analyzer.finish(vec![output]))
}

/// Analyzes the query of a view or of CREATE TABLE AS, whose columns need plain and different names.
pub fn analyze_body(query: &ast::Query, catalog: &dyn Catalog, env: &Environment) -> Result<Analysis> {
    let analysis = analyze_unnamed(query, catalog, env)?;
    if let Some(name) = analysis.result_fields.iter().map(|field| &field.name).duplicates().next() {
        return Err(Error::semantic(Code::DUPLICATE_COLUMN, format!("Duplicate column name: {name}")));
    }
    Ok(analysis)
}

/// Analyzes the query of a view that has its own list of column names.
pub fn analyze_unnamed(query: &ast::Query, catalog: &dyn Catalog, env: &Environment) -> Result<Analysis> {
    let mut analyzer = Analyzer::new(catalog, env);
    let rows = analyzer.query(query)?;
    Ok(Analysis { origins: rows.scope.origins(), ..analyzer.finish(vec![rows.into_output(plan::Target::Client)]) })
}

pub fn analyze_insert(insert: &ast::Insert, catalog: &dyn Catalog, env: &Environment) -> Result<Analysis> {
    let mut analyzer = Analyzer::new(catalog, env);
    let outputs = analyzer.insert(insert)?;
    Ok(analyzer.finish(outputs))
}
