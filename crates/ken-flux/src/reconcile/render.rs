//! From a source to a run's objects, and what the render has to tell its owner.

use ken::notice::{Notice, Topic};
use ken_object::flux::OWN_CONDITIONS;
use serde_json::Value as Json;

use super::Attempt;
use crate::api::{Condition, reason};
use crate::failure::{Failure, Halt, status_message};
use crate::runtime::{Input, Severity};
use crate::secrecy::Arguments;
use crate::source::{Artifact, RunProgram};

/// The most events, and the most conditions, that a program may report.
const MOST_NOTICES: usize = 20;
/// The limit in characters. All conditions go into one object, beside the inventory.
const LONGEST_NOTICE: usize = 2000;

impl Attempt<'_> {
    /// Downloads the artifact, and finds the cluster that the objects are for.
    pub(super) async fn program(&mut self, source: &Input, artifact: &Artifact) -> Result<RunProgram, Halt> {
        let controller = self.controller;
        let files = controller.artifacts.fetch(source, artifact, self.run.spec.timeout(), self.task).await?;
        self.memory.artifact = Some(files.clone());
        let cluster = self.tenant().await?;
        let minor_release = cluster.minor_release().await.map_err(|error| {
            Failure::request(reason::RECONCILIATION_FAILED, "cannot read the cluster's version", &error)
        })?;
        Ok(RunProgram {
            renderer: controller.renderer.clone(),
            run: self.run.clone(),
            files,
            cluster,
            minor_release,
            slot: self.task.slot(),
        })
    }

    /// The objects, decrypted if the run asks for that. The digest, warnings and conditions go into the status.
    pub(super) async fn render(
        &mut self,
        program: &RunProgram,
        arguments: &Arguments,
    ) -> Result<Vec<Json>, Failure> {
        let rendered = program.render(arguments).await;
        self.record.status.last_attempted_revision_digest =
            rendered.as_ref().ok().map(|rendered| rendered.digest.clone());
        self.note_warnings(rendered.as_ref().map_or("", |rendered| &rendered.warnings)).await;
        let rendered = rendered?;
        self.set_conditions(&rendered.notices);
        self.tell_events(&rendered.notices).await;
        self.decrypt(program, rendered.objects).await
    }

    /// Keeps the render's warnings in the status. An Event tells of them once for each revision and wording.
    async fn note_warnings(&mut self, warnings: &str) {
        let status = &mut self.record.status;
        if warnings.is_empty() {
            status.remove(Condition::WARNED);
            return;
        }
        let message = status_message(warnings);
        let before = &self.run.status;
        let is_repeat = before.condition(Condition::WARNED).is_some_and(|known| known.message == message)
            && before.last_attempted_revision == status.last_attempted_revision;
        status.set(
            Condition::WARNED,
            Some(true),
            reason::COMPILE_WARNED,
            &message,
            self.run.metadata.generation,
        );
        if !is_repeat {
            self.tell(Severity::Warning, reason::COMPILE_WARNED, &message).await;
        }
    }

    /// The program's conditions take the place of those of its last render.
    fn set_conditions(&mut self, notices: &[Notice]) {
        let status = &mut self.record.status;
        let conditions = notices.iter().filter(|notice| notice.condition_type().is_some());
        let conditions: Vec<_> = conditions.take(MOST_NOTICES).collect();
        status.conditions.retain(|Condition { kind, .. }| {
            OWN_CONDITIONS.contains(&kind.as_str())
                || conditions.iter().any(|notice| notice.condition_type() == Some(kind))
        });
        for notice in conditions {
            if let Topic::Condition { name, holds, .. } = &notice.topic {
                status.set(
                    name,
                    *holds,
                    reason_of(notice),
                    &message_of(notice),
                    self.run.metadata.generation,
                );
            }
        }
    }

    /// Reports the program's events once for each revision, and again if they change.
    async fn tell_events(&mut self, notices: &[Notice]) {
        let events: Vec<_> = notices.iter().filter(|notice| notice.condition_type().is_none()).collect();
        let before = &self.run.status;
        let now = &self.record.status;
        let hash = self.controller.peers.hash((&events, &now.last_attempted_revision));
        // After a restart, only the status shows whether this render's events were reported.
        let is_repeat = match self.memory.events.replace(hash) {
            Some(reported) => reported == hash,
            None => {
                before.last_attempted_revision == now.last_attempted_revision
                    && before.last_attempted_revision_digest == now.last_attempted_revision_digest
            }
        };
        if is_repeat {
            return;
        }
        for event in events.iter().take(MOST_NOTICES) {
            let severity = if event.topic == Topic::Warning { Severity::Warning } else { Severity::Info };
            self.tell(severity, reason_of(event), &message_of(event)).await;
        }
        if events.len() > MOST_NOTICES {
            let message = format!(
                "the program has {} more events: `ken render` shows all",
                events.len() - MOST_NOTICES
            );
            self.tell(Severity::Warning, reason::REPORTED, &message).await;
        }
    }
}

/// The reason of a program's notice. It may not be `ReconciliationSucceeded`, which sets the status of a commit.
fn reason_of(notice: &Notice) -> &str {
    let own = notice.reason.as_deref().filter(|own| *own != reason::RECONCILIATION_SUCCEEDED);
    own.unwrap_or(reason::REPORTED)
}

fn message_of(notice: &Notice) -> String {
    status_message(&format!("{:.LONGEST_NOTICE$}", notice.message.as_deref().unwrap_or_default()))
}
