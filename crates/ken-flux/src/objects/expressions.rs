//! A run's `healthCheckExprs`, which take the place of kstatus for the kinds that they name.

use std::collections::HashMap;

use ken_object::json::group_and_version;
use ken_validate::ObjectCondition;
use serde_json::Value as Json;

use super::health::Unhealthy;
use crate::api::reason::INVALID_CEL_EXPRESSION;
use crate::api::{HealthCheckExprs, Target};
use crate::failure::Failure;

/// The compiled checks, by group and kind. An empty kind stands for the whole group.
#[derive(Default)]
pub struct Expressions(HashMap<(String, String), Check>);

/// The expressions for one kind, each with the name of its field, in the order in which Flux tries them.
pub struct Check(Vec<(&'static str, ObjectCondition)>);

impl Expressions {
    /// Compiles the expressions. Two entries for the same group and kind are an error.
    pub fn compile(written: &[HealthCheckExprs]) -> Result<Expressions, Failure> {
        let mut checks = HashMap::new();
        for (index, check) in written.iter().enumerate() {
            let fail =
                |why: String| Failure::new(INVALID_CEL_EXPRESSION, format!("healthCheckExprs[{index}]{why}"));
            let sources =
                [("inProgress", &check.in_progress), ("failed", &check.failed), ("current", &check.current)];
            let mut conditions = Vec::new();
            for (field, source) in sources {
                if !source.is_empty() || field == "current" {
                    let condition = ObjectCondition::compile(source);
                    conditions.push((field, condition.map_err(|why| fail(format!(".{field}: {why}")))?));
                }
            }
            let kind = (group_and_version(&check.api_version).0.to_owned(), check.kind.clone());
            if checks.insert(kind, Check(conditions)).is_some() {
                return Err(fail(" has the group and kind of an earlier one: join the two".to_owned()));
            }
        }
        Ok(Expressions(checks))
    }

    /// The check for the kind of `target`, or else for its group.
    pub fn check_for(&self, target: &Target) -> Option<&Check> {
        let find = |kind: &str| self.0.get(&(target.group.clone(), kind.to_owned()));
        find(&target.kind).or_else(|| find(""))
    }
}

impl Check {
    /// Evaluates the expressions in order. The first that is true decides.
    pub fn judge(&self, object: &Json) -> Result<(), Unhealthy> {
        for (field, condition) in &self.0 {
            // The cause is left out, because it can quote a value.
            let unknown = || Unhealthy::InProgress(format!("`{field}` gives no bool: is a field missing?"));
            if condition.holds(object).ok_or_else(unknown)? {
                return match *field {
                    "current" => Ok(()),
                    "failed" => Err(Unhealthy::Failed("`failed` is true".to_owned())),
                    _ => Err(Unhealthy::InProgress(format!("`{field}` is true"))),
                };
            }
        }
        Err(Unhealthy::InProgress("`current` is false".to_owned()))
    }
}
