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

pub struct Record<'a> {
    cluster: &'a Cluster,
    path: Path,
    /// As the server last gave it.
    stored: Run,
    /// As it is to be.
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

    /// A message about health quotes the status of objects, which may repeat what was decrypted into them.
    pub fn masked(&self, reason: &str, message: &str) -> String {
        let secrets =
            self.decrypted.as_ref().filter(|_| [HEALTH_CHECK_FAILED, PROGRESSING].contains(&reason));
        secrets.map_or_else(|| message.to_owned(), |secrets| secrets.scrub_words(message))
    }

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

    pub async fn set_finalizer(&mut self, is_wanted: bool) -> Result<(), Failure> {
        if self.stored.metadata.finalizers.iter().any(|it| it == FINALIZER) == is_wanted {
            return Ok(());
        }
        let patch = |run: &Run| {
            let others = run.metadata.finalizers.iter().map(String::as_str).filter(|it| *it != FINALIZER);
            json!({"metadata": {"finalizers": others.chain(is_wanted.then_some(FINALIZER)).collect::<Vec<_>>()}})
        };
        self.write(&self.path.clone(), patch).await
    }

    /// An edit of the spec meanwhile is no obstacle. A status written by another is: overwriting its
    /// inventory could orphan objects.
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
