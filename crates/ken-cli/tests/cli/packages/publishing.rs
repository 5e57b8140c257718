//! `ken mod pkg`, `push` and `pull`, with `oras` on the other side.

use std::fs;
use std::os::unix::fs::symlink;

use super::servers::Registry;
use super::{Machine, has};
use crate::scratch::assert_has;

#[test]
fn oras_pulls_what_ken_pushed() {
    let Some(registry) = Registry::open().filter(|_| has("oras")) else { return };
    let machine = Machine::new(&registry.host);
    machine.module("lib", "1.0.0", "", "value = 1");
    machine.disk.write("lib/deep/er/file.k", "a = 1");
    let place = machine.ken("lib", "mod push").output();
    let place = place.trim().strip_prefix("oci://").unwrap();
    assert_has(place, "/team/lib:1.0.0@sha256:");
    machine.run("oras", "pulled", &format!("pull --plain-http {place}")).output();
    machine.run("tar", "pulled", "-xf lib_1.0.0.tar").output();
    assert_eq!(machine.disk.read("pulled/deep/er/file.k"), "a = 1");

    let manifest = machine.run("oras", "", &format!("manifest fetch --plain-http {place}")).output();
    let manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap();
    assert_eq!(manifest["layers"][0]["mediaType"], "application/vnd.oci.image.layer.v1.tar+gzip");
    assert_eq!(manifest["annotations"]["org.kcllang.package.name"], "lib");
    let sum = ken_packages::sum(&machine.disk.path("pulled")).unwrap();
    assert_eq!(manifest["annotations"]["org.kcllang.package.sum"], sum.as_str());
    assert_eq!(machine.ken("", &format!("run oci://{place}")).output(), "value: 1\n");

    assert_has(&machine.ken("lib", "mod push").error("cannot-publish"), "already");
    assert_has(&machine.ken("pulled", "mod push --force --tar_path lib_1.0.0.tar").output(), place);
    let folder = machine.ken("", "mod pull lib:1.0.0 out").output();
    assert_eq!(folder, format!("out/oci/{}/team/lib/1.0.0\n", registry.host));
    assert_eq!(machine.list(folder.trim()), ["deep", "kcl.mod", "main.k"]);
    machine.ken("", "mod pull lib:1.0.0 out").error("cannot-write");
}

#[test]
fn ken_pulls_what_oras_pushed_unless_it_is_hostile() {
    let Some(registry) = Registry::open().filter(|_| has("oras")) else { return };
    let machine = Machine::new(&registry.host);
    machine.disk.write("lib/main.k", "value = 1");
    machine.disk.write("lib/unsummed.tar.k", "value = 2");
    let run_with = |tag: &str, tar: &str| {
        machine.run("tar", "lib", &format!("-czPf lib.tgz {tar}")).output();
        machine
            .run("oras", "lib", &format!("push --plain-http {}/team/lib:{tag} lib.tgz", registry.host))
            .output();
        machine.app(&format!("lib = '{tag}'"));
        machine.ken("app", "run")
    };
    assert_eq!(run_with("1", "./main.k").output(), "value: 1\n");
    assert_has(&run_with("2", "--transform s,^,../../../, main.k").error("bad-archive"), "leads outside");
    assert_has(&run_with("3", "main.k unsummed.tar.k").error("bad-archive"), "no sum covers");
    assert_eq!(machine.list("store"), ["lib_1"]);
}

#[test]
fn a_package_holds_what_kcl_mod_says_and_always_the_same_bytes() {
    let machine = Machine::new("");
    let manifest = "[package]\nname = 'lib'\nversion = '1'\nexclude = ['notes/', '**/*_test.k']\n";
    machine.disk.write("lib/kcl.mod", manifest);
    for name in ["a.k", "a_test.k", "b/c.k", "b/c_test.k", "notes/x.md", ".git/config", ".gitignore"] {
        machine.disk.write(&format!("lib/{name}"), name);
    }
    symlink("a.k", machine.disk.path("lib/link.k")).unwrap();
    let pack = || {
        machine.ken("lib", "mod pkg").output();
        (
            machine.run("tar", "lib", "-tf lib_1.tar").output(),
            fs::read(machine.disk.path("lib/lib_1.tar")).unwrap(),
        )
    };
    let first = pack();
    assert_eq!(first.0, "a.k\nb\nb/c.k\nkcl.mod\nlink.k\n");
    machine.run("touch", "lib", "-d 2001-01-01 a.k").output();
    assert_eq!(pack(), first);

    machine.disk.write("secret", "");
    symlink("../secret", machine.disk.path("lib/leak")).unwrap();
    assert_has(&machine.ken("lib", "mod pkg").error("cannot-publish"), "leak");
    machine.disk.write("lib/kcl.mod", format!("{manifest}include = ['b']"));
    assert_eq!(pack().0, "b\nb/c.k\nkcl.mod\n");
}

/// Packs the module in `folder`. Gives the names of the files in the package, and what ken said.
fn packed(machine: &Machine, folder: &str, flags: &str) -> (Vec<String>, String) {
    let run = machine.ken(folder, &format!("mod pkg {flags} --target {:?}", machine.disk.path("out")));
    let said = run.stderr.clone();
    let listed = machine.run("tar", "", &format!("-tvf {}", run.output())).output();
    let files = listed.lines().filter(|line| line.starts_with('-'));
    (files.map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect(), said)
}

#[test]
fn what_git_ignores_is_left_out() {
    let machine = Machine::new("");
    machine.module("top/lib", "1", "", "value = 1");
    machine.disk.write("top/.gitignore", ".env\n*.log\n");
    machine.disk.write("top/lib/deep/.gitignore", "/local.k\r\n!kept.log\r\n");
    for name in [".env", "gone.k", "tracked.log", "deep/.env", "deep/local.k", "deep/kept.log", "deep/x.log"]
    {
        machine.disk.write(&format!("top/lib/{name}"), "");
    }
    machine.commit("top");
    machine.git("top", "add --force lib/tracked.log");
    fs::remove_file(machine.disk.path("top/lib/gone.k")).unwrap();
    machine.disk.write("top/lib/new.k", "");
    for (name, content) in [(".gitignore", "key"), ("key", ""), ("a.k", "")] {
        machine.disk.write(&format!("top/lib/nested/{name}"), content);
    }
    machine.commit("top/lib/nested");
    let (files, said) = packed(&machine, "top/lib", "");
    assert_eq!(files, ["deep/kept.log", "kcl.mod", "main.k", "nested/a.k", "new.k", "tracked.log"]);
    assert_has(&said, "because git ignores it: deep/local.k\n");

    machine.disk.write("top/.git/index", "damaged");
    assert_has(&machine.ken("top/lib", "mod pkg").error("cannot-publish"), "which files git ignores");
}

#[test]
fn a_module_that_no_repository_tracks_follows_its_own_rules() {
    let machine = Machine::new("");
    machine.module("top/dist/lib", "1", "", "value = 1");
    machine.disk.write("top/dist/lib/.gitignore", ".env");
    machine.disk.write("top/dist/lib/.env", "");
    assert_eq!(packed(&machine, "top/dist/lib", "").0, ["kcl.mod", "main.k"]);
    machine.disk.write("top/.gitignore", "dist");
    machine.commit("top");
    let (files, said) = packed(&machine, "top/dist/lib", "");
    assert_eq!(files, ["kcl.mod", "main.k"]);
    assert_has(&said, "git ignores the whole module");
}

#[test]
fn a_file_that_no_sum_covers_is_packed_or_named() {
    let machine = Machine::new("");
    machine.module("lib", "1", "", "value = 1");
    for name in
        ["a.target.json", "on.github/x.yaml", "seed.tar.gz", ".git-credentials", "lib_0.9.tar", ".github/ci"]
    {
        machine.disk.write(&format!("lib/{name}"), "");
    }
    let (files, said) = packed(&machine, "lib", "");
    assert_eq!(files, ["a.target.json", "kcl.mod", "main.k", "on.github/x.yaml"]);
    assert_has(&said, ": .git-credentials, seed.tar.gz\n");
    machine.disk.write("lib/on.github/x.k", "");
    assert_has(&machine.ken("lib", "mod pkg").error("cannot-publish"), "on.github/x.k");
}

#[test]
fn a_vendored_package_is_packed_whole() {
    let Some(registry) = Registry::open() else { return };
    let machine = Machine::new(&registry.host);
    machine.disk.write("lib/notes.md", "Part of the sum.");
    machine.publish("lib", "1.0", "", "value = 1");
    machine.app("lib = '1.0'");
    let manifest = machine.disk.read("app/kcl.mod").replace("[package]", "[package]\nexclude = ['**/*.md']");
    machine.disk.write("app/kcl.mod", manifest);
    machine.disk.write("app/.gitignore", "vendor");
    machine.commit("app");
    let with_vendor = packed(&machine, "app", "--vendor").0;
    assert_eq!(machine.ken("", "run -V out/app_0.1.0.tar").output(), "value: 1\n");
    assert_eq!(packed(&machine, "app", "").0, ["kcl.mod", "kcl.mod.lock", "main.k"]);
    machine.disk.write("app/.gitignore", "");
    assert_eq!(packed(&machine, "app", "").0, with_vendor);
}
