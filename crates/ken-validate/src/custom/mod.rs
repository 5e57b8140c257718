//! Kinds that CustomResourceDefinitions and Crossplane's XRDs define.

mod xrd;

use serde_json::Value;

use crate::{KubeVersion, Report};

pub use xrd::crds_of_xrd;

#[derive(Default)]
pub(crate) struct Definitions {}

/// What [`Definitions::validate`] knew of an object's kind.
#[allow(dead_code, reason = "no definition is read yet")]
pub(crate) enum Outcome {
    /// All but the object's own `metadata` was checked, or a fault says why it cannot be.
    Checked {
        namespaced: bool,
    },
    Unknown,
}

impl Definitions {
    /// Learns the kinds that `definition` defines. False when it is neither a CRD nor an XRD.
    pub(crate) fn add(&mut self, _definition: &Value) -> bool {
        false
    }

    pub(crate) fn validate(
        &self,
        _api_version: &str,
        _kind: &str,
        _object: &Value,
        _version: KubeVersion,
        _report: &mut Report,
    ) -> Outcome {
        Outcome::Unknown
    }
}

/// The rules for a CustomResourceDefinition itself, beyond its field types and its `metadata`.
pub(crate) fn check_definition(_definition: &Value, _version: KubeVersion, _report: &mut Report) {}
