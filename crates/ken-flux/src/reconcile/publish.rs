//! The reconcile of a KCLArtifact: fetch, render, pack, store, and tell Flux through an ExternalArtifact of its name.

use ken_object::json::{entries, text};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Attempt;
use crate::api::reason::{
    COMPILE_FAILED, OWNERSHIP_CONFLICT, PLAIN_SECRET, RECONCILIATION_FAILED, STORAGE_OPERATION_FAILED,
    SUCCEEDED,
};
use crate::api::{API_VERSION, Condition, FIELD_MANAGER, Kind, Status, timestamp};
use crate::cluster::{Error, Path, Write};
use crate::failure::{Failure, Halt, Retry, listing};
use crate::objects::Desired;
use crate::objects::prepare::place;
use crate::publish::{Storage, archive, plain};
use crate::runtime::{Input, Seen};
use crate::source::{self, Artifact};

const KIND: &str = "ExternalArtifact";
/// The metadata by which `flux trace` and notifications name the commit behind an artifact.
const ORIGIN_REVISION: &str = "org.opencontainers.image.revision";
const ORIGIN_SOURCE: &str = "org.opencontainers.image.source";

fn unreachable(error: &Error) -> Failure {
    Failure::request(RECONCILIATION_FAILED, "cannot read or write the ExternalArtifact", error)
}

fn disk(error: &std::io::Error) -> Failure {
    Failure::new(STORAGE_OPERATION_FAILED, format!("cannot write to --storage-path: {error}"))
        .retried(Retry::Soon)
}

impl Attempt<'_> {
    /// Reconciles a KCLArtifact, and returns the message for the Ready condition.
    pub(super) async fn publish(&mut self, storage: &Storage) -> Result<String, Halt> {
        let outcome = self.publish_revision(storage).await;
        if matches!(outcome, Err(Halt::Failed(_))) {
            self.check_last_good(storage).await?;
        }
        outcome
    }

    async fn publish_revision(&mut self, storage: &Storage) -> Result<String, Halt> {
        let run = self.run.clone();
        let source = Input::source_of(&run);
        let origin = self.artifact(&source).await?;
        self.begin(&origin.revision).await?;
        let program = self.program(&source, &origin).await?;
        let arguments = self.arguments().await?;
        let objects = place(self.render(&program, &arguments).await?, &run, &program.cluster).await?;
        refuse_plain_secrets(&objects)?;
        refuse_control_characters(&objects)?;

        let live = self.claim().await?;
        let archive =
            archive::pack(objects.iter().map(|object| &object.body)).map_err(|error| disk(&error))?;
        let digest = ken::digest(&archive);
        let path = Storage::path_of(&run.key(), &digest);
        storage.write(&path, &archive).await.map_err(|error| disk(&error))?;

        let before = &live["status"]["artifact"];
        let is_new = before["digest"] != digest;
        // Consumers go by the revision alone, so it follows the content, which arguments change too.
        let revision = format!("latest@{digest}");
        let artifact = json!({
            "digest": digest,
            "lastUpdateTime": if is_new { timestamp() } else { text(&before["lastUpdateTime"]).to_owned() },
            "metadata": origin_of(&origin),
            "path": path,
            "revision": revision,
            "size": archive.len(),
            "url": storage.url_of(&path),
        });
        self.set_status(&live, artifact, Ok(&format!("Stored the render of revision {}", origin.revision)))
            .await?;
        if is_new {
            storage.retire(&run.key(), text(&before["digest"]));
            self.tell_of_changes(&format!("{KIND}/{} has the revision {revision}", run.key())).await;
        }
        storage.collect_garbage(&run.key(), &path).map_err(|error| disk(&error))?;
        Ok(format!("Published revision {} as {revision}", origin.revision))
    }

    /// After a failure the last good artifact stays on offer, unless its file is lost.
    async fn check_last_good(&self, storage: &Storage) -> Result<(), Failure> {
        let Some(live) = self.external_artifact().await?.filter(|live| self.owns(live)) else {
            return Ok(());
        };
        let artifact = &live["status"]["artifact"];
        if artifact.is_null() || storage.read(text(&artifact["path"])).await.is_some() {
            return Ok(());
        }
        let message = "The file is lost or damaged, and the KCLArtifact cannot render it again";
        self.set_status(&live, Json::Null, Err(message)).await
    }

    /// Deletes the ExternalArtifact and the files of a KCLArtifact that is being deleted.
    pub(super) async fn withdraw(&self, storage: &Storage) -> Result<(), Failure> {
        if let Some(live) = self.external_artifact().await?.filter(|live| self.owns(live)) {
            self.controller
                .cluster
                .delete(&self.external_path()?, &live)
                .await
                .map_err(|error| unreachable(&error))?;
        }
        storage.remove(&self.run.key()).map_err(|error| disk(&error))
    }

    /// Returns the ExternalArtifact, creating it if needed. One that belongs to something else is never touched.
    async fn claim(&self) -> Result<Json, Failure> {
        let metadata = &self.run.metadata;
        let owner = json!({
            "apiVersion": API_VERSION,
            "kind": Kind::Artifact.name(),
            "name": metadata.name,
            "uid": metadata.uid,
            "controller": true,
        });
        match self.external_artifact().await? {
            Some(live) if !self.owns(&live) => {
                let message =
                    format!("{KIND}/{} belongs to something else: rename one of the two", self.run.key());
                return Err(Failure::new(OWNERSHIP_CONFLICT, message).retried(Retry::Dependency));
            }
            Some(live) if live["metadata"]["ownerReferences"][0] == owner => return Ok(live),
            _ => {}
        }
        let object = json!({
            "apiVersion": format!("{}/{}", source::GROUP, source::VERSION),
            "kind": KIND,
            "metadata": {
                "name": metadata.name,
                "labels": {"app.kubernetes.io/managed-by": "ken-flux"},
                "ownerReferences": [owner],
            },
            "spec": {"sourceRef": self.reference()},
        });
        let applied = self.controller.cluster.apply(&self.external_path()?, &object, Write::Real).await;
        applied.map_err(|error| unreachable(&error))
    }

    /// Writes only if something differs. `verdict` is the message of the Ready condition.
    async fn set_status(
        &self,
        live: &Json,
        artifact: Json,
        verdict: Result<&str, &str>,
    ) -> Result<(), Failure> {
        let before = Status::deserialize(&live["status"]).unwrap_or_default();
        let mut status = before.clone();
        let (Ok(message) | Err(message)) = verdict;
        let why = if verdict.is_ok() { SUCCEEDED } else { STORAGE_OPERATION_FAILED };
        let generation = live["metadata"]["generation"].as_i64().unwrap_or_default();
        status.set(Condition::READY, Some(verdict.is_ok()), why, message, generation);
        if status == before && live["status"]["artifact"] == artifact {
            return Ok(());
        }
        let mut patch = json!({"status": {"artifact": artifact, "conditions": status.conditions}});
        // A merge patch removes only the keys that it names.
        if let Some(metadata) = patch.pointer_mut("/status/artifact/metadata").and_then(Json::as_object_mut) {
            for (key, _) in entries(&live["status"]["artifact"]["metadata"]) {
                metadata.entry(key).or_insert(Json::Null);
            }
        }
        let written =
            self.controller.cluster.merge(&self.external_path()?.status(), &patch, FIELD_MANAGER).await;
        let written = written.map_err(|error| unreachable(&error))?;
        self.note_version(Some(&written));
        Ok(())
    }

    async fn external_artifact(&self) -> Result<Option<Json>, Failure> {
        let live =
            self.controller.cluster.get(&self.external_path()?).await.map_err(|error| unreachable(&error))?;
        self.note_version(live.as_ref());
        Ok(live)
    }

    /// Arranges for the run to be woken if someone else changes or deletes its ExternalArtifact.
    fn note_version(&self, live: Option<&Json>) {
        let seen = live.map_or(Seen::Absent, |live| Seen::Version(Artifact::version_in(live)));
        self.controller.runs.record(&self.run.key(), &Input::published_by(&self.run), seen);
    }

    fn external_path(&self) -> Result<Path, Failure> {
        Path::new(source::GROUP, source::VERSION, "externalartifacts", &self.run.key())
            .map_err(|error| unreachable(&error))
    }

    fn reference(&self) -> Json {
        let key = self.run.key();
        json!({"apiVersion": API_VERSION, "kind": Kind::Artifact.name(), "name": key.name, "namespace": key.namespace})
    }

    fn owns(&self, live: &Json) -> bool {
        live["spec"]["sourceRef"] == self.reference()
    }
}

/// The commit that an artifact was rendered from. A source that was itself made from one passes it on.
fn origin_of(source: &Artifact) -> Json {
    let revision = source.metadata.get(ORIGIN_REVISION).unwrap_or(&source.revision);
    let mut metadata = json!({ORIGIN_REVISION: revision});
    if let Some(address) = source.metadata.get(ORIGIN_SOURCE) {
        metadata[ORIGIN_SOURCE] = address.as_str().into();
    }
    metadata
}

/// kustomize turns U+0085 into a space, and fails on its neighbours.
fn refuse_control_characters(objects: &[Desired]) -> Result<(), Failure> {
    let is_lost = |character: char| ('\u{7f}'..='\u{9f}').contains(&character);
    let Some(object) = objects.iter().find(|object| object.body.to_string().contains(is_lost)) else {
        return Ok(());
    };
    let why = "has a control character from U+007F to U+009F, which kustomize would lose: use `binaryData`";
    Err(Failure::new(COMPILE_FAILED, format!("{} {why}", object.target)))
}

fn refuse_plain_secrets(objects: &[Desired]) -> Result<(), Failure> {
    let of_object = |Desired { target, body, .. }: &Desired| {
        let fields = plain::secret_values(body);
        (!fields.is_empty()).then(|| format!("{target}: {}", fields.join(", ")))
    };
    let found: Vec<_> = objects.iter().filter_map(of_object).collect();
    if found.is_empty() {
        return Ok(());
    }
    let message = format!(
        "Artifacts are served without authentication, so these values of Secrets cannot be published. Encrypt them \
         with SOPS, or write `${{NAME}}` for the Kustomization to fill in:\n{}",
        listing(&found)
    );
    Err(Failure::new(PLAIN_SECRET, message))
}
