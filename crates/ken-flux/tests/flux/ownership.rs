//! Which run has an object, and what that keeps from being deleted.

use serde_json::{Value as Json, json};

use crate::applying::widgets;
use crate::harness::{World, assert_has, condition, config_maps, program, text, until, yaml};

/// The uid of a ConfigMap, and the run that its labels name.
pub fn identity(world: &World, name: &str) -> (String, String) {
    let metadata = &world.get(&format!("ConfigMap/{name}"))["metadata"];
    (text(&metadata["uid"]), text(&metadata["labels"]["krm.kcl.dev.fluxcd/name"]))
}

fn coloured(colour: &str, annotations: &str) -> String {
    let banner = format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: banner, annotations: {{{annotations}}}}}, data: {{colour: {colour}}}}}"
    );
    program(&[&banner, &format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {colour}}}}}")])
}

#[test]
fn of_two_runs_that_render_one_object_the_first_keeps_it() {
    let world = world!("conflict");
    let _controller = world.controller(&[]);
    let colour = || text(&world.get("ConfigMap/banner")["data"]["colour"]);
    for run in ["red", "blue", "green"] {
        world.run(run, "");
    }
    world.deploy("red", &coloured("red", ""));
    let (uid, _) = identity(&world, "banner");
    let message = world.refuse("blue", &coloured("blue", ""), "OwnershipConflict");
    assert_has(&message, &["ConfigMap/conflict/banner belongs to the KCLRun conflict/red"]);
    world.await_event("Warning OwnershipConflict");
    let before = world.versions(&["ConfigMap"]);
    world.reconcile("red");
    world.reconcile("blue");
    assert_eq!((world.versions(&["ConfigMap"]), colour()), (before, "red".into()));
    assert!(world.is_live("ConfigMap/blue"));

    // One that only needs it to exist is in no conflict, and takes nothing along when it goes.
    world.deploy("green", &coloured("green", "krm.kcl.dev.fluxcd/ssa: IfNotPresent"));
    world.delete("KCLRun/green");
    world.await_gone("KCLRun/green");
    assert_eq!(world.config_maps(), ["banner", "blue", "red"]);

    // A holder that cannot render keeps it. One that no longer renders it hands it over.
    world.refuse("red", "a = ", "CompileFailed");
    assert_eq!(condition(&world.reconcile("blue"), "Ready")["reason"], "OwnershipConflict");
    world.deploy("red", &config_maps(&["red"]));
    world.await_run("blue", |run| condition(run, "Ready")["status"] == "True");
    assert_eq!((identity(&world, "banner"), colour()), ((uid.clone(), "blue".into()), "blue".into()));

    // So does one that is deleted.
    world.refuse("red", &coloured("red", ""), "OwnershipConflict");
    world.delete("KCLRun/blue");
    world.await_gone("KCLRun/blue");
    until(|| colour() == "red");
    assert_eq!(identity(&world, "banner"), (uid, "red".into()));
    world.delete("KCLRun/red");
    world.await_gone("ConfigMap/banner");
}

/// Two runs of one source, of which `from` has the ConfigMaps `moved` and `dropped`.
struct Pair<'a>(&'a World);

impl Pair<'_> {
    fn start(world: &World) -> Pair<'_> {
        let pair = Pair(world);
        pair.run("from", "");
        pair.run("to", "");
        let revision = pair.commit(&["a", "moved", "dropped"], &config_maps(&["b"]));
        world.ready("from", &revision);
        world.ready("to", &revision);
        pair
    }

    fn run(&self, name: &str, more: &str) {
        self.0.run(name, &format!("path: {name}, sourceRef: {{kind: GitRepository, name: both}}, {more}"));
    }

    fn commit(&self, from: &[&str], to: &str) -> String {
        self.0.publish_files("both", &[("from/main.k", &config_maps(from)), ("to/main.k", to)])
    }

    /// Moves one object and drops the other while `to` is held up, until `release`.
    fn move_until(&self, release: impl FnOnce()) {
        let world = self.0;
        let (uid, _) = identity(world, "moved");
        let revision = self.commit(&["a"], &config_maps(&["b", "moved"]));
        assert_has(
            &world.ready("from", &revision),
            &["/moved is kept for the KCLRun", "/to, which renders it now"],
        );
        assert_eq!(world.config_maps(), ["a", "b", "moved"]);
        release();
        world.ready("to", &revision);
        assert_eq!(identity(world, "moved"), (uid, "to".into()));
        until(|| world.inventory("from") == ["a"]);
    }
}

#[test]
fn an_object_waits_for_a_run_that_is_suspended() {
    let world = world!("to-suspended");
    let _controller = world.controller(&[]);
    let pair = Pair::start(&world);
    pair.run("to", "suspend: true");
    pair.move_until(|| pair.run("to", ""));

    // On its way back, it is the suspended run that no longer renders it.
    let (uid, _) = identity(&world, "moved");
    pair.run("to", "suspend: true");
    world.ready("from", &pair.commit(&["a", "moved"], &config_maps(&["b"])));
    assert_eq!(identity(&world, "moved"), (uid, "from".into()));
}

#[test]
fn an_object_waits_for_a_run_of_a_shard_that_is_down() {
    let world = world!("to-shard");
    let other = world!("to-shard-two");
    let _controller = world.controller(&[]);
    let pair = Pair::start(&world);
    world.patch("KCLRun/to", "metadata: {labels: {test: to-shard-two}}");
    let mut second = None;
    pair.move_until(|| second = Some(other.controller(&[])));
}

#[test]
fn an_object_waits_for_a_run_that_depends_on_something() {
    let world = world!("to-dependent");
    let _controller = world.controller(&[]);
    let pair = Pair::start(&world);
    pair.run("to", "dependsOn: [{name: absent}]");
    pair.move_until(|| pair.run("to", "dependsOn: [{name: from}]"));
}

#[test]
fn nothing_is_pruned_while_a_run_of_the_same_source_cannot_render() {
    let world = world!("to-broken");
    let _controller = world.controller(&["--max-prune-percentage=100"]);
    let pair = Pair::start(&world);
    let (uid, _) = identity(&world, "moved");
    let message = world.ready("from", &pair.commit(&["a"], "a = "));
    assert_has(&message, &["/moved is kept until the KCLRun to-broken/to has rendered this revision"]);
    world.delete("KCLRun/from");
    world.await_run("from", |run| condition(run, "Ready")["reason"] == "PruneFailed");
    assert_eq!(world.config_maps(), ["a", "b", "dropped", "moved"]);

    world.ready("to", &pair.commit(&["a"], &config_maps(&["b", "moved"])));
    world.await_gone("KCLRun/from");
    assert_eq!(world.config_maps(), ["b", "moved"]);
    assert_eq!(identity(&world, "moved"), (uid, "to".into()));
}

#[test]
fn an_object_waits_for_a_neighbour_with_another_source() {
    let world = world!("to-neighbour");
    let _controller = world.controller(&[]);
    world.run("from", "");
    world.run("to", "suspend: true");
    world.deploy("from", &config_maps(&["a", "moved"]));
    let (uid, _) = identity(&world, "moved");
    let revision = world.publish("to", &config_maps(&["moved"]));
    assert_has(&world.deploy("from", &config_maps(&["a"])), &["moved is kept"]);
    world.run("to", "");
    world.ready("to", &revision);
    assert_eq!(identity(&world, "moved"), (uid, "to".into()));
}

#[test]
fn an_object_waits_for_a_run_of_the_same_repository_in_another_namespace() {
    let world = world!("to-tenant");
    let other = world!("to-tenant-two");
    let _controller = world.controller(&[]);
    world.run("from", "");
    world.deploy("from", &config_maps(&["a", "moved"]));
    let (uid, _) = identity(&world, "moved");
    other.run("to", "targetNamespace: to-tenant");
    let revision = other.publish("to", &config_maps(&["moved"]));
    other.patch("GitRepository/to", "spec: {url: 'https://git.test/to-tenant.git'}");
    assert_has(
        &world.deploy("from", &config_maps(&["a"])),
        &["moved is kept for the KCLRun to-tenant-two/to"],
    );
    let _second = other.controller(&[]);
    other.ready("to", &revision);
    assert_eq!(identity(&world, "moved"), (uid, "to".into()));
}

#[test]
fn a_namespace_or_a_crd_stays_while_it_holds_what_is_not_the_runs_to_delete() {
    let world = world!("hosts-guests");
    let _controller = world.controller(&["--max-prune-percentage=100"]);
    let namespaces = ["guests-claim", "guests-run", "guests-none"];
    let mut objects = namespaces
        .map(|name| format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}}}}}"))
        .to_vec();
    objects.push(widgets("guests.test", &["v1"]));
    world.run("host", "");
    world.run("guest", "");
    world.deploy("host", &program(&objects.iter().map(String::as_str).collect::<Vec<_>>()));
    let guests = [
        "{apiVersion: guests.test/v1, kind: Widget, metadata: {name: a}}",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: guests-run}}",
    ];
    world.deploy("guest", &program(&guests));
    let claim = "/api/v1/namespaces/guests-claim/persistentvolumeclaims/orders";
    let written = yaml(
        "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: orders, annotations: {krm.kcl.dev.fluxcd/prune: disabled}},
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}",
    );
    world.server.apply(claim, &written, "test").unwrap();
    let holders = || {
        let holders = namespaces.map(|name| format!("Namespace/{name}"));
        let holders =
            holders.iter().map(String::as_str).chain(["CustomResourceDefinition/widgets.guests.test"]);
        holders.map(|holder| world.is_live(holder)).collect::<Vec<_>>()
    };

    let message = world.deploy("host", &config_maps(&["other"]));
    assert_has(
        &message,
        &[
            "Namespace/guests-claim is kept while it holds PersistentVolumeClaim/guests-claim/orders",
            "Namespace/guests-run is kept while it holds ConfigMap/guests-run/a",
            "widgets.guests.test is kept while it holds Widget/hosts-guests/a",
        ],
    );
    assert_eq!(holders(), [true, true, false, true]);
    world.deploy("guest", &config_maps(&["guest"]));
    world.reconcile("host");
    assert_eq!(holders(), [true, false, false, false]);
    world.delete("KCLRun/host");
    world.await_gone("KCLRun/host");
    assert_eq!(holders(), [true, false, false, false]);
}

#[test]
fn the_program_protects_an_object_that_it_does_not_apply() {
    let world = world!("unapplied");
    let _controller = world.controller(&["--max-prune-percentage=100"]);
    world.run("app", "");
    let switches = ["ssa: IfNotPresent", "ssa: Ignore", "reconcile: disabled"];
    world.deploy("app", &config_maps(&["m0", "m1", "m2", "plain"]));
    let protected = |(index, switch): (usize, &&str)| {
        let annotations = format!("krm.kcl.dev.fluxcd/{switch}, krm.kcl.dev.fluxcd/prune: disabled");
        format!(
            "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: m{index}, annotations: {{{annotations}}}}}, data: {{a: '2'}}}}"
        )
    };
    let objects: Vec<_> = switches.iter().enumerate().map(protected).collect();
    world.deploy("app", &program(&objects.iter().map(String::as_str).collect::<Vec<_>>()));
    let before = world.versions(&["ConfigMap"]);
    world.reconcile("app");
    assert_eq!(world.versions(&["ConfigMap"]), before);
    world.deploy("app", &config_maps(&["m0"]).replace("'1'", "'3'"));
    assert_eq!(world.config_maps(), ["m0", "m1", "m2"]);
    assert_eq!(world.get("ConfigMap/m1")["data"]["a"], "1");
    // Once it is applied again, the program alone says what it has.
    assert_eq!(world.get("ConfigMap/m0")["metadata"]["annotations"], Json::Null);
}

#[test]
fn a_take_over_from_kustomize_controller_removes_what_only_that_had_set() {
    let world = world!("from-kustomize");
    let _controller = world.controller(&[]);
    let earlier = |name: &str, annotations: Json| {
        let labels = json!({"kustomize.toolkit.fluxcd.io/name": "apps"});
        let metadata = json!({"name": name, "labels": labels, "annotations": annotations});
        world.apply_as(
            "kustomize-controller",
            json!({"kind": "ConfigMap", "metadata": metadata, "data": {"a": "0", "debug": "on"}}),
        );
    };
    earlier("taken", json!({}));
    earlier("patched", json!({"kustomize.toolkit.fluxcd.io/ssa": "merge"}));
    world.patch_as("injector", "ConfigMap/taken", &json!({"data": {"injected": "yes"}}));
    world.run("app", "");
    world.deploy("app", &config_maps(&["taken", "patched"]));
    let taken = world.get("ConfigMap/taken");
    assert_eq!(taken["data"], json!({"a": "1", "injected": "yes"}));
    // With that label, the Kustomization would prune it.
    assert_eq!(taken["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"], Json::Null);
    assert_eq!(world.get("ConfigMap/patched")["data"], json!({"a": "1", "debug": "on"}));
}

#[test]
fn a_run_waits_for_a_kustomization_and_a_helm_release() {
    let world = world!("flux-dependencies");
    world.server.install_flux_appliers();
    let _controller = world.controller(&["--requeue-dependency=1h"]);
    let revision = world.publish("app", &config_maps(&["a"]));
    world.run("app", "dependsOn: [{kind: Kustomization, name: base}, {kind: HelmRelease, name: base}]");
    let waits_for =
        |why: &str| world.await_run("app", |run| text(&condition(run, "Ready")["message"]).ends_with(why));
    let become_ready = |kind: &str, revision: Option<&str>| {
        let ready = json!({"type": "Ready", "status": "True", "reason": "Succeeded", "message": "", "lastTransitionTime": "2025-01-01T00:00:00Z"});
        let status = json!({"observedGeneration": 1, "conditions": [ready], "lastAppliedRevision": revision});
        world.patch_as("test", &format!("{kind}/base/status"), &json!({"status": status}));
    };
    waits_for("Kustomization/flux-dependencies/base was not found");
    world.apply(
        "{kind: Kustomization, metadata: {name: base}, spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: app}}}\n---\n\
         {kind: HelmRelease, metadata: {name: base}, spec: {interval: 1h, chartRef: {kind: OCIRepository, name: a}}}",
    );
    waits_for("Kustomization/flux-dependencies/base is not ready");
    become_ready("Kustomization", Some("main@sha1:0"));
    waits_for("has not applied this revision yet");
    become_ready("Kustomization", Some(&revision));
    waits_for("HelmRelease/flux-dependencies/base is not ready");
    assert!(world.config_maps().is_empty());
    become_ready("HelmRelease", None);
    world.ready("app", &revision);
}

#[test]
fn a_leader_that_wakes_after_its_lease_has_run_out_writes_nothing() {
    let world = world!("frozen");
    let times = ["retry-period=200ms", "renew-deadline=5s", "lease-duration=6s"]
        .map(|time| format!("--leader-election-{time}"));
    let mut frozen = world.controller(&["--enable-leader-election", &times[0], &times[1], &times[2]]);
    world.run("app", "interval: 100ms");
    world.deploy("app", &config_maps(&["a"]));
    frozen.signal("STOP");
    let mut next = world.controller(&["--enable-leader-election", &times[0]]);
    until(|| next.reconciles("app") > 0);
    assert!(next.terminate().success());

    world.delete("ConfigMap/a");
    world.publish("app", &config_maps(&["a", "b"]));
    let before = world.versions(&["ConfigMap", "KCLRun", "Event"]);
    frozen.signal("CONT");
    assert_eq!(frozen.ended().code(), Some(1));
    assert_eq!(world.versions(&["ConfigMap", "KCLRun", "Event"]), before);
}

#[test]
fn it_stands_back_while_flux_kcl_controller_holds_its_lease() {
    let world = world!("successor");
    let incumbent = world!("incumbent");
    let lease = |seconds: u32| {
        let now = format!("{:.6}", k8s_openapi::jiff::Timestamp::now());
        let spec = json!({"holderIdentity": "kcl-controller-7d9_0b1e6c1a-5c8e-4f0e-9d57-1f6f3b2a9c11", "leaseDurationSeconds": seconds, "renewTime": now});
        incumbent
            .apply_as("test", json!({"kind": "Lease", "metadata": {"name": "kcl-lang.io"}, "spec": spec}));
    };
    lease(3600);
    world.run("app", "");
    let revision = world.publish("app", &config_maps(&["a"]));
    let controller =
        world.controller(&["--incumbent-namespaces=incumbent", "--leader-election-retry-period=100ms"]);
    let refusals = || controller.logged("refusing to work").len();
    until(|| refusals() == 1);
    assert_has(&controller.get("--health-addr", "/healthz"), &["200 OK"]);
    assert!(controller.logged("starting to reconcile").is_empty());
    // It stops without giving the Lease up.
    lease(1);
    world.ready("app", &revision);

    lease(3600);
    until(|| refusals() == 2);
    let revision = world.publish("app", &config_maps(&["a", "b"]));
    let before = world.versions(&["ConfigMap", "KCLRun"]);
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(world.versions(&["ConfigMap", "KCLRun"]), before);
    incumbent.delete("Lease/kcl-lang.io");
    world.ready("app", &revision);
}
