//! The web port: the page, the JSON that it draws from, metrics and health checks.
//!
//! The page's files are constants, and its script puts data into the document only as text. All but the health checks
//! pass the same gate as the SQL port.

mod api;
mod metrics;
mod stages;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Extension, Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{MethodRouter, get, post};
use driver::{Driver, Role};
use hs2::Gate;
use jiff::Timestamp;
pub use metrics::counting_layer;
use tokio::net::TcpListener;
use tower_service::Service;

const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

struct Site {
    driver: Arc<Driver>,
    gate: Arc<Gate>,
    started: Timestamp,
}

/// Who is looking.
#[derive(Clone)]
struct Viewer {
    user: Option<String>,
    address: SocketAddr,
    is_admin: bool,
}

impl Viewer {
    fn may_manage(&self, user: &str) -> bool {
        self.is_admin || self.user.as_deref() == Some(user)
    }
}

pub async fn serve(listener: TcpListener, gate: Arc<Gate>, driver: Arc<Driver>) {
    let router = router(Arc::new(Site { driver, gate: gate.clone(), started: Timestamp::now() }));
    gate.accept(listener, move |connection| {
        let (router, address) = (router.clone(), connection.address);
        hs2::serve_http(connection, move |mut request| {
            request.extensions_mut().insert(address);
            let response = router.clone().call(request);
            async { response.await.unwrap_or_else(|never| match never {}) }
        })
    })
    .await;
}

fn router(site: Arc<Site>) -> Router {
    let page = || asset("text/html; charset=utf-8", include_str!("assets/index.html"));
    let script = |text| asset("text/javascript; charset=utf-8", text);
    Router::new()
        .route("/", page())
        .route("/sessions", page())
        .route("/tables", page())
        .route("/query/{id}", page())
        .route("/assets/style.css", asset("text/css; charset=utf-8", include_str!("assets/style.css")))
        .route("/assets/icon.svg", asset("image/svg+xml", include_str!("assets/icon.svg")))
        .route("/assets/app.js", script(include_str!("assets/app.js")))
        .route("/assets/elements.js", script(include_str!("assets/elements.js")))
        .route("/assets/query.js", script(include_str!("assets/query.js")))
        .route("/api/queries", get(api::queries))
        .route("/api/query/{id}", get(api::query))
        .route("/api/query/{id}/kill", post(api::kill))
        .route("/api/sessions", get(api::sessions))
        .route("/api/tables", get(api::tables))
        .route("/metrics", get(metrics::render))
        .layer(middleware::from_fn_with_state(site.clone(), admit))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .with_state(site)
}

fn asset(content_type: &'static str, text: &'static str) -> MethodRouter<Arc<Site>> {
    get(async move || ([(CONTENT_TYPE, content_type)], text))
}

async fn admit(
    State(site): State<Arc<Site>>,
    Extension(address): Extension<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let user = match site.gate.admit(request.headers(), address.ip()).await {
        Ok(user) => user,
        Err(refusal) => return refusal.response(),
    };
    let is_admin = site.gate.logins.role(user.as_deref().unwrap_or_default()) == Role::Admin;
    request.extensions_mut().insert(Viewer { user, address, is_admin });
    let mut response = next.run(request).await;
    for (name, value) in
        [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")]
    {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

async fn ready(State(site): State<Arc<Site>>) -> (StatusCode, &'static str) {
    match site.driver.check_serving() {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "not ready\n"),
    }
}
