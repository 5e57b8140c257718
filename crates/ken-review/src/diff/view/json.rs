//! The format of `schemas/diff.schema.json`.

use ken_source::Location;
use serde_json::{Value as Json, json};

use crate::diff::{Action, Change, Consequence, Diff, Ignored, ObjectDiff, Origin, Unseen};
use crate::trace::OriginKind;

impl Diff {
    /// The diff as JSON, with nothing grouped or cut. Each object takes one line.
    pub fn json(&self) -> String {
        let summary = json!({
            "create": self.count(Action::Create),
            "update": self.count(Action::Update),
            "delete": self.count(Action::Delete),
            "unchanged": self.unchanged,
        });
        let objects: Vec<_> = self.objects.iter().map(|changed| format!("\n{}", object(changed))).collect();
        format!(
            "{{\"version\":1,\"summary\":{summary}{},\"objects\":[{}\n]}}\n",
            self.extras(),
            objects.join(",")
        )
    }

    /// The members that only some diffs have, each after a comma.
    fn extras(&self) -> String {
        let mut members = Vec::new();
        if !self.targets.is_empty() {
            let affected = self.affected();
            let target = |name: &String| json!({"name": name, "affected": affected.contains(name.as_str())});
            members.push(("targets", self.targets.iter().map(target).collect()));
        }
        if !self.unseen.is_empty() {
            let unseen = |Unseen { subject, reason, targets }: &Unseen| json!({"subject": subject, "reason": reason, "targets": targets});
            members.push(("unseen", self.unseen.iter().map(unseen).collect()));
        }
        if !self.drift.is_empty() {
            members.push(("drift", self.drift.iter().map(object).collect()));
        }
        if self.ignored != Ignored::default() {
            let Ignored { objects, fields, files } = self.ignored;
            members.push(("ignored", json!({"objects": objects, "fields": fields, "files": files})));
        }
        members.extend(self.rollout.iter().map(|rollout| ("rollout", rollout.json())));
        members.iter().map(|(key, value)| format!(",\"{key}\":{value}")).collect()
    }
}

fn object(object: &ObjectDiff) -> Json {
    present([
        ("action", Some(object.action.name().into())),
        ("target", object.target.as_deref().map(Json::from)),
        ("apiVersion", Some(object.id.api_version.as_str().into())),
        ("kind", Some(object.id.kind.as_str().into())),
        (
            "namespace",
            Some(object.id.namespace.as_str()).filter(|namespace| !namespace.is_empty()).map(Json::from),
        ),
        ("name", Some(object.id.name.as_str().into())),
        ("renamedFrom", object.renamed_from.as_deref().map(Json::from)),
        ("source", object.source.as_ref().map(source)),
        ("consequences", Some(object.consequences.iter().map(consequence).collect())),
        ("changes", Some(object.changes.iter().map(change).collect())),
        ("object", object.body.clone()),
    ])
}

fn consequence(consequence: &Consequence) -> Json {
    present([
        ("effect", Some(consequence.effect.name().into())),
        ("severe", Some(consequence.severe.into())),
        ("message", Some(consequence.message.as_str().into())),
        ("source", consequence.source.as_ref().map(source)),
        ("wayOut", consequence.way_out.as_deref().map(Json::from)),
    ])
}

/// A change as a JSON Patch operation, with extra members, which that format allows.
fn change(change: &Change) -> Json {
    let op = match (&change.old, &change.new) {
        (None, _) => "add",
        (_, None) => "remove",
        _ => "replace",
    };
    present([
        ("op", Some(op.into())),
        ("path", Some(change.pointer.as_str().into())),
        ("field", Some(change.path.as_str().into())),
        ("old", change.old.clone()),
        ("value", change.new.clone()),
        ("masked", Some(change.secret.into())),
        ("source", change.source.as_ref().map(source)),
        ("origins", (!change.origins.is_empty()).then(|| change.origins.iter().map(origin).collect())),
    ])
}

fn origin(origin: &Origin) -> Json {
    let (kind, name) = match &origin.kind {
        OriginKind::Literal => ("literal", None),
        OriginKind::Argument(name) => ("argument", Some(name.as_str().into())),
        OriginKind::File => ("file", None),
    };
    present([
        ("kind", Some(kind.into())),
        ("name", name),
        ("role", Some(if origin.is_choice { "choice" } else { "value" }.into())),
        ("side", Some(if origin.is_old { "old" } else { "new" }.into())),
        ("source", Some(source(&origin.place))),
        ("through", Some(origin.through.iter().map(source).collect())),
    ])
}

fn source(location: &Location) -> Json {
    json!({"file": location.file, "line": location.line, "column": location.column})
}

fn present<const N: usize>(fields: [(&str, Option<Json>); N]) -> Json {
    fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}
