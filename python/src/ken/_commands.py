"""`run`, `render`, `diff` and `vet`. Each is one run of the binary."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from ._binary import Reply, StrPath, call
from ._diagnostics import Diagnostic, Error, KenWarning
from ._diff import Diff
from ._objects import Objects

# pytest leaves this module's frames out of a failure, with their arguments, which may be secret.
__tracebackhide__ = True

Paths = StrPath | Sequence[StrPath]


class Options(TypedDict, total=False):
    """What every function takes."""

    cwd: StrPath
    """The folder that paths start from, and in which `ken.yaml` is looked for."""
    flags: Sequence[str]
    """Further flags for the binary, as in `["--max-steps=1G"]`."""


class ProgramOptions(Options, total=False):
    """How a KCL program is run."""

    arguments: Mapping[str, object]
    """The values for `option()`. Each keeps its type, so `"3"` stays a string."""
    settings: Paths
    """The settings files to read in place of `kcl.yaml`."""
    overrides: Sequence[str]
    """Changes to the program, as in `["app.replicas=3"]`."""


class SchemaOptions(Options, total=False):
    """What objects are validated against."""

    crds: Paths
    policies: Paths
    kube_version: str
    allow_unknown_kinds: bool
    allow_empty: bool
    targets: Sequence[str]
    """The targets of `ken.yaml` to take."""


class RenderOptions(ProgramOptions, SchemaOptions, total=False):
    """How a program is run, and what its objects are validated against."""


FLAGS = {
    "settings": "--setting",
    "overrides": "--overrides",
    "crds": "--crd",
    "policies": "--policy",
    "kube_version": "--kube-version",
    "allow_unknown_kinds": "--allow-unknown-kinds",
    "allow_empty": "--allow-empty",
    "targets": "--target",
}

# The errors with which `ken vet` says that it could not do its job, and so has no verdict.
NO_VERDICT = frozenset({"usage", "no-input", "cannot-read", "bad-option", "outside-project"})


@dataclass(frozen=True)
class Verdict:
    """The result of `ken.vet`. It is true if all is valid."""

    errors: tuple[Diagnostic, ...]
    warnings: tuple[Diagnostic, ...]
    """Among them is each object that could not be checked in full."""

    @property
    def valid(self) -> bool:
        return not self.errors

    def __bool__(self) -> bool:
        return self.valid


def run(path: Paths = (), **options: Unpack[ProgramOptions]) -> Any:
    """Evaluates a program and gives its data. A program that prints several documents gives a list of them."""
    reply = invoke("run", ["--format=json", "--output=-"], as_list(path), options)
    documents = [json.loads(line) for line in output_of(reply).split("\n") if line]
    return documents[0] if len(documents) == 1 else documents


def render(path: Paths = (), **options: Unpack[RenderOptions]) -> Objects:
    """Evaluates a program, or a repository's targets, and gives the objects if the API server would accept them all."""
    reply = invoke("render", ["--origins", "--output=-"], as_list(path), options)
    return Objects.from_json(json.loads(output_of(reply)))


def diff(*paths: StrPath, base: str | None = None, **options: Unpack[RenderOptions]) -> Diff:
    """Compares two projects or files, as in `diff(old, new)`, or one with a git revision: `diff(".", base="main")`."""
    flags = ["--format=json", "--output=-"] + ([] if base is None else [f"--base={base}"])
    reply = invoke("diff", flags, paths, options)
    # As with `kubectl diff`, 1 says that there are changes.
    return Diff.from_json(json.loads(output_of(reply, successes=(0, 1))))


def vet(
    *paths: StrPath, schema: StrPath | None = None, check: bool = True, **options: Unpack[SchemaOptions]
) -> Verdict:
    """Validates manifests as the API server would, or data against a JSON Schema or a `.k` file.

    Invalid data raises Error, so that a test cannot overlook it. With `check=False` it gives a false Verdict.
    """
    reply = invoke("vet", [] if schema is None else [f"--schema={os.fspath(schema)}"], paths, options)
    verdict = Verdict(
        errors=tuple(found for found in reply.diagnostics if found.severity == "error"),
        warnings=tuple(found for found in reply.diagnostics if found.severity == "warning"),
    )
    has_verdict = verdict.errors and not any(error.code in NO_VERDICT for error in verdict.errors)
    if reply.exit_code != 0 and (check or not has_verdict):
        raise Error(reply.diagnostics)
    return verdict


def invoke(command: str, own_flags: list[str], paths: Sequence[StrPath], options: Mapping[str, Any]) -> Reply:
    flags = list(own_flags)
    for name, value in options.items():
        if name == "arguments":
            flags += [argument_flag(key, argument) for key, argument in value.items()]
        elif name == "flags":
            flags += as_list(value)
        elif name in FLAGS and isinstance(value, bool):
            flags += [FLAGS[name]] if value else []
        elif name in FLAGS:
            flags += [f"{FLAGS[name]}={item}" for item in as_list(value)]
        elif name != "cwd":
            raise TypeError(f"ken.{command}() got an unexpected keyword argument {name!r}")
    return call(command, flags, paths, options.get("cwd"))


def argument_flag(name: str, value: object) -> str:
    if "=" in name:
        raise ValueError(f"the name of an argument cannot hold `=`: {name!r}")
    return f"--argument={name}={json.dumps(value, allow_nan=False, ensure_ascii=False)}"


def as_list(value: Paths) -> list[str]:
    return [os.fspath(value)] if isinstance(value, str | os.PathLike) else [os.fspath(item) for item in value]


def output_of(reply: Reply, successes: Sequence[int] = (0,)) -> str:
    """Raises the errors, or else passes the warnings on to the caller of the public function."""
    if reply.exit_code not in successes:
        raise Error(reply.diagnostics)
    for warning in reply.diagnostics:
        warnings.warn(str(warning), KenWarning, stacklevel=3)
    return reply.output
