//! Renders again, and holds what comes of it against a receipt.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ken::{Diagnostic, Files, Input, Options, digest};
use ken_packages::Fetcher;
use ken_source::path::relative_to;

use super::codes::{ARGUMENT_NEEDED, INPUT_MOVED, OTHER_VERSION, OUTPUT_DIFFERS};
use super::format::{self, Inputs, Receipt};
use super::inputs::{ABSENT, Seal, is_code, is_digest, is_sealed};
use super::{Watched, name_setup, seal_arguments, watch};
use crate::console::{Console, Failure, Outcome};
use crate::inputs;
use crate::renderer::Renderer;

/// `given` has the arguments and overrides, which no receipt holds.
pub fn verify(
    file: &Path,
    module: Option<&Path>,
    given: Options,
    fetcher: &Fetcher,
    console: &mut Console,
) -> Outcome {
    let text = inputs::read(file, console)?;
    let receipt = Receipt::parse(text.text(), text.name())?;
    require_arguments(&receipt, &given)?;
    if receipt.ken != format::KEN {
        let message = format!("ken {} wrote the receipt, and this is ken {}", receipt.ken, format::KEN);
        console.report([Diagnostic::warning(OTHER_VERSION, message)]);
    }
    let module = find_module(&receipt, file, module)?;
    let (request, schemas) = receipt.command.replay(&module, given)?;
    let request = if request.stores.is_empty() { request } else { fetcher.equip(request) };
    let no_output = || Diagnostic::error(OUTPUT_DIFFERS, "the project no longer renders");
    let Watched { opened, report, recorder, setup } =
        match watch(&request, &schemas, &Renderer::default(), console) {
            Err(Failure::Faults(faults)) => return Err([faults, vec![no_output()]].concat().into()),
            watched => watched?,
        };

    let is_whole = report.output.is_some();
    let (mut now, mut seal) = recorder.inputs();
    let setup = name_setup(setup, &opened, &receipt.command);
    // A render that failed has not come to all of its inputs. One that succeeded may have turned from some.
    let is_mounted = |path: &str| opened.mounts.iter().any(|(at, _)| relative_to(path, at).is_some());
    let passed_over = |path: &str| !now.contains_key(path) && !setup.contains_key(path) && is_mounted(path);
    let mut unused = BTreeSet::new();
    for (path, state) in receipt.inputs.iter().filter(|(path, _)| passed_over(path)) {
        match (is_whole, is_digest(state)) {
            (false, true) => drop(recorder.read(path)),
            (false, false) => drop(recorder.kind(path)),
            (true, _) => unused.extend((state == ABSENT || recorder.kind(path).is_ok()).then_some(path)),
        }
    }
    if !is_whole {
        (now, seal) = recorder.inputs();
        now.retain(|path, state| receipt.inputs.contains_key(path) || is_digest(state));
    }
    now.extend(setup);

    let comparison = Comparison { then: &receipt.inputs, now: &now, unused };
    let seal_holds = comparison.has_same_code();
    let mut moved = comparison.moved(seal_holds, &|path| show(path, &*recorder));
    moved.extend(moved_arguments(&receipt, &request.options, seal_holds.then_some(&seal)));
    let verdict = match report.output.as_ref().map(digest) {
        Some(output) if output == receipt.output => None,
        Some(output) => {
            let error = Diagnostic::error(OUTPUT_DIFFERS, "the output is not that of the receipt");
            Some(error.with_mismatch(&receipt.output, output))
        }
        None => Some(no_output()),
    };
    if moved.is_empty() && verdict.is_none() {
        let count = receipt.inputs.values().filter(|state| is_digest(state)).count();
        let files = if count == 1 { "1 file".to_owned() } else { format!("{count} files") };
        return console.write_stdout(&format!("verified: {files} and the output are as the receipt says\n"));
    }

    let has_seals = !receipt.arguments.is_empty()
        || !receipt.overrides.is_empty()
        || receipt.inputs.values().any(|state| is_sealed(state));
    if has_seals && !seal_holds {
        console.note("with other code, the values of -D and -O and short data files cannot be compared");
    }
    match verdict {
        Some(error) if moved.is_empty() => console.report([error.hint(
            "no input moved, so the receipt was edited, or another build of ken renders this differently",
        )]),
        verdict => {
            if verdict.is_none() {
                console.note("the output is still that of the receipt");
            }
            console.report(moved.into_iter().map(|what| Diagnostic::error(INPUT_MOVED, what)).chain(verdict));
        }
    }
    console.report(report.diagnostics.into_iter().filter(Diagnostic::is_error));
    Ok(())
}

fn require_arguments(receipt: &Receipt, given: &Options) -> Outcome {
    let lacks_argument = |name: &&String| given.arguments.iter().all(|(given, _)| given != *name);
    let lacks_override = |path: &&String| given.overrides.iter().all(|it| format::target(it) != *path);
    let arguments = receipt.arguments.keys().filter(lacks_argument).map(|name| format!("-D {name}"));
    let overrides = receipt.overrides.iter().map(|it| &it.path).filter(lacks_override);
    let lacking: Vec<_> = arguments.chain(overrides.map(|path| format!("-O {path}"))).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    let message = format!("the render was given {}", lacking.join(", "));
    let hint = "a receipt holds no values, as they may be secret: give the same flags to `ken verify`";
    Err(Diagnostic::error(ARGUMENT_NEEDED, message).hint(hint).into())
}

/// The folder around the working directory or the receipt that has most of the module's files.
fn find_module(receipt: &Receipt, file: &Path, named: Option<&Path>) -> Outcome<PathBuf> {
    let start = named.unwrap_or(Path::new("."));
    let start = start.canonicalize().map_err(|error| inputs::cannot_read(start, &error))?;
    if named.is_some() {
        return Ok(start);
    }
    let read = receipt.inputs.iter().filter(|(_, state)| is_digest(state));
    let own: Vec<_> = read.filter_map(|(path, _)| relative_to(path, Input::ROOT)).collect();
    let file = file.canonicalize().unwrap_or_default();
    let candidates = start.ancestors().chain(file.ancestors().skip(1));
    let lacking = |folder: &&Path| own.iter().filter(|path| !folder.join(path).is_file()).count();
    Ok(candidates.min_by_key(lacking).unwrap_or(&start).to_owned())
}

fn show(path: &str, files: &dyn Files) -> String {
    relative_to(path, Input::ROOT).map_or_else(|| files.display_name(path), str::to_owned)
}

struct Comparison<'a> {
    then: &'a Inputs,
    now: &'a Inputs,
    /// Paths that are still there, or still absent, and at which the render no longer looks.
    unused: BTreeSet<&'a String>,
}

impl Comparison<'_> {
    fn has_same_code(&self) -> bool {
        let is_read_code = |(path, state): &(&String, &String)| is_code(path) && is_digest(state);
        self.then.iter().filter(is_read_code).eq(self.now.iter().filter(is_read_code))
    }

    fn moved(&self, seal_holds: bool, show: &dyn Fn(&str) -> String) -> Vec<String> {
        let paths: BTreeSet<_> = self.then.keys().chain(self.now.keys()).collect();
        let describe = |path: &String| {
            let [then, now] = [self.then, self.now].map(|it| it.get(path).map_or(ABSENT, String::as_str));
            let what = match (then, now) {
                _ if then == now => return None,
                _ if is_sealed(then) && is_sealed(now) && !seal_holds => return None,
                _ if self.unused.contains(path) => "is no longer used",
                (ABSENT, _) => "is a new input",
                (_, ABSENT) => "is gone",
                _ => "has changed",
            };
            Some(format!("{} {what}", show(path)))
        };
        paths.into_iter().filter_map(describe).collect()
    }
}

/// Without the `seal`, only the names can be compared.
fn moved_arguments(receipt: &Receipt, given: &Options, seal: Option<&Seal>) -> Vec<String> {
    let mut moved = Vec::new();
    let names: BTreeSet<_> = given.arguments.iter().map(|(name, _)| name).collect();
    let extra = names.into_iter().filter(|name| !receipt.arguments.contains_key(*name));
    moved.extend(extra.map(|name| format!("-D {name} is a new input")));
    let paths = given.overrides.iter().map(|text| format::target(text));
    let has_same_paths = paths.eq(receipt.overrides.iter().map(|it| it.path.as_str()));
    if !has_same_paths {
        moved.push("the -O flags are not those of the receipt, in its order".to_owned());
    }
    let Some((arguments, overrides)) = seal.map(|seal| seal_arguments(given, seal)) else { return moved };
    let changed = receipt.arguments.iter().filter(|(name, digest)| arguments.get(*name) != Some(digest));
    moved.extend(changed.map(|(name, _)| format!("-D {name} has another value")));
    let changed =
        receipt.overrides.iter().zip(&overrides).filter(|(then, now)| has_same_paths && then != now);
    moved.extend(changed.map(|(then, _)| format!("-O {} has another value", then.path)));
    moved
}
