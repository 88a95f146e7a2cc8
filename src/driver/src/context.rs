//! What a running statement has at hand.

use std::sync::Arc;

use common::{Environment, Error, Result};

use crate::session::SessionState;
use crate::{Driver, Operation, Session};

pub struct Context {
    pub driver: Arc<Driver>,
    pub session: Arc<Session>,
    pub operation: Arc<Operation>,
    /// The session as it was when the statement began, with the statement's own settings.
    pub state: SessionState,
    pub env: Environment,
}

impl Context {
    /// Blocks the statement's thread until the future is done or the statement is stopped.
    pub fn wait<T>(&self, future: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = self.driver.runtime().block_on(self.operation.stop.run_until_cancelled(future));
        outcome.unwrap_or_else(|| Err(Error::cancelled()))
    }
}
