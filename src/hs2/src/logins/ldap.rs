//! Logs users in by binding to a directory as them, always over TLS.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use ldap3::{LdapConnAsync, LdapConnSettings, dn_escape};
use serde::Deserialize;

use crate::transport::tls;

const TIMEOUT: Duration = Duration::from_secs(10);
const INVALID_CREDENTIALS: u32 = 49;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LdapConfig {
    /// `ldaps://`, or `ldap://` for StartTLS.
    url: String,
    /// With `{user}` in place of the name.
    user_dn: String,
    /// The authorities to trust in place of the system's.
    pub ca: Option<PathBuf>,
}

pub struct Ldap {
    url: String,
    user_dn: String,
    tls: std::sync::Arc<rustls::ClientConfig>,
}

impl Ldap {
    pub fn new(config: &LdapConfig) -> anyhow::Result<Self> {
        let LdapConfig { url, user_dn, ca } = config;
        ensure!(
            url.starts_with("ldaps://") || url.starts_with("ldap://"),
            "logins.ldap.url must start with ldaps:// or ldap://"
        );
        ensure!(user_dn.contains("{user}"), "logins.ldap.user_dn must contain {{user}}");
        Ok(Self { url: url.clone(), user_dn: user_dn.clone(), tls: tls::client_config(ca.as_deref())? })
    }

    /// A directory ignores case and extra spaces. One spelling for each entry keeps a user from shedding a role.
    pub fn canonical(user: &str) -> String {
        user.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
    }

    pub async fn bind(&self, user: &str, password: &str) -> anyhow::Result<bool> {
        // Directories also fold look-alike characters, in ways that differ from one to the next.
        ensure!(user.is_ascii(), "an LDAP user name must be ASCII");
        let bind = async {
            let settings =
                LdapConnSettings::new().set_config(self.tls.clone()).set_starttls(self.url.starts_with("ldap:"));
            let (connection, mut ldap) = LdapConnAsync::with_settings(settings, &self.url).await?;
            tokio::spawn(connection.drive());
            let result = ldap.simple_bind(&self.user_dn.replace("{user}", &dn_escape(user)), password).await?;
            _ = ldap.unbind().await;
            if result.rc == INVALID_CREDENTIALS { Ok(false) } else { result.success().map(|_| true) }
        };
        let outcome = tokio::time::timeout(TIMEOUT, bind).await.with_context(|| format!("{} is silent", self.url))?;
        outcome.with_context(|| format!("cannot bind to {}", self.url))
    }
}
