//! An XR as the API server would hand it to Crossplane.

use std::rc::Rc;

use ken::gate::Verdict;
use ken::{Limits, Rules};
use ken_object::Object;
use ken_source::{Diagnostic, FieldPath, Span, Step};
use ken_validate::Validator;
use ken_validate::codes::{MISSING_FIELD, UNKNOWN_KIND, WRONG_FIELD_TYPE};
use serde_json::Value as Json;

use super::definition::Definition;
use crate::names::{CLAIM_NAME, CLAIM_NAMESPACE, COMPOSITE, RESOURCE_NAME, give_owners_a_uid, stand_in_name};
use ken_object::json::{
    annotation, at, group, meta, name, namespace, path, remove, set, text, title, type_of,
};

/// What an XR has when it is read from a cluster, and cannot have when it is applied.
const SET_BY_THE_SERVER: [&str; 7] = [
    "managedFields",
    "resourceVersion",
    "uid",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
];

/// What Crossplane adds to the `spec` of an XR to record its choices. Version 2 has these in `spec.crossplane`.
pub const MACHINERY: [&str; 6] = [
    "compositionRef",
    "compositionSelector",
    "compositionRevisionRef",
    "compositionRevisionSelector",
    "compositionUpdatePolicy",
    "resourceRefs",
];

/// The subject of a pipeline: an XR, the XR of a claim, or an Operation.
pub struct Composite {
    pub data: Json,
    /// The XR or the claim, as the user wrote it.
    pub written: Rc<Object>,
    pub definition: Option<Definition>,
    pub role: Role,
}

/// Why a pipeline runs.
pub enum Role {
    /// For an XR that the user gave.
    Given,
    /// For an XR that another composes. Its `route` has the name of the `top` XR and the keys that lead from there.
    Nested { route: String, top: String },
    /// For an Operation, which takes the XR's place and is not given to its steps.
    Operation { watched: Option<Rc<Object>> },
}

impl Composite {
    /// Applies defaults to the `written` XR or claim, and turns a claim into its XR.
    pub fn new(
        written: Rc<Object>,
        definitions: &[Definition],
        validator: &Validator,
    ) -> Result<Self, Box<Diagnostic>> {
        let written = with_generated_name(written);
        if name(&written.data).is_empty() {
            let message = format!("this {} needs `metadata.name`, as a string", text(&written.data["kind"]));
            return Err(Diagnostic::error(MISSING_FIELD, message).at(written.place(), "").into());
        }
        if !matches!(written.data["metadata"]["namespace"], Json::Null | Json::String(_)) {
            let error = Diagnostic::error(WRONG_FIELD_TYPE, "`metadata.namespace` is not a string");
            return Err(error
                .at(written.place_of(&path(["metadata", "namespace"])), "")
                .hint("put it in quotes")
                .into());
        }
        let definition = definitions.iter().find(|definition| definition.defines(&written.data)).cloned();
        let mut data = as_stored(written.data.clone(), validator);
        if let Some(definition) = &definition {
            if definition.is_claim(&data) {
                data = as_stored(definition.composite_of(&data), validator);
            }
            // Without a webhook, the versions of a kind differ in nothing but their name.
            if let Some(version) = definition.referenceable_api_version()
                && definition.spec()["conversion"]["strategy"] != "Webhook"
            {
                set(&mut data, &["apiVersion"], version);
                data = as_stored(data, validator);
            }
        }
        Ok(Composite { data, written, definition, role: Role::Given })
    }

    /// Refuses an XR that none of the `definitions` is for, if there are any.
    pub fn defined(self, definitions: &[Definition]) -> Result<Self, Box<Diagnostic>> {
        match (&self.definition, definitions) {
            (None, [_, ..]) => Err(undefined(&self.written, definitions).into()),
            _ => Ok(self),
        }
    }

    /// What the names of its resources start with in a review.
    pub fn route(&self) -> &str {
        match &self.role {
            Role::Nested { route, .. } => route,
            _ => name(&self.data),
        }
    }

    /// The title of the XR that the user gave, which may be this one.
    pub fn title_of_top(&self) -> String {
        match &self.role {
            Role::Nested { top, .. } => top.clone(),
            _ => self.title(),
        }
    }

    pub fn is_nested(&self) -> bool {
        matches!(self.role, Role::Nested { .. })
    }

    pub fn is_operation(&self) -> bool {
        matches!(self.role, Role::Operation { .. })
    }

    /// Whether it has connection details of its own, which the XRs of Crossplane 2 lack.
    pub fn has_connection_details(&self) -> bool {
        self.data["spec"]["crossplane"].is_null()
            && self.definition.as_ref().is_none_or(Definition::is_legacy)
    }

    /// The name for messages. It is that of the XR or claim as the user wrote it.
    pub fn title(&self) -> String {
        title(&self.written.data)
    }

    pub fn is_from_claim(&self) -> bool {
        self.written.data["kind"] != self.data["kind"]
    }

    /// The name of the XR at the top, if this one is itself composed.
    pub fn root_name(&self) -> &str {
        match ken_object::json::label(&self.data, COMPOSITE) {
            "" => name(&self.data),
            root => root,
        }
    }

    /// The namespace and the name of its claim.
    pub fn claim(&self) -> Option<[&str; 2]> {
        let labelled = [CLAIM_NAMESPACE, CLAIM_NAME].map(|key| ken_object::json::label(&self.data, key));
        let referenced = ["namespace", "name"].map(|key| text(&self.data["spec"]["claimRef"][key]));
        [labelled, referenced].into_iter().find(|parts| !parts.contains(&""))
    }

    /// One of the fields that Crossplane adds to `spec`, which version 2 keeps in `spec.crossplane`.
    pub fn machinery(&self, key: &str) -> (&Json, FieldPath) {
        match self.data["spec"]["crossplane"].get(key) {
            Some(value) => (value, path(["spec", "crossplane", key])),
            None => (&self.data["spec"][key], path(["spec", key])),
        }
    }

    /// Where `field` was written, or given its default. None if Crossplane set it.
    pub fn origin_of(&self, field: &FieldPath) -> Option<Origin> {
        let own = match field.steps() {
            [_, Step::Key(parent), Step::Key(key)] if self.is_from_claim() && parent == "claimRef" => {
                path(["metadata", key])
            }
            _ => field.clone(),
        };
        if at(&self.written.data, own.steps()).is_some_and(|value| !value.is_null()) {
            return Some(Origin::Written(self.written.place_of(&own)));
        }
        self.definition.as_ref()?.place_of_default(&self.written.data, field).map(Origin::Default)
    }

    /// Why the API server would refuse what was written.
    pub fn faults(&self, validator: &Validator) -> Vec<Diagnostic> {
        let (api_version, kind) = type_of(&self.written.data);
        if validator.is_namespaced(api_version, kind).is_none() {
            return Vec::new();
        }
        let mut applied = self.written.data.clone();
        SET_BY_THE_SERVER.iter().for_each(|key| drop(remove(&mut applied, &["metadata", key])));
        // Crossplane's own finalizer has no domain, which the server would warn of.
        remove(&mut applied, &["metadata", "finalizers"]);
        give_owners_a_uid(&mut applied);
        let applied = self.written.holding(applied);
        let mut faults = Verdict::of((&applied).into(), validator, Rules::Full, Limits::default()).faults;
        for fault in &mut faults {
            if let Some(Origin::Default(place)) = fault.path.as_ref().and_then(|path| self.origin_of(path))
                && let Some(label) = fault.labels.first_mut()
            {
                label.span = place;
            }
        }
        faults
    }
}

/// Where a field of an XR comes from: the user's file, or a default in the XRD.
pub enum Origin {
    Written(Span),
    Default(Span),
}

impl Origin {
    pub fn span(&self) -> Span {
        let (Origin::Written(span) | Origin::Default(span)) = self;
        *span
    }
}

/// An XR that is composed may leave its name to the API server.
fn with_generated_name(written: Rc<Object>) -> Rc<Object> {
    let mut data = written.data.clone();
    let prefix = meta(&data, "generateName");
    if prefix.is_empty() || !name(&data).is_empty() {
        return written;
    }
    let owner = text(&data["metadata"]["ownerReferences"][0]["name"]);
    let own_name =
        stand_in_name(prefix, &format!("{}/{owner}/{}", namespace(&data), annotation(&data, RESOURCE_NAME)));
    set(&mut data, &["metadata", "name"], own_name);
    Rc::new(written.holding(data))
}

fn as_stored(mut object: Json, validator: &Validator) -> Json {
    let (api_version, kind) = type_of(&object);
    match validator.is_namespaced(api_version, kind) {
        Some(true) if namespace(&object).is_empty() => {
            set(&mut object, &["metadata", "namespace"], "default")
        }
        Some(false) => drop(remove(&mut object, &["metadata", "namespace"])),
        _ => {}
    }
    validator.with_defaults(&object).unwrap_or(object)
}

fn undefined(written: &Object, definitions: &[Definition]) -> Diagnostic {
    let kind = text(&written.data["kind"]);
    let own_group = group(&written.data);
    let defined = definitions.iter().flat_map(|definition| {
        definition.kinds().map(|kind| format!("{kind}.{}", text(&definition.spec()["group"])))
    });
    Diagnostic::error(UNKNOWN_KIND, format!("the XRD does not define {kind}"))
        .at(written.place_of(&path(["kind"])), "")
        .with_mismatch(defined.take(10).collect::<Vec<_>>().join(" or "), format!("{kind}.{own_group}"))
        .suggest(kind, definitions.iter().flat_map(Definition::kinds))
}
