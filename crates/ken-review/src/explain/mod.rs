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
    /// Latest first.
    pub overrode: Vec<Fact>,
    /// The literals, arguments and files that it came from, the best first. Each is followed by its steps.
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
    /// How far it is indented.
    pub depth: usize,
    /// Whether it is on the way from the last source before it to the field.
    pub is_step: bool,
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
    /// A file that was read whole.
    File,
    /// A value in a file that was decoded.
    Data,
    /// What a composition is given, and what to call that.
    Input(String),
}
