//! The fields that a project has declared to be dangerous to change.

use ken_object::Object;
use ken_source::{FieldPath, SourceMap};

use crate::diff::compare::Difference;
use crate::diff::{Consequence, Effect, FieldPattern};

/// Fields whose change has an effect that ken cannot know, such as the engine of a database.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dangerous {
    /// The fields.
    pub fields: FieldPattern,
    /// The effect that a change to one of the fields counts as.
    pub effect: Effect,
    /// Why the fields are dangerous, in the project's words.
    pub reason: Option<String>,
}

impl Dangerous {
    /// The consequence, if one of `differences` is in these fields, or has one of them inside it.
    pub(super) fn effect_of(
        &self,
        pair: [&Object; 2],
        differences: &[Difference],
        sources: &SourceMap,
    ) -> Option<Consequence> {
        let changed_field = |side: usize| {
            let is_changed = |field: &FieldPath| {
                let mut paths = differences.iter().filter_map(|difference| difference.sides[side].as_ref());
                paths.any(|(_, path)| path.0.starts_with(&field.0) || field.0.starts_with(&path.0))
            };
            self.fields.fields_of(pair[side]).into_iter().find(is_changed)
        };
        let field = changed_field(1).or_else(|| changed_field(0))?;
        let reason = self.reason.as_deref().unwrap_or("the project has declared that dangerous");
        let consequence = Consequence::new(self.effect, format!("{field} changes: {reason}"));
        Some(Consequence { severe: true, ..consequence }.at(&field, pair, sources))
    }
}
