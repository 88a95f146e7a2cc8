//! How a command gets its session. Even an embedded driver is reached through the protocol, so all three ways agree.

use std::sync::Arc;
use std::time::Duration;

use driver::Driver;
use hs2::client::{Client, JdbcUrl};
use hs2::{LoginConfig, Logins, Service};

use crate::cli::{Preamble, Target};
use crate::config::Config;
use crate::control::{self, Holder};
use crate::users::ask_password;

const PIPE_BYTES: usize = 1 << 20;

pub struct Connection {
    pub client: Client,
    embedded: Option<Arc<Driver>>,
}

impl Connection {
    pub async fn open(target: &Target) -> anyhow::Result<Self> {
        let user = target.user.clone().unwrap_or_else(system_user);
        if let Some(url) = &target.url {
            let mut url: JdbcUrl = url.parse()?;
            url.user.get_or_insert(user);
            let given = url.password.take().or(std::env::var("SKEP_PASSWORD").ok());
            url.password = if target.password { Some(ask_password("Password: ")?) } else { given };
            return Ok(Self { client: Client::connect(&url).await?, embedded: None });
        }
        match control::reach(&Config::load(&target.folder)?).await? {
            Holder::Daemon(stream) => Ok(Self { client: Client::as_owner(stream, &user).await?, embedded: None }),
            Holder::ThisProcess(driver) => {
                let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
                let service = Service::new(driver.clone(), Arc::new(Logins::new(LoginConfig::default())?));
                tokio::spawn(service.serve_owner(theirs));
                Ok(Self { client: Client::as_owner(ours, &user).await?, embedded: Some(driver) })
            }
        }
    }

    /// Waits until an embedded driver has cleared up after its statements.
    pub async fn close(self) {
        // The session ends with its connection anyway.
        _ = self.client.close().await;
        if let Some(driver) = self.embedded {
            driver.drain(Duration::ZERO).await;
        }
    }
}

/// The other server of `import` and `diff`. Its password is apart from Skep's, so that neither is sent the other's.
pub async fn other_server(url: &str) -> anyhow::Result<Client> {
    let mut url: JdbcUrl = url.parse()?;
    url.user.get_or_insert_with(system_user);
    url.password = url.password.take().or(std::env::var("SKEP_OTHER_PASSWORD").ok());
    Client::connect(&url).await
}

fn system_user() -> String {
    std::env::var("USER").unwrap_or_else(|_| "anonymous".into())
}

impl Preamble {
    pub fn statements(&self) -> Vec<String> {
        let settings = self.hiveconf.iter().map(|(name, value)| format!("SET {name}={value}"));
        let variables = self.hivevar.iter().map(|(name, value)| format!("SET hivevar:{name}={value}"));
        settings.chain(variables).chain(self.database.iter().map(|name| format!("USE {}", identifier(name)))).collect()
    }
}

pub fn identifier(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
