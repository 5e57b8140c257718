//! Whole calls, in process. The server's own tests are in ken-crossplane.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test may panic, also in a helper")]

mod input;
mod meta;
mod secrets;
mod targets;
mod validation;
mod wire;

use ken::{Compiled, SourceMap};
use ken_function::proto::{Resource, RunFunctionRequest, RunFunctionResponse, Severity, State};
use ken_function::{Failure, Function, Input, Schemas, Stage, Struct};
use serde_json::{Value as Json, json};

/// A request for the XR `shop`, whose step has this `spec`.
fn request(spec: Json) -> RunFunctionRequest {
    let xr = json!({"apiVersion": "example.org/v1", "kind": "XShop", "metadata": {"name": "shop"}, "spec": {"size": 3}});
    let input = json!({"apiVersion": "krm.kcl.dev/v1alpha1", "kind": "KCLInput", "spec": spec});
    RunFunctionRequest {
        input: Some(Struct::from_json(&input)),
        observed: Some(State { composite: Some(resource(xr)), ..State::default() }),
        ..RunFunctionRequest::default()
    }
}

fn resource(object: Json) -> Resource {
    Resource { resource: Some(Struct::from_json(&object)), ..Resource::default() }
}

fn with_desired(mut request: RunFunctionRequest, key: &str, resource: Resource) -> RunFunctionRequest {
    request.desired.get_or_insert_default().resources.insert(key.to_owned(), resource);
    request
}

fn run(request: &RunFunctionRequest) -> RunFunctionResponse {
    run_with(request, &Schemas::default())
}

fn run_with(request: &RunFunctionRequest, schemas: &Schemas) -> RunFunctionResponse {
    let input = match Input::read(request, "") {
        Ok(input) => input,
        Err(failure) => return failure.response(request, &SourceMap::new()),
    };
    let program = ken::Input::from_memory([("prog.k", input.program.source.as_str())], &["prog.k"]);
    let call = || {
        let failed = |diagnostics| Failure { stage: Stage::Evaluation, diagnostics };
        let options = input.config_options();
        let compiled = Compiled::new(&program, &options.overrides).map_err(failed)?;
        let function = Function { schemas: schemas.clone(), ..Function::default() };
        function.call(request, &input, &compiled, options).response
    };
    call().unwrap_or_else(|failure: Failure| failure.response(request, &program.sources))
}

/// The composed resources of a call that gives no result.
#[track_caller]
fn composed(response: &RunFunctionResponse) -> Json {
    assert_eq!(response.results, []);
    let resources = response.desired.iter().flat_map(|state| &state.resources);
    resources.map(|(key, it)| (key.clone(), json_of(it))).collect()
}

fn json_of(resource: &Resource) -> Json {
    resource.resource.as_ref().unwrap().to_json().unwrap()
}

fn composite(response: &RunFunctionResponse) -> &Resource {
    response.desired.as_ref().unwrap().composite.as_ref().unwrap()
}

/// What `expression` is in the program of `request`.
#[track_caller]
fn seen(expression: &str, mut spec: Json, prepare: impl FnOnce(&mut RunFunctionRequest)) -> Json {
    spec["source"] =
        format!("import json\nitems = [{{kind = 'Seen', it = json.encode({expression})}}]").into();
    let mut request = request(spec);
    prepare(&mut request);
    serde_json::from_str(composed(&run(&request))[""]["it"].as_str().unwrap()).unwrap()
}

/// The message of the one fatal result, whose response must leave all else as it came.
#[track_caller]
fn fatal_with(request: &RunFunctionRequest, schemas: &Schemas) -> String {
    let response = run_with(request, schemas);
    let [result] = &response.results[..] else { panic!("not one result: {:?}", response.results) };
    assert_eq!(result.severity(), Severity::Fatal, "{}", result.message);
    assert_eq!((&response.desired, &response.context), (&request.desired, &request.context));
    assert_eq!((&response.requirements, response.conditions.len()), (&None, 0));
    result.message.clone()
}

#[track_caller]
fn assert_fatal(request: &RunFunctionRequest, parts: &[&str]) {
    let earlier = resource(json!({"kind": "Earlier"}));
    let message = fatal_with(&with_desired(request.clone(), "earlier", earlier), &Schemas::default());
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
}
