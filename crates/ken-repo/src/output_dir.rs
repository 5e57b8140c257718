//! `ken render --output-dir`: a file for each object.
//!
//! The first line of each file says that ken wrote it, at which path and for which target. So there is no index to
//! cause merge conflicts, and ken leaves alone a copy that a user has made elsewhere in the folder.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use ken::{Diagnostic, SourceMap};
use ken_host::{Host, Outcome};
use ken_object::json;
use ken_project::codes::CANNOT_WRITE;
use ken_project::packages::cannot_write;
use ken_project::{cannot_read, read_regular, replace_file};
use walkdir::WalkDir;

use crate::checkout::documents_of_text;
use crate::codes::STALE_OUTPUT;
use crate::render::Renders;

const MARK: &str = "# Written by ken render as ";
const TARGET: &str = " for the target ";
/// File systems take 255 bytes, and a draft's name is longer than its file's.
const LONGEST_NAME: usize = 180;
/// How many files `--check` names.
const MOST_NAMED: usize = 20;

/// The first line of a file that ken wrote.
pub struct Stamp {
    /// The file's path in the output folder.
    pub path: String,
    /// The file's target, if several were rendered.
    pub target: Option<String>,
}

impl Stamp {
    /// The stamp at the start of `text`, if there is one.
    pub fn of(text: &str) -> Option<Stamp> {
        let line = text.trim_start_matches('\u{feff}').strip_prefix(MARK)?.lines().next()?;
        let (path, target) =
            line.split_once(TARGET).map_or((line, None), |(path, target)| (path, Some(target)));
        Some(Stamp { path: path.to_owned(), target: target.map(str::to_owned) })
    }

    fn line(&self) -> String {
        let target = self.target.as_ref().map(|target| format!("{TARGET}{target}"));
        format!("{MARK}{}{}\n", self.path, target.unwrap_or_default())
    }
}

/// What it takes to bring an output folder up to date.
pub struct Update {
    folder: PathBuf,
    /// What the user calls the folder.
    name: PathBuf,
    /// The files that are missing or differ, with their content.
    writes: BTreeMap<String, String>,
    removals: Vec<String>,
    unchanged: usize,
}

impl Update {
    /// Compares the folder `name` with `renders`. It refuses to replace a file that ken did not write.
    pub fn plan(host: &Host, name: &Path, renders: &Renders) -> Outcome<Update> {
        host.admit(name)?;
        let folder = host.work_dir().join(name);
        let mut writes = files_of(renders)?;
        let mut removals = Vec::new();
        let mut unchanged = 0;
        let mut own = Vec::new();
        for (path, stamp, text) in written_files(&folder, name)? {
            match writes.get(&path) {
                Some(wanted) if *wanted == text => {
                    writes.remove(&path);
                    unchanged += 1;
                }
                Some(_) => own.push(path),
                None if is_asked_for(&stamp, renders) => removals.push(path),
                None => {}
            }
        }
        own.sort();
        for path in writes.keys().filter(|path| own.binary_search(path).is_err()) {
            let mut way = Path::new(path).ancestors().filter(|above| above.file_name().is_some());
            let is_in_the_way = |above: &&Path| {
                folder
                    .join(above)
                    .symlink_metadata()
                    .is_ok_and(|found| !found.is_dir() || *above == Path::new(path))
            };
            if let Some(obstacle) = way.find(is_in_the_way) {
                let message = format!("{} exists, and ken did not write it", name.join(obstacle).display());
                return Err(Diagnostic::error(CANNOT_WRITE, message)
                    .hint("move it away, or name another folder")
                    .into());
            }
        }
        Ok(Update { folder, name: name.to_owned(), writes, removals, unchanged })
    }

    /// The error of `--check`, unless the folder is up to date.
    pub fn check(&self) -> Outcome {
        let state = |path: &String| if self.folder.join(path).exists() { "differs" } else { "is missing" };
        let stale = self
            .writes
            .keys()
            .map(|path| (path, state(path)))
            .chain(self.removals.iter().map(|path| (path, "is no longer rendered")));
        let mut lines: Vec<_> =
            stale.map(|(path, state)| format!("{} {state}", self.name.join(path).display())).collect();
        if lines.is_empty() {
            return Ok(());
        }
        if lines.len() > MOST_NAMED {
            let more = lines.split_off(MOST_NAMED).len();
            lines.push(format!("{more} more files are out of date"));
        }
        let fault = Diagnostic::error(
            STALE_OUTPUT,
            format!("{} is not what the targets render", self.name.display()),
        );
        Err(lines
            .into_iter()
            .fold(fault, Diagnostic::hint)
            .hint("run the same command without --check")
            .into())
    }

    /// Writes and removes files, and gives a line that counts them. New files come first, so that a run which is
    /// stopped has lost no object.
    pub fn apply(&self) -> Outcome<String> {
        fs::create_dir_all(&self.folder).map_err(|error| cannot_write(&self.name, &error))?;
        for (path, content) in &self.writes {
            let file = self.folder.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&self.folder))
                .map_err(|error| cannot_write(&self.name.join(path), &error))?;
            replace_file(&file, content.as_bytes())?;
        }
        for path in &self.removals {
            let file = self.folder.join(path);
            fs::remove_file(&file).map_err(|error| cannot_write(&self.name.join(path), &error))?;
            // This fails at the first folder that still holds something.
            let _ = file
                .ancestors()
                .skip(1)
                .take_while(|above| *above != self.folder)
                .try_for_each(fs::remove_dir);
        }
        Ok(format!(
            "{}: {} written, {} removed, {} unchanged",
            self.name.display(),
            self.writes.len(),
            self.removals.len(),
            self.unchanged
        ))
    }
}

/// Whether this run covers the file with `stamp`, so that the file is stale if it was not written.
fn is_asked_for(stamp: &Stamp, renders: &Renders) -> bool {
    let selection = &renders.selection;
    let Some(target) = &stamp.target else { return !selection.is_list || selection.is_everything };
    let is_below = |folder: &PathBuf| {
        Path::new(".").join(target).starts_with(Path::new(".").join(folder_of(&folder.to_string_lossy())))
    };
    selection.is_everything
        || selection.folders.iter().any(is_below)
        || (selection.is_list && renders.streams.iter().any(|(name, _)| folder_of(name) == *target))
}

/// The files in `folder` that ken wrote there, each with its path, its stamp and its text.
fn written_files(folder: &Path, name: &Path) -> Outcome<Vec<(String, Stamp, String)>> {
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != ".git")
    {
        let entry = match entry.map_err(std::io::Error::from) {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            entry => entry.map_err(|error| cannot_read(name, &error))?,
        };
        if !entry.file_type().is_file()
            || entry.path().extension().is_none_or(|extension| extension != "yaml")
        {
            continue;
        }
        let path = ken_project::relative(entry.path(), folder).to_string_lossy().into_owned();
        let content =
            read_regular(entry.path(), false).map_err(|error| cannot_read(&name.join(&path), &error))?;
        // git may have turned its line ends into CRLF.
        let Ok(file) = SourceMap::new().add("", content) else { continue };
        files.extend(
            Stamp::of(file.text())
                .filter(|stamp| stamp.path == path)
                .map(|stamp| (path, stamp, file.text().to_owned())),
        );
    }
    Ok(files)
}

/// The content of each file, by its path.
fn files_of(renders: &Renders) -> Outcome<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for (name, stream) in &renders.streams {
        let target = renders.selection.is_list.then(|| folder_of(name));
        let stream = SourceMap::new().add("", stream.as_str())?;
        for section in ken_yaml::sections(&stream) {
            let text = section.text().strip_prefix("---\n").unwrap_or(section.text());
            let unreadable =
                |why| Diagnostic::error(CANNOT_WRITE, format!("cannot split the output of {name}: {why}"));
            let Some(data) = documents_of_text(text).map_err(unreadable)?.pop() else { continue };
            let stem = target
                .iter()
                .filter(|folder| *folder != ".")
                .map(|folder| format!("{folder}/"))
                .collect::<String>()
                + &stem_of(&data);
            // Helm hooks, and objects with a `generateName`, may share a name.
            let mut paths = (1..)
                .map(|copy| if copy == 1 { format!("{stem}.yaml") } else { format!("{stem}_{copy}.yaml") });
            let path = paths.find(|path| !files.contains_key(path)).unwrap_or_default();
            let stamp = Stamp { path: path.clone(), target: target.clone() };
            files.insert(path, stamp.line() + text);
        }
    }
    Ok(files)
}

/// The folder of a target in the output. It always stays inside the output folder.
fn folder_of(target: &str) -> String {
    let parts = Path::new(target).components().filter(|part| matches!(part, Component::Normal(_)));
    let parts: Vec<_> = parts
        .map(|part| {
            escaped(&part.as_os_str().to_string_lossy(), |byte| byte.is_ascii_alphanumeric() || byte == b'_')
        })
        .collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// As in `shop/deployment_web`. A kind that is not built in has its group too.
fn stem_of(data: &ken::Json) -> String {
    // Some file systems take `Web` and `web` for one name.
    let safe = |text: &str| escaped(text, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    let group = json::group(data);
    let mut kind = json::type_of(data).1.to_lowercase();
    if group.contains('.') && !group.ends_with(".k8s.io") {
        kind = format!("{kind}.{group}");
    }
    let name =
        Some(json::name(data)).filter(|name| !name.is_empty()).unwrap_or(json::meta(data, "generateName"));
    let mut stem = format!("{}_{}", safe(&kind), safe(name));
    if stem.len() > LONGEST_NAME {
        stem = format!("{}_{}", &stem[..LONGEST_NAME], &ken::digest(&stem)["sha256:".len()..][..12]);
    }
    match json::namespace(data) {
        "" => stem,
        namespace => format!("{}/{stem}", safe(namespace)),
    }
}

/// `text` with `%XX` for each byte but the plain ones, `-`, and a `.` that does not start it.
fn escaped(text: &str, is_plain: impl Fn(u8) -> bool) -> String {
    let mut out = String::new();
    for byte in text.bytes() {
        if is_plain(byte) || byte == b'-' || (byte == b'.' && !out.is_empty()) {
            out.push(byte.into());
        } else {
            let _ = write!(out, "%{byte:02X}");
        }
    }
    out
}
