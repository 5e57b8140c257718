//! Work for a worker that a crate above this one defines, as `ken-compose` does.

use std::sync::Arc;

use ken::{Report, SourceMap, Validator};
use ken_krm::function::Opened;
use ken_review::Objects;
use serde::de::DeserializeOwned;

/// What [`Sandbox::delegate`](crate::Sandbox::delegate) was given, as the worker has it.
pub struct Task {
    pub(crate) description: Vec<u8>,
    pub validator: Validator,
    /// The programs that the host has opened. Their files are the only ones that can be read.
    pub programs: Vec<Opened>,
    /// What the report and the objects must point into.
    pub sources: Arc<SourceMap>,
}

/// Does a task, confined. It gives nothing if it cannot read the description.
pub type TaskHandler = fn(Task) -> Option<(Report, Option<Objects>)>;

impl Task {
    /// What is to be done, in the type that the host gave it in.
    pub fn description<T: DeserializeOwned>(&self) -> Option<T> {
        crate::wire::decode(&self.description)
    }
}
