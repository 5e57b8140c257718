//! What the policies said of a render that passed them. `ken-policy` fills this in, and the report shows it.

use serde::{Deserialize, Serialize};

/// One invariant or admission policy that held, but for its waivers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleVerdict {
    /// The `--policy` that the rule came from.
    pub policy: String,
    /// The name of the invariant or of the ValidatingAdmissionPolicy.
    pub rule: String,
    /// The rule's file and line.
    pub place: String,
    /// How many objects are of the kinds of an invariant. An admission policy does not tell.
    pub applied_to: Option<usize>,
    /// How many objects the rule only warned of.
    pub warned: usize,
    /// How many objects the rule could not judge in full.
    pub unchecked: usize,
    /// All the waivers that name this rule, whether or not they were needed.
    pub waivers: Vec<WaiverUse>,
}

/// A waiver, and what it let pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WaiverUse {
    /// Why the rule need not hold, in its author's words.
    pub reason: String,
    /// The objects that the waiver covers. It is empty if the waiver covers all.
    pub scope: String,
    /// The waiver's file and line.
    pub place: String,
    /// The kind and name of each object that broke the rule.
    pub objects: Vec<String>,
}
