//! Locals and their parts, as things that a lambda can give up.

use ken_source::Str;

use super::Slot;

/// A local of a lambda, or a part of one, such as `acc`, `acc.names` or `acc[key]`.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub slot: Slot,
    pub path: Vec<PlaceKey>,
}

/// One step from a list or dict to a member.
#[derive(Clone, PartialEq)]
pub enum PlaceKey {
    Field(Str),
    Position(usize),
    /// The key or position that another place holds.
    Held(Place),
}

impl Place {
    /// All of a local.
    pub fn whole(slot: Slot) -> Place {
        Place { slot, path: Vec::new() }
    }

    /// The part of this place that `keys` lead to.
    pub fn join(mut self, keys: impl IntoIterator<Item = PlaceKey>) -> Place {
        self.path.extend(keys);
        self
    }

    /// The keys that lead from `outer` to this place, if it is `outer` or lies inside it.
    pub fn path_from(&self, outer: &Place) -> Option<&[PlaceKey]> {
        self.path.strip_prefix(outer.path.as_slice()).filter(|_| self.slot == outer.slot)
    }

    /// Whether this place is `outer` or lies inside it.
    pub fn is_within(&self, outer: &Place) -> bool {
        self.path_from(outer).is_some()
    }

    /// Whether either place may lie inside the other. A computed key may be any key.
    pub fn may_overlap(&self, other: &Place) -> bool {
        let may_agree = |(one, other): (&PlaceKey, &PlaceKey)| {
            one == other || matches!(one, PlaceKey::Held(_)) || matches!(other, PlaceKey::Held(_))
        };
        self.slot == other.slot && self.path.iter().zip(&other.path).all(may_agree)
    }

    /// The places that hold its computed keys.
    pub fn key_places(&self) -> impl Iterator<Item = &Place> {
        self.path.iter().filter_map(|key| if let PlaceKey::Held(place) = key { Some(place) } else { None })
    }

    /// Whether none of its keys is computed.
    pub fn is_fixed(&self) -> bool {
        self.key_places().next().is_none()
    }
}
