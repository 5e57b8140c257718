//! Charts in the repository, and what Flux makes of their objects.

use std::os::unix::fs::symlink;
use std::time::Duration;

use ken::{Object, Step};
use ken_repo::charts::Expansion;
use serde_json::json;

use crate::repository::{ECHO, LOCAL, Repository, metadata, object};

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicaCount | default 1 }}
  minReadySeconds: 3
  template:
    spec:
      containers:
      - name: app
        image: example.com/app:{{ .Values.tag | default `v1` }}
";

const EVERYTHING: [(&str, &str); 4] = [
    ("templates/app.yaml", DEPLOYMENT),
    (
        "templates/rest.yaml",
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: reader}\n---\n\
         apiVersion: a.io/v1\nkind: Signer\nmetadata: {name: main}\n---\n\
         apiVersion: v1\nkind: Service\nmetadata: {name: far, namespace: other}\n",
    ),
    (
        "templates/hooks.yaml",
        "apiVersion: batch/v1\nkind: Job\nmetadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}\n---\n\
         apiVersion: v1\nkind: Pod\nmetadata: {name: smoke, annotations: {helm.sh/hook: test}}\n",
    ),
    (
        "crds/signer.yaml",
        "---\napiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: signers.a.io}\n\
         spec: {group: a.io, scope: Cluster, names: {kind: Signer}}\n---\n\
         apiVersion: v1\nkind: ConfigMap\nmetadata: {name: beside}\n",
    ),
];

fn names(objects: &[Object]) -> Vec<String> {
    let mut names: Vec<_> = objects.iter().map(|object| object.identity().to_string()).collect();
    names.sort();
    names
}

fn of_kind<'a>(objects: &'a [Object], kind: &str) -> &'a Object {
    objects.iter().find(|object| object.kind() == kind).unwrap()
}

#[test]
fn objects_get_the_names_and_namespaces_that_flux_gives() {
    let Some(repository) = Repository::new(&EVERYTHING) else { return };
    let expected = [
        "ClusterRole reader",
        "ConfigMap shop/beside",
        "CustomResourceDefinition signers.a.io",
        "Deployment shop/web",
        "Job shop/migrate",
        "Service other/far",
        "Signer main",
    ];
    assert_eq!(names(&repository.expand(LOCAL, "")), expected);

    let spec =
        "targetNamespace: live\ninstall: {crds: Skip, disableHooks: true}\nupgrade: {disableHooks: true}";
    let objects = repository.expand(&format!("{LOCAL}\n{spec}"), "");
    assert_eq!(
        names(&objects),
        ["ClusterRole reader", "Deployment live/live-web", "Service other/far", "Signer live/main"]
    );

    let objects = repository.expand(&format!("{LOCAL}\nreleaseName: {}", "a".repeat(60)), "");
    let hash = &ken::digest("a".repeat(60))[7..19];
    assert_eq!(of_kind(&objects, "Deployment").identity().name, format!("{}-{hash}", "a".repeat(40)));
}

#[test]
fn post_renderers_and_common_metadata_apply_in_the_sandbox_too() {
    let Some(mut repository) = Repository::new(&EVERYTHING).filter(|_| crate::has("kustomize")) else {
        return;
    };
    repository.settings.permissions.sandbox = cfg!(target_os = "linux").then_some(Duration::from_secs(120));
    let spec = "commonMetadata: {labels: {team: 'on'}}
postRenderers:
- kustomize:
    images: [{name: example.com/app, newTag: v9}]
    patches:
    - {target: {kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: true}'}";
    let objects = repository.expand(&format!("{LOCAL}\n{spec}"), "");
    let deployment = of_kind(&objects, "Deployment");
    assert_eq!(deployment.data["spec"]["paused"], true);
    assert_eq!(deployment.data["spec"]["template"]["spec"]["containers"][0]["image"], "example.com/app:v9");
    let labels = json!({"team": "on", "helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "shop"});
    assert_eq!(deployment.data["metadata"]["labels"], labels);
    assert_eq!(of_kind(&objects, "Job").data["metadata"]["labels"], labels);
    assert_eq!(
        repository.line_of(deployment, ["spec", "minReadySeconds"]),
        "charts/web/templates/app.yaml:7"
    );

    let outdated = format!("{LOCAL}\npostRenderers: [{{kustomize: {{patchesJson6902: [{{}}]}}}}]");
    assert!(repository.unknown(&outdated, "").contains("patchesJson6902"));

    let objects = repository.expand(&format!("{LOCAL}\npostRenderStrategy: nohooks\n{spec}"), "");
    assert!(of_kind(&objects, "Job").data["metadata"]["labels"].is_null());
}

#[test]
fn a_field_points_at_its_value_or_else_at_its_template() {
    let Some(repository) = Repository::new(&[("templates/app.yaml", DEPLOYMENT)]) else { return };
    let objects =
        repository.expand(&format!("{LOCAL}\nvalues:\n  retries: 3\n  replicaCount: 3\n  tag: v2"), "");
    let container = ["spec", "template", "spec", "containers"]
        .map(Step::from)
        .into_iter()
        .chain([0.into(), "image".into()]);
    assert_eq!(repository.line_of(&objects[0], ["spec", "replicas"]), "release.yaml:8");
    assert_eq!(repository.line_of(&objects[0], ken::FieldPath::from_iter(container)), "release.yaml:9");
    assert_eq!(
        repository.line_of(&objects[0], ["spec", "minReadySeconds"]),
        "charts/web/templates/app.yaml:7"
    );
}

#[test]
fn a_chart_sees_the_release_and_the_kinds_of_the_cluster() {
    let template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  seen: {{ .Capabilities.KubeVersion.Minor }}\
        {{ range list `apps/v1/Deployment` `a.io/v1` `a.io/v1/Signer` `b.io/v1` }} {{ $.Capabilities.APIVersions.Has . }}{{ end }}\n";
    let Some(mut repository) = Repository::new(&[("templates/a.yaml", template)]) else { return };
    repository.validator = ken::Validator::new(ken::KubeVersion::nearest(33));
    repository.validator.add_definition(&json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "spec": {"group": "a.io", "scope": "Cluster", "names": {"kind": "Signer"}, "versions": [{"name": "v1", "served": true}]},
    }));
    assert_eq!(repository.expand(LOCAL, "")[0].data["data"]["seen"], "33 true true true false");
}

#[test]
fn dependencies_come_from_archives_and_from_other_folders() {
    let dependencies = "dependencies:\n- {name: packed, version: 1.x, repository: 'https://example.invalid'}\n\
        - {name: near, version: 2.x, repository: 'file://../near'}\n";
    let Some(repository) = Repository::new(&[("Chart.yaml", &(metadata("web", "1.0.0") + dependencies))])
    else {
        return;
    };
    let files = &repository.files;
    for (name, version) in [("packed", "1.1.0"), ("near", "2.0.0")] {
        files.write(&format!("charts/{name}/Chart.yaml"), metadata(name, version));
        files.write(&format!("charts/{name}/templates/a.yaml"), ECHO.replace("Release", "Chart"));
    }
    files.shell("helm package charts/packed -d charts/web/charts");
    // It must not hit the dependency's file of that name.
    files.write("charts/web/.helmignore", "a.yaml\r\nnotes/\r\n");
    files.write("charts/web/templates/a.yaml", "{{ fail `ignored` }}");
    files.write("charts/web/notes/b.txt", "");
    let Expansion::Objects { objects, read, .. } = repository.try_expand(LOCAL, "").unwrap() else {
        panic!()
    };
    assert_eq!(names(&objects), ["ConfigMap shop/near", "ConfigMap shop/packed"]);
    let went_in = [
        "near/Chart.yaml",
        "near/templates/a.yaml",
        "web/.helmignore",
        "web/Chart.yaml",
        "web/charts/packed-1.1.0.tgz",
    ];
    assert_eq!(read, went_in.map(|name| files.path(&format!("charts/{name}"))));
    assert_eq!(repository.inputs(LOCAL, "").local_files, [files.path("charts/near")]);

    files.write("charts/near/Chart.yaml", metadata("near", "3.0.0"));
    assert!(repository.fault(LOCAL, "").message.contains("is version 3.0.0, and the chart wants `2.x`"));
}

#[test]
fn links_must_stay_in_the_checkout() {
    let Some(repository) = Repository::new(&[]) else { return };
    let files = &repository.files;
    files.write("shared/echo.yaml", ECHO);
    symlink("../../shared", files.path("charts/web/templates")).unwrap();
    assert_eq!(repository.echo(LOCAL, "").0, "1.0.0");

    repository.store.write("private.txt", "");
    for (target, code) in [
        (repository.store.path("private.txt"), "outside-project"),
        (repository.store.path("absent"), "outside-project"),
        (repository.store.path(""), "outside-project"),
        (files.path(".git/HEAD"), "outside-project"),
        (files.path("charts/web"), "bad-chart"),
    ] {
        symlink(&target, files.path("charts/web/link")).unwrap();
        assert_eq!(repository.fault(LOCAL, "").code.0, code, "{target:?}");
        std::fs::remove_file(files.path("charts/web/link")).unwrap();
    }
}

#[test]
fn a_schema_is_checked_unless_it_needs_the_network() {
    let schema = r#"{"properties": {"port": {"type": "integer"}}}"#;
    let Some(repository) = Repository::new(&[("templates/a.yaml", ECHO), ("values.schema.json", schema)])
    else {
        return;
    };
    let spec = format!("{LOCAL}\nvalues: {{port: high}}");
    assert!(repository.fault(&spec, "").message.contains("port"));
    assert_eq!(
        repository.expand(&format!("{spec}\ninstall: {{disableSchemaValidation: true}}"), "").len(),
        1
    );
    repository
        .files
        .write("charts/web/values.schema.json", r#"{"$ref": "https://example.invalid/schema.json"}"#);
    assert_eq!(repository.expand(&spec, "").len(), 1);
}

#[test]
fn a_chart_ref_leads_through_a_helm_chart() {
    let Some(repository) = Repository::new(&[("templates/a.yaml", ECHO)]) else { return };
    let spec = "chartRef: {kind: HelmChart, name: packed}\nvaluesFrom: [{kind: Secret, name: extra, optional: true}]";
    let chart =
        object("HelmChart", "packed", "spec: {chart: charts/web, sourceRef: {kind: Bucket, name: own}}");
    assert_eq!(repository.echo(spec, &chart).0, "1.0.0");
    let inputs = repository.inputs(spec, &chart);
    let named: Vec<_> =
        inputs.objects.iter().map(|(kind, namespace, name)| format!("{kind} {namespace}/{name}")).collect();
    assert_eq!(named, ["HelmChart shop/packed", "Bucket shop/own", "Secret shop/extra"]);
    assert_eq!(inputs.local_chart, Some(repository.files.path("charts/web")));
    assert_eq!(repository.unknown(spec, ""), "its source, HelmChart `shop/packed`, is not among the objects");
}

#[test]
fn faults_name_their_cause_and_the_release() {
    let Some(repository) = Repository::new(&[("templates/a.yaml", &format!("{ECHO}kind: Again\n"))]) else {
        return;
    };
    for (spec, cause) in [
        (LOCAL, "templates/a.yaml"),
        (&LOCAL.replace("charts/web", "charts/wbe"), "there is no chart at `./charts/wbe`"),
        ("values: {}", "either `chart` or `chartRef`"),
    ] {
        let fault = repository.fault(spec, "");
        assert!(fault.message.contains(cause), "{fault:?}");
        assert_eq!(repository.host.sources.locate(fault.span().start).unwrap().file, "release.yaml");
    }
}
