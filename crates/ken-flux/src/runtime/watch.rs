//! The watches. They keep no object, and only tell the indexes what has changed.
//!
//! The loop has its own back-off. That of `kube` starts over at each `Init`, which comes before every list, so a list
//! that keeps failing would be tried at the shortest delay for ever.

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

use super::scheduler::attend;
use super::{Controller, DEPENDENCIES, Input, Seen, as_dependency};
use crate::api::{self, Key, Kind, Run};
use crate::flags::Flags;
use crate::source::{self, Artifact};

/// A page is held whole, so this bounds the memory of a list.
const PAGE_SIZE: u32 = 100;
const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// Starts the watches of runs, sources, ConfigMaps, Secrets and dependencies, in `namespace` or in all.
pub fn start(controller: &Arc<Controller>, client: &Client, namespace: Option<&String>) {
    let watch = |group, version, kind, plural, selector: &Option<String>| Watch {
        controller: controller.clone(),
        client: client.clone(),
        namespace: namespace.cloned(),
        resource: ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, version, kind), plural),
        config: Config { label_selector: selector.clone(), ..Config::default().page_size(PAGE_SIZE) },
    };
    let flags = &controller.flags;
    let own = |selector| watch(api::GROUP, api::VERSION, flags.kind.name(), flags.kind.plural(), selector);
    let applies = flags.kind == Kind::Run;
    let is_shard = flags.watch_label_selector.is_some();
    tokio::spawn(
        own(&flags.watch_label_selector).of_runs(Role { attends: true, indexes: applies && !is_shard }),
    );
    if applies && is_shard {
        tokio::spawn(own(&None).of_runs(Role { attends: false, indexes: true }));
    }
    for (kind, plural) in source::KINDS {
        let version = |controller: &Arc<Controller>, input: &Input, source: DynamicObject| {
            let artifact = Artifact::of(&source.data);
            let revision = artifact.as_ref().map(|artifact| artifact.revision.as_str());
            controller.peers.set_source(input, revision, source.data["spec"]["url"].as_str());
            Artifact::version_in(&source.data)
        };
        tokio::spawn(watch(source::GROUP, source::VERSION, kind, plural, &None).run(Role::INPUT, version));
    }
    // No Secret's value may enter an artifact, so that controller has no right to read one.
    let secrets = applies.then_some(("Secret", "secrets"));
    for (kind, plural) in [("ConfigMap", "configmaps")].into_iter().chain(secrets) {
        let version =
            |_: &_, _: &_, object: PartialObjectMeta| object.metadata.resource_version.unwrap_or_default();
        tokio::spawn(
            watch("", "v1", kind, plural, &flags.watch_configs_label_selector).run(Role::INPUT, version),
        );
    }
    for known in DEPENDENCIES.iter().filter(|known| known.kind != api::KIND) {
        let watch = watch(known.group, known.version, known.kind, known.plural, &None);
        let progress = |_: &_, _: &_, object: DynamicObject| {
            as_dependency(&serde_json::to_value(object).unwrap_or_default()).progress()
        };
        tokio::spawn(async move {
            watch.controller.dependencies.wanted(known).await;
            watch.run(Role::INPUT, progress).await;
        });
    }
}

/// Asks the API server whether the label selectors are well formed. With a bad one, nothing would ever run.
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

/// What a watch of runs is for. A shard needs two, since it must know of the runs of the others.
#[derive(Clone, Copy)]
struct Role {
    /// Whether the watch starts and ends the tasks of the runs.
    attends: bool,
    /// Whether the watch fills [`Controller::peers`].
    indexes: bool,
}

impl Role {
    /// The role of a watch of any other kind.
    const INPUT: Role = Role { attends: false, indexes: false };
}

struct Watch {
    controller: Arc<Controller>,
    client: Client,
    namespace: Option<String>,
    resource: ApiResource,
    config: Config,
}

impl Watch {
    async fn of_runs(self, role: Role) {
        let take_in = |controller: &Arc<Controller>, input: &Input, object: DynamicObject| {
            let run = match serde_json::to_value(&object).and_then(serde_json::from_value::<Run>) {
                Ok(run) => run,
                Err(error) => {
                    warn!(
                        namespace = input.key.namespace,
                        name = input.key.name,
                        "this is no {}: {error}",
                        input.kind
                    );
                    return String::new();
                }
            };
            if role.indexes {
                controller.runs.wake(&controller.peers.update(&run));
            }
            if role.attends
                && let Some(woken) = controller.runs.update(&run, controller.flags.kind)
            {
                tokio::spawn(attend(controller.clone(), run.key(), woken));
            }
            run.progress()
        };
        self.run(role, take_in).await;
    }

    /// `take_in` gives the version of an object, as a reconcile would record it.
    async fn run<K>(self, role: Role, take_in: impl Fn(&Arc<Controller>, &Input, K) -> String)
    where
        K: Resource<DynamicType = ApiResource, Scope = kube::core::DynamicResourceScope>,
        K: Clone + Debug + DeserializeOwned + Send + 'static,
    {
        let Watch { controller, client, namespace, resource, config } = self;
        let api: Api<K> = match &namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        };
        let kind = resource.kind.as_str();
        let runs = &controller.runs;
        // What a selector hides from the list is not gone.
        let lists_all = config.label_selector.is_none();
        let key_of =
            |object: &K| Key { namespace: object.namespace().unwrap_or_default(), name: object.name_any() };
        let mut events = pin!(watcher(api, config));
        let mut listed = HashSet::new();
        let mut wait = FIRST_WAIT;
        while let Some(event) = events.next().await {
            let is_listed = matches!(event, Ok(Event::InitApply(_)));
            match event {
                Ok(Event::Init) => {
                    listed.clear();
                    continue;
                }
                Ok(Event::Apply(object) | Event::InitApply(object)) => {
                    let input = Input::new(kind, key_of(&object));
                    let is_used = runs.report(&input, &Seen::Version(take_in(&controller, &input, object)));
                    if is_listed && (is_used || role.attends || role.indexes) {
                        listed.insert(input.key);
                    }
                }
                Ok(Event::Delete(object)) => {
                    let input = Input::new(kind, key_of(&object));
                    runs.report(&input, &Seen::Absent);
                    controller.peers.set_source(&input, None, None);
                    if role.indexes {
                        runs.wake(&controller.peers.remove(&input.key));
                    }
                    if role.attends {
                        runs.remove(&input.key);
                    }
                }
                Ok(Event::InitDone) => {
                    let listed = std::mem::take(&mut listed);
                    if lists_all {
                        runs.report_all_absent_but(kind, &listed);
                    }
                    if role.indexes {
                        runs.wake(&controller.peers.keep_only(&listed));
                    }
                    if role.attends {
                        runs.keys()
                            .iter()
                            .filter(|key| !listed.contains(key))
                            .for_each(|key| runs.remove(key));
                    }
                }
                Err(error) => {
                    // Warn once for each outage, because a cluster may permanently lack a kind of source.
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
