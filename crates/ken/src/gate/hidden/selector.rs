//! Selectors that a missing key empties. The API server takes an empty one, and it selects everything.
//!
//! A selector is known by its name, so those of custom kinds count too.

use ken_eval::output::Filter;
use ken_eval::value::{MissingKey, Value};
use ken_eval::{Meter, Result};
use ken_source::Diagnostic;

use super::at_read;
use super::inspect::{Level, is_data_map};
use crate::codes;

/// The selectors that say whom a policy, a webhook or a Service is for.
const ESSENTIAL: [&str; 7] = [
    "selector",
    "podSelector",
    "namespaceSelector",
    "labelSelector",
    "objectSelector",
    "endpointSelector",
    "workloadSelector",
];
/// The fields of a label selector.
const TERMS: [&str; 3] = ["matchLabels", "matchExpressions", "matchFields"];
/// The lists of a policy's rules, and the fields by which a rule names its peers.
const RULE_LISTS: [&str; 3] = ["ingress", "egress", "rules"];
const PEERS: [&str; 4] = ["from", "to", "fromEndpoints", "toEndpoints"];

const WAY_OUT: &str =
    "what is not narrowed down applies to everything; if that is meant, give a default with `or`";

/// Which missing keys a selector bears.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// It must not be emptied. It may be left out by a key that was read with `?.`.
    Essential,
    /// It must not be emptied. It may also be left out by being handed on, as in `matchLabels = given.matchLabels`.
    Term,
    /// Most objects have none, as with `nodeSelector`. It may be handed on too, and `?.` may even empty it.
    Optional,
    /// A network policy's rule. An empty one allows all traffic, and one that is left out allows none.
    Rule,
}

/// The error, if `missing` empties a selector or leaves one out. `path` leads to where it ended up.
pub fn fault(
    path: &[Level],
    missing: &MissingKey,
    filter: Filter,
    meter: &mut Meter,
) -> Result<Option<Diagnostic>> {
    for length in (1..=path.len()).rev() {
        let path = &path[..length];
        let Some(role) = role_of(path) else { continue };
        let selector = &path[length - 1];
        if selector.value.is_undefined() {
            if !may_be_left_out(path, role, missing) {
                return Ok(Some(error(selector, missing)));
            }
        } else if !is_empty(selector.value, filter, meter, length)? {
            break;
        } else if role != Role::Optional || !missing.is_optional {
            return Ok(Some(error(selector, missing)));
        }
    }
    Ok(None)
}

/// The error, if the `None` or `Undefined` that `path` leads to was all that its selector had. That comes of an
/// argument that was not given, or an optional attribute that was not set. The error has no place yet.
pub fn emptied_by_nothing(path: &[Level], filter: Filter, meter: &mut Meter) -> Result<Option<Diagnostic>> {
    let is_selector = |length: &usize| role_of(&path[..*length]) == Some(Role::Essential);
    let length = if is_policy_subject(path) { Some(path.len()) } else { (1..path.len()).rfind(is_selector) };
    let Some(length) = length else { return Ok(None) };
    let selector = &path[length - 1];
    if !is_empty(selector.value, filter, meter, length)? {
        return Ok(None);
    }
    let message = format!(
        "`{}` is empty, because a value that it was given is missing",
        selector.key.unwrap_or_default()
    );
    Ok(Some(Diagnostic::error(codes::EMPTY_SELECTOR, message).hint(WAY_OUT)))
}

/// Whether `path` leads to the pods that a NetworkPolicy is for. To the API server, a policy without that selector
/// has an empty one.
fn is_policy_subject(path: &[Level]) -> bool {
    matches!(path, [.., Level { key: Some("spec"), .. }, Level { key: Some("podSelector"), .. }])
}

/// The role of the value that `path` leads to, if it is a selector.
fn role_of(path: &[Level]) -> Option<Role> {
    let (last, parents) = path.split_last()?;
    let is_item_of = |path: &[Level], lists: &[&str]| match path {
        [.., list, item] => item.key.is_none() && list.key.is_some_and(|key| lists.contains(&key)),
        _ => false,
    };
    match last.key {
        None if is_item_of(path, &["ingress", "egress"]) => Some(Role::Rule),
        None if is_item_of(path, &PEERS) => role_of(parents).map(|_| Role::Rule),
        None => None,
        Some(_) if is_data_map(parents) => None,
        Some(key) if ESSENTIAL.contains(&key) => Some(Role::Essential),
        Some(key) if PEERS.contains(&key) && is_item_of(parents, &RULE_LISTS) => Some(Role::Essential),
        Some(key) if TERMS.contains(&key) => Some(Role::Term),
        Some(key) => {
            let endings = ["Selector", "Selectors", "SelectorTerms", "selectors"];
            endings.iter().any(|ending| key.ends_with(ending)).then_some(Role::Optional)
        }
    }
}

fn may_be_left_out(path: &[Level], role: Role, missing: &MissingKey) -> bool {
    match (role, path) {
        (Role::Rule, _) => true,
        _ if is_policy_subject(path) => false,
        (Role::Term | Role::Optional, [.., selector]) if selector.key == Some(&missing.key) => true,
        _ => missing.is_optional,
    }
}

/// Whether `value` is written with nothing in it but nulls and empty lists and dicts.
fn is_empty(value: &Value, filter: Filter, meter: &mut Meter, depth: usize) -> Result<bool> {
    meter.visit(depth)?;
    let members: Vec<&Value> = match value {
        Value::List(list) => list.iter().collect(),
        Value::Dict(dict) => {
            dict.entries().iter().filter(|entry| filter.shows(entry)).map(|entry| &entry.value).collect()
        }
        scalar => return Ok(scalar.is_nullish()),
    };
    meter.steps(members.len())?;
    for member in members {
        if !is_empty(member, filter, meter, depth + 1)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn error(selector: &Level, missing: &MissingKey) -> Diagnostic {
    let key = &missing.key;
    let name = selector.key.map_or_else(|| "a part of a policy".to_owned(), |name| format!("`{name}`"));
    let message = if selector.value.is_undefined() {
        format!("the missing key `{key}` leaves {name} out")
    } else {
        format!("the missing key `{key}` leaves {name} empty")
    };
    at_read(codes::EMPTY_SELECTOR, message, missing).hint(WAY_OUT)
}
