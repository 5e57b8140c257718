//! Compares data with the YAML nodes that it was read from.

use std::collections::HashMap;

use ken_source::{SourceMap, Span};
use ken_yaml::{Data, Dialect, Entry, Node};
use serde_json::Value as Json;

/// The original of each item: the one with the same `name` or the same text, or else the one in its position.
pub fn counterparts<'n>(items: &[Json], original: Option<&'n Node<'n>>) -> Vec<Option<&'n Node<'n>>> {
    let before = original.and_then(Node::as_list).unwrap_or_default();
    let name_of = |node: &'n Node<'n>| node.get("name").unwrap_or(node).as_str();
    let mut named: HashMap<&str, Vec<&Node>> = HashMap::new();
    for node in before.iter().rev() {
        named.entry(name_of(node).unwrap_or_default()).or_default().push(node);
    }
    let find =
        |item: &Json| named.get_mut(item.get("name").unwrap_or(item).as_str().unwrap_or_default())?.pop();
    let mut found: Vec<_> = items.iter().map(find).collect();
    for (found, node) in found.iter_mut().zip(before).filter(|(found, _)| found.is_none()) {
        let is_left = named.get(name_of(node).unwrap_or_default()).is_some_and(|left| !left.is_empty());
        *found = is_left.then_some(node);
    }
    found
}

/// The span of the first key or scalar in `node`.
pub fn first_token(node: &Node) -> Span {
    match &node.data {
        Data::Map(entries) => entries.first().map_or(node.span, |entry| entry.key_span),
        Data::List(items) => items.first().map_or(node.span, first_token),
        _ => node.span,
    }
}

/// Whether Kustomize reads `text` as one document with this `data`.
pub fn reads_as(text: &str, data: &Json) -> bool {
    let Ok(file) = SourceMap::new().add("", text) else { return false };
    matches!(ken_yaml::read(&file, Dialect::KUSTOMIZE).as_deref(), Ok([only]) if is_same(only, data))
}

/// What kubectl makes of one document.
pub fn as_applied(text: &str) -> Option<Json> {
    let file = SourceMap::new().add("", text).ok()?;
    ken_yaml::read(&file, Dialect::KUBERNETES_DATA).ok()?.first().map(Node::to_json)
}

/// Whether `node` and `data` have the same value.
pub fn is_same(node: &Node, data: &Json) -> bool {
    match (&node.data, data) {
        (Data::List(nodes), Json::Array(items)) => {
            nodes.len() == items.len() && nodes.iter().zip(items).all(|(node, item)| is_same(node, item))
        }
        (Data::Map(entries), Json::Object(map)) => {
            let is_there =
                |entry: &Entry| map.get(&*entry.key).is_some_and(|value| is_same(&entry.value, value));
            entries.len() == map.len() && entries.iter().all(is_there)
        }
        (Data::List(_) | Data::Map(_), _) => false,
        // The reader makes an integer of `1.0`.
        (Data::Int(whole), Json::Number(number)) if number.is_f64() => number.as_f64() == Some(*whole as f64),
        _ => node.to_json() == *data,
    }
}
