use ken::Limits;
use ken_host::Invocation;
use serde_json::json;

use crate::invocation;

fn full() -> Invocation {
    invocation(json!({
        "entries": ["base"],
        "source": {"oci": "team/app", "tag": "1"},
        "settings": ["base.yaml"],
        "arguments": [["env", "dev"]],
        "overrides": ["a=1"],
        "options": {
            "path_selectors": ["a"], "format": "json", "disable_none": true, "sort_keys": true, "show_hidden": true,
            "strict_range_check": true, "debug": true, "allow_empty": true,
        },
        "budgets": {"steps": 1, "memory": 2, "depth": 3, "output": 4},
        "schemas": {"crds": ["crds"], "kube_version": "1.32", "allow_unknown_kinds": true, "policies": ["policy"]},
        "packages": {"externals": [["lib", "../lib"]], "vendor": true, "locked": true},
        "network": {"offline": true, "skip_tls_verify": true},
    }))
}

#[test]
fn an_empty_layer_changes_nothing() {
    assert_eq!(Invocation::default().over(&full()), full());
    assert_eq!(full().over(&Invocation::default()), full());
}

#[test]
fn a_value_that_is_set_wins_even_if_it_is_the_default() {
    let upper = invocation(json!({
        "entries": ["prod"],
        "settings": [],
        "arguments": [["env", "prod"]],
        "options": {"format": "yaml"},
        "budgets": {"steps": Limits::default().steps},
        "schemas": {"kube_version": ken::KubeVersion::default().to_string()},
    }));
    let mut expected = full();
    expected.entries = vec!["prod".into()];
    expected.source = Default::default();
    expected.settings = Some(Vec::new());
    expected.arguments.push(("env".into(), "prod".into()));
    expected.options.format = Some(ken::Format::Yaml);
    expected.budgets.steps = Some(Limits::default().steps);
    expected.schemas.kube_version = Some(ken::KubeVersion::default());
    assert_eq!(upper.over(&full()), expected);
}

#[test]
fn it_is_stored_whole_and_a_misspelt_field_is_refused() {
    assert_eq!(invocation(json!(full())), full());
    for wrong in
        [json!({"entrys": []}), json!({"budgets": {"step": 1}}), json!({"schemas": {"kube_version": "1.9"}})]
    {
        assert!(serde_json::from_value::<Invocation>(wrong).is_err());
    }
}
