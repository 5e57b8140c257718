//! The work that a worker does once, and what comes of it.

use ken::policy::Policies;
use ken::{Limits, Options, Project, SourceMap};
use ken_krm::function::{Job, NamedProgram};
use ken_source::SourceFile;
use serde::{Deserialize, Serialize};

use super::{PackedFaults, PackedObjects, PackedSchemas};

/// One evaluation of the host's program.
#[derive(Serialize, Deserialize)]
pub struct Render {
    pub options: Options,
    pub product: Product,
    pub schemas: PackedSchemas,
}

/// What a [`Render`] is to give.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Product {
    /// The text of [`ken::run`].
    Data,
    /// The text of [`ken::render`].
    Manifests,
    /// The text of [`ken::render_annotated`].
    Annotated,
    /// The text and the objects of [`ken::render_objects`].
    Objects { is_baseline: bool },
    /// The provenance of those objects.
    Traces,
    /// The names that [`ken::policy::invariants`] gives.
    Invariants,
}

/// One test or invariant of the host's program.
#[derive(Serialize, Deserialize)]
pub struct Check {
    pub options: Options,
    pub name: String,
    /// What an invariant must hold for. A test has none.
    pub objects: Option<PackedObjects>,
}

/// Objects that no program made, and the policies that they are held to.
#[derive(Serialize, Deserialize)]
pub struct Judge {
    pub policies: Policies,
    pub objects: PackedObjects,
}

/// What a worker says to a [`Judge`]: a [`Judgement`](ken::policy::Judgement) without its part for a report.
#[derive(Serialize, Deserialize)]
pub struct PackedJudgement {
    pub faults: PackedFaults,
    pub refused: Vec<usize>,
    pub unchecked: Vec<usize>,
}

/// One call of the KRM function.
#[derive(Serialize, Deserialize)]
pub struct Transform {
    pub job: PackedJob,
    pub opened: PackedPrograms,
}

/// Work that the binary itself defines. See [`Task`](crate::Task).
#[derive(Serialize, Deserialize)]
pub struct PackedTask {
    /// Whether it is to give the provenance of the objects in their place.
    pub is_traced: bool,
    pub description: Vec<u8>,
    pub schemas: PackedSchemas,
    pub opened: PackedPrograms,
}

/// Programs in the order in which they are needed. The host answers for each under its index.
pub type PackedPrograms = Vec<(Option<(Project, Options)>, PackedFaults)>;

/// A [`Job`] of the KRM function, with its files as text.
#[derive(Serialize, Deserialize)]
pub struct PackedJob {
    input: Text,
    programs: Vec<PackedProgram>,
    allow_empty: bool,
    schemas: Option<PackedSchemas>,
    policies: Policies,
    limits: Limits,
}

#[derive(Serialize, Deserialize)]
enum PackedProgram {
    Location(String),
    Runs(Text),
}

/// The name and the content of a file.
type Text = (String, String);

impl PackedJob {
    pub fn pack(job: &Job) -> PackedJob {
        let text = |file: &SourceFile| (file.name().to_owned(), file.text().to_owned());
        let programs = job.programs.iter().map(|program| match program {
            NamedProgram::Location(location) => PackedProgram::Location(location.clone()),
            NamedProgram::Runs(file) => PackedProgram::Runs(text(file)),
        });
        PackedJob {
            input: text(&job.input),
            programs: programs.collect(),
            allow_empty: job.allow_empty,
            schemas: job.validator.as_ref().map(PackedSchemas::pack),
            policies: job.policies.clone(),
            limits: job.limits,
        }
    }

    pub fn unpack(self, sources: &SourceMap) -> Option<Job> {
        let file = |(name, text): Text| sources.add_copy(&name, &text).ok();
        let programs = self.programs.into_iter().map(|program| match program {
            PackedProgram::Location(location) => Some(NamedProgram::Location(location)),
            PackedProgram::Runs(text) => file(text).map(NamedProgram::Runs),
        });
        let validator = match self.schemas {
            Some(schemas) => Some(schemas.unpack()?),
            None => None,
        };
        Some(Job {
            programs: programs.collect::<Option<_>>()?,
            input: file(self.input)?,
            allow_empty: self.allow_empty,
            validator,
            policies: self.policies,
            limits: self.limits,
        })
    }
}
