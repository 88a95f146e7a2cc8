//! The calls that open, describe and close a session.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use common::settings::server::{CLOSE_ON_DISCONNECT, FETCH_SIZE, PRODUCT_NAME, PRODUCT_VERSION};
use driver::{Role, Session};
use parking_lot::Mutex;
use tcli::*;

use super::handles::OpenSession;
use super::{Caller, Failure, Service, success};
use crate::logins::check_name;

const PROXY_USER: &str = "hive.server2.proxy.user";
const NULLS_LAST: &str = "hive.default.nulls.last";
/// JDBC before Hive 4 sends this fetch size whenever its user has chosen none.
const UNCHOSEN_FETCH_SIZE: &str = "1000";
const MAX_NAME_LENGTH: i64 = 128;

/// Closes a connection's sessions when it is dropped.
pub struct OwnedSessions<'a> {
    service: &'a Service,
    sessions: Arc<Mutex<Vec<Weak<OpenSession>>>>,
}

impl Drop for OwnedSessions<'_> {
    fn drop(&mut self) {
        let sessions = std::mem::take(&mut *self.sessions.lock());
        let closing =
            sessions.iter().filter_map(Weak::upgrade).filter(|it| it.session.settings().get(&CLOSE_ON_DISCONNECT));
        closing.for_each(|open| self.service.handles.close_session(&open));
    }
}

impl Service {
    pub(crate) fn own_sessions<'a>(&'a self, caller: &mut Caller) -> OwnedSessions<'a> {
        OwnedSessions { service: self, sessions: caller.sessions.insert(Arc::default()).clone() }
    }

    pub(super) fn open_session(
        &self,
        caller: &Caller,
        request: OpenSessionRequest,
    ) -> Result<OpenSessionReply, Failure> {
        let failed = |error| Failure::while_doing("Failed to open new session", error);
        let mut keys = request.configuration.unwrap_or_default();
        let proxy = keys.remove(PROXY_USER).or(keys.remove(&format!("set:hiveconf:{PROXY_USER}")));
        let (user, role) = self.identify(caller, request.user, caller.acts_as.clone().or(proxy))?;
        let address = caller.address.map_or_else(|| "local".into(), |address| address.to_string());
        let session = self.driver.open_session(&user, &address, role).map_err(failed)?;
        configure(&session, &keys).inspect_err(|_| session.close()).map_err(failed)?;

        let settings = session.settings();
        let configuration = BTreeMap::from([
            (FETCH_SIZE.definition.name.to_owned(), settings.get(&FETCH_SIZE).clamp(1, i32::MAX.into()).to_string()),
            (NULLS_LAST.to_owned(), settings.text(NULLS_LAST).unwrap_or("true").to_owned()),
        ]);
        let version = request.version.clamp(ProtocolVersion::V1, ProtocolVersion::V11);
        Ok(OpenSessionReply::new(success(), version, self.handles.add_session(caller, session, version), configuration))
    }

    /// The name in the request counts only where the transport has none, which logins never allow.
    fn identify(
        &self,
        caller: &Caller,
        claimed: Option<String>,
        proxy: Option<String>,
    ) -> Result<(String, Role), Failure> {
        let is_named = |name: &String| !name.is_empty();
        let login = caller.user.clone().or(claimed).filter(is_named).unwrap_or_else(|| "anonymous".into());
        let user = proxy.filter(is_named).unwrap_or_else(|| login.clone());
        check_name(&user).map_err(|refusal| Failure::new(refusal.0))?;
        let Some(address) = caller.address else { return Ok((user, Role::Admin)) };
        if user != login {
            let allowed = self.logins.may_act_as(&login, &user);
            tracing::info!(target: "audit", event = "proxy", user = login, acts_as = user, %address, allowed);
            if !allowed {
                return Err(Failure::new(format!("Failed to validate proxy privilege of {login} for {user}")));
            }
        }
        let role = if self.logins.role(&login) == Role::ReadOnly { Role::ReadOnly } else { self.logins.role(&user) };
        Ok((user, role))
    }

    pub(super) fn close_session(&self, caller: &Caller, request: SessionRequest) -> Result<StatusReply, Failure> {
        self.handles.close_session(&*self.handles.session(caller, &request.session)?);
        Ok(StatusReply::new(success()))
    }

    pub(super) fn info(&self, caller: &Caller, request: InfoRequest) -> Result<InfoReply, Failure> {
        let settings = self.handles.session(caller, &request.session)?.session.settings();
        let value = match request.info_type {
            InfoType::SERVER_NAME => InfoValue::Text("Hive".into()),
            InfoType::DBMS_NAME => InfoValue::Text(settings.get(&PRODUCT_NAME)),
            InfoType::DBMS_VERSION => InfoValue::Text(settings.get(&PRODUCT_VERSION)),
            InfoType::MAX_COLUMN_NAME_LENGTH | InfoType::MAX_SCHEMA_NAME_LENGTH | InfoType::MAX_TABLE_NAME_LENGTH => {
                InfoValue::Length(MAX_NAME_LENGTH)
            }
            InfoType::KEYWORDS => InfoValue::Text(hiveql::KEYWORDS.join(",").to_uppercase()),
            InfoType(other) => return Err(Failure::new(format!("Unrecognized GetInfoType value: {other}"))),
        };
        Ok(InfoReply::new(success(), value))
    }

    /// Connection pools and IDEs name themselves with this call, and give up if it fails.
    pub(super) fn set_client_info(&self, caller: &Caller, request: ClientInfoRequest) -> Result<StatusReply, Failure> {
        let session = &self.handles.session(caller, &request.session)?.session;
        if let Some(application) = request.configuration.unwrap_or_default().get("ApplicationName") {
            let application = driver::one_line(application);
            tracing::info!(target: "audit", event = "client info", user = session.user, address = session.address, application);
        }
        Ok(StatusReply::new(success()))
    }
}

fn configure(session: &Session, keys: &BTreeMap<String, String>) -> common::Result<()> {
    keys.iter().try_for_each(|(key, value)| match key.strip_prefix("set:").unwrap_or(key) {
        "use:database" => session.use_database(value),
        name if name.strip_prefix("hiveconf:") == Some(FETCH_SIZE.definition.name) && value == UNCHOSEN_FETCH_SIZE => {
            Ok(())
        }
        name => session.set(name, value),
    })
}
