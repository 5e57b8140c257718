//! Who may do what: role bindings, in words.

mod roles;
mod sentence;

use std::collections::BTreeMap;

use ken_object::json::{list, text};

pub use self::roles::{Rights, Role, Roles};
use super::html::{Html, ToHtml, alert, aside, html, lines, listed};
use super::model::{Item, Model, Workload, full_name};
use crate::rbac::{RBAC, Rule};

/// The headings of the table of access.
pub const HEADINGS: [&str; 4] = ["Who", "May", "Where", "Granted by"];

/// The built-in roles that are meant for people, each with a summary of its rights.
const FOR_PEOPLE: [(&str, &str); 4] = [
    ("cluster-admin", "Do anything, without limit"),
    ("admin", "Read and change almost everything, secrets and rights too"),
    ("edit", "Read and change most things, secrets too, and act as any program"),
    ("view", "Read most things"),
];

/// Whom a subject of a binding stands for.
pub enum Holder<'a> {
    /// A service account, with its namespace and name.
    Account(&'a str, &'a str),
    Crowd(String),
    Group,
    User,
}

impl<'a> Holder<'a> {
    /// The holder that the subject at `path` of `binding` stands for.
    pub fn at(binding: &'a Item, path: &str) -> Holder<'a> {
        let subject = binding.unmasked(path);
        let name = text(&subject["name"]);
        let crowd = |words: &str| Holder::Crowd(words.to_owned());
        match (text(&subject["kind"]), name) {
            ("ServiceAccount", _) => match text(&subject["namespace"]) {
                "" => Holder::Account(binding.object.identity().namespace, name),
                namespace => Holder::Account(namespace, name),
            },
            ("User", "system:anonymous") | ("Group", "system:unauthenticated") => {
                crowd("anyone, without signing in")
            }
            ("Group", "system:authenticated") => crowd("everyone who can sign in"),
            ("Group", "system:serviceaccounts") => crowd("every program in the cluster"),
            ("Group", _) if name.starts_with("system:serviceaccounts:") => {
                crowd("every program in that namespace")
            }
            ("Group", _) => Holder::Group,
            _ => match name.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':')) {
                Some((namespace, name)) => Holder::Account(namespace, name),
                None => Holder::User,
            },
        }
    }
}

/// Whether `item` is a RoleBinding or a ClusterRoleBinding.
pub fn is_binding(item: &Item) -> bool {
    item.is(RBAC, "RoleBinding") || item.is(RBAC, "ClusterRoleBinding")
}

/// What the page calls the subject at `path`.
pub fn holder_name(binding: &Item, path: &str) -> String {
    let subject = binding.at(path);
    let namespace = match text(&subject["namespace"]) {
        _ if subject["kind"] != "ServiceAccount" => "",
        "" => binding.namespace(),
        namespace => namespace,
    };
    full_name(namespace, text(&subject["name"]))
}

/// The rows of the table of access.
pub fn rows(model: &Model, workloads: &[Workload], roles: &Roles) -> Vec<Vec<Html>> {
    let mut users: BTreeMap<(&str, &str), Vec<&Item>> = BTreeMap::new();
    for workload @ Workload { item, .. } in workloads {
        let names =
            ["serviceAccountName", "serviceAccount"].map(|field| text(item.unmasked(&workload.pod(field))));
        let account = names.into_iter().find(|name| !name.is_empty()).unwrap_or("default");
        users.entry((account, item.object.identity().namespace)).or_default().push(item);
    }
    let holder = |binding: &Item, path: String| {
        let what = match Holder::at(binding, &path) {
            Holder::Account(namespace, name) => {
                // A program without a namespace may be deployed to the account's.
                let homes = if namespace.is_empty() { vec![""] } else { vec![namespace, ""] };
                let programs = homes.into_iter().filter_map(|home| users.get(&(name, home))).flatten();
                let programs = lines(programs.map(|item| html!("used by {}", item.named())));
                html!("{} <div class=\"nested\">{}</div>", aside("a program's account"), programs)
            }
            Holder::Crowd(everyone) => alert(everyone),
            Holder::Group => aside("a group of users"),
            Holder::User => aside("a user"),
        };
        html!("{} {}", binding.link(&path, holder_name(binding, &path)), what)
    };
    let row = |binding: &Item| {
        let subjects = binding.each("subjects");
        let who = if subjects.is_empty() {
            aside("Nobody")
        } else {
            lines(subjects.into_iter().map(|path| holder(binding, path)))
        };
        let place = match (binding.kind(), binding.namespace()) {
            ("ClusterRoleBinding", _) => "The whole cluster".to_html(),
            (_, "") => "The namespace that it is deployed to".to_html(),
            (_, namespace) => html!("Namespace {}", namespace),
        };
        let role = aside(format!("with the role {}", text(binding.at("roleRef.name"))));
        let source = html!("{} {}", binding.link("roleRef.name", binding.full_name()), role);
        vec![who, rights(binding, roles.of_binding(binding)), place, source]
    };
    let bindings = model.items.iter().filter(|item| is_binding(item)).map(row);
    bindings.chain(additions(roles)).collect()
}

fn rights(binding: &Item, rights: Option<Rights>) -> Html {
    let Some(rights) = rights else { return alert("Not known, as the role is defined elsewhere") };
    let is_cluster_wide = binding.kind() == "ClusterRoleBinding";
    let mut told: Vec<_> = rights.parts.iter().flat_map(|role| rules_of(role, is_cluster_wide)).collect();
    if told.is_empty() && !rights.is_gathered {
        told.push(aside("Nothing"));
    }
    let name = text(binding.unmasked("roleRef.name"));
    let gist = FOR_PEOPLE.iter().find(|(role, _)| rights.is_built_in && *role == name);
    let gist: Html = gist.iter().map(|(_, words)| html!("<p><strong>{}</strong></p>", words)).collect();
    let rest = if rights.is_gathered {
        html!("<p>{}</p>", aside("Roles that are defined elsewhere can add to this."))
    } else {
        Html::default()
    };
    html!("{}{}{}", gist, lines(told), rest)
}

/// A line for each rule that has an effect. One for URLs has none in a namespace.
fn rules_of(role: &Role, is_cluster_wide: bool) -> Vec<Html> {
    let shown = role.item.map_or(role.data, |item| &item.data);
    let mut told = Vec::new();
    for (position, rule) in list(&shown["rules"]).iter().map(Rule::read).enumerate() {
        if is_cluster_wide || !rule.groups.is_empty() {
            let words = sentence::of(&rule);
            let words = role
                .item
                .map_or_else(|| words.to_html(), |item| item.link(&format!("rules[{position}]"), &words));
            told.push(html!("{} <code>{}</code>", words, rule.verbs.join(" ")));
        }
    }
    told
}

/// A role that adds to a built-in one gives rights to its holders, though no binding here names them.
fn additions(roles: &Roles) -> Vec<Vec<Html>> {
    let mut added: BTreeMap<usize, (&Item, Role, Vec<&str>)> = BTreeMap::new();
    for (name, _) in FOR_PEOPLE {
        for role in roles.of_cluster_role(name).unwrap_or_default().parts {
            if let Some(item) = role.item.filter(|item| !item.each("rules").is_empty()) {
                added.entry(item.index).or_insert((item, role, Vec::new())).2.push(name);
            }
        }
    }
    let row = |(item, role, names): (&Item, Role, Vec<&str>)| {
        vec![
            html!("Everyone with one of the built-in roles {}", listed(names)),
            lines(rules_of(&role, true)),
            "Wherever they have that role".to_html(),
            item.cite("metadata.labels"),
        ]
    };
    added.into_values().map(row).collect()
}
