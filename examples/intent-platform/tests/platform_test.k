import platform
import runtime

_app = lambda team: str, name: str, settings: {str:any} = {} -> platform.App {
    platform.App {team = team, name = name, image = "registry.example.com/${name}:1", **settings}
}

_cluster = lambda apps: [platform.App], shared: {str:[str]} = {} -> platform.Cluster {
    platform.Cluster {metrics = "prometheus", registry = "registry.example.com", sharedSecrets = shared, apps = apps}
}

# How many network rules, of either app, and how many Istio rules let a/web call b/api.
_openings = lambda calls: [str], accepts: [str] -> int {
    apps = [_app("a", "web", {calls = calls}), _app("b", "api", {accepts = accepts})]
    byId = {platform.id(app) = app for app in apps}
    outgoing = platform.networkPolicy(apps[0], [], platform.callees(apps[0], byId)).spec.egress
    inbound = platform.callers(apps[1], byId)
    incoming = platform.networkPolicy(apps[1], inbound, []).spec.ingress
    requests = platform.authorizationPolicy(apps[1], inbound).spec.rules
    peers = [it.to[0] for it in outgoing] + [it.from[0] for it in incoming]
    len([it for it in peers if it.podSelector] + [it for it in requests if it.from[0].source.principals])
}

test_a_call_needs_both_sides = lambda {
    """Holds: mutual-traffic"""
    assert _openings(["b/api"], ["a/web"]) == 3
    assert _openings(["b/api"], []) == 0
    assert _openings([], ["a/web"]) == 0
}

test_another_teams_secret_must_be_shared = lambda {
    """Holds: team-secrets"""
    web = _app("a", "web", {secrets.KEY = "b/key"})
    refusal = runtime.catch(lambda {
        _cluster([web])
    })
    assert "a/web reads b/key" in refusal
    assert len(_cluster([web], {"b/key" = ["a/web"]}).apps) == 1
    assert not platform.mayRead(web, "a/../b/key", {})
}

test_one_replica_is_refused = lambda {
    """Holds: survives-outage"""
    refusal = runtime.catch(lambda {
        _app("a", "web", {replicas = 1})
    })
    assert "needs two replicas or more" in refusal
}

test_prometheus_gets_a_service_monitor = lambda {
    """Holds: prometheus"""
    assert platform.scrapeTargets["prometheus"](_app("a", "web")).kind == "ServiceMonitor"
}
