//! How a call fails: with an ordinary reply whose status carries Hive's wording, code and SQLSTATE.

use common::error::Kind;
use common::{Code, Error};
use tcli::*;
use thrift::protocol::TSerializable;
use thrift::{ApplicationError, ApplicationErrorKind};

pub struct Failure {
    pub message: String,
    pub sql_state: Option<&'static str>,
    pub code: i32,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), sql_state: None, code: 0 }
    }

    /// For an error outside any statement.
    pub fn while_doing(what: &str, error: Error) -> Self {
        Self { message: format!("{what}: {}", error.message), ..error.into() }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let opening = match error.kind {
            Kind::Parse | Kind::Semantic | Kind::Unsupported => "Error while compiling statement: FAILED: ",
            Kind::Execution | Kind::Ddl => "Error while processing statement: FAILED: ",
            Kind::Command => "Error while processing statement: ",
            Kind::Cancelled | Kind::TimedOut => "",
        };
        let code = match (error.kind, error.code) {
            // The return code of a failed MapReduce task.
            (Kind::Execution, Code::GENERIC) => 2,
            (_, Code(code)) => code,
        };
        Self { message: format!("{opening}{error}"), sql_state: Some(error.sql_state()), code }
    }
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        Self::new(StatusCode::ERROR, None, failure.sql_state.map(str::to_owned), failure.code, failure.message)
    }
}

impl From<Failure> for thrift::Error {
    fn from(failure: Failure) -> Self {
        ApplicationError::new(ApplicationErrorKind::InternalError, failure.message).into()
    }
}

pub fn success() -> Status {
    Status::new(StatusCode::SUCCESS, None, None, None, None)
}

/// Java cannot decode a reply that lacks a required field, so even a failure must fill them all.
pub trait Reply: TSerializable {
    fn failed(status: Status) -> Self;
}

impl Reply for StatusReply {
    fn failed(status: Status) -> Self {
        Self::new(status)
    }
}

impl Reply for OpenSessionReply {
    fn failed(status: Status) -> Self {
        Self::new(status, ProtocolVersion::V6, None, None)
    }
}

impl Reply for InfoReply {
    fn failed(status: Status) -> Self {
        Self::new(status, InfoValue::Text(String::new()))
    }
}

impl Reply for OperationReply {
    fn failed(status: Status) -> Self {
        Self::new(status, None)
    }
}

impl Reply for PollReply {
    fn failed(status: Status) -> Self {
        Self::new(status, None, None, None, None, None, None, None, None, None)
    }
}

impl Reply for SchemaReply {
    fn failed(status: Status) -> Self {
        Self::new(status, None)
    }
}

impl Reply for FetchReply {
    fn failed(status: Status) -> Self {
        Self::new(status, None, None)
    }
}
