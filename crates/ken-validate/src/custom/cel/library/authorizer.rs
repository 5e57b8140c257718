//! Asks what the requesting user may do. Only the types are known here, since the answers are the cluster's.

use super::{Library, Price};
use crate::custom::cel::value::Failure;

const SIGNATURES: [&str; 4] = [
    "Authorizer:path(string) PathCheck; Authorizer:group(string) GroupCheck; \
     Authorizer:serviceAccount(string, string) Authorizer; GroupCheck:resource(string) ResourceCheck",
    "ResourceCheck:subresource(string) ResourceCheck; ResourceCheck:namespace(string) ResourceCheck; \
     ResourceCheck:name(string) ResourceCheck; ResourceCheck:fieldSelector(string) ResourceCheck; \
     ResourceCheck:labelSelector(string) ResourceCheck",
    "ResourceCheck:check(string) Decision; PathCheck:check(string) Decision",
    "Decision:allowed() bool; Decision:reason() string; Decision:errored() bool; Decision:error() string",
];

pub(super) fn declare(library: &mut Library) {
    for signatures in SIGNATURES {
        // Reading `authorizer` already ends the evaluation, so any argument that gets here is of another type.
        library.add(signatures, Price::Unit, |_| Err(Failure::NoOverload));
    }
}
