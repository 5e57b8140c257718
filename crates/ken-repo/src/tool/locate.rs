//! Finds the file of a program.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

use super::{Permissions, execute};

/// The largest file that is examined as a possible shim script.
const LARGEST_SCRIPT: u64 = 16 << 10;

/// The absolute path of `program`. A relative entry of `PATH` starts at ken's folder, never at the tool's input.
pub fn on_path(program: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut files =
        env::split_paths(&path).filter_map(|folder| std::path::absolute(folder.join(program)).ok());
    files.find(|file| is_program(file))
}

/// The program that `file` stands for in ken's working directory, or `file` itself if it is no shim.
///
/// A shim picks a version by the folder that it runs in, and a tool runs in a scratch folder that names none.
pub fn behind_shim(program: &str, file: PathBuf, permissions: Permissions) -> PathBuf {
    static ANSWERS: Mutex<BTreeMap<PathBuf, PathBuf>> = Mutex::new(BTreeMap::new());
    let ask = |shim: &PathBuf| {
        let arguments = ["which", program].map(OsStr::new);
        let answer = execute(&manager_of(shim)?, &arguments, Path::new("."), permissions).ok()?;
        let real = PathBuf::from(OsStr::from_bytes(answer.trim_ascii()));
        (real.is_absolute() && is_program(&real)).then_some(real)
    };
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    answers.entry(file).or_insert_with_key(|file| ask(file).unwrap_or_else(|| file.clone())).clone()
}

/// The version manager that `file` is a shim of: mise, asdf or aqua.
pub fn manager_of(file: &Path) -> Option<PathBuf> {
    let real = fs::canonicalize(file).ok()?;
    match real.file_name()?.to_str()? {
        "mise" => Some(real),
        "aqua-proxy" => on_path("aqua"),
        _ if real.metadata().ok()?.len() > LARGEST_SCRIPT => None,
        _ => fs::read_to_string(real).ok()?.contains("# asdf-plugin:").then(|| on_path("asdf"))?,
    }
}

fn is_program(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}
