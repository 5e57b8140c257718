"""Places, errors and warnings, as `schemas/diagnostics.schema.json` describes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, Self


@dataclass(frozen=True)
class Place:
    """A place in a source file. Lines and columns count from 1."""

    file: str
    """From the folder in which ken ran, or absolute if it is far from there."""
    line: int
    column: int

    @classmethod
    def from_json(cls, place: dict[str, Any]) -> Self:
        return cls(place["file"], place["line"], place["column"])

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Label:
    """A place that a diagnostic points at, with what it says of that place."""

    place: Place
    message: str

    @classmethod
    def from_json(cls, label: dict[str, Any]) -> Self:
        return cls(Place.from_json(label), label["message"])


@dataclass(frozen=True)
class Diagnostic:
    """One error or warning. Secret values in it are masked."""

    severity: Literal["error", "warning"]
    code: str
    """The stable name of the kind of fault, which `docs/errors` explains."""
    message: str
    labels: tuple[Label, ...] = ()
    """The first is where the fault is. The others are related places."""
    path: str | None = None
    """The field, as in `spec.containers[0].image`."""
    expected: str | None = None
    found: str | None = None
    suggestion: str | None = None
    """The nearest valid name or value."""
    hints: tuple[str, ...] = ()
    trace: tuple[Label, ...] = ()
    """The calls and instances that led to the fault, innermost first."""

    @classmethod
    def from_json(cls, entry: dict[str, Any]) -> Self:
        return cls(
            severity=entry["severity"],
            code=entry["code"],
            message=entry["message"],
            labels=tuple(map(Label.from_json, entry["labels"])),
            path=entry["path"],
            expected=entry["expected"],
            found=entry["found"],
            suggestion=entry["suggestion"],
            hints=tuple(entry["hints"]),
            trace=tuple(map(Label.from_json, entry["trace"])),
        )

    @property
    def place(self) -> Place | None:
        """Where the fault is, if it is in a file."""
        return self.labels[0].place if self.labels else None

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.code}]: {self.message}"]
        lines += [f"  at {label.place}: {label.message}".removesuffix(": ") for label in self.labels]
        if self.expected is not None:
            lines.append(f"  expected: {self.expected}")
        if self.found is not None:
            lines.append(f"  found: {self.found}")
        if self.suggestion is not None:
            lines.append(f"  help: did you mean `{self.suggestion}`?")
        lines += [f"  help: {hint}" for hint in self.hints]
        return "\n".join(lines)


class Error(Exception):
    """ken refused a program, its objects or a flag."""

    __module__ = "ken"

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(sorted(diagnostics, key=lambda diagnostic: diagnostic.severity != "error"))
        """All errors, and after them the warnings."""
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class KenWarning(UserWarning):
    """A warning from a run that succeeded."""

    __module__ = "ken"
