import doctest
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ken

SHOP = """_labels = {"app.kubernetes.io/name" = "web"}
deployment = {
    apiVersion = "apps/v1"
    kind = "Deployment"
    metadata.name = "web"
    spec.replicas = option("replicas", default=1)
    spec.selector.matchLabels = _labels
    spec.template.metadata.labels = _labels
    spec.template.spec.containers = [{
        name = "web"
        image = "web:1"
    }]
}
secret = {apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData.password = "correct-horse"}
"""


def test_the_wheel_holds_the_binary_and_its_types():
    package = Path(ken.__file__).parent
    assert ken.binary() == package / "bin" / "ken"
    assert (package / "py.typed").exists()
    command = subprocess.run([Path(sys.executable).with_name("ken"), "--version"], capture_output=True, text=True)
    assert command.stdout.startswith("ken ")


@pytest.mark.parametrize(
    "value", ["3", 3, 2**63 - 1, 0.1, True, "true", None, "", "a=b,c", "é\u2028\n\"'😀", [1, "a"], {"a": {"b": []}}]
)
def test_an_argument_keeps_its_value_and_type(write, value):
    write("-main.k", 'value = option("given")')
    found = ken.run("-main.k", arguments={"given": value})["value"]
    assert (found, type(found)) == (value, type(value))


def test_run_takes_a_project_as_the_binary_does(write, capsys):
    write("app/kcl.yaml", "kcl_cli_configs: {output: out.yaml}\nkcl_options: [{key: size, value: 7}]")
    write("app/main.k", 'import manifests\nprint("hello")\nmanifests.yaml_stream([{a = option("size")}, {b = 2}])')
    assert ken.run("app") == ken.run(cwd="app") == [{"a": 7}, {"b": 2}]
    assert capsys.readouterr().err == "hello\nhello\n"
    assert not list(Path().rglob("out.yaml"))


def test_a_failure_has_its_diagnostics(write):
    write("main.k", SHOP.replace("spec.replicas", "spec.replica"))
    with pytest.raises(ken.Error, match="did you mean `replicas`") as caught:
        ken.render("main.k")
    [fault] = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (fault.code, fault.path, str(fault.place)) == ("unknown-field", "spec.replica", "main.k:6")


def test_wrong_usage_is_an_error_without_the_arguments(write):
    write("main.k", "a = 1")
    with pytest.raises(ken.Error, match="--nothing") as caught:
        ken.run("main.k", arguments={"password": "-".join(["correct", "horse"])}, flags=["--nothing"])
    assert caught.value.diagnostics[0].code == "usage"
    assert "correct-horse" not in str(caught.getrepr(funcargs=True))
    with pytest.raises(TypeError, match="argument"):
        ken.run("main.k", argumnets={})


def test_a_warning_is_passed_on(write):
    write("main.k", 'thing = {apiVersion = "example.com/v1", kind = "Thing", metadata.name = "a"}')
    with pytest.warns(ken.KenWarning, match="not-checked") as caught:
        ken.render("main.k", allow_unknown_kinds=True)
    assert caught[0].filename == __file__


def test_objects_know_where_their_fields_were_set(write, cli):
    write("main.k", SHOP)
    objects = ken.render("main.k", arguments={"replicas": 2})
    printed = json.loads(cli("render", "main.k", "-D", "replicas=2", "--format", "json"))
    assert [found.data for found in objects] == printed["items"]
    web = objects.one("Deployment.apps", "web")
    assert str(web.origin("spec.replicas")) == "main.k:6"
    for path in ("spec.template.spec.containers[0].image", "spec.template.spec.containers[name=web].image"):
        assert web.origin(path).line == 11
    for path in (
        "spec.selector.matchLabels.app.kubernetes.io/name",
        'spec.selector.matchLabels["app.kubernetes.io/name"]',
    ):
        assert web.origin(path).line == 1
    for path in ("spec.replica", "spec.replicas.more", "spec.template.spec.containers[1]", "spec[0]", ""):
        with pytest.raises(KeyError):
            web.origin(path)
    assert repr(objects) == "(<Deployment web>, <Secret login>)"
    with pytest.raises(LookupError, match="the render has: Deployment web, Secret login"):
        objects.one("Service")
    with pytest.raises(LookupError, match="2 objects"):
        objects.one()


def test_an_origin_is_the_line_that_holds_the_value(write):
    for side, image in (("old", "web:1"), ("new", "web:2")):
        write(f"{side}/main.k", SHOP.replace('"web:1"', "_image") + f'_image = "{image}"\n')
    origin = ken.render("new").one("Deployment").origin("spec.template.spec.containers[0].image")
    assert (str(origin), str(origin.set_at), origin.argument) == ("new/main.k:15", "new/main.k:11", None)
    [change] = ken.diff("old", "new").objects[0].changes
    assert [str(place) for place in change.origins] == ["new/main.k:15"]


def test_the_targets_of_a_repository_are_kept_apart(write):
    write("app/main.k", SHOP)
    write("ken.yaml", "targets: {dev: {path: app}, prod: {path: app, arguments: {replicas: 5}}}")
    objects = ken.render()
    assert objects.one("Deployment", target="prod").data["spec"]["replicas"] == 5
    assert [found.target for found in ken.render(targets=["dev"])] == ["dev", "dev"]


def test_a_diff_is_typed_and_masked(write):
    write("old/main.k", SHOP)
    write("new/main.k", SHOP.replace("web:1", "web:2").replace("correct-horse", "battery-staple"))
    assert not ken.diff("old", "old")
    diff = ken.diff("old", "new")
    [image], [password] = (entry.changes for entry in diff.objects)
    assert (image.op, image.old, image.new, str(image.source)) == ("replace", "web:1", "web:2", "new/main.k:11")
    assert password.masked and "battery-staple" not in repr(diff)
    assert "image" in diff.effects
    with pytest.raises(ken.Error, match="gate-tripped"):
        ken.diff("old", "new", flags=["--fail-on=image"])
    with pytest.raises(ken.Error):
        ken.diff("old", "missing")


def test_vet_gives_a_verdict_only_where_it_has_one(write):
    write("good.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")
    write("bad.yaml", "apiVersion: v1\nkind: Namespace\nmetadata: {name: Shop}\n")
    assert ken.vet("good.yaml").valid
    with pytest.raises(ken.Error, match="bad.yaml:3"):
        ken.vet("bad.yaml")
    verdict = ken.vet("good.yaml", "bad.yaml", check=False)
    assert not verdict and [error.path for error in verdict.errors] == ["metadata.name"]
    with pytest.raises(ken.Error, match="cannot-read"):
        ken.vet("missing.yaml", check=False)


def test_the_manual_shows_what_the_package_does(repository, write):
    shutil.copytree(repository / "examples/helm-release", "examples/helm-release")
    page = (repository / "docs/python.md").read_text().replace("```\n", "\n")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for name, text in (("docs/python.md", page), ("ken", ken.__doc__)):
        failed, attempted = runner.run(doctest.DocTestParser().get_doctest(text, {}, name, None, 0))
        assert attempted and not failed
