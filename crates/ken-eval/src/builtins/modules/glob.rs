//! `file.glob`.

use std::cell::Cell;

use ::glob::Pattern;
use ken_source::{Diagnostic, DirEntry, FileError, FileKind, path};

use super::file::{STEPS_PER_ACCESS, cannot_read, resolve};
use crate::Result;
use crate::builtins::call::quoted;
use crate::builtins::{Call, codes};
use crate::value::Value;

/// Matching recurses once for each `*`.
const LONGEST_PATTERN: usize = 4096;

pub(super) fn glob(call: &mut Call<'_>) -> Result<Value> {
    let written = call.text(0)?;
    let bad_pattern = |why: &str| {
        Diagnostic::error(codes::BAD_PATTERN, format!("{} is not a file pattern: {why}", quoted(&written)))
            .hint("use *, ? and [a-z] within a name, and ** for any folders")
    };
    if written.len() > LONGEST_PATTERN {
        return Err(bad_pattern("it is too long").into());
    }
    let first_wildcard = written.find(['*', '?', '[']).unwrap_or(written.len());
    let (folder, wild) = written.split_at(written[..first_wildcard].rfind('/').map_or(0, |slash| slash + 1));
    let mut found = vec![DirEntry { name: resolve(call, folder), kind: FileKind::Folder }];
    let mut parts = wild.split('/').filter(|part| !matches!(*part, "" | ".")).peekable();
    while let Some(part) = parts.next() {
        let pattern = Pattern::new(part).map_err(|error| bad_pattern(error.msg))?;
        found.retain(|entry| entry.kind == FileKind::Folder);
        found = match part {
            "**" => {
                let below = folders_below(call, &found, &written)?;
                if parts.peek().is_some() { [found, below].concat() } else { below }
            }
            ".." => found
                .into_iter()
                .map(|entry| DirEntry { name: path::join(&entry.name, part), ..entry })
                .collect(),
            _ => children(call, &found, &written, |entry| pattern.matches(&entry.name))?,
        };
        found.sort_by(|left, right| left.name.split('/').cmp(right.name.split('/')));
        found.dedup();
    }
    found.retain(|entry| entry.kind == FileKind::Folder || !written.ends_with('/'));
    if wild.is_empty() {
        found.retain(|entry| call.runtime.files().kind(&entry.name).is_ok());
    }
    call.collect(found.into_iter().map(|entry| entry.name))
}

/// The chosen entries of all `folders`, named by their whole paths.
fn children(
    call: &mut Call<'_>,
    folders: &[DirEntry],
    written: &str,
    is_chosen: impl Fn(&DirEntry) -> bool,
) -> Result<Vec<DirEntry>> {
    let mut found = Vec::new();
    for folder in folders {
        let looked_at = Cell::new(0);
        let counted = |entry: &DirEntry| {
            looked_at.set(looked_at.get() + 1);
            is_chosen(entry)
        };
        let chosen = match call.runtime.files().list_where(&folder.name, &counted) {
            Err(FileError::NotFound) => Vec::new(),
            result => result.map_err(|error| cannot_read(written, &error))?,
        };
        call.meter().steps(STEPS_PER_ACCESS + looked_at.get() * (written.len() + folder.name.len()))?;
        let chosen = chosen.into_iter();
        found.extend(chosen.map(|entry| DirEntry { name: path::join(&folder.name, &entry.name), ..entry }));
    }
    Ok(found)
}

fn folders_below(call: &mut Call<'_>, folders: &[DirEntry], written: &str) -> Result<Vec<DirEntry>> {
    let mut all = Vec::new();
    let mut level = folders.to_vec();
    while !level.is_empty() {
        level = children(call, &level, written, |entry| entry.kind == FileKind::Folder)?;
        all.extend_from_slice(&level);
    }
    Ok(all)
}
