//! The objects that a run manages: how they are prepared, compared, pruned and judged healthy.

pub mod apply;
pub mod expressions;
pub mod guard;
pub mod health;
mod immutable;
pub mod managers;
pub mod order;
pub mod prepare;
pub mod prune;

use serde_json::Value as Json;

use crate::api::Target;
use crate::cluster::Path;

/// An object as it is to be applied.
pub struct Desired {
    pub target: Target,
    pub path: Path,
    pub body: Json,
}
