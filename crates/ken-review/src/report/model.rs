//! The objects as the sections read them.

use ken_object::json::{self, list, text};
use ken_object::{Identity, Object, Secrets};
use ken_source::{FieldPath, Location, Step};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use super::html::{Html, ToHtml, aside, html};
use super::{FileNames, kinds};
use crate::Objects;
use crate::diff::Operator;

/// The objects of one target, indexed by identity.
pub struct Model<'a> {
    pub items: Vec<Item<'a>>,
    pub secrets: &'a Secrets,
    pub file_names: FileNames<'a>,
    by_name: FxHashMap<(&'a str, &'a str, &'a str, &'a str), usize>,
}

/// One object, in its real and its masked form.
pub struct Item<'a> {
    pub index: usize,
    /// The real object. Decisions use it, since a mask can cover a word that matters. It is never shown.
    pub object: &'a Object,
    /// The object with its secrets masked, which is what the page shows.
    pub data: Json,
    /// The object's alias, masked.
    alias: Option<String>,
    /// Whether it is an XR whose composed resources are in the report.
    pub is_composite: bool,
}

/// An object that runs containers.
#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub item: &'a Item<'a>,
    /// The path to the pod's `metadata` and `spec`: empty, or ending in a dot.
    template: &'static str,
}

impl<'a> Model<'a> {
    /// Masks and indexes `objects`.
    pub fn new(objects: &'a Objects, secrets: &'a Secrets, file_names: FileNames<'a>) -> Model<'a> {
        let mut model = Model { items: Vec::new(), secrets, file_names, by_name: FxHashMap::default() };
        let aliases = objects.items.iter().filter_map(|object| object.alias.as_deref());
        let composites: FxHashSet<_> = aliases.filter_map(|alias| Some(alias.rsplit_once('/')?.0)).collect();
        for (index, object) in objects.items.iter().enumerate() {
            let alias = object.alias.as_ref().map(|alias| secrets.scrub(alias));
            let Identity { group, kind, namespace, name } = object.identity();
            let is_composite = composites.contains(name);
            model.items.push(Item { index, object, data: secrets.mask(&object.data), alias, is_composite });
            // A diff knows a composed resource by its alias, and other objects know it by its name.
            for name in [name, json::name(&object.data)] {
                model.by_name.insert((group, kind, namespace, name), index);
            }
        }
        model
    }

    /// The object with this identity.
    pub fn find(&self, group: &str, kind: &str, namespace: &str, name: &str) -> Option<&Item<'a>> {
        self.items.get(*self.by_name.get(&(group, kind, namespace, name))?)
    }

    /// A location in words, as in `teams/shop.k, line 12`.
    pub fn place(&self, location: &Location) -> String {
        format!("{}, line {}", (self.file_names)(&location.file), location.line)
    }

    /// The objects that run containers.
    pub fn workloads(&self) -> Vec<Workload<'_>> {
        self.items.iter().filter_map(Workload::of).collect()
    }
}

impl Item<'_> {
    /// Whether the object has this group and kind.
    pub fn is(&self, group: &str, kind: &str) -> bool {
        let identity = self.object.identity();
        (identity.group, identity.kind) == (group, kind)
    }

    /// The object's API group, masked.
    pub fn group(&self) -> &str {
        json::group(&self.data)
    }

    /// The object's kind, masked.
    pub fn kind(&self) -> &str {
        text(&self.data["kind"])
    }

    /// The object's alias, name or `generateName`, masked.
    pub fn name(&self) -> &str {
        let metadata = &self.data["metadata"];
        self.alias.as_deref().or(metadata["name"].as_str()).unwrap_or(text(&metadata["generateName"]))
    }

    /// The namespace and the name, as in `shop/web`.
    pub fn full_name(&self) -> String {
        full_name(self.namespace(), self.name())
    }

    /// The kind in plain words, as in `program (Deployment)`.
    pub fn kind_in_words(&self) -> String {
        match self.operator() {
            Some(_) => format!("cloud resource ({})", self.kind()),
            None if self.is_composite => format!("request ({})", self.kind()),
            None => kinds::in_words(self.group(), self.kind()),
        }
    }

    /// The operator of the object's cloud resource, if it has one. Crossplane's wrappers for objects and charts look
    /// the same, and are left out.
    pub fn operator(&self) -> Option<Operator> {
        let is_wrapper = ["kubernetes.", "helm."].iter().any(|start| self.group().starts_with(start));
        if is_wrapper { None } else { Operator::of(self.object) }
    }

    /// The object's namespace, masked.
    pub fn namespace(&self) -> &str {
        text(&self.data["metadata"]["namespace"])
    }

    /// The masked value at a path such as `spec.ports[0].name`, or null.
    pub fn at(&self, path: &str) -> &Json {
        at(&self.data, path)
    }

    /// The real value at `path`. It is for decisions, and must not be shown.
    pub fn unmasked(&self, path: &str) -> &Json {
        at(&self.object.data, path)
    }

    /// The paths of the items of the list at `path`.
    pub fn each(&self, path: &str) -> Vec<String> {
        (0..list(self.at(path)).len()).map(|index| format!("{path}[{index}]")).collect()
    }

    /// A link that opens the object at a field.
    pub fn link(&self, path: &str, label: impl ToHtml) -> Html {
        html!("<a href=\"#o{}\" data-field=\"{}\">{}</a>", self.index, path, label)
    }

    /// A link to the object, with its full name as the label.
    pub fn named(&self) -> Html {
        self.link("", self.full_name())
    }

    /// As [`Item::link`], with the full name and the kind.
    pub fn cite(&self, path: &str) -> Html {
        html!("{} {}", self.link(path, self.full_name()), aside(self.kind_in_words()))
    }
}

impl<'a> Workload<'a> {
    /// `item` as a workload, if it is one. That goes by shape, so that custom kinds with a pod template count too.
    pub fn of(item: &'a Item<'a>) -> Option<Workload<'a>> {
        let templates =
            ["spec.template.", "spec.jobTemplate.spec.template.", "spec.jobTargetRef.template.", ""];
        let mut candidates = templates.into_iter().map(|template| Workload { item, template });
        candidates.find(|candidate| item.at(&candidate.pod("containers")).is_array())
    }

    /// The path of a field of the pod's spec.
    pub fn pod(&self, field: &str) -> String {
        format!("{}spec.{field}", self.template)
    }

    /// The real labels of the workload's pods.
    pub fn labels(&self) -> &'a Json {
        self.item.unmasked(&format!("{}metadata.labels", self.template))
    }

    /// The paths of all its containers.
    pub fn containers(&self) -> Vec<String> {
        let lists = ["containers", "initContainers", "ephemeralContainers"];
        lists.iter().flat_map(|field| self.item.each(&self.pod(field))).collect()
    }

    /// The paths of the items of a list that each container has.
    pub fn in_containers(&self, field: &str) -> Vec<String> {
        self.containers().iter().flat_map(|at| self.item.each(&format!("{at}.{field}"))).collect()
    }
}

fn at<'a>(data: &'a Json, path: &str) -> &'a Json {
    path.split(['.', '[']).fold(data, |value, step| match step.strip_suffix(']').map(str::parse::<usize>) {
        Some(Ok(index)) => &value[index],
        _ => &value[step],
    })
}

/// The steps of a path such as `spec.ports[0].name`.
pub fn field_path(path: &str) -> FieldPath {
    let step = |step: &str| match step.strip_suffix(']').map(str::parse::<usize>) {
        Some(Ok(index)) => Step::from(index),
        _ => Step::from(step),
    };
    FieldPath(path.split(['.', '[']).map(step).collect())
}

/// A value as it is written, without the quotes of a string.
pub fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The items of a list, as texts.
pub fn texts(value: &Json) -> Vec<&str> {
    list(value).iter().map(text).collect()
}

/// A name with its namespace, as in `shop/web`, or alone if there is none.
pub fn full_name(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.to_owned() } else { format!("{namespace}/{name}") }
}

/// A place that is written as `file:line`, with the file as the page calls it.
pub fn renamed_place(place: &str, file_names: FileNames) -> String {
    match place.rsplit_once(':') {
        Some((file, line)) => format!("{}:{line}", file_names(file)),
        None => file_names(place),
    }
}
