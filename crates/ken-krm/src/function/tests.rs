//! Tests of the KRM function, from its input to its output.

use std::sync::Arc;

use ken::diagnostics::{self, Style};
use ken::{Input, SourceMap, Validator};
use ken_yaml::Dialect;
use serde_json::{Value as Json, json};

use super::Stream;

const SAME: &str = "items = option('items')";
const LABEL: &str = "items = [item | {metadata.labels.team = 'a'} for item in option('items')]";

/// The output and the messages for a whole input, in which each source is inline.
fn function(text: &str, validate: bool) -> (Option<String>, String) {
    let sources = Arc::new(SourceMap::new());
    let file = sources.add("<stdin>", text).unwrap();
    let mut stream = match Stream::read(&file) {
        Ok(stream) => stream,
        Err(error) => return (None, diagnostics::text(&[*error], &sources, Style::default())),
    };
    for run in stream.take_runs().map_err(|error| stream.report([*error])).unwrap_or_default() {
        let input = Input::from_memory([("prog.k", run.program.source.as_str())], &["prog.k"]);
        stream.apply(&run, &Input { sources: Arc::clone(&sources), ..input }, run.program.config.options());
    }
    let finished =
        stream.finish(validate.then(Validator::default), &Default::default(), Default::default(), &sources);
    (
        finished.output,
        finished.printed + &diagnostics::text(&finished.diagnostics, &sources, Style::default()),
    )
}

fn kcl_run(spec: Json) -> Json {
    json!({"apiVersion": crate::API_VERSION, "kind": "KCLRun", "spec": spec})
}

fn attempt(spec: Json, resources: &str) -> (Option<String>, String) {
    function(&format!("{}\n---\n{resources}", kcl_run(spec)), false)
}

#[track_caller]
fn run(code: &str, resources: &str) -> String {
    let (output, messages) = attempt(json!({"source": code}), resources);
    output.unwrap_or_else(|| panic!("{messages}"))
}

fn data(text: &str, dialect: Dialect) -> Vec<Json> {
    let file = SourceMap::new().add("", text).unwrap();
    ken_yaml::read(&file, dialect)
        .unwrap_or_else(|_| panic!("{text}"))
        .iter()
        .map(|node| node.to_json())
        .collect()
}

fn object(kind: &str, name: &str) -> Json {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
}

fn in_list(spec: Json, items: Json, validate: bool) -> Json {
    let list = json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items, "functionConfig": kcl_run(spec)});
    data(&function(&list.to_string(), validate).0.unwrap(), Dialect::KUBERNETES).remove(0)
}

const COMMENTED: &str = r#"# Source: chart/pod.yaml
kind: Pod # what
apiVersion: "v1"
metadata:
  # who
  name: web
spec: # how
  hostPID: yes
  since: 2024-01-01
  on: 1.0
  containers:
  # the first
  - name: a
    # not a mode
    mode: 0644 # octal
    script: | # shell
      # no comment
      echo '#'

      end
    args:
    - '--x # y' # why
    - []
# the end
"#;

#[test]
fn a_changed_resource_keeps_its_comments_order_and_spelling() {
    let expected = COMMENTED.replace("  name: web\n", "  name: web\n  labels:\n    team: a\n");
    assert_eq!(run(LABEL, COMMENTED), expected);

    let indented = COMMENTED.replace("# the end\n", "").replace('\n', "\n  ");
    let indented = indented.replace("\n  \n", "\n\n").replace("\n  kind", "\n- kind");
    let config = kcl_run(json!({"source": SAME}));
    let list = format!("apiVersion: v1\nkind: ResourceList\nitems:\n{}\n", indented.trim_end());
    let output = function(&format!("{list}functionConfig: {config}\n"), false).0.unwrap();
    assert!(output.starts_with(&list), "{output}");
}

#[test]
fn comments_follow_list_items_that_move() {
    let code = "items = [item | {spec.containers = [{name = 'new'}] + item.spec.containers} for item in option('items')]";
    assert!(run(code, COMMENTED).contains("  - name: new\n  # the first\n  - name: a\n    # not a mode\n"));
}

#[test]
fn an_unchanged_document_is_copied() {
    let odd = "apiVersion:   v1\nkind: A\nmetadata: {name: a, annotations: {}}\nx: &x [1,  2]\ny: *x\n";
    let other = odd.replace("kind: A", "kind: B");
    assert_eq!(run(SAME, &format!("{odd}---\n---\n{other}")), format!("{odd}---\n{other}"));
    assert_eq!(run(SAME, odd.trim_end()), odd);
}

#[test]
fn tags_aliases_and_blocks_keep_their_meaning() {
    let text = "apiVersion: v1\nkind: A\nmetadata: {name: a}\na: !!str yes\nb: &b {c: !!binary aGk=, d: no}\n\
                e: {<<: *b}\nf: >-\n  on\ng: !!str &g off\nh:\ni: |- # c\n  n\nj:\n  yes\nk: >- # c\n  y";
    let mut expected = data(text, Dialect::KUBERNETES);
    expected[0]["metadata"]["labels"] = json!({"team": "a"});
    assert_eq!(data(&run(LABEL, text), Dialect::KUBERNETES), expected);
}

#[test]
fn programs_see_what_krm_kcl_shows() {
    let code = "_list = option('resource_list')\n\
                items = [{apiVersion = 'v1', kind = 'Seen', keys = [k for k in option('items')[0]], params = option('params'), \
                index = int(_list.items[0].metadata.annotations['config.kubernetes.io/index']), extra = option('extra'), \
                config = [k for k in _list.functionConfig.spec]}]";
    let config = json!({"arguments": ["extra=1", "params=2"]});
    let spec =
        json!({"source": code, "params": {"z": 1}, "config": config, "credentials": {"password": "hunter2"}});
    let seen = &data(&attempt(spec, COMMENTED).0.unwrap(), Dialect::KUBERNETES)[0];
    assert_eq!(seen["keys"], json!(["apiVersion", "kind", "metadata", "spec"]));
    assert_eq!([&seen["params"], &seen["index"], &seen["extra"]], [&json!({"z": 1}), &json!(0), &json!(1)]);
    assert_eq!(seen["config"], json!(["config", "params", "source"]));
    assert!(attempt(json!({"source": "a = option('env')"}), "").1.contains("error[impure]"));
    let given = json!({"source": "assert False, option('env')", "config": {"arguments": ["env=prod"]}});
    assert!(attempt(given, "").1.contains("error[assert-failed]: prod"));
}

#[test]
fn unmatched_resources_stay_in_their_places() {
    let code = "items = [it | {seen = True} for it in option('items') if it.metadata.name != 'gone'] \
                + [{apiVersion = 'v1', kind = 'New', metadata.name = 'new'}]";
    let rules = json!([{"kinds": ["A"], "apiVersions": ["*"]}, {"kinds": ["B"], "apiVersions": ["v2"]}]);
    let given = [("B", "1"), ("A", "gone"), ("B", "2"), ("A", "3"), ("B", "4")]
        .map(|(kind, name)| object(kind, name));
    let list =
        in_list(json!({"source": code, "matchConstraints": {"resourceRules": rules}}), json!(given), false);
    let summary = |item: &Json| {
        format!(
            "{}{}",
            item["metadata"]["name"].as_str().unwrap(),
            if item["seen"] == true { "!" } else { "" }
        )
    };
    assert_eq!(
        list["items"].as_array().unwrap().iter().map(summary).collect::<Vec<_>>(),
        ["1", "2", "3!", "4", "new"]
    );
}

#[test]
fn runs_in_a_stream_feed_one_another() {
    let second = kcl_run(
        json!({"source": "items = [it | {team = it.metadata.labels.team} for it in option('items')]"}),
    );
    let output = run(LABEL, &format!("{}\n---\n{second}", object("A", "a")));
    assert_eq!(output, "apiVersion: v1\nkind: A\nmetadata:\n  name: a\n  labels:\n    team: a\nteam: a\n");
}

#[test]
fn tracking_annotations_survive_and_copies_lose_their_ids() {
    let code = "_it = option('items')[0]\nitems = [_it | {metadata.name = 'copy'}, _it | {metadata.annotations = {own = 'b'}}]";
    let mut given = object("A", "a");
    let id = "kustomize.config.k8s.io/id";
    let path = "internal.config.kubernetes.io/path";
    given["metadata"]["annotations"] = json!({id: "a", path: "a.yaml", "other": "x"});
    let list = in_list(json!({"source": code}), json!([given]), false);
    assert_eq!(list["items"][0]["metadata"]["annotations"], json!({path: "a.yaml", "other": "x"}));
    assert_eq!(list["items"][1]["metadata"]["annotations"], json!({id: "a", path: "a.yaml", "own": "b"}));
}

#[test]
fn the_index_does_not_leak_into_the_output() {
    let code = "items = [it | {metadata.name = 'b', spec.template.metadata = it.metadata} for it in option('items')]";
    let output = run(code, "apiVersion: v1\nkind: A\nmetadata:\n  name: a # renamed\n");
    assert_eq!(
        output,
        "apiVersion: v1\nkind: A\nmetadata:\n  name: b # renamed\nspec:\n  template:\n    metadata:\n      name: a\n"
    );
}

#[test]
fn keys_that_start_with_an_underscore_are_data() {
    let text = "apiVersion: v1\nkind: ConfigMap\ndata:\n  _helpers.tpl: a\n  _gone: b\n";
    let code = "items = [it | {_helper = 1, data._gone = Undefined} for it in option('items')]";
    assert_eq!(run(code, text), text.replace("  _gone: b\n", ""));
}

#[test]
fn a_missing_key_among_the_items_is_an_error_and_one_in_a_patch_is_none() {
    let text = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\nweight: 13.404169724716475\n";
    let lost = json!({"source": "items = option('items') + [option('params').extra]"});
    assert_eq!(attempt(lost, text).0, None);
    let patched = "given = option('items')\nitems = [item | option('params').patch for item in given]";
    assert_eq!(run(patched, text), text);
}

#[test]
fn a_failure_gives_results_and_the_items_as_they_came() {
    let spec = json!({"source": "a = 1\nassert False, 'no pods'", "credentials": {"password": "hunter2"}});
    let list = in_list(spec.clone(), json!([object("Pod", "a")]), false);
    assert_eq!(list["items"], json!([object("Pod", "a")]));
    let message = list["results"][0]["message"].as_str().unwrap();
    assert!(message.contains("no pods") && message.contains("prog.k:2:"), "{message}");
    assert_eq!(list["results"][0]["severity"], "error");
    assert!(!list.to_string().contains("hunter2"));
    assert_eq!(attempt(spec, COMMENTED).0, None);
}

#[test]
fn validation_names_the_resource_the_field_and_the_line() {
    let mut given = object("ConfigMap", "a");
    given["metadata"]["annotations"] =
        json!({"config.kubernetes.io/path": "a.yaml", "config.kubernetes.io/index": "2"});
    let code = "items = [it | {\n    data.port = 80\n} for it in option('items')]";
    let result = &in_list(json!({"source": code}), json!([given]), true)["results"][0];
    assert_eq!(result["resourceRef"], json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "a"}));
    assert_eq!(
        [&result["field"], &result["file"]],
        [&json!({"path": "data.port"}), &json!({"path": "a.yaml", "index": 2})]
    );
    assert!(result["message"].as_str().unwrap().contains("prog.k:2:"), "{result}");
}

#[test]
fn a_program_that_forgets_its_items_is_noticed() {
    let list = in_list(json!({"source": "_a = 1"}), json!([object("A", "a")]), false);
    assert_eq!(
        [&list["items"], &list["results"][0]["tags"]["code"]],
        [&json!([object("A", "a")]), &json!("resources-removed")]
    );
    assert!(attempt(json!({"source": "helper = 1"}), COMMENTED).1.contains("error[incomplete-object]"));
}

#[test]
fn what_krm_kcl_lets_through_is_accepted() {
    assert_eq!(run(LABEL, "kind: A"), "kind: A\nmetadata:\n  labels:\n    team: a\n");
    assert_eq!(attempt(json!({"source": "items = [{kind = 'A'}]"}), COMMENTED).0, None);
    let rules = json!({"resourceRules": [{"apiGroups": [""], "kinds": ["Pod"]}]});
    let (output, _) = attempt(json!({"source": LABEL, "matchConstraints": rules}), COMMENTED);
    assert!(output.unwrap().contains("team: a"));
}

#[test]
fn messages_hold_no_secret() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {key: correct-horse, pin: '4711'}";
    let (_, messages) =
        attempt(json!({"source": "print(option('items'))\nassert False, str(option('items'))"}), secret);
    assert!(
        messages.contains("(secret)") && !messages.contains("horse") && !messages.contains("4711"),
        "{messages}"
    );
    let spec = json!({"source": "assert False", "credentials": {"password": "horse"}});
    let failed = in_list(spec.clone(), json!([kcl_run(spec)]), false);
    assert!(failed["items"][0]["kind"] == "KCLRun" && !failed.to_string().contains("horse"), "{failed}");
    let (_, messages) =
        attempt(json!({"source": SAME, "credentials": {"password": "horse", "user": ""}}), "");
    assert!(messages.contains("unknown field `user`") && !messages.contains("horse"), "{messages}");
}

#[test]
fn faulty_input_is_named() {
    let misspelt = kcl_run(json!({"source": SAME, "matchConstraints": {"resourceRules": [{"kind": ["A"]}]}}));
    for (text, part) in [
        ("a: [".to_owned(), "not valid YAML"),
        ("- a".to_owned(), "not a resource"),
        ("kind: ResourceList\nitems: {a: 1}".to_owned(), "a list of resources"),
        ("kind: ResourceList\nfunctionConfig: {kind: ConfigMap}".to_owned(), "no `spec.source`"),
        ("kind: ResourceList\nfunctionConfig: [1]".to_owned(), "no `spec.source`"),
        (misspelt.to_string(), "did you mean `kinds`"),
    ] {
        let (_, messages) = function(&text, false);
        assert!(messages.contains(part) && messages.contains("<stdin>:"), "{messages}");
    }
}

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn text(&mut self) -> String {
        const PARTS: [&str; 24] = [
            "", "a", "yes", "0644", "1e3", "~", " ", "\n", "\n", "#", ": ", "- ", "'", "\"", "\\", "\t", "é",
            "\u{85}", "\r", "<<", "---", "|", "!", "😀",
        ];
        let text: String = (0..self.below(4)).map(|_| PARTS[self.below(PARTS.len())]).collect();
        if self.below(100) == 0 { text.repeat(1100) } else { text }
    }

    fn value(&mut self, depth: usize) -> Json {
        match self.below(if depth == 0 { 4 } else { 8 }) {
            0 => [json!(null), json!(true), json!(-7), json!(0.1), json!(1.5e300)][self.below(5)].clone(),
            1..4 => self.text().into(),
            4..6 => (0..self.below(4)).map(|_| self.value(depth - 1)).collect(),
            _ => (0..self.below(4)).map(|_| (self.text(), self.value(depth - 1))).collect(),
        }
    }
}

#[test]
fn any_data_comes_back_as_it_went_in() {
    let mut random = Random(7);
    for _ in 0..120 {
        let mut given = object("A", "a");
        given["spec"] = random.value(4);
        let copy = "items = [it | {kind = 'B'} for it in option('items')]";
        // Written from nothing, then along its own YAML, then as the item of a list.
        let first = run(copy, &given.to_string());
        let second = run(LABEL, &first);
        let third = in_list(json!({"source": LABEL}), json!([given]), false);
        for dialect in [Dialect::KUBERNETES, Dialect::CORE] {
            assert_eq!(data(&first, dialect)[0]["spec"], given["spec"], "{first}");
            assert_eq!(data(&second, dialect)[0]["spec"], given["spec"], "{second}");
        }
        assert_eq!(third["items"][0]["spec"], given["spec"]);
    }
}

#[test]
fn a_custom_resource_of_the_kind_list_is_no_wrapper() {
    let sources = SourceMap::new();
    let file = sources.add("<stdin>", "apiVersion: a.example/v1\nkind: List\nspec:\n  size: 1\n").unwrap();
    assert_eq!(
        Stream::read(&file)
            .unwrap()
            .finish(None, &Default::default(), Default::default(), &sources)
            .output
            .as_deref(),
        Some(file.text())
    );
}
