//! Finds the fields in which two forms of one object differ.

use std::fmt::Write;

use ken_object::json::text;
use ken_source::{FieldPath, Step};
use ken_validate::{ItemIdentity, SchemaCursor, quantity_in_billionths};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};
use similar::{Algorithm, DiffTag};

/// Aligning takes time with the square of the length, so longer stretches are compared item by item.
const LONGEST_ALIGNED: usize = 4000;

/// Not yet masked.
pub struct Difference<'a> {
    pub path: String,
    pub pointer: String,
    /// The keys on the way, without the items of lists.
    pub keys: Vec<&'a str>,
    /// The old and the new value, each with its place in its own object.
    pub sides: [Option<(&'a Json, FieldPath)>; 2],
}

impl<'a> Difference<'a> {
    pub fn values(&self) -> [Option<&'a Json>; 2] {
        self.sides.each_ref().map(|side| side.as_ref().map(|(value, _)| *value))
    }

    /// Whether this is at, in or around the field with these keys.
    pub fn touches<'k>(&self, keys: impl IntoIterator<Item = &'k str>) -> bool {
        self.keys.iter().zip(keys).all(|(own, other)| *own == other)
    }
}

pub fn objects<'a>(old: &'a Json, new: &'a Json, schema: SchemaCursor<'a>) -> Vec<Difference<'a>> {
    let mut walk = Walk { way: Vec::new(), found: Vec::new() };
    walk.values(old, new, schema);
    walk.found
}

enum Turn<'a> {
    Key(&'a str),
    Item {
        /// On the old and on the new side.
        positions: [usize; 2],
        /// In the old list, as the earlier differences leave it.
        cursor: usize,
        /// The fields that name the item, if any do.
        names: Vec<(&'a str, &'a Json)>,
    },
}

/// An item's position on the old and on the new side.
type Match = [Option<usize>; 2];

struct Walk<'a> {
    way: Vec<Turn<'a>>,
    found: Vec<Difference<'a>>,
}

impl<'a> Walk<'a> {
    fn values(&mut self, old: &'a Json, new: &'a Json, schema: SchemaCursor<'a>) {
        match (old, new) {
            (Json::Object(old), Json::Object(new)) => self.maps(old, new, schema),
            _ if is_identical(old, new) => {}
            (Json::Array(old), Json::Array(new)) => self.lists(old, new, schema),
            _ if is_same_amount(old, new, schema) => {}
            _ => self.record([Some(old), Some(new)]),
        }
    }

    fn turn(&mut self, turn: Turn<'a>, values: [Option<&'a Json>; 2], schema: SchemaCursor<'a>) {
        self.way.push(turn);
        match values {
            [Some(old), Some(new)] => self.values(old, new, schema),
            _ => self.record(values),
        }
        self.way.pop();
    }

    fn maps(&mut self, old: &'a Map<String, Json>, new: &'a Map<String, Json>, schema: SchemaCursor<'a>) {
        let removed = old.iter().filter(|(key, _)| !new.contains_key(*key));
        let removed = removed.map(|(key, value)| (key, [Some(value), None]));
        for (key, values) in removed.chain(new.iter().map(|(key, value)| (key, [old.get(key), Some(value)])))
        {
            if matches!(values, [Some(old), Some(new)] if is_identical(old, new)) {
                continue;
            }
            let field = schema.field(key);
            if !(values.iter().flatten().all(|value| value.is_null()) && field.drops_null()) {
                self.turn(Turn::Key(key), values, field);
            }
        }
    }

    fn lists(&mut self, old: &'a [Json], new: &'a [Json], schema: SchemaCursor<'a>) {
        let (keys, matches) = self.match_items(old, new, schema);
        let mut cursor = 0;
        for [before, after] in matches {
            let values = [before.map(|at| &old[at]), after.map(|at| &new[at])];
            let named = values[1].or(values[0]);
            let names = keys.iter().filter_map(|key| Some((*key, named?.get(key)?))).collect();
            let positions = [before.or(after), after.or(before)].map(Option::unwrap_or_default);
            self.turn(Turn::Item { positions, cursor, names }, values, schema.item());
            cursor += usize::from(after.is_some());
        }
    }

    /// The keys that name the items, and the items in the old side's order.
    fn match_items(
        &self,
        old: &[Json],
        new: &[Json],
        schema: SchemaCursor<'a>,
    ) -> (Vec<&'a str>, Vec<Match>) {
        let (keys, is_ordered) = match schema.item_identity() {
            ItemIdentity::Keys(keys) => (keys, self.order_matters(old) || self.order_matters(new)),
            ItemIdentity::Value => (Vec::new(), false),
            // Names still make a change easier to read, so long as they hide no change of order.
            ItemIdentity::Position => (vec!["name"], true),
        };
        let key_of = |item: &Json| {
            let part = |key: &&str| match item.get(key).filter(|value| !value.is_null()) {
                Some(value) => Some(canonical(value)),
                None => schema.item().field(key).default().as_ref().map(canonical),
            };
            if keys.is_empty() { Some(vec![canonical(item)]) } else { keys.iter().map(part).collect() }
        };
        match by_key(old, new, key_of) {
            Some(matches) if !is_ordered => (keys, matches),
            Some(mut matches) if matches.iter().filter_map(|[old, new]| old.and(*new)).is_sorted() => {
                // In the new order, so that each new item is put at its own position.
                matches.sort_by_key(|[_, new]| *new);
                let removed = matches.partition_point(|[_, new]| new.is_none());
                (keys, interleave(&matches[..removed], &matches[removed..]))
            }
            _ => (Vec::new(), by_position(old, new)),
        }
    }

    /// Init containers run in turn, and `$(NAME)` sees only the variables before it.
    fn order_matters(&self, items: &[Json]) -> bool {
        match self.way.last() {
            Some(Turn::Key("initContainers")) => true,
            Some(Turn::Key("env")) => items.iter().any(|variable| text(&variable["value"]).contains("$(")),
            _ => false,
        }
    }

    fn record(&mut self, values: [Option<&'a Json>; 2]) {
        let (mut path, mut pointer, mut keys) = (String::new(), String::new(), Vec::new());
        for turn in &self.way {
            match turn {
                Turn::Key(key) => {
                    let shown = FieldPath::from_iter([*key]).to_string();
                    let dot = if path.is_empty() || shown.starts_with('[') { "" } else { "." };
                    let _ = write!(path, "{dot}{shown}");
                    let _ = write!(pointer, "/{}", key.replace('~', "~0").replace('/', "~1"));
                    keys.push(*key);
                }
                Turn::Item { positions, cursor, names } => {
                    let name = |(key, value): &(&str, &Json)| match value {
                        Json::String(text) => format!("{key}={}", text.escape_debug()),
                        _ => format!("{key}={value}"),
                    };
                    let _ = match names.iter().map(name).collect::<Vec<_>>().join(",").as_str() {
                        "" => write!(path, "[{}]", positions[1]),
                        names => write!(path, "[{names}]"),
                    };
                    let _ = write!(pointer, "/{cursor}");
                }
            }
        }
        let place = |side: usize| {
            let steps = self.way.iter().map(|turn| match turn {
                Turn::Key(key) => Step::from(*key),
                Turn::Item { positions, .. } => Step::Index(positions[side]),
            });
            FieldPath(steps.collect())
        };
        let sides = [0, 1].map(|side| values[side].map(|value| (value, place(side))));
        self.found.push(Difference { path, pointer, keys, sides });
    }
}

/// Equal, with keys in the same order too. That is the usual case, and it needs no hashing.
pub fn is_identical(old: &Json, new: &Json) -> bool {
    match (old, new) {
        (Json::Object(old), Json::Object(new)) => {
            old.len() == new.len()
                && old.iter().zip(new).all(|(old, new)| old.0 == new.0 && is_identical(old.1, new.1))
        }
        (Json::Array(old), Json::Array(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_identical(old, new))
        }
        _ => old == new,
    }
}

fn is_same_amount(old: &Json, new: &Json, schema: SchemaCursor) -> bool {
    if schema.is_quantity() {
        return quantity_in_billionths(old).is_some_and(|old| Some(old) == quantity_in_billionths(new));
    }
    // Past this, a float stands for several integers.
    const EXACT: f64 = (1_u64 << 53) as f64;
    old.as_f64().is_some_and(|old| old.abs() < EXACT && Some(old) == new.as_f64())
}

/// The same text for values that differ only in the order of their keys.
pub fn canonical(value: &Json) -> String {
    let mut value = value.clone();
    value.sort_all_objects();
    value.to_string()
}

/// The old items, then those that are only new. None if a key is missing or repeated.
fn by_key(old: &[Json], new: &[Json], key_of: impl Fn(&Json) -> Option<Vec<String>>) -> Option<Vec<Match>> {
    let (mut matches, mut positions) = (Vec::<Match>::new(), FxHashMap::default());
    for (side, items) in [old, new].into_iter().enumerate() {
        for (position, item) in items.iter().enumerate() {
            let at = *positions.entry(key_of(item)?).or_insert_with(|| {
                matches.push([None, None]);
                matches.len() - 1
            });
            if matches[at][side].replace(position).is_some() {
                return None;
            }
        }
    }
    Some(matches)
}

/// Puts each removed item before the first kept one that followed it.
fn interleave(removed: &[Match], others: &[Match]) -> Vec<Match> {
    let (mut all, mut removed) = (Vec::new(), removed.iter().peekable());
    for other in others {
        all.extend(std::iter::from_fn(|| removed.next_if(|gone| gone[0] < other[0])));
        all.push(*other);
    }
    all.extend(removed);
    all
}

/// Equal items line up, so that one inserted item is one change. Those between them pair up in turn.
fn by_position(old: &[Json], new: &[Json]) -> Vec<Match> {
    let [old, new] = [old, new].map(|items| items.iter().map(canonical).collect::<Vec<_>>());
    let mut matches = Vec::new();
    for (_, mut old, mut new) in align(&old, &new) {
        matches.extend((0..old.len().max(new.len())).map(|_| [old.next(), new.next()]));
    }
    matches
}

type Stretch = std::ops::Range<usize>;

/// Stretches that cover both sides, each with whether it is the same on both.
pub fn align<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<(bool, Stretch, Stretch)> {
    let same = |(old, new): &(&T, &T)| old == new;
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    let mut stretches = vec![(true, 0..head, 0..head)];
    if old_end.max(new_end) - head > LONGEST_ALIGNED {
        stretches.push((false, head..old_end, head..new_end));
    } else {
        // Only the lengths are taken: an insertion's place on the old side can be stale.
        let (mut old_at, mut new_at) = (head, head);
        for step in similar::capture_diff_slices(Algorithm::Myers, &old[head..old_end], &new[head..new_end]) {
            let (old_to, new_to) = (old_at + step.old_range().len(), new_at + step.new_range().len());
            stretches.push((step.tag() == DiffTag::Equal, old_at..old_to, new_at..new_to));
            (old_at, new_at) = (old_to, new_to);
        }
    }
    stretches.push((true, old_end..old.len(), new_end..new.len()));
    stretches
}
