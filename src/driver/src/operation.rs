//! One statement, as its client and the web page see it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use common::error::Kind;
use common::{Batch, Error, Field, Result, Settings};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use mapreduce::Execution;
use parking_lot::Mutex;
use plan::stage::Source;
use plan::{Metrics, StageGraph};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::Session;
use crate::log::OperationLog;
use crate::rows::Rows;

/// A client that has not fetched for this long is not worth waiting for at a shutdown.
const FETCH_PAUSE: Duration = Duration::from_secs(5);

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

enum Job {
    Live {
        execution: Arc<Execution>,
        _pin: formats::Pin,
    },
    /// What the web page still shows of it.
    Over(Arc<StageGraph>, Metrics),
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
    pending: Mutex<VecDeque<Batch>>,
    job: Mutex<Option<Job>>,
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

    /// The next rows: at least one and at most `max_rows`, or `None` at the end. It waits for them if need be,
    /// and loses none if it is dropped meanwhile.
    pub async fn fetch(&self, max_rows: usize) -> Result<Option<Batch>> {
        self.touch();
        loop {
            self.wait().await.error().map_or(Ok(()), Err)?;
            if self.is_closed() {
                return Err(Error::cancelled());
            }
            if let Some(batch) = self.take_pending(max_rows) {
                return Ok(Some(batch));
            }
            let Some(execution) = self.execution() else { return self.state().error().map_or(Ok(None), Err) };
            match self.stop.run_until_cancelled(execution.next_batch()).await {
                Some(Ok(Some(batch))) => self.pending.lock().push_back(batch),
                Some(Ok(None)) => self.detach(),
                Some(Err(error)) => self.end_stream(State::Failed(error)),
                None => self.end_stream(State::Cancelled),
            }
        }
    }

    fn take_pending(&self, max_rows: usize) -> Option<Batch> {
        let mut pending = self.pending.lock();
        let batch = std::iter::from_fn(|| pending.pop_front()).find(|batch| batch.rows > 0)?;
        let rows = max_rows.clamp(1, batch.rows);
        if rows < batch.rows {
            pending.push_front(batch.slice(rows, batch.rows - rows));
        }
        Some(batch.slice(0, rows))
    }

    /// Up to `max_lines` of the log from `cursor`, which starts at 0 and is moved past them. It never waits.
    pub fn log_lines(&self, cursor: &mut usize, max_lines: usize) -> Vec<String> {
        self.log.read(cursor, max_lines)
    }

    /// The stages of a statement that runs a job, as adapted so far.
    pub fn graph(&self) -> Option<Arc<StageGraph>> {
        self.job.lock().as_ref().map(|job| match job {
            Job::Live { execution, .. } => Arc::new(execution.graph()),
            Job::Over(graph, _) => graph.clone(),
        })
    }

    /// What its job has measured so far.
    pub fn metrics(&self) -> Option<Metrics> {
        self.job.lock().as_ref().map(|job| match job {
            Job::Live { execution, .. } => execution.metrics(),
            Job::Over(_, metrics) => metrics.clone(),
        })
    }

    /// Stops the statement, or the streaming of its rows. One that has begun to commit finishes instead.
    pub fn cancel(&self) {
        self.interrupt(State::Cancelled);
        self.end_stream(State::Cancelled);
    }

    /// Cancels the statement if need be, and frees its result.
    pub fn close(&self) {
        self.closed.store(true, Ordering::Relaxed);
        self.interrupt(State::Cancelled);
        self.end_stream(State::Finished);
        self.pending.lock().clear();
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

    /// Whether it runs, or its client may still be collecting its outcome or its rows.
    pub(crate) fn is_busy(&self) -> bool {
        !self.status.borrow().state.has_ended() || (!self.is_closed() && self.idle() < FETCH_PAUSE)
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

    /// The point after which the statement can no longer be stopped.
    pub(crate) fn begin_commit(&self) -> Result<()> {
        let mut outcome = Ok(());
        self.status.send_if_modified(|status| {
            outcome = status.state.error().map_or(Ok(()), Err);
            status.committing = true;
            false
        });
        outcome
    }

    pub(crate) fn set_schema(&self, fields: Vec<Field>) {
        _ = self.schema.set(fields);
    }

    pub(crate) fn set_rows(&self, rows: Rows) {
        self.set_schema(rows.fields);
        self.pending.lock().push_back(rows.batch);
    }

    pub(crate) fn set_modified_rows(&self, rows: u64) {
        _ = self.modified_rows.set(rows);
    }

    pub(crate) fn attach(&self, execution: &Arc<Execution>, pin: formats::Pin) {
        *self.job.lock() = Some(Job::Live { execution: execution.clone(), _pin: pin });
    }

    /// Lets go of the job, its memory and its files.
    pub(crate) fn detach(&self) {
        let mut job = self.job.lock();
        if let Some(Job::Live { execution, .. }) = &*job {
            *job = Some(Job::Over(Arc::new(without_data(execution.graph())), execution.metrics()));
        }
    }

    fn execution(&self) -> Option<Arc<Execution>> {
        if let Some(Job::Live { execution, .. }) = &*self.job.lock() { Some(execution.clone()) } else { None }
    }

    /// Stops a finished query whose rows have not all been fetched. The state changes first, so that no fetch can
    /// take the missing rows for the end.
    fn end_stream(&self, state: State) {
        if matches!(self.state(), State::Finished) && self.execution().is_some() {
            self.status.send_modify(|status| status.state = state);
            self.stop.cancel();
            self.detach();
            self.pending.lock().clear();
        }
    }
}

/// Drops the lists of files and the inline rows, which can be far larger than the rest of a plan.
fn without_data(mut graph: StageGraph) -> StageGraph {
    for input in graph.stages.iter_mut().flat_map(|stage| &mut stage.map) {
        match &mut input.source {
            Source::Table(table) => table.scan.folders = None,
            Source::Values(values) => values.rows = Vec::new(),
            Source::Dataset(_) => {}
        }
    }
    graph
}

impl Status {
    fn enter(&mut self, state: State) {
        self.ended = state.has_ended().then(Timestamp::now);
        self.state = state;
    }
}
