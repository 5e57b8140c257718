use super::{all_formats, deployment, diff, filled, object};

#[test]
fn a_secret_shows_as_changed_and_nothing_depends_on_its_value() {
    for template in [
        object("v1", "Secret", "stringData: {pin: '@@'}"),
        object("v1", "Secret", "data: {pin: \"a\\n@@\"}"),
        object("a.test/v1", "Object", "spec: {manifest: {kind: Secret, data: {pin: '@@'}}}"),
        object("a.test/v1", "Release", "values: {auth: {rootPassword: '@@'}}"),
        object("a.test/v1", "Release", "annotations: {checksum/secret: '@@'}"),
        deployment("containers: [{name: a, env: [{name: DB_PASSWORD, value: '@@'}]}]"),
    ] {
        let changed = filled(&template, "1234", "9876");
        assert!(changed.text(false, true).contains("(secret) changed"), "{template}");
        assert_eq!(all_formats(&changed), all_formats(&filled(&template, "0", "a longer one")));
        let [one, other] = ["1234", "zz"].map(|value| template.replace("@@", value));
        assert_eq!(all_formats(&diff("", &one)), all_formats(&diff("", &other)));
        assert_eq!(all_formats(&diff(&one, "")), all_formats(&diff(&other, "")));
    }
}

#[test]
fn copies_of_a_secret_are_masked_too() {
    let secret = object("v1", "Secret", "data: {key: aHVudGVyMg==}");
    let both = secret + &object("v1", "ConfigMap", "data: {url: '@@'}");
    for output in all_formats(&filled(&both, "none", "db://me:hunter2@host")) {
        assert!(output.contains("db://me:(secret)@host") && !output.contains("hunter2"), "{output}");
    }
}
