//! The strategic merge and the content hash of the package `ken`, beside Kustomize and kubectl.

use serde_json::{Value, json};

use crate::import::data::Random;
use crate::import::{has, run_on_both};
use crate::scratch::{Run, Scratch};

const CASES: usize = 40;

fn tool(scratch: &Scratch, program: &str, args: &[&str]) -> Vec<Value> {
    documents(&Run::from(scratch.command(program, "").args(args).output().unwrap()).output())
}

fn documents(text: &str) -> Vec<Value> {
    let file = ken_source::SourceMap::new().add("out.yaml", text).unwrap();
    ken_object::read::objects(&file).unwrap().into_iter().map(|object| object.data).collect()
}

/// What `expression` gives for each `case` of `cases`, on ken and on reference KCL.
fn in_kcl(scratch: &Scratch, cases: &Value, expression: &str) -> Vec<Value> {
    scratch.write("cases.json", cases.to_string());
    scratch.ken("init --schemas").output();
    let program = format!(
        "import file\nimport json\nimport manifests\nimport ken\n\n\
         manifests.yaml_stream([{expression} for case in json.decode(file.read('cases.json'))])\n"
    );
    documents(&run_on_both(scratch, &[program]).remove(0).output())
}

/// Makes objects, and patches for them.
struct Maker {
    random: Random,
    is_patch: bool,
}

impl Maker {
    fn word(&mut self) -> Value {
        format!("w{}", self.random.below(100)).into()
    }

    fn texts(&mut self) -> Value {
        let mut map = json!({"kept": "1"});
        for key in ["a", "b.io/c", "_d"] {
            match self.random.below(4) {
                0 if self.is_patch => map[key] = Value::Null,
                1 | 2 => map[key] = self.word(),
                _ => {}
            }
        }
        map
    }

    fn replaceable(&mut self) -> Value {
        let mut map = self.texts();
        match self.random.below(6) {
            0 if self.is_patch => map = json!({"$patch": "replace", "z": "1"}),
            1 if self.is_patch => map = Value::Null,
            _ => {}
        }
        map
    }

    /// Items of which the first is always there, since tools differ in what an emptied list becomes.
    fn list(&mut self, key: &str, mut rest: impl FnMut(&mut Maker) -> Value) -> Value {
        let mut items = Vec::new();
        for number in 1..=4 {
            let id = if key.ends_with("ort") { json!(number) } else { json!(format!("i{number}")) };
            let mut item = match self.random.below(4) {
                0 if self.is_patch && number == 2 => json!({"$patch": "delete"}),
                1 if self.is_patch || number > 2 => continue,
                _ => rest(self),
            };
            item[key] = id;
            items.insert(self.random.below(items.len() + 1), item);
        }
        items.into()
    }

    fn container(&mut self) -> Value {
        json!({
            "args": [self.word()],
            "ports": [{"containerPort": 1 + self.random.below(2), "name": self.word()}],
            "volumeMounts": [{"mountPath": format!("/{}", self.random.below(2)), "name": self.word()}],
            "env": [{"name": format!("E{}", self.random.below(2)), "value": self.word()}],
        })
    }

    fn object(&mut self, index: usize) -> Value {
        let named = |maker: &mut Maker| json!({"name": maker.word()});
        let (api_version, kind, spec) = match index % 4 {
            0 => {
                ("v1", "Service", json!({"ports": self.list("port", named), "selector": self.replaceable()}))
            }
            _ => {
                let pod = json!({
                    "containers": self.list("name", Maker::container),
                    "volumes": self.list("name", |maker| json!({"secret": {"secretName": maker.word()}})),
                    "hostAliases": self.list("ip", |maker| json!({"hostnames": [maker.word()]})),
                    "imagePullSecrets": self.list("name", |_| json!({})),
                    "tolerations": [{"key": self.word()}],
                    "nodeSelector": self.replaceable(),
                });
                ("apps/v1", "Deployment", json!({"template": {"spec": pod}}))
            }
        };
        let finalizers = [format!("f{}", self.random.below(2))];
        let metadata =
            json!({"name": format!("o{index:02}"), "labels": self.texts(), "finalizers": finalizers});
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
    }
}

fn build(scratch: &Scratch, cases: &[[Value; 2]]) -> Vec<Value> {
    let bases: Vec<_> = cases.iter().map(|[base, _]| base.to_string()).collect();
    let patches: Vec<_> = cases.iter().map(|[_, patch]| json!({"patch": patch.to_string()})).collect();
    scratch.write("bases.yaml", bases.join("\n---\n"));
    let kustomization =
        json!({"resources": ["bases.yaml"], "patches": patches, "sortOptions": {"order": "fifo"}});
    scratch.write("kustomization.yaml", kustomization.to_string());
    tool(scratch, "kustomize", &["build"])
}

const MERGE: &str = "ken.strategicMerge(case[0], case[1])";

#[test]
fn a_merge_gives_what_kustomize_does() {
    if !has("kustomize", &["version"]) {
        return;
    }
    let mut maker = Maker { random: Random(15), is_patch: false };
    let mut case = |index| {
        [false, true].map(|is_patch| {
            maker.is_patch = is_patch;
            maker.object(index)
        })
    };
    let mut cases: Vec<_> = (0..CASES).map(&mut case).collect();
    let object = |api_version: &str, kind: &str, spec: Value| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}, "spec": spec});
    let two = json!({"containers": [{"name": "a"}, {"name": "b"}], "securityContext": {"fsGroup": 1}});
    let replacing = json!({"containers": [{"name": "c"}, {"$patch": "replace"}], "securityContext": {"$patch": "delete"}});
    cases.push([two.clone(), replacing].map(|spec| object("v1", "Pod", spec)));
    cases.push([two, json!({"containers": [{"name": "c"}]})].map(|spec| object("a.io/v1", "Widget", spec)));
    let ports = [["TCP", "a"], ["UDP", "b"]]
        .map(|[protocol, name]| json!({"port": 53, "protocol": protocol, "name": name}));
    let of_udp =
        json!({"ports": [{"port": 53, "protocol": "UDP", "targetPort": 1}, {"port": 53, "protocol": "TCP"}]});
    cases.push([json!({"ports": [ports[1], ports[0]]}), of_udp].map(|spec| object("v1", "Service", spec)));

    let scratch = Scratch::new(&[]);
    let merged = in_kcl(&scratch, &json!(cases), MERGE);
    let built = build(&scratch, &cases);
    assert_eq!(merged.len(), built.len());
    for ((merged, built), [base, patch]) in merged.iter().zip(&built).zip(&cases) {
        assert!(merged == built, "base: {base}\npatch: {patch}\nken: {merged}\nkustomize: {built}");
    }
}

/// Kustomize loses this patch.
#[test]
fn a_port_need_not_repeat_its_protocol_as_with_kubectl() {
    if !has("kubectl", &["version", "--client"]) {
        return;
    }
    let service = |port: Value| json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"ports": [port]}});
    let [base, patch] =
        [json!({"port": 80, "protocol": "TCP"}), json!({"port": 80, "name": "web"})].map(service);
    let scratch = Scratch::new(&[("base.json", &base.to_string())]);
    let patched = tool(
        &scratch,
        "kubectl",
        &["patch", "--local", "-f", "base.json", "-oyaml", "-p", &patch.to_string()],
    );
    assert_eq!(in_kcl(&scratch, &json!([[base, patch]]), MERGE), patched);
}

#[test]
fn a_name_gets_the_suffix_of_a_generator() {
    if !has("kustomize", &["version"]) {
        return;
    }
    // Kustomize prints a line separator faithfully only in a text that it has to escape.
    let pieces = [
        "a",
        "<",
        ">",
        "&",
        "\"",
        "\\",
        "\n",
        "\t",
        "é",
        "😀",
        "\u{2028}\u{1}",
        "\u{8}",
        "${x}",
        "1",
        ", ",
        ": ",
    ];
    let mut random = Random(15);
    let scratch = Scratch::new(&[]);
    scratch.write("bytes", [0xff, 0x00]);
    let mut generators = vec![json!({"name": "binary", "files": ["bytes"]})];
    for index in 0..CASES {
        let mut files = Vec::new();
        for key in ["b", "a.txt", "B", "_c"].iter().take(random.below(5)) {
            let text: String = (0..random.below(8)).map(|_| pieces[random.below(pieces.len())]).collect();
            scratch.write(&format!("{index}/{key}"), format!("x{text}"));
            files.push(format!("{index}/{key}"));
        }
        generators.push(json!({"name": format!("o{index:02}"), "files": files}));
    }
    let build = |is_plain: bool| {
        let options = json!({"disableNameSuffixHash": is_plain});
        let all = json!({"configMapGenerator": generators, "secretGenerator": generators, "generatorOptions": options});
        scratch.write("kustomization.yaml", all.to_string());
        tool(&scratch, "kustomize", &["build"])
    };
    let plain = build(true);
    let hashed = build(false);
    let helper = "ken.withContentHash(case) if case.kind == 'Secret' or case.binaryData \
        else ken.configMap(case.metadata.name, case.data or {})";
    // Reference KCL cannot print all of this data.
    let without_data = format!("({helper}) | {{data = Undefined}}");
    let names = |objects: &[Value]| objects.iter().map(ken_object::json::title).collect::<Vec<_>>();
    assert_eq!(names(&in_kcl(&scratch, &json!(plain), &without_data)), names(&hashed));
}
