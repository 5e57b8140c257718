//! KCL text to syntax trees.
//!
//! [`parse`] reads a whole file. [`outline`] and [`parse_definition`] read an imported one piece by piece, so
//! that a schema costs nothing until it is used.

pub mod ast;
pub mod codes;
pub mod docstring;
mod format;
mod lexer;
mod literal;
mod mend;
mod options;
mod outline;
mod overrides;
mod parser;
mod token;
mod words;

use ken_source::{Diagnostic, SourceFile};

pub use format::format;
pub use mend::{Mended, mend};
pub use options::option_names;
pub use outline::{Outline, outline, parse_definition};
pub use overrides::apply_overrides;
pub use words::{Word, occurrences, words};

#[derive(Clone, Debug, Default)]
pub struct Parsed {
    /// With errors, it holds the top-level statements that were sound.
    pub module: ast::Module,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// One for each error.
    pub(crate) stops: Vec<Stop>,
}

/// Where the parser gave up on a statement, and why.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Stop {
    Unexpected {
        offset: u32,
        found: token::Kind,
        expected: &'static str,
    },
    /// The tokens are in order, but a rule does not allow what they say.
    Refused {
        offset: u32,
    },
}

pub fn parse(file: &SourceFile) -> Parsed {
    parser::parse(file, file.span())
}
