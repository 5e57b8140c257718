//! Brings the cluster to what the run's source renders: fetch, render, roll out, guard, apply, prune, check health.

use ken_object::flux::KCL;
use serde_json::Value as Json;

use super::Attempt;
use crate::api::{Condition, Target, reason};
use crate::failure::{Failure, Halt};
use crate::objects::Desired;
use crate::objects::expressions::Expressions;
use crate::objects::health::Rules;
use crate::objects::prepare::prepare;
use crate::runtime::Input;
use crate::secrecy::Arguments;
use crate::source::Program;

/// What the source's present revision renders.
pub(super) struct Wanted {
    pub revision: String,
    pub objects: Vec<Desired>,
    pub program: Program,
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
    /// Gives the message for the Ready condition.
    pub(super) async fn converge(&mut self) -> Result<String, Halt> {
        let run = self.run.clone();
        let mut wanted = self.render_source().await;
        match &run.spec.rollout {
            // Boxed, so that other runs do not pay for its size.
            Some(rollout) => wanted = Box::pin(self.roll_out(rollout, wanted)).await,
            None => self.forget_rollout().await?,
        }
        let wanted = wanted?;
        let rules =
            Rules { expressions: Expressions::compile(&run.spec.health_check_exprs)?, ..Rules::default() };
        let cluster = &wanted.program.cluster;

        let desired = wanted.targets();
        let stale = self.guard(cluster, &desired, &wanted.revision).await?;
        let uids = self.apply(cluster, &wanted.objects, Some(&wanted)).await?;
        self.keep_first_render(&wanted).await?;
        let Wanted { revision, objects, .. } = wanted;
        let applied =
            objects.into_iter().filter(|it| !KCL.leaves_alone(&it.body)).map(|it| it.target).collect();
        self.controller.runs.mark_served(&run.key(), self.turn.count);

        let in_use = self.prune(cluster, &desired, &uids, &stale).await?;
        self.check_health(cluster, &rules, applied).await?;
        let notes = in_use.iter().map(|it| format!("\n{it} is kept while it holds objects of this run"));
        Ok(format!("Applied revision: {revision}{}", notes.collect::<String>()))
    }

    async fn render_source(&mut self) -> Result<Wanted, Halt> {
        let (controller, run) = (self.controller, self.run.clone());
        let source = Input::source_of(&run);
        let artifact = self.artifact(&source).await?;
        self.check_dependencies(&source, &artifact).await?;
        let revision = artifact.revision.as_str();
        self.begin(revision).await?;

        let files = controller.artifacts.fetch(&source, &artifact, run.spec.timeout(), self.turn).await?;
        self.memory.artifact = Some(files.clone());
        let (arguments, cluster) = (self.arguments().await?, self.tenant().await?);
        let minor_release = cluster.minor_release().await.map_err(|error| {
            Failure::request(reason::RECONCILIATION_FAILED, "cannot read the cluster's version", &error)
        })?;
        let program = Program {
            renderer: controller.renderer.clone(),
            run: run.clone(),
            files,
            cluster: cluster.clone(),
            minor_release,
        };
        let rendered = program.render(&arguments).await;
        self.record.status.last_attempted_revision_digest =
            rendered.as_ref().ok().map(|it| it.digest.clone());
        self.note_warnings(rendered.as_ref().map_or("", |rendered| &rendered.warnings)).await;
        let objects = prepare(rendered?.objects, &run, &cluster).await?;
        Ok(Wanted { revision: artifact.revision, objects, program, arguments })
    }

    /// Says that work has begun, if it is on something new. A routine check or a retry leaves the status be.
    async fn begin(&mut self, revision: &str) -> Result<(), Failure> {
        let (status, generation) = (&mut self.record.status, self.run.metadata.generation);
        let is_known = status.last_attempted_revision.as_deref() == Some(revision)
            && status.condition(Condition::READY).is_some_and(|it| it.observed_generation == generation);
        if is_known {
            return Ok(());
        }
        status.last_attempted_revision = Some(revision.to_owned());
        status.last_attempted_revision_digest = None;
        status.mark_progressing(&format!("Rendering revision {revision}"), generation);
        self.record.save().await
    }
}
