//! The calls that run a statement, follow it, and read its rows and log.

use std::sync::Arc;
use std::time::Duration;

use arrow::array::StringViewArray;
use common::settings::server::{ERRORS_WHEN_POLLED, PROGRESS};
use common::{Batch, Field, HiveType};
use driver::State;
use jiff::tz::TimeZone;
use tcli::*;

use super::cursor::Cursor;
use super::handles::{OpenOperation, Work};
use super::progress::progress;
use super::{Caller, Failure, Service, success};
use crate::rows::{self, Page, WireBatch};

pub const FETCH_ROWS: i16 = 0;
pub const FETCH_LOG: i16 = 1;

/// JDBC polls without a pause, so a poll is held until the statement ends. Its cancel waits behind the poll, though.
const POLL_TIME: Duration = Duration::from_millis(500);

impl Service {
    pub(super) async fn execute(&self, caller: &Caller, request: ExecuteRequest) -> Result<OperationReply, Failure> {
        let open = self.handles.session(caller, &request.session)?;
        let overlay: Vec<_> = request.settings.into_iter().flatten().collect();
        let timeout = request.timeout_seconds.filter(|&it| it > 0).map(|it| Duration::from_secs(it as u64));
        let asynchronous = request.asynchronous == Some(true);
        let work = match open.session.execute(&request.statement, &overlay, timeout).await {
            Ok(operation) => {
                // A synchronous client never polls, so this reply is its only chance to hear of a failure.
                if !asynchronous && let Some(error) = operation.wait().await.error() {
                    operation.close();
                    return Err(error.into());
                }
                Work::Statement(operation)
            }
            Err(error) if asynchronous && open.session.settings().get(&ERRORS_WHEN_POLLED) => Work::Refused(error),
            Err(error) => return Err(error.into()),
        };
        let handle = self.handles.add_operation(open, OperationType::EXECUTE_STATEMENT, work, Cursor::default());
        Ok(OperationReply::new(success(), handle))
    }

    pub(super) async fn poll(&self, caller: &Caller, request: PollRequest) -> Result<PollReply, Failure> {
        let open = self.handles.operation(caller, &request.operation)?;
        let state = tokio::time::timeout(POLL_TIME, open.outcome()).await.unwrap_or(State::Running);
        let mut reply =
            PollReply::new(success(), None, None, None, None, None, None, open.fields().is_some(), None, None);
        reply.state = Some(match state {
            // Superset takes PENDING for finished.
            State::Compiling | State::Queued | State::Running => OperationState::RUNNING,
            State::Finished => OperationState::FINISHED,
            State::Failed(_) => OperationState::ERROR,
            State::Cancelled => OperationState::CANCELED,
            State::TimedOut => OperationState::TIMED_OUT,
        });
        if let Some(Failure { message, sql_state, code }) = state.error().map(Failure::from) {
            (reply.error_message, reply.sql_state, reply.error_code) =
                (Some(message), sql_state.map(Into::into), Some(code));
        }
        let Some(operation) = open.statement() else { return Ok(reply) };
        reply.started_millis = Some(operation.started.as_millisecond());
        reply.completed_millis = operation.ended().map(|ended| ended.as_millisecond());
        reply.modified_rows = operation.modified_rows().map(|rows| rows as i64);
        // JDBC 2.3 polls once for each row that it reads; by then the bar is long drawn.
        let is_fetching = open.rows.try_lock().map_or(true, |rows| rows.has_started());
        if request.with_progress == Some(true) && !is_fetching && open.owner.session.settings().get(&PROGRESS) {
            reply.progress = progress(operation, &state);
        }
        Ok(reply)
    }

    pub(super) fn schema(&self, caller: &Caller, request: OperationRequest) -> Result<SchemaReply, Failure> {
        let open = self.handles.operation(caller, &request.operation)?;
        Ok(SchemaReply::new(success(), rows::schema(open.fields().unwrap_or_default(), open.owner.version)))
    }

    pub(super) async fn fetch(
        &self,
        caller: &Caller,
        request: FetchRequest,
    ) -> Result<(Page, ProtocolVersion), Failure> {
        let open = self.handles.operation(caller, &request.operation)?;
        let rewind = match request.orientation {
            Orientation::NEXT => false,
            Orientation::FIRST => true,
            _ => {
                let failure = Failure::new("Only the fetch orientations FETCH_NEXT and FETCH_FIRST are supported");
                return Err(Failure { sql_state: Some("HY106"), ..failure });
            }
        };
        let max_rows = usize::try_from(request.max_rows).ok().filter(|&rows| rows > 0).unwrap_or(usize::MAX);
        let page = match request.source.unwrap_or(FETCH_ROWS) {
            FETCH_ROWS => {
                open.outcome().await.error().map_or(Ok(()), Err)?;
                let mut rows = open.rows.lock().await;
                if rewind {
                    rows.rewind()?;
                }
                rows.next_page(open.statement(), open.fields().unwrap_or_default(), max_rows).await?
            }
            FETCH_LOG => log_page(&open, rewind, max_rows),
            other => return Err(Failure::new(format!("Unknown fetch type {other}"))),
        };
        Ok((page, open.owner.version))
    }

    pub(super) fn query_id(&self, caller: &Caller, request: OperationRequest) -> Result<QueryIdReply, Failure> {
        let open = self.handles.operation(caller, &request.operation)?;
        Ok(QueryIdReply::new(open.statement().map(|operation| operation.query_id.clone()).unwrap_or_default()))
    }

    pub(super) fn cancel(&self, caller: &Caller, request: OperationRequest) -> Result<StatusReply, Failure> {
        self.handles.operation(caller, &request.operation)?.statement().inspect(|operation| operation.cancel());
        Ok(StatusReply::new(success()))
    }

    pub(super) fn close_operation(&self, caller: &Caller, request: OperationRequest) -> Result<StatusReply, Failure> {
        self.handles.operation(caller, &request.operation)?.statement().inspect(|operation| operation.close());
        self.handles.remove_operation(&request.operation);
        Ok(StatusReply::new(success()))
    }
}

fn log_page(open: &OpenOperation, rewind: bool, max_lines: usize) -> Page {
    let mut position = open.log_position.lock();
    if rewind {
        *position = 0;
    }
    let lines = open.statement().map(|operation| operation.log_lines(&mut position, max_lines)).unwrap_or_default();
    let batch = Batch::new(vec![Arc::new(StringViewArray::from_iter_values(&lines))], lines.len());
    let batch = WireBatch::new(&batch, &[Field::new("operation_log", HiveType::String)], &TimeZone::UTC);
    Page { batches: vec![batch], first_row: 0, has_more: false }
}
