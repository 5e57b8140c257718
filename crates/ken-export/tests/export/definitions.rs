use ken_export::DefinitionKind::{Crd, Xrd};
use serde_json::json;

use crate::{definition, messages};

const DATABASE: &str = r#"
@info(claim = "Policy", shortNames = ["db"])
schema XDatabase:
    apiVersion: "example.com/v1"
    kind: "XDatabase"
    metadata?: {str:any}
    spec: Spec

schema Spec:
    @info(rule = "self >= oldSelf", message = "it cannot shrink")
    size: int
    most: int = 100
    namespace?: str
    check:
        size > 0
        size <= most, "too large"
        namespace != "kube-system"
"#;

#[test]
fn an_xrd_has_keywords_rules_and_what_info_adds() {
    let xrd = definition(DATABASE, Xrd).unwrap();
    assert_eq!(messages(&xrd.warnings), [""; 0]);
    assert_eq!(xrd.value["apiVersion"], "apiextensions.crossplane.io/v1");
    assert_eq!(xrd.value["metadata"]["name"], "xdatabases.example.com");
    assert_eq!(xrd.value["spec"]["claimNames"], json!({"kind": "Policy", "plural": "policies"}));
    let spec = &xrd.value["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    let size = json!({
        "type": "integer",
        "minimum": 0,
        "exclusiveMinimum": true,
        "x-kubernetes-validations": [{"rule": "self >= oldSelf", "message": "it cannot shrink"}],
    });
    assert_eq!(spec["properties"]["size"], size);
    let rules = &spec["x-kubernetes-validations"];
    assert_eq!(rules[0], json!({"rule": "self.size <= self.most", "message": "too large"}));
    assert_eq!(rules[1]["rule"], "!(has(self.__namespace__) && self.__namespace__ == 'kube-system')");
}

#[test]
fn a_rule_that_could_cost_too_much_is_named_and_the_others_stay() {
    let code = "schema App:\n    a: [str]\n    b: [str]\n    n: int\n    m: int\n    check:\n        all x in a { x in b }\n        n < m\n";
    let crd = definition(code, Crd).unwrap();
    assert_eq!(messages(&crd.warnings), ["the CRD lacks the check `all x in a { x in b }`"]);
    assert!(crd.value.to_string().contains("self.n < self.m"));

    let limited =
        format!("{code}        len(a) <= 9 and all x in a {{ len(x) < 64 }}\n        len(b) <= 9\n");
    assert_eq!(messages(&definition(&limited, Crd).unwrap().warnings), [""; 0]);
}

#[test]
fn what_no_cluster_would_take_is_an_error() {
    for (good, bad, expected) in [
        ("self >= oldSelf", "self >= older", "older"),
        ("rule =", "rules =", "`@info` has no setting `rules`"),
        ("shortNames = [\"db\"]", "scope = \"Cluster\"", "only the last has a `claim`"),
        ("example.com/v1", "v1", "not of the form GROUP/VERSION"),
    ] {
        let faults = definition(&DATABASE.replace(good, bad), Xrd).unwrap_err();
        assert!(faults[0].message.contains(expected), "{}", faults[0].message);
    }
}

#[test]
fn a_schema_that_holds_itself_ends_and_one_that_doubles_is_refused() {
    let crd = definition("schema Tree:\n    children?: [Tree]\n", Crd).unwrap();
    assert_eq!(messages(&crd.warnings), ["the CRD lacks a type"]);

    let level = |depth: usize| format!("schema S{depth}:\n    a?: S{0}\n    b?: S{0}\n", depth + 1);
    let code = (0..40).map(level).collect::<String>() + "schema S40:\n    a?: int\n";
    assert!(definition(&code, Crd).unwrap_err()[0].message.contains("has over 50000 fields"));
}
