//! function-patch-and-transform, and Crossplane 1's `spec.resources`, from which it came.
//!
//! The patches of the environment run first. Then each resource starts as its `base` and takes its patches in order.
//! A patch reads the observed XR, the observed resource or the environment, and writes the desired one.

mod connection;
mod convert;
mod go;
mod input;
mod patch;
mod readiness;
mod text;
mod transform;

use ken_function::Struct;
use ken_function::proto::{self, Ready, Resource, RunFunctionRequest, RunFunctionResponse, Severity, State};
use ken_object::json::{meta, name, remove, set};
use ken_source::FieldPath;
use ken_validate::Fault;
use serde_json::Value as Json;

pub use self::input::Patches;
use self::input::Template;
use self::patch::{Patch, Side};
use super::{Dialect, Result, environment_in, failure, json_of, with_environment};
use crate::codes::NO_EFFECT;
use crate::part::Part;

/// A field that a step wrote, and the part of its input that did.
pub struct Write {
    pub part: Part<String>,
    /// The field that was written. For a base, it is the root.
    pub field: FieldPath,
    pub by: FieldPath,
}

/// One call, while it is under way.
struct Call<'a> {
    dialect: Dialect,
    observed_composite: Json,
    desired_composite: Json,
    environment: Json,
    desired: State,
    details: connection::Details,
    /// Whether a resource is left out until a field that it requires is there.
    is_waiting: bool,
    results: Vec<proto::Result>,
    writes: Vec<Write>,
    notes: &'a mut Vec<Fault>,
}

impl Patches {
    /// Answers one request, and also returns which part of the input wrote each field.
    ///
    /// `composes_secret` is for an XR of Crossplane 2, which has no connection details of its own. `notes` collects
    /// warnings about results that the author probably did not intend.
    pub fn call(
        &self,
        request: &RunFunctionRequest,
        composes_secret: bool,
        notes: &mut Vec<Fault>,
    ) -> Result<(RunFunctionResponse, Vec<Write>)> {
        let observed = request.observed.clone().unwrap_or_default();
        let mut desired = request.desired.clone().unwrap_or_default();
        let composite = desired.composite.take().unwrap_or_default();
        let context = json_of(request.context.as_ref())?;
        let mut call = Call {
            dialect: self.dialect,
            observed_composite: as_received(
                json_of(observed.composite.unwrap_or_default().resource.as_ref())?,
                self.dialect,
            ),
            desired_composite: json_of(composite.resource.as_ref())?,
            environment: as_received(environment_in(&context), self.dialect),
            desired,
            details: composite.connection_details,
            is_waiting: false,
            results: Vec::new(),
            writes: Vec::new(),
            notes,
        };
        for key in ["apiVersion", "kind"] {
            call.desired_composite[key] = call.observed_composite[key].clone();
        }
        for patch in &self.of_environment {
            if !call.apply(patch, "", &Json::Null, &mut Json::Null)? && patch.is_required {
                return Err(failure(&patch.at, format!("the patch requires {}", patch.sources())));
            }
        }
        for template in &self.templates {
            call.compose(template, observed.resources.get(&template.name))?;
        }
        if composes_secret && self.dialect == Dialect::Function && !call.details.is_empty() {
            let secret = self.secret.secret(&call.observed_composite, &call.details, call.notes)?;
            let key = format!("{}-connection-secret", name(&call.observed_composite));
            call.desired.resources.insert(key, resource_of(&secret, Ready::True));
        }
        let ready = if call.is_waiting { Ready::False } else { Ready::Unspecified };
        call.desired.composite = Some(Resource {
            connection_details: call.details,
            ..resource_of(&call.desired_composite, ready)
        });
        let response = RunFunctionResponse {
            desired: Some(call.desired),
            context: Some(with_environment(context, call.environment)),
            results: call.results,
            ..RunFunctionResponse::default()
        };
        Ok((response, call.writes))
    }
}

impl Call<'_> {
    fn compose(&mut self, template: &Template, existing: Option<&Resource>) -> Result<()> {
        let key = &template.name;
        let earlier_writes = self.writes.len();
        let mut resource = self.start(template)?;
        let mut ready = Ready::Unspecified;
        let mut observed = Json::Null;
        if let Some(existing) = existing {
            observed = json_of(existing.resource.as_ref())?;
            for field in ["name", "namespace"].into_iter().filter(|field| !meta(&observed, field).is_empty())
            {
                set(&mut resource, &["metadata", field], meta(&observed, field));
            }
            let details = template.details.iter();
            self.details
                .extend(details.filter_map(|detail| detail.of(&observed, &existing.connection_details)));
            if template.checks.iter().all(|check| check.holds_for(&observed)) {
                ready = Ready::True;
            }
            observed = as_received(observed, self.dialect);
        }
        for patch in template.patches.iter().flat_map(|set| set.iter()) {
            if existing.is_none() && patch.route.from == Side::Resource {
                continue;
            }
            if self.apply(patch, key, &observed, &mut resource)? || !patch.is_required {
                continue;
            }
            if existing.is_some() {
                self.warn(format!(
                    "a patch of `{key}` is passed over, though it requires {}",
                    patch.sources()
                ));
                continue;
            }
            self.warn(format!("`{key}` is not composed yet, since a patch requires {}", patch.sources()));
            self.is_waiting = true;
            self.writes.truncate(earlier_writes);
            return Ok(());
        }
        self.desired.resources.insert(key.clone(), resource_of(&resource, ready));
        Ok(())
    }

    /// The resource before its patches.
    fn start(&mut self, template: &Template) -> Result<Json> {
        let key = &template.name;
        let Some(mut base) = template.base.clone() else {
            let message = format!("`{key}` has no `base`, and no earlier step composes it");
            let unknown = || failure(&template.at, message).suggest(key, self.desired.resources.keys());
            return json_of(self.desired.resources.get(key).ok_or_else(unknown)?.resource.as_ref());
        };
        for field in ["name", "namespace"] {
            if self.dialect == Dialect::Native && remove(&mut base, &["metadata", field]).is_some() {
                let at = template.at.clone().join("metadata").join(field);
                let message =
                    format!("this {field} is not used: in `spec.resources`, only a patch can set one");
                self.notes.push(Fault::new(NO_EFFECT, at, message));
            }
        }
        let part = Part::Resource(key.clone());
        self.writes.push(Write { part, field: FieldPath::default(), by: template.at.clone() });
        Ok(base)
    }

    /// Applies one patch. Returns false if a field that it reads is missing. `key` names both `observed` and
    /// `resource`.
    fn apply(&mut self, patch: &Patch, key: &str, observed: &Json, resource: &mut Json) -> Result<bool> {
        let source = match patch.route.from {
            Side::Composite => &self.observed_composite,
            Side::Environment => &self.environment,
            Side::Resource => observed,
        };
        let Some(value) = patch.value(source, self.notes)? else { return Ok(false) };
        let (target, part) = match patch.route.to {
            Side::Composite => (&mut self.desired_composite, Some(Part::Composite)),
            Side::Environment => (&mut self.environment, None),
            Side::Resource => (resource, Some(Part::Resource(key.to_owned()))),
        };
        for field in patch.write(&value, target)? {
            self.writes.extend(part.clone().map(|part| Write { part, field, by: patch.at.clone() }));
        }
        Ok(true)
    }

    fn warn(&mut self, message: String) {
        self.results.push(proto::Result {
            severity: Severity::Warning.into(),
            message,
            ..Default::default()
        });
    }
}

fn as_received(data: Json, dialect: Dialect) -> Json {
    if dialect == Dialect::Function { go::with_floats(data) } else { data }
}

fn resource_of(data: &Json, ready: Ready) -> Resource {
    Resource { resource: Some(Struct::from_json(data)), ready: ready.into(), ..Resource::default() }
}
