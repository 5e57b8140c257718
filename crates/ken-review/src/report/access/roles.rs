//! The rules that a role ends up with in a cluster, whether it is written here, built in, or gathered from others.
//!
//! `admin` has no rule of its own. It gathers the roles with the label `aggregate-to-admin`, and one of those is `edit`,
//! which gathers `view` in turn. So a role here with the label `aggregate-to-view` adds to all three.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use ken_object::json::{list, name, text};
use ken_object::selector;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::rbac::RBAC;
use crate::report::model::{Item, Model};

/// The built-in ClusterRoles, as `tests/list-built-in-roles` wrote them.
static BUILT_IN: LazyLock<Json> =
    LazyLock::new(|| serde_json::from_str(include_str!("built_in_roles.json")).unwrap_or_default());

/// A Role or a ClusterRole.
#[derive(Clone, Copy)]
pub struct Role<'a> {
    pub data: &'a Json,
    /// The role's object in the report. `None` if the role is built in.
    pub item: Option<&'a Item<'a>>,
}

/// All that a binding's role allows.
#[derive(Default)]
pub struct Rights<'a> {
    /// The roles whose written rules count.
    pub parts: Vec<Role<'a>>,
    pub is_built_in: bool,
    /// Whether the role aggregates rules, and so may gain some from roles that are not in the report.
    pub is_gathered: bool,
}

/// The roles that bindings can refer to, with the aggregation between them.
pub struct Roles<'a> {
    model: &'a Model<'a>,
    cluster_roles: Vec<Role<'a>>,
    /// The positions of the cluster roles by name. A built-in role that is also written here has both forms, since
    /// the server restores its rules.
    by_name: FxHashMap<&'a str, Vec<usize>>,
    /// For each cluster role, those that its selectors match.
    gathered: Vec<Vec<usize>>,
}

impl<'a> Roles<'a> {
    /// Indexes the ClusterRoles of `model` and the built-in ones.
    pub fn new(model: &'a Model<'a>) -> Roles<'a> {
        let written = model.items.iter().filter(|item| item.is(RBAC, "ClusterRole"));
        let written = written.map(|item| Role { data: &item.object.data, item: Some(item) });
        let cluster_roles: Vec<_> =
            written.chain(list(&BUILT_IN).iter().map(|data| Role { data, item: None })).collect();
        let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut gathered = Vec::new();
        for (position, role) in cluster_roles.iter().enumerate() {
            by_name.entry(name(role.data)).or_default().push(position);
            let matching =
                list(&role.data["aggregationRule"]["clusterRoleSelectors"]).iter().flat_map(|selector| {
                    let others = cluster_roles.iter().enumerate().filter(|(other, _)| *other != position);
                    others
                        .filter(|(_, other)| selector::matches(selector, &other.data["metadata"]["labels"]))
                        .map(|(other, _)| other)
                });
            gathered.push(matching.collect());
        }
        Roles { model, cluster_roles, by_name, gathered }
    }

    /// The rights that `binding` grants. `None` if its role is defined elsewhere.
    pub fn of_binding(&self, binding: &Item) -> Option<Rights<'a>> {
        let name = text(binding.unmasked("roleRef.name"));
        if *binding.unmasked("roleRef.kind") != "Role" {
            return self.of_cluster_role(name);
        }
        let item = self.model.find(RBAC, "Role", binding.object.identity().namespace, name)?;
        Some(Rights { parts: vec![Role { data: &item.object.data, item: Some(item) }], ..Rights::default() })
    }

    /// The rights of a ClusterRole, with those that it aggregates. `None` if it is defined elsewhere.
    pub fn of_cluster_role(&self, name: &str) -> Option<Rights<'a>> {
        let own = self.by_name.get(name)?;
        let mut reached = self.reached_from(own);
        reached.extend(own);
        let parts = reached.into_iter().filter(|&position| self.keeps_written_rules(position));
        let forms = || own.iter().map(|&position| self.cluster_roles[position]);
        Some(Rights {
            parts: parts.map(|position| self.cluster_roles[position]).collect(),
            is_built_in: forms().any(|role| role.item.is_none()),
            is_gathered: forms().any(|role| role.data["aggregationRule"].is_object()),
        })
    }

    /// The roles that those at `starts` gather, directly or through others.
    fn reached_from(&self, starts: &[usize]) -> BTreeSet<usize> {
        let mut reached = BTreeSet::new();
        let mut waiting = starts.to_vec();
        while let Some(position) = waiting.pop() {
            waiting.extend(self.gathered[position].iter().filter(|&&other| reached.insert(other)));
        }
        reached
    }

    /// Whether a role's written rules count. The controller replaces them with those that the role aggregates. It
    /// leaves them if there are none, and in a cycle they come back.
    fn keeps_written_rules(&self, position: usize) -> bool {
        let reached = self.reached_from(&[position]);
        reached.contains(&position)
            || reached.iter().all(|&other| list(&self.cluster_roles[other].data["rules"]).is_empty())
    }
}
