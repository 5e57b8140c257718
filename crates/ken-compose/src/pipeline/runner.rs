//! One step, called until it has seen all that it asks for.

use std::collections::BTreeMap;
use std::rc::Rc;

use ken::Diagnostic;
use ken_function::proto::{
    self, CredentialData, Credentials, Ready, RunFunctionRequest, RunFunctionResponse, Severity, credentials,
};
use ken_function::{Redactor, Struct};

use super::remote::Remote;
use super::{Given, Kcl, KclRun, Log, requirements};
use crate::builtin::environment::Environment;
use crate::builtin::patches::{Patches, Write};
use crate::builtin::ready;
use crate::codes::{BAD_COMPOSE_INPUT, GARBLED_TEXT, STEP_RESULT, UNSETTLED_REQUIREMENTS};
use crate::operation;
use crate::read::composite::Role;
use crate::read::composition::Step;
use crate::read::observed::SecretData;
use ken_object::json::{list, path, text};

/// How often Crossplane calls a step again, before it gives up on its requirements.
const MOST_REPEATS: usize = 5;

/// The implementation of one step.
pub enum Runner {
    Kcl(Box<Kcl>),
    AutoReady,
    Environment(Box<Environment>),
    Patches(Box<Patches>),
    Remote(Rc<Remote>),
    Skipped,
}

/// A step's answer, with what ken knows of how it came about.
#[derive(Default)]
pub struct Reply {
    pub response: RunFunctionResponse,
    pub kcl: Option<KclRun>,
    pub writes: Vec<Write>,
    pub faults: Vec<Diagnostic>,
}

impl Runner {
    /// Calls the step until its requirements stop changing, and returns the last reply.
    pub fn settle(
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
        let mut declared = requirements::declared(step);
        if let Role::Operation { watched: Some(watched) } = given.role {
            declared.resources.insert(operation::WATCHED.to_owned(), operation::selector_of(&watched.data));
        }
        let mut asked = proto::Requirements::default();
        for _ in 0..=MOST_REPEATS {
            let mut this_call = Log {
                diagnostics: requirements::supply(step, [&declared, &asked], given, request),
                ..Log::default()
            };
            let reply = self.call(step, request, given, &mut this_call).and_then(|reply| {
                let (fatal, warnings) = results(step, &reply.response, request);
                this_call.diagnostics.extend(warnings);
                match fatal {
                    Some(error) => Err(vec![error]),
                    None => Ok(reply),
                }
            });
            match reply {
                Ok(Reply { response, .. }) if response.requirements.clone().unwrap_or_default() != asked => {
                    asked = response.requirements.unwrap_or_default();
                    request.context = response.context;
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
        let unchanged = || RunFunctionResponse {
            desired: request.desired.clone(),
            context: request.context.clone(),
            ..RunFunctionResponse::default()
        };
        let failed = |fault: Box<ken_validate::Fault>| vec![step.in_input(*fault)];
        let mut reply = Reply::default();
        let mut notes = Vec::new();
        match self {
            Runner::Kcl(kcl) => {
                let (response, run) = kcl.call(step, request, log)?;
                reply = Reply { response, kcl: Some(run), ..reply };
            }
            Runner::Remote(remote) => {
                reply.response = remote.call(step, request).map_err(|error| vec![*error])?
            }
            Runner::Environment(input) => reply.response = input.call(request, &mut notes).map_err(failed)?,
            Runner::Patches(input) => {
                (reply.response, reply.writes) =
                    input.call(request, !given.has_connection_details, &mut notes).map_err(failed)?;
            }
            Runner::AutoReady => reply.response = with_readiness(unchanged(), given),
            Runner::Skipped => reply.response = unchanged(),
        }
        for mut note in notes.into_iter().map(|note| step.in_input(note)) {
            if note.code == GARBLED_TEXT {
                reply.faults.push(note);
            } else {
                note.severity = ken::Severity::Warning;
                log.diagnostics.push(note);
            }
        }
        Ok(reply)
    }
}

fn with_readiness(mut response: RunFunctionResponse, given: &Given) -> RunFunctionResponse {
    for (key, resource) in response.desired.iter_mut().flat_map(|state| &mut state.resources) {
        let is_ready = given.observed.get(key.as_str()).is_some_and(|observed| ready::is_ready(observed));
        if is_ready && resource.ready() == Ready::Unspecified {
            resource.set_ready(Ready::True);
        }
    }
    response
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
        .map(|result| Diagnostic::error(STEP_RESULT, message("failed", result)).at(step.place(), ""));
    let warnings = with(Severity::Warning)
        .map(|result| Diagnostic::warning(STEP_RESULT, message("warns", result)).at(step.place(), ""));
    (fatal, warnings.collect())
}

/// The data of the Secrets that `step` names in its `credentials`.
pub fn credentials(
    step: Step,
    secrets: &SecretData,
) -> Result<BTreeMap<String, Credentials>, Box<Diagnostic>> {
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
