//! Observed and required resources, the context, and sources.

use serde_json::json;

use super::{XR, composition, kcl_step, observed, project, with_steps};
use crate::scratch::assert_has;

#[test]
fn an_observed_resource_keeps_its_name_and_gives_its_connection_details() {
    let scratch =
        project("items = [config('a', params.ocds?.a?.ConnectionDetails or {}) | {metadata.name = 'new'}]");
    let secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: apps}, stringData: {pw: hunter22}}\n";
    scratch.write(
        "observed/a.yaml",
        observed("a", "", "spec: {writeConnectionSecretToRef: {name: s}}") + secret,
    );
    let resource = &scratch.composed("-o observed")[1];
    assert_eq!(
        (&resource["metadata"]["name"], &resource["data"]),
        (&json!("a-x"), &json!({"pw": "aHVudGVyMjI="}))
    );
    assert_has(&scratch.compose("-o observed").warned("no-effect"), "keeps its own");

    scratch.edit("composition.yaml", "items =", "print(params.ocds)\n            assert False, params.ocds.a.ConnectionDetails.pw\n            items =");
    let error = scratch.compose("-o observed").error("assert-failed");
    assert!(error.contains("(secret)") && !error.contains("aHVudGVyMjI"), "{error}");
}

#[test]
fn the_output_can_be_observed_in_the_next_run() {
    let scratch = project("items = [config('a', {seen = ' '.join(list(params.ocds))})]");
    scratch.compose("-rc --output first.yaml").output();
    assert_eq!(scratch.compose("-o first.yaml").stderr, "");
    assert_eq!(scratch.composed("-o first.yaml")[1]["data"]["seen"], "a");
    scratch.edit("composition.yaml", "config('a'", "config('b'");
    assert_has(&scratch.compose("-o first.yaml").warned("resource-deleted"), "would delete `a`");
}

#[test]
fn each_of_many_xrs_observes_only_its_own_resources() {
    let scratch = project("items = [config(key, {}) for key in params.ocds]");
    scratch.write("xr.yaml", format!("{XR}---\n{}", XR.replace("shop", "blog")));
    let owner = |name: &str| format!("ownerReferences: [{{kind: XApp, name: {name}, controller: true}}]");
    let all = [
        observed("a", &owner("shop"), ""),
        observed("b", "labels: {crossplane.io/composite: blog}", ""),
        // What a nested XR composes has the label of the XR at the top.
        observed("c", &format!("labels: {{crossplane.io/composite: shop}}, {}", owner("nested")), ""),
    ];
    scratch.write("observed.yaml", all.concat());
    let names = || {
        scratch
            .composed("-o observed.yaml")
            .iter()
            .map(|it| it["metadata"]["name"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(names(), ["shop", "a-x", "blog", "b-x"]);
    scratch.write("observed.yaml", observed("a", "", ""));
    assert_has(&scratch.compose("-o observed.yaml").error("bad-compose-input"), "which XR");

    scratch.write("xr.yaml", XR);
    assert_eq!(names(), ["shop", "a-x"]);
    scratch.write("observed.yaml", observed("a", "", "").repeat(2));
    scratch.compose("-o observed.yaml").error("bad-compose-input");
    scratch.write("observed.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    scratch.compose("-o observed.yaml").warned("no-effect");
    scratch.write("observed.yaml", "");
    assert_has(&scratch.compose("-o observed.yaml").warned("no-effect"), "observed.yaml, which is empty");
    for flag in ["-o", "-e"] {
        let piped = scratch.ken_with_stdin(&format!("compose xr.yaml composition.yaml {flag} -"), "");
        assert_has(&piped.error("bad-compose-input"), "<stdin> is empty");
    }
    scratch.write("observed.yaml", "{apiVersion: v1, kind: List, items: []}");
    assert_eq!(names(), ["shop"]);
    scratch.write("observed.yaml", format!("{{apiVersion: v1, kind: Pod, metadata: {{{}}}}}", owner("shop")));
    assert_has(&scratch.compose("-o observed.yaml").error("bad-compose-input"), "which one it is");
}

#[test]
fn a_controller_of_another_group_is_another_xr() {
    let scratch = project("items = [config(key, {}) for key in params.ocds]");
    let owned = |key: &str, group: &str| {
        let owner = format!("{{apiVersion: {group}/v1, kind: XApp, name: shop, controller: true}}");
        observed(key, &format!("ownerReferences: [{owner}]"), "")
    };
    scratch.write("observed.yaml", owned("a", "example.com") + &owned("b", "example.org"));
    let names: Vec<_> = scratch
        .composed("-o observed.yaml")
        .iter()
        .map(|object| object["metadata"]["name"].clone())
        .collect();
    assert_eq!(names, ["shop", "a-x"]);
}

#[test]
fn a_source_for_a_step_that_is_called_over_grpc_is_refused() {
    let scratch = with_steps(&kcl_step("make", "items = []"));
    scratch.write("mine.k", "items = []");
    let run = scratch.compose("--source make=mine.k --function kcl=127.0.0.1:1");
    assert_has(&run.error("bad-compose-input"), "which is called over gRPC");
}

const REQUIRED: &str = "\
{apiVersion: v1, kind: ConfigMap, metadata: {name: first, namespace: a, labels: {k: v}}, data: {next: second}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: second, namespace: b, labels: {k: v}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: second, namespace: a}}
";

fn requiring(selectors: &str) -> String {
    format!(
        "found = params.requiredResources or {{}}
maps = {{apiVersion = 'v1', kind = 'ConfigMap'}}
name = lambda it {{ it.namespace + '/' + it.name }}
items = [
    {{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'RequiredResources', requirements = {selectors}}}
    config('a', {{key: ' '.join([name(it.Resource.metadata) for it in found[key] or []]) for key in found}})
]"
    )
}

#[test]
fn a_step_is_repeated_until_its_requirements_settle() {
    let scratch = project(&requiring(
        "{
        one = maps | {name = 'first', namespace = 'a'}
        each = maps | {matchLabels.k = 'v'}
        if found.one:
            two = maps | {name = found.one[0].Resource.data.next, namespace = 'b'}
    }",
    ));
    scratch.write("required.yaml", REQUIRED);
    let data = json!({"one": "a/first", "each": "a/first b/second", "two": "b/second"});
    assert_eq!(scratch.composed("-e required.yaml")[1]["data"], data);
    assert_eq!(scratch.compose("--extra-resources required.yaml").stderr, "");
    assert_has(
        &scratch.compose("").warned("unmet-requirement"),
        "v1 ConfigMap named `first` in the namespace `a`",
    );
    scratch.edit("composition.yaml", "'first', namespace = 'a'", "'first'");
    assert_has(
        &scratch.compose("-e required.yaml").warned("unmet-requirement"),
        "there is one in the namespace `a`",
    );

    let scratch =
        project(&requiring("{'k${len(found)}${list(found)[0] if found else 0}' = maps | {name = 'x'}}"));
    scratch.compose("").error("unsettled-requirements");
}

#[test]
fn a_step_has_what_the_composition_declares_from_its_first_call() {
    let declared = "      requirements:\n        requiredResources:\n          \
                    - {requirementName: it, apiVersion: v1, kind: ConfigMap, name: first, namespace: a}\n";
    let step = kcl_step("make", "items = [config('a', params.requiredResources.it[0].Resource.data)]");
    let scratch = with_steps(&(step + declared));
    scratch.write("required.yaml", REQUIRED);
    assert_eq!(scratch.composed("-e required.yaml")[1]["data"], json!({"next": "second"}));
}

#[test]
fn the_context_comes_from_files_and_values_and_passes_from_step_to_step() {
    let set = "items = [{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'Context', data.c = params.ctx.a}]";
    let scratch =
        with_steps(&(kcl_step("set", set) + &kcl_step("get", "items = [config('a', {c = params.ctx.c})]")));
    scratch.write("map.yaml", "a: file\nb: {x: 1}\n");
    scratch.write("value.json", "\"value\"");
    for (flags, expected) in [
        ("--context map.yaml", "file"),
        ("--context map.yaml --context a=x=y", "x=y"),
        ("--context '{a: flow}'", "flow"),
        ("--context-values a=given --context-files a=value.json", "given"),
        ("--context-files a=value.json", "value"),
    ] {
        assert_eq!(scratch.composed(flags)[1]["data"]["c"], expected, "{flags}");
    }
    assert_eq!(
        scratch.composed("--context map.yaml -c")[2]["fields"],
        json!({"a": "file", "b": {"x": 1}, "c": "file"})
    );
    scratch.compose("--context value.json").error("bad-compose-input");
    scratch.compose("--context absent.yaml").error("cannot-read");
}

#[test]
fn a_source_is_found_beside_its_composition_and_can_be_replaced() {
    let step =
        "    - {step: make, functionRef: {name: f}, input: {kind: KCLInput, spec: {source: ./code}}}\n";
    let scratch = with_steps("");
    let program = |name: &str| {
        format!("items = [{{apiVersion = 'v1', kind = 'Namespace', metadata.name = '{name}'}}]\n")
    };
    scratch.write("apis/composition.yaml", composition(step));
    scratch.write("apis/code/main.k", program("Wrong"));
    scratch.write("draft.k", program("draft"));
    assert_has(
        &scratch.ken("compose xr.yaml apis/composition.yaml").error("invalid-name"),
        " apis/code/main.k:1:",
    );

    scratch.write("composition.yaml", composition(&step.replace("./code", "'oci://registry.invalid/app'")));
    assert_eq!(scratch.composed("--offline --source make=draft.k")[1]["metadata"]["name"], "draft");
    assert_has(
        &scratch.compose("--offline --source mkae=draft.k").error("bad-compose-input"),
        "did you mean `make`?",
    );
    assert_has(&scratch.ken("compose xr.yaml draft.k").error("not-a-composition"), "--source STEP=PATH");
    let run = scratch.compose("--offline");
    assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""));
    assert_has(&run.stderr, &scratch.line_of("composition.yaml", "oci://"));
}

#[test]
fn an_observed_resource_is_not_mistaken_for_an_xr() {
    let scratch = project("items = [config('a', {seen = ' '.join(list(params.ocds))})]");
    let child = |version: &str, name: &str| {
        format!(
            "{{apiVersion: {version}, kind: XApp, metadata: {{name: {name}, labels: {{crossplane.io/composite: shop}}, \
             annotations: {{crossplane.io/composition-resource-name: child}}}}}}"
        )
    };
    scratch.write("observed.yaml", child("provider.example/v1", "shop"));
    assert_eq!(scratch.composed("-o observed.yaml")[1]["data"]["seen"], "child");
    scratch.write("xr.yaml", format!("{XR}---\n{}", XR.replace("shop", "nested")));
    scratch.write("observed.yaml", child("example.com/v1", "nested"));
    assert_eq!(scratch.composed("-o observed.yaml")[1]["data"]["seen"], "child");
}
