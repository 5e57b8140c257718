//! Flux Kustomizations, KCLRuns and HelmReleases are followed from a cluster's folder.

use serde_json::Value as Json;

use super::{
    DEPLOYMENT, checkout_with_tools, config_map, documents, edit, flux_kustomization, program, review,
};
use crate::diff::base::{commit, git};
use crate::scratch::{Run, Scratch, assert_has};

const SPEC: &str = "\
targetNamespace: shop
namePrefix: eu-
commonMetadata: {labels: {team: shop}}
components: [../tiered]
images: [{name: web, newTag: '2'}]
patches:
  - target: {kind: Deployment}
    patch: '- {op: replace, path: /spec/replicas, value: 5}'
postBuild:
  substitute: {region: eu}
";
const COMPONENT: &str =
    "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {tier: gold}\n";

/// The folder `apps/web` has no kustomization, so Flux makes one.
fn cluster() -> Option<Scratch> {
    checkout_with_tools(&[
        ("clusters/prod/web.yaml", &flux_kustomization("web", "./apps/web", SPEC)),
        ("apps/web/deployment.yaml", DEPLOYMENT),
        ("apps/web/more/settings.yaml", &config_map("settings", "{region: '${region}', zone: '${zone:=a}'}")),
        ("apps/tiered/kustomization.yaml", COMPONENT),
    ])
}

fn rendered(scratch: &Scratch, kind: &str) -> Vec<Json> {
    let mut objects = documents(&scratch.ken("render clusters/prod --allow-unknown-kinds").output());
    objects.retain(|object| object["kind"] == kind);
    objects
}

#[test]
fn a_kustomization_gives_the_objects_that_flux_builds() {
    let Some(scratch) = cluster() else { return };
    let mut flux = scratch.command("flux", "");
    flux.args(["build", "kustomization", "web", "--dry-run", "--path", "apps/web"]);
    flux.args(["--kustomization-file", "clusters/prod/web.yaml"]);
    let built = documents(&Run::from(flux.output().unwrap()).output());
    assert_eq!(built.len(), 2);
    for mut object in built {
        let labels = object["metadata"]["labels"].as_object_mut().unwrap();
        labels.retain(|key, _| !key.starts_with("kustomize.toolkit.fluxcd.io/"));
        assert_eq!(rendered(&scratch, object["kind"].as_str().unwrap()), [object]);
    }
}

#[test]
fn a_change_to_the_flux_object_shows_in_what_it_applies() {
    let Some(scratch) = cluster() else { return };
    edit(&scratch, "clusters/prod/web.yaml", "region: eu", "region: us");
    let review = review(&scratch, "clusters");
    assert_eq!(
        review.changes(),
        ["update ConfigMap shop/eu-settings", "update Kustomization flux-system/web"]
    );
    assert_eq!(review.source_of("data.region"), "clusters/prod/web.yaml:18");
    assert!(review.unseen().is_empty());
}

#[test]
fn a_deletion_outside_the_named_folder_trips_the_gate() {
    let Some(scratch) = cluster() else { return };
    git(&scratch, "", "rm -q apps/web/more/settings.yaml");
    let review = review(&scratch, "clusters --fail-on delete");
    assert_eq!((review.code, review.changes()), (3, vec!["delete ConfigMap shop/eu-settings".to_owned()]));
}

#[test]
fn a_file_that_the_source_now_ignores_is_deleted() {
    let Some(scratch) = cluster() else { return };
    scratch.write(".sourceignore", "more/\n");
    assert_eq!(review(&scratch, "clusters").changes(), ["delete ConfigMap shop/eu-settings"]);
}

#[test]
fn kustomizations_are_followed_in_turn_and_a_loop_ends() {
    let Some(scratch) = checkout_with_tools(&[
        ("clusters/prod/self.yaml", &flux_kustomization("flux-system", "./clusters/prod", "")),
        ("clusters/prod/teams.yaml", &flux_kustomization("teams", "./teams", "")),
        ("teams/shop.yaml", &flux_kustomization("shop", "./shop", "")),
        ("shop/settings.yaml", &config_map("settings", "{}")),
        ("shop/back.yaml", &flux_kustomization("back", "./teams", "namePrefix: again-")),
    ]) else {
        return;
    };
    assert_eq!(rendered(&scratch, "ConfigMap").len(), 1);
}

#[test]
fn a_path_that_the_repository_lacks_is_an_error() {
    let Some(scratch) = cluster() else { return };
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
                  metadata: {name: flux-system, namespace: flux-system}\n\
                  spec: {interval: 1m, url: 'ssh://git@example.com/team/fleet'}\n";
    scratch.write("clusters/prod/source.yaml", source);
    git(&scratch, "", "remote add origin https://example.com/team/fleet.git");
    edit(&scratch, "clusters/prod/web.yaml", "./apps/web", "./apps/wbe");
    let errors = scratch.ken("vet clusters --allow-unknown-kinds --no-excerpts").error("bad-kustomization");
    assert_has(&errors, "at clusters/prod/web.yaml:7:");
}

#[test]
fn a_generated_artifact_of_this_repository_is_followed() {
    let generator = "\
apiVersion: source.extensions.fluxcd.io/v1beta1
kind: ArtifactGenerator
metadata: {name: parts, namespace: flux-system}
spec:
  sources: [{alias: repo, kind: GitRepository, name: flux-system}]
  artifacts:
    - name: web
      copy: [{from: '@repo/apps/web/**', to: '@artifact/base/'}]
";
    let web = flux_kustomization("web", "./base", "")
        .replace("kind: GitRepository, name: flux-system", "kind: ExternalArtifact, name: web");
    let Some(scratch) = checkout_with_tools(&[
        ("clusters/prod/parts.yaml", generator),
        ("clusters/prod/web.yaml", &web),
        ("apps/web/deployment.yaml", DEPLOYMENT),
    ]) else {
        return;
    };
    edit(&scratch, "apps/web/deployment.yaml", "replicas: 1", "replicas: 2");
    let review = review(&scratch, "clusters");
    assert_eq!(review.changes(), ["update Deployment web"]);
    assert_eq!(review.source_of("spec.replicas"), "apps/web/deployment.yaml:6");
}

#[test]
fn a_kclrun_is_rendered_with_its_arguments() {
    let run = "\
apiVersion: krm.kcl.dev.fluxcd/v1alpha1
kind: KCLRun
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./shop
  targetNamespace: shop
  sourceRef: {kind: GitRepository, name: flux-system}
  argumentsReferences: [{kind: ConfigMap, name: cluster}]
  config: {arguments: [size=small]}
";
    let cluster = config_map("cluster\n  namespace: flux-system", "{region: eu}");
    let Some(scratch) = checkout_with_tools(&[
        ("clusters/prod/shop.yaml", run),
        ("clusters/prod/cluster.yaml", &cluster),
        ("shop/main.k", &program("shop", "{where = option('region'), size = option('size')}")),
    ]) else {
        return;
    };
    edit(&scratch, "clusters/prod/cluster.yaml", "region: eu", "region: us");
    // The program is no target of its own, where it would lack its arguments.
    let review = review(&scratch, "");
    assert_eq!(review.changes(), ["update ConfigMap flux-system/cluster", "update ConfigMap shop/shop"]);
    assert_eq!(review.objects()[1]["changes"][0]["value"], "us");
}

#[test]
fn a_chart_change_is_unseen_until_it_is_expanded() {
    let release = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/web
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  values: {hasSettings: true}
";
    let settings =
        format!("{{{{ if .Values.hasSettings }}}}\n{}{{{{ end }}}}\n", config_map("settings", "{}"));
    let Some(scratch) = checkout_with_tools(&[
        ("clusters/prod/apps.yaml", &flux_kustomization("apps", "./apps", "")),
        ("apps/web.yaml", release),
        ("charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n"),
        ("charts/web/templates/deployment.yaml", DEPLOYMENT),
        ("charts/web/templates/settings.yaml", &settings),
    ]) else {
        return;
    };
    edit(&scratch, "charts/web/templates/deployment.yaml", "web:1", "web:2");
    let closed = review(&scratch, "--fail-on delete");
    assert_eq!((closed.code, closed.unseen()), (3, vec!["HelmRelease shop/web"]));
    let open = review(&scratch, "--fail-on delete --charts");
    assert_eq!((open.code, open.changes()), (1, vec!["update Deployment shop/web".to_owned()]));

    commit(&scratch, "");
    edit(&scratch, "apps/web.yaml", "true", "false");
    let open = review(&scratch, "--fail-on delete --charts");
    assert_eq!(open.changes(), ["delete ConfigMap shop/settings", "update HelmRelease shop/web"]);
    assert_eq!((open.code, open.unseen()), (3, vec![]));
}
