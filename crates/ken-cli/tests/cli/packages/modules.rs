//! `ken mod init`, `add`, `update`, `vendor`, `graph` and `metadata`.

use std::fs;

use ken_project::packages::Checksums;

use super::Machine;
use super::servers::Registry;
use crate::scratch::{KEN, Run, assert_has};

/// Each `lib` needs the `base` of its own version.
fn stocked() -> Option<(Registry, Machine)> {
    let registry = Registry::open()?;
    let machine = Machine::new(&registry.host);
    for version in ["1.9.0", "1.10.0"] {
        machine.publish("base", version, "", &format!("value = 'v{version}'"));
        machine.publish("lib", version, &format!("base = '{version}'"), "import base\nvalue = base.value");
    }
    Some((registry, machine))
}

#[test]
fn adding_keeps_comments_and_writes_the_lock_as_kcl_does() {
    let Some((registry, machine)) = stocked() else { return };
    let manifest =
        "# Ours.\n[package]\nname = \"app\" # short\nversion = \"0.1.0\"\n\n[dependencies]\n# Pinned.\n";
    machine.disk.write("app/kcl.mod", format!("{manifest}lib = \"1.9.0\" # why\n"));
    machine.disk.write("app/main.k", "import lib\nvalue = lib.value");
    machine.ken("app", "mod add lib").output();
    assert_eq!(machine.disk.read("app/kcl.mod"), format!("{manifest}lib = \"1.10.0\" # why\n"));
    let table = |name: &str| {
        let Checksums { sum, digest, .. } = Checksums::of(&machine.disk.path(name)).unwrap();
        format!(
            "  [dependencies.{name}]\n    name = \"{name}\"\n    full_name = \"{name}_1.10.0\"\n    \
             version = \"1.10.0\"\n    sum = \"{sum}\"\n    reg = \"{}\"\n    repo = \"team/{name}\"\n    \
             oci_tag = \"1.10.0\"\n    ken_digest = \"{digest}\"\n",
            registry.host
        )
    };
    assert_eq!(
        machine.disk.read("app/kcl.mod.lock"),
        format!("[dependencies]\n{}{}", table("base"), table("lib"))
    );
    assert_eq!(machine.ken("app", "mod graph").output(), "app@0.1.0 lib@1.10.0\nlib@1.10.0 base@1.10.0\n");
    let metadata: serde_json::Value =
        serde_json::from_str(&machine.ken("app", "mod metadata").output()).unwrap();
    assert_eq!(
        metadata["packages"]["base"]["manifest_path"],
        machine.disk.path("store/base_1.10.0").to_str().unwrap()
    );

    let files = || [machine.disk.read("app/kcl.mod"), machine.disk.read("app/kcl.mod.lock")];
    let before = files();
    for args in
        ["mod add lib:7", "mod add nothing", "mod add ./nowhere", "mod add .", "mod add lib --rename a.b"]
    {
        assert_eq!((machine.ken("app", args).code, files()), (Some(1), before.clone()), "{args}");
    }
}

#[test]
fn each_way_to_add_has_its_line() {
    let Some((registry, machine)) = stocked() else { return };
    let address = format!("oci://{}/team/base", registry.host);
    let oci = format!("base = {{ oci = \"{address}\", tag = \"1.9.0\", version = \"1.9.0\" }}");
    let ways = [
        ("base:1.9.0", "base = \"1.9.0\""),
        ("base --tag 1.9.0 --rename old", "old = { package = \"base\", version = \"1.9.0\" }"),
        (&format!("{address}:1.9.0"), &oci),
        (&format!("--oci {address} --tag 1.9.0"), &oci),
        (
            "--oci team/base --tag 1.9.0",
            "base = { repo = \"team/base\", tag = \"1.9.0\", version = \"1.9.0\" }",
        ),
        ("../base", "base = { path = \"../base\", version = \"1.10.0\" }"),
        ("--path ../base --rename b", "b = { path = \"../base\", package = \"base\", version = \"1.10.0\" }"),
    ];
    for (index, (args, line)) in ways.into_iter().enumerate() {
        let (app, name) = (format!("app{index}"), line.split(' ').next().unwrap());
        machine.ken("", &format!("mod init {app}")).output();
        machine.ken(&app, &format!("mod add {args}")).output();
        assert_has(&machine.disk.read(&format!("{app}/kcl.mod")), &format!("\n\n[dependencies]\n{line}\n"));
        machine.disk.write(&format!("{app}/main.k"), format!("import {name}\nvalue = {name}.value"));
        let version = if line.contains("path") { "1.10.0" } else { "1.9.0" };
        assert_eq!(machine.ken(&app, "run --locked --offline").output(), format!("value: v{version}\n"));
    }
}

#[test]
fn additions_at_the_same_time_are_all_kept() {
    let Some((_registry, machine)) = stocked() else { return };
    machine.ken("app", "mod init").output();
    let add = |name| machine.command(KEN, "app", &format!("mod add base --rename {name}")).spawn().unwrap();
    for child in ["a", "b", "c"].map(add) {
        Run::from(child.wait_with_output().unwrap()).output();
    }
    assert_eq!(machine.ken("app", "mod graph --locked").output().lines().count(), 3);
}

#[test]
fn an_open_version_stays_until_it_is_updated() {
    let Some((_registry, machine)) = stocked() else { return };
    machine.app("lib = '*'");
    assert_eq!(machine.ken("app", "run").output(), "value: v1.10.0\n");
    machine.publish("lib", "2.0.0", "", "value = 'two'");
    machine.use_store("other");
    assert_eq!(machine.ken("app", "run --locked").output(), "value: v1.10.0\n");
    assert_has(
        &machine.ken("app", "mod update").stderr,
        "changed lib 1.10.0 to 2.0.0\nremoved base 1.10.0\n",
    );
    assert_eq!(machine.ken("app", "run --locked").output(), "value: two\n");
}

#[test]
fn a_stale_lock_is_refused_when_asked_and_otherwise_gives_way() {
    let Some((_registry, machine)) = stocked() else { return };
    machine.app("lib = '1.9.0'");
    machine.ken("app", "mod update").output();
    let lock = machine.disk.read("app/kcl.mod.lock");
    for (dependencies, why) in [
        ("lib = '1.10.0'", "it pins another `lib`"),
        ("lib = { path = '../lib' }", "it pins another `lib`"),
        ("lib = '1.9.0'\nmore = { path = '../base' }", "it lacks `more`"),
        ("base = '1.9.0'", "nothing needs `lib`"),
    ] {
        machine.app(dependencies);
        for args in ["run --locked", "mod update --locked"] {
            assert_has(&machine.ken("app", args).error("stale-lock"), why);
        }
    }
    assert_eq!(machine.disk.read("app/kcl.mod.lock"), lock);
    machine.app("lib = '1.10.0'");
    for args in ["run", "run --locked"] {
        assert_eq!(machine.ken("app", args).output(), "value: v1.10.0\n");
    }
    machine.app("lib = '1.10.0'\nbase = '1.9.0'");
    assert_eq!(machine.ken("app", "run").output(), "value: v1.9.0\n");
}

#[test]
fn the_lock_chooses_between_equally_near_versions() {
    let Some((_registry, machine)) = stocked() else { return };
    machine.module("old", "1", "base = '1.9.0'", "");
    machine.app("old = { path = '../old' }\nlib = { path = '../lib' }");
    assert_eq!(machine.ken("app", "run").output(), "value: v1.9.0\n");
    machine.disk.write("app/kcl.mod.lock", "[dependencies.base]\nversion = '1.10.0'");
    machine.ken("app", "mod update").output();
    assert_eq!(machine.ken("app", "run --locked").output(), "value: v1.10.0\n");
}

#[test]
fn update_repairs_the_store_and_distrusts_what_it_cannot_verify() {
    let Some((_registry, machine)) = stocked() else { return };
    machine.app("lib = '1.9.0'");
    machine.disk.write("store/base_1.9.0/main.k", "value = 'from another registry'");
    machine.ken("app", "mod update").output();
    assert_eq!(machine.ken("app", "run").output(), "value: v1.9.0\n");
    machine.disk.write("store/lib_1.9.0/main.k", "value = 'edited'");
    machine.ken("app", "mod update --offline").error("checksum-mismatch");
    machine.ken("app", "mod update").output();
    assert_eq!(machine.ken("app", "run").output(), "value: v1.9.0\n");
}

#[test]
fn a_vendored_module_needs_no_store_and_stays_in_step() {
    let Some((_registry, machine)) = stocked() else { return };
    machine.app("lib = '1.9.0'");
    machine.disk.write("app/vendor/golang.org/x.go", "");
    machine.ken("app", "mod vendor").output();
    assert_eq!(machine.list("app/vendor"), ["base_1.9.0", "golang.org", "lib_1.9.0"]);
    fs::remove_dir_all(machine.disk.path("store")).unwrap();
    assert_eq!(machine.ken("app", "run -V --locked").output(), "value: v1.9.0\n");
    machine.ken("app", "mod update --locked --offline").output();

    machine.disk.write("app/vendor/base_1.9.0/main.k", "value = 'edited'");
    machine.ken("app", "mod update --locked").error("checksum-mismatch");
    machine.ken("app", "mod vendor").output();
    assert_eq!(machine.ken("app", "run -V").output(), "value: v1.9.0\n");
    machine.ken("app", "mod add lib:1.10.0").output();
    assert_eq!(machine.list("app/vendor"), ["base_1.10.0", "golang.org", "lib_1.10.0"]);
}

#[test]
fn a_version_picks_a_package_within_a_folder_only_if_the_folder_is_another() {
    let machine = Machine::new("");
    machine.module("lib", "2", "", "value = 'top'");
    machine.module("lib/old/lib", "1", "", "value = 'inner'");
    machine.app("lib = { path = '../lib', version = '1' }");
    assert_eq!(machine.ken("app", "run").output(), "value: top\n");
    fs::remove_file(machine.disk.path("lib/kcl.mod")).unwrap();
    assert_eq!(machine.ken("app", "run").output(), "value: inner\n");
}

#[test]
fn a_misspelt_source_is_not_taken_for_the_default_registry() {
    let machine = Machine::new("");
    machine.app("lib = { gti = 'https://me:hunter2@example.com/lib', tag = 'v1' }");
    let error = machine.ken("app", "run --offline").error("bad-manifest");
    assert!(error.contains("did you mean `git`") && !error.contains("hunter2"), "{error}");
}

#[test]
fn a_misspelt_version_is_not_taken_for_the_newest() {
    let machine = Machine::new("");
    for dependency in ["git = '../lib', rev = 'abcdef1'", "oci = 'oci://localhost/lib', commit = 'abcdef1'"] {
        machine.app(&format!("lib = {{ {dependency} }}"));
        assert_has(&machine.ken("app", "run --offline").error("bad-manifest"), "`lib` names no version");
    }
    machine.module("lib", "1.0", "", "value = 1");
    machine.app("");
    assert_has(
        &machine.ken("app", "mod add lib:9.9 --path ../lib").error("missing-dependency"),
        "of version 9.9",
    );
    machine.ken("app", "mod add lib:1.0 --path ../lib").output();
}

#[test]
fn an_alias_is_vendored_apart_from_the_package_of_its_name() {
    let Some((registry, machine)) = stocked() else { return };
    machine.set("KPM_REPO", "others");
    machine.publish("base", "1.9.0", "", "value = 'theirs'");
    let at = |owner| format!("oci = 'oci://{}/{owner}/base', tag = '1.9.0'", registry.host);
    let dependencies =
        format!("base = {{ {} }}\nfork = {{ {}, package = 'base' }}", at("team"), at("others"));
    machine.module("app", "1", &dependencies, "import base\nimport fork\nboth = base.value + fork.value");
    for _ in 0..2 {
        machine.ken("app", "mod vendor").output();
        assert_eq!(machine.ken("app", "run -V --locked").output(), "both: v1.9.0theirs\n");
    }
}

#[test]
fn a_new_tag_is_not_served_from_the_old_vendored_copy() {
    let Some((registry, machine)) = stocked() else { return };
    let at = |tag| {
        format!("lib = {{ oci = 'oci://{}/team/lib', tag = '{tag}', version = '1.9.0' }}", registry.host)
    };
    machine.app(&at("1.9.0"));
    machine.ken("app", "mod vendor").output();
    machine.app(&at("1.10.0"));
    machine.ken("app", "mod update --offline").error("missing-dependency");
    assert_eq!(machine.ken("app", "run").output(), "value: v1.10.0\n");
}

#[test]
fn a_lock_without_a_source_or_a_sum_verifies_nothing() {
    let Some((registry, machine)) = stocked() else { return };
    machine.app("lib = { path = '../lib' }");
    machine.ken("app", "mod update").output();
    machine.app(&format!("lib = {{ oci = 'oci://{}/team/lib', tag = '1.10.0' }}", registry.host));
    assert_has(&machine.ken("app", "run --locked").error("stale-lock"), "it pins another `lib`");

    machine.ken("app", "mod vendor").output();
    let lock = machine.disk.read("app/kcl.mod.lock");
    let without_sums: Vec<_> = lock.lines().filter(|line| !line.contains("sum =")).collect();
    machine.disk.write("app/kcl.mod.lock", without_sums.join("\n"));
    assert_has(&machine.ken("app", "mod update --locked --offline").error("stale-lock"), "it has no sum");
}

#[test]
fn update_verifies_the_copy_that_a_run_takes() {
    let Some((_registry, machine)) = stocked() else { return };
    machine.app("lib = '1.9.0'");
    machine.use_store(".kcl/kpm");
    machine.ken("app", "mod update").output();
    machine.set("KCL_PKG_PATH", "");
    machine.set("HOME", machine.disk.path("").to_str().unwrap());
    machine.disk.write(".local/share/kcl/modules/base_1.9.0/main.k", "value = 'wrong'");
    assert_eq!(machine.ken("app", "run").output(), "value: wrong\n");
    machine.ken("app", "mod update").output();
    assert_eq!(machine.ken("app", "run --locked").output(), "value: v1.9.0\n");
}
