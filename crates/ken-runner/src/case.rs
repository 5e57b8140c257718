//! From a case's command to all that is needed to carry it out.

use std::path::Path;

use ken::{Diagnostic, Validator};
use ken_host::{Failure, Host, Invocation, Messages, Outcome, Packages};
use ken_project::{Request, show};
use ken_source::Span;
use ken_test::cases::Case;
use ken_test::codes;

use crate::Setup;

/// What the command of a case asks for. Its paths start at the case's folder.
pub enum Command {
    /// `ken run`.
    Run(Invocation),
    /// `ken render`.
    Render(Invocation),
    /// `ken compose`.
    Compose(Box<ken_compose::Job>),
}

impl Command {
    /// Checks that the command's paths stay in the checkout. Unlike a command line, a case is one of the project's
    /// files.
    fn admit(&self, case: &Case, folder: &Path, host: &Host) -> Outcome {
        let paths: Vec<_> = match self {
            Command::Run(invocation) | Command::Render(invocation) => invocation.paths().collect(),
            Command::Compose(job) => job.invocation.paths().chain(job.inputs.paths()).collect(),
        };
        let boundary = host.reach().boundary_of(folder);
        for path in paths {
            // The command may give a secret to the program.
            boundary.admit_path(path, folder, case.command_span).map_err(|error| error.without_excerpts())?;
        }
        Ok(())
    }
}

/// Reads the flags of a case. The command line owns their syntax, so it passes this in.
pub type CaseReader = fn(&Case) -> Outcome<Command>;

/// Who asks for an output.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Case(&'a Case),
    /// Stands for `ken render` in the project's folder, with the flags of the whole run.
    Project,
    /// The render that `ken report` is about.
    Report(&'a Request),
}

/// A command with its layers merged and its CRDs read, which any thread can carry out.
pub enum Recipe {
    Run(Request),
    Render(Request, Validator),
    Compose(Box<ken_compose::Job>, Validator),
}

impl Recipe {
    /// The recipe for an output of the project in `folder`.
    pub fn new(
        origin: Origin,
        folder: &Path,
        setup: &Setup,
        messages: &mut Messages,
    ) -> Result<Recipe, Vec<Diagnostic>> {
        let request = match origin {
            Origin::Case(case) => {
                let recipe = Recipe::of_case(case, folder, setup, messages);
                return recipe.map_err(|failure| errors_of(failure, case.command_span));
            }
            Origin::Project => Request { work_dir: folder.to_owned(), ..setup.request.clone() },
            Origin::Report(request) => request.clone(),
        };
        let validator = setup.host.validator(&setup.inherited.schemas, &mut messages.diagnostics);
        Ok(Recipe::Render(request, validator.map_err(Failure::into_diagnostics)?))
    }

    fn of_case(case: &Case, folder: &Path, setup: &Setup, messages: &mut Messages) -> Outcome<Recipe> {
        let layered = |mut own: Invocation| {
            // All CRDs and snapshots are read from the run's folder, so that messages name them as its user would.
            for path in own.schemas.crds.iter_mut().chain(&mut own.schemas.cluster) {
                *path = show(&folder.join(&path), setup.host.work_dir()).into();
            }
            own.over(&setup.inherited)
        };
        let request = |invocation: &Invocation| setup.host.in_folder(folder).request(invocation);
        let mut validator =
            |invocation: &Invocation| setup.host.validator(&invocation.schemas, &mut messages.diagnostics);
        let command = (setup.read_case)(case)?;
        command.admit(case, folder, &setup.host)?;
        Ok(match command {
            Command::Run(own) => Recipe::Run(Request { policies: Vec::new(), ..request(&layered(own))? }),
            Command::Render(own) => {
                let invocation = layered(own);
                Recipe::Render(request(&invocation)?, validator(&invocation)?)
            }
            Command::Compose(mut job) => {
                // A step names its own dependencies, so only -E counts.
                job.invocation = layered(job.invocation);
                let externals = std::mem::take(&mut job.invocation.packages.externals);
                job.invocation.packages = Packages { externals, ..Packages::default() };
                let validator = validator(&job.invocation)?;
                Recipe::Compose(job, validator)
            }
        })
    }
}

/// Wrong usage in the command at `span` is a fault of the case, and not of the run.
pub fn errors_of(failure: Failure, span: Span) -> Vec<Diagnostic> {
    match failure {
        Failure::Faults(faults) => faults,
        Failure::Usage(message) => {
            // The command may give a secret to the program.
            vec![Diagnostic::error(codes::BAD_CASE, message).at(span, "in this command").without_excerpts()]
        }
    }
}
