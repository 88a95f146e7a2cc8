//! `jdbc:hive2://host:port/database;option=value?setting=value#variable=value`

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, bail, ensure};
use hyper::http::uri::Authority;

#[derive(Clone, Default)]
pub struct JdbcUrl {
    pub(super) host: String,
    pub(super) port: u16,
    pub user: Option<String>,
    pub password: Option<String>,
    pub(super) no_sasl: bool,
    pub(super) tls: bool,
    pub(super) ca: Option<PathBuf>,
    pub(super) http: bool,
    pub(super) http_path: String,
    /// The keys of OpenSession.
    pub configuration: BTreeMap<String, String>,
}

impl FromStr for JdbcUrl {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        fn split(text: &str, separator: char) -> (&str, &str) {
            text.split_once(separator).unwrap_or((text, ""))
        }
        let pairs = |text| str::split(text, ';').filter(|pair| !pair.is_empty()).map(|pair| split(pair, '='));

        let rest = text.strip_prefix("jdbc:hive2://").context("the URL must start with jdbc:hive2://")?;
        let (rest, variables) = split(rest, '#');
        let (rest, settings) = split(rest, '?');
        let (rest, options) = split(rest, ';');
        let (address, database) = split(rest, '/');

        let mut url = Self::default();
        pairs(options).try_for_each(|(name, value)| url.set_option(name, value))?;
        let authority: Authority = address.parse().with_context(|| format!("'{address}' is not a host and port"))?;
        ensure!(authority.port().is_some() || authority.host() == address, "'{address}' is not a host and port");
        url.host = authority.host().to_owned();
        url.port = authority.port_u16().unwrap_or(10000);
        for (prefix, list) in [("set:hiveconf", settings), ("set:hivevar", variables)] {
            url.configuration.extend(pairs(list).map(|(name, value)| (format!("{prefix}:{name}"), value.to_owned())));
        }
        url.configuration.extend((!database.is_empty()).then(|| ("use:database".into(), database.into())));
        Ok(url)
    }
}

impl JdbcUrl {
    fn set_option(&mut self, name: &str, value: &str) -> anyhow::Result<()> {
        match (name, value.to_ascii_lowercase().as_str()) {
            ("user", _) => self.user = Some(value.into()),
            ("password", _) => self.password = Some(value.into()),
            ("auth", "nosasl") => self.no_sasl = true,
            ("ssl", "true" | "false") => self.tls = value.eq_ignore_ascii_case("true"),
            ("sslRootCert", _) => self.ca = Some(value.into()),
            ("transportMode", "http" | "binary") => self.http = value.eq_ignore_ascii_case("http"),
            ("httpPath", _) => self.http_path = value.trim_start_matches('/').into(),
            ("hive.server2.proxy.user", _) => _ = self.configuration.insert(name.into(), value.into()),
            ("principal", _) => bail!("Not supported by Skep: Kerberos"),
            ("serviceDiscoveryMode", _) => bail!("Not supported by Skep: ZooKeeper discovery"),
            ("sslTrustStore", _) => bail!("Not supported by Skep: Java trust stores; name a PEM file with sslRootCert"),
            _ => bail!("Not supported by Skep: the URL option {name} with this value"),
        }
        Ok(())
    }
}
