//! Where a step's code and packages come from, and the schemas of what it composes.

use super::{project, with_steps};
use crate::sandbox::the_same;
use crate::scratch::assert_has;

#[test]
fn source_makes_any_step_kcl_and_is_held_against_what_ran_before() {
    let input = "{apiVersion: pt.fn.crossplane.io/v1beta1, kind: Resources, resources: [{name: a, base: \
                 {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: apps}, data: {by: patches}}}]}";
    let scratch = with_steps(&format!("    - {{step: make, functionRef: {{name: pt}}, input: {input}}}\n"));
    let item = "{apiVersion = 'v1', kind = 'ConfigMap', metadata = {name = 'a', namespace = 'apps'}, data.by = 'kcl'}";
    scratch.write("main.k", format!("items = [{item}]"));
    assert_eq!(scratch.composed("--source make=main.k")[1]["data"]["by"], "kcl");
    let diff = "diff composition.yaml composition.yaml --xr xr.yaml --source make=main.k";
    assert_has(&the_same(|sandbox| scratch.ken(&format!("{diff} {sandbox}"))).stdout, "- patches");
}

#[test]
fn an_external_package_wins_over_a_steps_dependency() {
    let scratch = project("import naming\nitems = [config('a', {host = naming.host})]");
    scratch.edit(
        "composition.yaml",
        "          source:",
        "          dependencies: naming = \"9.9.9\"\n          source:",
    );
    scratch.write("names/main.k", "host = 'web'");
    scratch.write("names/kcl.mod", "[package]\nname = \"naming\"\n");
    assert_eq!(scratch.composed("-E naming=names --offline")[1]["data"]["host"], "web");
    let diff = "diff composition.yaml composition.yaml --xr xr.yaml -E naming=names --offline";
    assert_eq!(the_same(|sandbox| scratch.ken(&format!("{diff} {sandbox}"))).code, Some(0));
    scratch.write("ken-test.yaml", "cases: [{name: a, command: compose xr.yaml composition.yaml}]");
    scratch.ken("test --update -E naming=names --offline").output();
}

/// provider-kubernetes' kind, as Crossplane 2 installs it.
const OBJECTS: &str = "\
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceDefinition
metadata: {name: objects.kubernetes.crossplane.io}
spec:
  group: kubernetes.crossplane.io
  scope: Cluster
  names: {kind: Object, plural: objects}
  versions:
    - name: v1alpha2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                managementPolicies: {type: array, items: {type: string}}
                forProvider: {type: object, x-kubernetes-preserve-unknown-fields: true}
";

#[test]
fn the_manifest_in_an_object_is_validated() {
    let run = |manifest: &str, rest: &str| {
        let scratch = project(&format!(
            "items = [{{\napiVersion = 'kubernetes.crossplane.io/v1alpha2'\nkind = 'Object'\nmetadata.name = 'a'\n\
             spec.forProvider.manifest = {{{manifest}}}\n{rest}\n}}]"
        ));
        scratch.write("objects.yaml", OBJECTS);
        scratch.compose("--crd objects.yaml")
    };
    let config = "apiVersion = 'v1', kind = 'ConfigMap'";
    assert_eq!(run(config, "").stderr, "");
    assert_has(&run(config, "spec.other = 1").error("unknown-field"), "spec.other");
    assert_has(
        &run(&format!("{config}, dta = {{}}"), "").error("unknown-field"),
        "spec.forProvider.manifest.dta",
    );
    let partial = "apiVersion = 'apps/v1', kind = 'Deployment', spec.replicas = 1";
    run(partial, "").error("missing-field");
    run(partial, "spec.managementPolicies = ['Observe', 'Update']").output();
    run("apiVersion = 'a.io/v1', kind = 'Elsewhere'", "").warned("not-checked");
    let secret = run("apiVersion = 'v1', kind = 'Secret', data.password = 'made-up!'", "");
    assert!(secret.code == Some(1) && !secret.stderr.contains("made-up"), "{secret:#?}");
}

#[test]
fn an_unused_copy_of_the_xr_is_an_error_only_if_the_target_could_take_it() {
    let scratch = project("dxr = {**oxr, status.phase = 'Up'}\nitems = [config('a', {})]");
    scratch.compose("").error("object-left-out");
    scratch.edit("composition.yaml", "          source:", "          target: Resources\n          source:");
    assert_has(&scratch.compose("").warned("object-left-out"), "the target `Resources` cannot change the XR");
}
