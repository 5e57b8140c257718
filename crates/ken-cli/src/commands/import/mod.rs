//! `ken import`.

mod charts;
mod code;
mod output;
pub mod sources;

use std::path::{Path, PathBuf};

use ken::KubeVersion;
use ken_host::files::is_stdin;
use ken_schema::{Language, Layout, Options, Source};
use ken_source::stored_crds;

use self::output::{Output, Target};
use crate::console::{Console, Failure, Outcome};
use crate::flags::DepfileFlag;

/// Generates KCL, Rust or Python types from CRDs, OpenAPI, JSON Schema, Go or Helm charts, and KCL from YAML, JSON or TOML
#[derive(clap::Args)]
pub struct Args {
    /// Files and folders to read, or `-` for standard input
    #[arg(value_name = "FILES|DIRS")]
    inputs: Vec<PathBuf>,
    /// What the inputs are
    #[arg(short, long, value_enum, default_value_t)]
    mode: Mode,
    /// The folder to write into, a file that ends in .k, .rs or .py, or `-` for standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// The package's folder inside the output [default for CRDs and OpenAPI: models]
    #[arg(short, long, value_name = "NAME", value_parser = package_name)]
    package: Option<String>,
    /// The language to generate
    #[arg(long, value_enum, default_value_t)]
    lang: Lang,
    /// How to put CRDs into folders [default: version, or upbound beside an upbound.yaml]
    #[arg(long, value_enum)]
    layout: Option<Folders>,
    /// Import only the CRDs of these kinds, each as Kind or Kind.group
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// Leave out descriptions
    #[arg(long)]
    no_docs: bool,
    /// Write nothing, and fail if the output is not up to date
    #[arg(long)]
    check: bool,
    /// Replace files that `ken import` did not generate
    #[arg(short, long)]
    force: bool,
    /// Warn of malformed schemas and broken references, and import the rest
    #[arg(short, long)]
    skip_validation: bool,
    /// The Kubernetes release whose built-in types are used
    #[arg(long, value_name = "VERSION", default_value_t)]
    kube_version: KubeVersion,
    #[command(flatten)]
    depfile: DepfileFlag,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
enum Mode {
    /// Tell from the inputs
    #[default]
    Auto,
    /// CustomResourceDefinitions, and Crossplane's CompositeResourceDefinitions
    #[value(alias = "xrd")]
    Crd,
    /// OpenAPI 2 and 3
    OpenApi,
    /// JSON Schema
    JsonSchema,
    /// Go structs
    #[value(alias = "go")]
    GoStruct,
    /// The values of a Helm chart: its folder, or its .tgz
    Helm,
    /// YAML that becomes KCL values. A folder of manifests becomes a project
    Yaml,
    /// JSON that becomes KCL values
    Json,
    /// TOML that becomes KCL values
    Toml,
    /// KCL schemas, for another `--lang`
    Kcl,
    /// Kubernetes' built-in types, with no inputs
    K8s,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Lang {
    #[default]
    Kcl,
    /// Types for serde
    Rust,
    /// Models for pydantic 2
    Python,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Folders {
    /// VERSION/, as `kcl import` does
    Version,
    /// GROUP/VERSION/, for when two groups have a kind of one name
    Group,
    /// The `models` of an Upbound project, in .up/kcl unless `-o` says otherwise
    Upbound,
}

/// Where the functions and tests of an Upbound project look for `models`.
const UPBOUND_OUTPUT: &str = ".up/kcl";

fn package_name(name: &str) -> Result<String, &'static str> {
    let is_word =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_word.then(|| name.to_owned()).ok_or("a package's name has only letters, digits, `_` and `-`")
}

pub fn execute(mut args: Args, console: &mut Console) -> Outcome {
    let read_others = || sources::read(&args.inputs, Mode::Auto, &console.host()?);
    if args.mode == Mode::Auto
        && args.language() != Language::Kcl
        && code::is_meant(&args.inputs, read_others)
    {
        args.mode = Mode::Kcl;
    }
    let stated = args.mode.source();
    let inputs = match stated {
        _ if args.mode == Mode::Kcl && args.language() == Language::Kcl => {
            return Err(Failure::usage("`-m kcl` needs `--lang python` or `--lang rust`"));
        }
        _ if args.mode == Mode::Kcl => vec![code::read(&args.inputs, console)?],
        Some(Source::Kubernetes) if args.inputs.is_empty() => Vec::new(),
        Some(Source::Kubernetes) => return Err(Failure::Usage("`-m k8s` takes no inputs".to_owned())),
        Some(Source::Helm) => charts::read(&args.inputs, console)?,
        _ => sources::read(&args.inputs, args.mode, &console.host()?)?,
    };
    let mut source = match stated {
        Some(source) => source,
        None => ken_schema::detect(&inputs)?,
    };
    args.settle_layout(source);
    if args.makes_project(source)? && ken_schema::has_other_objects(&inputs) {
        if source == Source::Crd {
            console.note("the CRDs are imported as objects, like the rest: `-m crd` makes schemas of them");
        }
        source = Source::Manifests;
    }
    if source != Source::Crd && !args.kinds.is_empty() {
        return Err(Failure::Usage("`--kind` is for CRDs and XRDs".to_owned()));
    }
    let target = args.target(source)?;
    let options = Options {
        source: Some(source),
        language: args.language(),
        layout: match args.layout {
            None | Some(Folders::Version) => Layout::Version,
            Some(Folders::Group) => Layout::Group,
            Some(Folders::Upbound) => Layout::Upbound,
        },
        kinds: args.kinds.clone(),
        kube_version: args.kube_version,
        no_docs: args.no_docs,
        is_toml: args.mode == Mode::Toml,
        lenient: args.skip_validation,
        single_file: !matches!(target, Target::Folder(_)),
        file_stem: match &target {
            Target::File(path) => path.file_stem().map(|stem| stem.to_string_lossy().into_owned()),
            _ => None,
        },
    };
    console.progress("generating");
    let mut generated = ken_schema::import(&inputs, &options, &|name| sources::neighbour(name, console))?;
    console.report(std::mem::take(&mut generated.warnings));
    let is_module = source == Source::Manifests || is_package(source) && options.language == Language::Kcl;
    let usual_name = match source {
        Source::Kubernetes => "k8s",
        Source::Manifests => "app",
        _ => "models",
    };
    let module = is_module.then_some(args.package.as_deref().unwrap_or(usual_name));
    Output { args: &args, inputs: &inputs, target, module }.write(generated, console)
}

/// Whether the KCL for it is a package with a folder of its own.
fn is_package(source: Source) -> bool {
    matches!(source, Source::Crd | Source::OpenApi | Source::Kubernetes)
}

impl Mode {
    fn source(self) -> Option<Source> {
        match self {
            Mode::Auto => None,
            Mode::Crd => Some(Source::Crd),
            Mode::OpenApi => Some(Source::OpenApi),
            Mode::JsonSchema | Mode::Kcl => Some(Source::JsonSchema),
            Mode::GoStruct => Some(Source::Go),
            Mode::Helm => Some(Source::Helm),
            Mode::Yaml | Mode::Json | Mode::Toml => Some(Source::Data),
            Mode::K8s => Some(Source::Kubernetes),
        }
    }
}

impl Args {
    fn language(&self) -> Language {
        match self.lang {
            Lang::Kcl => Language::Kcl,
            Lang::Rust => Language::Rust,
            Lang::Python => Language::Python,
        }
    }

    /// In an Upbound project, schemas go where its code imports them from, unless the flags name another place.
    fn settle_layout(&mut self, source: Source) {
        if !matches!(source, Source::Crd | Source::Kubernetes) || self.language() != Language::Kcl {
            return;
        }
        let is_usual_place = self.package.is_none()
            && self.output.as_ref().is_none_or(|folder| folder.ends_with(UPBOUND_OUTPUT));
        if self.layout.is_none() && is_usual_place && Path::new("upbound.yaml").is_file() {
            self.layout = Some(Folders::Upbound);
        }
        if self.layout == Some(Folders::Upbound) {
            self.output.get_or_insert_with(|| UPBOUND_OUTPUT.into());
            self.package.get_or_insert_with(|| "models".to_owned());
        }
    }

    /// Whether a folder of objects is to become a project. With CRDs in it, nothing may ask for their schemas: neither a
    /// flag, nor those of an earlier import.
    fn makes_project(&self, source: Source) -> Outcome<bool> {
        if self.language() != Language::Kcl
            || self.mode == Mode::Toml
            || !self.inputs.iter().any(|path| path.is_dir())
        {
            return Ok(false);
        }
        let has_flags_of_crds = self.mode == Mode::Crd
            || !self.kinds.is_empty()
            || self.no_docs
            || matches!(self.layout, Some(Folders::Group | Folders::Upbound));
        Ok(match (source, self.target(source)?) {
            (Source::Data, Target::Folder(_)) => true,
            (Source::Crd, Target::Folder(models)) => {
                !has_flags_of_crds && self.package.is_none() && !models.join(stored_crds::FOLDER).exists()
            }
            _ => false,
        })
    }

    fn target(&self, source: Source) -> Outcome<Target> {
        let own = match self.lang {
            Lang::Kcl => "k",
            Lang::Rust => "rs",
            Lang::Python => "py",
        };
        let names_file = |path: &Path, extension| {
            path.extension().is_some_and(|found| found == extension) && !path.is_dir()
        };
        let target = match &self.output {
            Some(path) if is_stdin(path) => Target::Stdout,
            Some(path) if names_file(path, own) => Target::File(path.clone()),
            Some(path) if ["k", "rs", "py"].into_iter().any(|other| names_file(path, other)) => {
                return Err(Failure::Usage(format!(
                    "{} does not suit the language: see `--lang`",
                    path.display()
                )));
            }
            None if !is_package(source) && self.inputs.iter().all(|path| is_stdin(path)) => Target::Stdout,
            folder => {
                let by_default = match source {
                    Source::Kubernetes => folder.is_none().then_some("k8s"),
                    _ => is_package(source).then_some("models"),
                };
                let mut folder = folder.clone().unwrap_or_default();
                folder.extend(self.package.as_deref().or(by_default));
                return Ok(Target::Folder(folder));
            }
        };
        if matches!(source, Source::Crd | Source::Kubernetes) && self.language() == Language::Kcl {
            return Err(Failure::Usage("these schemas are a package, so `-o` must name a folder".to_owned()));
        }
        if self.check && matches!(target, Target::Stdout) {
            return Err(Failure::Usage("`--check` needs `-o` to name the output to compare with".to_owned()));
        }
        Ok(target)
    }
}
