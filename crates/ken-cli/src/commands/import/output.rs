//! Puts what was generated where it belongs, or checks that it is there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ken::SourceFile;
use ken_host::files::{STDIN, STDIN_NAME};
use ken_project::generated::{self, Arguments, Plan};
use ken_project::relative;
use ken_schema::{Generated, GeneratedFile, MARK, Role};

use super::Args;
use crate::console::{Console, Outcome};

/// The kind of place that an import is written to.
pub enum Target {
    Stdout,
    File(PathBuf),
    Folder(PathBuf),
}

/// Where an import goes.
pub struct Output<'a> {
    pub args: &'a Args,
    pub inputs: &'a [Arc<SourceFile>],
    pub target: Target,
    /// The name for a kcl.mod, if a folder is to have one.
    pub module: Option<&'a str>,
}

impl Output<'_> {
    /// Writes what was generated, or with `--check` reports where the files differ from it.
    pub fn write(&self, generated: Generated, console: &mut Console) -> Outcome {
        let _lock = match &self.target {
            Target::Folder(folder) => {
                console.host()?.admit(folder)?;
                generated::wait_for_turn(folder, !self.args.check)?
            }
            _ => None,
        };
        let place = match &self.target {
            Target::File(path) | Target::Folder(path) if !path.as_os_str().is_empty() => Some(path.as_path()),
            // The working directory is no target for Make, but the one file of code in it is.
            Target::Folder(_) => only_code(&generated.files),
            _ => None,
        };
        let place = place.map(Path::to_owned);
        self.args.depfile.around(place.as_deref(), console, |console| self.carry_out(generated, console))
    }

    fn carry_out(&self, generated: Generated, console: &mut Console) -> Outcome {
        let host = console.host()?;
        let name_in_lock = |path: &Path| name_in_lock(path, host.work_dir());
        let names: BTreeMap<_, _> =
            self.inputs.iter().map(|file| (file.name(), name_in_lock(Path::new(file.name())))).collect();
        let on_disk = |GeneratedFile { path, text, role }: GeneratedFile| {
            let own = generated.made_from.get(&path).into_iter().flatten();
            let mut inputs: BTreeSet<_> =
                own.filter_map(|input| names.get(input.as_str())).cloned().collect();
            if inputs.is_empty() {
                inputs.extend(names.values().cloned());
            }
            let is_listed = matches!(role, Role::Code | Role::StoredCrd | Role::StoredSchema);
            generated::File { path, text, is_listed, inputs }
        };
        let one_text =
            |files: Vec<GeneratedFile>| files.into_iter().map(|file| file.text).collect::<String>();
        let plan = match &self.target {
            Target::Stdout => return console.write_stdout(&one_text(generated.files)),
            Target::File(path) => {
                let (kept, code) =
                    generated.files.into_iter().partition(|file| file.role == Role::StoredSchema);
                Plan::for_file(path, one_text(code), kept.into_iter().map(on_disk).collect(), MARK)?
            }
            Target::Folder(folder) => {
                let named = &self.args.inputs;
                let mut paths: Vec<_> = named.iter().map(|path| name_in_lock(path)).collect();
                paths.extend(names.get(STDIN_NAME).cloned());
                let arguments = Arguments { paths, has_folder: named.iter().any(|path| path.is_dir()) };
                let files = generated.files.into_iter().map(on_disk).collect();
                Plan::for_folder(folder, files, &arguments, self.module, MARK)?
            }
        };
        plan.paths().try_for_each(|path| host.admit(path))?;
        if self.args.check {
            console.report(plan.differences());
            return Ok(());
        }
        let conflicts = plan.conflicts();
        if !conflicts.is_empty() && !self.args.force {
            return Err(conflicts.into());
        }
        let notes = plan.carry_out(|path| console.progress(&format!("writing {}", path.display())))?;
        console.messages.notes.extend(notes);
        Ok(())
    }
}

fn only_code(files: &[GeneratedFile]) -> Option<&Path> {
    let code: Vec<_> = files.iter().filter(|file| file.role != Role::StoredSchema).collect();
    if let [only] = code[..] { Some(Path::new(&only.path)) } else { None }
}

/// An input as seen from the working directory, however it was spelt.
fn name_in_lock(path: &Path, work_dir: &Path) -> String {
    if path == Path::new(STDIN) || path == Path::new(STDIN_NAME) {
        return STDIN.to_owned();
    }
    let absolute = ken_source::path::join(&work_dir.to_string_lossy(), &path.to_string_lossy());
    let name = relative(Path::new(&absolute), work_dir).display().to_string();
    if name.is_empty() { ".".to_owned() } else { name }
}
