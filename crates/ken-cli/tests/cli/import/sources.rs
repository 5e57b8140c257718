use serde_json::json;

use super::{assert_verdicts, import, project};
use crate::scratch::assert_has;

#[test]
fn json_schema() {
    let scratch = project();
    let warnings = import(&scratch, "in/pipeline.schema.json -o gen");
    for dropped in ["does not fit its own type", "instance of a schema", "holds itself", "no equal", "tuple"]
    {
        assert_has(&warnings, dropped);
    }
    scratch.ken("check gen").output();
    let good = [
        "retries = None, notAdmin = 'a'",
        "steps = [{run = 'a'}, {steps = [{steps = []}, {run = 'b'}]}]",
        "next = {name = 'b', next.name = 'c'}, tree = ['a', [['b']]]",
        "colour = 'red', command = ''",
        "colour = 0, command = ['a']",
        "owner = {email = 'a', team = 'b', more = 1}, reviewer = p.Person {email = 'a'}",
        "env.A = 'b', pair = ['a', 1]",
    ];
    let bad = [
        ("next.name = 'B'", "name must match"),
        ("retries = 0", "above 0"),
        ("step = []", "did you mean `steps`"),
        ("steps = [{run = 1}]", "error"),
        ("colour = 'green'", "error"),
        ("colour = 256", "at most 255"),
        ("command = []", "must not be empty"),
        ("command = ['']", "each item of command"),
        ("owner.email = 'a'", "team"),
        ("env.A = 1", "type-mismatch"),
        ("env.a = 'b'", "each key of env must match"),
        ("never = 1", "must not be set"),
    ];
    assert_verdicts(
        &scratch,
        "import gen.pipeline_schema as p\nx = p.Pipeline {name = 'a', CASE}",
        &good,
        &bad,
    );
}

#[test]
fn references_that_lead_nowhere_or_round_are_told() {
    let scratch = project();
    let schema = |reference: &str| {
        let definitions = json!({"a": {"$ref": "#/$defs/b"}, "b": {"allOf": [{"$ref": "#/$defs/a"}]}});
        json!({"properties": {"x": {"$ref": reference}}, "$defs": definitions}).to_string()
    };
    for reference in ["#/$defs/c", "missing.json", "https://schemas.invalid/a.json"] {
        assert_has(
            &scratch.ken_with_stdin("import -m jsonschema", &schema(reference)).error("unresolved-reference"),
            reference,
        );
    }
    assert_has(&scratch.ken_with_stdin("import -m jsonschema", &schema("#/$defs/a")).output(), "x?: any");
}

#[test]
fn types_that_double_at_each_step_stay_small() {
    let step = |number: usize| {
        let next = json!({"$ref": format!("#/$defs/t{}", number + 1)});
        let both =
            json!([{"type": "array", "items": next}, {"type": "object", "additionalProperties": next}]);
        (format!("t{number}"), if number < 60 { json!({"anyOf": both}) } else { json!({"type": "string"}) })
    };
    let schema = json!({"$defs": (0..=60).map(step).collect::<serde_json::Map<_, _>>()});
    let run = project().ken_with_stdin("import", &schema.to_string());
    assert_has(&run.stderr, "too large to spell out");
    assert!(run.output().len() < 1 << 20);
}

#[test]
fn openapi_3() {
    let scratch = project();
    assert_has(&import(&scratch, "in/pets.yaml"), "schemas that have no name");
    assert_has(&scratch.read("models/animal.k"), "type Animal = Pet\n");
    let good =
        ["Pet {name = 'a', on = None, parent.name = 'b'}", "Dog {name = 'a', breed = 'b', status = 'sold'}"];
    let bad = [
        ("Dog {breed = 'b'}", "name"),
        ("Pet {name = 'a', status = 'lost'}", "sold"),
        ("Pet {nmae = 'a'}", "`name`"),
    ];
    assert_verdicts(&scratch, "import models\nx = models.CASE", &good, &bad);
}

#[test]
fn openapi_2_as_an_api_server_writes_it() {
    let scratch = project();
    let text = json!({"type": "string", "default": ""});
    let definitions = json!({
        "io.k8s.api.apps.v1.Thing": {
            "x-kubernetes-group-version-kind": [{"group": "apps", "version": "v1", "kind": "Thing"}],
            "properties": {"apiVersion": text, "kind": text, "name": text, "port": {"$ref": "#/definitions/Port"}},
        },
        "Port": {"type": "string", "format": "int-or-string"},
    });
    scratch.write("api.json", json!({"swagger": "2.0", "definitions": definitions}).to_string());
    import(&scratch, "api.json");
    scratch.write("main.k", "import models\nmodels.IoK8sAPIAppsV1Thing {port = 80}\n");
    assert_eq!(scratch.ken("run main.k").output(), "apiVersion: apps/v1\nkind: Thing\nport: 80\n");
}

#[test]
fn go_structs() {
    let scratch = project();
    let warnings = import(&scratch, "in/types.go");
    assert_has(&warnings, "elsewhere.Thing is not declared");
    let code = scratch.read("types.k");
    for part in [
        "Backup copies a volume.",
        "How many stay.",
        r#"apiVersion: "example.com/v1" = "#,
        r#""Weekly" = "Daily""#,
    ] {
        assert_has(&code, part);
    }
    assert!(
        ["Fake", "Store", "Ignored", "private", "+optional"].iter().all(|word| !code.contains(word)),
        "{code}"
    );
    let good = [
        "",
        "target = 's3://a', attempts = 0, keep = 30, paths = ['a'], level = 'low', labels.a = ['b']",
        "key = 'YQ==', size = '1', since = 'now', port = 'http', env = [{name = 'A', value = 'b'}], other = 1",
        "then.name = 'b', window = {From = 1, To = 2}",
    ];
    let bad = [
        ("target = 1", "type-mismatch"),
        ("target = 'gs://a'", "must match"),
        ("attempts = -1", "at least 0"),
        ("keep = 31", "at most 30"),
        ("paths = ['']", "must not be empty"),
        ("period = 'Hourly'", "Weekly"),
        ("level = 'mid'", "high"),
        ("then = {}", "name"),
        ("window = {From = 1}", "To"),
    ];
    let template = "import types\nx = types.Backup {metadata.name = 'a', spec = {name = 'a', CASE}}";
    assert_verdicts(&scratch, template, &good, &bad);
}

#[test]
fn go_that_is_broken_or_embeds_itself() {
    let scratch = project();
    let go = |text: &str| scratch.ken_with_stdin("import -m gostruct", &format!("package a\n{text}"));
    assert_has(&go("type A struct {\n\tB int,,\n}").error("invalid-go"), "<stdin>:3:");
    go("func main() {}").error("nothing-to-import");
    assert_has(&go("type A struct { *A; B int; C struct { *A } }").output(), "B: int");
}

#[test]
fn built_in_types_stand_in_for_the_k8s_package() {
    let scratch = project();
    import(&scratch, "-m k8s");
    scratch.ken("check k8s").output();
    let template = "import k8s.api.apps.v1 as apps\nimport k8s.api.core.v1.service_port\n\
        x = apps.Deployment {spec = {selector = {}, template.spec.containers = [{name = 'a', CASE}]}}\n\
        y = service_port.ServicePort {port = 80, targetPort = 'http'}";
    let good = ["resources.limits.cpu = '1', ports = [{containerPort = 80, protocol = 'TCP'}]"];
    assert_verdicts(
        &scratch,
        template,
        &good,
        &[("imgae = 'a'", "`image`"), ("ports = [{}]", "containerPort")],
    );

    scratch.write("app/main.k", "import k8s.api.core.v1\nv1.ConfigMap {metadata.name = 'a'}\n");
    scratch.write("app/kcl.mod", "[package]\nname = \"a\"\n[dependencies]\nk8s = {path = \"../k8s\"}\n");
    assert_eq!(
        scratch.ken_in("app", "run").output(),
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
    );

    let has_newest_field = || scratch.read("k8s/api/core/v1/pod_spec.k").contains("hostnameOverride");
    assert!(has_newest_field());
    import(&scratch, "-m k8s --kube-version 1.32");
    assert!(!has_newest_field() && !scratch.path("k8s/api/resource/v1").exists());
}

#[test]
fn inputs_of_two_kinds_are_refused() {
    project().ken("import in").error("mixed-sources");
}
