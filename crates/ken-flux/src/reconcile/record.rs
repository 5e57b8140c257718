//! Reads a run, and writes its status and finalizer only when they change.

use ken_object::Secrets;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::api::reason::{HEALTH_CHECK_FAILED, PROGRESSING, RECONCILIATION_FAILED};
use crate::api::{FINALIZER, GROUP, Key, Kind, Run, STATUS_MANAGER, Status, VERSION};
use crate::cluster::{Cluster, Error, Path};
use crate::failure::{Failure, Retry};

/// How often a write is tried while others keep changing the run.
const ATTEMPTS: usize = 8;

/// A run's status during a reconcile, and the means to save it.
pub struct Record<'a> {
    cluster: &'a Cluster,
    path: Path,
    /// The run as the server last returned it.
    stored: Run,
    /// The status that the next save writes.
    pub status: Status,
    /// The values that were decrypted in this reconcile, if it has got so far.
    pub decrypted: Option<Secrets>,
}

fn failed(error: &Error) -> Failure {
    Failure::request(RECONCILIATION_FAILED, "cannot read or write the run", error)
}

fn path_of(kind: Kind, key: &Key) -> Result<Path, Error> {
    Path::new(GROUP, VERSION, kind.plural(), key)
}

fn parse(object: &Json) -> Result<Run, Failure> {
    Run::deserialize(object)
        .map_err(|error| Failure::new(RECONCILIATION_FAILED, format!("this is no KCLRun: {error}")))
}

impl<'a> Record<'a> {
    /// Reads the run `key` from the server. Returns `None` if it is gone.
    pub async fn read(
        cluster: &'a Cluster,
        kind: Kind,
        key: &Key,
    ) -> Result<Option<(Run, Record<'a>)>, Failure> {
        let path = path_of(kind, key).map_err(|error| failed(&error))?;
        let Some(object) = cluster.get(&path).await.map_err(|error| failed(&error))? else { return Ok(None) };
        let run = parse(&object)?;
        Ok(Some((
            run.clone(),
            Record { cluster, path, status: run.status.clone(), stored: run, decrypted: None },
        )))
    }

    /// Masks decrypted values in a message about health, which quotes the status of objects and so may repeat them.
    pub fn masked(&self, reason: &str, message: &str) -> String {
        match &self.decrypted {
            Some(secrets) if [HEALTH_CHECK_FAILED, PROGRESSING].contains(&reason) => {
                secrets.scrub_words(message)
            }
            _ => message.to_owned(),
        }
    }

    /// Writes the status if it has changed.
    pub async fn save(&mut self) -> Result<(), Failure> {
        let mut conditions = std::mem::take(&mut self.status.conditions);
        for condition in &mut conditions {
            condition.message = self.masked(&condition.reason, &condition.message);
        }
        self.status.conditions = conditions;
        // flux-kcl-controller wrote no digest, and a take-over writes nothing just to add it.
        let but_for_digest = Status { last_attempted_revision_digest: None, ..self.status.clone() };
        let stored = &self.stored.status;
        if self.status == *stored || stored.is_ready() && but_for_digest == *stored {
            return Ok(());
        }
        let patch = json!({"status": self.status});
        self.write(&self.path.status(), |_| patch.clone()).await
    }

    /// Adds or removes the controller's finalizer.
    pub async fn set_finalizer(&mut self, is_wanted: bool) -> Result<(), Failure> {
        if self.stored.metadata.finalizers.iter().any(|name| name == FINALIZER) == is_wanted {
            return Ok(());
        }
        let patch = |run: &Run| {
            let others = run.metadata.finalizers.iter().map(String::as_str).filter(|name| *name != FINALIZER);
            json!({"metadata": {"finalizers": others.chain(is_wanted.then_some(FINALIZER)).collect::<Vec<_>>()}})
        };
        self.write(&self.path.clone(), patch).await
    }

    /// Patches the run, and retries after a concurrent edit of the spec. It fails if someone else wrote the status,
    /// because overwriting that inventory could orphan objects.
    async fn write(&mut self, path: &Path, patch_for: impl Fn(&Run) -> Json) -> Result<(), Failure> {
        for _ in 0..ATTEMPTS {
            let mut patch = patch_for(&self.stored);
            patch["metadata"]["resourceVersion"] = self.stored.metadata.resource_version.as_str().into();
            match self.cluster.merge(path, &patch, STATUS_MANAGER).await {
                Ok(object) => return parse(&object).map(|run| self.stored = run),
                Err(error) if error.is_conflict() => {}
                Err(error) => return Err(failed(&error)),
            }
            let Some(object) = self.cluster.get(&self.path).await.map_err(|error| failed(&error))? else {
                break;
            };
            let now = parse(&object)?;
            if now.metadata.uid != self.stored.metadata.uid || now.status != self.stored.status {
                break;
            }
            self.stored = now;
        }
        Err(Failure::new(RECONCILIATION_FAILED, "another writer changed the KCLRun's status")
            .retried(Retry::Soon))
    }
}
