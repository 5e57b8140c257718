//! Files of CRDs that are parsed only when their kinds are needed.

use ken_source::SourceMap;
use ken_validate::Validator;
use serde_json::json;

/// A CRD whose objects may have a `size` up to `most`. `group` and `kind` are YAML.
fn crd(group: &str, kind: &str, most: u32) -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec:\n  group: {group}\n  names:\n    \
         kind: {kind}\n  versions: [{{name: v1, served: true, schema: {{openAPIV3Schema: {{type: object, \
         properties: {{size: {{type: integer, maximum: {most}}}}}}}}}}}]\n"
    )
}

/// Each of `texts` is made too long to be parsed at once.
fn validator(texts: &[String]) -> Validator {
    let sources = SourceMap::new();
    let long = |text: &String| sources.add("crds.yaml", format!("{text}{}", " ".repeat(200_000))).unwrap();
    let mut validator = Validator::default();
    assert_eq!(validator.add_definition_files(&texts.iter().map(long).collect::<Vec<_>>()), Ok(true));
    validator
}

fn faults(validator: &Validator, kind: &str, size: u32) -> Vec<String> {
    let object = json!({"apiVersion": "a.io/v1", "kind": kind, "metadata": {"name": "a"}, "size": size});
    validator.validate(&object).faults.iter().map(|fault| fault.code.to_string()).collect()
}

#[test]
fn a_definition_is_found_however_it_spells_its_names() {
    let as_json = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinitionList",
        "items": [{"spec": {"group": "a.io", "names": {"kind": "Box"}, "versions": [{"name": "v1", "served": true,
            "schema": {"openAPIV3Schema": {"type": "object", "properties": {"size": {"type": "integer", "maximum": 5}}}}}]}}],
    });
    for text in [
        crd("a.io", "Box", 5),
        crd("a.io", r#""B\x6fx""#, 5),
        crd(r#""a\u002Eio""#, "Box", 5),
        crd("a.io", "\"Bo\\\n      x\"", 5),
        crd("a.io", "!!binary Qm94", 5),
        format!("name: &name Box\n{}", crd("a.io", "*name", 5)),
        format!(
            "a: b\n---\n{}",
            crd("a.io", "Box", 5).replace("CustomResourceDefinition", r#""Custom\x52esourceDefinition""#)
        ),
        as_json.to_string().replace("Box", r"\u0042ox"),
    ] {
        let validator = validator(std::slice::from_ref(&text));
        assert_eq!(faults(&validator, "Box", 5), [""; 0], "{text}");
        assert_eq!(faults(&validator, "Box", 6), ["out-of-range"], "{text}");
    }
}

#[test]
fn the_later_definition_counts_however_many_kinds_were_asked_for() {
    for others in [0, 300] {
        let mut validator =
            validator(&[crd("a.io", "Box", 5), crd("a.io", "Box", 7), crd("a.io", "Boxer", 1)]);
        for number in 0..others {
            assert_eq!(validator.is_namespaced("a.io/v1", &format!("Kind{number}")), None);
        }
        assert_eq!(faults(&validator, "Box", 7), [""; 0]);
        assert_eq!(validator.definitions().count(), 3);

        let file = SourceMap::new().add("own.yaml", crd("a.io", "Box", 6)).unwrap();
        validator.add_definition(&ken_object::read::objects(&file).unwrap()[0].data);
        assert_eq!(faults(&validator, "Box", 7), ["out-of-range"]);
    }
}

#[test]
fn a_broken_definition_refuses_its_objects_and_no_others() {
    let validator =
        validator(&[crd("a.io", "Box", 5), crd("a.io", "Box", 9) + "a: b: c\n", crd("a.io", "Jar", 5)]);
    assert_eq!(faults(&validator, "Jar", 5), [""; 0]);
    let report =
        validator.validate(&json!({"apiVersion": "a.io/v1", "kind": "Box", "metadata": {"name": "a"}}));
    assert!(report.faults[0].message.contains("cannot be read: crds.yaml:8:"), "{report:?}");

    let small = SourceMap::new().add("crds.yaml", crd("a.io", "Box", 9) + "a: b: c\n").unwrap();
    assert!(Validator::default().add_definition_files(&[small]).is_err());
}

#[test]
fn a_misspelt_kind_gets_a_suggestion_from_an_unread_file() {
    let object = json!({"apiVersion": "a.io/v1", "kind": "Bukcet", "metadata": {"name": "a"}});
    let report = validator(&[crd("a.io", "Bucket", 5)]).validate(&object);
    assert_eq!(report.faults[0].suggestion.as_deref(), Some("Bucket"));
}
