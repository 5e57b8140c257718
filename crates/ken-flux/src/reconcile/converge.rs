//! Brings the cluster to what the run's source renders: fetch, render, roll out, guard, apply, prune, check health.

use ken_object::flux::KCL;
use serde_json::Value as Json;

use super::Attempt;
use super::ownership::Rivals;
use crate::api::{Condition, Target};
use crate::failure::{Failure, Halt};
use crate::objects::Desired;
use crate::objects::expressions::Expressions;
use crate::objects::health::Rules;
use crate::objects::prepare::prepare;
use crate::runtime::Input;
use crate::secrecy::Arguments;
use crate::source::RunProgram;

/// What the source's present revision renders.
pub(super) struct Wanted {
    pub revision: String,
    pub objects: Vec<Desired>,
    pub program: RunProgram,
    pub arguments: Arguments,
}

impl Wanted {
    pub fn bodies(&self) -> impl Iterator<Item = &Json> {
        self.objects.iter().map(|object| &object.body)
    }

    pub fn targets(&self) -> Vec<Target> {
        self.objects.iter().map(|object| object.target.clone()).collect()
    }
}

impl Attempt<'_> {
    /// Reconciles a KCLRun, and returns the message for the Ready condition.
    pub(super) async fn converge(&mut self) -> Result<String, Halt> {
        let run = self.run.clone();
        let mut wanted = self.render_source().await;
        match &run.spec.rollout {
            // Boxed, so that other runs do not pay for its size.
            Some(rollout) => wanted = Box::pin(self.roll_out(rollout, wanted)).await,
            None => self.forget_rollout().await?,
        }
        let wanted = wanted?;
        // Forget conflicts over the last good render, and facts about other runs that may be as old as the last step.
        self.rivals = Rivals::default();
        let rules =
            Rules { expressions: Expressions::compile(&run.spec.health_check_exprs)?, ..Rules::default() };
        let cluster = &wanted.program.cluster;

        let desired = wanted.targets();
        let stale = self.guard(cluster, &desired, &wanted.revision).await?;
        let uids = self.apply(cluster, &wanted.objects, Some(&wanted)).await?;
        self.keep_first_render(&wanted).await?;
        let Wanted { revision, objects, .. } = wanted;
        let applied = objects
            .into_iter()
            .filter(|object| !KCL.leaves_alone(&object.body))
            .map(|object| object.target)
            .collect();
        self.controller.runs.mark_served(&run.key(), self.task.wakeups);

        let kept = self.prune(cluster, &desired, &uids, &stale).await?;
        self.check_health(cluster, &rules, applied).await?;
        let notes = kept.iter().map(|kept| format!("\n{kept}"));
        Ok(format!("Applied revision: {revision}{}", notes.collect::<String>()))
    }

    async fn render_source(&mut self) -> Result<Wanted, Halt> {
        let run = self.run.clone();
        let source = Input::source_of(&run);
        let artifact = self.artifact(&source).await?;
        self.check_dependencies(&source, &artifact).await?;
        let revision = artifact.revision.as_str();
        self.begin(revision).await?;

        let program = self.program(&source, &artifact).await?;
        let arguments = self.arguments().await?;
        let objects = prepare(self.render(&program, &arguments).await?, &run, &program.cluster).await?;
        Ok(Wanted { revision: artifact.revision, objects, program, arguments })
    }

    /// Marks the run as progressing if the revision or the spec is new. A routine check or a retry changes nothing.
    pub(super) async fn begin(&mut self, revision: &str) -> Result<(), Failure> {
        let status = &mut self.record.status;
        let generation = self.run.metadata.generation;
        let is_known = status.last_attempted_revision.as_deref() == Some(revision)
            && status
                .condition(Condition::READY)
                .is_some_and(|ready| ready.observed_generation == generation);
        if is_known {
            return Ok(());
        }
        status.last_attempted_revision = Some(revision.to_owned());
        status.last_attempted_revision_digest = None;
        status.mark_progressing(&format!("Rendering revision {revision}"), generation);
        self.record.save().await
    }
}
