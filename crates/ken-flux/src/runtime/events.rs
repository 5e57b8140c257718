//! Reports what happened to a run: in the log, in a Kubernetes Event, and to notification-controller.
//!
//! The Events are built here, and not by kube's `Recorder`, because they carry Flux's annotations, such as the
//! revision.

use std::time::Duration;

use reqwest::{StatusCode, Url};
use serde_json::{Map, Value as Json, json};
use tokio::sync::mpsc;
use tracing::{error, info, warn};

use super::{instance, random};
use crate::api::reason::RECONCILIATION_SUCCEEDED;
use crate::api::{API_VERSION, GROUP, Key, Kind, Run, Status, timestamp};
use crate::cluster::{Cluster, Path, Write, describe};

/// The name by which flux-kcl-controller reports.
const REPORTER: &str = "flux-kcl-controller";
/// A run's annotations with this prefix go along as metadata.
const FORWARDED: &str = "event.toolkit.fluxcd.io/";
const QUEUE_LENGTH: usize = 1000;
const ATTEMPTS: u32 = 4;
const POST_TIMEOUT: Duration = Duration::from_secs(5);

/// How serious an event is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Info,
    /// Kubernetes shows it as it shows an error. Flux's notifications have no such level, so there it is `info`.
    Warning,
    Error,
}

/// Something that happened to a run.
pub struct Event<'a> {
    pub severity: Severity,
    pub reason: &'a str,
    pub message: &'a str,
}

/// Delivers events to all three destinations.
pub struct Events {
    cluster: Cluster,
    kind: Kind,
    instance: String,
    /// A queue, so that a notification-controller that is down holds up no reconcile.
    outbox: Option<mpsc::Sender<String>>,
}

impl Events {
    /// Starts the delivery to the notification-controller at `address`, if there is one.
    pub fn new(cluster: Cluster, kind: Kind, http: reqwest::Client, address: Option<Url>) -> Events {
        let outbox = address.map(|address| {
            let (outbox, queue) = mpsc::channel(QUEUE_LENGTH);
            tokio::spawn(deliver(queue, http, address));
            outbox
        });
        Events { cluster, kind, instance: instance(), outbox }
    }

    /// Reports an event of `run`. A failed delivery is only logged.
    pub async fn emit(&self, run: &Run, status: &Status, Event { severity, reason, message }: Event<'_>) {
        let namespace = run.metadata.namespace.as_str();
        let name = run.metadata.name.as_str();
        let revision = &status.last_attempted_revision;
        let digest = &status.last_attempted_revision_digest;
        match severity {
            Severity::Info => info!(namespace, name, reason, revision, digest, "{message}"),
            Severity::Warning => warn!(namespace, name, reason, revision, digest, "{message}"),
            Severity::Error => error!(namespace, name, reason, revision, digest, "{message}"),
        }

        let forwarded = run.metadata.annotations.iter().filter(|(key, _)| key.starts_with(FORWARDED));
        let mut metadata: Map<_, _> =
            forwarded.map(|(key, value)| (key.clone(), value.as_str().into())).collect();
        let ends_reconcile = (reason == RECONCILIATION_SUCCEEDED).then(|| "update".to_owned());
        for (key, value) in [("revision", revision), ("digest", digest), ("commit_status", &ends_reconcile)] {
            metadata.extend(value.as_deref().map(|value| (format!("{GROUP}/{key}"), Json::from(value))));
        }
        let now = timestamp();
        let uid = &run.metadata.uid;
        let subject = json!({"apiVersion": API_VERSION, "kind": self.kind.name(), "namespace": namespace, "name": name, "uid": uid});

        if let Some(outbox) = &self.outbox {
            let notification = json!({
                "involvedObject": subject,
                "severity": if severity == Severity::Error { "error" } else { "info" },
                "timestamp": now,
                "message": message,
                "reason": reason,
                "metadata": metadata,
                "reportingController": REPORTER,
                "reportingInstance": self.instance,
            });
            if outbox.try_send(notification.to_string()).is_err() {
                warn!(namespace, name, "dropped a notification, as too many are waiting");
            }
        }

        let stem = name[..name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
        let key = Key::new(namespace, &format!("{stem}.{:016x}", random()));
        let event = json!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": key.name, "annotations": metadata},
            "involvedObject": subject,
            "type": if severity == Severity::Info { "Normal" } else { "Warning" },
            "reason": reason,
            "message": message,
            "source": {"component": REPORTER},
            "reportingComponent": REPORTER,
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        });
        let create = async { self.cluster.create(&Path::core("events", &key)?, &event, Write::Real).await };
        if let Err(error) = create.await {
            warn!(namespace, name, "cannot record an Event: {error}");
        }
    }

    /// Waits a little for the notifications that are still queued.
    pub async fn flush(&self) {
        if let Some(outbox) = &self.outbox {
            // The empty item is taken only once all before it have been delivered.
            let drained = async {
                outbox.send(String::new()).await.ok();
                outbox.reserve_many(QUEUE_LENGTH).await.ok();
            };
            tokio::time::timeout(POST_TIMEOUT, drained).await.ok();
        }
    }
}

async fn deliver(mut queue: mpsc::Receiver<String>, http: reqwest::Client, address: Url) {
    while let Some(body) = queue.recv().await {
        if body.is_empty() {
            continue;
        }
        for attempt in 1..=ATTEMPTS {
            let request = http.post(address.clone()).header("Content-Type", "application/json");
            let sent = request.body(body.clone()).timeout(POST_TIMEOUT).send().await;
            let Err(error) = sent.and_then(reqwest::Response::error_for_status) else { break };
            match error.status() {
                // notification-controller answers a duplicate with this status.
                Some(StatusCode::TOO_MANY_REQUESTS) => break,
                code if attempt == ATTEMPTS || code.is_some_and(|code| code.is_client_error()) => {
                    warn!("cannot notify --events-addr: {}", describe(&error.without_url()));
                    break;
                }
                _ => tokio::time::sleep(Duration::from_secs(attempt.into())).await,
            }
        }
    }
}
