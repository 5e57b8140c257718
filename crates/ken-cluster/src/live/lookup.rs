//! Gives each object of the new side its namespace, and finds what the cluster has in its place.

use std::collections::BTreeSet;

use ken_object::flux::{KCL, inventory_id};
use ken_object::json::{self, text};
use ken_object::{Identity, Object};
use ken_source::Diagnostic;
use ken_validate::Validator;
use serde_json::Value as Json;

use super::discovery::Served;
use super::owner::{self, Owner};
use super::{Session, each};
use crate::codes::NOT_COMPARED;
use crate::{Resource, Result};

const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const HELM_HOOK: &str = "helm.sh/hook";

/// An object of the new side, and its place in the cluster.
pub struct Located {
    /// The object, with the namespace that it would have.
    pub object: Object,
    /// How the cluster serves the object's kind. None if it has no such kind.
    pub served: Option<Served>,
    /// The object that the cluster has there now.
    pub live: Option<Json>,
    lacks_namespace: bool,
}

impl Located {
    /// The object's path on the server. None if it has no name, or its kind is not served.
    pub fn path(&self) -> Option<String> {
        self.served.as_ref()?.path(json::namespace(&self.object.data), json::name(&self.object.data))
    }
}

impl Session<'_> {
    /// Finds each object's place in the cluster. `namespace`, if known, is for the objects that name none.
    pub(super) async fn locate(
        &mut self,
        objects: Vec<Object>,
        namespace: Option<&str>,
        schemas: &Validator,
    ) -> Result<Vec<Located>> {
        let mut all = Vec::new();
        for mut object in objects {
            let served = self.discovery.find(object.api_version(), object.kind()).await?;
            let is_defined = || schemas.is_namespaced(object.api_version(), object.kind());
            let is_namespaced = served.as_ref().map(|served| served.is_namespaced).or_else(is_defined);
            if is_namespaced == Some(false) {
                json::remove(&mut object.data, &["metadata", "namespace"]);
            }
            let lacks_namespace = is_namespaced == Some(true) && json::namespace(&object.data).is_empty();
            all.push(Located { object, served, live: None, lacks_namespace });
        }
        let has_homeless = all.iter().any(|located| located.lacks_namespace);
        if has_homeless {
            move_homeless(
                &mut all,
                &namespace.map_or_else(|| self.kubectl.default_namespace(), |own| Ok(own.to_owned()))?,
            );
        }
        self.fetch(all.iter_mut().collect()).await?;

        // A KCLRun has its own namespace for such objects, whatever the kubeconfig says.
        let is_found = all.iter().any(|located| located.lacks_namespace && located.live.is_some());
        if has_homeless
            && !is_found
            && namespace.is_none()
            && let Some(namespace) = self.namespace_of_a_run(&all).await?
        {
            move_homeless(&mut all, &namespace);
            self.fetch(all.iter_mut().filter(|located| located.lacks_namespace).collect()).await?;
        }
        Ok(all)
    }

    /// The CRDs of the cluster for the kinds of `all`. An account that may not read them does without.
    pub(super) async fn definitions(&self, all: &[Located], schemas: &Validator) -> Result<Vec<Json>> {
        let is_custom = |located: &&Located| {
            !schemas.schema(located.object.api_version(), located.object.kind()).is_built_in()
        };
        let path = |located: &Located| {
            Some(format!("{CRDS}/{}.{}", located.served.as_ref()?.plural, json::group(&located.object.data)))
        };
        let paths: BTreeSet<_> = all.iter().filter(is_custom).filter_map(path).collect();
        let answers =
            each("reading CRDs", self.progress, paths.iter().map(|path| self.proxy.get(path))).await?;
        Ok(answers.into_iter().filter(|answer| answer.is_success()).map(|answer| answer.body).collect())
    }

    async fn fetch(&self, wanted: Vec<&mut Located>) -> Result<()> {
        let fetch_one = async |located: &mut Located| {
            let Some(path) = located.path() else { return Ok(()) };
            let found = self.proxy.find(&path).await.map_err(|fault| fault.at(located.object.place(), ""))?;
            // A Helm hook may share its name with a different object.
            let hook = json::annotation(&located.object.data, HELM_HOOK);
            located.live = found.filter(|live| json::annotation(live, HELM_HOOK) == hook);
            Ok(())
        };
        each("reading the cluster", self.progress, wanted.into_iter().map(fetch_one)).await.map(drop)
    }

    /// The namespace of the one KCLRun whose inventory has some of the objects that name none.
    async fn namespace_of_a_run(&mut self, all: &[Located]) -> Result<Option<String>> {
        let Some(served) = self.discovery.find(&format!("{}/", KCL.group), KCL.kind).await? else {
            return Ok(None);
        };
        let doubt = |why: String| {
            let message =
                format!("some objects name no namespace, and are not in that of the context: {why}");
            Diagnostic::warning(NOT_COMPARED, message).hint("say where they go, with --namespace or --owner")
        };
        let resource = Resource { api_version: &served.api_version, kind: KCL.kind, plural: &served.plural };
        let Ok(runs) = self.kubectl.list(resource, "", &[]) else {
            self.warnings
                .push(doubt("the KCLRuns, which may have put them elsewhere, cannot be listed".to_owned()));
            return Ok(None);
        };
        let holds_some = |run: &&Json| {
            let ids: BTreeSet<_> = owner::inventory(run).map(|entry| text(&entry["id"])).collect();
            let namespace = Owner::namespace_of_run(run);
            let id = |located: &Located| inventory_id(Identity { namespace, ..located.object.identity() });
            all.iter().any(|located| located.lacks_namespace && ids.contains(id(located).as_str()))
        };
        let homes: BTreeSet<_> = runs.iter().filter(holds_some).map(Owner::namespace_of_run).collect();
        match Vec::from_iter(homes)[..] {
            [] => Ok(None),
            [home] => {
                self.notes.push(format!(
                    "objects that name no namespace are in `{home}`, where a KCLRun has put them"
                ));
                Ok(Some(home.to_owned()))
            }
            ref several => {
                self.warnings.push(doubt(format!("KCLRuns have put their like in {}", several.join(", "))));
                Ok(None)
            }
        }
    }
}

fn move_homeless(all: &mut [Located], namespace: &str) {
    for located in all.iter_mut().filter(|located| located.lacks_namespace) {
        json::set(&mut located.object.data, &["metadata", "namespace"], namespace);
    }
}
