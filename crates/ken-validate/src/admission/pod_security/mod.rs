//! Pod Security Admission: the labels of a Namespace choose a standard, and its pods must meet that.

mod controls;

use std::fmt;

use ken_object::json::{list, text};
use ken_source::FieldPath;
use serde_json::Value;

use super::Operation;
use super::request::Request;
use super::workload::PodSource;
use crate::findings::Findings;
use crate::node::Node;
use crate::syntax::is_digits;
use crate::{Fault, KubeVersion, Report};

const LABEL_PREFIX: &str = "pod-security.kubernetes.io/";

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Baseline,
    Restricted,
}

/// One level of the Pod Security Standards, as one release defined it.
#[derive(Clone, Copy)]
struct Standard {
    level: Level,
    /// The minor release, such as 22 for v1.22.
    minor: u8,
}

pub(super) fn check(request: &Request<'_>, report: &mut Report) {
    let Some(source) = PodSource::of(request) else { return };
    let Some(namespace) = request.cluster().namespace(request.namespace) else { return };
    if let Operation::Update { old, new } = request.operation
        && !source.is_template()
        && images(old).eq(images(new))
    {
        // The server checks an existing Pod again only if the update changes what the Pod runs.
        return;
    }
    let release = request.validator.kube_version();
    let violations = |mode: &str| -> Vec<Fault> {
        let Some(standard) = Standard::of(&namespace.data, mode, release) else { return Vec::new() };
        let hint = format!(
            "the label `{LABEL_PREFIX}{mode}` of the Namespace `{}` asks for this",
            request.namespace
        );
        let faults = standard.violations(source.holder, release).into_iter();
        faults.map(|fault| source.adopt(fault).with_hint(&hint)).collect()
    };
    let refusals = violations("enforce");
    if refusals.is_empty() {
        report.warnings.extend(violations("warn"));
    }
    report.faults.extend(refusals);
}

fn images(pod: &Value) -> impl Iterator<Item = &Value> {
    let containers = ["initContainers", "containers"].into_iter().flat_map(|key| list(&pod["spec"][key]));
    containers.map(|container| &container["image"])
}

impl Standard {
    /// What a Namespace asks for in a mode, or None if it allows everything. A stored Namespace may have a label that
    /// cannot be read: the server then enforces the strictest level, warns of nothing, and takes its own version.
    fn of(namespace: &Value, mode: &str, release: KubeVersion) -> Option<Standard> {
        let labels = &namespace["metadata"]["labels"];
        let label = |suffix: &str| labels.get(format!("{LABEL_PREFIX}{mode}{suffix}")).map(text);
        // A `warn-version` without a level warns of what `enforce` would refuse at that version.
        let enforced = || label("-version").and(labels.get(format!("{LABEL_PREFIX}enforce")).map(text));
        let level = match label("").or_else(enforced)? {
            "privileged" => return None,
            "baseline" => Level::Baseline,
            "restricted" => Level::Restricted,
            _ if mode == "enforce" => Level::Restricted,
            _ => return None,
        };
        let pinned = label("-version").and_then(|version| version.strip_prefix("v1."));
        let pinned = pinned.filter(|minor| is_digits(minor) && (*minor == "0" || !minor.starts_with('0')));
        let minor = pinned.and_then(|minor| minor.parse().ok()).unwrap_or(u8::MAX);
        Some(Standard { level, minor: minor.min(release.minor()) })
    }

    /// The violations of this standard by `pod`, which has a `metadata` and a `spec`.
    fn violations(self, pod: &Value, release: KubeVersion) -> Vec<Fault> {
        let findings = Findings::new(release);
        controls::check(Node::root(pod, "", &findings), self);
        let mut report = Report::default();
        findings.finish(pod, &FieldPath::default(), &mut report);
        report.faults
    }
}

/// As the server writes it, such as `restricted:v1.22`.
impl fmt::Display for Standard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.level {
            Level::Baseline => "baseline",
            Level::Restricted => "restricted",
        };
        write!(formatter, "{level}:v1.{}", self.minor)
    }
}
