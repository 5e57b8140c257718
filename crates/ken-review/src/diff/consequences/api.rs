//! Finds the changes to a CRD or an XRD that break its users: what they could write or read before, and now cannot.

use ken_object::Identity;
use ken_object::json::{entries, list, text};
use ken_source::{FieldPath, Step};
use ken_validate::crds_of_xrd;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::texts;
use crate::diff::compare::canonical;
use crate::diff::{Consequence, Effect};

/// The most breaks that are listed. A rewritten schema breaks in more ways than anyone reads.
const MOST_TOLD: usize = 30;

const LOWER_BOUNDS: [&str; 4] = ["minimum", "minLength", "minItems", "minProperties"];
const UPPER_BOUNDS: [&str; 4] = ["maximum", "maxLength", "maxItems", "maxProperties"];
/// Keywords whose old and new values ken cannot compare, so that any change counts as tighter.
const CONSTRAINTS: [&str; 6] = ["pattern", "format", "allOf", "anyOf", "oneOf", "not"];
const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// The breaking changes of a CRD or an XRD. A side that does not exist is null.
pub fn breaks(identity: Identity, [old, new]: [&Json; 2]) -> Vec<Consequence> {
    let mut messages = Vec::new();
    match (identity.group, identity.kind) {
        _ if old.is_null() => {}
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            messages = in_definition(&old["spec"], &new["spec"])
        }
        ("apiextensions.crossplane.io", "CompositeResourceDefinition") => {
            // The composite's CRD comes first, then the claim's.
            let after = crds_of_xrd(new);
            for (position, before) in crds_of_xrd(old).iter().enumerate() {
                let spec = after.get(position).map_or(&Json::Null, |crd| &crd["spec"]);
                messages.extend(in_definition(&before["spec"], spec));
            }
        }
        _ => {}
    }
    let mut seen = FxHashSet::default();
    messages.retain(|message| seen.insert(message.clone()));
    if messages.len() > MOST_TOLD {
        let untold = messages.split_off(MOST_TOLD).len();
        messages.push(format!("the API breaks in {untold} more ways"));
    }
    messages.into_iter().map(|message| Consequence::new(Effect::Break, message)).collect()
}

/// Whether `keys`, which pass over the items of lists, lead to the description of a schema in a CRD or an XRD.
pub fn is_description(keys: &[&str]) -> bool {
    let ["spec", "versions", "schema", "openAPIV3Schema", below @ ..] = keys else { return false };
    let mut below = below;
    loop {
        below = match below {
            ["description" | "title"] => return true,
            ["properties", _, rest @ ..] | ["items" | "additionalProperties", rest @ ..] => rest,
            _ => return false,
        };
    }
}

fn in_definition(old: &Json, new: &Json) -> Vec<String> {
    let kind = text(&old["names"]["kind"]);
    if new["names"]["kind"] != kind {
        return vec![format!("the kind {kind} is no longer served")];
    }
    let mut messages = Vec::new();
    if old["scope"] != new["scope"] {
        messages.push(format!("the scope of {kind} becomes {}", text(&new["scope"])));
    }
    let is_served = |version: &&Json| version["served"] == true;
    for before in list(&old["versions"]).iter().filter(is_served) {
        let name = text(&before["name"]);
        let Some(after) =
            list(&new["versions"]).iter().filter(is_served).find(|version| version["name"] == name)
        else {
            messages.push(format!("{name} is no longer served"));
            continue;
        };
        let lost = entries(&before["subresources"]).filter(|(key, _)| after["subresources"][key].is_null());
        messages.extend(lost.map(|(key, _)| format!("{name} loses the subresource {key}")));

        let mut walk = Walk { version: name, path: FieldPath::default(), messages: &mut messages };
        walk.schemas(&before["schema"]["openAPIV3Schema"], &after["schema"]["openAPIV3Schema"]);
    }
    messages
}

/// Goes through the old and the new schema of one version, field by field.
struct Walk<'a> {
    version: &'a str,
    path: FieldPath,
    messages: &'a mut Vec<String>,
}

impl Walk<'_> {
    fn tell(&mut self, what: &str) {
        let subject = if self.path.is_root() { "the object".to_owned() } else { self.path.to_string() };
        self.messages.push(format!("{subject} {what} in {}", self.version));
    }

    fn below(&mut self, step: impl Into<Step>, visit: impl FnOnce(&mut Self)) {
        self.path.0.push(step.into());
        visit(self);
        self.path.0.pop();
    }

    fn schemas(&mut self, old: &Json, new: &Json) {
        if !takes_type_of(old, new) {
            return self.tell(&format!("changes its type from {} to {}", type_of(old), type_of(new)));
        }
        for what in tightenings(old, new) {
            self.tell(&what);
        }
        self.fields(old, new);
        for key in ["items", "additionalProperties"] {
            if !old[key].is_null() && old[key] != false && new[key].is_object() {
                self.below(Step::Each, |walk| walk.schemas(&old[key], &new[key]));
            }
        }
    }

    fn fields(&mut self, old: &Json, new: &Json) {
        let other_fields = &new["additionalProperties"];
        for (name, before) in entries(&old["properties"]) {
            self.below(name.as_str(), |walk| match new["properties"].get(name) {
                Some(after) => walk.schemas(before, after),
                None if other_fields.is_object() => walk.schemas(before, other_fields),
                None if takes_other_fields(new) => {}
                None => walk.tell("is removed"),
            });
        }
        if takes_other_fields(old) && !takes_other_fields(new) {
            self.tell("no longer takes fields of any name");
        }
        let required: FxHashSet<_> = texts(&old["required"]).into_iter().collect();
        for name in texts(&new["required"]) {
            // The server fills a default in before it asks for the field.
            if !required.contains(name) && new["properties"][name]["default"].is_null() {
                self.below(name, |walk| walk.tell("is now required"));
            }
        }
    }
}

fn type_of(schema: &Json) -> &str {
    if schema["x-kubernetes-int-or-string"] == true {
        return "integer or string";
    }
    schema["type"].as_str().unwrap_or("any")
}

fn takes_type_of(old: &Json, new: &Json) -> bool {
    match (type_of(old), type_of(new)) {
        (_, "any") | ("integer", "number") | ("integer" | "string", "integer or string") => true,
        (before, after) => before == after,
    }
}

fn takes_other_fields(schema: &Json) -> bool {
    let others = &schema["additionalProperties"];
    schema[KEEPS_UNKNOWN] == true || others.is_object() || others == true
}

/// The ways in which a value of the right type is now refused, or means something else.
fn tightenings(old: &Json, new: &Json) -> Vec<String> {
    let mut found = tighter_bounds(old, new);
    if let Json::Array(allowed) = &new["enum"] {
        let kept: FxHashSet<_> = allowed.iter().collect();
        let lost = list(&old["enum"]).iter().filter(|value| !kept.contains(value));
        found.extend(lost.map(|value| format!("no longer takes {value}")));
        if old["enum"].is_null() {
            found.push(format!("now takes only {}", new["enum"]));
        }
    }
    // The `anyOf` of an integer or string only repeats that.
    let is_implied = |key: &str| key == "anyOf" && new["x-kubernetes-int-or-string"] == true;
    let is_wider = |key: &str| key == "format" && old[key] == "int32" && new[key] == "int64";
    for key in CONSTRAINTS {
        if !new[key].is_null()
            && canonical(&old[key]) != canonical(&new[key])
            && !is_implied(key)
            && !is_wider(key)
        {
            found.push(format!("has a new `{key}`"));
        }
    }
    if old["nullable"] == true && new["nullable"] != true {
        found.push("no longer takes null".to_owned());
    }
    if !old["default"].is_null() && old["default"] != new["default"] {
        found.push("loses or changes its default".to_owned());
    }
    let [list_type, list_keys] = ["x-kubernetes-list-type", "x-kubernetes-list-map-keys"];
    if matches!(text(&new[list_type]), "set" | "map")
        && (old[list_type] != new[list_type] || old[list_keys] != new[list_keys])
    {
        found.push("has a new rule for which items are the same".to_owned());
    }
    let [old_rules, new_rules] = [old, new].map(|schema| {
        list(&schema["x-kubernetes-validations"]).iter().map(|validation| text(&validation["rule"]).trim())
    });
    let known: FxHashSet<_> = old_rules.collect();
    found.extend(
        new_rules.filter(|rule| !known.contains(rule)).map(|rule| format!("has the new rule `{rule}`")),
    );
    found
}

fn tighter_bounds(old: &Json, new: &Json) -> Vec<String> {
    let mut found = Vec::new();
    for key in LOWER_BOUNDS.into_iter().chain(UPPER_BOUNDS) {
        let Some(after) = new[key].as_f64() else { continue };
        let is_lower = LOWER_BOUNDS.contains(&key);
        let before = old[key].as_f64().unwrap_or(match key {
            "minimum" => f64::NEG_INFINITY,
            _ if is_lower => 0.0,
            _ => f64::INFINITY,
        });
        let exclusive = if is_lower { "exclusiveMinimum" } else { "exclusiveMaximum" };
        let is_now_exclusive =
            matches!(key, "minimum" | "maximum") && new[exclusive] == true && old[exclusive] != true;
        if is_lower && after > before || !is_lower && after < before {
            found.push(format!("now has a {key} of {}", new[key]));
        } else if after == before && is_now_exclusive {
            found.push(format!("no longer takes {}", new[key]));
        }
    }
    if let Some(step) = new["multipleOf"].as_f64()
        && old["multipleOf"].as_f64().is_none_or(|before| before % step != 0.0)
    {
        found.push(format!("must now be a multiple of {}", new["multipleOf"]));
    }
    found
}
