objects = lambda cluster: Cluster -> [any] {
    """Every object that the cluster's apps need."""
    byId = {id(app) = app for app in cluster.apps}
    namespaces = [namespace(team) for team in {app.team = True for app in cluster.apps}]
    namespaces + [appObjects(app, cluster, callers(app, byId), callees(app, byId)) for app in cluster.apps]
}

report = lambda cluster: Cluster -> [any] {
    """Tells the owners of the declarations that open nothing. None of this is applied."""
    byId = {id(app) = app for app in cluster.apps}
    lines = [line for app in cluster.apps for line in unmatched(app, byId)]
    toOwner = {apiVersion = "meta.krm.kcl.dev/v1alpha1"}
    events = [{event = {type = "Warning", reason = "Unmatched", message = line}} for line in lines]
    condition = {type = "TrafficMatched", status = "False", reason = "Unmatched", message = "${len(lines)} unanswered"}
    [
        toOwner | {kind = "Events", events = events}
        toOwner | {kind = "Conditions", conditions = [{condition = condition}]}
    ] if lines else []
}

appObjects = lambda app: App, cluster: Cluster, inbound: [App], outbound: [App] -> [any] {
    [
        account(app)
        deployment(app)
        service(app)
        disruptionBudget(app)
        if app.secrets:
            externalSecret(app)
        if app.host:
            ingress(app)
        scrapeTargets[cluster.metrics](app)
        networkPolicy(app, inbound, outbound)
        authorizationPolicy(app, inbound)
    ]
}
