//! Holds what a step composes to the policies of whoever runs the function.

use ken::policy::{Batch, Enforcer};
use ken::{Diagnostic, Object, SourceMap, Validator};
use ken_object::json;
use serde_json::Value as Json;

use crate::proto::{Capability, RunFunctionRequest, RunFunctionResponse};
use crate::{Answer, Failure, Stage};

/// Judges the resources that the step made or changed, beside those of earlier steps, and gives the warnings.
pub fn hold(
    enforcer: &Enforcer,
    request: &RunFunctionRequest,
    answer: &Answer,
    validator: &Validator,
    sources: &SourceMap,
) -> Result<Vec<Diagnostic>, Failure> {
    if answer.composed.is_empty() {
        return Ok(Vec::new());
    }
    let composite = request.observed.as_ref().and_then(|state| state.composite.as_ref()?.resource.as_ref());
    let metadata = composite.and_then(|composite| composite.field("metadata")).unwrap_or_default();
    let namespace = json::text(&metadata["namespace"]);

    let mut objects: Vec<_> =
        answer.composed.iter().map(|(key, resource)| as_applied(key, resource, namespace)).collect();
    let judged = objects.len();
    for (key, resource) in request.desired.iter().flat_map(|state| &state.resources) {
        if !answer.composed.contains_key(key)
            && let Some(Ok(data)) = resource.resource.as_ref().map(|resource| resource.to_json())
        {
            objects.push(as_applied(key, &Object::without_origins(data), namespace));
        }
    }
    let composite = crate::wire::json_of(composite).map_err(|error| Failure::new(Stage::Input, *error))?;
    Object::compose_for(&mut objects, composite);
    let diagnostics = enforcer.judge(Batch { objects: &objects, judged, validator, sources }).diagnostics;
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Failure { stage: Stage::Policy, diagnostics });
    }
    Ok(diagnostics)
}

/// Crossplane ignores a composed resource's status, and an XR in a `namespace` composes only there.
fn as_applied(key: &str, resource: &Object, namespace: &str) -> Object {
    let mut data: Json = resource.data.clone();
    json::remove(&mut data, &["status"]);
    if !namespace.is_empty() {
        json::set(&mut data, &["metadata", "namespace"], namespace);
    }
    let mut applied = resource.holding(data);
    if json::name(&applied.data).is_empty() {
        applied.alias = Some(key.to_owned());
    }
    applied
}

/// Whether Crossplane will fetch some resources that `response` asks for. Version 1 knows only extra resources. It
/// would apply a response that asks for required ones, so a program could get past the policies by asking.
pub fn is_sure_to_call_again(request: &RunFunctionRequest, response: &RunFunctionResponse) -> bool {
    let mut capabilities = request.meta.iter().flat_map(|meta| meta.capabilities());
    let mut extra = response.requirements.iter().flat_map(|asked| asked.extra_resources.keys());
    capabilities.any(|capability| capability == Capability::RequiredResources)
        || extra.any(|key| !request.extra_resources.contains_key(key))
}
