//! XRDs, claims, and the choice of a Composition.

use serde_json::json;

use super::{XR, composition, kcl_step, project};
use crate::scratch::assert_has;

const CLAIM: &str = "\
apiVersion: example.com/v1
kind: App
metadata:
  name: shop
  namespace: team
  labels: {owner: a, app.kubernetes.io/name: shop}
  annotations: {crossplane.io/external-name: old, kubectl.kubernetes.io/last-applied-configuration: '{}'}
spec:
  size: 2
  writeConnectionSecretToRef: {name: mine}
";

#[test]
fn an_xr_gets_its_defaults_and_is_validated() {
    let scratch = project("items = [config('a', {tier = oxr.spec.tier or 'none'})]");
    assert_eq!(scratch.composed("")[1]["data"]["tier"], "none");
    for flag in ["--xrd xrd.yaml", "--xrd .", "--crd xrd.yaml"] {
        assert_eq!(scratch.composed(flag)[1]["data"]["tier"], "basic");
    }
    for (wrong, code) in
        [("size: 10", "out-of-range"), ("size: two", "wrong-field-type"), ("sise: 2", "unknown-field")]
    {
        scratch.write("xr.yaml", XR.replace("size: 2", wrong));
        assert_has(&scratch.compose("--xrd xrd.yaml").error(code), "xr.yaml:6:");
    }
    scratch.write("xr.yaml", XR.replace("XApp", "XAp"));
    assert_has(&scratch.compose("--xrd xrd.yaml").error("unknown-kind"), "did you mean `XApp`?");
    scratch.compose("--xrd composition.yaml").error("bad-compose-input");
}

#[test]
fn an_xr_of_another_version_is_converted_unless_that_takes_a_webhook() {
    let scratch = project("items = [config('a', {version = oxr.apiVersion, tier = oxr.spec.tier})]");
    let schema = "{openAPIV3Schema: {properties: {spec: {properties: {size: {type: integer}}}}}}";
    scratch.write(
        "xrd.yaml",
        format!("{}    - {{name: v0, served: true, schema: {schema}}}\n", scratch.read("xrd.yaml")),
    );
    scratch.edit("xr.yaml", "/v1", "/v0");
    assert_eq!(
        scratch.composed("--xrd xrd.yaml")[1]["data"],
        json!({"version": "example.com/v1", "tier": "basic"})
    );
    scratch.edit("xrd.yaml", "  group:", "  conversion: {strategy: Webhook}\n  group:");
    scratch.compose("--xrd xrd.yaml").error("no-composition");
}

#[test]
fn an_xr_read_from_a_cluster_is_taken_as_it_is() {
    let scratch = project("items = [config('a', {uid = oxr.metadata.uid, phase = oxr.status.phase})]");
    let xr = json!({
        "apiVersion": "example.com/v1",
        "kind": "XApp",
        "metadata": {
            "name": "shop",
            "uid": "u",
            "resourceVersion": "5",
            "generation": 3,
            "creationTimestamp": "2024-01-01T00:00:00Z",
            "finalizers": ["composite.apiextensions.crossplane.io"],
            "managedFields": [{"manager": "crossplane", "operation": "Apply", "fieldsV1": {"f:spec": {}}}],
        },
        "spec": {
            "size": 2,
            "compositionRef": {"name": "app"},
            "resourceRefs": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "a"}],
        },
        "status": {"phase": "Up"},
    });
    scratch.write("xr.yaml", json!({"apiVersion": "v1", "kind": "List", "items": [xr]}).to_string());
    assert_eq!(scratch.compose("--xrd xrd.yaml").stderr, "");
    assert_eq!(scratch.composed("--xrd xrd.yaml")[1]["data"], json!({"uid": "u", "phase": "Up"}));
}

#[test]
fn a_claim_becomes_the_xr_that_crossplane_would_make() {
    let scratch = project("items = [config('a', {})]");
    scratch.write("xr.yaml", CLAIM);
    assert_has(&scratch.compose("").error("no-composition"), "--xrd");
    let documents = scratch.composed("--xrd xrd.yaml -x");
    let name = documents[0]["metadata"]["name"].as_str().unwrap();
    assert_eq!((&name[..5], name.len()), ("shop-", 10));
    let mut labels = json!({
        "crossplane.io/claim-name": "shop",
        "crossplane.io/claim-namespace": "team",
        "crossplane.io/composite": name,
    });
    assert_eq!(documents[1]["metadata"]["labels"], labels);
    labels["owner"] = "a".into();
    let annotations = json!({"crossplane.io/external-name": "old"});
    assert_eq!(documents[0]["metadata"], json!({"name": name, "labels": labels, "annotations": annotations}));
    let claim = json!({"apiVersion": "example.com/v1", "kind": "App", "name": "shop", "namespace": "team"});
    let spec = json!({"size": 2, "tier": "basic", "compositionUpdatePolicy": "Automatic", "claimRef": claim});
    assert_eq!((&documents[0]["kind"], &documents[0]["spec"]), (&json!("XApp"), &spec));

    scratch.write(
        "xr.yaml",
        format!("{CLAIM}  resourceRef: {{apiVersion: example.com/v1, kind: XApp, name: bound}}\n"),
    );
    assert_eq!(scratch.composed("--xrd xrd.yaml")[0]["metadata"]["name"], "bound");
    scratch.write("xr.yaml", format!("{CLAIM}---\n{}", CLAIM.replace("team", "other")));
    assert_eq!(scratch.composed("--xrd xrd.yaml").len(), 4);
    scratch.write("xr.yaml", format!("{CLAIM}---\n{CLAIM}"));
    scratch.compose("--xrd xrd.yaml").error("duplicate-object");
}

#[test]
fn a_namespaced_xr_composes_only_in_its_namespace() {
    let scratch = project("items = [config('a', {})]");
    scratch.edit("xrd.yaml", "crossplane.io/v1", "crossplane.io/v2");
    scratch.edit("xrd.yaml", "  claimNames: {kind: App, plural: apps}\n", "");
    assert_eq!(scratch.composed("--xrd xrd.yaml")[1]["metadata"]["namespace"], "default");
    scratch.edit(
        "xr.yaml",
        "spec:\n",
        "  namespace: team\nspec:\n  crossplane: {compositionRef: {name: app}}\n",
    );
    let warning = scratch.compose("--xrd xrd.yaml").warned("no-effect");
    assert_has(&warning, &scratch.place_of("composition.yaml", "namespace = 'apps'"));
    assert!(scratch.composed("--xrd xrd.yaml").iter().all(|it| it["metadata"]["namespace"] == "team"));

    scratch.edit(
        "composition.yaml",
        "[config('a', {})]",
        "[{apiVersion = 'v1', kind = 'Namespace', metadata.name = 'n'}]",
    );
    scratch.compose("--xrd xrd.yaml").error("wrong-scope");
}

#[test]
fn a_cluster_wide_xr_must_give_its_resources_a_namespace() {
    let scratch = project("items = [config('a', {})]");
    scratch.edit("composition.yaml", "namespace = 'apps', ", "");
    scratch.compose("").warned("wrong-scope");
    scratch.compose("--xrd xrd.yaml").error("wrong-scope");
}

#[test]
fn the_status_must_fit_the_xrd_and_the_spec_cannot_change() {
    let scratch = project("items = [{**oxr, status.phase = 'Up'}]");
    assert_eq!(scratch.composed("--xrd xrd.yaml")[0]["status"]["phase"], "Up");
    let right = scratch.read("composition.yaml");
    for (wrong, code) in [("phase = 'Sideways'", "unsupported-value"), ("phaze = 'Up'", "unknown-field")] {
        scratch.write("composition.yaml", right.replace("phase = 'Up'", wrong));
        assert_has(
            &scratch.compose("--xrd xrd.yaml").error(code),
            &scratch.line_of("composition.yaml", wrong),
        );
    }
    scratch.write(
        "composition.yaml",
        right.replace("status.phase = 'Up'", "spec.size = 3") + "          target: XR\n",
    );
    scratch.compose("").warned("no-effect");
}

#[test]
fn each_xr_gets_the_composition_that_crossplane_would_choose() {
    let scratch = project("");
    for name in ["small", "large"] {
        let text = composition(&kcl_step("make", &format!("items = [config('{name}', {{}})]")));
        scratch.write(
            &format!("all/{name}.yaml"),
            text.replace("name: app", &format!("name: {name}\n  labels: {{size: {name}}}")),
        );
    }
    let compose = |wish: &str, rest: &str| {
        scratch.write("xr.yaml", format!("{XR}  {wish}\n"));
        scratch.ken(&format!("compose xr.yaml {rest}"))
    };
    let (by_name, by_label) =
        ("compositionRef: {name: large}", "compositionSelector: {matchLabels: {size: small}}");
    assert_has(&compose(by_name, "all").output(), "resource-name: large");
    assert_has(&compose(by_label, "all").output(), "resource-name: small");
    assert_has(&compose("", "all").error("no-composition"), "2 Compositions fit");
    compose(by_label, "all/large.yaml").error("no-composition");
    compose(by_name, "all/small.yaml").warned("no-composition");

    scratch.edit("xrd.yaml", "  group:", "  defaultCompositionRef: {name: small}\n  group:");
    assert_has(&compose("", "all --xrd xrd.yaml").output(), "resource-name: small");
    assert_has(&compose(by_name, "all --xrd xrd.yaml").output(), "resource-name: large");
    scratch.edit("xrd.yaml", "defaultComp", "enforcedComp");
    assert_has(&compose(by_name, "all --xrd xrd.yaml").output(), "resource-name: small");

    let run = compose(&format!("{by_name}\n---\n{}", XR.replace("shop", "other")), "all/small.yaml");
    assert!(run.stdout.contains("name: other") && !run.stdout.contains("name: shop"), "{run:?}");
    assert_has(&run.warned("no-composition"), "XApp `shop`: it is left out");
}
