//! Reads the answer to a dry run that the server refused.
//!
//! The server quotes values, also those of the live object, and may cut or encode them so that no search finds them.
//! So its message is passed on only for an object that holds no secret.

use ken_object::json::{self, list, text};
use ken_object::{Blame, Object, Secrets};
use ken_source::{Diagnostic, FieldPath, Step};
use ken_validate::is_about_fixed_field;
use serde_json::Value as Json;

use crate::codes::{CANNOT_READ_CLUSTER, DRY_RUN_REFUSED};
use crate::proxy::Answer;

/// The most faults that are reported for one object.
const MOST_CAUSES: usize = 20;
/// How many bytes are kept at each end of a long message.
const KEPT: usize = 200;

/// The fields that the server finds invalid, if it has no other objection.
pub fn invalid_fields(answer: &Answer) -> Option<Box<[FieldPath]>> {
    let causes = causes(answer);
    if answer.code != 422 || causes.is_empty() || !causes.iter().all(names_field) {
        return None;
    }
    let mut fields: Vec<_> = causes.iter().map(|cause| parse_path(text(&cause["field"]))).collect();
    fields.dedup();
    Some(fields.into())
}

/// Whether the server says of each of [`invalid_fields`] that it cannot change.
pub fn calls_all_fixed(answer: &Answer) -> bool {
    let is_fixed = |cause: &Json| {
        is_about_fixed_field(text(&cause["reason"]), text(&cause["field"]), text(&cause["message"]))
    };
    causes(answer).iter().all(is_fixed)
}

/// Whether the server misses an object with this kind and name, such as a Namespace or a binding's Role.
pub fn misses(answer: &Answer, kind: &str, name: &str) -> bool {
    let message = answer.message().to_lowercase();
    let kind = kind.to_lowercase();
    let name = name.to_lowercase();
    matches!(answer.code, 403 | 404)
        && message.contains(&kind)
        && (message.ends_with(&format!("{name:?} not found"))
            || message.ends_with(&format!(" {name} was found")))
}

/// The errors for `object`. `secrets` are those of both sides.
pub fn explain(answer: &Answer, object: &Object, live: Option<&Json>, secrets: &Secrets) -> Vec<Diagnostic> {
    let title = object.identity().title();
    if answer.is_denied() {
        let message = format!("cannot try {title} on the cluster: {}", first_line(answer.message()));
        let hint = "a dry run writes nothing, but needs the rights of a real apply: `patch`, and `create` for a new object";
        return vec![
            Diagnostic::error(CANNOT_READ_CLUSTER, secrets.scrub(&message)).at(object.place(), "").hint(hint),
        ];
    }
    let has_secret = |data: &Json| data["kind"] == "Secret" || secrets.mask(data) != *data;
    let is_public = !has_secret(&object.data) && !live.is_some_and(has_secret);
    let fault = |path: FieldPath, said: &str, summary: String| {
        let why = if is_public { shortened(&secrets.scrub(first_line(said))) } else { summary };
        let place = if path.is_root() { object.place() } else { object.underline(&path, Blame::Key) };
        let mut fault = Diagnostic::error(DRY_RUN_REFUSED, format!("{title}: the cluster refuses it: {why}"))
            .at(place, "")
            .with_path(path);
        if !is_public {
            fault =
                fault.without_excerpts().hint("the server's words are withheld, as they may quote a secret");
        }
        secrets.mask_diagnostic(&mut fault);
        fault
    };
    let of_cause = |cause: &Json| {
        let summary = match text(&cause["reason"]) {
            "FieldValueRequired" => "a field is required",
            "FieldValueForbidden" => "a field is forbidden",
            _ => "a field is invalid",
        };
        fault(parse_path(text(&cause["field"])), text(&cause["message"]), summary.to_owned())
    };
    let placed = causes(answer).iter().filter(|cause| names_field(cause));
    let faults: Vec<_> = placed.take(MOST_CAUSES).map(of_cause).collect();
    if !faults.is_empty() {
        return faults;
    }
    if answer.code == 404 && answer.body["details"]["kind"] == "namespaces" {
        let said = format!("there is no namespace `{}`", json::namespace(&object.data));
        return vec![
            fault(["metadata", "namespace"].into(), &said, said.clone())
                .hint("add the Namespace to the new side, or create it"),
        ];
    }
    match unknown_field(answer.message()) {
        Some(path) => vec![fault(path, "it has no such field", "it has no such field".to_owned())],
        None => vec![fault(FieldPath::default(), answer.message(), format!("the status is {}", answer.code))],
    }
}

fn causes(answer: &Answer) -> &[Json] {
    list(&answer.body["details"]["causes"])
}

fn names_field(cause: &Json) -> bool {
    !matches!(text(&cause["field"]), "" | "<nil>" | "patch")
}

/// The first line of a message. A diff of the live object's values can follow it.
fn first_line(said: &str) -> &str {
    said.lines().next().unwrap_or_default()
}

/// Cuts the middle out of a long message. The server may quote a whole pod template between the type of a fault and
/// its reason.
fn shortened(said: &str) -> String {
    if said.len() <= 2 * KEPT {
        return said.to_owned();
    }
    format!(
        "{} … {}",
        &said[..said.floor_char_boundary(KEPT)],
        &said[said.ceil_char_boundary(said.len() - KEPT)..]
    )
}

/// The first field that `message` calls unknown, in the words of an apply or of any other write.
fn unknown_field(message: &str) -> Option<FieldPath> {
    if let Some((before, _)) = message.split_once(": field not declared in schema") {
        return Some(parse_path(before.rsplit([' ', '\n']).next()?));
    }
    Some(parse_path(message.rsplit_once("unknown field \"")?.1.split('"').next()?))
}

/// Reads a path as the server writes it, such as `spec.ports[0].port` or `data[app.conf]`.
fn parse_path(written: &str) -> FieldPath {
    let mut steps = Vec::new();
    let mut rest = written;
    while !rest.is_empty() {
        if let Some((inside, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            steps.push(inside.parse().map_or_else(|_| Step::from(inside), Step::Index));
            rest = after;
        } else {
            let field = rest.trim_start_matches(['.', '[']);
            let (key, after) = field.split_at(field.find(['.', '[']).unwrap_or(field.len()));
            steps.extend((!key.is_empty()).then(|| Step::from(key)));
            rest = after;
        }
    }
    FieldPath(steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_servers_paths_are_read() {
        for (written, shown) in [
            ("spec.ports[0].port", "spec.ports[0].port"),
            (".spec.colour", "spec.colour"),
            ("data[app.conf]", r#"data["app.conf"]"#),
            ("a[0][1]..[b", "a[0][1].b"),
            ("", ""),
        ] {
            assert_eq!(parse_path(written).to_string(), shown);
        }
    }
}
