//! `ken render --output-dir`.

use std::collections::BTreeMap;
use std::fs;

use super::{checkout, documents, edit, program};
use crate::scratch::{Scratch, assert_has};

const RENDER: &str = "render clusters/... --output-dir out";

fn rendered() -> Scratch {
    let scratch = checkout(&[
        ("clusters/north/main.k", &program("a", "{size = 'small'}")),
        ("clusters/south/main.k", &program("b", "{size = 'small'}")),
    ]);
    scratch.ken(RENDER).output();
    scratch
}

/// The files below `folder`, with their texts.
fn files(scratch: &Scratch, folder: &str) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(scratch.path(folder)).unwrap().map(Result::unwrap) {
        let name = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            found.extend(files(scratch, &name));
        } else {
            found.insert(name.clone(), scratch.read(&name));
        }
    }
    found
}

#[test]
fn the_files_hold_what_a_render_prints() {
    let scratch = rendered();
    let files = files(&scratch, "out");
    let names = ["out/clusters/north/configmap_a.yaml", "out/clusters/south/configmap_b.yaml"];
    assert_eq!(files.keys().collect::<Vec<_>>(), names);
    let written: Vec<_> = files.values().flat_map(|text| documents(text)).collect();
    assert_eq!(written, documents(&scratch.ken("render clusters/...").output()));
}

#[test]
fn only_its_own_files_are_removed() {
    let scratch = rendered();
    scratch.write("out/clusters/north/notes.yaml", "by: hand\n");
    scratch.write("out/clusters/north/copy.yaml", scratch.read("out/clusters/north/configmap_a.yaml"));
    fs::remove_dir_all(scratch.path("clusters/north")).unwrap();
    scratch.ken(RENDER).output();
    let left = [
        "out/clusters/north/copy.yaml",
        "out/clusters/north/notes.yaml",
        "out/clusters/south/configmap_b.yaml",
    ];
    assert_eq!(files(&scratch, "out").keys().collect::<Vec<_>>(), left);
}

#[test]
fn the_files_of_targets_that_were_not_asked_for_stay() {
    let scratch = rendered();
    let before = files(&scratch, "out");
    scratch.ken("render clusters/north/... --output-dir out").output();
    assert_eq!(files(&scratch, "out"), before);
}

#[test]
fn nothing_changes_if_a_target_fails_or_a_file_is_in_the_way() {
    let scratch = rendered();
    scratch.write("out/clusters/south/configmap_c.yaml", "by: hand\n");
    let before = files(&scratch, "out");
    edit(&scratch, "clusters/north/main.k", "small", "large");
    for (broken, code) in
        [(program("b", "{size = 7}"), "wrong-field-type"), (program("c", "{}"), "cannot-write")]
    {
        scratch.write("clusters/south/main.k", broken);
        scratch.ken(RENDER).error(code);
        assert_eq!(files(&scratch, "out"), before);
    }
}

#[test]
fn check_names_each_stale_file_and_writes_none() {
    let scratch = rendered();
    let check = || scratch.ken(&format!("{RENDER} --check"));
    let file = "out/clusters/north/configmap_a.yaml";
    scratch.write(file, scratch.read(file).replace('\n', "\r\n"));
    check().output();
    let before = files(&scratch, "out");
    edit(&scratch, "clusters/north/main.k", "small", "large");
    scratch.write("clusters/south/main.k", program("c", "{}"));
    let errors = check().error("stale-output");
    for line in
        ["configmap_a.yaml differs", "configmap_b.yaml is no longer rendered", "configmap_c.yaml is missing"]
    {
        assert_has(&errors, line);
    }
    assert_eq!(files(&scratch, "out"), before);
}

#[test]
fn a_name_cannot_lead_out_of_the_folder_or_meet_another() {
    let roles = "items = [{apiVersion = 'rbac.authorization.k8s.io/v1', kind = 'ClusterRole', metadata.name = role} \
                 for role in ['system:Web', 'system:web', '..x', 'n' * 250]]\n";
    let scratch = Scratch::new(&[("main.k", roles)]);
    scratch.ken("render --output-dir out").output();
    let mut names: Vec<_> = files(&scratch, "out").into_keys().map(|name| name.to_lowercase()).collect();
    names.dedup();
    assert_eq!(names.len(), 4);
    assert!(
        names.iter().all(|name| name.starts_with("out/clusterrole_") && !name.contains(':')),
        "{names:?}"
    );
}
