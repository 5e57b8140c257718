//! Refuses to create an object in a namespace that does not exist. Only a snapshot tells which ones do.

use ken_object::json;
use ken_source::FieldPath;

use super::Operation;
use super::cluster::NAMESPACE;
use super::request::Request;
use crate::{Fault, Report, codes};

pub(super) fn check(request: &Request, report: &mut Report) {
    let knows_all = request.validator.served_api().is_some();
    let is_created = matches!(request.operation, Operation::Create(_));
    let namespace = request.namespace;
    if !knows_all || !is_created || namespace.is_empty() || request.cluster().namespace(namespace).is_some() {
        return;
    }
    let known = request.cluster().all(NAMESPACE);
    let path = FieldPath::from_iter(["metadata", "namespace"]);
    let fault =
        Fault::new(codes::DANGLING_REFERENCE, path, "its Namespace is neither in the snapshot nor here")
            .suggest(namespace, known.iter().map(|entry| json::name(&entry.data)))
            .with_hint("add the Namespace, or take a new snapshot once the cluster has it");
    report.faults.push(fault);
}
