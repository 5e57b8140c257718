"""Whether a live object is ready.

The rules are those of kstatus, which Flux and ken-flux use, with one difference. To kstatus, an object whose
controller has not written a status yet is ready. A test must not pass on that, so here it is not.
"""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def status_of(live: Json) -> Json:
    status = live.get("status")
    return status if isinstance(status, dict) else {}


def condition_of(live: Json, name: str) -> Json | None:
    conditions = status_of(live).get("conditions") or ()
    return next((found for found in conditions if isinstance(found, dict) and found.get("type") == name), None)


def describe(condition: Json) -> str:
    """As in `Ready is False (InstallFailed): the chart was not found`."""
    reason = f" ({condition['reason']})" if condition.get("reason") else ""
    message = f": {condition['message']}" if condition.get("message") else ""
    return f"{condition['type']} is {condition.get('status')}{reason}{message}"


def why_behind(live: Json, report: Json) -> str | None:
    """`report` is a status or a condition. It says nothing of the object if it is about an earlier generation."""
    generation = live["metadata"].get("generation")
    if generation is not None and str(report.get("observedGeneration", generation)) != str(generation):
        return f"its controller has not seen generation {generation}"
    return None


def why_unmet(live: Json, name: str, status: str = "True", reason: str | None = None) -> str | None:
    """None if the object has this condition, for its present generation."""
    condition = condition_of(live, name)
    if condition is None:
        return f"it has no condition {name}"
    if condition.get("status") != status or reason not in (None, condition.get("reason")):
        return describe(condition)
    return why_behind(live, condition if "observedGeneration" in condition else status_of(live))


def why_unready(live: Json, has_controller: bool) -> str | None:
    """None if it is ready. `has_controller` says whether its kind has a status subresource."""
    if live["metadata"].get("deletionTimestamp"):
        return "it is being deleted"
    if behind := why_behind(live, status_of(live)):
        return behind
    for name in ("Stalled", "Reconciling"):
        condition = condition_of(live, name)
        if condition and condition.get("status") == "True":
            return describe(condition)
    group = live["apiVersion"].rpartition("/")[0]
    if rule := RULES.get((group, live["kind"])):
        return rule(live)
    if condition_of(live, "Ready") or (has_controller and group not in GROUPS_WITHOUT_READY):
        return why_unmet(live, "Ready")
    return None


def why_short(live: Json, wanted: int, *counts: str) -> str | None:
    """None once each of these counts in the status is `wanted`."""
    status = status_of(live)
    if "observedGeneration" not in status:
        return "its controller has not seen it"
    for count in counts:
        if status.get(count, 0) != wanted:
            return f"{count} is {status.get(count, 0)}, not {wanted}"
    return None


def deployment(live: Json) -> str | None:
    counts = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
    return why_short(live, live["spec"]["replicas"], *counts) or why_unmet(live, "Available")


def replica_set(live: Json) -> str | None:
    return why_short(live, live["spec"]["replicas"], "replicas", "readyReplicas", "availableReplicas")


def stateful_set(live: Json) -> str | None:
    wanted = live["spec"]["replicas"]
    strategy = live["spec"]["updateStrategy"]
    if short := why_short(live, wanted, "replicas", "readyReplicas"):
        return short
    partition = strategy.get("rollingUpdate", {}).get("partition", 0)
    is_updated = status_of(live).get("updatedReplicas", 0) >= wanted - partition
    return None if is_updated or strategy["type"] == "OnDelete" else "its update is under way"


def daemon_set(live: Json) -> str | None:
    counts = ("currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable")
    return why_short(live, status_of(live).get("desiredNumberScheduled", 0), *counts)


def job(live: Json) -> str | None:
    failure = condition_of(live, "Failed")
    return describe(failure) if failure and failure.get("status") == "True" else why_unmet(live, "Complete")


def pod(live: Json) -> str | None:
    return None if status_of(live).get("phase") == "Succeeded" else why_unmet(live, "Ready")


def claim(live: Json) -> str | None:
    phase = status_of(live).get("phase")
    return None if phase == "Bound" else f"its phase is {phase}"


def load_balancer(live: Json) -> str | None:
    return None if status_of(live).get("loadBalancer", {}).get("ingress") else "it has no address yet"


def service(live: Json) -> str | None:
    return load_balancer(live) if live["spec"].get("type") == "LoadBalancer" else None


RULES: dict[tuple[str, str], Callable[[Json], str | None]] = {
    ("", "PersistentVolumeClaim"): claim,
    ("", "Pod"): pod,
    ("", "ReplicationController"): replica_set,
    ("", "Service"): service,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): lambda live: why_unmet(live, "Established"),
    ("apiregistration.k8s.io", "APIService"): lambda live: why_unmet(live, "Available"),
    ("apps", "DaemonSet"): daemon_set,
    ("apps", "Deployment"): deployment,
    ("apps", "ReplicaSet"): replica_set,
    ("apps", "StatefulSet"): stateful_set,
    ("batch", "Job"): job,
    ("gateway.networking.k8s.io", "Gateway"): lambda live: why_unmet(live, "Programmed"),
    ("networking.k8s.io", "Ingress"): load_balancer,
}

# The other kinds of these groups may have a status, and are ready once they exist.
GROUPS_WITHOUT_READY = frozenset(
    {"", "admissionregistration.k8s.io", "autoscaling", "batch", "flowcontrol.apiserver.k8s.io", "policy"}
)
