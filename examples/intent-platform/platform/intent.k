import regex

schema App:
    """All that a team declares. Other apps are named as `team/name`."""
    team: str
    name: str
    image: str
    replicas: int = 2
    port: int = 8080
    # The name under which the internet reaches it, if it does.
    host?: str
    calls: [str] = []
    accepts: [str] = []
    # Environment variables, each with its path in the secret store.
    secrets: {str:str} = {}

    _others = calls + accepts

    check:
        replicas >= 2, "${team}/${name} needs two replicas or more, to survive a node drain"
        all other in _others {
            regex.match(other, r"^[a-z0-9-]+/[a-z0-9-]+$")
        }, "${team}/${name} must name other apps as team/name"

schema Cluster:
    """What the platform's owners decide, and the gates that every app must pass."""
    metrics: "prometheus" | "victoriametrics"
    registry: str
    # Secrets that apps of other teams may read.
    sharedSecrets: {str:[str]} = {}
    apps: [App]

    _foreignImages = ", ".join(foreignImages(apps, registry))
    _foreignSecrets = ", ".join(foreignSecrets(apps, sharedSecrets))

    check:
        not _foreignImages, "images must come from ${registry}, but ${_foreignImages}"
        not _foreignSecrets, "another team's secret must be in sharedSecrets, but ${_foreignSecrets}"

id = lambda app: App -> str {
    "${app.team}/${app.name}"
}

foreignImages = lambda apps: [App], registry: str -> [str] {
    ["${id(app)} runs ${app.image}" for app in apps if not app.image.startswith(registry + "/")]
}

foreignSecrets = lambda apps: [App], shared: {str:[str]} -> [str] {
    ["${id(app)} reads ${path}" for app in apps for _, path in app.secrets if not mayRead(app, path, shared)]
}

mayRead = lambda app: App, path: str, shared: {str:[str]} -> bool {
    (path.startswith(app.team + "/") and ".." not in path) or id(app) in (shared[path] or [])
}

labels = lambda app: App -> {str:str} {
    {"app.kubernetes.io/name" = app.name}
}

meta = lambda app: App -> {str:any} {
    {name = app.name, namespace = app.team, labels = labels(app)}
}
