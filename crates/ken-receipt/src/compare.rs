//! Holds a later render against a receipt.

use std::collections::BTreeSet;

use ken::{Diagnostic, Files, Input, digest};
use ken_source::path::relative_to;

use crate::codes::{ARGUMENT_NEEDED, INPUT_MOVED, OUTPUT_DIFFERS};
use crate::format::target;
use crate::recorder::{ABSENT, Seal, is_code, is_digest, is_sealed};
use crate::{Inputs, Receipt, Trace};

/// How a render differs from its receipt.
#[derive(Debug, Default)]
pub struct Differences {
    /// One for each input that moved, and one if the output did. With none, the receipt holds.
    pub errors: Vec<Diagnostic>,
    /// What a person should know to read the errors.
    pub notes: Vec<String>,
}

impl Differences {
    /// The error for a project that gives no output any more.
    pub fn no_output() -> Diagnostic {
        Diagnostic::error(OUTPUT_DIFFERS, "the project no longer renders")
    }
}

impl Receipt {
    /// Refuses to go on without each argument and override that the render had.
    pub fn require(
        &self,
        arguments: &[(String, String)],
        overrides: &[String],
    ) -> Result<(), Box<Diagnostic>> {
        let mut lacking = Vec::new();
        for name in self.arguments.keys() {
            if arguments.iter().all(|(given, _)| given != name) {
                lacking.push(format!("-D {name}"));
            }
        }
        for recorded in &self.overrides {
            if overrides.iter().all(|given| target(given) != recorded.path) {
                lacking.push(format!("-O {}", recorded.path));
            }
        }
        if lacking.is_empty() {
            return Ok(());
        }
        let message = format!("the render was given {}", lacking.join(", "));
        let hint = "a receipt holds no values, as they may be secret: give the same flags to `ken verify`";
        Err(Diagnostic::error(ARGUMENT_NEEDED, message).hint(hint).into())
    }

    /// Compares a later render with this receipt. `output` is `None` if that render failed.
    pub fn compare(&self, trace: &Trace, output: Option<&str>) -> Differences {
        let now = match output {
            Some(_) => Observation::of_success(self, trace),
            None => Observation::of_failure(self, trace),
        };
        // Sealed digests are keyed with the code, so with other code they cannot be compared.
        let seal = has_same_code(&self.inputs, &now.inputs).then_some(&now.seal);
        let mut moved = self.moved_files(&now, seal.is_some(), &*trace.recorder);
        moved.extend(self.moved_arguments(trace, seal));
        let wrong_output = match output.map(digest) {
            Some(output) if output == self.output => None,
            Some(output) => {
                let error = Diagnostic::error(OUTPUT_DIFFERS, "the output is not that of the receipt");
                Some(error.with_mismatch(&self.output, output))
            }
            None => Some(Differences::no_output()),
        };

        let mut differences = Differences::default();
        if seal.is_none() && self.has_seals() {
            let note = "with other code, the values of -D and -O and short data files cannot be compared";
            differences.notes.push(note.to_owned());
        }
        if moved.is_empty() {
            let hint =
                "no input moved, so the receipt was edited, or another build of ken renders this differently";
            differences.errors.extend(wrong_output.map(|error| error.hint(hint)));
            return differences;
        }
        if wrong_output.is_none() {
            differences.notes.push("the output is still that of the receipt".to_owned());
        }
        let moved = moved.into_iter().map(|message| Diagnostic::error(INPUT_MOVED, message));
        differences.errors.extend(moved.chain(wrong_output));
        differences
    }

    fn has_seals(&self) -> bool {
        !self.arguments.is_empty()
            || !self.overrides.is_empty()
            || self.inputs.values().any(|state| is_sealed(state))
    }

    fn moved_files(&self, now: &Observation, seal_holds: bool, files: &dyn Files) -> Vec<String> {
        let paths: BTreeSet<_> = self.inputs.keys().chain(now.inputs.keys()).collect();
        let mut moved = Vec::new();
        for path in paths {
            let old = self.inputs.get(path).map_or(ABSENT, String::as_str);
            let new = now.inputs.get(path).map_or(ABSENT, String::as_str);
            if old == new || (is_sealed(old) && is_sealed(new) && !seal_holds) {
                continue;
            }
            let change = match (old, new) {
                _ if now.unused.contains(path) => "is no longer used",
                (ABSENT, _) => "is a new input",
                (_, ABSENT) => "is gone",
                _ => "has changed",
            };
            let name = relative_to(path, Input::ROOT).map_or_else(|| files.display_name(path), str::to_owned);
            moved.push(format!("{name} {change}"));
        }
        moved
    }

    /// The arguments that differ from the receipt's. Without the `seal`, only their names can be compared.
    fn moved_arguments(&self, trace: &Trace, seal: Option<&Seal>) -> Vec<String> {
        let names: BTreeSet<_> = trace.arguments.iter().map(|(name, _)| name).collect();
        let extra = names.into_iter().filter(|name| !self.arguments.contains_key(*name));
        let mut moved: Vec<_> = extra.map(|name| format!("-D {name} is a new input")).collect();
        let paths = trace.overrides.iter().map(|text| target(text));
        let has_same_paths = paths.eq(self.overrides.iter().map(|recorded| recorded.path.as_str()));
        if !has_same_paths {
            moved.push("the -O flags are not those of the receipt, in its order".to_owned());
        }
        let Some(seal) = seal else { return moved };
        let arguments = seal.arguments(&trace.arguments);
        for (name, digest) in &self.arguments {
            if arguments.get(name) != Some(digest) {
                moved.push(format!("-D {name} has another value"));
            }
        }
        for (old, new) in self.overrides.iter().zip(seal.overrides(&trace.overrides)) {
            if has_same_paths && *old != new {
                moved.push(format!("-O {} has another value", old.path));
            }
        }
        moved
    }
}

/// The inputs of the later render.
struct Observation<'a> {
    inputs: Inputs,
    seal: Seal,
    /// The receipt's paths that are still there, or still absent, and at which the render no longer looks.
    unused: BTreeSet<&'a String>,
}

impl<'a> Observation<'a> {
    /// A render that succeeded saw all that it needs. The receipt's other paths are either gone or unused.
    fn of_success(receipt: &'a Receipt, trace: &Trace) -> Observation<'a> {
        let (mut inputs, seal) = trace.recorder.inputs();
        inputs.extend(trace.setup.clone());
        let unseen = unseen(receipt, trace).into_iter();
        let unused = unseen.filter(|(path, state)| *state == ABSENT || trace.recorder.kind(path).is_ok());
        Observation { inputs, seal, unused: unused.map(|(path, _)| path).collect() }
    }

    /// A render that failed did not come to all of its inputs, so the receipt's other paths are looked at here.
    fn of_failure(receipt: &'a Receipt, trace: &Trace) -> Observation<'a> {
        for (path, state) in unseen(receipt, trace) {
            // The recorder notes the answer, whatever it is.
            if is_digest(state) {
                let _ = trace.recorder.read(path);
            } else {
                let _ = trace.recorder.kind(path);
            }
        }
        let (mut inputs, seal) = trace.recorder.inputs();
        // Explaining an error makes ken look at paths that are no inputs.
        inputs.retain(|path, state| receipt.inputs.contains_key(path) || is_digest(state));
        inputs.extend(trace.setup.clone());
        Observation { inputs, seal, unused: BTreeSet::new() }
    }
}

/// The inputs of `receipt` that the later render could have looked at, and did not.
fn unseen<'a>(receipt: &'a Receipt, trace: &Trace) -> Vec<(&'a String, &'a String)> {
    let (seen, _) = trace.recorder.inputs();
    let is_visible = |path: &str| trace.mounts.iter().any(|mount| relative_to(path, mount).is_some());
    let is_unseen =
        |path: &str| !seen.contains_key(path) && !trace.setup.contains_key(path) && is_visible(path);
    receipt.inputs.iter().filter(|(path, _)| is_unseen(path)).collect()
}

fn has_same_code(old: &Inputs, new: &Inputs) -> bool {
    let is_read_code = |(path, state): &(&String, &String)| is_code(path) && is_digest(state);
    old.iter().filter(is_read_code).eq(new.iter().filter(is_read_code))
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::{Command, Recorder};

    const MAIN: &str = "import file\ntext = file.read('key.txt') + option('pin')";

    fn trace(files: &[(&str, &str)], pin: &str) -> (Trace, Option<String>) {
        let input = Input::from_memory(files.iter().copied(), &["main.k"]);
        let recorder = Rc::new(Recorder::new(Rc::clone(&input.files)));
        let mut options = ken::Options::default();
        options.arguments.push(("pin".to_owned(), pin.to_owned()));
        let report = ken::run(&Input { files: recorder.clone(), ..input }, &options);
        let mounts = vec![Input::ROOT.to_owned()];
        let arguments = options.arguments;
        (Trace { recorder, setup: Inputs::new(), mounts, arguments, overrides: Vec::new() }, report.output)
    }

    fn stored() -> String {
        let (trace, output) = trace(&[("main.k", MAIN), ("key.txt", "hunter2")], "zq81");
        Receipt::new(Command::default(), &trace, &output.unwrap()).to_text()
    }

    fn differences(files: &[(&str, &str)], pin: &str) -> Vec<String> {
        let (trace, output) = trace(files, pin);
        let found = Receipt::parse(&stored(), "r.json").unwrap().compare(&trace, output.as_deref());
        found.errors.into_iter().map(|error| error.message).collect()
    }

    #[test]
    fn each_moved_input_is_named() {
        let wrong_output = "the output is not that of the receipt";
        let same = [("main.k", MAIN), ("key.txt", "hunter2")];
        assert_eq!(differences(&same, "zq81"), [""; 0]);
        assert_eq!(differences(&same, "zq82"), ["-D pin has another value", wrong_output]);
        assert_eq!(differences(&[same[0], ("key.txt", "x")], "zq81"), ["key.txt has changed", wrong_output]);
        assert_eq!(differences(&same[..1], "zq81"), ["key.txt is gone", "the project no longer renders"]);
    }

    #[test]
    fn a_file_that_a_failed_render_never_reached_has_not_moved() {
        let broken = [("main.k", "text = ("), ("key.txt", "hunter2")];
        assert_eq!(differences(&broken, "zq81"), ["main.k has changed", "the project no longer renders"]);
    }

    #[test]
    fn a_short_secret_has_no_plain_digest() {
        let text = stored();
        for secret in ["hunter2", "zq81"] {
            assert!(!text.contains(secret) && !text.contains(&digest(secret)["sha256:".len()..]), "{text}");
        }
        let error = Receipt::parse(&text, "r.json").unwrap().require(&[], &[]).unwrap_err();
        assert_eq!(error.message, "the render was given -D pin");
    }
}
