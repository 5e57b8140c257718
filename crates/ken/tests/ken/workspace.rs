//! Rules that hold for the whole workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use crate::{files_below, repository};

/// Crates whose job is files, sockets, processes or the clock.
const IO_CRATES: [&str; 20] = [
    "async-std",
    "curl",
    "dirs",
    "git2",
    "gix",
    "home",
    "hyper",
    "ignore",
    "kube-client",
    "memmap2",
    "mio",
    "nix",
    "notify",
    "reqwest",
    "rustix",
    "socket2",
    "tempfile",
    "tokio",
    "ureq",
    "walkdir",
];

/// A crate is pure unless it has a clippy.toml of its own, which lifts the ban on I/O.
#[test]
fn no_pure_crate_depends_on_one_that_does_io() {
    let crates = fs::read_dir(repository().join("crates")).unwrap().map(|entry| entry.unwrap());
    let (impure, pure): (Vec<_>, Vec<_>) =
        crates.partition(|entry| entry.path().join("clippy.toml").exists());
    let name = |entry: &fs::DirEntry| entry.file_name().into_string().unwrap();
    let impure: Vec<_> = impure.iter().map(name).chain(IO_CRATES.map(String::from)).collect();
    let io_below = |package: &str| {
        let linked = dependencies_of(package);
        impure.iter().filter(|name| linked.contains(*name)).collect::<Vec<_>>()
    };

    assert!(pure.iter().any(|entry| name(entry) == "ken"));
    assert!(io_below("ken-cli").len() > 1, "the search finds nothing even where there is I/O");
    for package in pure.iter().map(name) {
        let found = io_below(&package);
        assert!(found.is_empty(), "{package} is pure, but depends on {found:?}");
    }
}

#[test]
fn each_binary_links_only_its_own_front_end() {
    let for_users =
        ["ken-cli", "ken-cluster", "ken-compose", "ken-lsp", "ken-runner", "ken-schema", "ken-test"];
    let servers = ["ken-crossplane", "ken-flux"];
    for (binary, foreign) in
        [("ken-cli", &servers[..]), ("ken-crossplane", &for_users), ("ken-flux", &for_users)]
    {
        let linked = dependencies_of(binary);
        assert!(linked.contains("ken-host"), "{binary}");
        assert!(foreign.iter().all(|name| !linked.contains(*name)), "{binary} links one of {foreign:?}");
    }
}

/// The names of `package` and of all that it links.
fn dependencies_of(package: &str) -> BTreeSet<String> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--locked", "--edges", "normal", "--prefix", "none", "--package", package]);
    let tree = cargo.current_dir(repository()).output().unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8(tree.stdout).unwrap();
    tree.lines().filter_map(|line| line.split(' ').next()).map(str::to_owned).collect()
}

/// Each code of the product, with the files that declare it.
fn declared_codes() -> BTreeMap<String, Vec<String>> {
    let mut codes = BTreeMap::<_, Vec<_>>::new();
    for file in files_below(&repository().join("crates"), "rs") {
        let name = file.strip_prefix(repository()).unwrap();
        if name.iter().any(|part| part == "tests") {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for rest in product.split("Code(\"").skip(1) {
            codes
                .entry(rest.split('"').next().unwrap().to_owned())
                .or_default()
                .push(name.display().to_string());
        }
    }
    codes
}

#[test]
fn each_error_code_is_declared_once_in_a_codes_file() {
    let mut codes = declared_codes();
    codes.retain(|_, files| !matches!(&files[..], [only] if only.ends_with("/codes.rs")));
    assert!(codes.is_empty(), "declare each once, and re-export it elsewhere: {codes:#?}");
}

#[test]
fn the_docs_explain_every_error_code_and_no_other() {
    let in_source: BTreeSet<_> = declared_codes().into_keys().collect();
    let mut in_docs = BTreeSet::new();
    for page in files_below(&repository().join("docs/errors"), "md") {
        let text = fs::read_to_string(page).unwrap();
        let headings =
            text.lines().filter_map(|line| line.strip_prefix("## ")).map(|heading| heading.trim_matches('`'));
        in_docs.extend(headings.filter(|heading| heading.starts_with(char::is_lowercase)).map(str::to_owned));
    }
    let (undocumented, unused): (Vec<_>, Vec<_>) =
        (in_source.difference(&in_docs).collect(), in_docs.difference(&in_source).collect());
    assert!(!in_source.is_empty());
    assert!(
        undocumented.is_empty() && unused.is_empty(),
        "not in docs/errors: {undocumented:?}\nnot in the source: {unused:?}"
    );
}
