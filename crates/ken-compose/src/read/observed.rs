//! The composed resources that exist, and the XR that each belongs to.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use ken_object::{Identity, Object};
use ken_source::Diagnostic;
use serde_json::Value as Json;

use super::composite::Composite;
use crate::codes::{BAD_COMPOSE_INPUT, NO_EFFECT};
use crate::names::{CLAIM_NAME, CLAIM_NAMESPACE, COMPOSITE, RENDER_API, RESOURCE_NAME};
use ken_object::Findings;
use ken_object::json::{entries, label, list, name, namespace, text, title, type_of};

/// By composition resource name.
pub type Observed = BTreeMap<String, Rc<Object>>;

/// What a resource says about its XR.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    /// The kind, namespace and name of the XR.
    Owner([&'a str; 3]),
    /// The namespace and the name of the XR at the top.
    Root([&'a str; 2]),
    Claim([&'a str; 2]),
}

/// What each of `composites` observes.
pub fn assign(objects: &[Rc<Object>], composites: &[Composite], findings: &mut Findings) -> Vec<Observed> {
    let mut owners = HashMap::new();
    for (position, composite) in composites.iter().enumerate() {
        let (kind, home, own_name) =
            (text(&composite.data["kind"]), namespace(&composite.data), name(&composite.data));
        owners.insert(Clue::Owner([kind, home, own_name]), position);
        owners.insert(Clue::Root([home, own_name]), position);
        owners.extend(
            composite
                .claim()
                .filter(|_| composite.root_name() == own_name)
                .map(|it| (Clue::Claim(it), position)),
        );
    }
    let owner_of = |data: &Json| {
        let controller =
            list(&data["metadata"]["ownerReferences"]).iter().find(|it| it["controller"] == true);
        let claim = Clue::Claim([label(data, CLAIM_NAMESPACE), label(data, CLAIM_NAME)]);
        let clues = [namespace(data), ""].map(|home| match controller {
            Some(owner) => Clue::Owner([text(&owner["kind"]), home, text(&owner["name"])]),
            None => Clue::Root([home, label(data, COMPOSITE)]),
        });
        // A claim's labels are also on what a nested XR composes.
        let by_claim = owners
            .get(&claim)
            .filter(|at| controller.is_none_or(|it| it["kind"] == composites[**at].data["kind"]));
        clues.iter().find_map(|clue| owners.get(clue)).or(by_claim).copied()
    };
    let names_an_owner = |data: &Json| {
        !list(&data["metadata"]["ownerReferences"]).is_empty()
            || [COMPOSITE, CLAIM_NAME].iter().any(|key| !label(data, key).is_empty())
    };

    let positions: HashMap<_, _> =
        composites.iter().map(|it| Identity::as_written(&it.data)).zip(0..).collect();
    let mut all = vec![Observed::new(); composites.len()];
    let (mut strangers, mut keyless) = (Vec::new(), Vec::new());
    for object in objects {
        let data = &object.data;
        let key = text(&data["metadata"]["annotations"][RESOURCE_NAME]);
        // An XR is observed only by another one, which composed it.
        let itself = positions.get(&Identity::as_written(data)).copied();
        match (key, owner_of(data).filter(|owner| Some(*owner) != itself)) {
            // So that the output of one run can be the input of the next.
            _ if data["apiVersion"] == RENDER_API => {}
            ("", _) | (_, None) if itself.is_some() => {}
            ("", _) if type_of(data) == ("v1", "Secret") => {}
            ("", _) => keyless.push(object),
            (_, Some(owner)) => insert(&mut all[owner], key, object, findings),
            (_, None) if names_an_owner(data) => strangers.push(object),
            (_, None) if composites.len() == 1 => insert(&mut all[0], key, object, findings),
            (_, None) => {
                let error = Diagnostic::error(
                    BAD_COMPOSE_INPUT,
                    "this observed resource does not say which XR it is of",
                );
                let hint =
                    format!("give it the label `{COMPOSITE}`, or its claim's labels, as in the output");
                findings.add(error.at(object.place(), "").hint(hint));
            }
        }
    }
    if let [first, others @ ..] = &keyless[..] {
        let message = "this observed resource is not used: it does not say which one it is";
        let mut warning = Diagnostic::warning(NO_EFFECT, message)
            .at(first.place(), "")
            .hint(format!("give it the annotation `{RESOURCE_NAME}`, as in the output"));
        warning
            .hints
            .extend((!others.is_empty()).then(|| format!("the same holds for {} more", others.len())));
        findings.add(warning);
    }
    if let Some(first) = strangers.first().filter(|_| all.iter().all(Observed::is_empty)) {
        let owner = label(&first.data, COMPOSITE);
        // One file of observed resources often serves for several XRs that are tried in turn.
        if all.len() == 1
            && strangers.iter().all(|it| label(&it.data, COMPOSITE) == owner)
            && are_distinct(&strangers)
        {
            for object in &strangers {
                insert(
                    &mut all[0],
                    text(&object.data["metadata"]["annotations"][RESOURCE_NAME]),
                    object,
                    findings,
                );
            }
            let message = "the observed resources name another XR, and are used for this one";
            findings.add(Diagnostic::warning(BAD_COMPOSE_INPUT, message).at(first.place(), ""));
        } else {
            let message = "the observed resources are not used: they all belong to other XRs";
            findings.add(Diagnostic::warning(NO_EFFECT, message).at(first.place(), ""));
        }
    }
    all
}

fn are_distinct(objects: &[&Rc<Object>]) -> bool {
    let mut keys = std::collections::HashSet::new();
    objects.iter().all(|object| keys.insert(text(&object.data["metadata"]["annotations"][RESOURCE_NAME])))
}

fn insert(observed: &mut Observed, key: &str, object: &Rc<Object>, findings: &mut Findings) {
    if let Some(first) = observed.insert(key.to_owned(), Rc::clone(object)) {
        let error = Diagnostic::error(BAD_COMPOSE_INPUT, format!("two observed resources are both `{key}`"))
            .at(object.place(), title(&object.data))
            .at(first.place(), title(&first.data));
        findings.add(error.hint("an XR has one resource of each name: leave one out"));
    }
}

/// The data of Secrets, by namespace and name.
#[derive(Default)]
pub struct SecretData(HashMap<[String; 2], BTreeMap<String, Vec<u8>>>);

impl SecretData {
    /// Passes over objects that are not Secrets.
    pub fn new<'a>(objects: impl IntoIterator<Item = &'a Rc<Object>>, findings: &mut Findings) -> SecretData {
        let mut secrets = HashMap::new();
        for secret in objects.into_iter().filter(|it| type_of(&it.data) == ("v1", "Secret")) {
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
                    let mut error =
                        Diagnostic::error(BAD_COMPOSE_INPUT, format!("`{field}.{key}` is not {form}"))
                            .at(secret.place_of(&ken_object::json::path([field, key])), "")
                            .hint("write plain text in quotes, under `stringData`");
                    error.hide_excerpts = true;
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
        let home =
            Some(namespace(resource)).filter(|it| !it.is_empty()).unwrap_or(text(&reference["namespace"]));
        self.get(home, text(&reference["name"])).cloned().into_iter().flatten()
    }
}
