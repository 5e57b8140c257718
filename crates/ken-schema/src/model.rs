//! What every source is turned into, and what KCL and Rust are written from.
//!
//! Only records are referred to by name. Any other type is spelt out where it is used, so that its limits
//! become checks there, and so a [`Shape`] is always a finite tree.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use ken_source::Diagnostic;
use serde_json::{Number, Value};

use crate::codes;
use crate::document::At;
use crate::naming::Unique;
use crate::notes::Notes;

/// All the types of one import.
#[derive(Debug, Default)]
pub struct Model {
    pub definitions: Vec<Definition>,
}

/// The position of a definition in [`Model::definitions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefinitionId(pub usize);

/// A generated file, without its extension.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Module {
    pub folder: Vec<String>,
    pub stem: String,
}

/// A named type.
#[derive(Debug)]
pub struct Definition {
    pub name: String,
    pub claim: Claim,
    pub module: Rc<Module>,
    pub doc: Option<String>,
    pub body: Body,
}

/// How strong a definition's claim to its name is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// The name of a kind, which is never changed. Programs that import its file alone depend on the name, even if
    /// another file has it too.
    Fixed,
    Declared,
    /// The name is made up from the path that leads to the type.
    Derived,
}

/// What a definition's name stands for.
#[derive(Debug)]
pub enum Body {
    Record(Record),
    Alias(Shape),
}

/// An object with named fields.
#[derive(Debug, Default)]
pub struct Record {
    pub fields: Vec<Field>,
    /// The type of properties that have no field, if any are allowed.
    pub rest: Option<Shape>,
    /// Whether the source says what `rest` is. If not, that follows from its dialect.
    pub states_rest: bool,
    /// Unless empty, a property that has no field must match one of these.
    pub key_patterns: Vec<Rc<Pattern>>,
    pub choices: Vec<Choice>,
    /// Whether programs also pass instances of another package's schema for it, as with `ObjectMeta`.
    pub has_twins: bool,
}

/// One field of a record.
#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    pub required: bool,
    pub default: Option<Value>,
    pub doc: Option<String>,
    pub at: At,
}

/// Sets of fields, of which one must be given whole.
#[derive(Debug)]
pub struct Choice {
    pub sets: Vec<Vec<String>>,
    /// Whether giving a second set is refused.
    pub exclusive: bool,
    pub at: At,
}

/// The values that one place allows: a type, with its limits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    pub kind: Kind,
    pub nullable: bool,
    pub limits: Limits,
}

/// The type of a [`Shape`].
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Any,
    /// No value, but for null if the shape is nullable.
    Nothing,
    Bool,
    Integer,
    Number,
    String,
    List(Box<Shape>),
    Map(Box<Shape>),
    /// An object of which nothing more is known.
    Object,
    Record(DefinitionId),
    /// Two or more members, none of which is nullable, `Any`, `Nothing` or a union.
    Union(Vec<Shape>),
}

/// The rules that a value must meet beyond its type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    /// The only values that a scalar may have. An empty list allows all.
    pub values: Vec<Value>,
    pub minimum: Option<Bound>,
    pub maximum: Option<Bound>,
    pub multiples_of: Vec<i64>,
    /// The least number of a string's characters, a list's items or a map's entries.
    pub min_length: u64,
    pub max_length: Option<u64>,
    pub patterns: Vec<Rc<Pattern>>,
    pub unique: bool,
    /// Unless empty, each key of a map must match one of these.
    pub key_patterns: Vec<Rc<Pattern>>,
}

/// A lower or upper bound on a number.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub value: Number,
    pub exclusive: bool,
}

/// A regular expression of the source.
#[derive(Debug)]
pub struct Pattern {
    pub source: String,
    /// The pattern, translated into KCL's syntax.
    pub regex: regex::Regex,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        self.source == other.source
    }
}

/// Orders two JSON numbers. Integers are compared exactly.
pub fn compare_numbers(left: &Number, right: &Number) -> Ordering {
    match (left.as_i64(), right.as_i64()) {
        (Some(left), Some(right)) => left.cmp(&right),
        _ => left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal),
    }
}

impl Shape {
    /// A shape without limits that is not nullable.
    pub fn of(kind: Kind) -> Shape {
        Shape { kind, ..Shape::default() }
    }

    /// The shapes directly inside this one: items, values or members.
    pub fn children(&self) -> &[Shape] {
        match &self.kind {
            Kind::List(inner) | Kind::Map(inner) => std::slice::from_ref(inner),
            Kind::Union(members) => members,
            _ => &[],
        }
    }

    /// The members of a union. Any other shape has none.
    pub fn members(&self) -> &[Shape] {
        if let Kind::Union(members) = &self.kind { members } else { &[] }
    }

    /// Whether `test` holds for this shape or any inside it.
    pub fn contains(&self, test: &impl Fn(&Shape) -> bool) -> bool {
        test(self) || self.children().iter().any(|child| child.contains(test))
    }

    /// Whether `value` fits. Any object is taken to fit a record.
    pub fn admits(&self, value: &Value) -> bool {
        let limits = &self.limits;
        let sized = |length: usize| {
            (limits.min_length..=limits.max_length.unwrap_or(u64::MAX)).contains(&(length as u64))
        };
        let fits = match (&self.kind, value) {
            (Kind::Any, _) => true,
            (_, Value::Null) => return self.nullable,
            (Kind::Union(members), _) => members.iter().any(|member| member.admits(value)),
            (Kind::Bool, Value::Bool(_)) | (Kind::Object | Kind::Record(_), Value::Object(_)) => true,
            (Kind::Integer, Value::Number(number)) => number.is_i64() && limits.admit_number(number),
            (Kind::Number, Value::Number(number)) => limits.admit_number(number),
            (Kind::String, Value::String(text)) => {
                sized(text.chars().count())
                    && limits.patterns.iter().all(|pattern| pattern.regex.is_match(text))
            }
            (Kind::List(item), Value::Array(items)) => {
                let distinct = || items.iter().collect::<HashSet<_>>().len() == items.len();
                sized(items.len())
                    && items.iter().all(|element| item.admits(element))
                    && (!limits.unique || distinct())
            }
            (Kind::Map(item), Value::Object(map)) => {
                let patterns = &limits.key_patterns;
                let is_allowed = |key: &String| patterns.iter().any(|pattern| pattern.regex.is_match(key));
                sized(map.len())
                    && (patterns.is_empty() || map.keys().all(is_allowed))
                    && map.values().all(|entry| item.admits(entry))
            }
            _ => false,
        };
        fits && (limits.values.is_empty() || limits.values.contains(value))
    }
}

impl Limits {
    fn admit_number(&self, number: &Number) -> bool {
        let within = |bound: &Option<Bound>, side: Ordering| {
            bound.as_ref().is_none_or(|bound| match compare_numbers(number, &bound.value) {
                Ordering::Equal => !bound.exclusive,
                order => order == side,
            })
        };
        within(&self.minimum, Ordering::Greater)
            && within(&self.maximum, Ordering::Less)
            && self.multiples_of.iter().all(|factor| number.as_i64().is_some_and(|whole| whole % factor == 0))
    }
}

impl Model {
    /// Adds a definition, and returns its id.
    pub fn add(&mut self, definition: Definition) -> DefinitionId {
        self.definitions.push(definition);
        DefinitionId(self.definitions.len() - 1)
    }

    /// The definition with this id.
    pub fn get(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id.0]
    }

    /// The definitions of each file, in the order in which they were found.
    pub fn modules(&self) -> BTreeMap<&Module, Vec<DefinitionId>> {
        let mut modules = BTreeMap::<_, Vec<_>>::new();
        for (index, definition) in self.definitions.iter().enumerate() {
            modules.entry(&*definition.module).or_default().push(DefinitionId(index));
        }
        modules
    }

    /// Numbers the names that would be defined twice in a folder.
    pub fn settle_names(&mut self, notes: &mut Notes) {
        let mut by_claim: Vec<&mut Definition> = self.definitions.iter_mut().collect();
        by_claim.sort_by_key(|definition| definition.claim);
        let mut folders = BTreeMap::<Vec<String>, Unique>::new();
        for definition in by_claim {
            let free = folders.entry(definition.module.folder.clone()).or_default().take(&definition.name);
            if definition.claim == Claim::Declared && free != definition.name {
                let message = format!(
                    "another type is called {}, so that in {} is {free}",
                    definition.name, definition.module.stem
                );
                notes.add(Diagnostic::warning(codes::NAME_CLASH, message), &At::default());
            }
            if definition.claim != Claim::Fixed {
                definition.name = free;
            }
        }
    }
}
