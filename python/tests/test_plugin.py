"""The plugin, as far as it needs no cluster."""

from xml.etree import ElementTree

import pytest

PROGRAM = """items = [
    {apiVersion = "v1", kind = "ConfigMap", metadata.name = each} for each in option("names", default=["a", "b"])
] + [{apiVersion = "v1", kind = "Secret", metadata.name = "login", stringData.password = "correct-horse"}]
"""


@pytest.fixture
def project(pytester):
    pytester.makefile(".k", main=PROGRAM)
    pytester.mkdir("tests")

    def run(tests, *arguments):
        (pytester.path / "tests/test_it.py").write_text(f"import pytest\n{tests}")
        return pytester.runpytest("-v", "-rs", *arguments)

    return run


def test_tests_are_parametrised_over_the_objects(project):
    result = project("""
pytestmark = pytest.mark.ken(arguments={"names": ["x", "y"]})

def test_all(ken_object):
    assert ken_object.data.pop("apiVersion") == "v1"

@pytest.mark.ken(kind="ConfigMap")
def test_some(ken_object, ken_objects):
    assert ken_object.api_version == ken_objects.one("Secret").api_version == "v1"

@pytest.mark.ken(kind="Secret")
def test_fails(ken_object):
    assert ken_object.name == "other"
""")
    result.assert_outcomes(passed=5, failed=1)
    result.stdout.fnmatch_lines(["*test_all?Secret/login? PASSED*", "*test_some?ConfigMap/y? PASSED*"])
    assert "correct-horse" not in result.stdout.str()


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ('kind="Configmap"', "*no object matches*the render has: ConfigMap a*"),
        ('arguments={"names": ["Bad"]}', "*at main.k:2*"),
        ('"missing"', "*cannot-read*"),
        ('knid="Secret"', "*unexpected keyword argument 'knid'*"),
    ],
)
def test_a_test_without_objects_does_not_pass(project, marker, message):
    result = project(f"@pytest.mark.ken({marker})\ndef test_it(ken_object): pass")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([message])


def test_only_a_named_context_is_used(project, pytester, monkeypatch):
    config = """
current-context: prod
contexts: [{name: prod, context: {cluster: prod}}]
clusters: [{name: prod, cluster: {}}]
"""
    monkeypatch.setenv("KUBECONFIG", str(pytester.makefile(".yaml", kubeconfig=config)))
    for arguments in ([], ["--ken-context="]):
        result = project("def test_it(cluster): pass", *arguments)
        result.assert_outcomes(skipped=1)
        result.stdout.fnmatch_lines(["*pass --ken-context NAME"])
    result = pytester.runpytest_subprocess("--ken-context=staging")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines(["*cannot use the context staging*"])


def test_marked_tests_reach_the_contract(project, pytester, cli):
    tests = """
@pytest.mark.holds("up")
def test_up(): pass

@pytest.mark.holds("fast", "cheap")
def test_fast(): assert False

@pytest.mark.holds("safe")
def test_safe(cluster): pass
"""
    project(tests).stderr.fnmatch_lines(["*names a promise, but no contract.yaml*"])
    promises = ", ".join(f"{{id: {name}, statement: S.}}" for name in ("up", "fast", "cheap", "safe"))
    pytester.makefile(".yaml", contract=f"notValidatedLocally: [{promises}]")
    pytester.mkdir(".git")
    project(tests, "--junitxml=results.xml").assert_outcomes(passed=1, failed=1, skipped=1)
    properties = ElementTree.parse("results.xml").find(".//testcase/properties")
    found = {entry.get("name"): entry.get("value") for entry in properties}
    assert (found["ken.place"], found["ken.contract"]) == ("tests/test_it.py:3", "contract.yaml")
    log = cli("test", "--results", "results.xml", code=1)
    assert f"PASS  up: S.\n        test_up passed at {found['ken.time']}\n" in log
    assert "Promises: 1 PASS, 1 SKIP, 2 FAIL" in log
