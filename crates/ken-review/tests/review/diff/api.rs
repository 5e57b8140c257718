use super::{check, diff, filled, told};

const CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Kiln, plural: kilns}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, @@}}}}
";

#[test]
fn a_tighter_field_breaks_and_a_looser_one_does_not() {
    let field = CRD.replace("@@", "properties: {heat: {@@}}");
    for (loose, tight, expected) in [
        ("type: number", "type: integer", "changes its type from number to integer"),
        ("type: string, enum: [a, b]", "type: string, enum: [a]", "no longer takes \"b\""),
        ("type: string", "type: string, enum: [a]", "now takes only [\"a\"]"),
        ("type: integer, maximum: 9", "type: integer, maximum: 5", "now has a maximum of 5"),
        ("type: integer", "type: integer, minimum: 0", "now has a minimum of 0"),
        (
            "type: integer, minimum: 0",
            "type: integer, minimum: 0, exclusiveMinimum: true",
            "no longer takes 0",
        ),
        ("type: integer, multipleOf: 2", "type: integer, multipleOf: 4", "must now be a multiple of 4"),
        ("type: string, minLength: 0", "type: string, minLength: 1", "now has a minLength of 1"),
        ("type: string", "type: string, pattern: '^a'", "has a new `pattern`"),
        ("type: string, nullable: true", "type: string", "no longer takes null"),
        ("type: string, default: a", "type: string", "loses or changes its default"),
        (
            "type: string",
            "type: string, x-kubernetes-validations: [{rule: self != ''}]",
            "has the new rule `self != ''`",
        ),
        (
            "type: object, x-kubernetes-preserve-unknown-fields: true",
            "type: object",
            "no longer takes fields of any name",
        ),
    ] {
        check(&field, &[(loose, tight, &format!("break spec.heat {expected} in v1")), (tight, loose, "")]);
    }
}

#[test]
fn lost_and_newly_required_fields_break_at_any_depth() {
    let one = "properties: {heat: {type: integer}}";
    let required = format!("{one}, required: [heat]");
    let in_list =
        |item: &str| format!("properties: {{shelves: {{type: array, items: {{type: object, {item}}}}}}}");
    check(
        CRD,
        &[
            (one, "", "break spec.heat is removed in v1"),
            ("", one, ""),
            (one, &required, "break spec.heat is now required in v1"),
            (one, &required.replace("integer", "integer, default: 1"), ""),
            (&in_list(one), &in_list(""), "break spec.shelves[*].heat is removed in v1"),
            ("", &in_list(&required), ""),
        ],
    );
}

#[test]
fn a_version_or_kind_that_is_no_longer_served_breaks() {
    let crd = CRD.replace("@@", "");
    assert_eq!(
        told(&diff(&crd, &crd.replace("served: true", "served: false"))),
        "break v1 is no longer served"
    );
    assert!(told(&diff(&crd, "")).ends_with("; break the kind Kiln is no longer served"));
    assert_eq!(told(&diff("", &crd)), "");
}

#[test]
fn an_xrd_is_judged_by_the_crds_that_it_gives() {
    let xrd = CRD
        .replace("apiextensions.k8s.io", "apiextensions.crossplane.io")
        .replace("CustomResourceDefinition", "CompositeResourceDefinition")
        .replace("storage", "referenceable")
        .replace("scope: Namespaced", "claimNames: {kind: Oven, plural: ovens}");
    check(&xrd, &[("properties: {heat: {type: integer}}", "", "break spec.heat is removed in v1")]);
    let xrd = xrd.replace("@@", "");
    let without_claim = xrd.replace("claimNames: {kind: Oven, plural: ovens}", "");
    assert!(told(&diff(&xrd, &without_claim)).contains("break the kind Oven is no longer served"));
}

#[test]
fn descriptions_are_counted_and_a_field_of_that_name_is_shown() {
    let fields =
        "description: Old, properties: {description: {type: string, description: Old, default: Old}}";
    let diff = filled(CRD, fields, &fields.replace("Old", "New"));
    let text = diff.text(false, true);
    assert!(text.contains("# not shown: 2 descriptions"), "{text}");
    assert_eq!(text.matches("+ New").count(), 1, "{text}");
    assert_eq!(diff.json().matches("\"value\":\"New\"").count(), 3);
}
