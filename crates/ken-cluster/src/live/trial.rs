//! Tries one object on the cluster, and gives its two sides.

use ken_object::flux::{Controller, Switch};
use ken_object::json::{self, entries, meta};
use ken_object::{Identity, Object, Secrets, sops};
use ken_review::live::{
    as_applied, copy_delivery_marks, has_variable, hide_unknown_values, remove_bookkeeping,
};
use ken_source::Diagnostic;
use ken_validate::{Validator, normalise};
use serde_json::Value as Json;

use super::lookup::Located;
use super::owner::{Owner, Owners};
use super::{origins, refusal, spelling, write};
use crate::Result;
use crate::codes::DRY_RUN_REFUSED;
use crate::proxy::{Answer, DryRun, Proxy};

/// How often an object is tried while others keep changing it.
const ATTEMPTS: usize = 4;

/// What came of one object.
pub enum Outcome {
    /// The old form, unless it is created, and the new one. With a gap, the server has not judged it.
    Compared {
        old: Option<Json>,
        new: Box<Object>,
        gap: Option<Gap>,
    },
    /// A switch keeps the object's owner from applying it.
    LeftAlone,
    Refused(Vec<Diagnostic>),
}

/// Why an object had no dry run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gap {
    /// SOPS has encrypted some of the object's values.
    Encrypted,
    /// The object has variables that its Kustomization fills in.
    Variables,
    /// Another object of the change must be applied first.
    Waits,
}

/// What the trials of all objects have in common.
pub struct Trials<'a> {
    pub proxy: &'a Proxy,
    pub all: &'a [Located],
    pub owners: &'a Owners,
    /// Knows the CRDs as they are after the change.
    pub schemas: &'a Validator,
    /// Gives the secrets of both sides. It is called only if a dry run is refused.
    pub secrets: &'a dyn Fn() -> &'a Secrets,
}

impl Trials<'_> {
    pub async fn run(&self, located: &Located) -> Result<Outcome> {
        let owner = self.owners.of(located);
        let controller = owner.map(|owner| owner.name.controller);
        let mut manifest = located.object.clone();
        manifest.data = as_sent(&located.object.data, owner);
        if controller
            .is_some_and(|controller| is_left_alone(controller, &manifest.data, located.live.as_ref()))
        {
            return Ok(Outcome::LeftAlone);
        }
        if let Some(gap) = unknown_values(&manifest, owner) {
            return Ok(self.unsent(located, manifest, gap));
        }
        let Some(served) =
            located.served.as_ref().filter(|served| served.api_version == manifest.api_version())
        else {
            return Ok(self.unserved(located, manifest));
        };
        let mut body = manifest.data.clone();
        if controller.is_some() {
            normalise(&mut body);
        }
        let collection = served.collection(json::namespace(&body));
        let (live, answer) = match (located.live.clone(), located.path()) {
            (Some(live), Some(path)) => self.update(&path, live, body.clone(), controller).await?,
            (_, Some(path)) => {
                (None, self.proxy.dry_run(DryRun::Apply(write::OWN_MANAGER), &path, &body).await?)
            }
            (_, None) => (None, self.proxy.dry_run(DryRun::Create, &collection, &body).await?),
        };
        if live.is_some()
            && let Some(fields) = refusal::invalid_fields(&answer)
            && (refusal::calls_all_fixed(&answer) || self.could_create(&collection, &body).await?)
        {
            manifest.fixed_fields = Some(fields);
            let old = self.applied_part(located, &manifest);
            return Ok(Outcome::Compared { old, new: manifest.into(), gap: None });
        }
        Ok(match live {
            _ if !answer.is_success() => self.refused(located, manifest, &answer),
            None => Outcome::Compared { old: None, new: manifest.into(), gap: None },
            Some(live) => self.accepted(live, answer.body, &manifest),
        })
    }

    /// The live object, and the answer to a dry run on that very version of it.
    async fn update(
        &self,
        path: &str,
        mut live: Json,
        mut body: Json,
        controller: Option<Controller>,
    ) -> Result<(Option<Json>, Answer)> {
        copy_delivery_marks(&live, &mut body);
        let mut attempts = 1..ATTEMPTS;
        loop {
            let (write, sent) = write::update(&live, &body, controller, self.schemas);
            let answer = self.proxy.dry_run(write, path, &sent).await?;
            let is_current = meta(&answer.body, "resourceVersion") == meta(&live, "resourceVersion");
            if !answer.is_success() || is_current || attempts.next().is_none() {
                return Ok((Some(live), answer));
            }
            match self.proxy.find(path).await? {
                Some(later) => live = later,
                None => return Ok((None, answer)),
            }
        }
    }

    /// Whether only the live object keeps `body` from being created. The server checks all else before it looks for
    /// the name.
    async fn could_create(&self, collection: &str, body: &Json) -> Result<bool> {
        Ok(self.proxy.dry_run(DryRun::Create, collection, body).await?.body["reason"] == "AlreadyExists")
    }

    fn accepted(&self, mut live: Json, mut after: Json, manifest: &Object) -> Outcome {
        remove_bookkeeping(&mut live, &manifest.data);
        remove_bookkeeping(&mut after, &manifest.data);
        spelling::respell_additions(&mut after, &live, &manifest.data, self.schemas);
        let mut new = origins::traced(after, manifest, self.schemas);
        new.fixed_fields = Some(Box::default());
        Outcome::Compared { old: Some(live), new: new.into(), gap: None }
    }

    fn refused(&self, located: &Located, manifest: Object, answer: &Answer) -> Outcome {
        let mut created =
            self.all.iter().filter(|other| other.live.is_none()).map(|other| other.object.identity());
        let awaits_object = created.any(|Identity { kind, name, .. }| refusal::misses(answer, kind, name));
        let is_of_schema = matches!(answer.code, 400 | 422 | 500);
        if awaits_object || (is_of_schema && self.has_new_definition(&manifest)) {
            return self.waiting(located, manifest);
        }
        let mut live = located.live.clone();
        live.iter_mut().for_each(|live| remove_bookkeeping(live, &manifest.data));
        Outcome::Refused(refusal::explain(answer, &manifest, live.as_ref(), (self.secrets)()))
    }

    fn unserved(&self, located: &Located, manifest: Object) -> Outcome {
        if self.has_new_definition(&manifest) {
            return self.waiting(located, manifest);
        }
        let (api_version, kind) = json::type_of(&manifest.data);
        let message =
            format!("{}: the cluster does not serve {kind} in {api_version}", manifest.identity().title());
        let hint = match &located.served {
            Some(served) => format!("it serves {kind} in {}", served.api_version),
            None => "add its CRD to the new side, or install that first".to_owned(),
        };
        let place = manifest.place_of(&["apiVersion"].into());
        let mut faults = vec![Diagnostic::error(DRY_RUN_REFUSED, message).at(place, "").hint(hint)];
        Secrets::protect(&manifest, &mut faults);
        Outcome::Refused(faults)
    }

    /// Judges an object with ken's validator, because the server cannot judge it yet.
    fn waiting(&self, located: &Located, manifest: Object) -> Outcome {
        let mut faults = Vec::new();
        if self.schemas.has_schema(manifest.api_version(), manifest.kind())
            || self.has_new_definition(&manifest)
        {
            for fault in self.schemas.validate(&manifest.data).faults {
                let place = manifest.underline(&fault.path, fault.blame);
                let mut fault = fault.into_diagnostic(place, "");
                fault.message = format!("{}: {}", manifest.identity().title(), fault.message);
                faults.push(fault);
            }
        }
        Secrets::protect(&manifest, &mut faults);
        if !faults.is_empty() {
            return Outcome::Refused(faults);
        }
        Outcome::Compared {
            old: self.applied_part(located, &manifest),
            new: manifest.into(),
            gap: Some(Gap::Waits),
        }
    }

    fn unsent(&self, located: &Located, manifest: Object, gap: Gap) -> Outcome {
        let mut old = self.applied_part(located, &manifest);
        if let Some(old) = old.as_mut()
            && gap == Gap::Variables
        {
            hide_unknown_values(old, &manifest.data, self.schemas);
        }
        Outcome::Compared { old, new: manifest.into(), gap: Some(gap) }
    }

    /// The old side of an object for which the server gives no new one.
    fn applied_part(&self, located: &Located, manifest: &Object) -> Option<Json> {
        Some(as_applied(located.live.as_ref()?, &manifest.data, self.schemas, &[]))
    }

    /// Whether the change creates the CRD or the XRD of an object's kind, or changes its versions.
    fn has_new_definition(&self, object: &Object) -> bool {
        let Identity { group, kind, .. } = object.identity();
        self.all.iter().any(|other| {
            let spec = &other.object.data["spec"];
            let names_kind = spec["names"]["kind"] == kind || spec["claimNames"]["kind"] == kind;
            let is_changed = |live: &Json| {
                live["spec"]["versions"] != self.schemas.stored(&other.object.data)["spec"]["versions"]
            };
            other.object.kind().ends_with("ResourceDefinition")
                && spec["group"] == group
                && names_kind
                && other.live.as_ref().is_none_or(is_changed)
        })
    }
}

/// The body that is applied for `written`: without what a server wrote, and with its owner's `commonMetadata`.
fn as_sent(written: &Json, owner: Option<&Owner>) -> Json {
    let mut manifest = written.clone();
    remove_bookkeeping(&mut manifest, written);
    json::remove(&mut manifest, &["metadata", "annotations", json::LAST_APPLIED]);
    for place in ["labels", "annotations"] {
        for (key, value) in owner.iter().flat_map(|owner| entries(&owner.spec["commonMetadata"][place])) {
            json::set(&mut manifest, &["metadata", place, key], value.clone());
        }
    }
    manifest
}

fn is_left_alone(controller: Controller, manifest: &Json, live: Option<&Json>) -> bool {
    let is_kept =
        |live: &Json| controller.leaves_alone(live) || controller.has(Switch::IF_NOT_PRESENT, manifest);
    controller.leaves_alone(manifest) || live.is_some_and(is_kept)
}

/// Why some values of `manifest` are not those that `owner` would apply, if that is so.
fn unknown_values(manifest: &Object, owner: Option<&Owner>) -> Option<Gap> {
    let data = &manifest.data;
    if sops::is_encrypted(data) {
        return Some(Gap::Encrypted);
    }
    // A Kustomization on the new side was followed, and has listed the variables that it could not fill in.
    let substitutes = |owner: &Owner| {
        let switch = format!("{}/substitute", owner.name.controller.group);
        let is_off = [json::label(data, &switch), json::annotation(data, &switch)].contains(&"disabled");
        !owner.is_on_new_side && owner.spec["postBuild"].is_object() && !is_off
    };
    let has_variables =
        manifest.placeholders().next().is_some() || (owner.is_some_and(substitutes) && has_variable(data));
    has_variables.then_some(Gap::Variables)
}
