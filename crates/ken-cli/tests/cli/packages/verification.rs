//! Copies in `vendor` and in the store are held to the lock.

use std::fs;
use std::os::unix::fs::symlink;

use super::servers::Registry;
use super::{Machine, has};
use crate::scratch::assert_has;

const VENDORED: &str = "app/vendor/lib_1.0.0";

/// A machine whose `app` has vendored and locked `lib`.
fn vendored() -> Option<(Registry, Machine)> {
    let registry = Registry::open()?;
    let machine = Machine::new(&registry.host);
    machine.disk.write("lib/a.target.json", "{}");
    machine.disk.write("lib/more.k", "other = 1\n");
    machine.publish("lib", "1.0.0", "", "value = 'genuine'\n");
    machine.app("lib = '1.0.0'");
    machine.ken("app", "mod vendor").output();
    Some((registry, machine))
}

/// Leaves the lock as `kcl` would write it, and gives it.
fn drop_digests(machine: &Machine) -> String {
    let lock = machine.disk.read("app/kcl.mod.lock");
    let lock: String = lock.split_inclusive('\n').filter(|line| !line.contains("ken_digest")).collect();
    machine.disk.write("app/kcl.mod.lock", &lock);
    lock
}

#[test]
fn every_command_refuses_a_changed_vendored_package() {
    let Some((_registry, machine)) = vendored() else { return };
    machine.disk.write("app/main_test.k", "test_nothing = lambda {\n    assert value\n}");
    machine.disk.write(&format!("{VENDORED}/main.k"), "value = 'edited'");
    for args in ["run", "run -V", "run --locked --offline", "render", "check", "mod graph"] {
        assert_has(&machine.ken("app", args).error("checksum-mismatch"), "restores vendor/lib_1.0.0");
    }
    assert_has(&machine.ken("app", "test").stdout, "error[checksum-mismatch]");
    drop_digests(&machine);
    machine.ken("app", "run").error("checksum-mismatch");
    machine.ken("app", "mod vendor").output();
    assert_eq!(machine.ken("app", "run -V").output(), "value: genuine\n");
}

#[test]
fn the_digest_sees_what_the_sum_does_not() {
    let Some((_registry, machine)) = vendored() else { return };
    let file = |name: &str| machine.disk.path(&format!("{VENDORED}/{name}"));
    let sum = ken_packages::sum(&file("")).unwrap();
    let changes: [&dyn Fn(); 5] = [
        &|| fs::rename(file("more.k"), file("more.txt")).unwrap(),
        &|| fs::write(file("empty.k"), "").unwrap(),
        &|| fs::write(file("a.target.json"), "[]").unwrap(),
        &|| symlink("..", file("up")).unwrap(),
        &|| {
            fs::write(file("main.k"), "value = 'genuine'").unwrap();
            fs::write(file("more.k"), "\nother = 1\n").unwrap();
        },
    ];
    for change in changes {
        change();
        assert_eq!(ken_packages::sum(&file("")).unwrap(), sum);
        machine.ken("app", "run").error("checksum-mismatch");
        machine.ken("app", "mod vendor").output();
    }
    fs::write(file(".gitignore"), "").unwrap();
    assert_eq!(machine.ken("app", "run").output(), "value: genuine\n");

    drop_digests(&machine);
    fs::write(file("z.tar.k"), "value = 'added'").unwrap();
    machine.ken("app", "run").error("checksum-mismatch");
}

#[test]
fn a_download_with_other_names_is_refused_by_the_digest() {
    let Some((_registry, machine)) = vendored() else { return };
    fs::remove_dir_all(machine.disk.path("app/vendor")).unwrap();
    fs::rename(machine.disk.path("lib/more.k"), machine.disk.path("lib/more.txt")).unwrap();
    machine.ken("lib", "mod push --force").output();
    machine.use_store("other");
    assert_has(&machine.ken("app", "run").error("checksum-mismatch"), "does not have the digest");
}

#[test]
fn an_older_lock_and_store_are_left_alone_until_an_update() {
    let Some((_registry, machine)) = vendored() else { return };
    let whole = machine.disk.read("app/kcl.mod.lock");
    let older = drop_digests(&machine);
    let index = machine.disk.read("store/.ken/lib_1.0.0.index");
    let four_fields: Vec<_> = index.split('\t').take(4).collect();
    machine.disk.write("store/.ken/lib_1.0.0.index", four_fields.join("\t") + "\n");

    // The update must not take this name into the digest.
    machine.disk.write(&format!("{VENDORED}/empty.k"), "");
    assert_eq!(machine.ken("app", "run --locked --offline").output(), "value: genuine\n");
    fs::rename(machine.disk.path("app/vendor"), machine.disk.path("aside")).unwrap();
    assert_eq!(machine.ken("app", "run --locked --offline").output(), "value: genuine\n");
    machine.use_store("other");
    machine.ken("app", "run").output();
    assert_eq!(machine.disk.read("app/kcl.mod.lock"), older);

    fs::rename(machine.disk.path("aside"), machine.disk.path("app/vendor")).unwrap();
    machine.use_store("store");
    machine.ken("app", "mod update").output();
    assert_eq!(machine.disk.read("app/kcl.mod.lock"), whole);
    assert_eq!(machine.ken("app", "run -V").output(), "value: genuine\n");
}

#[test]
fn the_store_is_verified_when_the_lock_is_required() {
    let Some((_registry, machine)) = vendored() else { return };
    fs::remove_dir_all(machine.disk.path("app/vendor")).unwrap();
    machine.disk.write("store/lib_1.0.0/main.k", "value = 'edited'");
    for args in ["run --locked", "run --locked --offline"] {
        assert_has(&machine.ken("app", args).error("checksum-mismatch"), "`ken mod update` replaces");
    }

    // A folder that `kcl` left may be from another registry, so ken gets a copy of its own.
    machine.use_store("kcl");
    machine.module("kcl/lib_1.0.0", "1.0.0", "", "value = 'another'");
    machine.ken("app", "run --locked --offline").error("checksum-mismatch");
    assert_eq!(machine.ken("app", "run --locked").output(), "value: genuine\n");
}

#[test]
fn an_old_revision_is_not_rendered_with_the_new_vendored_copy() {
    let machine = Machine::new("");
    machine.module("lib", "1", "", "value = 'old'");
    machine.commit("lib");
    let dependency =
        format!("lib = {{ git = 'file://{}', branch = 'main' }}", machine.disk.path("lib").display());
    let object =
        "import lib\no = {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a', data.v = lib.value}";
    machine.module("app", "1", &dependency, object);
    machine.disk.write("app/.gitignore", "vendor\n");
    machine.ken("app", "mod vendor").output();
    machine.commit("app");
    machine.module("lib", "1", "", "value = 'new'");
    machine.commit("lib");
    machine.ken("app", "mod update --within ../lib").output();
    let diff = machine.ken("app", "diff --base HEAD --within ../lib");
    assert!(diff.stdout.contains("old") && diff.stdout.contains("new"), "{}{}", diff.stdout, diff.stderr);
}

/// Publishes `lib` as `kcl` does: with a sum that covers more than the archive holds.
fn push_with_sum(machine: &Machine, registry: &Registry, sum: &str) {
    machine.run("tar", "lib", "-cf lib.tar kcl.mod main.k").output();
    let place = format!("{}/team/lib:1.0.0", registry.host);
    machine
        .run("oras", "lib", &format!("push --plain-http -a org.kcllang.package.sum={sum} {place} lib.tar"))
        .output();
}

#[test]
fn the_published_sum_of_a_package_with_exclude_is_accepted() {
    let Some(registry) = Registry::open().filter(|_| has("oras")) else { return };
    let machine = Machine::new(&registry.host);
    machine.disk.write("lib/kcl.mod", "[package]\nname = 'lib'\nversion = '1.0.0'\nexclude = ['notes.md']\n");
    machine.disk.write("lib/main.k", "value = 'genuine'");
    machine.disk.write("lib/notes.md", "Not published.");
    let sum = ken_packages::sum(&machine.disk.path("lib")).unwrap();
    push_with_sum(&machine, &registry, &sum);
    machine.app("lib = '1.0.0'");
    let lock = |sum: &str| {
        machine
            .disk
            .write("app/kcl.mod.lock", format!("[dependencies.lib]\nversion = '1.0.0'\nsum = '{sum}'\n"));
    };
    lock("another");
    machine.ken("app", "run --locked").error("checksum-mismatch");
    lock(&sum);
    for args in ["run --locked", "run --locked --offline", "run"] {
        assert_eq!(machine.ken("app", args).output(), "value: genuine\n");
    }

    // Without a digest, a vendored copy is compared with ken's own download.
    machine.ken("app", "mod vendor --locked").output();
    assert_eq!(machine.ken("app", "run --offline").output(), "value: genuine\n");
    assert_has(&machine.ken("app", "run -V").error("checksum-mismatch"), "only its registry can tell");
    machine.disk.write(&format!("{VENDORED}/main.k"), "value = 'edited'");
    assert_has(&machine.ken("app", "run").error("checksum-mismatch"), "have changed");
    machine.ken("app", "mod update").output();
    assert_has(&machine.disk.read("app/kcl.mod.lock"), &sum);
    assert_eq!(machine.ken("app", "run -V").output(), "value: genuine\n");

    fs::remove_dir_all(machine.disk.path("app/vendor")).unwrap();
    machine.disk.write("lib/main.k", "value = 'altered'");
    push_with_sum(&machine, &registry, &sum);
    machine.use_store("other");
    machine.ken("app", "run").error("checksum-mismatch");

    // Only `include` and `exclude` explain a sum that the files do not have.
    lock(&sum);
    machine.module("lib", "1.0.0", "", "value = 'altered'");
    push_with_sum(&machine, &registry, &sum);
    machine.ken("app", "run").error("checksum-mismatch");
}
