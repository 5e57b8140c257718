//! A diff names each change that it cannot account for.

use super::{
    DEPLOYMENT, checkout, checkout_with_tools, config_map, edit, flux_kustomization, program, review,
};
use crate::diff::base::git;

#[test]
fn a_changed_file_that_nothing_builds_trips_every_gate() {
    for (file, old, new) in [
        ("apps/main.jsonnet", "[]", "{}"),
        ("apps/web.cue", "a: 1", "a: 2"),
        ("apps/values-prod.yaml", "replicas: 1", "replicas: 2"),
        ("apps/web.yaml.j2", "kind: {{ kind }}", "kind: {{ other }}"),
    ] {
        let scratch = checkout(&[("settings.yaml", &config_map("a", "{}")), (file, old)]);
        assert_eq!(review(&scratch, "--fail-on image").code, 0);
        scratch.write(file, new);
        assert_eq!(review(&scratch, "").unseen(), [file]);
        for (flags, code) in
            [("", 1), ("--fail-on image", 3), ("--max-changed 9", 3), ("--fail-on image --allow-unseen", 1)]
        {
            assert_eq!(review(&scratch, flags).code, code, "{file} {flags}");
        }
        git(&scratch, "", &format!("rm -qf {file}"));
        assert_eq!(review(&scratch, "").unseen(), [file]);
    }
}

#[test]
fn documentation_ci_files_and_other_code_are_no_change() {
    let scratch = checkout(&[("settings.yaml", &config_map("a", "{}"))]);
    for (file, text) in [
        ("README.md", "# Fleet"),
        ("tools/check.py", "print(1)"),
        (".github/workflows/test.yaml", "on: push\njobs: {}"),
        (".gitlab-ci.yml", "test: {script: [make]}"),
    ] {
        scratch.write(file, text);
    }
    assert_eq!(scratch.ken("diff --base HEAD --fail-on delete").output(), "");
}

#[test]
fn a_manifest_that_its_kustomization_does_not_list_is_unseen() {
    let Some(scratch) = checkout_with_tools(&[
        ("web/kustomization.yaml", "resources: [web.yaml]"),
        ("web/web.yaml", DEPLOYMENT),
    ]) else {
        return;
    };
    scratch.write("web/forgotten.yaml", config_map("forgotten", "{}"));
    assert_eq!(review(&scratch, "").unseen(), ["web/forgotten.yaml"]);
    assert!(scratch.ken("vet .").stderr.contains("warning[passed-over]"));
}

#[test]
fn a_change_to_what_deploys_another_repository_is_unseen_unless_it_is_timing() {
    let foreign =
        flux_kustomization("tenant", "./deploy", "").replace("name: flux-system}\n", "name: tenant}\n");
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\n\
                  metadata: {name: tenant, namespace: flux-system}\n\
                  spec: {interval: 1m, url: 'https://example.com/tenant', ref: {tag: v1}}\n";
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop}\n\
                       spec: {source: {targetRevision: v1}}\n";
    let files = [
        ("prod/tenant.yaml", foreign.as_str()),
        ("prod/source.yaml", source),
        ("prod/argo.yaml", application),
    ];
    let Some(scratch) = checkout_with_tools(&files) else { return };
    edit(&scratch, "prod/tenant.yaml", "10m", "5m");
    assert_eq!(review(&scratch, "--fail-on delete").code, 1);
    edit(&scratch, "prod/source.yaml", "tag: v1", "tag: v2");
    edit(&scratch, "prod/argo.yaml", "Revision: v1", "Revision: v2");
    assert_eq!(review(&scratch, "").unseen(), ["Application shop", "Kustomization flux-system/tenant"]);
}

#[test]
fn a_target_that_fails_on_the_old_side_is_unseen() {
    let scratch = checkout(&[("a/main.k", &program("a", "{}")), ("b/main.k", "items = [missing]")]);
    scratch.write("b/main.k", program("b", "{}"));
    let review = review(&scratch, "--fail-on delete");
    assert_eq!((review.code, review.unseen()), (3, vec!["b"]));
}

#[test]
fn a_file_name_stays_text_in_markdown() {
    let scratch = checkout(&[("settings.yaml", &config_map("a", "{}"))]);
    scratch.write("<img src=x>@team.jsonnet", "[]");
    let view = scratch.ken("diff --base HEAD --format markdown").stdout;
    let prose: String = view.split('`').step_by(2).collect();
    assert!(view.contains("<img src=x>") && !prose.contains("<img"), "{view}");
}
