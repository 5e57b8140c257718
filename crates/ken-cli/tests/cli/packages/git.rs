//! Dependencies from git repositories, served by `git http-backend`.

use std::os::unix::fs::symlink;

use super::Machine;
use super::servers::{PASSWORD, serve_git};
use crate::scratch::assert_has;

/// The repository `name` has `value = 1` at the tag `v1`, and `value = 2` on `main`. Gives its URL too.
fn served(name: &str) -> (Machine, String) {
    let (machine, folder) = (Machine::new(""), format!("repos/{name}"));
    for value in [1, 2] {
        machine.module(&folder, &format!("{value}.0"), "", &format!("value = {value}"));
        machine.commit(&folder);
        machine.git(&folder, &format!("tag -a -m Release v{value}"));
    }
    let url = format!("http://{}/{name}", serve_git(machine.disk.path("repos")));
    (machine, url)
}

#[test]
fn each_kind_of_reference_finds_its_commit() {
    let (machine, url) = served("lib");
    machine.git("repos/lib", "branch feature/old v1");
    let first = machine.git("repos/lib", "rev-parse v1^{commit}").trim().to_owned();
    let (whole, short) = (format!("--commit {first}"), format!("--commit {}", &first[..8]));
    for (flags, value) in [("--tag v1", 1), ("--branch feature/old", 1), (&whole, 1), (&short, 1), ("", 2)] {
        machine.app("");
        machine.ken("app", &format!("mod add --git {url} {flags}")).output();
        let expected = format!("value: {value}\n");
        assert_eq!(machine.ken("app", "run --locked --offline").output(), expected, "{flags}");
        assert_eq!(machine.ken("", &format!("run --git {url} {flags}")).output(), expected, "{flags}");
    }
    assert!(machine.list("store").contains(&"lib_v1".to_owned()));
    for flags in ["--tag v9", "--branch v1", "--commit abcdef12"] {
        machine.ken("app", &format!("mod add --git {url} {flags}")).error("cannot-download");
    }
}

#[test]
fn a_branch_stays_at_its_commit_and_a_tag_may_not_move() {
    let (machine, url) = served("lib");
    machine.app(&format!("lib = {{ git = '{url}', branch = 'main' }}"));
    assert_eq!(machine.ken("app", "run").output(), "value: 2\n");
    machine.module("repos/lib", "3.0", "", "value = 3");
    machine.commit("repos/lib");
    machine.use_store("other");
    assert_eq!(machine.ken("app", "run --locked").output(), "value: 2\n");
    assert_eq!(machine.ken("", &format!("run --git {url} --branch main")).output(), "value: 3\n");
    assert_eq!(machine.ken("app", "run").output(), "value: 2\n");
    machine.ken("app", "mod update").output();
    assert_eq!(machine.ken("app", "run").output(), "value: 3\n");

    machine.ken("app", &format!("mod add --git {url} --tag v1")).output();
    // A change that KCL's sum does not see.
    machine.git("repos/lib", "checkout -q v1");
    machine.disk.write("repos/lib/z.git.k", "value = 666");
    machine.commit("repos/lib");
    machine.git("repos/lib", "tag -f v1");
    machine.use_store("third");
    assert_has(&machine.ken("app", "run").error("checksum-mismatch"), "does not have the commit");
}

#[test]
fn an_earlier_download_of_a_branch_stands_in_while_its_server_is_down() {
    let (machine, url) = served("lib");
    let run = format!("run --git {url} --branch main");
    assert_eq!(machine.ken("", &run).output(), "value: 2\n");
    machine.disk.write("repos/down", "");
    let during = machine.ken("", &run);
    assert_has(&during.stderr, "warning[");
    assert_eq!(during.output(), "value: 2\n");
    machine.use_store("empty");
    assert_has(&machine.ken("", &run).error("cannot-download"), "503");
}

#[test]
fn one_repository_holds_several_packages() {
    let machine = Machine::new("");
    for (folder, version) in [("a", "1.0"), ("b", "2.0")] {
        let needs = "base = { path = '../../base' }";
        let code = format!("import base\nvalue = base.value + '{version}'");
        machine.module(&format!("repo/{folder}/lib"), version, needs, &code);
    }
    machine.disk.write("repo/base/shared.txt", "value = 'v'");
    machine.disk.write("repo/.gitattributes", "shared.txt export-ignore");
    machine.disk.write("secret.k", "value = 'secret'");

    symlink("../base/shared.txt", machine.disk.path("repo/base/inside.k")).unwrap();
    symlink(machine.disk.path("secret.k"), machine.disk.path("repo/base/outside.k")).unwrap();
    machine.commit("repo");
    machine.app("");
    // As in a hook of the user's own repository.
    machine.set("GIT_DIR", "/nowhere");
    machine.ken("app", "mod add lib:2.0 --git ../repo").output();
    assert_eq!(machine.ken("app", "run").output(), "value: v2.0\n");
    assert_eq!(machine.list("store/repo/base"), ["inside.k", "shared.txt"]);
    machine.ken("app", "mod vendor").output();
    assert_eq!(machine.ken("app", "run -V").output(), "value: v2.0\n");
    assert_eq!(machine.ken("", "run lib:1.0 --git repo").output(), "value: v1.0\n");
    machine.ken("app", "mod add lib --git ../repo").error("missing-dependency");
    machine.ken("app", "mod add lib:1.0 --git ../repo").output();
    assert_has(&machine.disk.read("app/kcl.mod.lock"), "full_name = \"lib_1.0\"");
}

#[test]
fn a_password_in_a_url_is_used_and_shown_nowhere() {
    let (machine, url) = served("private");
    let git = machine.run("sh", "", "-c 'command -v git'").output();
    machine.disk.write("spy", format!("#!/bin/sh\necho \"$@\" >> ~/arguments\nexec {} \"$@\"\n", git.trim()));
    machine.run("install", "", "-D spy bin/git").output();
    machine
        .set("PATH", &format!("{}:{}", machine.disk.path("bin").display(), std::env::var("PATH").unwrap()));
    let with =
        |login: &str| machine.app(&format!("lib = {{ git = '{}', tag = 'v1' }}", url.replace("//", login)));
    with("//");
    machine.ken("app", "mod update").error("login-refused");
    with("//me:hunter2-wrong@");
    let mut shown =
        machine.ken("app", "mod update").error("login-refused") + &machine.ken("app", "run").stderr;
    with(&format!("//me:{}@", PASSWORD.replace(':', "%3A")));
    shown += &machine.ken("app", "run --locked").error("stale-lock");
    shown += &machine.ken("app", "mod pkg").error("cannot-publish");
    let run = machine.ken("app", "run");
    shown += &run.stderr;
    assert_eq!(run.output(), "value: 1\n");
    assert_has(&machine.disk.read("arguments"), " fetch ");
    for file in ["arguments", "app/kcl.mod.lock", "store/.ken/private_v1.index"] {
        shown += &machine.disk.read(file);
    }
    assert!(!shown.contains("hunter2"), "{shown}");
}

#[test]
fn no_address_or_reference_becomes_an_option_or_a_command() {
    let (machine, url) = served("lib");
    let touch = format!("touch {}", machine.disk.path("ran").display());
    for fields in [
        format!("git = 'ext::sh -c {touch}'"),
        format!("git = '--upload-pack={touch}'"),
        format!("git = '-oProxyCommand={touch}:x'"),
        format!("git = '{url}', tag = '--upload-pack=x'"),
        format!("git = '{url}', branch = 'main:refs/x'"),
        format!("git = '{url}', commit = '--all'"),
        format!("git = '{url}', tag = '../../../repos/lib'"),
    ] {
        machine.app(&format!("lib = {{ {fields} }}"));
        machine.ken("app", "mod update").error("bad-address");
    }
    assert!(!machine.disk.path("ran").exists());
}

#[test]
fn an_address_is_not_run_from_a_folder_that_only_has_its_name() {
    let (machine, url) = served("lib");
    machine.disk.write("store/lib_main/main.k", "value = 'from another repository'");
    assert_eq!(machine.ken("", &format!("run --git {url} --branch main")).output(), "value: 2\n");
}
