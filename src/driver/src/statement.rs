//! The life of a statement, from its text to its last log line.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use common::settings::functions::TIME_ZONE;
use common::settings::language::QUOTED_IDENTIFIERS;
use common::settings::session::QUERY_TIMEOUT;
use common::{Environment, Error, Field, HiveType, Result};
use hiveql::ast::Statement;
use tokio::sync::oneshot;

use crate::commands::{self, Command};
use crate::commit::{Staging, remove_tree};
use crate::context::Context;
use crate::query::write::Write;
use crate::query::{self, Planner, explain};
use crate::secrets::masked;
use crate::variables::Variables;
use crate::{Operation, Role, Session, State, ddl, one_line, show};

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
    let (sql, (compiled, compile_outcome)) = (sql.to_owned(), oneshot::channel());
    driver.statements.spawn_blocking_on(move || run(&context, &sql, compiled), driver.runtime());
    if compile_outcome.await.is_ok() {
        return Ok(operation);
    }
    let error = operation.wait().await.error();
    operation.close();
    Err(error.unwrap_or_else(Error::cancelled))
}

pub fn new_context(session: &Arc<Session>, sql: &str, overlay: &[(String, String)]) -> Result<Context> {
    let driver = session.driver()?;
    driver.check_serving()?;
    let mut state = session.state.lock().clone();
    for (name, value) in overlay {
        commands::assign(&mut state.variables, name, value)?;
    }
    let settings = state.variables.settings.clone();
    let zone = commands::zone(&settings.get(&TIME_ZONE))?;
    let operation = Arc::new(Operation::new(session, presentable(sql, &state.variables), zone.clone(), &settings));
    let (user, database, paths) = (session.user.clone(), state.database.clone(), session.paths.clone());
    let env = Environment { settings, zone, started: operation.started, user, database, paths };
    let staging = Staging::new(&driver.areas, &env.paths);
    Ok(Context { driver, session: session.clone(), operation, state, env, staging, expanded: OnceLock::new() })
}

fn presentable(sql: &str, variables: &Variables) -> String {
    let text = masked(sql, &variables.secret_values());
    text[..text.floor_char_boundary(KEPT_SQL_BYTES)].to_owned()
}

async fn enforce_timeout(operation: Arc<Operation>, limit: Duration) {
    if tokio::time::timeout(limit, operation.wait()).await.is_err() {
        operation.interrupt(State::TimedOut);
    }
}

/// Sends on `compiled` once the statement is known to be valid, and drops it otherwise.
fn run(context: &Context, sql: &str, compiled: oneshot::Sender<()>) {
    let operation = &context.operation;
    let _span = operation.log.span(&operation.query_id).entered();
    let outcome = catch_unwind(AssertUnwindSafe(|| compile_and_execute(context, sql, compiled)));
    conclude(context, outcome.unwrap_or_else(|panic| Err(panic_error(&*panic))).err());
}

/// Cleans up and writes the audit record, and only then lets the client learn the outcome.
pub fn conclude(context: &Context, error: Option<Error>) {
    let operation = &context.operation;
    context.staging.clear();
    if context.session.is_closed() {
        remove_tree(&context.session.folder);
    }
    let state = error.map_or(State::Finished, |error| {
        let mut error = operation.state().error().unwrap_or(error);
        error.message = masked(&error.message, &context.state.variables.secret_values());
        tracing::error!("FAILED: {}", one_line(&error.to_string()));
        State::Failed(error)
    });
    audit(context, &Some(operation.state()).filter(State::has_ended).unwrap_or_else(|| state.clone()));
    operation.advance(state);
    if operation.state().error().is_some() {
        operation.detach();
    }
}

fn compile_and_execute(context: &Context, sql: &str, compiled: oneshot::Sender<()>) -> Result<()> {
    let (variables, operation) = (&context.state.variables, &context.operation);
    let (sql, undefined) = variables.substitute(sql)?;
    let expanded = context.expanded.get_or_init(|| presentable(&sql, variables));
    for name in undefined {
        tracing::warn!("The variable ${{{}}} is not defined, so it stays as written", one_line(&name));
    }
    if let Some(command) = Command::recognize(&sql) {
        command.run(context)?.into_iter().for_each(|rows| operation.set_rows(rows));
        _ = compiled.send(());
        return Ok(());
    }
    let (id, shown, started) = (&operation.query_id, one_line(expanded), Instant::now());
    tracing::info!("Compiling command(queryId={id}): {shown}");
    let standard_quotes = context.env.settings.get(&QUOTED_IDENTIFIERS) == "standard";
    let statement = hiveql::parse(&if standard_quotes { hiveql::with_backticks(&sql) } else { sql })?;
    check_role(context, &statement)?;
    let mut executing = started;
    dispatch(context, &statement, || {
        let fields = operation.schema().map_or_else(|| "null".to_owned(), show::schemas);
        tracing::info!("Semantic Analysis Completed (retrial = false)");
        tracing::info!("Created Hive schema: Schema(fieldSchemas:{fields}, properties:null)");
        tracing::info!(
            "Completed compiling command(queryId={id}); Time taken: {:.3} seconds",
            started.elapsed().as_secs_f64()
        );
        tracing::info!("Executing command(queryId={id}): {shown}");
        executing = Instant::now();
        operation.advance(State::Running);
        _ = compiled.send(());
    })?;
    tracing::info!(
        "Completed executing command(queryId={id}); Time taken: {:.3} seconds",
        executing.elapsed().as_secs_f64()
    );
    Ok(())
}

/// Calls `compiled` between a statement's two halves, when the columns of its result are known.
fn dispatch(context: &Context, statement: &Statement, compiled: impl FnOnce()) -> Result<()> {
    let (operation, analyze) = (&context.operation, || query::analyze(context, statement));
    let planner = Planner::new(context, &analyze);
    match statement {
        Statement::Query(_) => {
            let planned = planner.plan()?;
            operation.set_schema(planned.fields.clone());
            compiled();
            return query::stream(context, planned);
        }
        Statement::Insert(_) => {
            let write = Write::compile(&planner)?;
            compiled();
            return write.run(&planner);
        }
        Statement::CreateTable(create) if create.query.is_some() && !ddl::create::is_skipped(context, create)? => {
            let mut write = Write::compile(&planner)?;
            write.creates = Some(create.if_not_exists);
            compiled();
            return write.run(&planner);
        }
        Statement::CreateTable(create) if create.query.is_some() => {}
        Statement::Explain { options, statement } if options.analyze => {
            operation.set_schema(vec![Field::new(explain::COLUMN, HiveType::String)]);
            compiled();
            return explain::explain(context, statement, *options).map(|rows| operation.set_rows(rows));
        }
        Statement::Explain { options, statement } => {
            operation.set_rows(explain::explain(context, statement, *options)?)
        }
        Statement::Show(show) => operation.set_rows(show::show(context, show)?),
        Statement::Describe(describe) => operation.set_rows(show::describe(context, describe)?),
        Statement::Use(database) => context.session.use_database(database)?,
        _ => {
            compiled();
            tracing::info!("Starting task [Stage-0:DDL] in serial mode");
            return ddl::execute(context, statement);
        }
    }
    compiled();
    Ok(())
}

fn check_role(context: &Context, statement: &Statement) -> Result<()> {
    use Statement::*;
    match statement {
        _ if context.session.role != Role::ReadOnly => Ok(()),
        Explain { options, statement } if options.analyze => check_role(context, statement),
        Query(_)
        | Explain { .. }
        | Use(_)
        | Show(_)
        | Describe(_)
        | CreateMacro(_)
        | DropMacro { .. }
        | KillQuery(_) => Ok(()),
        _ => {
            let (user, action) = (&context.session.user, ddl::title(statement).to_uppercase());
            Err(Error::invalid(format!("Permission denied: {user} is a read-only user, who may not run {action}")))
        }
    }
}

pub fn panic_error(panic: &(dyn std::any::Any + Send)) -> Error {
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
        sql = context.statement_text(),
        outcome = state.name(),
        error = error.as_deref(),
    );
}
