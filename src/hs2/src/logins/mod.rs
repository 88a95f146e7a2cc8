//! Who a client is, and what it may do. The SQL port and the web page ask the same [`Logins`].

mod jwt;
mod ldap;
mod password_file;
mod throttle;

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::ensure;
use base64::prelude::{BASE64_STANDARD, Engine};
use driver::Role;
use hyper::HeaderMap;
use hyper::header::AUTHORIZATION;
use serde::Deserialize;

use self::jwt::{Jwt, JwtConfig};
use self::ldap::{Ldap, LdapConfig};
pub use self::password_file::PasswordFile;
use self::throttle::{Attempts, Throttle};
use crate::limits;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoginConfig {
    pub password_file: Option<PathBuf>,
    ldap: Option<LdapConfig>,
    jwt: Option<JwtConfig>,
    admins: Vec<String>,
    read_only: Vec<String>,
    /// For each user who may act as others: their names, or `*` for all but the administrators.
    proxy: BTreeMap<String, Vec<String>>,
}

impl LoginConfig {
    /// The files that decide who gets in, which SQL must never reach.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let ldap = self.ldap.iter().flat_map(|ldap| &ldap.ca);
        self.password_file.iter().chain(ldap).chain(self.jwt.iter().map(|jwt| &jwt.keys))
    }
}

/// Why a login failed, in words that the client may read.
#[derive(Debug)]
pub struct Refusal(pub String);

pub struct Logins {
    config: LoginConfig,
    passwords: Option<PasswordFile>,
    ldap: Option<Ldap>,
    jwt: Option<Jwt>,
    throttle: Throttle,
}

impl Logins {
    pub fn new(config: LoginConfig) -> anyhow::Result<Self> {
        let logins = Self {
            passwords: config.password_file.clone().map(PasswordFile::new),
            ldap: config.ldap.as_ref().map(Ldap::new).transpose()?,
            jwt: config.jwt.as_ref().map(Jwt::new).transpose()?,
            throttle: Throttle::new(),
            config,
        };
        if let Some(passwords) = &logins.passwords {
            passwords.read()?;
        }
        let LoginConfig { admins, read_only, proxy, .. } = &logins.config;
        ensure!(
            logins.required() || admins.is_empty() && read_only.is_empty() && proxy.is_empty(),
            "logins.admins, logins.read_only and logins.proxy need a login method: without one, anybody can give any name"
        );
        Ok(logins)
    }

    pub fn required(&self) -> bool {
        self.passwords.is_some() || self.ldap.is_some() || self.jwt.is_some()
    }

    pub fn role(&self, user: &str) -> Role {
        let is_user = |name: &String| name == user;
        if !self.required() || self.config.admins.iter().any(is_user) {
            Role::Admin
        } else if self.config.read_only.iter().any(|name| name == "*" || name.eq_ignore_ascii_case(user)) {
            Role::ReadOnly
        } else {
            Role::Writer
        }
    }

    pub fn may_act_as(&self, user: &str, other: &str) -> bool {
        let covers = |name: &String| name == other || name == "*" && self.role(other) != Role::Admin;
        !self.required() || user == other || self.config.proxy.get(user).is_some_and(|names| names.iter().any(covers))
    }

    /// Checks a password against each method in turn, and returns the user's name.
    pub async fn with_password(&self, user: &str, password: &str, address: IpAddr) -> Result<String, Refusal> {
        check_name(user)?;
        if !self.required() {
            return Ok(user.to_owned());
        }
        let mut attempts = self.throttle.turn(address, user).await;
        let cause = match self.check_password(user, password, &mut attempts).await {
            Ok(Some(name)) => return Ok(name),
            Ok(None) => "wrong user name or password".to_owned(),
            Err(error) => format!("{error:#}"),
        };
        tracing::warn!(target: "audit", event = "login failed", user, %address, cause);
        attempts.fail().await;
        Err(Refusal("Error validating the login".into()))
    }

    /// Checks an HTTP request's `Authorization`. Without logins a request need not name a user.
    pub async fn with_headers(&self, headers: &HeaderMap, address: IpAddr) -> Result<Option<String>, Refusal> {
        let authorization = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (scheme, credentials) = authorization.split_once(' ').unwrap_or_default();
        match (scheme.to_ascii_lowercase().as_str(), &self.jwt) {
            ("basic", _) => {
                let text = BASE64_STANDARD.decode(credentials.trim()).ok().and_then(|it| String::from_utf8(it).ok());
                let (user, password) = text.as_deref().and_then(|text| text.split_once(':')).unwrap_or_default();
                self.with_password(user, password, address).await.map(Some)
            }
            ("bearer", Some(jwt)) => self.with_token(jwt, credentials.trim(), address).await.map(Some),
            ("negotiate", _) => Err(Refusal("Not supported by Skep: Kerberos".into())),
            _ if self.required() => Err(Refusal("This server needs a login".into())),
            _ => Ok(None),
        }
    }

    async fn with_token(&self, jwt: &Jwt, token: &str, address: IpAddr) -> Result<String, Refusal> {
        match jwt.subject(token) {
            Ok(user) => check_name(&user).map(|()| user),
            Err(error) => {
                tracing::warn!(target: "audit", event = "login failed", %address, cause = format!("{error:#}"));
                // A signature cannot be guessed, so the delay need not grow.
                tokio::time::sleep(throttle::FIRST_DELAY).await;
                Err(Refusal("Error validating the token".into()))
            }
        }
    }

    async fn check_password(
        &self,
        user: &str,
        password: &str,
        attempts: &mut Attempts,
    ) -> anyhow::Result<Option<String>> {
        // To an LDAP server an empty password or name asks for an anonymous bind, which succeeds.
        if password.is_empty() || user.trim().is_empty() {
            return Ok(None);
        }
        let local = self.passwords.as_ref().map(PasswordFile::read).transpose()?.unwrap_or_default();
        let stored = local.get(user).cloned();
        let proof = self.throttle.proof(password, stored.as_deref());
        let remembered = attempts.remembers(&proof);
        let (name, valid) = match &self.ldap {
            Some(ldap) if stored.is_none() => {
                // A name in the password file belongs to it alone, so that no directory entry takes over a local user.
                let name = Ldap::canonical(user);
                let valid = !local.contains_key(&name) && (remembered || ldap.bind(&name, password).await?);
                (name, valid)
            }
            _ => (user.to_owned(), remembered || password_file::verify(stored, password.to_owned()).await?),
        };
        if valid {
            attempts.succeed(proof);
        }
        Ok(valid.then_some(name))
    }
}

/// User names end up in logs, listings and the catalog.
pub fn check_name(user: &str) -> Result<(), Refusal> {
    if user.len() > limits::USER_NAME_BYTES || user.contains(char::is_control) {
        return Err(Refusal(format!(
            "A user name has at most {} bytes and no control characters",
            limits::USER_NAME_BYTES
        )));
    }
    Ok(())
}
