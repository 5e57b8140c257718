use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_object::{MASK, may_hold_secret};

use crate::{assert_none, scrubbed};

/// Texts that must lose `HUSH` and nothing else.
const WITH_SECRETS: &[&str] = &[
    "postgres://shop:HUSH@db.example.com:5432/shop",
    "redis://:HUSH@cache amqp://a@b:HUSH@one,amqp://c:HUSH@two",
    "https://example.com/a?user=ann&access_token=HUSH&page=2",
    "shop:HUSH@tcp(db:3306)/shop",
    "shop:HUSH@db:5432",
    "git = \"https://HUSH@git.example.com/a\"",
    "ann:HUSH@git.example.com:team/repo",
    "jdbc:oracle:thin:shop/HUSH@db",
    "Server=db;Password=HUSH;User Id=shop",
    "host=db password=HUSH sslmode=require",
    "--password=HUSH",
    "serve --db-password HUSH --port 80",
    "serve --token \\\n  'HUSH' --port 80",
    "-Dspring.datasource.password=HUSH -Xmx1g",
    "PGPASSWORD=HUSH psql -h db",
    "export API_TOKEN=\"HUSH\"\nrun",
    "mysql -h db -pHUSH shop",
    "curl -u ann:HUSH https://example.com",
    "curl -H 'Authorization: HUSH' -H \"X-Api-Key:HUSH\" https://example.com",
    "echo 'HUSH' | docker login -u ann --password-stdin",
    "proxy_set_header Authorization \"HUSH\";\nproxy_set_header X-Token $token;",
    "db.secret:HUSH\ndb.port:5432\n",
    "CREATE USER shop WITH PASSWORD 'HUSH';",
    "machine example.com login ann password HUSH",
    "mail:\n  password: HUSH\n  port: 25\n",
    "mail:\r\n  password: 'HUSH'\r\n  port: 25\r\n",
    "users:\n- token: HUSH\n  name: ann\n",
    "privateKey: |\n  HUSH\nport: 25\n",
    "credentials:\n  user: HUSH\n  list:\n  - HUSH\n  name: login\nport: 25\n",
    "tokens:\n- HUSH\n- HUSH\nport: 25\n",
    "a: {password: HUSH, port: 25}",
    "# password: HUSH\nport: 25\n",
    "env:\n- name: DB_PASSWORD\n  value: HUSH\n- name: DB_HOST\n  value: db\n",
    "env:\n- value: HUSH\n  name: DB_PASSWORD\n- value: db\n  name: DB_HOST\n",
    "args:\n- --password\n- HUSH\n- --port\n",
    "kind: Secret\ndata:\n  a: HUSH\n  b: |\n    HUSH\n---\nkind: ConfigMap\ndata:\n  a: b\n",
    r#"{"password":"HUSH","port":25,"tokens":["HUSH","HUSH"]}"#,
    r#"{"apiVersion":"v1","data":{"a":"HUSH"},"kind":"Secret","metadata":{"name":"login"}}"#,
    r#"{"env":[{"name":"API_KEY","value":"HUSH"},{"name":"A","value":"b"}],"args":["--token","HUSH"]}"#,
    r#"{"data":{"a.yaml":"mail:\n  password: HUSH\n  port: 25\n","b.json":"{\"token\":\"HUSH\"}"}}"#,
    "[database]\nuser = shop\npassword = HUSH\nport = 5432\n",
    "[mail]\nsecret_key = \"\"\"HUSH\"\"\"\nport = 25\n",
    "db.user=shop\ndb.password=HUSH\ndb.port=5432\n",
    "port 6379\nrequirepass HUSH\n",
    "<server><password>HUSH</password><port>25</port></server>",
    "<property name=\"password\" value=\"HUSH\"/>",
    "config['api_key'] = 'HUSH'",
    concat!("a\n-----BEGIN RSA PRIVATE", " KEY-----\nHUSH\n-----END RSA PRIVATE", " KEY-----\nb"),
];

#[test]
fn a_text_loses_its_secret_and_nothing_else() {
    assert_none(WITH_SECRETS.iter().filter_map(|text| {
        let shown = scrubbed(&text.replace("HUSH", "hushword"));
        (shown != text.replace("HUSH", MASK)).then(|| format!("{text:?} is shown as {shown:?}"))
    }));
}

#[test]
fn a_secret_with_odd_characters_is_masked_whole() {
    let texts = [
        "postgres://shop:hush@hush#hush@db/shop",
        "postgres://shop:hush/hush+hush@db/shop",
        "postgres://shop:12/hush@db/shop",
        "https://hushhushhushhushhushhush@git.example.com/a",
        "PASSPHRASE=hush hush hush\nPORT=1",
        "run PASSWORD=hush;hush&hush,hush next",
        "Server=db;Pwd=hush hush;Port=1",
        "Server=db;Pwd={hush;hush=hush};Port=1",
        "password: hush hush\n  hush\nport: 1",
        "password: {SHA}hush",
        "password: 'hush''hush'",
        r#"password: "hush\"hush""#,
        "password: \"hush\nhush",
        "token: ${TOKEN:-hush}",
        "token: {{ .token | default \"hush\" }}",
        "header Bearer hush.Hush-hush",
        "stringData:\n  a: |\n    hush: hush\n",
        concat!("-----BEGIN PRIVATE", " KEY-----\nhush\nhush"),
        concat!("use gh", "p_hushhushhushhushhush now"),
        concat!("https://hooks.", "slack.com/services/hush/hush"),
        "ann:$apr1$hushhush$hushhushhush",
    ];
    assert_none(texts.iter().map(|text| scrubbed(text)).filter(|shown| shown.contains("hush")));
}

#[test]
fn a_text_without_a_secret_stays() {
    let texts = [
        "https://example.com:8443/a@b ssh://git@example.com/a oci://registry:5000/a@sha256:12ab",
        "ghcr.io/external-secrets/external-secrets:v1 vault-token:1.2@sha256:1234abcd",
        "serviceAccount:ci@project.iam.example.com user:ann@example.com",
        "arn:aws:secretsmanager:eu-west-1:1:secret:shop",
        "postgres://shop:$(DB_PASSWORD)@db/shop",
        "TOKEN=$(cat /var/run/secrets/token) && curl -H \"Authorization: Bearer $TOKEN\" a",
        "--password-file=/etc/a --tls-key=/etc/tls/tls.key --anonymous-auth=false --secret-name login",
        "password: ${DB_PASSWORD}\ntoken: '{{ .Values.token }}'\nexistingSecret: login\n",
        "password:\n  valueFrom:\n    secretKeyRef:\n      key: admin\n      name: login\n",
        "the login failed with an invalid token: it has expired, and secret \"db\" is missing",
        "Bearer tokens and Basic authentication are supported",
        "data:\n- secretKey: password\n  remoteRef: {key: database}\n",
        "dsn: postgres://db/shop",
        "valid values are ('Secret', 'ConfigMap')",
        "mysql --port 3306 -p",
        "proxy_pass http://web;\nlisten 80;\n",
    ];
    assert_none(texts.iter().filter(|text| scrubbed(text) != **text).map(|text| scrubbed(text)));
}

#[test]
fn base64_of_a_text_with_a_secret_is_masked() {
    let [secret, plain] =
        ["user: ann\npassword: hush\n", "user: ann\nport: 5432\n"].map(|text| BASE64.encode(text));
    assert_eq!(scrubbed(&format!("a {secret} b {plain}")), format!("a {MASK} b {plain}"));
}

#[test]
fn text_may_hold_a_secret_if_it_names_one() {
    for text in ["kind: Secret", "a.stringData.b == 1", "_db_password", "login.apiKey", "a://b:c@d"] {
        assert!(may_hold_secret(text), "{text}");
    }
    for text in ["kind: ConfigMap", "volume.secretName == 'a'", "tolerations[0].key"] {
        assert!(!may_hold_secret(text), "{text}");
    }
}

#[test]
fn no_text_makes_the_search_panic() {
    let pieces = [
        "password",
        "secret",
        "key",
        "name",
        "value",
        "data",
        "Secret",
        "--token",
        "stringData",
        ":",
        ": ",
        "=",
        " = ",
        " ",
        "  ",
        "\n",
        "\r\n",
        "\"",
        "'",
        "\"\"\"",
        "\\",
        "\\n",
        "{",
        "}",
        "[",
        "]",
        "(",
        "<",
        ">",
        "</",
        "|",
        "- ",
        ",",
        ";",
        "é",
        "界",
        "${",
        "{{",
        "://",
        "@",
        "---",
        "#",
        "a",
        "+",
    ];
    for seed in 0..10_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let text: String = (0..random.usize(..16)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let shown = std::panic::catch_unwind(|| (scrubbed(&text), crate::sources::hidden_lines(&text)));
        let (shown, _) = shown.unwrap_or_else(|_| panic!("{text:?}"));
        assert!(shown == text || shown.contains(MASK), "{text:?}");
    }
}

/// A search that looked through the rest of the text for each of these would not end.
#[test]
fn long_and_repetitive_texts_are_searched_once() {
    let pieces = [
        "a token: b ",
        "secret={",
        "'password\" ",
        "key=a,",
        "<token>",
        "a://b:c",
        "value=a name=b ",
        "--key ",
        "token=${",
        "mysql ",
        "\n---\ndata: Secret",
        "auth=[",
        "secret:\n ",
    ];
    for piece in pieces {
        let text = piece.repeat(10_000) + "\n---\na://b:hush@c";
        assert!(!scrubbed(&text).contains("hush"), "{piece}");
    }
}
