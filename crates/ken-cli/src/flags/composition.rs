//! The flags that say what a Composition is given. Their long names are those of `crossplane render`.

use std::path::PathBuf;
use std::time::Duration;

use ken_compose::{Address, Inputs};
use ken_host::files::is_stdin;
use ken_host::{Invocation, OutputOptions};

use crate::console::{Failure, Outcome};

#[derive(clap::Args)]
#[command(next_help_heading = "Compositions")]
pub struct CompositionFlags {
    /// The XRD, which defaults and validates the XR, and lets it be a claim. Can be repeated
    #[arg(long, value_name = "PATH")]
    xrd: Vec<PathBuf>,
    /// The composed resources that exist, and the Secrets with their connection details. Can be repeated
    #[arg(long, value_name = "PATH", alias = "observed")]
    observed_resources: Vec<PathBuf>,
    /// The resources that steps may ask for. Can be repeated
    #[arg(long, value_name = "PATH", aliases = ["required", "extra-resources", "watched-resource"])]
    required_resources: Vec<PathBuf>,
    /// The pipeline's first context: a file with a map, or one key and its YAML value. Can be repeated
    #[arg(long, value_name = "FILE|KEY=VALUE")]
    context: Vec<String>,
    /// Give a key of the context the content of a file
    #[arg(long, value_name = "KEY=FILE", value_parser = named::<PathBuf>)]
    context_files: Vec<(String, PathBuf)>,
    #[arg(long, value_name = "KEY=VALUE", value_parser = named::<String>, hide = true)]
    context_values: Vec<(String, String)>,
    /// Run a step as KCL from this file or folder, in place of its `source` or its function
    #[arg(long = "source", value_name = "STEP=PATH", value_parser = named::<PathBuf>)]
    sources: Vec<(String, PathBuf)>,
    /// Leave a step out
    #[arg(long = "skip", value_name = "STEP")]
    skipped: Vec<String>,
    /// Call a function over gRPC, without TLS
    #[arg(long = "function", value_name = "NAME=HOST:PORT", value_parser = named::<Address>)]
    addresses: Vec<(String, Address)>,
    /// Function objects, which tell each function's package and may give its address
    #[arg(long, value_name = "PATH")]
    functions: Vec<PathBuf>,
    /// The Secrets that steps name in their `credentials`
    #[arg(long, value_name = "PATH")]
    function_credentials: Vec<PathBuf>,
    /// How long to wait for each answer over gRPC [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
}

impl CompositionFlags {
    /// What these flags give to a Composition, along with the XRs in `composites`.
    pub fn inputs(self, composites: Vec<PathBuf>) -> Inputs {
        Inputs {
            composites,
            definitions: self.xrd,
            observed: self.observed_resources,
            required: self.required_resources,
            credentials: self.function_credentials,
            functions: self.functions,
            context: self.context,
            context_files: self.context_files,
            context_values: self.context_values,
            sources: self.sources,
            skipped: self.skipped,
            addresses: self.addresses,
            timeout: self.timeout,
        }
    }
}

// For a subcommand that takes a Composition in place of a program.
#[derive(clap::Args)]
pub struct ForComposites {
    /// Take the input to be a Crossplane Composition, and run it for these XRs or claims. Can be repeated
    #[arg(long = "xr", value_name = "PATH", help_heading = "Compositions")]
    composites: Vec<PathBuf>,
    #[command(flatten)]
    flags: CompositionFlags,
}

impl ForComposites {
    /// Takes `--timeout` away, for a subcommand in which it can also be the sandbox's.
    pub fn take_timeout(&mut self) -> Option<Duration> {
        self.flags.timeout.take()
    }

    /// Takes each `--context` away, for a subcommand in which it can also be a kubeconfig's.
    pub fn take_context(&mut self) -> Vec<String> {
        std::mem::take(&mut self.flags.context)
    }

    /// The inputs of a Composition, or `None` without `--xr`. `invocation` has the flags that programs take too.
    pub fn inputs(self, invocation: &Invocation) -> Outcome<Option<Inputs>> {
        let inputs = self.flags.inputs(self.composites);
        if inputs == Inputs::default() {
            return Ok(None);
        }
        if inputs.composites.is_empty() {
            return Err(Failure::usage("the flags for compositions need `--xr`"));
        }
        let Invocation { entries, settings, arguments, overrides, options, .. } = invocation;
        let is_for_program = settings.is_some()
            || !arguments.is_empty()
            || !overrides.is_empty()
            || *options != OutputOptions { allow_empty: options.allow_empty, ..OutputOptions::default() };
        if is_for_program {
            return Err(Failure::usage(
                "with `--xr`, flags such as -D do not apply: a step has its own `config`",
            ));
        }
        if entries.iter().any(|entry| is_stdin(entry)) {
            return Err(Failure::usage("with `--xr`, the Composition must be a file or a folder"));
        }
        Ok(Some(inputs))
    }
}

fn named<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<(String, T), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("it needs a name and `=`")?;
    Ok((name.to_owned(), value.parse().map_err(|error: T::Err| error.to_string())?))
}

/// Reads a number of seconds, or a duration with its units.
pub fn seconds_or_duration(text: &str) -> Result<Duration, &'static str> {
    duration(text).or_else(|_| duration(&format!("{text}s")))
}

/// Reads a duration as Go writes one, as in `90s` or `1m30s`.
fn duration(text: &str) -> Result<Duration, &'static str> {
    const WRONG: &str = "expected a time such as 500ms, 30s or 1m30s";
    const UNITS: [(&str, f64); 4] = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
    let mut total = 0.0;
    let mut rest = text;
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(char::is_alphabetic).ok_or(WRONG)?);
        let (unit, seconds) = UNITS.into_iter().find(|(unit, _)| tail.starts_with(unit)).ok_or(WRONG)?;
        total += number.parse::<f64>().map_err(|_| WRONG)? * seconds;
        rest = &tail[unit.len()..];
    }
    Duration::try_from_secs_f64(total).ok().filter(|total| !total.is_zero()).ok_or(WRONG)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_need_units() {
        assert_eq!(duration("1m30s"), Ok(Duration::from_secs(90)));
        assert_eq!(duration("250ms"), Ok(Duration::from_millis(250)));
        for wrong in ["", "5", "s", "1d", "-1s", "0s", "1m5", "1e400s"] {
            assert!(duration(wrong).is_err(), "{wrong}");
        }
    }
}
