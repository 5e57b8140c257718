//! Which workloads may connect to which, by Kubernetes' NetworkPolicies.

mod picture;
mod selector;

use std::collections::BTreeMap;

use serde_json::Value as Json;

use self::selector::{Index, describe, selects_all, share_a_port};
use super::html::{Html, alert, aside, html, lines, listed, number, table};
use super::model::{Item, Model, Workload, plain, texts};
use ken_object::json::list;

pub struct Network<'a> {
    workloads: &'a [Workload<'a>],
    rules: Vec<Rule<'a>>,
    incoming: Vec<Side>,
    outgoing: Vec<Side>,
    /// For each workload, the peers that a rule of either end names and both ends allow, each with that rule.
    callers: Vec<BTreeMap<usize, usize>>,
    called: Vec<BTreeMap<usize, usize>>,
    pub has_guessed: bool,
}

/// The rules for one direction of one workload. With no policy for it, there is no list, and all is allowed.
type Side = Option<Vec<usize>>;

struct Rule<'a> {
    policy: &'a Item<'a>,
    path: String,
    ports: &'a Json,
    reach: Reach,
    /// The sorted positions of the workloads that its selectors name.
    peers: Vec<usize>,
    /// Its peers that are no workload here, in words.
    others: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Named,
    Cluster,
    Anything,
}

impl<'a> Network<'a> {
    pub fn new(model: &'a Model<'a>, workloads: &'a [Workload<'a>]) -> Network<'a> {
        let mut index = Index::new(model, workloads);
        let (mut incoming, mut outgoing) = (vec![None; workloads.len()], vec![None; workloads.len()]);
        let mut rules = Vec::new();
        for policy in model.items.iter().filter(|item| item.is("networking.k8s.io", "NetworkPolicy")) {
            let mut targets = index.select(
                policy.unmasked("spec.podSelector"),
                &Json::Null,
                policy.object.identity().namespace,
            );
            // Most networks cannot apply a policy to a pod that shares its machine's address.
            targets.retain(|&at| *workloads[at].item.at(&workloads[at].pod("hostNetwork")) != true);
            let types = match texts(policy.unmasked("spec.policyTypes")) {
                types if !types.is_empty() => types,
                _ if policy.each("spec.egress").is_empty() => vec!["Ingress"],
                _ => vec!["Ingress", "Egress"],
            };
            for direction in types {
                let (sides, field, peers): (&mut Vec<Side>, _, _) = match direction {
                    "Ingress" => (&mut incoming, "spec.ingress", "from"),
                    _ => (&mut outgoing, "spec.egress", "to"),
                };
                let first = rules.len();
                rules.extend(
                    policy
                        .each(field)
                        .into_iter()
                        .map(|path| Rule::read(policy, path, peers, &mut index, model)),
                );
                targets.iter().for_each(|&at| sides[at].get_or_insert_default().extend(first..rules.len()));
            }
        }
        let none = vec![BTreeMap::new(); workloads.len()];
        let has_guessed = index.has_guessed;
        let mut network = Network {
            workloads,
            rules,
            incoming,
            outgoing,
            callers: none.clone(),
            called: none,
            has_guessed,
        };
        network.connect();
        network
    }

    fn connect(&mut self) {
        let named = |side: &Side| -> Vec<(usize, usize)> {
            let rules = side.iter().flatten();
            rules.flat_map(|&rule| self.rules[rule].peers.iter().map(move |&peer| (peer, rule))).collect()
        };
        for own in 0..self.workloads.len() {
            let inward = named(&self.incoming[own]).into_iter().map(|(peer, rule)| (peer, own, rule, true));
            let outward = named(&self.outgoing[own]).into_iter().map(|(peer, rule)| (own, peer, rule, false));
            for (from, to, rule, is_inward) in inward.chain(outward).filter(|(from, to, ..)| from != to) {
                let (other_end, peer) =
                    if is_inward { (&self.outgoing[from], to) } else { (&self.incoming[to], from) };
                let shares = |ports| share_a_port(self.rules[rule].ports, ports, &self.workloads[to]);
                let agrees = |other: &Rule<'a>| other.admits(peer) && shares(other.ports);
                let is_allowed = match other_end {
                    Some(others) => others.iter().any(|&other| agrees(&self.rules[other])),
                    None => shares(&Json::Null),
                };
                if is_allowed {
                    // Each end cites a rule of its own, if it has one.
                    let (near, far) = (self.callers[to].entry(from), self.called[from].entry(to));
                    let (near, far) = if is_inward { (near, far) } else { (far, near) };
                    *near.or_default() = rule;
                    far.or_insert(rule);
                }
            }
        }
    }

    pub fn accepts_anything(&self, workload: usize) -> bool {
        self.is_open(&self.incoming[workload])
    }

    fn is_open(&self, side: &Side) -> bool {
        side.as_ref().is_none_or(|rules| rules.iter().any(|&rule| self.rules[rule].reach == Reach::Anything))
    }

    pub fn section(&self) -> Html {
        let rows = self.workloads.iter().enumerate().map(|(at, workload)| {
            vec![
                workload.item.cite(""),
                self.cell(&self.incoming[at], &self.callers[at], workload),
                self.cell(&self.outgoing[at], &self.called[at], workload),
            ]
        });
        let headings = ["Program", "May be called by", "May call"];
        html!("{}{}", picture::draw(self), table(&headings, rows, "No programs run here."))
    }

    fn cell(&self, side: &Side, peers: &BTreeMap<usize, usize>, own: &Workload) -> Html {
        /// One rule can join every pair of thousands of workloads.
        const MOST: usize = 50;
        let Some(rules) = side else { return html!("{} {}", alert("Anything"), aside("no rule limits it")) };
        let mut entries = Vec::new();
        for rule in rules.iter().map(|&rule| &self.rules[rule]) {
            let anything = (rule.reach == Reach::Anything).then(|| alert("Anything"));
            let others = anything.into_iter().chain(rule.others.iter().map(|other| html!("{}", other)));
            entries.extend(others.map(|other| {
                html!("{} {}", rule.policy.link(&rule.path, other), aside(rule.ports_in_words()))
            }));
        }
        for (&peer, &rule) in peers.iter().take(MOST) {
            let (peer, rule) = (self.workloads[peer].item, &self.rules[rule]);
            let place = if peer.namespace() == own.item.namespace() { "" } else { peer.namespace() };
            let place = if place.is_empty() { String::new() } else { format!("in {place}") };
            entries.push(html!("{} {}", rule.policy.link(&rule.path, peer.name()), aside(place)));
        }
        if peers.len() > MOST {
            entries.push(aside(format!("{} further programs are not listed", number(peers.len() - MOST))));
        }
        if entries.is_empty() { aside("Nothing in this report") } else { lines(entries) }
    }
}

impl<'a> Rule<'a> {
    fn read(policy: &'a Item<'a>, path: String, field: &str, index: &mut Index, model: &Model) -> Rule<'a> {
        let written = policy.each(&format!("{path}.{field}"));
        let mut reach = if written.is_empty() { Reach::Anything } else { Reach::Named };
        let (mut peers, mut others) = (Vec::new(), Vec::new());
        for at in written {
            let peer = policy.unmasked(&at);
            let (pods, namespaces, block) =
                (&peer["podSelector"], &peer["namespaceSelector"], &peer["ipBlock"]);
            let mut selected = Vec::new();
            if block["cidr"].as_str().is_some_and(|it| it.ends_with("/0"))
                && list(&block["except"]).is_empty()
            {
                reach = Reach::Anything;
                continue;
            } else if !namespaces.is_null() && selects_all(namespaces) && selects_all(pods) {
                reach = if reach == Reach::Anything { reach } else { Reach::Cluster };
            } else if block.is_null() {
                selected = index.select(pods, namespaces, policy.object.identity().namespace);
            }
            // A whole namespace may hold more than is in this report.
            if selected.is_empty() || selects_all(pods) {
                others.push(model.secrets.scrub(&describe(policy.at(&at))));
            }
            peers.append(&mut selected);
        }
        peers.sort_unstable();
        Rule { policy, ports: &policy.unmasked(&path)["ports"], path, reach, peers, others }
    }

    fn admits(&self, workload: usize) -> bool {
        self.reach != Reach::Named || self.peers.binary_search(&workload).is_ok()
    }

    fn ports_in_words(&self) -> String {
        let port = |port: &Json| match (&port["port"], &port["endPort"]) {
            (Json::Null, _) => "any".to_owned(),
            (only, Json::Null) => plain(only),
            (first, last) => format!("{} to {}", plain(first), plain(last)),
        };
        let mut ports: Vec<_> = list(&self.policy.at(&self.path)["ports"]).iter().map(port).collect();
        ports.dedup();
        if ports.is_empty() { String::new() } else { format!("on port {}", listed(ports)) }
    }
}
