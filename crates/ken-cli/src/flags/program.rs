//! The flags of the subcommands that take a KCL program. Their long names are those of `kcl run`.

use std::path::PathBuf;

use ken::Format;
use ken_host::{Invocation, OutputOptions};

use super::lists::{named_values, settings_files, split_lists, split_overrides};
use super::{BudgetFlags, PackageFlags, SchemaFlags, SourceFlags};
use crate::console::Outcome;

/// Which program, and where its packages are.
#[derive(clap::Args)]
pub struct ProjectFlags {
    /// KCL files or folders, a package's address, or `-` for standard input [default: the project in the working directory]
    #[arg(value_name = "FILES")]
    entries: Vec<PathBuf>,
    /// Read this settings file in place of kcl.yaml
    #[arg(short = 'Y', long = "setting", value_name = "FILE", value_delimiter = ',')]
    settings: Vec<PathBuf>,
    #[command(flatten)]
    packages: PackageFlags,
    #[command(flatten)]
    source: SourceFlags,
}

// `F` is the `--format` flag, whose values depend on the subcommand.
#[derive(clap::Args)]
pub struct RunFlags<F: clap::Args = DataFormat> {
    #[command(flatten)]
    project: ProjectFlags,
    /// Give a value to `option()`: JSON, or else a string
    #[arg(short = 'D', long = "argument", value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Change the program before it runs, as in `app.replicas=3`, or `app.debug-` to delete
    #[arg(short = 'O', long, value_name = "PATH=VALUE")]
    overrides: Vec<String>,
    /// Print only this variable or attribute, as in `app.metadata`
    #[arg(short = 'S', long = "path_selector", alias = "path-selector", value_name = "PATH")]
    path_selectors: Vec<String>,
    /// Write to this file, which keeps its old content if there is an error
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub format: F,
    /// Leave out attributes that are `None`
    #[arg(short = 'n', long = "disable_none", alias = "disable-none")]
    disable_none: bool,
    /// Sort keys
    #[arg(short = 'k', long = "sort_keys", alias = "sort-keys")]
    sort_keys: bool,
    /// Print names that start with `_` too
    #[arg(short = 'H', long = "show_hidden", alias = "show-hidden")]
    show_hidden: bool,
    /// With --debug, require numbers to fit 32 bits
    #[arg(short = 'r', long = "strict_range_check", alias = "strict-range-check")]
    strict_range_check: bool,
    /// Check the range of numbers
    #[arg(short, long)]
    debug: bool,
    #[command(flatten)]
    budgets: BudgetFlags,
}

#[derive(Clone, Copy, clap::Args)]
pub struct DataFormat {
    /// The format of the output [default: yaml]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<OutputFormat>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum OutputFormat {
    Yaml,
    Json,
}

// For a subcommand that writes one format only.
#[derive(Clone, Copy, clap::Args)]
pub struct NoFormat {}

impl From<NoFormat> for Option<Format> {
    fn from(_: NoFormat) -> Option<Format> {
        None
    }
}

impl From<DataFormat> for Option<Format> {
    fn from(flag: DataFormat) -> Option<Format> {
        flag.format.map(|format| match format {
            OutputFormat::Yaml => Format::Yaml,
            OutputFormat::Json => Format::Json,
        })
    }
}

impl ProjectFlags {
    /// What these flags ask for.
    pub fn invocation(self) -> Outcome<Invocation> {
        Ok(Invocation {
            entries: self.entries,
            source: self.source.into(),
            settings: settings_files(self.settings),
            ..self.packages.invocation()?
        })
    }
}

impl<F: clap::Args + Into<Option<Format>>> RunFlags<F> {
    /// What these flags ask for, and the file that `-o` names.
    pub fn invocation(self) -> Outcome<(Invocation, Option<PathBuf>)> {
        let invocation = Invocation {
            arguments: named_values(&self.arguments)?,
            overrides: split_overrides(&self.overrides),
            options: OutputOptions {
                path_selectors: split_lists(&self.path_selectors, |item| !item.is_empty()),
                format: self.format.into(),
                disable_none: self.disable_none,
                sort_keys: self.sort_keys,
                show_hidden: self.show_hidden,
                strict_range_check: self.strict_range_check,
                debug: self.debug,
                allow_empty: false,
            },
            budgets: self.budgets.into(),
            ..self.project.invocation()?
        };
        Ok((invocation, self.output))
    }

    /// As [`RunFlags::invocation`], for a subcommand that validates objects.
    pub fn invocation_with(
        self,
        schemas: SchemaFlags,
        allow_empty: bool,
    ) -> Outcome<(Invocation, Option<PathBuf>)> {
        let (mut invocation, output) = self.invocation()?;
        invocation.schemas = schemas.into();
        invocation.options.allow_empty = allow_empty;
        Ok((invocation, output))
    }
}
