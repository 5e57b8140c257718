//! The cases of `warnings.txt`, and the warnings that come of CRDs.

use ken_validate::{KubeVersion, Report, Validator};
use serde_json::{Value, json};

use crate::mutation::resource_of;
use crate::rules::cases;
use crate::seeds::{self, read_yaml};
use crate::server::{CRDS, Resource, Server};

const CASES: &str = include_str!("warnings.txt");

/// Whether ken gives another number of warnings than the server did.
pub fn differ(of_server: &[String], report: &Report) -> bool {
    let mut subjects: Vec<_> = of_server
        .iter()
        .filter(|warning| !warning.contains("PodSecurity"))
        .map(|warning| subject(warning))
        .collect();
    subjects.sort_unstable();
    subjects.dedup();
    subjects.len() != report.warnings.len()
}

/// The server may say several things of one field or file, where ken says one.
fn subject(warning: &str) -> &str {
    let is_pair = ["port definition with", "overlapping paths"].iter().any(|sign| warning.contains(sign));
    let is_of_value = ["CIDR value", "is invalid, "].iter().any(|sign| warning.contains(sign));
    let end = if warning.contains("port definition") || is_of_value { ": " } else { " with " };
    if is_pair || is_of_value { warning.split(end).next().unwrap() } else { warning }
}

/// The warnings for a valid object, as a case writes them.
fn listed(report: &Report) -> String {
    assert_eq!(report.faults, []);
    let warnings: Vec<_> =
        report.warnings.iter().map(|warning| format!("{} {}", warning.code, warning.path)).collect();
    if warnings.is_empty() { "none".to_owned() } else { warnings.join(", ") }
}

#[test]
fn each_case_has_exactly_its_warnings() {
    let seeds = seeds::all();
    let mut wrong = Vec::new();
    for version in KubeVersion::ALL {
        let validator = seeds::validator(version, &seeds);
        for case in cases(CASES, &seeds) {
            let Some(expected) = case.verdict_in(version).filter(|verdict| *verdict != "refused") else {
                continue;
            };
            let found = listed(&validator.validate(&case.object));
            if found != expected {
                wrong.push(format!("{}\n    got {version} {found}", case.line));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn the_server_warns_of_each_seed_and_case_as_ken_does() {
    let Some(server) = Server::get() else { return };
    let version = server.version();
    let seeds = seeds::all();
    let validator = seeds::validator(version, &seeds);
    seeds
        .iter()
        .filter(|seed| seed["kind"] == "CustomResourceDefinition")
        .for_each(|crd| server.install(crd));

    let cases = cases(CASES, &seeds).into_iter().map(|case| (case.line.to_owned(), case.object));
    let mut wrong = Vec::new();
    for (title, object) in seeds.iter().map(|seed| (seeds::title(seed), seed.clone())).chain(cases) {
        let Some(resource) = resource_of(&object, &seeds, version) else { continue };
        let report = validator.validate(&object);
        match server.warnings(resource, &object) {
            Ok(warnings) if !differ(&warnings, &report) => {}
            Err(_) if version < seeds::release() => {}
            answer => wrong.push(format!("{title}\n    the server says {answer:?}")),
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// A CRD with a version for each of `versions`, the first of which is stored.
fn lamps(versions: &str, schema: Value) -> Value {
    let mut versions = read_yaml(versions).remove(0);
    for (index, version) in versions.as_array_mut().unwrap().iter_mut().enumerate() {
        version["served"] = json!(true);
        version["storage"] = json!(index == 0);
        version["schema"] = json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": schema}}});
    }
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "lamps.warnings.ken.test"},
        "spec": {"group": "warnings.ken.test", "scope": "Cluster", "names": {"kind": "Lamp", "plural": "lamps"}, "versions": versions},
    })
}

#[test]
fn a_deprecated_version_has_its_crds_words_or_names_a_better_one() {
    let versions =
        "[{name: v1}, {name: v3beta1}, {name: v1beta2, deprecated: true}, {name: v2, deprecated: true},
        {name: v1alpha1, deprecated: true, deprecationWarning: dimmers have moved to v1}]";
    let crd = lamps(versions, json!({"type": "object"}));
    let server = Server::get();
    server.iter().for_each(|server| server.install(&crd));
    // A worker process learns the kinds from what its parent's validator writes.
    let written: Vec<_> = seeds::validator(KubeVersion::default(), &[crd]).definitions().collect();
    let validator = seeds::validator(KubeVersion::default(), &written);

    for (version, expected) in [
        ("v1", None),
        ("v1alpha1", Some("dimmers have moved to v1")),
        ("v1beta2", Some("warnings.ken.test/v1beta2 Lamp is deprecated; use warnings.ken.test/v1")),
        ("v2", Some("warnings.ken.test/v2 Lamp is deprecated")),
    ] {
        let api_version = &format!("warnings.ken.test/{version}");
        let lamp = json!({"apiVersion": api_version, "kind": "Lamp", "metadata": {"name": "desk"}});
        let warnings = validator.validate(&lamp).warnings;
        assert_eq!(warnings.first().map(|warning| warning.message.as_str()), expected);
        if let Some(server) = &server {
            let sent =
                server.warnings(Resource { api_version, plural: "lamps", namespaced: false }, &lamp).unwrap();
            assert_eq!(sent.len(), warnings.len());
            assert!(sent.concat().contains(expected.unwrap_or_default()), "{sent:?}");
        }
    }
}

#[test]
fn a_crd_is_warned_of_what_the_release_ignores_in_it() {
    let server = Server::get();
    let set_of_lists = json!({"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "array", "items": {"type": "string"}}});
    for (schema, minors) in [
        (json!({"type": "string", "format": "date-time"}), 0..0),
        (json!({"type": "string", "format": "password"}), 0..0),
        (json!({"type": "string", "format": "url"}), 34..u8::MAX),
        (json!({"type": "string", "format": "k8s-short-name"}), 34..35),
        (json!({"type": "integer", "format": "int32"}), 0..0),
        (json!({"type": "integer", "format": "uint8"}), 36..u8::MAX),
        (set_of_lists, 37..u8::MAX),
    ] {
        let crd = lamps("[{name: v1}]", schema.clone());
        let expected = |version: KubeVersion| usize::from(minors.contains(&version.minor()));
        for version in KubeVersion::ALL {
            let report = Validator::new(version).validate(&crd);
            assert_eq!(
                (report.faults.len(), report.warnings.len()),
                (0, expected(version)),
                "{schema} in {version}"
            );
        }
        if let Some(server) = &server {
            let mut crd = crd;
            crd["metadata"]["name"] = json!("lamps.formats.ken.test");
            crd["spec"]["group"] = json!("formats.ken.test");
            assert_eq!(server.warnings(CRDS, &crd).unwrap().len(), expected(server.version()), "{schema}");
        }
    }
}

#[test]
fn no_warning_shows_a_secrets_value() {
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "site"},
        "type": "kubernetes.io/tls",
        "stringData": {"tls.crt": "hunter2", "tls.key": "hunter2"},
    });
    let warnings = Validator::default().validate(&secret).warnings;
    assert!(warnings.len() == 1 && !format!("{warnings:?}").contains("hunter2"));
}
