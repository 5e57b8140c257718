//! Finds the parameters that a binding gives its policy.

use ken_object::json::{annotation, group_and_version, text, type_of};
use serde_json::Value;

use crate::admission::cluster::Entry;
use crate::admission::matching::selects;
use crate::admission::request::Request;

/// A snapshot puts this on a binding. It says `recorded` if the snapshot has all the binding's parameters, or else
/// why it does not.
pub const PARAMETERS_ANNOTATION: &str = "snapshot.ken.dev/parameters";
/// The value of [`PARAMETERS_ANNOTATION`] when the snapshot has all the binding's parameters.
pub const PARAMETERS_RECORDED: &str = "recorded";

/// Why a policy cannot run.
pub(super) enum Lack {
    /// The server could not run it either, and goes by its `failurePolicy`.
    Misconfigured(String),
    /// The cluster may have a parameter that ken does not.
    Unknown(String),
}

/// The parameters with which the policy runs, one for each run. None stands for a run without a parameter.
pub(super) fn select<'a>(
    request: &Request<'a>,
    policy: &Value,
    binding: &Value,
) -> Result<Vec<Option<&'a Entry>>, Lack> {
    let (api_version, kind) = type_of(&policy["spec"]["paramKind"]);
    let reference = &binding["spec"]["paramRef"];
    let record = annotation(binding, PARAMETERS_ANNOTATION);
    if !matches!(record, "" | PARAMETERS_RECORDED) {
        return Err(Lack::Unknown(record.to_owned()));
    }
    if kind.is_empty() || reference.is_null() {
        return Ok(vec![None]);
    }

    let is_namespaced = request.validator.is_namespaced(api_version, kind);
    let misconfigured = |cause: String| Err(Lack::Misconfigured(cause));
    let namespace = match (is_namespaced, text(&reference["namespace"]), request.namespace_in_path()) {
        (Some(false), "", _) => "",
        (Some(false), ..) => {
            return misconfigured(format!("its binding names a namespace, and a {kind} has none"));
        }
        (Some(true), "", "") => {
            return misconfigured(format!("its binding must say in which namespace the {kind} is"));
        }
        (_, "", own) => own,
        (_, named, _) => named,
    };
    let group_kind = (group_and_version(api_version).0, kind);
    let within = |namespace: &str| -> Vec<&'a Entry> {
        match text(&reference["name"]) {
            "" => {
                let candidates = request.cluster().within(group_kind, namespace).into_iter();
                candidates.filter(|entry| selects(&reference["selector"], &entry.data)).collect()
            }
            name => request.cluster().get(group_kind, namespace, name).into_iter().collect(),
        }
    };
    let mut found = within(namespace);
    if found.is_empty() && is_namespaced.is_none() {
        found = within("");
    }

    // Snapshots never hold Secrets. Without its CRD, a kind's scope is unknown, so its objects may be anywhere.
    let could_be_known =
        is_namespaced.is_some() && group_kind != ("", "Secret") && !request.validator.delivery().is_live;
    let absence = format!("its parameter, a {kind}, is neither in the output nor in a snapshot");
    match (found.is_empty(), reference["parameterNotFoundAction"] == "Deny") {
        (true, true) if could_be_known || record == PARAMETERS_RECORDED => misconfigured(absence),
        (true, _) if record.is_empty() => Err(Lack::Unknown(absence)),
        _ => Ok(found.into_iter().map(Some).collect()),
    }
}
