//! Standard input, output and error, and the exit code. Every subcommand speaks through this.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, Report, SourceMap};
use ken_host::codes::USAGE;
use ken_host::files::is_stdin;
pub use ken_host::{Failure, Outcome};
use ken_host::{Host, Messages, Terminal};
use ken_packages::Progress;
use ken_project::{Draft, cannot_read, checkout_of, codes, reads};

#[derive(clap::Args)]
#[command(next_help_heading = "Messages")]
pub struct Reporting {
    /// How to write errors and warnings to standard error
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    error_format: ErrorFormat,
    /// Name the places of errors, but show no source lines
    #[arg(long, global = true)]
    no_excerpts: bool,
    /// Use no colour, even on a terminal
    #[arg(long = "no_style", alias = "no-style", global = true)]
    no_style: bool,
    /// Leave out warnings and notes
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum ErrorFormat {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

/// Gathers what is to go to standard error, so that it can be written as one JSON or SARIF document.
pub struct Console {
    /// Holds every text that a diagnostic may point into.
    pub sources: Arc<SourceMap>,
    /// What is to go to standard error.
    pub messages: Messages,
    reporting: Reporting,
    /// The folders of `--within`.
    within: Vec<PathBuf>,
    exit_code: Option<u8>,
}

impl Console {
    pub fn new(reporting: Reporting, within: Vec<PathBuf>) -> Console {
        Console { sources: Arc::default(), messages: Messages::default(), reporting, within, exit_code: None }
    }

    /// The host for the working directory. It reads into this console's sources, and shows its progress here.
    pub fn host(&self) -> Outcome<Host> {
        let host = Host::for_command(Arc::clone(&self.sources), Arc::new(self.streams()))?;
        self.within.iter().try_fold(host, Host::reaching)
    }

    fn streams(&self) -> Streams {
        Streams { shows_progress: !self.reporting.quiet, shows_downloads: self.shows_notes() }
    }

    /// Sets the exit code, whatever the outcome, for a subcommand that has codes of its own.
    pub fn exit_with(&mut self, code: u8) {
        self.exit_code = Some(code);
    }

    /// Whether messages may quote source lines.
    pub fn shows_excerpts(&self) -> bool {
        !self.reporting.no_excerpts
    }

    /// Whether messages are text, and not one document for a machine.
    pub fn is_for_people(&self) -> bool {
        self.reporting.error_format == ErrorFormat::Text
    }

    /// Writes the warnings so far, if they are text, so that later output stands below them.
    pub fn write_warnings(&mut self) {
        if self.shows_notes() {
            let warnings: Vec<_> =
                self.messages.diagnostics.extract_if(.., |diagnostic| !diagnostic.is_error()).collect();
            let style = Style { colour: self.has_colour(), excerpts: self.shows_excerpts() };
            let _ = io::stderr().write_all(diagnostics::text(&warnings, &self.sources, style).as_bytes());
        }
    }

    /// Whether lines for a person may go to standard error.
    fn shows_notes(&self) -> bool {
        self.is_for_people() && !self.reporting.quiet
    }

    /// Adds warnings and errors. Any error makes the exit code 1.
    pub fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.messages.diagnostics.extend(diagnostics);
    }

    /// Adds a closing line for a person, such as a count of files.
    pub fn note(&mut self, line: impl Into<String>) {
        self.messages.notes.push(line.into());
    }

    /// Shows how far long work has come, on a terminal only. Each call replaces the line of the last.
    pub fn progress(&self, line: &str) {
        self.streams().progress(line);
    }

    pub fn read_stdin(&self) -> Outcome<Vec<u8>> {
        Ok(self.streams().read_stdin().map_err(|error| cannot_read(Path::new("standard input"), &error))?)
    }

    /// Passes on what a run had to say, and writes its output as [`Console::deliver`] does.
    pub fn deliver_report(&mut self, report: Report, destination: Option<&Path>) -> Outcome {
        let output = self.messages.output_of(report)?;
        self.deliver(&output, destination)
    }

    /// Writes a result to its file, or else to standard output.
    pub fn deliver(&self, output: &str, destination: Option<&Path>) -> Outcome {
        match destination.filter(|path| !is_stdin(path)) {
            Some(path) => Ok(self.draft(output, path)?.commit()?),
            None => self.write_stdout(output),
        }
    }

    /// Fails unless the file at `path` holds `output`, whatever its line ends. `command` is what would write it.
    pub fn require_fresh(&self, output: &str, path: &Path, command: &str) -> Outcome {
        let state = if !path.exists() {
            "is missing"
        } else if self.host()?.read(path)?.text().lines().ne(output.lines()) {
            "is out of date"
        } else {
            return Ok(());
        };
        let error = Diagnostic::error(crate::codes::STALE_FILE, format!("{} {state}", path.display()));
        Err(error.hint(format!("run `{command}` without `--check`")).into())
    }

    /// Makes a result ready to take the place of the file at `path`, which must not be an input of this run.
    pub fn draft<'a>(&self, output: &'a str, path: &Path) -> Outcome<Draft<'a>> {
        self.host()?.admit(path)?;
        if reads::includes(path) {
            let message = format!("cannot write {}: it is an input of this run", path.display());
            return Err(Diagnostic::error(codes::CANNOT_WRITE, message)
                .hint("name another file for the output")
                .into());
        }
        Ok(Draft::new(path, output.as_bytes())?)
    }

    /// Writes to standard output. Call it once nothing else can fail. A reader that has gone away is no fault.
    pub fn write_stdout(&self, text: &str) -> Outcome {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Diagnostic::error(codes::CANNOT_WRITE, format!("cannot write the output: {error}"))
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// Writes all that was gathered, and gives the exit code.
    pub fn finish(mut self, outcome: Outcome) -> u8 {
        let code = match outcome {
            Ok(()) => u8::from(self.messages.diagnostics.iter().any(Diagnostic::is_error)),
            Err(Failure::Faults(faults)) => {
                self.report(faults);
                1
            }
            Err(Failure::Usage(message)) => {
                self.report([Diagnostic::error(USAGE, message).hint("see `--help`")]);
                2
            }
        };
        let code = self.exit_code.unwrap_or(code);
        if self.reporting.quiet {
            self.messages.diagnostics.retain(Diagnostic::is_error);
            self.messages.notes.clear();
        }
        // There is nowhere left to tell of a failure to write this.
        let _ = io::stderr().write_all(self.text_for_stderr().as_bytes());
        std::mem::forget(self);
        code
    }

    fn text_for_stderr(&self) -> String {
        let Console { sources, reporting, .. } = self;
        let Messages { diagnostics: all, printed, notes } = &self.messages;
        match reporting.error_format {
            ErrorFormat::Json => diagnostics::json(all, printed, sources),
            ErrorFormat::Sarif => diagnostics::sarif(all, &named_from_checkout(sources)),
            ErrorFormat::Github => {
                // With its prefix, no printed line can pass for a workflow command.
                let lines = printed.lines().map(|line| format!("print: {}\n", diagnostics::harmless(line)));
                lines.chain([diagnostics::github(all, &named_from_checkout(sources))]).collect()
            }
            ErrorFormat::Text => {
                let mut text = diagnostics::harmless(printed).into_owned();
                if !all.is_empty() {
                    if !text.is_empty() && !text.ends_with('\n') {
                        text.push('\n');
                    }
                    let style = Style { colour: self.has_colour(), excerpts: !reporting.no_excerpts };
                    text += &diagnostics::text(all, sources, style);
                }
                notes.iter().fold(text, |text, note| text + &diagnostics::harmless(note) + "\n")
            }
        }
    }

    fn has_colour(&self) -> bool {
        self.allows_colour() && io::stderr().is_terminal()
    }

    /// Whether neither the flags nor the environment turn colour off.
    pub fn allows_colour(&self) -> bool {
        !self.reporting.no_style
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
    }
}

/// `sources` with each file of the git checkout named from its top, which is where a code host looks for it.
fn named_from_checkout(sources: &SourceMap) -> SourceMap {
    let top = Path::new(".").canonicalize().ok().and_then(|here| checkout_of(&here));
    sources.renamed(|name| {
        let Some((top, real)) = top.as_ref().zip(Path::new(name).canonicalize().ok()) else {
            return name.to_owned();
        };
        real.strip_prefix(top).unwrap_or(&real).display().to_string()
    })
}

/// This process's standard input and error, as a host uses them from any thread.
struct Streams {
    shows_progress: bool,
    shows_downloads: bool,
}

impl Terminal for Streams {
    fn read_stdin(&self) -> io::Result<Vec<u8>> {
        ken_project::read_bounded(io::stdin(), 0)
    }

    fn progress(&self, line: &str) {
        if self.shows_progress && io::stderr().is_terminal() {
            let line: String = diagnostics::harmless(line).chars().take(78).collect();
            let _ = write!(io::stderr(), "\x1b[2K{}\r", line.replace('\n', " "));
        }
    }

    fn download(&self, progress: Progress) {
        let mebibytes = |bytes: u64| format!("{:.1}", bytes as f64 / f64::from(1 << 20));
        let text = match progress {
            _ if !self.shows_downloads => return,
            Progress::Started(source) => format!("downloading {}\n", diagnostics::harmless(source)),
            _ if !io::stderr().is_terminal() => return,
            Progress::Received { done, total } => {
                let total = total.map(|total| format!(" of {}", mebibytes(total)));
                format!("\x1b[2K{}{} MiB\r", mebibytes(done), total.unwrap_or_default())
            }
            Progress::Ended => "\x1b[2K".to_owned(),
        };
        let _ = io::stderr().write_all(text.as_bytes());
    }
}
