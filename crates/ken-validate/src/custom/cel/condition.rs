//! CEL as Flux's health checks use it: each top-level field of an object is a variable without a type.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::ast::Expr;
use super::check::TYPE_NAMES;
use super::declaration::untyped;
use super::eval::{Budget, Machine};
use super::types::Type;
use super::value::Value;
use super::{CompileError, check, parse};

/// A condition on an object, as in `status.phase == 'Ready'`.
pub struct ObjectCondition {
    root: Expr,
    variables: Vec<String>,
}

impl ObjectCondition {
    /// Compiles a condition. The error says what is wrong, and where in `source`.
    pub fn compile(source: &str) -> Result<ObjectCondition, String> {
        // A kind can have any field, so each word may name one. A variable that is never read does no harm.
        let words = source.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
        let names: BTreeSet<_> =
            words.filter(|word| !TYPE_NAMES.contains(word) && *word != "google").collect();
        let inputs: Vec<_> = names.iter().map(|name| (*name, Type::Dyn)).collect();
        let describe = |error: CompileError| error.describe(source);
        let mut root = parse::parse(source).map_err(describe)?;
        check::check(&mut root, &inputs, None).map_err(describe)?;
        if root.ty.join(&Type::Bool).is_none() {
            return Err(format!("it must give a bool, and gives {}", root.ty));
        }
        Ok(ObjectCondition { root, variables: names.into_iter().map(str::to_owned).collect() })
    }

    /// Whether the condition holds for `object`. `None` if it gives no bool, as when it reads a missing field.
    pub fn holds(&self, object: &Json) -> Option<bool> {
        let value = |name: &String| object.get(name).map_or(Value::Invalid("no such field"), untyped);
        let mut budget = Budget::default();
        match Machine::new(self.variables.iter().map(value).collect(), &mut budget).run(&self.root) {
            Ok(Value::Bool(holds)) => Some(holds),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn top_level_fields_are_variables() {
        let conditions = json!([{"type": "Ready", "status": "True"}]);
        let object = json!({"data": {"on": true, "n": 2}, "status": {"conditions": conditions}});
        for (source, expected) in [
            ("status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')", Some(true)),
            ("data.on", Some(true)),
            ("data.n > 2.5 || has(status.phase)", Some(false)),
            ("status.?phase.orValue('') == '' && sets.contains([1, 2], [data.n])", Some(true)),
            ("spec.paused || data.on", Some(true)),
            ("spec.paused", None),
            ("status.phase == 'Up'", None),
            ("data.n", None),
        ] {
            assert_eq!(ObjectCondition::compile(source).unwrap().holds(&object), expected, "{source}");
        }
        for source in ["", "status.", "1 + 1", "status.frobnicate()"] {
            assert!(ObjectCondition::compile(source).is_err(), "{source}");
        }
    }
}
