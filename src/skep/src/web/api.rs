//! The JSON behind each view of the page. A viewer gets only their own queries and sessions, unless an administrator.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Extension, Path, Query, State};
use axum::http::StatusCode;
use common::catalog::{Table, TableKind};
use driver::{Operation, Role, Session};
use itertools::Itertools;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Site, Viewer, stages};

const LISTED_QUERIES: usize = 200;
const LISTED_SQL_BYTES: usize = 300;
const LISTED_ROWS: usize = 1000;

type Refusal = (StatusCode, &'static str);

pub async fn queries(State(site): State<Arc<Site>>, Extension(viewer): Extension<Viewer>) -> Json<Value> {
    let mut operations = site.driver.operations();
    operations.retain(|operation| viewer.may_manage(&operation.user));
    operations.sort_by_cached_key(|operation| !is_active(operation));
    let listed = operations.iter().take(LISTED_QUERIES).map(|operation| summary(operation, LISTED_SQL_BYTES));
    let usage = site.driver.usage();
    Json(json!({
        "version": env!("CARGO_PKG_VERSION"),
        "uptime": seconds(site.started, Timestamp::now()),
        "sessions": site.driver.sessions().len(),
        "memory": {"limit": usage.limit, "reserved": usage.reserved},
        "cache": {"bytes": usage.cached, "hits": usage.cache_hits, "misses": usage.cache_misses},
        "queries": listed.collect_vec(),
    }))
}

pub async fn query(
    State(site): State<Arc<Site>>,
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
) -> Result<Json<Value>, Refusal> {
    let operation = find(&site, &viewer, &id)?;
    let mut answer = summary(&operation, usize::MAX);
    answer["error"] = operation.state().error().map(|error| error.to_string()).into();
    answer["modifiedRows"] = operation.modified_rows().into();
    answer["log"] = operation.log_lines(&mut 0, usize::MAX).into();
    if let Some((graph, metrics)) = operation.graph().zip(operation.metrics()) {
        answer["stages"] = stages::describe(&graph, &metrics);
    }
    Ok(Json(answer))
}

pub async fn kill(
    State(site): State<Arc<Site>>,
    Extension(viewer): Extension<Viewer>,
    Path(id): Path<String>,
) -> Result<StatusCode, Refusal> {
    let operation = find(&site, &viewer, &id)?;
    tracing::info!(target: "audit", event = "kill", user = viewer.user, address = %viewer.address, query_id = operation.query_id);
    operation.cancel();
    Ok(StatusCode::NO_CONTENT)
}

pub async fn sessions(State(site): State<Arc<Site>>, Extension(viewer): Extension<Viewer>) -> Json<Value> {
    let sessions = site.driver.sessions().into_iter().filter(|session| viewer.may_manage(&session.user)).collect_vec();
    Json(
        json!({"total": sessions.len(), "sessions": sessions.iter().take(LISTED_ROWS).map(|it| session(it)).collect_vec()}),
    )
}

#[derive(Deserialize)]
pub struct TableFilter {
    database: Option<String>,
}

pub async fn tables(State(site): State<Arc<Site>>, Query(filter): Query<TableFilter>) -> Json<Value> {
    let databases = site.driver.databases().iter().map(|database| database.name.clone()).collect_vec();
    let with_tables = || databases.iter().find(|name| !site.driver.tables(name).is_empty()).cloned();
    let database = filter.database.or_else(with_tables).unwrap_or_else(|| "default".into());
    let tables = site.driver.tables(&database);
    let listed = tables.iter().take(LISTED_ROWS).map(|it| table(it)).collect_vec();
    Json(json!({"databases": databases, "database": database, "total": tables.len(), "tables": listed}))
}

/// Another user's query looks the same as one that never was.
fn find(site: &Site, viewer: &Viewer, id: &str) -> Result<Arc<Operation>, Refusal> {
    let operation = site.driver.operation(id).filter(|operation| viewer.may_manage(&operation.user));
    operation.ok_or((StatusCode::NOT_FOUND, "There is no such query among the recent ones."))
}

/// A query counts as finished once its first rows are ready, but its job goes on while the client reads them.
fn is_active(operation: &Operation) -> bool {
    let state = operation.state();
    let has_work = || operation.metrics().is_some_and(|metrics| metrics.stages.values().any(|stage| !stage.finished));
    !state.has_ended()
        || state.error().is_none() && !operation.is_closed() && operation.schema().is_some() && has_work()
}

fn summary(operation: &Operation, sql_bytes: usize) -> Value {
    let (state, active) = (operation.state(), is_active(operation));
    let ended = operation.ended().filter(|_| !active).unwrap_or_else(Timestamp::now);
    let progress = || Some(stages::progress(&*operation.graph()?, &operation.metrics()?));
    json!({
        "id": operation.query_id,
        "user": operation.user,
        "sql": operation.sql[..operation.sql.floor_char_boundary(sql_bytes)],
        "state": if active && state.has_ended() { "streaming" } else { state.name() },
        "active": active,
        "started": operation.started.as_millisecond(),
        "seconds": seconds(operation.started, ended),
        "progress": if active { progress() } else { None },
    })
}

fn session(session: &Session) -> Value {
    let role = match session.role {
        Role::Admin => "administrator",
        Role::Writer => "read and write",
        Role::ReadOnly => "read only",
    };
    json!({
        "user": session.user,
        "role": role,
        "address": session.address,
        "database": session.database(),
        "opened": session.opened.as_millisecond(),
        "idle": session.idle().as_secs_f64(),
        "operations": session.operations().len(),
    })
}

fn table(table: &Table) -> Value {
    let columns = |fields: &[common::Field]| fields.iter().map(|it| [it.name.clone(), it.ty.to_string()]).collect_vec();
    let kind = match table.kind {
        TableKind::Managed => "managed",
        TableKind::External => "external",
        TableKind::View { .. } => "view",
    };
    json!({
        "name": table.name,
        "kind": kind,
        "serde": table.storage.serde.rsplit('.').next(),
        "owner": table.owner,
        "columns": columns(&table.storage.columns),
        "partitionColumns": columns(&table.partition_columns),
        "location": table.storage.location,
    })
}

fn seconds(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_secs_f64()
}
