//! The composed resources that exist, and the XR that each belongs to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_object::{Identity, Object, Scopes};
use ken_source::Diagnostic;
use serde_json::Value as Json;

use super::composite::Composite;
use super::composition::Composition;
use crate::codes::{BAD_COMPOSE_INPUT, NO_EFFECT};
use crate::names::{CLAIM_NAME, CLAIM_NAMESPACE, COMPOSITE, RENDER_API, RESOURCE_NAME};
use ken_object::Findings;
use ken_object::json::{annotation, entries, label, list, name, namespace, text, title, type_of};

/// The observed resources of one XR, by composition resource name.
pub type Observed = BTreeMap<String, Rc<Object>>;

/// What a resource can say about its XR.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    /// Its controller, from its owner references.
    Controller(Identity<'a>),
    /// The XR at the top, from a label.
    Root { namespace: &'a str, name: &'a str },
    /// The claim, from two labels.
    Claim { namespace: &'a str, name: &'a str },
}

/// Finds the position of the XR that a resource belongs to.
struct Owners<'a> {
    composites: Vec<&'a Composite>,
    positions: HashMap<Clue<'a>, usize>,
}

impl<'a> Owners<'a> {
    fn new(composites: impl IntoIterator<Item = &'a Composite>) -> Owners<'a> {
        let composites: Vec<_> = composites.into_iter().collect();
        let mut positions = HashMap::new();
        for (position, composite) in composites.iter().copied().enumerate() {
            let identity = Identity::as_written(&composite.data);
            positions.insert(Clue::Controller(identity), position);
            // An owner reference that was written by hand may have no `apiVersion`.
            positions.insert(Clue::Controller(Identity { group: "", ..identity }), position);
            positions.insert(Clue::Root { namespace: identity.namespace, name: identity.name }, position);
            if let Some([namespace, name]) = composite.claim()
                && composite.root_name() == identity.name
            {
                positions.insert(Clue::Claim { namespace, name }, position);
            }
        }
        Owners { composites, positions }
    }

    /// The XR is in the resource's namespace, or else in none. For a single XR, a resource that was written by hand
    /// may leave its namespace out.
    fn namespaces_of<'d>(&'d self, data: &'d Json) -> [&'d str; 2] {
        match (namespace(data), &self.composites[..]) {
            ("", [only]) => [namespace(&only.data), ""],
            (own, _) => [own, ""],
        }
    }

    fn controller_of(&self, data: &Json) -> Option<usize> {
        let owner = controller(data)?;
        let (api_version, kind) = type_of(owner);
        self.namespaces_of(data).into_iter().find_map(|namespace| {
            let identity = Identity::new(api_version, kind, namespace, text(&owner["name"]));
            self.positions.get(&Clue::Controller(identity)).copied()
        })
    }

    fn of(&self, data: &'a Json) -> Option<usize> {
        let controller = controller(data);
        let by_label =
            |namespace| self.positions.get(&Clue::Root { namespace, name: label(data, COMPOSITE) }).copied();
        let position = match controller {
            Some(_) => self.controller_of(data),
            None => self.namespaces_of(data).into_iter().find_map(by_label),
        };
        if position.is_some() {
            return position;
        }
        let claim = Clue::Claim { namespace: label(data, CLAIM_NAMESPACE), name: label(data, CLAIM_NAME) };
        let position = *self.positions.get(&claim)?;
        // A claim's labels are also on what a nested XR composes.
        controller
            .is_none_or(|owner| owner["kind"] == self.composites[position].data["kind"])
            .then_some(position)
    }
}

/// The observed resources by their controllers, for XRs that are known only once their parents have run.
pub struct Controlled(HashMap<String, ByNamespace>);

type ByNamespace = BTreeMap<String, Vec<Rc<Object>>>;

impl Controlled {
    pub fn new(objects: &[Rc<Object>]) -> Controlled {
        let mut by_name = HashMap::<_, ByNamespace>::new();
        for object in objects.iter().filter(|object| !key_of(object).is_empty()) {
            if let Some(owner) = controller(&object.data) {
                let namesakes = by_name.entry(text(&owner["name"]).to_owned()).or_default();
                namesakes.entry(namespace(&object.data).to_owned()).or_default().push(Rc::clone(object));
            }
        }
        Controlled(by_name)
    }

    /// What `composite` observes.
    pub fn by(&self, composite: &Composite, findings: &mut Findings) -> Observed {
        let owners = Owners::new([composite]);
        let mut observed = Observed::new();
        let Some(namesakes) = self.0.get(name(&composite.data)) else { return observed };
        let near: Vec<_> = match namespace(&composite.data) {
            "" => namesakes.values().collect(),
            own => [own, ""].into_iter().filter_map(|namespace| namesakes.get(namespace)).collect(),
        };
        for object in near.into_iter().flatten() {
            if owners.controller_of(&object.data).is_some() {
                insert(&mut observed, object, findings);
            }
        }
        observed
    }
}

/// For each of `composites`, the position of the one that composed it, if that is among them.
pub fn parents(composites: &[Composite]) -> Vec<Option<usize>> {
    let owners = Owners::new(composites);
    let parent = |(position, composite): (usize, &Composite)| {
        let is_composed = !key_of(&composite.written).is_empty();
        owners.controller_of(&composite.written.data).filter(|parent| is_composed && *parent != position)
    };
    composites.iter().enumerate().map(parent).collect()
}

/// What each of `composites` observes. What an XR of another of the `compositions` controls is left for that one.
pub fn assign(
    objects: &[Rc<Object>],
    composites: &[Composite],
    compositions: &[Composition],
    scopes: &dyn Scopes,
    findings: &mut Findings,
) -> Vec<Observed> {
    let owners = Owners::new(composites);
    let positions: HashMap<_, _> =
        composites.iter().map(|composite| Identity::as_written(&composite.data)).zip(0..).collect();
    let mut all = vec![Observed::new(); composites.len()];
    let given_kinds: HashSet<_> = composites.iter().map(|composite| text(&composite.data["kind"])).collect();
    let is_nested = |owner: &Json| {
        !given_kinds.contains(text(&owner["kind"]))
            && compositions.iter().any(|composition| composition.is_for_kind_of(owner))
    };
    let mut strangers = Vec::new();
    let mut keyless = Vec::new();
    for object in objects {
        let data = &object.data;
        // An XR is observed only by another one, which composed it.
        let itself = positions.get(&Identity::of(object, scopes)).copied();
        match (key_of(object), owners.of(data).filter(|owner| Some(*owner) != itself)) {
            // So that the output of one run can be the input of the next.
            _ if data["apiVersion"] == RENDER_API => {}
            ("", _) | (_, None) if itself.is_some() => {}
            ("", _) if type_of(data) == ("v1", "Secret") => {}
            ("", Some(_)) if controller(data).is_some() => {
                let message = "its XR controls this observed resource, but it does not say which one it is";
                findings.add(needs_key(Diagnostic::error(BAD_COMPOSE_INPUT, message), object));
            }
            ("", _) => keyless.push(object),
            (_, Some(owner)) => insert(&mut all[owner], object, findings),
            (_, None) if controller(data).is_some_and(is_nested) => {}
            (_, None) if names_an_owner(data) => strangers.push(object),
            (_, None) if composites.len() == 1 => insert(&mut all[0], object, findings),
            (_, None) => {
                let message = "this observed resource does not say which XR it is of";
                let hint =
                    format!("give it the label `{COMPOSITE}`, or its claim's labels, as in the output");
                findings.add(Diagnostic::error(BAD_COMPOSE_INPUT, message).at(object.place(), "").hint(hint));
            }
        }
    }
    if let [first, others @ ..] = &keyless[..] {
        let message = "this observed resource is not used: it does not say which one it is";
        let mut warning = needs_key(Diagnostic::warning(NO_EFFECT, message), first);
        if !others.is_empty() {
            warning = warning.hint(format!("the same holds for {} more", others.len()));
        }
        findings.add(warning);
    }
    if all.iter().all(Observed::is_empty) {
        assign_strangers(&strangers, &mut all, findings);
    }
    all
}

/// One file of observed resources often serves for several XRs that are tried in turn. So a single XR that observes
/// nothing gets the resources of a single other one.
fn assign_strangers(strangers: &[&Rc<Object>], all: &mut [Observed], findings: &mut Findings) {
    let Some(first) = strangers.first() else { return };
    let mut keys = HashSet::new();
    let are_of_one_owner = strangers.iter().all(|object| {
        label(&object.data, COMPOSITE) == label(&first.data, COMPOSITE) && keys.insert(key_of(object))
    });
    let warning = match all {
        [only] if are_of_one_owner => {
            strangers.iter().for_each(|object| insert(only, object, findings));
            Diagnostic::warning(
                BAD_COMPOSE_INPUT,
                "the observed resources name another XR, and are used for this one",
            )
        }
        _ => Diagnostic::warning(
            NO_EFFECT,
            "the observed resources are not used: they all belong to other XRs",
        ),
    };
    findings.add(warning.at(first.place(), ""));
}

/// Its composition resource name, or the empty string.
fn key_of(object: &Object) -> &str {
    annotation(&object.data, RESOURCE_NAME)
}

fn needs_key(diagnostic: Diagnostic, object: &Object) -> Diagnostic {
    diagnostic
        .at(object.place(), "")
        .hint(format!("give it the annotation `{RESOURCE_NAME}`, as in the output"))
}

fn controller(data: &Json) -> Option<&Json> {
    list(&data["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true)
}

fn names_an_owner(data: &Json) -> bool {
    !list(&data["metadata"]["ownerReferences"]).is_empty()
        || [COMPOSITE, CLAIM_NAME].iter().any(|key| !label(data, key).is_empty())
}

fn insert(observed: &mut Observed, object: &Rc<Object>, findings: &mut Findings) {
    let key = key_of(object);
    if let Some(first) = observed.insert(key.to_owned(), Rc::clone(object)) {
        let error = Diagnostic::error(BAD_COMPOSE_INPUT, format!("two observed resources are both `{key}`"))
            .at(object.place(), title(&object.data))
            .at(first.place(), title(&first.data));
        findings.add(error.hint("an XR has one resource of each name: leave one out"));
    }
}

/// The data of Secrets, by namespace and name.
#[derive(Clone, Default)]
pub struct SecretData(HashMap<[String; 2], BTreeMap<String, Vec<u8>>>);

impl SecretData {
    /// Passes over objects that are not Secrets.
    pub fn new<'a>(objects: impl IntoIterator<Item = &'a Rc<Object>>, findings: &mut Findings) -> SecretData {
        let mut secrets = HashMap::new();
        for secret in objects.into_iter().filter(|object| type_of(&object.data) == ("v1", "Secret")) {
            let mut values = BTreeMap::new();
            for field in ["data", "stringData"] {
                for (key, value) in entries(&secret.data[field]) {
                    let bytes = value.as_str().and_then(|text| match field {
                        "data" => BASE64.decode(text.replace(['\r', '\n'], "")).ok(),
                        _ => Some(text.into()),
                    });
                    if let Some(bytes) = bytes {
                        values.insert(key.clone(), bytes);
                        continue;
                    }
                    let form = if field == "data" { "base64" } else { "a string" };
                    let error =
                        Diagnostic::error(BAD_COMPOSE_INPUT, format!("`{field}.{key}` is not {form}"))
                            .at(secret.place_of(&ken_object::json::path([field, key])), "")
                            .hint("write plain text in quotes, under `stringData`")
                            .without_excerpts();
                    findings.add_about(&title(&secret.data), error);
                }
            }
            secrets.insert([namespace(&secret.data), name(&secret.data)].map(str::to_owned), values);
        }
        SecretData(secrets)
    }

    pub fn get(&self, namespace: &str, name: &str) -> Option<&BTreeMap<String, Vec<u8>>> {
        self.0.get(&[namespace, name].map(str::to_owned))
    }

    /// What is in the Secret that `resource` writes its connection details to.
    pub fn connection_details(&self, resource: &Json) -> impl Iterator<Item = (String, Vec<u8>)> {
        let reference = &resource["spec"]["writeConnectionSecretToRef"];
        let home = match namespace(resource) {
            "" => text(&reference["namespace"]),
            own => own,
        };
        self.get(home, text(&reference["name"])).cloned().into_iter().flatten()
    }
}
