//! Finds the objects in some manifests that admission consults, without reading every document twice.

use std::num::NonZeroUsize;

use ken_validate::{CLUSTER_KINDS, Validator};

use super::{Part, parallel};
use crate::gate::admission;

/// Teaches `validator` the Namespaces, LimitRanges and admission policies in `parts`, then the policies' parameters.
pub(super) fn learn(parts: &[Part<'_>], validator: &mut Validator, threads: NonZeroUsize) {
    learn_kinds(&CLUSTER_KINDS.map(|(_, kind)| kind.to_owned()), parts, validator, threads);
    let parameter_kinds: Vec<_> = validator.parameter_kinds().map(|(_, kind)| kind.to_owned()).collect();
    learn_kinds(&parameter_kinds, parts, validator, threads);
}

fn learn_kinds(kinds: &[String], parts: &[Part<'_>], validator: &mut Validator, threads: NonZeroUsize) {
    let names_a_kind = |part: &&Part<'_>| kinds.iter().any(|kind| has_word(part.section.text(), kind));
    let likely: Vec<_> = parts.iter().filter(names_a_kind).collect();
    // What cannot be read here is reported when it is judged.
    let wanted = |part: &&Part<'_>| {
        let mut objects = part.data().unwrap_or_default();
        objects.retain(|object| kinds.iter().any(|kind| object["kind"] == *kind));
        objects
    };
    for object in parallel::map(&likely, threads, wanted, |_, _| ()).iter().flatten() {
        admission::learn(validator, object);
    }
}

/// Whether `word` is in `text`, and is not only the start of a longer one, as `Namespace` is of `Namespaced`.
fn has_word(text: &str, word: &str) -> bool {
    let ends_there =
        |(start, _): (usize, &str)| !text[start + word.len()..].starts_with(char::is_alphanumeric);
    text.contains(word) && text.match_indices(word).any(ends_there)
}
