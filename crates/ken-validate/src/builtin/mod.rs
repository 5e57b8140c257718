use crate::{catalog::Kind, metadata, node::Node, syntax::names};

pub(crate) fn check(object: Node<'_>, kind: &Kind) {
    object.get("status").ignore();
    let conventions = metadata::Conventions {
        name: &names::PATH_SEGMENT,
        finalizer: &names::QUALIFIED,
        counts_generations: true,
    };
    metadata::check(object.get("metadata"), kind.namespaced, conventions);
}
