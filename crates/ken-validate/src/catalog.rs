//! Kubernetes' built-in kinds and types, from `schemas/kubernetes.txt`.
//!
//! The build script finds where each kind and type stands in the text. A type's fields are read on first use.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::KubeVersion;

const TEXT: &str = include_str!("../../../schemas/kubernetes.txt");

// `TYPES` has an entry for each type, sorted by name. `KINDS` has one for each kind, with its position in `TYPES`.
include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// Where a kind or a type stands in [`TEXT`].
struct Entry {
    words: Range<u32>,
    fields: Range<u32>,
    /// The releases that have the kind or type, with one bit for each of [`KubeVersion::ALL`]. The lowest bit is the
    /// oldest.
    releases: u32,
}

fn text_at(range: &Range<u32>) -> &'static str {
    &TEXT[range.start as usize..range.end as usize]
}

/// What one release serves with its default settings.
pub struct Catalog {
    kinds: Vec<Kind>,
    types: Vec<Type>,
}

/// A kind of object that can be created.
#[derive(Debug)]
pub struct Kind {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    pub ty: Type,
}

/// A record with named fields.
pub struct Type {
    entry: &'static Entry,
    version: KubeVersion,
    fields: OnceLock<Box<Fields>>,
}

struct Fields {
    sorted: Vec<Field>,
    positions: FxHashMap<&'static str, usize>,
}

/// One field of a built-in type.
#[derive(Debug)]
#[non_exhaustive]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    /// Whether OpenAPI marks the field as required. The server goes by its own rules, which can be stricter or
    /// looser.
    pub required: bool,
    /// The default value, as JSON text.
    pub default: Option<&'static str>,
    pub list_type: ListType,
    /// The key by which a strategic merge patch matches this list's items.
    pub merge_key: Option<&'static str>,
    /// Whether this is a map that an apply replaces whole.
    pub atomic: bool,
}

/// What tells the items of a list apart.
#[derive(Debug, PartialEq, Eq)]
pub enum ListType {
    /// Only the position identifies an item. Fields that are not lists have this list type too.
    Atomic,
    Set,
    /// The values of these fields identify an item.
    Map(Vec<&'static str>),
}

/// The type of a field's value.
#[derive(Debug)]
pub enum Shape {
    Bool,
    Int32,
    Int64,
    Number,
    String,
    Enum(Vec<&'static str>),
    /// Base64 text.
    Bytes,
    Time,
    MicroTime,
    Quantity,
    IntOrString,
    Any,
    List(Box<Shape>),
    Map(Box<Shape>),
    Object(&'static Type),
}

impl Catalog {
    /// The catalog of one release. It is opened on first use.
    pub fn of(version: KubeVersion) -> &'static Catalog {
        static CATALOGS: [OnceLock<Catalog>; KubeVersion::ALL.len()] = [const { OnceLock::new() }; _];
        CATALOGS[version.position()].get_or_init(|| Catalog::open(version))
    }

    fn open(version: KubeVersion) -> Catalog {
        let release = 1 << version.position();
        let is_included = |entry: &Entry| entry.releases & release != 0;
        let type_at = |entry| Type { entry, version, fields: OnceLock::new() };
        let kinds = KINDS.iter().filter(|(entry, _)| is_included(entry)).filter_map(|(entry, position)| {
            let mut words = text_at(&entry.words).split('\t');
            Some(Kind {
                api_version: words.next()?,
                kind: words.next()?,
                plural: words.next()?,
                namespaced: words.next()? == "namespaced",
                ty: type_at(&TYPES[*position]),
            })
        });
        let mut types = Vec::with_capacity(TYPES.len());
        types.extend(TYPES.iter().filter(|entry| is_included(entry)).map(type_at));
        Catalog { kinds: kinds.collect(), types }
    }

    /// Every kind that can be created.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// The kind with this API version and name, if the release has it.
    pub fn kind(&self, api_version: &str, kind: &str) -> Option<&Kind> {
        self.kinds.iter().find(|known| known.kind == kind && known.api_version == api_version)
    }

    /// Every type that the kinds reach, sorted by name.
    pub fn types(&self) -> &[Type] {
        &self.types
    }

    /// The type with this full OpenAPI name.
    pub fn type_named(&self, name: &str) -> Option<&Type> {
        self.types.binary_search_by(|known| known.name().cmp(name)).ok().map(|position| &self.types[position])
    }
}

/// A line without its list of releases, unless that list leaves out `release`.
fn for_release(line: &'static str, release: &str) -> Option<&'static str> {
    match line.rsplit_once('\t').and_then(|(rest, last)| Some((rest, last.strip_prefix("in=")?))) {
        Some((rest, releases)) => releases.split(',').any(|listed| listed == release).then_some(rest),
        None => Some(line),
    }
}

impl Type {
    /// The name in OpenAPI, such as `io.k8s.api.apps.v1.Deployment`.
    pub fn name(&self) -> &'static str {
        text_at(&self.entry.words)
    }

    /// The name without its package, such as `Deployment`.
    pub fn short_name(&self) -> &'static str {
        self.name().rsplit('.').next().unwrap_or_default()
    }

    /// The type's fields, sorted by name.
    pub fn fields(&self) -> &[Field] {
        &self.read().sorted
    }

    /// The field with this name, if the type has it.
    pub fn field(&self, name: &str) -> Option<&Field> {
        let fields = self.read();
        fields.positions.get(name).map(|position| &fields.sorted[*position])
    }

    fn read(&self) -> &Fields {
        self.fields.get_or_init(|| {
            let catalog = Catalog::of(self.version);
            let release = self.version.to_string();
            let lines = text_at(&self.entry.fields)
                .lines()
                .filter_map(|line| for_release(line.trim_start(), &release));
            let sorted: Vec<Field> = lines.filter_map(|line| Field::read(line, catalog)).collect();
            let positions = sorted.iter().enumerate().map(|(position, field)| (field.name, position));
            Box::new(Fields { positions: positions.collect(), sorted })
        })
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Field {
    fn read(line: &'static str, catalog: &'static Catalog) -> Option<Field> {
        let mut words = line.split('\t');
        let mut field = Field {
            name: words.next()?,
            shape: Shape::read(words.next()?, catalog)?,
            required: false,
            default: None,
            list_type: ListType::Atomic,
            merge_key: None,
            atomic: false,
        };
        for word in words {
            match word.split_once('=').unwrap_or((word, "")) {
                ("required", _) => field.required = true,
                ("default", json) => field.default = Some(json),
                ("set", _) => field.list_type = ListType::Set,
                ("keys", keys) => field.list_type = ListType::Map(keys.split(',').collect()),
                ("merge-key", key) => field.merge_key = Some(key),
                ("atomic", _) => field.atomic = true,
                _ => return None,
            }
        }
        Some(field)
    }
}

impl Shape {
    fn read(word: &'static str, catalog: &'static Catalog) -> Option<Shape> {
        if let Some(item) = word.strip_prefix("[]") {
            return Some(Shape::List(Box::new(Shape::read(item, catalog)?)));
        }
        if let Some(value) = word.strip_prefix("{}") {
            return Some(Shape::Map(Box::new(Shape::read(value, catalog)?)));
        }
        if let Some(values) = word.strip_prefix("enum(") {
            return Some(Shape::Enum(values.strip_suffix(')')?.split('|').collect()));
        }
        Some(match word {
            "bool" => Shape::Bool,
            "int32" => Shape::Int32,
            "int64" => Shape::Int64,
            "number" => Shape::Number,
            "string" => Shape::String,
            "bytes" => Shape::Bytes,
            "time" => Shape::Time,
            "microtime" => Shape::MicroTime,
            "quantity" => Shape::Quantity,
            "int-or-string" => Shape::IntOrString,
            "any" => Shape::Any,
            name => Shape::Object(catalog.type_named(name)?),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_holds_the_known_releases() {
        let releases = KubeVersion::ALL.map(|version| version.to_string()).join("\t");
        assert!(TEXT.starts_with(&format!("format\t1\nversions\t{releases}\n")));
    }

    #[test]
    fn no_line_is_lost_in_reading() {
        for version in KubeVersion::ALL {
            let catalog = Catalog::of(version);
            let release = version.to_string();
            let count = |text: &'static str, start: &str| {
                text.lines()
                    .filter(|line| line.starts_with(start) && for_release(line, &release).is_some())
                    .count()
            };
            assert_eq!(catalog.kinds().len(), count(TEXT, "kind\t"));
            assert_eq!(catalog.types().len(), count(TEXT, "type\t"));
            assert!(catalog.types().is_sorted_by_key(Type::name));
            for ty in catalog.types() {
                assert_eq!(ty.fields().len(), count(text_at(&ty.entry.fields), "\t"), "{ty:?} in {version}");
            }
        }
    }

    #[test]
    fn releases_differ() {
        let [oldest, .., newest] = KubeVersion::ALL.map(Catalog::of);
        let has_field = |catalog: &Catalog| {
            catalog.type_named("io.k8s.api.core.v1.PodSpec").unwrap().field("hostnameOverride").is_some()
        };
        assert!(has_field(newest) && !has_field(oldest));
        assert!(oldest.kind("resource.k8s.io/v1", "DeviceClass").is_none());
        assert!(!newest.kind("resource.k8s.io/v1", "DeviceClass").unwrap().namespaced);
    }
}
