//! The way from an object to one of its fields.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One step of a [`FieldPath`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Step {
    Key(String),
    Index(usize),
    /// An item or entry whose position only a run would tell, shown as `[*]`. It comes from the type checker,
    /// and leads nowhere in data.
    Each,
}

impl From<&str> for Step {
    fn from(key: &str) -> Step {
        Step::Key(key.to_owned())
    }
}

impl From<String> for Step {
    fn from(key: String) -> Step {
        Step::Key(key)
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Step {
        Step::Index(index)
    }
}

/// The way from an object's root to one of its fields, shown as `spec.containers[0].image`.
///
/// Its end may be absent from the object, as when a required field is missing. A front end then points at
/// the deepest part that is there.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FieldPath(pub Vec<Step>);

impl FieldPath {
    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(mut self, step: impl Into<Step>) -> FieldPath {
        self.0.push(step.into());
        self
    }

    /// This path as seen from one level up, where `step` leads to its start.
    pub fn below(mut self, step: impl Into<Step>) -> FieldPath {
        self.0.insert(0, step.into());
        self
    }
}

impl<S: Into<Step>> FromIterator<S> for FieldPath {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> FieldPath {
        FieldPath(steps.into_iter().map(Into::into).collect())
    }
}

impl<S: Into<Step>, const N: usize> From<[S; N]> for FieldPath {
    fn from(steps: [S; N]) -> FieldPath {
        steps.into_iter().collect()
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |key: &str| {
            !key.is_empty() && key.chars().all(|letter| letter.is_alphanumeric() || "_-$".contains(letter))
        };
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Index(index) => write!(formatter, "[{index}]")?,
                Step::Each => formatter.write_str("[*]")?,
                Step::Key(key) if !is_plain(key) => write!(formatter, "[{key:?}]")?,
                Step::Key(key) if position == 0 => formatter.write_str(key)?,
                Step::Key(key) => write!(formatter, ".{key}")?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::FieldPath;

    #[test]
    fn keys_that_would_read_as_paths_are_quoted() {
        let path = FieldPath::from_iter(["spec", "items"]).join(0).join("app.kubernetes.io/name").join("x");
        assert_eq!(path.to_string(), r#"spec.items[0]["app.kubernetes.io/name"].x"#);
    }
}
