//! The many ways in which `add` and `pull` are told of a package.

use std::fs;
use std::path::{Path, PathBuf};

use ken::Diagnostic;
use ken_host::{Host, Network, PackageSource};
use ken_packages::Addition;
use ken_project::packages::{Kind, Reference, Remote};

use crate::console::{Console, Failure, Outcome};

/// Splits `NAME:VERSION`.
fn name_and_version(word: &Path, flags: &PackageSource) -> Outcome<(String, Option<String>)> {
    let word = word.to_string_lossy();
    let (name, version) =
        word.split_once([':', '@']).map_or((&*word, None), |(name, version)| (name, Some(version)));
    match (version, flags.reference()) {
        (None, Some(Reference::Tag(tag))) => Ok((name.to_owned(), Some(tag))),
        (_, None) => Ok((name.to_owned(), version.map(str::to_owned))),
        _ => Err(Failure::Usage(
            "a package of the default registry has one version, and no branch or commit".to_owned(),
        )),
    }
}

/// The dependency that the words and flags of `ken mod add` name.
pub fn addition(
    mut words: Vec<PathBuf>,
    path: Option<PathBuf>,
    flags: &PackageSource,
    host: &Host,
) -> Outcome<Addition> {
    let source = flags.take_source(&mut words, host.work_dir())?;
    // A folder that merely has a package's name, such as `k8s`, is not taken for that package.
    let is_folder = |word: &mut PathBuf| {
        word.to_string_lossy().contains('/')
            || word.starts_with(".")
            || word.starts_with("..")
            || word.join("kcl.mod").is_file()
    };
    let path = path.or_else(|| source.is_none().then(|| words.extract_if(.., is_folder).next()).flatten());
    let package = words.first().map(|word| word.display().to_string());
    match (source, path, words.as_slice()) {
        (Some(source), None, [] | [_]) if flags.is_hostless() => {
            Ok(Addition::Repository(source.with_package(package)))
        }
        (Some(source), None, [] | [_]) => Ok(Addition::Source(source.with_package(package))),
        (None, Some(path), [] | [_]) => Ok(Addition::Path(path, package)),
        (None, None, [word]) => {
            name_and_version(word, flags).map(|(name, version)| Addition::Name { name, version })
        }
        _ => Err(Failure::Usage("name one package, by its name, its address or its folder".to_owned())),
    }
}

/// Carries out `ken mod pull`.
pub fn pull(mut words: Vec<PathBuf>, flags: &PackageSource, network: Network, console: &Console) -> Outcome {
    let host = console.host()?;
    let fetcher = host.fetcher(network);
    let count = words.len();
    let source = flags.take_source(&mut words, host.work_dir())?;
    let has_name = source.is_none() || words.len() == count && !words.is_empty();
    let (name, below) = match (has_name, words.as_slice()) {
        (true, [name]) => (Some(name), None),
        (true, [name, below]) => (Some(name), Some(below)),
        (false, [] | [_]) => (None, words.first()),
        _ => return Err(Failure::Usage("name one package, and at most one folder".to_owned())),
    };
    let source = match source {
        Some(source) => {
            flags.with_host(source, &fetcher).with_package(name.map(|name| name.display().to_string()))
        }
        None => {
            let (name, version) = name_and_version(&words[0], flags)?;
            let remote = Remote::oci(&fetcher.settings().default_registry.address_of(&name));
            remote.at(version.map_or(Reference::Newest, Reference::Tag)).into()
        }
    };
    // The layout is that of `kcl mod pull`.
    let remote =
        source.remote().ok_or_else(|| Failure::Usage("name a registry's or a git repository".to_owned()))?;
    let address = remote.address.rsplit("://").next().unwrap_or_default();
    let kind = if remote.kind == Kind::Oci { "oci" } else { "git" };
    let parts = [kind, address].into_iter().chain(remote.reference.name()).flat_map(|part| part.split('/'));
    let mut folder = below.cloned().unwrap_or_default();
    folder.extend(parts.filter(|part| !["", ".", ".."].contains(part)));
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        let error =
            Diagnostic::error(ken_project::codes::CANNOT_WRITE, format!("{} is not empty", folder.display()));
        return Err(error.hint("remove it, or name another folder to pull into").into());
    }
    let entry = fetcher.fetch(&source, &folder)?.entry;
    console.write_stdout(&format!("{}\n", ken_project::show(&entry, host.work_dir())))
}
