//! [`Objects`], the input of every review.

use std::collections::BTreeMap;
use std::sync::Arc;

use ken_object::Object;
use ken_source::SourceFile;
use ken_validate::Validator;

use crate::policy::RuleVerdict;

/// The objects of one render, or of some YAML files.
#[derive(Default)]
pub struct Objects {
    /// The objects, in the order of the output.
    pub items: Vec<Object>,
    /// Knows the release of Kubernetes, and every CRD that was given or found.
    pub schemas: Validator,
    /// The KCL files behind a render, by their virtual paths.
    pub program: BTreeMap<String, Arc<SourceFile>>,
    /// What went into the objects and is not among them, such as Secrets and arguments. It may hold secrets.
    pub secret_inputs: Vec<Object>,
    /// The live forms of composed resources, each with the alias of its item.
    pub observed: Vec<Object>,
    /// What each rule of the policies said of a render.
    pub policies: Vec<RuleVerdict>,
}
