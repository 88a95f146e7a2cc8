//! One client's settings, variables, temporary objects and operations.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use common::catalog::{Database, Table, TableName};
use common::settings::session::{MAX_OPERATIONS, TRANSFORM};
use common::{Error, PathGuard, Result, Settings};
use hiveql::ast;
use jiff::Timestamp;
use metastore::Metastore;
use parking_lot::Mutex;
use uuid::Uuid;

use crate::variables::Variables;
use crate::{Driver, Operation, commands, statement};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// May also see and kill other users' queries.
    Admin,
    Writer,
    /// May create no table, change nothing but its own settings and macros, and run no scripts.
    ReadOnly,
}

pub struct Session {
    pub id: Uuid,
    pub user: String,
    /// Where the client connects from.
    pub address: String,
    pub role: Role,
    pub opened: Timestamp,
    pub(crate) driver: Weak<Driver>,
    pub(crate) state: Mutex<SessionState>,
    pub(crate) temporary: Metastore,
    /// Where its temporary tables keep their files. No other session can reach it.
    pub(crate) folder: PathBuf,
    pub(crate) paths: Arc<PathGuard>,
    operations: Mutex<Vec<Arc<Operation>>>,
    touched: Mutex<Instant>,
    closed: AtomicBool,
}

/// Cheap to clone: each statement works on the state as it was when it began.
#[derive(Clone)]
pub(crate) struct SessionState {
    pub database: String,
    pub variables: Variables,
    /// The settings that RESET goes back to.
    pub defaults: Arc<Settings>,
    /// From ADD FILE.
    pub resources: Vec<PathBuf>,
    pub macros: HashMap<String, Arc<ast::Macro>>,
}

impl Session {
    pub(crate) fn new(driver: &Arc<Driver>, user: &str, address: &str, role: Role) -> Self {
        let (id, mut defaults, mut paths) = (Uuid::new_v4(), driver.session_defaults.clone(), driver.paths.clone());
        if role == Role::ReadOnly {
            Arc::make_mut(&mut defaults).unset(TRANSFORM.definition.name);
        }
        let folder = driver.areas.home.join("temporary").join(id.to_string());
        paths.allowed.push(folder.clone());
        let named = Arc::new(BTreeMap::from([("system:user.name".to_owned(), user.to_owned())]));
        let state = SessionState {
            database: "default".into(),
            variables: Variables { settings: defaults.clone(), named },
            defaults,
            resources: Vec::new(),
            macros: HashMap::new(),
        };
        Self {
            id,
            user: user.to_owned(),
            address: address.to_owned(),
            role,
            opened: Timestamp::now(),
            driver: Arc::downgrade(driver),
            state: Mutex::new(state),
            temporary: Metastore::in_memory(),
            folder,
            paths: Arc::new(paths),
            operations: Mutex::default(),
            touched: Mutex::new(Instant::now()),
            closed: AtomicBool::new(false),
        }
    }

    /// Compiles a statement, and leaves it running. `overlay` holds settings for this statement alone.
    pub async fn execute(
        self: &Arc<Self>,
        sql: &str,
        overlay: &[(String, String)],
        timeout: Option<Duration>,
    ) -> Result<Arc<Operation>> {
        self.touch();
        statement::start(self, sql, overlay, timeout).await
    }

    /// As `SET name=value`, so the name may start with `hivevar:` or `hiveconf:`.
    pub fn set(&self, name: &str, value: &str) -> Result<()> {
        commands::assign(&mut self.state.lock().variables, name, value)
    }

    pub fn use_database(&self, name: &str) -> Result<()> {
        let name = self.driver()?.database(&name.to_lowercase())?.name.clone();
        self.state.lock().database = name;
        Ok(())
    }

    pub fn database(&self) -> String {
        self.state.lock().database.clone()
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.state.lock().variables.settings.clone()
    }

    pub fn databases(&self) -> Vec<Arc<Database>> {
        self.driver().map(|driver| driver.databases()).unwrap_or_default()
    }

    /// The tables and views of a database, by name. A temporary table hides a lasting one of the same name.
    pub fn tables(&self, database: &str) -> Vec<Arc<Table>> {
        let mut tables = self.temporary.tables(database);
        tables.extend(self.driver().iter().flat_map(|driver| driver.tables(database)));
        tables.sort_by(|a, b| a.name.cmp(&b.name));
        tables.dedup_by(|a, b| a.name == b.name);
        tables
    }

    pub fn table(&self, name: &TableName) -> Option<Arc<Table>> {
        self.temporary.table(name).or_else(|| self.driver().ok()?.metastore.table(name))
    }

    /// Whether this session may see and kill what `user` runs.
    pub fn may_manage(&self, user: &str) -> bool {
        self.role == Role::Admin || self.user == user
    }

    /// The operations that are still open, oldest first.
    pub fn operations(&self) -> Vec<Arc<Operation>> {
        self.operations.lock().iter().filter(|operation| !operation.is_closed()).cloned().collect()
    }

    /// Notes that the client is still there.
    pub fn touch(&self) {
        *self.touched.lock() = Instant::now();
    }

    /// The time since the client or any of its statements last did anything.
    pub fn idle(&self) -> Duration {
        let own = self.touched.lock().elapsed();
        self.operations.lock().iter().map(|operation| operation.idle()).fold(own, Duration::min)
    }

    /// Closes its operations and drops its temporary tables.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        for operation in std::mem::take(&mut *self.operations.lock()) {
            operation.close();
        }
        if let Some(driver) = self.driver.upgrade() {
            driver.forget(self);
        }
    }

    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    pub(crate) fn driver(&self) -> Result<Arc<Driver>> {
        self.driver.upgrade().ok_or_else(|| Error::command("The server has stopped"))
    }

    /// Takes on an operation. Some clients never close theirs, so one that has ended makes room if need be.
    pub(crate) fn adopt(&self, operation: &Arc<Operation>) -> Result<()> {
        let limit = self.settings().get(&MAX_OPERATIONS).max(1) as usize;
        let mut operations = self.operations.lock();
        if self.is_closed() {
            return Err(Error::command("The session is closed"));
        }
        operations.retain(|operation| !operation.is_closed());
        if operations.len() >= limit {
            let idlest = operations.iter().filter(|it| it.state().has_ended()).max_by_key(|it| it.idle());
            let full = || format!("The session has {limit} statements running (skep.operations.max.per.session)");
            idlest.ok_or_else(|| Error::command(full()))?.close();
        }
        operations.push(operation.clone());
        Ok(())
    }
}
