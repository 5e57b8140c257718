//! Changes to a manifest that go by its schema, so that most reach the rules beyond types.

use std::collections::BTreeMap;

use fastrand::Rng;
use ken_validate::KubeVersion;
use ken_validate::catalog::{Catalog, Shape, Type};
use serde_json::{Map, Value, json};

use super::values::{INTEGERS, KEYS, QUANTITIES, TEXTS, TIMES};

pub struct Mutator {
    rng: Rng,
    catalog: &'static Catalog,
    /// What the seeds hold, by the type and field that it stands in.
    examples: BTreeMap<String, Vec<Value>>,
}

/// A place in a manifest.
#[derive(Clone)]
struct Site {
    pointer: String,
    /// Its key in [`Mutator::examples`].
    slot: String,
    shape: &'static Shape,
}

/// Positions of seeds, each repeated so that larger seeds are drawn more often.
pub fn lottery<'a>(seeds: impl Iterator<Item = &'a Value>) -> Vec<usize> {
    seeds.enumerate().flat_map(|(position, seed)| vec![position; 1 + seed.to_string().len() / 100]).collect()
}

fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

fn field_site(pointer: &str, ty: &'static Type, key: &str) -> Option<Site> {
    Some(Site {
        pointer: child(pointer, key),
        slot: format!("{}.{key}", ty.name()),
        shape: &ty.field(key)?.shape,
    })
}

fn collect(value: &Value, site: Site, sites: &mut Vec<Site>) {
    let inner = |key: &str, shape| Site {
        pointer: child(&site.pointer, key),
        slot: format!("{}[]", site.slot),
        shape,
    };
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        let shape = if let Shape::List(shape) = site.shape { shape } else { &Shape::Any };
        collect(item, inner(&index.to_string(), shape), sites);
    }
    for (key, item) in value.as_object().into_iter().flatten() {
        let next = match site.shape {
            Shape::Object(ty) => field_site(&site.pointer, ty, key),
            Shape::Map(shape) => Some(inner(key, shape)),
            _ => Some(Site { slot: key.clone(), ..inner(key, &Shape::Any) }),
        };
        next.into_iter().for_each(|next| collect(item, next, sites));
    }
    sites.push(site);
}

impl Mutator {
    pub fn new(seed: u64, version: KubeVersion, seeds: &[Value]) -> Mutator {
        let mut mutator =
            Mutator { rng: Rng::with_seed(seed), catalog: Catalog::of(version), examples: BTreeMap::new() };
        for object in seeds {
            for site in mutator.sites(object) {
                let Some(value) = object.pointer(&site.pointer) else { continue };
                let known = mutator.examples.entry(site.slot).or_default();
                if !known.contains(value) {
                    known.push(value.clone());
                }
            }
        }
        mutator
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn percent(&mut self, chance: u8) -> bool {
        self.rng.u8(..100) < chance
    }

    /// Every value of `object` but its `apiVersion` and `kind`, and the fields that it could have at its top.
    fn sites(&self, object: &Value) -> Vec<Site> {
        let text = |key: &str| object[key].as_str().unwrap();
        let is_free = |key: &&str| !matches!(*key, "apiVersion" | "kind");
        let tops: Vec<Site> = match self.catalog.kind(text("apiVersion"), text("kind")) {
            Some(kind) => {
                let keys = kind.ty.fields().iter().map(|field| field.name).filter(is_free);
                keys.filter_map(|key| field_site("", &kind.ty, key)).collect()
            }
            None => {
                let metadata =
                    field_site("", &self.catalog.kind("v1", "Pod").unwrap().ty, "metadata").unwrap();
                vec![metadata, Site { pointer: "/spec".into(), slot: "spec".into(), shape: &Shape::Any }]
            }
        };
        let mut sites = Vec::new();
        for top in tops {
            collect(object.pointer(&top.pointer).unwrap_or(&Value::Null), top, &mut sites);
        }
        sites
    }

    /// One to three changes, and a description of each.
    pub fn mutate(&mut self, seed: &Value) -> (Value, Vec<String>) {
        let mut object = seed.clone();
        let mut changes = Vec::new();
        let wanted = self.pick(&[1, 1, 1, 1, 2, 2, 3]);
        while changes.len() < wanted {
            let sites = self.sites(&object);
            let site = self.pick(&sites);
            let old = object.pointer(&site.pointer).cloned().unwrap_or_default();
            let (pointer, new) = self.change(&site, &old);
            if object.pointer(&pointer) != new.as_ref() {
                let shown = new.as_ref().map_or("removed".to_owned(), |value| format!("= {value}"));
                changes.push(format!("{pointer} {shown:.500}"));
                set(&mut object, &pointer, new);
            }
        }
        (object, changes)
    }

    /// Where to write what. None removes.
    fn change(&mut self, site: &Site, old: &Value) -> (String, Option<Value>) {
        let new = match (self.rng.u8(..100), old, site.shape) {
            (0..12, ..) => return (site.pointer.clone(), None),
            (12..16, ..) => Value::Null,
            (16..22, Value::String(_), _) => json!(""),
            (16..22, Value::Number(_), _) => json!(0),
            (16..22, Value::Array(_), _) => json!([]),
            (16..22, Value::Object(_), _) => json!({}),
            (22..24, ..) => {
                self.pick(&[json!(1), json!("1"), json!(true), json!(0.5), json!(["a"]), json!({"a": "b"})])
            }
            (30.., Value::Object(_), Shape::Object(ty)) => {
                let key = self.pick(&ty.fields().iter().map(|field| field.name).collect::<Vec<_>>());
                let added = field_site(&site.pointer, ty, key).unwrap();
                return (added.pointer, Some(self.invent(&added.slot, added.shape, 0)));
            }
            (40.., Value::Object(map), shape) if !map.is_empty() => {
                let mut map = map.clone();
                let (key, mut value) =
                    map.iter().nth(self.rng.usize(..map.len())).map(|(k, v)| (k.clone(), v.clone())).unwrap();
                if self.percent(40) {
                    map.shift_remove(&key);
                } else if let Shape::Map(shape) = shape {
                    value = self.invent(&format!("{}[]", site.slot), shape, 1);
                }
                map.insert(
                    if self.percent(70) { self.pick(KEYS).to_owned() } else { self.slip(&key) },
                    value,
                );
                Value::Object(map)
            }
            (40.., Value::Array(items), shape) if !items.is_empty() => {
                let item = match shape {
                    Shape::List(shape) if self.percent(60) => {
                        self.invent(&format!("{}[]", site.slot), shape, 1)
                    }
                    _ => self.pick(items),
                };
                let mut items = items.clone();
                items.insert(self.rng.usize(..=items.len()), item);
                Value::Array(items)
            }
            (70.., Value::String(text), _) => json!(self.slip(text)),
            (70.., Value::Number(_), _) => {
                json!(old.as_i64().unwrap_or(0) % 2_000_000_000 + self.pick(&[-1, 1, -10, 100]))
            }
            (_, Value::Bool(flag), _) => json!(!flag),
            (_, Value::Number(_), Shape::Any) => json!(self.pick(INTEGERS)),
            (_, Value::String(_), Shape::Any) => self.invent(&site.slot, &Shape::String, 0),
            _ => self.invent(&site.slot, site.shape, 0),
        };
        (site.pointer.clone(), Some(new))
    }

    fn slip(&mut self, text: &str) -> String {
        let middle = text.floor_char_boundary(self.rng.usize(..=text.len()));
        let (start, end) = text.split_at(middle);
        let extra = self.pick(&["-", ".", "_", "/", " ", "A", "0", "9", "x", "*", "..", ":", ",", "%", "é"]);
        match self.rng.u8(..8) {
            0 => text.to_uppercase(),
            1 => start.to_owned(),
            2 => format!("{extra}{text}"),
            3 => format!("{text}{extra}"),
            4 => format!("{text:a<width$}", width = self.pick(&[15, 16, 52, 53, 63, 64, 253, 254])),
            5 => format!("{start}{extra}{}", end.chars().skip(1).collect::<String>()),
            _ => format!("{start}{extra}{end}"),
        }
    }

    /// A value of the right type: often one that some seed has in the same field.
    fn invent(&mut self, slot: &str, shape: &'static Shape, depth: usize) -> Value {
        if self.percent(if depth == 0 { 45 } else { 75 })
            && let Some(known) = self.examples.get(slot)
        {
            return known[self.rng.usize(..known.len())].clone();
        }
        let item_slot = format!("{slot}[]");
        match shape {
            Shape::Bool => json!(self.rng.bool()),
            Shape::Int32 | Shape::Number => json!(self.pick(INTEGERS)),
            Shape::Int64 => json!(self.pick(INTEGERS) + self.pick(&[0, 0, 0, 1])),
            Shape::IntOrString if self.rng.bool() => json!(self.pick(INTEGERS)),
            Shape::IntOrString => {
                json!(self.pick(&["0%", "25%", "100%", "101%", "-1%", "1.5%", "http", "80", "", "a--b"]))
            }
            Shape::Enum(values) if self.percent(85) => json!(self.pick(values)),
            Shape::String | Shape::Enum(_) | Shape::Any => json!(self.pick(TEXTS)),
            Shape::Bytes => {
                json!(self.pick(&["", "e30=", "YQ==", "YQ", "YW\nJj", "W10=", "bnVsbA==", "-_8=", "YR=="]))
            }
            Shape::Time | Shape::MicroTime => json!(self.pick(TIMES)),
            Shape::Quantity => serde_json::from_str(self.pick(QUANTITIES)).unwrap(),
            Shape::List(shape) => (0..self.pick(&[0, 1, 1, 1, 2, 3]))
                .map(|_| self.invent(&item_slot, shape, depth + 1))
                .collect(),
            Shape::Map(shape) => (0..self.rng.u8(..3))
                .map(|_| (self.pick(KEYS), self.invent(&item_slot, shape, depth + 1)))
                .collect(),
            Shape::Object(ty) => {
                let optional = if depth > 4 { 0 } else { (150 / ty.fields().len().max(3)) as u8 };
                let mut map = Map::new();
                for field in ty.fields() {
                    if self.percent(if field.required { 92 } else { optional }) {
                        let slot = format!("{}.{}", ty.name(), field.name);
                        map.insert(field.name.to_owned(), self.invent(&slot, &field.shape, depth + 1));
                    }
                }
                Value::Object(map)
            }
        }
    }
}

/// Writes or removes the value at `pointer`, whose parent exists.
pub fn set(object: &mut Value, pointer: &str, new: Option<Value>) {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let key = key.replace("~1", "/").replace("~0", "~");
    match (object.pointer_mut(parent).unwrap_or_else(|| panic!("no {parent}")), new) {
        (Value::Array(items), Some(new)) if key == "-" => items.push(new),
        (Value::Array(items), Some(new)) => items[key.parse::<usize>().unwrap()] = new,
        (Value::Array(items), None) => drop(items.remove(key.parse().unwrap())),
        (Value::Object(map), None) => drop(map.shift_remove(&key)),
        (parent, new) => parent[key] = new.unwrap_or_default(),
    }
}
