//! A snapshot of a real API server gives that server's verdicts after it has been stopped.

use std::time::Duration;

use super::files_in;
use crate::apiserver::ApiServer;
use crate::scratch::{Scratch, assert_has};

const CLUSTER: &str = include_str!("cluster.yaml");

/// Whether the server takes an object, and its API version, kind, namespace and other fields.
const CASES: &[(bool, &str)] = &[
    (false, "v1 ServiceAccount vault"),
    (false, "example.com/v1 Lamp shop watts: 61"),
    (true, "v1 ServiceAccount shop"),
    (false, "v1 ServiceAccount nowhere"),
    (true, "example.com/v1 Lamp shop watts: 60, description: a"),
    (false, "example.com/v1 Lamp shop watts: 13"),
    (false, "example.com/v1 Lamp shop watts: 1, volts: 1"),
    (false, "example.com/v1 Lamp default watts: 1"),
    (false, "example.com/v0 Lamp shop"),
    (false, "example.com/v1 Fan shop"),
    (true, "rbac.authorization.k8s.io/v1 Role shop"),
    (false, "admissionregistration.k8s.io/v1 MutatingAdmissionPolicy shop"),
    (true, "v1 Pod shop spec: {containers: [{name: a, image: a}]}"),
    (false, "v1 Pod shop spec: {hostPID: true, containers: [{name: a, image: a}]}"),
    (true, "v1 Pod vault spec: {hostPID: true, containers: [{name: a, image: a}]}"),
    (false, "v1 Pod shop spec: {containers: [{name: a, image: a, resources: {limits: {memory: 2Gi}}}]}"),
    (false, "v1 Pod shop spec: {containers: [{name: a, image: a, imagePullPolicy: Daily}]}"),
    (false, "v1 Pod shop spec: {containers: [{name: a, image: a}, {name: a, image: a}]}"),
];

fn manifest(case: &str) -> String {
    let mut words = case.splitn(4, ' ');
    let [api_version, kind, namespace, fields] = [(); 4].map(|()| words.next().unwrap_or_default());
    format!(
        "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: a, namespace: {namespace}}}, {fields}}}"
    )
}

#[test]
fn a_snapshot_gives_the_verdicts_of_a_server_that_has_stopped() {
    let scratch = Scratch::new(&[("cluster.yaml", CLUSTER)]);
    let Some(server) = ApiServer::start(&scratch) else { return };
    // This kind of apply leaves a copy of each object in an annotation.
    server.kubectl("apply -f cluster.yaml").output();
    let server_takes = |case: &str| {
        scratch.write("case.yaml", manifest(case));
        server.kubectl("apply --server-side --dry-run=server -f case.yaml").code == Some(0)
    };
    for (is_taken, case) in CASES {
        // The server takes a moment to serve a CRD, and to load a policy and its parameters.
        let mut attempts = (0..100).map(|attempt| {
            std::thread::sleep(Duration::from_millis(if attempt == 0 { 0 } else { 200 }));
            server_takes(case)
        });
        assert!(attempts.any(|verdict| verdict == *is_taken), "the server's verdict on {case}");
    }

    let snapshot =
        |folder: &str| scratch.ken(&format!("snapshot -o {folder} --kubeconfig server/kubeconfig"));
    let taken = snapshot("snapshot");
    assert_has(&taken.stderr, "its parameter is a Secret");
    assert_has(&taken.stderr, "ConfigMap `shop/login`, holds a secret");
    taken.output();
    server.kubectl("annotate -n shop limitrange/small lamps=on").output();
    snapshot("again").output();
    drop(server);

    let files = files_in(&scratch.path("snapshot"));
    assert!(files == files_in(&scratch.path("again")), "two snapshots differ");
    for (name, text) in files.iter().filter(|(name, _)| *name != "openapi.json") {
        for unwanted in
            ["hidden-", "aGlkZGVu", "last-applied", "\"uid\"", "resourceVersion", "Timestamp", "\"status\""]
        {
            assert!(!text.contains(unwanted), "{name} holds {unwanted}");
        }
    }
    let vet = |text: &str| scratch.ken_with_stdin("vet --cluster snapshot -", text);
    for (is_taken, case) in CASES {
        let run = vet(&manifest(case));
        assert_eq!(run.code, Some(i32::from(!is_taken)), "{case}: {}", run.stderr);
    }
    let role = vet(&manifest("rbac.authorization.k8s.io/v1 Role shop")).stderr;
    for said in ["by-secret", "by-login", "1 not fully checked"] {
        assert_has(&role, said);
    }
    let guarded = manifest("v1 ServiceAccount shop").replace("name: a", "name: a, labels: {guarded: 'yes'}");
    assert_has(&vet(&guarded).stderr, "guard.example.com");
}
