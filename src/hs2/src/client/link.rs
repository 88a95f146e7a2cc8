//! The client's end of each transport.

use anyhow::{Context, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use super::JdbcUrl;
use crate::transport::{Channel, Stream, THRIFT_TYPES, tls};
use crate::wire::sasl;

/// One row can be far larger than a batch is meant to be.
const REPLY_BYTES: usize = i32::MAX as usize;

pub enum Link {
    Binary(Channel),
    Http { url: Box<JdbcUrl>, authorization: String, sender: SendRequest<Full<Bytes>> },
}

impl Link {
    pub async fn open(url: &JdbcUrl, user: &str) -> anyhow::Result<Self> {
        // Hive wants a password even when it checks none.
        let password = url.password.as_deref().unwrap_or("anonymous");
        if url.http {
            let authorization = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
            return Ok(Self::Http { url: url.clone().into(), authorization, sender: http_sender(url).await? });
        }
        let stream = connect(url).await?;
        if url.no_sasl {
            return Ok(Self::Binary(Channel::bare(stream)));
        }
        let mut channel = Channel::framed(stream);
        let response = sasl::message(sasl::OK, format!("\0{user}\0{password}").as_bytes());
        channel.send(&[sasl::message(sasl::START, sasl::PLAIN), response].concat()).await?;
        match channel.negotiation().await.context("the server did not answer the login")? {
            (sasl::COMPLETE, _) => Ok(Self::Binary(channel)),
            (_, reason) => bail!("the server refused the login: {}", String::from_utf8_lossy(&reason)),
        }
    }

    /// Sends the message that `write` appends, and returns the reply.
    pub async fn exchange(&mut self, write: impl FnOnce(&mut Vec<u8>) -> thrift::Result<()>) -> anyhow::Result<Bytes> {
        match self {
            Self::Binary(channel) => {
                let mut call = channel.blank_message();
                write(&mut call)?;
                channel.send_message(call).await?;
                Ok(channel.receive(REPLY_BYTES).await?)
            }
            Self::Http { url, authorization, sender } => {
                let mut call = Vec::new();
                write(&mut call)?;
                if sender.ready().await.is_err() {
                    *sender = http_sender(url).await?;
                }
                let request = Request::post(format!("/{}", url.http_path))
                    .header(HOST, format!("{}:{}", url.host, url.port))
                    .header(CONTENT_TYPE, THRIFT_TYPES[0])
                    .header(AUTHORIZATION, authorization.as_str())
                    .header("X-XSRF-HEADER", "true");
                let (head, body) = sender.send_request(request.body(call.into())?).await?.into_parts();
                let body = body.collect().await?.to_bytes();
                ensure!(head.status.is_success(), "{}: {}", head.status, String::from_utf8_lossy(&body).trim());
                Ok(body)
            }
        }
    }
}

async fn connect(url: &JdbcUrl) -> anyhow::Result<Box<dyn Stream>> {
    let host = url.host.trim_matches(['[', ']']);
    let socket = TcpStream::connect((host, url.port)).await?;
    socket.set_nodelay(true)?;
    if !url.tls {
        return Ok(Box::new(socket));
    }
    let connector = TlsConnector::from(tls::client_config(url.ca.as_deref())?);
    Ok(Box::new(connector.connect(host.to_owned().try_into()?, socket).await?))
}

async fn http_sender(url: &JdbcUrl) -> anyhow::Result<SendRequest<Full<Bytes>>> {
    let (sender, connection) = http1::handshake(TokioIo::new(connect(url).await?)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
