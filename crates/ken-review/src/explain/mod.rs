//! Why a field has its value.

mod annotate;
pub mod codes;
mod select;
mod text;

pub use annotate::annotate;
use ken_source::Span;
pub use select::{find_field, find_object};
use serde_json::Value as Json;
pub use text::text;

/// The history of one field. It holds secret values: show only what [`text()`] makes of it.
#[derive(Debug, Default)]
pub struct Explanation {
    pub set_at: Fact,
    /// Latest first.
    pub overrode: Vec<Fact>,
    pub sources: Vec<Fact>,
    pub conditions: Vec<Fact>,
    pub checks: Vec<Span>,
    /// For a composition, the fields of its inputs that the value follows.
    pub inputs: Vec<Fact>,
    /// The values that went into any secret of the same run, such as a `-D` that is joined into a password.
    pub secret_sources: Vec<Json>,
    /// Sources and conditions that were left out, to keep it readable.
    pub cut: bool,
}

/// A value, and the line that gave it.
#[derive(Debug, Default)]
pub struct Fact {
    pub role: Role,
    pub span: Span,
    /// Absent for a list or a dict, and for a default that never had to be worked out.
    pub value: Option<Json>,
    /// How many facts lie between it and the top of its section. It follows the one that it fed.
    pub depth: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Set,
    Default,
    /// It was replaced by the fact before it.
    Overridden,
    /// A read of a `-D` argument, and whether that was given.
    Argument(String, bool),
    Condition,
    /// What a composition is given, and what to call that.
    Input(String),
}
