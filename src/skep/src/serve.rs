//! The daemon, from its first check to its drain.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use driver::{Driver, Role};
use hs2::{Gate, GateConfig, Service};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::cli::ServeArguments;
use crate::config::Config;
use crate::{allocator, control, logging, web};

const BACKLOG: u32 = 4096;

pub async fn run(arguments: ServeArguments) -> anyhow::Result<()> {
    let sample = arguments.sample;
    let mut config = Config::for_serving(arguments)?;
    let driver_config = config.driver()?;
    let gate = Arc::new(gate(&mut config)?);
    logging::start(Some(config.log_format), &config.data_dir);
    allow_all_descriptors();
    allocator::tune(driver_config.memory_limit);
    tokio::spawn(allocator::release_regularly());

    let mut signals = Signals::new()?;
    let driver = Driver::open(driver_config)?;
    let sql_listener = listen(SocketAddr::new(config.host, config.port), "--port")?;
    let web_listener = listen(SocketAddr::new(config.host, config.web_port), "--web-port")?;
    let (scheme, options) = if gate.tls.is_some() { ("https", ";ssl=true") } else { ("http", "") };
    let web_url = config.web_url.clone().unwrap_or(format!("{scheme}://{}", public_address(&web_listener)?));
    let database = if sample { "sample" } else { "default" };
    let jdbc_url = format!("jdbc:hive2://{}/{database}{options}", public_address(&sql_listener)?);
    driver.set_tracking_url(format!("{}/query/", web_url.trim_end_matches('/')));
    if sample {
        create_sample(&driver).await.context("cannot create the sample database")?;
    }

    let service = Service::new(driver.clone(), gate.logins.clone());
    let _socket = control::listen(&config.data_dir, driver.clone(), service.clone())?;
    tokio::spawn(web::serve(web_listener, gate.clone(), driver.clone()));
    let sql_gate = gate.clone();
    let accepting = tokio::spawn(
        gate.clone().accept(sql_listener, move |connection| service.clone().serve(sql_gate.clone(), connection)),
    );
    tracing::info!(data_dir = %config.data_dir.display(), logins = gate.logins.required(), "Skep {} is ready", env!("CARGO_PKG_VERSION"));
    _ = writeln!(std::io::stdout(), "JDBC URL: {jdbc_url}\nWeb page: {web_url}");

    signals.until_stop(&gate).await;
    accepting.abort();
    tracing::info!(
        "Draining: running statements have {} s to end; a second signal cancels them now",
        config.drain_seconds
    );
    tokio::select! {
        () = driver.drain(Duration::from_secs(config.drain_seconds.into())) => {}
        () = signals.until_stop(&gate) => driver.drain(Duration::ZERO).await,
    }
    tracing::info!("Stopped");
    Ok(())
}

fn gate(config: &mut Config) -> anyhow::Result<Gate> {
    let gate = Gate::new(GateConfig {
        address: config.host,
        tls: config.tls.take(),
        logins: std::mem::take(&mut config.logins),
        max_connections: config.max_connections as usize,
        login_timeout: Duration::from_secs(config.login_timeout_seconds.into()),
    })?;
    ensure!(
        config.host.is_loopback() || config.allow_insecure || gate.logins.required() && gate.tls.is_some(),
        "listening on {} needs a login method and TLS (see docs/security.md), or else --allow-insecure",
        config.host
    );
    Ok(gate)
}

fn listen(address: SocketAddr, flag: &str) -> anyhow::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket
        .bind(address)
        .and_then(|()| socket.listen(BACKLOG))
        .with_context(|| format!("cannot listen on {address} ({flag})"))
}

fn public_address(listener: &TcpListener) -> anyhow::Result<String> {
    let address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        return Ok(format!("{}:{}", rustix::system::uname().nodename().to_string_lossy(), address.port()));
    }
    Ok(address.to_string())
}

/// The usual soft limit, 1024, is less than the connections alone may need.
fn allow_all_descriptors() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::warn!(%error, "Cannot raise the limit on open files");
    }
}

async fn create_sample(driver: &Arc<Driver>) -> common::Result<()> {
    let session = driver.open_session("skep", "local", Role::Admin)?;
    for statement in hiveql::split_statements(include_str!("sample.sql")) {
        session.execute(statement.text, &[], None).await?.wait().await.error().map_or(Ok(()), Err)?;
    }
    session.close();
    Ok(())
}

struct Signals {
    terminate: Signal,
    interrupt: Signal,
    hangup: Signal,
}

impl Signals {
    fn new() -> std::io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
            hangup: signal(SignalKind::hangup())?,
        })
    }

    /// Reloads the certificate at each SIGHUP on the way.
    async fn until_stop(&mut self, gate: &Gate) {
        loop {
            tokio::select! {
                _ = self.terminate.recv() => return,
                _ = self.interrupt.recv() => return,
                _ = self.hangup.recv() => match gate.tls.as_ref().map(|tls| tls.reload()) {
                    Some(Ok(())) => tracing::info!("Reloaded the TLS certificate"),
                    Some(Err(error)) => tracing::error!("Keeping the old TLS certificate: {error:#}"),
                    None => {}
                },
            }
        }
    }
}
