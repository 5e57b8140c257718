//! The ways in from outside the cluster, each followed to the programs behind it.

mod ports;
mod web;

use ken_object::json::{entries, text};
use serde_json::{Value as Json, json};

use super::html::{Html, alert, aside, html, lines, listed, table};
use super::model::{Item, Model, Workload, full_name};
use super::network::Index;
use super::network::addresses::{blocks, is_internet};

/// One address, and where it leads.
pub struct Way<'a> {
    pub item: &'a Item<'a>,
    /// The field that opens the address.
    pub path: String,
    address: String,
    /// Whether the address uses TLS. `None` if it is no web address, or its gateway is defined elsewhere.
    pub is_encrypted: Option<bool>,
    audience: Audience,
    destination: Destination,
}

/// Who can reach an address.
#[derive(Clone)]
enum Audience {
    /// Anyone can. The text is a remark.
    Unlimited(String),
    /// Only some can. The text says who.
    Limited(String),
}

#[derive(Clone, Default)]
struct Destination {
    /// The positions of the workloads.
    programs: Vec<usize>,
    lines: Vec<Html>,
}

/// Finds the ways in.
struct Finder<'a, 'i> {
    model: &'a Model<'a>,
    workloads: &'a [Workload<'a>],
    index: &'i mut Index<'a>,
    ways: Vec<Way<'a>>,
}

/// Finds every way in from outside the cluster.
pub fn ways<'a>(model: &'a Model<'a>, workloads: &'a [Workload<'a>], index: &mut Index<'a>) -> Vec<Way<'a>> {
    let mut finder = Finder { model, workloads, index, ways: Vec::new() };
    for item in &model.items {
        let identity = item.object.identity();
        match (identity.group, identity.kind) {
            ("", "Service") => finder.service(item),
            ("networking.k8s.io", "Ingress") => finder.ingress(item),
            ("gateway.networking.k8s.io" | "networking.istio.io", "Gateway") => finder.gateway(item),
            ("gateway.networking.k8s.io", kind) if kind.ends_with("Route") => finder.route(item),
            ("networking.istio.io", "VirtualService") => finder.virtual_service(item),
            ("route.openshift.io", "Route") => finder.openshift_route(item),
            _ => {}
        }
    }
    (0..workloads.len()).for_each(|position| finder.host_ports(position));
    finder.ways
}

/// For each of `count` workloads, whether a way in that has no limit leads to it.
pub fn exposed(ways: &[Way], count: usize) -> Vec<bool> {
    let mut exposed = vec![false; count];
    for way in ways.iter().filter(|way| way.audience.is_unlimited()) {
        way.destination.programs.iter().for_each(|&position| exposed[position] = true);
    }
    exposed
}

/// The table of the ways in.
pub fn section(ways: &[Way]) -> Html {
    let row = |way: &Way| {
        let encryption = match way.is_encrypted {
            Some(true) => aside("encrypted"),
            Some(false) => alert("no encryption set here"),
            None => Html::default(),
        };
        let audience = match &way.audience {
            Audience::Unlimited(remark) => {
                html!("{} {}", alert("Anyone, possibly the whole internet"), aside(remark))
            }
            Audience::Limited(limit) => html!("{}", limit),
        };
        vec![
            html!("{} {}", way.item.link(&way.path, &way.address), encryption),
            lines(way.destination.lines.iter().cloned()),
            audience,
            way.item.cite(""),
        ]
    };
    let headings = ["Address", "Leads to", "Who can reach it", "Opened by"];
    table(
        &headings,
        ways.iter().map(row),
        "ken found no way in from outside in the objects that it examined.",
    )
}

impl Way<'_> {
    /// Whether this is a bare port that anyone can reach. A web address does not count, since it is meant for the
    /// public.
    pub fn is_open_port(&self) -> bool {
        let is_bare = self.item.is("", "Service") || Workload::of(self.item).is_some();
        is_bare && self.audience.is_unlimited()
    }
}

impl Audience {
    fn anyone() -> Audience {
        Audience::Unlimited(String::new())
    }

    /// The audience that a list of address blocks admits. An empty list sets no limit.
    fn of_blocks(written: &[&str], model: &Model) -> Audience {
        let words = model.secrets.scrub(&listed(written));
        match written {
            [] => Audience::anyone(),
            _ if written.iter().any(|block| blocks([*block]).is_empty()) => {
                Audience::Unlimited(format!("as it is not known what {words} admits"))
            }
            _ if is_internet(&blocks(written.iter().copied())) => {
                Audience::Unlimited(format!("it admits {words}"))
            }
            _ => Audience::Limited(format!("Only from {words}")),
        }
    }

    fn is_unlimited(&self) -> bool {
        matches!(self, Audience::Unlimited(_))
    }
}

impl Destination {
    fn told(words: impl Into<String>) -> Destination {
        Destination { programs: Vec::new(), lines: vec![aside(words.into())] }
    }
}

impl FromIterator<Destination> for Destination {
    fn from_iter<I: IntoIterator<Item = Destination>>(parts: I) -> Destination {
        let mut all = Destination::default();
        for part in parts {
            all.programs.extend(part.programs);
            all.lines.extend(part.lines);
        }
        all.lines.dedup();
        if all.lines.is_empty() { Destination::told("No program: it redirects or refuses") } else { all }
    }
}

impl<'a> Finder<'a, '_> {
    /// Where the Service with this name leads.
    fn behind_name(&mut self, namespace: &str, name: &str) -> Destination {
        let model = self.model;
        match model.find("", "Service", namespace, name).or_else(|| model.find("", "Service", "", name)) {
            Some(service) => self.behind(service),
            None => {
                let name = model.secrets.scrub(&full_name(namespace, name));
                Destination::told(format!("Not known: the address {name} is defined elsewhere"))
            }
        }
    }

    fn behind(&mut self, service: &Item) -> Destination {
        let selector = service.unmasked("spec.selector");
        if *service.unmasked("spec.type") == "ExternalName" {
            return Destination::told(format!(
                "The outside address {}",
                text(service.at("spec.externalName"))
            ));
        }
        if entries(selector).next().is_none() {
            return Destination::told(format!(
                "Not known: the targets of {} are listed elsewhere",
                service.full_name()
            ));
        }
        let selection = self.index.select(
            &json!({"matchLabels": selector}),
            &Json::Null,
            service.object.identity().namespace,
        );
        if selection.possible.is_empty() {
            return Destination::told(format!(
                "Not known: no program here is behind {}",
                service.full_name()
            ));
        }
        let lines =
            selection.possible.iter().map(|&position| self.workloads[position].item.named()).collect();
        Destination { programs: selection.possible.clone(), lines }
    }
}

/// The items of a list with commas, in the first annotation of `keys` that `item` has.
fn annotated_list<'a>(item: &Item<'a>, keys: &[&str]) -> Vec<&'a str> {
    let written = keys.iter().find_map(|key| item.object.data["metadata"]["annotations"][key].as_str());
    written.unwrap_or_default().split(',').map(str::trim).filter(|part| !part.is_empty()).collect()
}
