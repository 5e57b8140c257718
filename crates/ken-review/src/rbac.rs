//! What one rule of a role allows, as the API server decides it.

use ken_object::json::{list, text};
use serde_json::Value as Json;

/// The API group of roles and bindings.
pub const RBAC: &str = "rbac.authorization.k8s.io";

/// One entry of a role's `rules`.
pub struct Rule<'a> {
    pub verbs: Vec<&'a str>,
    pub groups: Vec<&'a str>,
    /// The resources, or the URLs of a rule that is not about resources.
    pub targets: Vec<&'a str>,
    pub names: Vec<&'a str>,
}

impl<'a> Rule<'a> {
    /// Reads a rule. A missing list is empty.
    pub fn read(json: &'a Json) -> Rule<'a> {
        let texts = |key: &str| list(&json[key]).iter().map(text).collect::<Vec<_>>();
        Rule {
            verbs: texts("verbs"),
            groups: texts("apiGroups"),
            targets: [texts("resources"), texts("nonResourceURLs")].concat(),
            names: texts("resourceNames"),
        }
    }

    /// Whether the rule allows `verb` on `target`. Without a `group`, `target` is a URL. Without a `name`, the
    /// request is for every object.
    ///
    /// ```text
    /// {verbs: [get], apiGroups: [apps], resources: ["*/scale"], resourceNames: [web]}
    ///
    /// get  deployments/scale  web   allowed
    /// get  deployments        web   refused: only the subresource is granted
    /// get  deployments/scale  (all) refused: only one name is granted
    /// ```
    pub fn allows(&self, verb: &str, group: Option<&str>, target: &str, name: Option<&str>) -> bool {
        let has = |words: &[&str], word: &str| words.iter().any(|listed| *listed == "*" || *listed == word);
        let has_target = match group {
            Some(group) => {
                let of_any = target.split_once('/').map(|(_, subresource)| format!("*/{subresource}"));
                has(&self.groups, group)
                    && (has(&self.targets, target)
                        || of_any.is_some_and(|wildcard| has(&self.targets, &wildcard)))
            }
            None => {
                let covers = |url: &&str| match url.strip_suffix('*') {
                    Some(prefix) => target.starts_with(prefix),
                    None => *url == target,
                };
                self.groups.is_empty() && self.targets.iter().any(covers)
            }
        };
        let has_name = self.names.is_empty() || name.is_some_and(|name| self.names.contains(&name));
        has_target && has_name && has(&self.verbs, verb)
    }
}
