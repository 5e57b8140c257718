//! Which revision of its Composition an XR uses. The Composition itself stands for the newest.

use ken_object::json::{entries, has_labels, text};
use serde_json::{Value as Json, json};

use super::composite::Composite;
use super::composition::Composition;

/// What keeps an XR from following its Composition.
#[derive(Clone, Copy)]
pub enum Pin<'a> {
    /// The name of a revision.
    Reference(&'a str),
    /// The labels that its revision must have.
    Selector(&'a Json),
}

impl<'a> Pin<'a> {
    pub const REFERENCE: &'static str = "compositionRevisionRef";
    const SELECTOR: &'static str = "compositionRevisionSelector";

    /// The pin of `composite`, if it has one. An XR with manual updates and no revision yet gets the newest.
    pub fn of(composite: &'a Composite) -> Option<Pin<'a>> {
        let by_default = composite
            .definition
            .as_ref()
            .and_then(|xrd| xrd.spec()["defaultCompositionUpdatePolicy"].as_str());
        if composite.machinery("compositionUpdatePolicy").0.as_str().or(by_default) == Some("Manual") {
            return composite.machinery(Pin::REFERENCE).0["name"].as_str().map(Pin::Reference);
        }
        let labels = &composite.machinery(Pin::SELECTOR).0["matchLabels"];
        entries(labels).next().map(|_| Pin::Selector(labels))
    }

    /// The position of the revision among `all`. `chosen` is the Composition that the XR uses, if that is known.
    pub fn find(self, all: &[Composition], chosen: Option<&Composition>) -> Option<usize> {
        let fits = |candidate: &Composition| match self {
            Pin::Reference(name) => candidate.revision().is_some() && candidate.name() == name,
            Pin::Selector(labels) => {
                chosen.is_some_and(|chosen| chosen.family() == candidate.family())
                    && has_labels(
                        &candidate.object.data,
                        entries(labels).map(|(key, value)| (key, text(value))),
                    )
            }
        };
        (0..all.len()).filter(|at| fits(&all[*at])).max_by_key(|at| all[*at].age_order())
    }

    /// The field of the XR's `spec` that it is written in.
    pub fn key(self) -> &'static str {
        match self {
            Pin::Reference(_) => Pin::REFERENCE,
            Pin::Selector(_) => Pin::SELECTOR,
        }
    }

    /// A `spec` with nothing else in it.
    pub fn as_spec(self) -> Json {
        match self {
            Pin::Reference(name) => json!({Pin::REFERENCE: {"name": name}}),
            Pin::Selector(labels) => json!({Pin::SELECTOR: {"matchLabels": labels}}),
        }
    }
}

impl std::fmt::Display for Pin<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Pin::Reference(name) => write!(formatter, "the revision `{name}`"),
            Pin::Selector(labels) => write!(formatter, "a revision with the labels {labels}"),
        }
    }
}
