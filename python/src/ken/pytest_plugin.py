"""Gives tests a project's rendered objects and a cluster, and ties them to promises. See `docs/python.md`.

pytest loads this in every project of an environment, so the Kubernetes client is imported only on demand.
"""

import copy
import os
from collections.abc import Generator, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from ._commands import render
from ._diagnostics import Error
from ._objects import Object, Objects, listed

if TYPE_CHECKING:
    from .cluster import Cluster

MARKERS = (
    "ken(path, kind=, name=, namespace=, **options): what `ken_objects` renders, and which objects `ken_object` takes."
    " The options are those of ken.render",
    "holds(*ids): the promises in contract.yaml that this test shows, for `ken test --results`",
    "cluster_writes: lets this test change the cluster through the `cluster` fixture",
)

# A folder with one of these is a project.
PROJECT_FILES = ("kcl.mod", "kcl.yaml", "ken.yaml", "main.k")
SELECTORS = ("kind", "name", "namespace")

# Each project is rendered once for each set of options.
RENDERS = pytest.StashKey[dict[str, Objects]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ken")
    for name, metavar, purpose in (
        ("context", "NAME", "the kubeconfig's context for the `cluster` fixture. Without one, its tests are skipped"),
        ("kubeconfig", "FILE", "the kubeconfig to read (default: as for kubectl)"),
        ("timeout", "SECONDS", "how long the `cluster` fixture waits for an object (default: 60)"),
    ):
        group.addoption(f"--ken-{name}", metavar=metavar, help=purpose)
        parser.addini(f"ken_{name}", purpose)


def pytest_configure(config: pytest.Config) -> None:
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)
    config.stash[RENDERS] = {}


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "ken_object" not in metafunc.fixturenames:
        return
    test = metafunc.definition
    objects = objects_for(test)
    selectors = {key: value for key, value in marker_options(test).items() if key in SELECTORS}
    chosen = objects.select(**{key: str(value) for key, value in selectors.items()})
    if not chosen:
        # pytest would skip the test, and a misspelt kind would pass for ever.
        pytest.fail(f"{test.name}: no object matches {selectors}; the render has: {listed(objects)}", pytrace=False)
    has_targets = len({found.target for found in objects}) > 1
    ids = [(f"{found.target}:" if has_targets else "") + str(found.ref).replace(" ", "/") for found in chosen]
    metafunc.parametrize("ken_object", chosen, indirect=True, ids=ids)


@pytest.fixture
def ken_object(request: pytest.FixtureRequest) -> Object:
    """Runs the test once for each rendered object that its `ken` marker selects."""
    found: Object = request.param
    return copy.deepcopy(found)


@pytest.fixture
def ken_objects(request: pytest.FixtureRequest) -> Objects:
    """All objects of the test's project. Each test has its own copy."""
    return Objects(map(copy.deepcopy, objects_for(request.node)))


@pytest.fixture
def cluster(request: pytest.FixtureRequest) -> Iterator["Cluster"]:
    """The cluster of the context that `--ken-context` names."""
    context = setting(request.config, "context")
    if not context:
        pytest.skip("no cluster was named: pass --ken-context NAME")
    try:
        from kubernetes.config import ConfigException

        from .cluster import DEFAULT_SECONDS, Cluster
    except ModuleNotFoundError as error:
        raise pytest.fail.Exception(f"{error}: install `ken[pytest]`", pytrace=False) from None

    properties = request.node.user_properties
    renders = request.config.stash[RENDERS].values()
    try:
        connected = Cluster(
            context,
            kubeconfig=setting(request.config, "kubeconfig"),
            writable=request.node.get_closest_marker("cluster_writes") is not None,
            timeout=float(setting(request.config, "timeout") or DEFAULT_SECONDS),
            secrets=lambda: [secret for objects in renders if objects for secret in objects[0].secrets],
            on_observation=lambda line: properties.append(("ken.observed", line)),
        )
    except ConfigException as error:
        raise pytest.fail.Exception(f"cannot use the context {context}: {error}", pytrace=False) from None
    properties.append(("ken.context", context))
    yield connected
    connected.close()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Writes the promises into each test's properties now, so that a test which is skipped has them too."""
    for item in items:
        markers = list(item.iter_markers("holds"))
        if not markers:
            continue
        if not all(marker.args and all(isinstance(promise, str) for promise in marker.args) for marker in markers):
            raise pytest.UsageError(f'{item.nodeid}: `holds` takes the ids of promises, as in holds("backups")')
        home = nearest(item.path, "contract.yaml")
        if home is None:
            raise pytest.UsageError(f"{item.nodeid} names a promise, but no contract.yaml is at or above its folder")
        item.user_properties += [("ken.holds", promise) for marker in markers for promise in marker.args]
        line = (item.location[1] or 0) + 1
        item.user_properties.append(("ken.place", f"{item.path.resolve().relative_to(home).as_posix()}:{line}"))
        if top := nearest(home / "contract.yaml", ".git"):
            item.user_properties.append(("ken.contract", (home / "contract.yaml").relative_to(top).as_posix()))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    # JUnit takes a test's properties from its last report.
    if call.when == "teardown" and item.get_closest_marker("holds"):
        item.user_properties.append(("ken.time", datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")))
    return (yield)


def setting(config: pytest.Config, name: str) -> str | None:
    return config.getoption(f"--ken-{name}") or config.getini(f"ken_{name}") or None


def nearest(file: Path, *names: str) -> Path | None:
    """The nearest folder above `file` that has one of these."""
    return next((folder for folder in file.resolve().parents if any((folder / name).exists() for name in names)), None)


def marker_options(test: pytest.Item) -> dict[str, Any]:
    """What the `ken` markers say. A test's own settings win over those of its class and its module."""
    options: dict[str, Any] = {}
    for marker in reversed(list(test.iter_markers("ken"))):
        if marker.args:
            options["path"] = marker.args
        options |= marker.kwargs
    return options


def objects_for(test: pytest.Item) -> Objects:
    """Renders in the project's folder, to which the paths of the marker and of origins are then relative."""
    options = {key: value for key, value in marker_options(test).items() if key not in SELECTORS}
    project = nearest(test.path, *PROJECT_FILES)
    if project is None and "path" not in options:
        names = ", ".join(PROJECT_FILES)
        pytest.fail(f'{test.name}: no folder above has one of {names}: add @pytest.mark.ken("PATH")', pytrace=False)
    options["cwd"] = os.path.join(project or test.path.parent, options.get("cwd", ""))
    renders = test.config.stash[RENDERS]
    key = repr(sorted(options.items()))
    if key not in renders:
        try:
            renders[key] = render(**options)
        except Error as error:
            raise pytest.fail.Exception(f"{options['cwd']} does not render:\n{error}", pytrace=False) from None
    return renders[key]
