//! The objects as the sections read them.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::html::{Html, ToHtml, aside, html};
use crate::Objects;
use ken_object::json::{list, text};
use ken_object::{Object, Secrets};

pub struct Model<'a> {
    pub items: Vec<Item<'a>>,
    pub secrets: &'a Secrets,
    by_name: FxHashMap<(&'a str, &'a str, &'a str), usize>,
}

pub struct Item<'a> {
    pub index: usize,
    /// Decisions go by this, since a mask can cover a word that matters. It is never shown.
    pub object: &'a Object,
    /// Masked, for showing.
    pub data: Json,
}

/// An object that runs containers.
#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub item: &'a Item<'a>,
    /// The way to the pod's `metadata` and `spec`: empty, or ending in a dot.
    template: &'static str,
}

impl<'a> Model<'a> {
    pub fn new(objects: &'a Objects, secrets: &'a Secrets) -> Model<'a> {
        let numbered = || objects.items.iter().enumerate();
        let items =
            numbered().map(|(index, object)| Item { index, object, data: secrets.mask(&object.data) });
        let names = numbered().map(|(index, object)| {
            let identity = object.identity();
            ((identity.kind, identity.namespace, identity.name), index)
        });
        Model { items: items.collect(), secrets, by_name: names.collect() }
    }

    pub fn find(&self, kind: &str, namespace: &str, name: &str) -> Option<&Item<'a>> {
        self.items.get(*self.by_name.get(&(kind, namespace, name))?)
    }

    pub fn workloads(&self) -> Vec<Workload<'_>> {
        self.items.iter().filter_map(Workload::of).collect()
    }
}

impl Item<'_> {
    pub fn is(&self, group: &str, kind: &str) -> bool {
        let identity = self.object.identity();
        (identity.group, identity.kind) == (group, kind)
    }

    pub fn kind(&self) -> &str {
        text(&self.data["kind"])
    }

    pub fn name(&self) -> &str {
        let metadata = &self.data["metadata"];
        metadata["name"].as_str().unwrap_or(text(&metadata["generateName"]))
    }

    pub fn namespace(&self) -> &str {
        text(&self.data["metadata"]["namespace"])
    }

    /// The masked value at a path such as `spec.ports[0].name`, or null.
    pub fn at(&self, path: &str) -> &Json {
        at(&self.data, path)
    }

    /// The true value, to decide by.
    pub fn unmasked(&self, path: &str) -> &Json {
        at(&self.object.data, path)
    }

    /// The paths of the items of the list at `path`.
    pub fn each(&self, path: &str) -> Vec<String> {
        (0..list(self.at(path)).len()).map(|index| format!("{path}[{index}]")).collect()
    }

    /// Opens the object at a field.
    pub fn link(&self, path: &str, label: impl ToHtml) -> Html {
        html!("<a href=\"#o{}\" data-field=\"{}\">{}</a>", self.index, path, label)
    }

    /// Opens the object by its name.
    pub fn named(&self) -> Html {
        self.link("", self.name())
    }

    /// As [`Item::link`], with the name, kind and namespace.
    pub fn cite(&self, path: &str) -> Html {
        html!("{} {}", self.link(path, self.name()), aside(within(self.kind(), self.namespace())))
    }
}

impl<'a> Workload<'a> {
    /// Goes by shape, so that custom kinds with a pod template count too.
    fn of(item: &'a Item<'a>) -> Option<Workload<'a>> {
        let templates = ["spec.template.", "spec.jobTemplate.spec.template.", ""];
        let mut candidates = templates.into_iter().map(|template| Workload { item, template });
        candidates.find(|it| item.at(&it.pod("containers")).is_array())
    }

    /// The path of a field of the pod's spec.
    pub fn pod(&self, field: &str) -> String {
        format!("{}spec.{field}", self.template)
    }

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

/// A value as it is written, without the quotes of a string.
pub fn plain(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn texts(value: &Json) -> Vec<&str> {
    list(value).iter().map(text).collect()
}

pub fn within(what: &str, namespace: &str) -> String {
    if namespace.is_empty() { what.to_owned() } else { format!("{what} in {namespace}") }
}

pub fn namespace_cell(namespace: &str) -> Html {
    if namespace.is_empty() { aside("not set") } else { namespace.to_html() }
}
