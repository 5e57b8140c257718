//! Tells which field of an object an expression read last. That is usually the one that made it false.
//!
//! `object.spec.containers.all(c, c.image.startsWith('a'))` stops at the first container that fails, so its last
//! read is `spec.containers[1].image`. Texts, lists and maps are shared and never copied, so they are known by their
//! addresses even after they have passed through a variable or another list.

use std::sync::Arc;

use ken_source::{FieldPath, Step};
use rustc_hash::FxHashMap;

use super::value::Value;

/// The default follows no object, and costs nothing.
#[derive(Default)]
pub(super) struct Trace {
    paths: FxHashMap<*const (), FieldPath>,
    /// Its last step may be a field that the object lacks.
    pub last_read: Option<FieldPath>,
}

impl Trace {
    /// `object` must outlive the trace, or another value could take one of its addresses.
    pub fn of(object: &Value) -> Trace {
        let mut paths = FxHashMap::default();
        let mut pending = vec![(object, FieldPath::default())];
        while let Some((value, path)) = pending.pop() {
            match value {
                Value::List(list) => {
                    let items = list.items.iter().enumerate();
                    pending.extend(items.map(|(index, item)| (item, path.clone().join(index))));
                }
                Value::Map(map) => {
                    for (key, entry) in map.entries() {
                        let below = FieldPath::from_iter(path.steps().iter().cloned().chain(step(key)));
                        pending.extend([(key, below.clone()), (entry, below)]);
                    }
                }
                _ => {}
            }
            paths.extend(address(value).map(|address| (address, path)));
        }
        Trace { paths, last_read: None }
    }

    /// Notes that a variable with this value was read.
    pub fn note_value(&mut self, value: &Value) {
        if let Some(path) = self.path_of(value) {
            self.last_read = Some(path);
        }
    }

    /// Notes that `container` was asked for a field or an item.
    pub fn note_access(&mut self, container: &Value, key: &Value) {
        if let Some(mut path) = self.path_of(container) {
            path.0.extend(step(key));
            self.last_read = Some(path);
        }
    }

    fn path_of(&self, value: &Value) -> Option<FieldPath> {
        self.paths.get(&address(value)?).cloned()
    }
}

fn address(value: &Value) -> Option<*const ()> {
    match value {
        Value::Text(text) => Some(Arc::as_ptr(text).cast()),
        Value::List(list) => Some(Arc::as_ptr(list).cast()),
        Value::Map(map) => Some(Arc::as_ptr(map).cast()),
        Value::Optional(Some(inner)) => address(inner),
        _ => None,
    }
}

fn step(key: &Value) -> Option<Step> {
    match key {
        Value::Text(name) => Some(Step::from(&**name)),
        Value::Int(index) => usize::try_from(*index).ok().map(Step::Index),
        _ => None,
    }
}
