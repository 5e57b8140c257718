use std::process::Command;

use ken::Validator;
use ken_host::side::Side;
use ken_host::{Messages, Revision};
use ken_review::Objects;
use serde_json::json;

use crate::{Folder, account, invocation};

fn names(objects: &Objects) -> Vec<&str> {
    objects.items.iter().map(|object| object.identity().name).collect()
}

#[test]
fn only_the_new_side_is_validated() {
    let folder = Folder::new(&[("main.k", &account("'Not A Name'"))]);
    let host = folder.host("");
    let request = host.request(&Default::default()).unwrap();
    let objects = |side: Side| side.objects(&host, &request, Validator::default(), &mut Messages::default());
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
            revision.objects(&host, &request, Validator::default(), &mut Messages::default()).unwrap();
        assert_eq!(names(&objects), expected);
    }
}
