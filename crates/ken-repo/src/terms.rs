//! The terms on which a change is reviewed: its gates, what is ignored, and which fields are dangerous.
//!
//! A change may edit ken.yaml too, and must not loosen its own review that way. So the stricter side counts.

use ken_host::Messages;
use ken_review::diff::{Effect, Rules};

use crate::config::{self, Config};

/// What the flags of `ken diff`, or the `diff` section of a ken.yaml, ask for.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// What makes the diff exit with 3.
    pub gates: Gates,
    /// What the diff leaves out, and which fields it treats as dangerous.
    pub rules: Rules,
}

/// What makes a diff exit with 3.
#[derive(Clone, Debug, Default)]
pub struct Gates {
    /// The consequences that no change may have.
    pub fail_on: Vec<Effect>,
    /// The most objects that may change.
    pub max_changed: Option<usize>,
}

impl Gates {
    /// Whether there is no gate.
    pub fn is_empty(&self) -> bool {
        self.fail_on.is_empty() && self.max_changed.is_none()
    }
}

impl Terms {
    /// Adds the terms of each side's ken.yaml, the new side last. Gates and dangerous fields hold if any side has
    /// them, and a rule to ignore something only if all have it.
    pub fn add_sides(&mut self, sides: &[Option<&Config>], messages: &mut Messages) {
        for Terms { gates, rules } in sides.iter().flatten().map(|config| &config.terms) {
            self.gates.fail_on.extend(&gates.fail_on);
            self.gates.max_changed = self.gates.max_changed.into_iter().chain(gates.max_changed).min();
            for field in &rules.dangerous {
                if !self.rules.dangerous.contains(field) {
                    self.rules.dangerous.push(field.clone());
                }
            }
        }
        let Some(Some(new)) = sides.last() else { return };
        let (agreed, added): (Vec<_>, Vec<_>) = new.terms.rules.ignore.iter().partition(|rule| {
            sides.iter().all(|side| side.is_some_and(|config| config.terms.rules.ignore.contains(rule)))
        });
        self.rules.ignore.extend(agreed.into_iter().cloned());
        if !added.is_empty() {
            let file = config::FILE;
            messages.notes.push(format!(
                "the change adds to `ignore` in {file}, which holds only once it is in the base"
            ));
        }
    }
}
