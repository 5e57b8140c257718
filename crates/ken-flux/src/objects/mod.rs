//! The objects that a run manages: how they are prepared, compared, pruned and judged healthy.

pub mod apply;
pub mod guard;
pub mod health;
mod immutable;
mod managers;
mod normalise;
pub mod order;
pub mod prepare;
pub mod prune;

use serde_json::Value as Json;

use crate::api::{GROUP, Target};
use crate::cluster::Path;
use ken_object::json::text;

/// An object as it is to be applied.
pub struct Desired {
    pub target: Target,
    pub path: Path,
    pub body: Json,
}

/// A label or annotation by which one object departs from its run's settings.
#[derive(Clone, Copy)]
pub struct Switch(&'static str, &'static str);

impl Switch {
    pub const NO_PRUNE: Switch = Switch("prune", "disabled");
    pub const NO_RECONCILE: Switch = Switch("reconcile", "disabled");
    pub const FORCE: Switch = Switch("force", "enabled");
    const IGNORE: Switch = Switch("ssa", "Ignore");
    pub const IF_NOT_PRESENT: Switch = Switch("ssa", "IfNotPresent");
    pub const MERGE: Switch = Switch("ssa", "Merge");

    pub fn is_left_alone(object: &Json) -> bool {
        Switch::NO_RECONCILE.is_on(object) || Switch::IGNORE.is_on(object)
    }

    pub fn is_on(self, object: &Json) -> bool {
        let key = format!("{GROUP}/{}", self.0);
        let is_in = |place: &&str| text(&object["metadata"][place][&key]).eq_ignore_ascii_case(self.1);
        ["labels", "annotations"].iter().any(is_in)
    }
}
