//! Finds the object and the field that a user names.

use ken_source::{Diagnostic, FieldPath, Step};
use serde_json::Value as Json;

use super::codes;
use ken_object::Object;

/// The position of the one object that `wanted` names, as `Kind/name` or `Kind/namespace/name`. The kind may
/// be followed by its group, as in `Certificate.cert-manager.io`.
pub fn find_object(objects: &[Object], wanted: &str) -> Result<usize, Box<Diagnostic>> {
    let spellings = |object: &Object| {
        let identity = object.identity();
        let kinds = [identity.kind.to_owned(), format!("{}.{}", identity.kind, identity.group)];
        kinds
            .into_iter()
            .flat_map(move |kind| {
                [
                    format!("{kind}/{}", identity.name),
                    format!("{kind}/{}/{}", identity.namespace, identity.name),
                ]
            })
            .collect::<Vec<_>>()
    };
    let is_wanted =
        |at: &usize| spellings(&objects[*at]).iter().any(|name| name.eq_ignore_ascii_case(wanted));
    let found: Vec<usize> = (0..objects.len()).filter(is_wanted).collect();
    Err(Box::new(match found[..] {
        [only] => return Ok(only),
        [] => Diagnostic::error(codes::NO_SUCH_OBJECT, format!("the program gives no object `{wanted}`"))
            .suggest(wanted, objects.iter().flat_map(spellings))
            .hint("name it as Kind/name or Kind/namespace/name, as in Deployment/web"),
        _ => {
            let names: Vec<String> =
                found.iter().take(5).filter_map(|at| spellings(&objects[*at]).pop()).collect();
            let names = names.join(", ").replace("./", "/");
            Diagnostic::error(codes::NO_SUCH_OBJECT, format!("{} objects are called `{wanted}`", found.len()))
                .hint(format!("name one in full: {names}"))
        }
    }))
}

/// Follows `wanted` through `data`. A key with dots in it may be written as it is, or as `["a.b"]`. A list's item
/// is `[0]`, or `[name=web]`.
pub fn find_field(data: &Json, wanted: &str) -> Result<FieldPath, Box<Diagnostic>> {
    let mut path = FieldPath::default();
    let mut value = data;
    let mut rest = wanted.trim_start_matches('.');
    while !rest.is_empty() {
        let Some((step, inner, after)) = next_step(value, rest) else {
            let missing = rest.split_terminator(['.', '[']).find(|part| !part.is_empty()).unwrap_or(rest);
            let holder = if path.is_root() { "the object".to_owned() } else { format!("`{path}`") };
            let error = Diagnostic::error(
                codes::NO_SUCH_FIELD,
                format!("{holder} has no `{}`", missing.trim_end_matches(']')),
            );
            return Err(Box::new(match value {
                Json::Object(fields) => error.suggest(missing, fields.keys()),
                Json::Array(items) => {
                    error.hint(format!("it is a list of {}: write [0] or [name=NAME]", items.len()))
                }
                _ => error,
            }));
        };
        (path, value, rest) = (path.join(step), inner, after.strip_prefix('.').unwrap_or(after));
    }
    if path.is_root() {
        return Err(Diagnostic::error(codes::NO_SUCH_FIELD, "name a field, as in spec.replicas").into());
    }
    Ok(path)
}

fn next_step<'v, 't>(value: &'v Json, text: &'t str) -> Option<(Step, &'v Json, &'t str)> {
    if let Json::Array(items) = value {
        let (choice, after) = text.strip_prefix('[')?.split_once(']')?;
        let at = match choice.split_once('=') {
            Some((key, wanted)) => {
                let is_wanted =
                    |field: &Json| field.as_str().map_or_else(|| field.to_string(), str::to_owned) == wanted;
                items.iter().position(|item| item.get(key).is_some_and(is_wanted))?
            }
            None => choice.parse().ok()?,
        };
        return Some((at.into(), items.get(at)?, after));
    }
    let after_key = |key: &str| {
        let after = text.strip_prefix(&format!("[{key:?}]")).or_else(|| text.strip_prefix(key))?;
        (after.is_empty() || after.starts_with(['.', '['])).then_some(after)
    };
    let matches = value
        .as_object()?
        .iter()
        .filter_map(|(key, inner)| Some((key.as_str().into(), inner, after_key(key)?)));
    matches.filter(|(_, _, after)| after.len() < text.len()).min_by_key(|(_, _, after)| after.len())
}
