//! The owner of a data folder: its catalog, its engine and its sessions.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{BufRead, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use common::catalog::{Database, Table, location_of};
use common::settings::is_secret;
use common::settings::session::{IDLE_OPERATION, IDLE_SESSION, MAX_SESSIONS, MAX_USER_SESSIONS};
use common::{Code, Error, PathGuard, Result, Settings};
use itertools::Itertools;
use mapreduce::{Engine, EngineConfig};
use metastore::{Change, Metastore};
use parking_lot::Mutex;
use tokio::runtime::{Handle, Runtime};
use tokio_util::task::TaskTracker;
use uuid::Uuid;

use crate::admission::Admission;
use crate::commit::trash::Trash;
use crate::commit::{self, Areas, remove_tree};
use crate::locks::Locks;
use crate::query::warehouse::Caches;
use crate::{Operation, Role, Session, TrashEntry, Usage, statement};

/// Syntax trees and plans are walked by recursion. Only the pages that are used take memory.
const STATEMENT_STACK_BYTES: usize = 64 << 20;
const MAX_STATEMENT_THREADS: usize = 4096;
const RECENT_OPERATIONS: usize = 200;
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct DriverConfig {
    pub data_dir: PathBuf,
    /// By default `warehouse` in the data folder.
    pub warehouse: Option<PathBuf>,
    /// Folders beside the warehouse that SQL may reach.
    pub allowed_paths: Vec<PathBuf>,
    /// Files that it may never reach, such as the configuration. The data folder is always among them.
    pub denied_paths: Vec<PathBuf>,
    pub memory_limit: u64,
    pub threads: usize,
    pub settings: Settings,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("The data folder {} is in use by another Skep server", .0.display())]
    InUse(PathBuf),
    #[error("{}", .0.message)]
    Failed(#[from] Error),
}

pub struct Driver {
    pub(crate) metastore: Metastore,
    pub(crate) paths: PathGuard,
    pub(crate) engine: Engine,
    pub(crate) memory_limit: u64,
    pub(crate) threads: usize,
    pub(crate) areas: Arc<Areas>,
    pub(crate) trash: Trash,
    pub(crate) locks: Locks,
    pub(crate) caches: Caches,
    pub(crate) settings: Settings,
    /// The server's settings without its secrets.
    pub(crate) session_defaults: Arc<Settings>,
    pub(crate) admission: Admission,
    pub(crate) statements: TaskTracker,
    pub(crate) tracking_url: OnceLock<String>,
    sessions: Mutex<HashMap<Uuid, Arc<Session>>>,
    recent: Mutex<VecDeque<Arc<Operation>>>,
    runtime: Option<Runtime>,
    _data_lock: File,
}

impl Driver {
    /// Takes the data folder, creating it if need be, and undoes whatever a crash left half done.
    pub fn open(config: DriverConfig) -> Result<Arc<Self>, OpenError> {
        let (data_dir, data_lock) = lock_folder(&config.data_dir)?;
        let metastore = Metastore::open(&data_dir)?;
        commit::recover(&metastore)?;
        let areas = Arc::new(Areas::open(&data_dir)?);
        let warehouse = config.warehouse.clone().unwrap_or_else(|| data_dir.join("warehouse"));
        let warehouse =
            fs::create_dir_all(&warehouse).and_then(|()| warehouse.canonicalize()).map_err(at(&warehouse))?;
        let paths = path_guard(&config, &data_dir, &warehouse)?;
        ensure_default_database(&metastore, &warehouse)?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .max_blocking_threads(MAX_STATEMENT_THREADS)
            .thread_stack_size(STATEMENT_STACK_BYTES)
            .thread_name("skep-driver")
            .enable_all()
            .build()
            .map_err(Error::from)?;
        let leftovers = areas.leftovers();
        runtime.spawn_blocking(move || leftovers.iter().for_each(|folder| remove_tree(folder)));
        let (threads, memory_limit) = (config.threads, config.memory_limit);
        let mut session_defaults = config.settings.clone();
        config.settings.iter().filter(|(name, _)| is_secret(name)).for_each(|(name, _)| session_defaults.unset(name));
        let driver = Arc::new(Self {
            metastore,
            paths,
            engine: Engine::new(EngineConfig { threads, memory_limit, scratch: data_dir.join("scratch") })?,
            memory_limit,
            threads,
            trash: Trash::new(&areas),
            areas,
            locks: Locks::default(),
            caches: Caches::default(),
            session_defaults: Arc::new(session_defaults),
            admission: Admission::new(&config.settings),
            settings: config.settings,
            statements: TaskTracker::new(),
            tracking_url: OnceLock::new(),
            sessions: Mutex::default(),
            recent: Mutex::default(),
            runtime: Some(runtime),
            _data_lock: data_lock,
        });
        driver.runtime().spawn(keep_house(Arc::downgrade(&driver)));
        Ok(driver)
    }

    /// A query's id is appended to `prefix` to make the Tracking URL of its log.
    pub fn set_tracking_url(&self, prefix: String) {
        _ = self.tracking_url.set(prefix);
    }

    pub fn open_session(self: &Arc<Self>, user: &str, address: &str, role: Role) -> Result<Arc<Session>> {
        self.check_serving()?;
        let mut sessions = self.sessions.lock();
        let (limit, user_limit) = (self.settings.get(&MAX_SESSIONS), self.settings.get(&MAX_USER_SESSIONS));
        if sessions.len() as i64 >= limit {
            return Err(Error::command(format!("The server already has {limit} sessions (skep.sessions.max)")));
        }
        if user_limit > 0 && sessions.values().filter(|session| session.user == user).count() as i64 >= user_limit {
            let setting = MAX_USER_SESSIONS.definition.name;
            return Err(Error::command(format!("Connection limit per user reached: {user_limit} ({setting})")));
        }
        let session = Arc::new(Session::new(self, user, address, role));
        sessions.insert(session.id, session.clone());
        Ok(session)
    }

    /// Oldest first.
    pub fn sessions(&self) -> Vec<Arc<Session>> {
        self.sessions.lock().values().cloned().sorted_by_key(|session| session.opened).collect()
    }

    /// Every open operation and the most recent closed ones, newest first.
    pub fn operations(&self) -> Vec<Arc<Operation>> {
        let mut operations: Vec<_> = self.sessions().iter().flat_map(|session| session.operations()).collect();
        operations.extend(self.recent.lock().iter().cloned());
        let distinct = operations.into_iter().unique_by(|operation| Arc::as_ptr(operation).addr());
        distinct.sorted_by_key(|operation| std::cmp::Reverse(operation.started)).collect()
    }

    pub fn operation(&self, query_id: &str) -> Option<Arc<Operation>> {
        self.operations().into_iter().find(|operation| operation.query_id == query_id)
    }

    pub fn databases(&self) -> Vec<Arc<Database>> {
        self.metastore.databases()
    }

    pub(crate) fn database(&self, name: &str) -> Result<Arc<Database>> {
        self.metastore.database(name).ok_or_else(|| {
            let databases = self.databases();
            let suggestion = analyzer::suggestion(name, databases.iter().map(|database| database.name.as_str()));
            Error::semantic(Code::DATABASE_NOT_FOUND, format!("Database does not exist: {name}{suggestion}"))
        })
    }

    /// The lasting tables and views of a database, by name.
    pub fn tables(&self, database: &str) -> Vec<Arc<Table>> {
        self.metastore.tables(database)
    }

    /// The engine's memory and cache.
    pub fn usage(&self) -> Usage {
        self.engine.usage()
    }

    /// What can be restored, oldest first.
    pub fn trash(&self) -> Result<Vec<TrashEntry>> {
        Ok(self.trash.entries())
    }

    /// Undoes what one statement removed, and says what came back. It blocks, so call it outside async code.
    pub fn restore_trash(self: &Arc<Self>, id: &str) -> Result<Vec<String>> {
        let session = Arc::new(Session::new(self, "skep", "command line", Role::Admin));
        let context = statement::new_context(&session, &format!("skep trash restore {id}"), &[])?;
        let outcome = commit::restore(&context, id);
        statement::conclude(&context, outcome.as_ref().err().cloned());
        outcome
    }

    /// Fails while the driver takes no statements: during a drain, or after the metastore has failed.
    pub fn check_serving(&self) -> Result<()> {
        if self.statements.is_closed() {
            return Err(Error::command("The server is shutting down"));
        }
        self.metastore.check_health()
    }

    /// Refuses new statements, gives the running ones `grace` to end, cancels the rest and closes every session.
    pub async fn drain(&self, grace: Duration) {
        self.statements.close();
        let deadline = Instant::now() + grace;
        while Instant::now() < deadline && self.operations().iter().any(|operation| operation.is_busy()) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        self.sessions().iter().for_each(|session| session.close());
        self.statements.wait().await;
    }

    /// Writes the whole catalog, as it is at one moment.
    pub fn backup(&self, out: &mut dyn Write) -> Result<()> {
        self.metastore.backup(out)
    }

    /// Fills the metastore of a data folder that has no tables, and that no server is using, from a backup.
    pub fn restore(data_dir: &Path, backup: &mut dyn BufRead) -> Result<(), OpenError> {
        let (data_dir, _lock) = lock_folder(data_dir)?;
        Ok(Metastore::restore(&data_dir, backup)?)
    }

    pub(crate) fn runtime(&self) -> &Handle {
        self.runtime.as_ref().expect("only drop takes it").handle()
    }

    pub(crate) fn remember(&self, operation: &Arc<Operation>) {
        let mut recent = self.recent.lock();
        recent.truncate(RECENT_OPERATIONS - 1);
        recent.push_front(operation.clone());
    }

    pub(crate) fn forget(&self, session: &Session) {
        self.sessions.lock().remove(&session.id);
        if session.folder.exists() {
            let folder = session.folder.clone();
            self.statements.spawn_blocking_on(move || remove_tree(&folder), self.runtime());
        }
    }

    fn expire_idle(&self) {
        let expired = |idle: Duration, limit: Duration| !limit.is_zero() && idle > limit;
        let (session_limit, operation_limit) = (self.settings.get(&IDLE_SESSION), self.settings.get(&IDLE_OPERATION));
        for session in self.sessions() {
            if expired(session.idle(), session_limit) {
                tracing::info!(user = ?session.user, "Closing a session that was idle for too long");
                session.close();
            }
            session.operations().iter().filter(|it| expired(it.idle(), operation_limit)).for_each(|it| it.close());
        }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // The last reference may well be dropped inside a runtime, where waiting is not allowed.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

async fn keep_house(driver: Weak<Driver>) {
    loop {
        tokio::time::sleep(HOUSEKEEPING_INTERVAL).await;
        let Some(driver) = driver.upgrade() else { return };
        _ = tokio::task::spawn_blocking(move || {
            driver.expire_idle();
            driver.trash.expire(&driver.settings);
        })
        .await;
    }
}

/// The folder's real path, and a lock that ends with the process.
fn lock_folder(data_dir: &Path) -> Result<(PathBuf, File), OpenError> {
    DirBuilder::new().recursive(true).mode(0o700).create(data_dir).map_err(at(data_dir))?;
    let data_dir = data_dir.canonicalize().map_err(at(data_dir))?;
    let lock = File::create(data_dir.join("lock")).map_err(at(&data_dir))?;
    match lock.try_lock() {
        Ok(()) => Ok((data_dir, lock)),
        Err(TryLockError::WouldBlock) => Err(OpenError::InUse(data_dir)),
        Err(TryLockError::Error(error)) => Err(at(&data_dir)(error).into()),
    }
}

fn path_guard(config: &DriverConfig, data_dir: &Path, warehouse: &Path) -> Result<PathGuard> {
    let real = |path: &PathBuf| path.canonicalize().map_err(at(path));
    let mut allowed = config.allowed_paths.iter().map(real).collect::<Result<Vec<_>>>()?;
    allowed.push(warehouse.to_owned());
    let mut denied: Vec<_> =
        config.denied_paths.iter().map(|path| real(path).or(std::path::absolute(path))).try_collect()?;
    denied.extend([data_dir.to_owned(), data_dir.join("metastore")]);
    Ok(PathGuard { allowed, denied })
}

/// The default database lives in the warehouse itself, wherever that is now.
fn ensure_default_database(metastore: &Metastore, warehouse: &Path) -> Result<()> {
    let location = location_of(warehouse);
    let database = match metastore.database("default") {
        Some(database) if database.location == location => return Ok(()),
        Some(database) => Database { location, ..Database::clone(&database) },
        None => {
            let comment = Some("Default Hive database".into());
            Database { name: "default".into(), comment, location, owner: "public".into(), ..Database::default() }
        }
    };
    metastore.apply(vec![Change::PutDatabase(database)], None)
}

/// Names the path that an I/O error is about.
pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> Error + '_ {
    move |error| Error::ddl(format!("{}: {error}", path.display()))
}
