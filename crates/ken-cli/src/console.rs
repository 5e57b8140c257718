//! Standard input, output and error, and the exit code. Every subcommand speaks through this.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::Arc;

use ken::diagnostics::{self, Style};
use ken::{Diagnostic, SourceMap};
use ken_project::codes;
use ken_source::Code;

const USAGE: Code = Code("usage");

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

pub type Outcome<T = ()> = Result<T, Failure>;

/// Why a subcommand stopped. `?` makes one from diagnostics.
pub enum Failure {
    /// A faulty program or input: exit code 1.
    Faults(Vec<Diagnostic>),
    /// Wrong usage: exit code 2.
    Usage(String),
}

impl From<Vec<Diagnostic>> for Failure {
    fn from(diagnostics: Vec<Diagnostic>) -> Failure {
        Failure::Faults(diagnostics)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Failure {
        Failure::Faults(vec![diagnostic])
    }
}

impl From<Box<Diagnostic>> for Failure {
    fn from(diagnostic: Box<Diagnostic>) -> Failure {
        Failure::Faults(vec![*diagnostic])
    }
}

/// Gathers what is to go to standard error, so that it can be written as one JSON or SARIF document.
pub struct Console {
    /// Holds every text that a diagnostic may point into.
    pub sources: Arc<SourceMap>,
    reporting: Reporting,
    diagnostics: Vec<Diagnostic>,
    printed: String,
    notes: Vec<String>,
    exit_code: Option<u8>,
}

impl Console {
    pub fn new(reporting: Reporting) -> Console {
        let (diagnostics, printed, notes) = Default::default();
        Console { sources: Arc::default(), reporting, diagnostics, printed, notes, exit_code: None }
    }

    /// Sets the exit code, whatever the outcome, for a subcommand that has codes of its own.
    pub fn exit_with(&mut self, code: u8) {
        self.exit_code = Some(code);
    }

    pub fn shows_excerpts(&self) -> bool {
        !self.reporting.no_excerpts
    }

    /// Whether messages are text, and not one document for a machine.
    pub fn is_for_people(&self) -> bool {
        self.reporting.error_format == ErrorFormat::Text
    }

    /// Writes the warnings so far, if they are text, so that later output stands below them.
    pub fn write_warnings(&mut self) {
        if self.is_for_people() && !self.reporting.quiet {
            let warnings: Vec<_> = self.diagnostics.extract_if(.., |it| !it.is_error()).collect();
            let style = Style { colour: self.has_colour(), excerpts: self.shows_excerpts() };
            let _ = io::stderr().write_all(diagnostics::text(&warnings, &self.sources, style).as_bytes());
        }
    }

    /// Whether lines for a person may go to standard error.
    pub fn shows_notes(&self) -> bool {
        self.is_for_people() && !self.reporting.quiet
    }

    /// Adds warnings and errors. Any error makes the exit code 1.
    pub fn report(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.diagnostics.extend(diagnostics);
    }

    /// Adds what a program gave to `print`.
    pub fn printed(&mut self, text: &str) {
        self.printed.push_str(text);
    }

    /// Adds a closing line for a person, such as a count of files.
    pub fn note(&mut self, line: impl Into<String>) {
        self.notes.push(line.into());
    }

    /// Shows how far long work has come, on a terminal only. Each call replaces the line of the last.
    pub fn progress(&self, line: &str) {
        if !self.reporting.quiet && io::stderr().is_terminal() {
            let line: String = diagnostics::harmless(line).chars().take(78).collect();
            let _ = write!(io::stderr(), "\x1b[2K{}\r", line.replace('\n', " "));
        }
    }

    pub fn read_stdin(&self) -> Outcome<Vec<u8>> {
        ken_project::read_bounded(io::stdin(), 0).map_err(|error| {
            Diagnostic::error(codes::CANNOT_READ, format!("cannot read standard input: {error}")).into()
        })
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
            Ok(()) => u8::from(self.diagnostics.iter().any(Diagnostic::is_error)),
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
            self.diagnostics.retain(Diagnostic::is_error);
            self.notes.clear();
        }
        // There is nowhere left to tell of a failure to write this.
        let _ = io::stderr().write_all(self.messages().as_bytes());
        std::mem::forget(self);
        code
    }

    fn messages(&self) -> String {
        let Console { sources, reporting, diagnostics: all, printed, notes, .. } = self;
        match reporting.error_format {
            ErrorFormat::Json => diagnostics::json(all, printed, sources),
            ErrorFormat::Sarif => diagnostics::sarif(all, sources),
            ErrorFormat::Github => {
                // With its prefix, no printed line can pass for a workflow command.
                let lines = printed.lines().map(|line| format!("print: {}\n", diagnostics::harmless(line)));
                lines.chain([diagnostics::github(all, sources)]).collect()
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

    pub fn allows_colour(&self) -> bool {
        !self.reporting.no_style
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb")
    }
}
