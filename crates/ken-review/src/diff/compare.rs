//! Finds the fields in which two forms of one object differ.
//!
//! The items of two lists are paired first: by their keys if the schema has any, and else by aligning equal items.
//!
//! ```text
//! old      new         list                     result
//! [a, b]   [b, a]      keyed, order is free     no change
//! [a, b]   [b, a]      keyed, order matters     one item is removed and added again
//! [1, 3]   [1, 2, 3]   no keys                  2 is added, and 3 is unchanged
//! [1, 3]   [1, 4]      no keys                  3 becomes 4
//! ```

use std::fmt::Write;

use ken_object::json::{text, type_of};
use ken_source::{FieldPath, Step};
use ken_validate::{ItemIdentity, SchemaCursor, quantity_in_billionths};
use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};
use similar::{Algorithm, DiffTag};

/// Aligning takes time with the square of the length, so longer stretches are compared item by item.
const LONGEST_ALIGNED: usize = 4000;

/// One field in which two forms of an object differ. Its values are not yet masked.
pub struct Difference<'a> {
    pub path: String,
    pub pointer: String,
    /// The keys of the path, without the items of lists.
    pub keys: Vec<&'a str>,
    /// The old and the new value, each with its place in its own object.
    pub sides: [Option<(&'a Json, FieldPath)>; 2],
    /// An item that moves is shown as removed and added. On the addition, this is the item's old form.
    pub moved: Option<&'a Json>,
}

impl<'a> Difference<'a> {
    /// The old and the new value. A side that lacks the field is None.
    pub fn values(&self) -> [Option<&'a Json>; 2] {
        self.sides.each_ref().map(|side| side.as_ref().map(|(value, _)| *value))
    }
}

/// The fields in which the `written` objects differ, except those that are equal in the `stored` ones.
pub fn as_stored<'a>(
    written: [&'a Json; 2],
    stored: [&Json; 2],
    schema: SchemaCursor<'a>,
) -> Vec<Difference<'a>> {
    let mut walk = Walk::new(written[1], false);
    walk.values(written[0], written[1], Place { schema, stored: Some(stored.map(Some)) });
    walk.found
}

/// All the fields in which the objects differ, and each new order of a list.
pub fn as_written<'a>(written: [&'a Json; 2], schema: SchemaCursor<'a>) -> Vec<Difference<'a>> {
    let mut walk = Walk::new(written[1], true);
    walk.values(written[0], written[1], Place { schema, stored: None });
    walk.found
}

/// What is known of the place that the walk has reached, beside the values that are written there.
#[derive(Clone, Copy)]
struct Place<'a, 's> {
    schema: SchemaCursor<'a>,
    /// What the server would store there, for the old and for the new object.
    stored: Option<[Option<&'s Json>; 2]>,
}

impl Place<'_, '_> {
    fn field(self, key: &str) -> Self {
        let stored = self.stored.map(|sides| sides.map(|side| side?.get(key)));
        Place { schema: self.schema.field(key), stored }
    }

    fn item(self, positions: [usize; 2]) -> Self {
        let stored = self.stored.map(|sides| [0, 1].map(|side| sides[side]?.get(positions[side])));
        Place { schema: self.schema.item(), stored }
    }

    fn is_stored_alike(self) -> bool {
        match self.stored {
            Some([Some(old), Some(new)]) => self.schema.is_same(old, new),
            Some([None, None]) => true,
            _ => false,
        }
    }
}

/// One step of the path to the place that the walk has reached.
enum PathStep<'a> {
    Key(&'a str),
    Item {
        /// The item's position on the old and on the new side.
        positions: [usize; 2],
        /// The item's position in the old list once the earlier differences are applied. JSON Pointers use it.
        cursor: usize,
        /// The fields that name the item, if any do.
        names: Vec<(&'a str, &'a Json)>,
    },
}

/// An item's position on the old and on the new side.
type Match = [Option<usize>; 2];

/// How the items of two lists pair up.
struct Matching<'a> {
    /// The fields that name the items.
    keys: Vec<&'a str>,
    /// The pairs, in the order in which a patch must apply them.
    matches: Vec<Match>,
    /// For each item that moves, its old position by its new one.
    moves: FxHashMap<usize, usize>,
}

struct Walk<'a> {
    /// The API version and the kind of the object.
    object_type: (&'a str, &'a str),
    is_always_ordered: bool,
    steps: Vec<PathStep<'a>>,
    found: Vec<Difference<'a>>,
}

impl<'a> Walk<'a> {
    fn new(object: &'a Json, is_always_ordered: bool) -> Walk<'a> {
        Walk { object_type: type_of(object), is_always_ordered, steps: Vec::new(), found: Vec::new() }
    }

    fn values(&mut self, old: &'a Json, new: &'a Json, place: Place<'a, '_>) {
        match (old, new) {
            (Json::Object(old), Json::Object(new)) => self.maps(old, new, place),
            _ if is_identical(old, new) => {}
            (Json::Array(old), Json::Array(new)) => self.lists(old, new, place),
            _ if is_same_amount(old, new, place.schema) => {}
            _ => self.record([Some(old), Some(new)]),
        }
    }

    fn descend(&mut self, step: PathStep<'a>, values: [Option<&'a Json>; 2], place: Place<'a, '_>) {
        self.steps.push(step);
        match values {
            [Some(old), Some(new)] => self.values(old, new, place),
            _ => self.record(values),
        }
        self.steps.pop();
    }

    fn maps(&mut self, old: &'a Map<String, Json>, new: &'a Map<String, Json>, place: Place<'a, '_>) {
        let removed = old.iter().filter(|(key, _)| !new.contains_key(*key));
        let removed = removed.map(|(key, value)| (key, [Some(value), None]));
        for (key, values) in removed.chain(new.iter().map(|(key, value)| (key, [old.get(key), Some(value)])))
        {
            if matches!(values, [Some(old), Some(new)] if is_identical(old, new)) {
                continue;
            }
            let is_folded =
                key == "stringData" && self.steps.is_empty() && self.object_type == ("v1", "Secret");
            let field = place.field(if is_folded { "data" } else { key });
            let is_unset = values.iter().flatten().all(|value| value.is_null()) && field.schema.drops_null();
            if !is_unset && !field.is_stored_alike() {
                self.descend(PathStep::Key(key), values, field);
            }
        }
    }

    fn lists(&mut self, old: &'a [Json], new: &'a [Json], place: Place<'a, '_>) {
        let Matching { keys, matches, moves } = self.match_items(old, new, place.schema);
        let mut cursor = 0;
        for [before, after] in matches {
            let values = [before.map(|at| &old[at]), after.map(|at| &new[at])];
            let named = values[1].or(values[0]);
            let names = keys.iter().filter_map(|key| Some((*key, named?.get(key)?))).collect();
            let positions = [before.or(after), after.or(before)].map(Option::unwrap_or_default);
            self.descend(PathStep::Item { positions, cursor, names }, values, place.item(positions));
            if let Some(from) = after.and_then(|position| moves.get(&position))
                && let Some(addition) = self.found.last_mut()
            {
                addition.moved = Some(&old[*from]);
            }
            cursor += usize::from(after.is_some());
        }
    }

    fn match_items(&self, old: &[Json], new: &[Json], schema: SchemaCursor<'a>) -> Matching<'a> {
        let identity = schema.item_identity();
        let has_keys = identity != ItemIdentity::Position;
        let (keys, is_ordered) = match identity {
            ItemIdentity::Keys(keys) => (keys, self.order_matters(old) || self.order_matters(new)),
            ItemIdentity::Value => (Vec::new(), self.order_matters(new)),
            // Matching by `name` makes a change easier to read. It is used only if it hides no change of order.
            ItemIdentity::Position => (vec!["name"], true),
        };
        let key_of = |item: &Json| {
            let part = |key: &&str| match item.get(key).filter(|value| !value.is_null()) {
                Some(value) => Some(canonical(value)),
                None => schema.item().field(key).default().as_ref().map(canonical),
            };
            if keys.is_empty() { Some(vec![canonical(item)]) } else { keys.iter().map(part).collect() }
        };
        let in_place = |keys, matches| Matching { keys, matches, moves: FxHashMap::default() };
        match by_key(old, new, key_of) {
            Some(matches) if !is_ordered => in_place(keys, matches),
            Some(mut matches) if matches.iter().filter_map(|[old, new]| old.and(*new)).is_sorted() => {
                // Sort into the new order, so that a patch puts each new item at its own position.
                matches.sort_by_key(|[_, new]| *new);
                let removed = matches.partition_point(|[_, new]| new.is_none());
                in_place(keys, interleave(&matches[..removed], &matches[removed..]))
            }
            Some(matches) if has_keys => with_moves(keys, &matches),
            _ => in_place(Vec::new(), by_position(old, new)),
        }
    }

    /// Whether a new order of `items` is a change. In a pod's template any new order replaces the pods. Elsewhere,
    /// init containers run in order, and `$(NAME)` sees only the variables before it.
    fn order_matters(&self, items: &[Json]) -> bool {
        match self.steps[..] {
            _ if self.is_always_ordered => true,
            [PathStep::Key("spec"), PathStep::Key("template" | "jobTemplate"), ..] => true,
            [PathStep::Key("spec"), ..] if self.object_type == ("v1", "Pod") => true,
            [.., PathStep::Key("initContainers")] => true,
            [.., PathStep::Key("env")] => {
                items.iter().any(|variable| text(&variable["value"]).contains("$("))
            }
            _ => false,
        }
    }

    fn record(&mut self, values: [Option<&'a Json>; 2]) {
        let mut path = String::new();
        let mut pointer = String::new();
        let mut keys = Vec::new();
        for step in &self.steps {
            match step {
                PathStep::Key(key) => {
                    let shown = FieldPath::from_iter([*key]).to_string();
                    let dot = if path.is_empty() || shown.starts_with('[') { "" } else { "." };
                    let _ = write!(path, "{dot}{shown}");
                    let _ = write!(pointer, "/{}", key.replace('~', "~0").replace('/', "~1"));
                    keys.push(*key);
                }
                PathStep::Item { positions, cursor, names } => {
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
            let steps = self.steps.iter().map(|step| match step {
                PathStep::Key(key) => Step::from(*key),
                PathStep::Item { positions, .. } => Step::Index(positions[side]),
            });
            FieldPath(steps.collect())
        };
        let sides = [0, 1].map(|side| values[side].map(|value| (value, place(side))));
        self.found.push(Difference { path, pointer, keys, sides, moved: None });
    }
}

/// Whether two values are equal and have their keys in the same order. That is the usual case, and needs no hashing.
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

/// Pairs items by their keys: the old items first, then those that are only new. None if a key is missing or
/// repeated.
fn by_key(old: &[Json], new: &[Json], key_of: impl Fn(&Json) -> Option<Vec<String>>) -> Option<Vec<Match>> {
    let mut matches = Vec::<Match>::new();
    let mut positions = FxHashMap::default();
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
    let mut all = Vec::new();
    let mut removed = removed.iter().peekable();
    for other in others {
        all.extend(std::iter::from_fn(|| removed.next_if(|gone| gone[0] < other[0])));
        all.push(*other);
    }
    all.extend(removed);
    all
}

/// Keeps as many of the matched items in their places as it can. The others are removed and added.
fn with_moves<'a>(keys: Vec<&'a str>, by_key: &[Match]) -> Matching<'a> {
    // List each side's items in order, as indices into `by_key`.
    let [old, new] = [0, 1].map(|side| {
        let mut numbers: Vec<_> =
            (0..by_key.len()).filter(|number| by_key[*number][side].is_some()).collect();
        numbers.sort_by_key(|number| by_key[*number][side]);
        numbers
    });
    let mut matching = Matching { keys, matches: Vec::new(), moves: FxHashMap::default() };
    for (is_same, before, after) in align(&old, &new) {
        if is_same {
            matching.matches.extend(before.zip(after).map(|(old, new)| [Some(old), Some(new)]));
            continue;
        }
        matching.matches.extend(before.map(|position| [Some(position), None]));
        matching.matches.extend(after.clone().map(|position| [None, Some(position)]));
        matching.moves.extend(after.filter_map(|position| Some((position, by_key[new[position]][0]?))));
    }
    matching
}

/// Pairs items that have no keys. Equal items line up, so that one inserted item is one change. The items between
/// them pair up by position.
fn by_position(old: &[Json], new: &[Json]) -> Vec<Match> {
    let [old, new] = [old, new].map(|items| items.iter().map(canonical).collect::<Vec<_>>());
    let mut matches = Vec::new();
    for (_, mut old, mut new) in align(&old, &new) {
        matches.extend((0..old.len().max(new.len())).map(|_| [old.next(), new.next()]));
    }
    matches
}

type Stretch = std::ops::Range<usize>;

/// Splits both sides into matching stretches. The flag is true for a stretch that is equal on both.
pub fn align<T: Ord + std::hash::Hash>(old: &[T], new: &[T]) -> Vec<(bool, Stretch, Stretch)> {
    let same = |(old, new): &(&T, &T)| old == new;
    let head = old.iter().zip(new).take_while(same).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
    let old_end = old.len() - tail;
    let new_end = new.len() - tail;
    let mut stretches = vec![(true, 0..head, 0..head)];
    if old_end.max(new_end) - head > LONGEST_ALIGNED {
        stretches.push((false, head..old_end, head..new_end));
    } else {
        // Use only the lengths from `similar`: the old position that it gives for an insertion can be stale.
        let mut old_at = head;
        let mut new_at = head;
        for step in similar::capture_diff_slices(Algorithm::Myers, &old[head..old_end], &new[head..new_end]) {
            let old_to = old_at + step.old_range().len();
            let new_to = new_at + step.new_range().len();
            stretches.push((step.tag() == DiffTag::Equal, old_at..old_to, new_at..new_to));
            (old_at, new_at) = (old_to, new_to);
        }
    }
    stretches.push((true, old_end..old.len(), new_end..new.len()));
    stretches
}
