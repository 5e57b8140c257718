//! Prometheus metrics.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tokio::net::TcpListener;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The function's metrics, and the registry that serves them.
pub struct Metrics {
    registry: Registry,
    successes: Counter,
    failures: Counter,
    durations: Histogram,
    pub program_loads: Counter,
    pub downloads: Counter,
    pub busy_workers: Gauge,
}

impl Metrics {
    pub fn new() -> Metrics {
        let mut registry = Registry::with_prefix("ken_crossplane");
        let requests = Family::<[(&str, &str); 1], Counter>::default();
        let [successes, failures] =
            ["success", "fatal"].map(|result| requests.get_or_create(&[("result", result)]).clone());
        let durations = Histogram::new(exponential_buckets(0.0005, 2.0, 17));
        let program_loads = Counter::default();
        let downloads = Counter::default();
        let busy_workers = Gauge::default();
        registry.register("requests", "Calls of RunFunction", requests);
        registry.register("request_duration_seconds", "The time from request to response", durations.clone());
        let loads = "Times that a worker needed a program's files, to compile it or for the file module";
        registry.register("program_loads", loads, program_loads.clone());
        registry.register("downloads", "Sources and packages that were downloaded", downloads.clone());
        registry.register("busy_workers", "Evaluations under way", busy_workers.clone());
        Metrics { registry, successes, failures, durations, program_loads, downloads, busy_workers }
    }

    pub fn count_request(&self, is_fatal: bool, seconds: f64) {
        if is_fatal { &self.failures } else { &self.successes }.inc();
        self.durations.observe(seconds);
    }

    /// Serves `/metrics` for ever.
    pub async fn serve(self: Arc<Metrics>, listener: TcpListener) {
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                // Out of descriptors, most likely.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let metrics = Arc::clone(&self);
            let service = hyper::service::service_fn(move |request| {
                std::future::ready(Ok::<_, Infallible>(metrics.page(request.uri().path())))
            });
            let mut server = hyper::server::conn::http1::Builder::new();
            tokio::spawn(server.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
        }
    }

    fn page(&self, path: &str) -> Response<Full<Bytes>> {
        let mut text = String::new();
        if path != "/metrics" || prometheus_client::encoding::text::encode(&mut text, &self.registry).is_err()
        {
            let mut response = Response::new("the metrics are at /metrics\n".into());
            *response.status_mut() = StatusCode::NOT_FOUND;
            return response;
        }
        let mut response = Response::new(text.into());
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(OPEN_METRICS));
        response
    }
}
