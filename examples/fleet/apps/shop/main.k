_labels = {app = "web"}

items = [
    {apiVersion = "v1", kind = "Namespace", metadata.name = "shop"}
    {
        apiVersion = "apps/v1"
        kind = "Deployment"
        metadata = {name = "web", namespace = "shop"}
        spec = {
            replicas = option("copies", type="int", default=1)
            selector.matchLabels = _labels
            template.metadata.labels = _labels
            template.spec.containers = [{name = "web", image = "registry.example.com/shop/web:2.4.1"}]
        }
    }
]
