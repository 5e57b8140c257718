"""What a change does to a cluster, as `schemas/diff.schema.json` describes it. Secret values are masked."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from ._diagnostics import Place


@dataclass(frozen=True)
class Change:
    """One field that changes."""

    op: Literal["add", "remove", "replace"]
    field: str
    """As in `spec.containers[name=web].image`."""
    pointer: str
    """A JSON Pointer into the old object, as the earlier changes leave it."""
    old: Any
    new: Any
    masked: bool
    """Whether `(secret)` stands for some of `old` or `new`."""
    source: Place | None
    """Where the field was set."""
    origins: tuple[Place, ...]
    """The literals, arguments and files behind the change, the best first. Empty if `source` says it all."""

    @classmethod
    def from_json(cls, change: dict[str, Any]) -> Self:
        return cls(
            op=change["op"],
            field=change["field"],
            pointer=change["path"],
            old=change.get("old"),
            new=change.get("value"),
            masked=change["masked"],
            source=source_of(change),
            origins=tuple(Place.from_json(origin["source"]) for origin in change.get("origins", ())),
        )


@dataclass(frozen=True)
class Consequence:
    """What the cluster does because of a change."""

    effect: str
    """Such as `delete`, `recreate` or `restart`: the words that `ken diff --fail-on` takes."""
    severe: bool
    message: str


@dataclass(frozen=True)
class ObjectDiff:
    """One object that is created, updated or deleted."""

    action: Literal["create", "update", "delete"]
    api_version: str
    kind: str
    name: str
    namespace: str | None
    target: str | None
    changes: tuple[Change, ...]
    consequences: tuple[Consequence, ...]
    source: Place | None
    data: dict[str, Any] | None
    """All of a created object."""

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Self:
        return cls(
            action=entry["action"],
            api_version=entry["apiVersion"],
            kind=entry["kind"],
            name=entry["name"],
            namespace=entry.get("namespace"),
            target=entry.get("target"),
            changes=tuple(map(Change.from_json, entry["changes"])),
            consequences=tuple(
                Consequence(found["effect"], found["severe"], found["message"]) for found in entry["consequences"]
            ),
            source=source_of(entry),
            data=entry.get("object"),
        )


@dataclass(frozen=True)
class Unseen:
    """A change whose effect on a cluster ken does not know."""

    subject: str
    reason: str


@dataclass(frozen=True)
class Diff:
    """The result of `ken.diff`. It is true if anything changes, or may change."""

    objects: tuple[ObjectDiff, ...]
    unseen: tuple[Unseen, ...]
    unchanged: int
    """How many objects stay as they are."""

    @classmethod
    def from_json(cls, diff: dict[str, Any]) -> Self:
        return cls(
            objects=tuple(map(ObjectDiff.from_json, diff["objects"])),
            unseen=tuple(Unseen(entry["subject"], entry["reason"]) for entry in diff.get("unseen", ())),
            unchanged=diff["summary"]["unchanged"],
        )

    @property
    def effects(self) -> frozenset[str]:
        """The effects of all consequences."""
        return frozenset(consequence.effect for entry in self.objects for consequence in entry.consequences)

    def __bool__(self) -> bool:
        return bool(self.objects or self.unseen)


def source_of(entry: dict[str, Any]) -> Place | None:
    return Place.from_json(entry["source"]) if "source" in entry else None
