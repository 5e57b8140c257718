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
