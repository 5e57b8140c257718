//! Keeps a module's `vendor` folder in step with its lock.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use ken::Diagnostic;
use ken_project::Scratch;
use ken_project::packages::{Checksums, Lock, Packages, cannot_write, files_below, folder_name};

use crate::{Result, codes};

/// Replaces the vendored copies that differ from what was resolved, and removes those of versions that `old` had.
/// A package that was not vendored is copied if `wants_all`, or if others are. With `is_locked`, a copy that differs is an
/// error. Other things in the folder are left alone, since Go and PHP use that name too.
pub fn synchronise(
    root: &Path,
    packages: &Packages,
    old: &Lock,
    wants_all: bool,
    is_locked: bool,
) -> Result<Vec<String>> {
    let vendor = root.join("vendor");
    let mut changes = Vec::new();
    let mut kept = Vec::new();
    let mut stale = copies_of(root, old);
    let is_in_use = !is_locked && !stale.is_empty();
    for package in &packages.found {
        let (Some(download), Some(usual)) = (&package.download, package.vendored.first()) else { continue };
        let present = package.vendored.iter().find(|folder| folder.is_dir());
        if present.is_none() && !wants_all && !is_in_use {
            continue;
        }
        let target = present.unwrap_or(usual);
        kept.push(target.clone());
        let shown = target.strip_prefix(root).unwrap_or(target).display();
        if present.is_some() && Checksums::of(target)? == Checksums::of(&download.folder)? {
            continue;
        }
        if present.is_some() && is_locked && !wants_all {
            let error =
                Diagnostic::error(codes::CHECKSUM_MISMATCH, format!("the files in {shown} have changed"));
            return Err(error.hint("`ken mod vendor` restores them").into());
        }
        copy(&download.folder, target, &vendor)?;
        changes.push(format!("vendored {shown}"));
    }
    if wants_all {
        let is_other_version = |folder: &PathBuf| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let version = |key: &String| name.strip_prefix(&folder_name(key, Some("")));
            let mut versions = packages.lock.pins.keys().filter_map(version);
            versions.any(|version| {
                version.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
            })
        };
        let folders = fs::read_dir(&vendor).into_iter().flatten().flatten().map(|entry| entry.path());
        stale.extend(folders.filter(is_other_version));
    }
    let is_used = |folder: &PathBuf| {
        kept.contains(folder) || packages.found.iter().any(|package| package.folder.starts_with(folder))
    };
    stale.sort();
    stale.dedup();
    for folder in stale.iter().filter(|folder| folder.is_dir() && !is_used(folder)) {
        // Move the folder away first, so that an interruption leaves no partial package behind.
        Scratch::new(&vendor)
            .and_then(|bin| fs::rename(folder, bin.path().join("old")))
            .map_err(|error| cannot_write(folder, &error))?;
        changes.push(format!("removed {}", folder.strip_prefix(root).unwrap_or(folder).display()));
    }
    Ok(changes)
}

/// The folders in the module's `vendor` that are named for a package of `lock`.
pub fn copies_of(root: &Path, lock: &Lock) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for (name, pin) in &lock.pins {
        let versions = ["oci_tag", "git_tag", "commit", "branch", "version"].map(|key| pin.get(key));
        let names = versions.into_iter().flatten().map(|version| folder_name(name, Some(version)));
        folders.extend(names.map(|name| root.join("vendor").join(name)).filter(|folder| folder.is_dir()));
    }
    folders
}

fn copy(from: &Path, to: &Path, vendor: &Path) -> Result<()> {
    let names = files_below(from, |name| !name.ends_with(".git"))?;
    let work = || {
        fs::create_dir_all(vendor)?;
        let draft = Scratch::new(vendor)?;
        let new = draft.path().join("new");
        fs::create_dir(&new)?;
        for name in names {
            let source = from.join(&name);
            let target = new.join(&name);
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            match fs::read_link(&source) {
                Ok(link) => symlink(link, target)?,
                Err(_) => drop(fs::copy(source, target)?),
            }
        }
        if to.exists() {
            fs::rename(to, draft.path().join("old"))?;
        }
        fs::rename(new, to)
    };
    Ok(work().map_err(|error: io::Error| cannot_write(to, &error))?)
}
