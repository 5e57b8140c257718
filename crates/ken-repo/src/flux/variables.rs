//! Substitutes the variables of a Flux Kustomization in what it builds.

use std::collections::{BTreeSet, HashMap};

use ken::{Diagnostic, FieldPath, Json, Span};
use ken_object::json::{self, entries, list, text};
use ken_object::{Object, Unchecked};

use super::envsubst::{self, Malformed, Value};
use super::index::{Index, Key, data_of};
use crate::checkout::documents_of_text;
use crate::codes::{BAD_SUBSTITUTION, UNSET_VARIABLE};

const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";
/// Why a field that still holds a variable is not checked.
pub const UNKNOWN: &str = "it holds a variable whose value is encrypted, or only in the cluster";

/// The variables of one Kustomization.
#[derive(Default)]
pub struct Variables {
    /// The values by name. An encrypted value is None.
    values: HashMap<String, Option<String>>,
    /// Where each variable is set, unless that is in a Secret.
    pub places: HashMap<String, Span>,
    /// The ConfigMaps and Secrets that are named and not among the objects, and whether each is required.
    absent: Vec<(Key, bool)>,
    /// The Secrets that gave values.
    pub secrets: Vec<Object>,
    is_active: bool,
}

/// A document with its variables substituted.
pub struct Substituted {
    /// The object.
    pub data: Json,
    /// The variables that only the cluster knows. They stay as they are written.
    unknown: BTreeSet<String>,
    /// The variables that nothing sets. They become empty.
    unset: BTreeSet<String>,
}

/// The ConfigMaps and Secrets that `kustomization` takes variables from, and whether each is required.
pub fn sources_of(kustomization: &Json) -> impl Iterator<Item = (Key, bool)> {
    let references = list(&kustomization["spec"]["postBuild"]["substituteFrom"]).iter();
    references.map(|reference| (Key::referred(reference, kustomization), reference["optional"] != true))
}

impl Variables {
    /// The variables of `kustomization`, whose ConfigMaps and Secrets are looked for in `index`.
    pub fn of(kustomization: &Object, index: &Index) -> Variables {
        let mut variables = Variables::default();
        for (key, is_required) in sources_of(&kustomization.data) {
            let Some(source) = index.find(&key) else {
                variables.absent.push((key, is_required));
                continue;
            };
            let is_secret = source.kind() == "Secret";
            for (name, value) in data_of(source) {
                let place = if is_secret { None } else { Some(source.place_of(&["data", name].into())) };
                variables.set(name, value, place);
            }
            variables.secrets.extend(is_secret.then(|| source.clone()));
        }
        let post_build = &kustomization.data["spec"]["postBuild"];
        for (name, value) in entries(&post_build["substitute"]) {
            let path = FieldPath::from(["spec", "postBuild", "substitute", name]);
            // The value may itself hold an unknown variable of a parent Kustomization.
            let is_known = kustomization.unchecked.iter().all(|unknown| unknown.path != path);
            variables.set(
                name,
                is_known.then(|| text(value).to_owned()),
                Some(kustomization.place_of(&path)),
            );
        }
        // With no variable at all, Flux leaves even defaults as they are written.
        variables.is_active = !variables.values.is_empty()
            || !variables.absent.is_empty()
            || post_build["substituteStrategy"] == "Always";
        variables
    }

    fn set(&mut self, name: &str, value: Option<String>, place: Option<Span>) {
        self.values.insert(name.to_owned(), value.map(|value| value.replace('\n', "")));
        match place {
            Some(place) => self.places.insert(name.to_owned(), place),
            None => self.places.remove(name),
        };
    }

    /// Substitutes the variables in the text `document`, whose parsed form is `plain`. The error gives only the
    /// cause.
    pub fn substitute(&self, document: &str, plain: &Json) -> Result<Substituted, String> {
        let mut unknown = BTreeSet::new();
        let mut unset = BTreeSet::new();
        let is_disabled = [json::label(plain, SWITCH), json::annotation(plain, SWITCH)].contains(&"disabled");
        if !self.is_active || is_disabled || !document.contains('$') {
            return Ok(Substituted { data: plain.clone(), unknown, unset });
        }
        let mut look_up = |name: &str, has_default: bool| {
            let may_be_absent = self.absent.iter().any(|(_, is_required)| *is_required || !has_default);
            match self.values.get(name) {
                Some(Some(value)) => return Value::Text(value),
                None if !may_be_absent => {
                    unset.extend((!has_default).then(|| name.to_owned()));
                    return Value::Text("");
                }
                _ => unknown.insert(name.to_owned()),
            };
            Value::Unknown
        };
        let expanded = envsubst::expand(document, &mut look_up).map_err(|Malformed(why)| why)?;
        // The reader's own message may quote a secret value.
        let no_yaml = || "a value leaves the object no valid YAML".to_owned();
        let data =
            documents_of_text(&expanded).map_err(|_| no_yaml())?.into_iter().next().ok_or_else(no_yaml)?;
        Ok(Substituted { data, unknown, unset })
    }
}

impl Substituted {
    /// Marks the fields of `object` that still hold a variable as unknown.
    pub fn mark_unknown(&self, object: &mut Object) {
        if !self.unknown.is_empty() {
            mark(object, &|name| self.unknown.contains(name));
        }
    }

    /// A warning for each variable that became empty in `written`, which is the object before the substitution.
    pub fn warnings(&self, written: impl FnOnce() -> Object, kustomization: &Object) -> Vec<Diagnostic> {
        if self.unset.is_empty() {
            return Vec::new();
        }
        let written = written();
        let warning = |name: &String| {
            let path = fields_with(&written.data, &|used| used == name).pop().unwrap_or_default();
            Diagnostic::warning(UNSET_VARIABLE, format!("{} does not set `{name}`, so it becomes empty", kustomization.identity().title()))
                .at(written.place_of(&path), "")
                .hint(format!("set it under `postBuild`, give it a default as `${{{name}:=…}}`, or keep it as `$${{{name}}}`"))
                .without_excerpts()
        };
        self.unset.iter().map(warning).collect()
    }
}

/// Marks every field of `object` that holds a variable as unknown. It is for what a chart made of unknown values.
pub fn mark_all_unknown(object: &mut Object) {
    mark(object, &|_| true);
}

fn mark(object: &mut Object, is_unknown: &dyn Fn(&str) -> bool) {
    let paths = fields_with(&object.data, is_unknown).into_iter();
    object.unchecked.extend(paths.map(|path| Unchecked { path, reason: UNKNOWN.to_owned() }));
}

/// The error for an object whose variables cannot be substituted.
pub fn refusal(why: &str, written: &Object) -> Diagnostic {
    let message = format!("{}: cannot substitute variables: {why}", written.identity().title());
    Diagnostic::error(BAD_SUBSTITUTION, message)
        .at(written.place(), "")
        .hint(format!(
            "to keep a `${{`, write `$${{`, or give the object the annotation `{SWITCH}: disabled`"
        ))
        .without_excerpts()
}

/// The fields whose key or text uses a variable that `is_wanted`.
fn fields_with(value: &Json, is_wanted: &dyn Fn(&str) -> bool) -> Vec<FieldPath> {
    let uses = |text: &str| {
        let mut names = text.split("${").skip(1).filter_map(|rest| {
            rest.trim_start_matches('#').split(|end: char| !end.is_alphanumeric() && end != '_').next()
        });
        names.any(is_wanted)
    };
    let below = |step: ken::Step, inner: &Json| {
        fields_with(inner, is_wanted)
            .into_iter()
            .map(move |path| path.below(step.clone()))
            .collect::<Vec<_>>()
    };
    match value {
        Json::String(text) if uses(text) => vec![FieldPath::default()],
        Json::Array(items) => {
            items.iter().enumerate().flat_map(|(index, item)| below(index.into(), item)).collect()
        }
        Json::Object(fields) if fields.keys().any(|key| uses(key)) => vec![FieldPath::default()],
        Json::Object(fields) => {
            fields.iter().flat_map(|(key, inner)| below(key.as_str().into(), inner)).collect()
        }
        _ => Vec::new(),
    }
}
