//! `ken test`: runs tests, cases, invariants and contracts.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::Diagnostic;
use ken::diagnostics::Style;
use ken_host::{Invocation, OutputOptions};
use ken_runner::{Plan, Results, Setup};
use ken_test::text::Log;
use ken_test::{Claim, codes, junit};
use regex::Regex;

use crate::console::{Console, Outcome};
use crate::flags::{
    BudgetFlags, PackageFlags, SandboxFlags, SchemaFlags, named_values, read_case, settings_files,
    split_overrides,
};

/// Runs a project's tests, golden cases and invariants, and judges its contract
#[derive(clap::Args)]
#[command(alias = "t")]
pub struct Args {
    /// Folders or `*_test.k` files. `./...` stands for a folder and all below it
    #[arg(value_name = "PATHS", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Run only what has a name that matches this regular expression
    #[arg(long, value_name = "REGEX")]
    run: Option<Regex>,
    /// Stop at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Succeed when there is no test
    #[arg(long)]
    allow_empty: bool,
    /// Write the golden files that are missing or differ
    #[arg(long)]
    update: bool,
    /// Also write the results as JUnit XML to this file, or with `-` to standard output alone
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Count the tests in this JUnit XML from pytest for the promises that they name. Can be repeated
    #[arg(long, value_name = "FILE")]
    results: Vec<PathBuf>,
    /// How many tests to run at one time [default: the number of processors]
    #[arg(short, long, value_name = "COUNT")]
    jobs: Option<NonZeroUsize>,
    /// Give a value to `option()`: JSON, or else a string
    #[arg(short = 'D', long = "argument", value_name = "NAME=VALUE")]
    arguments: Vec<String>,
    /// Take arguments and overrides from this settings file
    #[arg(short = 'Y', long = "setting", value_name = "FILE", value_delimiter = ',')]
    settings: Vec<PathBuf>,
    /// Change the program before it runs, as in `app.replicas=3`
    #[arg(short = 'O', long, value_name = "PATH=VALUE")]
    overrides: Vec<String>,
    /// As in `ken run`
    #[arg(short = 'r', long = "strict_range_check", alias = "strict-range-check")]
    strict_range_check: bool,
    #[command(flatten)]
    packages: PackageFlags,
    #[command(flatten)]
    budgets: BudgetFlags,
    #[command(flatten)]
    schemas: SchemaFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    let invocation = Invocation {
        settings: settings_files(args.settings),
        arguments: named_values(&args.arguments)?,
        overrides: split_overrides(&args.overrides),
        options: OutputOptions { strict_range_check: args.strict_range_check, ..OutputOptions::default() },
        budgets: args.budgets.into(),
        schemas: args.schemas.into(),
        ..args.packages.invocation()?
    };
    let mut setup = Setup::new(&args.sandbox.confine(console.host()?), invocation, read_case)?;
    setup.results = Arc::new(Results::read(&args.results, &console.host()?)?);
    setup.update = args.update;
    setup.fail_fast = args.fail_fast;
    setup.threads = args.jobs.unwrap_or(setup.threads);
    setup.has_excerpts = console.shows_excerpts();
    let is_wanted = |name: &str, _: &[Claim]| args.run.as_ref().is_none_or(|pattern| pattern.is_match(name));
    let plan = Plan::of(&args.paths, &is_wanted, &setup, &mut console.messages)?;
    if plan.is_empty() && !args.allow_empty && (args.results.is_empty() || args.run.is_some()) {
        // A misspelt pattern or folder would pass for ever.
        let message = match &args.run {
            Some(pattern) => format!("no test matches `{pattern}`"),
            None => "there is no test here".to_owned(),
        };
        let fault = Diagnostic::error(codes::NO_TESTS, message);
        console
            .report([fault
                .hint("to look in the folders below too, name `./...`; to accept this, pass --allow-empty")]);
    }

    let sources = console.sources.clone();
    let style = Style {
        colour: console.allows_colour() && std::io::stdout().is_terminal(),
        excerpts: console.shows_excerpts(),
    };
    let writes_text = args.junit.as_deref() != Some(Path::new("-"));
    let mut log = Log::new(&sources, style, plan.has_several_suites());
    let mut run =
        plan.run(&setup, |check| if writes_text { console.write_stdout(&log.check(check)) } else { Ok(()) })?;
    run.faults.extend(setup.results.unused());

    let findings = run.checks.iter().filter_map(|check| check.finding.as_ref());
    if !console.is_for_people() {
        console.report(findings.flat_map(|finding| finding.diagnostics.clone()).chain(run.faults.clone()));
    }
    console.report(run.warnings.clone());
    console.write_warnings();
    if writes_text && !(run.checks.is_empty() && run.contracts.is_empty() && run.faults.is_empty()) {
        console.write_stdout(&log.ending(&run.checks, &run.contracts, &run.faults))?;
    }
    if let Some(file) = &args.junit {
        console
            .deliver(&junit::xml(&run.checks, &run.contracts, &run.faults, &sources, style), Some(file))?;
    }
    if !run.passed() {
        console.exit_with(1);
    }
    Ok(())
}
