objects = lambda cluster: Cluster -> [any] {
    """Every object that the cluster's apps need."""
    byId = {id(app) = app for app in cluster.apps}
    _reported = [print("unmatched: ${line}") for app in cluster.apps for line in unmatched(app, byId)]
    namespaces = [namespace(team) for team in {app.team = True for app in cluster.apps}]
    namespaces + [appObjects(app, cluster, callers(app, byId), callees(app, byId)) for app in cluster.apps]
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
