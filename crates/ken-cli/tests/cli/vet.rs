//! `ken vet` on manifests.

use crate::scratch::{Scratch, assert_has};

const CRD: &str = "\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: lamps.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Lamp, plural: lamps}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, required: [watts], properties: {watts: {type: integer, maximum: 100}}}
";

fn lamp(watts: u32) -> String {
    format!("apiVersion: example.com/v1\nkind: Lamp\nmetadata: {{name: desk}}\nspec:\n  watts: {watts}\n")
}

fn config_map(name: &str) -> String {
    format!(r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "{name}"}}}}"#)
}

#[test]
fn each_fault_is_at_the_line_that_set_the_field() {
    let text = "a: 1\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: &n Bad\n  namespace: *n\ndata:\n  on: no\ndaat: {}\n";
    let scratch = Scratch::new(&[
        ("m.yaml", &format!("{text}---\n{}", lamp(1).replace("watts: 1", "{}"))),
        ("crd.yaml", CRD),
    ]);
    let errors = scratch.ken("vet m.yaml --crd crd.yaml --no-excerpts").error("invalid-name");
    let places: Vec<_> = errors.lines().filter_map(|line| line.strip_prefix("  at m.yaml:")).collect();
    assert_eq!(places, ["1:1", "6:12", "7:3", "9:7", "10:1", "15:1"]);
    assert_has(&errors, "Lamp `desk`: `watts` is required");
    assert!(errors.ends_with("3 objects: 0 valid, 3 invalid\n"), "{errors}");
}

#[test]
fn a_broken_document_hides_no_other_fault() {
    let repeated = format!("{}  watts: 200\n", lamp(1));
    let scratch = Scratch::new(&[("a.yaml", &format!("a: [\n---\n{repeated}---\n{CRD}"))]);
    scratch.write("b.yaml", b"\xff");
    let errors = scratch.ken("vet . missing.yaml").error("invalid-yaml");
    ["duplicate-key", "out-of-range", "unreadable-text", "cannot-read"]
        .iter()
        .for_each(|code| assert_has(&errors, code));
}

#[test]
fn schemas_come_from_flags_imports_and_the_input() {
    let scratch = Scratch::new(&[
        ("crds/deep/lamp.yml", CRD),
        ("crds/values.yaml", "{{ no }}"),
        ("ok.yaml", &lamp(60)),
        ("bad.yaml", &lamp(101)),
    ]);
    scratch.ken("import -m crd crds/deep -o generated").output();
    for source in ["--crd crds", "--crd generated", "crds/deep/lamp.yml"] {
        assert_eq!(scratch.ken(&format!("vet ok.yaml {source}")).output(), "");
        scratch.ken(&format!("vet bad.yaml {source}")).error("out-of-range");
    }
    assert_has(
        &scratch.ken("vet bad.yaml --crd ok.yaml").error("unknown-kind"),
        "there is no CRD or XRD in ok.yaml",
    );
}

#[test]
fn what_is_not_checked_is_listed_once() {
    let lamps = ["a", "b", "c"].map(|name| lamp(1).replace("name: desk", &format!("name: {name}")));
    let run = Scratch::new(&[]).ken_with_stdin("vet - --allow-unknown-kinds", &lamps.join("---\n"));
    assert_eq!((run.code, run.stderr.matches("warning[not-checked]").count()), (Some(0), 1));
    assert_has(&run.stderr, "Lamp `b`, Lamp `c`");
    assert_has(&run.stderr, "3 objects: 0 valid, 3 not fully checked");
    assert_has(&Scratch::new(&[]).ken_with_stdin("vet -", "---\n# nothing\n").stderr, "error[no-objects]");
}

#[test]
fn lists_and_json_streams_are_unwrapped() {
    let typed = r#"{"apiVersion": "v1", "kind": "ConfigMapList", "items": [{"metadata": {"name": "B"}}]}"#;
    let stream = format!(r#"{{"kind": "List", "items": [{}, {typed}]}}{}"#, config_map("a"), config_map("c"));
    let errors = Scratch::new(&[]).ken_with_stdin("vet -", &stream).error("invalid-name");
    assert_has(&errors, "ConfigMap `B`");
    assert_has(&errors, "3 objects: 2 valid, 1 invalid");
}

#[test]
fn faults_keep_the_order_of_the_input() {
    let names: Vec<_> =
        (0..3000).map(|number| format!("{}{number}", if number % 7 == 0 { "N" } else { "n" })).collect();
    let stream: Vec<_> = names.iter().map(|name| config_map(name)).collect();
    let errors =
        Scratch::new(&[]).ken_with_stdin("vet - --no-excerpts", &stream.join("\n")).error("invalid-name");
    let told =
        errors.lines().filter(|line| line.starts_with("error")).filter_map(|line| line.split('`').nth(1));
    assert!(told.eq(names.iter().step_by(7)));
}

#[test]
fn no_format_shows_a_secrets_value() {
    let secret =
        r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "S"}, "data": {"a": "hunter2"}}"#;
    let inputs = [
        secret.to_owned(),
        secret.replace("Secret", "Secert"),
        secret.replace("\"data\"", "\"date\""),
        format!("{}{secret}", config_map("A")),
        format!(r#"{{"kind": "List", "items": [{}, {secret}]}}"#, config_map("A")),
        format!(r#"{{"apiVersion": "a.b/v1", "kind": "Wrapper", "spec": {{"manifest": {secret}}}}}"#),
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  a: hunter2\n  a: hunter2\n"
            .to_owned(),
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringdata:\n  a: *hunter2\n".to_owned(),
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: hunter2\n".to_owned(),
    ];
    for (input, format) in
        inputs.iter().flat_map(|input| ["text", "json", "sarif", "github"].map(|it| (input, it)))
    {
        let run = Scratch::new(&[]).ken_with_stdin(&format!("vet - --error-format {format}"), input);
        assert!(run.code == Some(1) && !run.stderr.contains("hunter2"), "{input}\n{}", run.stderr);
    }
}

#[test]
fn wrong_usage_and_empty_folders() {
    let scratch = Scratch::new(&[("empty/.hidden.yaml", "a"), ("empty/notes.txt", "a")]);
    for args in ["vet", "vet - --crd -", "vet empty --kube-version 1.2"] {
        assert_eq!(scratch.ken(args).code, Some(2), "{args}");
    }
    scratch.ken("vet empty").error("no-input");
    scratch.ken("vet empty --allow-empty").output();
    for nothing in ["", "# no chart\n---\n", "{apiVersion: v1, kind: List, items: []}"] {
        assert_eq!(scratch.ken_with_stdin("vet -", nothing).code, Some(1), "{nothing}");
        scratch.ken_with_stdin("vet - --allow-empty", nothing).output();
    }
}
