//! A folder with a kustomization stands for its build.

use std::os::unix::fs::symlink;

use super::{DEPLOYMENT, checkout_with_tools, config_map, documents, edit, review};
use crate::scratch::{KEN, Run, Scratch, assert_has};

const OVERLAY: &str = "\
namespace: shop
namePrefix: prod-
resources:
  - ../base
patches:
  - path: replicas.yaml
images:
  - name: web
    newTag: '2'
configMapGenerator:
  - name: settings
    envs: [settings.env]
";
const PATCH: &str = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\nspec:\n  replicas: 3\n";

fn overlay() -> Option<Scratch> {
    checkout_with_tools(&[
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("base/web.yaml", DEPLOYMENT),
        ("prod/kustomization.yaml", OVERLAY),
        ("prod/replicas.yaml", PATCH),
        ("prod/settings.env", "LEVEL=info\n"),
    ])
}

#[test]
fn a_render_has_the_objects_that_kustomize_builds() {
    let Some(scratch) = overlay() else { return };
    let built = scratch.command("kustomize", "").args(["build", "prod"]).output().unwrap();
    assert_eq!(documents(&scratch.ken("render prod").output()), documents(&Run::from(built).output()));
}

#[test]
fn a_patch_is_no_manifest_and_a_base_is_no_target() {
    let Some(scratch) = overlay() else { return };
    let run = scratch.ken("vet .");
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    assert_has(&(run.stdout + &run.stderr), "2 objects: 2 valid");
}

#[test]
fn a_fault_points_at_the_file_that_set_the_field() {
    let Some(scratch) = overlay() else { return };
    edit(&scratch, "prod/replicas.yaml", "replicas: 3", "replicas: -3");
    edit(&scratch, "base/web.yaml", "image: web:1", "image: web:1\n          imagePullPolicy: Sometimes");
    let errors = scratch.ken("vet prod --no-excerpts").stderr;
    assert_has(&errors, "at prod/replicas.yaml:6:");
    assert_has(&errors, "at base/web.yaml:16:");
}

#[test]
fn a_change_points_at_the_setting_that_made_it() {
    let Some(scratch) = overlay() else { return };
    edit(&scratch, "prod/kustomization.yaml", "'2'", "'3'");
    edit(&scratch, "prod/replicas.yaml", "3", "4");
    let review = review(&scratch, "prod");
    assert_eq!(review.changes(), ["update Deployment shop/prod-web"]);
    assert_eq!(review.source_of("spec.replicas"), "prod/replicas.yaml:6");
    assert_eq!(
        review.source_of("spec.template.spec.containers[name=web].image"),
        "prod/kustomization.yaml:9"
    );
}

#[test]
fn a_resource_that_is_no_longer_listed_is_deleted() {
    let Some(scratch) = overlay() else { return };
    scratch.write("prod/kustomization.yaml", OVERLAY.split_at(OVERLAY.find("configMap").unwrap()).0);
    let review = review(&scratch, "--fail-on delete");
    assert_eq!(review.code, 3);
    assert_has(&review.changes().concat(), "delete ConfigMap shop/prod-settings-");
}

#[test]
fn files_as_windows_saves_them_are_no_change() {
    let Some(scratch) = overlay() else { return };
    for file in ["base/web.yaml", "prod/kustomization.yaml", "prod/replicas.yaml", "prod/settings.env"] {
        scratch.write(file, format!("\u{feff}{}", scratch.read(file).replace('\n', "\r\n")));
    }
    let review = review(&scratch, "");
    assert_eq!(review.code, 0, "{}", review.json);
}

#[test]
fn a_build_reads_nothing_outside_the_checkout() {
    let Some(scratch) = overlay() else { return };
    let outside = Scratch::new(&[("private.yaml", &config_map("private", "{word: hunter2}"))]);
    let private = outside.path("private.yaml");
    symlink(&private, scratch.path("base/link.yaml")).unwrap();
    let climbing = format!("{}{}", "../".repeat(12), private.display());
    for settings in [
        "resources: [link.yaml]".to_owned(),
        format!("resources: ['{}']", private.display()),
        format!("resources: ['{climbing}']"),
        format!("configMapGenerator: [{{name: stolen, files: ['{climbing}']}}]"),
    ] {
        scratch.write("base/kustomization.yaml", &settings);
        let run = scratch.ken("render base");
        assert_eq!((run.code, run.stdout.as_str()), (Some(1), ""), "{settings}");
        assert!(!run.stderr.contains("hunter2"), "{}", run.stderr);
    }
}

#[test]
fn a_remote_base_is_refused_offline_and_in_the_sandbox() {
    let Some(scratch) = overlay() else { return };
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    scratch.write("base/kustomization.yaml", format!("resources: ['http://{address}/web.yaml']\n"));
    for flag in ["--offline", "--sandbox"] {
        let mut ken = scratch.command(KEN, "");
        let run = Run::from(ken.env_remove("KEN_OFFLINE").args(["render", "base", flag]).output().unwrap());
        assert_has(&run.error("bad-kustomization"), "base/kustomization.yaml:1");
    }
    assert!(listener.accept().is_err(), "the server was asked");
}

#[test]
fn the_sandbox_gives_the_same_build() {
    let Some(scratch) = overlay() else { return };
    assert_eq!(scratch.ken("render prod --sandbox").output(), scratch.ken("render prod").output());
}

#[test]
fn a_kustomization_that_cannot_be_built_fails_beside_good_manifests() {
    let Some(scratch) = overlay() else { return };
    scratch.write("good.yaml", config_map("good", "{}"));
    for (settings, code) in [
        ("resources: [../prod]", "tool-failed"),
        ("resources: [web.yaml, web.yaml]", "tool-failed"),
        ("resources: [missing.yaml]", "bad-kustomization"),
        ("helmCharts: [{name: web}]", "bad-kustomization"),
    ] {
        scratch.write("base/kustomization.yaml", settings);
        for command in ["render prod", "render ./...", "vet .", "vet ./..."] {
            scratch.ken(command).error(code);
        }
        assert_eq!(scratch.ken("diff --base HEAD").code, Some(2), "{settings}");
    }
}

#[test]
fn without_kustomize_a_kustomization_is_an_error() {
    let Some(scratch) = overlay() else { return };
    let run = scratch.command(KEN, "").env("PATH", scratch.path("base")).args(["vet", "."]).output();
    assert_has(&Run::from(run.unwrap()).error("missing-tool"), "kustomize");
}
