//! `ken fmt`: formats KCL files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ken::diagnostics::{SourceSecrets, harmless};
use ken::{Diagnostic, SourceMap};
use ken_source::{SourceFile, Span};
use ken_syntax::codes::NOT_FORMATTED;
use similar::TextDiff;

use crate::console::{Console, Failure, Outcome};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Formats KCL files in place, keeping every comment and never changing their meaning
#[derive(clap::Args)]
pub struct Args {
    /// Files or folders. `FOLDER/...` takes in the folders below, and `-` formats standard input
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Change nothing: print a diff, and fail if a file is not formatted
    #[arg(long, visible_alias = "dry-run")]
    check: bool,
}

pub fn execute(args: Args, console: &mut Console) -> Outcome {
    if args.paths.iter().any(|path| path == "-") {
        if args.paths.len() > 1 {
            return Err(Failure::Usage("`-` cannot be formatted together with other paths".to_owned()));
        }
        let file = Formatted::new("<stdin>", console.read_stdin()?, console)?;
        let output = if args.check { file.check(console)? } else { file.content() };
        return console.write_stdout(&output);
    }
    let paths = ken_project::list_files(&args.paths)?;
    if paths.is_empty() {
        let error = Diagnostic::error(ken_project::codes::NO_INPUT, "there is no KCL file to format");
        return Err(error.hint("name `.k` files, or write `./...` to take in the folders below").into());
    }
    // A link in a checkout could have a file of the machine printed or rewritten.
    let host = console.host()?;
    paths.iter().try_for_each(|path| host.admit(path))?;
    let mut diffs = String::new();
    let mut changed = 0;
    for path in &paths {
        console.progress(&format!("formatting {}", path.display()));
        match format_file(path, args.check, &mut diffs, console) {
            Ok(has_changed) => changed += usize::from(has_changed),
            Err(Failure::Faults(faults)) => console.report(faults),
            Err(usage) => return Err(usage),
        }
    }
    console.progress("");
    let verb = if args.check { "would change" } else { "changed" };
    let plural = if paths.len() == 1 { "" } else { "s" };
    console.note(format!("{verb} {changed} of {} file{plural}", paths.len()));
    console.write_stdout(&diffs)
}

/// Returns whether the file was not yet formatted.
fn format_file(path: &Path, check: bool, diffs: &mut String, console: &mut Console) -> Outcome<bool> {
    let file = Formatted::new(&path.display().to_string(), ken_project::read_file(path)?, console)?;
    if check {
        *diffs += &file.check(console)?;
    } else if file.has_changed() {
        ken_project::replace_file(path, file.content().as_bytes())?;
    }
    Ok(file.has_changed())
}

struct Formatted {
    /// A source map separate from the console's, so that memory does not grow with the number of files.
    sources: SourceMap,
    old: Arc<SourceFile>,
    new: String,
    has_mark: bool,
    has_crlf: bool,
}

impl Formatted {
    fn new(name: &str, content: Vec<u8>, console: &Console) -> Outcome<Formatted> {
        let has_mark = content.starts_with(BYTE_ORDER_MARK.as_bytes());
        let has_crlf =
            content.split_inclusive(|byte| *byte == b'\n').next().is_some_and(|line| line.ends_with(b"\r\n"));
        let sources = SourceMap::new();
        let old = sources.add(name, content).map_err(Diagnostic::from)?;
        let new = match ken_syntax::format(&old) {
            Ok(new) => new,
            // Once more, for errors that point into the console's sources.
            Err(_) => ken_syntax::format(&*console.sources.add(name, old.text()).map_err(Diagnostic::from)?)?,
        };
        Ok(Formatted { sources, old, new, has_mark, has_crlf })
    }

    fn has_changed(&self) -> bool {
        self.new != self.old.text()
    }

    /// The new text, saved as the old one was.
    fn content(&self) -> String {
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { "" };
        mark.to_owned() + &self.new.replace('\n', if self.has_crlf { "\r\n" } else { "\n" })
    }

    /// Reports the file if it is not formatted, and returns the diff.
    fn check(&self, console: &mut Console) -> Outcome<String> {
        if !self.has_changed() {
            return Ok(String::new());
        }
        let name = self.old.name();
        let error = Diagnostic::error(NOT_FORMATTED, format!("{name} is not formatted"));
        console.report([error.hint("run `ken fmt` without `--check`")]);
        let new = self.sources.add(name, self.new.as_str()).map_err(Diagnostic::from)?;
        Ok(harmless(&self.diff(&new)).into_owned())
    }

    fn diff(&self, new: &SourceFile) -> String {
        let (old_lines, old_starts) = lines(&self.old);
        let (new_lines, new_starts) = lines(new);
        // Past the time limit the diff is still right, only longer.
        let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_lines, &new_lines);
        let mut secrets = SourceSecrets::new(&self.sources);
        let mut text = format!("--- {0}\n+++ {0}\n", new.name());
        for hunk in diff.unified_diff().iter_hunks() {
            text += &format!("{}\n", hunk.header());
            for change in hunk.iter_changes() {
                let old = change.old_index().map(|index| old_starts[index]);
                let start = old.or(change.new_index().map(|index| new_starts[index])).unwrap_or_default();
                let line = change.value();
                let is_hidden = secrets.holds_secret(Span::point(start));
                let shown = if is_hidden {
                    "(not shown, as it may hold a secret)"
                } else {
                    line.trim_end_matches('\n')
                };
                text += &format!("{}{shown}\n", change.tag());
                if !line.ends_with('\n') {
                    text += "\\ No newline at end of file\n";
                }
            }
        }
        text
    }
}

/// A file's lines, and the offset of each.
fn lines(file: &SourceFile) -> (Vec<&str>, Vec<u32>) {
    let mut next = file.base();
    let start = |line: &str| {
        next += line.len() as u32;
        next - line.len() as u32
    };
    let lines: Vec<&str> = file.text().split_inclusive('\n').collect();
    let starts = lines.iter().copied().map(start).collect();
    (lines, starts)
}
