//! Whether an object has reached its desired state, by the rules of kstatus as Flux applies them.

use serde_json::Value as Json;

use super::expressions::Expressions;
use crate::api::Target;
use crate::cluster::{Cluster, Error};
use ken_object::json::{list, meta, text};

/// Why an object is not healthy. The text never quotes a condition's message, which may hold anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unhealthy {
    InProgress(String),
    /// Waiting will not help.
    Failed(String),
}

type Health = Result<(), Unhealthy>;

/// What objects are judged by, besides kstatus.
#[derive(Default)]
pub struct Rules {
    pub expressions: Expressions,
    /// Whether a Ready condition must be about the present generation, if it names one. kstatus does not ask that.
    pub needs_fresh_conditions: bool,
}

impl Rules {
    fn judge(&self, target: &Target, object: &Json) -> Health {
        if self.needs_fresh_conditions {
            let conditions = list(&object["status"]["conditions"]);
            for ready in conditions.iter().filter(|condition| condition["type"] == "Ready") {
                observed(object, ready)?;
            }
        }
        match self.expressions.check_for(target) {
            Some(check) => observed(object, &object["status"]).and_then(|()| check.judge(object)),
            None => judge(target, object),
        }
    }
}

/// Reads each target, and returns those that are not healthy, with the reasons.
pub async fn unhealthy(cluster: &Cluster, rules: &Rules, targets: Vec<Target>) -> Vec<(Target, Unhealthy)> {
    let mut found = Vec::new();
    let mut silence = None;
    for target in targets {
        let read = async {
            // After one request without an answer, skip the rest. Each would wait for the whole timeout.
            if let Some(error) = silence.clone() {
                return Err(error);
            }
            let resource = cluster.resource_at_any_version(&target).await?.ok_or(Error::NotServed)?;
            cluster.get(&resource.path_of(&target)?).await
        };
        let read = read.await;
        silence = read.as_ref().err().filter(|error| error.is_silence()).cloned();
        let health = match read {
            Ok(Some(live)) => rules.judge(&target, &live),
            Ok(None) => pending("not found"),
            Err(error) if error.is_transient() => pending(error.to_string()),
            Err(error) => Err(Unhealthy::Failed(error.to_string())),
        };
        found.extend(health.err().map(|why| (target, why)));
    }
    found
}

fn pending(why: impl Into<String>) -> Health {
    Err(Unhealthy::InProgress(why.into()))
}

fn require(holds: bool, otherwise: &str) -> Health {
    if holds { Ok(()) } else { pending(otherwise) }
}

/// Fails if `report`, a status or a condition, is about an earlier generation of `object`.
fn observed(object: &Json, report: &Json) -> Health {
    let generation = &object["metadata"]["generation"];
    let observed = &report["observedGeneration"];
    let is_behind = generation.is_i64() && observed.is_i64() && generation != observed;
    require(!is_behind, "its controller has not seen the latest change")
}

fn judge(target: &Target, object: &Json) -> Health {
    let live = Live { spec: &object["spec"], status: &object["status"] };
    require(meta(object, "deletionTimestamp").is_empty(), "being deleted")?;
    observed(object, live.status)?;
    if let Some(reason) = live.reason("Reconciling", "True") {
        return pending(format!("Reconciling: {reason}"));
    }
    live.fail_on("Stalled", "True")?;
    match (target.group.as_str(), target.kind.as_str()) {
        ("apps", "Deployment") => live.deployment(),
        ("apps", "StatefulSet") => live.stateful_set(),
        ("apps", "DaemonSet") => live.daemon_set(),
        ("apps", "ReplicaSet") => live.replica_set(),
        ("batch", "Job") => {
            live.fail_on("Failed", "True").and(require(live.holds("Complete"), "not complete"))
        }
        ("", "Pod") => live.pod(),
        ("", "PersistentVolumeClaim") => require(live.status["phase"] == "Bound", "not bound"),
        ("", "Service") => require(
            live.spec["type"] != "LoadBalancer" || live.spec["clusterIP"].is_string(),
            "no cluster IP",
        ),
        _ if target.is_crd() => {
            live.fail_on("NamesAccepted", "False").and(require(live.holds("Established"), "not established"))
        }
        _ => match live.reason("Ready", "False").or(live.reason("Ready", "Unknown")) {
            Some(reason) => pending(format!("not Ready: {reason}")),
            None => Ok(()),
        },
    }
}

struct Live<'a> {
    spec: &'a Json,
    status: &'a Json,
}

impl Live<'_> {
    /// The reason of a condition that has this status.
    fn reason(&self, kind: &str, status: &str) -> Option<&str> {
        let found = list(&self.status["conditions"])
            .iter()
            .find(|condition| condition["type"] == kind && condition["status"] == status);
        found.map(|condition| text(&condition["reason"]))
    }

    fn holds(&self, kind: &str) -> bool {
        self.reason(kind, "True").is_some()
    }

    fn fail_on(&self, kind: &str, status: &str) -> Health {
        match self.reason(kind, status) {
            Some(reason) => Err(Unhealthy::Failed(format!("{kind} is {status}: {reason}"))),
            None => Ok(()),
        }
    }

    fn count(&self, field: &str) -> i64 {
        self.status[field].as_i64().unwrap_or(0)
    }

    fn reach(&self, wanted: i64, fields: &[&str]) -> Health {
        match fields.iter().find(|field| self.count(field) < wanted) {
            Some(field) => pending(format!("{field} is {} of {wanted}", self.count(field))),
            None => Ok(()),
        }
    }

    /// The number of replicas, once these counts have reached it and no old pod is left.
    fn scaled(&self, fields: &[&str]) -> Result<i64, Unhealthy> {
        let wanted = self.spec["replicas"].as_i64().unwrap_or(1);
        self.reach(wanted, fields)?;
        require(self.count("replicas") <= wanted, "old pods are still there").map(|()| wanted)
    }

    fn deployment(&self) -> Health {
        if self.reason("Progressing", "False") == Some("ProgressDeadlineExceeded") {
            return self.fail_on("Progressing", "False");
        }
        self.scaled(&["replicas", "updatedReplicas", "availableReplicas", "readyReplicas"])?;
        let has_deadline = self.spec["progressDeadlineSeconds"]
            .as_i64()
            .is_some_and(|seconds| seconds < i64::from(i32::MAX));
        let is_rolled_out = self.reason("Progressing", "True") == Some("NewReplicaSetAvailable");
        require((is_rolled_out || !has_deadline) && self.holds("Available"), "not available")
    }

    fn stateful_set(&self) -> Health {
        let strategy = &self.spec["updateStrategy"];
        if strategy["type"] == "OnDelete" {
            return Ok(());
        }
        let wanted = self.scaled(&["replicas", "readyReplicas"])?;
        if let Some(partition) = strategy["rollingUpdate"]["partition"].as_i64() {
            return self.reach(wanted.saturating_sub(partition), &["updatedReplicas"]);
        }
        self.reach(wanted, &["currentReplicas"])?;
        require(self.status["currentRevision"] == self.status["updateRevision"], "the update is under way")
    }

    fn daemon_set(&self) -> Health {
        require(self.status["observedGeneration"].is_i64(), "its controller has not seen it")?;
        let counts = ["currentNumberScheduled", "updatedNumberScheduled", "numberAvailable", "numberReady"];
        self.reach(self.count("desiredNumberScheduled"), &counts)
    }

    fn replica_set(&self) -> Health {
        require(!self.holds("ReplicaFailure"), "a pod cannot be created")?;
        self.scaled(&["fullyLabeledReplicas", "availableReplicas", "readyReplicas"]).map(drop)
    }

    fn pod(&self) -> Health {
        let crashes = |container: &Json| container["state"]["waiting"]["reason"] == "CrashLoopBackOff";
        match text(&self.status["phase"]) {
            "Succeeded" | "Failed" => Ok(()),
            "Running" if self.holds("Ready") => Ok(()),
            "Running" if list(&self.status["containerStatuses"]).iter().any(crashes) => {
                Err(Unhealthy::Failed("a container is in CrashLoopBackOff".to_owned()))
            }
            _ => pending("not Ready"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::api::Key;

    /// An API version, a kind, the verdict, and the object. Conditions are written `Type=Status=Reason`.
    const CASES: &str = r#"
        v1 ConfigMap healthy {}
        v1 ConfigMap pending {"metadata": {"deletionTimestamp": "x"}}
        a.test/v1 Widget healthy {"status": {"conditions": "Ready=True="}}
        a.test/v1 Widget pending {"status": {"conditions": "Ready=Unknown="}}
        a.test/v1 Widget pending {"metadata": {"generation": 2}, "status": {"observedGeneration": 1, "conditions": "Stalled=True="}}
        a.test/v1 Widget pending {"status": {"conditions": "Ready=True= Reconciling=True="}}
        a.test/v1 Widget failed {"status": {"conditions": "Stalled=True="}}
        apps/v1 Deployment pending {}
        apps/v1 Deployment failed {"status": {"conditions": "Progressing=False=ProgressDeadlineExceeded"}}
        apps/v1 Deployment healthy {"spec": {"replicas": 0}, "status": {"conditions": "Available=True="}}
        apps/v1 Deployment pending {"spec": {"replicas": 0}, "status": {"replicas": 1, "conditions": "Available=True="}}
        apps/v1 Deployment pending {"spec": {"replicas": 0, "progressDeadlineSeconds": 9}, "status": {"conditions": "Available=True="}}
        apps/v1 StatefulSet healthy {"spec": {"updateStrategy": {"type": "OnDelete"}}}
        apps/v1 StatefulSet healthy {"status": {"replicas": 1, "readyReplicas": 1, "currentReplicas": 1}}
        apps/v1 StatefulSet pending {"status": {"replicas": 1, "readyReplicas": 1, "currentReplicas": 1, "updateRevision": "b"}}
        apps/v1 StatefulSet healthy {"spec": {"updateStrategy": {"rollingUpdate": {"partition": 1}}}, "status": {"replicas": 1, "readyReplicas": 1}}
        apps/v1 DaemonSet pending {"status": {"desiredNumberScheduled": 0}}
        apps/v1 DaemonSet healthy {"status": {"desiredNumberScheduled": 0, "observedGeneration": 1}}
        apps/v1 DaemonSet pending {"status": {"desiredNumberScheduled": 1, "observedGeneration": 1}}
        apps/v1 ReplicaSet pending {"spec": {"replicas": 0}, "status": {"conditions": "ReplicaFailure=True="}}
        batch/v1 Job pending {"status": {"startTime": "x"}}
        batch/v1 Job healthy {"status": {"conditions": "Complete=True="}}
        batch/v1 Job failed {"status": {"conditions": "Failed=True="}}
        v1 Pod healthy {"status": {"phase": "Running", "conditions": "Ready=True="}}
        v1 Pod failed {"status": {"phase": "Running", "containerStatuses": [{"state": {"waiting": {"reason": "CrashLoopBackOff"}}}]}}
        v1 PersistentVolumeClaim pending {"status": {"phase": "Pending"}}
        v1 Service pending {"spec": {"type": "LoadBalancer"}}
        apiextensions.k8s.io/v1 CustomResourceDefinition pending {"status": {"conditions": "Established=False=Installing"}}
        apiextensions.k8s.io/v1 CustomResourceDefinition failed {"status": {"conditions": "NamesAccepted=False="}}"#;

    #[test]
    fn each_kind_has_its_rule() {
        for case in CASES.lines().skip(1) {
            let [version, kind, expected, object] = case.trim().splitn(4, ' ').collect::<Vec<_>>()[..] else {
                panic!("{case}")
            };
            let mut object: Json = serde_json::from_str(object).unwrap();
            let conditions = text(&object["status"]["conditions"])
                .split_whitespace()
                .map(|condition| condition.split('=').collect::<Vec<_>>());
            let conditions: Json = conditions
                .map(|parts| json!({"type": parts[0], "status": parts[1], "reason": parts[2]}))
                .collect();
            object["status"]["conditions"] = conditions;
            let verdict = match judge(&Target::new(version, kind, Key::default()), &object) {
                Ok(()) => "healthy",
                Err(Unhealthy::InProgress(_)) => "pending",
                Err(Unhealthy::Failed(_)) => "failed",
            };
            assert_eq!(verdict, expected, "{case}");
        }
    }
}
