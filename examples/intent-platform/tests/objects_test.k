_selects = lambda selector: {str:str}, deployment -> bool {
    len(selector) > 0 and all key, value in selector {
        deployment.spec.template.metadata.labels[key] == value
    }
}

_neighbours = lambda object, kind: str, objects: [any] -> [any] {
    [it for it in objects if it.kind == kind and it.metadata.namespace == object.metadata.namespace]
}

invariant_services_select_a_deployment = lambda object, objects {
    """
    Kinds: Service
    Holds: services-select
    """
    deployments = _neighbours(object, "Deployment", objects)
    assert [it for it in deployments if _selects(object.spec.selector, it)], "it selects no Deployment"
}

invariant_deployments_are_fenced = lambda object, objects {
    """
    Kinds: Deployment
    Holds: all-fenced, mutual-traffic
    """
    policies = [it.spec for it in _neighbours(object, "NetworkPolicy", objects)]
    ways = [it.policyTypes for it in policies if _selects(it.podSelector.matchLabels, object)]
    assert ["Ingress", "Egress"] in ways, "no NetworkPolicy limits it both ways"
}

invariant_deployments_have_a_disruption_budget = lambda object, objects {
    """
    Kinds: Deployment
    Holds: survives-outage
    """
    budgets = [it.spec for it in _neighbours(object, "PodDisruptionBudget", objects)]
    own = [it for it in budgets if _selects(it.selector.matchLabels, object)]
    assert own, "a node drain could stop all its replicas at once"
}

invariant_nothing_is_privileged = lambda object {
    """
    Kinds: Deployment
    Holds: unprivileged
    """
    assert object.spec.template.spec.securityContext?.runAsNonRoot == True, "it may run as root"
    escalations = [it.securityContext?.allowPrivilegeEscalation for it in object.spec.template.spec.containers]
    assert not [it for it in escalations if it != False], "a container may gain privileges"
}
