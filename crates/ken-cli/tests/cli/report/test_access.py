"""Checks "Who may do what" against SubjectAccessReviews of a real API server, on seeded random roles and bindings.

The real controller aggregates the roles. The claims are read from the page's words.
"""

import http.client
import json
import random
import re
import ssl
import subprocess
import time
from pathlib import Path

import pytest
from reading import items, sections

RBAC = "rbac.authorization.k8s.io"
NAMESPACES = ["north", "south"]
VERBS = {
    "get": "read",
    "list": "read",
    "create": "create",
    "patch": "change",
    "delete": "delete",
    "impersonate": "act as",
}
RESOURCES = [
    ("", "secrets"),
    ("", "pods"),
    ("", "pods/exec"),
    ("", "configmaps"),
    ("", "serviceaccounts"),
    ("apps", "deployments"),
    ("apps", "deployments/scale"),
    (RBAC, "roles"),
    ("example.com", "lamps"),
]
BUILT_IN = [
    "cluster-admin",
    "admin",
    "edit",
    "view",
    "system:node",
    "system:kube-controller-manager",
    "system:monitoring",
]
# None of these is open to all by the cluster's own bindings.
URLS = ["/metrics", "/logs", "/logs/today"]
ROUNDS = 8
QUESTIONS = 400


class Server:
    def __init__(self, home):
        trust = ssl.create_default_context(cafile=home / "certs/apiserver.crt")
        self.connection = http.client.HTTPSConnection(
            (home / "url").read_text().removeprefix("https://"), context=trust
        )
        self.headers = {"Authorization": f"Bearer {(home / 'token').read_text()}", "Content-Type": "application/json"}

    def call(self, method, path, body=None):
        self.connection.request(method, path, body and json.dumps(body), self.headers)
        response = self.connection.getresponse()
        answer = json.load(response)
        assert response.status < 300, answer
        return answer

    def create(self, manifest):
        namespace = manifest["metadata"].get("namespace")
        path = f"/apis/{RBAC}/v1/{f'namespaces/{namespace}/' if namespace else ''}{manifest['kind'].lower()}s"
        self.call("POST", path, manifest)
        return f"{path}/{manifest['metadata']['name']}"

    def allows(self, spec):
        return self.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": spec})["status"][
            "allowed"
        ]


@pytest.fixture(scope="module")
def server(request):
    home = Path(request.config.getoption("server"))
    command = [
        "kube-controller-manager",
        f"--kubeconfig={home / 'kubeconfig'}",
        "--controllers=clusterrole-aggregation",
        "--leader-elect=false",
        "--secure-port=0",
        "--kube-api-qps=500",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as controller:
        try:
            server = Server(home)
            for name in NAMESPACES:
                server.call("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
            yield server
        finally:
            controller.kill()


def some(rng, choices, least=1, most=3):
    return rng.sample(choices, rng.randint(least, most))


def random_rule(rng, is_cluster_role):
    verbs = ["*"] if rng.random() < 0.15 else some(rng, list(VERBS))
    if is_cluster_role and rng.random() < 0.2:
        return {"verbs": ["get"], "nonResourceURLs": some(rng, [*URLS, "/logs/*", "*"], most=2)}
    pairs = some(rng, [*RESOURCES, ("*", "secrets"), ("", "*"), ("*", "*/scale"), ("*", "*")])
    rule = {
        "verbs": verbs,
        "apiGroups": sorted({group for group, _ in pairs}),
        "resources": sorted({it for _, it in pairs}),
    }
    return rule | ({"resourceNames": some(rng, ["one", "two"], most=2)} if rng.random() < 0.3 else {})


def random_world(rng, seed):
    # The controller can bring back a role that was just deleted, so each round has other names for those that gather.
    inner, outer = f"inner{seed}", f"outer{seed}"

    def manifest(kind, name, namespace=None, labels=None, **rest):
        metadata = {"name": name} | ({"namespace": namespace} if namespace else {}) | {"labels": labels or {}}
        return {"apiVersion": f"{RBAC}/v1", "kind": kind, "metadata": metadata, **rest}

    def rules(is_cluster_role):
        return [random_rule(rng, is_cluster_role) for _ in range(rng.randint(1, 2))]

    def labels(*choices):
        return {key: "true" for key in some(rng, list(choices), 0, 1)}

    built_in = [f"{RBAC}/aggregate-to-{name}" for name in ("view", "edit", "admin")]
    roles = [
        manifest("Role", f"role{number}", namespace, rules=rules(False))
        for number in range(2)
        for namespace in NAMESPACES
    ]
    roles += [
        manifest(
            "ClusterRole",
            f"part{number}",
            labels=labels(f"to-{inner}", f"to-{inner}", f"to-{outer}", *built_in),
            rules=rules(True),
        )
        for number in range(5)
    ]
    for name, feeds in [(inner, labels(f"to-{outer}")), (outer, {})]:
        gathering = {"clusterRoleSelectors": [{"matchLabels": {f"to-{name}": "true"}}]}
        roles.append(manifest("ClusterRole", name, labels=feeds, aggregationRule=gathering, rules=rules(True)))

    def subject(namespace):
        account = {"kind": "ServiceAccount", "name": rng.choice(["web", "job"])}
        return rng.choice(
            [
                {"kind": "User", "name": rng.choice(["ann", "bo", "ops", "system:serviceaccount:north:web"])},
                {"kind": "Group", "name": rng.choice(["ops", "ann", "system:serviceaccounts:south"])},
                account | {"namespace": rng.choice(NAMESPACES)},
                account if namespace else account | {"namespace": "north"},
            ]
        )

    bindings = []
    for number in range(10):
        namespace = rng.choice([None, *NAMESPACES])
        role = rng.choice(
            [
                {"kind": "ClusterRole", "name": rng.choice(BUILT_IN)},
                {"kind": "ClusterRole", "name": rng.choice([inner, outer])},
                {
                    "kind": "Role" if namespace else "ClusterRole",
                    "name": f"{'role' if namespace else 'part'}{number % 2}",
                },
                {"kind": "ClusterRole", "name": f"part{rng.randrange(5)}"},
            ]
        )
        subjects = [subject(namespace) for _ in range(rng.randint(1, 2))]
        kind = "RoleBinding" if namespace else "ClusterRoleBinding"
        bindings.append(
            manifest(kind, f"grant{number}", namespace, roleRef=role | {"apiGroup": RBAC}, subjects=subjects)
        )
    return roles + bindings


def random_question(rng):
    namespace = rng.choice(NAMESPACES)
    who = rng.choice(
        [
            {"user": rng.choice(["ann", "bo"]), "groups": rng.choice([[], ["ops"]])},
            {
                "user": f"system:serviceaccount:{namespace}:{rng.choice(['web', 'job'])}",
                "groups": [f"system:serviceaccounts:{namespace}"],
            },
        ]
    )
    if rng.random() < 0.15:
        return who | {"nonResourceAttributes": {"verb": "get", "path": rng.choice(URLS)}}
    group, resource = rng.choice(RESOURCES)
    resource, _, subresource = resource.partition("/")
    return who | {
        "resourceAttributes": {
            "verb": rng.choice(list(VERBS)),
            "group": group,
            "resource": resource,
            "subresource": subresource,
            "namespace": rng.choice(["", *NAMESPACES]),
            "name": rng.choice(["", "one", "two"]),
        }
    }


# What the page claims.


def is_holder(line, question):
    name, what = line.split(" ", 1)
    if what == "a program's account" and "/" in name:
        return question["user"] == f"system:serviceaccount:{name.replace('/', ':')}"
    return name == question["user"] if what in ("a user", "a program's account") else name in question["groups"]


def line_allows(line, question):
    verbs = next(line.all("code")).text()
    sentence = line.text().removesuffix(f" {verbs}")
    asked = question.get("resourceAttributes") or question["nonResourceAttributes"]
    if not {"*", asked["verb"]} & set(verbs.split()):
        return False
    plain = "(?:do anything with|read|create|change|delete|act as|approve|proxy)"
    actions, things = re.fullmatch(rf"(?i)({plain}(?:(?:, | and ){plain})*) (.+)", sentence).groups()
    assert {"do anything with", VERBS[asked["verb"]]} & set(items(actions.lower())), "the plain words cover the action"
    if things.startswith("the cluster's own pages "):
        pages = items(things.removeprefix("the cluster's own pages "))
        return "path" in asked and any(re.fullmatch(page.replace("*", ".*"), asked["path"]) for page in pages)
    if "path" in asked:
        return False
    things, any_group, groups, names = re.fullmatch(
        r"(.+?)(?:( of any API)| of the APIs? (.+?))?(?:, but only (.+))?", things
    ).groups()
    resources = {re.sub(r".*\((.+)\)", r"\1", thing) for thing in items(things)}
    part = asked["subresource"]
    spellings = (
        {"everything", f"{asked['resource']}/{part}", f"*/{part}"} if part else {"everything", asked["resource"]}
    )
    has_group = any_group or (asked["group"] or "core") in items(groups or "core")
    return bool(resources & spellings and has_group and (not names or asked["name"] in items(names)))


def page_allows(rows, question):
    places = ["The whole cluster", f"Namespace {question.get('resourceAttributes', {}).get('namespace')}"]
    return any(
        where.text() in places
        and any(is_holder(line.text(), question) for line in who.all("div"))
        and any(line_allows(line, question) for line in may.all("div") if line.text() != "Nothing")
        for who, may, where, _ in rows
    )


def settle(server, seed):
    """Waits until the controller has done its work. It has, once nothing changes while it deals with a new role."""
    path = f"/apis/{RBAC}/v1/clusterroles"

    def versions():
        roles = server.call("GET", path)["items"]
        return [
            role["metadata"]["resourceVersion"] for role in roles if not role["metadata"]["name"].startswith("probe")
        ]

    for attempt in range(100):
        before = versions()
        gathering = {"clusterRoleSelectors": [{"matchLabels": {f"{RBAC}/aggregate-to-admin": "true"}}]}
        name = f"probe-{seed}-{attempt}"
        server.call("POST", path, {"metadata": {"name": name}, "aggregationRule": gathering})
        deadline = time.monotonic() + 240
        while not server.call("GET", f"{path}/{name}").get("rules"):
            assert time.monotonic() < deadline, "the controller does not aggregate"
            time.sleep(0.05)
        server.call("DELETE", f"{path}/{name}")
        if versions() == before:
            return
    pytest.fail("the roles do not come to rest")


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_the_page_agrees_with_the_server(report, server, seed):
    rng = random.Random(seed)
    world = random_world(rng, seed)
    rows = sections(report(world))["access"]
    paths = [server.create(manifest) for manifest in world]
    try:
        settle(server, seed)
        questions = [random_question(rng) for _ in range(QUESTIONS)]
        verdicts = [page_allows(rows, question) for question in questions]
        assert 20 < sum(verdicts) < QUESTIONS - 20, "both answers are common"
        wrong = list(zip(questions, verdicts, strict=True))
        # The server's own cache of roles can lag behind the controller.
        for pause in (0, 1, 5):
            time.sleep(pause if wrong else 0)
            wrong = [(question, verdict) for question, verdict in wrong if server.allows(question) != verdict]
        assert wrong == []
    finally:
        for path in paths:
            server.call("DELETE", path)


def test_the_built_in_roles_are_the_server_s(server):
    known = json.loads((Path(__file__).parents[4] / "ken-review/src/report/access/built_in_roles.json").read_text())
    served = server.call("GET", f"/apis/{RBAC}/v1/clusterroles?labelSelector=kubernetes.io/bootstrapping")["items"]
    written = lambda roles: {it["metadata"]["name"]: it.get("aggregationRule") or it.get("rules") for it in roles}  # noqa: E731
    assert written(known) == written(served)
