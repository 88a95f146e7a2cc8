//! The web port: health checks.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use driver::Driver;
use hs2::Gate;
use tokio::net::TcpListener;
use tower_service::Service;

pub async fn serve(listener: TcpListener, gate: Arc<Gate>, driver: Arc<Driver>) {
    let router = Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready)).with_state(driver);
    gate.accept(listener, move |connection| {
        let router = router.clone();
        hs2::serve_http(connection, move |request| {
            let response = router.clone().call(request);
            async { response.await.unwrap_or_else(|never| match never {}) }
        })
    })
    .await;
}

async fn ready(State(driver): State<Arc<Driver>>) -> (StatusCode, String) {
    match driver.check_serving() {
        Ok(()) => (StatusCode::OK, "ready\n".into()),
        Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{}\n", error.message)),
    }
}
