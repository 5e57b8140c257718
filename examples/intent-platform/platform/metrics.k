import models.monitoring_coreos_com.v1 as prometheus
import models.operator_victoriametrics_com.v1beta1 as victoria

METRICS_PORT = 9090

scrapeTarget = lambda app: App -> {str:any} {
    {
        metadata = meta(app)
        spec.selector.matchLabels = labels(app)
        spec.endpoints = [{port = "metrics", interval = "30s"}]
    }
}

# One entry for each value of `Cluster.metrics`.
scrapeTargets: {str:(App) -> any} = {
    "prometheus" = lambda app: App {
        prometheus.ServiceMonitor {**scrapeTarget(app)}
    }
    "victoriametrics" = lambda app: App {
        victoria.VMServiceScrape {**scrapeTarget(app)}
    }
}
