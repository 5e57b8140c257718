//! `ken import -m helm`.

use super::{assert_verdicts, has, import, project, run_on_both};
use crate::scratch::{Run, Scratch, assert_has};

const MANIFEST: &str = "apiVersion: v2
name: web
version: 1.0.0
dependencies: [{name: redis, alias: cache, version: 1.0.0, condition: cache.enabled, tags: [stores]}]
";

const VALUES: &str = "# -- How many pods run.
replicaCount: 1
image: {repository: web, tag: null}
maxUnavailable: 1
nodePort: ''
port: 80
hosts: []
extra: {}
podLabels: {team: shop}
resources: {limits: {cpu: 1}}
probe: {httpGet: {path: /}}
cache: {memory: 64}
";

const TEMPLATE: &str = "apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Values.fullnameOverride | default .Release.Name }}}
data:
  replicas: {{ .Values.replicaCount | quote }}
  image: {{ with .Values.image }}{{ .repository }}{{ .digest }}{{ end }}
  probe: {{ toJson .Values.probe | quote }}
";

fn with_chart() -> Scratch {
    let scratch = project();
    for (name, text) in [
        ("Chart.yaml", MANIFEST),
        ("values.yaml", VALUES),
        ("ci/named-values.yaml", "port: http\nimage: {pullPolicy: Never}\n"),
        ("templates/map.yaml", TEMPLATE),
        ("charts/redis/Chart.yaml", "{apiVersion: v2, name: redis, version: 1.0.0}"),
        ("charts/redis/values.yaml", "memory: 32\npersistent: no\n"),
    ] {
        scratch.write(&format!("web/{name}"), text);
    }
    scratch
}

const USE: &str = "import types\n\ntypes.WebValues {CASE}";

#[test]
fn values_are_typed_and_stay_open_where_a_chart_means_them_to() {
    let scratch = with_chart();
    import(&scratch, "-m helm web -o types");
    assert_has(&scratch.read("types/web_values.k"), "        How many pods run.\n");
    let good = [
        "image.tag = 3, nodePort = 30080, maxUnavailable = '25%', hosts = [{a = 1}], extra.a.b = 1",
        "podLabels.tier = 'front', resources.requests.memory = '1Gi', replicaCount = None",
        "port = 'http', image.pullPolicy = 'Never'",
        "fullnameOverride = 'a', image.digest = 'b', probe.httpGet.port = 80",
        "cache = {enabled = True, persistent = True, global.a = 1}, tags.stores = True, global.zone = 'a'",
    ];
    let bad = [
        ("replicaCuont = 3", "replicaCuont"),
        ("replicaCount = 'three'", "replicaCount"),
        ("image.tga = 'a'", "tga"),
        ("cache.presistent = True", "presistent"),
    ];
    assert_verdicts(&scratch, USE, &good, &bad);
    let [run] = &run_on_both(&scratch, &[USE.replace("CASE", "image.tag = 'v2'")])[..] else { panic!() };
    assert_eq!(run.stdout, "image:\n  tag: v2\n");
}

#[test]
fn a_schema_gives_the_rules_but_neither_defaults_nor_demands() {
    let scratch = with_chart();
    let schema = r##"{
        "type": "object",
        "required": ["replicaCount", "image"],
        "properties": {
            "replicaCount": {"type": "integer", "minimum": 1, "default": 1},
            "mode": {"$ref": "#/$defs/mode"},
            "port": {"type": "integer"},
            "users": {"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"}}}},
            "pod": {"$ref": "https://example.com/pod.json"},
            "image": {"type": "object", "required": ["repository"], "properties": {"repository": {"type": "string"}}}
        },
        "$defs": {"mode": {"enum": ["fast", "safe"]}}
    }"##;
    scratch.write("web/values.schema.json", schema);
    assert_has(&import(&scratch, "-m helm web -o types"), "warning[unresolved-reference]");
    let bad =
        [("replicaCuont = 3", "replicaCuont"), ("replicaCount = 0", "at least 1"), ("mode = 'slow'", "mode")];
    assert_verdicts(
        &scratch,
        USE,
        &["mode = 'fast', port = 'http', pod.a = 1, image.tag = 'a', hosts = [], users = [{id = 1}]"],
        &bad,
    );
    scratch.write("main.k", USE.replace("CASE", "mode = 'safe'"));
    assert_eq!(scratch.ken("run main.k").output(), "mode: safe\n");
}

#[test]
fn an_archive_gives_the_same_types_and_helm_takes_an_instance() {
    let scratch = with_chart();
    if !has("helm", &["version"]) {
        return;
    }
    let helm =
        |args: &str| Run::from(scratch.command("helm", "").args(args.split(' ')).output().unwrap()).output();
    import(&scratch, "-m helm web -o types");
    helm("package web/charts/redis -d web/charts");
    std::fs::remove_dir_all(scratch.path("web/charts/redis")).unwrap();
    import(&scratch, "-m helm web -o types --check");
    helm("package web");
    import(&scratch, "-m helm web-1.0.0.tgz -o types --check");

    scratch.write("main.k", USE.replace("CASE", "replicaCount = 3"));
    scratch.write("chosen.yaml", scratch.ken("run main.k").output());
    assert_has(&helm("template web-1.0.0.tgz -f chosen.yaml"), "replicas: \"3\"\n  image: web\n");
}

#[test]
fn what_is_no_chart_is_told() {
    let scratch = with_chart();
    scratch.ken("import -m helm web/templates").error("nothing-to-import");
    scratch.write("cut.tgz", b"\x1f\x8b\x08");
    let run = scratch.ken("import -m helm cut.tgz");
    assert!(run.code == Some(1) && run.stderr.contains("cut.tgz: "), "{run:?}");
    scratch.write("web/values.yaml", "a: [");
    assert_has(&scratch.ken("import -m helm web").stderr, "web/values.yaml:");
}
