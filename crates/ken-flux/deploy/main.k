"""Installs ken-flux beside Flux. docs/flux.md and docs/artifacts.md explain the options."""

import file
import yaml

_image: str = option("image", type="str", required=True, help="the image that you built from the Dockerfile")
_namespace: str = option("namespace", type="str", default="flux-system")
_multiTenant: bool = option("multiTenant", type="bool", default=False)
_kind: str = option("kind", type="str", default="KCLRun")
_storageClaim: str = option("storageClaim", type="str", default="")
_moreArgs: [str] = option("args", type="list", default=[])

assert _kind in ["KCLRun", "KCLArtifact"], "kind must be KCLRun or KCLArtifact"

# Each kind has a Deployment and an account of its own, so both can be installed.
_applies = _kind == "KCLRun"
_name = "ken-flux" if _applies else "ken-flux-artifacts"
_plural = _kind.lower() + "s"
_selector = {"app.kubernetes.io/name" = _name}
_account = {kind = "ServiceAccount", name = _name, namespace = _namespace}
_rbac = "rbac.authorization.k8s.io"
_group = "krm.kcl.dev.fluxcd"
_sources = "source.toolkit.fluxcd.io"
_read = ["get", "list", "watch"]

_object = lambda apiVersion: str, kind: str, name: str, fields: {str:} -> {str:} {
    namespace = Undefined if kind.startswith("Cluster") else _namespace
    {apiVersion = apiVersion, kind = kind, metadata = {name = name, namespace = namespace, labels = _selector}} | fields
}

_rule = lambda group: str, resources: [str], verbs: [str] -> {str:} {
    {apiGroups = [group], resources = resources, verbs = verbs}
}

_binding = lambda kind: str, name: str, role: str -> {str:} {
    _object("${_rbac}/v1", "${kind}Binding", name, {
        roleRef = {apiGroup = _rbac, kind = kind, name = role}
        subjects = [_account]
    })
}

# Adds rights on the kind to one of Kubernetes' roles for people.
_extension = lambda role: str, verbs: [str] -> {str:} {
    _object("${_rbac}/v1", "ClusterRole", "${_name}-${role}", {
        metadata.labels: {"${_rbac}/aggregate-to-${role}" = "true"}
        rules = [_rule(_group, [_plural], verbs)]
    })
}

_container = {
    name = "manager"
    image = _image
    args = [
        "--enable-leader-election"
        "--metrics-addr=:8080"
        "--health-addr=:9440"
        "--events-addr=http://notification-controller.${_namespace}.svc/"
        "--graceful-shutdown-timeout=50s"
        if not _applies:
            "--kind=KCLArtifact"
            "--storage-path=/data"
            "--storage-adv-addr=${_name}.${_namespace}.svc"
        if _multiTenant:
            "--default-service-account=default"
            "--no-cross-namespace-refs"
        *_moreArgs
    ]
    env = [{name = "RUNTIME_NAMESPACE", valueFrom.fieldRef.fieldPath = "metadata.namespace"}]
    ports = [
        {name = "http-prom", containerPort = 8080}
        {name = "healthz", containerPort = 9440}
        if not _applies:
            {name = "http", containerPort = 9090}
    ]
    livenessProbe.httpGet = {path = "/healthz", port = "healthz"}
    readinessProbe.httpGet = {path = "/readyz", port = "healthz"}
    # The limit has room for four workers at their own limit, so that no program can get the pod killed.
    resources = {requests = {cpu = "50m", memory = "64Mi"}, limits.memory = "2Gi"}
    securityContext = {allowPrivilegeEscalation = False, readOnlyRootFilesystem = True, capabilities.drop = ["ALL"]}
    volumeMounts = [
        {name = "tmp", mountPath = "/tmp"}
        if not _applies:
            {name = "data", mountPath = "/data"}
    ]
}

_rightsToApply = [
    _rule("", ["secrets"], _read)
    _rule("", ["serviceaccounts"], ["get", "impersonate"])
    _rule("kustomize.toolkit.fluxcd.io", ["kustomizations"], _read)
    _rule("helm.toolkit.fluxcd.io", ["helmreleases"], _read)
    # The Lease of flux-kcl-controller, in whichever namespace that runs.
    _rule("coordination.k8s.io", ["leases"], ["get"]) | {resourceNames = ["kcl-lang.io"]}
]

_rightsToPublish = [
    _rule(_sources, ["externalartifacts"], ["create", "patch", "delete"])
    _rule(_sources, ["externalartifacts/status"], ["patch"])
]

_fileServer = [
    _object("v1", "Service", _name, {spec = {selector = _selector, ports = [{name = "http", port = 80, targetPort = "http"}]}})
    # Downloads carry no credentials, so only Flux's own namespace may make them.
    _object("networking.k8s.io/v1", "NetworkPolicy", _name, {
        spec = {
            podSelector.matchLabels = _selector
            policyTypes = ["Ingress"]
            ingress = [
                {from = [{podSelector = {}}], ports = [{port = 9090}]}
                {from = [{namespaceSelector = {}}], ports = [{port = 8080}]}
            ]
        }
    })
]

items = [
    yaml.decode(file.read(file.modpath() + ("/crd.yaml" if _applies else "/artifact-crd.yaml")))
    _object("v1", "ServiceAccount", _name, {})
    _object("${_rbac}/v1", "ClusterRole", _name, {rules = [
        _rule(_group, [_plural], _read + ["patch"])
        _rule(_group, ["${_plural}/status"], ["patch"])
        _rule(_sources, ["gitrepositories", "ocirepositories", "buckets", "externalartifacts"], _read)
        _rule("apiextensions.k8s.io", ["customresourcedefinitions"], ["get"])
        _rule("", ["configmaps"], _read)
        _rule("", ["events"], ["create"])
    ] + (_rightsToApply if _applies else _rightsToPublish)})
    _binding("ClusterRole", _name, _name)
    _object("${_rbac}/v1", "Role", _name, {rules = [
        _rule("coordination.k8s.io", ["leases"], ["get", "create", "patch"])
        if _applies:
            # Roll-outs store their renders here.
            _rule("", ["secrets"], ["create", "delete"])
    ]})
    _binding("Role", _name, _name)
    _extension("view", _read)
    if _multiTenant:
        _extension("edit", ["create", "update", "patch", "delete", "deletecollection"])
    elif _applies:
        # A run with no service account applies as the controller.
        _binding("ClusterRole", "${_name}-cluster-admin", "cluster-admin")
    _object("apps/v1", "Deployment", _name, {
        spec = {
            replicas = 1
            if not _applies:
                # Only the leader has the files, so the Service must never lead to a second pod.
                strategy.type = "Recreate"
            selector.matchLabels = _selector
            template.metadata = {
                labels = _selector
                annotations = {"prometheus.io/scrape" = "true", "prometheus.io/port" = "8080"}
            }
            template.spec = {
                serviceAccountName = _name
                terminationGracePeriodSeconds = 60
                nodeSelector = {"kubernetes.io/os" = "linux"}
                securityContext = {
                    runAsNonRoot = True
                    runAsUser = 65534
                    runAsGroup = 65534
                    if _storageClaim:
                        fsGroup = 65534
                    seccompProfile.type = "RuntimeDefault"
                }
                containers = [_container]
                volumes = [
                    {name = "tmp", emptyDir = {}}
                    if not _applies and _storageClaim:
                        {name = "data", persistentVolumeClaim.claimName = _storageClaim}
                    elif not _applies:
                        {name = "data", emptyDir = {}}
                ]
            }
        }
    })
] + ([] if _applies else _fileServer)
