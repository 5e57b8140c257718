//! The cluster's admission as a stage of the gate: what it learns from the objects, and what it says of each.

use ken_object::{Object, json};
use ken_validate::codes::ADMISSION_POLICY;
use ken_validate::{Fault, Operation, Report, Validator};
use serde_json::Value as Json;

use super::{Gate, rules};

impl Gate<'_> {
    /// Learns what `objects` say of the cluster, in whatever order they stand: the kinds that CRDs and XRDs define,
    /// Namespaces, LimitRanges, admission policies and their parameters. Call it before any of them is judged.
    pub fn learn_all<'o>(&mut self, objects: impl IntoIterator<Item = &'o Object, IntoIter: Clone>) {
        let objects = objects.into_iter();
        objects.clone().for_each(|object| self.learn(object));
        // Only now is it known which kinds are parameters.
        if self.validator.parameter_kinds().next().is_some() {
            objects.for_each(|object| self.learn_for_admission(object));
        }
    }

    /// Learns from one object. A policy's parameter is passed over unless the policy came before it.
    pub fn learn(&mut self, object: &Object) {
        self.validator.add_definition(&object.data);
        if ken_validate::CLUSTER_KINDS.iter().any(|(_, kind)| *kind == object.kind()) {
            learn(&mut self.validator, &object.data);
        }
    }

    /// Learns `object` if admission would consult it, as a parameter or otherwise.
    pub(crate) fn learn_for_admission(&mut self, object: &Object) {
        if self.validator.consults(object.api_version(), object.kind()) {
            // The CRD of a parameter says whether it has a namespace.
            self.find_definition(&object.data);
            learn(&mut self.validator, &object.data);
        }
    }
}

/// Teaches `validator` an object of the output, if admission would consult it.
pub(crate) fn learn(validator: &mut Validator, object: &Json) {
    let (api_version, kind) = json::type_of(object);
    if !validator.consults(api_version, kind) {
        return;
    }
    let known = validator.known_namespace(json::name(object));
    let Some(known) = known.filter(|_| kind == "Namespace" && rules::is_patch(object)) else {
        return validator.add_cluster_object(object);
    };
    // A patch leaves a Namespace the labels that it does not name, such as its Pod Security level.
    let mut merged = known.clone();
    for (key, value) in json::entries(&object["metadata"]["labels"]) {
        json::set(&mut merged, &["metadata", "labels", key], value.clone());
    }
    validator.add_cluster_object(&merged);
}

/// The verdict of admission. If the object `is_partial`, a refusal for what it lacks is only a warning, since
/// something else may yet supply that.
pub(super) fn judge(validator: &Validator, operation: Operation<'_>, is_partial: bool) -> Report {
    let mut report = validator.admit(operation);
    if is_partial {
        let (faults, doubtful): (Vec<_>, Vec<_>) =
            report.faults.into_iter().partition(|fault| blames_written_value(fault, operation.object()));
        report.faults = faults;
        report.warnings.extend(doubtful);
    }
    report
}

fn blames_written_value(fault: &Fault, object: &Json) -> bool {
    match json::at(object, fault.path.steps()) {
        None => false,
        // A policy that stopped at a map or a list may have missed an entry in it.
        Some(Json::Object(_) | Json::Array(_)) => fault.code != ADMISSION_POLICY,
        Some(_) => true,
    }
}
