use ken_host::{Failure, Invocation};
use serde_json::json;

use crate::{CRD, Folder, account, invocation};

fn project() -> Folder {
    Folder::new(&[
        ("app/kcl.mod", "[dependencies]\nlib = {path = '../lib'}"),
        ("app/kcl.yaml", "kcl_options: [{key: watts, value: 40}]\neditor: vi"),
        ("app/main.k", "import lib\n\nlamp = lib.lamp | {\n    watts = option('watts')\n}"),
        ("app/crds/LAMP.YAML", CRD),
        ("lib/kcl.mod", ""),
        ("lib/lib.k", "lamp = {apiVersion = 'a.io/v1', kind = 'Lamp', metadata.name = 'desk'}"),
    ])
}

fn codes(diagnostics: &[ken::Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic.code.0).collect()
}

#[test]
fn objects_know_the_lines_of_the_module_and_of_its_dependencies() {
    let folder = project();
    let host = folder.host("app");
    let rendered = host.open(&invocation(json!({"schemas": {"crds": ["crds"]}}))).unwrap().render_objects();
    let [lamp] = &rendered.objects[..] else { panic!("{:?}", rendered.diagnostics) };
    let origin = |field: &str| host.sources.locate(lamp.place_of(&[field].into()).start).unwrap().to_string();
    assert_eq!(lamp.data["watts"], 40);
    assert_eq!([origin("watts"), origin("kind")], ["main.k:4:5", "../lib/lib.k:1:33"]);
    assert_eq!(codes(&rendered.diagnostics), ["unknown-setting"]);
}

#[test]
fn an_invocation_wins_over_the_settings_and_a_faulty_render_has_no_objects() {
    let folder = project();
    let bright = invocation(json!({"arguments": [["watts", "500"]], "schemas": {"crds": ["crds"]}}));
    let project = folder.host("app").open(&bright).unwrap();
    let rendered = project.render_objects();
    assert!(rendered.output.is_none() && rendered.objects.is_empty());
    assert_eq!(codes(&rendered.diagnostics), ["unknown-setting", "out-of-range"]);
    assert!(project.run().output.unwrap().contains("watts: 500"));
}

#[test]
fn a_confined_host_refuses_a_dependency_outside() {
    let folder = project();
    let open = |top: &str| folder.host("app").within(top).unwrap().open(&Invocation::default()).map(drop);
    assert_eq!(codes(&open(".").unwrap_err().into_diagnostics()), ["outside-project"]);
    assert!(open("..").is_ok());
}

#[test]
fn a_sandboxed_host_never_evaluates_in_this_process() {
    let folder = Folder::new(&[("main.k", &(account("'web'") + "\nprint('ran')"))]);
    let project = folder.host("").sandboxed(None).open(&Invocation::default()).unwrap();
    for report in [project.explain("ServiceAccount/web", "kind"), project.render_objects().for_review().0] {
        assert_eq!((codes(&report.diagnostics), report.printed.as_str()), (vec!["usage"], ""));
    }
}

#[test]
fn a_library_never_waits_for_standard_input() {
    let failure =
        Folder::new(&[]).host("").open(&invocation(json!({"entries": ["-"]}))).map(drop).unwrap_err();
    assert!(matches!(&failure, Failure::Faults(_)));
    assert_eq!(failure.to_string(), "cannot read standard input: there is none here");
}
