use crate::scratch::{Scratch, assert_has};

const LAYERS: &str = r#"import json
import teams
schema App:
    name: str
    replicas: int = 2
    tier: str = "small"
    if replicas > 4:
        tier = "large"

_base = {data: {mode = "base", level = "info"}}
_level = "warn"
if option("debug"):
    _level = "debug"
_make = lambda app: App, suffix: str {
    tag = lambda { app.tier + suffix }
    _base | {
        apiVersion = "v1"
        kind = "ConfigMap"
        metadata = {name = app.name, namespace = "shop", labels = {"app.kubernetes.io/name" = app.name}}
        data: {
            mode = tag()
            count = str(app.replicas)
            level = _level
            region = (option("params") or {}).region or "eu"
            owner = json.decode(teams.owners).web
        }
    }
}
items = [_make(app, option("suffix", default="-a")) for app in [App {name = "web", replicas = 6}, App {name = "db"}]]
"#;

fn layers() -> Scratch {
    Scratch::new(&[("main.k", LAYERS), ("teams/owners.k", "owners = '{\"web\": \"sre\"}'\n")])
}

fn explain(object: &str, field: &str, flags: &str) -> String {
    layers().ken(&format!("explain --object {object} --field '{field}' {flags}")).output()
}

#[test]
fn follows_a_value_through_lambdas_merges_and_conditions() {
    let text = explain("ConfigMap/web", "data.mode", "-D suffix=-b");
    assert_has(&text, "ConfigMap shop/web: data.mode = \"large-b\"");
    assert_has(&text, "It was set at:\n  main.k:21  | mode = tag()");
    assert_has(&text, "It overrode:\n  \"base\" at main.k:10");
    assert_has(&text, "the default \"large\" at main.k:8");
    assert_has(&text, "which overrode \"small\" at main.k:6");
    assert_has(&text, "-D suffix=\"-b\", read at main.k:29");
    assert_has(&text, "true at main.k:7  | if replicas > 4:\n    6 at main.k:29");
}

#[test]
fn leaves_out_what_did_not_feed_the_field() {
    let text = explain("configmap/shop/db", "data.count", "-D suffix=-b -D debug=true");
    assert_has(&text, "the default 2 at main.k:5");
    for unrelated in ["-D suffix", "-D debug", "tier", "6 at"] {
        assert!(!text.contains(unrelated), "{unrelated} in\n{text}");
    }
}

#[test]
fn names_the_argument_that_would_change_the_field() {
    let text = explain("ConfigMap/db", "data.level", "");
    assert_has(&text, "false at main.k:12");
    assert_has(&text, "-D debug was not given");
    assert_has(
        &explain("ConfigMap/db", "data.region", r#"-D 'params={"region":"us"}'"#),
        "-D params.region=\"us\", read at main.k:24",
    );
}

#[test]
fn follows_decoded_data_into_another_package() {
    assert_has(&explain("ConfigMap/db", "data.owner", ""), "at teams/owners.k:1");
}

#[test]
fn takes_keys_with_dots_and_items_by_name() {
    for field in ["metadata.labels.app.kubernetes.io/name", r#"metadata.labels["app.kubernetes.io/name"]"#] {
        assert_has(&explain("ConfigMap/db", field, ""), "= \"db\"");
    }
    let service = "{apiVersion = 'v1', kind = 'Service', metadata.name = 'a', spec.ports = [\n{name = 'x', port = 1}\n{name = 'y', port = 2}\n]}";
    let scratch = Scratch::new(&[("main.k", service)]);
    let text = scratch.ken("explain --object Service/a --field spec.ports[name=y].port").output();
    assert_has(&text, "spec.ports[1].port = 2\n\nIt was set at:\n  main.k:3");
    scratch.ken("explain --object Service/a --field spec.ports[2]").error("no-such-field");
}

#[test]
fn shows_no_secret_nor_what_went_into_one() {
    let program = r#"_old = {stringData.pin = "1111"}
_pin = option("pin") + "99"
secret = _old | {
    apiVersion = "v1"
    kind = "Secret"
    metadata.name = "db"
    stringData.pin = _pin
    if _pin:
        immutable = True
}
"#;
    let scratch = Scratch::new(&[("main.k", program)]);
    for field in ["stringData.pin", "stringData"] {
        let text = scratch.ken(&format!("explain -D pin=xq --object Secret/db --field {field}")).output();
        assert_has(&text, "main.k:2");
        assert!(["1111", "xq", "99"].iter().all(|value| !text.contains(value)), "{text}");
    }
    let text = scratch.ken("explain -D pin=xq --object Secret/db --field immutable").output();
    assert!(text.contains("true at main.k:8") && !text.contains("xq"), "{text}");
}

#[test]
fn a_line_that_also_feeds_a_secret_loses_its_other_strings() {
    let program = r#"_object = lambda kind, data { {apiVersion = "v1", kind = kind, metadata.name = "db", **data} }
_values = {pin = "hunter2".upper(), zone = "eu"}
secret = _object("Secret", {stringData.pin = _values.pin})
settings = _object("ConfigMap", {data.zone = _values.zone})
"#;
    let text =
        Scratch::new(&[("main.k", program)]).ken("explain --object ConfigMap/db --field data.zone").output();
    assert!(text.contains("zone = \"eu\"") && !text.contains("hunter2"), "{text}");
}

#[test]
fn uses_takes_a_file_as_people_name_it_and_refuses_what_is_not_there() {
    let scratch = layers();
    let whole_path = format!("{}:1", scratch.path("teams/owners.k").display());
    for line in ["teams/owners.k:1", "./teams/owners.k:1:10", "owners.k:1", &whole_path] {
        let text = scratch.ken(&format!("explain --uses {line}")).output();
        assert_has(&text, "reaches 2 fields of 2 objects\n\nConfigMap shop/web\n  data.owner = \"sre\"\n");
    }
    assert_eq!(scratch.ken("explain --uses main.k:1").output(), "main.k:1 reaches no field of 2 objects\n");
    scratch.ken("explain --uses teams/owners.k:2").error("no-such-line");
    assert_has(&scratch.ken("explain --uses mian.k:2").error("no-such-line"), "did you mean `main.k`");
    for flags in ["--uses main.k", "--uses main.k:0", "--uses main.k:1 --field kind", "--field kind"] {
        assert_eq!(scratch.ken(&format!("explain {flags}")).code, Some(2), "{flags}");
    }
}

#[test]
fn the_report_starts_at_the_line_that_holds_the_value() {
    let program = "_size = 'large'\n_app = {size = _size}\n_pin = 'hunter2'\nitems = [\n\
        {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a', data.size = _app.size}\n\
        {apiVersion = 'v1', kind = 'Secret', metadata.name = 'a', stringData.pin = _pin.upper()}\n]\n";
    let scratch = Scratch::new(&[("main.k", program)]);
    for flags in ["", "--sandbox"] {
        let page = scratch.ken(&format!("report {flags}")).output();
        let way = "It passes main.k, line 2. The setting is made at main.k, line 5.";
        assert_has(&page, &format!(r#"["main.k, line 1","_size = 'large'","{way}"]"#));
        assert_has(&page, r#"["main.k, line 3",null,"#);
        assert!(!page.to_lowercase().contains("hunter2"));
    }
}

#[test]
fn annotated_output_parses_to_the_same_data() {
    let long = "word ".repeat(60);
    let program = format!(
        "{{\napiVersion = 'v1'\nkind = 'ConfigMap'\nmetadata.name = 'a'\ndata = {{\n\
         block = 'a\\nb # c\\n'\nkept = 'a\\n\\n'\nindented = ' a\\nb'\nhash = 'a # b'\nempty = ''\n\
         long = '{long}'\n'{}' = 'é'\n}}\n}}\n",
        "k".repeat(200)
    );
    let scratch = Scratch::new(&[("main.k", &program)]);
    let (plain, annotated) = (scratch.ken("render").output(), scratch.ken("render --annotate").output());
    assert_has(&annotated, "block: | # main.k:6\n");
    assert_has(&annotated, "hash: 'a # b' # main.k:9\n");
    let data = |text: &str| {
        let file = ken::SourceMap::new().add("out.yaml", text).unwrap();
        ken_yaml::read(&file, ken_yaml::Dialect::KUBERNETES).unwrap()[0].to_json()
    };
    assert_eq!(data(&annotated), data(&plain));
}

#[test]
fn events_in_the_output_do_not_shift_the_origins() {
    let program = "items = [
    {apiVersion = 'meta.krm.kcl.dev/v1alpha1', kind = 'Events', events = [{event.message = 'note'}]}
    {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'a', data.size = 'small'}
    {apiVersion = 'v1', kind = 'ConfigMap', metadata.name = 'b', data.size = 'large'}\n]\n";
    let explained =
        Scratch::new(&[("main.k", program)]).ken("explain --object ConfigMap/b --field data.size");
    assert_has(&explained.stdout, "main.k:4");
    assert!(!explained.stdout.contains("main.k:3"), "{}", explained.stdout);
}
