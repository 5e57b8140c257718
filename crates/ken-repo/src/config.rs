//! Reads `ken.yaml`: a repository's targets, and the flags that hold for all of them. `schemas/ken.schema.json` has
//! its format.

use std::path::{Path, PathBuf};

use ken::{Diagnostic, Json, SourceFile};
use ken_host::{Host, Invocation, Outcome};
use ken_policy::form::Form;
use ken_project::{Boundary, relative};
use ken_review::diff::{Dangerous, Effect};
use ken_yaml::{Data, Node};

use crate::artifact::normalised;
use crate::codes::BAD_CONFIG;
use crate::terms::Terms;

/// The name of the file.
pub const FILE: &str = "ken.yaml";
/// The keys that the file and each of its targets may have.
const SHARED_KEYS: [&str; 6] =
    ["arguments", "crds", "cluster", "kubeVersion", "allowUnknownKinds", "policies"];

type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// What a ken.yaml says.
#[derive(Clone, Default)]
pub struct Config {
    /// The folder that holds the file. Its paths start there.
    pub folder: PathBuf,
    /// The flags for every target. The user's flags win over them.
    pub flags: Invocation,
    /// The targets, in the order of the file.
    pub targets: Vec<NamedTarget>,
    /// The names of Flux sources that are this repository.
    pub sources: Vec<String>,
    /// Whether HelmReleases are expanded, as with `--charts`.
    pub charts: bool,
    /// Its `diff` section.
    pub terms: Terms,
    /// The paths to leave out, as with `--exclude`. They start at `folder`.
    pub exclude: Vec<String>,
    /// The kinds not to validate, as with `--skip-kind`.
    pub skip_kinds: Vec<String>,
}

/// An entry of `targets`.
#[derive(Clone)]
pub struct NamedTarget {
    /// The target's name for `--target`.
    pub name: String,
    /// The absolute path of the target's folder or file.
    pub path: PathBuf,
    /// Its own flags, which win over those of the file.
    pub flags: Invocation,
}

impl Config {
    /// The ken.yaml in the host's working directory, or the nearest above it in the same git checkout.
    pub fn find(host: &Host) -> Outcome<Option<Config>> {
        let work_dir = host.work_dir();
        let Some(folder) =
            work_dir.ancestors().find(|above| above.join(FILE).is_file() || above.join(".git").exists())
        else {
            return Ok(None);
        };
        // Outside a checkout, a parent folder may belong to anyone, so its ken.yaml is not trusted.
        let is_trusted = folder == work_dir || ken_project::checkout_of(folder).is_some();
        if !is_trusted || !folder.join(FILE).is_file() {
            return Ok(None);
        }
        let file = host.read(&relative(&folder.join(FILE), work_dir))?;
        let reader = Reader {
            form: Form { file: &file, code: BAD_CONFIG },
            folder,
            work_dir,
            boundary: host.reach().boundary_of(folder),
        };
        Ok(Some(reader.config(&file)?))
    }
}

struct Reader<'a> {
    form: Form<'a>,
    folder: &'a Path,
    work_dir: &'a Path,
    boundary: Boundary,
}

impl Reader<'_> {
    fn config(&self, file: &SourceFile) -> Result<Config> {
        let mut config = Config { folder: self.folder.to_owned(), ..Config::default() };
        if ken_object::read::documents(file, ken_yaml::Dialect::CORE)?.is_empty() {
            return Ok(config);
        }
        let top = self.form.document(
            &[&["targets", "sources", "charts", "locked", "diff", "vet"], &SHARED_KEYS[..]].concat(),
        )?;
        config.flags = self.flags(&top)?;
        // Every target gets these, whether or not it has a use for them.
        config.flags.shared_arguments = config.flags.arguments.iter().map(|(name, _)| name.clone()).collect();
        config.flags.packages.locked = self.switch(&top, "locked")?;
        config.charts = self.switch(&top, "charts")?;
        config.sources = self.texts(&top, "sources")?;

        for entry in self.entries(&top, "targets")? {
            let name = Node { data: Data::Text(entry.key.clone()), span: entry.key_span };
            self.form.map(&entry.value, &[&["path", "settings", "overrides"], &SHARED_KEYS[..]].concat())?;
            let mut flags = self.flags(&entry.value)?;
            flags.overrides = self.texts(&entry.value, "overrides")?;
            flags.settings =
                Some(self.paths(&entry.value, "settings")?).filter(|settings| !settings.is_empty());
            let path = normalised(&self.work_dir.join(self.path(self.form.required(&entry.value, "path")?)?));
            config.targets.push(NamedTarget { name: self.form.word(&name)?, path, flags });
        }
        if let Some(diff) = self.section(&top, "diff", &["failOn", "maxChanged", "ignore", "dangerous"])? {
            config.terms.gates.fail_on = self.each(diff, "failOn", |node| self.effect(node))?;
            config.terms.gates.max_changed =
                diff.get("maxChanged").map(|node| self.parsed(node)).transpose()?;
            config.terms.rules.ignore = self.each(diff, "ignore", |node| self.parsed(node))?;
            config.terms.rules.dangerous = self.each(diff, "dangerous", |node| self.dangerous(node))?;
        }
        if let Some(vet) = self.section(&top, "vet", &["exclude", "skipKinds"])? {
            self.each(vet, "exclude", |node| self.parsed::<glob::Pattern>(node))?;
            config.exclude = self.texts(vet, "exclude")?;
            config.skip_kinds = self.texts(vet, "skipKinds")?;
        }
        Ok(config)
    }

    fn flags(&self, node: &Node) -> Result<Invocation> {
        let mut flags = Invocation::default();
        for entry in self.entries(node, "arguments")? {
            // A number goes as it is written, so that `1.10` stays text as it does after `-D`.
            let value = match &entry.value.data {
                Data::Int(_) | Data::Float(_) => self.form.text(&entry.value)?,
                _ => Json::to_string(&entry.value.to_json()),
            };
            flags.arguments.push((entry.key.to_string(), value));
        }
        let schemas = &mut flags.schemas;
        schemas.crds = self.paths(node, "crds")?;
        schemas.cluster = node.get("cluster").map(|folder| self.path(folder)).transpose()?;
        schemas.kube_version = node.get("kubeVersion").map(|version| self.parsed(version)).transpose()?;
        schemas.allow_unknown_kinds = self.switch(node, "allowUnknownKinds")?;
        schemas.policies = self.each(node, "policies", |policy| self.policy(policy))?;
        Ok(flags)
    }

    /// A path from the working directory, as a flag would have it.
    fn path(&self, node: &Node) -> Result<PathBuf> {
        let written = PathBuf::from(self.form.text(node)?);
        let path = normalised(&self.folder.join(&written));
        if !self.boundary.holds(&path) {
            return Err(self.boundary.outside(&written.to_string_lossy(), node.span).into());
        }
        // Alone, `-` would be standard input.
        Ok(Some(relative(&path, self.work_dir)).filter(|path| path != Path::new("-")).unwrap_or(path))
    }

    /// A policy may also be a package's address, or the name of a dependency.
    fn policy(&self, node: &Node) -> Result<PathBuf> {
        let written = self.form.text(node)?;
        let is_address =
            ["oci://", "https://", "git://", "ssh://"].iter().any(|scheme| written.starts_with(scheme));
        let is_name = !written.contains('/') && !self.folder.join(&written).exists();
        if is_address || is_name { Ok(written.into()) } else { self.path(node) }
    }

    fn paths(&self, node: &Node, key: &str) -> Result<Vec<PathBuf>> {
        self.each(node, key, |item| self.path(item))
    }

    fn texts(&self, node: &Node, key: &str) -> Result<Vec<String>> {
        self.each(node, key, |item| self.form.text(item))
    }

    fn each<T>(&self, node: &Node, key: &str, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
        self.form.list(node, key)?.iter().map(read).collect()
    }

    fn parsed<T: std::str::FromStr<Err: std::fmt::Display>>(&self, node: &Node) -> Result<T> {
        self.form
            .text(node)?
            .parse()
            .map_err(|error: T::Err| self.form.error(node.span, error.to_string()).into())
    }

    /// A field alone, or a map with its `field`, `effect` and `reason`.
    fn dangerous(&self, node: &Node) -> Result<Dangerous> {
        if node.as_map().is_none() {
            return Ok(Dangerous { fields: self.parsed(node)?, effect: Effect::Unprotect, reason: None });
        }
        self.form.map(node, &["field", "effect", "reason"])?;
        Ok(Dangerous {
            fields: self.parsed(self.form.required(node, "field")?)?,
            effect: node.get("effect").map_or(Ok(Effect::Unprotect), |effect| self.effect(effect))?,
            reason: node.get("reason").map(|reason| self.form.text(reason)).transpose()?,
        })
    }

    fn effect(&self, node: &Node) -> Result<Effect> {
        let word = self.form.text(node)?;
        Effect::ALL.into_iter().find(|effect| effect.name() == word).ok_or_else(|| {
            let names = Effect::ALL.map(Effect::name);
            let error = self.form.error(node.span, format!("`{word}` is no effect"));
            error.suggest(&word, names).hint(format!("write one of {}", names.join(", "))).into()
        })
    }

    fn switch(&self, node: &Node, key: &str) -> Result<bool> {
        match node.get(key) {
            None => Ok(false),
            Some(Node { data: Data::Bool(is_on), .. }) => Ok(*is_on),
            Some(other) => Err(self.form.error(other.span, "this must be `true` or `false`").into()),
        }
    }

    fn entries<'n, 'a>(&self, node: &'n Node<'a>, key: &str) -> Result<&'n [ken_yaml::Entry<'a>]> {
        match node.get(key).filter(|value| !value.is_null()) {
            Some(value) => value
                .as_map()
                .ok_or_else(|| self.form.error(value.span, "this must be a map, by name").into()),
            None => Ok(&[]),
        }
    }

    fn section<'n, 'a>(&self, node: &'n Node<'a>, key: &str, keys: &[&str]) -> Result<Option<&'n Node<'a>>> {
        let section = node.get(key).filter(|value| !value.is_null());
        section.map(|section| self.form.map(section, keys).map(|()| section)).transpose()
    }
}
