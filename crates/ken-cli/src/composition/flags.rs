//! The flags that say what a Composition is given. Their long names are those of `crossplane render`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ken_compose::Address;

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Compositions")]
pub struct CompositionFlags {
    /// The XRD, which defaults and validates the XR, and lets it be a claim. Can be repeated
    #[arg(long, value_name = "PATH")]
    pub xrd: Vec<PathBuf>,
    /// The composed resources that exist, and the Secrets with their connection details. Can be repeated
    #[arg(long, value_name = "PATH", alias = "observed")]
    pub observed_resources: Vec<PathBuf>,
    /// The resources that steps may ask for. Can be repeated
    #[arg(long, value_name = "PATH", aliases = ["required", "extra-resources"])]
    pub required_resources: Vec<PathBuf>,
    /// The pipeline's first context: a file with a map, or one key and its YAML value. Can be repeated
    #[arg(long, value_name = "FILE|KEY=VALUE")]
    pub context: Vec<String>,
    /// Give a key of the context the content of a file
    #[arg(long, value_name = "KEY=FILE", value_parser = named::<PathBuf>)]
    pub context_files: Vec<(String, PathBuf)>,
    #[arg(long, value_name = "KEY=VALUE", value_parser = named::<String>, hide = true)]
    pub context_values: Vec<(String, String)>,
    /// Run a step's KCL from this file or folder, in place of its `source`
    #[arg(long = "source", value_name = "STEP=PATH", value_parser = named::<PathBuf>)]
    pub sources: Vec<(String, PathBuf)>,
    /// Leave a step out
    #[arg(long = "skip", value_name = "STEP")]
    pub skipped: Vec<String>,
    /// Call a function over gRPC, without TLS
    #[arg(long = "function", value_name = "NAME=HOST:PORT", value_parser = named::<Address>)]
    pub addresses: Vec<(String, Address)>,
    /// Function objects, which tell each function's package and may give its address
    #[arg(long, value_name = "PATH")]
    pub functions: Vec<PathBuf>,
    /// The Secrets that steps name in their `credentials`
    #[arg(long, value_name = "PATH")]
    pub function_credentials: Vec<PathBuf>,
    /// How long to wait for each answer over gRPC [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
}

impl CompositionFlags {
    /// All that may name a file to read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let lists = [&self.xrd, &self.observed_resources, &self.required_resources, &self.functions];
        let files = lists.into_iter().flatten().chain(&self.function_credentials);
        let files = files.chain(self.context_files.iter().map(|(_, file)| file));
        files.map(PathBuf::as_path).chain(self.context.iter().map(Path::new))
    }
}

// For a subcommand that takes a Composition in place of a program.
#[derive(clap::Args)]
pub struct ForComposites {
    /// Take the input to be a Crossplane Composition, and run it for these XRs or claims. Can be repeated
    #[arg(long = "xr", value_name = "PATH", help_heading = "Compositions")]
    pub composites: Vec<PathBuf>,
    #[command(flatten)]
    pub flags: CompositionFlags,
}

fn named<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<(String, T), String> {
    let (name, value) =
        text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("it needs a name and `=`")?;
    Ok((name.to_owned(), value.parse().map_err(|error: T::Err| error.to_string())?))
}

/// As Go writes one, in `90s` or `1m30s`.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let (mut total, mut rest) = (0.0, text);
    while let Some(at) = rest.find(char::is_alphabetic) {
        let (number, tail) = rest.split_at(at);
        let (unit, tail) = tail.split_at(tail.find(|it: char| !it.is_alphabetic()).unwrap_or(tail.len()));
        let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
        let seconds =
            units.into_iter().find(|(name, _)| *name == unit).map_or(f64::NAN, |(_, seconds)| seconds);
        (total, rest) = (total + number.parse().unwrap_or(f64::NAN) * seconds, tail);
    }
    let total = Duration::try_from_secs_f64(total).ok().filter(|total| rest.is_empty() && !total.is_zero());
    total.ok_or("expected a time such as 500ms, 30s or 1m30s")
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
