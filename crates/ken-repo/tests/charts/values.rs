//! How values are merged, and that they stay secret.

use ken_object::Secrets;
use ken_repo::charts::Expansion;
use serde_json::json;

use crate::repository::{ECHO, LOCAL, Repository, object};

#[test]
fn later_values_win_and_a_target_path_wins_over_inline_ones() {
    let defaults = "a: chart\nb: chart\nc: chart\ngone: chart\n";
    let Some(repository) = Repository::new(&[("templates/a.yaml", ECHO), ("values.yaml", defaults)]) else {
        return;
    };
    let spec = r#"valuesFrom:
- {kind: ConfigMap, name: first}
- {kind: Secret, name: second, valuesKey: more}
- {kind: Secret, name: absent, optional: true}
- {kind: Secret, name: second, valuesKey: port, targetPath: db.port}
values: {c: "inline\u2028\x7f", gone: null, db: {port: 1, host: here}}"#;
    let others = object("ConfigMap", "first", r#"data: {values.yaml: "a: first\r\nb: first\r\nc: first"}"#)
        + &object("Secret", "second", "stringData: {more: 'b: yes'}, data: {port: NTQzMg==}");
    let expected =
        json!({"a": "first", "b": true, "c": "inline\u{2028}\x7f", "db": {"port": 5432, "host": "here"}});
    let template = ECHO.replace("toJson .Values |", "toJson .Values | replace \"\\x7f\" `\\u007f` |");
    repository.files.write("charts/web/templates/a.yaml", template);
    assert_eq!(repository.echo(&format!("{LOCAL}\n{spec}"), &others).1, expected);
}

#[test]
fn values_files_replace_the_defaults() {
    let Some(repository) = Repository::new(&[("templates/a.yaml", ECHO), ("values.yaml", "old: 1")]) else {
        return;
    };
    repository.files.write("envs/base.yaml", "\u{feff}a: {b: 1, c: 1}\r\n");
    repository.files.write("envs/prod.yaml", "---\na: {c: 2}\n---\n");
    let spec = |more: &str| {
        LOCAL.replace(
            "sourceRef",
            &format!("valuesFiles: [envs/base.yaml, ../envs/prod.yaml, no.yaml], {more} sourceRef"),
        )
    };
    assert_eq!(
        repository.echo(&spec("ignoreMissingValuesFiles: true,"), "").1,
        json!({"a": {"b": 1, "c": 2}})
    );
    assert_eq!(repository.fault(&spec(""), "").message, "there is no values file `no.yaml`");
}

#[test]
fn values_that_the_repository_does_not_show_are_unknown() {
    let Some(repository) = Repository::new(&[]) else { return };
    let spec = |optional: bool| {
        format!("{LOCAL}\nvaluesFrom: [{{kind: Secret, name: extra, optional: {optional}}}]")
    };
    assert!(
        repository.unknown(&spec(false), "").contains("Secret `shop/extra`, which is not among the objects")
    );
    let encrypted =
        object("Secret", "extra", "data: {values.yaml: 'ENC[AES256_GCM,data:AA==,type:str]'}, sops: {}");
    assert_eq!(
        repository.unknown(&spec(true), &encrypted),
        "its values in Secret `shop/extra` are encrypted"
    );
    let misspelled = object("Secret", "extra", "stringData: {values.yml: ''}");
    assert_eq!(repository.fault(&spec(false), &misspelled).suggestion.unwrap(), "values.yml");
}

#[test]
fn a_value_is_in_no_error_and_its_copies_can_be_masked() {
    let Some(repository) = Repository::new(&[("templates/a.yaml", ECHO)]) else { return };
    let spec = format!("{LOCAL}\nvaluesFrom: [{{kind: Secret, name: extra}}]\nvalues: {{motto: tangerine}}");
    let secret = object("Secret", "extra", "stringData: {values.yaml: 'db: {host: marmalade.internal}'}");
    let Expansion::Objects { objects, secret_inputs, .. } = repository.try_expand(&spec, &secret).unwrap()
    else {
        panic!()
    };
    let shown = Secrets::of(&secret_inputs).mask(&objects[0].data).to_string();
    assert!(shown.contains("tangerine") && !shown.contains("marmalade"), "{shown}");

    repository
        .files
        .write("charts/web/templates/a.yaml", "{{ fail (cat `no` .Values.motto (b64enc .Values.db.host)) }}");
    let fault = repository.fault(&spec, &secret);
    assert!(fault.message.ends_with("no (secret) (secret)") && fault.hide_excerpts, "{fault:?}");

    let broken = repository.fault(&spec, &secret.replace("internal}", "internal"));
    assert!(broken.message.contains("is not YAML at line") && !format!("{broken:?}").contains("marmalade"));
}
