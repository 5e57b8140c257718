//! Keeps the renders that a roll-out moves between, so that they outlive their artifacts and the controller.
//!
//! A render is gzipped JSON, cut into immutable Secrets in the controller's own namespace. Tenants can neither read
//! nor write there. Each name has the run's uid in it, so no status can lead to the render of another run.

use std::collections::BTreeSet;
use std::io::BufWriter;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use ken_object::json::{annotation, label, name, text};
use ken_review::rollout::Step;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tracing::warn;

use crate::api::reason::RECONCILIATION_FAILED;
use crate::api::rollout::Stored;
use crate::api::{GROUP, Key, Run, VERSION};
use crate::cluster::{self, Path, Write};
use crate::failure::{Failure, Retry};
use crate::runtime::{Controller, random};
use crate::secrecy::terse;

/// The type of the Secrets, which has the version of their format.
const TYPE: &str = "krm.kcl.dev.fluxcd/render.v1";
/// The label with the uid of the run.
const RUN_UID: &str = "krm.kcl.dev.fluxcd/render-of";
/// The annotation with the run's namespace and name.
const RUN: &str = "krm.kcl.dev.fluxcd/run";
/// A Secret holds 1 MiB at most.
const PART_SIZE: usize = 768 << 10;
const SWEEP_INTERVAL: Duration = Duration::from_secs(3600);

/// A stored render. One that was never rolled out has only objects.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Render {
    /// The objects, ready to apply.
    pub objects: Vec<Json>,
    /// The steps that lead here from the last good render.
    pub steps: Vec<Step>,
    /// The inventory ids of the objects that were not in the cluster before. A rollback deletes only these.
    pub created: BTreeSet<String>,
    /// The objects that were there and are not in the last good render, as they were. A rollback applies these too.
    pub adopted: Vec<Json>,
}

/// The stored renders of one run.
pub struct Store<'a> {
    pub controller: &'a Controller,
    pub run: &'a Run,
}

impl Store<'_> {
    /// Stores `render`. Garbage collection may delete it until a status names it.
    pub async fn save(&self, revision: &str, render: &Render) -> Result<Stored, Failure> {
        let packed = pack(render).map_err(|error| {
            Failure::new(RECONCILIATION_FAILED, format!("cannot pack the render: {error}"))
        })?;
        let parts = packed.chunks(PART_SIZE);
        let stored =
            Stored { revision: revision.to_owned(), id: format!("{:016x}", random()), parts: parts.len() };
        for (index, part) in parts.enumerate() {
            let name = self.name_of(&stored, index);
            let metadata = json!({
                "name": name,
                "labels": {RUN_UID: self.run.metadata.uid},
                "annotations": {RUN: self.run.key().to_string()},
            });
            let secret = json!({
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": metadata,
                "type": TYPE,
                "immutable": true,
                "data": {"part": BASE64.encode(part)},
            });
            let controller = self.controller;
            let create =
                async { controller.cluster.create(&path(controller, &name)?, &secret, Write::Real).await };
            create.await.map_err(|error| self.failure("store", &error))?;
        }
        Ok(stored)
    }

    /// Loads a render. Returns `None` if `stored` is `None`, or if any part of the render is gone.
    pub async fn load(&self, stored: Option<&Stored>) -> Result<Option<Render>, Failure> {
        let Some(stored) = stored else { return Ok(None) };
        let unreadable = |why: &str| {
            let Store { controller, run } = self;
            let message = format!(
                "the stored render of {} {why}. To start from what the cluster has:\n\
                 kubectl delete secrets -n {} -l {RUN_UID}={}",
                stored.revision, controller.namespace, run.metadata.uid
            );
            Failure::new(RECONCILIATION_FAILED, message)
        };
        let mut packed = Vec::new();
        for index in 0..stored.parts.max(1) {
            let name = self.name_of(stored, index);
            let secret = async { self.controller.cluster.get(&path(self.controller, &name)?).await }.await;
            let Some(secret) = secret.map_err(|error| self.failure("read", &error))? else { return Ok(None) };
            if secret["type"] != TYPE {
                return Err(unreadable("has a format that this version of ken-flux does not know"));
            }
            packed.extend(BASE64.decode(text(&secret["data"]["part"])).unwrap_or_default());
        }
        // A parser's error can quote a value.
        unpack(&packed).map(Some).ok_or_else(|| unreadable("is damaged"))
    }

    /// Deletes all renders of the run except `kept`.
    pub async fn keep_only(&self, kept: &[Stored]) -> Result<(), Failure> {
        let is_kept = |secret: &Json| kept.iter().any(|stored| name(secret).starts_with(&self.stem(stored)));
        let delete = async {
            let selector = format!("{RUN_UID}={}", self.run.metadata.uid);
            for secret in list(self.controller, &selector).await?.iter().filter(|secret| !is_kept(secret)) {
                self.controller.cluster.delete(&path(self.controller, name(secret))?, secret).await?;
            }
            Ok(())
        };
        delete.await.map_err(|error| self.failure("delete", &error))
    }

    fn stem(&self, stored: &Stored) -> String {
        format!("ken-render-{}-{}-", self.run.metadata.uid, stored.id)
    }

    fn name_of(&self, stored: &Stored, part: usize) -> String {
        format!("{}{part}", self.stem(stored))
    }

    fn failure(&self, verb: &str, error: &cluster::Error) -> Failure {
        let namespace = &self.controller.namespace;
        let message = format!("cannot {verb} a render in the namespace {namespace}: {}", terse(error));
        Failure::new(RECONCILIATION_FAILED, message).retried(Retry::Soon)
    }
}

fn pack(render: &Render) -> std::io::Result<Vec<u8>> {
    let mut writer = BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
    serde_json::to_writer(&mut writer, render)?;
    writer.into_inner()?.finish()
}

fn unpack(packed: &[u8]) -> Option<Render> {
    let render: Render = serde_json::from_str(&std::io::read_to_string(GzDecoder::new(packed)).ok()?).ok()?;
    let is_whole =
        |step: &Step| step.applied().chain(step.unchanged.clone()).all(|index| index < render.objects.len());
    render.steps.iter().all(is_whole).then_some(render)
}

fn path(controller: &Controller, name: &str) -> cluster::Result<Path> {
    Path::core("secrets", &Key::new(&controller.namespace, name))
}

async fn list(controller: &Controller, selector: &str) -> cluster::Result<Vec<Json>> {
    controller.cluster.list_labelled("secrets", &controller.namespace, selector).await
}

/// Deletes the renders that their run could not, as when its finalizer was removed by hand.
pub async fn sweep_for_ever(controller: Arc<Controller>) {
    loop {
        // Without the right to list Secrets, none was stored.
        if let Err(error) = sweep(&controller).await
            && error.code() != Some(403)
        {
            warn!("cannot delete the stored renders of deleted runs: {error}");
        }
        tokio::time::sleep(SWEEP_INTERVAL).await;
    }
}

async fn sweep(controller: &Controller) -> cluster::Result<()> {
    for secret in list(controller, RUN_UID).await? {
        let Some((namespace, run)) = annotation(&secret, RUN).split_once('/') else { continue };
        let Ok(run) = Path::new(GROUP, VERSION, "kclruns", &Key::new(namespace, run)) else { continue };
        let is_user = |run: Json| {
            run["metadata"]["uid"] == label(&secret, RUN_UID)
                && (run["spec"]["rollout"].is_object() || run["status"]["rollout"].is_object())
        };
        // A run that cannot be read may be that of another controller.
        if controller.cluster.get(&run).await.is_ok_and(|run| !run.is_some_and(is_user)) {
            controller.cluster.delete(&path(controller, name(&secret))?, &secret).await?;
        }
    }
    Ok(())
}
