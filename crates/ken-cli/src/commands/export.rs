//! `ken export`: writes KCL schemas in other formats.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ken::{FileKind, Json};
use ken_export::{DefinitionKind, Exported, Markup, Model, Naming, PageOptions};
use ken_host::files::{self, is_code};
use ken_host::{Host, Invocation, OpenProject};

use crate::console::{Console, Failure, Outcome};
use crate::flags::{BudgetFlags, ProjectFlags};

/// Writes JSON Schema, OpenAPI, a CRD, an XRD or reference pages from KCL schemas
#[derive(clap::Args)]
pub struct Args {
    /// What to write
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Target,
    /// Export this schema and those that it uses [default: all, with the first as the root]
    #[arg(short, long, value_name = "NAME")]
    schema: Option<String>,
    /// Write to this file, which keeps its old content if there is an error
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write nothing, and fail if the file of --output is not up to date
    #[arg(long, requires = "output")]
    check: bool,
    /// Fail if a check, a default or a type does not translate
    #[arg(long)]
    strict: bool,
    /// The API of a CRD or an XRD [default: the schema's `apiVersion`]
    #[arg(long, value_name = "GROUP/VERSION")]
    api_version: Option<String>,
    /// The kind of a CRD or an XRD [default: the schema's `kind`, or else its name]
    #[arg(long)]
    kind: Option<String>,
    /// The title of a page or an OpenAPI document [default: the name in kcl.mod]
    #[arg(long)]
    title: Option<String>,
    /// Leave deprecated schemas and attributes off a page
    #[arg(long)]
    ignore_deprecated: bool,
    #[command(flatten)]
    project: ProjectFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Target {
    Jsonschema,
    Openapi,
    Crd,
    Xrd,
    #[value(alias = "md")]
    Markdown,
    Html,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let naming = Naming { api_version: args.api_version, kind: args.kind };
    if !matches!(args.to, Target::Crd | Target::Xrd)
        && (naming.api_version.is_some() || naming.kind.is_some())
    {
        return Err(Failure::Usage("--api-version and --kind are for `--to crd` and `--to xrd`".to_owned()));
    }
    let host = console.host()?.for_many_runs();
    let invocation = Invocation { budgets: args.budgets.into(), ..args.project.invocation()? };
    let is_reference =
        matches!(args.to, Target::Openapi | Target::Markdown | Target::Html) && args.schema.is_none();
    let mut packages = if is_reference { packages_below(&host, &invocation)? } else { Vec::new() };
    if packages.is_empty() {
        packages.push((String::new(), invocation));
    }
    let mut model = Model::default();
    let mut first = None;
    for (name, invocation) in packages {
        console.progress(&format!("reading {name}"));
        let project = host.open(&invocation)?;
        model.add(&project.input, &project.options, &name, args.schema.as_deref())?;
        first.get_or_insert(project);
    }
    console.progress("");
    let Some(project) = first else { return Ok(()) };

    let (name, version) = name_and_version(&project)?;
    let title = args.title.unwrap_or(name);
    let page = |markup| {
        let options = PageOptions { title: title.clone(), markup, ignore_deprecated: args.ignore_deprecated };
        model.page(&options).map(|value| Exported { value, warnings: Vec::new() })
    };
    let definitions = |kind| {
        let Exported { value, warnings } = model.definitions(kind, &naming, &project.validator)?;
        Ok::<_, Failure>(Exported { value: ken_yaml::write::stream(&value), warnings })
    };
    let Exported { value: text, mut warnings } = match args.to {
        Target::Jsonschema => as_text(model.json_schema()?),
        Target::Openapi => as_text(model.openapi(&title, &version)?),
        Target::Crd => definitions(DefinitionKind::Crd)?,
        Target::Xrd => definitions(DefinitionKind::Xrd)?,
        Target::Markdown => page(Markup::Markdown)?,
        Target::Html => page(Markup::Html)?,
    };
    console.report(project.warnings);
    if args.strict && !warnings.is_empty() {
        warnings.iter_mut().for_each(|warning| warning.severity = ken::Severity::Error);
        return Err(warnings.into());
    }
    console.report(warnings);
    match args.output {
        Some(path) if args.check => console.require_fresh(&text, &path, "ken export"),
        output => console.deliver(&text, output.as_deref()),
    }
}

fn as_text(exported: Exported<Json>) -> Exported<String> {
    Exported { value: format!("{:#}\n", exported.value), warnings: exported.warnings }
}

/// Each package with a schema in and below the one folder that is named, with its dotted name. Empty if files are named.
fn packages_below(host: &Host, invocation: &Invocation) -> Outcome<Vec<(String, Invocation)>> {
    let top = match &invocation.entries[..] {
        [] if invocation.source == Default::default() => Path::new("."),
        [only] if host.work_dir().join(only).is_dir() => only,
        _ => return Ok(Vec::new()),
    };
    let is_wanted = |path: &Path, kind: FileKind| match kind {
        FileKind::Folder => !path.ends_with("vendor") && !path.join("kcl.mod").exists(),
        _ => is_code(path) && !path.to_string_lossy().ends_with("_test.k"),
    };
    let files = files::find(host.work_dir(), &[top.to_owned()], is_wanted)?;
    let mut folders = BTreeSet::new();
    for file in &files {
        // A folder with no schema, such as one of examples, need not even compile.
        if host.read(file)?.text().lines().any(|line| line.starts_with("schema ")) {
            folders.extend(file.parent());
        }
    }
    let package = |folder: &Path| {
        let parts: Vec<_> =
            folder.strip_prefix(top).unwrap_or(folder).iter().map(|part| part.to_string_lossy()).collect();
        let entries = files.iter().filter(|file| file.parent() == Some(folder)).cloned().collect();
        (parts.join("."), Invocation { entries, ..invocation.clone() })
    };
    Ok(folders.into_iter().map(package).collect())
}

/// The name and the version in kcl.mod. Neither depends on where the project is checked out.
fn name_and_version(project: &OpenProject) -> Outcome<(String, String)> {
    use ken_project::packages::{Manifest, WorkDir};
    let mut manifest = Manifest::default();
    if let Some((_, folder)) = project.mounts.first() {
        let place = WorkDir { folder: folder.clone(), sources: project.input.sources.clone() };
        manifest = Manifest::read(folder, &place)?;
    }
    Ok((
        manifest.name.unwrap_or_else(|| "Schemas".to_owned()),
        manifest.version.unwrap_or_else(|| "0.0.0".to_owned()),
    ))
}
