METRICS_PORT = 9090

scrapeTarget = lambda app: App, apiVersion: str, kind: str -> {str:any} {
    {
        apiVersion = apiVersion
        kind = kind
        metadata = meta(app)
        spec.selector.matchLabels = labels(app)
        spec.endpoints = [{port = "metrics", interval = "30s"}]
    }
}

# One entry for each value of `Cluster.metrics`.
scrapeTargets = {
    prometheus = lambda app: App {
        scrapeTarget(app, "monitoring.coreos.com/v1", "ServiceMonitor")
    }
    victoriametrics = lambda app: App {
        scrapeTarget(app, "operator.victoriametrics.com/v1beta1", "VMServiceScrape")
    }
}
