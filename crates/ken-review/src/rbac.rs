//! What one rule of a role allows, as the API server decides it.

use ken_object::json::{list, text};
use serde_json::Value as Json;

pub const RBAC: &str = "rbac.authorization.k8s.io";

pub struct Rule<'a> {
    pub verbs: Vec<&'a str>,
    pub groups: Vec<&'a str>,
    /// Resources, or else URLs.
    pub targets: Vec<&'a str>,
    pub names: Vec<&'a str>,
}

impl<'a> Rule<'a> {
    pub fn read(json: &'a Json) -> Rule<'a> {
        let texts = |key: &str| list(&json[key]).iter().map(text).collect::<Vec<_>>();
        Rule {
            verbs: texts("verbs"),
            groups: texts("apiGroups"),
            targets: [texts("resources"), texts("nonResourceURLs")].concat(),
            names: texts("resourceNames"),
        }
    }

    /// Without a group, `target` is a URL. Without a name, it is every object.
    pub fn allows(&self, verb: &str, group: Option<&str>, target: &str, name: Option<&str>) -> bool {
        let has = |words: &[&str], word: &str| words.iter().any(|it| *it == "*" || *it == word);
        let has_target = match group {
            Some(group) => {
                let of_any = target.split_once('/').map(|(_, subresource)| format!("*/{subresource}"));
                has(&self.groups, group)
                    && (has(&self.targets, target) || of_any.is_some_and(|it| has(&self.targets, &it)))
            }
            None => {
                let covers =
                    |url: &&str| url.strip_suffix('*').map_or(*url == target, |it| target.starts_with(it));
                self.groups.is_empty() && self.targets.iter().any(covers)
            }
        };
        let has_name = self.names.is_empty() || name.is_some_and(|name| self.names.contains(&name));
        has_target && has_name && has(&self.verbs, verb)
    }
}
