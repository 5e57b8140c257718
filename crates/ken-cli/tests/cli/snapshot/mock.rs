//! A small cluster on loopback, for the real kubectl to read. It is newer than ken, and behind a path.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use crate::apiserver::are_installed;
use crate::packages::servers::{answer, serve};
use crate::scratch::{Run, Scratch};

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
pub const NAMESPACES: &str = "/api/v1/namespaces";
const PREFIX: &str = "/clusters/test";

pub struct Mock {
    pub scratch: Scratch,
    /// The status and the body for each path. A list is served one item at a time.
    answers: Arc<Mutex<BTreeMap<String, (u16, Json)>>>,
}

impl Mock {
    /// It serves ConfigMaps with a field `colour`, Gangs, Lamps of up to 100 watts, and the Namespaces `default` and
    /// `shop`.
    pub fn start() -> Option<Mock> {
        if !are_installed(&["kubectl"]) {
            return None;
        }
        let mock = Mock { scratch: Scratch::new(&[]), answers: Arc::default() };
        let answers = Arc::clone(&mock.answers);
        let host = serve(move |request| {
            let (status, body) = respond(&answers.lock().unwrap(), &request.target);
            answer(status, &["Content-Type: application/json"], body.to_string())
        });
        let config = json!({
            "contexts": [{"name": "test", "context": {"cluster": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": format!("http://{host}{PREFIX}")}}],
        });
        mock.scratch.write("kubeconfig", config.to_string());

        mock.set("/version", json!({"major": "1", "minor": "99+", "gitVersion": "v1.99.1-test"}));
        mock.serve_groups(&["apps/v1"]);
        mock.serve_kinds("/api/v1", "", &["ConfigMap", "Namespace"]);
        mock.serve_kinds("/apis/apps/v1", "apps", &["Gang"]);
        mock.set(CRDS, json!({"items": [crd("Lamp")]}));
        mock.set(
            NAMESPACES,
            json!({"items": [{"metadata": {"name": "shop"}}, {"metadata": {"name": "default"}}]}),
        );
        Some(mock)
    }

    pub fn set(&self, path: &str, body: Json) {
        self.answers.lock().unwrap().insert(path.to_owned(), (200, body));
    }

    pub fn fail(&self, path: &str, code: u16, reason: &str) {
        let status = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": reason, "code": code});
        self.answers.lock().unwrap().insert(path.to_owned(), (code, status));
    }

    pub fn serve_groups(&self, api_versions: &[&str]) {
        let groups = api_versions.iter().map(|version| json!({"versions": [{"groupVersion": version}]}));
        self.set("/apis", json!({"groups": groups.collect::<Json>()}));
    }

    pub fn snapshot(&self) -> Run {
        self.scratch.ken("snapshot -o snapshot --kubeconfig kubeconfig --context test --offline")
    }

    fn serve_kinds(&self, path: &str, group: &str, kinds: &[&str]) {
        let resource = |kind: &&str| {
            let plural = format!("{}s", kind.to_lowercase());
            json!({"name": plural, "kind": kind, "namespaced": *kind != "Namespace", "verbs": ["create"]})
        };
        let schema = |kind: &&str| {
            let text = json!({"type": "string", "description": "Prose."});
            let map = json!({"type": "object"});
            let fields =
                json!({"apiVersion": text, "kind": text, "colour": text, "metadata": map, "data": map});
            let identity = json!({"group": group, "version": "v1", "kind": kind});
            (
                kind.to_string(),
                json!({"type": "object", "properties": fields, "x-kubernetes-group-version-kind": [identity]}),
            )
        };
        self.set(path, json!({"resources": kinds.iter().map(resource).collect::<Json>()}));
        let schemas: Json = kinds.iter().map(schema).collect();
        self.set(&format!("/openapi/v3{path}"), json!({"components": {"schemas": schemas}}));
    }
}

/// A CRD as a server gives it.
pub fn crd(kind: &str) -> Json {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"type": "object", "properties": {"watts": {"type": "integer", "maximum": 100}}});
    json!({
        "metadata": {"name": format!("{plural}.example.com"), "uid": "1234", "resourceVersion": "56"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}}],
        },
    })
}

fn respond(answers: &BTreeMap<String, (u16, Json)>, target: &str) -> (u16, Json) {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let Some((status, body)) = path.strip_prefix(PREFIX).and_then(|path| answers.get(path)) else {
        return (404, json!({}));
    };
    let Some(items) = body["items"].as_array() else { return (*status, body.clone()) };
    let start = query.split('&').find_map(|pair| pair.strip_prefix("continue=")?.parse().ok()).unwrap_or(0);
    let next = if start + 1 < items.len() { (start + 1).to_string() } else { String::new() };
    (
        200,
        json!({"metadata": {"continue": next}, "items": items.iter().skip(start).take(1).collect::<Vec<_>>()}),
    )
}
