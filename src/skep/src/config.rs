//! The configuration: defaults, then a TOML file, then `SKEP_*` variables, then flags. conf/skep.toml explains each key.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use bytesize::ByteSize;
use common::Settings;
use common::settings::session::TRANSFORM;
use config::{Environment, File, FileFormat, Value, ValueKind};
use driver::DriverConfig;
use hs2::{LoginConfig, TlsConfig};
use serde::Deserialize;

use crate::cli::{Folder, ServeArguments};
use crate::logging::LogFormat;

/// Less than this cannot hold a few batches.
const MIN_MEMORY: ByteSize = ByteSize::mb(16);
/// Other `SKEP_*` variables belong to scripts and to other commands.
const KEYS: [&str; 16] = [
    "data_dir",
    "warehouse",
    "allow_path",
    "memory_limit",
    "threads",
    "host",
    "port",
    "web_port",
    "web_url",
    "allow_insecure",
    "max_connections",
    "login_timeout_seconds",
    "drain_seconds",
    "log_format",
    "tls",
    "logins",
];
const LISTS: [&str; 3] = ["allow_path", "logins.admins", "logins.read_only"];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data_dir: PathBuf,
    warehouse: Option<PathBuf>,
    allow_path: Vec<PathBuf>,
    memory_limit: Option<String>,
    threads: Option<NonZeroUsize>,
    pub host: IpAddr,
    pub port: u16,
    pub web_port: u16,
    pub web_url: Option<String>,
    pub allow_insecure: bool,
    pub max_connections: u32,
    pub login_timeout_seconds: u32,
    pub drain_seconds: u32,
    pub log_format: LogFormat,
    pub tls: Option<TlsConfig>,
    pub logins: LoginConfig,
    settings: BTreeMap<String, Value>,
    #[serde(skip)]
    hiveconf: Vec<(String, String)>,
    #[serde(skip)]
    file: Option<PathBuf>,
}

impl Default for Config {
    fn default() -> Self {
        let data_home = std::env::var_os("XDG_DATA_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let data_home = data_home.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        Self {
            data_dir: data_home.unwrap_or_default().join("skep"),
            warehouse: None,
            allow_path: Vec::new(),
            memory_limit: None,
            threads: None,
            host: Ipv4Addr::LOCALHOST.into(),
            port: 10000,
            web_port: 10002,
            web_url: None,
            allow_insecure: false,
            max_connections: 4096,
            login_timeout_seconds: 30,
            drain_seconds: 30,
            log_format: LogFormat::Text,
            tls: None,
            logins: LoginConfig::default(),
            settings: BTreeMap::new(),
            hiveconf: Vec::new(),
            file: None,
        }
    }
}

impl Config {
    pub fn load(folder: &Folder) -> anyhow::Result<Self> {
        let mut sources = config::Config::builder();
        if let Some(path) = &folder.config {
            let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
            sources = sources.add_source(File::from_str(&text, FileFormat::Toml));
        }
        let merged = sources.add_source(environment()).build().and_then(config::Config::try_deserialize);
        let mut config: Self = merged.map_err(|error| anyhow!("bad configuration: {error}"))?;
        config.file = folder.config.clone();
        config.data_dir = folder.data_dir.clone().unwrap_or(config.data_dir);
        config.logins.password_file =
            config.logins.password_file.clone().or(Some(config.password_file()).filter(|it| it.exists()));
        Ok(config)
    }

    pub fn for_serving(flags: ServeArguments) -> anyhow::Result<Self> {
        let config = Self::load(&flags.folder)?;
        Ok(Self {
            host: flags.host.unwrap_or(config.host),
            port: flags.port.unwrap_or(config.port),
            web_port: flags.web_port.unwrap_or(config.web_port),
            allow_path: [config.allow_path, flags.allow_path].concat(),
            memory_limit: flags.memory_limit.or(config.memory_limit),
            threads: flags.threads.or(config.threads),
            log_format: flags.log_format.unwrap_or(config.log_format),
            allow_insecure: flags.allow_insecure || config.allow_insecure,
            hiveconf: flags.hiveconf,
            ..config
        })
    }

    /// Where `skep user` writes.
    pub fn password_file(&self) -> PathBuf {
        self.logins.password_file.clone().unwrap_or_else(|| self.data_dir.join("passwords"))
    }

    pub fn driver(&self) -> anyhow::Result<DriverConfig> {
        let mut assignments = Vec::new();
        for (name, value) in &self.settings {
            flatten(name, value, &mut assignments)?;
        }
        let mut settings = Settings::default();
        for (name, value) in assignments.iter().chain(&self.hiveconf) {
            refuse_hive_server_setting(name, value)?;
            settings.set(name, value)?;
        }
        let secrets = self.file.iter().chain(self.logins.files()).chain(self.tls.iter().flat_map(TlsConfig::files));
        Ok(DriverConfig {
            data_dir: self.data_dir.clone(),
            warehouse: self.warehouse.clone(),
            allowed_paths: self.allow_path.clone(),
            denied_paths: secrets.cloned().collect(),
            memory_limit: self.memory_limit()?,
            threads: self.threads.map_or_else(std::thread::available_parallelism, Ok)?.get(),
            settings,
        })
    }

    /// A driver inside a user's own command has that user's rights: it reaches any file, and runs scripts.
    pub fn embedded_driver(&self) -> anyhow::Result<DriverConfig> {
        let mut driver = DriverConfig { allowed_paths: vec!["/".into()], ..self.driver()? };
        if driver.settings.explicit(&TRANSFORM).is_none() {
            driver.settings.set(TRANSFORM.definition.name, "true")?;
        }
        Ok(driver)
    }

    fn memory_limit(&self) -> anyhow::Result<u64> {
        let Some(text) = &self.memory_limit else { return Ok(available_memory() / 2) };
        let size: ByteSize =
            text.parse().map_err(|_| anyhow!("the memory limit '{text}' is not a size such as 256MB"))?;
        ensure!(size >= MIN_MEMORY, "the memory limit '{text}' is below {}", MIN_MEMORY.display().si());
        Ok(size.as_u64())
    }
}

fn environment() -> Environment {
    let is_key = |name: &str| {
        let key = name.strip_prefix("SKEP_").and_then(|rest| rest.split("__").next());
        key.is_some_and(|key| KEYS.iter().any(|known| known.eq_ignore_ascii_case(key)))
    };
    let variables =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let source =
        Environment::with_prefix("SKEP").prefix_separator("_").separator("__").try_parsing(true).list_separator(",");
    let source = LISTS.into_iter().fold(source, Environment::with_list_parse_key);
    source.source(Some(variables.filter(|(name, _)| is_key(name)).collect()))
}

/// TOML reads an unquoted `hive.exec.parallel` as nested tables.
fn flatten(name: &str, value: &Value, out: &mut Vec<(String, String)>) -> anyhow::Result<()> {
    if let ValueKind::Table(table) = &value.kind {
        return table.iter().try_for_each(|(key, value)| flatten(&format!("{name}.{key}"), value, out));
    }
    out.push((name.to_owned(), value.clone().into_string().with_context(|| format!("the setting {name}"))?));
    Ok(())
}

/// Unknown settings are kept without effect, but whoever sets these believes that the server is protected, or is
/// somewhere else.
fn refuse_hive_server_setting(name: &str, value: &str) -> anyhow::Result<()> {
    let value = value.trim().to_ascii_lowercase();
    let refusal = match (name, value.as_str()) {
        (_, "false" | "none" | "nosasl") => return Ok(()),
        ("hive.server2.authentication", "kerberos") => "Not supported by Skep: Kerberos",
        ("hive.server2.support.dynamic.service.discovery", _) => "Not supported by Skep: ZooKeeper discovery",
        ("hive.security.authorization.enabled", _) => "Not supported by Skep: SQL authorization",
        ("hive.server2.authentication", _) => "logins are set up under [logins] in the configuration file",
        ("hive.server2.use.SSL", _) => "TLS is set up under [tls] in the configuration file",
        ("hive.server2.thrift.port" | "hive.server2.thrift.http.port", _) => "use --port",
        ("hive.server2.thrift.bind.host", _) => "use --host",
        ("hive.server2.webui.port", _) => "use --web-port",
        ("hive.metastore.warehouse.dir", _) => "use `warehouse` in the configuration file",
        ("hive.metastore.uris", _) => "Not supported by Skep: a remote metastore; `skep import` copies a catalog",
        _ => return Ok(()),
    };
    Err(anyhow!("{name}: {refusal}"))
}

/// The machine's memory, or the container's if that is less.
fn available_memory() -> u64 {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let groups = read("/proc/self/cgroup");
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or_default();
    let limits = [&format!("/sys/fs/cgroup{own_group}/memory.max"), "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let machine = rustix::system::sysinfo();
    limits
        .iter()
        .filter_map(|path| read(path).trim().parse().ok())
        .fold(machine.totalram * u64::from(machine.mem_unit), u64::min)
}
