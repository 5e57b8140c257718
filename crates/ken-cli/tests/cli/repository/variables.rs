//! The variables of a Flux Kustomization's `postBuild`.

use std::io::{Seek, Write};

use ken_repo::envsubst::{Value, expand};

use super::{
    DEPLOYMENT, checkout_with_tools, config_map, edit, encrypted_secret, flux_kustomization, review,
};
use crate::apiserver::are_installed;
use crate::scratch::{Run, Scratch, assert_has};

const VARIABLES: [(&str, &str); 4] =
    [("host", "web.eu.example.com"), ("path", "/var/lib/Web-data"), ("two", "2"), ("empty", "")];

/// Every operator, on each value, with each of some arguments.
fn expansions() -> Vec<String> {
    let mut forms = Vec::from(["", ",", ",,", "^", "^^"].map(String::from));
    for default in ["x", "${host}", "a ${two}b", "${unset:-y}", "a:b/c"] {
        forms.extend([":=", ":-", ":?", ":+", "="].map(|operator| format!("{operator}{default}")));
    }
    forms.extend([":1", ":${two}", ":1:3", ":0:99", ":99", ":x"].map(String::from));
    for pattern in ["web", "*.", ".*", "?", "[a-w]", ".com", "data", "*"] {
        forms.extend(["#", "##", "%", "%%"].map(|operator| format!("{operator}{pattern}")));
    }
    for replacement in ["e/E", "web/${two}", "com/org", "\\//_", "./"] {
        forms.extend(["/", "//", "/#", "/%"].map(|operator| format!("{operator}{replacement}")));
    }
    let names = VARIABLES.iter().map(|(name, _)| *name).chain(["unset"]);
    let mut lines =
        Vec::from(["$host", "$$host", "$${host}", "$", "${#host}", "a${two}${two}b"].map(String::from));
    lines.extend(names.flat_map(|name| forms.iter().map(move |form| format!("${{{name}{form}}}"))));
    lines
}

fn flux_envsubst(text: &str) -> Run {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(text.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let scratch = Scratch::new(&[]);
    scratch.command("flux", "").arg("envsubst").envs(VARIABLES).stdin(input).output().unwrap().into()
}

fn value_of(name: &str, _has_default: bool) -> Value<'static> {
    Value::Text(VARIABLES.iter().find(|(known, _)| *known == name).map_or("", |(_, value)| value))
}

#[test]
fn every_operator_gives_what_flux_gives() {
    if !are_installed(&["flux"]) {
        return;
    }
    let lines = expansions();
    let theirs = flux_envsubst(&(lines.join("\n") + "\n")).output();
    assert_eq!(theirs.lines().count(), lines.len());
    let mut differences = Vec::new();
    for (line, theirs) in lines.iter().zip(theirs.lines()) {
        let ours = expand(line, &mut value_of);
        if ours.as_deref() != Ok(theirs) {
            differences.push(format!("{line}: flux gives `{theirs}`, and ken {ours:?}"));
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn what_flux_cannot_read_is_refused() {
    if !are_installed(&["flux"]) {
        return;
    }
    for line in
        ["${", "${}", "${host", "${host.name}", "${host[0]}", "${ host }", "${host/a}", "${host:-${}}"]
    {
        assert_ne!(flux_envsubst(&format!("{line}\n")).code, Some(0), "{line}");
        assert!(expand(line, &mut value_of).is_err(), "{line}");
    }
}

fn cluster(secret: &str, manifest: &str) -> Option<Scratch> {
    let spec = "postBuild: {substituteFrom: [{kind: Secret, name: cluster}]}";
    checkout_with_tools(&[
        ("clusters/prod/web.yaml", &flux_kustomization("web", "./web", spec)),
        ("clusters/prod/secret.yaml", secret),
        ("web/web.yaml", manifest),
    ])
}

const PLAIN_SECRET: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: cluster, namespace: flux-system}\n\
                            stringData: {word: correct-horse}\n";

#[test]
fn a_value_from_a_secret_is_masked_where_it_is_copied_to() {
    let Some(scratch) = cluster(PLAIN_SECRET, &config_map("web", "{greeting: 'say ${word}'}")) else {
        return;
    };
    edit(&scratch, "clusters/prod/secret.yaml", "correct-horse", "battery-staple");
    for format in ["text", "markdown", "json"] {
        let run = scratch.ken(&format!("diff --base HEAD --allow-unknown-kinds --format {format}"));
        let all = run.stdout + &run.stderr;
        assert_has(&all, "data.greeting");
        assert!(!all.contains("correct-horse") && !all.contains("battery-staple"), "{all}");
    }
    scratch.write("web/web.yaml", DEPLOYMENT.replace("replicas: 1", "replicas: ${word}"));
    let errors = scratch.ken("vet clusters --allow-unknown-kinds").error("wrong-field-type");
    assert!(!errors.contains("battery-staple"), "{errors}");
}

#[test]
fn an_encrypted_variable_is_not_checked_not_rendered_and_not_passed() {
    let manifest = DEPLOYMENT.replace("replicas: 1", "replicas: ${copies}");
    let Some(scratch) = cluster(&encrypted_secret("cluster", "copies", "YQ=="), &manifest) else { return };
    let vet = scratch.ken("vet clusters --allow-unknown-kinds");
    assert_eq!(vet.code, Some(0), "{}", vet.stderr);
    assert_has(&vet.stderr, "holds a variable whose value is encrypted");
    scratch.ken("render clusters/prod --allow-unknown-kinds").error("bad-substitution");

    edit(&scratch, "clusters/prod/secret.yaml", "YQ==", "Yg==");
    let review = review(&scratch, "--fail-on delete");
    assert_eq!((review.code, review.unseen()), (3, vec!["Secret flux-system/cluster"]));
}

#[test]
fn a_variable_that_nothing_sets_is_a_warning_and_a_stray_brace_an_error() {
    let Some(scratch) = cluster(PLAIN_SECRET, &config_map("web", "{greeting: 'say ${wrod}'}")) else {
        return;
    };
    let vet = || scratch.ken("vet clusters --allow-unknown-kinds");
    assert_has(&vet().stderr, "warning[unset-variable]");
    edit(&scratch, "web/web.yaml", "${wrod}", "${items[0]}");
    assert_has(&vet().error("bad-substitution"), "web/web.yaml");
    let switch = "name: web\n  annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}";
    edit(&scratch, "web/web.yaml", "name: web", switch);
    vet().output();
}
