//! Where `ken import` keeps a JSON Schema beside the code that it generates, and how `ken vet` finds it.
//!
//! The second line of the code links the two:
//!
//! ```text
//! # `ken vet` holds data to App in ken-schemas/v1/app.json (3f1c09a27be4).
//! ```

/// The folder beside the generated code. Its last part is the format's version.
pub const FOLDER: &str = "ken-schemas/v1";

const START: &str = "# `ken vet` holds data to ";

/// What generated code says of its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link<'a> {
    /// The type that data is held to, unless another is named.
    pub root: &'a str,
    /// The kept file, as seen from the code.
    pub file: &'a str,
    /// Tells that file from one that a later import has put in its place.
    pub fingerprint: &'a str,
}

impl<'a> Link<'a> {
    /// The link in `code`, if that has one.
    pub fn of(code: &'a str) -> Option<Link<'a>> {
        let line = code.lines().nth(1)?.strip_prefix(START)?.strip_suffix(").")?;
        let (root, rest) = line.split_once(" in ")?;
        let (file, fingerprint) = rest.split_once(" (")?;
        Some(Link { root, file, fingerprint })
    }

    /// The line of code that states it.
    pub fn comment(&self) -> String {
        format!("{START}{} in {} ({}).\n", self.root, self.file, self.fingerprint)
    }
}
