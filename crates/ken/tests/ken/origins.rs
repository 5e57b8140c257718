//! Values are followed to the literals that they came from, and lines to the fields that they reach.

use std::collections::{BTreeMap, BTreeSet};

use ken::diagnostics::{self, Style};
use ken::{Input, Json, Options, Report, Validator};

const VALUES: &str = "web:\n  port: '80'\n  hosts:\n    - one\n    - two\n";

fn input(program: &str) -> Input {
    let files = [
        ("main.k", program),
        ("values.yaml", VALUES),
        ("values.json", "{\n  \"a\": \"x\",\n  \"b\": \"y\"\n}\n"),
        ("tag.txt", "v1"),
    ];
    Input::from_memory(files, &["main.k"])
}

fn options() -> Options {
    let mut options = Options::default();
    options.arguments.push(("given".into(), r#"{"zone": "eu", "zones": ["a", "b"]}"#.into()));
    options
}

fn output(input: &Input, report: Report) -> String {
    let messages = diagnostics::text(&report.diagnostics, &input.sources, Style::default());
    report.output.unwrap_or_else(|| panic!("{messages}")).replace("/module/", "")
}

/// `code` sets `_value`, which becomes a field.
fn with_object(code: &str) -> String {
    format!(
        "import file\nimport json\nimport yaml\n{code}\nconfig = {{apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a'\ndata.value = _value}}\n"
    )
}

fn explain(code: &str) -> String {
    let input = input(&with_object(code));
    output(&input, ken::explain(&input, &options(), Validator::default(), "ConfigMap/a", "data.value"))
}

fn sources(explanation: &str) -> Vec<&str> {
    let section = explanation.split_once("It comes from:\n").map_or("", |(_, rest)| rest);
    section.lines().take_while(|line| !line.is_empty()).collect()
}

/// In each program, the line with `# first` must be the first that is named, and none with `# never` a source.
const WAYS: &[&str] = &[
    "_a = 'x' # first\n_b = 'x' # never\n_c = _a\n_value = _c",
    "_l = [\n'x' # never\n'x' # first\n]\n_value = _l[1]",
    "_l = [\n80 # never\n80 # first\n]\n_value = [str(p) for p in _l][-1]",
    "_a = ['x'] # never\n_b = ['x'] # first\n_value = (_a + _b)[1]",
    "_a = ['x'] # never\n_b = ['x'] # first\n_value = [*_a, *_b][1]",
    "_l = [\n'b' # never\n'a' # first\n]\n_value = sorted(_l)[0]",
    "_l = [\n'b' # never\n'a' # first\n]\n_value = _l[1:][0]",
    "_l = [\n'b' # never\n'a' # first\n]\n_value = (filter x in _l { x < 'b' })[0]",
    "_l = [\n'b' # never\n'a' # first\n]\n_value = (map x in _l { x.upper() })[1]",
    "_a = ['a'] # never\n_b = ['b'] # first\n_value = sum([_a, _b], [])[1]",
    "_a = ['a'] # never\n_b = ['b'] # first\n_value = zip(_a, _b)[0][1]",
    "_l = ['a', 'b'] # never\n_l[1] = 'c' # first\n_value = _l[1]",
    "_t = 'a,b' # first\n_value = _t.split(',')[1]",
    "_d = {\nx = 'a' # never\ny = 'b' # first\n}\n_value = [v for k, v in _d][1]",
    "_d = {\nx = 'a' # never\ny = 'b' # first\n}\n_value = [k for k in _d][1]",
    "_k = 'x' # first\n_v = 'y' # never\n_d = {'${_k}' = _v}\n_value = [k for k in _d][0]",
    "_a = {x = 'a'} # never\n_b = {x = 'b'} # first\n_value = (_a | _b).x",
    "_a = {x = 'a'} # first\n_b = {y = 'b'} # never\n_value = {**_a, **_b}.x",
    "_f = lambda a, b {\n    'documentation' # never\n    b\n}\n_x = 'a' # never\n_y = 'b' # first\n_value = _f(_x, _y)",
    "_f = lambda a = 'x' { # first\n    {v = a}\n}\n_value = _f().v",
    "_f = lambda {\n    'x' # first\n}\n_value = _f()",
    "_f = lambda a {\n    lambda { a }\n}\n_x = 'a' # first\n_value = _f(_x)()",
    "schema S:\n    a: str = 'x' # first\n    b: str = 'y' # never\n_value = S {}.a",
    "schema S:\n    a: str = 'x' # never\n_s = S {\na = 'z' # first\n}\n_value = _s.a",
    "schema S[p]:\n    a: str = p + '-'\n_x = 'a' # first\n_value = S(_x) {}.a",
    "schema S:\n    a: [str] = ['x'] # never\n_s = S {\na += ['z'] # first\n}\n_value = _s.a[1]",
    "schema S:\n    a: str\n    b: str\n_f = lambda s: S { s.a }\n_value = _f({\na = 'x' # first\nb = 'y' # never\n})",
    "_env = 'prod' # never\n_by = {\ndev = 'a' # never\nprod = 'b' # first\n}\n_value = _by[_env]",
    "_a = '' # never\n_b = 'x' # first\n_value = _a or _b",
    "_r = 'registry'\n_t = '2.5' # first\n_u = _r + 'a'\n_w = _r + 'b'\n_value = '${_r}/web:${_t}'",
    "_l = [\n{n = 'a' # first\nx = 1} # never\n]\n_value = ','.join([i.n for i in _l])",
    "_d = 'x' # first\n_value = option('absent', default=_d)",
];

#[test]
fn the_line_that_holds_the_value_comes_first() {
    for code in WAYS {
        let explanation = explain(code);
        let sources = sources(&explanation);
        assert!(sources.first().is_some_and(|first| first.ends_with("# first")), "{code}\n\n{explanation}");
        let named = sources.iter().filter(|line| !line.contains("which overrode"));
        assert!(named.into_iter().all(|line| !line.ends_with("# never")), "{code}\n\n{explanation}");
    }
}

#[test]
fn arguments_and_files_are_followed_to_the_part_that_was_read() {
    for (code, first) in [
        ("_value = option('given').zone", "-D given.zone=\"eu\", read at main.k:4"),
        ("_value = option('given').zones[1]", "-D given.zones[1]=\"b\", read at main.k:4"),
        ("_value = file.read('tag.txt')", "the file tag.txt"),
        ("_value = file.readbase64('tag.txt')", "the file tag.txt"),
        ("_text = file.read('values.yaml')\n_value = yaml.decode(_text).web.port", "\"80\" at values.yaml:2"),
        ("_value = yaml.decode_all(file.read('values.yaml'))[0].web.hosts[1]", "\"two\" at values.yaml:5"),
        ("_value = json.decode(file.read('values.json')).b", "\"y\" at values.json:3"),
    ] {
        let explanation = explain(code);
        assert!(
            sources(&explanation).first().is_some_and(|line| line.trim().starts_with(first)),
            "{explanation}"
        );
    }
}

#[test]
fn the_content_of_a_file_is_not_shown_for_a_hash_of_it() {
    let explanation = explain("import crypto\n_text = file.read('tag.txt')\n_value = crypto.md5(_text)");
    assert!(explanation.contains("the file tag.txt") && !explanation.contains("v1"), "{explanation}");
}

#[test]
fn a_condition_that_a_loop_repeats_is_told_once() {
    let explanation = explain("_value = ','.join([str(i) for i in range(9) if i < 5])");
    assert_eq!(explanation.matches("true at main.k:4").count(), 1, "{explanation}");
}

/// Each `<a|b>` is a literal, with another value for it. No line has two.
const PLATFORM: &str = r#"import yaml
schema App:
    name: str
    tag: str = <"latest"|"stable">
    debug: bool = False
    hosts: [str] = []
    labels: {str:str} = {}
_registry = <"one.example.com"|"two.example.com">
_unused = <"a"|"b">
_env = <"dev"|"prod">
_sizes = {
    dev = {
        disk = <"small"|"tiny">
    }
    prod = {disk = "large"}
}
_base = {
    owner = <"sre"|"ops">
    disk = "none"
}
_extra = {level = "debug"}
_apps = [
    App {
        name = "web"
        tag = <"1.0"|"1.1">
        debug = <True|False>
        hosts = [
            <"a.example.com"|"c.example.com">
            <"b.example.com"|"d.example.com">
        ]
        labels.team = <"shop"|"blog">
    }
    App {
        name = "db"
        hosts = [<"e.example.com"|"f.example.com">]
    }
]
_make = lambda app: App {
    data = _base | _sizes[_env] | (_extra if app.debug else {})
    data.image = "${_registry}/${app.name}:${app.tag}"
    {
        apiVersion = "v1"
        kind = "ConfigMap"
        metadata.name = app.name
        metadata.labels = {k = v for k, v in app.labels} | {fixed = "yes"}
        data = data | {"host${i}" = host for i, host in app.hosts} | {every = yaml.encode(app.hosts)}
    }
}
items = [_make(app) for app in _apps]
"#;

/// [`PLATFORM`], with the other value on line `edited`.
fn platform(edited: usize) -> Input {
    let choose = |(number, line): (usize, &str)| {
        let Some((head, rest)) = line.split_once('<') else { return format!("{line}\n") };
        let (choices, tail) = rest.split_once('>').unwrap();
        format!("{head}{}{tail}\n", choices.split('|').nth(usize::from(number == edited)).unwrap())
    };
    input(&(1..).zip(PLATFORM.lines()).map(choose).collect::<String>())
}

fn fields(input: &Input) -> BTreeMap<String, Json> {
    let rendered = ken::render_objects(input, &Options::default(), Validator::default(), ken::Rules::Full);
    let mut fields = BTreeMap::new();
    for object in &rendered.objects {
        for (path, map) in
            [("data", &object.data["data"]), ("metadata.labels", &object.data["metadata"]["labels"])]
        {
            let name = object.identity();
            fields.extend(
                map.as_object()
                    .unwrap()
                    .iter()
                    .map(|(key, value)| (format!("{name} {path}.{key}"), value.clone())),
            );
        }
    }
    fields
}

/// The oracle is to edit the line, render again and see what differs.
#[test]
fn a_line_reaches_just_the_fields_that_an_edit_of_it_changes() {
    let original = platform(0);
    let before = fields(&original);
    assert_eq!(before.len(), 15);
    for (number, line) in (1..).zip(PLATFORM.lines()).filter(|(_, line)| line.contains('<')) {
        let after = fields(&platform(number));
        let changed = before.iter().filter(|(field, value)| after.get(*field) != Some(value));
        let changed: BTreeSet<_> = changed.map(|(field, _)| field.clone()).collect();

        let report =
            ken::explain_uses(&original, &Options::default(), Validator::default(), "main.k", number);
        let listing = output(&original, report);
        let mut listed = BTreeSet::new();
        for section in listing.split("\n\n").skip(1) {
            let (object, lines) = section.split_once('\n').unwrap();
            listed.extend(
                lines.lines().map(|line| format!("{object} {}", line.split_whitespace().next().unwrap())),
            );
        }
        assert_eq!(listed, changed, "{line}\n{listing}");
    }
}

const DEPLOYMENTS: &str = "_make = lambda app {{
    apiVersion = 'apps/v1'
    kind = 'Deployment'
    metadata.name = app.name + '-app'
    spec.replicas = app.replicas
    spec.selector.matchLabels.a = 'a'
    spec.template.metadata.labels.a = 'a'
    spec.template.spec.containers = [{name = 'a', image = 'a'}]
}}
items = [_make(app) for app in _apps]
";

fn errors(apps: &str) -> Vec<String> {
    let input = input(&format!("{DEPLOYMENTS}{apps}\n"));
    let report = ken::render(&input, &Options::default(), Validator::default());
    let text = |error| diagnostics::text(std::slice::from_ref(error), &input.sources, Style::default());
    report.diagnostics.iter().map(text).collect()
}

fn lines_named(error: &str) -> Vec<&str> {
    error.split("main.k:").skip(1).filter_map(|rest| rest.split(':').next()).collect()
}

#[test]
fn an_error_starts_at_the_literal_and_names_those_of_the_other_objects() {
    let errors = errors(
        "_n = -1\n_apps = [\n{name = 'a', replicas = _n}\n{name = 'b', replicas = _n}\n{name = 'c', replicas = -2}\n]",
    );
    assert_eq!(errors.len(), 1, "{errors:#?}");
    assert_eq!(lines_named(&errors[0]), ["11", "5", "13", "10", "15"], "{}", errors[0]);
    assert!(
        errors[0].contains("_n = -1") && errors[0].contains("the value for Deployment `c-app`"),
        "{}",
        errors[0]
    );
}

#[test]
fn an_error_in_a_value_that_is_made_of_parts_starts_at_the_named_one() {
    let errors = errors("_apps = [\n{name = 'a_', replicas = 1}\n{name = 'b_', replicas = 1}\n]");
    assert_eq!(errors.len(), 1, "{errors:#?}");
    assert_eq!(lines_named(&errors[0])[..2], ["12", "4"], "{}", errors[0]);
}

#[test]
fn an_error_does_not_quote_a_line_that_holds_more_than_the_object_shows() {
    let errors = errors("_apps = [{name = 'a', replicas = -1, pin = 'hunter2'.upper()}]");
    assert_eq!(lines_named(&errors[0])[0], "11");
    assert!(!errors[0].contains("hunter2"), "{}", errors[0]);
}
