//! `ken vet DATA CODE.k`: data against a KCL schema.

use std::path::PathBuf;

use ken::{Diagnostic, Expectation};
use ken_host::Invocation;
use ken_host::files::{self, is_code};
use ken_project::codes::NO_INPUT;

use crate::console::{Console, Failure, Outcome};
use crate::flags::{BudgetFlags, PackageFlags};

#[derive(clap::Args)]
#[command(next_help_heading = "With a .k file, as in `ken vet DATA CODE.k`")]
pub struct CodeArgs {
    /// The schema that the data must fit [default: the first in the code]
    #[arg(short, long, value_name = "NAME")]
    schema: Option<String>,
    /// The variable in which the code sees the data [default: value]
    #[arg(short, long = "attribute_name", alias = "attribute-name", value_name = "NAME")]
    attribute_name: Option<String>,
    /// Accepted for `kcl vet`'s sake. One reader takes both formats
    #[arg(long, hide = true, ignore_case = true, value_parser = ["yaml", "json"])]
    format: Option<String>,
    #[command(flatten)]
    packages: PackageFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
}

impl CodeArgs {
    /// Whether this form of `ken vet` is meant.
    pub fn applies_to(&self, paths: &[PathBuf]) -> bool {
        self.schema.is_some() || self.attribute_name.is_some() || paths.iter().any(|path| is_code(path))
    }

    /// The budgets and the packages, which hold for the code of a policy too.
    pub fn surroundings(self) -> Outcome<Invocation> {
        Ok(Invocation { budgets: self.budgets.into(), ..self.packages.invocation()? })
    }

    pub fn execute(self, paths: Vec<PathBuf>, console: &mut Console) -> Outcome {
        let (code, data): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_code(path));
        if code.is_empty() || data.is_empty() {
            let message = "name both the data and the KCL code, as in `ken vet data.yaml schema.k`; \
                           to validate a program's objects, use `ken render`";
            return Err(Failure::Usage(message.to_owned()));
        }
        let host = console.host()?;
        let files = files::find(host.work_dir(), &data, files::is_data)?;
        if files.is_empty() {
            let message = format!("there is no .yaml, .yml or .json file in {}", data[0].display());
            return Err(Diagnostic::error(NO_INPUT, message).into());
        }
        let files = host.read_all(&files)?;

        let invocation =
            Invocation { entries: code, budgets: self.budgets.into(), ..self.packages.invocation()? };
        let project = host.for_many_runs().open(&invocation)?;
        let expectation = Expectation { schema: self.schema, variable: self.attribute_name };
        let report = ken::vet(&project.input, &project.options, &files, &expectation);
        console.report(project.warnings.into_iter().chain(report.diagnostics));
        console.messages.printed += &report.printed;
        if report.output.is_some() {
            console.note("the data is valid");
        }
        Ok(())
    }
}
