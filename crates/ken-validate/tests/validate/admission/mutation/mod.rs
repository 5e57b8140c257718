//! Sets up a seeded cluster on a real API server, and compares ken's admission with the server's on mutants.
//!
//! Each mutant is valid by its schema, and is created, applied over a stored object, or deleted. `KEN_MUTANTS` sets
//! how many are compared, and `KEN_SEED` chooses both the cluster and the mutants.

mod oracle;
mod setup;

use std::collections::{BTreeMap, BTreeSet};
use std::thread;
use std::time::Duration;

use ken_validate::{Fault, Operation, Report, Validator, codes};
use serde_json::{Value, json};

use self::oracle::{Answer, Oracle, policy_in};
use self::setup::{RUN_LABEL, Setup};
use crate::mutation::mutator::{Mutator, lottery};
use crate::mutation::setting;
use crate::seeds::{self, read_yaml};
use crate::server::Server;

/// The kinds that are taken from the seeds of the other tests.
const KINDS: &str = "Pod Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job CronJob Service \
                     ConfigMap Secret PersistentVolumeClaim Namespace ClusterRole";
const STORED_OBJECTS: usize = 60;

#[derive(Default)]
struct Tally {
    admitted: usize,
    warned: usize,
    /// By the code of ken's first fault.
    caught: BTreeMap<&'static str, usize>,
    set_aside: usize,
    missed: Vec<String>,
    false_alarms: Vec<String>,
    /// The verdicts agree, but not the warnings or the reason.
    told_otherwise: Vec<String>,
}

#[test]
fn admission_of_mutants_is_the_servers() {
    let Some(server) = Server::get() else { return };
    let oracle = Oracle { server: &server, version: server.version() };
    let seed = setting("KEN_SEED", 1);
    let mut setup = Setup::new(seed);
    let mut validator = Validator::new(oracle.version);

    let (definitions, own): (Vec<_>, Vec<_>) = read_yaml(include_str!("objects.yaml"))
        .into_iter()
        .partition(|object| object["kind"] == "CustomResourceDefinition");
    for definition in &definitions {
        server.install(definition);
        validator.add_definition(definition);
    }
    let mut seeds = seeds::all();
    seeds.retain(|seed| KINDS.split(' ').any(|kind| seed["kind"] == kind));
    // Most of the others break Pod Security at once, so these must be drawn more often.
    seeds.extend(own.iter().cycle().take(own.len() * 5).cloned());
    let mut draw = Draw {
        mutator: Mutator::new(seed, oracle.version, &seeds),
        lottery: lottery(seeds.iter()),
        seeds,
        namespaces: setup.namespace_names(),
        run: setup.run.clone(),
    };
    let stored = install(&mut setup, &mut draw, &oracle, &mut validator);

    let mut tally = Tally::default();
    let mut compared = 0;
    while compared < setting("KEN_MUTANTS", 300) {
        let old = draw.mutator.pick(&stored);
        let verb = draw.mutator.pick(&[
            "create", "create", "create", "create", "create", "create", "update", "update", "update",
            "delete",
        ]);
        let base = if verb == "create" { draw.placed_seed("") } else { old.clone() };
        let (new, changes) = draw.mutator.mutate(&base);
        let keeps_its_place =
            ["name", "namespace"].iter().all(|key| new["metadata"][key] == base["metadata"][key]);
        if !keeps_its_place || !validator.validate(&new).is_valid() {
            continue;
        }
        let operation = match verb {
            "create" => Operation::Create(&new),
            "update" => Operation::Update { old: &old, new: &new },
            _ => Operation::Delete(&old),
        };
        let story = format!(
            "{verb} {} in {} with {}",
            seeds::title(&base),
            base["metadata"]["namespace"],
            changes.join("; ")
        );
        compared += u64::from(tally.add(oracle.ask(operation), &validator.admit(operation), &story));
    }
    tally.finish();
}

/// Where the mutants come from.
struct Draw {
    mutator: Mutator,
    seeds: Vec<Value>,
    lottery: Vec<usize>,
    namespaces: Vec<String>,
    run: String,
}

impl Draw {
    /// A seed in one of the namespaces, with the label that policies select and with `suffix` after its name.
    fn placed_seed(&mut self, suffix: &str) -> Value {
        let mut object = self.seeds[self.mutator.pick(&self.lottery)].clone();
        let has_namespace = object["kind"] != "Namespace" && object["kind"] != "ClusterRole";
        let metadata = &mut object["metadata"];
        metadata["name"] = json!(format!("{}{suffix}", metadata["name"].as_str().unwrap()));
        metadata["labels"][RUN_LABEL] = json!(self.run);
        if has_namespace {
            metadata["namespace"] = json!(self.mutator.pick(&self.namespaces));
        }
        object
    }
}

/// Gives the server and `validator` the same cluster, and returns objects that were stored before it had any policies.
fn install(setup: &mut Setup, draw: &mut Draw, oracle: &Oracle<'_>, validator: &mut Validator) -> Vec<Value> {
    for name in setup.namespace_names() {
        oracle.store(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).unwrap();
    }
    let mut add = |objects: Vec<Value>| {
        for object in objects {
            let report = validator.validate(&object);
            match oracle.store(&object) {
                Ok(_) => assert_eq!(report, Report::default(), "{object}"),
                Err(why) => assert!(object["kind"] == "LimitRange" && !report.is_valid(), "{why}"),
            }
            if report.is_valid() {
                validator.add_cluster_object(&object);
            }
        }
    };
    // ken takes a stored Pod to have the defaults of its LimitRange, so those come first.
    add(setup.limit_ranges());
    let mut stored = Vec::new();
    for number in 0..STORED_OBJECTS {
        let object = draw.placed_seed(&format!("-{}-{number}", setup.run));
        // A Service would take addresses and ports that other tests use.
        if object["kind"] != "Service" && oracle.store(&object).is_ok() {
            stored.push(object);
        }
    }
    add([setup.namespaces(), setup.parameters(), setup.policies()].concat());
    await_policies(&setup.run, &draw.namespaces[0], oracle);
    stored
}

/// The server reads its policies anew about once a second. It has them all once it applies one that came last.
fn await_policies(run: &str, namespace: &str, oracle: &Oracle<'_>) {
    let name = format!("{run}-last");
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["serviceaccounts"], "resourceNames": [name]});
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule]},
        "paramKind": {"apiVersion": "admission.ken.test/v1", "kind": "Allowance"},
        "validations": [{"expression": "false", "message": "ready"}],
    });
    let reference = json!({"name": format!("{run}-one"), "parameterNotFoundAction": "Allow"});
    let binding = json!({"policyName": name, "validationActions": ["Deny"], "paramRef": reference});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)]
    {
        let object = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec});
        oracle.store(&object).unwrap();
    }
    let probe = json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name, "namespace": namespace}});
    for _ in 0..600 {
        if matches!(oracle.ask(Operation::Create(&probe)), Answer::Refused(why) if why.ends_with("ready")) {
            return;
        }
        thread::sleep(Duration::from_millis(200));
    }
    panic!("the server does not apply the policies");
}

impl Tally {
    /// Tells whether the two could be compared.
    fn add(&mut self, answer: Answer, report: &Report, story: &str) -> bool {
        let told = |server: &str| {
            format!("{story}\n    server: {server:.400}\n    ken: {:.900}", format!("{report:?}"))
        };
        match (answer, report.faults.first()) {
            (Answer::Other, _) => {
                self.set_aside += 1;
                return false;
            }
            (Answer::Refused(why), None) => self.missed.push(told(&why)),
            (Answer::Admitted { .. }, Some(_)) => self.false_alarms.push(told("admitted")),
            (Answer::Refused(why), Some(first)) => {
                *self.caught.entry(first.code.0).or_default() += 1;
                if !gives_the_same_reason(&why, &report.faults) {
                    self.told_otherwise.push(told(&why));
                }
            }
            (Answer::Admitted { policies, pod_security }, None) => {
                self.admitted += 1;
                self.warned += usize::from(pod_security || !policies.is_empty());
                // The server does not apply the policies for pods to a workload.
                let own =
                    report.warnings.iter().filter(|warning| !warning.message.starts_with("for its pods"));
                let named: BTreeSet<_> = own.filter_map(policy_of).map(str::to_owned).collect();
                if named != policies
                    || pod_security
                        != report.warnings.iter().any(|warning| warning.code == codes::POD_SECURITY)
                {
                    self.told_otherwise
                        .push(told(&format!("warnings of {policies:?}; of Pod Security: {pod_security}")));
                }
            }
        }
        true
    }

    fn finish(self) {
        let Tally { admitted, warned, caught, set_aside, missed, false_alarms, told_otherwise } = self;
        for (title, stories) in
            [("MISSED", &missed), ("FALSE ALARM", &false_alarms), ("TOLD OTHERWISE", &told_otherwise)]
        {
            stories.iter().for_each(|story| println!("{title} {story}"));
        }
        println!(
            "caught {caught:?} and missed {}; admitted {admitted}, {warned} with warnings, and {} false alarms; \
             {} told otherwise; {set_aside} more were refused before admission",
            missed.len(),
            false_alarms.len(),
            told_otherwise.len(),
        );
        assert!(missed.is_empty() && false_alarms.is_empty() && told_otherwise.is_empty());
        assert!(caught.len() == 3 && warned > 0, "the mutants do not reach all of admission");
    }
}

fn policy_of(fault: &Fault) -> Option<&str> {
    fault.message.split('`').nth(1).filter(|_| fault.code == codes::ADMISSION_POLICY)
}

/// The server names only one reason. If that is a message of a policy's own, ken must have it word for word.
fn gives_the_same_reason(why: &str, faults: &[Fault]) -> bool {
    let Some(policy) = policy_in(why) else {
        let code =
            if why.contains("violates PodSecurity") { codes::POD_SECURITY } else { codes::LIMIT_RANGE };
        return faults.iter().any(|fault| fault.code == code);
    };
    let message = why.split_once("denied request: ").map_or("", |(_, message)| message);
    let is_the_servers = message.starts_with("failed ") || message.starts_with("expression '");
    faults
        .iter()
        .any(|fault| policy_of(fault) == Some(policy) && (is_the_servers || fault.message.ends_with(message)))
}
