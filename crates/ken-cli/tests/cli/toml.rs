//! `ken run --format toml`, and `ken import` of TOML.

use serde_json::Value;

use crate::scratch::{Run, Scratch, assert_has};

fn as_toml(program: &str) -> Run {
    Scratch::new(&[]).ken_with_stdin("run - --format toml", program)
}

#[test]
fn tables_follow_values_and_none_is_left_out() {
    let program = "server = {tls.on = True, port = 80, host = None}\nroutes = [{path = '/'}, {}]\nratio = 1.0\n_own = 1";
    let expected = "ratio = 1.0\n\n[server]\n  port = 80\n  [server.tls]\n    on = true\n\n[[routes]]\n  path = \"/\"\n\n[[routes]]\n\n";
    assert_eq!(as_toml(program).output(), expected);
}

#[test]
fn data_comes_back_the_same_from_python_and_from_import() {
    let program = r#"
keys = {"" = 1, "a.b" = {"[c]" = [{"é # x" = -2}]}, "'" = {}}
texts = ["", "a\"b\\c\n\t\r", "\u0000\u007f\u001b", "😀 # no comment", "2030-01-31"]
mixed = [1, [], {a = {b = [{c = 0.5}]}}, [[{d = 1e300}]], 9223372036854775807]
"#;
    let scratch = Scratch::new(&[("main.k", program)]);
    let as_json = |file: &str| {
        serde_json::from_str::<Value>(&scratch.ken(&format!("run {file} --format json")).output()).unwrap()
    };
    scratch.ken("run main.k --format toml -o data.toml").output();
    scratch.ken("import data.toml").output();
    assert_eq!(as_json("data.k"), as_json("main.k"));
    let script = "import json, tomllib; print(json.dumps(tomllib.load(open('data.toml', 'rb'))))";
    if let Some(run) = scratch.python("import tomllib", &["-c", script]) {
        assert_eq!(serde_json::from_str::<Value>(&run.output()).unwrap(), as_json("main.k"));
    }
}

#[test]
fn what_toml_cannot_hold_is_an_error() {
    assert_has(&as_toml("a = 1\nb = [1, None]").error("not-toml"), ":2:");
    as_toml("[{a = 1}, {a = 2}]").error("not-toml");
    as_toml("[1]").error("not-toml");
}

#[test]
fn import_keeps_comments_and_makes_none_up() {
    let toml =
        "\u{feff}# Top.\r\n[a]\r\nx = 1 # One.\r\n[b]\r\n\"#k\" = '#v'\r\n[a.c]\r\nat = 2030-01-31\r\n";
    let run = Scratch::new(&[]).ken_with_stdin("import -m toml", toml);
    assert_has(&run.stderr, "become strings");
    let expected = "# Top.\na = {\n    x = 1  # One.\n    c = {\n        at = \"2030-01-31\"\n    }\n}\nb = {\n    \"#k\" = \"#v\"\n}\n";
    assert_eq!(run.output(), expected);
}

#[test]
fn broken_toml_has_its_place() {
    let scratch = Scratch::new(&[
        ("twice.toml", "a = 1\na = 2\n"),
        ("deep.toml", &format!("a = {}", "[".repeat(100_000))),
    ]);
    assert_has(&scratch.ken("import twice.toml").error("invalid-toml"), "twice.toml:2:1");
    scratch.ken("import deep.toml").error("invalid-toml");
}
