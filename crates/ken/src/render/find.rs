//! Finds the objects in a program's output. All of the output must be objects, or lists and dicts of them.

use std::rc::Rc;

use ken_eval::output::{Document, Filter, Plan, Source};
use ken_eval::value::{Dict, Entry, Op, Origin, Value};
use ken_eval::{Meter, Result};
use ken_object::List;
use ken_source::{Diagnostic, FieldPath, Span, Step};

use crate::codes;
use crate::written::{describe_route, meta, origin_or, text};

/// More of one kind of fault tell nothing new.
const MOST_STRAYS: usize = 20;

/// What a program's output holds.
#[derive(Default)]
pub struct Found {
    /// The dicts that are meant as objects. The span of each is that of the variable, key or call that holds it.
    pub documents: Vec<Document>,
    /// The way to each in the output, as in `items[2]`.
    pub routes: Vec<Rc<FieldPath>>,
    /// An error for each part that neither is nor holds an object.
    pub strays: Vec<Diagnostic>,
}

pub fn objects(plan: &Plan, meter: &mut Meter) -> Result<Found> {
    let mut found = Found::default();
    let mut strays = Vec::new();
    for (index, document) in plan.documents.iter().enumerate() {
        let mut route = FieldPath::default();
        if matches!(plan.source, Source::Stream) || plan.documents.len() > 1 {
            route.0.push(Step::Index(index));
        }
        let mut search = Search {
            filter: document.filter.inside_dict(),
            route,
            meter,
            found: &mut found,
            list: None,
            strays: &mut strays,
        };
        match &document.value {
            Value::Dict(variables) if matches!(plan.source, Source::Variables) => {
                search.variables(variables)?
            }
            value => search.value(value, document.span)?,
        }
    }
    found.strays = strays.iter().map(Stray::diagnostic).collect();
    Ok(found)
}

/// A part of the output that neither is nor holds an object.
struct Stray {
    route: FieldPath,
    place: Span,
    found: String,
}

impl Stray {
    fn diagnostic(&self) -> Diagnostic {
        let (subject, hint) = match self.route.steps() {
            [Step::Key(name)] if name != "items" => (
                format!("the public variable `{name}`"),
                format!(
                    "if it is a helper, name it `_{name}`; or list the objects in `items`, or choose with -S"
                ),
            ),
            _ => (
                describe_route(&self.route),
                "`ken run` prints any data, and `ken render` only objects".to_owned(),
            ),
        };
        Diagnostic::error(codes::NOT_AN_OBJECT, format!("{subject} is not a Kubernetes object"))
            .at(self.place, "")
            .with_mismatch("a dict with `apiVersion`, `kind` and `metadata`, or a list of them", &self.found)
            .hint(hint)
    }
}

struct Search<'a> {
    filter: Filter,
    route: FieldPath,
    meter: &'a mut Meter,
    found: &'a mut Found,
    /// The `List` whose items are being searched.
    list: Option<List>,
    strays: &'a mut Vec<Stray>,
}

impl Search<'_> {
    /// A program's variables may be the fields of one object, but a helper may also be called `kind`.
    fn variables(&mut self, variables: &Rc<Dict>) -> Result<()> {
        let fields = ["apiVersion", "kind", "metadata"].map(|key| self.shown(variables, key).is_some());
        let has_items = self.shown(variables, "items").is_some_and(|entry| entry.value.as_list().is_some());
        let place = self.shown(variables, "kind").map_or(Span::NONE, |kind| kind.origin.span());
        match fields.iter().filter(|has| **has).count() {
            3 => self.object(variables, place),
            2 if !has_items => self.object(variables, place),
            _ => self.container(variables, Span::NONE),
        }
    }

    fn value(&mut self, value: &Value, place: Span) -> Result<()> {
        self.meter.visit(self.route.0.len())?;
        match value {
            // What `x if enabled else None` leaves.
            _ if value.is_nullish() => Ok(()),
            Value::Dict(dict) if looks_like_object(dict) => self.object(dict, place),
            Value::Dict(dict) => self.as_a_whole(value, place, |search| search.container(dict, place)),
            Value::List(list) => self.as_a_whole(value, place, |search| {
                let mut items = list.iter().enumerate();
                items.try_for_each(|(index, item)| search.within(Step::Index(index), item, place))
            }),
            _ => {
                self.stray(value, place);
                Ok(())
            }
        }
    }

    /// Searches a list or dict. If it holds data but no object, it is one fault and not many.
    fn as_a_whole(
        &mut self,
        value: &Value,
        place: Span,
        search: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let objects = self.found.documents.len();
        let strays = self.strays.len();
        search(self)?;
        if self.found.documents.len() == objects && self.strays.len() > strays {
            let first_field = value.as_dict().and_then(|dict| dict.entries().first());
            let is_item = matches!(self.route.0.last(), Some(Step::Index(_)));
            self.strays.truncate(strays);
            self.stray(value, first_field.filter(|_| is_item).map_or(place, |entry| origin_or(entry, place)));
        }
        Ok(())
    }

    fn stray(&mut self, value: &Value, place: Span) {
        // `-H` shows private variables, but they are still helpers.
        let is_helper = matches!(self.route.steps(), [Step::Key(name), ..] if name.starts_with('_'));
        if self.strays.len() < MOST_STRAYS && !is_helper {
            self.strays.push(Stray { route: self.route.clone(), place, found: value.type_name().to_owned() });
        }
    }

    /// A dict that is no object. Where it has `items`, the rest is only what went into making them.
    fn container(&mut self, dict: &Dict, place: Span) -> Result<()> {
        let filter = self.filter;
        let items = self.shown(dict, "items").filter(|_| self.route.steps().iter().all(is_index));
        let entries = items.map_or(dict.entries(), std::slice::from_ref);
        entries.iter().filter(|entry| filter.shows(entry)).try_for_each(|entry| self.entry(entry, place))
    }

    fn object(&mut self, dict: &Rc<Dict>, place: Span) -> Result<()> {
        match (self.shown(dict, "items"), list_of(dict)) {
            (Some(items), list @ Some(_)) => {
                let outer = std::mem::replace(&mut self.list, list);
                self.entry(items, place)?;
                self.list = outer;
            }
            (None, Some(_)) if text(dict, "kind") == "List" => {
                let found = "a List without `items`".to_owned();
                self.strays.push(Stray { route: self.route.clone(), place, found });
            }
            _ => {
                self.meter.steps(self.route.0.len())?;
                self.meter.check_output(self.found.documents.len() * SMALLEST_OBJECT)?;
                let value = Value::Dict(self.with_inherited_type(dict));
                self.found.documents.push(Document { value, filter: self.filter, span: place });
                self.found.routes.push(Rc::new(self.route.clone()));
            }
        }
        Ok(())
    }

    /// The items of a typed list are printed on their own, so each needs the type that it may have left out.
    fn with_inherited_type(&self, item: &Rc<Dict>) -> Rc<Dict> {
        let mut item = Rc::clone(item);
        for (key, value) in self.list.iter().flat_map(List::inherited) {
            if self.shown(&item, key).is_none() {
                Rc::make_mut(&mut item).set(Entry::new(key.into(), value.into(), Op::Union, Origin::NONE));
            }
        }
        item
    }

    fn entry(&mut self, entry: &Entry, place: Span) -> Result<()> {
        self.within(Step::Key(entry.key().to_string()), &entry.value, origin_or(entry, place))
    }

    fn within(&mut self, step: Step, value: &Value, place: Span) -> Result<()> {
        if !self.filter.shows_value(value) {
            return Ok(());
        }
        self.route.0.push(step);
        let result = self.value(value, place);
        self.route.0.pop();
        result
    }

    fn shown<'d>(&self, dict: &'d Dict, key: &str) -> Option<&'d Entry> {
        dict.entry(key).filter(|entry| self.filter.shows(entry))
    }
}

/// Bytes of YAML that no complete object is shorter than.
const SMALLEST_OBJECT: usize = "apiVersion: v\nkind: K\nmetadata:\n  name: n\n---\n".len();

fn is_index(step: &Step) -> bool {
    matches!(step, Step::Index(_))
}

/// Whether a dict is meant as an object, even one with a field missing. A dict of objects may have a key
/// such as `kind` or `metadata` too, but then that holds an object.
pub fn looks_like_object(dict: &Dict) -> bool {
    let is_field = |value: &Value| match value {
        Value::Dict(inner) => inner.get("apiVersion").is_none() || inner.get("kind").is_none(),
        Value::List(_) => false,
        _ => !value.is_undefined(),
    };
    ["apiVersion", "kind", "metadata"].iter().filter_map(|key| dict.get(key)).any(is_field)
}

/// The list that `dict` is, if it has `items`.
pub fn list_of(dict: &Dict) -> Option<List> {
    let has_name = !meta(dict, "name").is_empty() || !meta(dict, "generateName").is_empty();
    List::new(text(dict, "apiVersion"), text(dict, "kind"), has_name)
}
