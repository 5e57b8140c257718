//! Asks a real API server what its admission says of an operation.

use std::collections::BTreeSet;

use ken_validate::catalog::Catalog;
use ken_validate::{KubeVersion, Operation};
use serde_json::{Value, json};

use crate::server::{Resource, Server};

/// What a refusal by Pod Security or a LimitRange holds.
const OF_PODS: [&str; 3] = ["violates PodSecurity", " usage per ", " ratio per "];
const POLICY: &str = "ValidatingAdmissionPolicy '";

pub enum Answer {
    /// With the names of the policies that warn, and whether Pod Security does.
    Admitted {
        policies: BTreeSet<String>,
        pod_security: bool,
    },
    Refused(String),
    /// The server refused for a reason that is not admission's, such as a field that cannot change.
    Other,
}

pub struct Oracle<'a> {
    pub server: &'a Server,
    pub version: KubeVersion,
}

impl Oracle<'_> {
    pub fn resource<'v>(&self, object: &'v Value) -> Resource<'v> {
        let api_version = object["apiVersion"].as_str().unwrap();
        let (plural, namespaced) = match object["kind"].as_str().unwrap() {
            "Lamp" => ("lamps", true),
            "Allowance" => ("allowances", false),
            kind => Catalog::of(self.version)
                .kind(api_version, kind)
                .map(|kind| (kind.plural, kind.namespaced))
                .unwrap(),
        };
        Resource { api_version, plural, namespaced }
    }

    /// Whether the server stored the object.
    pub fn store(&self, object: &Value) -> Result<Value, String> {
        self.server.answer(self.resource(object), object, "&force=true")
    }

    /// The server's answer, and a refusal too if it would not let a controller make the object's pods or claims.
    pub fn ask(&self, operation: Operation<'_>) -> Answer {
        let answer = self.ask_directly(operation);
        if matches!(operation, Operation::Delete(_)) || !matches!(answer, Answer::Admitted { .. }) {
            return answer;
        }
        for made in offspring(operation.object()) {
            match self.ask_directly(Operation::Create(&made)) {
                Answer::Admitted { .. } => {}
                verdict => return verdict,
            }
        }
        answer
    }

    fn ask_directly(&self, operation: Operation<'_>) -> Answer {
        let object = operation.object();
        let path = format!("{}?dryRun=All", self.resource(object).path_of(object));
        let apply = format!("{path}&fieldManager=ken&fieldValidation=Strict");
        let exchange = match operation {
            Operation::Delete(_) => self.server.exchange("DELETE", &path, String::new()),
            _ => self.server.exchange("PATCH", &apply, object.to_string()),
        };
        match exchange {
            Ok((_, warnings)) => Answer::Admitted {
                policies: warnings
                    .iter()
                    .filter_map(|warning| policy_in(warning))
                    .map(str::to_owned)
                    .collect(),
                pod_security: warnings.iter().any(|warning| warning.contains("would violate PodSecurity")),
            },
            Err(why) if why.contains(POLICY) || OF_PODS.iter().any(|sign| why.contains(sign)) => {
                Answer::Refused(why)
            }
            // A new Pod that is valid by itself can only have been spoilt by a LimitRange's defaults.
            Err(why)
                if matches!(operation, Operation::Create(_))
                    && object["kind"] == "Pod"
                    && why.contains(".resources.") =>
            {
                Answer::Refused(why)
            }
            Err(_) => Answer::Other,
        }
    }
}

/// The name of the policy that a refusal or a warning of the server is from.
pub fn policy_in(text: &str) -> Option<&str> {
    text.split_once(POLICY)?.1.split('\'').next()
}

/// The pod and the claims that controllers would make. They lack the label that policies select.
fn offspring(object: &Value) -> Vec<Value> {
    let made = |kind: &str, template: &Value| {
        let annotations = &template["metadata"]["annotations"];
        let metadata =
            json!({"name": "made", "namespace": object["metadata"]["namespace"], "annotations": annotations});
        json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": template["spec"]})
    };
    let template = ["/spec/template", "/spec/jobTemplate/spec/template"]
        .iter()
        .find_map(|pointer| object.pointer(pointer));
    let volumes = template.unwrap_or(object)["spec"]["volumes"].as_array().into_iter().flatten();
    let ephemeral =
        volumes.map(|volume| &volume["ephemeral"]["volumeClaimTemplate"]).filter(|claim| claim.is_object());
    let claims = object["spec"]["volumeClaimTemplates"].as_array().into_iter().flatten();

    let mut pod = template.map(|template| made("Pod", template));
    // A StatefulSet gives its pods a volume for each claim template.
    if let Some(pod) = &mut pod {
        let mut volumes = pod["spec"]["volumes"].as_array().cloned().unwrap_or_default();
        let named = |claim: &Value| json!({"name": claim["metadata"]["name"], "persistentVolumeClaim": {"claimName": "made"}});
        volumes.extend(claims.clone().map(named));
        pod["spec"]["volumes"] = volumes.into();
    }
    pod.into_iter().chain(claims.chain(ephemeral).map(|claim| made("PersistentVolumeClaim", claim))).collect()
}
