//! The fields that say which program to run, and how.

use std::fmt;

use ken::Options;
use ken_source::FieldPath;
use ken_validate::Fault;
use ken_validate::codes::INVALID_VALUE;

use crate::{Fields, Source};

/// The `apiVersion` of `KCLRun` and `KCLInput`.
pub const API_VERSION: &str = "krm.kcl.dev/v1alpha1";

const ALLOW_INSECURE_SOURCE: &str = "krm.kcl.dev/allow-insecure-source";

/// What `KCLRun` and `KCLInput` have in common, other than `params`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ProgramSpec {
    /// Code or a location. It may be empty.
    pub source: String,
    pub config: Config,
    /// Lines as in the `[dependencies]` of kcl.mod.
    pub dependencies: String,
    pub credentials: Credentials,
    /// Permits plain HTTP.
    pub allows_insecure_source: bool,
}

/// `spec.config`: the options of the evaluation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Config {
    pub arguments: Vec<(String, String)>,
    /// Paths of files like kcl.yaml.
    pub settings: Vec<String>,
    pub overrides: Vec<String>,
    pub path_selectors: Vec<String>,
    pub vendor: bool,
    pub sort_keys: bool,
    pub show_hidden: bool,
    pub disable_none: bool,
    pub debug: bool,
    pub strict_range_check: bool,
}

/// `spec.credentials`: the login for a registry or a git server. Its `Debug` form shows nothing.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Credentials {
    pub url: String,
    pub username: String,
    pub password: String,
}

impl ProgramSpec {
    /// The fields of `spec` that are read here, and `params`.
    pub const FIELDS: &[&str] = &["source", "config", "dependencies", "credentials", "params"];

    /// Reads a whole `KCLRun` or `KCLInput`. The caller says what else `spec` may hold.
    pub fn read(object: &Fields, other_fields: &[&str]) -> Result<ProgramSpec, Box<Fault>> {
        let spec = object.object("spec")?;
        spec.only(&[ProgramSpec::FIELDS, other_fields])?;
        let insecure = object.object("metadata")?.object("annotations")?.text(ALLOW_INSECURE_SOURCE)?;
        Ok(ProgramSpec {
            source: spec.text("source")?.to_owned(),
            config: Config::read(&spec.object("config")?)?,
            dependencies: spec.text("dependencies")?.to_owned(),
            credentials: Credentials::read(&spec.object("credentials")?)?,
            allows_insecure_source: ["ok", "yes", "true", "1", "on"]
                .iter()
                .any(|word| insecure.eq_ignore_ascii_case(word)),
        })
    }

    /// Whether the source is code, a path or an address.
    pub fn source(&self) -> Source<'_> {
        Source::of(&self.source)
    }
}

impl Config {
    fn read(config: &Fields) -> Result<Config, Box<Fault>> {
        config.only(&[
            &["arguments", "settings", "overrides", "pathSelectors"],
            &["vendor", "sortKeys", "showHidden", "disableNone", "debug", "strictRangeCheck"],
        ])?;
        let arguments = config.texts("arguments")?.into_iter().enumerate();
        let split = |(index, text): (usize, String)| {
            split_argument(&text, || config.path_to("arguments").join(index))
        };
        Ok(Config {
            arguments: arguments.map(split).collect::<Result<_, _>>()?,
            settings: config.texts("settings")?,
            overrides: config.texts("overrides")?,
            path_selectors: config.texts("pathSelectors")?,
            vendor: config.flag("vendor")?,
            sort_keys: config.flag("sortKeys")?,
            show_hidden: config.flag("showHidden")?,
            disable_none: config.flag("disableNone")?,
            debug: config.flag("debug")?,
            strict_range_check: config.flag("strictRangeCheck")?,
        })
    }

    /// All but `settings`, which only a host can read, and `vendor`, which ken does unasked.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.pass(&self.arguments);
        options.overrides.clone_from(&self.overrides);
        options.path_selectors.clone_from(&self.path_selectors);
        options.sort_keys = self.sort_keys;
        options.show_hidden = self.show_hidden;
        options.disable_none = self.disable_none;
        options.debug = self.debug;
        options.strict_range_check = self.strict_range_check;
        withhold_environment(&mut options);
        options
    }
}

/// krm-kcl gives a program its whole environment in `env`, and `PATH` apart. Here, to ask for either is an error.
pub fn withhold_environment(options: &mut Options) {
    const WHY: &str = "a program's output must not depend on the environment of whatever runs it, which can hold \
        credentials; put the value in `spec.params`, and read it from option(\"params\")";
    options.withheld = ["env", "PATH"].map(|name| (name.to_owned(), WHY.to_owned())).into();
}

fn split_argument(text: &str, path: impl Fn() -> FieldPath) -> Result<(String, String), Box<Fault>> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err(Fault::new(INVALID_VALUE, path(), "an argument has no name")
            .with_hint("write NAME=VALUE")
            .into()),
    }
}

impl Credentials {
    fn read(credentials: &Fields) -> Result<Credentials, Box<Fault>> {
        credentials.only(&[&["url", "username", "password"]])?;
        let text = |key| credentials.text(key).map(str::to_owned);
        Ok(Credentials { url: text("url")?, username: text("username")?, password: text("password")? })
    }

    /// Whether there is neither a user name nor a password.
    pub fn is_empty(&self) -> bool {
        self.username.is_empty() && self.password.is_empty()
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Credentials").finish_non_exhaustive()
    }
}
