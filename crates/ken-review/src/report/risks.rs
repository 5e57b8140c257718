//! Settings that an auditor would ask about.

use std::collections::BTreeMap;

use super::access::{RBAC, is_binding, public_group};
use super::exposure::has_tls;
use super::html::{Html, counted, html, lines};
use super::model::{Item, Model, Workload, texts};
use super::network::Network;
use super::workloads::{Pinning, pinning};
use ken_object::MASK;
use ken_object::json::text;

pub const HEADINGS: [&str; 3] = ["Level", "Finding", "Where"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    High,
    Medium,
    Low,
}

/// The level, what was found, and why it matters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Risk(Level, &'static str, &'static str);

macro_rules! risks {
    ($($name:ident: $level:ident, $finding:literal, $reason:literal;)*) => {
        $(const $name: Risk = Risk(Level::$level, $finding, $reason);)*
        const ALL: &[Risk] = &[$($name),*];
    };
}

risks! {
    PRIVILEGED: High, "Has full control of its machine",
        "A privileged program can reach everything on the machine, other programs and their secrets included.";
    SHARES_HOST: High, "Shares the machine's network or processes",
        "It is not walled off from the machine, and can watch or disturb other programs there.";
    HOST_FILES: High, "Opens the machine's own files",
        "Depending on the folder, it can read other programs' data or take over the machine.";
    CAPABILITIES: High, "Has extra system powers", "These go beyond what an ordinary program is given.";
    ADMIN: High, "Grants unlimited rights", "Whoever holds them can read, change or delete anything within their reach.";
    CROWD: High, "Grants rights to a crowd", "The rights go to everyone, and not to named people or programs.";
    ESCALATES: High, "Allows gaining further rights",
        "The holder can act as someone else, or hand out rights that it does not have.";
    WILDCARD: Medium, "Allows every action, or every kind of thing", "The rule also covers whatever is added later.";
    READS_SECRETS: Medium, "Allows reading all secrets", "The rule is not limited to named secrets.";
    RUNS_COMMANDS: Medium, "Allows running commands inside programs", "The holder can see and do all that the program can.";
    ROOT: Medium, "Runs as the administrator (root)", "A break-in to the program does more harm.";
    PLAIN_SECRET: Medium, "Has a secret in an ordinary setting", "Everyone who may look at the program's settings can read it.";
    UNPINNED: Medium, "Uses an image with no fixed version", "What runs can change without any change to this configuration.";
    UNENCRYPTED: Medium, "Has a web address with no encryption set",
        "Unless something in front of it encrypts, traffic can be read on the way.";
    OPEN: Medium, "Accepts connections from anything", "No network rule here limits who may connect to it.";
    MAY_BE_ROOT: Low, "Is not kept from running as the administrator", "The image decides which user it runs as.";
    UNLIMITED: Low, "Has no memory limit", "A fault in it can starve other programs on its machine.";
}

/// For each risk, the objects that have it, each with the first field that shows it.
#[derive(Default)]
pub struct Risks<'a>(BTreeMap<Risk, BTreeMap<usize, (&'a Item<'a>, String)>>);

impl<'a> Risks<'a> {
    pub fn find(model: &'a Model, workloads: &[Workload<'a>], network: &Network) -> Risks<'a> {
        let mut risks = Risks::default();
        for (position, workload) in workloads.iter().enumerate() {
            risks.in_pod(workload);
            workload.containers().iter().for_each(|container| risks.in_container(workload, container));
            risks.add_if(network.accepts_anything(position), OPEN, workload.item, "");
        }
        for item in &model.items {
            if item.is(RBAC, "Role") || item.is(RBAC, "ClusterRole") {
                item.each("rules").iter().for_each(|rule| risks.in_rule(item, rule));
            } else if is_binding(item) {
                let role = item.unmasked("roleRef");
                risks.add_if(
                    role["kind"] == "ClusterRole" && role["name"] == "cluster-admin",
                    ADMIN,
                    item,
                    "roleRef.name",
                );
                for subject in item.each("subjects") {
                    risks.add_if(
                        public_group(text(&item.unmasked(&subject)["name"])).is_some(),
                        CROWD,
                        item,
                        &subject,
                    );
                }
            } else if item.is("networking.k8s.io", "Ingress") {
                risks.add_if(item.each("spec.tls").is_empty(), UNENCRYPTED, item, "spec");
                for rule in item.each("spec.rules") {
                    risks.add_if(!has_tls(item, &rule), UNENCRYPTED, item, &rule);
                }
            }
        }
        risks
    }

    /// How many kinds of risk were found, and how many of those are high.
    pub fn counts(&self) -> (usize, usize) {
        (self.0.len(), self.0.keys().filter(|risk| risk.0 == Level::High).count())
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<Html>> {
        self.0.iter().map(|(Risk(level, finding, reason), places)| {
            let level = match level {
                Level::High => "High",
                Level::Medium => "Medium",
                Level::Low => "Low",
            };
            vec![
                html!("<span class=\"level {}\">{}</span>", level.to_lowercase(), level),
                html!("<strong>{}</strong> <div class=\"aside\">{}</div>", finding, reason),
                lines(places.values().map(|(item, path)| item.cite(path))),
            ]
        })
    }

    /// What was looked for.
    pub fn catalogue() -> Html {
        let all: Html = ALL.iter().map(|risk| html!("<li>{}</li>", risk.1)).collect();
        html!(
            "<details><summary>The {} that ken looks for</summary><ul>{}</ul></details>",
            counted(ALL.len(), "risk", "risks"),
            all
        )
    }

    fn add_if(&mut self, is_found: bool, risk: Risk, item: &'a Item<'a>, path: &str) {
        if is_found {
            self.0.entry(risk).or_default().entry(item.index).or_insert_with(|| (item, path.to_owned()));
        }
    }

    fn in_pod(&mut self, workload: &Workload<'a>) {
        let item = workload.item;
        for path in ["hostNetwork", "hostPID", "hostIPC"].map(|field| workload.pod(field)) {
            self.add_if(*item.unmasked(&path) == true, SHARES_HOST, item, &path);
        }
        for path in item.each(&workload.pod("volumes")).iter().map(|volume| format!("{volume}.hostPath")) {
            self.add_if(item.unmasked(&path).is_object(), HOST_FILES, item, &path);
        }
        let variables = workload.in_containers("env").into_iter().map(|variable| variable + ".value");
        for path in variables.chain(workload.in_containers("command")).chain(workload.in_containers("args")) {
            // `$(NAME)` refers to another variable.
            let value = text(item.unmasked(&path));
            let is_literal = !(value.is_empty() || value.starts_with("$("));
            self.add_if(is_literal && text(item.at(&path)).contains(MASK), PLAIN_SECRET, item, &path);
        }
    }

    fn in_container(&mut self, workload: &Workload<'a>, container: &str) {
        let item = workload.item;
        let own = |field: &str| format!("{container}.{field}");
        // A container's setting wins over its pod's.
        let effective = |field: &str| match item.unmasked(&own(field)).is_null() {
            true => workload.pod(field),
            false => own(field),
        };
        for path in
            [own("securityContext.privileged"), effective("securityContext.windowsOptions.hostProcess")]
        {
            self.add_if(*item.unmasked(&path) == true, PRIVILEGED, item, &path);
        }
        let added = own("securityContext.capabilities.add");
        let has_more = texts(item.unmasked(&added)).iter().any(|name| *name != "NET_BIND_SERVICE");
        self.add_if(has_more, CAPABILITIES, item, &added);

        let user = effective("securityContext.runAsUser");
        let is_kept = *item.unmasked(&effective("securityContext.runAsNonRoot")) == true;
        self.add_if(*item.unmasked(&user) == 0, ROOT, item, &user);
        self.add_if(item.unmasked(&user).is_null() && !is_kept, MAY_BE_ROOT, item, container);
        self.add_if(
            pinning(text(item.unmasked(&own("image")))) == Pinning::None,
            UNPINNED,
            item,
            &own("image"),
        );
        self.add_if(
            item.unmasked(&effective("resources.limits.memory")).is_null(),
            UNLIMITED,
            item,
            container,
        );
    }

    fn in_rule(&mut self, role: &'a Item<'a>, path: &str) {
        let rule = role.unmasked(path);
        let has = |field: &str, words: &[&str]| texts(&rule[field]).iter().any(|word| words.contains(word));
        let (any_verb, any_resource) = (has("verbs", &["*"]), has("resources", &["*"]));
        if any_verb && any_resource && has("apiGroups", &["*"]) {
            return self.add_if(true, ADMIN, role, path);
        }
        let covers = |resource| has("apiGroups", &["", "*"]) && has("resources", &[resource, "*"]);
        let reads = has("verbs", &["get", "list", "watch", "*"]) && texts(&rule["resourceNames"]).is_empty();
        let owns_roles =
            any_verb && has("apiGroups", &[RBAC, "*"]) && has("resources", &["roles", "clusterroles", "*"]);
        self.add_if(any_verb || any_resource, WILDCARD, role, path);
        self.add_if(covers("secrets") && reads, READS_SECRETS, role, path);
        self.add_if(covers("pods/exec") && has("verbs", &["create", "get", "*"]), RUNS_COMMANDS, role, path);
        self.add_if(owns_roles || has("verbs", &["escalate", "bind", "impersonate"]), ESCALATES, role, path);
    }
}
