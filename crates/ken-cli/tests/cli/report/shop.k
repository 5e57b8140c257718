import manifests

_meta = lambda name: str {
    {name = name, namespace = "shop"}
}
_program = lambda name: str, image: str, extra: {str:} {
    {
        apiVersion = "apps/v1"
        kind = "Deployment"
        metadata = _meta(name)
        spec = {
            replicas = option("replicas", default=2)
            selector.matchLabels.app = name
            template.metadata.labels.app = name
            template.spec = {
                serviceAccountName = name
                securityContext.runAsNonRoot = True
                containers = [{
                    name = "main"
                    image = image
                    ports = [{name = "http", containerPort = 8080}]
                    resources.limits.memory = "256Mi"
                } | extra]
            }
        }
    }
}
_peer = lambda name: str {
    {podSelector.matchLabels.app = name}
}
_policy = lambda name: str, rules: {str:} {
    {
        apiVersion = "networking.k8s.io/v1"
        kind = "NetworkPolicy"
        metadata = _meta(name)
        spec = _peer(name) | {policyTypes = ["Ingress", "Egress"]} | rules
    }
}
_password = "correct-horse-battery"

manifests.yaml_stream([
    _program("web", "registry.example.com/web:2.4.1", {})
    _program("orders", "registry.example.com/orders:1.9.0", {
        env = [{name = "DB", valueFrom.secretKeyRef = {name = "database", key = "password"}}]
    })
    _program("payments", "registry.example.com/payments:3.0.2", {envFrom = [{secretRef.name = "card-processor"}]})
    _program("debug", "busybox", {
        securityContext.privileged = True
        args = ["--login=" + _password]
    })
    _policy("web", {ingress = [{}], egress = [{to = [_peer("orders"), _peer("payments")]}]})
    _policy("orders", {ingress = [{"from" = [_peer("web")]}], egress = [{to = [_peer("payments")], ports = [{port = "http"}]}]})
    _policy("payments", {
        ingress = [{"from" = [_peer("orders")], ports = [{port = 8080}]}]
        egress = [{to = [{ipBlock.cidr = "203.0.113.0/24"}], ports = [{port = 443}]}]
    })
    {
        apiVersion = "v1"
        kind = "Secret"
        metadata = _meta("database")
        stringData = {password = _password, pin = "zq7"}
    }
    {
        apiVersion = "v1"
        kind = "Service"
        metadata = _meta("web")
        spec = {type = "LoadBalancer", selector.app = "web", ports = [{port = 443, targetPort = "http"}]}
    }
    {
        apiVersion = "networking.k8s.io/v1"
        kind = "Ingress"
        metadata = _meta("shop")
        spec.rules = [{
            host = "shop.example.com"
            http.paths = [{path = "/", pathType = "Prefix", backend.service = {name = "web", port.number = 443}}]
        }]
    }
    {
        apiVersion = "rbac.authorization.k8s.io/v1"
        kind = "Role"
        metadata = _meta("reader")
        rules = [{apiGroups = [""], resources = ["secrets", "configmaps"], verbs = ["get", "list"]}]
    }
    {
        apiVersion = "rbac.authorization.k8s.io/v1"
        kind = "RoleBinding"
        metadata = _meta("orders-reads")
        roleRef = {apiGroup = "rbac.authorization.k8s.io", kind = "Role", name = "reader"}
        subjects = [
            {kind = "ServiceAccount", name = "orders", namespace = "shop"}
            {kind = "User", name = option("user", default="on-call")}
        ]
    }
])
