//! Which workloads a NetworkPolicy's selectors and ports stand for.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::report::html::listed;
use crate::report::model::{Model, Workload, plain, texts};
use ken_object::json::{list, text};
use ken_object::selector::{matches, matches_if_known};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

pub struct Index<'a> {
    model: &'a Model<'a>,
    workloads: &'a [Workload<'a>],
    labels: Vec<&'a Json>,
    by_label: FxHashMap<(&'a str, &'a str), Vec<usize>>,
    all: Vec<usize>,
    /// Whether a selector has asked for labels that only the cluster knows.
    pub has_guessed: bool,
}

impl<'a> Index<'a> {
    pub fn new(model: &'a Model<'a>, workloads: &'a [Workload<'a>]) -> Index<'a> {
        let labels: Vec<_> = workloads.iter().map(Workload::labels).collect();
        let mut by_label: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (position, labels) in labels.iter().enumerate() {
            for (key, value) in labels.as_object().into_iter().flatten() {
                by_label.entry((key.as_str(), text(value))).or_default().push(position);
            }
        }
        Index { model, workloads, labels, by_label, all: (0..workloads.len()).collect(), has_guessed: false }
    }

    /// The sorted positions of the workloads that match `pods`, in `home` or else in the selected `namespaces`.
    pub fn select(&mut self, pods: &Json, namespaces: &Json, home: &str) -> Vec<usize> {
        let wanted = pods["matchLabels"].as_object().into_iter().flatten();
        let holders = wanted
            .map(|(key, value)| self.by_label.get(&(key.as_str(), text(value))).map_or(&[][..], |it| it));
        let candidates = holders.min_by_key(|holders| holders.len()).unwrap_or(&self.all);
        let mut selected = Vec::new();
        for &position in candidates {
            if !matches(pods, self.labels[position]) {
                continue;
            }
            let namespace = self.workloads[position].item.object.identity().namespace;
            let defined = self.model.find("Namespace", "", namespace);
            let label = |key: &str| match key {
                NAME_LABEL => (!namespace.is_empty()).then_some(Some(namespace)),
                _ => defined.map(|item| item.unmasked("metadata.labels")[key].as_str()),
            };
            let verdict = if namespaces.is_null() {
                Some(namespace == home)
            } else {
                matches_if_known(namespaces, label)
            };
            self.has_guessed |= verdict.is_none();
            selected.extend(verdict.unwrap_or(true).then_some(position));
        }
        selected
    }
}

pub fn selects_all(selector: &Json) -> bool {
    matches_if_known(selector, |_| None).is_some()
}

/// A peer in words.
pub fn describe(peer: &Json) -> String {
    if let Some(block) = peer["ipBlock"]["cidr"].as_str() {
        let addresses = match block {
            "0.0.0.0/0" | "::/0" => "Any address".to_owned(),
            _ => format!("Addresses {block}"),
        };
        return match listed(texts(&peer["ipBlock"]["except"])).as_str() {
            "" => addresses,
            except => format!("{addresses} except {except}"),
        };
    }
    let (pods, namespaces) = (&peer["podSelector"], &peer["namespaceSelector"]);
    let place = match conditions(namespaces).as_slice() {
        [] if namespaces.is_null() => "its namespace".to_owned(),
        [] => "the cluster".to_owned(),
        [_] if namespaces["matchLabels"][NAME_LABEL].is_string() => {
            plain(&namespaces["matchLabels"][NAME_LABEL])
        }
        all => format!("namespaces with {}", listed(all)),
    };
    match conditions(pods).as_slice() {
        [] => format!("Any program in {place}"),
        all => format!("Programs with {} in {place}", listed(all)),
    }
}

fn conditions(selector: &Json) -> Vec<String> {
    let equal = selector["matchLabels"].as_object().into_iter().flatten();
    let expressions = list(&selector["matchExpressions"]).iter().map(|expression| {
        let (key, values) = (text(&expression["key"]), texts(&expression["values"]).join(" or "));
        match text(&expression["operator"]) {
            "In" => format!("{key}={values}"),
            "NotIn" => format!("{key} other than {values}"),
            "Exists" => format!("the label {key}"),
            _ => format!("no label {key}"),
        }
    });
    equal.map(|(key, value)| format!("{key}={}", text(value))).chain(expressions).collect()
}

/// Whether two rules' lists of ports have a port of `target` in common. An empty list has every port.
pub fn share_a_port(first: &Json, second: &Json, target: &Workload) -> bool {
    let (first, second) = (ranges(first, target), ranges(second, target));
    first.iter().any(|(protocol, one)| {
        second
            .iter()
            .any(|(same, other)| protocol == same && one.start() <= other.end() && other.start() <= one.end())
    })
}

fn ranges<'a>(ports: &'a Json, target: &Workload) -> Vec<(&'a str, RangeInclusive<u64>)> {
    const EVERY: RangeInclusive<u64> = 1..=65535;
    if list(ports).is_empty() {
        return ["TCP", "UDP", "SCTP"].map(|protocol| (protocol, EVERY)).into();
    }
    let range = |port: &'a Json| {
        let number = match &port["port"] {
            Json::Null => return Some((protocol(port), EVERY)),
            name @ Json::String(_) => {
                let mut declared =
                    target.in_containers("ports").into_iter().map(|path| target.item.unmasked(&path));
                declared.find(|it| it["name"] == *name && protocol(it) == protocol(port))?["containerPort"]
                    .as_u64()?
            }
            number => number.as_u64()?,
        };
        Some((protocol(port), number..=port["endPort"].as_u64().unwrap_or(number)))
    };
    list(ports).iter().filter_map(range).collect()
}

fn protocol(port: &Json) -> &str {
    port["protocol"].as_str().unwrap_or("TCP")
}
