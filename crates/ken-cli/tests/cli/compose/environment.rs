//! function-environment-configs.

use serde_json::{Value, json};

use super::with_steps;
use crate::scratch::{Scratch, assert_has};

const CONFIGS: &str = "\
{apiVersion: apiextensions.crossplane.io/v1beta1, kind: EnvironmentConfig, metadata: {name: a, labels: {app: shop}}, data: {rank: 10, net: {a: 1}}}
---
{apiVersion: apiextensions.crossplane.io/v1alpha1, kind: EnvironmentConfig, metadata: {name: b, labels: {app: shop}}, data: {rank: 9, net: {b: 1}}}
";

fn with_input(spec: Value) -> Scratch {
    let input =
        json!({"apiVersion": "environmentconfigs.fn.crossplane.io/v1beta1", "kind": "Input", "spec": spec});
    let scratch =
        with_steps(&format!("    - {{step: environment, functionRef: {{name: env}}, input: {input}}}\n"));
    scratch.write("configs.yaml", CONFIGS);
    scratch
}

fn selector(mut fields: Value) -> Value {
    fields["matchLabels"] = json!([{"key": "app", "valueFromFieldPath": "metadata.name"}]);
    json!({"environmentConfigs": [{"type": "Selector", "selector": fields}]})
}

#[test]
fn the_data_of_what_is_found_is_merged_in_order() {
    let named = json!([{"ref": {"name": "a"}, "toFieldPath": "under"}, {"ref": {"name": "none"}}]);
    for (spec, expected) in [
        (selector(json!({"mode": "Multiple"})), json!({"rank": 9, "net": {"a": 1, "b": 1}})),
        (
            selector(json!({"mode": "Multiple", "sortByFieldPath": "data.rank", "maxMatch": 1})),
            json!({"rank": 9, "net": {"b": 1}}),
        ),
        (
            json!({"environmentConfigs": named, "policy": {"resolution": "Optional"}, "defaultData": {"under": {"rank": 0, "own": 1}}}),
            json!({"under": {"rank": 10, "own": 1, "net": {"a": 1}}}),
        ),
    ] {
        let mut expected = expected;
        expected["apiVersion"] = "internal.crossplane.io/v1alpha1".into();
        expected["kind"] = "Environment".into();
        let context = with_input(spec).composed("-e configs.yaml -c").remove(1);
        assert_eq!(context["fields"]["apiextensions.crossplane.io/environment"], expected);
    }
}

#[test]
fn too_few_or_too_many_are_an_error() {
    for (spec, told) in [
        (json!({"environmentConfigs": [{"ref": {"name": "none"}}]}), "there is no EnvironmentConfig `none`"),
        (selector(json!({})), "must find one EnvironmentConfig, and finds 2"),
        (selector(json!({"mode": "Multiple", "minMatch": 3})), "needs at least 3"),
    ] {
        assert_has(&with_input(spec).compose("-e configs.yaml").error("step-result"), told);
    }
    assert_has(
        &with_input(selector(json!({"mod": "Multiple"}))).compose("").error("unknown-field"),
        "`mode`",
    );
}
