# `-D apps=N` gives 5 N objects. Every program has the same two risks.
_app = lambda number: int -> [any] {
    name = "app-${number}"
    meta = {name = name, namespace = "team-${number // 50}"}
    [
        {
            apiVersion = "apps/v1"
            kind = "Deployment"
            metadata = meta
            spec.selector.matchLabels.app = name
            spec.template.metadata.labels.app = name
            spec.template.spec.serviceAccountName = name
            spec.template.spec.containers = [{name = "main", image = "registry.example.com/${name}:1.4.0"}]
        }
        {apiVersion = "v1", kind = "Service", metadata = meta, spec = {selector.app = name, ports = [{port = 80}]}}
        {apiVersion = "v1", kind = "ServiceAccount", metadata = meta}
        {apiVersion = "v1", kind = "ConfigMap", metadata = meta, data.level = "value-${number}"}
        {
            apiVersion = "networking.k8s.io/v1"
            kind = "NetworkPolicy"
            metadata = meta
            spec.podSelector.matchLabels.app = name
            spec.ingress = [{from = [{podSelector.matchLabels.app = "app-${number + 1}"}], ports = [{port = 80}]}]
        }
    ]
}
items = [object for number in range(option("apps", default=500)) for object in _app(number)]
