//! LimitRanges: the defaults and bounds of a namespace for the resources of containers, pods and claims.

use std::collections::BTreeSet;

use ken_object::json::{self, entries, list, name, text};
use ken_source::{FieldPath, Step};
use serde_json::Value;

use super::Operation;
use super::cluster::LIMIT_RANGE;
use super::request::Request;
use super::workload::{self, PodSource};
use crate::defaults::edit::{fill_each, items_mut};
use crate::defaults::pod::peak;
use crate::gates::Gate;
use crate::syntax::quantity::Quantity;
use crate::{Fault, Report, codes};

const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

/// One item of a LimitRange, with its defaults.
struct Limit {
    range: String,
    item: Value,
}

/// How much of one resource something requests, or is limited to.
struct Amount {
    /// None if no field sets the amount.
    quantity: Option<Quantity>,
    /// The written form of the amount, or of one term if the amount is a sum.
    notation: String,
    path: FieldPath,
}

/// The request and the limit of a container, a pod or a claim, for one resource.
struct Usage {
    request: Amount,
    /// None for a claim, whose limits mean nothing.
    limit: Option<Amount>,
}

pub(super) fn check(request: &Request<'_>, report: &mut Report) {
    let source = PodSource::of(request);
    let claims = workload::claims(request);
    if source.is_none() && claims.is_empty() {
        return;
    }
    let limits = limits(request);
    if limits.is_empty() {
        return;
    }
    // An existing Pod's resources cannot change, so the server checks only new Pods.
    let is_new =
        |source: &PodSource| source.is_template() || matches!(request.operation, Operation::Create(_));
    if let Some(source) = source.filter(is_new) {
        let faults = check_pod(request, &source.pod(request.namespace), &limits);
        report.faults.extend(faults.into_iter().map(|fault| source.adopt(fault)));
    }
    for path in claims {
        let requests = path.join("spec").join("resources").join("requests");
        for limit in limits.iter().filter(|limit| limit.is_for("PersistentVolumeClaim")) {
            report.faults.extend(limit.check(|resource| Usage {
                request: Amount::at(request.operation.object(), requests.clone().join(resource)),
                limit: None,
            }));
        }
    }
}

/// Gives each container of a stored Pod the namespace's default requests and limits for what it does not set.
/// As on the server, an annotation then says what was added.
pub(super) fn fill_defaults(request: &Request<'_>, pod: &mut Value) {
    let limits = limits(request);
    if limits.is_empty() {
        return;
    }
    let plain = pod["spec"].clone();
    fill(pod, &limits);
    let mut additions = Vec::new();
    for (key, noun) in [("containers", "container"), ("initContainers", "init container")] {
        for (before, after) in list(&plain[key]).iter().zip(list(&pod["spec"][key])) {
            for (side, amount) in [("requests", "request"), ("limits", "limit")] {
                let resources = entries(&after["resources"][side]).map(|(resource, _)| resource.as_str());
                let mut added: Vec<_> =
                    resources.filter(|resource| before["resources"][side][resource].is_null()).collect();
                added.sort_unstable();
                if !added.is_empty() {
                    additions.push(format!(
                        "{} {amount} for {noun} {}",
                        added.join(", "),
                        text(&after["name"])
                    ));
                }
            }
        }
    }
    if !additions.is_empty() {
        let note = format!("LimitRanger plugin set: {}", additions.join("; "));
        json::set(pod, &["metadata", "annotations", "kubernetes.io/limit-ranger"], note);
    }
}

fn fill(pod: &mut Value, limits: &[Limit]) {
    for limit in limits.iter().filter(|limit| limit.is_for("Container")) {
        for key in CONTAINER_LISTS {
            let containers = items_mut(pod, &format!("/spec/{key}")).iter_mut();
            for resources in containers.filter_map(|container| container.get_mut("resources")) {
                fill_each(resources, "limits", &limit.item["default"]);
                fill_each(resources, "requests", &limit.item["defaultRequest"]);
            }
        }
    }
}

fn limits(request: &Request<'_>) -> Vec<Limit> {
    let mut limits = Vec::new();
    for entry in request.cluster().within(LIMIT_RANGE, request.namespace) {
        let range = request.validator.stored(&entry.data);
        let items = list(&range["spec"]["limits"]).iter();
        limits.extend(items.map(|item| Limit { range: name(&range).to_owned(), item: item.clone() }));
    }
    limits
}

fn check_pod(request: &Request<'_>, written: &Value, limits: &[Limit]) -> Vec<Fault> {
    let plain = request.validator.stored(written);
    let mut pod = plain.clone();
    fill(&mut pod, limits);
    let mut faults = if pod == plain { Vec::new() } else { clashes_with_defaults(request, &plain, &pod) };

    let counts_whole_pod = Gate::PodLevelResources.is_on(request.validator.kube_version());
    for limit in limits {
        if limit.is_for("Pod") {
            faults.extend(limit.check(|resource| Usage {
                request: Amount::of_pod(&pod, "requests", resource, counts_whole_pod),
                limit: Some(Amount::of_pod(&pod, "limits", resource, counts_whole_pod)),
            }));
        } else if limit.is_for("Container") {
            for (path, _) in containers(&pod) {
                let amount = |side: &str, resource: &str| {
                    Amount::at(&pod, path.clone().join("resources").join(side).join(resource))
                };
                faults.extend(limit.check(|resource| Usage {
                    request: amount("requests", resource),
                    limit: Some(amount("limits", resource)),
                }));
            }
        }
    }
    faults
}

/// The server validates a Pod after it has added the defaults, so a request above a default limit is refused.
fn clashes_with_defaults(request: &Request<'_>, plain: &Value, filled: &Value) -> Vec<Fault> {
    let is_of_resources = |fault: &Fault| fault.path.steps().contains(&Step::from("resources"));
    let mut faults = request.validator.validate(filled).faults;
    faults.retain(is_of_resources);
    if !faults.is_empty() {
        let earlier: BTreeSet<_> =
            request.validator.validate(plain).faults.into_iter().map(|fault| fault.path).collect();
        faults.retain(|fault| !earlier.contains(&fault.path));
    }
    let explain = |fault: Fault| Fault {
        code: codes::LIMIT_RANGE,
        message: format!("{}, once a LimitRange has added its defaults", fault.message),
        hint: Some("set both the request and the limit".to_owned()),
        ..fault
    };
    faults.into_iter().map(explain).collect()
}

fn containers(pod: &Value) -> impl Iterator<Item = (FieldPath, &Value)> {
    CONTAINER_LISTS.into_iter().flat_map(|key| {
        let containers = list(&pod["spec"][key]).iter().enumerate();
        containers.map(move |(index, container)| (FieldPath::from(["spec", key]).join(index), container))
    })
}

impl Amount {
    fn at(object: &Value, path: FieldPath) -> Amount {
        let written = json::at(object, path.steps()).unwrap_or(&Value::Null);
        Amount { quantity: Quantity::from_json(written), notation: text(written).to_owned(), path }
    }

    /// A pod's amount of a resource: the pod-level value, or else the peak of its containers. `side` is `requests` or
    /// `limits`.
    fn of_pod(pod: &Value, side: &str, resource: &str, counts_whole_pod: bool) -> Amount {
        let own = Amount::at(pod, ["spec", "resources", side, resource].into());
        if counts_whole_pod && matches!(resource, "cpu" | "memory") && own.quantity.is_some() {
            return own;
        }
        let parts = containers(pod)
            .map(|(path, _)| Amount::at(pod, path.join("resources").join(side).join(resource)));
        let Some(largest) = parts.max_by_key(|part| part.quantity) else { return own };
        let amount = |container: &Value| {
            Quantity::from_json(&container["resources"][side][resource]).unwrap_or_default()
        };
        let [init_containers, containers] = CONTAINER_LISTS.map(|key| list(&pod["spec"][key]).iter());
        let total =
            peak(init_containers.map(|container| (container, amount(container))), containers.map(amount));
        Amount { quantity: largest.quantity.and(Some(total)), ..largest }
    }

    fn shown(&self) -> String {
        match self.quantity {
            Some(quantity) => quantity.canonical(&self.notation).unwrap_or_else(|| self.notation.clone()),
            None => "nothing".to_owned(),
        }
    }
}

impl Limit {
    fn is_for(&self, kind: &str) -> bool {
        self.item["type"] == kind
    }

    /// The faults of one container, pod or claim. `usage_of` gives its request and limit for a resource.
    fn check(&self, usage_of: impl Fn(&str) -> Usage) -> Vec<Fault> {
        let mut faults = Vec::new();
        for (resource, bound) in entries(&self.item["min"]) {
            let least = Quantity::from_json(bound).unwrap_or_default();
            let Usage { request, limit } = usage_of(resource);
            let culprit = if request.quantity.is_none_or(|asked| least.exceeds(asked)) {
                Some(request)
            } else {
                limit.filter(|limit| limit.quantity.is_some_and(|most| least.exceeds(most)))
            };
            faults.extend(
                culprit.map(|amount| self.refusal(amount, format!("at least {} of {resource}", text(bound)))),
            );
        }
        for (resource, bound) in entries(&self.item["max"]) {
            let greatest = Quantity::from_json(bound).unwrap_or_default();
            let Usage { request, limit } = usage_of(resource);
            let (bounded, other) = match limit {
                Some(limit) => (limit, Some(request)),
                None => (request, None),
            };
            let culprit = if bounded.quantity.is_none_or(|most| most.exceeds(greatest)) {
                Some(bounded)
            } else {
                other.filter(|request| request.quantity.is_some_and(|asked| asked.exceeds(greatest)))
            };
            faults.extend(
                culprit.map(|amount| self.refusal(amount, format!("at most {} of {resource}", text(bound)))),
            );
        }
        for (resource, bound) in entries(&self.item["maxLimitRequestRatio"]) {
            let Usage { request, limit: Some(limit) } = usage_of(resource) else { continue };
            let size = |quantity: Option<Quantity>| quantity.unwrap_or_default().thousandths() as f64;
            let asked = size(request.quantity);
            let most = size(limit.quantity);
            let demand =
                format!("a request for {resource}, and a limit of at most {} times that", text(bound));
            if asked == 0.0 {
                faults.push(self.refusal(request, demand));
            } else if most == 0.0 || most / asked * 1000.0 > size(Quantity::from_json(bound)) {
                faults.push(self.refusal(limit, demand));
            }
        }
        faults
    }

    fn refusal(&self, amount: Amount, demand: String) -> Fault {
        let subject = match text(&self.item["type"]) {
            "Container" => "container",
            "Pod" => "pod as a whole",
            _ => "claim",
        };
        let message = format!("the LimitRange `{}` asks each {subject} for {demand}", self.range);
        let found = amount.shown();
        Fault::new(codes::LIMIT_RANGE, amount.path, message).with_mismatch(demand, found)
    }
}
