//! `ken snapshot`, and `--cluster` in each command.

mod commands;
mod mock;
mod recording;
mod server;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The text of each file in and below `folder`, by its path from there.
fn files_in(folder: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            files.extend(
                files_in(&entry.path()).into_iter().map(|(path, text)| (format!("{name}/{path}"), text)),
            );
        } else {
            files.insert(name, fs::read_to_string(entry.path()).unwrap());
        }
    }
    files
}
