//! A client of any HiveServer2, for the commands `sql`, `import` and `diff`. It hands out values as Hive's text.

mod link;
mod url;

use std::collections::BTreeMap;

use anyhow::{Context, anyhow};
use common::text;
use tcli::*;
use thrift::protocol::{TMessageIdentifier, TMessageType, TSerializable};

use self::link::Link;
pub use self::url::JdbcUrl;
use crate::service::{FETCH_LOG, FETCH_ROWS};
use crate::transport::{Channel, Stream};
use crate::wire::{self, Incoming};

const BATCH_ROWS: i64 = 10_000;

/// `None` is NULL.
pub type TextRow = Vec<Option<String>>;

/// A statement's failure, as the server reports it. Any other error means that the connection is of no more use.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ServerError {
    pub message: String,
    pub code: i32,
}

pub struct ResultColumn {
    pub name: String,
    pub kind: ColumnKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ColumnKind {
    Boolean,
    /// An integer or a decimal.
    Exact,
    Floating,
    Text,
}

pub struct Statement(OperationHandle);

pub enum Poll {
    /// With the share that is done, if the server knows it.
    Running(Option<f64>),
    Finished,
}

pub struct Client {
    link: Link,
    session: SessionHandle,
    calls: i32,
}

impl Client {
    pub async fn connect(url: &JdbcUrl) -> anyhow::Result<Self> {
        let user = url.user.as_deref().unwrap_or("anonymous");
        let link =
            Link::open(url, user).await.with_context(|| format!("cannot connect to {}:{}", url.host, url.port))?;
        Self::open(link, user, url.configuration.clone()).await
    }

    /// Opens a session on a stream that [`crate::Service::serve_owner`] serves.
    pub async fn as_owner(stream: impl Stream + 'static, user: &str) -> anyhow::Result<Self> {
        Self::open(Link::Binary(Channel::bare(Box::new(stream))), user, BTreeMap::new()).await
    }

    async fn open(link: Link, user: &str, configuration: BTreeMap<String, String>) -> anyhow::Result<Self> {
        let mut client = Self { link, session: SessionHandle::new(HandleId::new(vec![], vec![])), calls: 0 };
        let request = OpenSessionRequest::new(ProtocolVersion::V10, user.to_owned(), None, configuration);
        let reply: OpenSessionReply = client.call("OpenSession", &request).await?;
        check(reply.status)?;
        client.session = reply.session.context("the server opened no session")?;
        Ok(client)
    }

    pub async fn close(mut self) -> anyhow::Result<()> {
        let reply: StatusReply = self.call("CloseSession", &SessionRequest::new(self.session.clone())).await?;
        check(reply.status)
    }

    /// Such as `Apache Hive` or `Spark SQL`.
    pub async fn product(&mut self) -> anyhow::Result<String> {
        let reply: InfoReply =
            self.call("GetInfo", &InfoRequest::new(self.session.clone(), InfoType::DBMS_NAME)).await?;
        check(reply.status)?;
        Ok(if let InfoValue::Text(name) = reply.value { name } else { String::new() })
    }

    /// Runs a statement to its end and returns all of its rows.
    pub async fn rows(&mut self, sql: &str) -> anyhow::Result<Vec<TextRow>> {
        Ok(self.query(sql).await?.1)
    }

    pub async fn query(&mut self, sql: &str) -> anyhow::Result<(Vec<ResultColumn>, Vec<TextRow>)> {
        let statement = self.start(sql).await?;
        self.finish(statement).await
    }

    /// The names of all databases and functions, and of one database's tables and their columns.
    pub async fn names(&mut self, database: &str) -> anyhow::Result<Vec<String>> {
        let session = self.session.clone();
        let listings: [(OperationReply, &[usize]); 3] = [
            (self.call("GetSchemas", &SchemasRequest::new(session.clone(), None, None)).await?, &[0]),
            (self.call("GetFunctions", &ObjectRequest::new(session.clone(), None, None, "%".to_owned())).await?, &[2]),
            (
                self.call("GetColumns", &ColumnsRequest::new(session, None, database.to_owned(), None, None)).await?,
                &[2, 3],
            ),
        ];
        let mut names = Vec::new();
        for (reply, positions) in listings {
            for row in self.finish(started(reply)?).await?.1 {
                names.extend(positions.iter().filter_map(|&position| row.get(position)?.clone()));
            }
        }
        Ok(names)
    }

    /// Waits for the statement, reads its whole result and closes it.
    async fn finish(&mut self, statement: Statement) -> anyhow::Result<(Vec<ResultColumn>, Vec<TextRow>)> {
        let read = async {
            while let Poll::Running(_) = self.poll(&statement).await? {}
            // Spark knows the columns only once the statement has run.
            let (columns, mut rows) = (self.columns(&statement).await?.unwrap_or_default(), Vec::new());
            while let Some(batch) = self.fetch(&statement).await? {
                rows.extend(batch);
            }
            Ok((columns, rows))
        };
        let result = read.await;
        self.release(statement).await?;
        result
    }

    pub async fn start(&mut self, sql: &str) -> anyhow::Result<Statement> {
        let request = ExecuteRequest::new(self.session.clone(), sql.to_owned(), None, true, None);
        started(self.call("ExecuteStatement", &request).await?)
    }

    /// The server holds this call for a while if the statement still runs.
    pub async fn poll(&mut self, statement: &Statement) -> anyhow::Result<Poll> {
        let reply: PollReply = self.call("GetOperationStatus", &PollRequest::new(statement.0.clone(), true)).await?;
        check(reply.status)?;
        match reply.state {
            Some(OperationState::FINISHED) => Ok(Poll::Finished),
            Some(OperationState::INITIALIZED | OperationState::PENDING | OperationState::RUNNING) => {
                let progress = reply.progress.filter(|progress| progress.status != JobStatus::NOT_AVAILABLE);
                Ok(Poll::Running(progress.map(|progress| progress.share_done.0)))
            }
            _ => {
                let message = reply.error_message.unwrap_or_else(|| "Query was cancelled".into());
                Err(ServerError { message, code: reply.error_code.unwrap_or(1) }.into())
            }
        }
    }

    /// `None` if the statement has no result.
    pub async fn columns(&mut self, statement: &Statement) -> anyhow::Result<Option<Vec<ResultColumn>>> {
        if !statement.0.has_result_set {
            return Ok(None);
        }
        let reply: SchemaReply = self.call("GetResultSetMetadata", &OperationRequest::new(statement.0.clone())).await?;
        check(reply.status)?;
        Ok(reply.schema.map(|schema| schema.columns.into_iter().map(result_column).collect()))
    }

    /// The next rows, or `None` at the end.
    pub async fn fetch(&mut self, statement: &Statement) -> anyhow::Result<Option<Vec<TextRow>>> {
        let rows = if statement.0.has_result_set { self.fetch_from(statement, FETCH_ROWS).await? } else { vec![] };
        Ok((!rows.is_empty()).then_some(rows))
    }

    /// The lines of the log since the last call.
    pub async fn log(&mut self, statement: &Statement) -> anyhow::Result<Vec<String>> {
        Ok(self.fetch_from(statement, FETCH_LOG).await?.into_iter().flatten().flatten().collect())
    }

    /// Closes the statement, which stops it if it still runs.
    pub async fn release(&mut self, statement: Statement) -> anyhow::Result<()> {
        let reply: StatusReply = self.call("CloseOperation", &OperationRequest::new(statement.0)).await?;
        check(reply.status)
    }

    async fn fetch_from(&mut self, statement: &Statement, source: i16) -> anyhow::Result<Vec<TextRow>> {
        let request = FetchRequest::new(statement.0.clone(), Orientation::NEXT, BATCH_ROWS, source);
        let reply: FetchReply = self.call("FetchResults", &request).await?;
        check(reply.status)?;
        let columns = reply.results.and_then(|results| results.columns).unwrap_or_default();
        let mut columns: Vec<_> = columns.into_iter().map(|column| cells(column).into_iter()).collect();
        let rows = columns.first().map_or(0, ExactSizeIterator::len);
        Ok((0..rows).map(|_| columns.iter_mut().map(|column| column.next().flatten()).collect()).collect())
    }

    async fn call<T: TSerializable>(&mut self, name: &str, request: &impl TSerializable) -> anyhow::Result<T> {
        self.calls = self.calls.wrapping_add(1);
        let header = TMessageIdentifier::new(name, TMessageType::Call, self.calls);
        let write = |out: &mut Vec<u8>| {
            wire::write_message(out, &header, wire::ARGUMENT, |out| wire::write_struct(out, request))
        };
        let reply = self.link.exchange(write).await.context("the connection to the server failed")?;
        let result = Incoming::open(&reply, usize::MAX).and_then(|mut reply| reply.field(wire::RESULT));
        result.map_err(|error| anyhow!("{name} failed: {}", wire::describe(&error)))
    }
}

fn check(status: Status) -> anyhow::Result<()> {
    if let StatusCode::SUCCESS | StatusCode::SUCCESS_WITH_INFO = status.code {
        return Ok(());
    }
    Err(ServerError { message: status.error_message.unwrap_or_default(), code: status.error_code.unwrap_or(1) }.into())
}

fn started(reply: OperationReply) -> anyhow::Result<Statement> {
    check(reply.status)?;
    Ok(Statement(reply.operation.context("the server started no operation")?))
}

fn result_column(column: ColumnDescription) -> ResultColumn {
    let kind = match column.description.entries.first().map(|TypeEntry::Primitive(primitive)| primitive.id) {
        Some(TypeId::BOOLEAN) => ColumnKind::Boolean,
        Some(TypeId::TINYINT | TypeId::SMALLINT | TypeId::INT | TypeId::BIGINT | TypeId::DECIMAL) => ColumnKind::Exact,
        Some(TypeId::FLOAT | TypeId::DOUBLE) => ColumnKind::Floating,
        _ => ColumnKind::Text,
    };
    ResultColumn { name: column.name, kind }
}

fn cells(column: Column) -> Vec<Option<String>> {
    fn each<T>(values: Vec<T>, nulls: Vec<u8>, text: impl Fn(T) -> String) -> Vec<Option<String>> {
        let is_null = |row: usize| nulls.get(row / 8).is_some_and(|byte| byte >> (row % 8) & 1 == 1);
        values.into_iter().enumerate().map(|(row, value)| (!is_null(row)).then(|| text(value))).collect()
    }
    let lossy = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    match column {
        Column::Boolean(it) => each(it.values, it.nulls, |value| value.to_string()),
        Column::Tiny(it) => each(it.values, it.nulls, |value| value.to_string()),
        Column::Small(it) => each(it.values, it.nulls, |value| value.to_string()),
        Column::Integer(it) => each(it.values, it.nulls, |value| value.to_string()),
        Column::Big(it) => each(it.values, it.nulls, |value| value.to_string()),
        Column::Real(it) => each(it.values, it.nulls, |value| {
            let mut digits = Vec::new();
            text::write_double(&mut digits, value.0);
            lossy(digits)
        }),
        Column::Text(it) => each(it.values, it.nulls, |value| value),
        Column::Bytes(it) => each(it.values, it.nulls, lossy),
    }
}
