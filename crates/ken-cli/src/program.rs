//! The flags of the subcommands that take a KCL program. Their long names are those of `kcl run`.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, Format, Input, Limits, Options, Report};
use ken_project::{LockUse, Request, codes, split_argument};
use rustix::process::{Resource, getrlimit};

use crate::console::{Console, Outcome};
use crate::network::{NetworkFlags, SourceFlags};

/// Which program, and where its packages are.
#[derive(clap::Args)]
pub struct ProjectFlags {
    /// KCL files or folders, a package's address, or `-` for standard input [default: the project in the working directory]
    #[arg(value_name = "FILES")]
    pub entries: Vec<PathBuf>,
    /// Read this settings file in place of kcl.yaml
    #[arg(short = 'Y', long = "setting", value_name = "FILE", value_delimiter = ',')]
    settings: Vec<PathBuf>,
    #[command(flatten)]
    packages: PackageFlags,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(clap::Args)]
pub struct PackageFlags {
    /// Take a package from this folder
    #[arg(short = 'E', long = "external", value_name = "NAME=PATH", help_heading = "Packages")]
    externals: Vec<String>,
    /// Take downloaded packages from `vendor` only, and download none
    #[arg(short = 'V', long, help_heading = "Packages")]
    vendor: bool,
    /// Refuse a kcl.mod.lock that does not fit kcl.mod, and never write it
    #[arg(long, help_heading = "Packages")]
    locked: bool,
    #[command(flatten)]
    network: NetworkFlags,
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
    /// The format of the output
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: OutputFormat,
}

// For a subcommand that writes one format only.
#[derive(Clone, Copy, clap::Args)]
pub struct NoFormat {}

impl From<NoFormat> for Format {
    fn from(_: NoFormat) -> Format {
        Format::Yaml
    }
}

impl From<DataFormat> for Format {
    fn from(flag: DataFormat) -> Format {
        match flag.format {
            OutputFormat::Yaml => Format::Yaml,
            OutputFormat::Json => Format::Json,
        }
    }
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum OutputFormat {
    #[default]
    Yaml,
    Json,
}

#[derive(clap::Args)]
pub struct BudgetFlags {
    /// The most units of work, as in `500M`
    #[arg(long, value_name = "COUNT", value_parser = amount, help_heading = "Budgets")]
    max_steps: Option<usize>,
    /// The most memory that values may hold, as in `2Gi`
    #[arg(long, value_name = "BYTES", value_parser = amount, help_heading = "Budgets")]
    max_memory: Option<usize>,
    /// The most calls and instances that may be under way at one time
    #[arg(long, value_name = "COUNT", value_parser = amount, help_heading = "Budgets")]
    max_depth: Option<usize>,
    /// The most output, as in `10Mi`
    #[arg(long, value_name = "BYTES", value_parser = amount, help_heading = "Budgets")]
    max_output: Option<usize>,
}

impl BudgetFlags {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.steps = self.max_steps.map_or(limits.steps, |steps| steps as u64);
        // Under `ulimit -v`, the budget must speak before an allocation fails. The stack and the allocator need room too.
        let room = getrlimit(Resource::As).current.map_or(usize::MAX, |bytes| (bytes / 4) as usize);
        limits.memory = self.max_memory.unwrap_or(limits.memory.min(room));
        limits.depth = self.max_depth.unwrap_or(limits.depth);
        limits.output = self.max_output.unwrap_or(limits.output);
        limits
    }
}

impl PackageFlags {
    fn network(&self) -> NetworkFlags {
        NetworkFlags { offline: self.network.offline || self.vendor, ..self.network }
    }

    pub fn request(&self, entries: Vec<PathBuf>, console: &Console) -> Outcome<Request> {
        let work_dir = std::env::current_dir().map_err(|error| {
            Diagnostic::error(codes::CANNOT_READ, format!("cannot find the working directory: {error}"))
        })?;
        let mut request = Request { work_dir, entries, ..Request::default() };
        for external in split_lists(&self.externals, |item| item.contains('=')) {
            let (name, folder) = split_argument(&external)?;
            request.externals.push((name, folder.into()));
        }
        request.lock = if self.locked { LockUse::Require } else { LockUse::Extend };
        if !self.vendor {
            request = self.network.fetcher(console).equip(request);
        }
        if request.entries.iter().any(|entry| entry == Path::new("-")) {
            request.stdin = console.read_stdin()?;
        }
        Ok(request)
    }
}

impl ProjectFlags {
    pub fn request(self, console: &Console) -> Outcome<Request> {
        let mut request =
            Request { settings: self.settings, ..self.packages.request(self.entries, console)? };
        self.source.download(&mut request, || self.packages.network.fetcher(console))?;
        Ok(request)
    }
}

impl<F: clap::Args + Copy + Into<Format>> RunFlags<F> {
    /// Opens the program, gives it to `work`, and sends what comes of that to its places.
    pub fn execute(self, console: &mut Console, work: impl FnOnce(&Input, &Options) -> Report) -> Outcome {
        let (request, destination) = self.request(console)?;
        run_request(&request, destination, console, work)
    }

    pub fn network(&self) -> NetworkFlags {
        self.project.packages.network()
    }

    /// What to open, and the file that `-o` names.
    pub fn request(self, console: &Console) -> Outcome<(Request, Option<PathBuf>)> {
        let options = self.options()?;
        Ok((Request { options, ..self.project.request(console)? }, self.output))
    }

    fn options(&self) -> Outcome<Options> {
        let mut options = Options::default();
        options.arguments =
            self.arguments.iter().map(|text| split_argument(text)).collect::<Result<_, _>>()?;
        options.overrides = split_overrides(&self.overrides);
        options.path_selectors = split_lists(&self.path_selectors, |item| !item.is_empty());
        options.format = self.format.into();
        options.disable_none = self.disable_none;
        options.sort_keys = self.sort_keys;
        options.show_hidden = self.show_hidden;
        options.strict_range_check = self.strict_range_check;
        options.debug = self.debug;
        options.limits = self.budgets.limits();
        options.leak = true;
        Ok(options)
    }
}

/// As [`RunFlags::execute`], for a request that is already made.
pub fn run_request(
    request: &Request,
    destination: Option<PathBuf>,
    console: &mut Console,
    work: impl FnOnce(&Input, &Options) -> Report,
) -> Outcome {
    let opened = ken_project::open(request, &console.sources)?;
    let report = work(&opened.input, &opened.options);
    console.report(opened.warnings);
    let output = output_of(report, console)?;
    deliver(&output, destination.or(opened.output).as_deref(), console)
}

/// Passes on what a run had to say, and gives its output.
pub fn output_of(report: Report, console: &mut Console) -> Outcome<String> {
    console.printed(&report.printed);
    let Some(output) = report.output else { return Err(report.diagnostics.into()) };
    console.report(report.diagnostics);
    Ok(output)
}

/// Writes a result to its file, or else to standard output.
pub fn deliver(output: &str, destination: Option<&Path>, console: &Console) -> Outcome {
    match destination {
        Some(path) if path != Path::new("-") => Ok(ken_project::replace_file(path, output.as_bytes())?),
        _ => console.write_stdout(output),
    }
}

pub fn split_overrides(lists: &[String]) -> Vec<String> {
    split_lists(lists, |item| item.contains(['=', ':']) || item.ends_with('-'))
}

/// Splits each of `lists` at its commas, but not inside brackets or quotes, and only if every part is an item.
fn split_lists(lists: &[String], is_item: impl Fn(&str) -> bool) -> Vec<String> {
    let mut items = Vec::new();
    for list in lists {
        let (mut depth, mut quote, mut escaped) = (0_isize, None, false);
        let is_separator = |character: char| {
            match (quote, character) {
                _ if std::mem::take(&mut escaped) => {}
                (Some(_), '\\') => escaped = true,
                (Some(open), _) => quote = Some(open).filter(|open| *open != character),
                (None, '"' | '\'') => quote = Some(character),
                (None, '(' | '[' | '{') => depth += 1,
                (None, ')' | ']' | '}') => depth -= 1,
                (None, _) => return character == ',' && depth == 0,
            }
            false
        };
        let parts: Vec<_> = list.split(is_separator).collect();
        let parts = if parts.iter().all(|part| is_item(part)) { parts } else { vec![list.as_str()] };
        items.extend(parts.into_iter().map(str::to_owned));
    }
    items
}

/// A whole number, with a suffix as Kubernetes writes them if it is large.
fn amount(text: &str) -> Result<usize, String> {
    let (digits, suffix) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let factor: Option<usize> = match suffix.strip_suffix('B').unwrap_or(suffix) {
        "" => Some(1),
        "k" | "K" => Some(1_000),
        "M" => Some(1_000_000),
        "G" => Some(1_000_000_000),
        "Ki" => Some(1 << 10),
        "Mi" => Some(1 << 20),
        "Gi" => Some(1 << 30),
        _ => None,
    };
    let amount = factor.zip(digits.parse().ok()).and_then(|(factor, number)| factor.checked_mul(number));
    amount.ok_or_else(|| "expected a whole number, alone or with one of k, M, G, Ki, Mi and Gi".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commas_split_only_between_whole_items() {
        let split = |list: &str| split_lists(&[list.to_owned()], |item| item.contains('='));
        assert_eq!(split("a=1,b=[1,2]"), ["a=1", "b=[1,2]"]);
        assert_eq!(split(r#"a="x\",b=y",c={d=1,e=2}"#), [r#"a="x\",b=y""#, "c={d=1,e=2}"]);
        assert_eq!(split("a=one,two"), ["a=one,two"]);
    }

    #[test]
    fn amounts_take_suffixes_and_never_wrap() {
        assert_eq!((amount("12"), amount("5M"), amount("2Gi")), (Ok(12), Ok(5_000_000), Ok(2 << 30)));
        for wrong in ["", "Mi", "1.5G", "-1", "1x", "99999999999999999Gi"] {
            assert!(amount(wrong).is_err(), "{wrong}");
        }
    }
}
