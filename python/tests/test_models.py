"""`ken import --lang python`."""

import importlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pydantic
import pytest

pytestmark = pytest.mark.filterwarnings("error")

# Names that Python or pydantic has a use for.
AWKWARD = {
    "type": "object",
    "title": "Field",
    "properties": {
        name: {"type": "string"}
        for name in [
            *dir(pydantic.BaseModel),
            "str",
            "list",
            "t",
            "pydantic",
            "Field",
            "Config",
            "from",
            "from_",
            "",
            "1",
        ]
    }
    | {"next": {"$ref": "#"}, "items": {"type": "array", "items": {"type": "integer", "exclusiveMinimum": 0.5}}},
    "additionalProperties": {"type": "boolean"},
}

FILES = {
    "awkward.json": json.dumps(AWKWARD),
    "rows.json": json.dumps({"type": "array", "items": {"type": "object", "properties": {"a": {"type": "number"}}}}),
    "team.yaml": "name: a\nports: [80]\nlabels: {a.io/b: c}\n---\nname: b\nratio: 0.5\n",
    "web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0}",
    "web/values.yaml": "replicaCount: 1\nimage: {tag: v1}\n",
}

IMPORTS = [
    "in/widgets.yaml in/databases.yaml -p crds",
    "in/widgets.yaml -o inline.py",
    "in/pets.yaml -p api",
    "-m jsonschema awkward.json rows.json",
    "in/pipeline.schema.json",
    "in/types.go",
    "in/shop.k",
    "team.yaml",
    "-m helm web",
    "-m k8s -p k8s",
]


@pytest.fixture(scope="module")
def generated(repository, cli, tmp_path_factory):
    """The package `made`, with what each kind of source gives."""
    folder = tmp_path_factory.mktemp("models") / "made"
    shutil.copytree(repository / "crates/ken-cli/tests/cli/import/fixtures", folder / "in")
    for name, text in (FILES | {"__init__.py": ""}).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    for arguments in IMPORTS:
        cli("import", "--lang", "python", *arguments.split(), cwd=folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder.parent)
        yield folder


def model(path):
    module, name = path.rsplit(".", 1)
    return getattr(importlib.import_module(f"made.{module}"), name)


def assert_round_trip(cls, data):
    """Compares text, to which 1, 1.0 and True differ."""
    instance = cls.model_validate(data)
    dumps = [
        instance.model_dump(),
        instance.model_dump(mode="json", by_alias=True, exclude_unset=True),
        json.loads(cls.model_validate_json(json.dumps(data)).model_dump_json()),
    ]
    assert [json.dumps(dump, sort_keys=True) for dump in dumps] == [json.dumps(data, sort_keys=True)] * 3


def widget(**spec):
    return {"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"name": "a"}, "spec": spec}


WIDGET = "crds.example_com_v1_widget.Widget"
ODD = {"type": "a", "self": "b", "None": "c", "a-b": 1, "a_b": 2, "a.b": 3, "${x}": "", "x: int\n    y": 4, "é": 5}
POD = {"containers": [{"name": "a", "resources": {"limits": {"cpu": 1, "memory": "1Gi"}}}]}


@pytest.mark.parametrize(
    ("path", "data"),
    [
        (WIDGET, widget()),
        (WIDGET, widget(odd=ODD, operator='"', ratio=1, weight=2.5, mode="", port=1, quoted='"${x}\\', level=-1)),
        (WIDGET, widget(sizes={"a": "1Mi"}, grid=[[None]], port="a", replicas=None, short="éé")),
        (WIDGET, widget(open={"extra": "a", "more": [1]}, values={"a": None}, needs={"maybe": None})),
        ("inline.Widget", widget(tags=["a"])),
        ("api.pets.Dog", {"name": "a", "breed": "b", "on": None, "parent": {"name": "c", "status": "sold"}}),
        ("pipeline_schema.Pipeline", {"name": "a", "steps": [{"steps": [{"run": "b"}]}], "next": {"name": "b"}}),
        ("types_.BackupSpec", {"name": "a", "env": [{"name": "A"}], "then": {"name": "b", "port": 1}}),
        ("awkward.Field", dict.fromkeys(AWKWARD["properties"], "a") | {"next": {"from": "b"}, "items": [1], "x": True}),
        ("shop.App", {"name": "a", "tier": None, "ports": [{"number": "http"}], "parent": {"name": "b"}}),
        ("rows.Rows", [{"a": 1}, {"a": 1.0}, {}]),
        ("team.Team", {"name": "c", "labels": {"other": "d"}}),
        ("web_values.WebValues", {"image": {"tag": "v2"}}),
        ("k8s.api.core.v1.Pod", {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": POD}),
    ],
)
def test_valid_data_comes_back_the_same(generated, path, data):
    assert_round_trip(model(path), data)


@pytest.mark.parametrize(
    ("path", "data"),
    [
        *(
            (WIDGET, widget(**{field: value}))
            for field, value in [
                ("replicas", "1"),
                ("replicas", True),
                ("replicas", 1.5),
                ("replicas", 11),
                ("replica", 1),
                ("offset", 0),
                ("even", 3),
                ("ratio", 1.6),
                ("mode", "fast"),
                ("short", "a"),
                ("word", "é"),
                ("word", "a\n"),
                ("port", 0),
                ("tags", []),
                ("needs", {}),
                ("odd", {"a_b2": 1}),
            ]
        ),
        (WIDGET, widget() | {"kind": "Gadget"}),
        ("awkward.Field", {"other": "text"}),
        ("awkward.Field", {"items": [0]}),
        ("shop.App", {"name": "longer"}),
        ("shop.App", {"name": "a", "replicas": 11}),
        ("shop.App", {"name": "a", "tier": "db"}),
        ("shop.App", {}),
        ("rows.Rows", [{"a": "1"}]),
        ("team.Team", {"ports": [80]}),
        ("web_values.WebValues", {"image": {"tga": "v2"}}),
    ],
)
def test_invalid_data_is_refused(generated, path, data):
    with pytest.raises(pydantic.ValidationError):
        model(path).model_validate(data)


def test_defaults_can_be_read_and_only_the_identity_is_dumped(generated):
    made = model(WIDGET)(spec={"replicas": 2.0})
    assert made.spec.mode == "Safe"
    assert made.model_dump() == {"apiVersion": "example.com/v1", "kind": "Widget", "spec": {"replicas": 2}}


def test_a_secret_stays_out_of_errors_and_reprs(generated):
    secret = model("k8s.api.core.v1.Secret")
    assert "horse" not in repr(secret(stringData={"password": "correct-horse"}))
    with pytest.raises(pydantic.ValidationError) as caught:
        secret(stringData="correct-horse")
    assert "horse" not in str(caught.value)


def test_the_output_is_held_by_check(generated, cli):
    for arguments in IMPORTS:
        cli("import", "--lang", "python", "--check", *arguments.split(), cwd=generated)
    stale = cli("import", "--lang", "python", "--check", "--no-docs", *IMPORTS[0].split(), cwd=generated, code=1)
    assert "is out of date" in stale


def test_a_folder_is_kcl_unless_it_has_other_schemas(repository, write, cli):
    write("app/main.k", "schema App:\n    name: str\n")
    write("app/kcl.yaml", "kcl_options: []")
    assert "class App(" in cli("import", "--lang", "python", "app", "-o", "-")
    shutil.copy(repository / "crates/ken-cli/tests/cli/import/fixtures/widgets.yaml", "app")
    assert "class Widget(" in cli("import", "--lang", "python", "app", "-o", "-")
    assert "class App(" in cli("import", "--lang", "python", "-m", "kcl", "app", "-o", "-")
    assert "needs `--lang python`" in cli("import", "-m", "kcl", "app", code=2)


def test_mypy_takes_the_models_and_finds_a_slip(generated, require, repository):
    require("mypy")
    (generated / "slip.py").write_text(f"from .{WIDGET.rsplit('.', 1)[0]} import Widget\n\nWidget().spek\n")
    example = repository / "examples/helm-release/tests/test_release.py"
    command = ["mypy", "--strict", "--python-executable", sys.executable, "made", example]
    cache = f"--cache-dir={repository / 'target/mypy-models'}"
    found = subprocess.run([*command, cache], cwd=generated.parent, capture_output=True, text=True).stdout
    assert '"Widget" has no attribute "spek"' in found and "Found 1 error" in found, found


def test_the_shared_crds_round_trip_their_valid_cases(repository, cli, write, monkeypatch):
    shared = repository / "../shared/admission"
    if not shared.exists():
        pytest.skip("SKIPPED: there is no ../shared/admission")
    cli("import", "--lang", "python", "-m", "crd", shared / "crds", "-p", "shared")
    cli("import", "--lang", "python", "-m", "k8s", "-o", "shared/builtin")
    monkeypatch.syspath_prepend(Path.cwd())
    kinds = {}
    for file in Path("shared").rglob("[a-z]*.py"):
        for cls in vars(importlib.import_module(".".join(file.with_suffix("").parts))).values():
            if isinstance(cls, type) and "kind" in getattr(cls, "_constants", ()):
                kinds[cls.model_fields["apiVersion"].default, cls.model_fields["kind"].default] = cls
                if "builtin" not in file.parts:
                    cls.model_rebuild()
    cases = [json.loads(line) for line in (shared / "cases.jsonl").read_text().splitlines()]
    valid = [case["manifest"] for case in cases if case["valid"]]
    for manifest in valid:
        assert_round_trip(kinds[manifest["apiVersion"], manifest["kind"]], manifest)
    assert len(valid) >= 57
