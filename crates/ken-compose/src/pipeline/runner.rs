//! One step, called until it has seen all that it asks for.

use std::collections::BTreeMap;
use std::rc::Rc;

use ken::Diagnostic;
use ken_function::proto::{
    self, CredentialData, Credentials, Ready, RunFunctionRequest, RunFunctionResponse, Severity, credentials,
};
use ken_function::{Redactor, Struct};

use super::remote::Remote;
use super::{Given, Kcl, KclRun, Log, ready, requirements};
use crate::codes::{BAD_COMPOSE_INPUT, STEP_RESULT, UNSETTLED_REQUIREMENTS};
use crate::read::composition::Step;
use crate::read::observed::SecretData;
use ken_object::json::{list, path, text};

/// How often Crossplane calls a step again, before it gives up on its requirements.
const MOST_REPEATS: usize = 5;

pub enum Runner {
    Kcl(Box<Kcl>),
    AutoReady,
    Remote(Rc<Remote>),
    Skipped,
}

type Reply = (RunFunctionResponse, Option<KclRun>);

impl Runner {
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
