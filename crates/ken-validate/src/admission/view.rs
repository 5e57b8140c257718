//! What the expressions of a policy see of a request, and what of it only a cluster knows.

use std::cell::OnceCell;

use ken_object::json::{self, type_of};
use ken_object::{Object, Secrets};
use serde_json::{Value, json};

use super::cluster::Entry;
use super::request::Request;
use crate::Validator;
use crate::custom::cel::policy::{Data, Gap, Inputs};
use crate::defaults::service;

const fn set_by_server(keys: &'static [&'static str]) -> Gap {
    Gap { keys, reason: "it reads a field that the cluster sets" }
}

const fn of_unknown_namespace(keys: &'static [&'static str]) -> Gap {
    Gap { keys, reason: "it reads a Namespace that is neither in the output nor in a snapshot" }
}

const OF_EVERY_OBJECT: [Gap; 7] = [
    set_by_server(&["metadata", "name"]),
    set_by_server(&["metadata", "uid"]),
    set_by_server(&["metadata", "creationTimestamp"]),
    set_by_server(&["metadata", "generation"]),
    set_by_server(&["metadata", "resourceVersion"]),
    set_by_server(&["metadata", "managedFields"]),
    set_by_server(&["status"]),
];
const OF_REQUEST: [Gap; 3] = [
    Gap { keys: &["userInfo"], reason: "it needs the requesting user" },
    Gap { keys: &["options"], reason: "it reads the options of the client that sends the object" },
    set_by_server(&["name"]),
];
const OF_UNKNOWN_NAMESPACE: [Gap; 5] = [
    of_unknown_namespace(&["metadata", "labels"]),
    of_unknown_namespace(&["metadata", "annotations"]),
    of_unknown_namespace(&["metadata", "finalizers"]),
    of_unknown_namespace(&["metadata", "deletionTimestamp"]),
    of_unknown_namespace(&["spec"]),
];

/// The objects of a request in one version of their kind. An object that the request lacks is null.
pub(super) struct View {
    pub object: Value,
    pub old_object: Value,
    attributes: Value,
    inputs: OnceCell<Inputs>,
}

impl View {
    /// The request in the API version `version`. Only the `apiVersion` is converted, so the two versions must have
    /// the same fields.
    pub fn new(request: &Request<'_>, version: &str) -> View {
        let validator = request.validator;
        let in_version = |written: &Value| {
            let mut written = written.clone();
            if !request.group.is_empty() {
                json::set(&mut written, &["apiVersion"], format!("{}/{version}", request.group));
            }
            written
        };
        let written = [request.existing(), request.sent()].map(|object| object.map(in_version));
        // An update keeps the old object's defaults. For a Service or a Job it also invents the values that the
        // server had picked, and a policy must not see those as real.
        let has_stand_ins = matches!(request.group_kind(), ("", "Service") | ("batch", "Job"));
        let stored = match &written {
            [Some(old), Some(new)] if !has_stand_ins => {
                let update = validator.update(&validator.manifest(old), &validator.manifest(new));
                [Some(update.before), Some(update.after)]
            }
            _ => written.each_ref().map(|object| object.as_ref().map(|object| validator.stored(object))),
        };
        let seen = |object: Value| without_placeholders(request.completed(object), validator);
        let [old_object, object] = stored.map(|object| object.map(seen).unwrap_or_default());
        View { object, old_object, attributes: attributes(request, version), inputs: OnceCell::new() }
    }

    /// The inputs of a policy's expressions.
    pub fn inputs(&self, request: &Request<'_>, parameter: Option<&Entry>) -> Inputs {
        let seen = |entry: &Entry| entry.seen.get_or_init(|| data_of(&as_stored(entry, request))).clone();
        let shared = self.inputs.get_or_init(|| Inputs {
            object: data_of(&self.object),
            old_object: data_of(&self.old_object),
            params: Data::NULL,
            request: Data::new(&self.attributes, &OF_REQUEST),
            namespace: match request.cluster().namespace(request.namespace) {
                _ if request.namespace.is_empty() => Data::NULL,
                Some(namespace) => seen(namespace),
                None => unknown_namespace(request.namespace),
            },
        });
        Inputs { params: parameter.map_or(Data::NULL, seen), ..shared.clone() }
    }

    /// The inputs with each secret value masked, and the masked object. Whatever an expression computes from them is
    /// safe to show.
    pub fn masked(&self, request: &Request<'_>, parameter: Option<&Entry>) -> (Inputs, Value) {
        let namespace = request.cluster().namespace(request.namespace);
        let [params, home] = [parameter, namespace].map(|entry| entry.map(|entry| as_stored(entry, request)));
        let seen = [
            self.object.clone(),
            self.old_object.clone(),
            params.unwrap_or_default(),
            home.unwrap_or_default(),
        ];
        let seen = seen.map(Object::without_origins);
        // Secrets are also collected from the written forms, since another field may hold a copy of `stringData`.
        let written = [request.sent(), request.existing(), parameter.map(|entry| &entry.data)];
        let written: Vec<_> = written.into_iter().flatten().cloned().map(Object::without_origins).collect();
        let secrets = Secrets::of(seen.iter().chain(&written));
        let [object, old_object, params, home] = seen.map(|object| secrets.mask(&object.data));

        let plain = self.inputs(request, parameter);
        let inputs = Inputs {
            object: data_of(&object),
            old_object: data_of(&old_object),
            params: data_of(&params),
            namespace: if namespace.is_some() { data_of(&home) } else { plain.namespace },
            request: plain.request,
        };
        (inputs, object)
    }
}

fn as_stored(entry: &Entry, request: &Request<'_>) -> Value {
    let mut stored = request.validator.stored(&entry.data);
    let namespace = request.validator.namespace_of(&entry.data);
    if !namespace.is_empty() {
        json::set(&mut stored, &["metadata", "namespace"], namespace);
    }
    without_placeholders(stored, request.validator)
}

/// Drops the empty values of the fields that the server fills in itself.
fn without_placeholders(mut object: Value, validator: &Validator) -> Value {
    let (api_version, kind) = type_of(&object);
    if validator.custom_schema(api_version, kind).is_none() {
        json::remove(&mut object, &["status"]);
    }
    json::remove(&mut object, &["metadata", "creationTimestamp"]);
    object
}

fn data_of(object: &Value) -> Data {
    let mut gaps = OF_EVERY_OBJECT.to_vec();
    let spec = &object["spec"];
    match type_of(object) {
        ("v1", "Service") => {
            if service::needs_cluster_ip(spec) {
                gaps.extend([set_by_server(&["spec", "clusterIP"]), set_by_server(&["spec", "clusterIPs"])]);
            }
            if service::needs_node_ports(spec) && spec["allocateLoadBalancerNodePorts"] != false {
                gaps.push(set_by_server(&["spec", "ports", "nodePort"]));
            }
            if spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" {
                gaps.push(set_by_server(&["spec", "healthCheckNodePort"]));
            }
        }
        ("v1", "Pod") => {
            gaps.extend([set_by_server(&["spec", "priority"]), set_by_server(&["spec", "preemptionPolicy"])]);
        }
        ("batch/v1", "Job") => gaps.push(set_by_server(&["spec", "selector"])),
        _ => {}
    }
    Data::new(object, &gaps)
}

fn unknown_namespace(name: &str) -> Data {
    Data::new(&json!({"metadata": {"name": name}}), &[&OF_UNKNOWN_NAMESPACE[..], &OF_EVERY_OBJECT].concat())
}

/// The variable `request`. The server leaves out a name or a namespace that is empty.
fn attributes(request: &Request<'_>, version: &str) -> Value {
    let kind = |version: &str| json!({"group": request.group, "version": version, "kind": request.kind});
    let resource =
        |version: &str| json!({"group": request.group, "version": version, "resource": request.resource()});
    let mut attributes = json!({
        "kind": kind(version),
        "resource": resource(version),
        "requestKind": kind(request.version),
        "requestResource": resource(request.version),
        "operation": request.verb(),
        "dryRun": false,
    });
    for (key, text) in [("name", request.name()), ("namespace", request.namespace_in_path())] {
        if !text.is_empty() {
            json::set(&mut attributes, &[key], text);
        }
    }
    attributes
}
