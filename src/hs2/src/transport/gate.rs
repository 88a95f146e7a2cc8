//! What stands before both ports: the limit on connections, TLS, and the logins.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{HOST, HeaderValue, ORIGIN, WWW_AUTHENTICATE};
use hyper::http::uri::Authority;
use hyper::{HeaderMap, Response, StatusCode};
use tokio::io::BufReader;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::tls::{Tls, TlsConfig};
use super::{Stream, TLS_HANDSHAKE};
use crate::logins::{LoginConfig, Logins};

/// Connections beyond the limit that are kept just long enough to be told why. Any more are dropped.
const REFUSALS: usize = 64;
const REFUSAL_TIME: Duration = Duration::from_secs(2);

pub struct GateConfig {
    pub address: IpAddr,
    pub tls: Option<TlsConfig>,
    pub logins: LoginConfig,
    pub max_connections: usize,
    pub login_timeout: Duration,
}

pub struct Gate {
    pub logins: Arc<Logins>,
    pub tls: Option<Tls>,
    loopback: bool,
    max_connections: usize,
    slots: Arc<Semaphore>,
    login_timeout: Duration,
}

/// An accepted connection, past its TLS handshake if it began with one.
pub struct Connection {
    pub(super) stream: BufReader<Box<dyn Stream>>,
    pub address: SocketAddr,
    pub(super) login_deadline: Instant,
    /// Why it cannot be served. The client can be told only in its own protocol, so that is left to the transport.
    pub(super) refusal: Option<String>,
}

pub struct HttpRefusal(pub StatusCode, pub String);

impl Gate {
    pub fn new(config: GateConfig) -> anyhow::Result<Self> {
        Ok(Self {
            logins: Arc::new(Logins::new(config.logins)?),
            tls: config.tls.map(Tls::new).transpose()?,
            loopback: config.address.is_loopback(),
            max_connections: config.max_connections,
            slots: Arc::new(Semaphore::new(config.max_connections + REFUSALS)),
            login_timeout: config.login_timeout,
        })
    }

    pub fn open_connections(&self) -> usize {
        self.max_connections + REFUSALS - self.slots.available_permits()
    }

    /// Hands each connection to `serve`, on a task of its own, until this future is dropped.
    pub async fn accept<F>(
        self: Arc<Self>,
        listener: TcpListener,
        serve: impl Fn(Connection) -> F + Clone + Send + 'static,
    ) where
        F: Future<Output = io::Result<()>> + Send,
    {
        loop {
            let (socket, address) = match listener.accept().await {
                Ok(accepted) => accepted,
                Err(error) => {
                    // Usually a lack of descriptors, which only time can cure.
                    tracing::warn!(%error, "Cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let Ok(slot) = self.slots.clone().try_acquire_owned() else { continue };
            let (gate, serve, full) = (self.clone(), serve.clone(), self.open_connections() > self.max_connections);
            tokio::spawn(async move {
                let outcome = async move {
                    let connection = gate.open(socket, address, full).await?;
                    serve(connection).await
                };
                match outcome.await {
                    Err(error) if !is_hangup(&error) => tracing::warn!(%address, %error, "Closed a connection"),
                    _ => {}
                }
                drop(slot);
            });
        }
    }

    async fn open(&self, socket: TcpStream, address: SocketAddr, full: bool) -> io::Result<Connection> {
        socket.set_nodelay(true)?;
        // Finds clients that vanished without a word, so that their sessions end.
        let keepalive = socket2::TcpKeepalive::new().with_time(Duration::from_secs(300));
        socket2::SockRef::from(&socket).set_tcp_keepalive(&keepalive)?;

        let login_deadline = Instant::now() + if full { REFUSAL_TIME } else { self.login_timeout };
        let mut first = [0];
        timeout_at(login_deadline, socket.peek(&mut first)).await??;
        let (stream, refusal): (Box<dyn Stream>, _) = match (&self.tls, first == [TLS_HANDSHAKE]) {
            (Some(tls), true) => (Box::new(timeout_at(login_deadline, tls.acceptor().accept(socket)).await??), None),
            (Some(_), false) => (Box::new(socket), Some("This server needs TLS (in a JDBC URL, ssl=true)".to_owned())),
            (None, true) => return Err(io::Error::other("the client asks for TLS, but the server has no certificate")),
            (None, false) => (Box::new(socket), None),
        };
        let refusal = refusal
            .or(full.then(|| format!("The server has reached its limit of {} connections", self.max_connections)));
        Ok(Connection { stream: BufReader::new(stream), address, login_deadline, refusal })
    }

    /// Lets an HTTP request in, and returns the user that it names.
    ///
    /// Any site can make a browser send requests to loopback. The browser then names that site in `Origin`, or in
    /// `Host` if the site has pointed its own name at us.
    pub async fn admit(&self, headers: &HeaderMap, address: IpAddr) -> Result<Option<String>, HttpRefusal> {
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let forbidden = |reason: &str| Err(HttpRefusal(StatusCode::FORBIDDEN, reason.into()));
        if self.loopback && !self.logins.required() && !is_loopback_name(host) {
            return forbidden("Without logins, the Host header must name a loopback address");
        }
        let is_ours =
            |origin: &HeaderValue| origin.to_str().is_ok_and(|it| it.split_once("://").is_some_and(|it| it.1 == host));
        if !headers.get(ORIGIN).is_none_or(is_ours) {
            return forbidden("Requests from other sites are refused");
        }
        self.logins
            .with_headers(headers, address)
            .await
            .map_err(|refusal| HttpRefusal(StatusCode::UNAUTHORIZED, refusal.0))
    }
}

impl HttpRefusal {
    pub fn response<B: From<String>>(self) -> Response<B> {
        let mut response = Response::new(format!("{}\n", self.1).into());
        *response.status_mut() = self.0;
        let headers = response.headers_mut();
        headers.insert(hyper::header::CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
        if self.0 == StatusCode::UNAUTHORIZED {
            headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static(r#"Basic realm="Skep", charset="UTF-8""#));
        }
        response
    }
}

fn is_loopback_name(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

fn is_hangup(error: &io::Error) -> bool {
    use io::ErrorKind::*;
    matches!(error.kind(), UnexpectedEof | ConnectionReset | BrokenPipe)
}
