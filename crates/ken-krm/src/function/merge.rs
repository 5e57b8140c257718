//! Puts a program's output in the place of the resources that it was given.

use std::collections::HashMap;
use std::rc::Rc;

use ken_object::{Identity, Object};
use serde_json::Value as Json;

use super::resource::Resource;
use super::tracking;

/// The resources after a program has turned those at the `matched` positions into `items`.
///
/// `items` keep their order. An unmatched resource stays before the descendants of those that followed it, and before
/// the new items at the end. If the program is given A and C:
///
/// ```text
/// before   A  B  C  D
/// items    A' C' N
/// result   A' B  C' D  N
/// ```
pub fn merge<'a>(
    before: Vec<Resource<'a>>,
    matched: &[usize],
    items: Vec<Object>,
    sorts_keys: bool,
) -> Vec<Resource<'a>> {
    let shown =
        matched.iter().map(|position| (*position, tracking::numbered(&before[*position].data, *position)));
    let shown: Vec<_> = shown.collect();
    let parents = parents(&shown, &items);
    let last_descendant = parents.iter().rposition(Option::is_some);
    let were_numbered = matched.iter().any(|position| !tracking::is_numbered(&before[*position].data));

    let mut others = (0..before.len()).filter(|position| matched.binary_search(position).is_err()).peekable();
    let mut after = Vec::new();
    for (index, (item, parent)) in items.into_iter().zip(parents).enumerate() {
        let rest = if Some(index) > last_descendant { before.len() } else { 0 };
        let until = parent.map_or(rest, |(position, _)| *position);
        while let Some(position) = others.next_if(|position| *position < until) {
            after.push(before[position].clone());
        }

        let mut resource = match parent {
            Some((position, _)) => before[*position].clone(),
            None => Resource { data: Json::Null, original: None, versions: Vec::new(), sorts_keys },
        };
        resource.sorts_keys |= sorts_keys;
        if parent.is_none_or(|(_, shown)| *shown != item.data) {
            let mut data = item.data.clone();
            if were_numbered {
                tracking::remove_numbers(&mut data);
            }
            match parent {
                Some(_) => tracking::restore(&mut data, &resource.data),
                None => tracking::remove_ids(&mut data),
            }
            resource.data = data;
            resource.versions.push(Rc::new(item));
        }
        after.push(resource);
    }
    after.extend(others.map(|position| before[position].clone()));
    after
}

/// For each item, the resource that it is a version of. No resource has two.
fn parents<'s>(shown: &'s [(usize, Json)], items: &[Object]) -> Vec<Option<&'s (usize, Json)>> {
    fn name(data: &Json) -> Option<String> {
        Some(format!("{:?}", Identity::as_written(data)))
    }
    let kind_and_mark = |data: &Json| Some(format!("{} {}", data["kind"], tracking::mark(data)?));
    // Names can repeat, as when each folder of a package has its own Kptfile.
    let name_and_mark = |data: &Json| Some(name(data)? + &tracking::mark(data)?);

    let mut parents = vec![None; items.len()];
    let mut is_taken = vec![false; shown.len()];
    for key in [name_and_mark, name, kind_and_mark] {
        let mut free: HashMap<String, Vec<usize>> = HashMap::new();
        for index in (0..shown.len()).rev().filter(|index| !is_taken[*index]) {
            free.entry(key(&shown[index].1).unwrap_or_default()).or_default().push(index);
        }
        for (item, parent) in items.iter().zip(&mut parents).filter(|(_, parent)| parent.is_none()) {
            if let Some(index) = key(&item.data).and_then(|key| free.get_mut(&key)?.pop()) {
                *parent = Some(&shown[index]);
                is_taken[index] = true;
            }
        }
    }
    parents
}
