//! XRs that an XR composes. Each is composed in turn, if a Composition for its kind was given.

use std::rc::Rc;

use ken::{Diagnostic, Validator};
use ken_object::json::{entries, name, remove, set, title};
use serde_json::Value as Json;

use crate::codes::COMPOSITION_CYCLE;
use crate::composed::Rendering;
use crate::part::Part;
use crate::read::composite::{Composite, MACHINERY, Role};
use crate::read::composition::Composition;
use crate::read::definition::Definition;

/// A kind may be nested in itself, as in a tree of folders, so only this many levels count as a cycle.
const MOST_LEVELS_OF_A_KIND: usize = 16;
const MOST_BELOW_ONE_XR: usize = 1000;

/// Whether `resource` is an XR or a claim that one of `compositions` may be for.
pub fn is_composite(resource: &Json, compositions: &[Composition], definitions: &[Definition]) -> bool {
    let claimed =
        definitions.iter().find(|definition| definition.defines(resource) && definition.is_claim(resource));
    let composite = claimed.map(|definition| definition.composite_of(resource));
    compositions.iter().any(|composition| composition.is_for_kind_of(composite.as_ref().unwrap_or(resource)))
}

/// The resource `key` of `parent`, as the API server would hand it to Crossplane.
pub fn child(
    parent: &Rc<Rendering>,
    key: &str,
    definitions: &[Definition],
    validator: &Validator,
) -> Result<Composite, Box<Diagnostic>> {
    let mut written = parent.object(Part::Resource(key));
    written.alias = None;
    remove(&mut written.data, &["status"]);
    if let Some(observed) = parent.observed.get(key) {
        keep_what_others_set(&mut written.data, &observed.data);
    }
    let mut child = Composite::new(Rc::new(written), definitions, validator)?;
    // The user cannot write a uid for an XR that does not exist yet, and its program may need one.
    if child.data["metadata"]["uid"].is_null() {
        let digest = ken::digest(title(&child.data).as_bytes());
        set(
            &mut child.data,
            &["metadata", "uid"],
            format!("00000000-0000-0000-0000-{}", &digest[digest.len() - 12..]),
        );
    }
    let route = format!("{}/{key}", parent.composite.route());
    child.role = Role::Nested { route, top: parent.composite.title_of_top() };
    Ok(child)
}

/// The parent's apply leaves alone what the API server and the child's own reconciler wrote.
fn keep_what_others_set(desired: &mut Json, observed: &Json) {
    let of_version_1 = MACHINERY.iter().map(|key| vec!["spec", key]);
    let of_version_2 =
        entries(&observed["spec"]["crossplane"]).map(|(key, _)| vec!["spec", "crossplane", key]);
    for keys in [vec!["status"], vec!["metadata", "uid"]].into_iter().chain(of_version_1).chain(of_version_2)
    {
        let value = keys.iter().fold(observed, |value, key| &value[key]);
        if !value.is_null() && keys.iter().fold(&*desired, |value, key| &value[key]).is_null() {
            set(desired, &keys, value.clone());
        }
    }
}

/// Fails if composing `child` would pass the limit on depth, or on the `count` of XRs below one top XR.
pub fn check_depth(
    child: &Composite,
    ancestors: &[Rc<Rendering>],
    count: usize,
) -> Result<(), Box<Diagnostic>> {
    let kind = &child.data["kind"];
    let is_same_kind = |ancestor: &Rc<Rendering>| ancestor.composite.data["kind"] == *kind;
    let error = if ancestors.iter().filter(|ancestor| is_same_kind(ancestor)).count() >= MOST_LEVELS_OF_A_KIND
    {
        let last = ancestors.iter().rposition(is_same_kind).unwrap_or_default();
        let chain = ancestors[last..].iter().map(|ancestor| &ancestor.composite).chain([child]);
        let kinds: Vec<_> = chain.map(|composite| composite.written.kind()).collect();
        Diagnostic::error(
            COMPOSITION_CYCLE,
            format!("its XRs compose each other in a cycle: {}", kinds.join(" -> ")),
        )
        .hint(format!("end it within {MOST_LEVELS_OF_A_KIND} levels of one kind"))
    } else if count >= MOST_BELOW_ONE_XR {
        Diagnostic::error(COMPOSITION_CYCLE, format!("it composes over {MOST_BELOW_ONE_XR} XRs")).hint(
            format!(
                "if that is meant, leave out the Composition of `{}`, and compose such XRs apart",
                name(&child.data)
            ),
        )
    } else {
        return Ok(());
    };
    Err(error.at(child.written.place(), "").into())
}
