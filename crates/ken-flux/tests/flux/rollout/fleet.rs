//! A run `app` of many Deployments, a stand-in for the controllers that would run them, and a record of every write.
//!
//! An image that begins with `crash` fails, one with `slow` never becomes ready, and one with `errors` is ready but
//! has a metric `errors` of 1.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde_json::{Value as Json, json};

use super::prometheus::Prometheus;
use crate::harness::{Server, World, condition, text, until};

pub const RUN: &str = "KCLRun/app";

pub struct Fleet<'a> {
    pub world: &'a World,
    size: usize,
    /// The events of the Deployments, the Secrets and the run.
    history: Arc<Mutex<Vec<Json>>>,
}

fn image_of(deployment: &Json) -> String {
    text(&deployment["spec"]["template"]["spec"]["containers"][0]["image"])
}

fn version_of(object: &Json) -> u64 {
    text(&object["metadata"]["resourceVersion"]).parse().unwrap()
}

impl<'a> Fleet<'a> {
    pub fn new(world: &'a World, size: usize, prometheus: Option<Arc<Prometheus>>) -> Fleet<'a> {
        let history = Arc::new(Mutex::new(Vec::new()));
        let (sender, deployments) = channel();
        for kind in ["Deployment", "KCLRun", "Secret"] {
            let history = Arc::downgrade(&history);
            let sender = sender.clone();
            world.server.watch(world.locate(&format!("{kind}/")).0.trim_end_matches('/'), move |event| {
                if kind == "Deployment" && event["type"] != "DELETED" {
                    sender.send(event["object"].clone()).ok();
                }
                history.upgrade().map(|history| history.lock().unwrap().push(event)).is_some()
            });
        }
        let server = world.server.clone();
        let path = world.locate("Deployment/").0;
        let prometheus = prometheus.as_ref().map(Arc::downgrade).unwrap_or_default();
        std::thread::spawn(move || run_deployments(&server, &path, &deployments, &prometheus));
        Fleet { world, size, history }
    }

    /// Makes or changes the run. `rollout` has the fields besides `groupBy`.
    pub fn configure(&self, rollout: &str, more: &str) {
        self.world.run("app", &format!("rollout: {{groupBy: app, {rollout}}}, {more}"));
    }

    /// `image` is a KCL expression, in which `i` counts the services. `more` is a list of further objects.
    pub fn program(&self, image: &str, more: &str) -> String {
        format!(
            "_name = lambda i: int -> str {{ 's' + str(1000 + i)[1:] }}\n\
             items = [{{apiVersion = 'apps/v1', kind = 'Deployment', metadata = {{name = _name(i), labels.app = _name(i)}}\n\
             spec.selector.matchLabels.app = _name(i), spec.template.metadata.labels.app = _name(i)\n\
             spec.template.spec.containers = [{{name = 'main', image = {image}}}]}} for i in range({})] + [{more}]\n",
            self.size
        )
    }

    pub fn publish(&self, image: &str) -> String {
        self.world.publish("app", &self.program(&format!("'{image}'"), ""))
    }

    #[track_caller]
    pub fn deploy(&self, image: &str) {
        self.world.ready("app", &self.publish(image));
    }

    pub fn annotate(&self, verb: &str, value: &str) {
        let annotations = json!({format!("krm.kcl.dev.fluxcd/{verb}-rollout"): value});
        self.world.patch_as("person", RUN, &json!({"metadata": {"annotations": annotations}}));
    }

    pub fn state(&self) -> Json {
        self.world.get(RUN)["status"]["rollout"].clone()
    }

    /// Waits until Ready says all of `parts`, and gives its message.
    #[track_caller]
    pub fn await_message(&self, parts: &[&str]) -> String {
        let message = |run: &Json| text(&condition(run, "Ready")["message"]);
        message(&self.world.await_run("app", |run| parts.iter().all(|part| message(run).contains(part))))
    }

    #[track_caller]
    pub fn await_approval(&self, name: &str, step: usize) -> String {
        self.await_message(&[&format!("Rolling out {name}: step {step} of"), "waits for approval"])
    }

    /// The images in the order of the services, as in `2 new, 8 old`.
    pub fn images(&self) -> String {
        let images: Vec<_> =
            self.world.get("Deployment/")["items"].as_array().unwrap().iter().map(image_of).collect();
        let runs = images.chunk_by(|left, right| left == right);
        runs.map(|run| format!("{} {}", run.len(), run[0])).collect::<Vec<_>>().join(", ")
    }

    pub fn writes(&self) -> usize {
        self.history.lock().unwrap().len()
    }

    /// Whether there are so many writes within a moment. It returns right after the last.
    pub fn await_writes(&self, count: usize) -> bool {
        (0..300).any(|_| {
            std::thread::sleep(Duration::from_millis(1));
            self.writes() >= count
        })
    }

    /// Checks each change of a Deployment so far against the status of that moment, and each new step against the
    /// health of the earlier ones. Gives how many services ever had each image.
    pub fn audit(&self) -> BTreeMap<String, usize> {
        let latest = self.world.versions(&["Deployment", "KCLRun"]);
        let mut events = Vec::new();
        until(|| {
            events.clone_from(&self.history.lock().unwrap());
            let has = |version: &String| {
                events.iter().any(|event| event["object"]["metadata"]["resourceVersion"] == *version)
            };
            latest.values().all(has)
        });
        // One etcd numbers the writes of all kinds.
        events.sort_by_key(|event| version_of(&event["object"]));

        let mut state = Json::Null;
        let mut live: BTreeMap<usize, Json> = BTreeMap::new();
        let mut had: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut good_images: BTreeMap<usize, String> = BTreeMap::new();
        for object in events.iter().map(|event| &event["object"]) {
            let reached = state["reachedServices"].as_u64().unwrap_or_default() as usize;
            if object["kind"] == "KCLRun" {
                let next = &object["status"]["rollout"];
                let is_promoted =
                    next["lastGood"]["id"] == state["candidate"]["id"] && state["candidate"].is_object();
                if is_promoted
                    || next["name"] == state["name"] && next["step"].as_u64() > state["step"].as_u64()
                {
                    for deployment in live.values().take(reached) {
                        let status = &deployment["status"];
                        assert_eq!(
                            status["observedGeneration"], deployment["metadata"]["generation"],
                            "{next}"
                        );
                        assert_eq!(status["readyReplicas"], 1, "{next}");
                    }
                }
                if is_promoted || state.is_null() {
                    good_images =
                        live.iter().map(|(index, deployment)| (*index, image_of(deployment))).collect();
                }
                state = next.clone();
            } else if object["kind"] == "Deployment" {
                let index: usize = text(&object["metadata"]["name"])[1..].parse().unwrap();
                let image = image_of(object);
                let before = live.insert(index, object.clone());
                if before.is_none_or(|before| before["spec"] != object["spec"]) {
                    let may_change =
                        index < reached && !["RolledBack", "Complete"].contains(&&*text(&state["phase"]));
                    let is_allowed = state.is_null() || may_change || good_images[&index] == image;
                    assert!(is_allowed, "service {index} got {image} at {state:#}");
                    had.entry(image).or_default().push(index);
                }
            }
        }
        let count = |services: Vec<usize>| BTreeSet::from_iter(services).len();
        had.into_iter().map(|(image, services)| (image, count(services))).collect()
    }
}

fn run_deployments(server: &Server, path: &str, events: &Receiver<Json>, prometheus: &Weak<Prometheus>) {
    let mut samples = BTreeMap::new();
    while let Ok(first) = events.recv() {
        let is_new = |deployment: &Json| {
            deployment["status"]["observedGeneration"] != deployment["metadata"]["generation"]
        };
        let changed: Vec<_> = [first].into_iter().chain(events.try_iter()).filter(is_new).collect();
        let before = samples.clone();
        for deployment in &changed {
            let name = text(&deployment["metadata"]["name"]);
            let errors = u8::from(image_of(deployment).starts_with("errors"));
            samples.insert(name.clone(), format!("errors{{service=\"{name}\"}} {errors}\n"));
        }
        if let Some(prometheus) = prometheus.upgrade().filter(|_| samples != before) {
            prometheus.expose(&samples.values().cloned().collect::<String>());
        }
        for deployment in &changed {
            let path = format!("{path}{}/status", text(&deployment["metadata"]["name"]));
            server
                .send(
                    "PATCH",
                    &path,
                    "application/merge-patch+json",
                    &json!({"status": status_of(deployment)}),
                )
                .ok();
        }
    }
}

fn status_of(deployment: &Json) -> Json {
    let image = image_of(deployment);
    let ready = u8::from(!image.starts_with("crash") && !image.starts_with("slow"));
    let progressing = if image.starts_with("crash") {
        json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"})
    } else {
        json!({"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"})
    };
    json!({
        "observedGeneration": deployment["metadata"]["generation"],
        "replicas": 1,
        "updatedReplicas": 1,
        "readyReplicas": ready,
        "availableReplicas": ready,
        "conditions": [progressing, {"type": "Available", "status": "True"}],
    })
}

/// A KCL expression for a ConfigMap of a service, or of none.
pub fn config_map(name: &str, service: &str, value: &str) -> String {
    let labels = if service.is_empty() { String::new() } else { format!(", labels.app = '{service}'") };
    format!(
        "{{apiVersion = 'v1', kind = 'ConfigMap', metadata = {{name = '{name}'{labels}}}, data.a = '{value}'}},"
    )
}
