import models.external_secrets_io.v1 as external

namespace = lambda team: str -> {str:any} {
    {
        apiVersion = "v1"
        kind = "Namespace"
        metadata.name = team
        metadata.labels = {"istio-injection" = "enabled", "pod-security.kubernetes.io/enforce" = "restricted"}
    }
}

account = lambda app: App -> {str:any} {
    {apiVersion = "v1", kind = "ServiceAccount", metadata = meta(app), automountServiceAccountToken = False}
}

deployment = lambda app: App -> {str:any} {
    {
        apiVersion = "apps/v1"
        kind = "Deployment"
        metadata = meta(app)
        spec = {
            replicas = app.replicas
            selector.matchLabels = labels(app)
            template.metadata.labels = labels(app)
            template.spec = {
                serviceAccountName = app.name
                securityContext = {runAsNonRoot = True, seccompProfile.type = "RuntimeDefault"}
                containers = [container(app)]
            }
        }
    }
}

container = lambda app: App -> {str:any} {
    {
        name = app.name
        image = app.image
        ports = [{name = "http", containerPort = app.port}, {name = "metrics", containerPort = METRICS_PORT}]
        if app.secrets:
            envFrom = [{secretRef.name = app.name}]
        readinessProbe.httpGet = {path = "/ready", port = "http"}
        resources.requests = {cpu = "100m", memory = "128Mi"}
        resources.limits.memory = "256Mi"
        securityContext = {
            allowPrivilegeEscalation = False
            readOnlyRootFilesystem = True
            capabilities.drop = ["ALL"]
        }
    }
}

service = lambda app: App -> {str:any} {
    {
        apiVersion = "v1"
        kind = "Service"
        metadata = meta(app)
        spec.selector = labels(app)
        spec.ports = [{name = "http", port = app.port}, {name = "metrics", port = METRICS_PORT}]
    }
}

disruptionBudget = lambda app: App -> {str:any} {
    {
        apiVersion = "policy/v1"
        kind = "PodDisruptionBudget"
        metadata = meta(app)
        spec = {maxUnavailable = 1, selector.matchLabels = labels(app)}
    }
}

externalSecret = lambda app: App -> external.ExternalSecret {
    external.ExternalSecret {
        metadata = meta(app)
        spec = {
            refreshInterval = "1h"
            secretStoreRef = {kind = "ClusterSecretStore", name = "vault"}
            target.name = app.name
            data = [{secretKey = variable, remoteRef.key = path} for variable, path in app.secrets]
        }
    }
}
