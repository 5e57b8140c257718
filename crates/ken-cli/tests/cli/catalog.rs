//! The JSON Schemas of a kubeconform catalog in a `--crd` folder.

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch, assert_has};

fn with_catalog(file: &str, spec: Value) -> Scratch {
    Scratch::new(&[(
        &format!("catalog/{file}"),
        &json!({"type": "object", "properties": {"spec": spec}}).to_string(),
    )])
}

fn vet(scratch: &Scratch, api_version: &str, spec: &str) -> Run {
    let object = format!("apiVersion: {api_version}\nkind: MailQueue\nmetadata: {{name: a}}\nspec: {spec}\n");
    scratch.ken_with_stdin("vet - --crd catalog", &object)
}

#[test]
fn each_layout_gives_the_schema_of_its_kind_alone() {
    for file in ["work.example.com/mailqueue_v1.json", "mailqueue-work-v1.json", "mailqueue_v1.json"] {
        let scratch = with_catalog(file, json!({"properties": {"depth": {}}, "additionalProperties": false}));
        assert_eq!(vet(&scratch, "work.example.com/v1", "{depth: 1}").stderr, "1 object: 1 valid\n");
        let fault = vet(&scratch, "work.example.com/v1", "{detph: 1}").error("unknown-field");
        assert_has(&fault, "<stdin>:4:8");
        assert_has(&fault, "did you mean `depth`?");
        vet(&scratch, "work.example.com/v2", "{}").error("unknown-kind");
    }
    vet(&with_catalog("work.example.com/mailqueue_v1.json", json!({})), "play.example.com/v1", "{}")
        .error("unknown-kind");
}

#[test]
fn a_schema_from_a_crd_keeps_its_defaults_and_rules() {
    let properties = json!({
        "depth": {"type": "integer", "default": 1, "minimum": 0, "exclusiveMinimum": true},
        "note": {"type": "string", "nullable": true},
    });
    let rules = json!([{"rule": "self.depth != 7"}]);
    let spec = json!({"type": "object", "required": ["depth"], "properties": properties, "x-kubernetes-validations": rules});
    let scratch = with_catalog("work.example.com/mailqueue_v1.json", spec);
    vet(&scratch, "work.example.com/v1", "{note: null}").output();
    vet(&scratch, "work.example.com/v1", "{depth: 0}").error("out-of-range");
    vet(&scratch, "work.example.com/v1", "{depth: 7}").error("failed-rule");
}

#[test]
fn any_json_schema_holds_in_a_render_too_and_a_broken_one_passes_nothing() {
    let file = "work.example.com/mailqueue_v1.json";
    let scratch = with_catalog(file, json!({"if": {"required": ["a"]}, "then": {"required": ["b"]}}));
    scratch.write(
        "main.k",
        "{apiVersion = 'work.example.com/v1', kind = 'MailQueue', metadata.name = 'a', spec.a = 1}",
    );
    scratch.ken("render main.k --crd catalog").error("missing-field");
    scratch.ken("render main.k --crd catalog --sandbox").error("missing-field");
    for broken in ["{", "{\"depth\": 1}", "{\"properties\": 1}"] {
        scratch.write(&format!("catalog/{file}"), broken);
        assert_has(&vet(&scratch, "work.example.com/v1", "{}").error("unknown-kind"), "cannot be used");
    }
}
