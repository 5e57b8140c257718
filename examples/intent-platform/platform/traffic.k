import models.security_istio_io.v1 as istio

# Traffic flows only where the caller lists it in `calls` and the callee in `accepts`. Nothing here follows
# a chain of calls, so cycles are fine.
callees = lambda app: App, byId: {str:App} -> [App] {
    [byId[other] for other in app.calls if other in byId and id(app) in byId[other].accepts]
}

callers = lambda app: App, byId: {str:App} -> [App] {
    [byId[other] for other in app.accepts if other in byId and id(app) in byId[other].calls]
}

unmatched = lambda app: App, byId: {str:App} -> [str] {
    """The declarations that the other side does not answer. They open nothing."""
    called = [id(other) for other in callees(app, byId)]
    accepted = [id(other) for other in callers(app, byId)]
    calls = ["calls ${it}, which does not accept it" for it in app.calls if it not in called]
    accepts = ["accepts ${it}, which does not call it" for it in app.accepts if it not in accepted]
    ["${id(app)} ${line}" for line in calls + accepts]
}

inNamespace = lambda name: str -> {str:any} {
    {
        namespaceSelector.matchLabels = {"kubernetes.io/metadata.name" = name}
    }
}

podsOf = lambda app: App -> {str:any} {
    inNamespace(app.team) | {podSelector.matchLabels = labels(app)}
}

networkPolicy = lambda app: App, inbound: [App], outbound: [App] -> {str:any} {
    {
        apiVersion = "networking.k8s.io/v1"
        kind = "NetworkPolicy"
        metadata = meta(app)
        spec = {
            podSelector.matchLabels = labels(app)
            policyTypes = ["Ingress", "Egress"]
            ingress = [
                {from = [inNamespace("monitoring")], ports = [{port = METRICS_PORT}]}
                # A rule with no peers would admit everyone.
                if inbound:
                    {from = [podsOf(caller) for caller in inbound], ports = [{port = app.port}]}
                if app.host:
                    {from = [inNamespace("ingress")], ports = [{port = app.port}]}
            ]
            egress = [
                {to = [inNamespace("kube-system")], ports = [{port = 53, "protocol" = "UDP"}, {port = 53}]}
                {to = [inNamespace("istio-system")], ports = [{port = 15012}]}
            ] + [{to = [podsOf(callee)], ports = [{port = callee.port}]} for callee in outbound]
        }
    }
}

authorizationPolicy = lambda app: App, inbound: [App] -> istio.AuthorizationPolicy {
    principals = ["cluster.local/ns/${caller.team}/sa/${caller.name}" for caller in inbound]
    toApp = [{operation.ports = [str(app.port)]}]
    istio.AuthorizationPolicy {
        metadata = meta(app)
        spec = {
            selector.matchLabels = labels(app)
            action = "ALLOW"
            rules = [
                {from = [{source.namespaces = ["monitoring"]}], to = [{operation.ports = [str(METRICS_PORT)]}]}
                if inbound:
                    {from = [{source.principals = principals}], to = toApp}
                if app.host:
                    {from = [{source.namespaces = ["ingress"]}], to = toApp}
            ]
        }
    }
}

ingress = lambda app: App -> {str:any} {
    backend = {name = app.name, port.name = "http"}
    {
        apiVersion = "networking.k8s.io/v1"
        kind = "Ingress"
        metadata = meta(app)
        spec.tls = [{hosts = [app.host], secretName = "${app.name}-tls"}]
        spec.rules = [{
            host = app.host
            http.paths = [{path = "/", pathType = "Prefix", backend.service = backend}]
        }]
    }
}
