//! One whole call of the function: evaluate, apply the output to the desired state, and pass the gate.

use ken::gate::{Candidate, Gate};
use ken::policy::Enforcer;
use ken::{Compiled, Diagnostic, Object, Options, Rules};
use ken_object::json;
use ken_validate::codes::{UNKNOWN_FIELD, WRONG_FIELD_TYPE};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::failure::{result, warnings_result};
use crate::proto::resource_selector::Match;
use crate::proto::{ResourceSelector, RunFunctionRequest, RunFunctionResponse, Severity};
use crate::{Answer, Failure, Input, Schemas, Stage, Struct, policy, respond};

/// What an unknown field or a wrong type leads to. The gate's other faults are always fatal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validation {
    #[default]
    Fatal,
    Warn,
    Off,
}

/// What holds for all calls of one server.
#[derive(Default)]
pub struct Function {
    pub schemas: Schemas,
    pub validation: Validation,
    /// Asks Crossplane for the schema of each composed kind.
    pub requests_schemas: bool,
    /// The policies of whoever runs the server.
    pub policies: Option<Enforcer>,
}

/// How a call ended.
pub struct Called {
    pub response: Result<RunFunctionResponse, Failure>,
    /// What the program gave to `print`. It may hold secrets.
    pub printed: String,
}

impl Function {
    /// Runs `program`, which is the one that `input` names. `options` come from [`Input::config_options`].
    pub fn call(
        &self,
        request: &RunFunctionRequest,
        input: &Input,
        program: &Compiled,
        options: Options,
    ) -> Called {
        let mut printed = String::new();
        let response = self.respond(request, input, program, options, &mut printed);
        Called { response, printed }
    }

    fn respond(
        &self,
        request: &RunFunctionRequest,
        input: &Input,
        program: &Compiled,
        options: Options,
        printed: &mut String,
    ) -> Result<RunFunctionResponse, Failure> {
        let options = input.options(request, options)?;
        let evaluated = program.evaluate(&options, |_, outcome, _| ken_krm::output(outcome, &options));
        *printed = evaluated.printed;
        let Some(mut output) = evaluated.value else {
            return Err(Failure { stage: Stage::Evaluation, diagnostics: evaluated.diagnostics });
        };
        let mut answer = respond(request, input, output.items)?;
        let awaits_schemas = self.requests_schemas
            && self.validation != Validation::Off
            && Schemas::request_from_cluster(request, &mut answer);
        let sources = &program.program().sources;
        // Policies use only the server's kinds. A step's own CRD could give a kind a name that no policy matches.
        let hold = |answer: &Answer| match &self.policies {
            Some(enforcer) => {
                policy::hold(enforcer, request, answer, &self.schemas.validator_for(request, answer), sources)
            }
            None => Ok(Vec::new()),
        };
        // Crossplane discards this output and calls again, but a fatal result would stop the XR for good.
        if awaits_schemas || awaits_resources(request, &answer.response) {
            if !awaits_schemas && !policy::is_sure_to_call_again(request, &answer.response) {
                hold(&answer)?;
            }
            return Ok(answer.response);
        }

        let mut gate = self.gate(request, &answer, &options);
        gate.add_imports(program.imported_crds());
        input.weigh_lost(request, &mut output.lost);
        gate.add_lost(output.lost);
        admit(&mut gate, request, &answer);
        let (of_schemas, mut others): (Vec<_>, Vec<_>) = gate
            .take_diagnostics()
            .into_iter()
            .partition(|fault| [UNKNOWN_FIELD, WRONG_FIELD_TYPE].contains(&fault.code));
        if others.iter().any(Diagnostic::is_error) {
            return Err(Failure { stage: Stage::Output, diagnostics: others });
        }
        if !of_schemas.is_empty() {
            let failure = Failure { stage: Stage::Validation, diagnostics: of_schemas };
            if self.validation == Validation::Fatal {
                return Err(failure);
            }
            answer.response.results.push(result(Severity::Warning, failure.message(request, sources)));
        }
        others.extend(hold(&answer)?);
        others.extend(evaluated.diagnostics);
        answer.response.results.extend(warnings_result(&others, request, sources));
        Ok(answer.response)
    }

    fn gate<'a>(&self, request: &RunFunctionRequest, answer: &Answer, options: &Options) -> Gate<'a> {
        let rules =
            if self.validation == Validation::Off { Rules::WithoutSchemas } else { Rules::FieldsAndTypes };
        Gate::new(self.schemas.validator_for(request, answer), rules, options.limits).refusing_encrypted()
    }
}

/// Takes what the step made or changed through the gate.
fn admit(gate: &mut Gate<'_>, request: &RunFunctionRequest, answer: &Answer) {
    let earlier = request.desired.iter().flat_map(|state| &state.resources);
    let untouched =
        earlier.filter(|(key, _)| !answer.composed.is_empty() && !answer.composed.contains_key(*key));
    for resource in untouched.filter_map(|(_, resource)| resource.resource.as_ref()) {
        let [api_version, kind, metadata] = ["apiVersion", "kind", "metadata"].map(|key| resource.field(key));
        gate.reserve(&Object::without_origins(
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}),
        ));
    }
    gate.learn_all(answer.composed.values());
    for (key, resource) in &answer.composed {
        let subject = format!("{} {key:?}", resource.kind());
        // Crossplane ignores a composed resource's status.
        let without_status = resource.data.get("status").map(|_| {
            let mut data = resource.data.clone();
            json::remove(&mut data, &["status"]);
            resource.holding(data)
        });
        let object = without_status.as_ref().unwrap_or(resource);
        gate.admit(Candidate { object, subject: Some(&subject), owner: None });
    }
    for part in [&answer.composite].into_iter().chain(&answer.meta) {
        gate.inspect(part.kind(), part);
    }
}

/// Whether the response asks for resources that the request was not yet given. It may ask for others under a key that
/// it used in an earlier call, which shows in what the request has there.
fn awaits_resources(request: &RunFunctionRequest, response: &RunFunctionResponse) -> bool {
    let is_given = |(key, selector): (&String, &ResourceSelector)| {
        let mut given = [&request.extra_resources, &request.required_resources]
            .into_iter()
            .filter_map(|all| all.get(key));
        given.any(|found| {
            found.items.iter().filter_map(|item| item.resource.as_ref()).all(|item| fits(selector, item))
        })
    };
    response
        .requirements
        .as_ref()
        .is_some_and(|asked| !asked.extra_resources.iter().chain(&asked.resources).all(is_given))
}

fn fits(selector: &ResourceSelector, resource: &Struct) -> bool {
    let head = json!({"kind": resource.field("kind"), "metadata": resource.field("metadata")});
    head["kind"] == selector.kind
        && match &selector.r#match {
            Some(Match::MatchName(name)) => json::name(&head) == name,
            Some(Match::MatchLabels(wanted)) => {
                json::has_labels(&head, wanted.labels.iter().map(|(key, value)| (key, value.as_str())))
            }
            None => true,
        }
}
