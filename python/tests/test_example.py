"""`examples/helm-release`, from its folder through ken-flux and a real API server to the report.

The test stands in for Flux's source-controller and helm-controller.
"""

import functools
import hashlib
import http.server
import os
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
import yaml

import ken

RELEASE = ken.Ref("helm.toolkit.fluxcd.io/v2", "HelmRelease", "traefik", "traefik")
NOW = "2026-01-01T00:00:00Z"


@pytest.fixture
def controller(require, admin, kubeconfig, tmp_path):
    binary = os.environ.get("KEN_FLUX_BIN", "ken-flux")
    require("flux", binary)
    flux = ["flux", "install", "--export", "--components=source-controller,helm-controller"]
    printed = [
        subprocess.check_output(command, env={**os.environ, "KUBECONFIG": kubeconfig})
        for command in (flux, [binary, "crd"])
    ]
    for manifest in yaml.load_all(b"\n---\n".join(printed), yaml.CSafeLoader):
        if manifest and manifest["kind"] == "CustomResourceDefinition":
            admin.wait_ready(admin.apply(manifest))
    flags = ["--metrics-addr=127.0.0.1:0", "--health-addr=127.0.0.1:0"]
    environment = {"KUBECONFIG": kubeconfig, "TMPDIR": str(tmp_path), "RUNTIME_NAMESPACE": "default"}
    with subprocess.Popen([binary, *flags], env=environment) as process:
        yield
        process.kill()


@pytest.fixture
def artifact(repository, tmp_path):
    """The example as source-controller would offer it."""
    archive = Path(shutil.make_archive(tmp_path / "source", "gztar", repository / "examples/helm-release"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield {
            "url": f"http://127.0.0.1:{server.server_port}/{archive.name}",
            "path": archive.name,
            "revision": "main@sha1:1",
            "digest": f"sha256:{hashlib.sha256(archive.read_bytes()).hexdigest()}",
            "lastUpdateTime": NOW,
        }
        server.shutdown()


def test_the_release_is_observed_after_ken_flux_has_applied_it(
    controller, artifact, admin, kubeconfig, repository, pytester, cli
):
    shutil.copytree(repository / "examples/helm-release", pytester.path, dirs_exist_ok=True)
    flags = ["--ken-context=test", f"--ken-kubeconfig={kubeconfig}", "--ken-timeout=0.2", "--junitxml=results.xml"]
    pytester.runpytest(*flags).assert_outcomes(passed=4, failed=2)

    named = {"metadata": {"name": "traefik"}}
    source = {"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository"} | named
    source = admin.apply(source | {"spec": {"interval": "1h", "url": "https://git.test/traefik"}})
    admin.patch(source, {"status": {"artifact": artifact}}, subresource="status")
    spec = {"interval": "1h", "prune": True, "sourceRef": {"kind": "GitRepository", "name": "traefik"}}
    admin.wait_ready(admin.apply({"apiVersion": "krm.kcl.dev.fluxcd/v1alpha1", "kind": "KCLRun", "spec": spec} | named))

    result = pytester.runpytest(*flags)
    result.assert_outcomes(passed=5, failed=1)
    result.stdout.fnmatch_lines(["*HelmRelease traefik/traefik is not ready after 0.2 s*", "*defined at main.k:*"])
    log = cli("test", "--results", "results.xml", code=1)
    assert "PASS  applied" in log and "FAIL  installed" in log and "has not seen generation 1" in log

    ready = {"type": "Ready", "status": "True", "reason": "InstallSucceeded", "message": "Helm install succeeded"}
    status = {
        "observedGeneration": 1,
        "lastAttemptedRevision": "37.1.0",
        "conditions": [ready | {"lastTransitionTime": NOW}],
    }
    admin.patch(RELEASE, {"status": status}, subresource="status")
    result = pytester.runpytest_subprocess(*flags)
    result.assert_outcomes(passed=6)
    said = "HelmRelease traefik/traefik is ready: Ready is True (InstallSucceeded): Helm install succeeded"
    log = cli("test", "--results", "results.xml")
    assert "test_the_chart_is_installed passed on test at 20" in log and said in log
    assert said in cli("report", "--results", "results.xml")
