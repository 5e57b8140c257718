_object = lambda apiVersion: str, kind: str, name: str, rest: {str:} {
    {apiVersion = apiVersion, kind = kind, metadata = {name = name, namespace = "ops"}} | rest
}
_rbac = "rbac.authorization.k8s.io"
_role = lambda name: str, group: str, resource: str, verb: str {
    _object("${_rbac}/v1", "Role", name, {rules = [{apiGroups = [group], resources = [resource], verbs = [verb]}]})
}
_pod = lambda name: str, pod: {str:}, container: {str:} {
    _safe = {name = "main", image = "localhost:5000/tool:1", resources.limits.memory = "1Gi"}
    _object("v1", "Pod", name, {spec = {securityContext.runAsUser = 1000, containers = [_safe | container]} | pod})
}

items = [
    _pod("host", {hostNetwork = True}, {})
    _pod("files", {volumes = [{name = "root", hostPath.path = "/"}]}, {ports = [{containerPort = 80, hostPort = 8000}]})
    _pod("powers", {}, {securityContext.capabilities.add = ["SYS_ADMIN"]})
    _pod("root", {}, {securityContext = {runAsUser = 0, seccompProfile.type = "Unconfined"}})
    _pod("floating", {imagePullSecrets = [{name = "pull"}]}, {image = "localhost:5000/tool"})
    _object("batch/v1", "CronJob", "nightly", {
        spec.schedule = "0 3 * * *"
        spec.jobTemplate.spec.template.spec = {restartPolicy = "Never", containers = [{name = "main", image = "tool:1"}]}
    })
    _object("networking.k8s.io/v1", "NetworkPolicy", "deny", {spec.podSelector = {}})
    _role("all", "*", "*", "*")
    _role("wild", "apps", "deployments", "*")
    _role("shell", "", "pods/exec", "create")
    _role("mask", "", "users", "impersonate")
    _object("${_rbac}/v1", "RoleBinding", "public", {
        roleRef = {apiGroup = _rbac, kind = "ClusterRole", name = "view"}
        subjects = [{kind = "Group", name = "system:unauthenticated"}]
    })
    _object("v1", "Service", "door", {spec = {type = "NodePort", ports = [{port = 80, nodePort = 30080}]}})
    _object("gateway.networking.k8s.io/v1", "Gateway", "edge", {
        spec.listeners = [{name = "web", hostname = "*.example.com", port = 443, "protocol" = "HTTPS"}]
    })
    _object("gateway.networking.k8s.io/v1", "HTTPRoute", "site", {
        spec = {parentRefs = [{name = "edge"}], hostnames = ["www.example.com"], rules = [{backendRefs = [{name = "door"}]}]}
    })
]
