use std::process::Command;

use ken::Validator;
use ken_host::side::{Contents, Side};
use ken_host::{Messages, Revision};
use serde_json::json;

use crate::{Folder, account, invocation};

fn names(contents: &Contents) -> Vec<&str> {
    contents.objects.items.iter().map(|object| object.identity().name).collect()
}

#[test]
fn only_the_new_side_is_validated() {
    let folder = Folder::new(&[("main.k", &account("'Not A Name'"))]);
    let host = folder.host("");
    let request = host.request(&Default::default()).unwrap();
    let objects = |side: Side| side.contents(&host, &request, Validator::default(), &mut Messages::default());
    assert_eq!(names(&objects(Side::Old("before")).unwrap()), ["Not A Name"]);
    assert!(objects(Side::New).is_err());
}

#[test]
fn a_revision_gives_what_was_committed() {
    let folder = Folder::new(&[
        ("code/main.k", &account("'old'")),
        ("yaml/a.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: plain}}"),
        ("yaml/kustomization.yaml", "resources: [a.yaml]"),
    ]);
    let commit =
        "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm first";
    assert!(Command::new("sh").args(["-c", commit]).current_dir(folder.0.path()).status().unwrap().success());
    folder.write("code/main.k", &account("'new'"));
    folder.write("added/main.k", &account("'added'"));

    let host = folder.host("");
    for (entry, expected) in [("code", &["old"][..]), ("yaml", &["plain"]), ("added", &[])] {
        let request = host.request(&invocation(json!({"entries": [entry]}))).unwrap();
        let revision = Revision::check_out("HEAD", &request).unwrap();
        let objects =
            revision.contents(&host, &request, Validator::default(), &mut Messages::default()).unwrap();
        assert_eq!(names(&objects), expected);
    }
}

#[test]
fn a_change_to_a_kustomization_is_refused_unless_the_files_show_it() {
    let space = |name: &str| format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}");
    for (files, kustomization, is_refused) in [
        (&["a", "b"][..], "# Both.\r\nresources: [b.yaml, a.yaml]", false),
        (&["a"], "resources: [a.yaml]", false),
        (&["a", "b", "c"], "resources: [a.yaml, b.yaml, ./c.yaml]", false),
        (&["a", "b"], "resources: [a.yaml]", true),
        (&["a", "b"], "resources: [a.yaml, b.yaml, ../base]", true),
        (&["a", "b"], "{resources: [a.yaml, b.yaml], namePrefix: new-}", true),
    ] {
        let folder = Folder::new(&[
            ("old/app/a.yaml", &space("a")),
            ("old/app/b.yaml", &space("b")),
            ("old/app/kustomization.yaml", "resources: [a.yaml, b.yaml]"),
            ("new/app/kustomization.yaml", kustomization),
            ("new/added/kustomization.yaml", "resources: []"),
        ]);
        files.iter().for_each(|name| folder.write(&format!("new/app/{name}.yaml"), &space(name)));
        let host = folder.host("");
        let [old, new] = [(Side::Old("old"), "old"), (Side::New, "./new/")].map(|(side, entry)| {
            let request = host.request(&invocation(json!({"entries": [entry]}))).unwrap();
            side.contents(&host, &request, Validator::default(), &mut Messages::default()).unwrap()
        });
        assert_eq!(old.paired_with(new).is_err(), is_refused, "{kustomization}");
    }
}
