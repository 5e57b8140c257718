use ken_object::SourceSecrets;
use ken_source::{Code, Diagnostic, SourceMap, Span};

/// The lines of a KCL file that may not be quoted.
pub fn hidden_lines(text: &str) -> Vec<String> {
    let sources = SourceMap::new();
    let file = sources.add("main.k", text).unwrap();
    let mut secrets = SourceSecrets::new(&sources);
    let mut start = file.base();
    let is_hidden = |line: &&str| {
        let span = Span::point(start);
        start += line.len() as u32;
        secrets.holds_secret(span)
    };
    file.text().split_inclusive('\n').filter(is_hidden).map(|line| line.trim_end().to_owned()).collect()
}

#[test]
fn just_the_lines_that_may_hold_a_secret_are_hidden() {
    let program = r#"schema Login:
    password: str
    token: str = "a" # hidden
    port: int = 80
_first = "a" # hidden
_second = _first.upper()
_token = option("token")
_settings = {
    pin = 1 # hidden
    zone = "eu"
    code = 2 # hidden
}
_given = option("apiKey", default="a") # hidden
_flag = "--password=" + "a" # hidden
_url = "db://a:b@c" # hidden
assert _login.password == "a" # hidden
secret = {
    apiVersion = "v1"
    kind = "Secret"
    metadata.name = "login"
    stringData = {
        a = "x-${_second}" # hidden
        b = _settings.code # hidden
    }
}
settings = {
    kind = "ConfigMap"
    data = {
        pool = "20", JWT_SECRET = "a" # hidden
        zone = _settings.zone
    }
}
env = [
    {name = "DB_PASSWORD", value = "a"} # hidden
    {name = "DB_TOKEN", valueFrom.secretKeyRef = {name = "login", key = "a"}}
    {name = "DB_HOST", value = "db"}
]
volumes = [{name = "a", secret.secretName = "login"}]
"#;
    let expected: Vec<_> = program.lines().filter_map(|line| line.strip_suffix(" # hidden")).collect();
    assert_eq!(hidden_lines(&program.replace(" # hidden", "")), expected);
}

#[test]
fn a_message_loses_the_secrets_of_the_file_that_it_points_into() {
    let sources = SourceMap::new();
    let file =
        sources.add("main.k", "_password = 'hush-word'\n_pin = 4711\nport = int(_password)\n").unwrap();
    let masked = |part: &str, message: &str| {
        let span = Span::point(file.base() + file.text().find(part).unwrap() as u32);
        let error = Diagnostic::error(Code("fault"), message).at(span, "");
        SourceSecrets::new(&sources).mask(&error).message
    };
    assert_eq!(masked("int(", "\"hush-word\" is no number"), "\"(secret)\" is no number");
    assert_eq!(masked("4711", "cannot add \"a\\\"b\" to `c`"), "cannot add \"(secret)\" to `c`");
    assert_eq!(masked("4711", "4711 is no text"), "(secret) is no text");
    assert_eq!(masked("int(", "cannot reach db://a:b@c"), "cannot reach db://a:(secret)@c");
}
