//! What is refused, and where the error points.

use serde_json::json;

use super::{XR, composition, kcl_step, project, with_steps};
use crate::scratch::assert_has;

#[test]
fn each_kind_of_fault_points_into_the_compositions_file() {
    for (code, culprit, error) in [
        ("a = 1 + *", "1 + *", "syntax"),
        ("a = 'é' + nmae", "nmae", "unknown-name"),
        ("schema A:\n    n: int\n\n\na = A {n = 'x'}", "'x'}", "type-mismatch"),
        ("assert oxr.spec.size > 5", "oxr.spec.size >", "assert-failed"),
        ("items = [config('a', {\n    ok = 'x'\n    bad = 1\n})]", "bad", "wrong-field-type"),
        ("items = [config('a', {}) | {\n    dta = {}\n}]", "dta", "unknown-field"),
        ("items = [config('a', {}) | {\n    metadata.labels = oxr.spec\n}]", "labels", "wrong-field-type"),
        ("items = [config('a', {n = 'x${oxr.spec.sise}'})]", "sise", "undefined-in-text"),
        (
            "items = [config('a', {}) | {\n    kind = 'Deployment'\n    apiVersion = 'apps/v1'\n}]",
            "data = data",
            "unknown-field",
        ),
    ] {
        let scratch = project(code);
        assert_has(&scratch.compose("").error(error), &scratch.line_of("composition.yaml", culprit));
    }
}

#[test]
fn places_are_exact_in_every_style_of_yaml_string() {
    for source in [
        "|\n            a = \"é\"\n\n            b = [a,   nmae]\n",
        "|+2 # nmea\n            \"\"\"Doc.\"\"\"\n            b = nmae\n\n\n",
        ">-\n            a = [1,\n            2]\n\n            b = nmae\n",
        "\"a = \\\"\\u00e9\\\\n\\\"\\nb = [a, \\\n            \\ nmae]\\n\"\n",
        "'a = [''x'', '''',\n\n            nmae]'\n",
        "a = 1 +\n            nmae\n",
        "&code !!str |\n            a = nmae\n",
    ] {
        let step = "    - step: make\n      functionRef: {name: function-kcl}\n      input:\n        spec:\n          source: ";
        let scratch = with_steps(&format!("{step}{source}"));
        let error = scratch.compose("").error("unknown-name");
        assert_has(&error, &format!("{} ]", scratch.place_of("composition.yaml", "nmae")));
    }
}

#[test]
fn only_the_final_resources_are_validated_and_the_last_author_is_blamed() {
    let first = kcl_step("first", "items = [config('a', {one = 1, two = 2})]");
    let patch = |data: &str| {
        kcl_step("patch", &format!("items = [config('a', {data})]")) + "          target: PatchDesired\n"
    };
    let hand_on = kcl_step(
        "copy",
        "items = [params.dcds.a.Resource | {metadata.annotations = {'krm.kcl.dev/composition-resource-name' = 'a'}}]",
    );
    let scratch = with_steps(&[&*first, &patch("{one = 'x', two = 'y'}"), &hand_on].concat());
    assert_eq!(scratch.composed("")[1]["data"], json!({"one": "x", "two": "y"}));

    let scratch = with_steps(&[&*first, &patch("{two = True}"), &hand_on].concat());
    let error = scratch.compose("").error("wrong-field-type");
    assert_has(&error, &scratch.place_of("composition.yaml", "one = 1"));
    assert_has(&error, &scratch.place_of("composition.yaml", "two = True"));
    assert_has(&scratch.compose("--allow-invalid").stdout, "two: true");

    let base = "          target: PatchResources\n          resources:\n            - name: a\n              base:\n                \
                {apiVersion: v1, kind: ConfigMap, immutable: maybe}\n";
    let scratch = with_steps(&(kcl_step("make", "items = [config('a', {k = 'v'})]") + base));
    assert_has(
        &scratch.compose("").error("wrong-field-type"),
        &scratch.place_of("composition.yaml", "immutable"),
    );
}

#[test]
fn a_custom_kind_needs_its_definition() {
    let scratch =
        project("items = [{apiVersion = 'example.com/v1', kind = 'Other', metadata.name = 'a', spec = {}}]");
    scratch.compose("").error("unknown-kind");
    scratch.compose("--allow-unknown-kinds").warned("not-checked");
    scratch.write("other.yaml", scratch.read("xrd.yaml").replace("XApp", "Other"));
    assert_has(&scratch.compose("--crd other.yaml").error("missing-field"), "spec.size");
}

#[test]
fn one_fault_of_many_xrs_is_told_once() {
    let scratch = project("items = [config('a', {n = 'x' if oxr.spec.size == 0 else oxr.spec.size})]");
    let xr = |size: usize| {
        format!("---\n{}", XR.replace('2', &size.to_string()).replace("shop", &format!("x{size}")))
    };
    scratch.write("xr.yaml", (0..30).map(xr).collect::<String>());
    let error = scratch.compose("").error("wrong-field-type");
    assert_eq!(error.matches("error[").count(), 1, "{error}");
    assert_has(&error, "and 23 more");
    scratch.edit("composition.yaml", "items =", "assert False\n            items =");
    assert_has(&scratch.compose("").error("assert-failed"), "20 XRs failed, so 10 were not tried");
}

#[test]
fn two_resources_cannot_have_one_name() {
    let scratch =
        project("items = [config(key, {}) | {metadata.name = 'same'} for key in 'ab'[:oxr.spec.size]]");
    scratch.compose("").error("duplicate-object");
    scratch
        .write("xr.yaml", format!("{XR}---\n{}", XR.replace("shop", "blog")).replace("size: 2", "size: 1"));
    scratch.compose("").warned("duplicate-object");
}

#[test]
fn a_faulty_composition_is_refused_at_its_place() {
    let step = kcl_step("make", "items = []");
    let scratch = with_steps(&step);
    for (right, wrong, code, help) in [
        ("functionRef", "functionref", "bad-composition", "did you mean `functionRef`?"),
        ("mode: Pipeline", "mode: Resources", "bad-composition", "would pass over `spec.pipeline`"),
        ("{name: kcl}", "kcl", "bad-composition", "functionRef.name"),
        ("      input:", "      credentials: 1\n      input:", "bad-composition", "must be a list"),
        (
            "          source:",
            "          sourse: a\n          source:",
            "unknown-field",
            "composition.yaml:15:11",
        ),
        (
            "      input:",
            "      credentials: [{name: a, source: Secret, secretRef: {namespace: no, name: s}}]\n      input:",
            "bad-composition",
            "secretRef.namespace",
        ),
        ("kind: XApp", "kind: XOther", "no-composition", "XOther"),
        (
            "kind: Composition",
            "kind: Other",
            "bad-composition",
            "there is no Composition in composition.yaml",
        ),
        ("mode: Pipeline", "mode: [", "invalid-yaml", "composition.yaml"),
    ] {
        scratch.write("composition.yaml", composition(&step).replace(right, wrong));
        assert_has(&scratch.compose("").error(code), help);
    }
    scratch.write("composition.yaml", composition(&step.repeat(2)));
    assert_has(&scratch.compose("").error("bad-composition"), "two steps");
    scratch.write("composition.yaml", composition(&(step + "          target: Resource\n")));
    assert_has(&scratch.compose("").error("unsupported-value"), "did you mean `Resources`?");
    assert_has(
        &scratch.ken("compose composition.yaml xr.yaml").error("bad-compose-input"),
        "the XR comes first",
    );
    scratch.edit("xr.yaml", "name: shop", "name: shop\n  namespace: 2024");
    scratch.compose("").error("wrong-field-type");
    scratch.write("xr.yaml", "# nothing\n");
    scratch.compose("").error("bad-compose-input");
}

#[test]
fn data_of_the_wrong_shape_is_an_error_and_leaves_the_output_file() {
    let scratch = project("items = [config('a', {}) | params.ctx]");
    scratch.edit("composition.yaml", "config('a', {}) | params.ctx", "{**config('a', {}), **params.ctx}");
    scratch.write("out.yaml", "old");
    for context in [
        "metadata=1",
        "metadata={name: [1]}",
        "metadata={name: a, labels: x}",
        "metadata={name: a, ownerReferences: 1}",
        "kind=[]",
    ] {
        let run = scratch.compose(&format!("--output out.yaml --context '{context}'"));
        assert_eq!(
            (run.code, scratch.read("out.yaml").as_str()),
            (Some(1), "old"),
            "{context}: {}",
            run.stderr
        );
    }
    assert_has(
        &project("a = [i for i in range(1000000)]").compose("--max-steps 1k").error("budget-exceeded"),
        "composition.yaml",
    );
    assert_eq!(scratch.ken("compose - -").code, Some(2));
}
