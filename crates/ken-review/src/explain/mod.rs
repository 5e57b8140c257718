//! Why a field has its value.

mod annotate;
pub mod codes;
mod select;
mod text;
mod uses;

pub use annotate::annotate;
use ken_source::Span;
pub use select::{find_field, find_object};
use serde_json::Value as Json;
pub use text::text;
pub use uses::{Line, uses};

/// The history of one field. It holds secret values: show only what [`text()`] makes of it.
#[derive(Debug, Default)]
pub struct Explanation {
    pub set_at: Fact,
    /// The values that this one replaced, latest first.
    pub overrode: Vec<Fact>,
    /// The literals, arguments and files that the value came from, the best first. Each is followed by its steps.
    pub sources: Vec<Fact>,
    pub conditions: Vec<Fact>,
    pub checks: Vec<Span>,
    /// For a composition, the fields of its inputs that the value follows.
    pub inputs: Vec<Fact>,
    /// The values that went into any secret of the same run, such as a `-D` that is joined into a password.
    pub secret_sources: Vec<Json>,
    /// Whether sources and conditions were left out to keep the explanation short.
    pub cut: bool,
}

/// A value, and the line that gave it.
#[derive(Debug, Default)]
pub struct Fact {
    pub role: Role,
    pub span: Span,
    /// The value. It is absent for a list or a dict, and for a default that was never evaluated.
    pub value: Option<Json>,
    /// The indentation of the fact.
    pub depth: usize,
    /// Whether the fact is a step on the way from the preceding source to the field.
    pub is_step: bool,
}

/// The part that a [`Fact`] plays in the history of a field.
#[derive(Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Set,
    Default,
    /// A value that the preceding fact replaced.
    Overridden,
    /// A read of a `-D` argument, and whether that was given.
    Argument(String, bool),
    Condition,
    /// A file that was read whole.
    File,
    /// A value in a file that was decoded.
    Data,
    /// An input of a composition, with the name to show for it.
    Input(String),
}
