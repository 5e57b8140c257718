//! One ingress or egress rule of a NetworkPolicy: whom it admits.

use std::rc::Rc;

use ken_object::json::text;
use serde_json::Value as Json;

use super::addresses::{self, blocks};
use super::ranges::Ranges;
use super::selector::{Index, Selection, describe, is_open_ended, only_namespace};
use crate::report::html::{listed, number};
use crate::report::model::{Item, texts};

/// The most workloads that are listed for one selector. A wider selector is described in words, or else one rule
/// could put every pair of thousands of programs on the page.
pub const MOST_NAMED: usize = 26;
/// What the page calls a peer without any limit.
pub const ANYTHING: &str = "Anything, the internet too";

/// One ingress or egress rule, with its peers resolved.
pub struct Rule<'a> {
    pub policy: &'a Item<'a>,
    pub path: String,
    /// The positions of the workloads that the page lists for the rule.
    pub named: Vec<usize>,
    /// The peers that a list of workloads does not cover.
    pub crowds: Vec<Crowd>,
    /// Whether the rule admits a workload only by a guess at what the cluster has.
    pub is_guess: bool,
    /// Whether the rule admits pods by their label from any namespace.
    pub trusts_label: bool,
}

/// A set of peers that the page describes in words, and does not list.
pub struct Crowd {
    pub words: String,
    pub members: Members,
}

/// Who belongs to a [`Crowd`].
pub enum Members {
    Anything,
    Addresses(Ranges),
    /// Every program, or all but those that it excludes.
    Cluster(Rc<Selection>),
    Programs(Rc<Selection>),
}

impl<'a> Rule<'a> {
    /// Reads the rule at `path` in `policy`. `field` is `from` or `to`.
    pub fn read(policy: &'a Item<'a>, path: String, field: &str, index: &mut Index) -> Rule<'a> {
        let peers = policy.each(&format!("{path}.{field}"));
        let mut rule = Rule {
            policy,
            path,
            named: Vec::new(),
            crowds: Vec::new(),
            is_guess: false,
            trusts_label: false,
        };
        if peers.is_empty() {
            rule.crowds.push(Crowd { words: ANYTHING.to_owned(), members: Members::Anything });
        }
        for peer in peers {
            if policy.unmasked(&peer)["ipBlock"].is_object() {
                rule.add_block(&format!("{peer}.ipBlock"))
            } else {
                rule.add_selectors(&peer, index)
            }
        }
        rule
    }

    /// The rule's `ports`, as they are written.
    pub fn ports(&self) -> &'a Json {
        &self.policy.unmasked(&self.path)["ports"]
    }

    fn add_block(&mut self, path: &str) {
        let block = self.policy.unmasked(path);
        let cidr = blocks([text(&block["cidr"])]);
        // A variable may be filled in with any block.
        let is_known = !cidr.is_empty();
        let addresses =
            if is_known { cidr } else { blocks(["::/0"]) }.without(&blocks(texts(&block["except"])));
        let shown = self.policy.at(path);
        let mut written = text(&shown["cidr"]).to_owned();
        if !texts(&shown["except"]).is_empty() {
            written += &format!(" except {}", listed(texts(&shown["except"])));
        }
        let words = match (addresses::is_internet(&addresses), addresses::may_hold_pods(&addresses)) {
            _ if !is_known => format!("Addresses that are not known here ({written})"),
            (true, true) => format!("The internet and private networks ({written})"),
            (true, false) => format!("The internet ({written})"),
            (false, true) => format!("Private addresses {written}, which programs may have too"),
            (false, false) => format!("Internet addresses {written}"),
        };
        self.crowds.push(Crowd { words, members: Members::Addresses(addresses) });
    }

    fn add_selectors(&mut self, path: &str, index: &mut Index) {
        let peer = self.policy.unmasked(path);
        let pods = &peer["podSelector"];
        let namespaces = &peer["namespaceSelector"];
        let home = self.policy.object.identity().namespace;
        let selection = index.select(pods, namespaces, home);
        let count = selection.possible.len();
        let mut words = describe(self.policy.at(path), self.policy.namespace());
        self.is_guess |= selection.is_guess();

        let is_any_namespace = !namespaces.is_null() && is_open_ended(namespaces);
        if is_any_namespace && is_open_ended(pods) {
            return self.crowds.push(Crowd { words, members: Members::Cluster(selection) });
        }
        self.trusts_label |= is_any_namespace;
        if count <= MOST_NAMED {
            self.named.extend(&selection.possible);
        } else {
            words += &format!(" ({} in this report)", number(count));
        }
        // A whole namespace, or a label in several, may take in more than this report has.
        let is_told_by_names = (1..=MOST_NAMED).contains(&count)
            && !is_open_ended(pods)
            && only_namespace(namespaces, home).is_some();
        if !is_told_by_names {
            self.crowds.push(Crowd { words, members: Members::Programs(selection) });
        }
    }
}

impl Crowd {
    /// Whether the workload at `position` may belong to the crowd.
    pub fn admits(&self, position: usize) -> bool {
        match &self.members {
            Members::Anything => true,
            Members::Addresses(addresses) => addresses::may_hold_pods(addresses),
            Members::Cluster(selection) | Members::Programs(selection) => {
                selection.possible.binary_search(&position).is_ok()
            }
        }
    }
}
