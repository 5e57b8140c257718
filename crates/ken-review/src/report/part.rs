//! Draws the sections of one target.

use ken_object::Secrets;
use ken_source::SourceMap;

use super::access::Roles;
use super::coverage::{Coverage, Topic};
use super::environments::Shown;
use super::html::{Html, counted, html, listed, table};
use super::model::Model;
use super::network::{Index, Network};
use super::risks::Risks;
use super::{
    Section, Subject, Summary, access, changes, cloud, csv, exposure, fields, inventory, policies, promises,
    secret_use, workloads,
};

/// What a page says of one target.
pub struct Part {
    pub(super) name: String,
    pub(super) sections: Vec<Section>,
    /// The target's fingerprint, and its arguments if it has any.
    pub(super) provenance: Html,
    /// The fields of its objects, as JSON for the page's script.
    pub(super) data: Html,
    pub(super) findings: Vec<csv::Row>,
    /// The masked objects, for the comparison with other targets.
    pub(super) objects: Vec<Shown>,
}

impl Part {
    /// What a page says of `subject`. The same subject gives the same bytes.
    pub fn new(subject: &Subject, sources: &SourceMap) -> Part {
        let sides = [subject.objects].into_iter().chain(subject.base.as_ref().map(|base| base.objects));
        let secrets = Secrets::of(
            sides.flat_map(|side| side.items.iter().chain(&side.secret_inputs).chain(&side.observed)),
        );
        let model = Model::new(subject.objects, &secrets, subject.file_names);
        let workloads = model.workloads();
        let mut index = Index::new(&model, &workloads);
        let network = Network::new(&model, &workloads, &mut index);
        let ways = exposure::ways(&model, &workloads, &mut index);
        let roles = Roles::new(&model);
        let risks = Risks::find(&model, &workloads, &network, &roles, &ways);
        let coverage = Coverage::new(&model, subject);
        let grants = access::rows(&model, &workloads, &roles);
        let secret_rows = secret_use::rows(&model);

        let qualified = |topic: Topic, mut section: Section| {
            if let Some(unexamined) = coverage.unexamined(topic) {
                section.qualify(format!("Not fully examined: {unexamined}"), "coverage");
            }
            section
        };
        let mut sections = Vec::new();
        sections.extend(promised(subject, &model));
        sections.extend(enforced(subject, &model));
        sections.push(qualified(Topic::Risks, risky(subject, &model, &risks, &coverage)));
        sections.push(match changed(subject, &model) {
            section if subject.base.is_some() => qualified(Topic::Changes, section),
            section => section,
        });
        sections.push(qualified(Topic::Programs, Section {
            id: "programs",
            title: "What runs",
            summary: Summary::plain(counted(workloads.len(), "program", "programs")),
            introduction: "A program is started from an image, which is a packaged piece of software. In a name such \
                           as team/app, the first part is the namespace: a named area of the cluster.",
            body: workloads::section(&model, &workloads),
        }));
        sections.extend(in_the_cloud(&model));
        sections.push(qualified(Topic::Other, Section {
            id: "exposure",
            title: "What is exposed",
            summary: Summary::plain(counted(ways.len(), "way in", "ways in")),
            introduction: "The ways in from outside the cluster. Whether outside means the internet or only your \
                           own network depends on how the cluster is set up.",
            body: exposure::section(&ways),
        }));
        sections.push(qualified(Topic::Other, Section {
            id: "access",
            title: "Who may do what",
            summary: Summary::plain(counted(grants.len(), "grant", "grants")),
            introduction: "The rights over the cluster itself that this configuration gives to people and programs. \
                           After each right stand the exact actions, as Kubernetes calls them.",
            body: table(&access::HEADINGS, grants, "The objects that ken examined grant no rights."),
        }));
        sections.push(qualified(Topic::Other, Section {
            id: "secrets",
            title: "Which secrets are used",
            summary: Summary::plain(counted(secret_rows.len(), "secret", "secrets")),
            introduction: "Passwords, keys and certificates, by name. Their values are not in this report.",
            body: table(&secret_use::HEADINGS, secret_rows, "The objects that ken examined define and use no secret."),
        }));
        sections.push(qualified(Topic::Network, Section {
            id: "network",
            title: "Who may talk to whom",
            summary: network.summary(),
            introduction: "A call needs the consent of both programs' network rules. A program that is named here \
                           has that, on the ports shown. Any other line tells what this one end allows.",
            body: network.section(&exposure::exposed(&ways, workloads.len())),
        }));
        sections.push(Section {
            id: "coverage",
            title: "What was and was not checked",
            summary: coverage.summary(),
            introduction: "Read this before you rely on the rest.",
            body: coverage.section(&model, subject),
        });
        sections.push(Section {
            id: "objects",
            title: "All objects",
            summary: Summary::plain(counted(model.items.len(), "object", "objects")),
            introduction: "An object is one item that the cluster is asked to keep, such as a program or a rule.",
            body: inventory::section(&model),
        });

        let findings = promises::findings(subject.contracts)
            .chain(risks.findings())
            .chain(policies::findings(&subject.objects.policies))
            .chain(coverage.findings());
        let findings = findings.map(|finding| finding.row(subject.name, &model, sources)).collect();
        Part {
            name: subject.name.to_owned(),
            sections,
            provenance: provenance(subject),
            data: fields::data(&model, sources, subject.has_excerpts),
            findings,
            objects: model.items.into_iter().map(Shown::of).collect(),
        }
    }
}

fn promised(subject: &Subject, model: &Model) -> Option<Section> {
    if subject.contracts.is_empty() {
        return None;
    }
    Some(Section {
        id: "promises",
        title: "What is promised",
        summary: promises::summary(subject.contracts).into(),
        introduction: "The authors' own promises, the weakest first. Their tests were run to make this report, and \
                       read only the configuration, unless it says when one ran. A test shows only what its author \
                       thought to check. A gap is a promise that is not met, has no test, or is about to be withdrawn.",
        body: promises::section(
            &promises::with_file_names(subject.contracts, model.file_names),
            model.secrets,
        ),
    })
}

fn enforced(subject: &Subject, model: &Model) -> Option<Section> {
    let verdicts = &subject.objects.policies;
    if verdicts.is_empty() {
        return None;
    }
    Some(Section {
        id: "policies",
        title: "Which policies hold",
        summary: policies::summary(verdicts).into(),
        introduction: "Rules that every object was held to. An object that breaks one is not deployed, unless \
                       someone has written a waiver for it, with a reason.",
        body: policies::section(verdicts, model),
    })
}

/// The section on risks. It says "None found" only if nothing else on the page gives cause for doubt.
fn risky(subject: &Subject, model: &Model, risks: &Risks, coverage: &Coverage) -> Section {
    let failed = promises::findings(subject.contracts).count();
    let excepted = policies::findings(&subject.objects.policies).count();
    let is_whole = coverage.unexamined(Topic::Risks).is_none();
    let (if_none, if_empty) = if failed + excepted == 0 && is_whole {
        (Summary::plain("None found"), "None of the settings that ken looks for was found.")
    } else {
        (
            Summary::notable("Not an all-clear"),
            "ken found no risky setting in what it examined. For the reason above, that is no all-clear.",
        )
    };
    let mut section = Section {
        id: "risks",
        title: "Risky settings",
        summary: risks.summary().unwrap_or(if_none),
        introduction: "Each may have a good reason. They are the ones to ask about, the most serious first.",
        body: html!(
            "{}<button class=\"export interactive\" type=\"button\" hidden>Save all findings as CSV</button>",
            risks.table(model, if_empty)
        ),
    };
    if excepted > 0 {
        section
            .qualify(format!("Policies have {}", counted(excepted, "exception", "exceptions")), "policies");
    }
    if failed > 0 {
        section.qualify(format!("{} failed", counted(failed, "promise has", "promises have")), "promises");
    }
    section.summary.is_notable |= failed > 0 || !is_whole;
    section
}

fn changed(subject: &Subject, model: &Model) -> Section {
    let (summary, body) = match &subject.base {
        Some(base) => (changes::summary(base.diff), changes::section(model, base.diff, base.name)),
        None => (
            Summary::plain("Not compared"),
            html!("<p class=\"none\">No earlier version was named when this report was made.</p>"),
        ),
    };
    let introduction = "How this configuration differs from an earlier version of it.";
    Section { id: "changes", title: "What changed", summary, introduction, body }
}

fn in_the_cloud(model: &Model) -> Option<Section> {
    let rows = cloud::rows(model);
    if rows.is_empty() {
        return None;
    }
    Some(Section {
        id: "cloud",
        title: "What is made in the cloud",
        summary: Summary::plain(counted(rows.len(), "resource", "resources")),
        introduction: "What the cluster orders from a cloud provider, and keeps as it is written here.",
        body: table(&cloud::HEADINGS, rows, ""),
    })
}

fn provenance(subject: &Subject) -> Html {
    let arguments = match listed(&subject.arguments).as_str() {
        "" => Html::default(),
        names => html!("<p>It was given values for {}, and other values may give another result.</p>", names),
    };
    html!("{}<p>Fingerprint of the objects: <code>{}</code></p>", arguments, subject.digest)
}
