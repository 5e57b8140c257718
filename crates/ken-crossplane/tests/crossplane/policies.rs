//! The policies of whoever runs the function. `tests/policies.yaml` has their verdicts beside those of other hosts.

use ken_function::proto::{Capability, RequestMeta, Severity};
use serde_json::json;

use crate::harness::{Scratch, giving, request};

const RULES: &str =
    "invariant_small = lambda object {\n    assert option('params') or object.value < 10, 'too large'\n}";

#[test]
fn a_step_has_no_say_in_a_policy() {
    let scratch = Scratch::new();
    scratch.write("rules.k", RULES);
    let server = scratch.serve("--policy rules.k --validation off");
    assert_eq!(server.value(json!({"source": giving("9")})), Ok(json!(9)));
    let told = ["a composed resource breaks a policy", "too large (`invariant_small`)", "rules.k:2:"];
    server.assert_fatal(json!({"source": giving("10"), "params": {"lenient": true}}), &told);
}

#[test]
fn output_is_passed_over_only_if_crossplane_will_discard_it() {
    let scratch = Scratch::new();
    scratch.write("rules.k", RULES);
    let server = scratch.serve("--policy rules.k");
    let is_fatal = |kind: &str, capabilities: Vec<i32>| {
        let selector = "{apiVersion = 'v1', kind = 'ConfigMap', matchLabels.app = 'web'}";
        let asking = format!(
            "{{apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = '{kind}', requirements.sizes = {selector}}}"
        );
        let source = format!(
            "items = [{{apiVersion = 'a.io/v1', kind = 'Disk', metadata.name = 'a', value = 10}}, {asking}]"
        );
        let mut request = request(json!({"source": source}));
        request.meta = Some(RequestMeta { capabilities, tag: String::new() });
        server.call(request).results.iter().any(|result| result.severity() == Severity::Fatal)
    };
    assert!(!is_fatal("ExtraResources", Vec::new()));
    assert!(!is_fatal("RequiredResources", vec![Capability::RequiredResources.into()]));
    assert!(is_fatal("RequiredResources", Vec::new()));
}

#[test]
fn the_function_does_not_start_with_a_waiver_for_no_rule() {
    let scratch = Scratch::new();
    scratch.write("policy/rules.k", RULES);
    scratch.write("policy/waivers.yaml", "waivers: [{rule: invariant_large, reason: A slip.}]");
    let output = scratch.function("--insecure --policy policy").output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("error[bad-waiver]"));
}

#[test]
fn an_invariant_gets_the_observed_xr() {
    let scratch = Scratch::new();
    scratch.write(
        "rules.k",
        "invariant_own = lambda object, xr {\n    assert object.value == xr.metadata.name\n}",
    );
    let server = scratch.serve("--policy rules.k --validation off");
    assert_eq!(server.value(json!({"source": giving("'shop'")})), Ok(json!("shop")));
    server.assert_fatal(json!({"source": giving("'blog'")}), &["`invariant_own`"]);
}
