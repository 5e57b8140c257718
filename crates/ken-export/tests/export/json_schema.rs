use ken::{Json, Options};
use ken_export::Exported;
use serde_json::json;

use crate::{input, messages};

fn export(files: &[(&str, &str)]) -> Exported<Json> {
    ken_export::json_schema(&input(files), &Options::default(), None).unwrap()
}

#[test]
fn common_checks_become_plain_keywords() {
    let code = r#"
import regex
schema App:
    """A web application.

    Attributes
    ----------
    name : str, required
        What it is called.
    """
    name: str
    # How many run.
    replicas: int = 2
    tag?: str
    ports: [int]
    check:
        regex.match(name, "^[a-z]+$") and name
        1 <= replicas < 10
        len(tag) <= 20 if tag
        all port in ports { port > 0 }
"#;
    let exported = export(&[("main.k", code)]);
    assert_eq!(messages(&exported.warnings), [""; 0]);
    let expected = json!({
        "title": "App",
        "description": "A web application.",
        "type": "object",
        "properties": {
            "name": {"description": "What it is called.", "type": "string", "pattern": "^[a-z]+$", "minLength": 1},
            "replicas": {"description": "How many run.", "type": "integer", "minimum": 1, "exclusiveMaximum": 10, "default": 2},
            "tag": {"type": ["string", "null"], "maxLength": 20},
            "ports": {"type": "array", "items": {"type": "integer", "exclusiveMinimum": 0}},
        },
        "required": ["name", "ports"],
        "additionalProperties": false,
    });
    assert_eq!(exported.value["$defs"]["App"], expected);
}

#[test]
fn constants_are_worked_out_without_running_the_program() {
    let main = r#"
import lib
_needed = option("needed", required = True)
_GI = 1024
name = "shadowed"
schema App(lib.Base):
    mixin [SizeMixin]
    memory: int = 4 * _GI
    name: str
    host: str = name + ".example.com"
    stage: str = option("stage") or "dev"
    zone = "b"
    check:
        memory <= lib.MOST
mixin SizeMixin:
    size: lib.Size = "s"
"#;
    let lib = "MOST = 8192\n_HOME = \"eu\"\ntype Size = \"s\" | \"l\"\nschema Base:\n    region: str = _HOME + \"-1\"\n    zone: str = \"a\"\n";
    let exported = export(&[("main.k", main), ("lib/lib.k", lib)]);
    let properties = &exported.value["$defs"]["App"]["properties"];
    assert_eq!(properties["memory"], json!({"type": "integer", "maximum": 8192, "default": 4096}));
    assert_eq!(properties["region"]["default"], "eu-1");
    assert_eq!(properties["zone"], json!({"type": "string", "default": "b"}));
    assert_eq!(properties["size"], json!({"type": "string", "enum": ["s", "l"], "default": "s"}));
    assert_eq!(
        messages(&exported.warnings),
        ["the JSON Schema lacks the default of `host`", "the JSON Schema lacks the default of `stage`"]
    );
    assert_eq!(exported.value["$defs"]["App"]["required"], json!(["name"]));
}

#[test]
fn each_check_that_is_left_out_is_named() {
    let code = r#"
import regex
schema Range:
    low: int
    high: int
    name: str
    if low > 5:
        assert high > 9
    check:
        low <= high, "the range is empty"
        name.islower()
        regex.match(name, "(?i)a")
"#;
    let exported = export(&[("main.k", code)]);
    let lacking = ["high > 9", "low <= high", "name.islower()", "regex.match(name, \"(?i)a\")"];
    assert_eq!(
        messages(&exported.warnings),
        lacking.map(|check| format!("the JSON Schema lacks the check `{check}`"))
    );
}

#[test]
fn schemas_of_one_name_stay_apart_and_may_hold_themselves() {
    let main = "import a\nschema Node:\n    next?: Node\n    other: a.Node\n";
    let exported = export(&[("main.k", main), ("a/a.k", "schema Node:\n    id: int\n")]);
    let validator = jsonschema::draft202012::new(&exported.value).unwrap();
    assert!(validator.is_valid(&json!({"other": {"id": 1}, "next": {"other": {"id": 2}}})));
    assert!(!validator.is_valid(&json!({"other": {"id": 1}, "next": {"id": 2}})));
}
