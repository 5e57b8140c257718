//! Values that are not known: those that a host has listed in [`Object::unchecked`], and those that SOPS encrypted.

use std::borrow::Cow;

use ken_object::{Blame, Object, Unchecked, sops};
use ken_source::{Diagnostic, FieldPath};
use ken_validate::{Report, Validator, judge_known};
use serde_json::Value as Json;

use super::encrypted;
use crate::codes;

/// What is known of an object as the API server will get it.
pub(super) struct Known<'a> {
    object: &'a Object,
    /// Its data, or the shape of that if it is decrypted on the way.
    pub data: Cow<'a, Json>,
    /// The values that are not known, and why.
    pub gaps: Vec<Unchecked>,
}

impl<'a> Known<'a> {
    /// `gaps` are the values that the host does not know.
    pub fn of(object: &'a Object, mut gaps: Vec<Unchecked>, validator: &Validator) -> Known<'a> {
        if !encrypted::needs_decrypting(&object.data, validator) {
            return Known { object, data: Cow::Borrowed(&object.data), gaps };
        }
        let of_host = gaps.len();
        for (mut path, ciphertext) in sops::ciphertexts(&object.data) {
            // A comment is an item that goes away, so not even the length of its list is known.
            if ciphertext.is_comment() {
                path.0.pop();
            }
            if gaps[..of_host].iter().all(|gap| gap.path != path) {
                gaps.push(Unchecked { path, reason: encrypted::REASON.to_owned() });
            }
        }
        Known { object, data: Cow::Owned(sops::shape(&object.data)), gaps }
    }

    /// What `judge` reports of the data, without all that depends on a value that is not known.
    pub fn judge(&self, judge: impl Fn(&Json) -> Report) -> Report {
        let paths: Vec<FieldPath> = self.gaps.iter().map(|gap| gap.path.clone()).collect();
        judge_known(&self.data, &paths, judge)
    }

    /// Whether the data is only the shape of an encrypted object.
    pub fn is_encrypted(&self) -> bool {
        matches!(self.data, Cow::Owned(_))
    }

    /// One warning for each reason. It has no path, so that all objects with that reason are told together.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let mut reasons = Vec::new();
        let mut warnings = Vec::new();
        for gap in self.gaps.iter().filter(|gap| !encrypted::is_expected(self.object, gap)) {
            if !reasons.contains(&&gap.reason) {
                reasons.push(&gap.reason);
                let warning = Diagnostic::warning(codes::NOT_CHECKED, format!("not checked: {}", gap.reason));
                warnings.push(warning.at(self.object.underline(&gap.path, Blame::Key), ""));
            }
        }
        warnings
    }
}
