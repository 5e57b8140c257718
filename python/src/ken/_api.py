"""Requests to one context's API server, through the official Kubernetes client."""

import json
import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from kubernetes.client import ApiClient, Configuration
from kubernetes.config import ConfigException
from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger
from kubernetes.dynamic import DynamicClient
from kubernetes.dynamic.exceptions import DynamicApiError
from urllib3.exceptions import HTTPError

from ._objects import Ref

# pytest leaves this module's frames out of a failure, with their arguments, which may be secret.
__tracebackhide__ = True

Json = dict[str, Any]

REQUEST_SECONDS = 10


class RequestError(Exception):
    """The API server refused a request, or did not answer."""

    __module__ = "ken.cluster"

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The HTTP status, or None if there was no answer."""

    @property
    def is_transient(self) -> bool:
        """Whether a later request may succeed. What is not found may yet be created."""
        return self.status is None or self.status in (404, 429) or self.status >= 500


@dataclass(frozen=True)
class Address:
    """Where the API server keeps an object."""

    path: str
    namespace: str | None
    has_status: bool
    """Whether its kind has a status subresource."""


class Api:
    def __init__(self, context: str, kubeconfig: str | None) -> None:
        """Raises ConfigException if the kubeconfig lacks the context. Its current context is never used."""
        paths = kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
        merged = KubeConfigMerger(paths).config
        if merged is None:
            raise ConfigException(f"there is no kubeconfig at {paths}")
        loader = KubeConfigLoader(merged, active_context=context, config_base_path=None)
        self.namespace: str = loader.current_context["context"].get("namespace") or "default"
        configuration = Configuration()
        loader.load_and_set(configuration)
        # The caller retries, within its own deadline.
        configuration.retries = False
        self.client = ApiClient(configuration)
        # The client's own discovery has no timeout, and keeps a cache on disk that misses new CRDs.
        self.dynamic = DynamicClient(self.client, discoverer=lambda *_: None)
        self.resources: dict[tuple[str, str], tuple[Json, bool]] = {}

    def request(self, method: str, path: str, body: Json | None = None, **options: object) -> Json:
        try:
            response = self.dynamic.request(
                method, path, body, serialize=False, _request_timeout=REQUEST_SECONDS, **options
            )
            answer: Json = json.loads(response.data)
        except DynamicApiError as error:
            raise RequestError(f"the API server says: {error.summary()}", error.status or None) from None
        except HTTPError as error:
            raise RequestError(f"the API server does not answer: {error}") from None
        return answer

    def address(self, ref: Ref) -> Address:
        """Raises a RequestError with the status 404 if the cluster does not serve the kind."""
        if not ref.name:
            raise ValueError(f"a {ref.kind} without a name cannot be looked up")
        root = f"/apis/{ref.api_version}" if "/" in ref.api_version else f"/api/{ref.api_version}"
        if (root, ref.kind) not in self.resources:
            self.discover(root)
        if (root, ref.kind) not in self.resources:
            raise RequestError(f"the cluster serves no {ref.kind} in {ref.api_version}", 404)
        resource, has_status = self.resources[root, ref.kind]
        namespace = (ref.namespace or self.namespace) if resource["namespaced"] else None
        scope = f"/namespaces/{quote(namespace, safe='')}" if namespace else ""
        return Address(f"{root}{scope}/{resource['name']}/{quote(ref.name, safe='')}", namespace, has_status)

    def discover(self, root: str) -> None:
        try:
            resources = self.request("get", root)["resources"]
        except RequestError as error:
            if error.status == 404:
                return
            raise
        names = {resource["name"] for resource in resources}
        for resource in resources:
            if "/" not in resource["name"]:
                self.resources[root, resource["kind"]] = resource, f"{resource['name']}/status" in names

    def events(self, live: Json) -> list[Json]:
        """The Events of this very object, oldest first."""
        # The Events of an object without a namespace go to the default one.
        namespace = live["metadata"].get("namespace", "default")
        selector = f"involvedObject.uid={live['metadata']['uid']}"
        events = self.request("get", f"/api/v1/namespaces/{namespace}/events", field_selector=selector)
        return sorted(events["items"], key=time_of)


def time_of(event: Json) -> str:
    """When an Event was last seen. Its two APIs keep that in different fields."""
    latest = (event.get("series") or {}).get("lastObservedTime") or event.get("lastTimestamp")
    return str(latest or event.get("eventTime") or event["metadata"]["creationTimestamp"])
