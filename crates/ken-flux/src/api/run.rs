//! A KCLRun as it is read. `deploy/crd.yaml` describes each field.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use ken_host::kclrun::Config;
use serde::Deserialize;

use super::{REQUESTED_AT, Status, rollout};

/// The namespace and name of an object.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Key {
        Key { namespace: namespace.to_owned(), name: name.to_owned() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace, self.name)
    }
}

/// A KCLRun or a KCLArtifact, with the fields that the controller reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Run {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

/// The part of a run's `metadata` that the controller reads.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub deletion_timestamp: Option<String>,
    pub annotations: BTreeMap<String, String>,
    pub finalizers: Vec<String>,
}

/// A run's `spec`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub arguments_references: Vec<ArgumentsReference>,
    pub common_metadata: CommonMetadata,
    pub config: Config,
    pub decryption: Option<Decryption>,
    pub depends_on: Vec<Reference>,
    pub force: bool,
    pub health_check_exprs: Vec<HealthCheckExprs>,
    pub health_checks: Vec<Reference>,
    pub interval: String,
    pub kube_config: Option<KubeConfig>,
    pub path: String,
    pub persistent_client: Option<bool>,
    pub policies: Vec<String>,
    pub prune: bool,
    pub retry_interval: Option<String>,
    pub rollout: Option<Box<rollout::Spec>>,
    pub service_account_name: Option<String>,
    pub source_ref: Reference,
    pub suspend: bool,
    pub target_namespace: Option<String>,
    pub timeout: Option<String>,
    pub wait: bool,
}

/// A ConfigMap or Secret whose keys become the program's arguments.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct ArgumentsReference {
    pub kind: String,
    pub name: String,
    pub optional: bool,
}

/// Labels and annotations that are added to every rendered object.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct CommonMetadata {
    pub annotations: BTreeMap<String, String>,
    pub labels: BTreeMap<String, String>,
}

/// A reference to a source, a dependency or the subject of a health check.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reference {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: String,
}

/// CEL expressions that say how healthy the objects of a kind are.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HealthCheckExprs {
    pub api_version: String,
    pub kind: String,
    pub current: String,
    pub in_progress: String,
    pub failed: String,
}

/// Where to find the kubeconfig of a remote cluster.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KubeConfig {
    pub secret_ref: SecretKey,
}

/// Where to find the keys for decryption. The CRD allows only the provider `sops`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Decryption {
    pub secret_ref: Option<SecretKey>,
}

/// A Secret in the run's namespace, and optionally one of its keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SecretKey {
    pub name: String,
    pub key: String,
}

const SHORTEST_TIMEOUT: Duration = Duration::from_secs(30);
/// Stands in for a duration that is zero or too long to count.
const NEVER: Duration = Duration::from_secs(365 * 24 * 3600);

impl Run {
    pub fn key(&self) -> Key {
        Key::new(&self.metadata.namespace, &self.metadata.name)
    }

    /// The object that `reference` names. The namespace defaults to that of this run.
    pub fn key_of(&self, reference: &Reference) -> Key {
        let namespace = Some(&reference.namespace).filter(|namespace| !namespace.is_empty());
        Key::new(namespace.unwrap_or(&self.metadata.namespace), &reference.name)
    }

    pub fn annotation(&self, name: &str) -> Option<&str> {
        self.metadata.annotations.get(name).map(String::as_str)
    }

    /// The value of the annotation by which `flux reconcile` asks for a reconcile.
    pub fn requested_at(&self) -> Option<&str> {
        self.annotation(REQUESTED_AT)
    }

    /// The namespace of the objects that name none.
    pub fn target_namespace(&self) -> &str {
        self.spec.target_namespace.as_deref().unwrap_or(&self.metadata.namespace)
    }

    /// A summary that changes whenever the runs that depend on this one need to check it again.
    pub fn progress(&self) -> String {
        format!("{} {:?}", self.is_ready(), self.status.last_applied_revision)
    }

    /// Whether the run is Ready for its current generation.
    pub fn is_ready(&self) -> bool {
        self.status.is_ready() && self.status.observed_generation == Some(self.metadata.generation)
    }
}

impl Spec {
    /// The time between reconciles.
    pub fn interval(&self) -> Duration {
        period(&self.interval)
    }

    /// The time until a failed reconcile is repeated. It defaults to the interval.
    pub fn retry_interval(&self) -> Duration {
        self.retry_interval.as_deref().map_or_else(|| self.interval(), period)
    }

    /// The limit on each wait of a reconcile. It defaults to 30 seconds less than the interval, and is at least 30.
    pub fn timeout(&self) -> Duration {
        let read = |text: &str| parse_duration(text).unwrap_or(NEVER).min(NEVER);
        let usual = || read(&self.interval).saturating_sub(SHORTEST_TIMEOUT);
        self.timeout.as_deref().map_or_else(usual, read).max(SHORTEST_TIMEOUT)
    }
}

fn period(text: &str) -> Duration {
    parse_duration(text).ok().filter(|duration| !duration.is_zero()).unwrap_or(NEVER).min(NEVER)
}

/// Reads a duration as Go writes it.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    match text.parse::<kube::core::Duration>() {
        Ok(duration) if duration.is_negative() => Err("a duration cannot be negative".to_owned()),
        Ok(duration) => Ok(duration.into()),
        Err(error) => Err(format!("{error}; write it as in 30s or 1h30m")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timeout_follows_the_interval_and_has_a_floor() {
        let timeout = |interval: &str, timeout: Option<&str>| {
            let spec =
                Spec { interval: interval.into(), timeout: timeout.map(Into::into), ..Spec::default() };
            spec.timeout().as_secs()
        };
        assert_eq!([timeout("10m", None), timeout("5s", None), timeout("0s", None)], [570, 30, 30]);
        assert_eq!([timeout("10m", Some("1.5m")), timeout("10m", Some("1s"))], [90, 30]);
    }

    #[test]
    fn no_interval_spins_or_overflows() {
        assert_eq!(period("1h30m500ms"), Duration::from_millis(5_400_500));
        for endless in ["0s", "", "99999999999999999999999999h", "2000000h"] {
            assert_eq!(period(endless), NEVER, "{endless}");
        }
    }
}
