//! What to evaluate and how, as plain data.
//!
//! Flags, test cases, receipts, the Argo CD plugin and KCLRuns each fill in an [`Invocation`] with only what they
//! were told. [`Invocation::over`] merges such layers, and defaults are resolved after that. So a case that asks for
//! the default Kubernetes release keeps it, under a run that asks for another.

use std::path::{Path, PathBuf};

use ken::{Format, KubeVersion, Limits, Options};
use ken_project::{LockUse, Request};
use rustix::process::{Resource, getrlimit};
use serde::{Deserialize, Serialize};

use crate::PackageSource;

/// What to evaluate and how. The default is `ken render` with no flags. What is not set is `None`, empty or off.
///
/// Later releases may add fields here and in its parts, so end a literal with `..Default::default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Invocation {
    /// Files, folders, archives or addresses of packages. With none, the project in the working directory runs.
    pub entries: Vec<PathBuf>,
    /// A published package to run.
    pub source: PackageSource,
    /// The settings files to read in place of kcl.yaml. With an empty list, none is read.
    pub settings: Option<Vec<PathBuf>>,
    /// What `option()` reads: names, and values as JSON or else as plain text. The last of a name wins.
    pub arguments: Vec<(String, String)>,
    /// The names of those `arguments` that the program need not ask for, since a host adds them by itself or
    /// several programs share them. Any other that nothing reads is a warning or an error.
    pub shared_arguments: Vec<String>,
    /// Changes to the program, as `-O` takes them.
    pub overrides: Vec<String>,
    /// What is written, and in which form.
    pub options: OutputOptions,
    /// The bounds on an evaluation.
    pub budgets: Budgets,
    /// What objects are validated against.
    pub schemas: Schemas,
    /// Where dependencies are taken from.
    pub packages: Packages,
    /// Whether and how they are downloaded.
    pub network: Network,
}

/// What is written, and in which form. The names are those of the flags of `ken render`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputOptions {
    /// The variables or attributes to write, in place of all.
    pub path_selectors: Vec<String>,
    /// The default is YAML.
    pub format: Option<Format>,
    /// Leaves out attributes that are `None`.
    pub disable_none: bool,
    /// Sorts the keys of each dict.
    pub sort_keys: bool,
    /// Writes names that start with `_` too.
    pub show_hidden: bool,
    /// With `debug`, requires numbers to fit 32 bits.
    pub strict_range_check: bool,
    /// Checks the range of numbers.
    pub debug: bool,
    /// Lets a render give no objects.
    pub allow_empty: bool,
}

/// The [`Limits`] that were asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budgets {
    /// Units of work.
    pub steps: Option<u64>,
    /// Bytes that values hold at one time.
    pub memory: Option<usize>,
    /// Calls and instances that are under way at one time.
    pub depth: Option<usize>,
    /// Bytes of output.
    pub output: Option<usize>,
}

/// What objects are validated against.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Schemas {
    /// Files or folders with CRDs or XRDs.
    pub crds: Vec<PathBuf>,
    /// A folder that `ken snapshot` wrote. Objects are then judged as by that cluster, whatever `kube_version` says.
    pub cluster: Option<PathBuf>,
    /// The default is the newest release that ken knows.
    #[serde(with = "version_as_text")]
    pub kube_version: Option<KubeVersion>,
    /// Lists objects of kinds that have no schema as not checked, and does not refuse them.
    pub allow_unknown_kinds: bool,
    /// Files, folders, addresses or names of dependencies with invariants, admission policies or waivers.
    pub policies: Vec<PathBuf>,
}

/// Where dependencies are taken from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    /// Packages by name and folder. They win over those of kcl.mod.
    pub externals: Vec<(String, PathBuf)>,
    /// Takes downloaded packages from `vendor` only, and downloads none.
    pub vendor: bool,
    /// Refuses a kcl.mod.lock that does not fit kcl.mod. Otherwise a download brings the lock up to date.
    pub locked: bool,
}

/// Whether and how packages are downloaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Network {
    /// Downloads nothing, as `KEN_OFFLINE=1` also says.
    pub offline: bool,
    /// Accepts any server's certificate.
    pub skip_tls_verify: bool,
}

impl Invocation {
    /// Lays this invocation over `base`. A value that is set here wins, lists are added to those of `base`, and a
    /// switch that is on in either stays on. Entries and settings files replace those of `base`.
    #[must_use]
    pub fn over(self, base: &Invocation) -> Invocation {
        let names_program = !self.entries.is_empty() || self.source != PackageSource::default();
        Invocation {
            entries: if names_program { self.entries } else { base.entries.clone() },
            source: if names_program { self.source } else { base.source.clone() },
            settings: self.settings.or_else(|| base.settings.clone()),
            arguments: appended(&base.arguments, self.arguments),
            shared_arguments: appended(&base.shared_arguments, self.shared_arguments),
            overrides: appended(&base.overrides, self.overrides),
            options: OutputOptions {
                path_selectors: appended(&base.options.path_selectors, self.options.path_selectors),
                format: self.options.format.or(base.options.format),
                disable_none: self.options.disable_none || base.options.disable_none,
                sort_keys: self.options.sort_keys || base.options.sort_keys,
                show_hidden: self.options.show_hidden || base.options.show_hidden,
                strict_range_check: self.options.strict_range_check || base.options.strict_range_check,
                debug: self.options.debug || base.options.debug,
                allow_empty: self.options.allow_empty || base.options.allow_empty,
            },
            budgets: Budgets {
                steps: self.budgets.steps.or(base.budgets.steps),
                memory: self.budgets.memory.or(base.budgets.memory),
                depth: self.budgets.depth.or(base.budgets.depth),
                output: self.budgets.output.or(base.budgets.output),
            },
            schemas: Schemas {
                crds: appended(&base.schemas.crds, self.schemas.crds),
                cluster: self.schemas.cluster.or_else(|| base.schemas.cluster.clone()),
                kube_version: self.schemas.kube_version.or(base.schemas.kube_version),
                allow_unknown_kinds: self.schemas.allow_unknown_kinds || base.schemas.allow_unknown_kinds,
                policies: appended(&base.schemas.policies, self.schemas.policies),
            },
            packages: Packages {
                externals: appended(&base.packages.externals, self.packages.externals),
                vendor: self.packages.vendor || base.packages.vendor,
                locked: self.packages.locked || base.packages.locked,
            },
            network: Network {
                offline: self.network.offline || base.network.offline,
                skip_tls_verify: self.network.skip_tls_verify || base.network.skip_tls_verify,
            },
        }
    }

    /// The part that holds for any program: budgets, schemas, packages and the network.
    #[doc(hidden)]
    pub fn surroundings(&self) -> Invocation {
        Invocation {
            budgets: self.budgets,
            schemas: self.schemas.clone(),
            packages: self.packages.clone(),
            network: self.network,
            ..Invocation::default()
        }
    }

    /// All that may name a file or a folder on this machine.
    #[doc(hidden)]
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let externals = self.packages.externals.iter().map(|(_, folder)| folder);
        let paths = self
            .entries
            .iter()
            .chain(self.settings.iter().flatten())
            .chain(&self.schemas.crds)
            .chain(&self.schemas.cluster)
            .chain(&self.schemas.policies)
            .chain(externals);
        paths.map(PathBuf::as_path).chain(self.source.git.as_deref().map(Path::new))
    }

    /// Resolves the defaults. The request has no way to download, and no bound on its paths: a host adds those.
    #[doc(hidden)]
    pub fn request(&self, work_dir: &Path) -> Request {
        let mut options = Options::default();
        options.pass(&self.arguments);
        options.checked_arguments.retain(|name| !self.shared_arguments.contains(name));
        options.overrides.clone_from(&self.overrides);
        options.path_selectors.clone_from(&self.options.path_selectors);
        options.format = self.options.format.unwrap_or_default();
        options.disable_none = self.options.disable_none;
        options.sort_keys = self.options.sort_keys;
        options.show_hidden = self.options.show_hidden;
        options.strict_range_check = self.options.strict_range_check;
        options.debug = self.options.debug;
        options.allow_empty = self.options.allow_empty;
        options.limits = self.budgets.limits();
        Request {
            work_dir: work_dir.to_owned(),
            entries: self.entries.clone(),
            settings: self.settings.clone().unwrap_or_default(),
            only_named_settings: self.settings.is_some(),
            externals: self.packages.externals.clone(),
            lock: if self.packages.locked { LockUse::Require } else { LockUse::Extend },
            options,
            ..Request::default()
        }
    }
}

impl Budgets {
    /// These budgets, with the default for each that is not set.
    pub fn limits(self) -> Limits {
        let mut limits = Limits::default();
        limits.steps = self.steps.unwrap_or(limits.steps);
        limits.memory = self.memory.unwrap_or_else(|| limits.memory.min(room_for_values()));
        limits.depth = self.depth.unwrap_or(limits.depth);
        limits.output = self.output.unwrap_or(limits.output);
        limits
    }
}

/// Under `ulimit -v`, the budget must stop a program before an allocation fails. The stack and the allocator need
/// room too.
fn room_for_values() -> usize {
    getrlimit(Resource::As).current.map_or(usize::MAX, |bytes| (bytes / 4) as usize)
}

fn appended<T: Clone>(base: &[T], more: Vec<T>) -> Vec<T> {
    base.iter().cloned().chain(more).collect()
}

/// Writes a release as `"1.33"`.
mod version_as_text {
    use ken::KubeVersion;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(version: &Option<KubeVersion>, serializer: S) -> Result<S::Ok, S::Error> {
        version.map(|version| version.to_string()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<KubeVersion>, D::Error> {
        let text = Option::<String>::deserialize(deserializer)?;
        text.map(|text| text.parse().map_err(D::Error::custom)).transpose()
    }
}
