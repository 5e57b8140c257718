//! What the API server makes of an update by server-side apply.
//!
//! The server does not replace the old object with the new one. It merges the new manifest into what it stores,
//! and takes out only the fields that the old manifest had set. So a default or an allocated port stays, and can
//! clash with the new fields. The result is then held against the old object, many of whose fields cannot change.

mod cause;
mod difference;
mod fixed;
mod job;
mod kept;
mod merge;
mod normalise;
mod pod;
mod revision;
mod service;
mod storage;

use ken_object::json::type_of;
use ken_source::FieldPath;
use serde_json::Value;

pub use self::cause::is_about_fixed_field;
use self::merge::Merge;
pub use self::normalise::normalise;
use self::revision::Revision;
use crate::defaults::{creation, edit};
use crate::{SchemaCursor, Validator};

/// An object as it is written, and as the server would store it if it were new.
pub struct Manifest<'a> {
    pub written: &'a Value,
    pub stored: Value,
}

/// What applying one manifest over another does.
pub struct Update {
    /// The stored object before the update. Values that the server had picked are replaced by stand-ins.
    pub before: Value,
    /// The stored object after the update, if the server takes it.
    pub after: Value,
    /// Why the server would refuse the update, though it might create the new object.
    pub refusals: Vec<Refusal>,
}

/// One reason for which the server refuses an update. It holds no value of the object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The field at fault. It may be in only one of the two manifests, or be a default that neither has.
    pub path: FieldPath,
    /// What is wrong, with the name of the field.
    pub message: String,
    /// How to reach the new object despite the refusal.
    pub way_out: String,
}

impl Validator {
    /// Pairs an object with its [stored](Validator::stored) form.
    pub fn manifest<'a>(&self, written: &'a Value) -> Manifest<'a> {
        Manifest { written, stored: self.stored(written) }
    }

    /// The `live` object with all of the manifest `new`, and without the fields that only the manifest `old` has.
    pub fn merged(&self, live: &Value, old: &Value, new: &Value) -> Value {
        let (api_version, kind) = type_of(new);
        Merge::default().object(live, old, new, self.schema(api_version, kind))
    }

    /// Applies `new` over `old`, as one field manager would with server-side apply.
    ///
    /// The old object is taken to be in use: a claim is bound, and a Job has started unless it is suspended.
    pub fn update(&self, old: &Manifest<'_>, new: &Manifest<'_>) -> Update {
        let (api_version, kind) = type_of(new.written);
        let schema = self.schema(api_version, kind);
        let is_built_in = schema.is_built_in();
        let built_in_kind = if is_built_in { kind } else { "" };

        let mut before = self.read_as(old, api_version);
        match built_in_kind {
            "Service" => service::allocate(&mut before, &new.stored),
            "Job" => job::generate_selector(&mut before),
            _ => {}
        }
        let mut merge = Merge::default();
        let mut after = if type_of(old.written).0 == api_version && self.has_schema(api_version, kind) {
            self.decoded(merge.object(&before, old.written, new.written, schema))
        } else {
            // Without a schema there are no defaults to stay, and only the server can convert between versions.
            new.stored.clone()
        };
        if let Some(spec) = after.get_mut("spec") {
            prepare(built_in_kind, &before["spec"], spec);
        }

        let mut revision = Revision::new(&before, &after, schema, self.kube_version());
        if is_built_in {
            fixed::check(&mut revision, kind);
        } else {
            self.check_transition_rules(&mut revision);
        }
        fixed::check_metadata(&mut revision);
        let mut refusals = revision.refusals;
        if refusals.is_empty() {
            refusals = kept::clashes(self, new, [&before, &after], &merge.kept);
        }
        Update { before, after, refusals }
    }

    /// The old object as the server reads it now. A version that is no longer served is read as the new one, and a
    /// custom resource gets the defaults that its CRD has gained.
    fn read_as(&self, old: &Manifest<'_>, api_version: &str) -> Value {
        let (old_version, kind) = type_of(old.written);
        if old_version == api_version || self.has_schema(old_version, kind) {
            return self.with_defaults(&old.stored).unwrap_or_else(|| old.stored.clone());
        }
        let mut converted = old.written.clone();
        edit::put(&mut converted, "apiVersion", api_version);
        self.stored(&converted)
    }

    fn check_transition_rules(&self, revision: &mut Revision<'_>) {
        let report = self.check_transition(revision.old, revision.new);
        let subject =
            |path: &FieldPath| if path.is_root() { "the object".to_owned() } else { path.to_string() };
        for fault in report.faults {
            let message = format!("{} breaks a rule of its CRD: {}", subject(&fault.path), fault.message);
            revision.refuse(
                fault.path,
                message,
                "keep to the rule, or delete the object and create it again",
            );
        }
        for note in report.unchecked {
            let message = format!("{} has a rule that ken cannot run", subject(&note.path));
            revision.refuse(note.path, message, "try the update with `kubectl apply --dry-run=server`");
        }
    }
}

impl Refusal {
    /// The refusal of a field that a cluster has said cannot change.
    pub fn of_fixed_field(path: FieldPath) -> Refusal {
        let message = format!("the cluster does not let {path} change");
        Refusal { path, message, way_out: revision::RECREATE.to_owned() }
    }
}

impl Update {
    /// Whether the server stores another value at these keys after the update. `schema` is that of the kind.
    pub fn changes(&self, keys: &[&str], schema: SchemaCursor<'_>) -> bool {
        let [before, after] =
            [&self.before, &self.after].map(|root| keys.iter().fold(root, |value, key| &value[key]));
        !keys.iter().fold(schema, |schema, key| schema.field(key)).is_same(before, after)
    }
}

/// What the server does to the spec of a built-in kind between the merge and its checks.
fn prepare(kind: &str, old: &Value, new: &mut Value) {
    match kind {
        "Service" => service::carry_over(old, new),
        "Pod" => {
            for key in ["priority", "preemptionPolicy"] {
                edit::fill(new, key, old[key].clone());
            }
            creation::admit_pod(new);
        }
        "PersistentVolumeClaim" => creation::mirror_data_source(new),
        // The server silently ignores a change to the spec of these kinds.
        "Namespace" | "CertificateSigningRequest" if !old.is_null() => new.clone_from(old),
        _ => {}
    }
}
