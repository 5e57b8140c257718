//! `ken import` of a folder of manifests.

use super::import;
use crate::scratch::{Scratch, assert_has};

const WIDGETS: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.a.io}
spec:
  group: a.io
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: a.io/v1, kind: Widget, metadata: {name: a}, spec: {mode: 0400, open: yes, _x: null, if: 1.5}}
";

const LIST: &str = "apiVersion: v1
kind: ConfigMapList
items:
  - metadata: {name: listed}
    data: {_helper: '${HOME} $${x} \"{}\"', run.sh: \"a\\n  ${B}\\n\"}
";

const ENCRYPTED: &str = "apiVersion: v1
kind: Secret
metadata: {name: login}
data: {word: 'ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]'}
sops: {mac: 'ENC[AES256_GCM,data:AAAA,iv:AAAA,tag:AAAA,type:str]', lastmodified: '2030-01-01T00:00:00Z'}
";

fn account(name: &str) -> String {
    format!("apiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: {name}}}\n")
}

#[test]
fn a_folder_becomes_a_project_that_renders_the_same() {
    let scratch =
        Scratch::new(&[("in/crds.yml", WIDGETS), ("in/list.yaml", LIST), ("in/a.sops.yaml", ENCRYPTED)]);
    let odd_names = [
        "main.yaml",
        "00 first.yaml",
        "web.yaml",
        "Web.yaml",
        "web/web.yaml",
        "other/web/é.yaml",
        "a_test.yaml",
        "_hidden.yaml",
        "if/schema.yaml",
        "manifests/objects/None.yaml",
    ];
    for (index, name) in odd_names.iter().enumerate() {
        scratch.write(&format!("in/{name}"), account(&format!("a{index}")));
    }
    scratch
        .write("in/windows.yaml", format!("\u{feff}---\n---\n{}", account("windows")).replace('\n', "\r\n"));
    assert!(!import(&scratch, "in -o app").contains("warning"));

    let rendered = scratch.ken("render app").output();
    assert_eq!(rendered.lines().filter(|line| line.starts_with("kind:")).count(), 15);
    scratch.write("rendered.yaml", rendered);
    assert_eq!(scratch.ken("diff in rendered.yaml").output(), "");
    scratch.ken("check app").output();
    scratch.ken("fmt --check app/...").output();
}

#[test]
fn what_a_project_cannot_hold_is_told() {
    let gadget = "{apiVersion: b.io/v1, kind: Gadget, metadata: {name: a}}";
    let scratch =
        Scratch::new(&[("in/a.yaml", &account("a")), ("in/b.yaml", gadget), ("in/values.yaml", "a: 1")]);
    let warnings = import(&scratch, "in -o app");
    assert_has(&warnings, "in/values.yaml:1");
    assert_has(&warnings, "no CRD here defines Gadget");
    assert_has(&scratch.ken("render app --allow-unknown-kinds").output(), "kind: Gadget");

    scratch.write("in/kustomization.yaml", "resources: [a.yaml]\nnamespace: shop\n");
    assert_has(&scratch.ken("import in -o other").error("cannot-generate"), "kustomize build");
    scratch.write("in/kustomization.yaml", account("a"));
    let twice = scratch.ken("import in -o other").error("duplicate-object");
    assert!(twice.contains("in/a.yaml:3") && twice.contains("in/kustomization.yaml:3"), "{twice}");
    assert!(!scratch.path("other/main.k").exists());
}

#[test]
fn crds_among_other_objects_give_schemas_when_asked() {
    let scratch = Scratch::new(&[("in/all.yaml", WIDGETS)]);
    import(&scratch, "in -m crd");
    import(&scratch, "in --check");
    assert!(scratch.path("models/v1").exists() && !scratch.path("main.k").exists());
}
