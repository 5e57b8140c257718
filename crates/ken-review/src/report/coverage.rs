//! What was checked, and what was not.

use std::collections::BTreeMap;

use super::csv::Finding;
use super::html::{Html, counted, html, lines, listed, number, table};
use super::kinds::{is_built_in, meaning};
use super::model::{Item, Model};
use super::risks::Risks;
use super::{Subject, Summary};

/// Why the sections do not tell all that an object does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum BlindSpot {
    Installer,
    Placeholder,
    NetworkRule,
    CloudResource,
    AddOn,
}

/// What a section makes claims about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Risks,
    Changes,
    Network,
    Programs,
    /// Ways in, rights and secrets.
    Other,
}

/// What the report could not check or see.
pub struct Coverage<'a> {
    /// For each reason, the objects and their fields.
    gaps: BTreeMap<String, Vec<(&'a Item<'a>, String)>>,
    blind_spots: BTreeMap<BlindSpot, Vec<&'a Item<'a>>>,
    /// How many objects were not wholly checked against a schema.
    unchecked: usize,
    /// How many objects have a gap of any kind.
    incomplete: usize,
}

impl<'a> Coverage<'a> {
    /// Finds the gaps and the blind spots among the objects.
    pub fn new(model: &'a Model, subject: &Subject) -> Coverage<'a> {
        let mut coverage =
            Coverage { gaps: BTreeMap::new(), blind_spots: BTreeMap::new(), unchecked: 0, incomplete: 0 };
        for item in &model.items {
            let mut gaps = Vec::new();
            for gap in &item.object.unchecked {
                let reason = if subject
                    .objects
                    .schemas
                    .has_schema(item.object.api_version(), item.object.kind())
                {
                    format!("Part of what the cluster checks: {}.", model.secrets.scrub(&gap.reason))
                } else {
                    format!(
                        "Whether the cluster would accept it: ken was not given the rules for the kind {}.",
                        item.kind()
                    )
                };
                gaps.push((reason, model.secrets.scrub(&gap.path.to_string())));
            }
            coverage.unchecked += usize::from(!gaps.is_empty());
            if let Some(blind_spot) = BlindSpot::of(item, subject) {
                coverage.blind_spots.entry(blind_spot).or_default().push(item);
                gaps.push((blind_spot.reason().to_owned(), String::new()));
            }
            coverage.incomplete += usize::from(!gaps.is_empty());
            for (reason, path) in gaps {
                coverage.gaps.entry(reason).or_default().push((item, path));
            }
        }
        coverage
    }

    /// The summary of what was checked.
    pub fn summary(&self) -> Summary {
        match self.incomplete {
            0 => Summary::plain("Configuration only"),
            count => Summary::notable(format!("{} not fully checked", number(count))),
        }
    }

    /// What may hide something on `topic`, as in `1 package or installer and 2 add-on objects`.
    pub fn unexamined(&self, topic: Topic) -> Option<String> {
        let relevant = self.blind_spots.iter().filter(|(blind_spot, _)| blind_spot.bears_on(topic));
        Some(listed(relevant.map(|(blind_spot, items)| blind_spot.counted(items.len()))))
            .filter(|words| !words.is_empty())
    }

    /// A finding for each object that is a blind spot.
    pub fn findings(&self) -> impl Iterator<Item = Finding<'_>> {
        self.blind_spots.iter().flat_map(|(blind_spot, items)| {
            items.iter().map(|item| Finding {
                level: "Not examined",
                finding: "It may have risks that are not listed",
                reason: blind_spot.reason(),
                field: Some((item, "")),
                detail: String::new(),
            })
        })
    }

    /// The body of the section on what was checked.
    pub fn section(&self, model: &Model, subject: &Subject) -> Html {
        let passed = number(model.items.len() - self.unchecked);
        let rows = self.gaps.iter().map(|(reason, places)| {
            vec![html!("{}", reason), lines(places.iter().map(|(item, path)| item.cite(path)))]
        });
        let policies = match subject.objects.schemas.served_api() {
            Some(_) => "whether the cluster has changed since its rules were recorded",
            None => "whether the cluster's own policies would admit it",
        };
        html!(
            "<h3>Checked</h3><ul>\
             <li>The configuration was read to its end, and no check that would have stopped it failed. </li>\
             <li>{} of {} passed ken's copy of the rules by which Kubernetes {} accepts or refuses an object. </li>\
             <li>Programs, rights, ways in and cloud resources were searched for common risky settings.{} </li></ul>\
             <h3>Not checked</h3><ul>\
             <li><strong>The real cluster.</strong> This report reads the configuration only. It does not show that \
             this was deployed, what else runs there, or {}. </li>\
             <li><strong>What is inside the images.</strong> They were not fetched or scanned. </li>\
             <li><strong>Whether network rules are enforced.</strong> That depends on the cluster. Rules defined \
             elsewhere, firewalls and service meshes are not counted, and a rule may also match programs that are not \
             in this report. </li>\
             <li><strong>Who the users are,</strong> who is in a group, and any rights granted elsewhere. </li>\
             <li><strong>The strength and age of secrets.</strong> A secret in a field that does not look like one is \
             not recognised, and is shown. </li>\
             <li><strong>What add-ons do.</strong> An object of a kind that is not part of Kubernetes may start \
             programs, open ways in or grant rights that this report does not list. </li></ul>\
             <h3>Not checked for particular objects</h3>{}",
            passed,
            counted(model.items.len(), "object", "objects"),
            subject.objects.schemas.kube_version(),
            Risks::catalogue(),
            policies,
            table(&["What was not checked", "Objects"], rows, "Nothing beyond the list above."),
        )
    }
}

impl BlindSpot {
    fn of(item: &Item, subject: &Subject) -> Option<BlindSpot> {
        let identity = item.object.identity();
        if subject.unopened.binary_search(&item.index).is_ok() {
            Some(BlindSpot::Installer)
        } else if item.object.placeholders().next().is_some() {
            Some(BlindSpot::Placeholder)
        } else if identity.kind.ends_with("NetworkPolicy") && identity.group != "networking.k8s.io" {
            Some(BlindSpot::NetworkRule)
        } else if item.operator().is_some() {
            Some(BlindSpot::CloudResource)
        } else if item.is_composite
            || is_built_in(identity.group)
            || meaning(identity.group, identity.kind).is_some()
        {
            None
        } else {
            Some(BlindSpot::AddOn)
        }
    }

    fn reason(self) -> &'static str {
        match self {
            BlindSpot::Installer => {
                "What it installs. It fetches further objects, which are not in this report."
            }
            BlindSpot::Placeholder => {
                "Values that are filled in only in the cluster. They can change what it does."
            }
            BlindSpot::NetworkRule => {
                "Its effect on who may talk to whom. Only Kubernetes' own network rules are counted, and this one may allow more."
            }
            BlindSpot::CloudResource => {
                "Most of its settings. A cloud resource is searched only for public access, sweeping rights and encryption that is off."
            }
            BlindSpot::AddOn => {
                "What its add-on does with it. That may start programs, open ways in or grant rights."
            }
        }
    }

    fn counted(self, count: usize) -> String {
        match self {
            BlindSpot::Installer => counted(count, "package or installer", "packages or installers"),
            BlindSpot::Placeholder => {
                counted(count, "object with unknown values", "objects with unknown values")
            }
            BlindSpot::NetworkRule => counted(count, "network rule of an add-on", "network rules of add-ons"),
            BlindSpot::CloudResource => counted(count, "cloud resource", "cloud resources"),
            BlindSpot::AddOn => counted(count, "add-on object", "add-on objects"),
        }
    }

    fn bears_on(self, topic: Topic) -> bool {
        match self {
            BlindSpot::Installer => true,
            BlindSpot::Placeholder | BlindSpot::AddOn => topic != Topic::Changes,
            BlindSpot::NetworkRule => [Topic::Risks, Topic::Network].contains(&topic),
            BlindSpot::CloudResource => [Topic::Risks, Topic::Other].contains(&topic),
        }
    }
}
