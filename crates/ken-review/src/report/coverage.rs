//! What was checked, and what was not.

use std::collections::BTreeMap;

use ken_validate::Validator;

use super::Subject;
use super::html::{Html, counted, html, lines, number, table};
use super::model::{Item, Model};
use super::risks::Risks;

pub struct Coverage<'a> {
    /// For each reason, the objects and their fields.
    gaps: BTreeMap<String, Vec<(&'a Item<'a>, String)>>,
    /// How many objects were not wholly checked against a schema.
    pub unchecked: usize,
}

impl<'a> Coverage<'a> {
    pub fn new(model: &'a Model, schemas: &Validator) -> Coverage<'a> {
        let mut coverage = Coverage { gaps: BTreeMap::new(), unchecked: 0 };
        for item in &model.items {
            let unchecked = &item.object.unchecked;
            coverage.unchecked += usize::from(!unchecked.is_empty());
            let mut add =
                |reason: String, path: String| coverage.gaps.entry(reason).or_default().push((item, path));
            for gap in unchecked {
                let reason = if schemas.has_schema(item.object.api_version(), item.object.kind()) {
                    format!("Part of what the cluster checks: {}.", model.secrets.scrub(&gap.reason))
                } else {
                    format!(
                        "Whether the cluster would accept it: ken was not given the rules for the kind {}.",
                        item.kind()
                    )
                };
                add(reason, model.secrets.scrub(&gap.path.to_string()));
            }
            if let Some(reason) = blind_spot(item) {
                add(reason.to_owned(), String::new());
            }
        }
        coverage
    }

    pub fn section(&self, model: &Model, subject: &Subject, has_guessed: bool) -> Html {
        let passed = number(model.items.len() - self.unchecked);
        let rows = self.gaps.iter().map(|(reason, places)| {
            vec![html!("{}", reason), lines(places.iter().map(|(item, path)| item.cite(path)))]
        });
        let guess = match has_guessed {
            true => html!(
                "<li><strong>Labels of namespaces defined elsewhere.</strong> Some network rules depend on them. \
                 This report takes those rules to match, so it may show more connections than there are.</li>"
            ),
            false => Html::default(),
        };
        let policies = match subject.objects.schemas.served_api() {
            Some(_) => "whether the cluster has changed since its rules were recorded",
            None => "whether the cluster's own policies would admit it",
        };
        html!(
            "<h3>Checked</h3><ul>\
             <li>The configuration ran to its end, and the checks that its authors wrote into it passed.</li>\
             <li>{} of {} passed ken's copy of the rules by which Kubernetes {} accepts or refuses an object.</li>\
             <li>No two objects of one kind have the same name in the same namespace.</li>\
             <li>Programs, permissions and web addresses were searched for common risky settings.{}</li></ul>\
             <h3>Not checked</h3><ul>\
             <li><strong>The real cluster.</strong> This report reads the configuration only. It does not show that \
             this was deployed, what else runs there, or {}.</li>\
             <li><strong>What is inside the images.</strong> They were not fetched or scanned.</li>\
             <li><strong>Whether network rules are enforced.</strong> That depends on the cluster. Rules defined \
             elsewhere, firewalls and service meshes are not counted, and a rule may also match programs that are not \
             in this report.</li>{}\
             <li><strong>Who the users are,</strong> who is in a group, and any rights granted elsewhere.</li>\
             <li><strong>The strength and age of secrets.</strong> A secret in a field that does not look like one is \
             not recognised, and is shown.</li>\
             <li><strong>What add-ons do.</strong> An object of a kind that is not part of Kubernetes may start \
             programs, open ways in or grant rights that this report does not list.</li></ul>\
             <h3>Not checked for particular objects</h3>{}",
            passed,
            counted(model.items.len(), "object", "objects"),
            subject.objects.schemas.kube_version(),
            Risks::catalogue(),
            policies,
            guess,
            table(&["What was not checked", "Objects"], rows, "Nothing beyond the list above."),
        )
    }
}

/// What an object does that no section can see.
fn blind_spot(item: &Item) -> Option<&'static str> {
    let identity = item.object.identity();
    match (identity.group, identity.kind) {
        ("helm.toolkit.fluxcd.io", "HelmRelease")
        | ("kustomize.toolkit.fluxcd.io", "Kustomization")
        | ("argoproj.io", "Application" | "ApplicationSet") => {
            Some("What it installs. It fetches further objects, which are not in this report.")
        }
        ("networking.k8s.io", _) => None,
        (_, kind) if kind.ends_with("NetworkPolicy") || kind == "AuthorizationPolicy" => {
            Some("Its effect on who may talk to whom. Only Kubernetes' own network rules are counted.")
        }
        (_, kind) if kind.starts_with("IngressRoute") || ["VirtualService", "HTTPProxy"].contains(&kind) => {
            Some("What it exposes. It may open a way in that is not listed.")
        }
        _ => None,
    }
}
