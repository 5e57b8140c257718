//! Runs a Composition's steps, as Crossplane's reconciler does.

mod functions;
mod kcl;
mod ready;
mod remote;
mod requirements;

use std::collections::BTreeMap;
use std::rc::Rc;

use ken::{Diagnostic, Validator};
use ken_function::proto::{
    self, Capability, CredentialData, Credentials, Ready, RequestMeta, Resource, RunFunctionRequest,
    RunFunctionResponse, Severity, State, credentials,
};
use ken_function::{Redactor, Struct};
use ken_review::Object;
use serde_json::Value as Json;

pub use self::functions::Functions;
pub use self::kcl::{Kcl, KclRun};
pub use self::remote::Address;
use self::remote::Remote;
use crate::codes::{BAD_COMPOSE_INPUT, STEP_RESULT, UNSETTLED_REQUIREMENTS};
use crate::findings::Findings;
use crate::json::{list, path, text};
use crate::read::composition::{Composition, Step};
use crate::read::context::Context;
use crate::read::observed::SecretData;

/// How often Crossplane calls a step again, before it gives up on its requirements.
const MOST_REPEATS: usize = 5;

const CAPABILITIES: [Capability; 5] = [
    Capability::Capabilities,
    Capability::RequiredResources,
    Capability::Credentials,
    Capability::Conditions,
    Capability::RequiredSchemas,
];

pub struct Pipeline {
    pub composition: Composition,
    /// One for each step.
    pub runners: Vec<Runner>,
}

pub enum Runner {
    Kcl(Box<Kcl>),
    AutoReady,
    Remote(Rc<Remote>),
    Skipped,
}

/// What stands in for the cluster, for all XRs alike.
pub struct Cluster {
    pub required: Vec<Rc<Object>>,
    /// Where connection details are read from.
    pub secrets: SecretData,
    pub credentials: SecretData,
    pub context: Context,
}

/// All that one run depends on.
#[derive(Clone)]
pub struct Given<'a> {
    pub composite: &'a Json,
    pub observed: BTreeMap<&'a str, &'a Json>,
    pub required: Vec<&'a Json>,
    pub context: &'a Json,
    pub cluster: &'a Cluster,
    pub schemas: &'a Validator,
}

#[derive(Default)]
pub struct Log {
    pub diagnostics: Vec<Diagnostic>,
    pub printed: String,
}

/// What a step left behind.
pub struct StepRun {
    pub composite: Json,
    pub resources: BTreeMap<String, Json>,
    pub results: Vec<proto::Result>,
    pub conditions: Vec<proto::Condition>,
    pub kcl: Option<KclRun>,
}

pub struct Run {
    pub steps: Vec<StepRun>,
    /// That of the last step, which alone says what is ready.
    pub desired: State,
    pub context: Json,
}

type Reply = (RunFunctionResponse, Option<KclRun>);

impl Pipeline {
    pub fn load(
        composition: Composition,
        functions: &mut Functions,
        findings: &mut Findings,
    ) -> Option<Pipeline> {
        let faults = composition.faults();
        if !faults.is_empty() {
            findings.extend("", faults);
            return None;
        }
        let runners: Vec<_> = composition.steps().map(|step| functions.runner(step, findings)).collect();
        Some(Pipeline { runners: runners.into_iter().collect::<Option<_>>()?, composition })
    }

    /// Runs the first `count` steps. None if one fails.
    pub fn run(&self, given: &Given, count: usize, log: &mut Log) -> Option<Run> {
        let resource = |data: &Json| Resource {
            resource: Some(Struct::from_json(data)),
            connection_details: given.cluster.secrets.connection_details(data).collect(),
            ..Resource::default()
        };
        let resources =
            given.observed.iter().map(|(key, data)| ((*key).to_owned(), resource(data))).collect();
        let mut request = RunFunctionRequest {
            meta: Some(RequestMeta { tag: String::new(), capabilities: CAPABILITIES.map(Into::into).into() }),
            observed: Some(State { composite: Some(resource(given.composite)), resources }),
            desired: Some(State::default()),
            context: Some(Struct::from_json(given.context)),
            ..RunFunctionRequest::default()
        };
        let mut steps = Vec::new();
        for (step, runner) in self.composition.steps().zip(&self.runners).take(count) {
            let finished = runner.settle(step, &mut request, given, log).and_then(|(mut response, kcl)| {
                let desired = response.desired.take().unwrap_or_default();
                let run = StepRun::new(&desired, &mut response, kcl)
                    .map_err(|error| vec![error.at(step.place(), "")])?;
                (request.desired, request.context) = (Some(desired), response.context);
                Ok(run)
            });
            match finished {
                Ok(run) => steps.push(run),
                Err(errors) => {
                    let redactor = Redactor::of(&request);
                    log.diagnostics.extend(errors.iter().map(|error| redactor.diagnostic(error)));
                    return None;
                }
            }
        }
        let context = json_of(request.context.as_ref()).map_err(|error| log.diagnostics.push(*error)).ok()?;
        Some(Run { steps, desired: request.desired.unwrap_or_default(), context })
    }
}

impl Runner {
    /// Calls the step until it has seen all that it asks for.
    fn settle(
        &self,
        step: Step,
        request: &mut RunFunctionRequest,
        given: &Given,
        log: &mut Log,
    ) -> Result<Reply, Vec<Diagnostic>> {
        if let Runner::Skipped = self {
            return self.call(step, request, given, log);
        }
        request.input = step.data["input"].is_object().then(|| Struct::from_json(&step.data["input"]));
        request.credentials = credentials(step, &given.cluster.credentials).map_err(|error| vec![*error])?;
        let (declared, mut asked) = (requirements::declared(step), proto::Requirements::default());
        for _ in 0..=MOST_REPEATS {
            let mut this_call = Log {
                diagnostics: requirements::supply(step, [&declared, &asked], given, request),
                ..Log::default()
            };
            let reply = self.call(step, request, given, &mut this_call).and_then(|reply| {
                let (fatal, warnings) = results(step, &reply.0, request);
                this_call.diagnostics.extend(warnings);
                fatal.map_or(Ok(reply), |error| Err(vec![error]))
            });
            match reply {
                Ok((response, _)) if response.requirements.clone().unwrap_or_default() != asked => {
                    (asked, request.context) = (response.requirements.unwrap_or_default(), response.context);
                }
                last => {
                    log.diagnostics.extend(this_call.diagnostics);
                    log.printed += &this_call.printed;
                    return last;
                }
            }
        }
        let message =
            format!("step `{}` still asks for other resources after {MOST_REPEATS} repeats", step.name());
        let hint = "a step must ask for the same resources in each call, also once it has them";
        Err(vec![Diagnostic::error(UNSETTLED_REQUIREMENTS, message).at(step.place(), "").hint(hint)])
    }

    fn call(
        &self,
        step: Step,
        request: &RunFunctionRequest,
        given: &Given,
        log: &mut Log,
    ) -> Result<Reply, Vec<Diagnostic>> {
        let (mut desired, context) = match self {
            Runner::Kcl(kcl) => {
                return kcl.call(step, request, log).map(|(response, run)| (response, Some(run)));
            }
            Runner::Remote(remote) => {
                return remote.call(step, request).map(|it| (it, None)).map_err(|it| vec![*it]);
            }
            Runner::AutoReady | Runner::Skipped => (request.desired.clone(), request.context.clone()),
        };
        for (key, resource) in desired.iter_mut().flat_map(|state| &mut state.resources) {
            let is_open = matches!(self, Runner::AutoReady) && resource.ready() == Ready::Unspecified;
            if is_open && given.observed.get(key.as_str()).is_some_and(|observed| ready::is_ready(observed)) {
                resource.set_ready(Ready::True);
            }
        }
        Ok((RunFunctionResponse { desired, context, ..RunFunctionResponse::default() }, None))
    }
}

impl StepRun {
    fn new(
        desired: &State,
        response: &mut RunFunctionResponse,
        kcl: Option<KclRun>,
    ) -> Result<StepRun, Box<Diagnostic>> {
        let resources =
            desired.resources.iter().map(|(key, it)| Ok((key.clone(), json_of(it.resource.as_ref())?)));
        Ok(StepRun {
            composite: json_of(desired.composite.as_ref().and_then(|it| it.resource.as_ref()))?,
            resources: resources.collect::<Result<_, Box<Diagnostic>>>()?,
            results: std::mem::take(&mut response.results),
            conditions: std::mem::take(&mut response.conditions),
            kcl,
        })
    }

    /// A composed resource, or without a key the XR.
    pub fn part(&self, key: Option<&str>) -> Option<&Json> {
        key.map_or(Some(&self.composite), |key| self.resources.get(key))
    }
}

fn json_of(object: Option<&Struct>) -> Result<Json, Box<Diagnostic>> {
    object.map_or_else(|| Ok(serde_json::Map::new().into()), Struct::to_json)
}

/// The first fatal result, and the warnings.
fn results(
    step: Step,
    response: &RunFunctionResponse,
    request: &RunFunctionRequest,
) -> (Option<Diagnostic>, Vec<Diagnostic>) {
    let redactor = Redactor::of(request);
    let message = |verb: &str, result: &proto::Result| {
        format!("step `{}` {verb}: {}", step.name(), redactor.text(&result.message))
    };
    let with = |severity| response.results.iter().filter(move |result| result.severity() == severity);
    let fatal = with(Severity::Fatal)
        .next()
        .map(|it| Diagnostic::error(STEP_RESULT, message("failed", it)).at(step.place(), ""));
    let warnings = with(Severity::Warning)
        .map(|it| Diagnostic::warning(STEP_RESULT, message("warns", it)).at(step.place(), ""));
    (fatal, warnings.collect())
}

fn credentials(step: Step, secrets: &SecretData) -> Result<BTreeMap<String, Credentials>, Box<Diagnostic>> {
    let mut found = BTreeMap::new();
    for (index, wanted) in list(&step.data["credentials"]).iter().enumerate() {
        if wanted["source"] != "Secret" {
            continue;
        }
        let [namespace, name] = ["namespace", "name"].map(|key| text(&wanted["secretRef"][key]));
        let Some(data) = secrets.get(namespace, name).cloned() else {
            let message = format!("step `{}` needs the Secret `{namespace}/{name}`", step.name());
            let place = step.place_of(&path(["credentials"]).join(index).join("secretRef"));
            return Err(Diagnostic::error(BAD_COMPOSE_INPUT, message)
                .at(place, "")
                .hint("pass it with --function-credentials")
                .into());
        };
        let source = Some(credentials::Source::CredentialData(CredentialData { data }));
        found.insert(text(&wanted["name"]).to_owned(), Credentials { source });
    }
    Ok(found)
}
