use ken_review::diff::{Action, Diff};

use super::{all_formats, deployment, diff, told};

fn settings(name: &str, data: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, immutable: true, data: {{{data}}}}}\n---\n"
    )
}

fn deletes(diff: &Diff) -> bool {
    diff.count(Action::Delete) > 0
}

#[test]
fn a_new_hash_of_new_content_is_a_rename() {
    for (old, new) in [
        ("app-5f8d2c41be", "app-9a07e6d3c2"),
        ("app-7hk4tb2mfg", "app-c9d85m6kt2"),
        ("app.0123456.env", "app.ab34cd5.env"),
    ] {
        let diff = diff(&settings(old, r#"conf: "a\nb\n""#), &settings(new, r#"conf: "a\nc\n""#));
        assert_eq!((diff.count(Action::Update), diff.objects.len(), told(&diff)), (1, 1, String::new()));
        let [text, markdown, json] = all_formats(&diff);
        assert!(
            text.contains(&format!("rename ConfigMap {new}\n")) && text.contains("- b\n  + c\n"),
            "{text}"
        );
        assert!(markdown.contains("**rename**"), "{markdown}");
        assert!(json.contains(&format!("\"renamedFrom\":\"{old}\"")), "{json}");
    }
}

#[test]
fn what_may_be_another_object_is_a_deletion() {
    for (old, new) in [
        ("app-v1", "app-v2"),
        ("log-20240101", "log-20250101"),
        ("a-decade", "a-facade"),
        ("a-5f8d2c", "b-9a07e6"),
    ] {
        assert!(deletes(&diff(&settings(old, "a: b"), &settings(new, "a: c"))), "{old}");
    }
    let old = settings("app-5f8d2c", "a: b");
    let new = settings("app-9a07e6", "a: c");
    assert!(!deletes(&diff(&old, &new)));
    assert!(deletes(&diff(&old, &settings("app-9a07e6", "a: b"))), "the content is the same");
    assert!(deletes(&diff(&old, &settings("app-9a07e6", "z: b"))), "no key is shared");
    let with = |other: &str| diff(&(old.clone() + other), &(new.clone() + other));
    assert!(deletes(&with(&settings("app-77be21", "a: d"))), "it is one of several");
    assert!(
        deletes(&with(&deployment("volumes: [{name: a, configMap: {name: app-5f8d2c}}]"))),
        "it is still used"
    );
    for mention in ["--config=shop/app-5f8d2c", "app-5f8d2c.shop", "read app-5f8d2c."] {
        assert!(deletes(&with(&settings("other", &format!("a: '{mention}'")))), "{mention}");
    }
    assert!(!deletes(&with(&settings("other", "a: my-app-5f8d2c"))), "that is another name");
}

#[test]
fn a_renamed_secret_stays_masked() {
    let secret =
        |name, data| settings(name, data).replace("ConfigMap", "Secret").replace(" data:", " stringData:");
    let diff =
        diff(&secret("db-5f8d2c", "word: first-made-up"), &secret("db-9a07e6", "word: second-made-up"));
    assert!(!deletes(&diff));
    assert!(all_formats(&diff).iter().all(|text| !text.contains("made-up")));
}
