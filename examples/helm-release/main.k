# Traefik, installed from its Helm chart by Flux.
# Try `ken render -D replicas=3`, or misspell a field below.
import flux.v1 as source
import flux.v2 as helm

_name = "traefik"
_metadata = {name = _name, namespace = _name}

namespace = {
    apiVersion = "v1"
    kind = "Namespace"
    metadata.name = _name
}

repository = source.HelmRepository {
    metadata = _metadata
    spec = {
        url = "https://traefik.github.io/charts"
        interval = "1h"
    }
}

release = helm.HelmRelease {
    metadata = _metadata
    spec = {
        interval = "10m"
        chart.spec = {
            chart = "traefik"
            version = "37.x"
            sourceRef = {kind = repository.kind, name = repository.metadata.name}
        }
        install.crds = "Create"
        upgrade = {crds = "CreateReplace", remediation.retries = 3}
        values.deployment.replicas = option("replicas", type="int", default=2)
    }
}
