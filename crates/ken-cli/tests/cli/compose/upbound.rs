//! Upbound projects: their embedded functions, their `models` and their CompositionTests.

use super::{XR, XRD, composition};
use crate::sandbox::the_same;
use crate::scratch::{Scratch, assert_has};

const PROJECT: &str = "\
apiVersion: meta.dev.upbound.io/v2alpha1
kind: Project
metadata: {name: platform}
spec: {repository: registry.example.com/acme/platform, paths: {functions: code}}
";

const FUNCTION: &str = "\
import models.com.example.v1

_xr = v1.XApp {**option('params').oxr}
_seen = option('params').ocds?.settings?.Resource?.data?.phase
items = [{
    apiVersion = 'v1'
    kind = 'ConfigMap'
    metadata = {name = 'settings', namespace = 'apps'}
    data = {tier = _xr.spec.tier, phase = _seen or 'New'}
}]
";

const TESTS: &str = "\
import models.com.example.v1
import models.io.upbound.dev.meta.v1alpha1 as meta

_settings = {apiVersion = 'v1', kind = 'ConfigMap', metadata.annotations = {'crossplane.io/composition-resource-name' = 'settings'}}
_files = {compositionPath = 'apis/composition.yaml', xrdPath = 'apis/definition.yaml'}
items = [
    meta.CompositionTest {
        metadata.name = 'FromFiles'
        spec = _files | {xrPath = 'examples/xr.yaml', assertResources = [_settings | {data.tier = 'basic'}]}
    }
    meta.CompositionTest {
        metadata.name = 'Inline'
        spec = _files | {
            xr = v1.XApp {metadata.name = 'blog', spec.size = 1}
            observedResources = [_settings | {data.phase = 'Up'}]
            assertResources = [v1.XApp {metadata.name = 'blog', spec.size = 1}, _settings | {data = {phase = 'Up'}}]
        }
    }
]
";

/// A project as `up` lays it out, with its models imported.
fn project() -> Scratch {
    let scratch = Scratch::new(&[
        ("upbound.yaml", PROJECT),
        ("apis/definition.yaml", XRD),
        ("apis/composition.yaml", &composition("    - {step: app, functionRef: {name: acme-platformapp}}\n")),
        ("examples/xr.yaml", XR),
        ("code/app/main.k", FUNCTION),
        ("tests/test-app/main.k", TESTS),
        ("tests/e2etest-app/main.k", "import datetime\nitems = [{kind = 'E2ETest', at = datetime.now()}]"),
    ]);
    for folder in ["code/app", "tests/test-app"] {
        let manifest = "[package]\nname = \"app\"\n\n[dependencies]\nmodels = { path = \"./model\" }\n";
        scratch.write(&format!("{folder}/kcl.mod"), manifest);
        std::os::unix::fs::symlink("../../.up/kcl/models", scratch.path(folder).join("model")).unwrap();
    }
    scratch.ken("import apis").output();
    scratch
}

#[test]
fn an_embedded_function_runs_with_the_imported_models() {
    let scratch = project();
    assert_has(&scratch.read(".up/kcl/models/com/example/v1/xapp.k"), "schema XApp:");
    assert_has(
        &scratch.ken_in("apis", "compose ../examples/xr.yaml composition.yaml").output(),
        "tier: basic",
    );
    let diff = "diff apis/composition.yaml apis/composition.yaml --xr examples/xr.yaml";
    assert_eq!(the_same(|sandbox| scratch.ken(&format!("{diff} {sandbox}"))).code, Some(0));

    scratch.write(
        "code/app/main.k",
        "import models.com.example.v1\nitems = [v1.App {metadata.name = 'a', spec.size = 1}]",
    );
    assert_eq!(scratch.ken("render code/app").stderr, "", "the stored CRD is found");

    scratch.ken("import -m k8s").output();
    assert_has(&scratch.read(".up/kcl/models/io/k8s/api/core/v1/secret.k"), "schema Secret:");
    scratch.ken("import apis --check").output();
}

#[test]
fn composition_tests_pass_and_fail_at_their_lines() {
    let scratch = project();
    let run = scratch.ken("test");
    assert_has(&run.stderr, "tests/e2etest-app is not run");
    assert_has(&run.output(), "PASS: 2/2");
    assert_has(&scratch.ken("test ./... --run Inline --sandbox").output(), "PASS: 1/1");

    scratch.write(".git/HEAD", "");
    let tests = "tests/test-app/main.k";
    for (right, wrong, told) in [
        ("data.tier = 'basic'", "data.tier = 'gold'", "`data.tier` is not as asserted"),
        ("[_settings | {data.tier", "[_settings | {metadata.name = 'other', data.tier", "is not rendered"),
        ("{xrPath = 'examples/xr.yaml'", "{xrPath = '../../xr.yaml'", "error[outside-"),
    ] {
        scratch.write(tests, TESTS.replace(right, wrong));
        let run = scratch.ken("test");
        assert_eq!(run.code, Some(1), "{run:#?}");
        assert_has(&run.stdout, told);
        assert_has(&run.stdout, &scratch.line_of(tests, wrong));
    }
}

#[test]
fn a_failed_assertion_shows_no_secret() {
    let scratch = project();
    let as_secret = |code: &str| {
        code.replace("ConfigMap", "Secret").replace(" data", " stringData").replace("{data", "{stringData")
    };
    scratch.write("code/app/main.k", as_secret(FUNCTION));
    scratch.write("tests/test-app/main.k", as_secret(TESTS).replace("'basic'", "'made-up'"));
    let told = scratch.ken("test --run FromFiles").stdout;
    assert_has(&told, "`stringData.tier` is not as asserted");
    assert!(!told.contains("basic") && !told.contains("made-up"), "{told}");
}
