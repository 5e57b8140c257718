//! The watches. They keep nothing, and only tell [`Runs`](super::runs::Runs) what has changed.

use std::collections::HashSet;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use kube::core::PartialObjectMeta;
use kube::runtime::watcher::{Config, Event, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;
use tracing::warn;

use super::turn::attend;
use super::{Controller, Input, Seen};
use crate::api::{self, Key, Run};
use crate::flags::Flags;
use crate::source::{self, Artifact};

/// A page is held whole, so this bounds the memory of a list.
const PAGE_SIZE: u32 = 100;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub fn start(controller: &Arc<Controller>, client: &Client, namespace: Option<&String>) {
    let watch = |group, version, kind, plural, selector: &Option<String>| Watch {
        controller: controller.clone(),
        client: client.clone(),
        namespace: namespace.cloned(),
        resource: ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural),
        config: Config { label_selector: selector.clone(), ..Config::default().page_size(PAGE_SIZE) },
    };
    let flags = &controller.flags;
    tokio::spawn(
        watch(api::GROUP, api::VERSION, api::KIND, "kclruns", &flags.watch_label_selector).run(take_in_run),
    );
    for (kind, plural) in source::KINDS {
        let version = |_: &_, source: DynamicObject| Artifact::version_in(&source.data);
        tokio::spawn(watch(source::GROUP, source::VERSION, kind, plural, &None).run(version));
    }
    for (kind, plural) in [("ConfigMap", "configmaps"), ("Secret", "secrets")] {
        let version = |_: &_, object: PartialObjectMeta| object.metadata.resource_version.unwrap_or_default();
        tokio::spawn(watch("", "v1", kind, plural, &flags.watch_configs_label_selector).run(version));
    }
}

/// Only the API server can say whether a selector is well formed. With one that is not, nothing would ever run.
pub async fn check_selectors(flags: &Flags, client: &Client, namespace: &str) -> Result<(), String> {
    let api: Api<ConfigMap> = Api::namespaced(client.clone(), namespace);
    for selector in [&flags.watch_label_selector, &flags.watch_configs_label_selector].into_iter().flatten() {
        let params = ListParams::default().labels(selector).limit(1);
        if let Ok(Err(kube::Error::Api(status))) =
            tokio::time::timeout(LONGEST_WAIT, api.list_metadata(&params)).await
            && status.code == 400
        {
            return Err(format!("{selector:?} is not a label selector: {}", status.message));
        }
    }
    Ok(())
}

fn take_in_run(controller: &Arc<Controller>, object: DynamicObject) -> String {
    let run = match serde_json::to_value(&object).and_then(serde_json::from_value::<Run>) {
        Ok(run) => run,
        Err(error) => {
            warn!(namespace = object.namespace(), name = object.name_any(), "this is no KCLRun: {error}");
            return String::new();
        }
    };
    if let Some(woken) = controller.runs.update(&run) {
        tokio::spawn(attend(controller.clone(), run.key(), woken));
    }
    run.progress()
}

struct Watch {
    controller: Arc<Controller>,
    client: Client,
    namespace: Option<String>,
    resource: ApiResource,
    config: Config,
}

impl Watch {
    /// `take_in` gives the version of an object, as a reconcile would record it.
    async fn run<K>(self, take_in: impl Fn(&Arc<Controller>, K) -> String)
    where
        K: Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>,
        K: Clone + Debug + DeserializeOwned + Send + 'static,
    {
        let Watch { controller, client, namespace, resource, config } = self;
        let api: Api<K> = match &namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        };
        let (kind, runs) = (resource.kind.as_str(), &controller.runs);
        // What a selector hides from the list is not gone.
        let lists_all = config.label_selector.is_none();
        let key_of =
            |object: &K| Key { namespace: object.namespace().unwrap_or_default(), name: object.name_any() };
        let (mut events, mut listed, mut wait) = (pin!(watcher(api, config)), HashSet::new(), FIRST_WAIT);
        while let Some(event) = events.next().await {
            let is_listed = matches!(event, Ok(Event::InitApply(_)));
            match event {
                Ok(Event::Init) => {
                    listed.clear();
                    continue;
                }
                Ok(Event::Apply(object) | Event::InitApply(object)) => {
                    let input = Input::new(kind, key_of(&object));
                    let is_used = runs.report(&input, &Seen::Version(take_in(&controller, object)));
                    if is_listed && (is_used || kind == api::KIND) {
                        listed.insert(input.key);
                    }
                }
                Ok(Event::Delete(object)) => {
                    let input = Input::new(kind, key_of(&object));
                    runs.report(&input, &Seen::Absent);
                    if kind == api::KIND {
                        runs.remove(&input.key);
                    }
                }
                Ok(Event::InitDone) => {
                    let listed = std::mem::take(&mut listed);
                    if lists_all {
                        runs.report_all_absent_but(kind, &listed);
                    }
                    if kind == api::KIND {
                        runs.keys()
                            .iter()
                            .filter(|key| !listed.contains(key))
                            .for_each(|key| runs.remove(key));
                    }
                }
                Err(error) => {
                    // Once for each outage: a cluster may lack a kind of source for good.
                    if wait == FIRST_WAIT * 2 {
                        warn!(kind, "cannot watch, and will keep trying: {error}");
                    }
                    tokio::time::sleep(wait).await;
                    wait = LONGEST_WAIT.min(wait * 2);
                    continue;
                }
            }
            wait = FIRST_WAIT;
        }
    }
}
