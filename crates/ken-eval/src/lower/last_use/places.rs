//! The places that expressions name, copy and overwrite.

use ken_syntax::ast::BinaryOp;

use crate::ir::{
    Expr, Key, Kind, Name, Pair, Part, Place, PlaceKey, Slot, Statement, Step, Store, TextPart, WriteMode,
};
use crate::value::{Op, Value};

/// Missing an alias or an overwritten key only costs a copy, so few are followed.
const MOST_FOLLOWED: usize = 64;
const MOST_HOLDERS: usize = 8;

/// The slots in which a read of `name` may find its value.
pub fn slots_of(name: &Name) -> Vec<Slot> {
    match name {
        Name::Local(slot) => vec![*slot],
        Name::LocalOr(slot, otherwise) => [vec![*slot], slots_of(otherwise)].concat(),
        _ => Vec::new(),
    }
}

/// The place that `expr` reads, if that is all it does.
pub fn place_of(expr: &Expr) -> Option<Place> {
    match &expr.kind {
        Kind::Read(Name::Local(slot)) => Some(Place::whole(*slot)),
        Kind::Read(Name::LocalOr(slot, otherwise)) if slots_of(otherwise).is_empty() => {
            Some(Place::whole(*slot))
        }
        Kind::Select { value, name, .. } => Some(place_of(value)?.join([PlaceKey::Field(name.clone())])),
        Kind::Index { value, index, .. } => Some(place_of(value)?.join([key_of(index)?])),
        _ => None,
    }
}

/// `key` and `"${key}"` lead to the same member, wherever both lead to one.
fn key_of(expr: &Expr) -> Option<PlaceKey> {
    let holder = match &expr.kind {
        Kind::Constant(Value::Str(name)) => return Some(PlaceKey::Field(name.clone())),
        Kind::Constant(Value::Int(position)) => return (*position).try_into().ok().map(PlaceKey::Position),
        Kind::Text(parts) => match parts.as_slice() {
            [TextPart::Value(holder, None)] => holder,
            _ => expr,
        },
        _ => expr,
    };
    place_of(holder).filter(Place::is_fixed).map(PlaceKey::Held)
}

/// The variable at the start of `name.field[index]`.
pub fn root_of(expr: &Expr) -> Option<&Name> {
    match &expr.kind {
        Kind::Read(name) => Some(name),
        Kind::Select { value, .. } | Kind::Index { value, .. } => root_of(value),
        _ => None,
    }
}

/// The places whose value `expr` may give as it is.
pub fn sources_of(expr: &Expr) -> Vec<Place> {
    match &expr.kind {
        Kind::Logic(_, left, right) => [sources_of(left), sources_of(right)].concat(),
        Kind::Conditional(parts) => parts[1..].iter().flat_map(sources_of).collect(),
        Kind::Cast(value, _) => sources_of(value),
        _ => place_of(expr).into_iter().collect(),
    }
}

/// The place that an assignment writes, if its keys can be followed.
pub fn target_of(store: &Store) -> Option<Place> {
    let keys = store.write.path.iter().map(|step| match step {
        Step::Field(name) => Some(PlaceKey::Field(name.clone())),
        Step::Index(index) => key_of(index),
    });
    Some(Place { slot: store.slot, path: keys.collect::<Option<_>>()? })
}

/// The parts of its variable that an assignment replaces without looking at them.
pub fn overwritten_by_store(store: &Store) -> Vec<Place> {
    let Some(target) = target_of(store) else { return Vec::new() };
    match store.write.mode {
        WriteMode::Replace => vec![target],
        WriteMode::Update(BinaryOp::BitOr) => overwritten_by_merge(&target, &store.write.value),
        _ => Vec::new(),
    }
}

/// The parts of `base` that `base | config` replaces without looking at them.
pub fn overwritten_by_merge(base: &Place, config: &Expr) -> Vec<Place> {
    match &config.kind {
        Kind::Record(fields) => {
            let overrides = fields.iter().filter(|field| field.blank.op == Op::Override).take(MOST_FOLLOWED);
            overrides.map(|field| base.clone().join([PlaceKey::Field(field.blank.key().clone())])).collect()
        }
        Kind::Config(config) => overwritten_by_parts(base, &config.parts),
        _ => Vec::new(),
    }
}

/// The parts of `base` that `parts` set with `=`, and that none of them can merge into.
pub fn overwritten_by_parts(base: &Place, parts: &[Part]) -> Vec<Place> {
    let mut overwritten = Vec::new();
    let mut merged = Vec::new();
    for part in parts {
        let Part::Pair(pair) = part else { return Vec::new() };
        let place = pair_key(pair).map(|key| base.clone().join([key]));
        if pair.op == Op::Override && pair.index.is_none() {
            overwritten.extend(place);
        } else {
            merged.push(place.unwrap_or_else(|| base.clone()));
        }
    }
    overwritten.truncate(MOST_FOLLOWED);
    overwritten.retain(|place| !merged.iter().any(|other| other.may_overlap(place)));
    overwritten
}

fn pair_key(pair: &Pair) -> Option<PlaceKey> {
    match &pair.key {
        Key::Fixed(name) => Some(PlaceKey::Field(name.clone())),
        Key::Computed(key) => key_of(key),
    }
}

/// Locals that a lambda sets to the value of another place, as `names = acc.names` does.
pub struct Aliases(Vec<(Place, Place)>);

impl Aliases {
    pub fn find(body: &[Statement]) -> Aliases {
        let mut aliases = Aliases(Vec::new());
        aliases.add(body);
        aliases.0.truncate(MOST_FOLLOWED);
        aliases
    }

    fn add(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Store(store) if store.write.replaces() => {
                    let sources = sources_of(&store.write.value).into_iter();
                    self.0.extend(sources.map(|source| (Place::whole(store.slot), source)));
                }
                Statement::Choice(choice) => {
                    choice.branches.iter().for_each(|(_, body)| self.add(body));
                    self.add(&choice.otherwise);
                }
                _ => {}
            }
        }
    }

    /// `place`, and the other places that may hold its value or a part of it.
    pub fn holders_of(&self, place: Place) -> Vec<Place> {
        let mut holders = vec![place];
        for next in 0..MOST_HOLDERS {
            let Some(place) = holders.get(next).cloned() else { break };
            for (one, other) in self.0.iter().flat_map(|(local, source)| [(local, source), (source, local)]) {
                let holder = match place.path_from(one) {
                    Some(keys) => other.clone().join(keys.iter().cloned()),
                    None if one.is_within(&place) => other.clone(),
                    None => continue,
                };
                if holders.len() < MOST_HOLDERS && !holders.contains(&holder) {
                    holders.push(holder);
                }
            }
        }
        holders
    }
}
