//! The calls of TCLIService.

mod catalog;
mod cursor;
mod failure;
mod handles;
mod jdbc_types;
mod listing;
mod progress;
mod sessions;
mod statements;

use std::io;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};

use driver::Driver;
use futures::FutureExt;
use parking_lot::Mutex;
use tcli::*;
use thrift::protocol::{TMessageIdentifier, TMessageType, TSerializable};
use thrift::{ApplicationError, ApplicationErrorKind};

pub use self::failure::success;
use self::failure::{Failure, Reply};
use self::handles::{Handles, OpenSession};
pub use self::statements::{FETCH_LOG, FETCH_ROWS};
use crate::limits;
use crate::logins::Logins;
use crate::wire::{self, ARGUMENT, Incoming};

pub struct Service {
    driver: Arc<Driver>,
    logins: Arc<Logins>,
    handles: Arc<Handles>,
}

/// Who makes a call, as far as the transport knows.
pub struct Caller {
    /// `None` for the data folder's owner, on its private socket.
    address: Option<SocketAddr>,
    /// Checked if logins are on, and otherwise only claimed.
    user: Option<String>,
    /// From HTTP's `doAs`.
    pub acts_as: Option<String>,
    /// The sessions that end with the connection.
    sessions: Option<Arc<Mutex<Vec<Weak<OpenSession>>>>>,
}

impl Caller {
    pub fn remote(address: SocketAddr, user: Option<String>) -> Self {
        Self { address: Some(address), user, ..Self::owner() }
    }

    pub fn owner() -> Self {
        Self { address: None, user: None, acts_as: None, sessions: None }
    }
}

impl Service {
    /// Must be called on a runtime.
    pub fn new(driver: Arc<Driver>, logins: Arc<Logins>) -> Arc<Self> {
        Arc::new(Self { driver, handles: Handles::new(logins.required()), logins })
    }

    /// Appends the answer to a message. It fails only if the message is not Thrift at all.
    pub(crate) async fn call(&self, caller: &Caller, message: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let mut call = Incoming::open(message, limits::REQUEST_ITEMS).map_err(malformed)?;
        let (header, start) = (call.header.clone(), out.len());
        let error = match AssertUnwindSafe(self.dispatch(caller, &mut call, out)).catch_unwind().await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(thrift::Error::Application(error))) => error,
            Ok(Err(error)) => ApplicationError::new(ApplicationErrorKind::ProtocolError, malformed(error).to_string()),
            Err(_) => {
                ApplicationError::new(ApplicationErrorKind::InternalError, "Internal error, which is a bug in Skep")
            }
        };
        out.truncate(start);
        wire::write_exception(out, &header, &error).map_err(malformed)
    }

    async fn dispatch(&self, caller: &Caller, call: &mut Incoming<'_>, out: &mut Vec<u8>) -> thrift::Result<()> {
        let header = TMessageIdentifier { message_type: TMessageType::Reply, ..call.header.clone() };
        let to = Recipient { header: &header, out };
        match header.name.as_str() {
            "OpenSession" => to.send(self.open_session(caller, call.field(ARGUMENT)?)),
            "CloseSession" => to.send(self.close_session(caller, call.field(ARGUMENT)?)),
            "GetInfo" => to.send(self.info(caller, call.field(ARGUMENT)?)),
            "SetClientInfo" => to.send(self.set_client_info(caller, call.field(ARGUMENT)?)),

            "ExecuteStatement" => to.send(self.execute(caller, call.field(ARGUMENT)?).await),
            "GetOperationStatus" => to.send(self.poll(caller, call.field(ARGUMENT)?).await),
            "GetResultSetMetadata" => to.send(self.schema(caller, call.field(ARGUMENT)?)),
            "FetchResults" => match self.fetch(caller, call.field(ARGUMENT)?).await {
                Ok((page, version)) => {
                    wire::write_message(to.out, &header, wire::RESULT, |out| page.write(out, version))
                }
                Err(failure) => to.send::<FetchReply>(Err(failure)),
            },
            // Its reply has no status in which to fail.
            "GetQueryId" => to.write(&self.query_id(caller, call.field(ARGUMENT)?)?),
            "CancelOperation" => to.send(self.cancel(caller, call.field(ARGUMENT)?)),
            "CloseOperation" => to.send(self.close_operation(caller, call.field(ARGUMENT)?)),

            "GetTypeInfo" => to.send(self.type_info(caller, call.field(ARGUMENT)?)),
            "GetCatalogs" => to.send(self.catalogs(caller, call.field(ARGUMENT)?)),
            "GetSchemas" => to.send(self.schemas(caller, call.field(ARGUMENT)?)),
            "GetTables" => to.send(self.tables(caller, call.field(ARGUMENT)?)),
            "GetTableTypes" => to.send(self.table_types(caller, call.field(ARGUMENT)?)),
            "GetColumns" => to.send(self.columns(caller, call.field(ARGUMENT)?)),
            "GetFunctions" => to.send(self.functions(caller, call.field(ARGUMENT)?)),
            "GetPrimaryKeys" => to.send(self.primary_keys(caller, call.field(ARGUMENT)?)),
            "GetCrossReference" => to.send(self.cross_reference(caller, call.field(ARGUMENT)?)),

            "GetDelegationToken" | "RenewDelegationToken" | "CancelDelegationToken" => {
                to.send::<StatusReply>(Err(Failure::new("Not supported by Skep: Kerberos and its delegation tokens")))
            }
            // impyla and PyHive try calls of other servers first, and fall back on exactly this answer.
            name => Err(thrift::new_application_error(
                ApplicationErrorKind::UnknownMethod,
                format!("Invalid method name: '{name}'"),
            )),
        }
    }
}

struct Recipient<'a> {
    header: &'a TMessageIdentifier,
    out: &'a mut Vec<u8>,
}

impl Recipient<'_> {
    fn send<T: Reply>(self, outcome: Result<T, Failure>) -> thrift::Result<()> {
        self.write(&outcome.unwrap_or_else(|failure| T::failed(failure.into())))
    }

    fn write(self, reply: &impl TSerializable) -> thrift::Result<()> {
        wire::write_message(self.out, self.header, wire::RESULT, |out| wire::write_struct(out, reply))
    }
}

/// Appends the refusal of a call, of which only the header is needed.
pub fn refuse(message: &[u8], reason: &str, out: &mut Vec<u8>) -> io::Result<()> {
    let header = Incoming::open(message, 1).map_err(|_| io::Error::other(reason))?.header;
    wire::write_exception(out, &header, &ApplicationError::new(ApplicationErrorKind::Unknown, reason))
        .map_err(malformed)
}

fn malformed(error: thrift::Error) -> io::Error {
    io::Error::other(format!("Malformed Thrift message: {}", wire::describe(&error)))
}
