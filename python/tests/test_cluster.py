"""`Cluster`, against a real API server. The tests play the controllers."""

import json
import socket
import threading
from pathlib import Path

import pytest

import ken
from ken.cluster import Cluster, ReadOnlyError, RequestError, WaitTimeout

PROGRAM = """_labels = {app = "web"}
deployment = {
    apiVersion = "apps/v1"
    kind = "Deployment"
    metadata.name = option("name")
    spec.selector.matchLabels = _labels
    spec.template.metadata.labels = _labels
    spec.template.spec.containers = [{name = "web", image = "web:1"}]
}
secret = {apiVersion = "v1", kind = "Secret", metadata.name = "login", data.first = "Y29ycmVjdC1ob3JzZQ=="}
"""

ONE_READY = dict.fromkeys(["replicas", "updatedReplicas", "readyReplicas", "availableReplicas"], 1)
AVAILABLE = {"conditions": [{"type": "Available", "status": "True", "reason": "Enough"}]}


@pytest.fixture
def deployment(write, request):
    write("main.k", PROGRAM)
    return ken.render(arguments={"name": request.node.name.replace("_", "-")}).one("Deployment")


def objection(wait, *arguments, **options):
    with pytest.raises(WaitTimeout) as caught:
        wait(*arguments, timeout=0, **options)
    return str(caught.value)


def test_a_wait_lasts_until_the_object_is_there(admin, deployment):
    assert "not found" in objection(admin.wait_for, deployment)
    assert "serves no Thing in example.com/v1" in objection(admin.wait_for, ken.Ref("example.com/v1", "Thing", "a"))
    later = threading.Timer(0.3, admin.apply, [deployment])
    later.start()
    assert admin.wait_for(deployment)["metadata"]["namespace"] == "default"
    later.join()
    assert "`until` is false" in objection(admin.wait_for, deployment, until=lambda live: live["spec"]["replicas"] > 1)
    admin.delete(deployment)
    assert "not found" in objection(admin.wait_for, deployment)


def test_ready_means_the_present_generation(admin, deployment):
    admin.apply(deployment)
    assert "its controller has not seen it" in objection(admin.wait_ready, deployment)
    admin.patch(deployment, {"status": {"observedGeneration": 1, "replicas": 1}}, subresource="status")
    assert "updatedReplicas is 0, not 1" in objection(admin.wait_ready, deployment)
    admin.patch(deployment, {"status": ONE_READY | AVAILABLE}, subresource="status")
    assert admin.wait_ready(deployment) == admin.wait_condition(deployment, "Available", reason="Enough")
    assert "Available is True (Enough)" in objection(admin.wait_condition, deployment, "Available", status="False")

    admin.patch(deployment, {"spec": {"minReadySeconds": 5}})
    assert "has not seen generation 2" in objection(admin.wait_ready, deployment)
    assert "has not seen generation 2" in objection(admin.wait_condition, deployment, "Available")


CONTAINERS = {"containers": [{"name": "a", "image": "a"}]}
PODS = {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}, "spec": CONTAINERS}}
SEEN = {"observedGeneration": 1}
ADDRESS = {"loadBalancer": {"ingress": [{"hostname": "shop.test"}]}}
NOW = "2026-01-01T00:00:00Z"
DONE = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
EVERYWHERE = ["desiredNumberScheduled", "currentNumberScheduled", "updatedNumberScheduled", "numberReady"]


@pytest.mark.parametrize(
    ("version", "kind", "spec", "status"),
    [
        ("v1", "Pod", CONTAINERS, {"conditions": [{"type": "Ready", "status": "True"}]}),
        ("v1", "Service", {"type": "LoadBalancer", "ports": [{"port": 80}]}, ADDRESS),
        (
            "v1",
            "PersistentVolumeClaim",
            {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
            {"phase": "Bound"},
        ),
        ("apps/v1", "StatefulSet", PODS, SEEN | ONE_READY),
        ("apps/v1", "DaemonSet", PODS, SEEN | dict.fromkeys([*EVERYWHERE, "numberAvailable"], 2)),
        (
            "batch/v1",
            "Job",
            {"template": {"spec": CONTAINERS | {"restartPolicy": "Never"}}},
            {"conditions": DONE, "startTime": NOW, "completionTime": NOW},
        ),
    ],
)
def test_a_kind_is_ready_once_its_controller_says_so(admin, version, kind, spec, status):
    ref = admin.apply({"apiVersion": version, "kind": kind, "metadata": {"name": "new"}, "spec": spec})
    objection(admin.wait_ready, ref)
    admin.patch(ref, {"status": status}, subresource="status")
    admin.wait_ready(ref, timeout=0)


def test_what_has_no_controller_is_ready_at_once(admin):
    admin.wait_ready(ken.Ref("v1", "Namespace", "default"), timeout=0)
    admin.wait_ready(admin.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}), timeout=0)


def test_a_timeout_shows_status_events_and_line(admin, deployment):
    admin.apply(deployment)
    refused = [{"type": "Available", "status": "False", "message": "correct-horse was refused"}]
    admin.patch(deployment, {"status": SEEN | ONE_READY | {"conditions": refused}}, subresource="status")
    about = {"uid": admin.wait_for(deployment)["metadata"]["uid"], "namespace": "default"}
    for name, minute, involved in (("a", 2, about), ("b", 1, about), ("c", 3, about | {"uid": "another"})):
        event = {"apiVersion": "v1", "kind": "Event", "metadata": {"name": name}, "involvedObject": involved}
        told = {"type": "Warning", "reason": "Failed", "message": f"{name} with Y29ycmVjdC1ob3JzZQ=="}
        admin.apply(event | told | {"lastTimestamp": f"2026-01-01T00:0{minute}:00Z"})

    message = objection(admin.wait_ready, deployment)
    assert "is not ready after 0 s: Available is False: (secret) was refused\n" in message
    assert "\n  defined at main.k:5\n" in message and "\n    readyReplicas: 1\n" in message
    assert message.endswith(
        "recent Events:\n"
        "    2026-01-01T00:01:00Z Warning Failed: b with (secret)\n"
        "    2026-01-01T00:02:00Z Warning Failed: a with (secret)"
    )
    assert "horse" not in message


def test_it_only_reads_unless_it_is_asked(kubeconfig, admin, deployment):
    reader = Cluster("test", kubeconfig=kubeconfig)
    for write in (reader.apply, reader.delete, lambda subject: reader.patch(subject, {})):
        with pytest.raises(ReadOnlyError, match="cluster_writes"):
            write(deployment)
    assert "not found" in objection(reader.wait_for, deployment)
    admin.apply(deployment)
    with pytest.raises(RequestError, match="replicaz"):
        admin.patch(deployment, {"spec": {"replicaz": 2}})


def test_the_marker_lets_one_test_write(kubeconfig, pytester):
    pytester.makepyfile("""
import pytest

DATA = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "marked"}}

@pytest.mark.cluster_writes
def test_marked(cluster): cluster.wait_for(cluster.apply(DATA))

def test_plain(cluster): cluster.apply(DATA)
""")
    pytester.makeini(f"[pytest]\nken_context = test\nken_kubeconfig = {kubeconfig}")
    result = pytester.runpytest()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*_ test_plain _*", "*ReadOnlyError*"])


def test_a_refusal_ends_the_wait_and_silence_does_not(kubeconfig, tmp_path):
    config = json.loads(Path(kubeconfig).read_text())
    server = config["clusters"][0]["cluster"]
    server["certificate-authority"] = str(Path(kubeconfig).parent / server["certificate-authority"])
    config["users"][0]["user"]["token"] = "expired"
    del config["current-context"]
    namespace = ken.Ref("v1", "Namespace", "default")

    def connect():
        (tmp_path / "config").write_text(json.dumps(config))
        return Cluster("test", kubeconfig=str(tmp_path / "config"))

    with pytest.raises(RequestError, match="Unauthorized"):
        connect().wait_for(namespace)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server["server"] = f"https://127.0.0.1:{closed.getsockname()[1]}"
        assert "does not answer" in objection(connect().wait_for, namespace)


def test_the_projects_secrets_are_masked_for_any_object(kubeconfig, admin, deployment, pytester):
    admin.apply(deployment)
    refused = [{"type": "Stalled", "status": "True", "message": "correct-horse was refused"}]
    admin.patch(deployment, {"status": {"conditions": refused}}, subresource="status")
    pytester.makefile(".k", main=PROGRAM.replace('option("name")', '"other"'))
    pytester.makepyfile(f"""
import ken

def test_it(cluster, ken_objects): cluster.wait_ready(ken.{deployment.ref!r}, timeout=0)
""")
    printed = pytester.runpytest("--ken-context=test", f"--ken-kubeconfig={kubeconfig}").stdout.str()
    assert "(secret) was refused" in printed and "horse" not in printed
