//! Generated KCL takes all that its JSON Schema does, and `ken vet` gives the schema's own verdict.

use serde_json::{Value, json};

use super::{assert_verdicts, import};
use crate::scratch::{Scratch, assert_has};

/// Imports `schema` as code.k, and gives the warnings too.
fn imported(schema: &Value) -> (Scratch, String) {
    let scratch = Scratch::new(&[("app.json", &schema.to_string())]);
    let warnings = import(&scratch, "-m jsonschema app.json -o code.k");
    (scratch, warnings)
}

/// Holds both forms of `ken vet` to these verdicts.
#[track_caller]
fn assert_vetted(schema: Value, valid: &[&str], invalid: &[&str]) {
    let (scratch, _) = imported(&schema);
    for (data, code) in valid.iter().map(|data| (data, 0)).chain(invalid.iter().map(|data| (data, 1))) {
        for args in ["vet - code.k", "vet - --schema app.json"] {
            let run = scratch.ken_with_stdin(args, data);
            assert!(
                run.code == Some(code) && !run.stderr.contains("warning"),
                "{args} on {data}:\n{}",
                run.stderr
            );
        }
    }
}

/// Holds the generated KCL alone to these verdicts, on ken and on the reference. Gives the import's warnings.
#[track_caller]
fn assert_generated(properties: Value, good: &[&str], bad: &[(&str, &str)]) -> String {
    let (scratch, warnings) = imported(&json!({"type": "object", "properties": properties}));
    assert_eq!(scratch.ken("fmt --dry-run code.k").stdout, "");
    assert_verdicts(&scratch, "import code\nx = code.App {CASE}", good, bad);
    warnings
}

#[test]
fn vet_applies_the_rules_that_kcl_cannot_say() {
    let schema = json!({
        "properties": {"host": {"pattern": "^(?!admin)"}, "value": {"type": "string", "maxLength": 2}},
        "if": {"required": ["live"]},
        "then": {"required": ["host"]},
    });
    assert_vetted(
        schema,
        &["{}", "{live: true, host: a}", "5", "null"],
        &["{live: true}", "host: admin", ".inf"],
    );
}

#[test]
fn vet_starts_at_the_root_and_fills_in_nothing() {
    let host = json!({"type": "object", "properties": {"port": {"type": "integer"}}});
    let map =
        json!({"type": "object", "additionalProperties": {"$ref": "#/$defs/host"}, "$defs": {"host": host}});
    assert_vetted(map, &["db: {port: 1.0}"], &["port: 1", "[{db: {port: 1}}]", "db: {port: null}"]);
    let zones = json!({"type": "array", "uniqueItems": true, "minItems": 2, "default": ["a", "b", "c"]});
    assert_vetted(
        json!({"required": ["zones"], "properties": {"zones": zones}}),
        &["zones: [b, c]"],
        &["zones: [a]", "{}"],
    );
    assert_vetted(
        json!({"type": "array", "items": [{"const": 1}], "additionalItems": false}),
        &["[1]"],
        &["[1, 1]"],
    );
    assert_vetted(json!(false), &[], &["{}"]);
    assert_vetted(json!({}), &["a"], &["# nothing"]);
}

#[test]
fn a_fault_has_the_lines_of_the_data_and_of_the_rule() {
    let schema = "properties:\n  source:\n    anyOf:\n    - type: string\n    - $ref: parts/git.yaml\n  db:\n    \
                  additionalProperties: {enum: [a]}\n";
    let git = "type: object\nrequired: [url]\nproperties: {url: {}}\nadditionalProperties: false\n";
    let data = "source: a\n---\nsource:\n  ulr: a\n---\nsource: 5\ndb: {password: hunter2-hunter2}\n";
    let scratch =
        Scratch::new(&[("in/app.yaml", schema), ("in/parts/git.yaml", git), ("in/data.yaml", data)]);
    let faults = scratch.ken("vet --schema in/app.yaml in").error("unknown-field");
    for part in
        ["data.yaml:4:3", "parts/git.yaml:4:1", "did you mean `url`?", "`url` is required", "data.yaml:6:9"]
    {
        assert_has(&faults, part);
    }
    assert!(!faults.contains("hunter2"), "{faults}");
}

#[test]
fn a_schema_that_cannot_be_used_passes_nothing() {
    let scratch = Scratch::new(&[("data.yaml", "a: 1")]);
    for (schema, code, part) in [
        ("properties:\n  a: {type: intger}", "invalid-schema", "<stdin>:2:"),
        ("pattern: '('", "invalid-schema", "regex"),
        ("a: 1\n---\nb: 1", "invalid-schema", "not one JSON Schema"),
        ("apiVersion: v1\nkind: CustomResourceDefinition", "invalid-schema", "--crd"),
        ("items:\n  $ref: https://schemas.invalid/a.json", "unresolved-reference", "<stdin>:2:3"),
        ("$ref: '#/$defs/gone'", "unresolved-reference", "#/$defs/gone"),
    ] {
        assert_has(&scratch.ken_with_stdin("vet data.yaml --schema -", schema).error(code), part);
    }
    scratch.ken("vet data.yaml --schema gone.json").error("cannot-read");
}

#[test]
fn the_kept_source_serves_named_types_imports_and_rules_of_ones_own() {
    let host = json!({"type": "object", "properties": {"name": {"not": {"const": "admin"}}}});
    let schema = json!({"type": "object", "properties": {"host": {"$ref": "../host.json"}}, "$defs": {"port": {"maximum": 9}}});
    let scratch = Scratch::new(&[
        ("in/app.json", &schema.to_string()),
        ("host.json", &host.to_string()),
        ("main.k", "import gen"),
        ("rules.k", "assert value.host, 'name a host'"),
    ]);
    import(&scratch, "in/app.json -o gen");
    std::fs::remove_file(scratch.path("host.json")).unwrap();
    scratch.ken_with_stdin("vet - main.k -s gen.App", "host: {name: admin}").error("invalid-value");
    scratch.ken_with_stdin("vet - gen/app.k -s Host", "name: admin").error("invalid-value");
    scratch.ken_with_stdin("vet - gen/app.k -s Port", "10").error("out-of-range");
    scratch.ken_with_stdin("vet - gen/app.k rules.k", "host: {name: a}").output();
    scratch.ken_with_stdin("vet - gen/app.k rules.k", "{}").error("assert-failed");

    let kept = "gen/ken-schemas/v1/app.json";
    scratch.write(kept, format!("\u{feff}{}", scratch.read(kept).replace('\n', "\r\n")));
    scratch.ken_with_stdin("vet - gen/app.k", "host: {name: admin}").error("invalid-value");
    scratch.write(kept, scratch.read(kept).replace("admin", "other"));
    assert_has(&scratch.ken_with_stdin("vet - gen/app.k", "{}").stderr, "is not the source of this code");
    std::fs::remove_file(scratch.path(kept)).unwrap();
    assert_has(
        &scratch.ken_with_stdin("vet - gen/app.k", "host: 1").error("type-mismatch"),
        "app.json is missing",
    );
}

#[test]
fn vet_uses_the_source_of_openapi_and_of_crds() {
    let pet = json!({"type": "object", "properties": {
        "age": {"type": "integer", "nullable": true, "minimum": 0, "exclusiveMinimum": true, "not": {"enum": [13]}},
    }});
    let api = json!({"openapi": "3.0.3", "components": {"schemas": {"Pet": pet}}});
    let scratch = super::project();
    scratch.write("api.json", api.to_string());
    import(&scratch, "api.json -o api.k");
    let vet = |data: &str| scratch.ken_with_stdin("vet - api.k", data);
    assert_eq!(vet("age: null\n---\nage: 1").stderr, "the data is valid\n");
    vet("age: 0").error("out-of-range");
    vet("age: 13").error("invalid-value");
    vet("aeg: 1").error("unknown-attribute");

    let rule = json!({"type": "integer", "x-kubernetes-validations": [{"rule": "self != 7"}]});
    let version = json!({"name": "v1", "served": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {"size": rule}}}});
    let spec = json!({"group": "a.io", "names": {"kind": "Box", "plural": "boxes"}, "versions": [version]});
    scratch.write("crd.json", json!({"kind": "CustomResourceDefinition", "spec": spec}).to_string());
    import(&scratch, "crd.json");
    let object =
        |size: u8| format!("{{apiVersion: a.io/v1, kind: Box, metadata: {{name: a}}, size: {size}}}");
    scratch.ken_with_stdin("vet - models/v1/a_io_v1_box.k", &object(6)).output();
    scratch.ken_with_stdin("vet - models/v1/a_io_v1_box.k", &object(7)).error("failed-rule");
}

#[test]
fn any_member_of_a_union_of_objects_will_do() {
    let needs =
        |key: &str| json!({"type": "object", "required": [key], "properties": {key: {"type": "string"}}});
    let list = |key: &str| json!({"type": "array", "items": needs(key)});
    let warnings = assert_generated(
        json!({"source": {"anyOf": [needs("git"), needs("oci")]}, "all": {"anyOf": [list("git"), list("oci")]}}),
        &[
            "source.git = 'a'",
            "source.oci = 'a'",
            "source = code.AppSourceAnyOf1 {oci = 'a'}",
            "'all' = [{oci = 'a'}]",
        ],
        &[
            ("source = 5", "type-mismatch"),
            ("source.gti = 'a'", "at least one of these must be set: git, oci"),
        ],
    );
    assert_has(&warnings, "rules of one alternative");
}

#[test]
fn properties_rule_out_no_other_type() {
    let scope = json!({"scope": {"type": "string"}});
    assert_generated(
        json!({
            "target": {"oneOf": [{"type": "string", "minLength": 2}, {"type": "object"}], "properties": scope},
            "untyped": {"properties": scope},
        }),
        &["target = 'all'", "target.scope = 'a'", "untyped = 5", "untyped = ['a']"],
        &[
            ("target = 5", "type-mismatch"),
            ("target = 'a'", "at least 2"),
            ("untyped.scope = 5", "type-mismatch"),
        ],
    );
}

#[test]
fn references_follow_nested_ids_and_their_draft() {
    let disk = json!({"$id": "disk.json", "$ref": "#/$defs/size", "$defs": {"size": {"type": "string"}}});
    let properties = json!({"disk": {"$ref": "disk.json"}, "count": {"$ref": "#/$defs/size"}});
    let definitions = json!({"size": {"type": "integer"}, "disk": disk});
    let (scratch, _) = imported(
        &json!({"$id": "https://example.com/app.json", "properties": properties, "$defs": definitions}),
    );
    assert_has(&scratch.read("code.k"), "    disk?: str\n    count?: int\n");

    let beside = json!({"$ref": "#/definitions/size", "maximum": 1});
    let (scratch, _) = imported(&json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"count": beside},
        "definitions": {"size": {"type": "integer"}},
    }));
    assert_verdicts(
        &scratch,
        "import code\nx = code.App {CASE}",
        &["count = 2"],
        &[("count = 'a'", "type-mismatch")],
    );
}

#[test]
fn pattern_properties_let_in_no_other_key() {
    let extensions = json!({"^x-": {}});
    let warnings = assert_generated(
        json!({
            "service": {"type": "object", "properties": {"image": {}}, "patternProperties": extensions, "additionalProperties": false},
            "extras": {"type": "object", "patternProperties": extensions, "additionalProperties": false},
        }),
        &["service = {image = 'a', 'x-a' = 1}", "service.image = 'a'", "extras = {'x-a' = 1}"],
        &[
            ("service.imgae = 'a'", "imgae is not a known property"),
            ("extras.a = 1", "each key of extras must match ^x-"),
        ],
    );
    assert!(!warnings.contains("warning"), "{warnings}");
}

#[test]
fn a_union_with_any_object_keeps_its_types_or_names_them() {
    let warnings = assert_generated(
        json!({
            "env": {"type": ["array", "object"], "items": {"type": "string"}},
            "mode": {"anyOf": [{"const": "auto"}, {"type": "object"}]},
        }),
        &["env = ['a']", "env.a = 1", "mode = 'auto'"],
        &[("env = 5", "env must be an object, or of type list"), ("mode = 'off'", "must be one of")],
    );
    assert_has(&warnings, "the types inside a list");
    assert_has(
        &imported(&json!({"unevaluatedProperties": false})).1,
        "does not check `unevaluatedProperties`",
    );
}

#[test]
fn defaults_and_names_refuse_nothing() {
    let zones = json!({"type": "array", "uniqueItems": true, "default": ["a", "b", "c"]});
    let warnings = assert_generated(
        json!({"zones": zones, "App": {"type": "string", "minLength": 1}}),
        &["zones: ['b', 'c']"],
        &[],
    );
    assert_has(&warnings, "merged into its default");
    let either = json!({"type": ["array", "object"], "default": []});
    assert_has(&assert_generated(json!({"extra": either}), &["extra: {a = 1}"], &[]), "could not merge");
}

#[test]
fn a_missing_field_is_reported_as_that() {
    let rules = [
        json!({"type": "string", "minLength": 1}),
        json!({"type": "string", "maxLength": 3}),
        json!({"type": "string", "pattern": "a"}),
        json!({"type": "integer", "multipleOf": 2}),
        json!({"type": "integer", "enum": [-1]}),
        json!({"type": "array", "uniqueItems": true}),
        json!({"type": "array", "items": {"type": "integer", "minimum": 1}}),
        json!({"type": ["string", "null"]}),
        json!({}),
    ];
    for rule in rules {
        let spec = json!({"type": "object", "required": ["owner"], "properties": {"owner": rule}});
        let (scratch, _) = imported(&json!({"properties": {"spec": spec}}));
        let run = scratch.ken_with_stdin("run code.k -", "App {spec = {}}");
        let first_line = run.stderr.lines().next().unwrap_or_default();
        assert!(first_line.contains("require") && first_line.contains("owner"), "{rule}: {}", run.stderr);
    }
    assert_generated(
        json!({"spec": {"type": "object", "required": ["a"], "properties": {"a": {}}}}),
        &["spec.a = None"],
        &[],
    );
}

#[test]
fn alternatives_that_double_at_each_level_still_get_a_verdict() {
    let branch =
        |least: u8| json!({"type": "object", "properties": {"a": {"$ref": "#"}}, "minProperties": least});
    let scratch = Scratch::new(&[("app.json", &json!({"anyOf": [branch(0), branch(1)]}).to_string())]);
    let vet = |leaf: &str| {
        scratch.ken_with_stdin(
            "vet - --schema app.json",
            &format!("{}{leaf}{}", "{a: ".repeat(50), "}".repeat(50)),
        )
    };
    vet("{}").output();
    assert_has(&vet("1").error("invalid-value"), "too many to say where");
}

#[test]
fn a_url_beside_the_own_id_is_the_file_beside() {
    let schema =
        json!({"$id": "https://example.com/all/app.json", "items": {"$ref": "https://example.com/all/port"}});
    let scratch = Scratch::new(&[("app.json", &schema.to_string()), ("port.json", r#"{"maximum": 9}"#)]);
    import(&scratch, "-m jsonschema app.json");
    for args in ["vet - app.k", "vet - --schema app.json"] {
        scratch.ken_with_stdin(args, "[9]").output();
        scratch.ken_with_stdin(args, "[10]").error("out-of-range");
    }
}

#[test]
fn the_branch_that_has_the_keys_gives_the_fault() {
    let job = json!({"required": ["steps"], "properties": {"steps": {"type": "array"}}});
    let scratch = Scratch::new(&[("app.json", &json!({"oneOf": [{"required": ["uses"]}, job]}).to_string())]);
    assert_has(
        &scratch.ken_with_stdin("vet - --schema app.json", "steps: 1").error("wrong-field-type"),
        "`steps`",
    );
}

#[test]
fn a_charts_own_keys_pass_whatever_its_patterns_say() {
    let schema =
        json!({"properties": {"a": {}}, "patternProperties": {"^x-": {}}, "additionalProperties": false});
    let scratch = Scratch::new(&[
        ("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}"),
        ("web/values.schema.json", &schema.to_string()),
        ("web/values.yaml", "a: 1"),
    ]);
    import(&scratch, "-m helm web");
    let run = || scratch.ken_with_stdin("run web_values.k -", "WebValues {b = 1}");
    run().error("check-failed");
    scratch.write("web/values.yaml", "b: 1");
    import(&scratch, "-m helm web");
    run().output();
}
