import platform
import teams

_cluster = platform.Cluster {
    metrics = "prometheus"
    registry = "registry.example.com"
    sharedSecrets = {"payments/publishable-key" = ["shop/web"]}
    apps = teams.shop + teams.payments
}

items = platform.objects(_cluster) + platform.report(_cluster)
