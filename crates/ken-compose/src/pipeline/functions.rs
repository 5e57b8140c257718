//! Decides what runs each step.

use std::collections::HashMap;
use std::rc::Rc;

use ken::Diagnostic;
use ken_object::Object;

use super::remote::{Address, Remote};
use super::{Kcl, Programs, Runner};
use crate::codes::{BAD_COMPOSE_INPUT, NO_FUNCTION};
use crate::read::composition::{Composition, Step};
use crate::read::observed::SecretData;
use crate::{Request, Validation, read};
use ken_object::Findings;
use ken_object::json::{entries, name, path, text};

const DEVELOPMENT_TARGET: &str = "render.crossplane.io/runtime-development-target";

pub struct Functions<'a> {
    request: &'a Request,
    programs: &'a mut Programs,
    credentials: &'a SecretData,
    declared: Vec<Rc<Object>>,
    remotes: HashMap<Address, Rc<Remote>>,
}

impl<'a> Functions<'a> {
    pub fn read(
        request: &'a Request,
        programs: &'a mut Programs,
        credentials: &'a SecretData,
        findings: &mut Findings,
    ) -> Functions<'a> {
        let declared = read::objects_of_kind("Function", "FUNCTIONS", &request.steps.functions, findings);
        Functions { request, programs, credentials, declared, remotes: HashMap::new() }
    }

    /// A misspelt name would have some other code run than the user thinks.
    pub fn unknown_names(request: &Request, compositions: &[Composition]) -> Vec<Diagnostic> {
        let steps = || compositions.iter().flat_map(Composition::steps);
        let (names, functions): (Vec<_>, Vec<_>) = steps().map(|step| (step.name(), step.function())).unzip();
        let given = &request.steps;
        let addressed = given.addresses.iter().map(|(name, _)| ("--function", "function", name, &functions));
        let replaced = given.sources.iter().map(|(name, _)| ("--source", "step", name, &names));
        let skipped = given.skipped.iter().map(|name| ("--skip", "step", name, &names));
        let unknown = addressed
            .chain(replaced)
            .chain(skipped)
            .filter(|(_, _, name, known)| !known.contains(&name.as_str()));
        let error = |(flag, noun, name, known): (&str, &str, &String, &Vec<&str>)| {
            let mut error = Diagnostic::error(
                BAD_COMPOSE_INPUT,
                format!("{flag} names the {noun} `{name}`, which no pipeline has"),
            );
            error.expected = Some(known.iter().take(10).copied().collect::<Vec<_>>().join(" or "));
            error.suggest(name, known)
        };
        unknown.map(error).collect()
    }

    pub fn runner(&mut self, step: Step, findings: &mut Findings) -> Option<Runner> {
        let (given, input) = (&self.request.steps, &step.data["input"]);
        let declared = self.declared.iter().find(|function| name(&function.data) == step.function()).cloned();
        let package = declared.as_ref().map_or("", |function| text(&function.data["spec"]["package"]));
        let repository =
            package.rsplit('/').next().and_then(|last| last.split([':', '@']).next()).unwrap_or_default();
        let is = |ending: &str| {
            repository.ends_with(ending) || repository.is_empty() && step.function().ends_with(ending)
        };
        let is_kcl = input["kind"] == "KCLInput"
            || text(&input["apiVersion"]).starts_with("krm.kcl.dev/")
            || is("function-kcl");
        let has_own_checks = entries(input).any(|(key, _)| key.starts_with("celHealthCheck"));
        let address = given.addresses.iter().rfind(|(function, _)| function == step.function());
        let source =
            given.sources.iter().rfind(|(name, _)| name == step.name()).map(|(_, source)| source.as_path());

        let runner = match address {
            _ if given.skipped.iter().any(|name| name == step.name()) => Runner::Skipped,
            Some((_, address)) => self.remote(address.clone()),
            None if is_kcl => {
                return Kcl::load(step, source, self.request, self.programs, self.credentials, findings)
                    .map(|it| Runner::Kcl(it.into()));
            }
            None if is("auto-ready") && !has_own_checks => Runner::AutoReady,
            None => match declared_address(step, declared.as_deref(), has_own_checks) {
                Ok(address) => self.remote(address),
                Err(error) => {
                    findings.add(*error);
                    return None;
                }
            },
        };
        if matches!(runner, Runner::Remote(_)) && !matches!(self.programs, Programs::Local) {
            let message =
                format!("step `{}` is called over gRPC, and the sandbox has no network", step.name());
            let error = Diagnostic::error(NO_FUNCTION, message).at(step.place(), "");
            findings.add(error.hint(format!("compose without it: `--skip {}`", step.name())));
        }
        // The user would take the output for that of their own code. On the old side, the step may not be KCL yet.
        if source.is_some()
            && !matches!(runner, Runner::Skipped)
            && self.request.validation != Validation::Baseline
        {
            let message =
                format!("--source does nothing to step `{}`, which does not run KCL here", step.name());
            let error = Diagnostic::error(BAD_COMPOSE_INPUT, message).at(step.place(), "");
            findings.add(error.hint("leave out --source, or name a KCL step whose function has no address"));
        }
        Some(runner)
    }

    fn remote(&mut self, address: Address) -> Runner {
        let new = || Rc::new(Remote::new(address.clone(), self.request.steps.timeout));
        Runner::Remote(Rc::clone(self.remotes.entry(address.clone()).or_insert_with(new)))
    }
}

/// There is no default address, so that nothing is sent where the user did not say.
fn declared_address(
    step: Step,
    function: Option<&Object>,
    has_own_checks: bool,
) -> Result<Address, Box<Diagnostic>> {
    let target =
        function.and_then(|it| Some((it, it.data["metadata"]["annotations"][DEVELOPMENT_TARGET].as_str()?)));
    if let Some((function, target)) = target {
        let place = function.place_of(&path(["metadata", "annotations", DEVELOPMENT_TARGET]));
        return target.parse().map_err(|why: &str| Diagnostic::error(NO_FUNCTION, why).at(place, "").into());
    }
    let what = if has_own_checks { "auto-ready with CEL checks" } else { "neither KCL nor auto-ready" };
    let error = Diagnostic::error(
        NO_FUNCTION,
        format!("step `{}` is {what}, and its function has no address", step.name()),
    )
    .at(step.place_of(&path(["functionRef", "name"])), "")
    .hint(format!("start the function with --insecure, and pass `--function {}=HOST:PORT`", step.function()))
    .hint(format!("or compose without it: `--skip {}`", step.name()));
    Err(error.into())
}
