//! Runs a Composition's steps, as Crossplane's reconciler does.
//!
//! Every step sees the same observed state, and gets the desired state and the context that the step before it left.
//! A step that asks for resources is called again with them, until it asks for the same ones twice in a row:
//!
//! ```text
//! step          call   is also given      asks for        desired state afterwards
//! environment   1      nothing            the config eu   (discarded)
//! environment   2      the config eu      the config eu   empty, and the context has the config's data
//! resources     1      nothing            nothing         bucket
//! ready         1      nothing            nothing         bucket, which is ready if the observed one is
//! ```
//!
//! The state after each step is kept, so that `origin` can tell which step set a field.

mod catalog;
mod functions;
mod kcl;
mod remote;
mod requirements;
mod runner;

use std::collections::BTreeMap;
use std::rc::Rc;

use ken::{Diagnostic, Validator};
use ken_function::proto::{self, Capability, RequestMeta, Resource, RunFunctionRequest, State};
use ken_function::{Redactor, Struct};
use ken_object::Object;
use serde_json::Value as Json;

pub use self::catalog::Catalog;
pub use self::functions::Functions;
pub use self::kcl::{Kcl, KclRun, Programs};
pub use self::remote::Address;
use self::runner::Reply;
pub use self::runner::Runner;
use crate::builtin::patches::Write;
use crate::part::Part;
use crate::read::composite::Role;
use crate::read::composition::Composition;
use crate::read::context::Context;
use crate::read::observed::SecretData;
use ken_object::Findings;

const CAPABILITIES: [Capability; 5] = [
    Capability::Capabilities,
    Capability::RequiredResources,
    Capability::Credentials,
    Capability::Conditions,
    Capability::RequiredSchemas,
];

/// A Composition whose steps are ready to run.
pub struct Pipeline {
    pub composition: Composition,
    /// One for each step.
    pub runners: Vec<Runner>,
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
    pub role: &'a Role,
    pub has_connection_details: bool,
    pub observed: BTreeMap<&'a str, &'a Json>,
    pub required: Vec<&'a Json>,
    pub context: &'a Json,
    pub cluster: &'a Cluster,
    pub schemas: &'a Validator,
}

/// The diagnostics and the printed text of a run.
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
    /// What its bases and patches wrote, in order.
    pub writes: Vec<Write>,
    /// Faults that make the step's resources wrong, though Crossplane would apply them.
    pub faults: Vec<Diagnostic>,
}

/// The result of running a pipeline for one XR.
pub struct Run {
    pub steps: Vec<StepRun>,
    /// The desired state of the last step, which alone says what is ready.
    pub desired: State,
    pub context: Json,
}

impl Pipeline {
    /// Checks `composition` and chooses a runner for each step. Returns `None` if `findings` has an error.
    pub fn load(
        composition: Composition,
        functions: &mut Functions,
        findings: &mut Findings,
    ) -> Option<Pipeline> {
        let faults = composition.faults();
        if !faults.is_empty() {
            findings.extend(faults);
            return None;
        }
        let runners: Vec<_> = composition.steps().map(|step| functions.runner(step, findings)).collect();
        let runners = runners.into_iter().collect::<Option<_>>()?;
        (!findings.has_errors()).then_some(Pipeline { runners, composition })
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
        let observed = State { composite: Some(resource(given.composite)), resources };
        let mut request = RunFunctionRequest {
            meta: Some(RequestMeta { tag: String::new(), capabilities: CAPABILITIES.map(Into::into).into() }),
            observed: (!matches!(given.role, Role::Operation { .. })).then_some(observed),
            desired: Some(State::default()),
            context: Some(Struct::from_json(given.context)),
            ..RunFunctionRequest::default()
        };
        let mut steps = Vec::new();
        for (step, runner) in self.composition.steps().zip(&self.runners).take(count) {
            let finished = runner.settle(step, &mut request, given, log).and_then(|mut reply| {
                let desired = reply.response.desired.take().unwrap_or_default();
                let context = reply.response.context.take();
                let run = StepRun::new(&desired, reply).map_err(|error| vec![error.at(step.place(), "")])?;
                request.desired = Some(desired);
                request.context = context;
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

impl StepRun {
    fn new(desired: &State, reply: Reply) -> Result<StepRun, Box<Diagnostic>> {
        let Reply { response, kcl, writes, faults } = reply;
        let resources = desired
            .resources
            .iter()
            .map(|(key, desired)| Ok((key.clone(), json_of(desired.resource.as_ref())?)));
        Ok(StepRun {
            composite: json_of(desired.composite.as_ref().and_then(|composite| composite.resource.as_ref()))?,
            resources: resources.collect::<Result<_, Box<Diagnostic>>>()?,
            results: response.results,
            conditions: response.conditions,
            kcl,
            writes,
            faults,
        })
    }

    /// The data of `part` after this step, if the step has it.
    pub fn data_of(&self, part: Part<&str>) -> Option<&Json> {
        match part {
            Part::Composite => Some(&self.composite),
            Part::Resource(key) => self.resources.get(key),
        }
    }
}

fn json_of(object: Option<&Struct>) -> Result<Json, Box<Diagnostic>> {
    object.map_or_else(|| Ok(serde_json::Map::new().into()), Struct::to_json)
}
