//! Policies as a host has read them. They are plain data, and no longer depend on a disk.

use std::borrow::Cow;
use std::fmt;

use ken_eval::{Limits, Settings};
use ken_object::Object;
use ken_source::{Diagnostic, SourceMap};
use ken_validate::{Operation, Validator};
use serde::{Deserialize, Serialize};

use crate::{Batch, Enforcer, Judgement, Placement, Snapshot};

/// All the policies that some objects are held to. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policies {
    /// The policies, in the order in which they were named.
    pub items: Vec<Policy>,
    /// What the host adds to the objects after the gate.
    pub placement: Placement,
}

/// What one `--policy` names.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// The policy's name in messages.
    pub name: String,
    /// Whose rules these are.
    pub owner: Owner,
    /// The KCL packages that have invariants.
    pub packages: Vec<Snapshot>,
    /// The files with admission policies, their bindings and their parameters.
    pub manifests: Vec<Text>,
    /// The files with waivers.
    pub waivers: Vec<Text>,
    /// The arguments that `option()` gives the invariants.
    pub arguments: Vec<(String, String)>,
    /// Names that `option()` refuses, each with what to do instead.
    pub withheld: Vec<(String, String)>,
    /// The budgets of each call of an invariant.
    pub limits: Limits,
}

/// Whose rules a policy has. Rules, parameters and waivers count only for the policies of their own owner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    /// Those who write or render the objects.
    #[default]
    Project,
    /// Those who run the controller or the function for others.
    Operator,
}

/// A file of a policy.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Text {
    /// The file's name in messages.
    pub name: String,
    /// The text, with no byte-order mark and no CRLF.
    pub content: String,
}

impl Policies {
    /// Whether there is nothing to hold objects to.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Loads the policies and judges `objects`, which point into `sources`. `validator` is that of the gate.
    pub fn judge(&self, objects: &[Object], validator: &Validator, sources: &SourceMap) -> Judgement {
        if self.is_empty() {
            return Judgement::default();
        }
        let applied = self.placement.apply(objects, validator);
        let objects = &*applied;
        match Enforcer::load(&self.items, validator, sources) {
            Ok(enforcer) => enforcer.judge(Batch { objects, judged: objects.len(), validator, sources }),
            Err(diagnostics) => Judgement { diagnostics, ..Judgement::default() },
        }
    }

    /// Holds the updates and deletions among `changes` to the admission policies. They lead to `batch`, which must
    /// have passed [`Policies::judge`]. Each comes with the object that a fault would point into.
    pub fn judge_changes(&self, batch: Batch, changes: &[(Operation, &Object)]) -> Vec<Diagnostic> {
        // No KCL is loaded, so this needs no sandbox.
        let without_code = |policy: &Policy| Policy { packages: Vec::new(), ..policy.clone() };
        let policies: Vec<_> = self.items.iter().map(without_code).collect();
        Enforcer::load_as_is(&policies, batch.validator).0.judge_changes(batch, changes)
    }
}

impl Policy {
    /// All that decides the policy's verdicts, in a form that does not depend on where its files are.
    pub fn contents(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        let texts = self.manifests.iter().chain(&self.waivers).map(|text| text.content.as_bytes().into());
        self.packages.iter().flat_map(Snapshot::contents).chain(texts)
    }

    pub(crate) fn settings(&self) -> Settings {
        Settings {
            arguments: self.arguments.clone(),
            withheld: self.withheld.clone(),
            limits: self.limits,
            ..Settings::default()
        }
    }

    /// A fault of the policy as a whole.
    pub fn fault(&self, why: &str) -> Diagnostic {
        Diagnostic::error(crate::codes::BAD_POLICY, format!("the policy `{}` {why}", self.name))
    }
}

/// Shows the name alone, because the arguments may be secret.
impl fmt::Debug for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Policy").field(&self.name).finish()
    }
}
