//! `--depfile`: a Make rule that lists the files that a command has read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ken::Diagnostic;
use ken_host::files::is_stdin;
use ken_host::receipt::is_same_file;
use ken_project::codes::CANNOT_WRITE;
use ken_project::{reads, show};

use crate::console::{Console, Failure, Outcome};

#[derive(clap::Args, Default)]
pub struct DepfileFlag {
    /// Also write a Make rule to this file, with the output as its target and the files that were read
    #[arg(long, value_name = "FILE", conflicts_with = "check")]
    depfile: Option<PathBuf>,
}

impl DepfileFlag {
    /// Has `write` put out the result, and then writes the rule for all that was read before. `output` is the file or
    /// folder of the result. If it has none, the rule's own file is the target.
    pub fn around(
        &self,
        output: Option<&Path>,
        console: &mut Console,
        write: impl FnOnce(&mut Console) -> Outcome,
    ) -> Outcome {
        let Some(file) = &self.depfile else { return write(console) };
        let host = console.host()?;
        let output = output.filter(|path| !is_stdin(path));
        if is_stdin(file) || output.is_some_and(|output| is_same_file(file, output, host.work_dir())) {
            return Err(Failure::usage("`--depfile` needs a file of its own"));
        }
        let rule = rule(output.unwrap_or(file), host.work_dir())?;
        let draft = console.draft(&rule, file)?;
        write(console)?;
        Ok(draft.commit()?)
    }
}

fn rule(target: &Path, work_dir: &Path) -> Outcome<String> {
    // A pipe is no file to wait for, and nor is one in a scratch folder that is gone.
    let is_lasting =
        |path: &PathBuf| path.is_file() && !path.starts_with("/dev") && !path.starts_with("/proc");
    let read = reads::all().into_iter().map(|path| work_dir.join(path)).filter(is_lasting);
    let prerequisites: BTreeSet<_> = read.map(|path| PathBuf::from(show(&path, work_dir))).collect();
    let mut rule = format!("{}:", escaped(target)?);
    for path in &prerequisites {
        rule += &format!(" \\\n  {}", escaped(path)?);
    }
    Ok(rule + "\n")
}

/// `path` as Make and Ninja both read it.
fn escaped(path: &Path) -> Outcome<String> {
    let Some(name) =
        path.to_str().filter(|name| !name.contains(|sign: char| sign.is_control() || sign == '\\'))
    else {
        let fault = Diagnostic::error(CANNOT_WRITE, format!("a Make rule cannot name {path:?}"));
        return Err(fault.hint("rename that file, or leave out `--depfile`").into());
    };
    Ok(name.replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#").replace(':', "\\:"))
}
