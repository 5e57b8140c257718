use serde_json::Value;

use crate::custom::{self, Definitions, Outcome};
use crate::{Fault, FieldPath, KubeVersion, Report, Unchecked, codes, metadata};

/// Judges objects as one release of the API server would. It is cheap to make, and threads can share it.
#[derive(Default)]
pub struct Validator {
    version: KubeVersion,
    allow_unknown_kinds: bool,
    definitions: Definitions,
}

impl Validator {
    pub fn new(version: KubeVersion) -> Validator {
        Validator { version, ..Validator::default() }
    }

    /// Lists an object of a kind with no schema as not checked, where it would be a fault.
    pub fn allow_unknown_kinds(mut self, allow: bool) -> Validator {
        self.allow_unknown_kinds = allow;
        self
    }

    /// Learns the kinds that a CRD or an XRD defines. Any other object is passed over, and gives false.
    pub fn add_definition(&mut self, definition: &Value) -> bool {
        self.definitions.add(definition)
    }

    /// All the faults of one object, and what could not be checked.
    pub fn validate(&self, object: &Value) -> Report {
        let mut report = Report::default();
        let (Some(api_version), Some(kind)) = (object["apiVersion"].as_str(), object["kind"].as_str()) else {
            let message = "a Kubernetes object needs `apiVersion` and `kind`";
            report.faults.push(Fault::new(codes::NOT_AN_OBJECT, FieldPath::default(), message));
            return report;
        };
        if (api_version, kind) == ("apiextensions.k8s.io/v1", "CustomResourceDefinition") {
            custom::check_definition(object, self.version, &mut report);
        }
        match self.definitions.validate(api_version, kind, object, self.version, &mut report) {
            Outcome::Checked { namespaced } => {
                metadata::check_custom(object, namespaced, self.version, &mut report);
            }
            Outcome::Unknown => {
                let reason = format!("there is no schema for {api_version} {kind}");
                if self.allow_unknown_kinds {
                    report.unchecked.push(Unchecked { path: FieldPath::default(), reason });
                } else {
                    report.faults.push(Fault::new(
                        codes::UNKNOWN_KIND,
                        FieldPath::from_iter(["kind"]),
                        reason,
                    ));
                }
            }
        }
        report
    }
}
