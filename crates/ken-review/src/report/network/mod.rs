//! Which workloads may connect to which, by Kubernetes' NetworkPolicies.
//!
//! A call needs the consent of both ends on one port. Say that `web` may call anything on ports 80 and 443, and that
//! `orders` admits `web` on 443 and 8443. Then the page lists the pair, with port 443. A pair that neither end names is
//! not listed: it follows from a line such as "Anything, on port 80" at each end.

pub mod addresses;
mod picture;
pub mod ports;
mod ranges;
mod rule;
mod selector;
mod table;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use self::ranges::Ranges;
use self::rule::{Crowd, Members, Rule};
pub use self::selector::Index;
use super::model::{Item, Model, Workload, texts};

/// The connections that the NetworkPolicies of one target allow.
pub struct Network<'a> {
    workloads: &'a [Workload<'a>],
    rules: Vec<Rule<'a>>,
    incoming: Vec<Side>,
    outgoing: Vec<Side>,
    /// Whether a selector depends on something that only the cluster knows.
    pub has_guessed: bool,
}

/// One direction of one workload. Rules are known by their positions.
#[derive(Clone, Default)]
struct Side {
    /// Whether a policy covers the workload in this direction. If none does, all is allowed.
    is_limited: bool,
    /// For each peer that the rules name, the positions of those rules.
    naming: BTreeMap<usize, Vec<usize>>,
    /// The rules that admit a [`Crowd`].
    general: Vec<usize>,
    /// The workloads that either end names and both allow.
    calls: BTreeMap<usize, Call>,
}

#[derive(Clone)]
struct Call {
    ports: Ranges,
    /// The rule that the page cites for the call.
    rule: usize,
}

/// How widely a workload can call or be called. The widest is last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Limited,
    /// Anyone who can give a program the right label, in any namespace.
    Label,
    Cluster,
    Internet,
}

impl<'a> Network<'a> {
    /// Works out the allowed calls between `workloads`.
    pub fn new(model: &'a Model<'a>, workloads: &'a [Workload<'a>], index: &mut Index) -> Network<'a> {
        let sides = vec![Side::default(); workloads.len()];
        let mut network = Network {
            workloads,
            rules: Vec::new(),
            incoming: sides.clone(),
            outgoing: sides,
            has_guessed: false,
        };
        for policy in model.items.iter().filter(|item| item.is("networking.k8s.io", "NetworkPolicy")) {
            network.add(policy, index);
        }
        network.connect();
        network
    }

    fn add(&mut self, policy: &'a Item<'a>, index: &mut Index) {
        let targets = index.select(
            policy.unmasked("spec.podSelector"),
            &Json::Null,
            policy.object.identity().namespace,
        );
        let types = match texts(policy.unmasked("spec.policyTypes")) {
            types if !types.is_empty() => types,
            _ if policy.each("spec.egress").is_empty() => vec!["Ingress"],
            _ => vec!["Ingress", "Egress"],
        };
        self.has_guessed |= targets.is_guess();
        for (direction, sides, field, peers) in [
            ("Ingress", &mut self.incoming, "spec.ingress", "from"),
            ("Egress", &mut self.outgoing, "spec.egress", "to"),
        ] {
            if !types.contains(&direction) {
                continue;
            }
            // A policy that may not apply adds what it allows, and limits nothing.
            for &target in &targets.certain {
                sides[target].is_limited = !shares_machine_address(&self.workloads[target]);
            }
            for path in policy.each(field) {
                let rule = Rule::read(policy, path, peers, index);
                self.has_guessed |= rule.is_guess;
                targets.possible.iter().for_each(|&target| sides[target].add(&rule, self.rules.len()));
                self.rules.push(rule);
            }
        }
    }

    fn connect(&mut self) {
        let mut pairs = BTreeSet::new();
        for own in 0..self.workloads.len() {
            pairs.extend(self.incoming[own].naming.keys().map(|&caller| (caller, own)));
            pairs.extend(self.outgoing[own].naming.keys().map(|&called| (own, called)));
        }
        for (from, to) in pairs.into_iter().filter(|(from, to)| from != to) {
            let (out_by_name, out) = self.ports(&self.outgoing[from], to, to);
            let (in_by_name, inward) = self.ports(&self.incoming[to], from, to);
            let ports: Ranges = out_by_name
                .intersection(&inward)
                .iter()
                .chain(in_by_name.intersection(&out).iter())
                .collect();
            let first_rule = |side: &Side, peer| side.naming.get(&peer).map(|rules| rules[0]);
            let egress = first_rule(&self.outgoing[from], to);
            let ingress = first_rule(&self.incoming[to], from);
            // Each end cites a rule of its own, if it has one.
            if let (Some(egress), Some(ingress)) = (egress.or(ingress), ingress.or(egress))
                && !ports.is_empty()
            {
                self.outgoing[from].calls.insert(to, Call { ports: ports.clone(), rule: egress });
                self.incoming[to].calls.insert(from, Call { ports, rule: ingress });
            }
        }
    }

    /// The ports of `target` that `side` allows for `peer`: by the rules that name the peer, and by all its rules.
    fn ports(&self, side: &Side, peer: usize, target: usize) -> (Ranges, Ranges) {
        let ports_of = |rules: &[usize]| -> Ranges {
            let each: Vec<_> = rules
                .iter()
                .map(|&rule| ports::of_rule(self.rules[rule].ports(), &self.workloads[target]))
                .collect();
            each.iter().flat_map(Ranges::iter).collect()
        };
        let mut rules = side.naming.get(&peer).cloned().unwrap_or_default();
        let by_name = ports_of(&rules);
        if !side.is_limited {
            return (by_name, ports::all());
        }
        rules.extend(
            side.general
                .iter()
                .filter(|&&rule| self.rules[rule].crowds.iter().any(|crowd| crowd.admits(peer))),
        );
        (by_name, ports_of(&rules))
    }

    /// How widely the workload at `position` can be called, on at least one port.
    pub fn callers(&self, position: usize) -> Reach {
        self.reach(&self.incoming[position])
    }

    /// How widely the workload at `position` can call, on at least one port.
    pub fn called(&self, position: usize) -> Reach {
        self.reach(&self.outgoing[position])
    }

    fn reach(&self, side: &Side) -> Reach {
        let mut reach = if side.is_limited { Reach::Limited } else { Reach::Internet };
        let mut blocks = Vec::new();
        for (rule, crowd) in self.crowds(side) {
            match &crowd.members {
                Members::Anything => reach = Reach::Internet,
                Members::Cluster(_) => reach = reach.max(Reach::Cluster),
                Members::Programs(_) if rule.trusts_label => reach = reach.max(Reach::Label),
                Members::Programs(_) => {}
                Members::Addresses(addresses) => blocks.extend(addresses.iter()),
            }
        }
        match blocks.into_iter().collect() {
            sum if addresses::is_internet(&sum) => Reach::Internet,
            sum if addresses::may_be_cluster(&sum) => reach.max(Reach::Cluster),
            _ => reach,
        }
    }

    fn crowds(&self, side: &Side) -> impl Iterator<Item = (&Rule<'a>, &Crowd)> {
        let rules = side.general.iter().map(|&rule| &self.rules[rule]);
        rules.flat_map(|rule| rule.crowds.iter().map(move |crowd| (rule, crowd)))
    }
}

impl Side {
    fn add(&mut self, rule: &Rule, position: usize) {
        for &peer in &rule.named {
            self.naming.entry(peer).or_default().push(position);
        }
        if !rule.crowds.is_empty() {
            self.general.push(position);
        }
    }
}

/// Whether the pods use `hostNetwork`. Most network plugins cannot apply a policy to such a pod.
fn shares_machine_address(workload: &Workload) -> bool {
    *workload.item.unmasked(&workload.pod("hostNetwork")) == true
}
