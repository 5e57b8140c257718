//! Sets the leaves of a patch one by one, as function-kcl does through Crossplane's field paths.
//!
//! So lists are patched by index, empty lists and dicts set nothing, and a key is itself a path, except
//! directly under `metadata.labels` and `metadata.annotations`.

use ken::{Diagnostic, Object};
use ken_object::json::type_name;
use ken_source::{FieldPath, Step};
use serde_json::{Map, Value as Json};

use super::{Result, fault_at};
use crate::codes;

/// A key such as `a[4000000000]` must not fill the memory with nulls.
const LARGEST_INDEX_IN_KEY: usize = 1024;
const DEEPEST: usize = ken::Limits::VALUE_NESTING;

/// Sets each leaf of `item` in `target`, except those at the paths in `kept`.
pub fn set_leaves(target: &mut Json, item: &Object, kept: &[&[&str]]) -> Result<()> {
    let mut walk = Walk { target, kept, written: FieldPath::default(), meant: Vec::new() };
    walk.value(&item.data)
        .map_err(|message| fault_at(Diagnostic::error(codes::BAD_PATCH, message), item, &walk.written))
}

struct Walk<'a> {
    target: &'a mut Json,
    kept: &'a [&'a [&'a str]],
    /// The way through the patch, and the way through the target that it stands for.
    written: FieldPath,
    meant: Vec<Step>,
}

impl Walk<'_> {
    fn value(&mut self, value: &Json) -> Result<(), String> {
        match value {
            Json::Object(map) => {
                map.iter().try_for_each(|(key, member)| self.within(key.as_str().into(), member))
            }
            Json::Array(items) => {
                items.iter().enumerate().try_for_each(|(at, item)| self.within(at.into(), item))
            }
            _ if self.kept.iter().any(|path| path.len() == self.meant.len() && self.ends_with(path)) => {
                Ok(())
            }
            leaf => set(self.target, &self.meant, leaf),
        }
    }

    fn within(&mut self, step: Step, value: &Json) -> Result<(), String> {
        let depth = self.meant.len();
        let is_literal = ["labels", "annotations"].iter().any(|map| self.ends_with(&["metadata", map]));
        self.written.0.push(step.clone());
        match step {
            Step::Key(key) if !is_literal => {
                let steps = parse(&key).filter(|steps| depth + steps.len() <= DEEPEST);
                self.meant.extend(steps.ok_or_else(|| format!("the key {key:?} is not a field path"))?);
            }
            step => self.meant.push(step),
        }
        self.value(value)?;
        self.meant.truncate(depth);
        self.written.0.pop();
        Ok(())
    }

    fn ends_with(&self, keys: &[&str]) -> bool {
        let is_key = |(step, key): (&Step, &&str)| matches!(step, Step::Key(name) if name == key);
        self.meant.len() >= keys.len() && self.meant.iter().rev().zip(keys.iter().rev()).all(is_key)
    }
}

/// Reads `a.b`, `a[0]` and `a[b.c]`.
fn parse(mut key: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    loop {
        let (name, mut rest) = key.split_at(key.find(['.', '[', ']']).unwrap_or(key.len()));
        steps.push(Some(name).filter(|name| !name.is_empty())?.into());
        while let Some(opened) = rest.strip_prefix('[') {
            let inside;
            (inside, rest) = opened.split_once(']').filter(|(inside, _)| !inside.is_empty())?;
            steps.push(match inside.parse::<usize>() {
                Ok(index) => Step::Index(Some(index).filter(|index| *index <= LARGEST_INDEX_IN_KEY)?),
                Err(_) => inside.trim_matches(['\'', '"']).into(),
            });
        }
        if rest.is_empty() {
            return Some(steps);
        }
        key = rest.strip_prefix('.')?;
    }
}

fn set(mut target: &mut Json, path: &[Step], leaf: &Json) -> Result<(), String> {
    for (depth, step) in path.iter().enumerate() {
        if target.is_null() {
            *target = if let Step::Key(_) = step { Map::new().into() } else { Json::Array(Vec::new()) };
        }
        target = match (target, step) {
            (Json::Object(map), Step::Key(key)) => map.entry(key).or_insert(Json::Null),
            (Json::Array(items), Step::Index(index)) => {
                items.resize(items.len().max(index + 1), Json::Null);
                &mut items[*index]
            }
            (other, _) => {
                let [whole, blocked] = [path, &path[..depth]].map(|steps| FieldPath(steps.to_vec()));
                return Err(format!("cannot set `{whole}`, because `{blocked}` is {}", type_name(other)));
            }
        };
    }
    *target = leaf.clone();
    Ok(())
}
