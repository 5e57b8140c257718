//! The endpoints for Prometheus and for the kubelet's probes.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tracing::info;

use super::metrics::Metrics;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves `/metrics` if given them, and otherwise the probes. As in Go, `:8080` means every interface and `0`
/// none.
pub async fn start(flag: &str, address: &str, metrics: Option<Arc<Metrics>>) -> Result<(), String> {
    let bound = match address {
        "" | "0" => return Ok(()),
        _ if !address.starts_with(':') => TcpListener::bind(address).await,
        port => match TcpListener::bind(format!("[::]{port}")).await {
            Ok(listener) => Ok(listener),
            Err(_) => TcpListener::bind(format!("0.0.0.0{port}")).await,
        },
    };
    let cannot = |error| format!("cannot listen on {address}, the {flag}: {error}");
    let listener = bound.map_err(cannot)?;
    info!(flag, address = %listener.local_addr().map_err(cannot)?, "listening");
    tokio::spawn(async move {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let metrics = metrics.clone();
            let service = service_fn(move |request: Request<_>| {
                std::future::ready(Ok::<_, Infallible>(respond(request.uri().path(), metrics.as_deref())))
            });
            // The timer ends connections that send nothing.
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .serve_connection(TokioIo::new(stream), service);
            tokio::spawn(connection);
        }
    });
    Ok(())
}

fn respond(path: &str, metrics: Option<&Metrics>) -> Response<Full<Bytes>> {
    let (code, kind, body) = match (path, metrics) {
        ("/metrics", Some(metrics)) => (StatusCode::OK, OPEN_METRICS, metrics.encode()),
        // A replica that waits for the lease is ready too, or no rollout could finish.
        ("/healthz" | "/readyz", None) => (StatusCode::OK, "text/plain", "ok".to_owned()),
        _ => (StatusCode::NOT_FOUND, "text/plain", "not found".to_owned()),
    };
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
