//! What changed between two sets of objects, and what that does to a cluster.

mod code;
mod compare;
mod comparison;
mod consequences;
mod drift;
mod encryption;
mod group;
mod ignore;
mod masking;
mod origins;
mod pattern;
mod rename;
mod rollout;
mod targets;
mod view;

use std::collections::VecDeque;
use std::fmt;

use ken_object::json::text;
use ken_object::{Identity, Object, Scopes, Secrets, SecretsBuilder, Slot};
use ken_source::{FieldPath, Location, SourceMap};
use ken_validate::{Refusal, Validator};
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use self::compare::{Difference, is_identical};
use self::comparison::{Comparer, Comparison};
pub use self::consequences::Dangerous;
pub(crate) use self::consequences::Operator;
use self::consequences::Surroundings;
use self::encryption::Readable;
pub use self::group::Group;
pub use self::ignore::{Ignore, Ignored};
pub use self::origins::Origin;
use self::origins::{ChangedField, Lines};
pub use self::pattern::FieldPattern;
pub use self::rollout::{Rollout, RolloutStep, StagedRun};
pub use self::targets::Unseen;
use crate::{Objects, live};

/// The differences between two sets of objects. It holds no secret value.
#[derive(Debug, Default)]
pub struct Diff {
    /// The changed objects, sorted by kind, namespace and name.
    pub objects: Vec<ObjectDiff>,
    pub unchanged: usize,
    /// The names of the targets that were compared, if there are several.
    pub targets: Vec<String>,
    /// The changes whose effect on a cluster is not known.
    pub unseen: Vec<Unseen>,
    /// How much was left out on request.
    pub ignored: Ignored,
    /// The objects whose new form departs from the observed one in fields that the change does not account for. The
    /// old side of each is the observed value.
    pub drift: Vec<ObjectDiff>,
    /// The steps in which a KCLRun would apply the change, if they were asked for.
    pub rollout: Option<Rollout>,
}

/// What a user has said about the fields of a project.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    /// What to leave out.
    pub ignore: Vec<Ignore>,
    /// The fields whose change has an effect that ken cannot know.
    pub dangerous: Vec<Dangerous>,
}

/// What happens to one object.
#[derive(Debug)]
pub struct ObjectDiff {
    pub id: Id,
    /// The object's target, in a diff of several.
    pub target: Option<String>,
    pub action: Action,
    /// The old name, if the name holds a hash of the content and that has changed.
    pub renamed_from: Option<String>,
    /// Where the object got its name: on the old side, if it is deleted.
    pub source: Option<Location>,
    /// The whole object, if it is created.
    pub body: Option<Json>,
    pub changes: Vec<Change>,
    pub consequences: Vec<Consequence>,
}

/// How a diff names an object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub kind: String,
    pub namespace: String,
    /// The object's alias if it has one, and else its name or its `generateName`.
    pub name: String,
    pub api_version: String,
}

/// Whether an object is created, updated or deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Create,
    Update,
    Delete,
}

/// One changed field of an object.
#[derive(Clone, Debug)]
pub struct Change {
    /// The path for people, as in `spec.containers[name=web].image`.
    pub path: String,
    /// A JSON Pointer into the old object, as the earlier changes leave it.
    pub pointer: String,
    pub old: Option<Json>,
    pub new: Option<Json>,
    /// Whether the field only documents a field of a CRD or an XRD.
    pub is_description: bool,
    /// Whether some of `old` or `new` is masked.
    pub secret: bool,
    /// The lines of `new` in which what is masked differs from `old`.
    pub secret_changes: Vec<String>,
    /// Where the field was set: on the old side, if it is removed.
    pub source: Option<Location>,
    /// The literals, arguments and files behind the change, the best first.
    pub origins: Vec<Origin>,
    /// The line of `source`, if it is KCL and safe to show.
    pub excerpt: Option<String>,
}

/// One thing that applying a change does to a cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Consequence {
    pub effect: Effect,
    /// Whether data can be lost, or nearly unlimited access is granted.
    pub severe: bool,
    pub message: String,
    /// The old and the new image, if `message` tells that one replaces the other.
    pub images: Option<[String; 2]>,
    /// Where the field at fault is set, or else where it was set.
    pub source: Option<Location>,
    /// How to reach the new object when an update cannot.
    pub way_out: Option<String>,
}

/// The kinds of consequence, the most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Delete,
    Recreate,
    Unprotect,
    Break,
    Access,
    Restart,
    Image,
}

impl Effect {
    /// Every effect, the most serious first.
    pub const ALL: [Effect; 7] = [
        Effect::Delete,
        Effect::Recreate,
        Effect::Unprotect,
        Effect::Break,
        Effect::Access,
        Effect::Restart,
        Effect::Image,
    ];

    /// The effect's name in the output.
    pub fn name(self) -> &'static str {
        match self {
            Effect::Delete => "delete",
            Effect::Recreate => "recreate",
            Effect::Unprotect => "unprotect",
            Effect::Break => "break",
            Effect::Access => "access",
            Effect::Restart => "restart",
            Effect::Image => "image",
        }
    }
}

impl Action {
    /// The action's name in the output.
    pub fn name(self) -> &'static str {
        match self {
            Action::Create => "create",
            Action::Update => "update",
            Action::Delete => "delete",
        }
    }
}

impl Id {
    /// What a diff calls `object`.
    pub fn of(object: &Object) -> Id {
        let Identity { kind, namespace, name, .. } = object.identity();
        let name = if name.is_empty() { text(&object.data["metadata"]["generateName"]) } else { name };
        let [kind, namespace, name, api_version] =
            [kind, namespace, name, object.api_version()].map(str::to_owned);
        Id { kind, namespace, name, api_version }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Identity { group: "", kind: &self.kind, namespace: &self.namespace, name: &self.name }.fmt(formatter)
    }
}

impl Diff {
    /// Compares two sets of objects. `sources` holds the texts of both sides.
    pub fn between(old: &Objects, new: &Objects, sources: &SourceMap) -> Diff {
        Diff::of_sides([old, new], &[], sources)
    }

    fn of_sides([old, new]: [&Objects; 2], dangerous: &[Dangerous], sources: &SourceMap) -> Diff {
        let is_same = |pair: &Pair| match pair {
            [Some(old), Some(new)] => is_identical(&old.data, &new.data) && !is_refused(new),
            _ => false,
        };
        let mut pairs = pair_up(old, new);
        rename::join(&mut pairs);
        let as_applied = |pair: &Pair| live::comparable(pair[0]?, pair[1]?, [old, new]);
        let applied: Vec<_> = pairs.iter().map(as_applied).collect();
        // The fields that are cut from a live object are never shown, but another object may hold a copy of a secret
        // in them.
        let mut live_secrets = Vec::new();
        for (pair, applied) in pairs.iter_mut().zip(&applied) {
            if let Some(applied) = applied {
                live_secrets.extend(pair[0].replace(applied).filter(|whole| whole.kind() == "Secret"));
            }
        }
        let departures = drift::departures(&pairs, &new.observed);
        let (same, pairs): (Vec<_>, Vec<_>) = pairs.into_iter().partition(is_same);
        let all = same.len() + pairs.len();
        if pairs.is_empty() && departures.is_empty() {
            return Diff { unchanged: all, ..Diff::default() };
        }
        let mut secrets = SecretsBuilder::default();
        for twins in &same {
            secrets.add_equal_objects(&twins.iter().copied().flatten().collect::<Vec<_>>());
        }
        let inputs =
            old.secret_inputs.iter().chain(&new.secret_inputs).chain(&new.observed).chain(live_secrets);
        for object in pairs.iter().flatten().flatten().copied().chain(inputs) {
            secrets.add_object(object);
        }
        let secrets = &secrets.build();
        let context = Context {
            sources,
            secrets,
            lines: Lines::new([old, new], sources, secrets),
            comparer: Comparer::new(old, new),
            surroundings: Surroundings::of([old, new], &pairs, dangerous),
        };
        let mut objects: Vec<_> = pairs.into_iter().filter_map(|pair| context.object(pair)).collect();
        objects.sort_by(|left, right| left.id.cmp(&right.id));
        let drift = context.drift(&departures);
        Diff { unchanged: all - objects.len(), objects, drift, ..Diff::default() }
    }

    /// The objects that have a consequence with this `effect`.
    pub fn with_effect(&self, effect: Effect) -> impl Iterator<Item = &ObjectDiff> {
        self.objects
            .iter()
            .chain(&self.drift)
            .filter(move |object| object.consequences.iter().any(|found| found.effect == effect))
    }

    /// How many objects have this `action`.
    pub fn count(&self, action: Action) -> usize {
        self.objects.iter().filter(|object| object.action == action).count()
    }
}

/// The old and the new form of one object.
type Pair<'a> = [Option<&'a Object>; 2];

/// Looks a kind's scope up on either side. A change may add or drop a CRD, and its objects must still pair up.
struct EitherSide<'a>([&'a Validator; 2]);

impl Scopes for EitherSide<'_> {
    fn is_namespaced(&self, api_version: &str, kind: &str) -> Option<bool> {
        self.0.iter().find_map(|side| side.is_namespaced(api_version, kind))
    }
}

/// Pairs the objects that are the same one to a cluster. A side is None where an object is created or deleted.
pub fn pair_up<'a>(old: &'a Objects, new: &'a Objects) -> Vec<Pair<'a>> {
    let scopes = EitherSide([&new.schemas, &old.schemas]);
    let key = |object: &Object| Slot::of_any(object, &scopes);
    let mut pairs: Vec<Pair> = old.items.iter().map(|object| [Some(object), None]).collect();
    // Objects with one `generateName` pair up in their order.
    let mut waiting: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
    for (position, object) in old.items.iter().enumerate() {
        waiting.entry(key(object)).or_default().push_back(position);
    }
    for object in &new.items {
        match waiting.get_mut(&key(object)).and_then(VecDeque::pop_front) {
            Some(position) => pairs[position][1] = Some(object),
            None => pairs.push([None, Some(object)]),
        }
    }
    live::pairing::join(&mut pairs);
    pairs
}

/// Whether a cluster has said that it would not update an object to this form.
fn is_refused(new: &Object) -> bool {
    new.fixed_fields.as_ref().is_some_and(|fixed| !fixed.is_empty())
}

struct Context<'a> {
    sources: &'a SourceMap,
    secrets: &'a Secrets,
    lines: Lines<'a>,
    comparer: Comparer<'a>,
    surroundings: Surroundings<'a>,
}

impl Context<'_> {
    fn object(&self, pair: Pair<'_>) -> Option<ObjectDiff> {
        match Readable::of(pair, self.sources) {
            Some(readable) => self.readable_object(readable.pair(), &readable.changes),
            None => self.readable_object(pair, &[]),
        }
    }

    fn readable_object(&self, pair: Pair<'_>, of_encryption: &[Change]) -> Option<ObjectDiff> {
        let object = pair[1].or(pair[0])?;
        let (action, comparison) = match pair {
            [Some(old), Some(new)] => (Action::Update, Some(self.compare(old, new))),
            [None, _] => (Action::Create, None),
            [_, None] => (Action::Delete, None),
        };
        let is_alike = comparison.as_ref().is_some_and(|found| found.differences.is_empty());
        if is_alike && of_encryption.is_empty() && !is_refused(object) {
            return None;
        }
        let renamed_from = rename::old_name(pair).map(str::to_owned);
        // A renamed object is new to the server, so the rules for updates do not apply.
        let mut consequences = match renamed_from {
            Some(_) => Vec::new(),
            None => consequences::of(pair, comparison.as_ref(), &self.surroundings, self.sources),
        };
        let differences = comparison.map(|comparison| comparison.differences).unwrap_or_default();
        for Consequence { message, images, .. } in &mut consequences {
            images.iter_mut().flatten().chain([message]).for_each(|text| *text = self.secrets.scrub(text));
        }
        let changes = differences.into_iter().map(|difference| self.change(pair, difference));
        Some(ObjectDiff {
            id: Id::of(object),
            target: None,
            action,
            renamed_from,
            source: self.sources.locate(object.place().start),
            body: (action == Action::Create).then(|| self.secrets.mask(&object.data)),
            changes: changes.chain(of_encryption.iter().cloned()).collect(),
            consequences,
        })
    }

    /// Compares two forms of an object. A cluster's answer on what cannot change overrides ken's forecast, though the
    /// forecast explains more.
    fn compare<'a>(&'a self, old: &'a Object, new: &'a Object) -> Comparison<'a> {
        let mut comparison = self.comparer.compare(old, new);
        if let Some(fixed) = &new.fixed_fields
            && (fixed.is_empty() || comparison.refusals.is_empty())
        {
            comparison.refusals = fixed.iter().cloned().map(Refusal::of_fixed_field).collect();
        }
        comparison
    }

    fn change(&self, pair: Pair, difference: Difference) -> Change {
        let found = |side: usize| -> Option<(&Object, &FieldPath)> {
            let (_, path) = difference.sides[side].as_ref()?;
            Some((pair[side]?, path))
        };
        let sides = [found(0), found(1)];
        let masked = sides.map(|side| side.map(|(object, path)| self.secrets.split_at(&object.data, path)));
        let secret_changes = match &masked {
            [Some(old), Some(new)] => masking::changed_lines(old, new),
            _ => Vec::new(),
        };
        let [old, new] = masked.map(|side| side.map(|(shown, _)| shown));
        let secret = [old.as_ref(), new.as_ref()] != difference.values();
        let shown = if secret { None } else { Some(old.iter().chain(&new).map(Json::to_string).collect()) };
        let field = ChangedField { sides, shown };
        let place = field.place();
        Change {
            path: self.secrets.scrub(&difference.path),
            pointer: masking::pointer(&difference.pointer, self.secrets),
            old,
            new,
            is_description: consequences::is_description(&difference.keys),
            secret,
            secret_changes,
            source: self.sources.locate(place.start),
            origins: self.lines.origins(&field),
            excerpt: self.lines.excerpt(place, &field),
        }
    }
}
