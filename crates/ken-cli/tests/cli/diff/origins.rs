//! A diff names the literal, argument or file behind a change, and no edit that does not reach the field.

use serde_json::{Value, json};

use super::base::commit;
use crate::scratch::Scratch;

const MAIN: &str = r#"import file
import yaml
_maintainer = "Ann"
_registry = "one.example.com"
_tag = "1.0"
_env = "dev"
_sizes = {
    dev = "small"
    prod = "large"
}
_settings = {
    a = 1
    b = 2
}
_app = {tag = _tag}
config = {
    apiVersion = "v1"
    kind = "ConfigMap"
    metadata.name = "web"
    data.image = "${_registry}/web:${_app.tag}"
    data.size = _sizes[_env]
    data.settings = yaml.encode(_settings)
    data.text = file.read("text.txt")
    data.port = yaml.decode(file.read("values.yaml")).port
    data.zone = option("zone")
    data.own = "here"
    if _debug:
        data.level = _level
}
_debug = False
_level = "debug"
"#;

const SETTINGS: &str = "kcl_options:\n- {key: zone, value: eu}\n";

fn project() -> Scratch {
    let scratch = Scratch::new(&[
        ("main.k", MAIN),
        ("kcl.yaml", SETTINGS),
        ("text.txt", "one"),
        ("values.yaml", "host: a\nport: '80'\n"),
    ]);
    commit(&scratch, "");
    scratch
}

fn edit(scratch: &Scratch, file: &str, from: &str, to: &str) {
    scratch.write(file, scratch.read(file).replacen(from, to, 1));
}

fn comments(scratch: &Scratch, args: &str) -> Vec<String> {
    let run = scratch.ken(&format!("diff --base HEAD {args}"));
    assert_eq!(run.code, Some(1), "{}", run.stderr);
    run.stdout.lines().filter_map(|line| line.strip_prefix("  # ")).map(str::to_owned).collect()
}

#[test]
fn the_edit_that_reaches_a_field_is_named_and_no_other() {
    let cases: [(&str, &str, &str, &[&str]); 10] = [
        ("main.k", "1.0", "1.1", &["from main.k:5: _tag = \"1.1\"", "through main.k:15, set at main.k:20"]),
        ("main.k", "one.", "two.", &["from main.k:4: _registry = \"two.example.com\"", "set at main.k:20"]),
        (
            "main.k",
            "\"dev\"",
            "\"prod\"",
            &["from main.k:9: prod = \"large\"", "chosen by main.k:6: _env = \"prod\"", "set at main.k:21"],
        ),
        ("main.k", "b = 2", "b = 1", &["from main.k:13: b = 1", "through main.k:11, set at main.k:22"]),
        ("main.k", "b = 2", "", &["was from main.k:13: b = 2", "through main.k:11, set at main.k:22"]),
        ("text.txt", "one", "two", &["from the file text.txt", "set at main.k:23"]),
        ("values.yaml", "80", "81", &["from values.yaml:2", "set at main.k:24"]),
        ("kcl.yaml", "eu", "us", &["from the argument zone, read at main.k:25", "set at main.k:25"]),
        (
            "main.k",
            "False",
            "True",
            &["from main.k:31: _level = \"debug\"", "chosen by main.k:30: _debug = True", "set at main.k:28"],
        ),
        ("main.k", "here", "there", &["set at main.k:26: data.own = \"there\""]),
    ];
    for (file, from, to, expected) in cases {
        let scratch = project();
        edit(&scratch, "main.k", "Ann", "Bob");
        edit(&scratch, file, from, to);
        assert_eq!(comments(&scratch, ""), expected, "{from}");
        assert_eq!(comments(&scratch, "--sandbox"), expected, "{from}");
    }
}

#[test]
fn json_has_each_origin_with_its_way() {
    let scratch = project();
    edit(&scratch, "main.k", "1.0", "1.1");
    let diff: Value = serde_json::from_str(&scratch.ken("diff --base HEAD --format json").stdout).unwrap();
    let place = |line: usize, column: usize| json!({"file": "main.k", "line": line, "column": column});
    let origin = json!({"kind": "literal", "role": "value", "side": "new", "source": place(5, 8), "through": [place(15, 9)]});
    assert_eq!(diff["objects"][0]["changes"][0]["origins"], json!([origin]));
}

#[test]
fn each_target_is_followed_to_its_own_line_and_yaml_to_none_in_kcl() {
    let library = "make = lambda size {{\napiVersion = 'v1'\nkind = 'ConfigMap'\nmetadata.name = 'a'\ndata.size = size\n}}\n";
    let program = "import lib\n_size = 'small'\nconfig = lib.make(_size)\n";
    let scratch = Scratch::new(&[
        ("kcl.mod", "[package]\nname = 'site'\n"),
        ("lib/make.k", library),
        ("east/main.k", program),
        ("west/main.k", program),
        ("plain/map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\ndata:\n  disk: small\n"),
        ("ken.yaml", "targets:\n  east: {path: east}\n  west: {path: west}\n  plain: {path: plain}\n"),
    ]);
    commit(&scratch, "");
    for file in ["east/main.k", "west/main.k", "plain/map.yaml"] {
        edit(&scratch, file, "small", "large");
    }
    let expected = [
        "from east/main.k:2: _size = 'large'",
        "for the others, from west/main.k:2",
        "through east/main.k:3, set at lib/make.k:5",
        "set at plain/map.yaml:5",
    ];
    assert_eq!(comments(&scratch, ""), expected);
}

#[test]
fn the_origin_of_a_secret_is_named_and_not_quoted() {
    let program = "_word = 'hunter2'\nsecret = {\napiVersion = 'v1'\nkind = 'Secret'\nmetadata.name = 'a'\nstringData.pin = _word.upper()\n}\n";
    let scratch = Scratch::new(&[("main.k", program)]);
    commit(&scratch, "");
    edit(&scratch, "main.k", "hunter2", "hunter3");
    for flags in ["", "--sandbox"] {
        assert_eq!(comments(&scratch, flags), ["from main.k:1", "set at main.k:6"]);
    }
    let uses = scratch.ken("explain --uses main.k:1").output();
    assert_eq!(uses, "main.k:1 reaches 1 field of 1 object\n\nSecret a\n  stringData.pin = (secret)\n");
}
