//! Charts that use chance or the clock.

use ken::Json;

use crate::repository::{LOCAL, Repository};

const SECRET: &str = r#"{{- $ca := genCA "ca" 365 }}
{{- $cert := genSignedCert .Values.host nil (list .Values.host) 365 $ca -}}
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  generated: {{ 16 | randAlphaNum | quote }}
  others: {{ print (randNumeric 4) (randAscii 3) (randAlpha 3) (randBytes 6) (randInt 1 9) (shuffle "abcdef") uuidv4 | quote }}
  cert: {{ $cert.Cert | b64enc }}
  key: {{ print $cert.Key (genPrivateKey "ecdsa") | b64enc }}
  login: {{ htpasswd "me" .Values.password | quote }}
  order: {{ keys (dict "a" 1 "b" 2 "c" 3 "d" 4 "e" 5) | join "," }}
"#;

const DEPLOYMENT: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata:
      annotations:
        checksum: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}
        time: "{{ now.UnixNano }} {{ now | date "15:04:05.000" }}"
        given: {{ tpl .Values.given . | quote }}
"#;

const DEFAULTS: &str =
    "host: a.example.com\npassword: first\ngiven: \"{{ randAlphaNum 8 }} {{ now | date \\\"05.000\\\" }}\"\n";

#[test]
fn noise_is_no_change_and_hides_none() {
    let chart =
        [("templates/secret.yaml", SECRET), ("templates/app.yaml", DEPLOYMENT), ("values.yaml", DEFAULTS)];
    let Some(repository) = Repository::new(&chart) else { return };
    let expand = |values: &str| -> Vec<Json> {
        repository
            .expand(&format!("{LOCAL}\nvalues: {{{values}}}"), "")
            .into_iter()
            .map(|object| object.data)
            .collect()
    };
    let before = expand("");
    assert_eq!(before[0]["stringData"]["generated"].as_str().unwrap().len(), 16);
    // Other inputs, so that helm really runs again.
    assert_eq!(expand("unused: 1"), before);
    for change in ["password: second", "host: b.example.com"] {
        let after = expand(change);
        assert!(after[0] != before[0] && after[1] != before[1], "{change}");
    }
}

#[test]
fn a_template_that_is_only_passed_on_stays_as_it_is() {
    let template =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {rule: {{ b64enc .Values.rule }}}\n";
    let Some(repository) = Repository::new(&[("templates/a.yaml", template)]) else { return };
    let objects = repository.expand(&format!("{LOCAL}\nvalues: {{rule: '{{{{ now }}}}'}}"), "");
    assert_eq!(objects[0].data["data"]["rule"], "e3sgbm93IH19");
}

#[test]
fn noise_that_has_no_stand_in_makes_the_release_unknown() {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {a: x{{ tpl \"{{ randAlphaNum 20 }}\" . }}}\n";
    let Some(repository) = Repository::new(&[("templates/a.yaml", template)]) else { return };
    assert_eq!(repository.unknown(LOCAL, ""), "its chart gives other objects each time, in templates/a.yaml");
}
