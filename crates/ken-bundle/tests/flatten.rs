//! A flattened program gives what its packages gave.
#![allow(clippy::panic, clippy::unwrap_used, reason = "tests fail by panicking")]

use ken::{Diagnostic, Input, Options};

fn flatten(files: &[(&str, &str)]) -> Result<String, Vec<Diagnostic>> {
    ken_source::with_large_stack(|| {
        ken_bundle::flatten(&Input::from_memory(files.iter().copied(), &["main.k"]))
    })
}

/// The flattened code, after checking that its output is that of `files`.
fn same_output(files: &[(&str, &str)]) -> String {
    let code = flatten(files).unwrap();
    let run = |files: &[(&str, &str)]| {
        let report = ken::run(&Input::from_memory(files.iter().copied(), &["main.k"]), &Options::default());
        report.output.unwrap_or_else(|| panic!("{code}\n{:#?}", report.diagnostics))
    };
    assert_eq!(run(&[("main.k", &code)]), run(files), "{code}");
    code
}

#[test]
fn only_what_is_used_is_copied() {
    let lib = "import math\n\nsize = 3\nspare = 4\n\nschema Disk:\n    \"\"\"A disk.\"\"\"\n    gb: int = size\n\n# Not needed.\nschema Tape:\n    m: int = math.floor(2.5)\n";
    let code = same_output(&[
        ("main.k", "import lib\n\n# One disk.\nitems = [lib.Disk {}]  # here\n"),
        ("lib.k", lib),
    ]);
    let expected = "# From lib.\n\n_size = 3\n\nschema Disk:\n    gb: int = _size\n\n# The program.\n\n# One disk.\nitems = [Disk {}]  # here\n";
    assert_eq!(code, expected);
}

#[test]
fn names_that_clash_or_could_be_hidden_stay_apart() {
    let main = r#"
import a
import b as other
import json as codec
_tag = "main"
schema Spec:
    json: str = codec.encode(a.Spec {})
    second: other.Spec = {}
pick = lambda _limit: int { "${_limit} ${a.limit} ${other.describe(_tag)}" }
spec = Spec {}
text = pick(1)
sizes: [a.Size] = [size for size in ["s"]]
"#;
    let a = "type Size = \"s\" | \"l\"\n_tag = \"a\"\nlimit = 5\nschema Spec:\n    tag: str = _tag\n    limit: int = 7\n    twice: int = limit * 2\n";
    let b = r#"
import a
import json
_tag = "b"
if a.limit > 1:
    _tag += "!"
describe = lambda text { json.encode([text, _tag]) }
schema Spec(a.Spec):
    mixin [TagMixin]
mixin TagMixin:
    own: str = _tag
"#;
    same_output(&[("main.k", main), ("a.k", a), ("b.k", b)]);
}

#[test]
fn an_attribute_that_is_not_set_falls_back_to_its_own_packages_variable_only() {
    let lib = "region = \"eu\"\nschema Bucket:\n    region?: str\n    namespace?: str\n    home: str = namespace or region\n";
    let main = "import lib\nnamespace = \"shop\"\nitems = [lib.Bucket {}, namespace]\n";
    let code = flatten(&[("main.k", main), ("lib.k", lib)]).unwrap();
    let output =
        ken::run(&Input::from_memory([("main.k", code)], &["main.k"]), &Options::default()).output.unwrap();
    assert!(output.ends_with("items:\n- home: eu\n- shop\n"), "{output}");
}

#[test]
fn a_packages_assertions_still_hold() {
    let code = flatten(&[("main.k", "import lib\na = lib.a\n"), ("lib.k", "a = 1\nb = 2\nassert b == 3\n")])
        .unwrap();
    assert!(code.contains("assert _b == 3"), "{code}");
}

#[test]
fn only_schemas_that_may_read_a_resource_take_other_fields() {
    let kind = |name: &str| {
        format!(
            "schema {name}:\n    apiVersion: str = \"v1\"\n    kind: str = \"{name}\"\n    spec?: {name}Spec\n    either?: A | B\nschema {name}Spec:\n    a?: int\n    check:\n        a != 0\n"
        )
    };
    let lib = kind("Read") + &kind("Made") + "schema A:\n    a?: int\nschema B:\n    b?: int\n";
    let code = same_output(&[
        ("main.k", "import lib\nread: lib.Read = {either.b = 1}\nmade = lib.Made {}\n"),
        ("lib.k", &lib),
    ]);
    let opened = code.split("schema ").filter(|schema| schema.contains("[...str]: any"));
    assert_eq!(
        opened.map(|schema| schema.split(':').next().unwrap()).collect::<Vec<_>>(),
        ["Read", "ReadSpec"]
    );
}

#[test]
fn what_would_change_its_meaning_is_refused() {
    for (main, lib, expected) in [
        ("import file\na = file.read(\"lib.k\")\n", "", "inline code has no files"),
        ("import lib\nmax = 1\na = lib.most\n", "most = max([1, 2])\n", "`max` could mean another variable"),
        (
            "import lib\na = lib.pod\n",
            "name = 1\npod = {name = 2, other = name}\n",
            "`name` could mean another variable",
        ),
        (
            "import lib\na = lib.A.instances()\n",
            "schema A:\n    a?: int\n",
            "`instances` tells packages apart",
        ),
        (
            "import lib\nschema A:\n    a?: int\nb = [A {}, typeof(lib.A {})]\n",
            "schema A:\n    a?: int\n",
            "`typeof` tells",
        ),
    ] {
        let faults = flatten(&[("main.k", main), ("lib.k", lib)]).unwrap_err();
        assert!(faults[0].message.contains(expected), "{}", faults[0].message);
    }
}
