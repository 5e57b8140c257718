//! What is printed, and how.

use std::net::TcpListener;

use serde_json::{Map, Value, json};

use super::{AUTO_READY, XR, kcl_step, observed, project, with_steps};
use crate::import::has;
use crate::scratch::{Run, assert_has};

#[test]
fn the_output_is_that_of_crossplane_render() {
    let scratch = project(
        "items = [config('b', {n = str(oxr.spec.size)}), config('a', {}) | {metadata.name = 'own'}, {
    apiVersion = 'meta.krm.kcl.dev/v1alpha1'
    kind = 'Events'
    events = [{event.message = 'made'}]
}]",
    );
    let metadata = |key: &str, before: &str, after: &str| {
        format!(
            "kind: ConfigMap\nmetadata:\n  annotations:\n    crossplane.io/composition-resource-name: {key}\n{before}  \
             labels:\n    crossplane.io/composite: shop\n{after}  namespace: apps\n  ownerReferences:\n  \
             - apiVersion: example.com/v1\n    blockOwnerDeletion: true\n    controller: true\n    kind: XApp\n    \
             name: shop\n    uid: \"\"\n"
        )
    };
    let expected = [
        "---\napiVersion: example.com/v1\nkind: XApp\nmetadata:\n  name: shop\nstatus:\n  conditions:\n  \
         - lastTransitionTime: \"2024-01-01T00:00:00Z\"\n    message: 'Unready resources: a, b'\n    \
         reason: Creating\n    status: \"False\"\n    type: Ready\n",
        "---\napiVersion: v1\ndata: {}\n",
        &metadata("a", "", "  name: own\n"),
        "---\napiVersion: v1\ndata:\n  \"n\": \"2\"\n",
        &metadata("b", "  generateName: shop-\n", ""),
    ];
    let run = scratch.compose("");
    assert_eq!((run.stderr.as_str(), &run.stdout), ("", &expected.concat()));
    let extras = "---\napiVersion: render.crossplane.io/v1beta1\nkind: Result\nmessage: made\n\
                  severity: SEVERITY_NORMAL\nstep: make\n\
                  ---\napiVersion: render.crossplane.io/v1beta1\nfields:\n  env: 1\nkind: Context\n";
    assert_eq!(scratch.compose("-rc --context env=1").output(), expected.concat() + extras);
    assert_eq!(scratch.composed("-x")[0]["spec"], json!({"size": 2}));
    let annotated = scratch.compose("--annotate").output();
    assert_has(&annotated, &format!("\"n\": \"2\" # {}\n", scratch.line_of("composition.yaml", "n = str")));
    assert_has(&annotated, "generateName: shop-\n");
}

#[test]
fn a_nested_xr_hands_on_the_labels_of_its_root() {
    let scratch = project("items = [config('a', {})]");
    let labels = json!({
        "crossplane.io/composite": "root",
        "crossplane.io/claim-name": "c",
        "crossplane.io/claim-namespace": "n",
    });
    scratch.edit("xr.yaml", "  name: shop\n", &format!("  name: shop\n  uid: abc\n  labels: {labels}\n"));
    let metadata = &scratch.composed("")[1]["metadata"];
    assert_eq!((&metadata["labels"], &metadata["generateName"]), (&labels, &json!("root-")));
    assert_eq!(
        (&metadata["ownerReferences"][0]["name"], &metadata["ownerReferences"][0]["uid"]),
        (&json!("shop"), &json!("abc"))
    );
}

#[test]
fn readiness_follows_the_observed_resources_and_names_at_most_three() {
    let scratch =
        with_steps(&(kcl_step("make", "items = [config(key, {}) for key in 'abcde']") + AUTO_READY));
    let messages = ["a, b, c, and 2 more", "b, c, d, and 1 more", "c, d, and e", "d, e", "e"];
    let mut existing = String::new();
    for (key, message) in ["a", "b", "c", "d", "e"].into_iter().zip(messages) {
        scratch.write("observed.yaml", &existing);
        let condition = &scratch.composed("-o observed.yaml")[0]["status"]["conditions"][0];
        assert_eq!(condition["message"], format!("Unready resources: {message}"));
        existing += &observed(key, "", "");
    }
    scratch.write("observed.yaml", &existing);
    assert_eq!(scratch.composed("-o observed.yaml")[0]["status"]["conditions"][0]["reason"], "Available");
    assert_eq!(
        scratch.composed("-o observed.yaml --skip ready")[0]["status"]["conditions"][0]["reason"],
        "Creating"
    );
    // A step's own word stands.
    scratch.edit("composition.yaml", "= key}}", "= key, 'krm.kcl.dev/ready' = 'False'}}");
    assert_eq!(scratch.composed("-o observed.yaml")[0]["status"]["conditions"][0]["reason"], "Creating");
}

#[test]
fn auto_ready_knows_kubernetes_own_kinds() {
    let condition = |kind: &str| json!({"type": kind, "status": "True"});
    let address = json!({"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}});
    let [early, late] = ["2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"];
    // Each is ready, and no longer is with the change.
    let cases = [
        (
            "example.com/v1 Other",
            json!({"conditions": [condition("Ready")]}),
            json!({"conditions": [condition("Synced")]}),
        ),
        ("v1 PersistentVolumeClaim", json!({"phase": "Bound"}), json!({"phase": "Pending"})),
        ("v1 Pod", json!({"phase": "Succeeded"}), json!({"phase": "Running"})),
        ("v1 Service", address.clone(), json!({"loadBalancer": {}})),
        ("networking.k8s.io/v1 Ingress", address, json!({"loadBalancer": {}})),
        (
            "apps/v1 Deployment",
            json!({"updatedReplicas": 2, "availableReplicas": 2, "conditions": [condition("Available")]}),
            json!({"updatedReplicas": 1}),
        ),
        (
            "apps/v1 StatefulSet",
            json!({"readyReplicas": 2, "currentReplicas": 2, "currentRevision": "a", "updateRevision": "a"}),
            json!({"updateRevision": "b"}),
        ),
        (
            "apps/v1 DaemonSet",
            json!({"desiredNumberScheduled": 3, "numberReady": 3, "updatedNumberScheduled": 3, "numberAvailable": 3}),
            json!({"numberReady": 2}),
        ),
        (
            "apps/v1 ReplicaSet",
            json!({"availableReplicas": 2}),
            json!({"conditions": [condition("ReplicaFailure")]}),
        ),
        (
            "batch/v1 Job",
            json!({"conditions": [condition("Complete")]}),
            json!({"conditions": [condition("Failed"), condition("Complete")]}),
        ),
        (
            "batch/v1 CronJob",
            json!({"lastScheduleTime": late, "lastSuccessfulTime": late}),
            json!({"lastSuccessfulTime": early}),
        ),
        (
            "autoscaling/v2 HorizontalPodAutoscaler",
            json!({"conditions": [condition("ScalingActive")]}),
            json!({"conditions": [condition("FailedGetScale"), condition("ScalingActive")]}),
        ),
    ];
    let scratch = with_steps(&(kcl_step("make", "items = [config('a', {})]") + AUTO_READY));
    for (kind, mut status, change) in cases {
        let (api_version, kind) = kind.split_once(' ').unwrap();
        for expected in ["True", "False"] {
            let metadata = json!({"annotations": {"crossplane.io/composition-resource-name": "a"}});
            let spec = json!({"replicas": 2, "type": "LoadBalancer"});
            let object = json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec, "status": status});
            scratch.write("observed.json", object.to_string());
            assert_eq!(
                scratch.composed("-o observed.json")[0]["status"]["conditions"][0]["status"],
                expected,
                "{kind}"
            );
            status.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        }
    }
}

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % limit
    }

    fn text(&mut self) -> String {
        const WHOLE: &str = "|~|y|No|oN|NULL|0x1F|1_000|0o17|1e3|-.5|1:30|2024-01-01|2024-1-1T0:0:0Z|.inf|-|?|---|1.2.3|=|089";
        const PIECES: &str =
            " | | | |word|a-longer-word|é|'|\"|: |:| #|#|\n|\n\n|\t|\\|- |*|🙂|\u{a0}|\u{1}|7";
        let pick = |list: &'static str, random: &mut Random| {
            list.split('|').nth(random.below(list.split('|').count())).unwrap()
        };
        match self.below(4) {
            0 => pick(WHOLE, self).to_owned(),
            1 => (0..self.below(5)).map(|_| pick(PIECES, self)).collect(),
            2 => (0..self.below(60)).map(|_| pick(PIECES, self)).collect(),
            _ => (0..self.below(60)).map(|_| pick(" | | |word|a-longer-word|é|'|: ", self)).collect(),
        }
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 5 } else { 9 }) {
            0 => [json!(null), json!(true), json!(-7), json!(0.25), json!(1234567.5), json!(1e-7)]
                [self.below(6)]
            .clone(),
            1..5 => self.text().into(),
            5 | 6 => (0..self.below(4)).map(|_| self.value(depth - 1)).collect(),
            _ => {
                let entries = (0..self.below(5)).map(|_| match self.below(3) {
                    0 => (format!("zone{}", self.below(30)), self.value(depth - 1)),
                    _ => (self.text().replace(|it: char| it.is_ascii_digit(), ""), self.value(depth - 1)),
                });
                entries.collect::<Map<_, _>>().into()
            }
        }
    }
}

/// kubectl and `crossplane render` write YAML with the same library.
#[test]
fn any_data_is_laid_out_as_kubectl_does() {
    let (scratch, mut random) = (project("items = []"), Random(1));
    let data: Value = (0..400).map(|_| random.value(4)).collect();
    let xr = json!({"apiVersion": "example.com/v1", "kind": "XApp", "metadata": {"name": "shop"}, "spec": {"data": data}});
    scratch.write("xr.yaml", xr.to_string());
    let (yaml, shown) = (scratch.compose("-x").output(), scratch.composed("-x").remove(0));
    assert_eq!(shown["spec"], xr["spec"]);
    scratch.write("xr.yaml", &yaml);
    assert_eq!(scratch.composed("-x")[0]["spec"], xr["spec"], "it reads back as other data");

    if has("kubectl", &["version", "--client"]) {
        scratch.write("shown.json", shown.to_string());
        // It needs no server, and this keeps it from looking for one.
        let nobody = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut kubectl = scratch.command("kubectl", "");
        kubectl.args("patch --local -f shown.json --type merge -p {} -o yaml --server".split(' '));
        let run =
            Run::from(kubectl.arg(format!("http://{}", nobody.local_addr().unwrap())).output().unwrap());
        let theirs = format!("---\n{}", run.output());
        let difference = similar::TextDiff::from_lines(&theirs, &yaml).unified_diff().to_string();
        assert!(difference.is_empty(), "{difference}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_output_and_places() {
    let scratch = project("items = [config('a', {text = '''one\ntwo'''})]\nassert oxr.spec.size < 5");
    let expected = scratch.compose("--xrd xrd.yaml --annotate").output();
    for name in ["xr.yaml", "xrd.yaml", "composition.yaml"] {
        scratch
            .write(name, format!("\u{feff}{}---\n# nothing\n---", scratch.read(name)).replace('\n', "\r\n"));
    }
    assert_eq!(scratch.compose("--xrd xrd.yaml --annotate").output(), expected);
    let run = scratch.ken_with_stdin("compose - composition.yaml", &XR.replace("size: 2", "size: 7"));
    assert_has(&run.error("assert-failed"), &scratch.line_of("composition.yaml", "assert"));
}
