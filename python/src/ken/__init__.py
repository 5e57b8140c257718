"""Runs, renders, compares and validates KCL and Kubernetes objects, with the `ken` binary that this package holds.

>>> import ken
>>> release = ken.render("examples/helm-release", arguments={"replicas": 3}).one("HelmRelease")
>>> release.data["spec"]["values"]
{'deployment': {'replicas': 3}}

The pytest plugin is `ken.pytest_plugin`, and its `cluster` fixture is a `ken.cluster.Cluster`.
"""

from ._binary import binary
from ._commands import ProgramOptions, RenderOptions, SchemaOptions, Verdict, diff, render, run, vet
from ._diagnostics import Diagnostic, Error, KenWarning, Label, Place
from ._diff import Change, Consequence, Diff, ObjectDiff, Unseen
from ._objects import Object, Objects, Origin, Ref

__all__ = [
    "Change",
    "Consequence",
    "Diagnostic",
    "Diff",
    "Error",
    "KenWarning",
    "Label",
    "Object",
    "ObjectDiff",
    "Objects",
    "Origin",
    "Place",
    "ProgramOptions",
    "Ref",
    "RenderOptions",
    "SchemaOptions",
    "Unseen",
    "Verdict",
    "binary",
    "diff",
    "render",
    "run",
    "vet",
]
