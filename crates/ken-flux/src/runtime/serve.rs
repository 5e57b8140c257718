//! The endpoints for Prometheus, for the kubelet's probes, and for those who download artifacts.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tracing::info;

use super::instance;
use super::metrics::Metrics;
use crate::flags::Flags;
use crate::publish::Storage;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// What is served at one address.
#[derive(Clone)]
pub enum Site {
    Metrics(Arc<Metrics>),
    Probes,
    Artifacts(Arc<Storage>),
}

/// Serves `site`. As in Go, `:8080` means every interface and `0` none.
pub async fn start(flag: &str, address: &str, site: Site) -> Result<(), String> {
    if !["", "0"].contains(&address) {
        accept(listen(flag, address).await?.0, site);
    }
    Ok(())
}

/// Opens the storage of `--storage-path`, or else one in `scratch`, and serves it.
pub async fn artifacts(flags: &Flags, scratch: &Path) -> Result<Arc<Storage>, String> {
    let (listener, bound) = listen("--storage-addr", &flags.storage_addr).await?;
    let host = match &flags.storage_adv_addr {
        Some(host) => host.clone(),
        None if bound.ip().is_unspecified() => format!("{}:{}", instance(), bound.port()),
        None => bound.to_string(),
    };
    let root = flags.storage_path.clone().unwrap_or_else(|| scratch.join("published"));
    let storage = Arc::new(Storage::open(root, &host, flags)?);
    accept(listener, Site::Artifacts(storage.clone()));
    Ok(storage)
}

async fn listen(flag: &str, address: &str) -> Result<(TcpListener, SocketAddr), String> {
    let bound = match address {
        _ if !address.starts_with(':') => TcpListener::bind(address).await,
        port => match TcpListener::bind(format!("[::]{port}")).await {
            Ok(listener) => Ok(listener),
            Err(_) => TcpListener::bind(format!("0.0.0.0{port}")).await,
        },
    };
    let cannot = |error| format!("cannot listen on {address}, the {flag}: {error}");
    let listener = bound.map_err(cannot)?;
    let bound = listener.local_addr().map_err(cannot)?;
    info!(flag, address = %bound, "listening");
    Ok((listener, bound))
}

fn accept(listener: TcpListener, site: Site) {
    tokio::spawn(async move {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let site = site.clone();
            let service = service_fn(move |request: Request<_>| {
                respond(request.uri().path().to_owned(), site.clone()).map(Ok::<_, Infallible>)
            });
            // The timer ends connections that send nothing.
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .serve_connection(TokioIo::new(stream), service);
            tokio::spawn(connection);
        }
    });
}

async fn respond(path: String, site: Site) -> Response<Full<Bytes>> {
    let found = match (path.as_str(), site) {
        ("/metrics", Site::Metrics(metrics)) => Some((OPEN_METRICS, metrics.encode().into_bytes())),
        // A replica that waits for the lease is ready too, or no rollout could finish.
        ("/healthz" | "/readyz", Site::Probes) => Some(("text/plain", "ok".into())),
        (path, Site::Artifacts(storage)) => {
            storage.read(path).await.map(|archive| ("application/gzip", archive))
        }
        _ => None,
    };
    let code = if found.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
    let (kind, body) = found.unwrap_or(("text/plain", "not found".into()));
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
