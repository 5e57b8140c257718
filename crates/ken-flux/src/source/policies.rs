//! The policies that a run's objects are held to: the controller's, and those that the run names.

use std::path::Path;

use ken::policy::{Placement, Policies, Policy};
use ken::{Diagnostic, SourceMap};
use ken_host::PolicyReader;
use ken_project::{Opened, PolicyPlace, Request};
use ken_sandbox::Sandbox;

use crate::api::Run;

/// Reads the policies of `run` from its source, and adds the operator's. `opened` is the result of `request`.
pub fn of_run(
    run: &Run,
    operator: &[Policy],
    mut request: Request,
    opened: &Opened,
    sandbox: &Sandbox,
    sources: &SourceMap,
) -> Result<Policies, Vec<Diagnostic>> {
    let place =
        |name: &String| PolicyPlace::new(Path::new(name), &request.work_dir, request.boundary.clone());
    request.policies = run.spec.policies.iter().map(place).collect();
    let module = opened.mounts.first().map_or(&request.work_dir, |(_, module)| module);
    let reader = PolicyReader { request: &request, module, options: &opened.options, sandbox: Some(sandbox) };
    Ok(placed(run, [operator.to_vec(), reader.read(sources)?].concat()))
}

/// Sets up the policies `items` to see objects with the namespace, labels and annotations that `run` gives them.
pub fn placed(run: &Run, items: Vec<Policy>) -> Policies {
    let placement = Placement {
        namespace: Some(run.target_namespace().to_owned()),
        labels: run.spec.common_metadata.labels.clone(),
        annotations: run.spec.common_metadata.annotations.clone(),
    };
    Policies { items, placement }
}
