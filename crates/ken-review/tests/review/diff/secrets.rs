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

#[test]
fn a_text_stays_readable_and_tells_which_masked_line_changed() {
    let settings = |port: &str, token: &str| {
        let file = format!("password: same-word\\ntoken: {token}\\nport: {port}\\n");
        object("v1", "ConfigMap", &format!("data: {{file: \"{file}\"}}"))
    };
    let text = |new: String| diff(&settings("25", "old-word"), &new).text(false, true);

    let only_secret = text(settings("25", "new-word"));
    assert!(only_secret.ends_with("\n    (secret) changed in: token: (secret)\n"), "{only_secret}");
    let only_port = text(settings("26", "old-word"));
    assert!(only_port.contains("+ port: 26") && !only_port.contains("(secret) changed"), "{only_port}");
    let both = text(settings("26", "new-word"));
    assert!(both.contains("+ port: 26") && both.matches("changed in: ").count() == 1, "{both}");
}

#[test]
fn a_new_host_does_not_hide_a_new_password() {
    let template = object("v1", "ConfigMap", "data: {url: 'db://me:@@'}");
    let text = |new: &str| filled(&template, "one@here", new).text(false, true);
    assert!(text("two@there").contains("(secret) changed in: db://me:(secret)@there"));
    assert!(!text("one@there").contains("changed in"));
}

#[test]
fn a_reviewer_sees_which_secret_a_pod_now_reads() {
    let pod = deployment(
        "containers: [{name: a, env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: @@, key: password}}}]}], \
         volumes: [{name: a, secret: {secretName: @@}}]",
    );
    let login = object("v1", "Secret", "stringData: {password: password}");
    let text = filled(&(pod + &login), "reader-login", "admin-login").text(false, true);
    assert!(text.matches("+ admin-login").count() == 2 && !text.contains("(secret)"), "{text}");
}
