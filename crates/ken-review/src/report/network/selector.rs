//! Which workloads a selector stands for, and how to say that in words.

use std::rc::Rc;

use ken_object::json::{entries, list, text};
use ken_object::selector::matches_if_known;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::report::html::listed;
use crate::report::model::{Model, Workload, texts};

const NAME_LABEL: &str = "kubernetes.io/metadata.name";
/// The labels that controllers add to pods, each with the kinds whose pods get it.
const ADDED_LABELS: [(&str, &[&str]); 4] = [
    ("statefulset.kubernetes.io/pod-name", &["StatefulSet"]),
    ("apps.kubernetes.io/pod-index", &["StatefulSet"]),
    ("batch.kubernetes.io/job-name", &["Job", "CronJob"]),
    ("job-name", &["Job", "CronJob"]),
];

/// The workloads that a selector matches, by their positions in order.
#[derive(Default)]
pub struct Selection {
    /// The certain matches, and those that depend on the cluster's labels or on the namespace that they are deployed
    /// to.
    pub possible: Vec<usize>,
    pub certain: Vec<usize>,
    pub is_in_one_namespace: bool,
}

impl Selection {
    /// Whether some match depends on what only the cluster knows.
    pub fn is_guess(&self) -> bool {
        self.possible.len() > self.certain.len()
    }
}

/// Finds the workloads that a selector matches.
pub struct Index<'a> {
    model: &'a Model<'a>,
    workloads: &'a [Workload<'a>],
    labels: Vec<&'a Json>,
    by_label: FxHashMap<&'a str, FxHashMap<&'a str, Vec<usize>>>,
    by_namespace: FxHashMap<&'a str, Vec<usize>>,
    /// Earlier answers, since many policies have the same selector.
    known: FxHashMap<String, Rc<Selection>>,
}

impl<'a> Index<'a> {
    /// Indexes `workloads` by their labels.
    pub fn new(model: &'a Model<'a>, workloads: &'a [Workload<'a>]) -> Index<'a> {
        let labels: Vec<_> = workloads.iter().map(Workload::labels).collect();
        let mut by_label: FxHashMap<_, FxHashMap<_, Vec<_>>> = FxHashMap::default();
        let mut by_namespace: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (position, workload) in workloads.iter().enumerate() {
            by_namespace.entry(workload.item.object.identity().namespace).or_default().push(position);
            for (key, value) in entries(labels[position]) {
                by_label.entry(key.as_str()).or_default().entry(text(value)).or_default().push(position);
            }
        }
        Index { model, workloads, labels, by_label, by_namespace, known: FxHashMap::default() }
    }

    /// The workloads that match `pods`, in the selected `namespaces`, or in `home` if that is null.
    pub fn select(&mut self, pods: &Json, namespaces: &Json, home: &str) -> Rc<Selection> {
        let key = format!("{pods} {namespaces} {}", if namespaces.is_null() { home } else { "" });
        if let Some(known) = self.known.get(&key) {
            return Rc::clone(known);
        }
        let mut selection = Selection::default();
        for position in self.candidates(pods, only_namespace(namespaces, home)) {
            let verdicts = [self.has_labels(position, pods), self.is_in(position, namespaces, home)];
            if !verdicts.contains(&Some(false)) {
                selection.possible.push(position);
            }
            if verdicts == [Some(true); 2] {
                selection.certain.push(position);
            }
        }
        selection.is_in_one_namespace = selection
            .possible
            .windows(2)
            .all(|pair| self.namespace_of(pair[0]) == self.namespace_of(pair[1]));
        Rc::clone(self.known.entry(key).or_insert(Rc::new(selection)))
    }

    /// The shortest list that is sure to hold every match.
    fn candidates(&self, pods: &Json, namespace: Option<&str>) -> Vec<usize> {
        let holders = |key: &str, value: &Json| {
            self.by_label.get(key).and_then(|values| values.get(text(value))).map_or(&[][..], Vec::as_slice)
        };
        let is_written = |key: &str| ADDED_LABELS.iter().all(|(added, _)| *added != key);
        let mut choices: Vec<Vec<&[usize]>> = Vec::new();
        for (key, value) in entries(&pods["matchLabels"]).filter(|(key, _)| is_written(key)) {
            choices.push(vec![holders(key, value)]);
        }
        for expression in list(&pods["matchExpressions"]) {
            let key = text(&expression["key"]);
            if expression["operator"] == "In" && is_written(key) {
                choices.push(list(&expression["values"]).iter().map(|value| holders(key, value)).collect());
            }
        }
        if let Some(namespace) = namespace.filter(|name| !name.is_empty()) {
            choices.push(
                [namespace, ""]
                    .iter()
                    .filter_map(|name| self.by_namespace.get(name))
                    .map(Vec::as_slice)
                    .collect(),
            );
        }
        let shortest =
            choices.into_iter().min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let mut candidates =
            shortest.map_or_else(|| (0..self.workloads.len()).collect(), |lists| lists.concat());
        candidates.sort_unstable();
        candidates.dedup();
        candidates
    }

    fn namespace_of(&self, position: usize) -> &'a str {
        self.workloads[position].item.object.identity().namespace
    }

    /// Whether the workload at `position` matches the selector `pods`. `None` if only the cluster can tell.
    fn has_labels(&self, position: usize, pods: &Json) -> Option<bool> {
        let kind = self.workloads[position].item.object.kind();
        let is_added =
            |key: &str| ADDED_LABELS.iter().any(|(added, kinds)| *added == key && kinds.contains(&kind));
        matches_if_known(pods, |key| (!is_added(key)).then(|| self.labels[position][key].as_str()))
    }

    /// Whether the workload at `position` is in the selected namespaces. `None` if only the cluster can tell, as for
    /// an object without a namespace.
    fn is_in(&self, position: usize, namespaces: &Json, home: &str) -> Option<bool> {
        let namespace = self.namespace_of(position);
        if namespaces.is_null() {
            return (namespace.is_empty() == home.is_empty()).then_some(namespace == home);
        }
        let defined = self.model.find("", "Namespace", "", namespace);
        matches_if_known(namespaces, |key| match key {
            NAME_LABEL => (!namespace.is_empty()).then_some(Some(namespace)),
            _ => defined.map(|item| item.unmasked("metadata.labels")[key].as_str()),
        })
    }
}

/// The one namespace that a peer's selector can match, if it names one.
pub fn only_namespace<'a>(namespaces: &'a Json, home: &'a str) -> Option<&'a str> {
    if namespaces.is_null() { Some(home) } else { namespaces["matchLabels"][NAME_LABEL].as_str() }
}

/// Whether a selector matches a new object with no labels of its own. Such a selector only excludes, and names
/// nobody.
pub fn is_open_ended(selector: &Json) -> bool {
    matches_if_known(selector, |key| Some((key == NAME_LABEL).then_some("a new name"))) == Some(true)
}

/// A peer with selectors, in words.
pub fn describe(peer: &Json, home: &str) -> String {
    let namespaces = &peer["namespaceSelector"];
    let place = match (only_namespace(namespaces, home), conditions(namespaces).as_slice()) {
        (Some(""), _) => "its namespace".to_owned(),
        (Some(name), [] | [_]) => format!("the namespace {name}"),
        (_, []) => "the cluster".to_owned(),
        (_, all) => format!("namespaces with {}", listed(all)),
    };
    match conditions(&peer["podSelector"]).as_slice() {
        [] => format!("Any program in {place}"),
        all => format!("Any program with {} in {place}", listed(all)),
    }
}

fn conditions(selector: &Json) -> Vec<String> {
    let equal = entries(&selector["matchLabels"]).map(|(key, value)| format!("{key}={}", text(value)));
    let expressions = list(&selector["matchExpressions"]).iter().map(|expression| {
        let key = text(&expression["key"]);
        let values = texts(&expression["values"]).join(" or ");
        match text(&expression["operator"]) {
            "In" => format!("{key}={values}"),
            "NotIn" => format!("{key} other than {values}"),
            "Exists" => format!("the label {key}"),
            _ => format!("no label {key}"),
        }
    });
    equal.chain(expressions).collect()
}
