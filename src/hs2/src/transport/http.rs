//! HTTP: one Thrift message in each POST, at any path. Sessions do not belong to a connection here.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};

use super::{Connection, Gate, HttpRefusal};
use crate::limits;
use crate::service::{Caller, Service};

/// No form on a web page can send these types, and no script without the server's consent.
pub const THRIFT_TYPES: [&str; 2] = ["application/x-thrift", "application/vnd.apache.thrift.binary"];

/// Serves requests with `answer`. A connection is closed if its first request fails or misses the login deadline.
pub async fn serve_http<B, F>(connection: Connection, answer: impl Fn(Request<Incoming>) -> F) -> io::Result<()>
where
    B: Body<Error: Into<Box<dyn std::error::Error + Send + Sync>>> + From<String> + 'static,
    F: Future<Output = Response<B>>,
{
    let Connection { stream, login_deadline, refusal, .. } = connection;
    let (admitted, refusal) = (&AtomicBool::new(false), &refusal);
    let service = service_fn(|request| {
        let response = answer(request);
        async move {
            // A first call can outlast the deadline, so it counts as admitted while it runs.
            let before = admitted.swap(true, Ordering::Relaxed);
            let mut response = match refusal {
                Some(reason) => HttpRefusal(StatusCode::SERVICE_UNAVAILABLE, reason.clone()).response(),
                None => response.await,
            };
            if !before && !response.status().is_success() {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            Ok::<_, Infallible>(response)
        }
    });
    let expired = async {
        tokio::time::sleep_until(login_deadline).await;
        if admitted.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    };
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(limits::HTTP_IDLE).max_header_size(limits::LOGIN_BYTES);
    tokio::select! {
        served = builder.serve_connection(TokioIo::new(stream), service) => match served {
            Err(error) if error.is_parse() => Err(io::Error::other(error)),
            _ => Ok(()),
        },
        () = expired => Ok(()),
    }
}

pub async fn serve_thrift(service: Arc<Service>, gate: Arc<Gate>, connection: Connection) -> io::Result<()> {
    let (service, gate, address) = (&*service, &*gate, connection.address);
    serve_http(connection, |request| async move {
        answer(service, gate, address, request).await.unwrap_or_else(HttpRefusal::response)
    })
    .await
}

async fn answer(
    service: &Service,
    gate: &Gate,
    address: SocketAddr,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, HttpRefusal> {
    let (head, mut body) = request.into_parts();
    let user = match check(&head, &body) {
        Ok(()) => gate.admit(&head.headers, address.ip()).await,
        Err(refusal) => Err(refusal),
    };
    if user.is_err() {
        // Clients read the answer only once they have sent everything.
        _ = tokio::time::timeout(limits::LINGER, async { while let Some(Ok(_)) = body.frame().await {} }).await;
    }
    let mut caller = Caller::remote(address, user?);
    let parameters = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
    caller.acts_as = parameters.filter(|(name, _)| name == "doAs").map(|(_, user)| user.into_owned()).next();

    let bad_request = |error: String| HttpRefusal(StatusCode::BAD_REQUEST, error);
    let call =
        Limited::new(body, limits::MESSAGE_BYTES).collect().await.map_err(|error| bad_request(error.to_string()))?;
    let mut reply = Vec::new();
    service.call(&caller, &call.to_bytes(), &mut reply).await.map_err(|error| bad_request(error.to_string()))?;
    let mut response = Response::new(reply.into());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(THRIFT_TYPES[0]));
    Ok(response)
}

fn check(head: &hyper::http::request::Parts, body: &Incoming) -> Result<(), HttpRefusal> {
    let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let (status, reason) = if head.method != Method::POST {
        (StatusCode::METHOD_NOT_ALLOWED, "This is Skep's SQL port; the web page has a port of its own".into())
    } else if !THRIFT_TYPES.iter().any(|thrift| content_type.starts_with(thrift)) {
        (StatusCode::UNSUPPORTED_MEDIA_TYPE, format!("The content type must be {}", THRIFT_TYPES[0]))
    } else if body.size_hint().lower() > limits::MESSAGE_BYTES as u64 {
        (StatusCode::PAYLOAD_TOO_LARGE, limits::too_large(limits::MESSAGE_BYTES).to_string())
    } else {
        return Ok(());
    };
    Err(HttpRefusal(status, reason))
}
