//! One module for each thing that an editor can ask.

mod completion;
mod declared;
mod diagnostics;
mod formatting;
mod hover;
mod imports;
mod markup;
mod navigation;
mod rename;
mod signature;
mod symbols;

pub use completion::completion;
pub use diagnostics::{Found, diagnostics};
pub use formatting::format;
pub use hover::hover;
pub use navigation::{definition, references};
pub use rename::rename;
pub use signature::signature_help;
pub use symbols::{document_symbols, workspace_symbols};

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
