//! Changes that lift a safeguard against losing or exposing data. They hurt only later, when something is deleted.
//!
//! Providers have thousands of kinds, and name their switches alike. So a safeguard is known by its name, in the `spec`
//! of any custom resource.

use ken_object::Object;
use ken_object::flux::{self, Switch};
use ken_object::json::{annotation, entries, list};
use ken_source::{FieldPath, SourceMap, Step};
use serde_json::Value as Json;

use super::cloud::{Operator, path_of};
use super::deletion;
use crate::diff::compare::Difference;
use crate::diff::{Consequence, Effect};

const DELETION: &str = "deletion protection";
const ENCRYPTION: &str = "encryption";
const SNAPSHOT: &str = "the final snapshot";
const BACKUPS: &str = "the keeping of backups";

/// The name fragments that mark a safeguard, each with how it is switched. The first match wins.
const SAFEGUARDS: [(&[&str], &str, Sense); 9] = [
    (&["skipfinalsnapshot", "skipfinalbackup"], SNAPSHOT, Sense::OptOut),
    (&["finalsnapshot", "finaldbsnapshot", "finalbackup"], SNAPSHOT, Sense::OptIn),
    (&["disableencrypt", "skipencrypt", "unencrypted", "encryptiondisabled"], ENCRYPTION, Sense::OptOut),
    (&["encrypt", "ssemanaged", "managedsse"], ENCRYPTION, Sense::OptIn),
    (&["forcedestroy", "forcedelete", "disabledeletionprotect"], DELETION, Sense::OptOut),
    (
        &[
            "deletionprotect",
            "deleteprotect",
            "terminationprotect",
            "purgeprotect",
            "disableapitermination",
            "preventdestroy",
            "skipdestroy",
        ],
        DELETION,
        Sense::OptIn,
    ),
    (&["deleteautomatedbackups"], BACKUPS, Sense::OptOut),
    (&["backupretentionperiod"], BACKUPS, Sense::OptIn),
    (&["deletionpolicy", "deletepolicy", "reclaimpolicy"], "keeping it after deletion", Sense::Policy),
];

/// The keys under which a block, such as `encryptAtRest`, has its switch.
const SWITCH_KEYS: [&str; 6] = ["enabled", "enable", "status", "state", "mode", "type"];
const WORDS_FOR_OFF: [&str; 9] =
    ["false", "no", "off", "none", "disable", "disabled", "inactive", "unencrypted", "decrypted"];
const WORDS_FOR_KEEP: [&str; 6] = ["orphan", "retain", "abandon", "keep", "prevent", "snapshot"];

#[derive(Clone, Copy)]
enum Sense {
    /// The safeguard protects when it is on. Providers differ in its default, so an unset value ranks between on and
    /// off.
    OptIn,
    /// The safeguard protects unless this switch is on.
    OptOut,
    /// The safeguard protects when its value is a word such as `Orphan`.
    Policy,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Off,
    Unset,
    On,
}

impl State {
    fn of(value: &Json) -> State {
        match value {
            Json::Null => State::Unset,
            Json::Bool(false) => State::Off,
            Json::Number(number) if number.as_f64() == Some(0.0) => State::Off,
            Json::String(word) if word.is_empty() => State::Unset,
            // As in `DELETE_PROTECTION_DISABLED`.
            Json::String(word)
                if word.to_lowercase().split('_').any(|part| WORDS_FOR_OFF.contains(&part)) =>
            {
                State::Off
            }
            Json::Array(items) => items.iter().map(State::of).min().unwrap_or(State::Unset),
            Json::Object(block) => match SWITCH_KEYS.iter().find_map(|key| block.get(*key)) {
                Some(switch) => State::of(switch),
                None if block.is_empty() => State::Unset,
                None => State::On,
            },
            _ => State::On,
        }
    }
}

impl Sense {
    /// How well `value` protects.
    fn protection(self, value: &Json) -> State {
        let keeps = |word: &str| WORDS_FOR_KEEP.contains(&word.to_lowercase().as_str());
        match self {
            Sense::OptIn => State::of(value),
            Sense::OptOut if State::of(value) == State::On => State::Off,
            Sense::OptOut => State::On,
            Sense::Policy if value.as_str().is_some_and(keeps) => State::On,
            Sense::Policy => State::Off,
        }
    }
}

/// The safeguards that the old object has and the new one lacks.
pub fn lifted(pair: [&Object; 2], differences: &[Difference], sources: &SourceMap) -> Vec<Consequence> {
    let [old, new] = pair;
    let mut found = Vec::from_iter(lifted_marks(pair));
    let was_orphaned = !deletion::of(old).severe;
    let loss = deletion::of(new);
    // Where ken knows the operator's rules for deletion, those decide, and not the name of a field.
    let has_known_rules = Operator::of(old).is_some() || old.identity().group == flux::KUSTOMIZE.group;
    if was_orphaned && loss.severe {
        found.push((
            orphaning_field(pair, differences),
            format!("if it is ever deleted now, {}", loss.message),
        ));
    }
    if has_custom_spec(new) {
        for difference in differences.iter().filter(|difference| difference.keys.first() == Some(&"spec")) {
            if !(has_known_rules && difference.keys == ["spec", "deletionPolicy"]) {
                find_in(difference, &mut found);
            }
        }
    }
    let severe = loss.severe || Operator::of(new).is_some();
    let tell = |(field, message): (FieldPath, String)| {
        Consequence { severe, ..Consequence::new(Effect::Unprotect, message) }.at(&field, pair, sources)
    };
    found.into_iter().map(tell).collect()
}

/// The consequence of deleting `old`, if it is itself a safeguard of something else.
pub fn lost_with(old: &Object) -> Option<Consequence> {
    let identity = old.identity();
    let message = match identity.kind {
        "Usage" | "ClusterUsage" if identity.group.ends_with(".crossplane.io") => {
            "the resource that it guards can be deleted again"
        }
        _ if Operator::of(old).is_none_or(|operator| operator.orphans(old)) => return None,
        "ManagementLock" | "Lien" | "ResourceManagerLien" => {
            "the resource that it guards can be deleted again"
        }
        kind if kind.contains("Encryption") => "the encryption that it sets up is turned off",
        _ => return None,
    };
    Some(Consequence { severe: true, ..Consequence::new(Effect::Unprotect, message) })
}

/// In a definition, a field named `encrypted` is a part of a schema. Built-in kinds have rules of their own.
fn has_custom_spec(object: &Object) -> bool {
    let identity = object.identity();
    identity.group.contains('.')
        && !identity.group.ends_with(".k8s.io")
        && !identity.kind.ends_with("Definition")
}

/// The field that made deletion destructive. It is a guess if the object is no cloud resource, and has several changes.
fn orphaning_field([old, new]: [&Object; 2], differences: &[Difference]) -> FieldPath {
    let known =
        Operator::of(new).map_or(&[][..], Operator::orphaning_fields).iter().map(|keys| path_of(keys));
    let changed =
        differences.iter().filter_map(|difference| Some(difference.sides.iter().flatten().last()?.1.clone()));
    known.filter(|field| old.at(field) != new.at(field)).chain(changed).next().unwrap_or_default()
}

/// The removed marks that had kept the deploying tool from deleting the object.
fn lifted_marks([old, new]: [&Object; 2]) -> Option<(FieldPath, String)> {
    let kept = marks(new);
    let lost = marks(old).into_iter().find(|mark| !kept.contains(mark))?;
    Some((["metadata", "name"].into(), format!("it loses `{lost}`, which kept it from being deleted")))
}

fn marks(object: &Object) -> Vec<&'static str> {
    let data = &object.data;
    let has_argo_option = |option| annotation(data, "argocd.argoproj.io/sync-options").contains(option);
    let is_kept_by_flux =
        [flux::KCL, flux::KUSTOMIZE].iter().any(|controller| controller.has(Switch::NO_PRUNE, data));
    let marks = [
        ("prune: disabled", is_kept_by_flux),
        ("helm.sh/resource-policy: keep", annotation(data, "helm.sh/resource-policy") == "keep"),
        ("Prune=false", has_argo_option("Prune=false")),
        ("Delete=false", has_argo_option("Delete=false")),
    ];
    marks.into_iter().filter(|(_, is_present)| *is_present).map(|(mark, _)| mark).collect()
}

fn find_in(difference: &Difference, found: &mut Vec<(FieldPath, String)>) {
    let Some((_, path)) = difference.sides.iter().flatten().last() else { return };
    let values = difference.values();
    // A disk that is added or removed has no safeguard that changes.
    let is_whole_item = matches!(path.steps().last(), Some(Step::Index(_))) && values.contains(&None);
    if !is_whole_item || safeguard_at(path).is_some() {
        find_below(values.map(|value| value.unwrap_or(&Json::Null)), &mut path.clone(), found);
    }
}

/// Walks the old and the new value side by side. A difference may be a whole block that comes or goes.
fn find_below([old, new]: [&Json; 2], path: &mut FieldPath, found: &mut Vec<(FieldPath, String)>) {
    if let Some((what, sense)) = safeguard_at(path)
        && sense.protection(new) < sense.protection(old)
    {
        let how = if new.is_null() { "is no longer asked for" } else { "is turned off" };
        return found.push((path.clone(), format!("{what} {how}, by {path}")));
    }
    let added = entries(new).filter(|(key, _)| old.get(key).is_none());
    let fields = entries(old).chain(added).map(|(key, _)| (Step::from(key.as_str()), [&old[key], &new[key]]));
    let items = (0..list(old).len().max(list(new).len()))
        .map(|index| (Step::from(index), [&old[index], &new[index]]));
    for (step, values) in fields.chain(items) {
        path.0.push(step);
        find_below(values, path, found);
        path.0.pop();
    }
}

/// What the field at `path` guards, by its own name or by that of the block which it switches.
fn safeguard_at(path: &FieldPath) -> Option<(&'static str, Sense)> {
    let mut keys = path.steps().iter().rev().filter_map(|step| match step {
        Step::Key(key) => Some(key.as_str()),
        Step::Index(_) | Step::Each => None,
    });
    let last = keys.next()?;
    let name = if SWITCH_KEYS.contains(&last) { keys.next()? } else { last };
    // `letsencrypt` is an issuer of certificates.
    let name = name.to_lowercase().replace(['_', '-'], "").replace("letsencrypt", "");
    let (_, what, sense) =
        SAFEGUARDS.iter().find(|(parts, ..)| parts.iter().any(|part| name.contains(part)))?;
    Some((what, *sense))
}
