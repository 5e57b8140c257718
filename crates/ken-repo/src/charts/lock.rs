//! `ken-charts.lock`, which pins each chart that is downloaded to a version and a digest.

use std::collections::BTreeMap;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use ken::Diagnostic;
use ken_host::Host;
use ken_project::{LockUse, cannot_read, read_regular, replace_file, show};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, value};

use super::{Result, Settings};
use crate::codes::{BAD_CHART_LOCK, UNPINNED_CHART};

/// The name of the lock file.
pub const FILE: &str = "ken-charts.lock";
const FORMAT: i64 = 1;
const HEADING: &str =
    "# Written by ken. To take a newer chart, delete its entry and run ken with --charts.\n";

/// The chart and version that a manifest asks for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// The address of the repository, with no login in it.
    pub source: String,
    /// Empty where the repository holds just one chart.
    pub chart: String,
    /// A version, a range, a tag or a branch.
    pub wanted: String,
    /// The `semverFilter`, if there is one.
    pub filter: String,
}

/// The exact chart that a [`Key`] resolved to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    /// The version as its repository spells it. Empty for a commit.
    pub version: String,
    /// The digest of the archive or of the OCI manifest, or the commit.
    pub digest: String,
}

type Pins = BTreeMap<Key, Pin>;

/// The pins of one side.
pub struct Lock {
    top: PathBuf,
    host: Host,
    usage: LockUse,
    pins: Pins,
    added: Mutex<Pins>,
}

impl Lock {
    /// Reads the lock of one side, on top of its fallback.
    pub fn open(host: &Host, settings: &Settings) -> Result<Lock, Box<Diagnostic>> {
        let mut pins = Pins::new();
        for top in settings.fallback_lock.iter().chain([&settings.top]) {
            pins.extend(read(host, top)?);
        }
        Ok(Lock {
            top: settings.top.clone(),
            host: host.clone(),
            usage: settings.lock,
            pins,
            added: Mutex::default(),
        })
    }

    /// The pin for `key`. It is an error if there is none and one is required.
    pub fn pin(&self, key: &Key) -> Result<Option<&Pin>> {
        let pin = self.pins.get(key);
        if pin.is_none() && self.usage == LockUse::Require {
            let error = Diagnostic::error(UNPINNED_CHART, format!("{FILE} has no pin for {key}"));
            return Err(error.hint("run this once without `--locked`, and commit the lock").into());
        }
        Ok(pin)
    }

    /// Notes a pin that the lock lacked, unless this side only follows its lock.
    pub fn add(&self, key: &Key, pin: Pin) {
        if self.usage == LockUse::Extend {
            self.added.lock().unwrap_or_else(PoisonError::into_inner).insert(key.clone(), pin);
        }
    }

    /// Adds the new pins to the file. It is read again first, so that the pins of another run stay.
    pub fn write(&self) -> Result<(), Box<Diagnostic>> {
        let mut pins = std::mem::take(&mut *self.added.lock().unwrap_or_else(PoisonError::into_inner));
        if pins.is_empty() {
            return Ok(());
        }
        pins.extend(read(&self.host, &self.top)?);
        replace_file(&self.top.join(FILE), text_of(&pins).as_bytes())
    }
}

/// The error for a lock that cannot be followed.
pub fn faulty(file: &str, why: &str) -> Diagnostic {
    Diagnostic::error(BAD_CHART_LOCK, format!("{file} {why}"))
        .hint("restore the lock from git, or delete it and run ken with `--charts` to write a new one")
}

/// As in `podinfo 6.x of https://example.com/charts`.
impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chart = if self.chart.is_empty() { String::new() } else { format!("{} ", self.chart) };
        write!(formatter, "{chart}`{}` of {}", self.wanted, self.source)
    }
}

fn read(host: &Host, top: &Path) -> Result<Pins, Box<Diagnostic>> {
    let path = top.join(FILE);
    let name = show(&path, host.work_dir());
    let boundary = host.reach().boundary_of(top).with(top);
    boundary.admit_path(Path::new(FILE), top, ken::Span::NONE)?;
    match read_regular(&path, true) {
        Ok(content) => Ok(parse(&String::from_utf8_lossy(&content)).map_err(|why| faulty(&name, &why))?),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Pins::new()),
        Err(error) => Err(cannot_read(Path::new(&name), &error).into()),
    }
}

fn parse(text: &str) -> Result<Pins, String> {
    let document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let start = error.span().map_or(0, |span| span.start);
        format!("is not TOML at line {}", text.bytes().take(start).filter(|byte| *byte == b'\n').count() + 1)
    })?;
    match document.get("version").and_then(Item::as_integer) {
        Some(FORMAT) => {}
        Some(other) => return Err(format!("has format {other}, and this ken knows only {FORMAT}")),
        None if document.is_empty() => {}
        None => return Err("has no `version`".to_owned()),
    }
    let mut pins = Pins::new();
    let Some(entries) = document.get("chart") else { return Ok(pins) };
    for entry in entries.as_array_of_tables().ok_or("has a `chart` that is no list of tables")? {
        let field = |name: &str| entry.get(name).and_then(Item::as_str).unwrap_or_default().to_owned();
        let key = Key {
            source: field("source"),
            chart: field("name"),
            wanted: field("wanted"),
            filter: field("filter"),
        };
        let pin = Pin { version: field("version"), digest: field("digest") };
        let hex = pin.digest.strip_prefix("sha256:").unwrap_or(&pin.digest);
        if ![40, 64].contains(&hex.len()) || !hex.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(format!("has no valid `digest` for {key}"));
        }
        if pins.get(&key).is_some_and(|other| *other != pin) {
            return Err(format!("has two pins for {key}"));
        }
        pins.insert(key, pin);
    }
    Ok(pins)
}

fn text_of(pins: &Pins) -> String {
    let mut entries = ArrayOfTables::new();
    for (key, pin) in pins {
        let fields = [
            ("source", &key.source),
            ("name", &key.chart),
            ("wanted", &key.wanted),
            ("filter", &key.filter),
            ("version", &pin.version),
            ("digest", &pin.digest),
        ];
        let fields = fields.into_iter().filter(|(_, text)| !text.is_empty());
        entries.push(fields.map(|(name, text)| (name, value(text))).collect::<Table>());
    }
    let mut document = DocumentMut::new();
    document.insert("version", value(FORMAT));
    document.insert("chart", Item::ArrayOfTables(entries));
    format!("{HEADING}{document}")
}
