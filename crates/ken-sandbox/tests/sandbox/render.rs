//! A worker for each render.

use ken::diagnostics::{self, Style};
use ken::{Input, Options, Report, Validator};
use ken_sandbox::{Error, Sandbox};
use serde_json::{Value, json};

use crate::handler::program;

crate::tests![
    the_report_is_that_of_a_render_in_process,
    crds_are_looked_up_once_for_each_kind_that_needs_one,
    a_failed_lookup_gives_no_output,
    the_hosts_crds_hold_in_the_worker,
];

fn widget_crd() -> Value {
    let spec = json!({
        "type": "object",
        "properties": {"size": {"type": "integer"}, "name": {"type": "string", "pattern": "^[a-z]+$"}},
        "x-kubernetes-validations": [{"rule": "self.size < 10", "message": "too large"}],
    });
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "spec": {
            "group": "example.com",
            "names": {"kind": "Widget"},
            "scope": "Namespaced",
            "versions": [{"name": "v1", "served": true, "schema": schema}, {"name": "v0", "served": false}],
        },
    })
}

fn widgets(version: &str, spec: &str) -> String {
    format!(
        "space = {{apiVersion = 'v1', kind = 'Namespace', metadata.name = 'a'}}\n\
         widgets = [{{apiVersion = 'example.com/{version}', kind = 'Widget', metadata.name = it, spec = {spec}}} \
         for it in ['a', 'b']]"
    )
}

/// All that a host could show of a report.
fn shown(report: &Report, input: &Input) -> [String; 4] {
    let (faults, sources) = (&report.diagnostics, &input.sources);
    [
        format!("{:?}", report.output),
        diagnostics::text(faults, sources, Style::default()),
        diagnostics::json(faults, &report.printed, sources),
        diagnostics::sarif(faults, sources),
    ]
}

#[track_caller]
fn render_both_ways(code: &str, validator: impl Fn() -> Validator) -> String {
    let (inside, outside, options) = (program(code).unwrap(), program(code).unwrap(), Options::default());
    let sandboxed = shown(&Sandbox::new().render(&inside, &options, &validator()).unwrap(), &inside);
    assert_eq!(sandboxed, shown(&ken::render(&outside, &options, validator()), &outside));
    sandboxed.concat()
}

fn the_report_is_that_of_a_render_in_process() {
    let secret = "s = {\n    apiVersion = 'v1'\n    kind = 'Secret'\n    metadata.name = 'a'\n    data.key = 'hunter2!'\n}";
    let deep = "f = lambda n: int -> int {\n    f(n - 1) + 1\n}\na = f(100000)";
    for (code, part) in [
        ("print('é')\na = {apiVersion = 'v1', kind = 'Namespace', metadata.name = 'a'}", "kind: Namespace"),
        ("\u{feff}a = 1\r\nb = (", "main.k:2:6"),
        ("import missing", "missing"),
        ("import file\na = file.read('../../outside')", "outside"),
        ("a = {apiVersion = 'v1', kind = 'Namespace', metadata.nmae = 'a'}", "incomplete-object"),
        (deep, "depth budget"),
        (secret, "base64"),
    ] {
        let shown = render_both_ways(code, Validator::default);
        assert!(shown.contains(part) && !shown.contains("hunter2"), "{shown}");
    }
}

fn crds_are_looked_up_once_for_each_kind_that_needs_one() {
    for (size, is_valid) in [(1, true), (10, false)] {
        let (input, mut asked) =
            (program(&widgets("v1", &format!("{{size = {size}}}"))).unwrap(), Vec::new());
        let lookup = |api_version: &str, kind: &str| {
            asked.push(format!("{api_version} {kind}"));
            Ok(Some(widget_crd()))
        };
        let report =
            Sandbox::new().render_with_lookup(&input, &Options::default(), &Validator::default(), lookup);
        assert_eq!(report.unwrap().output.is_some(), is_valid);
        assert_eq!(asked, ["example.com/v1 Widget"]);
    }
}

fn a_failed_lookup_gives_no_output() {
    let (input, lenient) =
        (program(&widgets("v1", "{}")).unwrap(), Validator::default().allow_unknown_kinds(true));
    let report =
        Sandbox::new().render_with_lookup(&input, &Options::default(), &lenient, |_, _| Err("down".into()));
    assert_eq!(report.unwrap_err(), Error::Lookup("down".into()));
}

fn the_hosts_crds_hold_in_the_worker() {
    let validator = || {
        let mut validator = Validator::new("1.32".parse().unwrap());
        assert!(validator.add_definition(&widget_crd()));
        validator
    };
    for (version, spec, part) in [
        ("v1", "{size = 1}", "kind: Widget"),
        ("v1", "{size = 10}", "too large"),
        ("v1", "{size = 1, name = 'A'}", "^[a-z]+$"),
        ("v1", "{size = 1, nmae = 'a'}", "did you mean `name`"),
        ("v0", "{}", "error["),
    ] {
        let shown = render_both_ways(&widgets(version, spec), validator);
        assert!(shown.contains(part), "{shown}");
    }
}
