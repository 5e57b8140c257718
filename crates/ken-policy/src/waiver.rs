//! Reads waivers: the named exceptions to a policy, each with its reason.

use glob::Pattern;
use ken_object::Object;
use ken_source::{SourceFile, Span};
use ken_yaml::Node;

use crate::form::Form;
use crate::invariant::identity;
use crate::{Result, codes};

/// The keys that limit a waiver to some objects.
const SELECTORS: [&str; 3] = ["kind", "namespace", "name"];

/// Lets some objects break one rule.
pub struct Waiver {
    /// The name of an invariant or of a ValidatingAdmissionPolicy.
    pub rule: String,
    /// Where the rule is named.
    pub span: Span,
    pub reason: String,
    /// The waiver's pattern for each of [`SELECTORS`], if it has one.
    patterns: [Option<Pattern>; 3],
}

/// The waivers in `file`, or its first fault.
pub fn read(file: &SourceFile) -> Result<Vec<Waiver>> {
    let form = Form { file, code: codes::BAD_WAIVER };
    let document = form.document(&["waivers"])?;
    form.list(&document, "waivers")?.iter().map(|node| waiver(form, node)).collect()
}

fn waiver(form: Form, node: &Node) -> Result<Waiver> {
    form.map(node, &["rule", "kind", "namespace", "name", "reason"])?;
    let rule = form.required(node, "rule")?;
    let reason = form.required(node, "reason").and_then(|reason| form.text(reason));
    let reason =
        reason.map_err(|error| error.hint("say why the rule need not hold here: the report shows it"))?;
    let mut patterns = [None, None, None];
    for (key, pattern) in SELECTORS.into_iter().zip(&mut patterns) {
        // A key without a value is an error too, since ignoring it would widen the waiver.
        if let Some(value) = node.get(key) {
            let parsed = Pattern::new(&form.text(value)?);
            *pattern = Some(
                parsed
                    .map_err(|error| form.error(value.span, format!("this is no pattern: {}", error.msg)))?,
            );
        }
    }
    Ok(Waiver { rule: form.text(rule)?, span: rule.span, reason, patterns })
}

impl Waiver {
    /// Whether the waiver is only for some objects.
    pub fn selects(&self) -> bool {
        self.patterns.iter().any(Option::is_some)
    }

    /// Whether the waiver covers `object`. `None` stands for a breach by the objects as a whole.
    pub fn covers(&self, object: Option<&Object>) -> bool {
        let Some(identity) = object.map(identity) else { return !self.selects() };
        let mut pairs = self.patterns.iter().zip([identity.kind, identity.namespace, identity.name]);
        pairs.all(|(pattern, text)| pattern.as_ref().is_none_or(|pattern| pattern.matches(text)))
    }

    /// The objects that the waiver covers, as in `kind Pod, name web-*`. It is empty if the waiver covers all.
    pub fn scope(&self) -> String {
        let pairs = SELECTORS.into_iter().zip(&self.patterns);
        let parts = pairs.filter_map(|(key, pattern)| Some(format!("{key} {}", pattern.as_ref()?)));
        parts.collect::<Vec<_>>().join(", ")
    }
}
