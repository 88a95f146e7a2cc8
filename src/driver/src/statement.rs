//! The life of a statement, from its text to its last log line.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use common::settings::functions::TIME_ZONE;
use common::settings::session::QUERY_TIMEOUT;
use common::{Environment, Error, Result};

use crate::commands::{self, Command};
use crate::context::Context;
use crate::secrets::masked;
use crate::{Operation, Session, State, one_line};

/// How much of a statement's text its operation keeps.
const KEPT_SQL_BYTES: usize = 64 << 10;

/// Gives the statement a thread, and waits until it has compiled.
pub async fn start(
    session: &Arc<Session>,
    sql: &str,
    overlay: &[(String, String)],
    timeout: Option<Duration>,
) -> Result<Arc<Operation>> {
    let context = new_context(session, sql, overlay)?;
    let (driver, operation) = (context.driver.clone(), context.operation.clone());
    session.adopt(&operation)?;
    driver.remember(&operation);
    let limits =
        [timeout.unwrap_or_default(), context.env.settings.get(&QUERY_TIMEOUT), driver.settings.get(&QUERY_TIMEOUT)];
    if let Some(limit) = limits.into_iter().filter(|limit| !limit.is_zero()).min() {
        driver.runtime().spawn(enforce_timeout(operation.clone(), limit));
    }
    let (sql, (compiled, compile_outcome)) = (sql.to_owned(), tokio::sync::oneshot::channel());
    driver.statements.spawn_blocking_on(move || run(&context, &sql, compiled), driver.runtime());
    if compile_outcome.await.is_ok() {
        return Ok(operation);
    }
    let error = operation.wait().await.error();
    operation.close();
    Err(error.unwrap_or_else(Error::cancelled))
}

fn new_context(session: &Arc<Session>, sql: &str, overlay: &[(String, String)]) -> Result<Context> {
    let driver = session.driver()?;
    driver.check_serving()?;
    let mut state = session.state.lock().clone();
    for (name, value) in overlay {
        commands::assign(&mut state.variables, name, value)?;
    }
    let settings = state.variables.settings.clone();
    let zone = commands::zone(&settings.get(&TIME_ZONE))?;
    let mut shown = masked(sql, &state.variables.secret_values());
    shown.truncate(shown.floor_char_boundary(KEPT_SQL_BYTES));
    shown.shrink_to_fit();
    let operation = Arc::new(Operation::new(session, shown, zone.clone(), &settings));
    let (user, database, paths) = (session.user.clone(), state.database.clone(), driver.paths.clone());
    let env = Environment { settings, zone, started: operation.started, user, database, paths };
    Ok(Context { driver, session: session.clone(), operation, state, env })
}

async fn enforce_timeout(operation: Arc<Operation>, limit: Duration) {
    if tokio::time::timeout(limit, operation.wait()).await.is_err() {
        operation.interrupt(State::TimedOut);
    }
}

/// Sends on `compiled` once the statement is known to be valid, and drops it otherwise.
fn run(context: &Context, sql: &str, compiled: tokio::sync::oneshot::Sender<()>) {
    let operation = &context.operation;
    let state = operation.log.span(&operation.query_id).in_scope(|| {
        let outcome = catch_unwind(AssertUnwindSafe(|| compile_and_execute(context, sql, compiled)));
        let Err(mut error) = outcome.unwrap_or_else(|panic| Err(panic_error(&*panic))) else { return State::Finished };
        error = operation.state().error().unwrap_or(error);
        error.message = masked(&error.message, &context.state.variables.secret_values());
        tracing::error!("FAILED: {}", one_line(&error.to_string()));
        State::Failed(error)
    });
    // Before the client can learn the outcome, so that no acknowledged statement is missing from the audit log.
    let current = operation.state();
    audit(context, if current.has_ended() { &current } else { &state });
    operation.advance(state);
}

fn compile_and_execute(context: &Context, sql: &str, compiled: tokio::sync::oneshot::Sender<()>) -> Result<()> {
    let (sql, undefined) = context.state.variables.substitute(sql)?;
    for name in undefined {
        tracing::warn!("The variable ${{{}}} is not defined, so it stays as written", one_line(&name));
    }
    let command = Command::recognize(&sql).ok_or_else(|| Error::unsupported("SQL statements"))?;
    command.run(context)?.into_iter().for_each(|rows| context.operation.set_rows(rows));
    _ = compiled.send(());
    Ok(())
}

fn panic_error(panic: &(dyn std::any::Any + Send)) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Error::execution(format!("Internal error, which is a bug in Skep: {}", message.unwrap_or("no message")))
}

fn audit(context: &Context, state: &State) {
    let Context { session, operation, .. } = context;
    let error = state.error().map(|error| one_line(&error.to_string()));
    tracing::info!(
        target: "audit",
        parent: None,
        user = session.user.as_str(),
        address = session.address.as_str(),
        query_id = operation.query_id.as_str(),
        database = context.env.database.as_str(),
        sql = operation.sql.as_str(),
        outcome = state.name(),
        error = error.as_deref(),
    );
}
