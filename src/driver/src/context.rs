//! What a running statement has at hand.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use common::catalog::{Database, Table, TableName};
use common::{Code, Environment, Error, Result};
use futures::FutureExt;
use hiveql::ast;
use metastore::Metastore;

use crate::commit::Staging;
use crate::locks::{Lock, Mode};
use crate::session::SessionState;
use crate::{Driver, Operation, Session};

pub struct Context {
    pub driver: Arc<Driver>,
    pub session: Arc<Session>,
    pub operation: Arc<Operation>,
    /// The session as it was when the statement began, with the statement's own settings.
    pub state: SessionState,
    pub env: Environment,
    pub staging: Staging,
    /// The text with its variables replaced and its secrets masked, once that is known.
    pub expanded: OnceLock<String>,
}

impl Context {
    /// Blocks the statement's thread until the future is done or the statement is stopped.
    pub fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        self.driver.runtime().block_on(self.operation.stop.run_until_cancelled(future)).ok_or_else(Error::cancelled)
    }

    /// What the audit log and the trash say was run.
    pub fn statement_text(&self) -> &str {
        self.expanded.get().unwrap_or(&self.operation.sql)
    }

    pub fn check_cancelled(&self) -> Result<()> {
        if self.operation.stop.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }

    pub fn lock(&self, mode: Mode, keys: Vec<PathBuf>) -> Result<Lock> {
        let lock = self.driver.locks.request(mode, keys);
        if mode == Mode::Write && lock.granted().now_or_never().is_none() {
            tracing::info!("Waiting for another statement that changes the same table or folder");
        }
        self.wait(lock.granted())?;
        // The commit that this lock waited for may have left the files in doubt.
        self.driver.metastore.check_health()?;
        Ok(lock)
    }

    /// What to lock for a table: its name, and its folder if it has one.
    pub fn lock_keys(&self, name: &TableName) -> Vec<PathBuf> {
        let table = self.session.table(name);
        let scope =
            if table.as_ref().is_some_and(|it| it.temporary) { self.session.id.to_string() } else { String::new() };
        let folder = table.and_then(|table| table.storage.location.strip_prefix("file:").map(PathBuf::from));
        [PathBuf::from(format!("{scope}{}/{}", name.database, name.name))].into_iter().chain(folder).collect()
    }

    pub fn qualify(&self, name: &ast::TableName) -> TableName {
        TableName::new(name.database_or(&self.env.database).trim(), name.name.trim())
    }

    /// The error names the table as it was written, which is what SQLAlchemy looks for.
    pub fn table(&self, name: &ast::TableName) -> Result<Arc<Table>> {
        let qualified = self.qualify(name);
        self.session.table(&qualified).ok_or_else(|| {
            let names = analyzer::Catalog::table_names(self, &qualified.database);
            let suggestion = analyzer::suggestion(&name.name, names.iter().map(String::as_str));
            Error::semantic(Code::TABLE_NOT_FOUND, format!("Table not found {name}{suggestion}"))
        })
    }

    pub fn database(&self, name: &str) -> Result<Arc<Database>> {
        self.driver.database(name)
    }

    /// The metastore that holds a table.
    pub fn metastore(&self, table: &Table) -> &Metastore {
        if table.temporary { &self.session.temporary } else { &self.driver.metastore }
    }

    pub fn resolve(&self, location: &str) -> Result<PathBuf> {
        self.env.paths.resolve(location)
    }
}

impl analyzer::Catalog for Context {
    fn table(&self, database: &str, name: &str) -> Result<Option<Arc<Table>>> {
        Ok(self.session.table(&TableName::new(database.trim(), name.trim())))
    }

    fn table_names(&self, database: &str) -> Vec<String> {
        self.session.tables(database).iter().map(|table| table.name.clone()).collect()
    }

    fn macro_definition(&self, name: &str) -> Option<Arc<ast::Macro>> {
        self.state.macros.get(name).cloned()
    }

    fn resources(&self) -> Vec<PathBuf> {
        self.state.resources.clone()
    }
}
