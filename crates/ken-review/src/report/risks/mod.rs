//! Settings that an auditor would ask about.

mod catalogue;
mod cloud;
mod pods;
mod rights;

use std::collections::BTreeMap;

use self::catalogue::{
    ALL, Level, OPEN, OPEN_PORT, OPEN_TO_CLUSTER, Risk, TRUSTS_LABEL, UNENCRYPTED, WRITTEN_SECRET,
};
use super::Summary;
use super::access::Roles;
use super::csv::Finding;
use super::exposure::Way;
use super::html::{Html, aside, counted, html, lines, listed, number, table};
use super::model::{Item, Model, Workload};
use super::network::{Network, Reach};
use super::secret_use::has_readable_values;

/// For each risk, the objects that have it, by their positions.
#[derive(Default)]
pub struct Risks<'a>(BTreeMap<Risk, BTreeMap<usize, Place<'a>>>);

/// An object that has a risk.
struct Place<'a> {
    item: &'a Item<'a>,
    /// The first field that shows the risk.
    path: String,
    detail: String,
}

impl<'a> Risks<'a> {
    /// Looks for every risk of the catalogue.
    pub fn find(
        model: &'a Model,
        workloads: &[Workload<'a>],
        network: &Network,
        roles: &Roles,
        ways: &[Way<'a>],
    ) -> Risks<'a> {
        let mut risks = Risks::default();
        for (position, workload) in workloads.iter().enumerate() {
            risks.in_pod(workload);
            match network.callers(position) {
                Reach::Internet => risks.add(OPEN, workload.item, "", ""),
                Reach::Cluster => risks.add(OPEN_TO_CLUSTER, workload.item, "", ""),
                Reach::Label => risks.add(TRUSTS_LABEL, workload.item, "", ""),
                Reach::Limited => {}
            }
        }
        risks.in_rights(model, roles);
        for way in ways {
            risks.add_if(way.is_encrypted == Some(false), UNENCRYPTED, way.item, &way.path);
            risks.add_if(way.is_open_port(), OPEN_PORT, way.item, &way.path);
        }
        for item in &model.items {
            risks.add_if(has_readable_values(item), WRITTEN_SECRET, item, "");
            if item.operator().is_some() {
                risks.in_cloud_resource(item);
            }
        }
        risks
    }

    /// The summary of the risks, or `None` if there are none. A finding is one risk in one object.
    pub fn summary(&self) -> Option<Summary> {
        let findings = || {
            self.0
                .iter()
                .flat_map(|(risk, places)| places.values().map(move |place| (risk.level, place.item)))
        };
        let objects: BTreeMap<_, _> = findings().map(|(_, item)| (item.index, item)).collect();
        let programs = objects.values().filter(|item| Workload::of(item).is_some()).count();
        let others = objects.len() - programs;
        let affected = match (programs, others) {
            (0, 0) => return None,
            (0, _) => counted(others, "object", "objects"),
            (_, 0) => counted(programs, "program", "programs"),
            _ => listed([
                counted(programs, "program", "programs"),
                counted(others, "other object", "other objects"),
            ]),
        };
        let all = counted(findings().count(), "finding", "findings");
        let mut summary = match findings().filter(|(level, _)| *level == Level::High).count() {
            0 => Summary::plain(format!("{all}, none high")),
            high => Summary::notable(format!("{all}, {} high", number(high))),
        };
        summary.details.push(format!("{} in {affected}", counted(self.0.len(), "risk", "risks")));
        Some(summary)
    }

    /// The table of risks, or the sentence `if_empty`.
    pub fn table(&self, model: &Model, if_empty: &str) -> Html {
        let cite = |Place { item, path, detail }: &Place| {
            let object = item.cite(&model.secrets.scrub(path));
            if detail.is_empty() { object } else { html!("{} {}", object, aside(detail)) }
        };
        let rows = self.0.iter().map(|(Risk { level, finding, reason }, places)| {
            vec![
                html!("<span class=\"level {}\">{}</span>", level.name().to_lowercase(), level.name()),
                html!("<strong>{}</strong> <div class=\"aside\">{}</div>", finding, reason),
                lines(places.values().map(cite)),
            ]
        });
        table(&["Level", "Finding", "Where"], rows, if_empty)
    }

    /// A finding for each risk in each object.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.0.iter().flat_map(|(risk, places)| {
            places.values().map(|place| Finding {
                level: risk.level.name(),
                finding: risk.finding,
                reason: risk.reason,
                field: Some((place.item, &place.path)),
                detail: place.detail.clone(),
            })
        })
    }

    /// What was looked for.
    pub fn catalogue() -> Html {
        let all: Html = ALL.iter().map(|risk| html!("<li>{} </li>", risk.finding)).collect();
        html!(
            "<details><summary>The {} that ken looks for</summary><ul>{}</ul></details>",
            counted(ALL.len(), "risk", "risks"),
            all
        )
    }

    fn add(&mut self, risk: Risk, item: &'a Item<'a>, path: &str, detail: &str) {
        let place = || Place { item, path: path.to_owned(), detail: detail.to_owned() };
        self.0.entry(risk).or_default().entry(item.index).or_insert_with(place);
    }

    fn add_if(&mut self, is_found: bool, risk: Risk, item: &'a Item<'a>, path: &str) {
        if is_found {
            self.add(risk, item, path, "");
        }
    }
}
