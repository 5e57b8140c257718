"""Rendered objects, with the source of each field."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _fields
from ._diagnostics import Place

# pytest leaves this module's frames out of a failure, with their arguments, which may be secret.
__tracebackhide__ = True


@dataclass(frozen=True)
class Ref:
    """Names a Kubernetes object, such as one that a controller makes."""

    api_version: str
    kind: str
    name: str
    namespace: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


@dataclass(frozen=True)
class Origin(Place):
    """The place that holds a field's value: a literal, a file, or the call that read an argument."""

    set_at: Place
    """Where the field itself was set, which may be in a shared module."""
    argument: str | None
    """The name of the argument, if the value came from one."""


class Object:
    """One Kubernetes object that has passed ken's validation."""

    def __init__(
        self, data: dict[str, Any], origins: Mapping[str, dict[str, Any]], target: str, secrets: frozenset[str]
    ) -> None:
        self.data = data
        """The object as the cluster would get it, secret values included."""
        self.target = target
        """The name of the target that rendered it."""
        self._origins = origins
        self._secrets = secrets

    @property
    def api_version(self) -> str:
        return str(self.data["apiVersion"])

    @property
    def kind(self) -> str:
        return str(self.data["kind"])

    @property
    def name(self) -> str:
        """Empty for an object that has only a `generateName`."""
        return self.data["metadata"].get("name") or ""

    @property
    def namespace(self) -> str | None:
        return self.data["metadata"].get("namespace") or None

    @property
    def ref(self) -> Ref:
        return Ref(self.api_version, self.kind, self.name, self.namespace)

    @property
    def place(self) -> Place | None:
        """Where it got its name."""
        place = self._origins.get("/metadata/name") or self._origins.get("/metadata")
        return Place.from_json(place) if place else None

    @property
    def secrets(self) -> frozenset[str]:
        """The texts that ken masks in this object and in the others of its render."""
        return self._secrets

    def origin(self, field: str) -> Origin:
        """Where a value came from, as in `origin("spec.replicas")` or `origin("spec.ports[name=http].port")`.

        Raises KeyError if the object has no such field, or if no source file accounts for it.
        """
        place = self._origins.get(_fields.pointer(self.data, field))
        if place is None:
            raise KeyError(f"no source file sets {field or 'a field without a name'}")
        source = place.get("from", place)
        return Origin(source["file"], source["line"], source["column"], Place.from_json(place), source.get("argument"))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Object":
        return Object(copy.deepcopy(self.data, memo), self._origins, self.target, self._secrets)

    def __repr__(self) -> str:
        # pytest prints this into logs, so it holds no data.
        return f"<{self.ref}>"


class Objects(tuple[Object, ...]):
    """The objects of a render, in its order."""

    @classmethod
    def from_json(cls, document: dict[str, Any]) -> "Objects":
        """Reads what `ken render --origins` prints."""
        entries = [(target["name"], entry) for target in document["targets"] for entry in target["objects"]]
        secrets = frozenset(secret for _, entry in entries for secret in entry["secrets"])
        return cls(Object(entry["data"], entry["origins"], target, secrets) for target, entry in entries)

    def select(
        self,
        kind: str | None = None,
        name: str | None = None,
        *,
        namespace: str | None = None,
        target: str | None = None,
    ) -> "Objects":
        """Those that match all that is given. `kind` may have its group, as in `Certificate.cert-manager.io`."""

        def matches(found: Object) -> bool:
            group = found.api_version.rpartition("/")[0]
            return (
                kind in (None, found.kind, f"{found.kind}.{group}")
                and name in (None, found.name)
                and namespace in (None, found.namespace)
                and target in (None, found.target)
            )

        return Objects(filter(matches, self))

    def one(
        self,
        kind: str | None = None,
        name: str | None = None,
        *,
        namespace: str | None = None,
        target: str | None = None,
    ) -> Object:
        """The only one that matches. Raises LookupError if there is none, or more than one."""
        found = self.select(kind, name, namespace=namespace, target=target)
        if len(found) == 1:
            return found[0]
        wanted = " ".join(part for part in (kind, name, namespace, target) if part)
        if found:
            raise LookupError(f"{len(found)} objects match `{wanted}`: {listed(found)}")
        raise LookupError(f"no object matches `{wanted}`; the render has: {listed(self)}")


def listed(objects: Iterable[Object], most: int = 20) -> str:
    names = [str(found.ref) for found in objects]
    more = [f"and {len(names) - most} more"] if len(names) > most else []
    return ", ".join(names[:most] + more) or "nothing"
