//! Statements that run a job: SELECT, INSERT, CREATE TABLE AS, and those that the driver rewrites into one.

pub mod explain;
pub mod gauge;
pub mod partitions;
pub mod rewrite;
pub mod statistics;
pub mod warehouse;
pub mod write;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use analyzer::Analysis;
use common::catalog::{DataFile, Table};
use common::{Field, Result};
use formats::WrittenFile;
use hiveql::ast::Statement;
use mapreduce::{Execution, Job};
use optimizer::Optimized;

use self::warehouse::Warehouse;
use crate::admission::Ticket;
use crate::context::Context;
use crate::locks::Mode;
use crate::log::Detail;
use crate::{State, ddl};

/// What a SELECT, an INSERT or a CREATE TABLE AS means.
pub fn analyze(context: &Context, statement: &Statement) -> Result<Analysis> {
    match statement {
        Statement::Query(query) => analyzer::analyze_query(query, context, &context.env),
        Statement::Insert(insert) => analyzer::analyze_insert(insert, context, &context.env),
        Statement::CreateTable(create) => ddl::create::analyze_as_select(context, create),
        _ => unreachable!("{} has no query", ddl::title(statement)),
    }
}

/// Makes a statement's plan. It may be asked again, when the tables have changed in between.
pub struct Planner<'a> {
    pub context: &'a Context,
    pub analyze: &'a dyn Fn() -> Result<Analysis>,
    /// See [`Warehouse::stand_in`].
    pub stand_in: Option<(&'a Table, &'a [DataFile])>,
}

pub struct Planned {
    pub optimized: Optimized,
    pub fields: Vec<Field>,
    /// Keeps the listed files readable, wherever later commits move them.
    pub pin: formats::Pin,
}

impl<'a> Planner<'a> {
    pub fn new(context: &'a Context, analyze: &'a dyn Fn() -> Result<Analysis>) -> Self {
        Self { context, analyze, stand_in: None }
    }

    pub fn plan(&self) -> Result<Planned> {
        self.plan_from(self.timed("analyze", self.analyze)?)
    }

    /// The plan sees every table as it was at one moment, between two commits.
    pub fn plan_from(&self, mut analysis: Analysis) -> Result<Planned> {
        let context = self.context;
        let _listing = loop {
            let keys = self.read_keys(&analysis);
            let lock = context.lock(Mode::Read, keys.clone())?;
            if analysis.tables.iter().all(|table| self.is_current(table)) {
                break lock;
            }
            analysis = (self.analyze)()?;
            if self.read_keys(&analysis) == keys {
                break lock;
            }
        };
        let pin = formats::pin();
        let Analysis { query, result_fields, warnings, .. } = analysis;
        let (warehouse, driver) =
            (Warehouse { context, locked: Instant::now(), stand_in: self.stand_in }, &context.driver);
        let optimize = || optimizer::optimize(query, &warehouse, &context.env, driver.memory_limit, driver.threads);
        let optimized = self.timed("optimize", optimize)?;
        for warning in warnings.iter().chain(&optimized.warnings) {
            tracing::warn!("{warning}");
        }
        Ok(Planned { optimized, fields: result_fields, pin })
    }

    pub fn read_keys(&self, analysis: &Analysis) -> Vec<PathBuf> {
        analysis.tables.iter().flat_map(|table| self.context.lock_keys(&table.id())).collect()
    }

    fn is_current(&self, table: &Arc<Table>) -> bool {
        self.context.session.table(&table.id()).is_some_and(|current| Arc::ptr_eq(&current, table))
    }

    fn timed<T>(&self, phase: &str, work: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let outcome = work();
        if self.context.operation.log.detail >= Detail::Performance {
            tracing::info!("</PERFLOG method={phase} duration={:.3} ms>", started.elapsed().as_secs_f64() * 1e3);
        }
        outcome
    }
}

/// Waits for the statement's turn to run a job.
pub fn admit(context: &Context) -> Result<Ticket> {
    let (admission, user) = (&context.driver.admission, &context.session.user);
    if let Some(ticket) = admission.try_enter(user) {
        return Ok(ticket);
    }
    context.operation.advance(State::Queued);
    tracing::info!("Waiting for other queries to end (skep.queries.max.running)");
    let ticket = context.wait(admission.wait(user))?;
    context.operation.advance(State::Running);
    ticket
}

fn launch(context: &Context, planned: Planned, staging: Vec<Option<PathBuf>>) -> Arc<Execution> {
    let (graph, operation) = (planned.optimized.graph, &context.operation);
    let query_id = operation.query_id.clone();
    let tracking_url = context.driver.tracking_url.get().map(|prefix| format!("{prefix}{query_id}"));
    let cancel = operation.stop.child_token();
    let job = Job { query_id, graph, env: context.env.clone(), staging, tracking_url, cancel };
    let execution = Arc::new(context.driver.engine.start(job));
    operation.attach(&execution, planned.pin);
    execution
}

/// Runs a query until it only waits for its client, who takes the rows from the operation.
pub fn stream(context: &Context, planned: Planned) -> Result<()> {
    let _ticket = admit(context)?;
    let execution = launch(context, planned, vec![None]);
    context.wait(execution.ready())?
}

pub struct Outcome {
    /// By target.
    pub written: Vec<Vec<WrittenFile>>,
    pub execution: Arc<Execution>,
}

/// Runs a job to its end. `staging` has a folder for each target that is not the client, whose rows are dropped.
pub fn run(context: &Context, planned: Planned, staging: Vec<Option<PathBuf>>) -> Result<Outcome> {
    let has_rows = staging.iter().any(Option::is_none);
    let execution = launch(context, planned, staging);
    // Even when cancelled, this waits for the tasks, so that none writes to a staging folder that has been cleared.
    let written = context.driver.runtime().block_on(async {
        while has_rows && let Ok(Some(_)) = execution.next_batch().await {}
        execution.finish().await
    });
    context.operation.detach();
    Ok(Outcome { written: written?, execution })
}
