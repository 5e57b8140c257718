//! Decides what runs each step.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use ken::Diagnostic;
use ken_object::json::{entries, name, path, text};
use ken_object::{Findings, Object};

use super::kcl::SourceOf;
use super::remote::{Address, Remote};
use super::{Kcl, Programs, Runner};
use crate::builtin::Dialect;
use crate::builtin::environment::Environment;
use crate::builtin::patches::Patches;
use crate::codes::{BAD_COMPOSE_INPUT, NO_FUNCTION};
use crate::read::composition::{Composition, Form, Step};
use crate::read::observed::SecretData;
use crate::{ComposeRequest, Validation};

const DEVELOPMENT_TARGET: &str = "render.crossplane.io/runtime-development-target";

/// Chooses a runner for each step, from the step's input, the Function objects and the user's flags.
pub struct Functions<'a> {
    request: &'a ComposeRequest,
    programs: &'a mut Programs,
    credentials: SecretData,
    /// Function objects.
    declared: Vec<Rc<Object>>,
    remotes: HashMap<Address, Rc<Remote>>,
    /// The Compositions for the XRs that the user gave, and the names of their steps.
    principal: HashSet<String>,
    principal_steps: HashSet<String>,
}

/// What a step's input and its function's name say that it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind<'a> {
    Kcl,
    /// A function in this folder of the project.
    Embedded(&'a Path),
    AutoReady,
    EnvironmentConfigs(Dialect),
    PatchAndTransform(Dialect),
    /// A function that ken cannot run itself, with its description for messages.
    Other(&'static str),
}

impl<'a> Functions<'a> {
    /// The `principal` Compositions are those for the XRs that the user gave, and not for nested ones.
    pub fn new(
        request: &'a ComposeRequest,
        programs: &'a mut Programs,
        credentials: SecretData,
        declared: Vec<Rc<Object>>,
        principal: &[&Composition],
    ) -> Functions<'a> {
        let steps = principal.iter().flat_map(|composition| composition.steps());
        Functions {
            request,
            programs,
            credentials,
            declared,
            remotes: HashMap::new(),
            principal: principal.iter().map(|composition| composition.name().to_owned()).collect(),
            principal_steps: steps.map(|step| step.name().to_owned()).collect(),
        }
    }

    /// An error for each step or function that a flag names and no pipeline has. A misspelt name would otherwise run
    /// different code than the user expects.
    pub fn unknown_names(request: &ComposeRequest, compositions: &[Composition]) -> Vec<Diagnostic> {
        let steps = || compositions.iter().flat_map(Composition::steps);
        let (names, functions): (Vec<_>, Vec<_>) = steps().map(|step| (step.name(), step.function())).unzip();
        let given = &request.steps;
        let addressed = given.addresses.iter().map(|(name, _)| ("--function", "function", name, &functions));
        let replaced = given.sources.iter().map(|(name, _)| ("--source", "step", name, &names));
        let skipped = given.skipped.iter().map(|name| ("--skip", "step", name, &names));
        let unknown = addressed.chain(replaced).chain(skipped).filter(|(_, noun, name, known)| {
            !known.contains(&name.as_str())
                && (*noun != "step" || steps().all(|step| step.full_name() != **name))
        });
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

    /// Whether the steps run in the process that opens their programs.
    pub fn runs_here(&self) -> bool {
        matches!(self.programs, Programs::Local)
    }

    /// The runner for `step`, or `None` after adding an error to `findings`.
    pub fn runner(&mut self, step: Step, findings: &mut Findings) -> Option<Runner> {
        let given = &self.request.steps;
        if given.skipped.iter().any(|name| name == step.name() || *name == step.full_name()) {
            return Some(Runner::Skipped);
        }
        let declared = self.declared.iter().find(|function| name(&function.data) == step.function()).cloned();
        let kind = self.kind_of(step, declared.as_deref());
        let is_baseline = self.request.validation == Validation::Baseline;
        let source = self.source_for(step);
        if let Some((_, address)) = given.addresses.iter().rfind(|(function, _)| function == step.function())
        {
            // The user would take the output for that of their own code. On the old side, the step may not be KCL yet.
            if source.is_some() && !is_baseline {
                let message =
                    format!("--source does nothing to step `{}`, which is called over gRPC", step.name());
                let error = Diagnostic::error(BAD_COMPOSE_INPUT, message).at(step.place(), "");
                findings.add(error.hint("leave out --source or --function"));
            }
            return Some(self.remote(step, address.clone(), findings));
        }
        let address = declared.as_deref().and_then(declared_address);
        // The old side runs what the cluster does if it can, so that a move to KCL is held against that.
        let uses_source = match kind {
            Kind::Kcl | Kind::Embedded(_) => true,
            Kind::Other(_) => !is_baseline || address.is_none(),
            _ => !is_baseline,
        };
        let source = if uses_source { source } else { None };
        let runner = match (kind, source, address) {
            (_, Some(path), _) => {
                let keeps_input = matches!(kind, Kind::Kcl | Kind::Embedded(_));
                return self.kcl(step, SourceOf::User { path, keeps_input }, findings);
            }
            (Kind::Kcl, ..) => return self.kcl(step, SourceOf::Input, findings),
            (Kind::AutoReady, ..) => Ok(Runner::AutoReady),
            (.., Some(address)) => address.map(|address| self.remote(step, address, findings)),
            (Kind::Embedded(folder), ..) => return self.kcl(step, SourceOf::Project(folder), findings),
            (Kind::EnvironmentConfigs(dialect), ..) => Environment::read(&step.data["input"], dialect)
                .map(|input| Runner::Environment(input.into()))
                .map_err(|fault| step.in_input(*fault).into()),
            (Kind::PatchAndTransform(dialect), ..) => Patches::read(&step.data["input"], dialect)
                .map(|input| Runner::Patches(input.into()))
                .map_err(|fault| step.in_input(*fault).into()),
            (Kind::Other(what), ..) => Err(no_address(step, what).into()),
        };
        runner.map_err(|error| findings.add(*error)).ok()
    }

    fn kind_of(&self, step: Step, declared: Option<&Object>) -> Kind<'a> {
        let input = &step.data["input"];
        let package = declared.map_or("", |function| text(&function.data["spec"]["package"]));
        let repository = package.rsplit('/').next().and_then(|last| last.split([':', '@']).next());
        let own_name = repository.filter(|repository| !repository.is_empty()).unwrap_or(step.function());
        let is_for = |group: &str| ken_object::json::group(input) == group;
        let embedded = self.request.steps.embedded.iter().find(|(function, _)| function == step.function());
        match (step.form, embedded) {
            (Form::Environment, _) => Kind::EnvironmentConfigs(Dialect::Native),
            (Form::Resources, _) => Kind::PatchAndTransform(Dialect::Native),
            (_, Some((_, folder))) if text(&input["spec"]["source"]).is_empty() => Kind::Embedded(folder),
            _ if input["kind"] == "KCLInput"
                || is_for("krm.kcl.dev")
                || own_name.ends_with("function-kcl") =>
            {
                Kind::Kcl
            }
            _ if own_name.ends_with("auto-ready") => {
                let has_own_checks = entries(input).any(|(key, _)| key.starts_with("celHealthCheck"));
                if has_own_checks { Kind::Other("auto-ready with CEL checks") } else { Kind::AutoReady }
            }
            _ if is_for("environmentconfigs.fn.crossplane.io")
                || own_name.ends_with("function-environment-configs") =>
            {
                Kind::EnvironmentConfigs(Dialect::Function)
            }
            _ if is_for("pt.fn.crossplane.io") || own_name.ends_with("function-patch-and-transform") => {
                Kind::PatchAndTransform(Dialect::Function)
            }
            _ => Kind::Other("neither KCL nor built in"),
        }
    }

    /// What `--source` gives for `step`. Many Compositions call a step the same, and a revision has the steps of its
    /// Composition, so a bare name means the principal ones if it can.
    fn source_for(&self, step: Step) -> Option<&'a Path> {
        let is_meant =
            self.principal.contains(step.composition.name()) || !self.principal_steps.contains(step.name());
        let mut sources = self.request.steps.sources.iter();
        let found = sources.rfind(|(name, _)| *name == step.full_name() || is_meant && name == step.name());
        found.map(|(_, source)| source.as_path())
    }

    fn kcl(&mut self, step: Step, source: SourceOf, findings: &mut Findings) -> Option<Runner> {
        let kcl = Kcl::load(step, source, self.request, self.programs, &self.credentials, findings)?;
        Some(Runner::Kcl(kcl.into()))
    }

    fn remote(&mut self, step: Step, address: Address, findings: &mut Findings) -> Runner {
        if !self.runs_here() {
            let message =
                format!("step `{}` is called over gRPC, and the sandbox has no network", step.name());
            let error = Diagnostic::error(NO_FUNCTION, message).at(step.place(), "");
            findings.add(error.hint(format!("compose without it: `--skip {}`", step.name())));
        }
        let new = || Rc::new(Remote::new(address.clone(), self.request.steps.timeout));
        Runner::Remote(Rc::clone(self.remotes.entry(address.clone()).or_insert_with(new)))
    }
}

/// There is no default address, so that nothing is sent where the user did not say.
fn declared_address(function: &Object) -> Option<Result<Address, Box<Diagnostic>>> {
    let target = function.data["metadata"]["annotations"][DEVELOPMENT_TARGET].as_str()?;
    let place = function.place_of(&path(["metadata", "annotations", DEVELOPMENT_TARGET]));
    Some(target.parse().map_err(|why: &str| Diagnostic::error(NO_FUNCTION, why).at(place, "").into()))
}

fn no_address(step: Step, what: &str) -> Diagnostic {
    Diagnostic::error(
        NO_FUNCTION,
        format!("step `{}` is {what}, and its function has no address", step.name()),
    )
    .at(step.place_of(&path(["functionRef", "name"])), "")
    .hint(format!("start the function with --insecure, and pass `--function {}=HOST:PORT`", step.function()))
    .hint(format!("or run KCL in its place: `--source {}=PATH`", step.name()))
    .hint(format!("or compose without it: `--skip {}`", step.name()))
}
