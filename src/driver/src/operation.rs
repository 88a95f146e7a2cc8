//! One statement, as its client and the web page see it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use common::error::Kind;
use common::{Batch, Error, Field, Result, Settings};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use parking_lot::Mutex;
use plan::{Metrics, StageGraph};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::Session;
use crate::log::OperationLog;
use crate::rows::Rows;

#[derive(Clone, Debug)]
pub enum State {
    Compiling,
    /// Waiting for admission.
    Queued,
    Running,
    /// Its effects are durable. A query's rows may still be on their way, and it can yet fail or be cancelled.
    Finished,
    Failed(Error),
    Cancelled,
    TimedOut,
}

impl State {
    pub fn has_ended(&self) -> bool {
        !matches!(self, Self::Compiling | Self::Queued | Self::Running)
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Compiling => "compiling",
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Finished => "finished",
            Self::Failed(_) => "failed",
            Self::Cancelled => "cancelled",
            Self::TimedOut => "timed out",
        }
    }

    pub fn error(&self) -> Option<Error> {
        match self {
            Self::Failed(error) => Some(error.clone()),
            Self::Cancelled => Some(Error::cancelled()),
            Self::TimedOut => Some(Error::new(Kind::TimedOut, common::Code::GENERIC, "Query timed out")),
            _ => None,
        }
    }
}

struct Status {
    state: State,
    ended: Option<Timestamp>,
    /// The commit has begun, so the statement can no longer be stopped.
    committing: bool,
}

pub struct Operation {
    /// Such as `skep_20240501210446_<uuid>`.
    pub query_id: String,
    pub session_id: Uuid,
    pub user: String,
    /// As the client sent it, with secrets masked, and cut if very long.
    pub sql: String,
    pub started: Timestamp,
    /// The zone in which the result's instants are shown.
    pub zone: TimeZone,
    pub(crate) log: Arc<OperationLog>,
    pub(crate) stop: CancellationToken,
    status: watch::Sender<Status>,
    schema: OnceLock<Vec<Field>>,
    modified_rows: OnceLock<u64>,
    /// Rows that are ready and that the client has not had yet.
    pending: Mutex<Option<Batch>>,
    job: Mutex<Option<(Arc<StageGraph>, Metrics)>>,
    touched: Mutex<Instant>,
    closed: AtomicBool,
}

impl Operation {
    pub(crate) fn new(session: &Session, sql: String, zone: TimeZone, settings: &Settings) -> Self {
        let started = Timestamp::now();
        Self {
            query_id: format!("skep_{}_{}", started.strftime("%Y%m%d%H%M%S"), Uuid::new_v4()),
            session_id: session.id,
            user: session.user.clone(),
            sql,
            started,
            zone,
            log: Arc::new(OperationLog::new(settings)),
            stop: CancellationToken::new(),
            status: watch::Sender::new(Status { state: State::Compiling, ended: None, committing: false }),
            schema: OnceLock::new(),
            modified_rows: OnceLock::new(),
            pending: Mutex::default(),
            job: Mutex::default(),
            touched: Mutex::new(Instant::now()),
            closed: AtomicBool::new(false),
        }
    }

    pub fn state(&self) -> State {
        self.status.borrow().state.clone()
    }

    pub fn ended(&self) -> Option<Timestamp> {
        self.status.borrow().ended
    }

    /// The result's columns; `None` for a statement without a result set.
    pub fn schema(&self) -> Option<&[Field]> {
        self.schema.get().map(Vec::as_slice)
    }

    /// The rows that a finished INSERT or CTAS wrote.
    pub fn modified_rows(&self) -> Option<u64> {
        self.modified_rows.get().copied()
    }

    /// Waits for the statement to end, and returns the state in which it did.
    pub async fn wait(&self) -> State {
        self.wait_until(State::has_ended).await
    }

    /// The next rows: at least one and at most `max_rows`, or `None` at the end. It waits for them if need be.
    pub async fn fetch(&self, max_rows: usize) -> Result<Option<Batch>> {
        self.touch();
        self.wait().await.error().map_or(Ok(()), Err)?;
        let mut pending = self.pending.lock();
        let Some(batch) = pending.take().filter(|batch| batch.rows > 0) else { return Ok(None) };
        let rows = max_rows.clamp(1, batch.rows);
        *pending = Some(batch.slice(rows, batch.rows - rows));
        Ok(Some(batch.slice(0, rows)))
    }

    /// Up to `max_lines` of the log from `cursor`, which starts at 0 and is moved past them. It never waits.
    pub fn log_lines(&self, cursor: &mut usize, max_lines: usize) -> Vec<String> {
        self.log.read(cursor, max_lines)
    }

    /// The stages of a statement that runs a job, as adapted so far.
    pub fn graph(&self) -> Option<Arc<StageGraph>> {
        self.job.lock().as_ref().map(|job| job.0.clone())
    }

    /// What its job has measured so far.
    pub fn metrics(&self) -> Option<Metrics> {
        self.job.lock().as_ref().map(|job| job.1.clone())
    }

    /// Stops the statement, or the streaming of its rows. One that has begun to commit finishes instead.
    pub fn cancel(&self) {
        self.interrupt(State::Cancelled);
    }

    /// Cancels the statement if need be, and frees its result.
    pub fn close(&self) {
        self.cancel();
        self.closed.store(true, Ordering::Relaxed);
        self.pending.lock().take();
    }

    /// By its client, with its session, or for being idle.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Notes that the client still wants it, which also keeps its session alive.
    pub fn touch(&self) {
        *self.touched.lock() = Instant::now();
    }

    pub(crate) fn idle(&self) -> Duration {
        let since_end = self.ended().map(|ended| Timestamp::now().duration_since(ended).unsigned_abs());
        since_end.unwrap_or_default().min(self.touched.lock().elapsed())
    }

    pub(crate) fn is_busy(&self) -> bool {
        !self.status.borrow().state.has_ended()
    }

    pub(crate) async fn wait_until(&self, reached: fn(&State) -> bool) -> State {
        let mut status = self.status.subscribe();
        status.wait_for(|status| reached(&status.state)).await.expect("self holds the sender").state.clone()
    }

    pub(crate) fn interrupt(&self, state: State) {
        let stopped = self.status.send_if_modified(|status| {
            let stoppable = !status.committing && !status.state.has_ended();
            if stoppable {
                status.enter(state);
            }
            stoppable
        });
        if stopped {
            self.stop.cancel();
        }
    }

    /// Moves on, unless the statement has already ended.
    pub(crate) fn advance(&self, state: State) {
        self.status.send_if_modified(|status| {
            let open = !status.state.has_ended();
            if open {
                status.enter(state);
            }
            open
        });
    }

    pub(crate) fn set_rows(&self, rows: Rows) {
        _ = self.schema.set(rows.fields);
        *self.pending.lock() = Some(rows.batch);
    }
}

impl Status {
    fn enter(&mut self, state: State) {
        self.ended = state.has_ended().then(Timestamp::now);
        self.state = state;
    }
}
