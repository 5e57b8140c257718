//! One self-contained page that tells an auditor what is deployed. See `docs/report.md`.

mod access;
mod changes;
mod coverage;
mod exposure;
mod fields;
mod html;
mod inventory;
mod model;
mod network;
mod page;
mod policies;
mod promises;
mod risks;
mod secret_use;
mod workloads;

use ken_source::SourceMap;

use self::coverage::Coverage;
use self::html::{Html, ToHtml, counted, html, listed, number, table};
use self::model::Model;
use self::network::Network;
pub use self::page::{Part, page};
use self::risks::Risks;
use crate::Objects;
use crate::contract::Contract;
use crate::diff::Diff;
use ken_object::Secrets;

/// What a report is about.
pub struct Subject<'a> {
    pub name: &'a str,
    pub objects: &'a Objects,
    /// The name of an earlier revision, and its objects.
    pub base: Option<(&'a str, &'a Objects)>,
    /// Of the rendered output, as a receipt has it.
    pub digest: &'a str,
    /// The names of the program's arguments.
    pub arguments: Vec<&'a str>,
    /// With the results of their tests.
    pub contracts: &'a [Contract],
    /// Whether lines of source may be quoted.
    pub has_excerpts: bool,
}

struct Section {
    id: &'static str,
    title: &'static str,
    /// What it comes to, in a few words, and whether that calls for attention.
    summary: (String, bool),
    introduction: &'static str,
    body: Html,
}

impl Part {
    /// What a page says of `subject`. The same subject gives the same bytes.
    pub fn new(subject: &Subject, sources: &SourceMap) -> Part {
        let earlier = subject.base.iter().flat_map(|(_, base)| &base.items);
        let secrets =
            Secrets::of(subject.objects.items.iter().chain(&subject.objects.secret_inputs).chain(earlier));
        let model = Model::new(subject.objects, &secrets);
        let contracts = (!subject.contracts.is_empty()).then(|| Section {
        id: "promises",
        title: "What is promised",
        summary: promises::summary(subject.contracts),
        introduction: "The authors' own promises, the weakest first. Their tests were run to make this report. A test \
                       reads only the configuration, and shows only what its author thought to check. A gap is a \
                       promise that is not met, has no test, or is about to be withdrawn.",
        body: promises::section(subject.contracts, &secrets),
    });
        let verdicts = &subject.objects.policies;
        let policies = (!verdicts.is_empty()).then(|| Section {
        id: "policies",
        title: "Which policies hold",
        summary: policies::summary(verdicts),
        introduction: "Rules that every object was held to. An object that breaks one is not deployed, unless \
                       someone has written a waiver for it, with a reason.",
        body: policies::section(verdicts, &secrets),
    });
        let sections: Vec<_> =
            contracts.into_iter().chain(policies).chain(sections(&model, subject, sources)).collect();
        let card = |Section { id, title, summary: (summary, is_notable), .. }: &Section| {
            let class = if *is_notable { "card notable" } else { "card" };
            html!(
                "<a class=\"{}\" href=\"#{}\"><span>{}</span> <strong>{}</strong></a>",
                class,
                id,
                title,
                summary
            )
        };
        let section = |Section { id, title, introduction, body, .. }: &Section| {
            html!(
                "<section id=\"{0}\" aria-labelledby=\"{0}-title\"><h2 id=\"{0}-title\">{1}</h2><p class=\"lead\">{2}</p>\n{3}</section>\n",
                id,
                title,
                introduction,
                *body,
            )
        };
        let arguments = match listed(&subject.arguments).as_str() {
            "" => String::new(),
            names => format!(" It was given values for {names}, and other values may give another result."),
        };
        Part {
            name: subject.name.to_html(),
            cards: sections.iter().map(card).collect(),
            sections: sections.iter().map(section).collect(),
            arguments: arguments.to_html(),
            digest: subject.digest.to_html(),
            data: fields::data(&model, sources, subject.has_excerpts),
        }
    }
}

fn sections(model: &Model, subject: &Subject, sources: &SourceMap) -> Vec<Section> {
    let workloads = model.workloads();
    let network = Network::new(model, &workloads);
    let risks = Risks::find(model, &workloads, &network);
    let coverage = Coverage::new(model, &subject.objects.schemas);
    let (entries, grants) = (exposure::rows(model, &workloads), access::rows(model, &workloads));
    let secrets = secret_use::rows(model);
    let open = (0..workloads.len()).filter(|at| network.accepts_anything(*at)).count();
    let change =
        subject.base.map(|(revision, base)| (revision, Diff::between(base, subject.objects, sources)));
    vec![
        Section {
            id: "risks",
            title: "Risky settings",
            summary: match risks.counts() {
                (0, _) => ("None found".to_owned(), false),
                (all, 0) => (format!("{}, none high", counted(all, "finding", "findings")), false),
                (all, high) => (format!("{}, {high} high", counted(all, "finding", "findings")), true),
            },
            introduction: "Each may have a good reason. They are the ones to ask about, the most serious first.",
            body: table(&risks::HEADINGS, risks.rows(), "None of the settings that ken looks for was found."),
        },
        Section {
            id: "changes",
            title: "What changed",
            summary: match &change {
                None => ("Not compared".to_owned(), false),
                Some((_, diff)) => (
                    counted(diff.objects.len(), "object", "objects"),
                    diff.consequences().iter().any(|it| it.what.severe),
                ),
            },
            introduction: "How this configuration differs from an earlier version of it.",
            body: match &change {
                None => {
                    html!("<p class=\"none\">No earlier version was named when this report was made.</p>")
                }
                Some((revision, diff)) => changes::section(model, diff, revision),
            },
        },
        Section {
            id: "programs",
            title: "What runs",
            summary: (counted(workloads.len(), "program", "programs"), false),
            introduction: "A program is started from an image, which is a packaged piece of software. A namespace \
                           is a named area of the cluster, often one for each team.",
            body: workloads::section(model, &workloads),
        },
        Section {
            id: "exposure",
            title: "What is exposed",
            summary: (counted(entries.len(), "way in", "ways in"), false),
            introduction: "The ways in from outside the cluster. Whether outside means the internet or only your \
                           own network depends on how the cluster is set up.",
            body: table(
                &exposure::HEADINGS,
                entries,
                "ken found no way in from outside in this configuration.",
            ),
        },
        Section {
            id: "access",
            title: "Who may do what",
            summary: (counted(grants.len(), "grant", "grants"), false),
            introduction: "The rights over the cluster itself that this configuration gives to people and programs.",
            body: table(&access::HEADINGS, grants, "This configuration grants no rights."),
        },
        Section {
            id: "secrets",
            title: "Which secrets are used",
            summary: (counted(secrets.len(), "secret", "secrets"), false),
            introduction: "Passwords, keys and certificates, by name. Their values are not in this report.",
            body: table(&secret_use::HEADINGS, secrets, "No secret is defined or used."),
        },
        Section {
            id: "network",
            title: "Who may talk to whom",
            summary: match open {
                0 if workloads.is_empty() => ("No programs".to_owned(), false),
                0 => ("All have limits".to_owned(), false),
                _ => (format!("{} open to anything", number(open)), true),
            },
            introduction: "A program may call another only if the network rules of both allow it. A program with \
                           no rules allows everything.",
            body: network.section(),
        },
        Section {
            id: "coverage",
            title: "What was and was not checked",
            summary: match coverage.unchecked {
                0 => ("Configuration only".to_owned(), false),
                count => (format!("{} not fully checked", number(count)), true),
            },
            introduction: "Read this before you rely on the rest.",
            body: coverage.section(model, subject, network.has_guessed),
        },
        Section {
            id: "objects",
            title: "All objects",
            summary: (counted(model.items.len(), "object", "objects"), false),
            introduction: "An object is one item that the cluster is asked to keep, such as a program or a rule.",
            body: inventory::section(model),
        },
    ]
}
