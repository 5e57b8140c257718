//! Objects that stay in the server for as long as their updates are tried.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::server::{Resource, Server};

/// A stored object, which is deleted when this is dropped.
pub struct Live<'a> {
    server: &'a Server,
    path: String,
    pub object: Value,
}

impl<'a> Live<'a> {
    /// Applies an object, and brings it to the state in which a cluster would have it. None if it is refused.
    pub fn create(server: &'a Server, resource: Resource<'_>, manifest: &Value) -> Option<Live<'a>> {
        let object = server.answer(resource, manifest, "").ok()?;
        let live = Live { server, path: resource.path_of(manifest), object };
        match manifest["kind"].as_str().unwrap() {
            "PersistentVolumeClaim" => live.bind(),
            "CustomResourceDefinition" => {
                let established = r#""type":"Established","status":"True""#;
                live.wait_until(|| live.read().is_ok_and(|crd| crd.contains(established)));
            }
            _ => {}
        }
        Some(live)
    }

    fn bind(&self) {
        let spec = &self.object["spec"];
        let attributes = spec["volumeAttributesClassName"].as_str().filter(|name| !name.is_empty());
        let status = json!({"status": {
            "phase": "Bound",
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "currentVolumeAttributesClassName": attributes,
        }});
        self.server.send("PATCH", &format!("{}/status", self.path), status.to_string()).unwrap();
    }

    fn read(&self) -> Result<String, String> {
        self.server.send("GET", &self.path, String::new())
    }

    /// No controller runs, so finalizers are taken off here. A request can lose a race with the server itself.
    fn try_to_delete(&self) -> bool {
        let send = |method, path: &str, body: Value| self.server.send(method, path, body.to_string());
        send("DELETE", &self.path, json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"})).ok();
        if self.read().is_err() {
            return true;
        }
        send("PATCH", &self.path, json!({"metadata": {"finalizers": null}})).ok();
        if self.object["kind"] == "Namespace" {
            let namespace = json!({"metadata": {"name": self.object["metadata"]["name"]}});
            send("PUT", &format!("{}/finalize", self.path), namespace).ok();
        }
        self.read().is_err()
    }

    fn wait_until(&self, is_done: impl Fn() -> bool) {
        for _ in 0..1500 {
            if is_done() {
                return;
            }
            thread::sleep(Duration::from_millis(20));
        }
        panic!("{} does not settle", self.object["metadata"]["name"]);
    }
}

impl Drop for Live<'_> {
    fn drop(&mut self) {
        if !thread::panicking() {
            self.wait_until(|| self.try_to_delete());
        }
    }
}
