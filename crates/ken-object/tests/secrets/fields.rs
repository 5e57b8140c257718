use ken_object::{MASK, Secrets};
use ken_source::FieldPath;

use crate::{assert_none, object};

/// Each line must lose `HUSH` and `87654321`, and nothing else.
fn check(table: &str) {
    assert_none(table.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(|line| {
        let written = object(&line.replace("HUSH", "hush-word"));
        let expected = object(&line.replace("HUSH", MASK).replace("87654321", MASK)).data;
        let shown = Secrets::of([]).mask(&written.data);
        (shown != expected).then(|| format!("{line} is shown as {shown}"))
    }));
}

#[test]
fn a_name_counts_in_any_spelling_and_for_any_type() {
    let names = "password DB_PASSWORD db-password db.password DBPASSWORD dbPassWord password2 PASSWORD_PROD \
        passwordHash secretKey SECRET_KEY secretkey SECRET_KEY_BASE cookieSecret JWT_SECRET jwtsecret secret \
        client_secret privateKey privateKeyPem APIKey apikey api-keys X-Api-Key accessKey AWS_SECRET_ACCESS_KEY \
        signingKey encryption_key tls.key client-key-data STRIPE_KEY token githubToken TOKENS passphrase \
        credentials creds DB_PASS requirepass MYSQL_PWD bindPW psk pin salt auth Authorization Cookie secretId \
        example.com/api-token checksum/secret secrets.yaml secretString tokenSecret accessKeySecret \
        tokenKey dsn connectionString SLACK_WEBHOOK_URL";
    for value in ["HUSH", "87654321", "[HUSH, 87654321]"] {
        check(&names.split_whitespace().map(|name| format!("{{{name}: {value}}}\n")).collect::<String>());
    }
}

#[test]
fn neighbours_and_parents_make_a_field_secret() {
    check(
        "{kind: Secret, data: {name: HUSH, enabled: 87654321}}
        {manifest: {kind: Secert, data: {a: HUSH}}}
        {stringData: {path: HUSH}}
        {credentials: {username: HUSH, inner: {list: [HUSH]}}}
        {password: {value: HUSH}}
        {secrets: {database: HUSH}}
        {secretEnv: {A: HUSH}}
        {encryption: {key: HUSH}}
        {apiKeys: [{name: ci, key: HUSH}]}
        {env: [{name: DB_PASSWORD, value: HUSH}, {name: DB_HOST, value: db}]}
        {parameters: [{name: auth.rootPassword, value: 87654321}]}
        {httpHeaders: [{name: Authorization, value: HUSH}]}
        {variables: [{key: api_token, value: HUSH}]}
        {op: add, path: /spec/password, value: HUSH}
        {args: [--password, HUSH, --user, ann, --token, --verbose]}
        {command: [redis-cli, -h, cache, -a, HUSH, ping]}
        {existingSecret: '', accessKey: HUSH, secretKey: HUSH}
        {password: {type: string, default: HUSH}}",
    );
}

#[test]
fn references_and_descriptions_stay_readable() {
    check(
        "{secretName: a, imagePullSecrets: [{name: b}, c], existingSecret: d, existingSecretPasswordKey: e}
        {passwordSecretRef: {name: a, key: password}, tokenSecretRef: {name: b, key: c}, tlsSecret: d}
        {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: a, key: b, optional: true}}}
        {password: {valueFrom: {secretKeyRef: {name: a, key: b}}}}
        {existingSecret: {name: login, accessKey: id, secretKey: word}, other: {secretName: a, tokenKey: b}}
        {password: {name: login, key: admin}}
        {data: [{secretKey: password, remoteRef: {key: prod/database, property: password}}]}
        {secret: {secretName: a, defaultMode: 420, items: [{key: tls.key, path: key.pem, mode: 256}]}}
        {secrets: [{name: a}], automountServiceAccountToken: false}
        {serviceAccountToken: {audience: vault, expirationSeconds: 3600, path: token}}
        {credentials: {source: Secret, secretRef: {namespace: a, name: b, key: c}}}
        {privateKey: {algorithm: RSA, size: 2048, encoding: PKCS8, rotationPolicy: Always}}
        {tolerations: [{key: secret, operator: Equal, value: a}], topologyKey: zone, matchLabelKeys: [a]}
        {matchExpressions: [{key: token, operator: In, values: [a]}]}
        {passwordFile: a.txt, passwordLength: 32, TOKEN_URL: 'https://a/b', tokenTTL: 1h, max_tokens: 4096}
        {GOOGLE_APPLICATION_CREDENTIALS: /var/run/key.json, password: '', token: $(TOKEN), apiKey: '{{ .key }}'}
        {publicKey: abc, kmsKeyId: a, sshKeys: [ssh-ed25519 AAAA], auth: basic, httpTokens: required}
        {auth: {mode: Webhook, anonymous: a}, authorization: {rules: [a]}, bypass: a, valkey: b}
        {hard: {secrets: 10, count/secrets: 10}}
        {properties: {password: {type: string, description: Of the user}}}
        {external-secrets.io/owner: a, nginx.ingress.kubernetes.io/auth-secret: b}
        {properties: {kind: {type: string}, metadata: {type: object}, data: {type: object}}}
        {kind: ConfigMap, data: {a: b}}
        {args: [--password-file, a.txt, --no-password, serve, --authorization-mode, RBAC]}",
    );
}

#[test]
fn a_reference_that_is_no_name_is_masked() {
    let data = object(r#"{pullSecret: '{"auths": {}}', key: a1b2c3d4e5f6a7b8c9d0}"#).data;
    assert_eq!(Secrets::of([]).mask(&data), object("{pullSecret: (secret), key: (secret)}").data);
}

#[test]
fn a_doubtful_field_is_readable_if_a_secret_is_called_so() {
    let login = object("{kind: Secret, metadata: {name: shop-login}}");
    let release = object("{authSecret: shop-login, cookieSecret: other-login, password: shop-login}");
    let shown = Secrets::of([&login, &release]).mask(&release.data);
    assert_eq!(shown, object("{authSecret: shop-login, cookieSecret: (secret), password: (secret)}").data);
}

#[test]
fn a_part_is_masked_as_in_the_whole() {
    let data = object("{args: [--token, a], password: {b: c}}").data;
    let secrets = Secrets::of([]);
    assert_eq!(secrets.mask_at(&data, &FieldPath::from(["args"]).join(1)), MASK);
    assert_eq!(secrets.mask_at(&data, &["password", "b"].into()), MASK);
}
