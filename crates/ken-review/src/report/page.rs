//! Puts what is said of one or several targets on one page.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use sha2::{Digest, Sha256};

use super::html::{Html, ToHtml, alert, counted, html, lines, table};
use super::{Part, Section, Summary, changes, csv, environments};
use crate::diff::Unseen;

/// The sections that the table of targets has a column for, if any target has them.
const OVERVIEW: [&str; 7] = ["promises", "policies", "risks", "changes", "programs", "exposure", "network"];

/// A whole report.
pub struct Page<'a> {
    /// One part for each target.
    pub parts: &'a [Part],
    /// The commit that the files are from, if they are in git.
    pub commit: Option<Commit>,
    /// What the user calls the revision that they are compared with, and its commit.
    pub base: Option<(&'a str, &'a str)>,
    /// The changes since the base whose effect is not known. One that names no target may reach any.
    pub unseen: &'a [Unseen],
}

/// The commit of a work tree.
pub struct Commit {
    /// The full id of the commit.
    pub id: String,
    /// Whether the work tree differs from the commit.
    pub is_edited: bool,
}

impl Page<'_> {
    /// The findings of all targets, for a spreadsheet.
    pub fn csv(&self) -> String {
        csv::text(self.findings())
    }

    /// The whole page. Each target has its own summary and sections, since each is another cluster.
    pub fn html(&self) -> String {
        let targets: Vec<_> = self.parts.iter().map(|part| (part, self.sections_of(part))).collect();
        let (name, sections, articles, provenance) = match &targets[..] {
            [(only, sections)] => {
                (only.name.clone(), sections.clone(), Html::default(), only.provenance.clone())
            }
            _ => {
                let sections = [overview(&targets)].into_iter().chain(environments::section(self.parts));
                let articles = targets
                    .iter()
                    .enumerate()
                    .map(|(position, (part, sections))| article(position, part, sections));
                (
                    counted(targets.len(), "target", "targets"),
                    sections.collect(),
                    articles.collect(),
                    Html::default(),
                )
            }
        };
        let data: Vec<_> = self.parts.iter().map(|part| part.data.0.as_str()).collect();
        let script = concat!(include_str!("page.js"), include_str!("search.js"));
        // A browser turns CRLF into LF before it checks the digests of the style and the script.
        let [style, script] = [include_str!("page.css"), script].map(|code| code.replace("\r\n", "\n"));
        let allow = |code: &str| format!("'sha256-{}'", BASE64.encode(Sha256::digest(code)));
        format!(
            include_str!("page.html"),
            policy = format_args!(
                "default-src 'none'; style-src {}; script-src {}; base-uri 'none'; form-action 'none'",
                allow(&style),
                allow(&script)
            ),
            name = name.to_html().0,
            commits = self.commits().0,
            cards = sections.iter().map(Section::card).collect::<Html>().0,
            sections = sections.iter().map(Section::html).chain([articles]).collect::<Html>().0,
            version = env!("CARGO_PKG_VERSION"),
            provenance = provenance.0,
            data = format_args!("[{}]", data.join(",")),
            findings = csv::data(self.findings()).0,
            style = style,
            script = script,
        )
    }

    fn findings(&self) -> impl Iterator<Item = &csv::Row> {
        self.parts.iter().flat_map(|part| &part.findings)
    }

    fn commits(&self) -> Html {
        let short = |id: &str| html!("<code title=\"{}\">{}</code>", id, id.get(..12).unwrap_or(id));
        let shown = match &self.commit {
            Some(Commit { id, is_edited: false }) => html!("It shows commit {}.", short(id)),
            Some(Commit { id, is_edited: true }) => {
                html!("It shows commit {} {}.", short(id), alert("with changes that are not committed"))
            }
            None => html!("It shows files that belong to no commit."),
        };
        match self.base {
            Some((name, id)) => html!("{} It compares with {}, which is commit {}.", shown, name, short(id)),
            None => shown,
        }
    }

    /// Unseen changes are known only once all targets are done, and so are added here.
    fn sections_of(&self, part: &Part) -> Vec<Section> {
        let reaches = |change: &&Unseen| change.targets.is_empty() || change.targets.contains(&part.name);
        let unseen: Vec<_> = self.unseen.iter().filter(reaches).cloned().collect();
        let mut sections = part.sections.clone();
        if let Some(section) =
            sections.iter_mut().find(|section| section.id == "changes" && !unseen.is_empty())
        {
            section
                .summary
                .warn(format!("{} whose effect is not known", counted(unseen.len(), "change", "changes")));
            section.body = html!("{}{}", section.body, changes::unseen(&unseen));
        }
        sections
    }
}

/// The summaries of all targets side by side.
fn overview(targets: &[(&Part, Vec<Section>)]) -> Section {
    let all = || targets.iter().flat_map(|(_, sections)| sections);
    let columns: Vec<_> = OVERVIEW.iter().filter_map(|id| all().find(|section| section.id == *id)).collect();
    let row = |(position, (part, sections)): (usize, &(&Part, Vec<Section>))| {
        let cell = |column: &&Section| match sections.iter().find(|section| section.id == column.id) {
            Some(Section { id, summary: Summary { headline, details, is_notable }, .. }) => {
                let headline = if *is_notable { alert(headline) } else { headline.to_html() };
                let details = lines(details.iter().map(ToHtml::to_html));
                html!(
                    "<a href=\"#t{}-{}\">{}</a> <div class=\"aside\">{}</div>",
                    position,
                    id,
                    headline,
                    details
                )
            }
            None => html!("<span class=\"aside\">It has none</span>"),
        };
        [html!("<a href=\"#t{}\">{}</a>", position, part.name)]
            .into_iter()
            .chain(columns.iter().map(cell))
            .collect()
    };
    let headings: Vec<_> =
        ["Target"].into_iter().chain(columns.iter().map(|section| section.title)).collect();
    let mut summary = Summary::plain(counted(targets.len(), "target", "targets"));
    let notable =
        targets.iter().filter(|(_, sections)| sections.iter().any(|section| section.summary.is_notable));
    match notable.count() {
        0 => {}
        count => summary.warn(format!("{} attention", counted(count, "calls for", "call for"))),
    }
    Section {
        id: "targets",
        title: "The targets at a glance",
        summary,
        introduction: "A target is what goes to one cluster. Each has its own report below.",
        body: table(&headings, targets.iter().enumerate().map(row), "There are none."),
    }
}

fn article(position: usize, part: &Part, sections: &[Section]) -> Html {
    let cards: Html = sections.iter().map(Section::card).collect();
    let sections: Html = sections.iter().map(Section::html).collect();
    let mut body = html!("<nav aria-label=\"Summary of {}\">{}</nav>\n{}", part.name, cards, sections);
    // Users' text has no bare quotation mark, so these patterns match only attributes.
    for start in [" id=\"", " href=\"#", "=\"url(#"] {
        body.0 = body.0.replace(start, &format!("{start}t{position}-"));
    }
    html!(
        "<article id=\"t{0}\" data-part=\"{0}\"><h1>{1}</h1>\n{2}<footer>{3}</footer></article>\n",
        position,
        part.name,
        body,
        part.provenance
    )
}
