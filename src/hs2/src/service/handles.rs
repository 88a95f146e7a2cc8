//! The sessions and operations that clients hold handles to.
//!
//! A handle works on any connection, but only with its secret and, where logins are on, only for the user who got it.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use common::{Error, Field};
use driver::{Operation, Session, State};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;
use tcli::{HandleId, OperationHandle, OperationType, ProtocolVersion, SessionHandle};
use uuid::Uuid;

use super::cursor::Cursor;
use super::{Caller, Failure};
use crate::limits;

/// How often the handles of whatever the driver has closed for being idle are dropped.
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

pub struct OpenSession {
    pub session: Arc<Session>,
    pub version: ProtocolVersion,
    /// Who logged in; with a proxy, not the session's user.
    login: Option<String>,
    secret: [u8; 16],
    /// Its open operations that the driver does not know of, and so cannot limit; oldest first.
    listings: Mutex<VecDeque<Uuid>>,
}

pub struct OpenOperation {
    pub owner: Arc<OpenSession>,
    pub work: Work,
    pub rows: tokio::sync::Mutex<Cursor>,
    pub log_position: Mutex<usize>,
    secret: [u8; 16],
}

pub enum Work {
    Statement(Arc<Operation>),
    /// The answer to a catalog call, whose rows are in the cursor from the start.
    Listing(Vec<Field>),
    /// A statement that did not compile, whose client is to hear so when it polls.
    Refused(Error),
}

impl OpenOperation {
    pub fn statement(&self) -> Option<&Arc<Operation>> {
        match &self.work {
            Work::Statement(operation) => Some(operation),
            Work::Listing(_) | Work::Refused(_) => None,
        }
    }

    pub fn fields(&self) -> Option<&[Field]> {
        match &self.work {
            Work::Statement(operation) => operation.schema(),
            Work::Listing(fields) => Some(fields),
            Work::Refused(_) => None,
        }
    }

    /// Waits for a statement to end.
    pub async fn outcome(&self) -> State {
        match &self.work {
            Work::Statement(operation) => operation.wait().await,
            Work::Listing(_) => State::Finished,
            Work::Refused(error) => State::Failed(error.clone()),
        }
    }

    fn is_closed(&self) -> bool {
        self.owner.session.is_closed() || self.statement().is_some_and(|operation| operation.is_closed())
    }
}

#[derive(Default)]
pub struct Handles {
    check_logins: bool,
    sessions: Mutex<HashMap<Uuid, Arc<OpenSession>>>,
    operations: Mutex<HashMap<Uuid, Arc<OpenOperation>>>,
}

impl Handles {
    pub fn new(check_logins: bool) -> Arc<Self> {
        let handles = Arc::new(Self { check_logins, ..Self::default() });
        let weak = Arc::downgrade(&handles);
        tokio::spawn(async move {
            while weak.upgrade().inspect(|handles| handles.sweep()).is_some() {
                tokio::time::sleep(SWEEP_INTERVAL).await;
            }
        });
        handles
    }

    pub fn add_session(&self, caller: &Caller, session: Arc<Session>, version: ProtocolVersion) -> SessionHandle {
        let (id, secret, login) = (session.id, rand::random(), caller.user.clone());
        let open = Arc::new(OpenSession { session, version, login, secret, listings: Mutex::default() });
        if let Some(sessions) = &caller.sessions {
            let mut sessions = sessions.lock();
            sessions.retain(|session| session.strong_count() > 0);
            sessions.push(Arc::downgrade(&open));
        }
        self.sessions.lock().insert(id, open);
        SessionHandle::new(HandleId::new(id.into(), secret.into()))
    }

    pub fn session(&self, caller: &Caller, handle: &SessionHandle) -> Result<Arc<OpenSession>, Failure> {
        let id = guid(&handle.id);
        let found = self.sessions.lock().get(&id).cloned();
        let valid = found.filter(|it| !it.session.is_closed() && self.opens(caller, &handle.id, &it.secret, it));
        // Hue looks for these words, and then opens a new session.
        valid.inspect(|it| it.session.touch()).ok_or_else(|| Failure::new(format!("Invalid SessionHandle: {id}")))
    }

    pub fn close_session(&self, open: &OpenSession) {
        open.session.close();
        self.sessions.lock().remove(&open.session.id);
        self.operations.lock().retain(|_, operation| !std::ptr::eq(&*operation.owner, open));
    }

    pub fn add_operation(
        &self,
        owner: Arc<OpenSession>,
        ty: OperationType,
        work: Work,
        rows: Cursor,
    ) -> OperationHandle {
        let (id, secret) = (Uuid::from_bytes(rand::random()), rand::random());
        let operation = OpenOperation { owner, work, rows: rows.into(), log_position: Mutex::default(), secret };
        let handle =
            OperationHandle::new(HandleId::new(id.into(), secret.into()), ty, operation.fields().is_some(), None);
        let mut operations = self.operations.lock();
        if operation.statement().is_none() {
            let mut listings = operation.owner.listings.lock();
            listings.retain(|id| operations.contains_key(id));
            listings.push_back(id);
            if listings.len() > limits::OPEN_LISTINGS {
                operations.remove(&listings[0]);
            }
        }
        operations.insert(id, Arc::new(operation));
        handle
    }

    pub fn operation(&self, caller: &Caller, handle: &OperationHandle) -> Result<Arc<OpenOperation>, Failure> {
        let id = guid(&handle.id);
        let found = self.operations.lock().get(&id).cloned();
        let valid = found.filter(|it| !it.is_closed() && self.opens(caller, &handle.id, &it.secret, &it.owner));
        let open = valid.ok_or_else(|| Failure::new(format!("Invalid OperationHandle: {id}")))?;
        open.statement().map_or_else(|| open.owner.session.touch(), |operation| operation.touch());
        Ok(open)
    }

    pub fn remove_operation(&self, handle: &OperationHandle) {
        self.operations.lock().remove(&guid(&handle.id));
    }

    fn opens(&self, caller: &Caller, id: &HandleId, secret: &[u8], owner: &OpenSession) -> bool {
        bool::from(id.secret.ct_eq(secret)) && (!self.check_logins || caller.user == owner.login)
    }

    fn sweep(&self) {
        self.operations.lock().retain(|_, operation| !operation.is_closed());
        self.sessions.lock().retain(|_, open| !open.session.is_closed());
    }
}

fn guid(id: &HandleId) -> Uuid {
    Uuid::from_slice(&id.guid).unwrap_or_default()
}
