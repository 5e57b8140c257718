//! `ken vet DATA CODE.k` and `ken vet --schema FILE DATA`: data against a KCL schema or a JSON Schema.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, Expectation, FileKind};
use ken_host::files::{self, is_code, is_stdin};
use ken_host::{Host, Invocation};
use ken_project::codes::NO_INPUT;

use crate::commands::import::sources::neighbour;
use crate::console::{Console, Failure, Outcome};
use crate::flags::{BudgetFlags, PackageFlags};

const VALID: &str = "the data is valid";

#[derive(clap::Args)]
#[command(next_help_heading = "For any data, as in `ken vet DATA CODE.k` or `ken vet --schema FILE DATA`")]
pub struct CodeArgs {
    /// The file of a JSON Schema that the data must fit. Beside a .k file, a schema in that [default: the first]
    #[arg(short, long, value_name = "FILE|NAME")]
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

    /// The file that `--schema` names, unless it looks like the name of a KCL schema whose code was forgotten.
    fn json_schema(&self) -> Option<&Path> {
        let file = Path::new(self.schema.as_deref()?);
        let is_file =
            is_stdin(file) || file.extension().is_some() || file.components().count() > 1 || file.exists();
        (is_file && self.attribute_name.is_none()).then_some(file)
    }

    pub fn execute(self, paths: Vec<PathBuf>, console: &mut Console) -> Outcome {
        let (code, data): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_code(path));
        if code.is_empty()
            && let Some(file) = self.json_schema()
        {
            return vet_against_file(file, &data, console);
        }
        if code.is_empty() || data.is_empty() {
            let message = "name both the data and the KCL code, as in `ken vet data.yaml schema.k`; \
                           to validate a program's objects, use `ken render`";
            return Err(Failure::Usage(message.to_owned()));
        }
        let host = console.host()?;
        let files = host.read_all(&find_data(&host, &data, files::is_data)?)?;
        let invocation =
            Invocation { entries: code, budgets: self.budgets.into(), ..self.packages.invocation()? };
        let project = host.for_many_runs().open(&invocation)?;
        let expectation = Expectation { schema: self.schema, variable: self.attribute_name };
        let report = ken::vet(&project.input, &project.options, &files, &expectation);
        console.report(project.warnings.into_iter().chain(report.diagnostics));
        console.messages.printed += &report.printed;
        if report.output.is_some() {
            console.note(VALID);
        }
        Ok(())
    }
}

fn vet_against_file(schema: &Path, data: &[PathBuf], console: &mut Console) -> Outcome {
    if data.is_empty() {
        return Err(Failure::usage("name the data to validate, or `-` for standard input"));
    }
    if is_stdin(schema) && data.iter().any(|path| is_stdin(path)) {
        return Err(Failure::usage("standard input cannot hold both the data and `--schema`"));
    }
    if is_code(schema) {
        return Err(Failure::usage("KCL code goes beside the data, as in `ken vet data.yaml schema.k`"));
    }
    let host = console.host()?;
    let faults = ken_schema::with_json_schema(
        &host.read(schema)?,
        &|name| neighbour(name, console),
        |schema, place| {
            // A folder of data may hold the schema and its parts too.
            let is_data =
                |path: &Path, kind| files::is_data(path, kind) && !ken_project::reads::includes(path);
            let paths = find_data(&host, data, is_data)?;
            let mut faults = Vec::new();
            for path in &paths {
                host.progress(&format!("checking {}", path.display()));
                faults.extend(ken::vet_against(schema, &*host.read(path)?, place));
            }
            Outcome::Ok(faults)
        },
    )??;
    if faults.is_empty() {
        console.note(VALID);
    }
    console.report(faults);
    Ok(())
}

fn find_data(
    host: &Host,
    paths: &[PathBuf],
    is_wanted: impl Fn(&Path, FileKind) -> bool,
) -> Outcome<Vec<PathBuf>> {
    let found = files::find(host.work_dir(), paths, is_wanted)?;
    if found.is_empty() {
        let message = format!("there is no .yaml, .yml or .json file in {}", paths[0].display());
        return Err(Diagnostic::error(NO_INPUT, message).into());
    }
    Ok(found)
}
