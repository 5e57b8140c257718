//! The rules for the schemas in a CompositeResourceDefinition.
//!
//! The API server takes any schema there. It refuses the CRD that Crossplane then derives, and so the composite's
//! kind is never served.

use ken_object::json::list;
use ken_source::{FieldPath, Step};
use serde_json::Value;

use super::{check_schema, keywords};
use crate::custom::crds_of_xrd;
use crate::findings::Findings;
use crate::node::Node;
use crate::{KubeVersion, Report};

/// Judges each version's schema as Crossplane passes it on. Any object but an XRD is passed over.
pub(crate) fn check_xrd(xrd: &Value, release: KubeVersion, report: &mut Report) {
    // A claim's CRD has the same schemas as the composite's, but for Crossplane's own fields.
    let Some(crd) = crds_of_xrd(xrd).into_iter().next() else { return };
    let versions = list(&xrd["spec"]["versions"]).iter().zip(list(&crd["spec"]["versions"]));
    for (index, (written, derived)) in versions.enumerate() {
        // Crossplane leaves each keyword that it keeps at its place, so a fault's path holds in the XRD too.
        let steps =
            ["spec".into(), "versions".into(), Step::from(index), "schema".into(), "openAPIV3Schema".into()];
        let path = FieldPath(steps.into());
        let mut judge = |version: &Value, check: fn(Node<'_>)| {
            let schema = &version["schema"]["openAPIV3Schema"];
            let findings = Findings::new(release);
            check(Node::root(schema, "openAPIV3Schema", &findings));
            findings.finish(schema, &path, report);
        };
        judge(written, keywords::keyword_types);
        judge(derived, |schema| _ = check_schema(schema, true));
    }
}
